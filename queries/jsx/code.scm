; A lowercase tag is an intrinsic element and not a component.
[(jsx_opening_element name: [((identifier) @_name (#match? @_name "^[A-Z]")) (member_expression)] @callee)
 (jsx_self_closing_element name: [((identifier) @_name (#match? @_name "^[A-Z]")) (member_expression)] @callee)] @call
[(jsx_opening_element name: (_) @ignored) (jsx_self_closing_element name: (_) @ignored)] @passthrough
[(jsx_closing_element) (jsx_namespace_name)] @skip
