//! The warnings of task and team operations. Each warning is serialized as its message.

use std::fmt::{self, Display};

use serde::{Serialize, Serializer};

use crate::text::print::format_count;

/// A problem that did not prevent an operation. Tasks are identified by their short ids.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TaskWarning {
    /// An agent has never written to the store and is in no team, so its name may be misspelled.
    UnknownAgent {
        /// The agent name that the user specified.
        name: String,
        /// The most similar known name.
        suggestion: Option<String>,
    },
    /// No known agent can accept a handoff to this role.
    RoleWithoutRecipient(String),
    /// The task's scope shares files with another task's scope.
    ScopeOverlap {
        /// The short id of the other task.
        task: String,
        /// The other task's owner.
        owner: String,
        /// The shared paths or patterns, truncated to a fixed length.
        paths: Vec<String>,
    },
    /// Files in another task's scope depend on files in this task's scope.
    ScopeDependency {
        /// The short id of the other task.
        task: String,
        /// The other task's owner.
        owner: String,
        /// The dependencies, each formatted as `A uses B`, truncated to a fixed length.
        dependencies: Vec<String>,
    },
    /// The number of further tasks whose scope warnings were omitted.
    OmittedScopeWarnings(usize),
    /// The scope comparison failed. The field is the error message.
    ScopeComparisonFailed(String),
    /// A link is ignored, because the link closes a cycle that a merge created.
    IgnoredLink {
        /// The short id of the task that would be blocked.
        dependent: String,
        /// The short id of the task that would block `dependent`.
        dependency: String,
    },
    /// The list of changed files in a handoff may be incomplete. The field is the reason.
    IncompleteChangedFiles(String),
    /// A worktree was checked out without git's content filters.
    ContentFiltersSkipped,
    /// The forced removal of a worktree destroys the work that this message describes.
    WorkLost(String),
}

impl Display for TaskWarning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownAgent { name, suggestion: None } => {
                write!(formatter, "{name} is not a known agent")
            }
            Self::UnknownAgent { name, suggestion: Some(suggestion) } => {
                write!(formatter, "{name} is not a known agent (did you mean {suggestion}?)")
            }
            Self::RoleWithoutRecipient(role) => {
                write!(formatter, "no other agent has the role {role} yet")
            }
            Self::ScopeOverlap { task, owner, paths } => {
                let paths = paths.join(", ");
                write!(formatter, "its scope overlaps that of {task} ({owner}): {paths}")
            }
            Self::ScopeDependency { task, owner, dependencies } => {
                let dependencies = dependencies.join(", ");
                write!(formatter, "its scope is used by {task} ({owner}): {dependencies}")
            }
            Self::OmittedScopeWarnings(count) => {
                write!(formatter, "its scope affects {}", format_count(*count, "more task"))
            }
            Self::ScopeComparisonFailed(error) => {
                write!(formatter, "its scope was not compared with other tasks: {error}")
            }
            Self::IgnoredLink { dependent, dependency } => write!(
                formatter,
                "the dependency of {dependent} on {dependency} is ignored: it closes a cycle that \
                 a merge created"
            ),
            Self::ContentFiltersSkipped => formatter.write_str(
                "git's content filters were not run, because the repository's own configuration \
                 defines their commands; for LFS, run `git lfs checkout` in the worktree",
            ),
            Self::IncompleteChangedFiles(message) | Self::WorkLost(message) => {
                formatter.write_str(message)
            }
        }
    }
}

impl Serialize for TaskWarning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
