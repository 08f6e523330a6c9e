//! Validates the events of another store, and merges them into the log.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::event::{EventAction, EventEnvelope, EventError, SerializedEvent, is_store_origin};
use super::integrity::validate_event;
use super::{RecordId, StoreWriter};
use crate::error::{Error, ErrorKind, Result};
use crate::redact::mask_secrets;

/// The maximum number of heads in the log. The next local event lists every head as a parent, and
/// must fit in a bundle.
const MAX_HEAD_COUNT: i64 = 10_000;
const INVALID_LOG_HINT: &str = "nothing was merged; obtain a valid copy";

/// The result of [`StoreWriter::receive_events`].
#[derive(Default)]
pub struct MergeResult {
    /// The record id of each new event.
    pub records: Vec<RecordId>,
    /// The short ids of the local records that were erased by another store's `forget` events.
    pub erased: Vec<String>,
}

impl StoreWriter<'_> {
    /// Merges `events`, which may be in any order and may already be in the log. Returns
    /// `ErrorKind::Data` if any event is invalid.
    pub fn receive_events(
        &mut self,
        events: impl IntoIterator<Item = SerializedEvent>,
    ) -> Result<MergeResult> {
        let _span = tracing::info_span!("merge_events").entered();
        let mut new_events = self.parse_new_events(events)?;
        let mut forget_clocks = BTreeMap::new();
        for (envelope, _) in &new_events {
            if envelope.action == EventAction::Forget {
                forget_clocks.insert(envelope.record, envelope.clock);
            }
        }
        let erased = self.list_erased_records(&forget_clocks)?;

        let mut records = Vec::new();
        for (envelope, event) in &mut new_events {
            match forget_clocks.get(&envelope.record) {
                // Older bundles still contain forgotten text, which must not reach the disk.
                Some(&forget_clock) if envelope.clock < forget_clock => event.payload = None,
                // Storing the event without a payload would make merges skip a complete copy.
                None if event.payload.is_none() && !self.has_forget_event(envelope.record)? => {
                    return Err(build_invalid_event_error(event, EventError::MissingPayload));
                }
                _ => {}
            }
            records.push(envelope.record);
        }

        self.merge_events(new_events.into_iter().map(|(_, event)| event))?;
        self.validate_heads()?;
        Ok(MergeResult { records, erased })
    }

    /// Merges `events`, in which parents must precede their children, and returns the number of new
    /// events. Only the affected records are replayed.
    pub(super) fn merge_events(
        &mut self,
        events: impl IntoIterator<Item = SerializedEvent>,
    ) -> Result<usize> {
        let mut changed_records = BTreeSet::new();
        let mut new_count = 0;
        for event in events {
            if self.find_event_clock(&event.compute_id()).is_some() {
                continue;
            }
            let envelope = self
                .validate_received_event(&event)
                .map_err(|cause| build_invalid_event_error(&event, cause))?;
            self.insert_event(&event, &envelope, true)?;
            changed_records.insert(envelope.record);
            new_count += 1;
        }

        for record_id in changed_records {
            self.replay_record(record_id)?;
        }
        Ok(new_count)
    }

    /// Returns the entries of `events` that are not in the log, with their envelopes, parents
    /// first.
    fn parse_new_events(
        &self,
        events: impl IntoIterator<Item = SerializedEvent>,
    ) -> Result<Vec<(EventEnvelope, SerializedEvent)>> {
        let mut new_events = Vec::new();
        for event in events {
            if self.has_rows("SELECT 1 FROM events WHERE id = ?", [event.compute_id()])? {
                continue;
            }
            let envelope =
                event.parse_envelope().map_err(|cause| build_invalid_event_error(&event, cause))?;
            new_events.push((envelope, event));
        }
        // Sorting by clock puts parents first, because a parent's clock is less than its child's
        // clock.
        new_events.sort_by_key(|(envelope, _)| envelope.clock);
        Ok(new_events)
    }

    /// Returns the short ids of the local records that the `forget` events at `forget_clocks`
    /// erase.
    fn list_erased_records(&self, forget_clocks: &BTreeMap<RecordId, i64>) -> Result<Vec<String>> {
        let mut short_ids = Vec::new();
        for (&record_id, &forget_clock) in forget_clocks {
            let Some(local) = self.get_raw_record(record_id)? else { continue };
            let is_imported = local.meta.origin.is_some_and(|origin| !is_store_origin(&origin));
            if local.meta.created_clock <= forget_clock || is_imported {
                short_ids.push(self.abbreviate_id(record_id));
            }
        }
        Ok(short_ids)
    }

    /// Returns the envelope of `event` if `event` is valid and contains no token, key or URL
    /// password.
    fn validate_received_event(
        &self,
        event: &SerializedEvent,
    ) -> Result<EventEnvelope, EventError> {
        let envelope = validate_event(event, |parent_id| self.find_event_clock(parent_id))?;
        for json in std::iter::once(&event.envelope).chain(&event.payload) {
            let value: Value = serde_json::from_str(json).map_err(EventError::InvalidJson)?;
            // The name-based redaction rules are not applied. Those rules change between releases
            // and events are immutable, so a log from an earlier release could be rejected
            // permanently.
            let normalized_json = value.to_string();
            if mask_secrets(&normalized_json) != normalized_json {
                return Err(EventError::ContainsSecret);
            }
        }
        Ok(envelope)
    }

    /// Returns `ErrorKind::Data` if other stores would reject the next local event.
    fn validate_heads(&self) -> Result<()> {
        // Each event increments the clock by one, so no valid clock exceeds the number of events.
        let sql = "SELECT count(*) > ? OR max(clock) > (SELECT max(seq) FROM events) FROM heads";
        let is_invalid = self.query_value::<Option<bool>>(sql, [MAX_HEAD_COUNT])?.flatten();
        if is_invalid != Some(true) {
            return Ok(());
        }
        let message =
            format!("the log has over {MAX_HEAD_COUNT} forks, or a clock that skips ahead");
        Err(Error::new(ErrorKind::Data, message, INVALID_LOG_HINT))
    }

    fn find_event_clock(&self, event_id: &str) -> Option<i64> {
        self.query_value("SELECT clock FROM events WHERE id = ?", [event_id]).ok()?
    }

    fn has_forget_event(&self, record_id: RecordId) -> Result<bool> {
        let sql =
            "SELECT 1 FROM events WHERE record = ? AND envelope ->> 'action' = 'forget' LIMIT 1";
        self.has_rows(sql, [record_id])
    }
}

fn build_invalid_event_error(event: &SerializedEvent, cause: EventError) -> Error {
    let message = format!("event {:.12}: {cause}", event.compute_id());
    Error::new(ErrorKind::Data, message, INVALID_LOG_HINT).with_source(cause)
}
