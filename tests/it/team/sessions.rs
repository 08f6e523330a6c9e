//! Tests of pausing, resuming and ending sessions, and of taking over stale tasks.

use taskpack::ops::Operation;
use taskpack::ops::team::{ClaimTask, ListSessions, RecordChangeKind};

use super::{create_sample_repo, open_context, run_script};
use crate::repo::TestRepo;

/// Returns a repository in which `ada` has claimed the task `job` and paused her session.
fn create_repo_with_paused_session() -> TestRepo {
    let repo = create_sample_repo();
    run_script(
        &repo,
        "ada task create job
         ada task claim job
         ada resume
         ada session pause => 0 (paused",
    );
    repo
}

/// Claims the task `job` as the agent `bo`, with the clock advanced by `hours_ahead` hours.
fn claim_task_after_hours(repo: &TestRepo, hours_ahead: i64) -> taskpack::Result<RecordChangeKind> {
    let context = open_context(repo, "bo", "client", hours_ahead);
    Ok(ClaimTask { id: "job".into(), ..Default::default() }.run(&context)?.message)
}

#[test]
fn task_with_paused_session_cannot_be_taken_over() {
    assert!(claim_task_after_hours(&create_repo_with_paused_session(), 9).is_err());
}

#[test]
fn pause_requires_own_session() {
    run_script(&create_repo_with_paused_session(), "bo session pause => 2 no session");
}

#[test]
fn task_with_stale_session_can_be_taken_over() {
    let repo = create_repo_with_paused_session();
    run_script(&repo, "ada session resume => 0 (open");
    assert!(claim_task_after_hours(&repo, 1).is_err());

    let sessions = ListSessions::default().run(&open_context(&repo, "bo", "client", 3)).unwrap();
    assert_eq!(sessions.items[0].status.to_string(), "stale");
    assert_eq!(claim_task_after_hours(&repo, 3).unwrap().to_string(), "Taken over from ada");
    run_script(
        &repo,
        "ada task complete job => 3
         ada session end => 0 (ended
         ada session list => 0 No sessions",
    );
}
