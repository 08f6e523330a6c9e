//! Resolves the session and task of an operation, and attributes writes to that session and task.

use std::cmp::Reverse;
use std::time::Duration;

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::Deserialize;

use super::caller::{SessionSelector, detect_agent_name, get_terminal_id};
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{RecordViewBuilder, abbreviate_ids};
use crate::store::records::{Session, SessionStatus, Task, TaskStatus, is_same_name};
use crate::store::{
    EventAuthor, QueueFilter, RecordFilter, RecordId, RecordKind, SessionBinding, Store,
    StoreOptions, StoreWriter, Stored,
};
use crate::task::{BranchTracker, PendingHandoff, find_task};

/// A session is not a candidate if its idle time exceeds another session's idle time by this
/// duration.
const SESSION_IDLE_TIMEOUT: SignedDuration = SignedDuration::from_hours(2);
/// The maximum number of tasks per status that are candidates for the current task.
const MAX_CANDIDATE_TASKS: u32 = 32;

/// The options that every write accepts.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WriteOptions {
    /// The task's id or goal; the current task by default.
    pub task: Option<String>,
    /// Report the result without writing it.
    pub dry_run: bool,
    /// The time to wait for a locked store; one minute by default.
    #[serde(skip)]
    pub busy_timeout: Option<Duration>,
}

impl WriteOptions {
    pub(crate) fn to_store_options(&self) -> StoreOptions {
        let defaults = StoreOptions::default();
        let busy_timeout = self.busy_timeout.unwrap_or(defaults.busy_timeout);
        StoreOptions { dry_run: self.dry_run, busy_timeout, ..defaults }
    }
}

/// The session and the task that an operation belongs to.
#[derive(Default)]
pub struct SessionScope {
    pub session: Option<Stored<Session>>,
    pub task: Option<RecordId>,
}

/// Finds the caller's session and task, and writes to the store with the caller as the author.
pub struct SessionResolver<'a> {
    pub context: &'a Context,
    pub branches: BranchTracker<'a>,
    pub agent: String,
    selector: SessionSelector,
}

impl<'a> SessionResolver<'a> {
    pub fn new(context: &'a Context) -> Self {
        let agent = detect_agent_name(context);
        let selector = SessionSelector::from_context(context, &agent);
        Self { context, branches: BranchTracker::new(&context.workspace), agent, selector }
    }

    /// Discards the session selector, for a query about a past time at which the selected session
    /// may not exist.
    pub fn without_session(self) -> Self {
        Self { selector: SessionSelector::Implicit, ..self }
    }

    pub fn open_store(&self, options: StoreOptions) -> Result<Store> {
        Store::open(&self.context.workspace, options)
    }

    /// Creates a builder of record views that does not read the index.
    pub fn create_view_builder<'b>(&'b self, store: &'b Store) -> RecordViewBuilder<'b> {
        RecordViewBuilder { store, branches: &self.branches, anchor_resolver: None }
    }

    /// Runs `write` in one transaction on `store`, with the caller as the author.
    pub fn write_transaction<T>(
        &self,
        store: &Store,
        write: impl FnOnce(&mut StoreWriter) -> Result<T>,
    ) -> Result<T> {
        let head = self.branches.head.clone();
        let author = EventAuthor {
            agent: self.agent.clone(),
            worktree: head.worktree,
            branch: head.branch,
            commit: head.commit.map(String::from),
            ..EventAuthor::default()
        };
        store.run_write_transaction(author, self.context.now, write)
    }

    /// Opens the store and runs `write` in one transaction.
    pub fn open_store_and_write<T>(
        &self,
        dry_run: bool,
        write: impl FnOnce(&mut StoreWriter) -> Result<T>,
    ) -> Result<T> {
        let store = self.open_store(StoreOptions { dry_run, ..StoreOptions::default() })?;
        self.write_transaction(&store, write)
    }

    /// Runs `write` in the current session, if any, with the current task id as an argument.
    pub fn write_in_scope<T>(
        &self,
        options: &WriteOptions,
        write: impl FnOnce(&mut StoreWriter, Option<RecordId>) -> Result<T>,
    ) -> Result<T> {
        let store = self.open_store(options.to_store_options())?;
        self.write_transaction(&store, |writer| {
            let scope = self.resolve_scope(writer, options.task.as_deref())?;
            if let Some(session) = &scope.session {
                self.bind_session(writer, session.id, session.task)?;
            }
            write(writer, scope.task)
        })
    }

    /// Returns the current session and task. The task is `task_query`, or else the session's task,
    /// or else the first result of [`Self::list_local_tasks`].
    pub fn resolve_scope(&self, store: &Store, task_query: Option<&str>) -> Result<SessionScope> {
        let requested_id = task_query.map(|query| find_task(store, query)).transpose()?;
        let session = self.find_session(store, |session| {
            requested_id.is_none() || session.task == requested_id
        })?;
        if let Some(task_id) = requested_id.or(session.as_ref().and_then(|session| session.task)) {
            let task = store.get_record::<Task>(task_id)?.map(|task| task.id);
            return Ok(SessionScope { session, task });
        }

        let local_tasks = self.list_local_tasks(store)?;
        let mut active_ids = Vec::new();
        for task in &local_tasks {
            if has_open_session(store, task.id)? {
                active_ids.push(task.id);
            }
        }
        if active_ids.len() > 1 {
            let ids = abbreviate_ids(store, &active_ids[..2]).join(", ");
            let message = format!("several tasks have an open session in this worktree: {ids}");
            return Err(Error::new(ErrorKind::Ambiguous, message, "select one with --task"));
        }
        Ok(SessionScope { session, task: local_tasks.first().map(|task| task.id) })
    }

    /// Resolves the scope of a command run or a file access. Runs and accesses must always be
    /// recorded, so an ambiguous scope falls back to a session without a task.
    pub fn resolve_activity_scope(
        &self,
        store: &Store,
        task_query: Option<&str>,
    ) -> Result<SessionScope> {
        match self.resolve_scope(store, task_query) {
            Err(error) if error.kind == ErrorKind::Ambiguous && task_query.is_none() => {
                tracing::debug!("recording the activity without a task: {error}");
                let session =
                    self.find_session(store, |session| session.task.is_none()).unwrap_or(None);
                Ok(SessionScope { session, task: None })
            }
            Ok(SessionScope { session: None, task }) => {
                Ok(SessionScope { session: self.find_session_without_client(store, task)?, task })
            }
            result => result,
        }
    }

    /// Returns the candidates for the current task, most likely first: tasks bound to this
    /// worktree, or else tasks that the agent claimed, or else unclaimed tasks in progress.
    pub fn list_local_tasks(&self, store: &Store) -> Result<Vec<Stored<Task>>> {
        if let Some(worktree) = &self.branches.head.worktree {
            let mut bound_tasks = store.list_worktree_tasks(worktree)?;
            bound_tasks.retain(|task| task.status.is_unfinished());
            if !bound_tasks.is_empty() {
                return Ok(bound_tasks);
            }
        }

        let claimed_tasks = self.list_claimed_tasks(store)?;
        if !claimed_tasks.is_empty() {
            return Ok(claimed_tasks);
        }

        let filter =
            RecordFilter::newest(MAX_CANDIDATE_TASKS).with_statuses(&[TaskStatus::InProgress]);
        let mut tasks = store.list_records::<Task>(&filter)?;
        tasks.retain(|task| {
            task.get_claimant().is_none()
                && !self.is_bound_to_worktree(task)
                && self.branches.is_local(&task.meta)
        });
        Ok(tasks)
    }

    /// Returns the started tasks that the agent claimed and that belong to no other worktree.
    fn list_claimed_tasks(&self, store: &Store) -> Result<Vec<Stored<Task>>> {
        let filter = QueueFilter { owner: Some(&self.agent), ..QueueFilter::default() };
        let mut keyed_tasks = Vec::new();
        for status in TaskStatus::STARTED {
            let task_ids =
                store.list_queued_tasks(status, &filter, MAX_CANDIDATE_TASKS as usize)?;
            for task in store.get_tasks(task_ids)? {
                // A team lead may edit the task from another checkout, which does not indicate
                // where the task's changes are.
                let is_edited_by_other_agent = !task.is_owned_by(&task.meta.last_author.agent);
                if task.is_claimed
                    && task.status == status
                    && !self.is_bound_to_worktree(&task)
                    && (is_edited_by_other_agent || self.branches.is_local(&task.meta))
                {
                    // A task without a session sorts first, because the calling client has just
                    // claimed that task.
                    let has_session = has_open_session(store, task.id)?;
                    keyed_tasks.push(((status, has_session, Reverse(task.meta.clock)), task));
                }
            }
        }
        keyed_tasks.sort_by_key(|&(sort_key, _)| sort_key);
        Ok(keyed_tasks.into_iter().map(|(_, task)| task).collect())
    }

    fn is_bound_to_worktree(&self, task: &Task) -> bool {
        task.worktree.as_deref().is_some_and(|name| self.branches.has_worktree(Some(name)))
    }

    /// Returns `true` if an agent other than the caller has claimed `task`.
    pub fn is_claimed_by_other_agent(&self, task: &Task) -> bool {
        task.get_claimant().is_some_and(|claimant| !is_same_name(claimant, &self.agent))
    }

    /// Returns the caller's unfinished session that satisfies `is_eligible`: the session selected
    /// by id, or else the session of the caller's client or terminal, or else the agent's only
    /// session in this worktree.
    pub fn find_session(
        &self,
        store: &Store,
        is_eligible: impl Fn(&Session) -> bool,
    ) -> Result<Option<Stored<Session>>> {
        if let SessionSelector::Id(id_prefix) = &self.selector {
            let session = require_unfinished_session(store, id_prefix)?;
            return Ok(is_eligible(&session).then_some(session));
        }

        let mut candidates = self.list_bound_sessions(store)?;
        candidates.retain(|(_, session)| is_eligible(session));
        if let Some(index) =
            candidates.iter().position(|(binding, _)| self.is_current_client(binding))
        {
            return Ok(Some(candidates.swap_remove(index).1));
        }
        if let [(newest, _), (second_newest, _), ..] = &candidates[..]
            && newest.last_active.duration_since(second_newest.last_active) < SESSION_IDLE_TIMEOUT
        {
            let ids = abbreviate_ids(store, candidates.iter().map(|(_, session)| &session.id));
            let message = format!(
                "{} has several open sessions in this worktree: {}",
                self.agent,
                ids.join(", ")
            );
            let hint = "select one with --session or TASKPACK_SESSION, or its task with --task";
            return Err(Error::new(ErrorKind::Ambiguous, message, hint));
        }
        Ok(candidates.into_iter().next().map(|(_, session)| session))
    }

    /// Returns the unfinished sessions in this working tree that may belong to the caller, most
    /// recently active first.
    pub fn list_bound_sessions(
        &self,
        store: &Store,
    ) -> Result<Vec<(SessionBinding, Stored<Session>)>> {
        let worktree = &self.branches.head.worktree;
        let bindings = match self.get_client_key() {
            Some(client_key) => store.list_client_bindings(client_key)?,
            None => store.list_agent_bindings(&self.agent, worktree.as_deref())?,
        };

        let mut sessions = Vec::new();
        for binding in bindings.into_iter().filter(|binding| binding.worktree == *worktree) {
            let Some(session) = store.get_record::<Session>(binding.session)? else { continue };
            let is_merged = load_task(store, session.task)?
                .is_none_or(|task| self.branches.find_unmerged_branch(&task.meta).is_none());
            if is_merged && session.status.is_unfinished() {
                sessions.push((binding, session));
            }
        }
        Ok(sessions)
    }

    /// Returns a recent session on `task_id` that the agent opened without a client id, so that the
    /// calling client can be bound to the session. Such a session exists when hooks receive the
    /// client id but MCP and shell commands do not.
    fn find_session_without_client(
        &self,
        store: &Store,
        task_id: Option<RecordId>,
    ) -> Result<Option<Stored<Session>>> {
        if self.get_client_key().is_none() {
            return Ok(None);
        }
        let worktree = self.branches.head.worktree.as_deref();
        for binding in store.list_agent_bindings(&self.agent, worktree)? {
            let idle_time = self.context.now.duration_since(binding.last_active);
            if !binding.has_client && idle_time < SESSION_IDLE_TIMEOUT {
                let session = store.get_record::<Session>(binding.session)?;
                return Ok(session.filter(|session| session.task == task_id));
            }
        }
        Ok(None)
    }

    /// Returns `true` if `binding`, from [`Self::list_bound_sessions`], is certain to belong to the
    /// calling client or terminal.
    pub fn is_current_client(&self, binding: &SessionBinding) -> bool {
        self.get_client_key().is_some()
            || (binding.terminal.is_some() && binding.terminal == get_terminal_id())
    }

    fn get_client_key(&self) -> Option<&str> {
        match &self.selector {
            SessionSelector::Client(client_key) => Some(client_key.as_str()),
            SessionSelector::Id(_) | SessionSelector::Implicit => None,
        }
    }

    /// Attributes the subsequent writes of `writer` to the session in `scope`, and returns the
    /// session id. Creates a session if `scope` has none.
    pub fn enter_session(
        &self,
        writer: &mut StoreWriter,
        scope: &SessionScope,
    ) -> Result<RecordId> {
        if let Some(session) = &scope.session {
            self.bind_session(writer, session.id, session.task)?;
            return Ok(session.id);
        }
        let session_id = RecordId::new_random(RecordKind::Session);
        self.bind_session(writer, session_id, scope.task)?;
        let base = self.branches.head.commit.clone().map(String::from);
        writer.create_record_with_id(
            session_id,
            &Session { task: scope.task, base, ..Session::default() },
        )
    }

    /// Binds `session_id` to the caller, reopens the session if paused, and updates `task_id` to
    /// the current branch and commit.
    fn bind_session(
        &self,
        writer: &mut StoreWriter,
        session_id: RecordId,
        task_id: Option<RecordId>,
    ) -> Result<()> {
        writer.author.session = Some(session_id);
        // Clients that select their session explicitly may share a terminal.
        let terminal_id = match self.selector {
            SessionSelector::Implicit => get_terminal_id(),
            SessionSelector::Id(_) | SessionSelector::Client(_) => None,
        };
        writer.bind_session(session_id, self.get_client_key(), terminal_id)?;

        let session = writer.get_record::<Session>(session_id)?;
        if session.is_some_and(|session| session.status == SessionStatus::Paused) {
            set_session_status(writer, session_id, SessionStatus::Open)?;
        }

        let Some(task) = load_task(writer, task_id)? else { return Ok(()) };
        let previous = &task.meta.last_author;
        let has_moved =
            previous.branch != writer.author.branch || previous.commit != writer.author.commit;
        if has_moved && !self.is_claimed_by_other_agent(&task) {
            writer.touch_record(task.id)?;
        }
        Ok(())
    }
}

/// Returns the pending handoffs to the caller of `context`, oldest first.
pub fn list_pending_handoffs(store: &Store, context: &Context) -> Result<Vec<PendingHandoff>> {
    PendingHandoff::list_for_agent(store, || detect_agent_name(context))
}

/// Sets the final `status` of `session_id` and removes the session's binding. The status is
/// unchanged if another process or clone has already ended the session.
pub fn end_session(
    writer: &mut StoreWriter,
    session_id: RecordId,
    status: SessionStatus,
) -> Result<()> {
    if writer
        .get_record::<Session>(session_id)?
        .is_some_and(|session| session.status.is_unfinished())
    {
        set_session_status(writer, session_id, status)?;
    }
    writer.unbind_session(session_id)
}

fn set_session_status(
    writer: &mut StoreWriter,
    session_id: RecordId,
    status: SessionStatus,
) -> Result<()> {
    writer.update_record(session_id, |session: &mut Session| session.status = status)?;
    Ok(())
}

/// Loads the session whose id starts with `id_prefix`. Returns `ErrorKind::Conflict` if the session
/// has ended.
fn require_unfinished_session(store: &Store, id_prefix: &str) -> Result<Stored<Session>> {
    let session_id = store.resolve_id(id_prefix, Some(RecordKind::Session))?;
    let session = store.require_record::<Session>(session_id)?;
    if session.status.is_unfinished() {
        return Ok(session);
    }
    let message = format!("session {} is {}", store.abbreviate_id(session_id), session.status);
    let hint = "omit --session and unset TASKPACK_SESSION; `taskpack resume` opens a new session";
    Err(Error::new(ErrorKind::Conflict, message, hint))
}

/// Loads the task `task_id`. Returns `None` if `task_id` is `None` or the task was erased.
pub(super) fn load_task(store: &Store, task_id: Option<RecordId>) -> Result<Option<Stored<Task>>> {
    match task_id {
        Some(task_id) => store.get_record(task_id),
        None => Ok(None),
    }
}

fn has_open_session(store: &Store, task_id: RecordId) -> Result<bool> {
    let filter = RecordFilter::all().with_task(task_id).with_statuses(&[SessionStatus::Open]);
    Ok(store.count_records(RecordKind::Session, &filter)? > 0)
}
