//! Formats the messages that `run` prints after the output of its command.

use super::record::{PREVIOUS_FIX_LABEL, render_record_with_fix_label};
use super::write::render_dry_run_prefix;
use crate::memory::RecordView;
use crate::ops::Response;
use crate::session::RecordRunResponse;
use crate::text::print::sanitize_line;

const MAX_LISTED_RECORDS: usize = 5;
/// The label of the code that resolved a failure in this run.
const CURRENT_FIX_LABEL: &str = "fixed by changing";

impl Response for RecordRunResponse {
    fn format_text(&self) -> String {
        let (recurring, new): (Vec<_>, Vec<_>) =
            self.failures.iter().cloned().partition(|failure| failure.occurrences > Some(1));
        let sections = [
            ("recurring failures", &recurring),
            ("dead ends recorded for them", &self.dead_ends),
            ("new failures", &new),
        ];

        let mut output = String::new();
        for (heading, records) in sections {
            output += &render_section(heading, records, PREVIOUS_FIX_LABEL, self.dry_run);
        }
        output += &render_section(
            "resolved by this run",
            &self.resolved,
            CURRENT_FIX_LABEL,
            self.dry_run,
        );
        for warning in &self.warnings {
            output += &format!("taskpack: {}\n", sanitize_line(&warning.to_string()));
        }
        output
    }
}

/// Formats at most `MAX_LISTED_RECORDS` of `records` under `heading`. Returns an empty string if
/// `records` is empty.
fn render_section(
    heading: &str,
    records: &[RecordView],
    fix_label: &'static str,
    dry_run: bool,
) -> String {
    if records.is_empty() {
        return String::new();
    }
    let mut output = format!("taskpack: {}{heading}\n", render_dry_run_prefix(dry_run));
    for record in records.iter().take(MAX_LISTED_RECORDS) {
        // `command` is omitted, because it equals the command that the caller has just run.
        let record = RecordView { command: None, ..record.clone() };
        output += &render_record_with_fix_label(&record, fix_label);
    }
    if records.len() > MAX_LISTED_RECORDS {
        output +=
            &format!("- {} more: `taskpack memory list`\n", records.len() - MAX_LISTED_RECORDS);
    }
    output
}
