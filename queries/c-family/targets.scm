[(identifier) (field_identifier)] @name
((parameter_declaration) @_text @skip (#eq? @_text "void"))
(parameter_declaration type: (_) @type declarator: (_)? @pattern) @parameter
[(array_declarator declarator: (_) @pattern) (function_declarator declarator: (_) @pattern parameters: (_) @ignored)] @parameter
