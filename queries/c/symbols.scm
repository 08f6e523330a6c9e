(field_declaration declarator: (_) @names) @field
