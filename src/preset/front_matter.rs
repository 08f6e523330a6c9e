//! Reads the file globs from the front matter of a rule.
//!
//! This module does not use a YAML parser, because rule files are often invalid YAML: Cursor writes
//! `globs: *.ts` without quotes, which YAML parses as an alias. PyYAML 6 rejects two of the nine
//! front matter samples in the tests, so a YAML crate would still need a fallback.

use std::cmp::Ordering;

/// The keys under which Claude Code, Cursor and Copilot list a rule's globs, in lower case.
const GLOB_KEYS: [&str; 3] = ["paths", "globs", "applyto"];

/// Splits `text` into the globs from any front matter and the trimmed body.
pub fn split_front_matter(text: &str) -> (Vec<String>, String) {
    let lines: Vec<&str> = text.trim().split(['\n', '\r']).collect();
    let (header, body) = match find_closing_delimiter(&lines) {
        Some(index) => (&lines[1..index], &lines[index + 1..]),
        None => (&[][..], &lines[..]),
    };
    (extract_globs(header), body.join("\n").trim().to_owned())
}

/// Returns the index of the line that ends the front matter, or `None` if there is no front matter.
fn find_closing_delimiter(lines: &[&str]) -> Option<usize> {
    let is_delimiter = |line: &str| line.trim_end() == "---";
    if !is_delimiter(lines.first()?) {
        return None;
    }
    (1..lines.len()).find(|&index| is_delimiter(lines[index]))
}

/// Returns the values of all [`GLOB_KEYS`] in the lines of `header`.
fn extract_globs(header: &[&str]) -> Vec<String> {
    let mut globs = Vec::new();
    let mut is_glob_key = false;
    for line in header {
        let line = line.split_once(" #").map_or(*line, |(content, _comment)| content).trim();
        if line.starts_with('#') {
            continue;
        }
        let value = if let Some(list_item) = line.strip_prefix("- ") {
            list_item
        } else if let Some((key, value)) = line.split_once(':') {
            is_glob_key = GLOB_KEYS.contains(&key.trim().to_lowercase().as_str());
            value
        } else {
            // A bracketed list may span several lines.
            line
        };
        if is_glob_key {
            globs.extend(parse_glob_list(value));
        }
    }
    globs
}

/// Parses a `value` such as `a, b` or `["a", "b"]`. A comma between braces is part of a glob.
fn parse_glob_list(value: &str) -> Vec<String> {
    let mut brace_depth = 0;
    let items = strip_list_brackets(value.trim()).split(|character| {
        match character {
            '{' => brace_depth += 1,
            '}' => brace_depth -= 1,
            _ => {}
        }
        character == ',' && brace_depth == 0
    });
    items
        .map(|item| item.trim().trim_matches(['"', '\'']))
        .filter(|glob| !glob.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Strips the enclosing list brackets from `value`. Character classes in a glob such as `*.[ch]`
/// are preserved.
fn strip_list_brackets(value: &str) -> &str {
    let stripped = match value.matches('[').count().cmp(&value.matches(']').count()) {
        Ordering::Greater => value.strip_prefix('['),
        Ordering::Less => value.strip_suffix(']'),
        Ordering::Equal => value.strip_circumfix('[', ']'),
    };
    stripped.unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn split_front_matter_reads_globs_in_each_list_syntax() {
        let cases: [(&str, &[&str]); 10] = [
            ("Body.", &[]),
            ("---\ndescription: a, b\n---\nBody.", &[]),
            ("---\npaths: src/**, '*.{ts,tsx}'\n---\nBody.", &["src/**", "*.{ts,tsx}"]),
            ("\n--- \nGlobs: [\"a\", \"b\"] # both\n---\n\nBody.\n", &["a", "b"]),
            ("---\npaths:\n  - a\n\n  - \"b\"\ntags:\n  - c\n---\nBody.", &["a", "b"]),
            ("---\npaths: [\n  'a',\n  # why\n  '*.[ch]']\n---\nBody.", &["a", "*.[ch]"]),
            ("---\rpaths: a\r---\rBody.", &["a"]),
            ("---\napplyTo: \"a,b\"\n---\nBody.", &["a", "b"]),
            ("---\nglobs: *.ts,*.tsx\n---\nBody.", &["*.ts", "*.tsx"]),
            ("---\nglobs: **/*.py\n---\nBody.", &["**/*.py"]),
        ];
        for (text, expected_globs) in cases {
            let (globs, body) = split_front_matter(text);
            assert_eq!(globs, expected_globs, "{text}");
            assert_eq!(body, "Body.");
        }
    }
}
