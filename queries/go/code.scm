[(identifier) (type_identifier) (package_identifier)] @name
(selector_expression operand: (_) @object field: (_) @name) @member
(qualified_type package: (_) @object name: (_) @name) @member

(call_expression function: (identifier) @_name arguments: (argument_list . (_) @type) (#any-of? @_name "new" "make")) @instance
(call_expression function: (identifier) @_name arguments: (argument_list . (_) @value) (#eq? @_name "append")) @passthrough
(call_expression function: (_) @callee type_arguments: (_)? @generics arguments: (_) @arguments) @call
; The grammar parses a generic call with one argument as a type conversion.
(type_conversion_expression type: (generic_type) @callee) @call
(composite_literal type: [(type_identifier) (qualified_type) (generic_type)] @callee body: (_) @items) @new
[(composite_literal type: (_) @type) (type_conversion_expression type: (_) @type) (type_assertion_expression type: (_) @type)] @instance
(keyed_element key: (literal_element (identifier) @label) @ignored) @passthrough
(index_expression operand: (_) @value (#set! unwrap "item_")) @passthrough
[(slice_expression operand: (_) @value) (unary_expression ["&" "*"] operand: (_) @value) (parenthesized_expression (_) @value)] @passthrough
(expression_list . (_) @value .) @passthrough
(expression_list) @tuple

(short_var_declaration
  left: (expression_list . (_) @pattern (_) @ignored)
  right: (expression_list . [(type_assertion_expression) (index_expression)] @value .)) @let
(short_var_declaration left: (_) @pattern right: (_) @value) @let
(receive_statement left: (_) @pattern ":=") @let
(range_clause left: (_) @pattern ":=" right: (_) @value (#set! unwrap "entry_")) @let
[(var_spec type: (_) @type) (const_spec type: (_) @type) (field_declaration name: (_) type: (_) @type)] @typed-declaration
[(var_spec name: (_) name: (_)) (const_spec name: (_) name: (_))] @typed-declaration
[(var_spec name: (_) @pattern value: (_) @value) (const_spec name: (_) @pattern value: (_)? @value)] @let
(type_switch_statement alias: (expression_list (_) @alias) @pattern) @scope
(type_case . (_) @type . (statement_list) @body) @scoped @narrow
[(block) (if_statement) (for_statement) (expression_switch_statement) (type_switch_statement) (expression_case)
 (type_case) (default_case) (communication_case)] @scope

(generic_type type: (_) @callee type_arguments: (_) @generics) @apply
[(pointer_type (_) @value) (parenthesized_type (_) @value) (type_elem . (_) @value .) (type_constraint . (_) @value .)
 (parameter_list . (parameter_declaration name: (_)? @ignored type: (_) @value) .)
 (parameter_declaration name: (_)? @ignored type: (_) @value)
 (struct_type (_) @value)] @passthrough
([(slice_type element: (_) @value) (array_type element: (_) @value) (map_type value: (_) @value)] @passthrough (#set! wrap "Many_"))
(parameter_list) @type @tuple
[(field_declaration_list) (interface_type)] @object
(type_parameter_declaration name: (_) @name type: (_) @type) @type-parameter

(function_declaration
  name: (_) @name type_parameters: (_)? @generics parameters: (_) @parameters
  result: [(parameter_list) @named-results (_)]? @type) @function
(method_declaration
  receiver: (parameter_list
    (parameter_declaration
      name: (_)? @object
      type: [(pointer_type (generic_type type_arguments: (_) @generics)) (generic_type type_arguments: (_) @generics) (_)] @container)) @ignored
  name: (_) @name parameters: (_) @parameters
  result: [(parameter_list) @named-results (_)]? @type body: (_)? @body) @function
(method_elem name: (_) @name parameters: (_) @parameters result: (_)? @type) @declaration @function
[(func_literal parameters: (_) @parameters result: [(parameter_list) @named-results (_)]? @type)
 (function_type parameters: (_) @parameters result: (_)? @type)] @function
(type_spec
  name: (_) @name type_parameters: (_)? @generics
  type: [(struct_type (_) @body) @ignored (interface_type) @bases @ignored (type_identifier) (qualified_type) (function_type) (_) @type]) @class
(type_alias name: (_) @name type: (_) @type) @alias
(field_declaration
  type: [(type_identifier) @name (qualified_type name: (_) @name) (generic_type type: (type_identifier) @name)] @type) @base

((comment) @condition @attribute (#match? @condition "^//go:build|^// \\+build"))
(package_clause (_) @name) @namespace
[(import_spec name: (dot) path: (_) @source) (import_spec name: (package_identifier))] @single-item @import
(import_spec name: (blank_identifier) path: (_) @source) @require
(import_spec path: (_) @source) @dependency @require
