//! Filters events by author and time, and converts the events into log entries for responses.

use std::ops::ControlFlow;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::TimeSpec;
use crate::error::Result;
use crate::store::records::is_same_name;
use crate::store::{DecodedEvent, EventAction, LogQuery, RecordKind, Store};

/// An event of the log.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct EventLogEntry {
    /// The event's hash.
    pub id: String,
    /// The event's index in this store's order of arrival, which never changes.
    pub position: i64,
    /// The time at which the event was written.
    pub time: Timestamp,
    /// The agent that wrote the event.
    pub agent: String,
    /// The short id of the agent's session.
    pub session: Option<String>,
    /// The branch that was checked out.
    pub branch: Option<String>,
    /// The commit that was checked out.
    pub commit: Option<String>,
    /// The event's effect on its record.
    pub action: EventAction,
    /// The record's kind.
    pub kind: RecordKind,
    /// The record's short id.
    pub record: String,
    /// The fields that the event sets, or null if the payload was erased.
    pub set: Value,
    /// `true` if the agent overrode a conflict with `--force`.
    pub forced: bool,
    /// `true` if the event lost a conflict in a merge, and so has no effect.
    pub lost: bool,
}

impl EventLogEntry {
    fn new(store: &Store, event: DecodedEvent) -> Self {
        let patch = event.parse_patch();
        let envelope = event.envelope;
        let author = envelope.author;
        Self {
            id: event.id,
            position: event.position,
            time: envelope.time,
            agent: author.agent,
            session: author.session.map(|session_id| store.abbreviate_id(session_id)),
            branch: author.branch,
            commit: author.commit,
            action: envelope.action,
            kind: envelope.record.kind,
            record: store.abbreviate_id(envelope.record),
            set: patch,
            forced: author.forced,
            lost: event.is_lost,
        }
    }
}

/// Conditions on an event's envelope. The default matches every event.
#[derive(Default)]
pub struct EventFilter {
    pub agent: Option<String>,
    pub is_forced_only: bool,
    /// An exclusive lower bound on the event's time.
    pub since: Option<TimeSpec>,
    /// An inclusive upper bound on the event's time.
    pub until: Option<TimeSpec>,
}

impl EventFilter {
    pub(super) fn matches(&self, event: &DecodedEvent) -> bool {
        let time = event.envelope.time;
        let author = &event.envelope.author;
        self.agent.as_ref().is_none_or(|agent| is_same_name(agent, &author.agent))
            && (author.forced || !self.is_forced_only)
            && self.since.as_ref().is_none_or(|since| !since.is_at_or_after(time, author))
            && self.until.as_ref().is_none_or(|until| until.is_at_or_after(time, author))
    }
}

/// Returns the first `limit` events that match `query` and `filter`. If more events match, also
/// returns the position of the last returned event.
pub fn read_log_page(
    store: &Store,
    query: &LogQuery,
    filter: &EventFilter,
    limit: usize,
) -> Result<(Vec<EventLogEntry>, Option<i64>)> {
    let mut entries: Vec<EventLogEntry> = Vec::new();
    let mut cursor = None;
    store.read_log(query, |event| {
        if !filter.matches(&event) {
            return ControlFlow::Continue(());
        }
        if entries.len() == limit {
            cursor = entries.last().map(|entry| entry.position);
            return ControlFlow::Break(());
        }
        entries.push(EventLogEntry::new(store, event));
        ControlFlow::Continue(())
    })?;
    Ok((entries, cursor))
}
