//! Classifies the result of a task or team write. Each kind is serialized as its message.

use std::fmt::{self, Display};

use serde::{Serialize, Serializer};

/// The kind of change that a write operation made.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RecordChangeKind {
    /// A task, team, agent or worktree was created.
    Created,
    /// The fields of a task, team or agent were edited.
    Changed,
    /// A task was claimed.
    Claimed,
    /// A task was claimed from the previous owner, whose name is the field.
    TakenOverFrom(String),
    /// Nothing changed, because the named agent cannot claim any task.
    NoReadyTask(String),
    /// A task's owner was removed.
    Released,
    /// A finished task became unfinished.
    Reopened,
    /// A task was completed.
    Completed,
    /// A task or handoff was cancelled.
    Cancelled,
    /// A handoff was created.
    Offered,
    /// A handoff was accepted, which transferred its task.
    Accepted,
    /// A handoff was rejected.
    Rejected,
    /// A session was paused.
    Paused,
    /// A session was resumed.
    Resumed,
    /// A session was ended without a summary.
    Ended,
    /// A worktree was bound to a task.
    Bound,
    /// A worktree was removed.
    Removed,
}

impl Display for RecordChangeKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::TakenOverFrom(owner) => return write!(formatter, "Taken over from {owner}"),
            Self::NoReadyTask(agent) => return write!(formatter, "No task is ready for {agent}"),
            Self::Created => "Created",
            Self::Changed => "Changed",
            Self::Claimed => "Claimed",
            Self::Released => "Released",
            Self::Reopened => "Reopened",
            Self::Completed => "Completed",
            Self::Cancelled => "Cancelled",
            Self::Offered => "Offered",
            Self::Accepted => "Accepted, with its task",
            Self::Rejected => "Rejected",
            Self::Paused => "Paused",
            Self::Resumed => "Resumed",
            Self::Ended => "Ended",
            Self::Bound => "Bound",
            Self::Removed => "Removed",
        })
    }
}

impl Serialize for RecordChangeKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
