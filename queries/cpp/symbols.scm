(function_definition
  !type
  declarator: (function_declarator
    declarator: (identifier) @_name
    parameters: (parameter_list . (parameter_declaration) @container . (parameter_declaration) @name .))
  body: (_) @body
  (#match? @_name "^TEST|^TYPED_TEST")) @test @function
(function_definition
  declarator: [(operator_cast "operator" @name type: (_) @name-end)
               (qualified_identifier scope: (_) @container name: (operator_cast "operator" @name type: (_) @name-end))]
  body: (_)? @body) @method
[(field_declaration declarator: (function_declarator declarator: [(field_identifier) (operator_name)] @name))
 (declaration declarator: (function_declarator declarator: [(destructor_name) (operator_name)] @name))] @declaration @function
(field_declaration declarator: [(field_identifier) @name (array_declarator declarator: (field_identifier) @name)]) @variable

(class_specifier
  name: [(template_type name: (_) @name) (qualified_identifier) @path (_) @name] (base_class_clause)? @derived body: (_) @body) @class
(struct_specifier
  name: [(template_type name: (_) @name) (qualified_identifier) @path (_) @name] (base_class_clause)? @derived body: (_) @body) @struct
[(alias_declaration name: (_) @name) (concept_definition name: (_) @name)] @type
(template_declaration) @wrapper
[(lambda_expression) (friend_declaration (declaration))] @local-scope
