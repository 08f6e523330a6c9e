(command name: (_) @_name argument: (_) @source (#any-of? @_name "source" ".")) @single-item @import
(command name: (command_name (word) @name)) @call
(function_definition name: (_) @name) @global @function
