//! Formats the response of `search` as text.

use rustc_hash::FxHashMap;

use super::continuity::render_record;
use crate::extract::SymbolKind;
use crate::ops::{Response, SearchItem, SearchResponse};
use crate::search::{LineMatch, SymbolInfo, SymbolSearchHit};
use crate::text::print::{
    DIMMED, HEADING, LOCATION, MATCH, apply_style, format_code_span, sanitize_line, truncate_chars,
};

const MAX_SIGNATURE_CHARS: usize = 100;

impl Response for SearchResponse {
    fn format_text(&self) -> String {
        let mut output = String::new();
        let mut hits = Vec::new();
        for item in &self.results {
            match item {
                SearchItem::Code(hit) => hits.push(hit),
                SearchItem::Record(record) => output += &render_record(record),
            }
        }
        output += &format_hits(&hits);
        if self.results.is_empty() {
            output += "No match.\n";
        }
        if self.omitted > 0 {
            let notice = format!("Up to {} more; raise --limit.", self.omitted);
            output += &format!("{}\n", apply_style(DIMMED, notice));
        }
        if let Some(name) = &self.suggestion {
            output += &format!("Did you mean {}?\n", format_code_span(name));
        }
        for warning in &self.warnings {
            output += &format!("Note: {}.\n", sanitize_line(&warning.to_string()));
        }
        output
    }

    fn is_negative(&self) -> bool {
        self.results.is_empty()
    }
}

/// Formats `hits` grouped by file, in the order of each file's best hit. Prints each path once.
fn format_hits(hits: &[&SymbolSearchHit]) -> String {
    let mut first_indices = FxHashMap::default();
    for (index, hit) in hits.iter().enumerate() {
        first_indices.entry(&hit.symbol.path).or_insert(index);
    }
    let mut grouped_hits = hits.to_vec();
    grouped_hits.sort_by_key(|hit| first_indices[&hit.symbol.path]);

    let mut output = String::new();
    for file_hits in grouped_hits.chunk_by(|a, b| a.symbol.path == b.symbol.path) {
        output += &format_hit(file_hits[0], &sanitize_line(&file_hits[0].symbol.path));
        for hit in &file_hits[1..] {
            // A file that matches only by its path has nothing to add to the printed path.
            if hit.symbol.kind != SymbolKind::File || !hit.matches.is_empty() {
                output += &format_hit(hit, " ");
            }
        }
    }
    output
}

/// Formats `prefix`, the line range and the signature of `hit`, followed by the best-matching line
/// unless the signature matches equally well.
fn format_hit(SymbolSearchHit { symbol, matches }: &SymbolSearchHit, prefix: &str) -> String {
    let mut best_lines = matches.iter().filter(|line| line.is_best);
    if symbol.kind == SymbolKind::File {
        let Some(line) = best_lines.next() else {
            return format!("{}\n", apply_style(LOCATION, prefix));
        };
        let location = apply_style(LOCATION, format!("{prefix}:{}", line.line));
        return format!("{location} {}\n", highlight_matches(line));
    }

    let mut location = format!("{prefix}:{}", symbol.start_line);
    if symbol.end_line > symbol.start_line {
        location += &format!("-{}", symbol.end_line);
    }
    let title = format_title(symbol);
    let mut output =
        format!("{} {}", apply_style(LOCATION, location), apply_style(HEADING, &title));
    if let Some(container) = &symbol.container {
        output +=
            &format!(" {}", apply_style(DIMMED, format!("(in {})", sanitize_line(container))));
    }
    output.push('\n');
    if !best_lines.clone().any(|line| is_covered_by_title(line, &title))
        && let Some(line) = best_lines.next()
    {
        output += &format!("  {} {}\n", apply_style(DIMMED, line.line), highlight_matches(line));
    }
    output
}

/// Returns `true` if `title` contains all matches of `line`.
fn is_covered_by_title(line: &LineMatch, title: &str) -> bool {
    let ranges = &line.match_ranges;
    !ranges.is_empty() && ranges.iter().all(|range| title.contains(&line.text[range.clone()]))
}

/// Returns the truncated signature of `symbol`, or the name if there is no signature.
fn format_title(symbol: &SymbolInfo) -> String {
    let title = if symbol.signature.is_empty() { &symbol.name } else { &symbol.signature };
    sanitize_line(&truncate_chars(title, MAX_SIGNATURE_CHARS)).into_owned()
}

fn highlight_matches(line: &LineMatch) -> String {
    let mut output = String::new();
    let mut offset = 0;
    for range in &line.match_ranges {
        output += &sanitize_line(&line.text[offset..range.start]);
        output += &apply_style(MATCH, sanitize_line(&line.text[range.clone()]));
        offset = range.end;
    }
    output + &sanitize_line(&line.text[offset..])
}
