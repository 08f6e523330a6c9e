//! Formats the report of `view` as Markdown with a Mermaid diagram.

use std::collections::BTreeMap;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::record::{PREVIOUS_FIX_LABEL, list_details, list_labels};
use super::session::format_audit_finding;
use crate::memory::{MemoryQuality, RecordView};
use crate::ops::Response;
use crate::ops::continuity::GenerateReportResponse;
use crate::render::elements::format_mermaid_label;
use crate::render::team::ListRow;
use crate::session::{REPORTED_KINDS, ReportedSession, StateReport, get_target_path};
use crate::store::RecordKind;
use crate::store::records::AuditVerdict;
use crate::text::print::{escape_markdown, format_code_block, format_count, strip_styles};
use crate::text::summary::truncate_summary;

/// The section heading for each record kind in [`REPORTED_KINDS`].
const SECTION_HEADINGS: [&str; REPORTED_KINDS.len()] =
    ["Tasks", "Open notes", "Failures", "Decisions", "Strategies"];

impl Serialize for GenerateReportResponse {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("ViewResponse", 2)?;
        fields.serialize_field("quality", &self.quality)?;
        fields.serialize_field("markdown", &self.format_text())?;
        fields.end()
    }
}

impl Response for GenerateReportResponse {
    fn format_text(&self) -> String {
        let report = &self.report;
        let mut output = format!("# Continuity\n\n{}", render_quality(&self.quality));
        output += &render_section("Map", &render_diagram(report));
        for (heading, kind) in SECTION_HEADINGS.into_iter().zip(REPORTED_KINDS) {
            output += &render_section(heading, &render_records(report, kind));
        }
        output += &render_section("Handoffs", &render_handoffs(report));
        let contracts: String = report.sessions.iter().filter_map(render_contract).collect();
        output + &render_section("Contracts", &contracts)
    }
}

fn render_section(heading: &str, body: &str) -> String {
    format!("\n## {heading}\n\n{}", if body.is_empty() { "None.\n" } else { body })
}

fn render_quality(quality: &MemoryQuality) -> String {
    let mut output = format!("Quality: {} of 100.\n\n", quality.score);
    for (label, record_ids) in [
        ("Stale", &quality.stale),
        ("Missing", &quality.missing),
        ("Unverified", &quality.unverified),
    ] {
        let listed = if record_ids.is_empty() { "none".to_owned() } else { record_ids.join(", ") };
        output += &format!("- {label}: {listed}\n");
    }
    output
}

/// Formats the records of `kind` in `report` as a list.
fn render_records(report: &StateReport, kind: RecordKind) -> String {
    let records = report.records.iter().filter(|record| record.kind == kind);
    let mut output: String = records.map(render_markdown_record).collect();
    if report.truncated_kinds.contains(&kind) {
        output += &format!("- Older records: `taskpack memory list --all --kind {kind}`\n");
    }
    output
}

fn render_markdown_record(record: &RecordView) -> String {
    let mut labels = list_labels(record).join(", ");
    if !labels.is_empty() {
        labels = format!(" ({})", escape_markdown(&labels));
    }
    let mut output = format!("- **{}**{labels} {}\n", record.id, escape_markdown(&record.text));
    for (label, value) in list_details(record, PREVIOUS_FIX_LABEL) {
        output += &format!("  - {label}: {}\n", escape_markdown(&value));
    }
    output
}

/// Formats the explicit handoffs in `report`, followed by the outcome of each session.
fn render_handoffs(report: &StateReport) -> String {
    let mut output = String::new();
    for handoff in &report.handoffs {
        let row = strip_styles(&handoff.render_row());
        output += &format!("- {}\n", escape_markdown(row.trim_end()));
    }
    output.extend(report.sessions.iter().map(render_session_outcome));
    output
}

fn render_session_outcome(reported: &ReportedSession) -> String {
    let session = &reported.session;
    let task = reported.task_id.as_ref().map_or_default(|task_id| format!(" on {task_id}"));
    let outcome = match session.outcome {
        Some(outcome) => format!("{outcome}: {}", truncate_summary(&session.summary)),
        None if session.status.is_unfinished() => "not yet finalized".to_owned(),
        None => "never finalized".to_owned(),
    };
    let description = format!("({}{task}) {outcome}", reported.agent);
    format!("- **{}** {}\n", reported.id, escape_markdown(&description))
}

/// Formats the contract and the audit of the `reported` session. Returns `None` if the session has
/// no contract.
fn render_contract(reported: &ReportedSession) -> Option<String> {
    let contract = reported.session.contract.as_ref()?;
    let audit = &reported.session.audit;
    let gap_count = audit.iter().filter(|finding| finding.verdict == AuditVerdict::Gap).count();
    let result =
        if audit.is_empty() { "not audited".to_owned() } else { format_count(gap_count, "gap") };

    let mut lines = Vec::new();
    if let Some(entry_point) = contract.entry_points.first() {
        lines.push(format!("start: {entry_point}"));
    }
    if !contract.scope.is_empty() {
        lines.push(format!("scope: {}", contract.scope.join(", ")));
    }
    if let Some(command) = &contract.validate {
        lines.push(format!("validate: {command}"));
    }
    lines.extend(audit.iter().map(format_audit_finding));

    let mut output = format!("- **{}** ({result})\n", reported.id);
    for line in lines {
        output += &format!("  - {}\n", escape_markdown(&line));
    }
    Some(output)
}

/// Formats a flowchart from the tasks to their records, and from the records to their files.
fn render_diagram(report: &StateReport) -> String {
    if report.diagram_nodes.is_empty() {
        return String::new();
    }
    let mut chart = FlowchartBuilder::default();
    for node in &report.diagram_nodes {
        let record = &report.records[node.record_index];
        let record_node = chart.add_node(&record.id, &record.text);
        if let Some((task_id, title)) = &node.task {
            let task_node = chart.add_node(task_id, title);
            chart.statements += &format!("  n{task_node} --> n{record_node}\n");
        }
        if let Some(target) = record.fix.first().or(record.about.first()) {
            let file_node = chart.add_node(get_target_path(target), "");
            chart.statements += &format!("  n{record_node} -.-> n{file_node}\n");
        }
    }
    format_code_block("mermaid", &format!("flowchart LR\n{}", chart.statements))
}

/// Accumulates the statements of a Mermaid flowchart, and numbers its nodes.
#[derive(Default)]
struct FlowchartBuilder<'a> {
    node_numbers: BTreeMap<&'a str, usize>,
    statements: String,
}

impl<'a> FlowchartBuilder<'a> {
    /// Returns the number of the node `key`. Declares the node with `description` if `key` is new.
    fn add_node(&mut self, key: &'a str, description: &str) -> usize {
        if let Some(&number) = self.node_numbers.get(key) {
            return number;
        }
        let number = self.node_numbers.len();
        self.node_numbers.insert(key, number);
        let label = format_mermaid_label(&format!("{key} {description}"));
        self.statements += &format!("  n{number}[\"{label}\"]\n");
        number
    }
}
