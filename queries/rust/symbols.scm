(function_item (visibility_modifier)? @public name: (identifier) @name body: (_) @body) @function
(function_signature_item (visibility_modifier)? @public name: (identifier) @name) @function
(macro_definition name: (identifier) @name ["{" "(" "["] @body) @public @macro
(struct_item (visibility_modifier)? @public name: (_) @name body: (field_declaration_list)? @body) @struct
(union_item (visibility_modifier)? @public name: (_) @name body: (_) @body) @struct
(enum_item (visibility_modifier)? @public name: (_) @name body: (_) @body) @public-members @enum
(enum_variant name: (_) @name) @public-members @variant
(field_declaration (visibility_modifier)? @public name: (_) @name) @field
(trait_item (visibility_modifier)? @public name: (_) @name body: (_) @body) @public-members @trait
(type_item (visibility_modifier)? @public name: (_) @name) @type
(associated_type name: (_) @name) @type
(const_item (visibility_modifier)? @public name: (_) @name) @constant
(static_item (visibility_modifier)? @public name: (_) @name) @constant
(mod_item (visibility_modifier)? @public name: (_) @name body: (_) @body) @module

(impl_item
  trait: (_)? @public-members @derived
  type: [
    (generic_type type: [(scoped_type_identifier name: (_) @name) (_) @name])
    (scoped_type_identifier name: (_) @name)
    (reference_type type: [(generic_type type: (_) @name) (_) @name])
    (dynamic_type trait: (_) @name)
    (_) @name
  ]) @extension

(attribute_item
  (attribute [(identifier) @_name (scoped_identifier name: (_) @_name)])
  (#match? @_name "^test$|_test$|^test_|^rstest$|^bench$|^quickcheck$|^proptest$")) @test @attribute
(attribute_item
  (attribute) @_text
  (#match? @_text "^cfg\\(test\\)|^cfg\\(all\\(test,")) @test @builtin @attribute
(attribute_item
  (attribute . (identifier) @_name)
  (#any-of? @_name
    "cfg" "cfg_attr" "derive" "doc" "inline" "cold" "must_use" "repr" "track_caller" "non_exhaustive"
    "deprecated" "warn" "deny" "forbid")) @builtin @attribute
(attribute_item) @attribute

([(line_comment) (block_comment)] @_text @file-comment (#match? @_text "^//!|^/\\*!"))
[(line_comment) (block_comment)] @comment
