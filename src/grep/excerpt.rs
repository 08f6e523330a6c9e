//! Reads the printed lines of a matched file: masked, clipped, and labelled with their symbols.

use std::borrow::Cow;
use std::io::Read;
use std::ops::{Range, RangeInclusive};

use serde::Serialize;

use super::line_search::MatchedFile;
use super::line_search::has_cr_line_ends;
use super::pattern::LinePattern;
use crate::index::Snapshot;
use crate::redact::{mask_secrets, may_contain_private_key};
use crate::resolve::SymbolId;
use crate::text::{decode_byte_order_mark, decode_text};
use crate::workspace::fingerprint::DirectoryHandle;

/// The length up to which `--source` prints a whole function.
const MAX_WHOLE_FUNCTION_LINES: u32 = 60;
/// The number of lines that `--source` prints on each side of a match in a longer function.
const FUNCTION_WINDOW_LINES: u32 = 12;
/// The number of lines that `--source` prints on each side of a match outside a function.
const DEFAULT_WINDOW_LINES: u32 = 3;

/// The amount of text to print for each match.
#[derive(Clone, Copy)]
pub struct ExcerptOptions {
    pub lines_before: u32,
    pub lines_after: u32,
    /// Whether the context includes the enclosing function.
    pub includes_source: bool,
    /// The length above which a line is clipped, not counting its indentation.
    pub max_line_bytes: usize,
}

impl ExcerptOptions {
    /// Returns whether any line other than a matching line is requested.
    pub fn has_context(self) -> bool {
        self.includes_source || self.lines_before > 0 || self.lines_after > 0
    }
}

/// A matching line.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GrepMatch {
    /// The file path, relative to the root.
    pub path: String,
    /// The line number, starting at 1.
    pub line: u32,
    /// The line without its line end. Secrets are masked, and `…` replaces the clipped parts.
    pub text: String,
    /// The qualified name of the innermost symbol that spans the line.
    pub symbol: Option<String>,
    /// The requested surrounding lines that are not listed elsewhere in the response.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub context: Vec<ContextLine>,
    /// The byte range of the first match in `text`.
    #[serde(skip)]
    pub(crate) match_range: Range<usize>,
    /// The innermost symbol that spans the line and at least one other line.
    #[serde(skip)]
    pub(crate) scope: Option<MatchScope>,
}

/// The qualified name and the lines of a symbol that encloses a match.
#[derive(Clone, Debug, PartialEq)]
pub struct MatchScope {
    pub name: String,
    pub lines: RangeInclusive<u32>,
}

/// A line near a match.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ContextLine {
    /// The line number, starting at 1.
    pub line: u32,
    /// The line, in the form of [`GrepMatch::text`].
    pub text: String,
}

/// The content of a matched file.
pub struct FileContent {
    bytes: Vec<u8>,
    /// The offset of each line, followed by the length of `bytes`.
    line_starts: Vec<usize>,
}

impl FileContent {
    /// Reads `path` in `root`. The content of an unreadable file is empty.
    pub fn read(root: &DirectoryHandle, path: &str) -> Self {
        let mut raw_bytes = Vec::new();
        if let Err(error) =
            root.open_file(path).and_then(|mut file| file.read_to_end(&mut raw_bytes))
        {
            tracing::debug!(%error, path, "cannot read a matched file");
        }
        let mut bytes = match decode_byte_order_mark(&raw_bytes) {
            _ if has_cr_line_ends(&raw_bytes) => decode_text(&raw_bytes).into_owned().into_bytes(),
            Cow::Borrowed(decoded) if decoded.len() == raw_bytes.len() => raw_bytes,
            decoded => decoded.into_owned(),
        };
        // A line of a private key is recognizable only together with the rest of the key.
        if may_contain_private_key(&bytes) {
            bytes = mask_secrets(&String::from_utf8_lossy(&bytes)).into_owned().into_bytes();
        }
        let mut line_starts = vec![0];
        line_starts.extend(memchr::memchr_iter(b'\n', &bytes).map(|offset| offset + 1));
        line_starts.push(bytes.len());
        line_starts.dedup();
        Self { bytes, line_starts }
    }

    fn count_lines(&self) -> u32 {
        self.line_starts.len() as u32 - 1
    }

    /// Returns the masked text of line number `line`, without its line end.
    fn get_line(&self, line: u32) -> String {
        let Some(&[start, end]) = self.line_starts.get(line as usize - 1..=line as usize) else {
            return String::new();
        };
        let text = String::from_utf8_lossy(&self.bytes[start..end]);
        mask_secrets(text.trim_end_matches(['\n', '\r'])).into_owned()
    }
}

/// Builds the printed matches of files.
pub struct ExcerptBuilder<'a> {
    pub snapshot: &'a Snapshot,
    pub pattern: &'a LinePattern,
    pub options: ExcerptOptions,
}

impl ExcerptBuilder<'_> {
    /// Builds the matches on the sorted `lines` of `file`, whose content is `content`.
    pub fn build_matches(
        &self,
        file: &MatchedFile,
        content: &FileContent,
        lines: &[u32],
    ) -> Vec<GrepMatch> {
        let symbols = self.find_enclosing_symbols(file, lines);
        let mut matches = Vec::with_capacity(lines.len());
        let mut next_unlisted_line = 1;
        let mut context_end = 0;
        for (index, (&line, symbols)) in lines.iter().zip(symbols).enumerate() {
            let range = self.compute_context_range(line, &symbols);
            let first_line = next_unlisted_line.max(*range.start());
            // The context of a previous match may extend beyond the context of this match.
            context_end = context_end.max(*range.end());
            let mut last_line = content.count_lines().min(context_end);
            if let Some(next_match) = lines.get(index + 1) {
                last_line = last_line.min(next_match - 1);
            }
            next_unlisted_line = last_line.max(line) + 1;
            let context = (first_line..=last_line)
                .filter(|&number| number != line)
                .map(|line| ContextLine { line, text: self.clip_line(content.get_line(line), 0) });

            let text = content.get_line(line);
            let match_start = self.pattern.find_match(&text).map_or(0, |range| range.start);
            let text = self.clip_line(text, match_start);
            matches.push(GrepMatch {
                path: file.path.to_string(),
                line,
                match_range: self.pattern.find_match(&text).unwrap_or_default(),
                text,
                symbol: symbols.innermost.map(|id| self.snapshot.format_qualified_name(id)),
                context: context.collect(),
                scope: symbols.multiline.map(|id| MatchScope {
                    name: self.snapshot.format_qualified_name(id),
                    lines: self.get_symbol_lines(id),
                }),
            });
        }
        matches
    }

    /// Returns the symbols that enclose each of the sorted `lines` of `file`, in one pass over the
    /// file's symbols.
    fn find_enclosing_symbols(&self, file: &MatchedFile, lines: &[u32]) -> Vec<EnclosingSymbols> {
        let mut results = vec![EnclosingSymbols::default(); lines.len()];
        let symbols = file.id.into_iter().flat_map(|id| self.snapshot.iter_symbols(id));
        // A nested symbol follows its parent, and therefore replaces the parent in `results`.
        for (id, symbol) in symbols.filter(|(id, _)| !id.is_file()) {
            let start = lines.partition_point(|&line| line < symbol.start_line.to_native());
            let count = lines[start..].partition_point(|&line| line <= symbol.end_line.to_native());
            for result in &mut results[start..start + count] {
                result.innermost = Some(id);
                if symbol.end_line > symbol.start_line {
                    result.multiline = Some(id);
                }
                if symbol.kind.is_callable() {
                    result.function = Some(id);
                }
            }
        }
        results
    }

    fn get_symbol_lines(&self, id: SymbolId) -> RangeInclusive<u32> {
        let symbol = self.snapshot.get_symbol(id);
        symbol.start_line.into()..=symbol.end_line.into()
    }

    /// Returns the lines to print for a match on `line`, which is inside `symbols`.
    fn compute_context_range(&self, line: u32, symbols: &EnclosingSymbols) -> RangeInclusive<u32> {
        let start = line.saturating_sub(self.options.lines_before);
        let end = line.saturating_add(self.options.lines_after);
        if !self.options.includes_source {
            return start..=end;
        }
        let source = self.compute_source_range(line, symbols);
        start.min(*source.start())..=end.max(*source.end())
    }

    /// Returns the lines of the function that encloses `line`, or a window around `line` if there
    /// is no function or the function is long. A match on a signature selects that definition.
    fn compute_source_range(&self, line: u32, symbols: &EnclosingSymbols) -> RangeInclusive<u32> {
        let definition = symbols.innermost.filter(|&id| {
            let lines = self.get_symbol_lines(id);
            *lines.start() == line && *lines.end() > line
        });
        let Some(id) = definition.or(symbols.function) else {
            return line.saturating_sub(DEFAULT_WINDOW_LINES)..=line + DEFAULT_WINDOW_LINES;
        };
        let (start, end) = self.get_symbol_lines(id).into_inner();
        if end - start < MAX_WHOLE_FUNCTION_LINES {
            start..=end
        } else if line == start {
            start..=start + MAX_WHOLE_FUNCTION_LINES - 1
        } else {
            start.max(line.saturating_sub(FUNCTION_WINDOW_LINES))
                ..=end.min(line + FUNCTION_WINDOW_LINES)
        }
    }

    /// Clips a long `text` to a window that contains the byte offset `match_start`.
    fn clip_line(&self, text: String, match_start: usize) -> String {
        let max_bytes = self.options.max_line_bytes;
        if text.trim_start().len() <= max_bytes {
            return text;
        }
        let start = match_start.saturating_sub(max_bytes / 3).min(text.len() - max_bytes);
        let start = text.floor_char_boundary(start);
        let end = text.ceil_char_boundary(start + max_bytes);
        let prefix = if start > 0 { "…" } else { "" };
        let suffix = if end < text.len() { "…" } else { "" };
        format!("{prefix}{}{suffix}", &text[start..end])
    }
}

/// The innermost symbols of three kinds that span a line.
#[derive(Clone, Copy, Default)]
struct EnclosingSymbols {
    innermost: Option<SymbolId>,
    multiline: Option<SymbolId>,
    function: Option<SymbolId>,
}
