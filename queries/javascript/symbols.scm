; TypeScript declares its fields, so only in JavaScript does an assignment define one.
(assignment_expression left: (member_expression object: (this) @object property: (property_identifier) @name)) @field
