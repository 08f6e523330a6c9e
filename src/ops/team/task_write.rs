//! `task create`, `task edit`, `task claim` and `task next`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{ChangeResponse, run_write_transaction};
use crate::error::{Error, ErrorKind, Result};
use crate::ops::{Context, Operation};
use crate::store::records::{Task, TaskStatus};
use crate::store::{RecordId, StoreWriter, require_text};
use crate::task::{
    RecordChangeKind, StartMode, TaskEdit, TaskFields, TaskView, TaskViewBuilder, find_task,
    list_claimable_tasks, list_overlap_warnings,
};

/// Creates a task without starting it.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct CreateTask {
    /// The task's goal.
    pub title: String,
    /// The optional fields.
    #[serde(flatten)]
    pub fields: TaskFields,
    /// The agent to assign it to.
    pub owner: Option<String>,
    /// Prevent claims until it is made ready.
    #[serde(default)]
    pub planned: bool,
    /// Write nothing.
    #[serde(default)]
    pub dry_run: bool,
}

impl Operation for CreateTask {
    type Response = ChangeResponse<TaskView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let status = if self.planned { TaskStatus::Planned } else { TaskStatus::Ready };
        let task = Task { title: require_text("title", &self.title)?, status, ..Task::default() };
        run_write_transaction(context, self.dry_run, |writer, resolver| {
            let task_id = writer.create_task(&context.workspace, task, &self.fields)?;
            let warning = match &self.owner {
                Some(owner) => writer.assign_owner(task_id, owner, false)?,
                None => None,
            };
            let views = TaskViewBuilder::new(writer, &resolver.branches, context.now);
            let view = views.load_view(task_id)?;
            Ok(ChangeResponse::new(RecordChangeKind::Created, view).with_warnings(warning))
        })
    }
}

/// Edits a task. Only its owner or its team's lead changes its status or owner.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct EditTask {
    /// The task's id or goal.
    pub id: String,
    /// The task's goal.
    pub title: Option<String>,
    /// The optional fields.
    #[serde(flatten)]
    pub fields: TaskFields,
    /// Dependencies to remove.
    #[serde(default)]
    pub unlink: Vec<String>,
    /// The new status; `ready` releases or reopens the task.
    pub status: Option<TaskStatus>,
    /// The agent to assign it to.
    pub owner: Option<String>,
    /// The reason, which is stored as a note.
    pub why: Option<String>,
    /// Override permission checks; this is logged.
    #[serde(default)]
    pub force: bool,
    /// Write nothing.
    #[serde(default)]
    pub dry_run: bool,
}

impl Operation for EditTask {
    type Response = ChangeResponse<TaskView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let has_changes = self.title.is_some()
            || self.status.is_some()
            || self.owner.is_some()
            || !self.unlink.is_empty()
            || self.fields != TaskFields::default();
        if !has_changes {
            let hint = "pass at least one field; see --help";
            return Err(Error::new(ErrorKind::Usage, "there is nothing to change", hint));
        }
        let edit = TaskEdit {
            title: self.title.as_deref(),
            fields: &self.fields,
            removed_dependencies: &self.unlink,
            status: self.status,
            owner: self.owner.as_deref(),
            reason: self.why.as_deref().map(|reason| require_text("reason", reason)).transpose()?,
            force: self.force,
        };

        run_write_transaction(context, self.dry_run, |writer, resolver| {
            let task_id = find_task(writer, &self.id)?;
            let (change_kind, warning) = writer.edit_task(&context.workspace, task_id, edit)?;
            let views = TaskViewBuilder::new(writer, &resolver.branches, context.now);
            let mut response = ChangeResponse::new(change_kind, views.load_view(task_id)?);
            if self.status.is_some_and(|status| !status.is_unfinished()) {
                response.readied = views.list_unblocked_tasks(task_id)?;
            }
            Ok(response.with_warnings(warning))
        })
    }
}

/// Claims and starts a task. Exactly one of any concurrent claims succeeds.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct ClaimTask {
    /// The task's id or goal.
    pub id: String,
    /// Override permission checks; this is logged.
    #[serde(default)]
    pub force: bool,
    /// Write nothing.
    #[serde(default)]
    pub dry_run: bool,
}

impl Operation for ClaimTask {
    type Response = ChangeResponse<TaskView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        run_claim(context, self.force, self.dry_run, |writer| find_task(writer, &self.id).map(Some))
    }
}

/// Claims the next ready task: the caller's own first, then by priority, then the oldest.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ClaimNextTask {
    /// Write nothing.
    pub dry_run: bool,
}

impl Operation for ClaimNextTask {
    type Response = ChangeResponse<TaskView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        run_claim(context, false, self.dry_run, |writer| {
            Ok(list_claimable_tasks(writer, &writer.load_author_profile()?, 1)?.pop())
        })
    }
}

/// Claims the task that `select_task` returns, in the same transaction as the selection.
fn run_claim(
    context: &Context,
    force: bool,
    dry_run: bool,
    select_task: impl FnOnce(&StoreWriter) -> Result<Option<RecordId>>,
) -> Result<ChangeResponse<TaskView>> {
    let mut claimed_task = None;
    let mut response = run_write_transaction(context, dry_run, |writer, resolver| {
        let Some(task_id) = select_task(writer)? else {
            let agent = writer.author.agent.clone();
            return Ok(ChangeResponse::new(RecordChangeKind::NoReadyTask(agent), None));
        };
        let previous_owner = writer.start_task(task_id, StartMode::Claim { force })?;
        let change_kind =
            previous_owner.map_or(RecordChangeKind::Claimed, RecordChangeKind::TakenOverFrom);
        let task = claimed_task.insert(writer.require_record::<Task>(task_id)?);
        let views = TaskViewBuilder::new(writer, &resolver.branches, context.now);
        Ok(ChangeResponse::new(change_kind, views.build_view(task)?))
    })?;

    if let Some(task) = claimed_task {
        response.warnings.extend(list_overlap_warnings(context, &task));
    }
    Ok(response)
}
