//! Tasks, handoffs, teams and worktrees that several agents share. Every list returns a
//! [`ListResponse`], and every write returns a [`ChangeResponse`].

mod handoff;
mod log;
mod membership;
mod session;
mod task_query;
mod task_write;
mod team_context;
mod worktree;

use serde::Serialize;

pub use self::handoff::{
    AnswerHandoff, CreateHandoff, ListHandoffs, ShowHandoff, ShowHandoffResponse,
};
pub use self::log::{
    ComputeAgentStats, ListEvents, ListEventsResponse, StatsResponse, TableFormat,
};
pub use self::membership::{CreateTeam, EditAgent, EditTeam, ListAgents, ListTeams};
pub use self::session::{ListSessions, TransitionSession};
pub use self::task_query::{ListTasks, ShowTask, ShowTaskResponse, ShowTaskTree, TaskTreeResponse};
pub use self::task_write::{ClaimNextTask, ClaimTask, CreateTask, EditTask};
pub use self::team_context::{ShowTeamContext, TeamContextResponse};
pub use self::worktree::{BindWorktree, CreateWorktree, ListWorktrees, RemoveWorktree};
use super::Context;
use crate::error::Result;
use crate::session::SessionResolver;
pub use crate::session::team_context::TeamOverview;
pub use crate::session::transition::SessionTransition;
pub use crate::store::EventAction;
use crate::store::StoreWriter;
pub use crate::store::records::{HandoffStatus, Priority, TaskStatus};
pub use crate::task::{
    AgentStats, AgentView, EventLogEntry, HandoffAnswer, HandoffView, PendingHandoff,
    RecordChangeKind, RecurringFailure, TaskDiagram, TaskFields, TaskTreeNode, TaskView,
    TaskWarning, TeamMember, TeamView, WorktreeView,
};

/// A list of records of one kind.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ListResponse<T> {
    /// The listed records.
    pub items: Vec<T>,
    /// The number of matching records that are not listed.
    pub omitted: usize,
}

/// The result of a write.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ChangeResponse<T> {
    /// The record after the write, or `None` if there was nothing to change.
    #[serde(flatten)]
    pub record: Option<T>,
    /// The change that was made.
    pub message: RecordChangeKind,
    /// The tasks that the write unblocked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub readied: Vec<TaskView>,
    /// Problems that did not prevent the write.
    pub warnings: Vec<TaskWarning>,
    /// `true` if `force` overrode a conflict.
    pub forced: bool,
    /// `true` if the write was rolled back.
    pub dry_run: bool,
}

impl<T> ChangeResponse<T> {
    fn new(message: RecordChangeKind, record: impl Into<Option<T>>) -> Self {
        Self {
            record: record.into(),
            message,
            readied: Vec::new(),
            warnings: Vec::new(),
            forced: false,
            dry_run: false,
        }
    }

    fn with_warnings(mut self, warnings: impl IntoIterator<Item = TaskWarning>) -> Self {
        self.warnings.extend(warnings);
        self
    }
}

/// Runs `body` in one write transaction as the caller, and sets `forced` and `dry_run` on its
/// response.
fn run_write_transaction<T>(
    context: &Context,
    dry_run: bool,
    body: impl FnOnce(&mut StoreWriter, &SessionResolver) -> Result<ChangeResponse<T>>,
) -> Result<ChangeResponse<T>> {
    let resolver = SessionResolver::new(context);
    resolver.open_store_and_write(dry_run, |writer| {
        let response = body(writer, &resolver)?;
        Ok(ChangeResponse { forced: writer.author.forced, dry_run, ..response })
    })
}
