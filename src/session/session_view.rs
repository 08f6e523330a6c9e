//! Summarizes the activity of a session for `resume`, `status` and `task show`.

use std::fmt::{self, Display};

use jiff::Timestamp;
use serde::Serialize;

use crate::error::Result;
use crate::store::records::{Anchor, Session, SessionOutcome, SessionStatus};
use crate::store::{ActivityKind, Store, Stored};
use crate::text::print;
use crate::text::summary::{format_age, truncate_list};

const MAX_SESSION_SUMMARY_CHARS: usize = 800;
const MAX_COMMAND_CHARS: usize = 160;
const MAX_LISTED_CHANGES: usize = 6;
const MAX_LISTED_COMMANDS: usize = 4;

/// The effective status of a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SessionViewStatus {
    /// The session is open, but has exceeded the inactivity timeout.
    Stale,
    /// The stored status applies.
    #[serde(untagged)]
    Stored(SessionStatus),
}

impl Display for SessionViewStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The activity and the outcome of a session.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SessionView {
    /// The abbreviated id.
    pub id: String,
    /// The agent that opened the session.
    pub agent: String,
    /// The effective status: `open`, `paused`, `stale`, `finalized`, `ended` or `abandoned`.
    pub status: SessionViewStatus,
    /// The abbreviated id of the task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// The time since the last activity, such as `3 hours ago`.
    pub last_active: String,
    /// The outcome that `finalize` recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<SessionOutcome>,
    /// The summary that `finalize` recorded.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub summary: String,
    /// The changed files or symbols.
    pub changed: Vec<String>,
    /// The commands that ran, newest first, each with its last exit code.
    pub commands: Vec<String>,
    /// The clone that the session was imported from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
}

impl SessionView {
    /// Builds the view of `session`. `changed_paths` lists the changes that git reports and that
    /// the session has not yet recorded.
    pub(crate) fn new(
        store: &Store,
        session: &Stored<Session>,
        changed_paths: Vec<String>,
        now: Timestamp,
    ) -> Result<Self> {
        let mut changed = changed_paths;
        changed.extend(session.changed.iter().map(Anchor::to_string));
        let mut runs = session.commands.clone();
        if session.status != SessionStatus::Finalized {
            for activity in store.read_activity_log(session.id)? {
                match (activity.kind, activity.exit_code) {
                    (ActivityKind::Run, Some(exit_code)) => {
                        runs.push((activity.subject, exit_code))
                    }
                    (ActivityKind::Edit, _) if !changed.contains(&activity.subject) => {
                        changed.push(activity.subject);
                    }
                    _ => {}
                }
            }
        }
        let commands: Vec<_> =
            runs.iter().rev().map(|(command, exit_code)| format_run(command, *exit_code)).collect();

        let status = if store.is_session_stale(session, now)? {
            SessionViewStatus::Stale
        } else {
            SessionViewStatus::Stored(session.status)
        };
        Ok(Self {
            id: store.abbreviate_id(session.id),
            agent: session.meta.agent.clone(),
            status,
            task: session.task.map(|task_id| store.abbreviate_id(task_id)),
            last_active: format_age(store.get_last_activity_time(session)?, now),
            outcome: session.outcome,
            summary: print::truncate_chars(&session.summary, MAX_SESSION_SUMMARY_CHARS)
                .into_owned(),
            changed: truncate_list(&changed, MAX_LISTED_CHANGES),
            commands: truncate_list(&commands, MAX_LISTED_COMMANDS),
            origin: session.meta.format_origin(),
        })
    }
}

/// Formats `command` and its `exit_code` as an entry of a `commands` field.
pub(super) fn format_run(command: &str, exit_code: i32) -> String {
    let command = print::truncate_chars(command, MAX_COMMAND_CHARS);
    format!("{} (exit {exit_code})", print::format_code_span(&command))
}
