//! Formats the elements that many responses share: sections, list items and omission notes.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::text::print::{self, apply_style};

const MAX_MERMAID_LABEL_CHARS: usize = 56;

/// Formats `heading` followed by `entries`. Returns an empty string if there are no entries.
pub fn format_section(heading: &str, entries: impl IntoIterator<Item = String>) -> String {
    let body: String = entries.into_iter().collect();
    if body.is_empty() {
        return body;
    }
    format!("\n{}\n{body}", apply_style(print::HEADING, format!("## {heading}")))
}

/// Formats the untrusted `text` as a list item.
pub fn format_bullet(text: impl AsRef<str>) -> String {
    format!("- {}\n", print::sanitize_line(text.as_ref()))
}

/// Truncates `text` to `MAX_MERMAID_LABEL_CHARS` and escapes the characters that would terminate a
/// Mermaid label.
pub fn format_mermaid_label(text: &str) -> String {
    let line = print::sanitize_line(text);
    let mut label = String::new();
    for character in print::truncate_chars(&line, MAX_MERMAID_LABEL_CHARS).trim().chars() {
        if character.is_alphanumeric() || " -./_".contains(character) {
            label.push(character);
        } else {
            let _ = write!(label, "#{};", u32::from(character));
        }
    }
    label
}

/// Formats the last line of a truncated response: the item counts in `omitted`, and the `command`
/// that prints the omitted items.
pub fn format_omitted_counts(omitted: &BTreeMap<&str, usize>, command: &str) -> String {
    if omitted.is_empty() {
        return String::new();
    }
    let counts: Vec<_> = omitted
        .iter()
        .map(|(kind, count)| format!("{} ({count})", kind.replace('_', " ")))
        .collect();
    format!("\nOmitted: {}. See `taskpack {command}` or raise `--budget`.\n", counts.join(", "))
}
