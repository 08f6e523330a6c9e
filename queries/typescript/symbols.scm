(function_declaration name: (_) @name body: (_) @body) @function
(generator_function_declaration name: (_) @name body: (_) @body) @function
(function_signature name: (_) @name) @overload @function

(method_definition
  ((accessibility_modifier) @private (#eq? @private "private"))?
  "get"? @getter
  name: [(private_property_identifier) @name @private (_) @name]
  body: (_) @body) @method
(method_signature "get"? @getter name: (_) @name) @overload @method
(abstract_method_signature "get"? @getter name: (_) @name) @overload @method
(property_signature name: (_) @name type: (type_annotation (function_type))) @method
(property_signature name: [(property_identifier) (string)] @name type: (type_annotation (object_type) @body)?) @field
[(required_parameter [((accessibility_modifier) @private (#eq? @private "private")) (accessibility_modifier) "readonly"] pattern: (identifier) @name)
 (optional_parameter [((accessibility_modifier) @private (#eq? @private "private")) (accessibility_modifier) "readonly"] pattern: (identifier) @name)] @object @field

(class_declaration name: (_) @name (class_heritage)? @derived body: (_) @body) @public-members @class
(abstract_class_declaration name: (_) @name (class_heritage)? @derived body: (_) @body) @public-members @class
(class name: (_) @name (class_heritage)? @derived body: (_) @body) @public-members @class
(interface_declaration name: (_) @name (extends_type_clause)? @derived body: (_) @body) @public-members @interface
(type_alias_declaration name: (_) @name) @public-members @type
(enum_declaration name: (_) @name body: (_) @body) @public-members @enum
(enum_assignment name: (_) @name) @variant
(enum_body) @names @variant
(internal_module name: (_) @name body: (_) @body) @module
(module name: (_) @name body: (_) @body) @module

(public_field_definition
  ((accessibility_modifier) @private (#eq? @private "private"))?
  name: [(private_property_identifier) @name @private (_) @name]
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)] @value) @method
(public_field_definition
  ((accessibility_modifier) @private (#eq? @private "private"))?
  name: [(private_property_identifier) @name @private (_) @name]) @variable

; A variable that is initialized with `require` is an import and not a symbol.
(variable_declarator
  value: [(call_expression function: (identifier) @_callee)
          (member_expression object: (call_expression function: (identifier) @_callee))]
  (#eq? @_callee "require")) @skip
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function body: (_) @body)
          (function_expression body: (_) @body) @value
          (generator_function body: (_) @body)
          (as_expression . (parenthesized_expression [(arrow_function body: (_) @body) (function_expression body: (_) @body)]))
          (call_expression
            function: [(identifier) @_callee (member_expression property: (_) @_callee)]
            arguments: (arguments . [(arrow_function body: (_) @body) (function_expression body: (_) @body) @value]))]
  (#any-of? @_callee "useCallback" "memo" "forwardRef" "debounce" "throttle" "memoize" "once")) @function
(variable_declarator
  name: (identifier) @name
  value: (class (class_heritage)? @derived body: (_) @body) @value) @public-members @class
(variable_declarator name: (identifier) @name) @variable
(variable_declarator name: [(object_pattern) (array_pattern)] @names) @variable

(pair
  key: [(property_identifier) (string) (computed_property_name)] @name
  value: [(arrow_function body: (_) @body)
          (function_expression body: (_) @body)
          (generator_function body: (_) @body)] @value) @method

; CommonJS exports, and functions assigned to members of prototypes and objects.
(assignment_expression
  left: (member_expression) @_left @default-export
  right: [(function_expression name: (_)? @name body: (_) @body) (arrow_function body: (_) @body)] @value
  (#eq? @_left "module.exports")) @public @function
(assignment_expression
  left: (member_expression) @_left @default-export
  right: (class name: (_)? @name (class_heritage)? @derived body: (_) @body) @value
  (#eq? @_left "module.exports")) @public @public-members @class
(assignment_expression
  left: (member_expression) @_left
  right: [(identifier) (object)] @names
  (#eq? @_left "module.exports")) @export
(assignment_expression
  left: (member_expression object: (_) @_object property: (_) @name)
  right: [(function_expression body: (_) @body) (arrow_function body: (_) @body) (generator_function body: (_) @body)] @value
  (#any-of? @_object "exports" "module.exports")) @public @function
(assignment_expression
  left: (member_expression object: (_) @_object)
  right: (identifier) @names
  (#any-of? @_object "exports" "module.exports")) @export
(assignment_expression
  left: (member_expression object: (_) @_object property: (_) @name)
  (#any-of? @_object "exports" "module.exports")) @public @variable
(assignment_expression
  left: (member_expression
    object: [(member_expression object: (_) @container property: (_) @_prototype) (identifier) @container (this)]
    property: (_) @name)
  right: [(function_expression body: (_) @body) (arrow_function body: (_) @body) (generator_function body: (_) @body)] @value
  (#eq? @_prototype "prototype")) @public @method
(assignment_expression
  left: (member_expression object: (identifier) @name property: (_) @_prototype)
  right: (object)
  (#eq? @_prototype "prototype")) @public-members @extension

(export_statement
  "default" @default-export
  value: [(function_expression body: (_) @body) (arrow_function body: (_) @body) (generator_function body: (_) @body)] @value) @public @function
(export_statement
  "default" @default-export
  value: (class (class_heritage)? @derived body: (_) @body) @value) @public @public-members @class
(export_statement value: [(identifier) (object)] @names) @export
(export_statement (export_clause) @names !source) @export
(export_statement) @public @wrapper
[(lexical_declaration) (variable_declaration) (ambient_declaration) (expression_statement)] @wrapper

(call_expression
  function: [(identifier) @_callee
             (member_expression object: (identifier) @_callee)
             (call_expression function: (member_expression object: (identifier) @_callee))]
  arguments: (arguments
    . [(string) (template_string)] @name
    [(arrow_function body: (_) @body) (function_expression body: (_) @body)] @value)
  (#any-of? @_callee "describe" "it" "test" "suite" "context" "specify" "fit" "xit" "fdescribe" "xdescribe")) @test @function
; The callback may be wrapped, as in `it("works", inject(function () {}))`.
(call_expression
  function: (identifier) @_callee
  arguments: (arguments . (string) @name . (call_expression) @body)
  (#any-of? @_callee "it" "test")) @test @function

(function_expression name: (_) @name body: (_) @body) @function
[(arrow_function) (function_expression) (generator_function) (class_static_block) (for_statement)] @local-scope

(decorator) @attribute
(comment) @comment
