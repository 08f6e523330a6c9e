//! Detects sessions and tasks whose agent has become inactive.

use jiff::{SignedDuration, Timestamp};

use crate::error::Result;
use crate::store::records::{Session, SessionStatus, Task};
use crate::store::{RecordFilter, RecordKind, Store, Stored};

/// The inactivity duration after which a session is stale and another agent can take over the task.
const INACTIVITY_TIMEOUT: SignedDuration = SignedDuration::from_hours(2);
/// The number of newest records per kind that are checked for activity on a task.
const MAX_CHECKED_RECORDS: u32 = 8;
/// The kinds of record, besides sessions, whose changes count as activity on their task.
const ACTIVITY_KINDS: [RecordKind; 4] =
    [RecordKind::Note, RecordKind::Checkpoint, RecordKind::Decision, RecordKind::Handoff];

impl Store {
    /// Returns the time of the last event or local activity of `session`.
    pub fn get_last_activity_time(&self, session: &Stored<Session>) -> Result<Timestamp> {
        match self.get_binding(session.id)? {
            Some(binding) => Ok(binding.last_active.max(session.meta.updated)),
            None => Ok(session.meta.updated),
        }
    }

    /// Returns `true` if `session` is open and has been inactive for [`INACTIVITY_TIMEOUT`].
    pub fn is_session_stale(&self, session: &Stored<Session>, now: Timestamp) -> Result<bool> {
        let last_active = self.get_last_activity_time(session)?;
        Ok(session.status == SessionStatus::Open && !is_recent(last_active, now))
    }

    /// Returns `true` if the owner of the unfinished `task` has had no activity on `task` for
    /// [`INACTIVITY_TIMEOUT`], and has no paused session on `task`.
    pub fn is_task_stale(&self, task: &Stored<Task>, now: Timestamp) -> Result<bool> {
        if task.owner.is_none() || !task.status.is_unfinished() || is_recent(task.meta.updated, now)
        {
            return Ok(false);
        }

        let filter = RecordFilter::newest(MAX_CHECKED_RECORDS).with_task(task.id);
        for session in self.list_records::<Session>(&filter)? {
            if task.is_owned_by(&session.meta.agent)
                && (session.status == SessionStatus::Paused
                    || is_recent(self.get_last_activity_time(&session)?, now))
            {
                return Ok(false);
            }
        }
        for kind in ACTIVITY_KINDS {
            for Stored { meta, .. } in self.list_any_records(kind, &filter)? {
                if task.is_owned_by(&meta.last_author.agent) && is_recent(meta.updated, now) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

fn is_recent(time: Timestamp, now: Timestamp) -> bool {
    now.duration_since(time) < INACTIVITY_TIMEOUT
}
