([(simple_identifier) (user_type)] @_text @self-type (#eq? @_text "Self"))
[(simple_identifier) (self_expression)] @name
(super_expression) @super
(navigation_expression target: (_) @value suffix: (navigation_suffix (simple_identifier) @_name @ignored) (#eq? @_name "self")) @passthrough
(navigation_expression target: (_) @object suffix: (navigation_suffix (simple_identifier) @name)) @member
; The type of an implicit member expression such as `.name` depends on its context.
(prefix_expression "." (simple_identifier) @ignored) @passthrough

(call_expression . (_) @value (call_suffix (value_arguments "[")) (#set! unwrap "item_")) @passthrough
; The grammar parses `a + f(b)` as a call of `a + f`.
(call_expression
  . [(additive_expression rhs: (_) @callee) (multiplicative_expression rhs: (_) @callee) (prefix_expression (bang) (_) @callee) (_) @callee]
  (call_suffix (value_arguments)? @arguments (lambda_literal)? @trailing-argument)) @call
(constructor_expression
  constructed_type: (_) @callee (constructor_suffix (value_arguments)? @arguments (lambda_literal)? @trailing-argument)) @new
(value_argument name: (_) @label value: (_) @value) @labelled
[(value_argument value: (_) @value) (try_expression expr: (_) @value) (await_expression expr: (_) @value)
 (postfix_expression target: (_) @value (bang)) (tuple_expression . (_) @value .) (nil_coalescing_expression value: (_) @value)] @passthrough
(as_expression (as_operator) (_) @type) @instance
([(line_string_literal) (multi_line_string_literal)] @passthrough (#set! wrap "String"))
(integer_literal (#set! wrap "Int")) @passthrough
(real_literal (#set! wrap "Double")) @passthrough
(boolean_literal (#set! wrap "Bool")) @passthrough
(lambda_literal type: (lambda_function_type (lambda_function_type_parameters) @parameters)) @function
(lambda_literal (#set! implicit-parameter "$0")) @function
(function_type params: (_) @parameters "->" (_) @type) @function

[(property_declaration (modifiers (visibility_modifier ["private" "fileprivate"]) @_text)? @private name: (pattern) @names (#not-match? @_text "set"))
 (protocol_property_declaration name: (pattern) @names)
 (guard_statement bound_identifier: (_) @names)] @binding-list
[(if_statement bound_identifier: (_) @names) (while_statement bound_identifier: (_) @names)] @scoped @binding-list
(if_statement (value_binding_pattern) (pattern) @pattern) @scope
(guard_statement (value_binding_pattern) (pattern) @pattern) @let
(for_statement item: (_) @pattern collection: (_) @value (#set! unwrap "item_")) @scoped @let
(catch_block !error (#set! implicit-parameter "error")) @function
[(switch_entry (switch_pattern) @pattern) (catch_block error: (_) @pattern) (statements)] @scope
[(statement_label) (value_argument_label) (key_path_expression) (directive)] @skip

(type_annotation (_) @type .) @instance
(user_type (type_arguments)? @generics) @type-only @qualified-name
[(optional_type wrapped: (_) @value) (opaque_type (_) @value) (existential_type (_) @value) (tuple_type . (tuple_type_item (_) @value .) .)] @passthrough
(array_type (_) @value (#set! wrap "Array")) @passthrough
(dictionary_type (_) @value . (#set! wrap "Dictionary")) @passthrough
(protocol_composition_type) @union
(tuple_type_item (simple_identifier) @ignored) @passthrough
(type_parameter (type_identifier) @name (_)? @type) @type-parameter
(inheritance_constraint constrained_type: (identifier . (_) @name .) (_) @type) @type-bound

[(function_declaration
   (modifiers (visibility_modifier ["private" "fileprivate"]))? @private "func" . (simple_identifier)? @name (type_parameters)? @generics
   "->"? . [(user_type) (optional_type) (array_type) (dictionary_type) (opaque_type) (existential_type) (function_type)]? @type)
 (protocol_function_declaration
   "func" . (simple_identifier)? @name (type_parameters)? @generics
   "->"? . [(user_type) (optional_type) (array_type) (dictionary_type) (opaque_type) (existential_type) (function_type)]? @type)
 (init_declaration "init" @name (type_parameters)? @generics)
 (subscript_declaration)] @parameters @function
(class_declaration (modifiers (visibility_modifier ["private" "fileprivate"]))? @private "extension" name: (_) @type) @extension
[(class_declaration (modifiers (visibility_modifier ["private" "fileprivate"]))? @private name: (_) @name (type_parameters)? @generics)
 (protocol_declaration name: (_) @name)] @class
(inheritance_specifier inherits_from: (_) @type) @base
(enum_entry name: (_) . name: (_)) @items @variable
(enum_entry name: (_) @name data_contents: (_)? @ignored) @getter @variant
(typealias_declaration name: (_) @name (type_parameters)? @generics "=" (_) @type) @alias
(associatedtype_declaration name: (_) @name (_)? @type) @alias

(import_declaration (identifier) @source) @dependency @require
