(function_declaration
  name: (_) @name parameters: (parameter_list (parameter_declaration type: (_) @_type)) body: (_) @body
  (#match? @name "^Test|^Benchmark|^Fuzz")
  (#match? @_type "^\\*testing\\.")) @test @function
(function_declaration name: [((_) @public (#match? @public "^[A-Z]")) (_)] @name body: (_)? @body) @function
(method_declaration
  receiver: (parameter_list
    (parameter_declaration
      type: [(pointer_type [(generic_type type: (_) @container) (_) @container]) (generic_type type: (_) @container) (_) @container]))
  name: [((_) @public (#match? @public "^[A-Z]")) (_)] @name
  body: (_)? @body) @method
(method_elem name: [((_) @public (#match? @public "^[A-Z]")) (_)] @name) @method

(type_spec name: [((_) @public (#match? @public "^[A-Z]")) (_)] @name type: (struct_type (_) @body)) @struct
(type_spec name: [((_) @public (#match? @public "^[A-Z]")) (_)] @name type: (interface_type "{" @body)) @interface
(type_spec name: [((_) @public (#match? @public "^[A-Z]")) (_)] @name) @type
(type_alias name: [((_) @public (#match? @public "^[A-Z]")) (_)] @name) @type
(field_declaration name: [((_) @public (#match? @public "^[A-Z]")) (_)] @names) @field
(const_spec name: [((_) @public (#match? @public "^[A-Z]")) (_)] @name (#not-eq? @name "_")) @constant
(var_spec name: [((_) @public (#match? @public "^[A-Z]")) (_)] @name (#not-eq? @name "_")) @variable
[(type_declaration "(") (const_declaration "(")] @skip
[(type_declaration) (const_declaration) (var_declaration)] @wrapper

(func_literal) @local-scope
(comment) @comment
