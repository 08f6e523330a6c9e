//! Appends events to the log. Every write is redacted in this module.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Deref;

use jiff::Timestamp;
use rusqlite::params;
use serde::Serialize;
use serde_json::{Value, json};

use super::event::{EventAction, EventEnvelope, EventPayload, SerializedEvent, hash_text, to_json};
use super::patch::compute_diff;
use super::records::{Agent, Record};
use super::task_graph::DirtyTasks;
use super::{EventAuthor, RecordId, Store};
use crate::error::{Error, ErrorKind, Result};
use crate::redact::redact_secrets;

const MAX_PAYLOAD_BYTES: usize = 1 << 20;

/// An exclusive write transaction. Reads within the transaction see its uncommitted writes.
pub struct StoreWriter<'a> {
    store: &'a Store,
    pub author: EventAuthor,
    pub now: Timestamp,
    /// The identifier of this store.
    pub origin: String,
    /// `true` if the transaction deleted data that must be wiped from the files after the commit.
    pub(super) has_erased: bool,
    pub(super) dirty_tasks: RefCell<DirtyTasks>,
}

/// The author, time and origin that an event is logged with.
pub(super) struct EventProvenance {
    pub author: EventAuthor,
    pub time: Timestamp,
    pub origin: String,
    /// `true` if the event is treated as received from another store.
    pub is_received: bool,
}

impl Deref for StoreWriter<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store
    }
}

impl<'a> StoreWriter<'a> {
    pub(super) fn new(store: &'a Store, author: EventAuthor, now: Timestamp) -> Result<Self> {
        let origin = store.query_value("SELECT value FROM settings WHERE name = 'origin'", [])?;
        let mut author: EventAuthor =
            serde_json::from_value(to_redacted_json(&author)).unwrap_or_default();
        author.agent = store.resolve_agent_name(&author.agent)?;
        Ok(Self {
            store,
            author,
            now,
            origin: origin.unwrap_or_default(),
            has_erased: false,
            dirty_tasks: RefCell::default(),
        })
    }

    /// Creates `record` with a random id, and returns the id.
    pub fn create_record<R: Record>(&mut self, record: &R) -> Result<RecordId> {
        self.create_record_with_id(RecordId::new_random(R::KIND), record)
    }

    /// Creates `record` with `id`, and returns `id`.
    pub fn create_record_with_id<R: Record>(
        &mut self,
        id: RecordId,
        record: &R,
    ) -> Result<RecordId> {
        let patch = compute_diff(&Value::Null, &to_redacted_json(record));
        self.append_event(EventAction::Create, id, EventPayload::new(patch))?;
        Ok(id)
    }

    /// Logs the fields of record `id` that `edit` changes. Of concurrent updates to one field, the
    /// last in replay order wins.
    pub fn update_record<R: Record>(
        &mut self,
        id: RecordId,
        edit: impl FnOnce(&mut R),
    ) -> Result<()> {
        let (old, new) = self.apply_edit(id, edit)?;
        if old == new {
            return Ok(());
        }
        let mut payload = EventPayload::new(compute_diff(&old, &new));
        if id.kind.is_user_editable() {
            payload.previous_values = compute_diff(&new, &old);
        }
        self.append_event(EventAction::Change, id, payload)
    }

    /// Logs an empty change, which updates the last author, branch and time of record `id`.
    pub fn touch_record(&mut self, id: RecordId) -> Result<()> {
        self.append_event(EventAction::Change, id, EventPayload::new(json!({})))
    }

    /// Logs a change that applies only if the fields that `edit` changes still have their current
    /// values. Among concurrent changes, the first in replay order wins, and
    /// [`Store::list_lost_events`] reports the losing changes.
    pub fn compare_and_set<R: Record>(
        &mut self,
        id: RecordId,
        edit: impl FnOnce(&mut R),
    ) -> Result<()> {
        self.compare_and_set_with_guards(id, &[], edit)
    }

    /// Logs a change like [`Self::compare_and_set`], which also requires `guard_fields` to have
    /// their current values.
    pub fn compare_and_set_with_guards<R: Record>(
        &mut self,
        id: RecordId,
        guard_fields: &[&str],
        edit: impl FnOnce(&mut R),
    ) -> Result<()> {
        let (old, new) = self.apply_edit(id, edit)?;
        let mut preconditions = compute_diff(&new, &old);
        for field in guard_fields {
            preconditions[field] = old[field].clone();
        }
        let payload = EventPayload::new(compute_diff(&old, &new)).with_preconditions(preconditions);
        self.append_event(EventAction::Change, id, payload)
    }

    /// Erases the payloads, projections and local data of record `id`. Its envelopes remain.
    pub fn forget_record(&mut self, id: RecordId) -> Result<()> {
        self.append_event(EventAction::Forget, id, EventPayload::new(Value::Null))
    }

    /// Returns record `id` as redacted JSON, before and after `edit`.
    fn apply_edit<R: Record>(
        &self,
        id: RecordId,
        edit: impl FnOnce(&mut R),
    ) -> Result<(Value, Value)> {
        let mut record = self.require_record::<R>(id)?.record;
        let old = to_redacted_json(&record);
        edit(&mut record);
        Ok((old, to_redacted_json(&record)))
    }

    /// Logs and projects an event. `payload` must already be redacted.
    fn append_event(
        &mut self,
        action: EventAction,
        record_id: RecordId,
        payload: EventPayload,
    ) -> Result<()> {
        let provenance = self.build_local_provenance();
        let (event, envelope) = self.log_event(action, record_id, payload, provenance)?;
        match action {
            EventAction::Forget => self.replay_record(record_id),
            // The event has the highest clock, so the earlier events need no replay.
            EventAction::Create | EventAction::Change => self.project_event(&event, &envelope),
        }
    }

    pub(super) fn build_local_provenance(&self) -> EventProvenance {
        EventProvenance {
            author: self.author.clone(),
            time: self.now,
            origin: self.origin.clone(),
            is_received: false,
        }
    }

    /// Appends an event to the log without updating the projections.
    pub(super) fn log_event(
        &mut self,
        action: EventAction,
        record_id: RecordId,
        payload: EventPayload,
        provenance: EventProvenance,
    ) -> Result<(SerializedEvent, EventEnvelope)> {
        let payload_json = to_json(&payload);
        if payload_json.len() > MAX_PAYLOAD_BYTES {
            let message = format!(
                "the record has {} bytes, which exceeds the limit of {MAX_PAYLOAD_BYTES}",
                payload_json.len()
            );
            return Err(Error::new(ErrorKind::Limit, message, "shorten the text"));
        }
        self.register_author(record_id)?;

        let sql = "SELECT id, clock FROM heads ORDER BY id";
        let heads: Vec<(String, i64)> = self.query_rows(sql, [], |row| row.try_into())?;
        let envelope = EventEnvelope {
            clock: heads.iter().map(|(_, clock)| clock + 1).max().unwrap_or(1),
            parents: heads.into_iter().map(|(id, _)| id).collect(),
            time: provenance.time,
            origin: provenance.origin,
            author: provenance.author,
            action,
            record: record_id,
            payload_hash: hash_text(&payload_json),
        };
        let event = SerializedEvent {
            envelope: to_json(&envelope),
            payload: (action != EventAction::Forget).then_some(payload_json),
        };
        self.insert_event(&event, &envelope, provenance.is_received)?;
        Ok((event, envelope))
    }

    /// Creates the author's agent record, unless that record exists or is `pending_record_id`, the
    /// record that is being written.
    fn register_author(&mut self, pending_record_id: RecordId) -> Result<()> {
        let agent_id = Agent::derive_id(&self.author.agent);
        if pending_record_id != agent_id && self.get_record::<Agent>(agent_id)?.is_none() {
            self.create_record_with_id(
                agent_id,
                &Agent { name: self.author.agent.clone(), role: None },
            )?;
        }
        Ok(())
    }

    /// Inserts `event`, and replaces its parents with `event` in the set of heads. The parents must
    /// already be in the log.
    pub(super) fn insert_event(
        &self,
        event: &SerializedEvent,
        envelope: &EventEnvelope,
        is_received: bool,
    ) -> Result<()> {
        let event_id = event.compute_id();
        self.execute_statement(
            "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)",
            params![event_id, envelope.clock, envelope.record, event.envelope, is_received],
        )?;
        if let Some(payload) = &event.payload {
            self.execute_statement(
                "INSERT INTO payloads VALUES (last_insert_rowid(), ?)",
                [payload],
            )?;
        }

        for parent_id in &envelope.parents {
            self.execute_statement("DELETE FROM heads WHERE id = ?", [parent_id])?;
        }
        self.execute_statement(
            "INSERT INTO heads VALUES (?, ?)",
            params![event_id, envelope.clock],
        )?;
        Ok(())
    }
}

/// Returns `value` as JSON, with the secrets in its strings and keys redacted.
pub(super) fn to_redacted_json(value: &impl Serialize) -> Value {
    redact_value(serde_json::to_value(value).expect("stored values have string keys"))
}

fn redact_value(value: Value) -> Value {
    match value {
        Value::String(text) => redact_string(text).into(),
        Value::Array(items) => items.into_iter().map(redact_value).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, value)| (redact_string(key), redact_value(value)))
            .collect(),
        scalar => scalar,
    }
}

fn redact_string(text: String) -> String {
    // A random record id can match the prefix of a token pattern.
    if text.parse::<RecordId>().is_ok() {
        return text;
    }
    match redact_secrets(&text) {
        Cow::Owned(redacted) => redacted,
        Cow::Borrowed(_) => text,
    }
}
