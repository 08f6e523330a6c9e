//! Renders handoffs with their work state.

use super::rows::clone_text_if_truncated;
use super::{ListRow, render_details, render_rows};
use crate::ops::Response;
use crate::ops::team::ShowHandoffResponse;
use crate::render::continuity::render_record;
use crate::render::elements::format_section;
use crate::task::PendingHandoff;

/// Renders `pending` as a list entry. If the handoff is addressed to the caller, the entry includes
/// the command that accepts the handoff.
pub fn render_pending_handoff(pending: &PendingHandoff) -> String {
    let answer_hint = pending
        .is_addressed_to_caller
        .then(|| format!("`taskpack handoff accept {}`, or `reject`", pending.handoff.id));
    let details = render_details([
        ("goal", pending.goal.clone()),
        ("on", pending.branch.clone()),
        ("changed", Some(pending.changed.join(", "))),
        ("work state", Some(pending.work.join("; "))),
        ("answer", answer_hint),
    ]);
    format!("- {}{details}", pending.handoff.render_row())
}

impl Response for ShowHandoffResponse {
    fn format_text(&self) -> String {
        let mut text = self.handoff.render_row();
        text += &render_details([
            ("summary", clone_text_if_truncated(&self.handoff.summary)),
            ("on", self.branch.clone()),
            ("at", self.commit.as_ref().map(|commit| format!("{commit:.10}"))),
            ("changed", Some(self.changed.join(", "))),
            ("answered by", self.answered_by.clone()),
            ("why", Some(self.reason.clone())),
        ]);
        text += &render_rows("Task", self.current.as_slice());
        text += &format_section("Open notes", self.notes.iter().map(render_record));
        text += &format_section("Open failures", self.failures.iter().map(render_record));
        text
    }
}
