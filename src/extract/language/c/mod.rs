//! C and C++: operator functions, and the preprocessor constructs that the grammars cannot parse.

mod conditionals;
mod lexer;
mod macros;

use std::ops::Range;

/// The comment prefixes of C and C++. `#` is excluded because it starts a directive.
pub const COMMENT_PREFIXES: [&str; 2] = ["//", "/*"];

/// Returns the ranges of `text` that must be masked, because the source is not preprocessed.
pub fn find_unparsable_ranges(text: &str) -> Vec<Range<usize>> {
    let (tokens, directives) = lexer::tokenize_source(text.as_bytes());
    let mut ranges = macros::find_attribute_macros(&tokens);
    ranges.extend(conditionals::find_unparsable_branches(text, &tokens, &directives));
    ranges
}

/// Returns `true` if `name` is `operator` followed by a symbol or a type, such as `operator==`.
pub fn is_operator_function(name: &str) -> bool {
    let Some(operator) = name.strip_prefix("operator") else { return false };
    operator.starts_with(|first: char| !first.is_alphanumeric() && first != '_')
}

#[cfg(test)]
mod tests {
    use crate::extract::mask::SourceMask;

    /// Asserts that masking `text` produces `expected`, with whitespace normalized.
    #[track_caller]
    fn assert_masked_text(text: &str, expected: &str) {
        let masked = SourceMask::Macros.mask_text(text);
        assert_eq!(masked.split_whitespace().collect::<Vec<_>>().join(" "), expected);
    }

    #[test]
    fn macro_that_is_neither_type_nor_name_is_masked() {
        assert_masked_text("API int f(char __user *p);", "int f(char *p);");
        assert_masked_text("API BOOL WINAPI_NAME(void);", "BOOL WINAPI_NAME(void);");
        assert_masked_text("static int __init f(void) {}", "static int f(void) {}");
        assert_masked_text("class EXPORT Store : public Base {", "class Store : public Base {");
        assert_masked_text("API std::vector<int> f();", "std::vector<int> f();");
        assert_masked_text("int count GUARDED_BY(lock);", "int count ;");
    }

    #[test]
    fn macro_after_parameters_is_masked() {
        assert_masked_text("void f() const REQUIRES(a, b) NOTHROW;", "void f() const ;");
    }

    #[test]
    fn macro_on_its_own_line_is_masked() {
        assert_masked_text("BEGIN_DECLS\nint f();\nEND_DECLS\n", "int f();");
    }

    #[test]
    fn parsable_uppercase_names_are_kept() {
        for text in [
            "typedef unsigned int UINT; struct FILE_INFO *info; x = a * SIZE * b;",
            "BOOL\nf(void) { if (x) CHECK(y); return (int) MAX; }",
            "enum { ONLY\n};\nTEST(Suite, Name)\n{}",
            "#define A \\\r\n  API int f\n/* API int f */ \"API int f\"",
        ] {
            assert_eq!(SourceMask::Macros.mask_text(text), text);
        }
    }

    #[test]
    fn conditional_with_complete_branches_is_kept() {
        assert_masked_text(
            "#ifdef A\nint a;\n#else\nint b;\n#endif",
            "#ifdef A int a; #else int b; #endif",
        );
    }

    #[test]
    fn conditional_with_incomplete_branches_keeps_first_branch() {
        assert_masked_text("#if A\nif (a) {\n#elif B\nif (b) {\n#else\n{\n#endif\n}", "if (a) { }");
        assert_masked_text("f(a,\n# if B\nb\n# endif\n);", "f(a, b );");
        assert_masked_text("if (a) {}\n#if B\nelse {}\n#endif", "if (a) {} else {}");
    }

    #[test]
    fn code_under_if_zero_is_masked() {
        assert_masked_text("#if 0 /* é */\nit's old\n#endif", "#if 0 /* é */ #endif");
    }
}
