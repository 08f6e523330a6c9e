//! Renders `team context`.

use super::rows::format_task_status;
use super::{render_pending_handoff, render_rows};
use crate::ops::Response;
use crate::ops::team::TeamContextResponse;
use crate::render::continuity::render_record;
use crate::render::elements::{format_omitted_counts, format_section};
use crate::text::print::{HEADING, apply_style, sanitize_line};

impl Response for TeamContextResponse {
    fn format_text(&self) -> String {
        let overview = &self.overview;
        let heading = match &overview.member {
            Some(member) => format!("# Context for {}", sanitize_line(&member.id)),
            None => "# Team context".to_owned(),
        };
        let counts: Vec<_> = overview
            .counts
            .iter()
            .map(|(status, count)| format!("{count} {}", format_task_status(*status)))
            .collect();
        let counts = if counts.is_empty() { "none".to_owned() } else { counts.join(", ") };

        let mut text = format!("{}\nTasks: {counts}\n", apply_style(HEADING, heading));
        text += &render_rows("Teams", &overview.teams);
        text += &render_rows("Agents", &overview.agents);
        text += &format_section("Handoffs", overview.handoffs.iter().map(render_pending_handoff));
        text += &render_rows("Active", &overview.active);
        text += &render_rows("Blocked", &overview.blocked);
        text += &render_rows("Ready", &overview.ready);
        text += &format_section("Notes", overview.notes.iter().map(render_record));
        text += &format_section("Open failures", overview.failures.iter().map(render_record));
        text += &format_section("Decisions", overview.decisions.iter().map(render_record));
        text += &format_omitted_counts(&overview.omitted, "task list");
        text
    }
}
