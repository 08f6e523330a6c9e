//! Renders `task show`, and `task tree` as an outline or a Mermaid flowchart.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use serde::{Serialize, Serializer};

use super::rows::{clone_text_if_truncated, format_task_status};
use super::{ListRow, render_details, render_rows};
use crate::ops::Response;
use crate::ops::team::{ShowTaskResponse, TaskTreeResponse};
use crate::render::continuity::{render_record, render_session, render_session_outcome};
use crate::render::elements::{format_bullet, format_mermaid_label, format_section};
use crate::store::LinkKind;
use crate::store::records::TaskStatus;
use crate::task::{TaskDiagram, TaskDiagramEdge};

/// The maximum indentation level of a task in the outline.
const MAX_INDENT_DEPTH: usize = 20;
const NODE_TEXT_COLOR: &str = "#0f172a";

impl Response for ShowTaskResponse {
    fn format_text(&self) -> String {
        let task = &self.task;
        let mut text = task.render_row();
        text += &render_details([
            ("goal", clone_text_if_truncated(&task.title)),
            ("description", Some(self.description.clone())),
            ("parent", task.parent.clone()),
            ("team", task.team.clone()),
            ("role", task.role.clone()),
            ("scope", Some(self.scope.join(", "))),
            ("worktree", task.worktree.clone()),
        ]);

        text += &render_rows("Depends on", &self.depends_on);
        text += &render_rows("Related", &self.related);
        text += &render_rows("Subtasks", &self.subtasks);
        text += &render_rows("Blocks", &self.blocks);
        text += &render_rows("Handoffs", &self.handoffs);
        text += &format_section("Open notes", self.notes.iter().map(render_record));
        text += &format_section("Open failures", self.failures.iter().map(render_record));
        text += &format_section("Checkpoints", self.checkpoints.iter().map(render_record));

        let sessions = self
            .sessions
            .iter()
            .map(|session| render_session(session, &render_session_outcome(session)));
        text += &format_section("Sessions", sessions);
        let warnings = self.warnings.iter().map(|warning| format_bullet(warning.to_string()));
        text += &format_section("Warnings", warnings);
        text
    }
}

impl Response for TaskTreeResponse {
    fn format_text(&self) -> String {
        if let Some(diagram) = &self.mermaid {
            return diagram.to_string();
        }
        if self.items.is_empty() {
            return "No tasks.\n".to_owned();
        }
        let mut text = String::new();
        for node in &self.items {
            text += &"  ".repeat(node.depth.min(MAX_INDENT_DEPTH));
            text += &node.task.render_row();
        }
        text
    }
}

/// Writes a Mermaid flowchart in which each arrow points from a dependency to its dependent.
impl Display for TaskDiagram {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "flowchart LR")?;
        for (index, task) in self.tasks.iter().enumerate() {
            let mut state = format!("{} {}", task.id, format_task_status(task.status));
            if let Some(owner) = &task.owner {
                state += &format!(" - {owner}");
            }
            let title = format_mermaid_label(&task.title);
            let state = format_mermaid_label(&state);
            writeln!(formatter, "  t{index}[\"{title}<br>{state}\"]:::{}", task.status)?;
        }

        for TaskDiagramEdge { dependency_index, dependent_index, kind } in &self.edges {
            let arrow = get_arrow(*kind);
            writeln!(formatter, "  t{dependency_index} {arrow} t{dependent_index}")?;
        }

        let statuses: BTreeSet<_> = self.tasks.iter().map(|task| task.status).collect();
        for status in statuses {
            let fill_color = get_fill_color(status);
            writeln!(formatter, "  classDef {status} fill:{fill_color},color:{NODE_TEXT_COLOR}")?;
        }
        Ok(())
    }
}

impl Serialize for TaskDiagram {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

fn get_arrow(kind: LinkKind) -> &'static str {
    match kind {
        LinkKind::Blocking => "-->",
        LinkKind::Informational => "-.->",
        LinkKind::Subtask => "--o",
    }
}

fn get_fill_color(status: TaskStatus) -> &'static str {
    match status {
        TaskStatus::Ready => "#dbeafe",
        TaskStatus::InProgress | TaskStatus::Review => "#fef3c7",
        TaskStatus::Blocked => "#fee2e2",
        TaskStatus::Completed => "#dcfce7",
        TaskStatus::Planned | TaskStatus::Cancelled => "#f1f5f9",
    }
}
