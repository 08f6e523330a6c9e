(identifier) @name
(type_identifier) @type-name

(init_declarator declarator: (_) @pattern value: (_) @value) @let
(declaration ((storage_class_specifier) @private (#eq? @private "static"))? type: (_) @type) @typed-declaration
[(compound_statement) (for_statement)] @scope

(function_definition
  ((storage_class_specifier) @private (#eq? @private "static"))?
  type: (_)? @type
  declarator: (function_declarator
    declarator: [(parenthesized_declarator [(function_declarator declarator: (_) @path) (identifier) @path]) (_) @path]
    parameters: (_) @parameters)
  body: (_)? @body) @function
(preproc_function_def name: (_) @name parameters: (_) @parameters) @global @variadic @function
(preproc_def name: (_) @name value: (_)) @variable
[(preproc_def) (preproc_call)] @skip
(type_definition
  type: (_) @type
  declarator: [(type_identifier) @name (array_declarator declarator: (type_identifier) @name)
               (function_declarator declarator: [(parenthesized_declarator (type_identifier) @name) (type_identifier) @name])]) @type-only @alias
(enumerator name: (_) @name) @variable

(preproc_include path: [(string_literal) (system_lib_string)] @source) @dependency @require
