//! Captures a task's branch and changed files for a handoff.

use std::collections::BTreeSet;

use super::SessionResolver;
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{CommitScope, WorkingTreeSnapshot};
use crate::store::records::{Session, Task};
use crate::store::{RecordFilter, RecordId, Store, Stored};
use crate::task::{BranchTracker, TaskWarning};

const MAX_CHANGED_FILES: usize = 200;
/// The number of a task's newest sessions whose changes are included.
const MAX_SESSIONS: u32 = 20;

/// The git state of a task's work.
pub struct TaskCheckout {
    pub task_id: RecordId,
    /// The branch that contains the work.
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// The sorted paths that the task's sessions changed, including any unfinished local session.
    pub changed_paths: Vec<String>,
    /// A warning that `changed_paths` may be incomplete, or `None` if the list is complete.
    pub warning: Option<TaskWarning>,
}

impl TaskCheckout {
    /// Captures the git state of the task `task_input`, or of the current task if `task_input` is
    /// `None`. This function runs git, so it must not be called during a write transaction.
    pub fn capture_checkout(resolver: &SessionResolver, task_input: Option<&str>) -> Result<Self> {
        let workspace = &resolver.context.workspace;
        let branches = &resolver.branches;
        let store = Store::open_or_empty(workspace)?;
        let Some(task_id) = resolver.resolve_scope(&store, task_input)?.task else {
            let hint = "pass one with --task";
            return Err(Error::new(ErrorKind::Usage, "there is no current task", hint));
        };
        let task = store.require_record::<Task>(task_id)?;

        let filter = RecordFilter::newest(MAX_SESSIONS).with_task(task_id);
        let sessions = store.list_records::<Session>(&filter)?;
        let anchors = sessions.iter().flat_map(|session| &session.changed);
        let mut paths: BTreeSet<String> = anchors.map(|anchor| anchor.path.clone()).collect();
        let current_tree = WorkingTreeSnapshot::from_workspace(workspace)?;
        let mut warning = None;
        if let Some(baseline) = find_baseline(&store, branches, &task, &sessions)? {
            let changes = current_tree.list_changed_files(&baseline, CommitScope::Local, workspace);
            warning = changes.format_warning().map(TaskWarning::IncompleteChangedFiles);
            paths.extend(changes.paths.into_iter().map(String::from));
        }

        let (branch, commit) = if branches.is_local(&task.meta) {
            (branches.head.branch.clone(), branches.head.commit.clone().map(String::from))
        } else {
            (task.meta.last_author.branch, task.meta.last_author.commit)
        };
        let changed_paths = paths.into_iter().take(MAX_CHANGED_FILES).collect();
        Ok(Self { task_id, branch, commit, changed_paths, warning })
    }
}

/// Returns the baseline snapshot for local changes to `task` that are not yet recorded in
/// `sessions`, or `None` if there are no such changes.
fn find_baseline(
    store: &Store,
    branches: &BranchTracker,
    task: &Stored<Task>,
    sessions: &[Stored<Session>],
) -> Result<Option<WorkingTreeSnapshot>> {
    for session in sessions {
        if session.status.is_unfinished() && branches.is_local(&session.meta) {
            let base = session.base.as_deref();
            return WorkingTreeSnapshot::load_attachment_or_commit(store, session.id, base)
                .map(Some);
        }
    }
    if sessions.is_empty() && task.status.is_started() && branches.is_local(&task.meta) {
        let commit = task.meta.last_author.commit.as_deref();
        return Ok(Some(WorkingTreeSnapshot::from_commit(commit)));
    }
    Ok(None)
}
