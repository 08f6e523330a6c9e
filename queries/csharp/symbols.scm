[(class_declaration (modifier "public")? @public name: (_) @name (base_list)? @derived body: (_)? @body)
 (record_declaration (modifier "public")? @public name: (_) @name (base_list)? @derived body: (_)? @body)] @class
(struct_declaration (modifier "public")? @public name: (_) @name (base_list)? @derived body: (_)? @body) @struct
(interface_declaration (modifier "public")? @public name: (_) @name (base_list)? @derived body: (_)? @body) @public-members @interface
(enum_declaration (modifier "public")? @public name: (_) @name body: (_) @body) @public-members @enum
(enum_member_declaration name: (_) @name) @variant
(delegate_declaration (modifier "public")? @public name: (_) @name) @type

[(method_declaration (modifier ["public" "protected"])? @public name: (_) @name body: (_)? @body)
 (constructor_declaration (modifier ["public" "protected"])? @public name: (_) @name body: (_)? @body)
 (destructor_declaration "~" @name name: (_) @name-end body: (_)? @body)
 (operator_declaration
   "operator" @name
   ["+" "-" "*" "/" "%" "!" "~" "++" "--" "==" "!=" "<" ">" "<=" ">=" "&" "|" "^" "<<" ">>" "true" "false"] @name-end
   body: (_)? @body) @public
 (conversion_operator_declaration "operator" @name type: (_) @name-end body: (_)? @body) @public
 (indexer_declaration (modifier "public")? @public "this" @name [(accessor_list) (arrow_expression_clause)] @body)] @method
(local_function_statement name: (_) @name body: (_)? @body) @function
[(property_declaration (modifier ["public" "protected"])? @public name: (_) @name [(accessor_list) (arrow_expression_clause)] @body)
 (event_declaration (modifier "public")? @public name: (_) @name (accessor_list)? @body)
 (variable_declarator name: (_) @name)] @variable
; The parameters of a record or of a primary constructor.
(parameter name: (_) @name) @parameters @public @field
[(variable_declaration) (field_declaration (modifier ["public" "protected"])? @public) (event_field_declaration (modifier "public")? @public)] @wrapper
[(accessor_list) (lambda_expression) (anonymous_method_expression) (global_statement)] @local-scope

(attribute_list (attribute name: (_) @_name) (#any-of? @_name "Fact" "Theory" "Test" "TestCase" "TestMethod")) @test @attribute
(attribute_list) @attribute
[(comment) (documentation_comment)] @comment
