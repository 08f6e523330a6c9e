//! Formats the response of `graph path`.

use std::fmt::Write;

use super::rows::{RAISE_BUDGET_HINT, format_neighbor_row, format_node_location, write_note};
use crate::ops::Response;
use crate::ops::graph::FindPathResponse;
use crate::text::print::sanitize_line;

impl Response for FindPathResponse {
    fn format_text(&self) -> String {
        if self.is_negative() {
            let from = sanitize_line(&self.from.id);
            let to = sanitize_line(&self.to.id);
            let note = if self.only_reversed { " A reverse path exists." } else { "" };
            return format!("No known path from {from} to {to}.{note}\n");
        }

        let mut output = format_node_location(&self.from, None) + "\n";
        for step in &self.steps {
            let _ = writeln!(output, "  → {}", format_neighbor_row(&step.neighbor));
        }
        if self.omitted > 0 {
            write_note(&mut output, &format!("  {} more; {RAISE_BUDGET_HINT}.", self.omitted));
        }
        output
    }

    fn is_negative(&self) -> bool {
        self.steps.is_empty() && self.omitted == 0
    }
}
