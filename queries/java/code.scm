[(identifier) (this)] @name
[(type_identifier) (integral_type) (floating_point_type) (boolean_type)] @type-name
(super) @super
[(scoped_type_identifier) (scoped_identifier)] @type-only @qualified-name
(field_access object: (_) @type field: (this)) @instance
(field_access object: (_) @object field: (_) @name) @member
(method_reference . (_) @object "::" (identifier) @name) @callee @member

(method_invocation object: (_)? @object type_arguments: (_)? @generics name: (_) @name arguments: (_) @arguments) @call
(explicit_constructor_invocation constructor: [(this) @constructor (super) @callee] arguments: (_) @arguments) @call
(object_creation_expression type: (_) @type arguments: (_) @base-arguments (class_body)) @value @class
(object_creation_expression type: (_) @callee arguments: (_) @arguments) @new
(cast_expression type: (_) @type) @instance
(array_access array: (_) @value (#set! unwrap "$item")) @passthrough
(array_creation_expression type: (_) @value (#set! wrap "Array")) @passthrough
[(parenthesized_expression (_) @value) (assignment_expression left: (_) @value)] @passthrough
(ternary_expression condition: (_) @condition) @union
([(string_literal) (binary_expression (string_literal) "+") (binary_expression "+" (string_literal))] @passthrough (#set! wrap "String"))
([(decimal_integer_literal) (hex_integer_literal)] @_text @passthrough (#match? @_text "L$|l$") (#set! wrap "long"))
([(decimal_integer_literal) (hex_integer_literal)] @passthrough (#set! wrap "int"))
(decimal_floating_point_literal (#set! wrap "double")) @passthrough
(character_literal (#set! wrap "char")) @passthrough
([(true) (false) (unary_expression "!") (binary_expression ["==" "!=" "<" ">" "<=" ">=" "&&" "||"])] @passthrough (#set! wrap "boolean"))
(class_literal (#set! wrap "Class")) @passthrough
(lambda_expression parameters: [(identifier) @pattern (_) @parameters] body: (_) @value) @function

(local_variable_declaration type: (_) @_type @ignored (#eq? @_type "var")) @typed-declaration
[(local_variable_declaration type: (_) @type) (field_declaration type: (_) @type) (constant_declaration type: (_) @type)] @typed-declaration
(variable_declarator name: (_) @pattern value: (_)? @value) @let
(enhanced_for_statement type: (_) @_type name: (_) @pattern value: (_) @value (#eq? @_type "var") (#set! unwrap "$item")) @scoped @let
(enhanced_for_statement type: (_) @type name: (_) @pattern value: (_) @value) @scoped @let
(resource type: ((_) @type (#not-eq? @type "var"))? name: (_) @pattern value: (_) @value) @let
[(catch_formal_parameter (catch_type . (_) @type .)? name: (_) @pattern)
 (instanceof_expression right: (_) @type name: (_) @pattern)
 (type_pattern . (_) @type (identifier) @pattern)
 (record_pattern_component . (_) @type (identifier) @pattern)
 (formal_parameter type: (_) @type name: (_) @pattern)] @let
[(block) (for_statement) (catch_clause) (try_with_resources_statement) (switch_block) (switch_rule)] @scope
[(labeled_statement . (identifier) @ignored) (element_value_pair key: (_) @ignored) (switch_label (identifier) @ignored)] @passthrough
[(break_statement) (continue_statement) (module_declaration)] @skip

(generic_type . (_) @callee (type_arguments) @generics) @apply
(array_type element: (_) @value (#set! wrap "Array")) @passthrough
[(wildcard "extends" (_) @value) (annotated_type (_) @value .)] @passthrough
(type_parameter (type_identifier) @name (type_bound)? @type) @type-parameter
(type_bound) @union

(method_declaration type_parameters: (_)? @generics type: (_) @type name: (_) @name parameters: (_) @parameters) @function
(constructor_declaration type_parameters: (_)? @generics name: (_) @name parameters: (_) @parameters (#set! name "$new")) @function
(compact_constructor_declaration name: (_) @name (#set! name "$new")) @variadic @function
(annotation_type_element_declaration type: (_) @type name: (_) @name) @function
[(class_declaration name: (_) @name type_parameters: (_)? @generics superclass: (_)? @bases)
 (interface_declaration name: (_) @name type_parameters: (_)? @generics (extends_interfaces (_) @bases)?)
 (record_declaration name: (_) @name type_parameters: (_)? @generics)
 (enum_declaration name: (_) @name)
 (annotation_type_declaration name: (_) @name)] @class
(super_interfaces (_) @bases) @interface
(enum_constant name: (_) @name arguments: (_)? @base-arguments body: (_)) @extends-parent @class
(enum_constant name: (_) @name) @getter @variant

(package_declaration [(identifier) (scoped_identifier)] @name) @namespace
(import_declaration) @single-item @import
