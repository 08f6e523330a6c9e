//! Erases a record together with the records that contain copies of its text.

use std::collections::BTreeSet;

use crate::error::{Error, ErrorKind, Result};
use crate::store::records::Strategy;
use crate::store::{RecordFilter, RecordId, RecordKind, Store, StoreWriter};

/// The kinds of records that are erased with their task.
const TASK_OWNED_KINDS: [RecordKind; 5] = [
    RecordKind::Note,
    RecordKind::Session,
    RecordKind::Checkpoint,
    RecordKind::Strategy,
    RecordKind::Handoff,
];

/// The abbreviated ids of the other records that were affected by erasing a record.
#[derive(Debug)]
#[non_exhaustive]
pub struct ErasureSummary {
    /// The ids of the dependent records that were also erased.
    pub erased_ids: Vec<String>,
    /// The records from which a copy of the erased command line was removed.
    pub rewritten_ids: Vec<String>,
    /// The ids of the records that still require and store the erased command line.
    pub retaining_ids: Vec<String>,
}

/// Erases `record_id`, its dependent records and the copies of their command lines.
pub fn forget_record(writer: &mut StoreWriter, record_id: RecordId) -> Result<ErasureSummary> {
    let dependent_ids = list_dependent_records(writer, record_id)?;
    let erased_ids = abbreviate_ids(writer, &dependent_ids);

    let mut commands = BTreeSet::new();
    for id in dependent_ids.into_iter().chain([record_id]) {
        commands.extend(writer.list_commands(id)?);
        writer.forget_record(id)?;
    }
    let erasure = writer.erase_commands(commands)?;
    Ok(ErasureSummary {
        erased_ids,
        rewritten_ids: abbreviate_ids(writer, &erasure.rewritten),
        retaining_ids: abbreviate_ids(writer, &erasure.dependents),
    })
}

/// Returns the abbreviated form of each id in `record_ids`.
pub fn abbreviate_ids<'a>(
    store: &Store,
    record_ids: impl IntoIterator<Item = &'a RecordId>,
) -> Vec<String> {
    record_ids.into_iter().map(|&record_id| store.abbreviate_id(record_id)).collect()
}

/// Lists the records that must be erased with `record_id`. A task owns its records, and a strategy
/// contains the summary of its session and the goal of its task.
fn list_dependent_records(store: &Store, record_id: RecordId) -> Result<Vec<RecordId>> {
    let mut dependent_ids = Vec::new();
    match record_id.kind {
        RecordKind::Task => {
            for kind in TASK_OWNED_KINDS {
                let records =
                    store.list_any_records(kind, &RecordFilter::all().with_task(record_id))?;
                dependent_ids.extend(records.iter().map(|record| record.id));
            }
        }
        RecordKind::Strategy => {
            let strategy = store.get_record::<Strategy>(record_id)?;
            dependent_ids.extend(strategy.and_then(|strategy| strategy.session));
        }
        RecordKind::Session => {
            for strategy in store.list_records::<Strategy>(&RecordFilter::all())? {
                if strategy.session == Some(record_id) {
                    dependent_ids.push(strategy.id);
                }
            }
        }
        RecordKind::Agent => {
            let message = format!(
                "agent {} cannot be erased: its name is in the envelope of each of its events",
                store.abbreviate_id(record_id)
            );
            return Err(Error::new(ErrorKind::Usage, message, "forget its records instead"));
        }
        _ => {}
    }
    Ok(dependent_ids)
}
