//! The representations of a handoff in responses.

use serde::Serialize;

use super::MAX_LISTED_RECORDS;
use crate::error::Result;
use crate::store::records::{Handoff, HandoffStatus, Task};
use crate::store::{RecordFilter, RecordKind, Store, Stored};
use crate::text::summary::{truncate_list, truncate_summary};

const MAX_BRIEF_NOTES: usize = 4;
const MAX_BRIEF_PATHS: usize = 4;

/// A summary of a handoff.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct HandoffView {
    /// The handoff's short id.
    pub id: String,
    /// The handoff's status.
    pub status: HandoffStatus,
    /// The short id of the offered task.
    pub task: Option<String>,
    /// The task's owner when the handoff was created.
    pub from: String,
    /// The recipient agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// The recipient role.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// The sender's message.
    pub summary: String,
    /// The clone that the handoff was received from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
}

impl HandoffView {
    pub(crate) fn new(store: &Store, handoff: &Stored<Handoff>) -> Self {
        Self {
            id: store.abbreviate_id(handoff.id),
            status: handoff.status,
            task: handoff.task.map(|task_id| store.abbreviate_id(task_id)),
            from: handoff.from.clone(),
            to: handoff.to.clone(),
            role: handoff.role.clone(),
            summary: truncate_summary(&handoff.summary),
            origin: handoff.meta.format_origin(),
        }
    }

    pub(crate) fn from_records(store: &Store, handoffs: &[Stored<Handoff>]) -> Vec<Self> {
        handoffs.iter().map(|handoff| Self::new(store, handoff)).collect()
    }
}

/// A pending handoff with a size-limited excerpt of its work state, for budgeted responses.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PendingHandoff {
    /// The summary of the handoff.
    #[serde(flatten)]
    pub handoff: HandoffView,
    /// The goal of the offered task.
    pub goal: Option<String>,
    /// The branch that contains the work.
    pub branch: Option<String>,
    /// The paths of the changed files, truncated to `MAX_BRIEF_PATHS` entries.
    pub changed: Vec<String>,
    /// The handoff's highest-priority notes.
    pub work: Vec<String>,
    #[serde(skip)]
    pub(crate) is_addressed_to_caller: bool,
}

impl PendingHandoff {
    pub(crate) fn new(store: &Store, handoff: &Stored<Handoff>) -> Result<Self> {
        let notes =
            handoff.notes.iter().filter_map(|note_id| store.get_any_record(*note_id).transpose());
        let mut headlines = Vec::new();
        for note in notes.take(MAX_BRIEF_NOTES) {
            headlines.push(truncate_summary(&note?.format_headline()));
        }
        let task = store.get_optional_record::<Task>(handoff.task)?;
        Ok(Self {
            handoff: HandoffView::new(store, handoff),
            goal: task.map(|task| truncate_summary(&task.title)),
            branch: handoff.branch.as_deref().map(truncate_summary),
            changed: truncate_list(&handoff.changed, MAX_BRIEF_PATHS),
            work: headlines,
            is_addressed_to_caller: false,
        })
    }

    /// Returns the pending handoffs to the caller, oldest first. `get_agent_name` may spawn a
    /// process, and is called only if a handoff is pending.
    pub(crate) fn list_for_agent(
        store: &Store,
        get_agent_name: impl FnOnce() -> String,
    ) -> Result<Vec<Self>> {
        let filter = RecordFilter::all().with_statuses(&[HandoffStatus::Pending]);
        if store.count_records(RecordKind::Handoff, &filter)? == 0 {
            return Ok(Vec::new());
        }

        let agent = store.load_agent_profile(&get_agent_name())?;
        let mut views = Vec::new();
        for handoff in
            store.list_handoffs_to_agent(&agent)?.iter().take(MAX_LISTED_RECORDS as usize)
        {
            views.push(Self { is_addressed_to_caller: true, ..Self::new(store, handoff)? });
        }
        Ok(views)
    }
}
