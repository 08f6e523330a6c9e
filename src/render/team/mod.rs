//! Renders the responses of `ops::team`, and the task and handoff rows that other responses share.

mod handoff;
mod log;
mod rows;
mod stats;
mod task;
mod team_context;

pub use self::handoff::render_pending_handoff;
use self::rows::render_details;
pub use self::rows::{ListRow, render_rows};
use super::continuity::render_dry_run_prefix;
use crate::ops::Response;
use crate::ops::team::{ChangeResponse, ListResponse};
use crate::text::print::sanitize_line;

impl<T: ListRow> Response for ListResponse<T> {
    fn format_text(&self) -> String {
        if self.items.is_empty() && self.omitted == 0 {
            return format!("No {}.\n", T::PLURAL_NAME);
        }
        let mut text: String = self.items.iter().map(ListRow::render_row).collect();
        if self.omitted > 0 {
            text += &format!("{} more; --all lists them.\n", self.omitted);
        }
        text
    }
}

impl<T: ListRow> Response for ChangeResponse<T> {
    fn format_text(&self) -> String {
        let mut text = render_dry_run_prefix(self.dry_run).to_string();
        text += &sanitize_line(&self.message.to_string());
        if self.forced {
            text += " by force";
        }
        match &self.record {
            Some(record) => text += &format!(": {}", record.render_row()),
            None => text += ".\n",
        }

        for task in &self.readied {
            text += &format!("Now ready: {}", task.render_row());
        }
        for warning in &self.warnings {
            text += &format!("Warning: {}.\n", sanitize_line(&warning.to_string()));
        }
        text
    }

    fn is_negative(&self) -> bool {
        self.record.is_none()
    }
}
