//! Formats the brief of `resume`.

use super::record::{render_record, render_record_section};
use super::session::{render_handoff_section, render_session, render_session_outcome};
use crate::ops::Response;
use crate::render::elements::{format_bullet, format_omitted_counts, format_section};
use crate::render::team::{ListRow, render_rows};
use crate::search::SymbolInfo;
use crate::session::Brief;
use crate::store::records::Contract;
use crate::text::print::{HEADING, apply_style, format_code_span, sanitize_line};

impl Response for Brief {
    fn format_text(&self) -> String {
        [
            render_header(self),
            render_handoff_section(&self.handoffs),
            render_previous_sessions(self),
            render_changes(self),
            render_record_section("Open notes", &self.work),
            render_record_section("Open failures", &self.failures),
            render_record_section("Dead ends", &self.dead_ends),
            render_record_section("Decisions", &self.decisions),
            render_record_section("Related", &self.related),
            format_section("Entry points", self.entry_points.iter().map(render_entry_point)),
            format_section("TODO comments", self.todos.iter().map(format_bullet)),
            self.contract.as_ref().map_or_default(render_contract),
            render_rows("Other tasks", &self.other_tasks),
            format_omitted_counts(&self.omitted, "view"),
        ]
        .concat()
    }

    fn is_negative(&self) -> bool {
        self.refused
    }
}

/// Formats the title, the task, the next action and the warnings of `brief`.
fn render_header(brief: &Brief) -> String {
    let title = match &brief.session {
        Some(session_id) => format!("# Session {session_id}"),
        None => "# Brief".to_owned(),
    };
    let mut output = apply_style(HEADING, title) + "\n";
    match &brief.task {
        Some(task) => output += &format!("Task: {}", task.render_row()),
        None => output += "Task: none; `taskpack resume --task GOAL` starts one\n",
    }
    if let Some(action) = &brief.next_action {
        output += &format!("Next: {}\n", sanitize_line(action));
    }
    for warning in &brief.warnings {
        output += &format!("Note: {}.\n", sanitize_line(&warning.to_string()));
    }
    output
}

fn render_previous_sessions(brief: &Brief) -> String {
    let mut entries = Vec::new();
    if let Some(session) = &brief.unfinalized {
        let state = if brief.session.as_ref() == Some(&session.id) {
            "was never finalized, and is resumed"
        } else {
            "was never finalized"
        };
        entries.push(render_session(session, state));
    }
    if let Some(session) = &brief.last_session {
        entries.push(render_session(session, &render_session_outcome(session)));
    }
    entries.extend(brief.checkpoint.iter().map(render_record));
    format_section("Previous work", entries)
}

fn render_changes(brief: &Brief) -> String {
    let mut entries: Vec<_> = brief.commits.iter().map(format_bullet).collect();
    if !brief.changed.is_empty() {
        entries.push(format_bullet(format!("files: {}", brief.changed.join(", "))));
    }
    format_section("Changed since", entries)
}

fn render_entry_point(symbol: &SymbolInfo) -> String {
    format_bullet(format!("{}:{} {}", symbol.path, symbol.start_line, symbol.qualified_name()))
}

fn render_contract(contract: &Contract) -> String {
    let mut clauses = Vec::new();
    if let Some(entry_point) = contract.entry_points.first() {
        clauses.push(format!("start: {entry_point}"));
    }
    if !contract.scope.is_empty() {
        clauses.push(format!("scope: {}, with tests and docs", contract.scope.join(", ")));
    }
    if let Some(command) = &contract.validate {
        clauses.push(format!("validate: {}", format_code_span(command)));
    }
    format_section("Contract", clauses.iter().map(format_bullet))
}
