//! Reads events from the log, and reconstructs past states.
//!
//! A position is an event's index in this store's order of arrival. Parents precede their children.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use jiff::Timestamp;
use rusqlite::{Params, params};
use serde_json::Value;

use super::event::{EventEnvelope, EventPayload, SerializedEvent};
use super::replay::apply_event;
use super::{EventAuthor, RecordId, RecordKind, Store};
use crate::error::Result;

/// A serialized event in this store's log.
pub struct LoggedEvent {
    pub position: i64,
    pub id: String,
    pub event: SerializedEvent,
    /// `true` if another store wrote the event.
    pub is_received: bool,
}

/// Selects the events that [`Store::read_log`] visits.
#[derive(Clone, Debug, Default)]
pub struct LogQuery {
    /// An exclusive lower bound on the position.
    pub after: Option<i64>,
    /// An exclusive upper bound on the position.
    pub before: Option<i64>,
    pub newest_first: bool,
    /// Selects the events of records of these kinds. An empty list selects every kind.
    pub kinds: Vec<RecordKind>,
    /// Selects the events of this record. For a task, also selects the events of records that
    /// belong to the task.
    pub record: Option<RecordId>,
}

/// An event with a parsed envelope.
pub struct DecodedEvent {
    pub position: i64,
    pub id: String,
    pub envelope: EventEnvelope,
    payload: Option<String>,
    /// `true` if the event lost a conflict in a merge, and so has no effect.
    pub is_lost: bool,
}

impl DecodedEvent {
    /// Returns the event's merge patch, or `Value::Null` if the payload was erased.
    pub fn parse_patch(&self) -> Value {
        EventPayload::from_json(self.payload.as_deref())
            .map_or(Value::Null, |payload| payload.patch)
    }
}

impl Store {
    /// Calls `visit` on each event that matches `query`, until `visit` returns
    /// `ControlFlow::Break`.
    pub fn read_log(
        &self,
        query: &LogQuery,
        mut visit: impl FnMut(DecodedEvent) -> ControlFlow<()>,
    ) -> Result<()> {
        let record_condition = match query.record {
            Some(_) => "record IN (SELECT ?4 UNION SELECT id FROM records WHERE task = ?4)",
            None => "?4 IS NULL",
        };
        let direction = if query.newest_first { "DESC" } else { "ASC" };
        let mut statement = self.connection.prepare_cached(&format!(
            "SELECT seq, id, envelope, body, \
             EXISTS (SELECT 1 FROM losses WHERE losses.record = events.record AND event = id) \
             FROM events LEFT JOIN payloads USING (seq) WHERE seq > ?1 AND seq < ?2 \
             AND (?3 = '' OR instr(?3, substr(record, 1, 1))) AND {record_condition} \
             ORDER BY seq {direction}"
        ))?;

        let after = query.after.unwrap_or(0);
        let before = query.before.unwrap_or(i64::MAX);
        let kind_prefixes: String = query.kinds.iter().map(|kind| kind.to_prefix()).collect();
        let mut rows = statement.query(params![after, before, kind_prefixes, query.record])?;
        while let Some(row) = rows.next()? {
            let envelope_json: String = row.get(2)?;
            // `log verify` reports invalid envelopes.
            let Ok(envelope) = serde_json::from_str(&envelope_json) else { continue };
            let event = DecodedEvent {
                position: row.get(0)?,
                id: row.get(1)?,
                envelope,
                payload: row.get(3)?,
                is_lost: row.get(4)?,
            };
            if visit(event).is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Returns every event, in order of arrival.
    pub fn list_all_events(&self) -> Result<Vec<LoggedEvent>> {
        self.list_events_after(0, u32::MAX)
    }

    /// Returns up to `limit` events after `position`, in order of arrival.
    pub fn list_events_after(&self, position: i64, limit: u32) -> Result<Vec<LoggedEvent>> {
        self.query_events("WHERE seq > ? ORDER BY seq LIMIT ?", (position, limit))
    }

    /// Returns the envelopes of up to `limit` events that lost a conflict, newest first.
    pub fn list_lost_events(&self, limit: u32) -> Result<Vec<EventEnvelope>> {
        let clause = "WHERE id IN (SELECT event FROM losses) ORDER BY clock DESC, id LIMIT ?";
        let events = self.query_events(clause, [limit])?;
        Ok(events.iter().filter_map(|logged| logged.event.parse_envelope().ok()).collect())
    }

    /// Returns the position of the last event, or 0 if the log is empty.
    pub fn get_last_position(&self) -> Result<i64> {
        Ok(self.query_value("SELECT coalesce(max(seq), 0) FROM events", [])?.unwrap_or(0))
    }

    /// Returns `true` if the log has an event of `record_id`, even if the record was forgotten.
    pub fn has_events_for(&self, record_id: RecordId) -> Result<bool> {
        self.has_rows("SELECT 1 FROM events WHERE record = ? LIMIT 1", [record_id])
    }

    /// Replays the events that satisfy `is_included` into an in-memory store. Search terms are
    /// indexed only for tasks.
    pub fn replay_in_memory(&self, is_included: impl Fn(&EventEnvelope) -> bool) -> Result<Self> {
        let _span = tracing::info_span!("replay_in_memory").entered();
        let sql = "SELECT envelope, body, received FROM events LEFT JOIN payloads USING (seq) \
            ORDER BY record, clock, id";
        let mut states = BTreeMap::new();
        self.query_rows(sql, [], |row| {
            let event = SerializedEvent { envelope: row.get(0)?, payload: row.get(1)? };
            if let Ok(envelope) = event.parse_envelope()
                && is_included(&envelope)
            {
                let state = states.entry(envelope.record).or_default();
                apply_event(state, &event, &envelope, row.get(2)?);
            }
            Ok(())
        })?;

        let replica = Self::open_in_memory()?;
        replica.run_write_transaction(EventAuthor::default(), Timestamp::UNIX_EPOCH, |writer| {
            for raw in states.into_values().flatten() {
                if raw.id.kind == RecordKind::Task {
                    writer.update_terms(raw.id, None, Some(&raw))?;
                    writer.project_task(raw.id, None, Some(&raw))?;
                }
                writer.save_record(&raw)?;
            }
            Ok(())
        })?;
        Ok(replica)
    }

    /// Returns the events that the SQL `clause` selects.
    pub(super) fn query_events(
        &self,
        clause: &str,
        parameters: impl Params,
    ) -> Result<Vec<LoggedEvent>> {
        let columns = "seq, id, envelope, body, received";
        let sql = format!("SELECT {columns} FROM events LEFT JOIN payloads USING (seq) {clause}");
        self.query_rows(&sql, parameters, |row| {
            Ok(LoggedEvent {
                position: row.get(0)?,
                id: row.get(1)?,
                event: SerializedEvent { envelope: row.get(2)?, payload: row.get(3)? },
                is_received: row.get(4)?,
            })
        })
    }
}
