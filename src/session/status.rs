//! Collects the current task, its open records and the open sessions, without reading the index.

use jiff::Timestamp;
use serde::Serialize;

use super::brief_builder::{find_last_checkpoint, list_other_tasks};
use super::resolver::{SessionResolver, SessionScope};
use super::session_view::SessionView;
use super::warning::{SessionWarning, format_error_with_hint, list_branch_warnings};
use crate::error::{ErrorKind, Result};
use crate::memory::{RecordList, RecordView, list_open_failures, list_open_notes};
use crate::store::records::{Session, SessionStatus};
use crate::store::{RecordFilter, Store};
use crate::task::{PendingHandoff, TaskView, TaskViewBuilder};

const MAX_HANDOFFS: usize = 5;
const MAX_NOTES: usize = 15;
const MAX_FAILURES: usize = 8;
const MAX_SESSIONS: u32 = 5;
const MAX_OTHER_TASKS: u32 = 8;
const MAX_LOST_UPDATES: u32 = 5;

/// The state of the current task and of the open sessions.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct StatusResponse {
    /// The past time that the response describes, or `None` for the current state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Timestamp>,
    /// The name of the calling agent.
    pub agent: String,
    /// The branch that is checked out.
    pub branch: Option<String>,
    /// The id of the current session.
    pub session: Option<String>,
    /// The current task.
    pub task: Option<TaskView>,
    /// The pending handoffs to the caller.
    pub handoffs: Vec<PendingHandoff>,
    /// The open notes of the task.
    pub notes: RecordList,
    /// The open failures in this working tree.
    pub failures: RecordList,
    /// The most recent checkpoint of the task.
    pub checkpoint: Option<RecordView>,
    /// The most recent unfinished sessions.
    pub sessions: Vec<SessionView>,
    /// The most recent other unfinished tasks.
    pub other_tasks: Vec<TaskView>,
    /// Warnings about an ambiguous scope, updates that a merge discarded, and git errors.
    pub warnings: Vec<SessionWarning>,
}

/// Returns the status of `task_query`, or else of the current task. `as_of` is the past time up to
/// which `store` was replayed, if any.
pub fn collect_status(
    resolver: &SessionResolver,
    store: &Store,
    task_query: Option<&str>,
    as_of: Option<Timestamp>,
) -> Result<StatusResponse> {
    let mut warnings = Vec::new();
    let scope = match resolver.resolve_scope(store, task_query) {
        Err(error) if error.kind == ErrorKind::Ambiguous && task_query.is_none() => {
            warnings.push(SessionWarning::AmbiguousScope { cause: format_error_with_hint(&error) });
            SessionScope::default()
        }
        result => result?,
    };
    for event in store.list_lost_events(MAX_LOST_UPDATES)? {
        let record_id = store.abbreviate_id(event.record);
        warnings.push(SessionWarning::LostUpdate { agent: event.author.agent, record_id });
    }

    let now = as_of.unwrap_or(resolver.context.now);
    let branches = &resolver.branches;
    let views = resolver.create_view_builder(store);
    let task_views = TaskViewBuilder::new(store, branches, now);
    let mut handoffs = PendingHandoff::list_for_agent(store, || resolver.agent.clone())?;
    handoffs.truncate(MAX_HANDOFFS);
    let checkpoint = find_last_checkpoint(store, scope.task)?;

    let mut response = StatusResponse {
        at: as_of,
        agent: resolver.agent.clone(),
        branch: branches.head.branch.clone(),
        session: scope.session.map(|session| store.abbreviate_id(session.id)),
        task: task_views.load_truncated_views(scope.task)?.pop(),
        handoffs,
        notes: views.build_list(&list_open_notes(store, scope.task)?, MAX_NOTES)?,
        failures: views
            .build_list(&list_open_failures(store, branches, scope.task)?, MAX_FAILURES)?,
        checkpoint: checkpoint.map(|checkpoint| views.build_summary(&checkpoint)).transpose()?,
        sessions: list_unfinished_sessions(store, now)?,
        other_tasks: list_other_tasks(store, &task_views, scope.task, MAX_OTHER_TASKS)?,
        warnings,
    };
    // Git errors occur while the views are built, so the warnings are collected last.
    response.warnings.extend(list_branch_warnings(branches));
    Ok(response)
}

fn list_unfinished_sessions(store: &Store, now: Timestamp) -> Result<Vec<SessionView>> {
    let filter = RecordFilter::newest(MAX_SESSIONS).with_statuses(&SessionStatus::UNFINISHED);
    let sessions = store.list_records::<Session>(&filter)?;
    sessions.iter().map(|session| SessionView::new(store, session, Vec::new(), now)).collect()
}
