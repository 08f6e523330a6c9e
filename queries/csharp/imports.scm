(using_directive name: (_) @alias (_) @path) @path
(using_directive (_) @path .) @glob
