(import . (_) @path "*") @glob
(import . (_) @path (identifier)? @alias) @path
