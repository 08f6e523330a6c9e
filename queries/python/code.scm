((identifier) @_text @self-type (#eq? @_text "Self"))
(identifier) @name
(attribute attribute: (_) @_name (#eq? @_name "Self")) @self-type
(attribute object: (identifier) @_self attribute: (_) @_name (#eq? @_self "self") (#eq? @_name "__class__")) @self-type
(attribute object: (_) @object attribute: (_) @name) @member
(member_type (type) @object (identifier) @name) @member

(call function: (identifier) @_name (#eq? @_name "super")) @super
(call
  function: [(identifier) @_name (attribute attribute: (_) @_name)]
  arguments: (argument_list . (_) @type)
  (#eq? @_name "cast")) @instance
(call
  function: [(identifier) @_name (attribute attribute: (_) @_name)]
  arguments: (argument_list (keyword_argument name: (_) @_key @ignored value: (_) @type)?)
  (#eq? @_name "TypeVar")
  (#eq? @_key "bound")) @type-variable
(call function: (identifier) @_name arguments: (argument_list . (_) @value .) (#eq? @_name "type")) @type-of
(call function: (_) @callee arguments: (argument_list)? @arguments) @call
(keyword_argument name: (_) @ignored) @passthrough

; A subscript is an index or a list of type arguments. The grammar has two node kinds for the latter.
(subscript value: (_) @_name (#match? @_name "^Literal$|\\.Literal$")) @skip
(generic_type (identifier) @_name (#eq? @_name "Literal")) @skip
(subscript value: (_) @_name subscript: (_) @value (#match? @_name "^type$|^Type$|\\.Type$")) @type-of
(generic_type (identifier) @_name (type_parameter (_) @value) (#any-of? @_name "type" "Type")) @type-of
(subscript
  value: (_) @_name subscript: (_) @value subscript: (ellipsis)
  (#match? @_name "^tuple$|^Tuple$|\\.Tuple$") (#set! wrap "list")) @passthrough
(generic_type
  (identifier) @_name (type_parameter . (_) @value (type (ellipsis)))
  (#any-of? @_name "tuple" "Tuple") (#set! wrap "list")) @passthrough
(subscript value: (_) @callee (#match? @callee "^tuple$|^Tuple$|\\.Tuple$")) @tuple
(generic_type (identifier) @callee (type_parameter) @arguments (#any-of? @callee "tuple" "Tuple")) @tuple
(subscript value: (_) @object subscript: (integer) @name .) @tuple-element
(subscript value: (_) @value subscript: (slice) .) @passthrough
(subscript value: (_) @callee @type (#match? @callee "Union$|Optional$|^List$|^Dict$|^Iterable$|^Sequence$|^Callable$")) @apply
(subscript value: (_) @callee) @apply
(generic_type (identifier) @callee (type_parameter) @arguments) @apply
(type (_) @value) @passthrough
; Only a string in an annotation is parsed as an injection and has children.
(string (string_content (_) @value)) @passthrough
(string) @string-annotation

(parenthesized_expression (_) @value) @passthrough
(await (_) @value (#set! unwrap "__await__")) @passthrough
[(union_type) (boolean_operator)] @union
(binary_operator "|") @union
(conditional_expression . (_) . (_) @condition) @union
[(tuple) (expression_list)] @tuple
(list . (_)? @value (#set! wrap "list")) @passthrough
(dictionary . (pair value: (_) @value)? (#set! wrap "ValuesByKey")) @passthrough
(list_comprehension body: (_) @value (#set! wrap "list")) @scope
(set_comprehension body: (_) @value (#set! wrap "list")) @scope
(generator_expression body: (_) @value (#set! wrap "Iterator")) @scope
(dictionary_comprehension body: (pair value: (_) @value) (#set! wrap "ValuesByKey")) @scope

(assignment left: (identifier) @_name right: [(list) (tuple)] @items (#eq? @_name "__all__")) @export-list
(augmented_assignment left: (identifier) @_name right: [(list) (tuple)] @items (#eq? @_name "__all__")) @export-list
(assignment left: (_) @pattern type: (_) @_type @ignored right: (_) @value (#match? @_type "TypeAlias$|Final$")) @let
(assignment left: (_) @pattern type: (_)? @type right: (_)? @value) @let
(named_expression name: (_) @pattern value: (_) @value) @let
(for_statement left: (_) @pattern right: (_) @value (#set! unwrap "__aiter__? __iter__? __next__")) @let
(for_in_clause left: (_) @pattern right: (_) @value (#set! unwrap "__aiter__? __iter__? __next__")) @let
(with_item value: (as_pattern . (_) @value alias: (_) @pattern) (#set! unwrap "__aenter__? __await__? __enter__?")) @let
(except_clause value: (as_pattern . (_) @type alias: (_) @pattern)) @let
(case_clause . (case_pattern) @pattern) @let
[(global_statement) (nonlocal_statement)] @nonlocal
(return_statement (_) @value) @return

(if_statement condition: (_) @_text consequence: (_) @type-only (#match? @_text "^TYPE_CHECKING$|\\.TYPE_CHECKING$")) @branch
(if_statement
  condition: [(call function: (_) @_name arguments: (argument_list . (identifier) @name . [(identifier) (attribute)] @type))
              (boolean_operator left: (call function: (_) @_name arguments: (argument_list . (identifier) @name . [(identifier) (attribute)] @type)) "and")]
  consequence: (_) @body
  (#eq? @_name "isinstance")) @narrow
(elif_clause
  condition: (call function: (_) @_name arguments: (argument_list . (identifier) @name . [(identifier) (attribute)] @type))
  consequence: (_) @body
  (#eq? @_name "isinstance")) @narrow
(assert_statement
  . (call function: (_) @_name arguments: (argument_list . (identifier) @name . [(identifier) (attribute)] @type))
  (#eq? @_name "isinstance")) @narrow
(block) @branch

(function_definition
  "async"? @async
  name: (_) @name
  type_parameters: (_)? @generics
  parameters: (_) @parameters
  return_type: (_)? @type) @function
(lambda parameters: (_)? @parameters body: (_) @value) @function
(class_definition name: (_) @name type_parameters: (_)? @generics superclasses: (_)? @bases) @class
(type_alias_statement
  left: (type [(identifier) @name (generic_type (identifier) @name (type_parameter) @generics)])
  right: (_) @type) @alias
(decorator (_) @value (#match? @value "property$")) @getter @attribute
(decorator (_) @value) @attribute

(import_from_statement module_name: (_) @source) @import
(import_statement) @specifier-items @import
(future_import_statement) @skip
