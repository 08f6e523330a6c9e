(self) @namespace
(use_as_clause path: (self) alias: (_) @alias) @namespace
[(identifier) (scoped_identifier) (crate) (super)] @path @path
(use_as_clause path: (_) @path alias: (_) @alias) @path
(scoped_use_list path: (_)? @path list: (_) @items) @path
(use_wildcard (_)? @path) @glob
(extern_crate_declaration name: (_) @path alias: (_)? @alias) @path
(visibility_modifier) @skip
