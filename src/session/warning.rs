//! Defines the warnings in the responses about sessions and runs.

use std::fmt::{self, Display};

use serde::{Serialize, Serializer};

use super::failure_resolution::UnresolvedReason;
use crate::error::Error;
use crate::memory::ChangedFiles;
use crate::task::{BranchTracker, BranchWarning, TaskWarning};
use crate::text::summary::truncate_summary;

/// A non-fatal condition that limits a response. Serializes as the warning message.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the documentation of each variant covers its fields")]
pub enum SessionWarning {
    /// `resume` opened no session. `cause` is the error message, or `None` for a dry run.
    SessionNotOpened { cause: Option<String> },
    /// The current session or task could not be determined.
    AmbiguousScope { cause: String },
    /// The task was taken over from the inactive agent `previous_owner`.
    TaskTakenOver { previous_owner: String },
    /// The earlier work on the task is on another `branch`.
    WorkOnOtherBranch { branch: String },
    /// The scope of the task overlaps the scope of another task.
    ScopeOverlap(TaskWarning),
    /// A merge discarded the change that `agent` made to `record_id`.
    LostUpdate { agent: String, record_id: String },
    /// The uncommitted changes could not be listed.
    UnknownChanges { cause: String },
    /// The list of changed files may be incomplete.
    IncompleteChanges { message: String },
    /// The commits since `base_commit` could not be listed.
    UnknownCommits { base_commit: String, cause: String },
    /// The code was ranked without the commit history.
    UnknownHistory { cause: String },
    /// The state of a branch or a worktree could not be read.
    Branch(BranchWarning),
    /// The run cannot verify the code, because `path` changed during the run.
    EditDuringRun { path: String },
    /// The run cannot verify the code, because the working tree could not be read.
    UnverifiableRun { cause: String },
    /// A passing run did not resolve `failure_id`.
    FailureNotResolved { failure_id: String, reason: UnresolvedReason },
    /// `count` further warnings were omitted.
    Omitted { count: usize },
}

impl SessionWarning {
    /// Returns a warning if the paths of `changed` may be incomplete.
    pub(super) fn from_changed_files(changed: &ChangedFiles) -> Option<Self> {
        changed.format_warning().map(|message| Self::IncompleteChanges { message })
    }

    /// Returns `true` for the warning that `resume` opened no session.
    pub fn is_session_not_opened(&self) -> bool {
        matches!(self, Self::SessionNotOpened { .. })
    }
}

impl Display for SessionWarning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const INVALID_RUN: &str = "this run verifies and resolves nothing";
        match self {
            Self::SessionNotOpened { cause: None } => write!(formatter, "no session was opened"),
            Self::SessionNotOpened { cause: Some(cause) } => {
                write!(formatter, "no session was opened: {cause}")
            }
            Self::AmbiguousScope { cause } => formatter.write_str(cause),
            Self::TaskTakenOver { previous_owner } => {
                write!(formatter, "taken over from {previous_owner}, whose claim was stale")
            }
            Self::WorkOnOtherBranch { branch } => write!(
                formatter,
                "this task's earlier work is on {}, and may not be merged",
                truncate_summary(branch)
            ),
            Self::ScopeOverlap(warning) => warning.fmt(formatter),
            Self::LostUpdate { agent, record_id } => write!(
                formatter,
                "{agent}'s change to {record_id} lost to a concurrent change in a merge"
            ),
            Self::UnknownChanges { cause } => {
                write!(formatter, "changed files are unknown: {cause}")
            }
            Self::IncompleteChanges { message } => formatter.write_str(&truncate_summary(message)),
            Self::UnknownCommits { base_commit, cause } => {
                write!(formatter, "commits since {base_commit:.10} are unknown: {cause}")
            }
            Self::UnknownHistory { cause } => write!(formatter, "ranked without history: {cause}"),
            Self::Branch(warning) => warning.fmt(formatter),
            Self::EditDuringRun { path } => write!(
                formatter,
                "{INVALID_RUN}: {} changed while it ran; run it again, or add the file to \
                 .gitignore if it is output",
                truncate_summary(path)
            ),
            Self::UnverifiableRun { cause } => {
                write!(formatter, "{INVALID_RUN}: {}", truncate_summary(cause))
            }
            Self::FailureNotResolved { failure_id, reason } => write!(
                formatter,
                "{failure_id} stays open: {reason}; if it is fixed, run \
                 `taskpack memory resolve {failure_id}`"
            ),
            Self::Omitted { count } => write!(formatter, "{count} more"),
        }
    }
}

impl Serialize for SessionWarning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Returns a warning for each git failure that `branches` has encountered.
pub(super) fn list_branch_warnings(
    branches: &BranchTracker,
) -> impl Iterator<Item = SessionWarning> + use<> {
    branches.list_warnings().into_iter().map(SessionWarning::Branch)
}

/// Formats the message and the hint of `error` as one line.
pub(super) fn format_error_with_hint(error: &Error) -> String {
    format!("{}; {}", error.message, error.hint)
}
