[(identifier) "this"] @name
(predefined_type) @type-name
"base" @super
(generic_name (type_argument_list) @generics) @qualified-name
(qualified_name name: (generic_name (type_argument_list) @generics)?) @qualified-name
(alias_qualified_name name: (_) @name) @name
(member_access_expression . ["this" "base" (_)] @object name: [(generic_name (identifier) @name) (_) @name]) @member
(conditional_access_expression condition: (_) @object (_) @value .) @optional-chain
(member_binding_expression name: [(generic_name (identifier) @name) (_) @name]) @chained @member

(invocation_expression function: (identifier) @_name @ignored (#eq? @_name "nameof") (#set! wrap "string")) @passthrough
(invocation_expression
  function: [(member_access_expression name: (generic_name (type_argument_list) @generics)) (_)] @callee
  arguments: (_) @arguments) @call
(constructor_initializer ["this" @constructor "base" @callee] (argument_list) @arguments) @call
(object_creation_expression type: (_) @callee arguments: (_)? @arguments) @new
; A named argument may bind to any parameter, so its index gives it no type.
(argument name: (_) @ignored) @passthrough
[(argument ["this" (_)] @value) (parenthesized_expression (_) @value) (postfix_unary_expression (_) @value "!")
 (binary_expression left: (_) @value "??")] @passthrough
(await_expression (_) @value (#set! unwrap "Result")) @passthrough
[(cast_expression type: (_) @type) (as_expression right: (_) @type) (array_creation_expression type: (_) @type)] @instance
(element_access_expression expression: (_) @value (#set! unwrap "Item_")) @passthrough
(conditional_expression condition: (_) @condition) @union
([(string_literal) (verbatim_string_literal) (interpolated_string_expression)
  (binary_expression (string_literal) "+") (binary_expression "+" (string_literal))] @passthrough (#set! wrap "string"))
((integer_literal) @_text @passthrough (#match? @_text "L$|l$") (#set! wrap "long"))
(integer_literal (#set! wrap "int")) @passthrough
((real_literal) @_text @passthrough (#match? @_text "f$|F$") (#set! wrap "float"))
(real_literal (#set! wrap "double")) @passthrough
(character_literal (#set! wrap "char")) @passthrough
(boolean_literal (#set! wrap "bool")) @passthrough
(typeof_expression (#set! wrap "Type")) @passthrough
(lambda_expression parameters: [(implicit_parameter) @pattern (_) @parameters] body: (_) @value) @function
(anonymous_method_expression parameters: (_)? @parameters) @function

(variable_declaration type: (implicit_type)) @typed-declaration
(variable_declaration type: (_) @type) @typed-declaration
(variable_declarator (identifier) @pattern (_)? @value .) @let
(foreach_statement type: ((_) @type (#not-eq? @type "var"))? left: (_) @pattern right: (_) @value (#set! unwrap "Current")) @scoped @let
[(declaration_expression type: (_) @type name: (_) @pattern) (declaration_pattern type: (_) @type name: (_) @pattern)
 (catch_declaration type: (_) @type name: (_) @pattern) (parameter type: (_) @type name: (_) @pattern)
 (recursive_pattern type: (_)? @type name: (_) @pattern) (parenthesized_variable_designation) @pattern
 (from_clause name: (_) @pattern) (let_clause name: (_) @pattern) (join_clause name: (_) @pattern)] @let
[(block) (for_statement) (catch_clause) (using_statement) (switch_section) (switch_expression_arm) (query_expression)] @scope
(accessor_declaration (#set! implicit-parameter "value")) @function
; In an object initializer, the name is a member of the new object and not a name in scope.
[(assignment_expression left: (identifier) @ignored) (attribute name: (_) @ignored) (subpattern . (identifier) @ignored)
 (labeled_statement . (identifier) @ignored) (tuple_element name: (_) @ignored) (with_initializer . (identifier) @ignored)] @passthrough
[(goto_statement) (preproc_if) (preproc_region) (preproc_pragma) (preproc_define)] @skip

[(nullable_type type: (_) @value) (pointer_type type: (_) @value) (ref_type type: (_) @value)] @passthrough
(array_type type: (_) @value (#set! wrap "Array")) @passthrough
(type_parameter name: (_) @name) @type-parameter
(type_parameter_constraints_clause (identifier) @name (type_parameter_constraint type: (_) @type)) @type-bound

(method_declaration
  returns: (_) @type name: (_) @name type_parameters: (_)? @generics
  parameters: (parameter_list . (parameter (modifier) @_this type: (_) @container)) @parameters
  (#eq? @_this "this")) @static @function
[(method_declaration returns: (_) @type name: (_) @name type_parameters: (_)? @generics parameters: (_) @parameters)
 (local_function_statement type: (_) @type name: (_) @name type_parameters: (_)? @generics parameters: (_) @parameters)
 (operator_declaration parameters: (_) @parameters)
 (conversion_operator_declaration parameters: (_) @parameters)
 (destructor_declaration name: (_) @ignored)] @function
(constructor_declaration (modifier "static") name: (_) @ignored) @function
(constructor_declaration name: (_) @name parameters: (_) @parameters (#set! name "$new")) @function
(indexer_declaration type: (_) @type parameters: (_) @parameters (#set! name "Item_")) @getter @function
[(property_declaration type: (_) @type name: (_) @name) (event_declaration type: (_) @type name: (_) @name)] @variable
[(class_declaration (modifier "partial")? @partial name: (_) @name (type_parameter_list)? @generics (base_list)? @bases)
 (struct_declaration (modifier "partial")? @partial name: (_) @name (type_parameter_list)? @generics (base_list)? @bases)
 (record_declaration (modifier "partial")? @partial name: (_) @name (type_parameter_list)? @generics (base_list)? @bases)
 (interface_declaration (modifier "partial")? @partial name: (_) @name (type_parameter_list)? @generics (base_list)? @bases)
 (enum_declaration name: (_) @name)
 (delegate_declaration name: (_) @name (type_parameter_list)? @generics)] @class
(primary_constructor_base_type type: (_) @value) @passthrough
(enum_member_declaration name: (_) @name) @getter @variant

[(namespace_declaration name: (_) @name body: (_) @body) (file_scoped_namespace_declaration name: (_) @name)] @namespace
(using_directive "global"? @global) @single-item @import
