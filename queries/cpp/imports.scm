(using_declaration "namespace" (_) @path) @glob
(using_declaration (_) @path) @path
(namespace_alias_definition name: (_) @alias (_) @path) @path
