//! Formats the rows and sections that the graph responses share.

use std::fmt::Write;

use crate::graph::EdgeDirection;
use crate::ops::graph::{NeighborInfo, NeighborRelation, NodeInfo, NodeKind, TestFileInfo};
use crate::ops::{EdgeKind, SymbolKind};
use crate::text::print::{DIMMED, HEADING, LOCATION, apply_style, sanitize_line, truncate_chars};

/// The hint for omitted rows that a larger budget would include.
pub const RAISE_BUDGET_HINT: &str = "raise --budget";

/// The maximum length of a fully printed dependency chain. The middle of a longer chain is elided.
const MAX_CHAIN_LENGTH: usize = 4;
const MAX_CHAIN_NAME_CHARS: usize = 80;

/// Appends a section with `title` and `rows` to `output`, followed by `omitted_count` and a `hint`
/// on how to list the omitted rows. Appends nothing if the section is empty.
pub fn write_section(
    output: &mut String,
    title: &str,
    rows: impl ExactSizeIterator<Item = String>,
    omitted_count: usize,
    hint: &str,
) {
    let total_count = rows.len() + omitted_count;
    if total_count == 0 {
        return;
    }
    if !output.is_empty() {
        output.push('\n');
    }
    let _ = writeln!(output, "{} ({total_count})", apply_style(HEADING, title));
    for row in rows {
        let _ = writeln!(output, "  {row}");
    }
    if omitted_count > 0 {
        write_note(output, &format!("  {omitted_count} more; {hint}."));
    }
}

/// Appends `note` to `output` as a dimmed line.
pub fn write_note(output: &mut String, note: &str) {
    let _ = writeln!(output, "{}", apply_style(DIMMED, sanitize_line(note)));
}

/// Formats `neighbor` as one row. The location of a dependent is its first use, and the location of
/// a dependency is its definition.
pub fn format_neighbor_row(neighbor: &NeighborInfo) -> String {
    let (use_line, other_lines) = match (neighbor.direction, &neighbor.lines[..]) {
        (EdgeDirection::Incoming, [first, rest @ ..]) => (Some(*first), rest),
        (_, lines) => (None, lines),
    };

    let mut notes = Vec::new();
    if !matches!(neighbor.relation, NeighborRelation::Edge(EdgeKind::Calls | EdgeKind::Imports)) {
        notes.push(neighbor.relation.to_string());
    }
    if !other_lines.is_empty() {
        let prefix = if use_line.is_some() { "also" } else { "line" };
        let numbers: Vec<String> = other_lines.iter().map(u32::to_string).collect();
        notes.push(format!("{prefix} {}", numbers.join(", ")));
    }
    if let Some(declaration_id) = &neighbor.through {
        notes.push(format!("through {}", sanitize_line(strip_path_prefix(declaration_id))));
    }

    let mut row = format_node_location(&neighbor.node, use_line);
    if !notes.is_empty() {
        row += &apply_style(DIMMED, format!("  ({})", notes.join("; ")));
    }
    row
}

/// Formats `test` as its path, followed by its dependency chain.
pub fn format_test_row(test: &TestFileInfo) -> String {
    let chain = match test.chain.split_first() {
        Some((first_id, rest)) if *first_id == test.path => rest,
        _ => &test.chain,
    };
    let row = apply_style(LOCATION, sanitize_line(&test.path)) + &format_chain(chain);
    if test.possible { row + &apply_style(DIMMED, " (possible use)") } else { row }
}

/// Formats `node` as `path:line  Qualified.name`, omitting absent components. If set, `use_line`
/// replaces the line number of the definition.
pub fn format_node_location(node: &NodeInfo, use_line: Option<u32>) -> String {
    match (node.kind, use_line) {
        (NodeKind::External, _) => {
            format!("{} {}", sanitize_line(&node.name), apply_style(DIMMED, "[external]"))
        }
        (NodeKind::Symbol(SymbolKind::File), Some(line)) => format_file_line(&node.path, line),
        (NodeKind::Symbol(SymbolKind::File) | NodeKind::Dir | NodeKind::Package, _) => {
            apply_style(LOCATION, sanitize_line(&node.id))
        }
        (NodeKind::Symbol(_), _) => {
            let location = format_file_line(&node.path, use_line.unwrap_or(node.start_line));
            format!("{location}  {}", sanitize_line(strip_path_prefix(&node.id)))
        }
    }
}

/// Formats `path` and `line` as `path:line`, with terminal styles.
pub fn format_file_line(path: &str, line: u32) -> String {
    apply_style(LOCATION, format!("{}:{line}", sanitize_line(path)))
}

/// Formats the symbol ids in `chain` as ` → b → c`.
pub fn format_chain(chain: &[String]) -> String {
    let mut names: Vec<String> = Vec::new();
    for id in chain {
        let name = truncate_chars(strip_path_prefix(id), MAX_CHAIN_NAME_CHARS);
        names.push(sanitize_line(&name).into_owned());
    }
    if names.len() > MAX_CHAIN_LENGTH {
        names.splice(MAX_CHAIN_LENGTH - 2..names.len() - 1, ["…".to_owned()]);
    }
    apply_style(DIMMED, names.iter().flat_map(|name| [" → ", name]).collect::<String>())
}

/// Returns the qualified name in a symbol's `id`, or a file's `id` unchanged.
fn strip_path_prefix(id: &str) -> &str {
    id.split_once("::").map_or(id, |(_, name)| name)
}
