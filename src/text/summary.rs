//! Short forms of text, lists and times, for responses that have a token budget.

use jiff::Timestamp;

use super::print::{format_count, truncate_chars};

/// The maximum character count of one text field in a response that has a token budget.
pub const MAX_SUMMARY_CHARS: usize = 280;

const MINUTES_PER_HOUR: usize = 60;
const MINUTES_PER_DAY: usize = 24 * MINUTES_PER_HOUR;

/// Truncates `text` to [`MAX_SUMMARY_CHARS`].
pub fn truncate_summary(text: &str) -> String {
    truncate_chars(text, MAX_SUMMARY_CHARS).into_owned()
}

/// Returns the first `limit` elements of `entries`, each truncated, followed by the count of
/// omitted entries.
pub fn truncate_list(entries: &[String], limit: usize) -> Vec<String> {
    let mut truncated: Vec<_> =
        entries.iter().take(limit).map(|entry| truncate_summary(entry)).collect();
    if entries.len() > limit {
        truncated.push(format!("{} more", entries.len() - limit));
    }
    truncated
}

/// Formats the time from `timestamp` to `now`, such as `3 hours ago`.
pub fn format_age(timestamp: Timestamp, now: Timestamp) -> String {
    let minutes = now.duration_since(timestamp).as_mins().max(0) as usize;
    if minutes == 0 {
        "just now".to_owned()
    } else if minutes < 2 * MINUTES_PER_HOUR {
        format_count(minutes, "minute") + " ago"
    } else if minutes < 2 * MINUTES_PER_DAY {
        format_count(minutes / MINUTES_PER_HOUR, "hour") + " ago"
    } else {
        format_count(minutes / MINUTES_PER_DAY, "day") + " ago"
    }
}
