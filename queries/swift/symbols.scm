(class_declaration
  (modifiers (visibility_modifier "public"))? @public-members "extension"
  name: [(user_type (type_identifier) @name .) (user_type (type_identifier) @name) (_) @name] (inheritance_specifier)? @derived) @extension
(class_declaration
  (modifiers (visibility_modifier "public"))? @public "struct" name: (_) @name (inheritance_specifier)? @derived body: (_) @body) @struct
(class_declaration
  (modifiers (visibility_modifier "public"))? @public "enum" name: (_) @name (inheritance_specifier)? @derived body: (_) @body) @enum
(class_declaration
  (modifiers (visibility_modifier ["public" "open"]))? @public name: (_) @name (inheritance_specifier)? @derived body: (_) @body) @class
(protocol_declaration
  (modifiers (visibility_modifier "public"))? @public name: (_) @name (inheritance_specifier)? @derived body: (_) @body) @public-members @interface
[(typealias_declaration (modifiers (visibility_modifier "public"))? @public name: (_) @name) (associatedtype_declaration name: (_) @name)] @type
(enum_entry name: (_) . name: (_)) @names @public @variant
(enum_entry name: (_) @name) @public @variant

[(function_declaration
   (modifiers (visibility_modifier ["public" "open"]))? @public
   "func" . [(simple_identifier) (custom_operator) "==" "!=" "<" ">" "<=" ">=" "+" "-" "*" "/" "%" "+=" "-=" "*=" "/=" "&" "|"] @name
   body: (_)? @body)
 (protocol_function_declaration "func" . [(simple_identifier) (custom_operator) "==" "<" "+"] @name)] @function
[(init_declaration (modifiers (visibility_modifier "public"))? @public "init" @name body: (_)? @body)
 (deinit_declaration "deinit" @name body: (_) @body)
 (subscript_declaration (modifiers (visibility_modifier "public"))? @public "subscript" @name (computed_property)? @body)] @method
[(property_declaration
   (modifiers (visibility_modifier ["public" "open"]))? @public
   name: (pattern bound_identifier: (_) @name) [(computed_property) (willset_didset_block)]? @body)
 (protocol_property_declaration name: (pattern bound_identifier: (_) @name))] @variable
(statements) @local-scope

(modifiers) @modifiers
((attribute) @_text @test @attribute (#match? @_text "^@Test"))
((attribute) @_text @builtin @attribute (#match? @_text "^@available|^@discardableResult|^@inlin|^@MainActor"))
(attribute) @attribute
[(comment) (multiline_comment)] @comment
