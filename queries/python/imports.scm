(dotted_name) @path @path
(aliased_import name: (_) @path alias: (_) @alias) @path
(wildcard_import) @glob
