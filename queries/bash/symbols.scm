(function_definition name: (_) @name body: (_) @body) @function
; An assignment before a command is local to that command.
(command (variable_assignment)) @local-scope
(variable_assignment name: (variable_name) @name (#match? @name "^[A-Z]")) @variable
(declaration_command . (_) .) @wrapper
(comment) @comment
