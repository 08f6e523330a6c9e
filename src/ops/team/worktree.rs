//! `worktree`: creates, binds, lists and removes the git worktrees of tasks.
//!
//! Git commands cannot be part of a store transaction. Each operation therefore validates the store
//! write in a dry run before running git.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{ChangeResponse, ListResponse, run_write_transaction};
use crate::error::{Error, ErrorKind, Result};
use crate::ops::{Context, Operation};
use crate::session::{SessionResolver, end_session};
use crate::store::Store;
use crate::store::records::SessionStatus;
use crate::task::{
    RecordChangeKind, TaskWarning, WorktreePlan, WorktreeView, ensure_no_work_is_lost,
    find_bound_worktree, find_task, find_worktree_at_path, format_path_for_git,
    list_linked_worktrees, reject_jj_repository,
};

/// Creates a worktree for a task. Commands run inside it default to that task.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct CreateWorktree {
    /// The task's id or goal.
    pub id: String,
    /// The directory; next to the repository by default.
    pub path: Option<PathBuf>,
    /// A new or existing branch; named after the task by default.
    pub branch: Option<String>,
    /// The start point of a new branch; HEAD by default.
    pub base: Option<String>,
    /// Create nothing.
    #[serde(default)]
    pub dry_run: bool,
}

impl Operation for CreateWorktree {
    type Response = ChangeResponse<WorktreeView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let workspace = &context.workspace;
        reject_jj_repository(workspace)?;
        let repository = workspace.require_git()?;
        let task_id = find_task(&Store::open_or_empty(workspace)?, &self.id)?;
        let plan = SessionResolver::new(context).open_store_and_write(true, |writer| {
            let task = writer.require_record(task_id)?;
            WorktreePlan::new(writer, workspace, &task, self.path.as_deref(), self.branch)
        })?;
        if self.dry_run {
            let response = ChangeResponse::new(RecordChangeKind::Created, plan.into_view());
            return Ok(ChangeResponse { dry_run: true, ..response });
        }

        plan.create_worktree(repository, self.base.as_deref(), |worktree, warning| {
            run_write_transaction(context, false, |writer, _| {
                writer.bind_created_worktree(workspace, worktree, task_id)?;
                let view = WorktreeView::new(writer, worktree)?;
                Ok(ChangeResponse::new(RecordChangeKind::Created, view).with_warnings(warning))
            })
        })
    }
}

/// Binds an existing linked worktree to a task.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct BindWorktree {
    /// The task's id or goal.
    pub id: String,
    /// The worktree's directory; the current one by default.
    pub path: Option<PathBuf>,
    /// Write nothing.
    #[serde(default)]
    pub dry_run: bool,
}

impl Operation for BindWorktree {
    type Response = ChangeResponse<WorktreeView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let worktree = find_worktree_at_path(&context.workspace, &self.path.unwrap_or_default())?;
        run_write_transaction(context, self.dry_run, |writer, _| {
            let task_id = find_task(writer, &self.id)?;
            writer.bind_existing_worktree(&context.workspace, &worktree, task_id)?;
            Ok(ChangeResponse::new(RecordChangeKind::Bound, WorktreeView::new(writer, &worktree)?))
        })
    }
}

/// Lists the linked worktrees with their tasks.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct ListWorktrees {}

impl Operation for ListWorktrees {
    type Response = ListResponse<WorktreeView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let store = Store::open_or_empty(&context.workspace)?;
        let mut items = Vec::new();
        for worktree in list_linked_worktrees(&context.workspace)? {
            items.push(WorktreeView::new(&store, &worktree)?);
        }
        Ok(ListResponse { items, omitted: 0 })
    }
}

/// Removes a task's worktree, unless that would lose work. Its branch is kept.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct RemoveWorktree {
    /// The task's id or goal.
    pub id: String,
    /// Remove it even if work is lost; this is logged.
    #[serde(default)]
    pub force: bool,
    /// Remove nothing.
    #[serde(default)]
    pub dry_run: bool,
}

impl Operation for RemoveWorktree {
    type Response = ChangeResponse<WorktreeView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let workspace = &context.workspace;
        reject_jj_repository(workspace)?;
        let (task, worktree) =
            find_bound_worktree(&Store::open_or_empty(workspace)?, workspace, &self.id)?;
        if workspace.root == worktree.root {
            let message = "a worktree cannot be removed from inside it";
            return Err(Error::new(ErrorKind::Usage, message, "run this in another worktree"));
        }

        let policy = worktree.require_git()?.read_checkout_policy()?;
        let loss_check = ensure_no_work_is_lost(worktree.require_git()?, &policy);
        let warning =
            loss_check.as_ref().err().map(|error| TaskWarning::WorkLost(error.message.clone()));
        let response = run_write_transaction(context, true, |writer, _| {
            if task.status.is_unfinished() {
                writer.override_conflict(self.force, writer.ensure_can_manage(&task))?;
            }
            writer.override_conflict(self.force, loss_check)?;
            let view = WorktreeView::new(writer, &worktree)?;
            Ok(ChangeResponse::new(RecordChangeKind::Removed, view).with_warnings(warning))
        })?;
        if self.dry_run {
            return Ok(response);
        }

        let path = format_path_for_git(&worktree.root);
        workspace.require_git()?.remove_worktree(&path, self.force, &policy)?;
        run_write_transaction(context, false, |writer, _| {
            writer.author.forced = response.forced;
            let name = task.worktree.as_deref().unwrap_or_default();
            for binding in writer.list_worktree_bindings(name)? {
                end_session(writer, binding.session, SessionStatus::Ended)?;
            }
            writer.set_worktree_task(name, None)?;
            Ok(response)
        })
    }
}
