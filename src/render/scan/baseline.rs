//! Formats the response of `scan --update-baseline`.

use crate::ops::Response;
use crate::ops::scan::UpdateBaselineResponse;
use crate::text::print::{format_count, sanitize_line};

impl Response for UpdateBaselineResponse {
    fn format_text(&self) -> String {
        let path = sanitize_line(&self.path);
        let verb = if self.dry_run { "would have" } else { "has" };
        let lines = format_count(self.entries, "line");
        let added_count = self.added.len();
        let removed_count = self.removed.len();
        format!("{path} {verb} {lines}: {added_count} added, {removed_count} removed.\n")
    }
}
