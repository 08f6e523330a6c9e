[(identifier) (field_identifier)] @name
(parameter_declaration name: (_)? @names type: (_) @type) @parameter
(variadic_parameter_declaration name: (_)? @pattern type: (_) @type (#set! wrap "Many_")) @parameter
(expression_list (_) (_)) @sequence
