//! Formats the response of `export`, `import` and `sync` as text.

use crate::ops::Response;
use crate::ops::transfer::{TransferCounts, TransferResponse};
use crate::text::print::{format_count, sanitize_line};

impl Response for TransferResponse {
    fn format_text(&self) -> String {
        let location = &self.location;
        let mut lines = Vec::new();
        if let Some(counts) = &self.received {
            let verb = if self.dry_run { "Would receive" } else { "Received" };
            lines.push(format!("{verb} {} from {location}", format_transfer_counts(counts)));
        }
        if let Some(counts) = &self.sent {
            let verb = if self.dry_run { "Would send" } else { "Sent" };
            lines.push(format!("{verb} {} to {location}", format_transfer_counts(counts)));
        }
        if !self.erased.is_empty() {
            let verb = if self.dry_run { "With --yes, would erase" } else { "Erased" };
            lines.push(format!(
                "{verb} records that another clone forgot: {}",
                self.erased.join(", ")
            ));
        }
        for (description, count) in &self.skipped {
            lines.push(format!("Skipped: {description} ({count})"));
        }
        lines.iter().map(|line| format!("{}\n", sanitize_line(line))).collect()
    }
}

fn format_transfer_counts(counts: &TransferCounts) -> String {
    if counts.events == 0 {
        return "no new events".to_owned();
    }
    let records: Vec<String> =
        counts.records.iter().map(|(kind, count)| format!("{kind}: {count}")).collect();
    format!("{} ({})", format_count(counts.events, "event"), records.join(", "))
}
