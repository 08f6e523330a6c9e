//! Records a session's file accesses, and collects the session's changes and verification state.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::resolver::{SessionResolver, SessionScope, WriteOptions, end_session};
use super::warning::SessionWarning;
use crate::error::Result;
use crate::memory::{ChangedFiles, CommitScope, OutlineCache, WorkingTreeSnapshot};
use crate::repo_path::RepoPath;
use crate::store::records::{Anchor, Contract, Failure, FailureStatus, Session, SessionStatus};
use crate::store::{
    ActivityKind, ActivityLogEntry, AttachmentKind, RecordFilter, RecordId, Store, StoreOptions,
};
use crate::workspace::Workspace;

/// Outside git, the maximum number of files that the activity log adds to the changes.
const MAX_LOGGED_EDITS: usize = 30;
const MAX_RESOLVED_FAILURES: u32 = 200;
/// The number of recent sessions of a task that are searched for a contract.
const MAX_CONTRACT_SESSIONS: u32 = 8;

/// A session's last passing check, with a snapshot of the working tree that was checked.
#[derive(Serialize, Deserialize)]
pub(super) struct PassingCheck {
    pub command: String,
    #[serde(rename = "mark")]
    pub working_tree: WorkingTreeSnapshot,
}

/// The changes, the commands and the verification state of one session.
pub(super) struct SessionActivity {
    pub activity_log: Vec<ActivityLogEntry>,
    pub changed: Vec<Anchor>,
    /// `Ok` with the check that passed on the final code, or `Err` with the reason why the code is
    /// unverified.
    pub verification: Result<String, String>,
    pub resolved_failures: Vec<RecordId>,
    /// The reason why `changed` may be incomplete.
    pub warning: Option<SessionWarning>,
}

impl SessionActivity {
    /// Collects the activity of the session in `scope`, up to `final_tree`. Without a session, the
    /// activity consists of the uncommitted changes.
    pub fn collect_from_store(
        store: &Store,
        workspace: &Workspace,
        scope: &SessionScope,
        final_tree: &WorkingTreeSnapshot,
        outlines: &mut OutlineCache,
    ) -> Result<Self> {
        let initial_tree = match &scope.session {
            Some(session) => WorkingTreeSnapshot::load_attachment_or_commit(
                store,
                session.id,
                session.base.as_deref(),
            )?,
            None => WorkingTreeSnapshot::from_commit(final_tree.commit.as_deref()),
        };
        let files = final_tree.list_changed_files(&initial_tree, CommitScope::Local, workspace);
        let mut activity = Self {
            activity_log: Vec::new(),
            changed: final_tree.list_changed_anchors(&initial_tree, &files, outlines),
            verification: Err("no check was run".to_owned()),
            resolved_failures: Vec::new(),
            warning: SessionWarning::from_changed_files(&files),
        };
        let Some(session) = &scope.session else { return Ok(activity) };

        activity.activity_log = store.read_activity_log(session.id)?;
        if workspace.git.is_none() {
            activity.add_logged_edits(&files, outlines);
        }
        activity.verification =
            verify_session(store, workspace, session.id, scope.task, final_tree)?;
        let resolved =
            RecordFilter::newest(MAX_RESOLVED_FAILURES).with_statuses(&[FailureStatus::Resolved]);
        activity.resolved_failures = list_failure_ids(store, &resolved, session.id, scope.task)?;
        Ok(activity)
    }

    /// Adds the files that the activity log records as edited and that are not in `files`.
    fn add_logged_edits(&mut self, files: &ChangedFiles, outlines: &mut OutlineCache) {
        let paths = (self.activity_log.iter())
            .filter(|activity| activity.kind == ActivityKind::Edit)
            .map(|activity| RepoPath::new(&activity.subject))
            .filter(|path| !files.paths.contains(*path));
        for path in paths.take(MAX_LOGGED_EDITS) {
            let outline = outlines.load_outline(path);
            self.changed.extend(outline.and_then(|outline| outline.create_anchor_by_name(None)));
        }
    }
}

/// Returns the check of `session_id` that verifies `final_tree`, or the reason why `final_tree` is
/// unverified.
fn verify_session(
    store: &Store,
    workspace: &Workspace,
    session_id: RecordId,
    task_id: Option<RecordId>,
    final_tree: &WorkingTreeSnapshot,
) -> Result<Result<String, String>> {
    let check: Option<PassingCheck> =
        store.read_attached_value(session_id, AttachmentKind::PassingRun)?;
    let Some(check) = check else {
        return Ok(Err("no check passed under `taskpack run`".to_owned()));
    };
    let open = RecordFilter::all().with_statuses(&FailureStatus::OPEN);
    if let Some(&failure_id) = list_failure_ids(store, &open, session_id, task_id)?.first() {
        return Ok(Err(format!("{} is still open", store.abbreviate_id(failure_id))));
    }
    Ok(match final_tree.find_edit_after_check(&check.working_tree, workspace) {
        Ok(None) => Ok(check.command),
        Ok(Some(path)) => Err(format!("{path} changed after the last passing check")),
        Err(error) => Err(format!("edits since the check are unknown: {error}")),
    })
}

/// Lists the failures that match `filter` and that `session_id` last updated or `task_id` owns.
fn list_failure_ids(
    store: &Store,
    filter: &RecordFilter,
    session_id: RecordId,
    task_id: Option<RecordId>,
) -> Result<Vec<RecordId>> {
    let mut failure_ids = Vec::new();
    for failure in store.list_records::<Failure>(filter)? {
        let is_on_task = task_id.is_some() && failure.task == task_id;
        if is_on_task || failure.meta.last_author.session == Some(session_id) {
            failure_ids.push(failure.id);
        }
    }
    Ok(failure_ids)
}

/// Appends a read or an edit of each of `paths` to the activity log of the current session. Returns
/// the paths outside the contract's scope that the session edited for the first time.
pub fn record_file_access(
    resolver: &SessionResolver,
    kind: ActivityKind,
    paths: &[String],
    busy_timeout: Option<Duration>,
) -> Result<Vec<String>> {
    let options = WriteOptions { busy_timeout, ..WriteOptions::default() }.to_store_options();
    // This runs after every tool call of an agent, so it does not wait for an fsync.
    let store = resolver.open_store(StoreOptions { durable: false, ..options })?;
    resolver.write_transaction(&store, |writer| {
        let scope = resolver.resolve_activity_scope(writer, None)?;
        let session_id = resolver.enter_session(writer, &scope)?;
        let contract =
            if kind == ActivityKind::Edit { find_contract(writer, scope)? } else { None };

        let mut out_of_scope = Vec::new();
        for path in paths {
            let Some(path) = resolver.context.workspace.to_relative_path(path) else { continue };
            let activity = ActivityLogEntry { kind, subject: path.into(), exit_code: None };
            let is_first_access = writer.record_activity(session_id, &activity)?;
            if is_first_access
                && let Some(contract) = &contract
                && !contract.allows_edit(&activity.subject)
            {
                out_of_scope.push(activity.subject);
            }
        }
        Ok(out_of_scope)
    })
}

/// Returns the contract of the session in `scope`. A session that `resume` did not open has no
/// contract, so the most recent contract of the task is returned instead.
fn find_contract(store: &Store, scope: SessionScope) -> Result<Option<Contract>> {
    if let Some(contract) = scope.session.and_then(|session| session.record.contract) {
        return Ok(Some(contract));
    }
    let Some(task_id) = scope.task else { return Ok(None) };
    let filter = RecordFilter::newest(MAX_CONTRACT_SESSIONS).with_task(task_id);
    Ok(store
        .list_records::<Session>(&filter)?
        .into_iter()
        .find_map(|session| session.record.contract))
}

/// Marks the unfinished sessions of the calling client as abandoned, and returns their ids.
pub fn abandon_client_sessions(
    resolver: &SessionResolver,
    busy_timeout: Option<Duration>,
) -> Result<Vec<String>> {
    // The store is not created or locked if no session needs to be updated.
    let mut sessions =
        resolver.list_bound_sessions(&Store::open_or_empty(&resolver.context.workspace)?)?;
    sessions.retain(|(binding, _)| resolver.is_current_client(binding));
    if sessions.is_empty() {
        return Ok(Vec::new());
    }

    let options = WriteOptions { busy_timeout, ..WriteOptions::default() };
    let store = resolver.open_store(options.to_store_options())?;
    resolver.write_transaction(&store, |writer| {
        let mut abandoned_ids = Vec::new();
        for (_, session) in sessions {
            end_session(writer, session.id, SessionStatus::Abandoned)?;
            abandoned_ids.push(writer.abbreviate_id(session.id));
        }
        Ok(abandoned_ids)
    })
}
