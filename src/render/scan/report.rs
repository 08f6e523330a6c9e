//! Formats the response of `scan` as text and as Markdown.

use super::document::{ReportDocument, ReportItem};
use crate::ops::Response;
use crate::ops::graph::SymbolChangeKind;
use crate::ops::scan::{
    CodeSize, ImportStep, PublicSymbolChange, RepositoryStatistics, RevisionDiff, ScanFinding,
    ScanResponse, Severity,
};
use crate::text::print::format_count;

/// The maximum number of detail lines for one chain, cut or cycle.
const MAX_DETAIL_LINES: usize = 6;
/// The maximum length of a printed test command. A longer command is omitted, because a truncated
/// command would select different tests.
const MAX_COMMAND_CHARS: usize = 300;

impl Response for ScanResponse {
    fn format_text(&self) -> String {
        build_document(self, self.max_list_length).format_text()
    }

    fn is_negative(&self) -> bool {
        self.findings.iter().any(|finding| finding.level == Severity::Error)
    }
}

impl ScanResponse {
    /// Returns the report as Markdown, for a CI job summary or a pull request comment.
    pub fn to_markdown(&self) -> String {
        build_document(self, usize::MAX).format_markdown("taskpack scan")
    }
}

/// Returns the one-line summary of `response`, with the finding count and the checked rule count.
pub fn format_summary(response: &ScanResponse) -> String {
    let mut summary = format_finding_counts(response);
    if response.known > 0 {
        summary += &format!("; {} known", response.known);
    }
    if response.ignored > 0 {
        summary += &format!("; {} ignored by a comment", response.ignored);
    }
    if !response.skipped.is_empty() {
        summary += &format!("; {} skipped", format_count(response.skipped.len(), "path"));
    }
    summary += ". ";

    if let Some(change) = &response.change
        && let Some(warning) = change.tests.format_warning()
    {
        summary += &format!("{warning} ");
    }
    summary + &format_rule_counts(response)
}

/// Returns the rule kind of `finding`, followed by the configured rule name if there is one.
pub fn format_finding_title(finding: &ScanFinding) -> String {
    match &finding.name {
        Some(name) => format!("{}: {name}", finding.rule),
        None => finding.rule.to_string(),
    }
}

/// Returns the detail lines of `finding`: the source line, the chain, the cut and the rationale.
pub fn format_finding_details(finding: &ScanFinding) -> Vec<String> {
    let mut details = Vec::new();
    if !finding.source.is_empty() {
        details.push(finding.source.clone());
    }
    if finding.chain.len() > 1 {
        details.extend(format_steps("via", &finding.chain));
    }
    details.extend(format_steps("cut", &finding.cut));
    if let Some(rationale) = &finding.why {
        details.push(format!("why: {rationale}"));
    }
    details
}

fn build_document(response: &ScanResponse, max_list_length: usize) -> ReportDocument {
    let mut document = ReportDocument::new(format_summary(response), max_list_length);
    if let Some(statistics) = &response.shape {
        add_statistics(&mut document, statistics);
    }
    if let Some(change) = &response.change {
        add_revision_diff(&mut document, change);
    }
    document.add_list("Findings", &response.findings, build_finding_item);
    let title = "Fixed, and still in the baseline; --update-baseline removes them";
    document.add_list(title, &response.fixed, ReportItem::from_label);
    document.add_skipped_paths(&response.skipped);
    document
}

fn add_statistics(document: &mut ReportDocument, statistics: &RepositoryStatistics) {
    document.add_list("Languages", &statistics.languages, build_size_item);
    document.add_list("Packages", &statistics.packages, build_size_item);
    document.add_list("Most depended on", &statistics.most_depended_on, |file| {
        ReportItem::new(&file.path, format_count(file.count, "importer"))
    });
    document.add_list("Most changed", &statistics.most_changed, |file| {
        ReportItem::new(&file.path, format_count(file.count, "commit"))
    });
}

fn add_revision_diff(document: &mut ReportDocument, diff: &RevisionDiff) {
    let RevisionDiff { structure, fixed, tests, .. } = diff;
    document.add_list("Dependencies added", &structure.dependencies_added, build_import_item);
    document.add_list("Dependencies removed", &structure.dependencies_removed, build_import_item);
    for (title, cycles) in [
        ("Cycles added or grown", &structure.cycles_added),
        ("Cycles removed or shrunk", &structure.cycles_removed),
    ] {
        document.add_list(title, cycles, |paths| build_cycle_item(paths));
    }
    document.add_list("Public symbols", &structure.public_symbols, build_symbol_item);
    document.add_list("Tests to run", &tests.tests, |test| ReportItem::from_label(&test.path));
    document.add_list("Test commands", &tests.commands, |command| build_command_item(command));
    document.add_list("Fixed by the change", fixed, ReportItem::from_label);
}

fn build_finding_item(finding: &ScanFinding) -> ReportItem {
    let location = format!("{}:{}", finding.path, finding.line);
    let title = format_finding_title(finding);
    ReportItem::new(location, format!("{} [{title}] {}", finding.level, finding.message))
        .with_details(format_finding_details(finding))
}

fn build_size_item(size: &CodeSize) -> ReportItem {
    let files = format_count(size.files, "file");
    let lines = format_count(size.lines, "line");
    ReportItem::new(&size.name, format!("{files}, {lines}"))
}

fn build_import_item(import: &ImportStep) -> ReportItem {
    let note = if import.type_only { " (types only)" } else { "" };
    ReportItem::new(format!("{}:{}", import.path, import.line), format!("→ {}{note}", import.to))
}

fn build_cycle_item(paths: &[String]) -> ReportItem {
    let other_paths = &paths[1..];
    ReportItem::new(&paths[0], format!("and {}", format_count(other_paths.len(), "other file")))
        .with_details(truncate_details(other_paths.iter().cloned()))
}

fn build_symbol_item(symbol: &PublicSymbolChange) -> ReportItem {
    match (symbol.change, &symbol.before, &symbol.after) {
        (_, Some(before), Some(after)) => ReportItem::new(&symbol.id, "changed")
            .with_details(vec![format!("was {before}"), format!("now {after}")]),
        (SymbolChangeKind::Added, ..) => ReportItem::new(&symbol.id, "added"),
        _ => ReportItem::new(&symbol.id, "removed"),
    }
}

fn build_command_item(command: &str) -> ReportItem {
    if command.chars().count() <= MAX_COMMAND_CHARS {
        return ReportItem::from_label(command);
    }
    ReportItem::new("taskpack impact --tests --since REV", "prints a command too long to list here")
}

/// Returns the number of findings of each severity, such as `2 errors, 1 warning`.
fn format_finding_counts(response: &ScanResponse) -> String {
    if response.findings.is_empty() {
        let has_baseline = response.known > 0 || response.change.is_some();
        return if has_baseline { "No new findings" } else { "No findings" }.to_owned();
    }
    let counts: Vec<String> = response
        .findings
        .chunk_by(|a, b| a.level == b.level)
        .map(|findings| format_count(findings.len(), &findings[0].level.to_string()))
        .collect();
    counts.join(", ")
}

/// Returns the sentence that states how many of the configured rules were checked.
fn format_rule_counts(response: &ScanResponse) -> String {
    if response.rules == 0 {
        return "There are no rules; `taskpack scan --suggest` proposes layers.".to_owned();
    }
    let rules = format_count(response.rules, "rule");
    if response.rules_skipped == 0 {
        return format!("Checked {rules}.");
    }
    let checked_count = response.rules - response.rules_skipped;
    format!("Checked {checked_count} of {rules}; `unused` needs a full checkout.")
}

/// Formats at most [`MAX_DETAIL_LINES`] of `steps` as detail lines that start with `prefix`.
fn format_steps(prefix: &str, steps: &[ImportStep]) -> Vec<String> {
    truncate_details(
        steps.iter().map(|step| format!("{prefix} {}:{} → {}", step.path, step.line, step.to)),
    )
}

/// Returns the first [`MAX_DETAIL_LINES`] of `lines`, followed by the number of omitted lines.
fn truncate_details(lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let omitted_count = lines.len().saturating_sub(MAX_DETAIL_LINES);
    let mut details: Vec<String> = lines.take(MAX_DETAIL_LINES).collect();
    if omitted_count > 0 {
        details.push(format!("and {omitted_count} more"));
    }
    details
}
