(identifier) @name
(formal_parameter type: (_) @type name: (_) @pattern) @parameter
(spread_parameter (modifiers)? (_) @type (variable_declarator name: (_) @pattern) (#set! wrap "Array")) @variadic @parameter
(receiver_parameter) @skip
