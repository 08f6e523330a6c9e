(simple_identifier) @name
(parameter external_name: (_) @label name: (simple_identifier) @pattern (parameter_modifiers)? (_) @type "..."? @variadic) @parameter
(parameter name: (simple_identifier) @pattern @label (parameter_modifiers)? (_) @type "..."? @variadic) @parameter
(lambda_parameter name: (simple_identifier) @pattern (parameter_modifiers)? (_)? @type) @parameter
(tuple_type_item (_) @type .) @parameter
(pattern "." . (simple_identifier) .) @skip
(pattern (pattern)) @rest
[(user_type) (navigation_expression) (call_expression)] @expression
