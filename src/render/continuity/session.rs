//! Formats sessions, their contracts and their audits.

use crate::ops::Response;
use crate::ops::continuity::{AbandonSessionsResponse, RecordFileAccessResponse};
use crate::render::elements::format_section;
use crate::render::team::render_pending_handoff;
use crate::session::SessionView;
use crate::store::records::{AuditClause, AuditFinding, AuditVerdict};
use crate::task::PendingHandoff;
use crate::text::print::sanitize_line;

/// Formats `session` as a list entry whose first line ends with `state`.
pub fn render_session(session: &SessionView, state: &str) -> String {
    let SessionView { id, agent, last_active, .. } = session;
    let origin = session.origin.as_ref().map_or_default(|clone| format!(", quoted from {clone}"));
    let mut lines = vec![format!("- {id} ({agent}, {last_active}{origin}) {state}")];
    for (label, entries) in [("changed", &session.changed), ("ran", &session.commands)] {
        if !entries.is_empty() {
            lines.push(format!("  {label}: {}", entries.join(", ")));
        }
    }
    lines.iter().map(|line| format!("{}\n", sanitize_line(line))).collect()
}

/// Formats the outcome and the summary of `session`, or the session status if there is no outcome.
pub fn render_session_outcome(session: &SessionView) -> String {
    match session.outcome {
        Some(outcome) => format!("{outcome}: {}", session.summary),
        None => session.status.to_string(),
    }
}

/// Formats the section that lists the pending `handoffs` addressed to the caller.
pub(super) fn render_handoff_section(handoffs: &[PendingHandoff]) -> String {
    format_section("Handoffs to you", handoffs.iter().map(render_pending_handoff))
}

/// Formats `finding` as one line, without a newline.
pub(super) fn format_audit_finding(finding: &AuditFinding) -> String {
    let clause = match finding.clause {
        AuditClause::FirstAction => "first action",
        AuditClause::Scope => "scope",
        AuditClause::Validation => "validation",
        AuditClause::Fit => "entry point changed",
    };
    let verdict = match finding.verdict {
        AuditVerdict::Kept => "met",
        AuditVerdict::Gap => "not met",
        AuditVerdict::Unknown => "unknown",
    };
    format!("{clause} ({verdict}): {}", finding.detail)
}

impl Response for AbandonSessionsResponse {
    fn format_text(&self) -> String {
        let session_ids = self.abandoned.iter();
        session_ids.map(|id| format!("{id} was closed without being finalized.\n")).collect()
    }
}

impl Response for RecordFileAccessResponse {
    fn format_text(&self) -> String {
        let paths = self.out_of_scope.iter().map(|path| sanitize_line(path));
        paths.map(|path| format!("{path} is outside the expected scope.\n")).collect()
    }
}
