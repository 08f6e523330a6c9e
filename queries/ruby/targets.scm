(identifier) @name
(instance_variable) @name @property
[(optional_parameter name: (_) @pattern value: (_) @value) (keyword_parameter name: (_) @pattern value: (_)? @value)] @parameter
[(left_assignment_list) (destructured_parameter) (splat_parameter) (hash_splat_parameter) (block_parameter)] @rest
[(call) (element_reference) (constant) (scope_resolution)] @expression
