//! `memory resolve`, `reopen`, `forget` and `prune`: change and delete stored data.

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{WriteOutcome, WriteResponse};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{RecordStatus, find_record, forget_record};
use crate::ops::{Context, Operation};
use crate::session::{SessionResolver, resolve_failure_manually};
use crate::store::records::{AnyRecord, FailureStatus, Note, NoteStatus};
use crate::store::{RecordKind, StoreOptions, validate_text};

const DEFAULT_RETENTION_DAYS: u32 = 30;
const HOURS_PER_DAY: i64 = 24;

/// Resolves a failure without a passing run, or closes a note.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct ResolveRecord {
    /// The id of the failure or note.
    pub id: String,
    /// How the failure was resolved.
    pub why: Option<String>,
    /// Write nothing.
    #[serde(default)]
    pub dry_run: bool,
}

impl Operation for ResolveRecord {
    type Response = WriteResponse;

    fn run(self, context: &Context) -> Result<WriteResponse> {
        let dry_run = self.dry_run;
        let reason = self.why.as_deref().map(|why| validate_text("reason", why)).transpose()?;
        let resolver = SessionResolver::new(context);
        let store = resolver.open_store(StoreOptions { dry_run, ..StoreOptions::default() })?;
        let stored = find_record(&store, &self.id)?;
        let id = store.abbreviate_id(stored.id);

        let message = match stored.record {
            AnyRecord::Failure(failure) if failure.status.is_open() => {
                resolve_failure_manually(&resolver, &store, stored.id, failure, reason)?;
                WriteOutcome::StatusChanged(RecordStatus::Failure(FailureStatus::Resolved))
            }
            AnyRecord::Failure(failure) => {
                WriteOutcome::StatusUnchanged(RecordStatus::Failure(failure.status))
            }
            AnyRecord::Note(note) if note.status != NoteStatus::Open => {
                WriteOutcome::StatusUnchanged(RecordStatus::Note(note.status))
            }
            AnyRecord::Note(_) if reason.is_some() => {
                let message = format!("{id} is a note, which is closed without a reason");
                return Err(Error::new(ErrorKind::Usage, message, "omit --why"));
            }
            AnyRecord::Note(_) => {
                resolver.write_transaction(&store, |writer| {
                    writer.update_record(stored.id, |note: &mut Note| {
                        note.status = NoteStatus::Closed
                    })
                })?;
                WriteOutcome::StatusChanged(RecordStatus::Note(NoteStatus::Closed))
            }
            _ => {
                let kind = stored.id.kind;
                let message = format!("{id} is a {kind}; only a failure or a note can be resolved");
                let hint = "see `taskpack decide --supersedes` and `taskpack task complete`";
                return Err(Error::new(ErrorKind::Usage, message, hint));
            }
        };
        Ok(WriteResponse { id, message, dry_run })
    }
}

/// Reopens a closed note.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct ReopenNote {
    /// The id of the note.
    pub id: String,
    /// Write nothing.
    #[serde(default)]
    pub dry_run: bool,
}

impl Operation for ReopenNote {
    type Response = WriteResponse;

    fn run(self, context: &Context) -> Result<WriteResponse> {
        SessionResolver::new(context).open_store_and_write(self.dry_run, |writer| {
            let note_id = writer.resolve_id(&self.id, Some(RecordKind::Note))?;
            writer.update_record(note_id, |note: &mut Note| note.status = NoteStatus::Open)?;
            let message = WriteOutcome::StatusChanged(RecordStatus::Note(NoteStatus::Open));
            Ok(WriteResponse { id: writer.abbreviate_id(note_id), message, dry_run: self.dry_run })
        })
    }
}

/// Permanently erases a record, and the records that copy its text.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct EraseRecord {
    /// The id of the record.
    pub id: String,
    /// Erase nothing.
    #[serde(default)]
    pub dry_run: bool,
}

impl Operation for EraseRecord {
    type Response = WriteResponse;

    fn run(self, context: &Context) -> Result<WriteResponse> {
        SessionResolver::new(context).open_store_and_write(self.dry_run, |writer| {
            let record_id = writer.resolve_id(&self.id, None)?;
            let id = writer.abbreviate_id(record_id);
            let message = WriteOutcome::Erased(forget_record(writer, record_id)?);
            Ok(WriteResponse { id, message, dry_run: self.dry_run })
        })
    }
}

/// Deletes old diffs and activity logs, and compacts the store. Records are kept.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PruneStore {
    /// The retention period in days; 30 by default.
    pub days: Option<u32>,
    /// Delete nothing.
    pub dry_run: bool,
}

/// The result of [`PruneStore`].
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct PruneStoreResponse {
    /// The number of deleted activity log entries: file reads, edits and commands.
    pub steps: usize,
    /// The number of deleted diffs and snapshots of the working tree.
    pub attachments: usize,
    /// Whether the deletion was rolled back.
    pub dry_run: bool,
}

impl Operation for PruneStore {
    type Response = PruneStoreResponse;

    fn run(self, context: &Context) -> Result<PruneStoreResponse> {
        let retention_days = i64::from(self.days.unwrap_or(DEFAULT_RETENTION_DAYS));
        let retention = SignedDuration::from_hours(HOURS_PER_DAY * retention_days);
        let cutoff = context.now.checked_sub(retention).unwrap_or(Timestamp::UNIX_EPOCH);
        let (steps, attachments) = SessionResolver::new(context)
            .open_store_and_write(self.dry_run, |writer| writer.prune_local_data(cutoff))?;
        Ok(PruneStoreResponse { steps, attachments, dry_run: self.dry_run })
    }
}
