//! Hashes source code for anchors. The hashes are stored, so the algorithms must not change.

use std::borrow::Cow;

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::redact::redact_secrets;

/// Hashes `code`, ignoring secrets, line endings, blank lines and outer indentation. `symbol_name`
/// is removed first, so that a renamed symbol keeps its hash.
pub fn hash_code(code: &str, symbol_name: &str) -> String {
    hash_redacted_code(&redact_secrets(code), symbol_name)
}

/// Computes the same hash as [`hash_code`], for `code` that is already redacted.
pub fn hash_redacted_code(code: &str, symbol_name: &str) -> String {
    let code = if symbol_name.is_empty() {
        Cow::Borrowed(code)
    } else {
        Cow::Owned(code.replace(symbol_name, ""))
    };
    // The first line of a symbol may start after its indentation.
    let outer_indent = iter_non_blank_lines(&code).skip(1).map(measure_indent).min().unwrap_or(0);

    let mut hasher = Xxh3::new();
    for line in iter_non_blank_lines(&code) {
        let relative_indent = measure_indent(line).saturating_sub(outer_indent) as u32;
        hasher.update(&relative_indent.to_le_bytes());
        hasher.update(line.trim_start().as_bytes());
    }
    format!("{:016x}", hasher.digest())
}

/// Returns the sorted, distinct hashes of the lines of `code` that contain a letter or a digit.
pub fn hash_lines(code: &str) -> Vec<u16> {
    hash_redacted_lines(&redact_secrets(code))
}

/// Computes the same hashes as [`hash_lines`], for `code` that is already redacted.
pub fn hash_redacted_lines(code: &str) -> Vec<u16> {
    let mut hashes: Vec<u16> = code
        .lines()
        .map(str::trim)
        .filter(|line| line.contains(char::is_alphanumeric))
        .map(|line| xxh3_64(line.as_bytes()) as u16)
        .collect();
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

fn iter_non_blank_lines(code: &str) -> impl Iterator<Item = &str> {
    code.lines().map(str::trim_end).filter(|line| !line.is_empty())
}

fn measure_indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FUNCTION: &str = "def total(items):\n    if items:\n        return 1\n";

    #[test]
    fn hash_ignores_line_endings_and_blank_lines() {
        let reformatted = FUNCTION.replace('\n', " \r\n\r\n");
        assert_eq!(hash_code(&reformatted, ""), hash_code(FUNCTION, ""));
    }

    #[test]
    fn hash_ignores_outer_indentation() {
        let nested = FUNCTION.replace('\n', "\n    ");
        assert_eq!(hash_code(&nested, ""), hash_code(FUNCTION, ""));
    }

    #[test]
    fn hash_depends_on_relative_indentation() {
        let dedented = FUNCTION.replace("        return", "    return");
        assert_ne!(hash_code(&dedented, ""), hash_code(FUNCTION, ""));
    }

    #[test]
    fn hash_ignores_symbol_name() {
        let renamed = FUNCTION.replace("total", "cost");
        assert_eq!(hash_code(&renamed, "cost"), hash_code(FUNCTION, "total"));
    }

    #[test]
    fn line_hashes_ignore_order_duplicates_and_punctuation_lines() {
        assert_eq!(hash_lines("b();\n}\n  a();\nb();\n"), hash_lines("a();\nb();\n"));
        assert_eq!(hash_lines("a();\nb();\n").len(), 2);
    }
}
