//! The rules for pausing, resuming and ending a session explicitly.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{SessionResolver, end_session};
use crate::error::{Error, ErrorKind, Result};
use crate::store::records::{Session, SessionStatus, Task};
use crate::store::{RecordId, RecordKind, Store, StoreWriter, Stored};

const SESSION_HINT: &str =
    "`taskpack session list` lists the sessions, and `taskpack resume` opens one";

/// A change of a session's status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum SessionTransition {
    #[default]
    Pause,
    Resume,
    End,
}

/// Applies `transition` to the session whose id starts with `id_prefix`, or to the caller's current
/// session if `id_prefix` is `None`. Returns the session id.
pub fn apply_transition(
    writer: &mut StoreWriter,
    resolver: &SessionResolver,
    id_prefix: Option<&str>,
    transition: SessionTransition,
    force: bool,
) -> Result<RecordId> {
    let session = find_target_session(writer, resolver, id_prefix)?;
    if !session.status.is_unfinished() {
        let message = format!("{} is already {}", writer.abbreviate_id(session.id), session.status);
        return Err(Error::new(ErrorKind::Conflict, message, SESSION_HINT));
    }
    writer.override_conflict(force, ensure_can_transition(writer, &session, transition))?;

    match transition {
        SessionTransition::Pause => set_session_status(writer, &session, SessionStatus::Paused)?,
        SessionTransition::Resume => set_session_status(writer, &session, SessionStatus::Open)?,
        SessionTransition::End => end_session(writer, session.id, SessionStatus::Ended)?,
    }
    Ok(session.id)
}

fn find_target_session(
    store: &Store,
    resolver: &SessionResolver,
    id_prefix: Option<&str>,
) -> Result<Stored<Session>> {
    if let Some(id_prefix) = id_prefix {
        return store.require_record(store.resolve_id(id_prefix, Some(RecordKind::Session))?);
    }
    resolver.find_session(store, |_| true)?.ok_or_else(|| {
        let message = format!("{} has no session in this worktree", resolver.agent);
        Error::new(ErrorKind::NotFound, message, SESSION_HINT)
    })
}

/// Returns `ErrorKind::Conflict` unless the author owns `session`. The team lead for the session's
/// task may also end the session, and any agent may end a stale session.
fn ensure_can_transition(
    writer: &StoreWriter,
    session: &Stored<Session>,
    transition: SessionTransition,
) -> Result<()> {
    let agent = writer.load_author_profile()?;
    if agent.has_name(&session.meta.agent) {
        return Ok(());
    }
    if transition == SessionTransition::End {
        let task = writer.get_optional_record::<Task>(session.task)?;
        let is_lead = task.is_some_and(|task| agent.is_lead_for(&task));
        if is_lead || writer.is_session_stale(session, writer.now)? {
            return Ok(());
        }
    }
    let short_id = writer.abbreviate_id(session.id);
    let message = format!("{short_id} is a session of {}", session.meta.agent);
    Err(Error::new(ErrorKind::Conflict, message, "ask that agent, or use --force"))
}

/// Sets the status of `session` to `status`. If the status is unchanged, only the activity time is
/// updated.
fn set_session_status(
    writer: &mut StoreWriter,
    session: &Stored<Session>,
    status: SessionStatus,
) -> Result<()> {
    if session.status == status {
        return writer.touch_record(session.id);
    }
    writer.update_record(session.id, |session: &mut Session| session.status = status)
}
