//! The response to `init` and `uninstall`, and its text format.

use std::fmt::Write;

use serde::Serialize;

use crate::ops::Response;
use crate::text::print::sanitize_line;

/// The agents and files that `init` or `uninstall` affected.
#[derive(Serialize)]
pub struct InstallResponse {
    pub(super) agents: Vec<&'static str>,
    pub(super) changes: Vec<FileChange>,
    pub(super) notes: Vec<String>,
    pub(super) dry_run: bool,
}

#[derive(Serialize)]
pub struct FileChange {
    pub path: String,
    pub action: FileAction,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileAction {
    Created,
    Updated,
    Removed,
}

impl FileAction {
    fn as_str(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Updated => "updated",
            Self::Removed => "removed",
        }
    }
}

impl Response for InstallResponse {
    fn format_text(&self) -> String {
        let mut output = String::new();
        if !self.agents.is_empty() {
            let _ = writeln!(output, "Agents: {}", self.agents.join(", "));
        }
        for FileChange { path, action } in &self.changes {
            let _ = writeln!(output, "{:<8} {}", action.as_str(), sanitize_line(path));
        }
        if self.changes.is_empty() {
            output += "Nothing to change.\n";
        } else if self.dry_run {
            output += "Dry run; nothing was changed.\n";
        }
        for note in &self.notes {
            let _ = writeln!(output, "Note: {}.", sanitize_line(note));
        }
        output
    }
}
