[(identifier) (implicit_parameter)] @name
(parameter (modifier) @_this type: (_) @type name: (_) @pattern (#eq? @_this "this")) @receiver
(parameter type: (_)? @type name: (_) @pattern (_)? @value) @parameter
(parenthesized_variable_designation) @rest
"params" @variadic-marker
[(array_type) (generic_name) (nullable_type) (attribute_list)] @skip
