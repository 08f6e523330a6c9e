//! Formats the result of `finalize`.

use super::session::format_audit_finding;
use super::write::render_dry_run_prefix;
use crate::ops::Response;
use crate::render::elements::{format_bullet, format_section};
use crate::render::team::ListRow;
use crate::session::FinalizeResponse;
use crate::text::print::sanitize_line;
use crate::text::summary::{truncate_list, truncate_summary};

const MAX_LISTED_ENTRIES: usize = 8;

impl Response for FinalizeResponse {
    fn format_text(&self) -> String {
        let prefix = render_dry_run_prefix(self.dry_run);
        let mut output = format!("{prefix}{}: finalized as {}\n", self.id, self.status);
        if let Some(task_id) = &self.task {
            output += &format!("{task_id}: {}\n", format_task_state(self));
        }
        for task in &self.readied {
            output += &format!("Now ready: {}", task.render_row());
        }
        if let Some(strategy_id) = &self.strategy {
            let status = if self.verified { "verified" } else { "unverified" };
            output += &format!("{strategy_id}: saved as a strategy, {status}\n");
        }
        for (label, entries) in [("Changed", &self.changed), ("Ran", &self.commands)] {
            if !entries.is_empty() {
                let listed = truncate_list(entries, MAX_LISTED_ENTRIES).join(", ");
                output += &format!("{label}: {}\n", sanitize_line(&listed));
            }
        }

        let findings = self.audit.iter().map(format_audit_finding);
        let findings = findings.map(|finding| format_bullet(truncate_summary(&finding)));
        let warnings = self.warnings.iter().map(|warning| format_bullet(warning.to_string()));
        output + &format_section("Contract", findings) + &format_section("Warnings", warnings)
    }
}

fn format_task_state(response: &FinalizeResponse) -> String {
    match &response.held {
        Some(reason) => format!("not completed: {}", sanitize_line(reason)),
        None if response.completed => "completed".to_owned(),
        None => "left open for the next session".to_owned(),
    }
}
