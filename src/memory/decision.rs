//! Supersedes a stored decision with a new decision.

use super::anchor::OutlineCache;
use crate::error::{Error, ErrorKind, Result};
use crate::store::records::{Decision, DecisionStatus};
use crate::store::{RecordId, StoreWriter};
use crate::workspace::Workspace;

/// Stores `decision` as the successor of `previous_id`, and returns the new record id. A `decision`
/// without anchors inherits the anchors of `previous_id`.
///
/// Returns `ErrorKind::Conflict` if `previous_id` already has a successor.
pub fn supersede_decision(
    writer: &mut StoreWriter,
    workspace: &Workspace,
    previous_id: RecordId,
    mut decision: Decision,
) -> Result<RecordId> {
    let previous = writer.require_record::<Decision>(previous_id)?;
    if let Some(successor_id) = previous.superseded_by
        && matches!(writer.get_any_record(successor_id), Ok(Some(_)))
    {
        let successor = writer.abbreviate_id(successor_id);
        let message =
            format!("{} is already superseded by {successor}", writer.abbreviate_id(previous_id));
        return Err(Error::new(ErrorKind::Conflict, message, format!("supersede {successor}")));
    }

    if decision.anchors.is_empty() {
        let mut outlines = OutlineCache::new(workspace);
        decision.anchors =
            previous.anchors.iter().map(|anchor| outlines.refresh_anchor(anchor)).collect();
    }
    let decision_id = writer.create_record(&decision)?;
    writer.compare_and_set(previous_id, |previous: &mut Decision| {
        previous.status = DecisionStatus::Superseded;
        previous.superseded_by = Some(decision_id);
    })?;
    Ok(decision_id)
}
