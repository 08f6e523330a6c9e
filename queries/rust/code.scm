; Names and paths. The module system resolves `self`, `super` and `crate`.
([(identifier) (type_identifier)] @_text @self-type (#eq? @_text "Self"))
[(identifier) (self) (super) (crate)] @name
[(type_identifier) (primitive_type)] @type-name
(scoped_identifier path: (_) @path name: (_) @name) @member
(scoped_identifier name: (_) @value) @passthrough
(scoped_type_identifier path: (_) @path name: (_) @name) @type-member
(field_expression value: (_) @object field: (integer_literal) @name) @tuple-element
(field_expression value: (_) @object field: (_) @name) @field

; Values.
(call_expression function: (_) @callee arguments: (_) @arguments) @call
(struct_expression name: (_) @callee body: (_) @items) @new
[(field_initializer field: (field_identifier) @label) (shorthand_field_initializer (identifier) @label)] @passthrough
(macro_invocation macro: (_) @callee (token_tree . (_) @value) (#match? @callee "^vec$") (#set! wrap "Vec")) @macro-call
(macro_invocation macro: (_) @callee (token_tree . (_) @value .) (#match? @callee "^pin$|::pin$") (#set! wrap "Pin")) @macro-call
(macro_invocation macro: (_) @callee (token_tree . (_) @value) (#match? @callee "^ready$|::ready$") (#set! unwrap "ready")) @macro-call
(macro_invocation macro: (_) @callee (token_tree . (_) @value) (#match? @callee "^try$|^r#try$") (#set! unwrap "unwrap")) @macro-call
(macro_invocation macro: (_) @callee (#match? @callee "cfg_if$")) @inline-blocks @macro-call
(macro_invocation macro: (_) @callee) @macro-call
(generic_function function: (_) @callee type_arguments: (_) @generics) @apply
(try_expression (_) @value (#set! unwrap "unwrap")) @passthrough
(await_expression (_) @value (#set! unwrap "Output")) @passthrough
(index_expression . (_) @value . (range_expression)) @passthrough
(index_expression . (_) @value (#set! unwrap "index")) @passthrough
(array_expression . (_) @value (#set! wrap "Vec")) @passthrough
(async_block (block) @value (#set! wrap "Future")) @passthrough
(reference_expression value: (_) @value) @passthrough
(unary_expression "*" (_) @value) @passthrough
(parenthesized_expression (_) @value) @passthrough
(unsafe_block (_) @value) @passthrough
(else_clause (_) @value) @passthrough
(expression_statement (_) @value) @passthrough
(type_cast_expression type: (_) @type) @instance
(string_literal (#set! wrap "str")) @passthrough
(tuple_expression) @tuple
(block (_)? @value .) @scope
; The grammar parses the condition of `if #[cfg(…)]` in `cfg_if!` as an array.
(if_expression condition: (array_expression) @condition consequence: (_) @value alternative: (_)? @alternative) @scope
(if_expression consequence: (_) @value alternative: (_)? @alternative) @scope
(while_expression) @scope
(match_expression value: (_) @value body: (_) @body) @match
(match_arm pattern: (_) @pattern value: (_) @value) @arm
(let_declaration pattern: (_)? @pattern type: (_)? @type value: (_)? @value) @let
(let_condition pattern: (_) @pattern value: (_) @value) @let
(for_expression pattern: (_)? @pattern value: (_) @value (#set! unwrap "into_iter? next unwrap")) @scoped @let
(closure_expression parameters: (_) @parameters return_type: (_)? @type body: (_)? @value) @function

; Types. A reference or pointer lowers to its target, and `dyn` or `impl` to its trait.
(generic_type type: (_) @callee type_arguments: (_) @generics) @apply
(generic_type_with_turbofish type: (_) @callee type_arguments: (_) @generics) @apply
(reference_type type: (_) @value) @passthrough
(pointer_type type: (_) @value) @passthrough
(abstract_type trait: (_) @value) @passthrough
(dynamic_type trait: (_) @value) @passthrough
(higher_ranked_trait_bound type: (_) @value) @passthrough
(type_binding name: (_) @ignored type: (_) @value) @passthrough
(bracketed_type (_) @value) @passthrough
(qualified_type type: (_) @value) @passthrough
(array_type element: (_) @value (#set! wrap "Vec")) @passthrough
[(bounded_type) (trait_bounds)] @union
(tuple_type) @tuple
(function_type parameters: (_) @parameters return_type: (_)? @type) @function
(type_parameter name: (_) @name bounds: (_)? @type) @type-parameter
(const_parameter name: (_) @name) @type-parameter
(where_predicate left: (type_identifier) @name bounds: (_) @type) @type-bound
[(lifetime) (lifetime_parameter)] @erased @skip

; Items.
(function_item
  (visibility_modifier)? @public
  (function_modifiers "async")? @async
  name: (_) @name
  type_parameters: (_)? @generics
  parameters: (_) @parameters
  return_type: (_)? @type
  body: (_) @body) @function
(function_signature_item
  (visibility_modifier)? @public
  (function_modifiers "async")? @async
  name: (_) @name
  type_parameters: (_)? @generics
  parameters: (_) @parameters
  return_type: (_)? @type) @function
(struct_item
  (visibility_modifier)? @public
  name: (_) @name
  type_parameters: (_)? @generics
  body: [(field_declaration_list) @type-only (ordered_field_declaration_list) @parameters]?) @class
(union_item (visibility_modifier)? @public name: (_) @name type_parameters: (_)? @generics) @type-only @class
(enum_item (visibility_modifier)? @public name: (_) @name type_parameters: (_)? @generics) @type-only @class
(trait_item
  (visibility_modifier)? @public
  name: (_) @name
  type_parameters: (_)? @generics
  bounds: (_)? @bases) @type-only @class
(enum_variant name: (_) @name !body) @public @getter @variant
(enum_variant name: (_) @name body: (ordered_field_declaration_list)? @parameters) @public @variant
(field_declaration name: (_) @name type: (_) @type) @field @variable
(const_item (visibility_modifier)? @public name: (_) @name type: (_) @type) @variable
(static_item (visibility_modifier)? @public name: (_) @name type: (_) @type) @variable
(type_item (visibility_modifier)? @public name: (_) @name type_parameters: (_)? @generics type: (_) @type) @type-only @alias
(associated_type name: (_) @name bounds: (_)? @type) @type-only @alias
(impl_item type_parameters: (_)? @generics trait: (_)? @bases type: (_) @type) @extension
(mod_item (visibility_modifier)? @public name: (_) @name body: (_)? @body) @type-only @module
(macro_definition name: (_) @name) @condition @macro
(use_declaration (visibility_modifier)? @public) @import
(extern_crate_declaration (visibility_modifier)? @public) @single-item @import

(attribute_item (attribute . (identifier) @_name) @condition (#eq? @_name "cfg")) @attribute
(attribute_item (attribute (identifier) @_name value: (_) @source) (#eq? @_name "path")) @attribute
(attribute_item (attribute (identifier) @_name) (#any-of? @_name "macro_use" "macro_export")) @public @attribute
(attribute_item) @attribute

[(inner_attribute_item) (visibility_modifier) (label) (macro_rule) (removed_trait_bound)] @skip
