(command) @glob
