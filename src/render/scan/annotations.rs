//! Formats the response of `scan` as workflow commands, which GitHub Actions shows as annotations.

use std::fmt::Write;

use super::report::{format_finding_details, format_finding_title, format_summary};
use crate::ops::scan::{ScanFinding, ScanResponse, Severity};
use crate::text::print;

impl ScanResponse {
    /// Returns one workflow command for each finding and each fixed baseline entry, followed by
    /// the summary.
    pub fn to_github_annotations(&self) -> String {
        let mut output: String = self.findings.iter().map(format_annotation).collect();
        for entry in &self.fixed {
            let _ = writeln!(output, "::notice title=Fixed::{}", escape_command_message(entry));
        }
        if !self.skipped.is_empty() {
            // All paths share one notice, because GitHub shows only ten notices for a step.
            let lines =
                self.skipped.iter().map(|entry| format!("{}: {}", entry.path, entry.reason));
            let _ = writeln!(output, "::notice title=Skipped::{}", encode_lines(lines));
        }
        output + &format_summary(self) + "\n"
    }
}

fn format_annotation(finding: &ScanFinding) -> String {
    let command = match finding.level {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note | Severity::Off => "notice",
    };
    let file = escape_property(&finding.path);
    let title = escape_property(&format_finding_title(finding));
    let lines = [finding.message.clone()].into_iter().chain(format_finding_details(finding));
    let message = encode_lines(lines);
    format!("::{command} file={file},line={},title={title}::{message}\n", finding.line)
}

/// Encodes `lines` as the multi-line message of a workflow command.
fn encode_lines(lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| escape_command_message(&line)).collect::<Vec<_>>().join("%0A")
}

/// Escapes `text` for the message of a workflow command.
fn escape_command_message(text: &str) -> String {
    print::sanitize_line(text).replace('%', "%25")
}

/// Escapes `text` for a property value of a workflow command.
fn escape_property(text: &str) -> String {
    escape_command_message(text).replace(':', "%3A").replace(',', "%2C")
}
