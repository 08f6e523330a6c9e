//! Resolves user input to tasks, handoffs and teams.

use crate::error::{Error, ErrorKind, Result};
use crate::redact::redact_secrets;
use crate::store::records::{Task, Team};
use crate::store::terms::build_goal_term;
use crate::store::{RecordId, RecordKind, Store, Stored};

/// The maximum number of tasks with the same goal that are searched for an unfinished task.
const MAX_GOAL_MATCHES: u32 = 16;

/// Returns the unfinished task whose goal is `input`, or else the task whose id starts with
/// `input`.
pub fn find_task(store: &Store, input: &str) -> Result<RecordId> {
    match find_task_by_goal(store, input)? {
        Some(task_id) => Ok(task_id),
        None => store.resolve_id(input, Some(RecordKind::Task)),
    }
}

/// Returns the newest unfinished task with `goal`.
pub fn find_task_by_goal(store: &Store, goal: &str) -> Result<Option<RecordId>> {
    let term = build_goal_term(&redact_secrets(goal));
    for task_id in store.list_records_with_term(&term, MAX_GOAL_MATCHES)? {
        if store.get_record::<Task>(task_id)?.is_some_and(|task| task.status.is_unfinished()) {
            return Ok(Some(task_id));
        }
    }
    Ok(None)
}

/// Returns the handoff whose id starts with `input`, or else the pending handoff of the task that
/// `input` identifies.
pub fn find_handoff(store: &Store, input: &str) -> Result<RecordId> {
    let error = match store.resolve_id(input, Some(RecordKind::Handoff)) {
        Ok(handoff_id) => return Ok(handoff_id),
        Err(error) => error,
    };
    let Ok(task_id) = find_task(store, input) else { return Err(error) };
    let handoff = store.list_pending_handoffs(Some(task_id))?.pop().ok_or(error)?;
    Ok(handoff.id)
}

/// Returns the team `name`, or `ErrorKind::NotFound`.
pub fn find_team(store: &Store, name: &str) -> Result<Stored<Team>> {
    store.get_record(Team::derive_id(name))?.ok_or_else(|| {
        let hint = "`taskpack team list` lists the teams, and `taskpack team create` creates one";
        Error::new(ErrorKind::NotFound, format!("there is no team `{name}`"), hint)
    })
}
