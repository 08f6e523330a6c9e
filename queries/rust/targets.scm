; A capitalized identifier is a constant or a variant, which a pattern matches instead of binding.
((identifier) @_text @expression (#match? @_text "^[A-Z]"))
(identifier) @name
[(scoped_identifier) (range_pattern) (macro_invocation) (const_block)] @expression

(self_parameter (self) @pattern) @receiver
(parameter pattern: (self) @pattern type: (_) @type) @receiver
(parameter pattern: (_)? @pattern type: (_) @type) @parameter
(match_pattern . (_) @pattern condition: (_)) @parameter
(match_pattern condition: (_)) @parameter
; The parameters of a function type.
[(type_identifier) (scoped_type_identifier) (generic_type) (reference_type) (pointer_type) (tuple_type)] @type @parameter
(attribute_item) @skip

(tuple_struct_pattern type: (_) @type) @sequence
[(tuple_pattern) (slice_pattern)] @sequence
(struct_pattern type: (_) @type) @record
(field_pattern name: (_) @name pattern: (_)? @pattern) @field @field
(remaining_field_pattern) @rest
