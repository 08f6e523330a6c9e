//! Selects the lines that `show` prints for a target.

use std::cmp::Reverse;
use std::ops::Range;

use super::descriptions::format_symbol_id;
use super::graph_target::GraphTarget;
use crate::error::Result;
use crate::extract::SymbolKind;
use crate::index::Snapshot;
use crate::repo_path::RepoPath;
use crate::resolve::SymbolId;
use crate::search::location::{LineRange, split_location};
use crate::search::{SymbolInfo, target};
use crate::text::print;

const MAX_SOURCE_LINE_CHARS: usize = 300;
/// The line count above which a line of a function selects only its surrounding lines.
const MAX_EXPANDED_FUNCTION_LINES: u32 = 150;
/// The same limit for a line of a type, a section or a file.
const MAX_EXPANDED_CONTAINER_LINES: u32 = 40;
const MAX_SPLIT_OVERLOADS: usize = 4;
/// The line count above which a doc comment is long.
const MAX_SHORT_DOC_LINES: usize = 3;
/// The number of lines that are selected on each side of a line in a large symbol.
const CONTEXT_LINES: u32 = 10;

/// The source that a target selects.
pub struct SourceSelection {
    /// The selected symbol, or the symbol that encloses the selected lines. `None` for a file that
    /// is not indexed.
    pub id: Option<SymbolId>,
    /// The canonical target of `symbol`.
    pub target: String,
    pub symbol: SymbolInfo,
    /// The other symbols that the target matches, such as overloads. Sorted.
    pub same_name_symbols: Vec<SymbolId>,
    pub doc: SourceLines,
    /// The selected lines, excluding a doc comment that precedes the signature.
    pub code: SourceLines,
    /// Whether `code` is a range of lines, as opposed to the definition of `symbol`.
    pub is_range: bool,
}

impl SourceSelection {
    /// Resolves `input` and reads the selected lines, with secrets masked.
    pub fn from_target(snapshot: &Snapshot, input: &str) -> Result<Self> {
        let input = input.trim();
        let (input_path, range) = match split_location(input) {
            Some((input_path, range)) => (input_path, Some(range)),
            None => (input, None),
        };
        match target::resolve_overloads(snapshot, input) {
            Ok(overloads) => Self::from_overloads(snapshot, overloads, range),
            Err(error) => Self::from_unindexed_file(snapshot, input_path, range)?.ok_or(error),
        }
    }

    /// Selects one of `same_name_symbols`, which is not empty, or the `range` that it encloses.
    pub fn from_overloads(
        snapshot: &Snapshot,
        mut same_name_symbols: Vec<SymbolId>,
        range: Option<LineRange>,
    ) -> Result<Self> {
        // The longest symbol is selected, because forward declarations and delegating overloads are
        // short.
        same_name_symbols.sort_by_key(|&id| Reverse(snapshot.count_symbol_lines(id)));
        let id = same_name_symbols.remove(0);
        same_name_symbols.sort_unstable();

        let text = snapshot.read_text(id.file);
        let (doc, code) = split_doc_and_code(snapshot, id, &text);
        let mut selection = Self {
            id: Some(id),
            target: format_symbol_id(snapshot, id),
            symbol: SymbolInfo::new(snapshot, id),
            same_name_symbols,
            doc,
            code,
            is_range: false,
        };
        if let Some(range) = range {
            selection.restrict_to_range(&text, range)?;
        }
        Ok(selection)
    }

    /// Selects `range`, or all lines, of the file `input_path`. Returns `None` unless `input_path`
    /// is a text file that git sees and that is not indexed.
    fn from_unindexed_file(
        snapshot: &Snapshot,
        input_path: &str,
        range: Option<LineRange>,
    ) -> Result<Option<Self>> {
        if !target::is_unindexed_file(snapshot, input_path) {
            return Ok(None);
        }
        let Some(path) = snapshot.workspace().to_relative_path(input_path) else { return Ok(None) };
        let Some(text) = snapshot.read_unindexed_text(&path) else { return Ok(None) };
        let line_count = text.lines().count() as u32;
        let mut selection = Self {
            id: None,
            target: path.to_string(),
            symbol: describe_unindexed_file(&path, line_count),
            same_name_symbols: Vec::new(),
            doc: SourceLines::EMPTY,
            code: SourceLines::from_line_range(&text, 1, line_count),
            is_range: false,
        };
        if let Some(range) = range {
            selection.restrict_to_range(&text, range)?;
        }
        Ok(Some(selection))
    }

    /// Returns one selection for each overload, in source order. Returns only this selection if
    /// there are more than [`MAX_SPLIT_OVERLOADS`].
    pub fn split_overloads(self, snapshot: &Snapshot) -> Result<Vec<Self>> {
        let mut overloads = self.same_name_symbols.clone();
        overloads.extend(self.id);
        if !(2..=MAX_SPLIT_OVERLOADS).contains(&overloads.len()) {
            return Ok(vec![self]);
        }
        overloads.sort_unstable();
        overloads.into_iter().map(|id| Self::from_overloads(snapshot, vec![id], None)).collect()
    }

    /// Returns the sorted line ranges of the long doc comments in `code`, or no range if `code` is
    /// a requested range.
    pub fn find_long_docs(&self, snapshot: &Snapshot) -> Vec<Range<u32>> {
        let Some(id) = self.id.filter(|_| !self.is_range) else { return Vec::new() };
        let text = snapshot.read_text(id.file);
        let newline_offsets: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let find_line = |offset: u32| {
            newline_offsets.partition_point(|&newline| newline < offset as usize) as u32 + 1
        };
        let code_end = self.code.start_line + self.code.lines.len() as u32;

        let mut ranges = Vec::new();
        for (_, symbol) in snapshot.iter_symbols(id.file) {
            let last_offset = symbol.doc.end.to_native().saturating_sub(1);
            let lines = find_line(symbol.doc.start.to_native())..find_line(last_offset) + 1;
            if lines.len() > MAX_SHORT_DOC_LINES
                && self.code.start_line <= lines.start
                && lines.end <= code_end
                && !lines.contains(&symbol.start_line.to_native())
            {
                ranges.push(lines);
            }
        }
        ranges.sort_by_key(|lines| lines.start);
        ranges.dedup();
        ranges
    }

    /// Replaces the selected lines with `range` of the file's `text`. A single line selects its
    /// whole symbol if the symbol is small or starts at that line, and otherwise its context.
    fn restrict_to_range(&mut self, text: &str, range: LineRange) -> Result<()> {
        let SymbolInfo { ref path, kind, start_line, end_line, .. } = self.symbol;
        let LineRange { mut start, mut end, has_explicit_end } =
            range.clamp_to_file(path, text.lines().count() as u32)?;
        if !has_explicit_end {
            let max_lines = if kind.is_callable() {
                MAX_EXPANDED_FUNCTION_LINES
            } else {
                MAX_EXPANDED_CONTAINER_LINES
            };
            let is_declaration_line = kind != SymbolKind::File && start <= start_line;
            if is_declaration_line || end_line - start_line < max_lines {
                return Ok(());
            }
            start = start.saturating_sub(CONTEXT_LINES).max(start_line);
            end = (end + CONTEXT_LINES).min(end_line);
        }
        self.doc = SourceLines::EMPTY;
        self.code = SourceLines::from_line_range(text, start, end);
        self.is_range = true;
        Ok(())
    }
}

/// Returns whether `show` treats `input` as a directory. A definition takes precedence over a
/// directory with the same name.
pub fn is_directory_target(snapshot: &Snapshot, input: &str) -> bool {
    GraphTarget::find_directory(snapshot, input).is_some()
        && !target::resolve_overloads(snapshot, input).is_ok_and(|symbols| {
            let kind = snapshot.get_symbol(symbols[0]).kind;
            !matches!(kind, SymbolKind::File | SymbolKind::Module | SymbolKind::Section)
                && snapshot.get_name(symbols[0]) == input.trim()
        })
}

fn describe_unindexed_file(path: &RepoPath, line_count: u32) -> SymbolInfo {
    SymbolInfo {
        path: path.to_string(),
        name: path.file_name().to_owned(),
        container: None,
        kind: SymbolKind::File,
        start_line: 1,
        end_line: line_count.max(1),
        signature: String::new(),
    }
}

/// Returns the doc comment and the code of the symbol `id`, whose file has the content `text`.
fn split_doc_and_code(snapshot: &Snapshot, id: SymbolId, text: &str) -> (SourceLines, SourceLines) {
    let symbol = snapshot.get_symbol(id);
    let [doc, mut code] = [&symbol.doc, &symbol.bytes].map(|bytes| {
        let start = bytes.start.to_native() as usize;
        let end = bytes.end.to_native() as usize;
        SourceLines::from_byte_range(text, start, end)
    });

    let line_after_doc = doc.start_line + doc.lines.len() as u32;
    if doc.start_line == code.start_line && symbol.start_line >= line_after_doc {
        code.lines.drain(..doc.lines.len().min(code.lines.len()));
        code.start_line = line_after_doc;
    }
    (doc, code)
}

impl Snapshot {
    /// Counts the lines of `id` from its signature to its end.
    pub(super) fn count_symbol_lines(&self, id: SymbolId) -> u32 {
        let symbol = self.get_symbol(id);
        symbol.end_line.to_native() - symbol.start_line.to_native() + 1
    }
}

/// Consecutive lines of a file, each truncated to [`MAX_SOURCE_LINE_CHARS`].
pub struct SourceLines {
    pub start_line: u32,
    pub lines: Vec<String>,
}

impl SourceLines {
    const EMPTY: Self = Self { start_line: 1, lines: Vec::new() };

    /// Returns the lines of `text` that overlap the bytes from `start` to `end`.
    fn from_byte_range(text: &str, start: usize, end: usize) -> Self {
        let start = text.floor_char_boundary(start);
        let end = text.floor_char_boundary(end).max(start);
        let start_line = text[..start].matches('\n').count() as u32 + 1;
        let line_count = text[start..end].lines().count() as u32;
        Self::from_line_range(text, start_line, start_line + line_count - 1)
    }

    /// Returns the lines of `text` from `start_line` to `end_line`, inclusive.
    fn from_line_range(text: &str, start_line: u32, end_line: u32) -> Self {
        let lines = text.lines().take(end_line as usize).skip(start_line as usize - 1);
        let lines = lines.map(|line| print::truncate_chars(line, MAX_SOURCE_LINE_CHARS).into());
        Self { start_line, lines: lines.collect() }
    }

    /// Joins the first `line_count` lines.
    pub fn join_first_lines(&self, line_count: usize) -> String {
        self.lines[..line_count.min(self.lines.len())].join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::SourceLines;

    const TEXT: &str = "first\n  second\nthird\nfourth\n";

    #[test]
    fn byte_range_expands_to_complete_lines() {
        let source = SourceLines::from_byte_range(TEXT, 8, 17);
        assert_eq!(source.start_line, 2);
        assert_eq!(source.lines, ["  second", "third"]);
    }

    #[test]
    fn empty_byte_range_has_no_lines() {
        assert!(SourceLines::from_byte_range(TEXT, 8, 8).lines.is_empty());
    }

    #[test]
    fn byte_range_is_clamped_to_text_length() {
        assert_eq!(SourceLines::from_byte_range(TEXT, 21, 999).lines, ["fourth"]);
    }
}
