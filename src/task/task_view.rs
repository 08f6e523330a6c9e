//! The representation of a task in responses.

use std::cell::RefCell;
use std::collections::btree_map::{BTreeMap, Entry};

use jiff::Timestamp;
use serde::Serialize;

use super::BranchTracker;
use crate::error::Result;
use crate::store::records::{Priority, Task, TaskStatus};
use crate::store::{LinkKind, RecordId, Store, Stored};
use crate::text::summary::truncate_summary;

/// The maximum length of [`TaskView::waits_for`].
const MAX_BLOCKING_TASKS: u32 = 8;

/// A summary of a task.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TaskView {
    /// The task's short id.
    pub id: String,
    /// The task's goal.
    pub title: String,
    /// The effective status: a ready task with an unfinished dependency or subtask is blocked.
    pub status: TaskStatus,
    /// The task's priority.
    pub priority: Priority,
    /// The agent that owns or finished the task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// `true` if the owner is inactive, so that another agent can claim the task.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
    /// The short ids of the unfinished dependencies and subtasks that block the task, truncated to
    /// `MAX_BLOCKING_TASKS` entries.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waits_for: Vec<String>,
    /// The short id of the parent task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// The team whose members may claim the task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// The role required to claim the task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// The worktree that is bound to the task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<String>,
    /// The branch or worktree that contains the work, or `None` if the work is in the current
    /// checkout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The clone that the task was received from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
}

impl TaskView {
    pub(crate) fn with_truncated_title(self) -> Self {
        Self { title: truncate_summary(&self.title), ..self }
    }
}

/// Builds [`TaskView`]s, and caches team names by team id.
pub struct TaskViewBuilder<'a> {
    store: &'a Store,
    branches: &'a BranchTracker<'a>,
    now: Timestamp,
    team_names: RefCell<BTreeMap<Option<RecordId>, Option<String>>>,
}

impl<'a> TaskViewBuilder<'a> {
    pub fn new(store: &'a Store, branches: &'a BranchTracker<'a>, now: Timestamp) -> Self {
        Self { store, branches, now, team_names: RefCell::default() }
    }

    /// Returns the view of `task`, with its complete title.
    pub fn build_view(&self, task: &Stored<Task>) -> Result<TaskView> {
        let store = self.store;
        let blocker_ids = if task.status.is_unfinished() {
            store.list_blocking_tasks(task.id, MAX_BLOCKING_TASKS)?
        } else {
            Vec::new()
        };
        let other_checkout = match task.status {
            TaskStatus::InProgress => self.branches.find_other_checkout(&task.meta),
            _ => None,
        };
        Ok(TaskView {
            id: store.abbreviate_id(task.id),
            title: task.title.clone(),
            status: store.compute_effective_status(task.id, task)?,
            priority: task.priority,
            owner: task.owner.clone(),
            stale: task.is_claimed && store.is_task_stale(task, self.now)?,
            waits_for: blocker_ids.into_iter().map(|id| store.abbreviate_id(id)).collect(),
            parent: task.parent.map(|id| store.abbreviate_id(id)),
            team: self.get_team_name(task.team)?,
            role: task.role.clone(),
            worktree: task.worktree.clone().filter(|name| self.branches.has_worktree(Some(name))),
            branch: other_checkout,
            origin: task.meta.format_origin(),
        })
    }

    /// Returns the view of `task_id`, or `ErrorKind::NotFound`.
    pub fn load_view(&self, task_id: RecordId) -> Result<TaskView> {
        self.build_view(&self.store.require_record(task_id)?)
    }

    /// Returns the views of `tasks`, with truncated titles.
    pub fn build_truncated_views(&self, tasks: &[Stored<Task>]) -> Result<Vec<TaskView>> {
        tasks.iter().map(|task| Ok(self.build_view(task)?.with_truncated_title())).collect()
    }

    /// Returns a view with a truncated title for each existing task in `task_ids`.
    pub fn load_truncated_views(
        &self,
        task_ids: impl IntoIterator<Item = RecordId>,
    ) -> Result<Vec<TaskView>> {
        self.build_truncated_views(&self.store.get_tasks(task_ids)?)
    }

    /// Returns the ready tasks that were blocked by the finished task `finished_id`.
    pub fn list_unblocked_tasks(&self, finished_id: RecordId) -> Result<Vec<TaskView>> {
        let mut links = self.store.list_incoming_links(finished_id)?;
        links.retain(|link| link.kind != LinkKind::Informational && !link.is_back_edge);
        let mut views = self.load_truncated_views(links.iter().map(|link| link.dependent))?;
        views.retain(|view| view.status == TaskStatus::Ready);
        Ok(views)
    }

    fn get_team_name(&self, team_id: Option<RecordId>) -> Result<Option<String>> {
        Ok(match self.team_names.borrow_mut().entry(team_id) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => entry.insert(self.store.get_team_name(team_id)?).clone(),
        })
    }
}
