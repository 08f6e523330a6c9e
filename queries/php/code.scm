([(name) (relative_scope)] @_text @self-type (#any-of? @_text "self" "static"))
([(name) (relative_scope)] @_text @super (#eq? @_text "parent"))
(name) @name
(variable_name (name) @name) @name
((qualified_name) @_text @global @qualified-name (#match? @_text "^\\\\"))
(qualified_name) @qualified-name
[(member_access_expression object: (_) @object name: (name) @name)
 (nullsafe_member_access_expression object: (_) @object name: (name) @name)
 (class_constant_access_expression . [[(name) (qualified_name) (relative_scope)] @path (_) @object] (name) @name .)
 (scoped_property_access_expression scope: [(name) (qualified_name) (relative_scope)] @path name: (variable_name (name) @name))] @member

[(function_call_expression function: [(name) (qualified_name)] @callee)
 (member_call_expression object: (_) @object name: (name) @name)
 (nullsafe_member_call_expression object: (_) @object name: (name) @name)
 (scoped_call_expression scope: [[(name) (qualified_name) (relative_scope)] @path (_) @object] name: (name) @name)] @call
(object_creation_expression . [(name) (qualified_name)] @callee) @new
(anonymous_class (arguments)? @base-arguments (base_clause)? @bases) @value @class
[(object_creation_expression (anonymous_class) @value) (parenthesized_expression (_) @value) (clone_expression (_) @value)
 (named_type (_) @value) (optional_type (_) @value)] @passthrough
(argument name: (_) @ignored) @passthrough
[(union_type) (intersection_type) (type_list) (binary_expression "??")] @union
[(anonymous_function parameters: (_) @parameters return_type: (_)? @type)
 (arrow_function parameters: (_) @parameters return_type: (_)? @type)] @function

(assignment_expression left: (_) @pattern right: (_) @value) @let
[(foreach_statement "as" (_) @pattern) (catch_clause type: (_) @type name: (_) @pattern)] @let
(if_statement
  condition: (parenthesized_expression
    [(binary_expression left: (variable_name (name) @name) "instanceof" right: [(name) (qualified_name)] @type)
     (binary_expression
       left: (binary_expression left: (variable_name (name) @name) "instanceof" right: [(name) (qualified_name)] @type) "&&")])
  body: (_) @body
  (#not-eq? @name "this")) @narrow
(compound_statement) @branch
(return_statement (_) @value) @return

[(function_definition name: (_) @name parameters: (_) @parameters return_type: (_)? @type)
 (method_declaration name: (_) @name parameters: (_) @parameters return_type: (_)? @type)] @function
[(class_declaration name: (_) @name (base_clause)? @bases)
 (interface_declaration name: (_) @name (base_clause)? @bases)
 (trait_declaration name: (_) @name)
 (enum_declaration name: (_) @name)] @type-only @class
(class_interface_clause) @interface
(use_declaration (use_list)? @ignored) @mixin @base
(enum_case name: (_) @name) @getter @variant
(const_element . (name) @name) @variable
(property_declaration type: (_)? @type) @typed-declaration
(property_element name: (variable_name (name) @pattern)) @let

(namespace_definition name: (_) @name body: (_)? @body) @namespace
(namespace_use_declaration) @single-item @import
[(require_expression [(string) @source (binary_expression right: (string) @source)])
 (require_once_expression [(string) @source (binary_expression right: (string) @source)])
 (include_expression [(string) @source (binary_expression right: (string) @source)])
 (include_once_expression [(string) @source (binary_expression right: (string) @source)])] @require
