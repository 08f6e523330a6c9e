//! Verifies the database file, the hash chain and the projections.

use std::collections::HashMap;

use jiff::Timestamp;

use super::event::{EventEnvelope, EventError, SerializedEvent};
use super::history::LoggedEvent;
use super::replay::PROJECTION_TABLES;
use super::{EventAuthor, Store};
use crate::error::Result;

/// The maximum valid Lamport clock. The limit exceeds any real log's clock, and prevents a received
/// clock from overflowing.
const MAX_CLOCK: i64 = 1 << 53;
/// The number of events per page in a full scan of the log.
const SCAN_PAGE_SIZE: u32 = 4096;

impl Store {
    /// Returns a description of each problem in the database file or the hash chain.
    pub fn verify_log(&self) -> Result<Vec<String>> {
        let _span = tracing::info_span!("verify_log").entered();
        let mut problems: Vec<String> = self.query_column("PRAGMA integrity_check", [])?;
        problems.retain(|result| result != "ok");

        let mut clocks = HashMap::new();
        self.for_each_event(|LoggedEvent { id, event, .. }| {
            let mut result = validate_event(event, |parent_id| clocks.get(parent_id).copied());
            clocks.insert(id.clone(), result.as_ref().map_or(0, |envelope| envelope.clock));
            if event.compute_id() != *id {
                result = Err(EventError::IdMismatch);
            }
            if let Err(error) = result {
                problems.push(format!("event {id:.12}: {error}"));
            }
            Ok(())
        })?;

        let sql = "SELECT id FROM heads WHERE id NOT IN (SELECT id FROM events)";
        for head_id in self.query_column::<String>(sql, [])? {
            problems.push(format!("event {head_id:.12} is missing"));
        }
        Ok(problems)
    }

    /// Returns `true` if the stored projections equal the projections from an in-memory replay of
    /// the log.
    pub fn matches_replay(&self) -> Result<bool> {
        let replica = Self::open_in_memory()?;
        replica.run_write_transaction(EventAuthor::default(), Timestamp::UNIX_EPOCH, |writer| {
            self.for_each_event(|logged| match logged.event.parse_envelope() {
                Ok(envelope) => writer.insert_event(&logged.event, &envelope, logged.is_received),
                // `verify_log` reports invalid events.
                Err(_) => Ok(()),
            })?;
            writer.replay_all()
        })?;
        Ok(replica.hash_projections()? == self.hash_projections()?)
    }

    /// Calls `visit` on each event in order of arrival, loading one page at a time.
    fn for_each_event(&self, mut visit: impl FnMut(&LoggedEvent) -> Result<()>) -> Result<()> {
        let mut position = 0;
        loop {
            let page = self.list_events_after(position, SCAN_PAGE_SIZE)?;
            let Some(last_event) = page.last() else { return Ok(()) };
            position = last_event.position;
            page.iter().try_for_each(&mut visit)?;
        }
    }

    /// Returns one hash over the rows in all projection tables.
    fn hash_projections(&self) -> Result<blake3::Hash> {
        let mut hasher = blake3::Hasher::new();
        for table in PROJECTION_TABLES {
            self.query_rows(&format!("SELECT * FROM {table} ORDER BY 1, 2"), [], |row| {
                for column_index in 0..row.as_ref().column_count() {
                    let value: rusqlite::types::Value = row.get(column_index)?;
                    hasher.update(format!("{value:?}").as_bytes());
                }
                Ok(())
            })?;
        }
        Ok(hasher.finalize())
    }
}

/// Returns the envelope of `event` if its payload hash and clock are valid and its parents exist.
/// `find_clock` returns the clock of an event id, or `None` if that event is not in the log.
pub(super) fn validate_event(
    event: &SerializedEvent,
    find_clock: impl Fn(&str) -> Option<i64>,
) -> Result<EventEnvelope, EventError> {
    let envelope = event.parse_envelope()?;
    for parent_id in &envelope.parents {
        let Some(parent_clock) = find_clock(parent_id) else {
            return Err(EventError::MissingParent(parent_id.clone()));
        };
        if parent_clock >= envelope.clock {
            return Err(EventError::ClockNotAfterParent);
        }
    }
    if !(1..MAX_CLOCK).contains(&envelope.clock) {
        return Err(EventError::ClockOutOfRange);
    }
    Ok(envelope)
}
