((identifier) @_name @receiver (#eq? @_name "self"))
((identifier) @_name @static @receiver (#any-of? @_name "cls" "mcs"))
(identifier) @name
(typed_parameter . (identifier) @pattern type: (_) @ignored (#eq? @pattern "self")) @receiver
(typed_parameter . (identifier) @pattern type: (_) @ignored (#eq? @pattern "cls")) @static @receiver
(typed_parameter . (_) @pattern type: (_) @type) @parameter
(default_parameter name: (_) @pattern value: (_) @value) @parameter
(typed_default_parameter name: (_) @pattern type: (_) @type value: (_) @value) @parameter
[(keyword_separator) (positional_separator)] @skip

[(pattern_list) (tuple_pattern) (list_pattern) (tuple) (list)] @sequence
[(list_splat_pattern) (dictionary_splat_pattern)] @rest
(attribute object: (identifier) @_self attribute: (_) @name (#eq? @_self "self")) @property
[(attribute) (subscript)] @expression

; The patterns of a `case` clause.
(class_pattern . (dotted_name . (identifier) @type .)) @record
(class_pattern . (dotted_name) @ignored) @record
(keyword_pattern . (identifier) @name . (_)? @pattern) @field
(dotted_name (identifier) (identifier)) @skip
