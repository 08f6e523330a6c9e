//! Checks the index, the store, sessions and tasks for `doctor`, and repairs problems on request.

use std::fmt::{self, Display};
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::resolver::{SessionResolver, end_session};
use super::warning::format_error_with_hint;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::index::Index;
use crate::memory::abbreviate_ids;
use crate::store::records::{Session, SessionStatus, Task, TaskStatus};
use crate::store::{RecordFilter, RecordId, SessionBinding, Store, StoreWriter, Stored};
use crate::text::print;
use crate::text::summary::truncate_list;

/// The inactivity duration after which a session is considered abandoned.
const ABANDONMENT_TIMEOUT: SignedDuration = SignedDuration::from_hours(24);
const MAX_LISTED_LOG_PROBLEMS: usize = 3;
const MAX_LISTED_IDS: usize = 8;

/// The result of one check.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct HealthCheck {
    /// The component that was checked.
    pub name: &'static str,
    /// Whether the check passed.
    pub status: HealthStatus,
    /// A description of the result.
    pub message: String,
}

/// The outcome of a [`HealthCheck`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HealthStatus {
    /// The check passed.
    Ok,
    /// The check found and repaired a problem.
    Fixed,
    /// The check found a problem that was not repaired.
    Problem,
}

impl Display for HealthStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The status and message of a check, or the error that prevented the check from running.
type HealthCheckResult = Result<(HealthStatus, String)>;

impl HealthCheck {
    fn from_result(name: &'static str, result: HealthCheckResult) -> Self {
        let (status, message) =
            result.unwrap_or_else(|error| (HealthStatus::Problem, format_error_with_hint(&error)));
        Self { name, status, message }
    }
}

/// Runs every health check. If `should_repair` is set, also fixes the repairable problems.
pub fn run_health_checks(context: &Context, should_repair: bool) -> Vec<HealthCheck> {
    let checker = HealthChecker { context, resolver: SessionResolver::new(context), should_repair };
    let index_check = HealthCheck::from_result("index", checker.check_index());
    let log_check = check_event_log(context);
    let is_log_valid = log_check.status == HealthStatus::Ok;
    let mut checks = vec![index_check, log_check];

    // Projections must not be rebuilt from a corrupt event log.
    if is_log_valid {
        checks.push(HealthCheck::from_result("projections", checker.check_projections()));
        checks.push(HealthCheck::from_result("sessions", checker.check_sessions()));
        checks.push(HealthCheck::from_result("tasks", checker.check_tasks()));
        for directory in context.workspace.current_dir.ancestors() {
            if let Some(result) = checker.check_working_tree_store(directory).transpose() {
                checks.push(HealthCheck::from_result("working-tree store", result));
            }
        }
    }
    if let Some(repository) = &context.workspace.git {
        let result = repository
            .ensure_accessible()
            .map(|()| (HealthStatus::Ok, "git can read the repository".to_owned()));
        checks.push(HealthCheck::from_result("git", result));
    }
    checks
}

/// Verifies the database file and the hash chain of the event log.
pub fn check_event_log(context: &Context) -> HealthCheck {
    let recovery_hint = format!(
        "back up {}*, then restore the files from an earlier copy or move them elsewhere",
        Store::resolve_path(&context.workspace).display()
    );
    let result = match Store::open_or_empty(&context.workspace).and_then(|store| store.verify_log())
    {
        Ok(problems) if problems.is_empty() => {
            Ok((HealthStatus::Ok, "the database file and the hash chain are valid".to_owned()))
        }
        Ok(problems) => {
            let problems = truncate_list(&problems, MAX_LISTED_LOG_PROBLEMS).join("; ");
            Ok((HealthStatus::Problem, format!("{problems}; {recovery_hint}")))
        }
        // The default hint of this error is to run `doctor`.
        Err(error) if is_database_corruption(&error) => Err(error.with_hint(recovery_hint)),
        Err(error) => Err(error),
    };
    HealthCheck::from_result("log", result)
}

fn is_database_corruption(error: &Error) -> bool {
    error.kind == ErrorKind::Data
        && error.source.as_ref().is_some_and(|source| source.is::<rusqlite::Error>())
}

/// Runs the checks that can repair a problem.
struct HealthChecker<'a> {
    context: &'a Context,
    resolver: SessionResolver<'a>,
    should_repair: bool,
}

impl HealthChecker<'_> {
    fn check_index(&self) -> HealthCheckResult {
        let (status, snapshot) = match self.context.refresh_index() {
            Err(error) if self.should_repair => {
                tracing::debug!("rebuilding the index: {error}");
                let index = Index::locate(&self.context.workspace)?;
                let (snapshot, _) = index.rebuild(&self.context.progress)?;
                (HealthStatus::Fixed, snapshot)
            }
            result => (HealthStatus::Ok, result?),
        };
        let file_count = print::format_count(snapshot.iter_files().len(), "file");
        Ok((status, format!("{file_count}, up to date with the working tree")))
    }

    /// Runs `repair` if repairs are enabled. Otherwise reports `problem` and `repair_description`.
    fn report_or_repair_problem(
        &self,
        problem: String,
        repair_description: &str,
        repair: impl FnOnce(&mut StoreWriter) -> Result<()>,
    ) -> HealthCheckResult {
        if !self.should_repair {
            let message = format!("{problem}; `taskpack doctor --fix` {repair_description}");
            return Ok((HealthStatus::Problem, message));
        }
        self.resolver.open_store_and_write(false, repair)?;
        Ok((HealthStatus::Fixed, problem))
    }

    /// Checks for an unused store that was created in `directory` before `git init`. Returns `None`
    /// if no such store exists.
    fn check_working_tree_store(&self, directory: &Path) -> Result<Option<(HealthStatus, String)>> {
        let workspace = &self.context.workspace;
        let Some(unused) = Store::find_in_working_tree(workspace, directory)? else {
            return Ok(None);
        };
        let problem = format!("the records in {} are not in use", unused.path.display());
        if !unused.is_untracked {
            let hint =
                "if it is yours, untrack it with `git rm --cached` and run `taskpack doctor --fix`";
            return Err(Error::new(ErrorKind::Data, format!("{problem}: git tracks it"), hint));
        }
        if directory == workspace.root && !Store::resolve_path(workspace).exists() {
            // Reads still use the working-tree store, and the next write moves that store into the
            // git directory.
            return Ok(None);
        }

        let result =
            self.report_or_repair_problem(problem, "merges them into the store", |writer| {
                merge_store_file(writer, &unused.path)
            })?;
        if self.should_repair {
            Store::delete_files(&unused.path)?;
        }
        Ok(Some(result))
    }

    fn check_projections(&self) -> HealthCheckResult {
        if Store::open_or_empty(&self.context.workspace)?.matches_replay()? {
            return Ok((HealthStatus::Ok, "the records match a replay of the log".to_owned()));
        }
        let problem = "the records differ from the log".to_owned();
        self.report_or_repair_problem(problem, "replays it", |writer| writer.replay_all())
    }

    fn check_sessions(&self) -> HealthCheckResult {
        let store = Store::open_or_empty(&self.context.workspace)?;
        let filter = RecordFilter::all().with_statuses(&[SessionStatus::Open]);
        let mut abandoned_ids = Vec::new();
        for session in store.list_records::<Session>(&filter)? {
            if store
                .get_binding(session.id)?
                .is_some_and(|binding| !self.is_binding_active(&binding))
            {
                abandoned_ids.push(session.id);
            }
        }
        if abandoned_ids.is_empty() {
            return Ok((HealthStatus::Ok, "none is abandoned".to_owned()));
        }

        let problem = format!("abandoned: {}", format_ids(&store, &abandoned_ids));
        self.report_or_repair_problem(problem, "closes them", |writer| {
            for session_id in abandoned_ids {
                end_session(writer, session_id, SessionStatus::Abandoned)?;
            }
            Ok(())
        })
    }

    fn check_tasks(&self) -> HealthCheckResult {
        let store = Store::open_or_empty(&self.context.workspace)?;
        let filter = RecordFilter::all().with_statuses(&[TaskStatus::InProgress]);
        let mut orphaned_ids = Vec::new();
        for task in store.list_records::<Task>(&filter)? {
            if self.is_task_orphaned(&store, &task)? {
                orphaned_ids.push(task.id);
            }
        }
        if orphaned_ids.is_empty() {
            return Ok((HealthStatus::Ok, "none is orphaned".to_owned()));
        }

        let problem = format!("orphaned: {}", format_ids(&store, &orphaned_ids));
        self.report_or_repair_problem(problem, "resets them to ready", |writer| {
            for task in writer.get_tasks(orphaned_ids)? {
                if task.status == TaskStatus::InProgress {
                    writer.set_task_status(task.id, TaskStatus::Ready, false)?;
                }
            }
            Ok(())
        })
    }

    /// Returns `true` if the local `task` has no active session, and either the worktree of `task`
    /// was removed or `task` has been abandoned for longer than [`ABANDONMENT_TIMEOUT`].
    fn is_task_orphaned(&self, store: &Store, task: &Stored<Task>) -> Result<bool> {
        if task.meta.origin.is_some() {
            return Ok(false);
        }
        let last_session =
            store.list_records::<Session>(&RecordFilter::newest(1).with_task(task.id))?.pop();
        let is_abandoned =
            last_session.is_none_or(|session| session.status == SessionStatus::Abandoned);
        let worktree = task.meta.last_author.worktree.as_deref();
        let is_inactive = (is_abandoned && self.has_timed_out(task.meta.updated))
            || !self.resolver.branches.has_worktree(worktree);
        Ok(is_inactive && !self.has_active_session(store, task.id)?)
    }

    fn has_active_session(&self, store: &Store, task_id: RecordId) -> Result<bool> {
        let filter =
            RecordFilter::all().with_task(task_id).with_statuses(&SessionStatus::UNFINISHED);
        for session in store.list_records::<Session>(&filter)? {
            if store
                .get_binding(session.id)?
                .is_some_and(|binding| self.is_binding_active(&binding))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns `true` if `binding` was used within [`ABANDONMENT_TIMEOUT`] and its worktree still
    /// exists.
    fn is_binding_active(&self, binding: &SessionBinding) -> bool {
        !self.has_timed_out(binding.last_active)
            && self.resolver.branches.has_worktree(binding.worktree.as_deref())
    }

    fn has_timed_out(&self, last_active: Timestamp) -> bool {
        self.context.now.duration_since(last_active) > ABANDONMENT_TIMEOUT
    }
}

/// Merges the events of the database file at `path` into the store of `writer`.
fn merge_store_file(writer: &mut StoreWriter, path: &Path) -> Result<()> {
    let Some(source) = Store::open_file_read_only(path)? else { return Ok(()) };
    if source.has_seen_encryption()? {
        writer.record_encryption()?;
    }
    writer.receive_events(source.list_all_events()?.into_iter().map(|logged| logged.event))?;
    Ok(())
}

fn format_ids(store: &Store, record_ids: &[RecordId]) -> String {
    truncate_list(&abbreviate_ids(store, record_ids), MAX_LISTED_IDS).join(", ")
}
