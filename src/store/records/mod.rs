//! The fields of each kind of record. Field names are stored in events.
//!
//! Fields named `task` and `status` are indexed for filtering. Concurrent edits merge maps by key
//! but replace lists, so a collection that several clones may extend is a map. Every field needs a
//! default, so that events that predate the field remain readable.

mod any;
mod enums;

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

pub use self::any::{AnyRecord, Record};
pub use self::enums::{
    AuditClause, AuditVerdict, DecisionStatus, DependencyKind, FailureStatus, HandoffStatus,
    NoteKind, NoteStatus, Priority, SessionOutcome, SessionStatus, StrategyStatus, TaskStatus,
};
use super::{RecordId, RecordKind};
use crate::failures;
use crate::redact::redact_secrets;

/// A reference from a record to a file or symbol, with content fingerprints from the time of
/// writing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Anchor {
    pub path: String,
    /// The qualified name of the symbol, or `None` for the whole file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The content hash, ignoring line endings and outer indentation. Empty for a deleted file.
    pub hash: String,
    /// The content length in bytes, which narrows the search for a renamed file.
    pub size: usize,
    /// The hashes of a sample of lines, which identify code that was both moved and edited.
    pub sketch: Vec<u16>,
    /// For a file anchor, the names of symbols in the file, which identify the file after a move.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub landmarks: Vec<String>,
}

impl Display for Anchor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.symbol {
            Some(symbol) => write!(formatter, "{}::{symbol}", self.path),
            None => formatter.write_str(&self.path),
        }
    }
}

/// A unit of work with at most one owner.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    /// The goal.
    pub title: String,
    pub status: TaskStatus,
    pub priority: Priority,
    pub owner: Option<String>,
    /// `true` if `owner` claimed the task or was assigned to the task. Otherwise the next agent to
    /// resume the task becomes the owner.
    pub is_claimed: bool,
    pub description: String,
    pub parent: Option<RecordId>,
    pub dependencies: BTreeMap<RecordId, DependencyKind>,
    /// Globs of the files that the task is expected to change.
    pub scope: Vec<String>,
    /// Restricts claims to the members of this team. See [`Team::derive_id`].
    pub team: Option<RecordId>,
    /// Restricts claims to agents with this role.
    pub role: Option<String>,
    /// Git's name for the linked worktree that is bound to the task.
    pub worktree: Option<String>,
}

/// An offer of a task to one agent, or to any agent with a role.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Handoff {
    pub task: Option<RecordId>,
    pub status: HandoffStatus,
    /// The task's owner when the handoff was created.
    pub from: String,
    pub to: Option<String>,
    pub role: Option<String>,
    pub summary: String,
    /// The branch that contains the work.
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// The paths of the files that the work changed.
    pub changed: Vec<String>,
    /// The ids of the open notes. Note text is not copied, so forgetting a note leaves no copy in
    /// the handoff.
    pub notes: Vec<RecordId>,
    /// The agent that accepted, rejected or cancelled the handoff.
    pub answered_by: Option<String>,
    pub reason: String,
}

/// An entry in the work state of a task.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    pub task: Option<RecordId>,
    #[serde(rename = "type")]
    pub kind: NoteKind,
    pub text: String,
    pub status: NoteStatus,
    pub anchors: Vec<Anchor>,
    /// `true` if a contract audit created the note. The next audit replaces such a note.
    pub is_gap: bool,
}

/// A period of work by one agent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub task: Option<RecordId>,
    pub status: SessionStatus,
    /// The `HEAD` commit when the session was opened.
    pub base: Option<String>,
    pub contract: Option<Contract>,
    pub outcome: Option<SessionOutcome>,
    pub summary: String,
    pub changed: Vec<Anchor>,
    /// Each command that the session ran, with its last exit code.
    pub commands: Vec<(String, i32)>,
    pub audit: Vec<AuditFinding>,
}

/// The plan that `resume` proposes and `finalize` audits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Contract {
    /// The entry points as targets, in rank order.
    pub entry_points: Vec<String>,
    /// The task's directories and globs, followed by the files that are expected to change.
    pub scope: Vec<String>,
    /// The command that validates the work.
    pub validate: Option<String>,
}

/// The audit result for one clause of a contract.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct AuditFinding {
    /// The clause that was checked.
    pub clause: AuditClause,
    /// The result of the check.
    pub verdict: AuditVerdict,
    /// The reason for the verdict.
    pub detail: String,
}

/// A summary of uncommitted work. The diff itself is a local attachment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkpoint {
    pub task: Option<RecordId>,
    pub message: String,
    pub dirty: Vec<String>,
    pub insertions: usize,
    pub deletions: usize,
    /// The ids of the open notes. Note text is not copied, so forgetting a note leaves no copy in
    /// the checkpoint.
    pub notes: Vec<RecordId>,
}

/// A design decision with its rationale.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Decision {
    pub task: Option<RecordId>,
    pub text: String,
    pub why: String,
    pub alternatives: Vec<String>,
    pub anchors: Vec<Anchor>,
    pub status: DecisionStatus,
    pub superseded_by: Option<RecordId>,
}

/// A failure parsed from a command's output, with its history.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    #[serde(flatten)]
    pub diagnosis: failures::ParsedFailure,
    pub task: Option<RecordId>,
    pub status: FailureStatus,
    /// The shell command that last reported the failure, relative to the repository root.
    pub command: String,
    /// The number of occurrences, by store origin.
    pub occurrences: BTreeMap<String, u32>,
    pub anchors: Vec<Anchor>,
    /// The changes before each run that still reported the failure, oldest first.
    pub attempts: Vec<Vec<String>>,
    /// The changes before the run that last resolved the failure.
    pub fix: Vec<Anchor>,
    /// The command of the run that last resolved the failure.
    pub fixed_by: Option<String>,
    /// The explanation given when the failure was resolved manually.
    pub resolution: Option<String>,
}

impl Failure {
    /// Creates an open failure with no history.
    pub fn new(diagnosis: failures::ParsedFailure) -> Self {
        Self {
            diagnosis,
            task: None,
            status: FailureStatus::Open,
            command: String::new(),
            occurrences: BTreeMap::new(),
            anchors: Vec::new(),
            attempts: Vec::new(),
            fix: Vec::new(),
            fixed_by: None,
            resolution: None,
        }
    }
}

/// The changes with which a session reached its goal.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Strategy {
    pub task: Option<RecordId>,
    pub session: Option<RecordId>,
    pub goal: String,
    pub summary: String,
    pub status: StrategyStatus,
    /// The passing command that verified the strategy.
    pub proof: Option<String>,
    pub anchors: Vec<Anchor>,
    /// The ids of the failures that the session resolved.
    pub cleared: Vec<RecordId>,
}

/// A person or program that writes to the store.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Agent {
    pub name: String,
    /// The role that applies in every team.
    pub role: Option<String>,
}

impl Agent {
    /// Returns the id of the agent `name`, which is the same in every clone.
    pub fn derive_id(name: &str) -> RecordId {
        derive_name_id(RecordKind::Agent, name)
    }
}

/// A named group of agents.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Team {
    pub name: String,
    pub lead: Option<String>,
    /// Maps each member's name to the member's role in this team. An empty string means no role.
    pub members: BTreeMap<String, String>,
}

impl Team {
    /// Returns the id of the team `name`, which is the same in every clone.
    pub fn derive_id(name: &str) -> RecordId {
        derive_name_id(RecordKind::Team, name)
    }
}

/// Compares two agent, team or role names, ignoring case and surrounding whitespace.
pub fn is_same_name(left: &str, right: &str) -> bool {
    left.trim().to_lowercase() == right.trim().to_lowercase()
}

fn derive_name_id(kind: RecordKind, name: &str) -> RecordId {
    RecordId::from_key(kind, &redact_secrets(name.trim()).to_lowercase())
}
