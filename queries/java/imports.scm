(import_declaration . (_) @path (asterisk)) @glob
(import_declaration . (_) @path) @path
