//! A report that consists of titled lists and a summary, rendered as text or Markdown.

use std::fmt::Write;

use crate::ops::scan::UncheckedPath;
use crate::redact::mask_secrets;
use crate::text::print::{self, DIMMED, HEADING, LOCATION, apply_style};

const MAX_LINE_CHARS: usize = 400;
/// The maximum size of one Markdown list, which keeps the document below the 1 MiB limit of a
/// GitHub job summary.
const MAX_MARKDOWN_LIST_BYTES: usize = 60_000;
const COMPLETE_LIST_HINT: &str = "--json lists all";

/// The format-independent content of a scan report.
pub struct ReportDocument {
    lists: Vec<ReportList>,
    max_list_length: usize,
    /// The line that is included regardless of the token budget.
    summary: String,
}

/// A titled list of a [`ReportDocument`].
struct ReportList {
    title: &'static str,
    items: Vec<ReportItem>,
    /// The number of items before truncation.
    total_count: usize,
}

/// One item of a list. All fields are untrusted text, and are escaped when rendered.
pub struct ReportItem {
    /// The location or name that identifies the item.
    label: String,
    description: String,
    /// The supporting lines below the item.
    details: Vec<String>,
}

impl ReportItem {
    pub fn new(label: impl Into<String>, description: impl Into<String>) -> Self {
        Self { label: label.into(), description: description.into(), details: Vec::new() }
    }

    pub fn from_label(label: impl Into<String>) -> Self {
        Self::new(label, "")
    }

    pub fn with_details(self, details: Vec<String>) -> Self {
        Self { details, ..self }
    }
}

impl ReportDocument {
    /// Creates a document that keeps the first `max_list_length` items of each list.
    pub fn new(summary: String, max_list_length: usize) -> Self {
        Self { lists: Vec::new(), max_list_length, summary }
    }

    /// Adds a list named `title`, with one item per element of `values`. Does nothing if `values`
    /// is empty.
    pub fn add_list<'v, T>(
        &mut self,
        title: &'static str,
        values: &'v [T],
        build_item: impl Fn(&'v T) -> ReportItem,
    ) {
        if !values.is_empty() {
            let items = values.iter().take(self.max_list_length).map(build_item).collect();
            self.lists.push(ReportList { title, items, total_count: values.len() });
        }
    }

    /// Adds a list of the unchecked `paths`. Does nothing if `paths` is empty.
    pub fn add_skipped_paths(&mut self, paths: &[UncheckedPath]) {
        self.add_list("Skipped", paths, |entry| {
            ReportItem::new(&entry.path, entry.reason.to_string())
        });
    }

    /// Formats the lists and then the summary, with terminal styles.
    pub fn format_text(&self) -> String {
        let mut output = String::new();
        for ReportList { title, items, total_count } in &self.lists {
            let _ =
                writeln!(output, "{}", apply_style(HEADING, format!("{title} ({total_count})")));
            for item in items {
                let label = apply_style(LOCATION, truncate_line(&item.label));
                let separator = if item.description.is_empty() { "" } else { "  " };
                let _ =
                    writeln!(output, "  {label}{separator}{}", truncate_line(&item.description));
                for detail in &item.details {
                    let _ =
                        writeln!(output, "      {}", apply_style(DIMMED, truncate_line(detail)));
                }
            }

            let omitted_count = total_count - items.len();
            if omitted_count > 0 {
                let note =
                    format!("{omitted_count} more; raise --budget, or {COMPLETE_LIST_HINT}.");
                let _ = writeln!(output, "  {}", apply_style(DIMMED, note));
            }
            output.push('\n');
        }
        output + &self.summary + "\n"
    }

    /// Formats `heading`, the summary and the lists as Markdown. Each list is truncated after
    /// [`MAX_MARKDOWN_LIST_BYTES`].
    pub fn format_markdown(&self, heading: &str) -> String {
        let mut output = format!("## {heading}\n\n{}\n", self.summary);
        for ReportList { title, items, total_count } in &self.lists {
            let _ = writeln!(output, "\n### {title} ({total_count})\n");
            let max_output_bytes = output.len() + MAX_MARKDOWN_LIST_BYTES;
            for (index, item) in items.iter().enumerate() {
                if output.len() > max_output_bytes {
                    let _ =
                        writeln!(output, "- {} more; {COMPLETE_LIST_HINT}.", total_count - index);
                    break;
                }
                write_markdown_item(&mut output, item);
            }
        }
        output
    }
}

fn write_markdown_item(output: &mut String, item: &ReportItem) {
    let label = print::format_code_span(&truncate_line(&item.label));
    // Paths can contain `__`, which Markdown would render as emphasis.
    let description = print::escape_markdown(&truncate_line(&item.description)).replace('_', "\\_");
    let _ = writeln!(output, "{}", format!("- {label} {description}").trim_end());
    for detail in &item.details {
        let _ = writeln!(output, "  - {}", print::format_code_span(&truncate_line(detail)));
    }
}

/// Truncates `text` to [`MAX_LINE_CHARS`] and sanitizes the result for single-line output.
fn truncate_line(text: &str) -> String {
    print::sanitize_line(&print::truncate_chars(&mask_secrets(text), MAX_LINE_CHARS)).into_owned()
}
