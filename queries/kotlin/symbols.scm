(class_declaration "interface" name: (_) @name (delegation_specifiers)? @derived [(class_body) (enum_class_body)]? @body) @interface
(class_declaration (modifiers (class_modifier "enum")) name: (_) @name (delegation_specifiers)? @derived (enum_class_body)? @body) @enum
[(class_declaration name: (_) @name (delegation_specifiers)? @derived [(class_body) (enum_class_body)]? @body)
 (object_declaration name: (_) @name (delegation_specifiers)? @derived (class_body)? @body)] @class
(enum_entry (identifier) @name) @variant
(type_alias type: (_) @name) @type

(function_declaration
  [(user_type (identifier) @container) (nullable_type (user_type (identifier) @container))]
  name: (_) @name (function_body)? @body) @function
(function_declaration name: (_) @name (function_body)? @body) @function
(secondary_constructor "constructor" @name (block)? @body) @method
[(property_declaration (variable_declaration (identifier) @name)) (class_parameter ["val" "var"] (identifier) @name)] @variable
[(anonymous_initializer) (lambda_literal) (anonymous_function) (getter) (setter)] @local-scope

(modifiers) @modifiers
(visibility_modifier ["private" "internal"]) @private @builtin @attribute
((annotation) @_text @test @attribute (#match? @_text "Test$"))
((annotation) @_text @builtin @attribute (#match? @_text "^@Suppress|^@Deprecated|^@Jvm|^@Throws|^@OptIn"))
(annotation) @attribute
[(line_comment) (block_comment)] @comment
