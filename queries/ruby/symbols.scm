(class name: (_) @path superclass: (_)? @derived [(body_statement) "end"] @body) @class
(module name: (_) @path [(body_statement) "end"] @body) @module
[(method name: (_) @name body: (_)? @body) (singleton_method name: (_) @name body: (_)? @body) (alias name: (_) @name)] @function
(call !receiver method: (_) @_name arguments: (_) @names (#any-of? @_name "attr_reader" "attr_accessor")) @method
(call !receiver method: (_) @_name arguments: (argument_list . (simple_symbol) @name) (#any-of? @_name "alias_method" "define_method")) @method
(call !receiver method: (_) @_name arguments: (_) @items (#eq? @_name "attr_writer")) @field
(assignment left: (constant) @name) @constant
(call
  method: (_) @_name
  arguments: (argument_list . [(string) (constant) (scope_resolution)] @name)
  block: (_) @body
  (#any-of? @_name "describe" "context" "it" "specify" "test")) @test @function
(comment) @comment
