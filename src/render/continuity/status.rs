//! Formats the result of `status`.

use super::record::{render_record, render_record_section};
use super::session::{render_handoff_section, render_session};
use crate::memory::RecordList;
use crate::ops::Response;
use crate::render::elements::{format_bullet, format_section};
use crate::render::team::{ListRow, render_rows};
use crate::session::{SessionView, StatusResponse};
use crate::store::RecordKind;
use crate::text::print::sanitize_line;

impl Response for StatusResponse {
    fn format_text(&self) -> String {
        let task = match &self.task {
            Some(task) => task.render_row(),
            None => "No task; `taskpack resume --task GOAL` starts one.\n".to_owned(),
        };
        let warnings = self.warnings.iter().map(|warning| format_bullet(warning.to_string()));
        [
            render_header(self),
            task,
            render_handoff_section(&self.handoffs),
            render_record_list("Open notes", &self.notes, RecordKind::Note),
            render_record_list("Open failures", &self.failures, RecordKind::Failure),
            render_record_section("Last checkpoint", self.checkpoint.as_slice()),
            format_section("Open sessions", self.sessions.iter().map(render_open_session)),
            render_rows("Other tasks", &self.other_tasks),
            format_section("Warnings", warnings),
        ]
        .concat()
    }
}

/// Formats the agent, the branch, and either the session or the requested time.
fn render_header(status: &StatusResponse) -> String {
    let caller = match &status.branch {
        Some(branch) => format!("{} on {branch}", status.agent),
        None => status.agent.clone(),
    };
    let scope = match (status.at, &status.session) {
        (Some(time), _) => format!("as of {time:.0}"),
        (None, Some(session_id)) => format!("session {session_id}"),
        (None, None) => "no session".to_owned(),
    };
    format!("{}, {scope}\n", sanitize_line(&caller))
}

/// Formats `list` under `heading`, with the command that lists the omitted records of `kind`.
fn render_record_list(heading: &str, list: &RecordList, kind: RecordKind) -> String {
    let mut entries: Vec<_> = list.items.iter().map(render_record).collect();
    if list.omitted > 0 {
        entries.push(format!("- {} more: `taskpack memory list --kind {kind}`\n", list.omitted));
    }
    format_section(heading, entries)
}

fn render_open_session(session: &SessionView) -> String {
    let task = session.task.as_deref().unwrap_or("no task");
    render_session(session, &format!("{} on {task}", session.status))
}
