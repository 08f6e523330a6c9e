//! The statuses and other enumerated fields of records. Variant names are stored in events.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Declares an enum that is displayed and stored as its variant name in `$case`.
macro_rules! stored_enum {
    ($(#[$attribute:meta])* $name:ident, $case:literal { $($variants:tt)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = $case)]
        #[allow(missing_docs)]
        pub enum $name { $($variants)* }

        impl Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(formatter)
            }
        }
    };
}

stored_enum! {
    /// A task's status. A planned task cannot be claimed yet. A ready task is reported as blocked
    /// while it has an unfinished dependency or subtask.
    TaskStatus, "snake_case" {
        Planned, #[default] Ready, InProgress, Blocked, Review, Completed, Cancelled
    }
}

stored_enum! {
    /// Specifies whether a dependency blocks its dependent task.
    DependencyKind, "snake_case" { #[default] Blocking, Informational }
}

stored_enum! {
    /// A handoff's status.
    HandoffStatus, "snake_case" { #[default] Pending, Accepted, Rejected, Cancelled }
}

stored_enum! {
    /// A task's priority.
    Priority, "snake_case" { Low, #[default] Normal, High, Urgent }
}

stored_enum! {
    /// A note's kind, in descending order of priority.
    NoteKind, "kebab-case" { Blocker, Next, Todo, DeadEnd, Risk, Hypothesis, #[default] Info, Done }
}

stored_enum! {
    /// A note's status. Only open notes are part of the work state.
    NoteStatus, "snake_case" { #[default] Open, Closed }
}

stored_enum! {
    /// A session's stored status.
    SessionStatus, "snake_case" { #[default] Open, Paused, Finalized, Ended, Abandoned }
}

stored_enum! {
    /// The result of a finalized session.
    SessionOutcome, "snake_case" { Success, Failure, #[default] Partial }
}

stored_enum! {
    /// A decision's status.
    DecisionStatus, "snake_case" { #[default] Active, Superseded }
}

stored_enum! {
    /// A failure's status.
    FailureStatus, "snake_case" { #[default] Open, Resolved, Regressed }
}

stored_enum! {
    /// A strategy's status. A passing run verifies a strategy.
    StrategyStatus, "snake_case" { Verified, #[default] Unverified }
}

stored_enum! {
    /// The part of a contract that an audit finding checks.
    AuditClause, "snake_case" { FirstAction, Scope, #[default] Validation, Fit }
}

stored_enum! {
    /// The result of checking one clause of a contract.
    AuditVerdict, "snake_case" { Kept, Gap, #[default] Unknown }
}

impl TaskStatus {
    /// The statuses of unfinished tasks, in listing order.
    pub(crate) const UNFINISHED: [Self; 5] =
        [Self::InProgress, Self::Review, Self::Ready, Self::Blocked, Self::Planned];
    pub(crate) const STARTED: [Self; 3] = [Self::InProgress, Self::Review, Self::Blocked];
    pub(crate) const FINISHED: [Self; 2] = [Self::Completed, Self::Cancelled];

    pub(crate) fn is_unfinished(self) -> bool {
        Self::UNFINISHED.contains(&self)
    }

    pub(crate) fn is_started(self) -> bool {
        Self::STARTED.contains(&self)
    }
}

impl SessionStatus {
    pub(crate) const UNFINISHED: [Self; 2] = [Self::Open, Self::Paused];

    pub(crate) fn is_unfinished(self) -> bool {
        Self::UNFINISHED.contains(&self)
    }
}

impl FailureStatus {
    pub(crate) const OPEN: [Self; 2] = [Self::Open, Self::Regressed];

    pub(crate) fn is_open(self) -> bool {
        Self::OPEN.contains(&self)
    }
}
