(import_spec name: (dot)) @glob
(import_spec name: (_) @alias path: (_) @path) @module
