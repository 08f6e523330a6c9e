//! Formats the response of `map` as an indented outline.

use std::fmt::Write;

use super::rows::write_note;
use crate::ops::graph::{BuildOutlineResponse, OutlineFile, OutlineSymbolInfo};
use crate::ops::{Response, SymbolKind};
use crate::text::print::{DIMMED, LOCATION, apply_style, format_count, sanitize_line};

/// The symbol count of a file above which its outline has names instead of signatures.
const MAX_SYMBOLS_WITH_SIGNATURES: usize = 25;
/// The maximum number of variants or variables that share one line.
const MAX_NAMES_PER_LINE: usize = 12;
/// The maximum line distance between two values that share one line of the outline.
const MAX_VALUE_GAP_LINES: u32 = 8;

impl Response for BuildOutlineResponse {
    fn format_text(&self) -> String {
        if self.is_negative() {
            return "No definitions.\n".to_owned();
        }

        let mut output = String::new();
        for file in &self.files {
            write_file_outline(&mut output, file);
        }
        if self.omitted > 0 {
            let mut counts = format_count(self.omitted, "symbol");
            if self.omitted_files > 0 {
                counts += &format!(" and {}", format_count(self.omitted_files, "file"));
            }
            let note = format!("Omitted: {counts}; map a smaller path or raise --budget.");
            write_note(&mut output, &note);
        }
        output
    }

    fn is_negative(&self) -> bool {
        self.files.is_empty() && self.omitted == 0
    }
}

/// Appends the path of `file` and its symbols with their line ranges to `output`.
fn write_file_outline(output: &mut String, file: &OutlineFile) {
    let _ = writeln!(output, "{}", apply_style(LOCATION, sanitize_line(&file.path)));
    let has_signatures = file.symbols.len() <= MAX_SYMBOLS_WITH_SIGNATURES;
    let runs = file.symbols.chunk_by(|a, b| !has_signatures && can_share_line(a, b));

    let mut current_group = None;
    for symbols in runs.flat_map(|run| run.chunks(MAX_NAMES_PER_LINE)) {
        let first = &symbols[0];
        let mut indent_width = first.depth - 1;
        if first.depth == 1 {
            // Members defined outside their type, as in a Rust `impl`, are grouped under the type
            // name.
            if let Some(container) = &first.container {
                if current_group != Some(container) {
                    let heading = format!("{}:", sanitize_line(container));
                    let _ = writeln!(output, "{}", apply_style(DIMMED, heading));
                }
                indent_width += 1;
            }
            current_group = Some(first.container.as_ref().unwrap_or(&first.name));
        }

        let lines = format_line_range(first.start_line, symbols[symbols.len() - 1].end_line);
        let labels: Vec<String> =
            symbols.iter().map(|symbol| format_label(symbol, has_signatures)).collect();
        let _ = writeln!(
            output,
            "{:indent_width$}{} {}",
            "",
            apply_style(DIMMED, lines),
            sanitize_line(&labels.join(", "))
        );
    }
}

/// Returns whether the consecutive symbols `a` and `b` are undecorated values of the same scope.
fn can_share_line(a: &OutlineSymbolInfo, b: &OutlineSymbolInfo) -> bool {
    a.depth == b.depth
        && a.container == b.container
        && [a, b].iter().all(|symbol| is_value(symbol.kind) && symbol.decorators.is_empty())
        && b.start_line <= a.end_line + MAX_VALUE_GAP_LINES
}

fn is_value(kind: SymbolKind) -> bool {
    matches!(kind, SymbolKind::Variant | SymbolKind::Variable | SymbolKind::Constant)
}

/// Formats the signature or the name of `symbol`, followed by its decorators.
fn format_label(symbol: &OutlineSymbolInfo, has_signature: bool) -> String {
    let OutlineSymbolInfo { name, kind, signature, .. } = symbol;
    let mut label = if has_signature && !signature.is_empty() {
        signature.clone()
    } else if kind.is_callable() || is_value(*kind) || *kind == SymbolKind::Section {
        name.clone()
    } else {
        format!("{kind} {name}")
    };
    for decorator in &symbol.decorators {
        let _ = write!(label, " {decorator}");
    }
    label
}

/// Formats lines as `START-END`, or as `START` if `start_line` equals `end_line`.
pub fn format_line_range(start_line: u32, end_line: u32) -> String {
    if start_line == end_line { start_line.to_string() } else { format!("{start_line}-{end_line}") }
}
