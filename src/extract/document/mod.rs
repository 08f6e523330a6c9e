//! Splits Markdown and reStructuredText documents into nested sections.

mod markdown;
mod rst;

use super::symbol::{Symbol, SymbolKind, collapse_whitespace};
use crate::repo_path::RepoPath;
use crate::text::get_slice_offset;

/// A heading of a document.
struct DocumentHeading<'a> {
    /// The 0-based index of the heading's first line.
    line_index: usize,
    /// The nesting level. A section ends at the next heading whose level is not greater.
    level: usize,
    title: &'a str,
}

/// A section whose end has not been found yet.
struct OpenSection {
    symbol_index: usize,
    level: usize,
}

/// Returns the file symbol of `text` and, if `path` has a document's extension, its sections.
pub(super) fn extract_sections(path: &str, text: &str) -> Vec<Symbol> {
    let mut symbols = vec![Symbol::for_file(text)];
    let extension = RepoPath::new(path).extension().unwrap_or_default().to_ascii_lowercase();
    let find_headings = match extension.as_str() {
        "md" | "mdx" | "markdown" => markdown::find_headings,
        "rst" => rst::find_headings,
        _ => return symbols,
    };

    let lines: Vec<&str> = text.split_terminator('\n').collect();
    let mut open_sections: Vec<OpenSection> = Vec::new();
    for DocumentHeading { line_index, level, title } in find_headings(&lines) {
        while let Some(section) = open_sections.pop_if(|section| section.level >= level) {
            close_section(&mut symbols[section.symbol_index], text, &lines[..line_index]);
        }

        let parent = open_sections.last().map_or(0, |section| section.symbol_index);
        let name = collapse_whitespace(title);
        let start_offset = get_slice_offset(text, lines[line_index]) as u32;
        open_sections.push(OpenSection { symbol_index: symbols.len(), level });
        symbols.push(Symbol {
            signature: name.clone(),
            name,
            container: symbols[parent].format_qualified_name(),
            kind: SymbolKind::Section,
            parent: parent as u32,
            start_line: line_index as u32 + 1,
            decorator_line: line_index as u32 + 1,
            bytes: start_offset..start_offset,
            ..Symbol::for_file("")
        });
    }
    for section in open_sections {
        close_section(&mut symbols[section.symbol_index], text, &lines);
    }
    symbols
}

/// Sets the end of `section` to the last non-blank line in `lines`, a prefix of the lines in
/// `text`.
fn close_section(section: &mut Symbol, text: &str, lines: &[&str]) {
    let last_index = lines.iter().rposition(|line| !is_blank_line(line)).unwrap_or(0);
    let last_line = lines[last_index];
    section.end_line = last_index as u32 + 1;
    section.bytes.end = (get_slice_offset(text, last_line) + last_line.len()) as u32;
}

fn is_blank_line(line: &str) -> bool {
    line.trim().is_empty()
}

/// Returns the punctuation character that `line` repeats, if `line` is an underline or a fence.
fn parse_adornment(line: &str) -> Option<char> {
    let first = line.chars().next().filter(char::is_ascii_punctuation)?;
    line.trim_end().chars().all(|character| character == first).then_some(first)
}
