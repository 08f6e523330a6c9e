//! Projects events into records. Each record is computed by folding its events in (clock, id)
//! order, so a merge replays only the affected records. Replay never rejects an event.

use std::collections::{BTreeSet, HashMap};

use rusqlite::params;
use serde_json::Value;

use super::event::{
    EventAction, EventEnvelope, EventPayload, SerializedEvent, is_store_origin, to_json,
};
use super::history::LoggedEvent;
use super::query::RawRecord;
use super::{RecordId, RecordMetadata, StoreWriter, patch};
use crate::error::Result;

/// The projection tables, which are rebuilt by replaying the log.
pub(super) const PROJECTION_TABLES: [&str; 7] =
    ["records", "terms", "term_counts", "plan", "line_lengths", "links", "losses"];

/// The result of [`apply_event`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ApplyOutcome {
    /// The event was applied, or has no effect.
    Accepted,
    /// A concurrent event invalidated the event's preconditions.
    Lost,
}

/// Applies `event` to `state`, which is `None` while the record does not exist.
pub(super) fn apply_event(
    state: &mut Option<RawRecord>,
    event: &SerializedEvent,
    envelope: &EventEnvelope,
    is_received: bool,
) -> ApplyOutcome {
    if envelope.action == EventAction::Forget {
        *state = None;
    }
    let Some(payload) = EventPayload::from_json(event.payload.as_deref()) else {
        return ApplyOutcome::Accepted;
    };
    if state.is_none() && envelope.action == EventAction::Create {
        let meta = RecordMetadata::new(envelope, is_received);
        *state = Some(RawRecord { id: envelope.record, meta, record: Value::Null });
    }
    let Some(RawRecord { meta, record, .. }) = state else { return ApplyOutcome::Accepted };

    if payload.preconditions.is_null() || patch::is_applied(record, &payload.preconditions) {
        patch::apply_patch(record, &payload.patch);
        meta.record_event(envelope, is_received);
    } else if !patch::is_applied(record, &payload.patch) {
        return ApplyOutcome::Lost;
    }
    ApplyOutcome::Accepted
}

/// The state of the fold over one record's events.
#[derive(Default)]
struct RecordReplay<'a> {
    state: Option<RawRecord>,
    /// The ids of the events that lost a conflict.
    lost_event_ids: BTreeSet<&'a str>,
    /// Maps each field's JSON pointer to the id of the last event that set the field.
    last_writers: HashMap<String, &'a str>,
    /// The number of leading events whose payloads must be erased.
    forgotten_count: usize,
}

impl<'a> RecordReplay<'a> {
    /// Folds `events`, which must belong to one record and be in replay order.
    fn from_events(events: &'a [LoggedEvent]) -> Self {
        let mut replay = Self::default();
        for (index, logged) in events.iter().enumerate() {
            let Ok(envelope) = logged.event.parse_envelope() else { continue };
            let has_forget_event = replay.forgotten_count > 0;
            // Another clone may import a record before receiving the record's `forget` event.
            if has_forget_event && replay.state.is_none() && !is_store_origin(&envelope.origin) {
                replay.forgotten_count = index + 1;
                continue;
            }

            replay.apply_logged_event(logged, &envelope);
            if replay.state.is_none()
                && (has_forget_event || envelope.action == EventAction::Forget)
            {
                replay.forgotten_count = index + 1;
                replay.lost_event_ids.clear();
                replay.last_writers.clear();
            }
        }
        replay
    }

    fn apply_logged_event(&mut self, logged: &'a LoggedEvent, envelope: &EventEnvelope) {
        let old_fields = match &self.state {
            Some(raw) if raw.id.kind.is_user_editable() => Some(raw.record.clone()),
            _ => None,
        };
        let outcome = apply_event(&mut self.state, &logged.event, envelope, logged.is_received);
        if outcome == ApplyOutcome::Lost {
            self.lost_event_ids.insert(&logged.id);
        } else if let Some(old_fields) = old_fields {
            self.track_overwrites(logged, &old_fields);
        }
    }

    /// Records `logged` as the last writer of each field in its patch. A previous writer loses the
    /// conflict if `logged` overwrote that writer's value in `old_fields` without having read the
    /// value.
    fn track_overwrites(&mut self, logged: &'a LoggedEvent, old_fields: &Value) {
        let Some(payload) = EventPayload::from_json(logged.event.payload.as_deref()) else {
            return;
        };
        for pointer in patch::list_pointers(&payload.patch) {
            let old_value = get_field(old_fields, &pointer);
            let is_concurrent = !payload.previous_values.is_null()
                && old_value != get_field(&payload.previous_values, &pointer)
                && old_value != get_field(&payload.patch, &pointer);
            let previous_writer = self.last_writers.insert(pointer, &logged.id);
            if is_concurrent {
                self.lost_event_ids.extend(previous_writer);
            }
        }
    }
}

/// Returns the value at the JSON `pointer` in `fields`, or `Value::Null` if the value is absent.
fn get_field<'a>(fields: &'a Value, pointer: &str) -> &'a Value {
    fields.pointer(pointer).unwrap_or(&Value::Null)
}

impl StoreWriter<'_> {
    /// Projects a local `event` that is last in replay order.
    pub(super) fn project_event(
        &self,
        event: &SerializedEvent,
        envelope: &EventEnvelope,
    ) -> Result<()> {
        let old = self.get_raw_record(envelope.record)?;
        let mut new = old.clone();
        apply_event(&mut new, event, envelope, false);
        self.update_projections(envelope.record, old, new)
    }

    /// Rebuilds the projections of `record_id` from its events, and erases forgotten payloads.
    pub(super) fn replay_record(&mut self, record_id: RecordId) -> Result<()> {
        let events = self.query_events("WHERE record = ? ORDER BY clock, id", [record_id])?;
        let replay = RecordReplay::from_events(&events);

        for logged in &events[..replay.forgotten_count] {
            if logged.event.payload.is_some() {
                self.execute_statement("DELETE FROM payloads WHERE seq = ?", [logged.position])?;
                self.has_erased = true;
            }
        }
        if replay.state.is_none() {
            self.delete_local_data(record_id)?;
        }

        self.execute_statement("DELETE FROM losses WHERE record = ?", [record_id])?;
        for event_id in replay.lost_event_ids {
            self.execute_statement(
                "INSERT INTO losses VALUES (?, ?)",
                params![record_id, event_id],
            )?;
        }
        self.update_projections(record_id, self.get_raw_record(record_id)?, replay.state)
    }

    /// Rebuilds every projection from the log.
    pub fn replay_all(&mut self) -> Result<()> {
        let _span = tracing::info_span!("replay_log").entered();
        for table in PROJECTION_TABLES {
            self.execute_statement(&format!("DELETE FROM {table}"), [])?;
        }
        for record_id in self.query_column("SELECT DISTINCT record FROM events", [])? {
            self.replay_record(record_id)?;
        }
        Ok(())
    }

    /// Updates every projection of record `id` from `old` to `new`. `None` is an absent record.
    fn update_projections(
        &self,
        id: RecordId,
        old: Option<RawRecord>,
        new: Option<RawRecord>,
    ) -> Result<()> {
        self.update_terms(id, old.as_ref(), new.as_ref())?;
        self.project_task(id, old.as_ref(), new.as_ref())?;
        match new {
            Some(new) => self.save_record(&new),
            None => self.execute_statement("DELETE FROM records WHERE id = ?", [id]).map(drop),
        }
    }

    /// Inserts or replaces the row of `raw` in the `records` table.
    pub(super) fn save_record(&self, raw: &RawRecord) -> Result<()> {
        let parameters = params![
            raw.id,
            raw.id.kind,
            raw.record["task"].as_str(),
            raw.record["status"].as_str().unwrap_or(""),
            raw.meta.created_clock,
            raw.meta.clock,
            to_json(&raw.meta),
            to_json(&raw.record),
        ];
        self.execute_statement(
            "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            parameters,
        )?;
        Ok(())
    }
}
