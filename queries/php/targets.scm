(name) @name
(simple_parameter type: (_)? @type name: (variable_name (name) @pattern) default_value: (_)? @value) @parameter
(property_promotion_parameter type: (_)? @type name: (variable_name (name) @pattern) default_value: (_)? @value) @field @parameter
(variadic_parameter name: (_) @pattern) @parameter
[(list_literal) (pair)] @rest
(member_access_expression object: (_) @_this name: (name) @name (#eq? @_this "$this")) @property
[(member_access_expression) (scoped_property_access_expression) (subscript_expression) (dynamic_variable_name)] @expression
