((identifier) @_text @passthrough (#any-of? @_text "true" "false") (#set! wrap "Boolean"))
(identifier) @name
(this_expression (identifier) @type) @instance
(this_expression) @name
(super_expression) @super
(navigation_expression . (_) @object "::" (identifier) @name .) @callee @member
(navigation_expression . (_) @object (identifier) @name .) @member
(callable_reference . (user_type) @object (identifier) @name) @callee @member
(callable_reference (identifier) @name) @callee @name

(call_expression
  . [(navigation_expression . (_) @object [((identifier) @returns-receiver (#eq? @returns-receiver "apply")) ((identifier) @_run (#eq? @_run "run"))] .)
     (call_expression . (identifier) @_with (value_arguments . (value_argument) @object .) .)] @ignored
  . (annotated_lambda)
  (#eq? @_with "with")) @with-receiver
(call_expression
  . (call_expression . (_) @callee (type_arguments)? @generics (value_arguments) @arguments .) @ignored
  . (annotated_lambda) @trailing-argument) @call
(call_expression . (_) @callee (type_arguments)? @generics (value_arguments)? @arguments (annotated_lambda)? @trailing-argument) @call
(infix_expression . (_) @object . (identifier) @name . (_) @trailing-argument) @call
(constructor_delegation_call ["this" @constructor "super" @callee] (value_arguments) @arguments) @call
"super" @super
; A named argument may bind to any parameter, so its index gives it no type.
(value_argument (identifier) @ignored "=") @passthrough
[(value_argument (_) @value .) (annotated_lambda (lambda_literal) @value) (parenthesized_expression (_) @value)
 (unary_expression argument: (_) @value "!!") (binary_expression left: (_) @value "?:")] @passthrough
(as_expression right: (_) @type) @instance
(index_expression . (_) @value (#set! unwrap "item_")) @passthrough
([(string_literal) (multiline_string_literal)] @passthrough (#set! wrap "String"))
((number_literal) @_text @passthrough (#match? @_text "L$") (#set! wrap "Long"))
(number_literal (#set! wrap "Int")) @passthrough
((float_literal) @_text @passthrough (#match? @_text "f$|F$") (#set! wrap "Float"))
(float_literal (#set! wrap "Double")) @passthrough
(character_literal (#set! wrap "Char")) @passthrough
(object_literal) @value @class
(lambda_literal (lambda_parameters) @parameters (_)? @value .) @function
(lambda_literal (_)? @value . (#set! implicit-parameter "it")) @function
[(anonymous_function (function_value_parameters) @parameters)
 (function_type (function_type_parameters) @parameters (_) @type .)] @function

(property_declaration
  (modifiers (visibility_modifier "private"))? @private
  [(variable_declaration (identifier) @pattern (_)? @type) @ignored (multi_variable_declaration) @pattern]
  "=" (_) @value) @let
(property_declaration
  (variable_declaration . (identifier) @pattern .) @ignored
  (property_delegate (call_expression . (identifier) @_name (annotated_lambda (lambda_literal (_) @value .))))
  (#eq? @_name "lazy")) @let
(property_declaration
  (modifiers (visibility_modifier "private"))? @private
  (variable_declaration (identifier) @pattern (_)? @type) @ignored) @let
(for_statement [(variable_declaration) (multi_variable_declaration)] @pattern "in" (_) @value (#set! unwrap "item_")) @scoped @let
(when_subject (variable_declaration) @pattern (_) @value) @let
(catch_block (identifier) @pattern (_) @type) @scoped @let
(setter (identifier) @pattern) @scope
(if_expression condition: (is_expression left: (identifier) @name "is" right: (_) @type) . (_) @body) @narrow
[(block) (when_expression) (getter)] @scope
(return_expression label: (_) @ignored) @passthrough
(label) @skip

(user_type (type_arguments)? @generics) @type-only @qualified-name
[(nullable_type (_) @value) (type_projection (_) @value .) (parenthesized_type (_) @value)] @passthrough
(type_parameter (identifier) @name (_)? @type) @type-parameter

(function_declaration
  (modifiers (visibility_modifier "private"))? @private (type_parameters)? @generics
  [(user_type) (nullable_type)] @container name: (_) @name
  (function_value_parameters) @parameters . [(user_type) (nullable_type) (function_type)]? @type
  (function_body "=" (_) @value)?) @function
(function_declaration
  (modifiers (visibility_modifier "private"))? @private (type_parameters)? @generics name: (_) @name
  (function_value_parameters) @parameters . [(user_type) (nullable_type) (function_type)]? @type
  (function_body "=" (_) @value)?) @function
(primary_constructor (class_parameters) @parameters (#set! name "$new")) @function
(secondary_constructor "constructor" @name (function_value_parameters) @parameters (#set! name "$new")) @function
[(class_declaration (modifiers (visibility_modifier "private"))? @private name: (_) @name (type_parameters)? @generics)
 (object_declaration (modifiers (visibility_modifier "private"))? @private name: (_) @name)] @class
(delegation_specifier [(constructor_invocation . (_) @type) (explicit_delegation . (_) @type) (_) @type]) @base
(companion_object name: (_)? @ignored (delegation_specifiers)? @ignored) @passthrough
(enum_entry (identifier) @name (value_arguments)? @base-arguments (class_body)) @extends-parent @class
(enum_entry (identifier) @name) @getter @variant
(type_alias type: (_) @name (type_parameters)? @generics (_) @type .) @alias

(package_header (_) @name) @namespace
(import) @single-item @import
