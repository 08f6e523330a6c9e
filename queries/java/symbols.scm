(class_declaration
  (modifiers "public")? @public name: (_) @name [(superclass) (super_interfaces)]? @derived body: (_) @body) @class
(record_declaration (modifiers "public")? @public name: (_) @name (super_interfaces)? @derived body: (_) @body) @class
(enum_declaration (modifiers "public")? @public name: (_) @name (super_interfaces)? @derived body: (_) @body) @enum
(interface_declaration
  (modifiers "public")? @public name: (_) @name (extends_interfaces)? @derived body: (_) @body) @public-members @interface
(annotation_type_declaration (modifiers "public")? @public name: (_) @name body: (_) @body) @public-members @interface
(enum_constant name: (_) @name) @public @variant

[(method_declaration (modifiers ["public" "protected"])? @public name: (_) @name body: (_)? @body)
 (constructor_declaration (modifiers ["public" "protected"])? @public name: (_) @name body: (_) @body)
 (compact_constructor_declaration (modifiers "public")? @public name: (_) @name body: (_) @body)
 (annotation_type_element_declaration name: (_) @name)] @method
(variable_declarator name: (_) @name) @variable
; The only parameters outside a method are the components of a record.
(formal_parameter name: (_) @name) @public @field
[(field_declaration (modifiers ["public" "protected"])? @public) (constant_declaration)] @wrapper
[(static_initializer) (lambda_expression) (object_creation_expression (class_body))] @local-scope

(modifiers) @modifiers
([(marker_annotation name: (_) @_name) (annotation name: (_) @_name)] @test @attribute (#match? @_name "Test$|^TestFactory$"))
([(marker_annotation name: (_) @_name) (annotation name: (_) @_name)] @builtin @attribute
  (#any-of? @_name "Override" "Deprecated" "SuppressWarnings" "Nullable" "FunctionalInterface"))
[(marker_annotation) (annotation)] @attribute
[(line_comment) (block_comment)] @comment
