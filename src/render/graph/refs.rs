//! Formats the response of `refs`, and the possible uses of other responses.

use std::fmt::Write;

use super::rows::{format_file_line, write_note};
use crate::ops::Response;
use crate::ops::graph::{FindReferencesResponse, SourceLine, UseKind};
use crate::text::print::{
    DIMMED, HEADING, LOCATION, apply_style, format_count, sanitize_line, truncate_chars,
};

/// The maximum length of a symbol's name in a heading. A test's title can be a sentence.
const MAX_HEADING_CHARS: usize = 80;

impl Response for FindReferencesResponse {
    fn format_text(&self) -> String {
        let mut output = String::new();
        for definition in &self.definitions {
            let location = format_file_line(&definition.path, definition.line);
            let _ = writeln!(output, "{location} {}", sanitize_line(&definition.text));
        }
        if self.is_negative() {
            output += "No uses.\n";
        }
        if self.total_references > 0 {
            write_heading(&mut output, &format_count(self.total_references, "use"));
            let lines = self.references.iter().map(|line| (&line.source, Some(line.kind)));
            write_lines_by_file(&mut output, lines);
        }
        write_possible_uses(&mut output, &self.possible, self.total_possible, true);
        if self.omitted > 0 {
            write_note(&mut output, &format!("{} more; pass --all.", self.omitted));
        }
        output
    }

    fn is_negative(&self) -> bool {
        self.total_references + self.total_possible == 0
    }
}

/// Appends a heading with `total_count` and the listed `uses` to `output`. Unless `is_complete`,
/// `total_count` is printed as a lower bound. Appends nothing if `total_count` is 0.
pub fn write_possible_uses(
    output: &mut String,
    uses: &[SourceLine],
    total_count: usize,
    is_complete: bool,
) {
    if total_count > 0 {
        let suffix = if is_complete { "" } else { "+" };
        write_heading(output, &format!("{total_count}{suffix} possible (same name, unresolved)"));
        write_lines_by_file(output, uses.iter().map(|line| (line, None)));
    }
}

fn write_heading(output: &mut String, heading: &str) {
    let _ = writeln!(output, "{}:", apply_style(HEADING, heading));
}

/// Appends `lines` to `output`, each below its path and its enclosing symbol. Only writes are
/// labelled, because the other kinds of use are evident from the text.
fn write_lines_by_file<'a>(
    output: &mut String,
    lines: impl Iterator<Item = (&'a SourceLine, Option<UseKind>)>,
) {
    let mut current_path = "";
    let mut current_symbol = None;
    for (line, kind) in lines {
        if line.path != current_path {
            let _ = writeln!(output, "{}", apply_style(LOCATION, sanitize_line(&line.path)));
            current_path = &line.path;
        }
        let (start, end) = line.symbol_lines;
        let is_new_symbol =
            current_symbol.replace(line.enclosing_symbol) != Some(line.enclosing_symbol);
        if is_new_symbol && !line.symbol.is_empty() {
            let name = truncate_chars(&line.symbol, MAX_HEADING_CHARS);
            let heading = format!("[{} {start}-{end}]", sanitize_line(&name));
            let _ = writeln!(output, "{}", apply_style(DIMMED, heading));
        }
        let label = if kind == Some(UseKind::Write) { " (write)" } else { "" };
        let _ = writeln!(output, "{}{label}:{}", line.line, sanitize_line(&line.text));
    }
}
