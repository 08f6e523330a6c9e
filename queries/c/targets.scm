(variadic_parameter) @variadic-marker
