//! Renders `stats` as an aligned table, Markdown or CSV.

use crate::ops::Response;
use crate::ops::team::{StatsResponse, TableFormat};
use crate::task::{AgentStats, RecurringFailure};
use crate::text::print::{escape_markdown, sanitize_line};

const COLUMN_NAMES: [&str; 9] = [
    "agent",
    "sessions",
    "successes",
    "completed",
    "per_day",
    "median_minutes",
    "handoffs",
    "failures",
    "recurring",
];

type TableRow = [String; COLUMN_NAMES.len()];
/// Escapes user-supplied text for one output format.
type TextEscaper = fn(&str) -> String;

impl Response for StatsResponse {
    fn format_text(&self) -> String {
        match self.format {
            TableFormat::Text => {
                let table = format_aligned_table(&build_rows(&self.agents, escape_plain_text));
                table + &format_recurring_failures(&self.recurring, escape_plain_text)
            }
            TableFormat::Markdown => {
                let table = format_markdown_table(&build_rows(&self.agents, escape_markdown));
                table + &format_recurring_failures(&self.recurring, escape_markdown)
            }
            TableFormat::Csv => {
                let rows = build_rows(&self.agents, escape_csv_cell);
                rows.iter().map(|row| row.join(",") + "\n").collect()
            }
        }
    }
}

/// Returns the header row, followed by a row for each of `agents`.
fn build_rows(agents: &[AgentStats], escape: TextEscaper) -> Vec<TableRow> {
    let mut rows = vec![COLUMN_NAMES.map(str::to_owned)];
    for stats in agents {
        rows.push([
            escape(&stats.agent),
            stats.sessions.to_string(),
            stats.successes.to_string(),
            stats.completed.to_string(),
            stats.per_day.to_string(),
            stats.median_minutes.map_or_default(|minutes| minutes.to_string()),
            stats.handoffs.to_string(),
            stats.failures.to_string(),
            stats.recurring.to_string(),
        ]);
    }
    rows
}

/// Formats `rows` with the first column left-aligned and the remaining columns right-aligned.
fn format_aligned_table(rows: &[TableRow]) -> String {
    let mut widths = [0; COLUMN_NAMES.len()];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }

    let mut text = String::new();
    for row in rows {
        text += &format!("{:<width$}", row[0], width = widths[0]);
        for (cell, width) in row.iter().zip(widths).skip(1) {
            text += &format!("  {cell:>width$}");
        }
        text.push('\n');
    }
    text
}

/// Formats `rows` as a Markdown table with right-aligned numeric columns. The first row is the
/// header.
fn format_markdown_table(rows: &[TableRow]) -> String {
    let mut lines: Vec<_> = rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    lines.insert(1, format!("| --- |{}\n", " --: |".repeat(COLUMN_NAMES.len() - 1)));
    lines.concat()
}

fn format_recurring_failures(failures: &[RecurringFailure], escape: TextEscaper) -> String {
    if failures.is_empty() {
        return String::new();
    }
    let mut text = "\n## Recurring failures\n\n".to_owned();
    for failure in failures {
        let counts: Vec<_> =
            failure.agents.iter().map(|(agent, count)| format!("{agent} {count}")).collect();
        let description = format!("(seen again by {}) {}", counts.join(", "), failure.text);
        text += &format!("- {} {}\n", failure.id, escape(&description));
    }
    text
}

fn escape_plain_text(text: &str) -> String {
    sanitize_line(text).into_owned()
}

/// Quotes `text` as a CSV cell. Prefixes an apostrophe if a spreadsheet could parse `text` as a
/// formula, number, date or boolean.
fn escape_csv_cell(text: &str) -> String {
    let text = sanitize_line(text);
    let is_plain_word = text.starts_with(char::is_alphabetic)
        && !text.contains(|character: char| character.is_ascii_digit())
        && !["true", "false"].contains(&text.to_lowercase().as_str());
    let prefix = if is_plain_word { "" } else { "'" };
    format!("\"{prefix}{}\"", text.replace('"', "\"\""))
}
