//! Creates and edits tasks, and keeps their dependency graph acyclic.

use schemars::JsonSchema;
use serde::Deserialize;

use super::names::parse_clearable_value;
use super::scope::parse_scope;
use super::{
    RecordChangeKind, TaskWarning, check_agent_exists, find_task, find_team, parse_name,
    parse_optional_name,
};
use crate::error::{Error, ErrorKind, Result};
use crate::store::records::{DependencyKind, Note, NoteKind, Priority, Task, TaskStatus};
use crate::store::{RecordId, RecordKind, Store, StoreWriter, require_text, validate_text};
use crate::workspace::Workspace;

/// The optional fields of a task. An absent field is unchanged, and `none` clears the parent, team,
/// role or scope.
#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TaskFields {
    /// Details beyond the title.
    pub description: Option<String>,
    /// The task's priority.
    pub priority: Option<Priority>,
    /// The parent task.
    pub parent: Option<String>,
    /// Tasks that must be finished before it starts.
    pub depends_on: Vec<String>,
    /// Related tasks, which do not block it.
    pub related: Vec<String>,
    /// The files, directories or globs that it will change.
    pub scope: Vec<String>,
    /// The team whose members may claim it.
    pub team: Option<String>,
    /// The role required to claim it.
    pub role: Option<String>,
}

impl TaskFields {
    /// Validates the fields of `self`, and applies the values to `task`, whose id is `task_id`.
    fn apply_to_task(
        &self,
        workspace: &Workspace,
        store: &Store,
        task_id: RecordId,
        task: &mut Task,
    ) -> Result<()> {
        if let Some(description) = &self.description {
            task.description = validate_text("description", description)?;
        }
        if let Some(priority) = self.priority {
            task.priority = priority;
        }
        if let Some(input) = &self.parent {
            task.parent =
                parse_clearable_value(input).map(|input| find_task(store, input)).transpose()?;
            if task.team.is_none() {
                task.team =
                    store.get_optional_record::<Task>(task.parent)?.and_then(|parent| parent.team);
            }
        }
        if let Some(input) = &self.team {
            let team =
                parse_clearable_value(input).map(|name| find_team(store, name)).transpose()?;
            task.team = team.map(|team| team.id);
        }
        if let Some(input) = &self.role {
            task.role = parse_optional_name("role", input)?;
        }
        if !self.scope.is_empty() {
            let patterns = self.scope.iter().filter_map(|input| parse_clearable_value(input));
            task.scope = parse_scope(workspace, patterns)?;
        }

        let dependency_lists = [
            (&self.related, DependencyKind::Informational),
            (&self.depends_on, DependencyKind::Blocking),
        ];
        for (inputs, kind) in dependency_lists {
            for input in inputs {
                let dependency_id = find_task(store, input)?;
                ensure_link_acyclic(store, task_id, dependency_id)?;
                task.dependencies.insert(dependency_id, kind);
            }
        }
        Ok(())
    }

    /// Returns `ErrorKind::Conflict` if these fields gave `task` a parent that closes a cycle. Must
    /// be called after `task` is written, so that its new dependencies are in the graph.
    fn ensure_parent_acyclic(&self, store: &Store, task_id: RecordId, task: &Task) -> Result<()> {
        match task.parent {
            Some(parent_id) if self.parent.is_some() => {
                ensure_link_acyclic(store, parent_id, task_id)
            }
            _ => Ok(()),
        }
    }
}

/// The changes that [`StoreWriter::edit_task`] makes. Absent values are unchanged.
pub struct TaskEdit<'a> {
    pub title: Option<&'a str>,
    pub fields: &'a TaskFields,
    /// The ids or goals of the dependencies to remove.
    pub removed_dependencies: &'a [String],
    pub status: Option<TaskStatus>,
    pub owner: Option<&'a str>,
    /// Validated text that is stored as a note on the task.
    pub reason: Option<String>,
    pub force: bool,
}

impl TaskEdit<'_> {
    /// Returns the kind of change that this edit makes to `original`.
    fn classify_change(&self, original: &Task) -> RecordChangeKind {
        match self.status {
            Some(TaskStatus::Completed) => RecordChangeKind::Completed,
            Some(TaskStatus::Cancelled) => RecordChangeKind::Cancelled,
            Some(_) if !original.status.is_unfinished() => RecordChangeKind::Reopened,
            Some(TaskStatus::Ready) if original.owner.is_some() && self.owner.is_none() => {
                RecordChangeKind::Released
            }
            _ => RecordChangeKind::Changed,
        }
    }
}

impl StoreWriter<'_> {
    /// Applies `fields` to `task`, stores the task, and returns the new task id.
    pub fn create_task(
        &mut self,
        workspace: &Workspace,
        mut task: Task,
        fields: &TaskFields,
    ) -> Result<RecordId> {
        let task_id = RecordId::new_random(RecordKind::Task);
        fields.apply_to_task(workspace, self, task_id, &mut task)?;
        self.create_record_with_id(task_id, &task)?;
        fields.ensure_parent_acyclic(self, task_id, &task)?;
        Ok(task_id)
    }

    /// Applies `edit` to `task_id`. Returns the kind of change, and a warning if the new owner is
    /// unknown.
    pub fn edit_task(
        &mut self,
        workspace: &Workspace,
        task_id: RecordId,
        edit: TaskEdit,
    ) -> Result<(RecordChangeKind, Option<TaskWarning>)> {
        let original = self.require_record::<Task>(task_id)?;
        let change_kind = edit.classify_change(&original);
        // Permission is checked once, before the edit can change the task's owner or team.
        if edit.status.is_some() || edit.owner.is_some() {
            self.override_conflict(edit.force, self.ensure_can_manage(&original))?;
        }
        self.update_task_fields(workspace, task_id, original.record, &edit)?;

        // A release removes the owner, so the release is applied before the assignment. Other
        // status changes may require the new owner, so they are applied after the assignment.
        let is_release = matches!(edit.status, Some(TaskStatus::Ready | TaskStatus::Planned));
        if is_release && let Some(status) = edit.status {
            self.set_task_status(task_id, status, edit.force)?;
        }
        let warning = match edit.owner {
            Some(owner) => self.assign_owner(task_id, owner, edit.force)?,
            None => None,
        };
        if !is_release && let Some(status) = edit.status {
            self.set_task_status(task_id, status, edit.force)?;
        }

        if let Some(text) = edit.reason {
            let is_blocked = edit.status == Some(TaskStatus::Blocked);
            let kind = if is_blocked { NoteKind::Blocker } else { NoteKind::Info };
            self.create_record(&Note { task: Some(task_id), kind, text, ..Note::default() })?;
        }
        Ok((change_kind, warning))
    }

    /// Validates the name `input`, and assigns `task_id` to that agent. Returns a warning if the
    /// agent is unknown.
    pub fn assign_owner(
        &mut self,
        task_id: RecordId,
        input: &str,
        force: bool,
    ) -> Result<Option<TaskWarning>> {
        let Some(owner) = parse_clearable_value(input) else {
            let message = format!("`{input}` is not a valid owner");
            let hint = "`taskpack task release` removes a task's owner";
            return Err(Error::new(ErrorKind::Usage, message, hint));
        };
        self.assign_task(task_id, &parse_name("owner", owner)?, force)?;
        check_agent_exists(self, owner)
    }

    /// Writes `task` with the changes in `edit`, except for status and owner changes.
    fn update_task_fields(
        &mut self,
        workspace: &Workspace,
        task_id: RecordId,
        mut task: Task,
        edit: &TaskEdit,
    ) -> Result<()> {
        if let Some(title) = edit.title {
            task.title = require_text("title", title)?;
        }
        for input in edit.removed_dependencies {
            if task.dependencies.remove(&find_task(self, input)?).is_none() {
                let short_id = self.abbreviate_id(task_id);
                let message = format!("{short_id} does not depend on `{input}`");
                let hint = "`taskpack task show` lists its dependencies";
                return Err(Error::new(ErrorKind::NotFound, message, hint));
            }
        }
        edit.fields.apply_to_task(workspace, self, task_id, &mut task)?;
        self.update_record(task_id, |stored: &mut Task| stored.clone_from(&task))?;
        edit.fields.ensure_parent_acyclic(self, task_id, &task)
    }
}

/// Returns `ErrorKind::Conflict` if a link from `dependent_id` to `dependency_id` closes a cycle.
fn ensure_link_acyclic(
    store: &Store,
    dependent_id: RecordId,
    dependency_id: RecordId,
) -> Result<()> {
    if !store.is_reachable(dependency_id, dependent_id)? {
        return Ok(());
    }
    let dependent = store.abbreviate_id(dependent_id);
    let dependency = store.abbreviate_id(dependency_id);
    let message = if dependent_id == dependency_id {
        format!("{dependent} cannot depend on itself: that is a cycle")
    } else {
        format!("{dependency} already depends on {dependent}, so this would close a cycle")
    };
    let hint = "a parent also depends on its subtasks; `taskpack task tree` shows the links";
    Err(Error::new(ErrorKind::Conflict, message, hint))
}
