//! The rules of tasks, handoffs, teams and worktrees, and their representations in responses.
//!
//! Rules that read or write records are methods of `Store` and `StoreWriter`, so each rule is
//! checked in the same transaction as the write. This module does not depend on sessions or on
//! memory retrieval.

mod branches;
mod change_kind;
mod handoff;
mod handoff_view;
mod links;
mod log_entry;
mod lookup;
mod membership;
mod membership_view;
mod names;
mod ownership;
mod queue;
mod scope;
mod staleness;
mod statistics;
mod task_edit;
mod task_view;
mod team_edit;
mod time_spec;
mod tree;
mod warning;
mod worktree;
mod worktree_loss;

pub use self::branches::{BranchTracker, BranchWarning};
pub use self::change_kind::RecordChangeKind;
pub use self::handoff::{HandoffAnswer, check_recipient_exists, format_recipient};
pub use self::handoff_view::{HandoffView, PendingHandoff};
pub use self::links::TaskLinks;
pub use self::log_entry::{EventFilter, EventLogEntry, read_log_page};
pub use self::lookup::{find_handoff, find_task, find_task_by_goal, find_team};
pub use self::membership::{AgentProfile, check_agent_exists};
pub use self::membership_view::{AgentView, TeamMember, TeamView};
pub use self::names::{parse_name, parse_optional_name};
pub use self::ownership::StartMode;
pub use self::queue::list_claimable_tasks;
pub use self::scope::{build_scope_matcher, list_overlap_warnings};
pub use self::statistics::{AgentStats, RecurringFailure, compute_statistics};
pub use self::task_edit::{TaskEdit, TaskFields};
pub use self::task_view::{TaskView, TaskViewBuilder};
pub use self::team_edit::MembershipEdit;
pub use self::time_spec::TimeSpec;
pub(crate) use self::tree::TaskDiagramEdge;
pub use self::tree::{TaskDiagram, TaskForest, TaskTreeNode};
pub use self::warning::TaskWarning;
pub use self::worktree::{
    WorktreePlan, WorktreeView, find_bound_worktree, find_worktree_at_path, format_path_for_git,
    list_linked_worktrees, reject_jj_repository,
};
pub use self::worktree_loss::ensure_no_work_is_lost;

/// The maximum number of records in a list, unless the request asks for all records.
pub const MAX_LISTED_RECORDS: u32 = 50;
