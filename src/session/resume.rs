//! Selects the task to resume, builds the brief, and opens or continues a session on the task.

use super::brief::Brief;
use super::brief_builder::build_brief;
use super::resolver::{SessionResolver, SessionScope, end_session, load_task};
use super::warning::{SessionWarning, format_error_with_hint};
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::index::{Index, Snapshot};
use crate::memory::{OutlineCache, WorkingTreeSnapshot};
use crate::rank::model::RankingModel;
use crate::store::records::{Session, SessionStatus, Task};
use crate::store::{
    AttachmentKind, RecordId, RecordKind, Store, StoreOptions, StoreWriter, Stored, require_text,
};
use crate::task::{StartMode, TaskViewBuilder, find_task_by_goal, list_overlap_warnings};
use crate::threads::join_scoped;

/// A lowercase query that is shorter than this length and matches no id, such as `t-test`, is
/// treated as a goal.
const MIN_UNAMBIGUOUS_ID_LENGTH: usize = 8;

/// The parameters of [`resume_session`].
pub struct ResumeOptions<'a> {
    /// A new goal, or the id or goal of a task. `None` selects the current task.
    pub task_query: Option<&'a str>,
    pub token_limit: usize,
    pub dry_run: bool,
    /// Whether to skip the index refresh and the ranked sections.
    pub without_index: bool,
}

/// The index and the working tree that a brief is built from.
pub(super) struct CheckoutState<'a> {
    pub index: Option<(Index<'a>, Snapshot)>,
    pub working_tree: WorkingTreeSnapshot,
    /// The reason why `working_tree` lacks the uncommitted changes.
    pub warning: Option<SessionWarning>,
}

impl<'a> CheckoutState<'a> {
    fn capture_checkout(context: &'a Context, without_index: bool) -> Result<Self> {
        let workspace = &context.workspace;
        let (index, captured) = if without_index {
            (None, WorkingTreeSnapshot::from_workspace(workspace))
        } else {
            let index = Index::locate(workspace)?;
            let (snapshot, _) = index.refresh(&context.progress)?;
            let captured = index.list_dirty_files(&snapshot).and_then(|dirty_files| {
                let repositories = snapshot.list_repositories();
                WorkingTreeSnapshot::from_status(workspace, repositories, &dirty_files)
            });
            (Some((index, snapshot)), captured)
        };

        match captured {
            Ok(working_tree) => Ok(Self { index, working_tree, warning: None }),
            // The other sections of the brief do not depend on the changed files.
            Err(error) => {
                tracing::debug!("assuming a clean working tree: {error}");
                let head = workspace.read_head_or_default();
                let working_tree = WorkingTreeSnapshot::from_commit(head.commit.as_deref());
                let warning = Some(SessionWarning::UnknownChanges { cause: error.message });
                Ok(Self { index, working_tree, warning })
            }
        }
    }
}

/// The task that `resume` applies to.
pub(super) enum RequestedTask {
    Existing(Box<Stored<Task>>),
    /// The goal of a task that does not exist yet.
    NewGoal(String),
    /// The request specifies no task, and there is no current task.
    None,
}

impl RequestedTask {
    fn resolve_query(
        resolver: &SessionResolver,
        store: &Store,
        query: Option<&str>,
    ) -> Result<Self> {
        let task_id = match query {
            Some(query) => find_task_by_id_or_goal(store, query)?,
            None => find_current_task(resolver, store)?,
        };
        Ok(match (task_id, query) {
            (Some(task_id), _) => Self::Existing(Box::new(store.require_record(task_id)?)),
            (None, Some(goal)) => Self::NewGoal(require_text("goal", goal)?),
            (None, None) => Self::None,
        })
    }

    pub fn is_new(&self) -> bool {
        matches!(self, Self::NewGoal(_))
    }

    /// Returns `true` if the requested task exists and `session` belongs to that task.
    pub fn is_task_of(&self, session: &Session) -> bool {
        session.task.is_some() && session.task == self.get_task_id()
    }

    pub fn get_task(&self) -> Option<&Stored<Task>> {
        match self {
            Self::Existing(task) => Some(task),
            Self::NewGoal(_) | Self::None => None,
        }
    }

    pub fn get_task_id(&self) -> Option<RecordId> {
        self.get_task().map(|task| task.id)
    }

    pub fn get_goal(&self) -> Option<&str> {
        match self {
            Self::Existing(task) => Some(&task.title),
            Self::NewGoal(goal) => Some(goal),
            Self::None => None,
        }
    }
}

/// Returns the task whose id or goal matches `query`. An id-like `query` that matches no task is an
/// error, not a new goal.
fn find_task_by_id_or_goal(store: &Store, query: &str) -> Result<Option<RecordId>> {
    if RecordKind::Task.is_id_prefix(query) {
        let may_be_goal = query.starts_with('t') && query.len() < MIN_UNAMBIGUOUS_ID_LENGTH;
        match store.resolve_id(query, Some(RecordKind::Task)) {
            Ok(task_id) => return Ok(Some(task_id)),
            Err(error) if !may_be_goal => return Err(error),
            Err(_) => {}
        }
    }
    find_task_by_goal(store, query)
}

/// Returns the task of the caller's session if that task can be continued, or else the first local
/// task.
fn find_current_task(resolver: &SessionResolver, store: &Store) -> Result<Option<RecordId>> {
    let session = resolver.find_session(store, |_| true)?;
    if let Some(task) = load_task(store, session.and_then(|session| session.task))?
        && task.status.is_unfinished()
        && !resolver.is_claimed_by_other_agent(&task)
    {
        return Ok(Some(task.id));
    }
    Ok(resolver.list_local_tasks(store)?.first().map(|task| task.id))
}

/// Opens or continues a session, and returns the brief without truncating it to the token budget.
pub fn resume_session(context: &Context, options: &ResumeOptions) -> Result<Brief> {
    let resolver = SessionResolver::new(context);
    let (checkout, writable_store) = join_scoped(
        || CheckoutState::capture_checkout(context, options.without_index),
        || {
            // Ranking dominates the latency, so the ranking model is loaded during the index
            // refresh.
            RankingModel::get_builtin_model();
            (!options.dry_run).then(|| resolver.open_store(StoreOptions::default()))
        },
    );
    let checkout = checkout?;
    let store = match &writable_store {
        Some(Ok(store)) => store,
        _ => &Store::open_or_empty(&context.workspace)?,
    };
    let (requested, (mut brief, inherited_tree)) = store.with_read_transaction(|| {
        let requested = RequestedTask::resolve_query(&resolver, store, options.task_query)?;
        let built = build_brief(&resolver, store, &checkout, &requested, options.token_limit)?;
        Ok((requested, built))
    })?;
    let Some(writable_store) = writable_store else {
        brief.warnings.push(SessionWarning::SessionNotOpened { cause: None });
        return Ok(brief);
    };

    let initial_tree = inherited_tree.unwrap_or_else(|| {
        checkout.working_tree.with_symbol_hashes(&mut OutlineCache::new(&context.workspace), None)
    });
    let open_result = writable_store.and_then(|store| {
        resolver.write_transaction(&store, |writer| {
            let task_id = start_task(&resolver, writer, &requested, &mut brief)?;
            open_session(&resolver, writer, task_id, &initial_tree, &mut brief)
        })
    });
    if let Err(error) = open_result {
        downgrade_to_warning(error, &mut brief)?;
    } else if let Some(task) = requested.get_task()
        && !task.status.is_started()
    {
        let overlaps = list_overlap_warnings(context, task);
        brief.warnings.extend(overlaps.into_iter().map(SessionWarning::ScopeOverlap));
    }
    Ok(brief)
}

/// Adds `error` to `brief` as a warning if the store is read-only or the task is claimed by another
/// agent, since the brief is still useful. Returns any other error.
fn downgrade_to_warning(error: Error, brief: &mut Brief) -> Result<()> {
    match error.kind {
        ErrorKind::Io | ErrorKind::Config => {}
        ErrorKind::Conflict => {
            brief.refused = true;
            brief.next_action = None;
        }
        _ => return Err(error),
    }
    tracing::debug!("returning the brief without a session: {error}");
    brief.session = None;
    let cause = Some(format_error_with_hint(&error));
    brief.warnings.push(SessionWarning::SessionNotOpened { cause });
    Ok(())
}

/// Starts the `requested` task, which is created first if new, and updates `brief.task`.
fn start_task(
    resolver: &SessionResolver,
    writer: &mut StoreWriter,
    requested: &RequestedTask,
    brief: &mut Brief,
) -> Result<Option<RecordId>> {
    let task_id = match requested {
        RequestedTask::None => return Ok(None),
        RequestedTask::Existing(task) => task.id,
        // A concurrent process may have created the task since the read transaction.
        RequestedTask::NewGoal(goal) => match find_task_by_goal(writer, goal)? {
            Some(task_id) => task_id,
            None => writer.create_record(&Task { title: goal.clone(), ..Task::default() })?,
        },
    };
    if let Some(previous_owner) = writer.start_task(task_id, StartMode::Resume)? {
        brief.warnings.push(SessionWarning::TaskTakenOver { previous_owner });
    }
    let task_views = TaskViewBuilder::new(writer, &resolver.branches, writer.now);
    brief.task = task_views.load_truncated_views([task_id])?.pop();
    Ok(Some(task_id))
}

/// Continues the caller's session that has `task_id` or no task, or else opens a new session.
/// `initial_tree` becomes the baseline snapshot if the session has no baseline.
fn open_session(
    resolver: &SessionResolver,
    writer: &mut StoreWriter,
    task_id: Option<RecordId>,
    initial_tree: &WorkingTreeSnapshot,
    brief: &mut Brief,
) -> Result<()> {
    let existing = match resolver.find_session(writer, |session| session.task == task_id)? {
        Some(session) => Some(session),
        None => resolver.find_session(writer, |session| session.task.is_none())?,
    };
    let scope = SessionScope { session: existing, task: task_id };
    let session_id = resolver.enter_session(writer, &scope)?;

    // A client can have an open session on only one task at a time.
    for (binding, other) in resolver.list_bound_sessions(writer)? {
        if other.id != session_id
            && other.task != task_id
            && other.status == SessionStatus::Open
            && resolver.is_current_client(&binding)
        {
            end_session(writer, other.id, SessionStatus::Abandoned)?;
        }
    }

    let session = writer.require_record::<Session>(session_id)?;
    let is_same_task = session.task == task_id;
    if !is_same_task || is_unused_session(writer, session_id)? {
        writer.attach_value(session_id, AttachmentKind::WorkingTreeSnapshot, initial_tree)?;
    }
    // A session is audited against its first contract, so an existing contract is not replaced.
    if is_same_task && session.contract.is_some() {
        brief.contract.clone_from(&session.contract);
    }
    writer.update_record(session_id, |session: &mut Session| {
        session.task = task_id;
        session.contract.clone_from(&brief.contract);
    })?;
    brief.session = Some(writer.abbreviate_id(session_id));
    Ok(())
}

/// Returns `true` if `session_id` has neither a baseline nor any recorded activity.
fn is_unused_session(store: &Store, session_id: RecordId) -> Result<bool> {
    Ok(WorkingTreeSnapshot::load_from_attachment(store, session_id)?.is_none()
        && store.read_activity_log(session_id)?.is_empty())
}
