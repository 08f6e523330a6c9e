//! Creates git worktrees and binds each worktree to a task. A task has at most one worktree, and a
//! worktree has at most one unfinished task.

use std::fs;
use std::path::Path;

use serde::Serialize;

use super::{TaskWarning, find_task};
use crate::error::{Error, ErrorKind, Result};
use crate::git::Repository;
use crate::store::records::Task;
use crate::store::{RecordId, Store, StoreWriter, Stored};
use crate::workspace::Workspace;

/// The maximum number of words from a task's goal in its branch name.
const MAX_BRANCH_NAME_WORDS: usize = 5;
/// The maximum length of a goal word in a branch name. Longer words are omitted.
const MAX_BRANCH_WORD_LENGTH: usize = 19;
const LIST_HINT: &str = "`taskpack worktree list` lists the worktrees";

/// A linked worktree with its task.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WorktreeView {
    /// Git's name for the worktree.
    pub id: String,
    /// The worktree's directory.
    pub path: String,
    /// The branch that is checked out.
    pub branch: Option<String>,
    /// The short id of the task that is bound to the worktree.
    pub task: Option<String>,
}

impl WorktreeView {
    pub(crate) fn new(store: &Store, worktree: &Workspace) -> Result<Self> {
        let head = worktree.read_head_or_default();
        let name = head.worktree.unwrap_or_default();
        let tasks = store.list_worktree_tasks(&name)?;
        Ok(Self {
            id: name,
            path: format_path_for_git(&worktree.root),
            branch: head.branch,
            task: tasks.first().map(|task| store.abbreviate_id(task.id)),
        })
    }
}

/// The directory and branch of a worktree that does not exist yet.
pub struct WorktreePlan {
    name: String,
    path: String,
    branch: String,
    short_task_id: String,
}

impl WorktreePlan {
    /// Plans a worktree for `task`, or returns `ErrorKind::Conflict` if `task` already has a
    /// worktree. By default, `path` is a sibling of the main worktree and `branch` is derived from
    /// the task.
    pub fn new(
        store: &Store,
        workspace: &Workspace,
        task: &Stored<Task>,
        path: Option<&Path>,
        branch: Option<String>,
    ) -> Result<Self> {
        ensure_no_conflicting_binding(store, workspace, task, None)?;
        let short_task_id = store.abbreviate_id(task.id);
        let path = match path {
            Some(path) => workspace.current_dir.join(path),
            None => {
                let mut path = workspace.require_git()?.get_main_directory().into_os_string();
                path.push(format!("-{}", short_task_id.to_lowercase()));
                path.into()
            }
        };
        Ok(Self {
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            path: format_path_for_git(&path),
            branch: branch.unwrap_or_else(|| build_branch_name(&short_task_id, &task.title)),
            short_task_id,
        })
    }

    pub fn into_view(self) -> WorktreeView {
        WorktreeView {
            id: self.name,
            path: self.path,
            branch: Some(self.branch),
            task: Some(self.short_task_id),
        }
    }

    /// Creates the worktree, then calls `bind` with the worktree and any checkout warning. The
    /// branch is created at `base` if `base` is set, or else at `HEAD` if the branch does not
    /// exist. If a step fails, the worktree and the new branch are removed.
    pub fn create_worktree<T>(
        &self,
        repository: &Repository,
        base: Option<&str>,
        bind: impl FnOnce(&Workspace, Option<TaskWarning>) -> Result<T>,
    ) -> Result<T> {
        let Self { path, branch, .. } = self;
        ensure_directory_missing_or_empty(Path::new(path))?;
        let policy = repository.read_checkout_policy()?;
        let is_new_branch = base.is_some() || !repository.has_branch(branch)?;
        if is_new_branch {
            repository.create_branch(branch, base.unwrap_or("HEAD"))?;
        }

        let mut error = match repository.add_worktree(path, branch, &policy) {
            Err(error) => error,
            Ok(()) => {
                let warning =
                    (!policy.allows_filters()).then_some(TaskWarning::ContentFiltersSkipped);
                let worktree = Workspace::discover(Path::new(path));
                match worktree.and_then(|worktree| bind(&worktree, warning)) {
                    Ok(output) => return Ok(output),
                    Err(error) => {
                        let rollback = repository.remove_worktree(path, true, &policy);
                        append_rollback_error(error, rollback)
                    }
                }
            }
        };
        if is_new_branch {
            error = append_rollback_error(error, repository.delete_branch(branch));
        }
        Err(error)
    }
}

impl StoreWriter<'_> {
    /// Binds the existing `worktree` to `task_id`. Returns `ErrorKind::Conflict` if the task has
    /// another worktree, or the worktree has another unfinished task.
    pub fn bind_existing_worktree(
        &mut self,
        workspace: &Workspace,
        worktree: &Workspace,
        task_id: RecordId,
    ) -> Result<()> {
        let name = read_worktree_name(worktree).unwrap_or_default();
        ensure_no_conflicting_binding(
            self,
            workspace,
            &self.require_record(task_id)?,
            Some(&name),
        )?;
        self.set_worktree_task(&name, Some(task_id))
    }

    /// Binds the newly created `worktree` to `task_id`, replacing any binding of a removed worktree
    /// with the same name. Returns `ErrorKind::Conflict` if a concurrent command has bound another
    /// worktree to the task.
    pub fn bind_created_worktree(
        &mut self,
        workspace: &Workspace,
        worktree: &Workspace,
        task_id: RecordId,
    ) -> Result<()> {
        let name = read_worktree_name(worktree).unwrap_or_default();
        let task = self.require_record::<Task>(task_id)?;
        if task.worktree.as_ref() != Some(&name) {
            ensure_no_conflicting_binding(self, workspace, &task, None)?;
        }
        self.set_worktree_task(&name, Some(task_id))
    }

    /// Makes `task_id` the only task that is bound to the worktree `name`. `None` unbinds all
    /// tasks.
    pub fn set_worktree_task(&mut self, name: &str, task_id: Option<RecordId>) -> Result<()> {
        for bound_task in self.list_worktree_tasks(name)? {
            if Some(bound_task.id) != task_id {
                self.update_record(bound_task.id, |task: &mut Task| task.worktree = None)?;
            }
        }
        if let Some(task_id) = task_id {
            self.update_record(task_id, |task: &mut Task| task.worktree = Some(name.to_owned()))?;
        }
        Ok(())
    }
}

/// Returns the linked worktrees that still exist, sorted by name.
pub fn list_linked_worktrees(workspace: &Workspace) -> Result<Vec<Workspace>> {
    let repositories = workspace.require_git()?.list_linked_worktrees()?;
    repositories.iter().map(|repository| Workspace::discover(&repository.root)).collect()
}

/// Returns the linked worktree that contains `path`, which is relative to the current directory.
pub fn find_worktree_at_path(workspace: &Workspace, path: &Path) -> Result<Workspace> {
    let root = Workspace::discover(&workspace.current_dir.join(path))?.root;
    let worktrees = list_linked_worktrees(workspace)?;
    worktrees.into_iter().find(|worktree| worktree.root == root).ok_or_else(|| {
        let message = format!("{} is not a linked worktree of this repository", root.display());
        Error::new(ErrorKind::Usage, message, "`taskpack worktree create` creates one")
    })
}

/// Returns a task and its worktree. `input` is the worktree's name, or the task's id or goal.
pub fn find_bound_worktree(
    store: &Store,
    workspace: &Workspace,
    input: &str,
) -> Result<(Stored<Task>, Workspace)> {
    if let Some(worktree) = find_worktree_by_name(workspace, Some(input))?
        && let Some(task) = store.list_worktree_tasks(input)?.into_iter().next()
    {
        return Ok((task, worktree));
    }
    let task = store.require_record::<Task>(find_task(store, input)?)?;
    let Some(worktree) = find_worktree_by_name(workspace, task.worktree.as_deref())? else {
        let message = format!("{} has no worktree", store.abbreviate_id(task.id));
        return Err(Error::new(ErrorKind::NotFound, message, LIST_HINT));
    };
    Ok((task, worktree))
}

/// Returns `ErrorKind::Usage` in a jj repository, because jj tracks working copies separately and
/// does not detect worktrees that git creates or removes.
pub fn reject_jj_repository(workspace: &Workspace) -> Result<()> {
    let main_root = workspace.git.as_ref().map(Repository::get_main_directory);
    if !main_root.iter().chain([&workspace.root]).any(|root| root.join(".jj").is_dir()) {
        return Ok(());
    }
    let message = "this is a jj repository, where git worktrees are not safe to create or remove";
    Err(Error::new(ErrorKind::Usage, message, "use `jj workspace add` and `jj workspace forget`"))
}

/// Returns `path` without the verbatim prefix of a canonical Windows path, which git rejects.
pub fn format_path_for_git(path: &Path) -> String {
    path.to_string_lossy().replacen(r"\\?\UNC\", r"\\", 1).trim_start_matches(r"\\?\").to_owned()
}

fn read_worktree_name(worktree: &Workspace) -> Option<String> {
    worktree.read_head_or_default().worktree
}

fn find_worktree_by_name(workspace: &Workspace, name: Option<&str>) -> Result<Option<Workspace>> {
    let worktrees = list_linked_worktrees(workspace)?;
    Ok(worktrees.into_iter().find(|worktree| read_worktree_name(worktree).as_deref() == name))
}

/// Returns `ErrorKind::Conflict` if `task` has a worktree other than `worktree_name`, or if that
/// worktree has another unfinished task.
fn ensure_no_conflicting_binding(
    store: &Store,
    workspace: &Workspace,
    task: &Stored<Task>,
    worktree_name: Option<&str>,
) -> Result<()> {
    if let Some(worktree) = find_worktree_by_name(workspace, task.worktree.as_deref())?
        && task.worktree.as_deref() != worktree_name
    {
        let short_id = store.abbreviate_id(task.id);
        let message = format!("{short_id} already has the worktree {}", worktree.root.display());
        return Err(Error::new(ErrorKind::Conflict, message, LIST_HINT));
    }

    let Some(name) = worktree_name else { return Ok(()) };
    for bound_task in store.list_worktree_tasks(name)? {
        if bound_task.id != task.id && bound_task.status.is_unfinished() {
            let short_id = store.abbreviate_id(bound_task.id);
            let message = format!("worktree {name} is bound to {short_id}");
            return Err(Error::new(ErrorKind::Conflict, message, LIST_HINT));
        }
    }
    Ok(())
}

/// Returns `ErrorKind::Conflict` if `path` exists and is not an empty directory.
fn ensure_directory_missing_or_empty(path: &Path) -> Result<()> {
    let is_occupied = match fs::read_dir(path) {
        Ok(mut entries) => entries.next().is_some(),
        Err(_) => path.exists(),
    };
    if is_occupied {
        let message = format!("{} exists", path.display());
        return Err(Error::new(ErrorKind::Conflict, message, "pass another --path"));
    }
    Ok(())
}

/// Builds a branch name from `short_task_id` and `title`, such as `task/t-4f2k9c-fix-the-total`.
fn build_branch_name(short_task_id: &str, title: &str) -> String {
    let words = title
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| (1..=MAX_BRANCH_WORD_LENGTH).contains(&word.len()));
    let mut name = format!("task/{short_task_id}");
    for word in words.take(MAX_BRANCH_NAME_WORDS) {
        name.push('-');
        name.push_str(word);
    }
    name.to_lowercase()
}

/// Returns `error`. If `rollback` also failed, the rollback error is appended to the message.
fn append_rollback_error(mut error: Error, rollback: Result<()>) -> Error {
    if let Err(cause) = rollback {
        error.message += &format!("; the rollback failed too: {cause}");
    }
    error
}
