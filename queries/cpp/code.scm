(this) @name
[(primitive_type) (sized_type_specifier)] @type-name
(qualified_identifier !scope) @global @qualified-name
(qualified_identifier
  name: [(template_type arguments: (_) @generics) (template_function arguments: (_) @generics)]?) @qualified-name
(template_type arguments: (_) @generics) @type-only @qualified-name
(template_function arguments: (_) @generics) @qualified-name
(field_expression argument: (_) @object "->" field: [(template_method name: (_) @name) (_) @name] (#set! unwrap "operator->?")) @member
(field_expression argument: (_) @object field: [(template_method name: (_) @name) (_) @name]) @member

(call_expression
  function: (template_function name: (_) @_name arguments: (template_argument_list (_) @type)) @ignored
  (#match? @_name "_cast$")) @instance
(call_expression function: (_) @callee arguments: (_) @arguments) @call
[(new_expression type: (_) @callee arguments: (_)? @arguments)
 (compound_literal_expression type: (_) @callee value: (_) @arguments)
 (declaration
   type: [(type_identifier) (qualified_identifier) (template_type)] @callee
   declarator: (init_declarator declarator: (identifier) @pattern value: [(argument_list) (initializer_list)] @arguments) @ignored .)] @new
(cast_expression type: (_) @type) @instance
(subscript_expression argument: (_) @value (#set! unwrap "item_? operator[]?")) @passthrough
(pointer_expression "*" argument: (_) @value (#set! unwrap "operator->?")) @passthrough
[(pointer_expression argument: (_) @value) (parenthesized_expression (_) @value) (type_descriptor type: (_) @value)] @passthrough
([(true) (false)] @passthrough (#set! wrap "bool"))
(lambda_expression declarator: (abstract_function_declarator parameters: (_) @parameters)?) @function

(for_range_loop type: (placeholder_type_specifier) declarator: (_) @pattern right: (_) @value (#set! unwrap "item_")) @scoped @let
(for_range_loop type: (_) @type declarator: (_) @pattern right: (_) @value) @scoped @let
(parameter_declaration type: (_) @type declarator: (_) @pattern) @let
[(if_statement) (catch_clause)] @scope

; A function without a return type is a constructor, unless it is a destructor or an operator.
(function_definition
  !type declarator: (function_declarator declarator: (_) @path parameters: (_) @parameters) body: (_)? @body
  (#not-match? @path "~|operator") (#set! name "$new")) @function
(declaration
  !type declarator: (function_declarator declarator: (identifier) @path parameters: (_) @parameters)
  (#set! name "$new")) @declaration @function
(function_definition declarator: [(operator_cast) (qualified_identifier)] @ignored) @function
[(declaration
   ((storage_class_specifier) @private (#eq? @private "static"))?
   type: (_)? @type
   declarator: (function_declarator declarator: [(identifier) (destructor_name) (operator_name)] @path parameters: (_) @parameters))
 (field_declaration
   type: (_) @type
   declarator: (function_declarator declarator: [(field_identifier) (operator_name)] @path parameters: (_) @parameters))] @declaration @function
(declaration type: (placeholder_type_specifier)) @typed-declaration
(field_declaration type: (_) @type default_value: (_)? @ignored) @typed-declaration
(friend_declaration) @skip

(template_parameter_list) @generics @attribute
[(class_specifier name: [(type_identifier) (qualified_identifier)] @path (base_class_clause)? @bases body: (_))
 (struct_specifier name: [(type_identifier) (qualified_identifier)] @path (base_class_clause)? @bases body: (_))
 (union_specifier name: (type_identifier) @path body: (_))
 (enum_specifier ["class" "struct"] name: (type_identifier) @path body: (_))
 (class_specifier (base_class_clause)? @bases body: (_))
 (struct_specifier (base_class_clause)? @bases body: (_))] @class
(enum_specifier name: (_) @name body: (_)) @type-only @variable
[(class_specifier name: (_) @value) (struct_specifier name: (_) @value)] @passthrough
(alias_declaration name: (_) @name type: (_) @type) @alias

(namespace_definition "inline" name: (_) @ignored) @passthrough
(namespace_definition name: (_) @name body: (_) @body) @namespace
(namespace_definition) @private @passthrough
[(using_declaration) (namespace_alias_definition)] @single-item @import
