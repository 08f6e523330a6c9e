(class_declaration name: (_) @name [(base_clause) (class_interface_clause)]? @derived body: (_) @body) @class
(interface_declaration name: (_) @name (base_clause)? @derived body: (_) @body) @interface
(trait_declaration name: (_) @name body: (_) @body) @trait
(enum_declaration name: (_) @name (class_interface_clause)? @derived body: (_) @body) @enum
(enum_case name: (_) @name) @variant

(function_definition name: (_) @name body: (_) @body) @function
(method_declaration (visibility_modifier "private")? @private name: (_) @name body: (_)? @body) @method
(const_element . (name) @name) @constant
(property_element name: (variable_name (name) @name)) @variable
(property_promotion_parameter (visibility_modifier "private")? @private name: (variable_name (name) @name)) @object @field
[(const_declaration (visibility_modifier "private")? @private) (property_declaration (visibility_modifier "private")? @private)] @wrapper

((attribute_list) @_text @test @attribute (#match? @_text "\\[Test]"))
(attribute_list) @attribute
(comment) @comment
