(identifier) @name
[(parameter (identifier) @pattern (_) @type) (variable_declaration (identifier) @pattern (_)? @type)] @parameter
(class_parameter (modifiers (parameter_modifier "vararg"))? @variadic (identifier) @pattern (_) @type (_)? @value) @field @parameter
[(user_type) (nullable_type) (function_type)] @type @parameter
(multi_variable_declaration) @rest
(parameter_modifiers (parameter_modifier "vararg")) @variadic-marker
(parameter_modifiers) @skip
