(function_definition
  ((storage_class_specifier) @private (#eq? @private "static"))?
  declarator: (function_declarator
    declarator: [(parenthesized_declarator [(function_declarator declarator: (_) @path) (identifier) @path]) (_) @path])
  body: (_)? @body) @function
(declaration
  ((storage_class_specifier) @private (#eq? @private "static"))?
  declarator: (function_declarator declarator: (identifier) @name)) @declaration @function
(preproc_function_def name: (_) @name value: (_)? @body) @macro
(preproc_def name: (_) @name value: (_)) @constant

[(struct_specifier name: (type_identifier) @name body: (_) @body) (union_specifier name: (_) @name body: (_) @body)
 (type_definition type: [(struct_specifier !name) (union_specifier !name)] declarator: (type_identifier) @name)] @struct
[(enum_specifier name: (_) @name body: (_) @body) (type_definition type: (enum_specifier !name) declarator: (type_identifier) @name)] @enum
(enumerator name: (_) @name) @variant
(type_definition
  declarator: [(type_identifier) @name (primitive_type) @name (array_declarator declarator: (type_identifier) @name)
               (function_declarator declarator: [(parenthesized_declarator (type_identifier) @name) (type_identifier) @name])]) @type
(declaration
  [((storage_class_specifier) @private (#eq? @private "static")) ((storage_class_specifier) @declaration (#eq? @declaration "extern"))]?
  declarator: [(identifier) @name (array_declarator declarator: (identifier) @name)
               (init_declarator declarator: [(identifier) @name (array_declarator declarator: (identifier) @name)])]) @variable
(comment) @comment
