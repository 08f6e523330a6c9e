//! Formats one record of any kind as a list entry.

use crate::memory::{Freshness, RecordStatus, RecordView};
use crate::render::elements::format_section;
use crate::store::RecordKind;
use crate::store::records::{DecisionStatus, NoteStatus, SessionStatus};
use crate::text::print::{DIMMED, LOCATION, apply_style, sanitize_line};

/// The prefix printed before the code locations that the previous fix of a failure changed.
pub(super) const PREVIOUS_FIX_LABEL: &str = "fixed before by changing";

/// Formats `record` as a list entry with indented details and a trailing newline.
pub fn render_record(record: &RecordView) -> String {
    render_record_with_fix_label(record, PREVIOUS_FIX_LABEL)
}

/// Formats `record` like [`render_record`], with `fix_label` before the fix of a failure.
pub(super) fn render_record_with_fix_label(record: &RecordView, fix_label: &'static str) -> String {
    let mut labels = list_labels(record).join(", ");
    if !labels.is_empty() {
        labels = format!(" ({})", sanitize_line(&labels));
    }
    let mut output = format!(
        "- {}{} {}\n",
        apply_style(LOCATION, &record.id),
        apply_style(DIMMED, labels),
        sanitize_line(&record.text)
    );
    for (label, value) in list_details(record, fix_label) {
        output += &format!("  {label}: {}\n", sanitize_line(&value));
    }
    output
}

/// Formats `records` under `heading`. Returns an empty string if there is no record.
pub(super) fn render_record_section(heading: &str, records: &[RecordView]) -> String {
    format_section(heading, records.iter().map(render_record))
}

/// Returns the status, freshness and origin labels of `record`.
pub(super) fn list_labels(record: &RecordView) -> Vec<String> {
    let mut labels = Vec::new();
    if let Some(status) = record.status
        && !is_default_status(status)
    {
        labels.push(status.to_string().replace('_', " "));
    }
    if let Some(count @ 2..) = record.occurrences {
        labels.push(format!("seen {count} times"));
    }
    if let Some(freshness) = record.freshness
        && !(record.about.is_empty() && record.fix.is_empty())
    {
        labels.push(format_freshness(freshness).to_owned());
    }
    if let Some(branch) = &record.branch {
        labels.push(format!("on {branch}, unmerged"));
    }
    if let Some(origin) = &record.origin {
        labels.push(format!("quoted from {origin}"));
    }
    labels
}

/// Returns the label and the value of each non-empty detail of `record`.
pub(super) fn list_details(
    record: &RecordView,
    fix_label: &'static str,
) -> Vec<(&'static str, String)> {
    let anchor_label = if record.kind == RecordKind::Strategy { "changed" } else { "at" };
    let command_label = if record.kind == RecordKind::Failure { "run" } else { "verified by" };
    let mut details = vec![
        ("why", record.why.clone().unwrap_or_default()),
        (anchor_label, record.about.join(", ")),
        (fix_label, record.fix.join(", ")),
        ("not fixed by changing", record.tried.join("; ")),
        (command_label, record.command.clone().unwrap_or_default()),
    ];
    details.retain(|(_, value)| !value.is_empty());
    details
}

/// Returns `true` if `status` is the default for its record kind, and therefore has no label.
fn is_default_status(status: RecordStatus) -> bool {
    matches!(
        status,
        RecordStatus::Note(NoteStatus::Open)
            | RecordStatus::Session(SessionStatus::Open)
            | RecordStatus::Decision(DecisionStatus::Active)
    )
}

fn format_freshness(freshness: Freshness) -> &'static str {
    match freshness {
        Freshness::Fresh => "code unchanged",
        Freshness::Moved => "code moved",
        Freshness::Unknown => "code unreadable",
        Freshness::Changed => "code changed",
        Freshness::Missing => "code missing",
    }
}
