[(identifier) (this)] @name
(type_identifier) @type-name
(this_type) @self-type
(super) @super
(member_expression object: (_) @object property: (_) @name) @member
(subscript_expression object: (_) @object index: (string) @name) @member
(subscript_expression object: (_) @object index: (number) @name) @tuple-element
(subscript_expression object: (_) @callee) @apply
(nested_type_identifier module: (_) @path name: (_) @name) @type-member
(nested_identifier object: (_) @path property: (_) @name) @member

(call_expression
  function: [(import) (identifier) @_name]
  arguments: (arguments . (string) @source)
  (#eq? @_name "require")) @require
(call_expression function: (_) @callee type_arguments: (_)? @generics arguments: (arguments)? @arguments) @call
(new_expression constructor: (_) @callee type_arguments: (_)? @generics arguments: (_)? @arguments) @new
(instantiation_expression . (_) @callee type_arguments: (_) @generics) @apply
(await_expression (_) @value (#set! unwrap "$awaited?")) @passthrough
(as_expression . (_) @value "const") @passthrough
(as_expression (_) @type .) @instance
(satisfies_expression . (_) @value) @passthrough
(non_null_expression (_) @value) @passthrough
(parenthesized_expression . (_) @value) @passthrough
(ternary_expression condition: (_) @condition) @union
(binary_expression ["||" "??"]) @union
(binary_expression "&&" right: (_) @value) @passthrough
(array . (_)? @value (#set! wrap "Array")) @passthrough
[(object) (object_type)] @object
(pair key: [(property_identifier) (string)] @name value: (_) @value) @variable
(shorthand_property_identifier) @name @value @variable
(spread_element) @base

(assignment_expression left: (member_expression) @_left @ignored right: (_) @value (#eq? @_left "module.exports")) @export-value
(assignment_expression
  left: (member_expression object: (_) @_object property: (_) @name) @ignored
  right: (_) @value
  (#any-of? @_object "exports" "module.exports")) @export-value
(assignment_expression
  left: (member_expression object: (identifier) @object property: (_) @_prototype) @ignored
  right: (_) @value
  (#eq? @_prototype "prototype")) @prototype-member
(assignment_expression
  left: (member_expression
    object: [(member_expression object: (identifier) @object property: (_) @_prototype) (identifier) @object]
    property: (_) @name) @ignored
  right: (_) @value
  (#eq? @_prototype "prototype")) @prototype-member
(assignment_expression left: (_) @pattern right: (_) @value) @assign
(variable_declaration) @hoist
(variable_declarator name: (_) @pattern type: (_)? @type value: (_)? @value) @let
(for_in_statement ["const" "let" "var"] left: (_) @pattern "of" right: (_) @value (#set! unwrap "$item")) @scoped @let
(for_in_statement ["const" "let" "var"] left: (_) @pattern) @scoped @let
(catch_clause parameter: (_)? @pattern) @scope
[(statement_block) (for_statement) (switch_body)] @scope
(if_statement
  condition: (parenthesized_expression (binary_expression left: (identifier) @name "instanceof" right: (_) @type))
  consequence: (_) @body) @narrow
(return_statement (_) @value) @return

; A function with a capitalized name may be called with `new`.
(function_declaration
  name: [((identifier) @constructor (#match? @constructor "^[A-Z]")) (identifier)] @name
  type_parameters: (_)? @generics parameters: (_) @parameters return_type: (_)? @type) @own-receiver @function
[(generator_function_declaration name: (_) @name type_parameters: (_)? @generics parameters: (_) @parameters return_type: (_)? @type)
 (function_signature name: (_) @name type_parameters: (_)? @generics parameters: (_) @parameters return_type: (_)? @type)
 (method_definition "get"? @getter name: (_) @name type_parameters: (_)? @generics parameters: (_) @parameters return_type: (_)? @type)
 (function_expression name: (_)? @name @scoped type_parameters: (_)? @generics parameters: (_) @parameters return_type: (_)? @type)
 (generator_function name: (_)? @name @scoped type_parameters: (_)? @generics parameters: (_) @parameters return_type: (_)? @type)] @own-receiver @function
[(method_signature "get"? @getter name: (_) @name type_parameters: (_)? @generics parameters: (_) @parameters return_type: (_)? @type)
 (abstract_method_signature "get"? @getter name: (_) @name type_parameters: (_)? @generics parameters: (_) @parameters return_type: (_)? @type)
 (function_type type_parameters: (_)? @generics parameters: (_) @parameters return_type: (_) @type)
 (arrow_function parameter: (_) @pattern body: (_) @value)
 (arrow_function type_parameters: (_)? @generics parameters: (_) @parameters return_type: (_)? @type body: (_) @value)] @function
(call_signature type_parameters: (_)? @generics parameters: (_) @parameters return_type: (_)? @type (#set! name "$call")) @function
(construct_signature type_parameters: (_)? @generics parameters: (_) @parameters type: (_)? @type (#set! name "$new")) @function
(constructor_type type_parameters: (_)? @generics parameters: (_) @parameters type: (_) @type) @function
(index_signature name: (_) @ignored type: (_) @type (#set! name "$item")) @getter @function

[(class_declaration name: (_) @name type_parameters: (_)? @generics)
 (abstract_class_declaration name: (_) @name type_parameters: (_)? @generics)
 (class name: (_)? @name @scoped type_parameters: (_)? @generics)
 (enum_declaration name: (_) @name)] @class
(interface_declaration name: (_) @name type_parameters: (_)? @generics (extends_type_clause)? @bases) @type-only @class
(type_alias_declaration name: (_) @name type_parameters: (_)? @generics value: (_) @type) @type-only @alias
(extends_clause value: (_) @callee type_arguments: (_) @generics) @base
(extends_clause) @base
(implements_clause) @interface
(public_field_definition name: (_) @name type: (_)? @type value: (_)? @value) @variable
(property_signature name: (_) @name type: (_)? @type) @variable
(enum_assignment name: (_) @name) @variable
(enum_body) @items @variable
(internal_module name: (_) @name body: (_) @body) @module
(module name: (_) @name body: (_) @body) @module
(decorator (_) @value) @attribute

(generic_type name: (_) @_name @ignored type_arguments: (type_arguments (_) @type) (#eq? @_name "ReturnType")) @call
(generic_type name: (_) @callee type_arguments: (_) @generics) @apply
[(type_annotation (_) @value) (parenthesized_type (_) @value) (readonly_type (_) @value) (constraint (_) @value)
 (optional_type (_) @value) (flow_maybe_type (_) @value)] @passthrough
(array_type (_) @value (#set! wrap "Array")) @passthrough
[(union_type) (intersection_type)] @union
(tuple_type) @tuple
(type_query (_) @value) @type-of
(lookup_type . (_) @type (literal_type (string) @name)) @member
(type_parameter name: (_) @name constraint: (_)? @type) @type-parameter
(mapped_type_clause name: (_) @name) @type-parameter
(infer_type . (type_identifier) @name) @type-parameter
(conditional_type) @scope

(import_statement "type"? @type-only source: (_)? @source) @import
(export_statement "type"? @type-only source: (_) @source) @public @exported @import
(export_statement "type"? @type-only (export_clause)) @public @exported @import
(export_statement "default" @default-export (_) @value .) @export
(export_statement "=" (_) @value) @export-value
(export_statement) @export
