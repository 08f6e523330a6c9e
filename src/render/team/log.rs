//! Renders events, one line each.

use serde_json::Value;

use crate::ops::Response;
use crate::ops::team::ListEventsResponse;
use crate::store::EventAction;
use crate::task::EventLogEntry;
use crate::text::print::{DIMMED, LOCATION, apply_style, sanitize_line, truncate_chars};

const MAX_VALUE_CHARS: usize = 60;
const MAX_PATCH_CHARS: usize = 160;

impl Response for ListEventsResponse {
    fn format_text(&self) -> String {
        if self.items.is_empty() {
            return "No events.\n".to_owned();
        }
        let mut text: String = self.items.iter().map(EventLogEntry::format_text).collect();
        if let Some(cursor) = self.next {
            let option = if self.is_oldest_first { "after" } else { "before" };
            text += &format!("More events match; --{option} {cursor} lists the next page.\n");
        }
        text
    }
}

impl Response for EventLogEntry {
    fn format_text(&self) -> String {
        let patch = format_patch(self);
        let verb = match self.action {
            EventAction::Create => "created",
            EventAction::Change if patch.is_empty() && !self.set.is_null() => "touched",
            EventAction::Change => "changed",
            EventAction::Forget => "forgot",
        };
        let forced_label = if self.forced { " (forced)" } else { "" };
        let lost_label = if self.lost { " (lost a merge conflict)" } else { "" };
        let details =
            format!("{forced_label}{lost_label} {}", truncate_chars(&patch, MAX_PATCH_CHARS));
        format!(
            "{} {} {verb} {}{}\n",
            apply_style(DIMMED, format_args!("{} {:.0}", self.position, self.time)),
            sanitize_line(&self.agent),
            apply_style(LOCATION, &self.record),
            sanitize_line(details.trim_end())
        )
    }
}

/// Formats the fields that `entry` sets as `name=value`. The empty fields of a new record are
/// omitted.
fn format_patch(entry: &EventLogEntry) -> String {
    let mut assignments = Vec::new();
    for (name, value) in entry.set.as_object().into_iter().flatten() {
        if entry.action != EventAction::Create || !is_empty_value(value) {
            let json = value.to_string();
            assignments.push(format!("{name}={}", truncate_chars(&json, MAX_VALUE_CHARS)));
        }
    }
    assignments.join(" ")
}

/// Returns whether `value` is `false`, an empty string, an empty array or an empty object.
fn is_empty_value(value: &Value) -> bool {
    match value {
        Value::Bool(flag) => !flag,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Null | Value::Number(_) => false,
    }
}
