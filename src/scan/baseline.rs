//! Known findings, one a line, without line numbers: `layers: src/db.py -> src/web.py`.

use std::collections::BTreeSet;
use std::fmt::Display;

use unicode_normalization::UnicodeNormalization;

use super::ScanCoverage;
use super::finding::{Finding, Rule};
use crate::error::{Error, ErrorKind, Result};
use crate::text::print;

const BASELINE_HEADER: &str =
    "# Findings that `taskpack scan` lets pass. `taskpack scan --update-baseline` writes it.\n";

#[derive(Clone, Default)]
pub struct Baseline(BTreeSet<String>);

/// A finding's line, in the one spelling that lines are compared in.
pub(super) fn format_entry(rule: Rule, subject: impl Display) -> String {
    let subject = subject.to_string().replace('\\', "/");
    let subject = subject.split_whitespace().collect::<Vec<_>>().join(" ");
    format!("{rule}: {}", print::sanitize_line(&subject).nfc())
}

/// Returns whether a step of `subject` starts with a path that was not checked. A symbol or a unit
/// may follow the path, which may itself contain spaces.
fn mentions_unknown_path(subject: &str, coverage: &ScanCoverage) -> bool {
    subject.split(" -> ").any(|step| {
        let prefixes = step.match_indices([' ', ':']).map(|(end, _)| &step[..end]);
        prefixes.chain([step]).any(|path| coverage.is_unknown(path))
    })
}

impl Baseline {
    pub(super) fn from_findings(findings: &[Finding]) -> Self {
        Self(findings.iter().flat_map(|finding| finding.baseline_entries.clone()).collect())
    }

    /// Reads the text of the file at `path`.
    pub fn parse(path: &str, text: &str) -> Result<Self> {
        let lines = (1..).zip(text.split(['\n', '\r']).map(str::trim));
        let entries = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let parse = |(number, line): (usize, &str)| {
            let parsed = line.split_once(':').and_then(|(rule, subject)| {
                Some(format_entry(
                    serde_json::from_value(rule.trim().to_lowercase().into()).ok()?,
                    subject,
                ))
            });
            parsed.ok_or_else(|| {
                let message = format!("{path}:{number}: this is not a baseline's `rule: subject`");
                let hint = "correct that line, or delete the file and run `taskpack scan --update-baseline`";
                Error::new(ErrorKind::Config, message, hint)
            })
        };
        entries.map(parse).collect::<Result<_>>().map(Self)
    }

    pub fn to_file_text(&self) -> String {
        [BASELINE_HEADER].into_iter().chain(self.0.iter().flat_map(|entry| [entry, "\n"])).collect()
    }

    pub fn contains(&self, entry: &str) -> bool {
        self.0.contains(entry)
    }

    pub fn entry_count(&self) -> usize {
        self.0.len()
    }

    /// The entries that `other` lacks, sorted.
    pub fn difference(&self, other: &Self) -> Vec<String> {
        self.0.difference(&other.0).cloned().collect()
    }

    /// Returns the entries that a scan with `coverage` can neither confirm nor find fixed.
    pub(super) fn select_unverifiable(&self, coverage: &ScanCoverage) -> Self {
        let is_sparse = coverage.is_sparse();
        let mut entries = self.0.clone();
        entries.retain(|entry| {
            let (rule, subject) = entry.split_once(": ").unwrap_or_default();
            is_sparse && rule.starts_with("unused-") || mentions_unknown_path(subject, coverage)
        });
        Self(entries)
    }

    pub fn union(&self, other: &Self) -> Self {
        Self(&self.0 | &other.0)
    }
}
