//! Selects the lines of a symbol that best match a query, and truncates each line for display.

use std::ops::Range;

use serde::Serialize;

use super::query::SearchQuery;
use crate::index::Snapshot;
use crate::resolve::SymbolId;
use crate::text::get_slice_offset;
use crate::text::highlight::TermHighlighter;

const MAX_LINES_PER_HIT: usize = 3;
/// The maximum length of a displayed line. A longer line is truncated around its first match.
const MAX_LINE_CHARS: usize = 160;
/// The maximum number of characters before the first match. Above this limit, the start of the line
/// is truncated.
const MAX_CHARS_BEFORE_MATCH: usize = MAX_LINE_CHARS * 3 / 4;
/// The context that is kept before the first match if the start of a line is truncated.
const LEADING_CONTEXT_BYTES: usize = MAX_LINE_CHARS / 4;
/// The bonus that ranks a line with a quoted phrase above all other lines.
const PHRASE_BONUS: f32 = f32::MAX / 2.0;
const ELLIPSIS: &str = "…";

/// A line that contains words of the query.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct LineMatch {
    /// The line number, 1-based.
    pub line: u32,
    /// The trimmed text. A long line is truncated around its first match.
    pub text: String,
    /// The byte ranges of the matches in `text`.
    #[serde(skip)]
    pub(crate) match_ranges: Vec<Range<usize>>,
    /// Whether no other line of the symbol matches better.
    #[serde(skip)]
    pub(crate) is_best: bool,
}

impl LineMatch {
    /// Trims and truncates `source`, whose matches are at the ascending `source_ranges`.
    fn new(line: u32, source: &str, source_ranges: &[Range<usize>]) -> Self {
        let indent = source.len() - source.trim_start().len();
        let first_match = source_ranges.first().map_or(indent, |range| range.start);

        let mut text = String::new();
        let mut start = indent;
        if source[indent..first_match].chars().count() > MAX_CHARS_BEFORE_MATCH {
            start = source.floor_char_boundary(first_match - LEADING_CONTEXT_BYTES);
            text += ELLIPSIS;
        }
        let end = match source[start..].char_indices().nth(MAX_LINE_CHARS) {
            Some((length, _)) => start + length,
            None => source.len(),
        };
        let match_ranges = source_ranges
            .iter()
            .take_while(|range| range.end <= end)
            .map(|range| range.start - start + text.len()..range.end - start + text.len())
            .collect();

        text += &source[start..end];
        if end < source.len() {
            text += ELLIPSIS;
        }
        Self { line, text, match_ranges, is_best: false }
    }
}

struct ScoredLine<'a> {
    number: u32,
    text: &'a str,
    score: f32,
    match_ranges: Vec<Range<usize>>,
}

/// Returns the best-matching lines of `symbol`, whose file contains `file_text`, in source order.
/// Returns `None` if the symbol lacks one of the phrases of `query`.
pub fn find_matching_lines(
    snapshot: &Snapshot,
    symbol: SymbolId,
    file_text: &str,
    query: &SearchQuery,
    highlighter: &TermHighlighter,
) -> Option<Vec<LineMatch>> {
    let lines = collect_symbol_lines(snapshot, symbol, file_text);
    let mut bonuses = vec![0.0; lines.len()];
    for phrase in &query.phrases {
        let index = phrase.find_start_line(lines.iter().map(|&(_, text)| text))?;
        bonuses[index] = PHRASE_BONUS;
    }

    let mut scored = Vec::new();
    for (&(number, text), bonus) in lines.iter().zip(bonuses) {
        let (match_ranges, weight) = highlighter.find_matches(text);
        let score = weight + bonus;
        if score > 0.0 {
            scored.push(ScoredLine { number, text, score, match_ranges });
        }
    }
    scored.sort_by(|a, b| b.score.total_cmp(&a.score));
    let max_score = scored.first().map_or(0.0, |line| line.score);
    scored.retain(|line| line.score >= max_score / 2.0);
    scored.truncate(MAX_LINES_PER_HIT);
    scored.sort_by_key(|line| line.number);
    Some(
        scored
            .iter()
            .map(|line| LineMatch {
                is_best: line.score >= max_score,
                ..LineMatch::new(line.number, line.text, &line.match_ranges)
            })
            .collect(),
    )
}

/// Returns the line number and complete text of each line of `symbol` in `file_text`, excluding
/// lines that belong only to nested symbols.
fn collect_symbol_lines<'a>(
    snapshot: &Snapshot,
    symbol: SymbolId,
    file_text: &'a str,
) -> Vec<(u32, &'a str)> {
    let get_end_offset = |line: &str| get_slice_offset(file_text, line) + line.len();
    let mut file_lines = (1..).zip(file_text.lines());
    let mut lines = Vec::new();
    let mut collected_end = 0;
    for fragment in snapshot.iter_exclusive_text(symbol, file_text).flat_map(str::lines) {
        let start = get_slice_offset(file_text, fragment);
        if start < collected_end || fragment.trim().is_empty() {
            continue;
        }
        let Some((number, line)) = file_lines.find(|&(_, line)| get_end_offset(line) > start)
        else {
            break;
        };
        collected_end = get_end_offset(line);
        lines.push((number, line.trim_end()));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_line_is_truncated_around_first_match() {
        let source = format!("  {0} needle {0}", "é".repeat(300));
        let start = source.find("needle").unwrap();
        let range = start..start + "needle".len();

        let line = LineMatch::new(1, &source, &[range]);

        assert!(line.text.starts_with(ELLIPSIS) && line.text.ends_with(ELLIPSIS));
        assert_eq!(line.text.chars().count(), MAX_LINE_CHARS + 2);
        assert_eq!(&line.text[line.match_ranges[0].clone()], "needle");
    }
}
