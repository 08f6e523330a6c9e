//! Reads records from the projections. A query's cost depends on the result size, not on the log
//! size.

use std::cmp::Reverse;
use std::ops::Deref;

use jiff::Timestamp;
use rusqlite::{Params, params};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::event::{EventEnvelope, is_store_origin};
use super::id::parse_id_prefix;
use super::records::{Agent, AnyRecord, Record};
use super::{EventAuthor, RecordId, RecordKind, Store};
use crate::error::{Error, ErrorKind, Result};
use crate::redact::redact_secrets;

/// The minimum length of an abbreviated id, such as `T-4f2k9c`.
const MIN_SHORT_ID_LENGTH: usize = 8;
/// The maximum number of ids that a prefix lookup returns.
const MAX_PREFIX_MATCHES: usize = 8;
/// The maximum result of [`Store::count_records`].
const MAX_RECORD_COUNT: u32 = 1000;

/// A record with its id and metadata.
#[derive(Clone, Debug)]
pub struct Stored<R> {
    pub id: RecordId,
    pub meta: RecordMetadata,
    pub record: R,
}

impl<R> Deref for Stored<R> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.record
    }
}

/// A record whose fields are untyped JSON.
pub(super) type RawRecord = Stored<Value>;

impl RawRecord {
    /// Deserializes the JSON fields. Returns `None` if the fields are invalid for the record's
    /// kind.
    pub(super) fn into_any_record(self) -> Option<Stored<AnyRecord>> {
        let record = AnyRecord::from_fields(self.id.kind, self.record)?;
        Some(Stored { id: self.id, meta: self.meta, record })
    }
}

/// The record properties that are derived from event envelopes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordMetadata {
    /// The agent that created the record.
    pub agent: String,
    pub created: Timestamp,
    pub updated: Timestamp,
    /// The clock of the record's first event.
    #[serde(rename = "born")]
    pub created_clock: i64,
    /// The clock of the record's last event.
    pub clock: i64,
    /// The author of the record's last event.
    #[serde(rename = "last")]
    pub last_author: EventAuthor,
    /// The origin of the record's last received event, or `None` if all its events are local.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
}

impl RecordMetadata {
    pub(super) fn new(first_event: &EventEnvelope, is_received: bool) -> Self {
        Self {
            agent: first_event.author.agent.clone(),
            created: first_event.time,
            updated: first_event.time,
            created_clock: first_event.clock,
            clock: first_event.clock,
            last_author: first_event.author.clone(),
            origin: is_received.then(|| first_event.origin.clone()),
        }
    }

    /// Formats `origin` as `clone 4f2a9c`, or as the name of the tool from which the record was
    /// imported.
    pub fn format_origin(&self) -> Option<String> {
        let origin = self.origin.as_ref()?;
        if is_store_origin(origin) {
            Some(format!("clone {origin:.6}"))
        } else {
            Some(format!("{origin:.24}"))
        }
    }

    /// Records `event` as the record's last event.
    pub(super) fn record_event(&mut self, event: &EventEnvelope, is_received: bool) {
        self.updated = event.time;
        self.clock = event.clock;
        self.last_author = event.author.clone();
        if is_received {
            self.origin = Some(event.origin.clone());
        }
    }
}

/// Selects records of one kind by task and status.
#[derive(Clone, Debug)]
pub struct RecordFilter {
    task: Option<RecordId>,
    /// The statuses to match. An empty list matches every status.
    statuses: Vec<String>,
    limit: u32,
}

impl RecordFilter {
    /// Creates a filter that matches every record.
    pub fn all() -> Self {
        Self { task: None, statuses: Vec::new(), limit: u32::MAX }
    }

    /// Creates a filter that matches the `limit` most recently changed records.
    pub fn newest(limit: u32) -> Self {
        Self { limit, ..Self::all() }
    }

    /// Restricts the filter to the records of `task`. `None` matches every record.
    pub fn with_task(self, task: impl Into<Option<RecordId>>) -> Self {
        Self { task: task.into(), ..self }
    }

    /// Restricts the filter to records with one of `statuses`.
    pub fn with_statuses(self, statuses: &[impl ToString]) -> Self {
        Self { statuses: statuses.iter().map(ToString::to_string).collect(), ..self }
    }

    /// Returns a `WHERE` clause whose parameters are the task, the kind and one status.
    fn get_sql_clause(&self) -> &'static str {
        match self.task {
            Some(_) => "WHERE task = ?1 AND kind = ?2 AND status = ?3",
            None => "WHERE ?1 IS NULL AND kind = ?2 AND status = ?3",
        }
    }
}

/// Parses a record's JSON fields. Returns `None` if the fields are invalid for the record kind,
/// which only a faulty writer can cause.
type RecordParser<R> = fn(RecordKind, &str) -> Option<R>;

fn parse_typed_record<R: Record>(kind: RecordKind, json: &str) -> Option<R> {
    if kind != R::KIND {
        return None;
    }
    serde_json::from_str(json).ok()
}

fn parse_any_record(kind: RecordKind, json: &str) -> Option<AnyRecord> {
    AnyRecord::from_fields(kind, &mut serde_json::Deserializer::from_str(json))
}

impl Store {
    /// Returns the record `id`, or `None` if no record of kind `R` has that id.
    pub fn get_record<R: Record>(&self, id: RecordId) -> Result<Option<Stored<R>>> {
        self.query_record(id, parse_typed_record)
    }

    /// Returns record `id`, or `None` if `id` is `None` or names no record of kind `R`.
    pub fn get_optional_record<R: Record>(
        &self,
        id: Option<RecordId>,
    ) -> Result<Option<Stored<R>>> {
        match id {
            Some(id) => self.get_record(id),
            None => Ok(None),
        }
    }

    /// Returns the record `id`, or `ErrorKind::NotFound` if no record of kind `R` has that id.
    pub fn require_record<R: Record>(&self, id: RecordId) -> Result<Stored<R>> {
        self.get_record(id)?.ok_or_else(|| build_not_found_error(&id.to_string(), Some(R::KIND)))
    }

    /// Returns record `id`, regardless of its kind.
    pub fn get_any_record(&self, id: RecordId) -> Result<Option<Stored<AnyRecord>>> {
        self.query_record(id, parse_any_record)
    }

    pub(super) fn get_raw_record(&self, id: RecordId) -> Result<Option<RawRecord>> {
        self.query_record(id, |_, json| serde_json::from_str(json).ok())
    }

    /// Returns the registered spelling of the agent `name`, or the redacted `name` if the agent is
    /// not registered.
    pub fn resolve_agent_name(&self, name: &str) -> Result<String> {
        match self.get_record::<Agent>(Agent::derive_id(name))? {
            Some(agent) => Ok(agent.record.name),
            None => Ok(redact_secrets(name).into_owned()),
        }
    }

    /// Returns the records of kind `R` that match `filter`, most recently changed first.
    pub fn list_records<R: Record>(&self, filter: &RecordFilter) -> Result<Vec<Stored<R>>> {
        self.list_matching_records(R::KIND, filter, parse_typed_record)
    }

    /// Returns the records of `kind` that match `filter`, most recently changed first.
    pub fn list_any_records(
        &self,
        kind: RecordKind,
        filter: &RecordFilter,
    ) -> Result<Vec<Stored<AnyRecord>>> {
        self.list_matching_records(kind, filter, parse_any_record)
    }

    /// Returns the `limit` newest open blocker and risk notes of `task_id`, using a partial index.
    pub fn list_blockers_and_risks(
        &self,
        task_id: RecordId,
        limit: u32,
    ) -> Result<Vec<Stored<AnyRecord>>> {
        let clause = "WHERE task = ? AND status = 'open' \
            AND fields ->> 'type' IN ('blocker', 'risk') ORDER BY clock DESC LIMIT ?";
        self.query_records(clause, params![task_id, limit], parse_any_record)
    }

    /// Returns the `limit` newest open notes that belong to no task, using a partial index.
    pub fn list_notes_without_task(&self, limit: u32) -> Result<Vec<Stored<AnyRecord>>> {
        let clause = "WHERE kind = 'N' AND status = 'open' AND task IS NULL \
            ORDER BY clock DESC, id DESC LIMIT ?";
        self.query_records(clause, [limit], parse_any_record)
    }

    /// Counts the records of `kind` that match `filter`, ignoring `filter.limit`. The count is
    /// capped at [`MAX_RECORD_COUNT`].
    pub fn count_records(&self, kind: RecordKind, filter: &RecordFilter) -> Result<usize> {
        let clause = filter.get_sql_clause();
        let sql = format!("SELECT count(*) FROM (SELECT 1 FROM records {clause} LIMIT ?4)");
        let mut count = 0;
        for status in self.list_statuses(kind, filter)? {
            let parameters = params![filter.task, kind, status, MAX_RECORD_COUNT - count];
            count += self.query_value::<u32>(&sql, parameters)?.unwrap_or(0);
        }
        Ok(count as usize)
    }

    /// Returns the shortest unique prefix of `id` that has at least six digits.
    pub fn abbreviate_id(&self, id: RecordId) -> String {
        let mut text = id.to_string();
        let similar_ids =
            self.list_ids_with_prefix(&text[..MIN_SHORT_ID_LENGTH]).unwrap_or_default();
        let mut length = MIN_SHORT_ID_LENGTH;
        for other_id in similar_ids.into_iter().filter(|other_id| *other_id != id) {
            length = length.max(measure_common_prefix(&text, &other_id.to_string()) + 1);
        }
        text.truncate(length);
        text
    }

    /// Returns the id that starts with `input`, optionally restricted to `expected_kind`. Returns
    /// `ErrorKind::NotFound` or `ErrorKind::Ambiguous` unless exactly one id matches.
    pub fn resolve_id(&self, input: &str, expected_kind: Option<RecordKind>) -> Result<RecordId> {
        let Some(prefix) = parse_id_prefix(input) else {
            return Err(build_not_found_error(input, expected_kind));
        };
        let digits = prefix.digits.to_ascii_lowercase();
        let mut matches = Vec::new();
        for kind in RecordKind::iter() {
            if prefix.kind.unwrap_or(kind) == kind && expected_kind.unwrap_or(kind) == kind {
                let id_prefix = format!("{}-{digits}", kind.to_prefix());
                matches.extend(self.list_ids_with_prefix(&id_prefix)?);
            }
        }

        match matches[..] {
            [] => Err(build_not_found_error(input, expected_kind)),
            [id] => Ok(id),
            _ => {
                matches.truncate(MAX_PREFIX_MATCHES);
                let short_ids: Vec<_> = matches.iter().map(|id| self.abbreviate_id(*id)).collect();
                let message = format!("`{input}` matches several ids: {}", short_ids.join(", "));
                Err(Error::new(ErrorKind::Ambiguous, message, "pass a longer prefix"))
            }
        }
    }

    fn list_ids_with_prefix(&self, prefix: &str) -> Result<Vec<RecordId>> {
        // `~` sorts after every character of an id.
        let sql = "SELECT id FROM records WHERE id >= ?1 AND id < ?1 || '~' LIMIT ?2";
        self.query_column(sql, params![prefix, MAX_PREFIX_MATCHES as u32])
    }

    /// Returns the records of `kind` that match `filter`. Each status is queried separately, so
    /// that a database index supplies the order and bounds the scan.
    fn list_matching_records<R>(
        &self,
        kind: RecordKind,
        filter: &RecordFilter,
        parser: RecordParser<R>,
    ) -> Result<Vec<Stored<R>>> {
        let clause = format!("{} ORDER BY clock DESC, id DESC LIMIT ?4", filter.get_sql_clause());
        let mut records = Vec::new();
        for status in self.list_statuses(kind, filter)? {
            let parameters = params![filter.task, kind, status, filter.limit];
            records.append(&mut self.query_records(&clause, parameters, parser)?);
        }
        records.sort_unstable_by_key(|record| Reverse((record.meta.clock, record.id)));
        records.truncate(filter.limit as usize);
        Ok(records)
    }

    /// Returns `filter.statuses`. If that list is empty, returns the empty status and every stored
    /// status of `kind`.
    fn list_statuses(&self, kind: RecordKind, filter: &RecordFilter) -> Result<Vec<String>> {
        if !filter.statuses.is_empty() {
            return Ok(filter.statuses.clone());
        }
        let sql =
            "SELECT status FROM records WHERE kind = ? AND status > ? ORDER BY status LIMIT 1";
        let mut statuses = vec![String::new()];
        while let Some(next_status) = self.query_value(sql, params![kind, statuses.last()])? {
            statuses.push(next_status);
        }
        Ok(statuses)
    }

    fn query_record<R>(&self, id: RecordId, parser: RecordParser<R>) -> Result<Option<Stored<R>>> {
        Ok(self.query_records("WHERE id = ?", [id], parser)?.pop())
    }

    /// Returns the records that the SQL `clause` selects, skipping rows that `parser` rejects.
    fn query_records<R>(
        &self,
        clause: &str,
        parameters: impl Params,
        parser: RecordParser<R>,
    ) -> Result<Vec<Stored<R>>> {
        let sql = format!("SELECT id, meta, fields FROM records {clause}");
        let rows = self.query_rows(&sql, parameters, |row| {
            let id: RecordId = row.get(0)?;
            let meta = serde_json::from_str(row.get_ref(1)?.as_str()?).ok();
            let record = parser(id.kind, row.get_ref(2)?.as_str()?);
            Ok(meta.zip(record).map(|(meta, record)| Stored { id, meta, record }))
        })?;
        Ok(rows.into_iter().flatten().collect())
    }
}

/// Returns the length in bytes of the common prefix of `left` and `right`.
fn measure_common_prefix(left: &str, right: &str) -> usize {
    left.bytes().zip(right.bytes()).take_while(|(left, right)| left == right).count()
}

fn build_not_found_error(input: &str, kind: Option<RecordKind>) -> Error {
    let kind_name = kind.map_or("record".to_owned(), |kind| kind.to_string());
    let hint = match kind {
        Some(RecordKind::Task) => "`taskpack task list --all` lists the tasks",
        Some(RecordKind::Session) => "`taskpack session list --all` lists the sessions",
        Some(RecordKind::Handoff) => "`taskpack handoff list --all` lists the handoffs",
        _ => "`taskpack memory list --all` lists the records",
    };
    Error::new(ErrorKind::NotFound, format!("there is no {kind_name} `{input}`"), hint)
}
