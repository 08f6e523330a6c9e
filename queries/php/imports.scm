(namespace_use_declaration (namespace_name) @path body: (_) @items) @path
(namespace_use_clause . (_) @path alias: (_)? @alias) @path
