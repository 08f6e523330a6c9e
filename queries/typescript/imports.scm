(identifier) @alias @default
(namespace_import (identifier) @alias) @namespace
(namespace_export (_) @alias) @namespace
(import_specifier "type"? @type-only name: (_) @path alias: (_)? @alias) @path
(export_specifier "type"? @type-only name: (_) @path alias: (_)? @alias) @path
(import_require_clause (identifier) @alias source: (_) @path) @module
"*" @glob
(import_attribute) @skip
