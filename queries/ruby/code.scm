[(self) (instance_variable)] @name
(constant) @type-name
(scope_resolution scope: (_) @path name: (_) @name) @type-member
(scope_resolution) @global @type-only @qualified-name

(call !receiver method: (_) @_name arguments: (argument_list . (string . (string_content) .)) (#any-of? @_name "require" "require_relative")) @source @require
(call !receiver method: (_) @_name @ignored arguments: (_) @bases (#any-of? @_name "include" "prepend")) @mixin @base
(call !receiver method: (_) @_name @ignored arguments: (_) @items (#any-of? @_name "attr_reader" "attr_accessor")) @variable
(call
  !receiver method: (_) @_name @ignored arguments: (argument_list . (simple_symbol) @name)
  (#any-of? @_name "alias_method" "define_method")) @variable
(alias name: (_) @name alias: (_) @ignored) @variable
(call receiver: (_) @callee method: (_) @_name @ignored (#eq? @_name "new")) @new
(call method: (_) @constructor @ignored (#eq? @constructor "new")) @new
(call receiver: (self) method: (_) @_name @ignored (#eq? @_name "class")) @self-type
(call receiver: (_) @value method: (_) @_name @ignored (#any-of? @_name "freeze" "dup" "clone" "tap")) @passthrough
(call receiver: (_)? @object method: [(identifier) (constant)] @name) @implicit-call
((identifier) @constructor @new (#eq? @constructor "new"))
(identifier) @name @implicit-call
(parenthesized_statements (_) @value .) @passthrough
(binary "||") @union

; An assignment to `a.b` does not call the getter `b`.
(assignment left: (call receiver: (_) @callee) @ignored) @tuple
(assignment left: (constant) @name right: (_) @value) @type-only @variable
[(assignment left: (_) @pattern right: (_) @value) (operator_assignment left: (_) @pattern "||=" right: (_) @value)
 (exception_variable (_) @pattern) (for pattern: (_) @pattern) (in_clause pattern: (_) @pattern)] @let
[(then) (else) (do)] @branch
(return (argument_list . (_) @value .)) @return
[(block parameters: (_)? @parameters) (do_block parameters: (_)? @parameters) (lambda parameters: (_)? @parameters)] @function

(method name: (_) @name parameters: (_)? @parameters body: [(body_statement (_) @value .) (_) @value]?) @own-receiver @getter @function
(singleton_method
  name: (_) @name parameters: (_)? @parameters body: [(body_statement (_) @value .) (_) @value]?) @static @own-receiver @getter @function
(singleton_class) @static @passthrough
[(class name: (_) @path superclass: (_)? @bases) (module name: (_) @path)] @partial @type-only @class
