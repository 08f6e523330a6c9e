//! Formats the results of the `memory` commands, and the records in a pack.

use serde_json::Value;

use super::record::{render_record, render_record_section};
use super::session::render_handoff_section;
use super::write::render_dry_run_prefix;
use crate::memory::PackMemory;
use crate::ops::Response;
use crate::ops::continuity::{ListMemoryResponse, PruneStoreResponse, ShowMemoryResponse};
use crate::text::print::{format_count, sanitize_line};

/// The stored fields that `memory show` omits: internal fields, and fields that the record's list
/// entry already displays.
const SKIPPED_FIELDS: [&str; 19] = [
    "anchors",
    "attempts",
    "command",
    "deselected_count",
    "fix",
    "goal",
    "is_gap",
    "message",
    "occurrences",
    "proof",
    "resolution",
    "skipped_beside",
    "status",
    "subject",
    "summary",
    "text",
    "title",
    "type",
    "why",
];

/// Formats the records of a pack as Markdown sections.
pub fn render_pack_memory(memory: &PackMemory) -> String {
    [
        render_handoff_section(&memory.handoffs),
        render_record_section("Known failures", &memory.failures),
        render_record_section("Past strategies", &memory.strategies),
        render_record_section("Decisions", &memory.decisions),
        render_record_section("Open work", memory.work.as_deref().unwrap_or_default()),
    ]
    .concat()
}

impl Response for PackMemory {
    fn format_text(&self) -> String {
        render_pack_memory(self)
    }
}

impl Response for ListMemoryResponse {
    fn format_text(&self) -> String {
        let entries: String = self.items.iter().map(render_record).collect();
        match self.omitted {
            0 if entries.is_empty() => "No records.\n".to_owned(),
            0 => entries,
            count => format!("{entries}At least {count} more; --all lists them.\n"),
        }
    }
}

impl Response for ShowMemoryResponse {
    fn format_text(&self) -> String {
        if let Some(diff) = &self.diff {
            return diff.lines().map(|line| format!("{}\n", sanitize_line(line))).collect();
        }

        let mut output = render_record(&self.item);
        for (name, value) in self.fields.as_object().into_iter().flatten() {
            let text = format_field_value(value);
            if !SKIPPED_FIELDS.contains(&name.as_str()) && !text.is_empty() {
                output += &format!("  {}: {}\n", name.replace('_', " "), sanitize_line(&text));
            }
        }
        let written = format!("by {} at {:.0}, on {}", self.agent, self.created, self.written_on);
        output + &format!("  written: {}\n", sanitize_line(&written))
    }
}

/// Formats the stored field `value` as one line. An anchor, identified by its `sketch` key, is
/// formatted as its target.
fn format_field_value(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(elements) => join_field_values(elements, ", "),
        Value::Object(fields) if fields.contains_key("sketch") => {
            join_field_values([&value["path"], &value["symbol"]], "::")
        }
        Value::Object(fields) => join_field_values(fields.values(), "; "),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}

/// Formats `values` and joins the non-empty results with `separator`.
fn join_field_values<'a>(values: impl IntoIterator<Item = &'a Value>, separator: &str) -> String {
    let texts = values.into_iter().map(format_field_value).filter(|text| !text.is_empty());
    Vec::from_iter(texts).join(separator)
}

impl Response for PruneStoreResponse {
    fn format_text(&self) -> String {
        format!(
            "{}Deleted {} and {}.\n",
            render_dry_run_prefix(self.dry_run),
            format_count(self.steps, "activity log row"),
            format_count(self.attachments, "attachment")
        )
    }
}
