//! Formats the responses of `show`: the source, then one line for each kind of relation.

use std::fmt::Write;

use super::map::format_line_range;
use super::rows::{RAISE_BUDGET_HINT, format_file_line, write_note};
use crate::error::{Error, ErrorKind};
use crate::graph::EdgeDirection;
use crate::ops::graph::{
    NeighborInfo, NodeKind, ShowLayout, ShowResponse, ShowResult, ShowTargetsResponse,
};
use crate::ops::{Response, SymbolKind};
use crate::render::continuity::render_record;
use crate::text::print::{
    DIMMED, HEADING, LOCATION, apply_style, format_count, sanitize_line, strip_styles,
};

/// The maximum number of locations or records in one list.
const MAX_LISTED_LOCATIONS: usize = 3;
/// The maximum number of items in a list without paths.
const MAX_LISTED_NAMES: usize = 8;
/// The length after which a list gets no further item.
const MAX_LIST_BYTES: usize = 70;
const MAX_LISTED_TESTS: usize = 2;

impl Response for ShowTargetsResponse {
    fn format_text(&self) -> String {
        let mut output = String::new();
        for result in &self.results {
            match result {
                ShowResult::Source(response) => output += &response.format_text(),
                ShowResult::Directory(outline) => output += &outline.format_text(),
                ShowResult::Notice { notice } => write_note(&mut output, notice),
                ShowResult::Failure { error, .. } => output += &format_failure(error),
            }
        }
        output
    }

    fn is_negative(&self) -> bool {
        self.results.iter().any(|result| matches!(result, ShowResult::Failure { .. }))
    }
}

impl Response for ShowResponse {
    fn format_text(&self) -> String {
        let mut output = String::new();
        match &self.layout {
            ShowLayout::Outline(outline) => output += &outline.format_text(),
            ShowLayout::Definition => write_source(&mut output, self),
            ShowLayout::Range => {
                write_source(&mut output, self);
                return output;
            }
        }
        write_relations(&mut output, self);
        output
    }
}

fn format_failure(error: &Error) -> String {
    let lines: Vec<_> = error.message.lines().map(sanitize_line).collect();
    let mut text = format!("{}: {}", apply_style(HEADING, "error"), lines.join("\n"));
    // The candidates of an ambiguous target are sufficient to correct the target.
    if error.kind != ErrorKind::Ambiguous {
        let _ = write!(text, "; {}", sanitize_line(&error.hint));
    }
    text + "\n"
}

/// Appends a heading and the numbered source of `response`, without its common indentation, to
/// `output`.
fn write_source(output: &mut String, response: &ShowResponse) {
    let ShowResponse { omitted, doc, code, code_line_count, .. } = response;
    // A doc comment inside the body, such as a Python docstring, is already part of `code`.
    let has_leading_doc = response.doc_start_line < response.code_start_line
        && (!doc.is_empty() || omitted.doc_lines > 0);
    let doc_lines: Vec<&str> = doc.lines().filter(|_| has_leading_doc).collect();
    let code_lines: Vec<&str> = code.split('\n').take(*code_line_count).collect();
    let indentation = find_common_indentation(doc_lines.iter().chain(&code_lines).copied());

    let start_line =
        if has_leading_doc { response.doc_start_line } else { response.code_start_line };
    *output += &format_heading(response, start_line, indentation);
    let mut writer = SourceWriter { output, response, indentation };
    if has_leading_doc {
        writer.write_lines(start_line, &doc_lines, omitted.doc_lines);
    }
    writer.write_lines(response.code_start_line, &code_lines, omitted.code_lines);
}

/// Formats the location from `start_line` to the end of the code, the symbol's name, the ranges of
/// its overloads, and the removed `indentation`.
fn format_heading(response: &ShowResponse, start_line: u32, indentation: &str) -> String {
    let ShowResponse { symbol, namesakes, omitted, .. } = response;
    let line_count = (response.code_line_count + omitted.code_lines).max(1) as u32;
    let lines = format_line_range(start_line, response.code_start_line + line_count - 1);
    let mut heading = apply_style(LOCATION, format!("{}:{lines}", sanitize_line(&symbol.path)));
    if symbol.kind != SymbolKind::File {
        let _ = write!(heading, " {}", sanitize_line(&symbol.qualified_name()));
    }

    let mut notes = Vec::new();
    let overload_count = namesakes.len() + omitted.namesakes;
    if overload_count > 0 {
        let overloads = namesakes.iter().take(MAX_LISTED_NAMES);
        let rows = overloads.map(|other| format_line_range(other.start_line, other.end_line));
        notes.push(format!("also {}", join_rows(rows.collect(), overload_count)));
    }
    if indentation.contains('\t') {
        notes.push(format!("dedented {}", format_count(indentation.len(), "tab")));
    } else if !indentation.is_empty() {
        notes.push(format!("dedented {}", indentation.len()));
    }
    if !notes.is_empty() {
        heading += &apply_style(DIMMED, format!(" ({})", notes.join("; ")));
    }
    heading + "\n"
}

/// Returns the longest run of spaces or of tabs with which each non-blank line of `lines` starts.
fn find_common_indentation<'a>(lines: impl Iterator<Item = &'a str>) -> &'a str {
    let mut lines = lines.filter(|line| !line.trim().is_empty()).peekable();
    let character =
        if lines.peek().is_some_and(|line| line.starts_with('\t')) { '\t' } else { ' ' };
    lines
        .map(|line| &line[..line.len() - line.trim_start_matches(character).len()])
        .min_by_key(|indentation| indentation.len())
        .unwrap_or_default()
}

/// Writes the numbered lines of one response.
struct SourceWriter<'a> {
    output: &'a mut String,
    response: &'a ShowResponse,
    indentation: &'a str,
}

impl SourceWriter<'_> {
    /// Appends `lines`, which start at `start_line`, followed by the location of the
    /// `omitted_count` subsequent lines.
    fn write_lines(&mut self, start_line: u32, lines: &[&str], omitted_count: usize) {
        let folded_docs = &self.response.folded_docs;
        for (line_number, line) in (start_line..).zip(lines) {
            let doc_index = folded_docs.partition_point(|doc| doc.end <= line_number);
            if let Some(doc) = folded_docs.get(doc_index).filter(|doc| doc.contains(&line_number)) {
                if line_number == doc.start {
                    write_note(self.output, &format!("{}-{} (doc)", doc.start, doc.end - 1));
                }
            } else {
                let text = sanitize_line(line.strip_prefix(self.indentation).unwrap_or_default());
                let separator = if text.is_empty() { "" } else { " " };
                let gutter = apply_style(DIMMED, line_number);
                let _ = writeln!(self.output, "{gutter}{separator}{text}");
            }
        }
        if omitted_count > 0 {
            let first_line = start_line as usize + lines.len();
            let last_line = first_line + omitted_count - 1;
            let path = &self.response.symbol.path;
            let note = format!(
                "Omitted: {path}:{first_line}-{last_line}; show it or {RAISE_BUDGET_HINT}."
            );
            write_note(self.output, &note);
        }
    }
}

/// Appends one line for each non-empty list of `response` to `output`.
fn write_relations(output: &mut String, response: &ShowResponse) {
    let omitted = &response.omitted;
    for (title, neighbors, omitted_count) in [
        ("bases", &response.bases, omitted.bases),
        ("implementations", &response.implementations, omitted.implementations),
        ("callers", &response.callers, omitted.callers),
        ("other uses", &response.references, omitted.references),
    ] {
        let rows = neighbors.iter().take(MAX_LISTED_LOCATIONS).map(format_neighbor);
        write_list(output, title, rows.collect(), neighbors.len() + omitted_count);
    }

    write_possible_uses(output, response);

    // The callees of a type or a file are those of all its members, which is too broad to be useful.
    if response.symbol.kind.is_callable() {
        let callees = response.callees.iter().take(MAX_LISTED_NAMES);
        let rows = callees.map(|callee| sanitize_line(get_qualified_name(callee)).into_owned());
        write_list(output, "callees", rows.collect(), response.callees.len() + omitted.callees);
    }
    let tests = response.tests.iter().take(MAX_LISTED_TESTS);
    let rows = tests.map(|test| apply_style(LOCATION, sanitize_line(&test.path)));
    write_list(output, "tests", rows.collect(), response.tests.len() + omitted.tests);

    for record in response.memory.iter().take(MAX_LISTED_LOCATIONS) {
        let row = render_record(record).trim_start_matches("- ").trim_end().to_owned();
        write_list(output, "memory", vec![row], 1);
    }
    let unlisted_count =
        response.memory.len().saturating_sub(MAX_LISTED_LOCATIONS) + omitted.memory;
    if unlisted_count > 0 {
        let count = format_count(unlisted_count, "more record");
        write_note(output, &format!("{count}; see `taskpack memory list`."));
    }
}

/// Appends the locations of the possible uses in `response` to `output`.
fn write_possible_uses(output: &mut String, response: &ShowResponse) {
    let uses = response.possible.iter().take(MAX_LISTED_LOCATIONS);
    let rows = uses.map(|line| format_file_line(&line.path, line.line));
    let total_count = response.possible.len() + response.omitted.possible;
    if response.is_possible_complete {
        write_list(output, "possible uses", rows.collect(), total_count);
    } else if total_count > 0 {
        write_list(output, "possible uses (partial)", rows.collect(), total_count);
    } else {
        write_note(output, "possible uses: see `taskpack refs`");
    }
}

/// Appends `title` and `rows`, the first of `total_count` items, to `output` as one line. Appends
/// nothing if `total_count` is 0.
fn write_list(output: &mut String, title: &str, mut rows: Vec<String>, total_count: usize) {
    if total_count > 0 {
        let mut byte_count = 0;
        rows.retain(|row| {
            let fits = byte_count < MAX_LIST_BYTES;
            byte_count += strip_styles(row).len();
            fits
        });
        let _ =
            writeln!(output, "{}: {}", apply_style(HEADING, title), join_rows(rows, total_count));
    }
}

/// Joins `rows`, the first of `total_count` items, and appends the number of remaining items.
fn join_rows(mut rows: Vec<String>, total_count: usize) -> String {
    if total_count > rows.len() {
        rows.push(format!("{} more", total_count - rows.len()));
    }
    rows.join(", ")
}

/// Formats `neighbor` as a location and a name. The location of a dependent is its first use, and
/// the location of a dependency is its definition.
fn format_neighbor(neighbor: &NeighborInfo) -> String {
    let node = &neighbor.node;
    let line = match (neighbor.direction, neighbor.lines.first()) {
        (EdgeDirection::Incoming, Some(&use_line)) => use_line,
        _ => node.start_line,
    };
    match node.kind {
        NodeKind::Symbol(SymbolKind::File) => format_file_line(&node.path, line),
        NodeKind::Symbol(_) => {
            let name = sanitize_line(get_qualified_name(neighbor));
            format!("{} {name}", format_file_line(&node.path, line))
        }
        _ => sanitize_line(&node.name).into_owned(),
    }
}

fn get_qualified_name(neighbor: &NeighborInfo) -> &str {
    neighbor.node.id.split_once("::").map_or(&neighbor.node.name, |(_, name)| name)
}
