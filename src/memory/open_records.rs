//! Lists the open notes and failures of a task.

use crate::error::Result;
use crate::store::records::{AnyRecord, FailureStatus, NoteKind, NoteStatus};
use crate::store::{RecordFilter, RecordId, RecordKind, Store, Stored};
use crate::task::BranchTracker;

const MAX_TASK_NOTES: u32 = 300;
const MAX_NOTES_WITHOUT_TASK: u32 = 60;
const MAX_OPEN_FAILURES: u32 = 60;

/// Returns the open notes of `task_id`, or the open notes without a task if `task_id` is `None`.
/// Notes are sorted by the priority of their kind, then newest first.
pub fn list_open_notes(store: &Store, task_id: Option<RecordId>) -> Result<Vec<Stored<AnyRecord>>> {
    let limit = if task_id.is_some() { MAX_TASK_NOTES } else { MAX_NOTES_WITHOUT_TASK };
    list_newest_notes(store, task_id, limit)
}

/// Returns the newest `limit` notes that [`list_open_notes`] selects, in the same order.
pub(super) fn list_newest_notes(
    store: &Store,
    task_id: Option<RecordId>,
    limit: u32,
) -> Result<Vec<Stored<AnyRecord>>> {
    let mut notes = if task_id.is_some() {
        let filter = RecordFilter::newest(limit).with_statuses(&[NoteStatus::Open]);
        store.list_any_records(RecordKind::Note, &filter.with_task(task_id))?
    } else {
        store.list_notes_without_task(limit)?
    };
    notes.sort_by_key(|note| get_note_kind(note));
    Ok(notes)
}

/// Returns the note kind of `record`, or `None` if `record` is not a note.
pub fn get_note_kind(record: &AnyRecord) -> Option<NoteKind> {
    match record {
        AnyRecord::Note(note) => Some(note.kind),
        _ => None,
    }
}

/// Returns the open failures in this working tree, with the failures of `task_id` first. Each group
/// is sorted newest first.
pub fn list_open_failures(
    store: &Store,
    branches: &BranchTracker,
    task_id: Option<RecordId>,
) -> Result<Vec<Stored<AnyRecord>>> {
    let filter = RecordFilter::newest(MAX_OPEN_FAILURES).with_statuses(&FailureStatus::OPEN);
    let mut failures =
        store.list_any_records(RecordKind::Failure, &filter.clone().with_task(task_id))?;
    if task_id.is_some() {
        let all_failures = store.list_any_records(RecordKind::Failure, &filter)?.into_iter();
        failures.extend(all_failures.filter(|failure| failure.get_task_id() != task_id));
    }
    failures.retain(|failure| branches.is_local(&failure.meta));
    Ok(failures)
}
