//! Selects the tasks that an agent can claim.

use super::AgentProfile;
use crate::error::Result;
use crate::store::records::TaskStatus;
use crate::store::{QueueFilter, RecordId, Store};

/// Returns up to `limit` ready tasks that `agent` can claim: tasks assigned to `agent` that have no
/// pending handoff, then unowned tasks for which `agent` is eligible. Each group is in queue order.
pub fn list_claimable_tasks(
    store: &Store,
    agent: &AgentProfile,
    limit: usize,
) -> Result<Vec<RecordId>> {
    let pending_handoffs = store.list_pending_handoffs(None)?;
    let offered_ids: Vec<_> = pending_handoffs.iter().filter_map(|handoff| handoff.task).collect();

    let filter = QueueFilter { owner: Some(&agent.name), ..QueueFilter::default() };
    let assigned_limit = limit.saturating_add(offered_ids.len());
    let mut task_ids = store.list_queued_tasks(TaskStatus::Ready, &filter, assigned_limit)?;
    task_ids.retain(|task_id| !offered_ids.contains(task_id));
    task_ids.truncate(limit);

    let unowned_ids = store.list_unowned_ready_tasks(limit - task_ids.len(), |team_id, role| {
        agent.is_eligible(team_id, role)
    })?;
    task_ids.extend(unowned_ids);
    Ok(task_ids)
}
