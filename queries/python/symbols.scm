(module . (expression_statement . (string) @doc)) @file

(function_definition
  name: [((identifier) @test (#match? @test "^test_"))
         ((identifier) @_special (#match? @_special "__$"))
         ((identifier) @private (#match? @private "^_"))
         (identifier)] @name
  body: (block . (expression_statement . (string) @doc)?) @body) @function

(class_definition
  name: [((identifier) @private (#match? @private "^_")) (identifier)] @name
  superclasses: [((argument_list) @test (#match? @test "TestCase")) (argument_list)]? @derived
  body: (block . (expression_statement . (string) @doc)?) @body) @class

(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @type

(assignment
  left: [((identifier) @private (#match? @private "^_")) (identifier)] @name
  right: (lambda)) @function
(assignment
  left: [((identifier) @private (#match? @private "^_")) (identifier)] @name) @variable
(assignment left: [(pattern_list) (tuple_pattern)] @names) @variable
(assignment
  left: (attribute object: (identifier) @object attribute: [((identifier) @private (#match? @private "^_")) (identifier)] @name)
  (#eq? @object "self")) @field
(pattern_list (attribute object: (identifier) @object (#eq? @object "self"))) @items @field

(decorated_definition) @wrapper
((decorator) @_text @overload @builtin @attribute (#match? @_text "@overload$|\\.overload$"))
((decorator) @_text @builtin @attribute (#any-of? @_text "@staticmethod" "@classmethod"))
((decorator) @_text @getter @builtin @attribute (#eq? @_text "@property"))
((decorator) @_text @getter @attribute (#match? @_text "property$"))
(decorator) @attribute
(comment) @comment
