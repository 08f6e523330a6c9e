(identifier) @name
(required_parameter pattern: (this) @pattern type: (_) @type) @receiver
(required_parameter
  [(accessibility_modifier) "readonly"]? @field pattern: (_) @pattern type: (_)? @type value: (_)? @value) @parameter
(optional_parameter
  [(accessibility_modifier) "readonly"]? @field pattern: (_) @pattern type: (_)? @type value: (_)? @value) @parameter
(assignment_pattern left: (_) @pattern) @parameter

(array_pattern) @sequence
(shorthand_property_identifier_pattern) @name @field
(object_assignment_pattern left: (shorthand_property_identifier_pattern) @name right: (_) @value) @field
(pair_pattern key: (_) @name value: (_) @pattern) @field
(rest_pattern) @rest
(member_expression object: (this) property: (_) @name) @property
[(member_expression) (subscript_expression)] @expression
