(optional_parameter_declaration type: (_) @type declarator: (_)? @pattern default_value: (_) @value) @parameter
(variadic_parameter_declaration declarator: (_) @pattern) @variadic @parameter
"..." @variadic-marker
(structured_binding_declarator) @rest
(qualified_identifier) @expression
