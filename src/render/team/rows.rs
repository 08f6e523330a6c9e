//! Renders tasks, handoffs, teams, agents, sessions and worktrees as one line each.

use serde::Serialize;

use crate::render::elements::format_section;
use crate::session::SessionView;
use crate::store::records::{Priority, TaskStatus};
use crate::task::{AgentView, HandoffView, TaskView, TeamView, WorktreeView, format_recipient};
use crate::text::print::{LOCATION, apply_style, sanitize_line};
use crate::text::summary::truncate_summary;

/// A record that is rendered as one line in list responses and write responses.
pub trait ListRow: Serialize {
    /// The plural name of the record's kind.
    const PLURAL_NAME: &str;

    /// Returns the line `id (labels) text`, including its newline.
    fn render_row(&self) -> String;
}

impl ListRow for TaskView {
    const PLURAL_NAME: &str = "tasks";

    fn render_row(&self) -> String {
        let mut labels = vec![format_task_status(self.status)];
        if self.priority != Priority::Normal {
            labels.push(self.priority.to_string());
        }
        labels.extend(self.owner.clone());
        if self.stale {
            labels.push("stale".to_owned());
        }
        if let (Some(role), None) = (&self.role, &self.owner) {
            labels.push(format!("for {role}"));
        }
        if !self.waits_for.is_empty() {
            labels.push(format!("waits for {}", self.waits_for.join(" ")));
        }
        labels.extend(self.branch.as_ref().map(|branch| format!("on {branch}")));
        labels.extend(self.origin.as_deref().map(format_origin_label));
        format_row(&self.id, &labels, &self.title)
    }
}

impl ListRow for HandoffView {
    const PLURAL_NAME: &str = "handoffs";

    fn render_row(&self) -> String {
        let recipient = format_recipient(self.to.as_deref(), self.role.as_deref());
        let mut labels = vec![self.status.to_string()];
        labels.extend(self.task.clone());
        labels.push(format!("{} to {recipient}", self.from));
        labels.extend(self.origin.as_deref().map(format_origin_label));
        format_row(&self.id, &labels, &self.summary)
    }
}

impl ListRow for TeamView {
    const PLURAL_NAME: &str = "teams";

    fn render_row(&self) -> String {
        let mut members = Vec::new();
        for member in &self.members {
            members.push(match &member.role {
                Some(role) => format!("{} as {role}", member.name),
                None => member.name.clone(),
            });
        }
        let lead_label = self.lead.as_ref().map(|lead| format!("led by {lead}"));
        format_row(&self.id, lead_label.as_slice(), &members.join(", "))
    }
}

impl ListRow for AgentView {
    const PLURAL_NAME: &str = "agents";

    fn render_row(&self) -> String {
        let mut labels = self.roles.clone();
        labels.extend(self.teams.iter().map(|team| format!("in {team}")));
        let tasks =
            if self.tasks.is_empty() { "no task".to_owned() } else { self.tasks.join(", ") };
        format_row(&self.id, &labels, &format!("on {tasks}"))
    }
}

impl ListRow for SessionView {
    const PLURAL_NAME: &str = "sessions";

    fn render_row(&self) -> String {
        let mut labels =
            vec![self.status.to_string(), self.agent.clone(), self.last_active.clone()];
        labels.extend(self.task.clone());
        format_row(&self.id, &labels, &self.summary)
    }
}

impl ListRow for WorktreeView {
    const PLURAL_NAME: &str = "worktrees";

    fn render_row(&self) -> String {
        let mut labels = Vec::from_iter(self.task.clone());
        labels.extend(self.branch.as_ref().map(|branch| format!("on {branch}")));
        format_row(&self.id, &labels, &self.path)
    }
}

/// Renders `rows` as a list under `heading`. Returns an empty string if `rows` is empty.
pub fn render_rows<T: ListRow>(heading: &str, rows: &[T]) -> String {
    format_section(heading, rows.iter().map(|row| format!("- {}", row.render_row())))
}

/// Renders an indented `name: value` line for each of `details` whose value is not empty.
pub fn render_details<const N: usize>(details: [(&str, Option<String>); N]) -> String {
    let mut text = String::new();
    for (name, value) in details {
        if let Some(value) = value
            && !value.is_empty()
        {
            text += &format!("  {name}: {}\n", sanitize_line(&value));
        }
    }
    text
}

/// Returns a copy of `text` for a detail line if `text` is too long for a row, and otherwise
/// `None`.
pub(super) fn clone_text_if_truncated(text: &str) -> Option<String> {
    (truncate_summary(text) != text).then(|| text.to_owned())
}

/// Formats `status` with spaces, such as `in progress`.
pub(super) fn format_task_status(status: TaskStatus) -> String {
    status.to_string().replace('_', " ")
}

fn format_origin_label(origin: &str) -> String {
    format!("quoted from {origin}")
}

fn format_row(id: &str, labels: &[String], text: &str) -> String {
    let labels = labels.join(", ");
    let labels = if labels.is_empty() { labels } else { format!(" ({labels})") };
    let description = format!("{labels} {}", truncate_summary(text));
    let id = apply_style(LOCATION, sanitize_line(id));
    format!("{id}{}\n", sanitize_line(description.trim_end()))
}
