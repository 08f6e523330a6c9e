(call_expression function: (identifier) @callee) @call
(field_expression argument: (_) @object field: (_) @name) @member
[(pointer_expression argument: (_) @value) (subscript_expression argument: (_) @value) (parenthesized_expression (_) @value)] @passthrough
(cast_expression type: (type_descriptor type: (_) @type)) @instance
(field_declaration type: (_) @type) @typed-declaration
(declaration
  ((storage_class_specifier) @private (#eq? @private "static"))?
  declarator: (function_declarator declarator: (identifier) @path parameters: (_) @parameters)) @declaration @function
[(struct_specifier name: (_)? @name body: (_)) (union_specifier name: (_)? @name body: (_))] @type-only @class
(enum_specifier name: (_) @name body: (_)) @type-only @variable
[(struct_specifier name: (_) @name) (union_specifier name: (_) @name)] @type-name
