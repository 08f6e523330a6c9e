//! Tests of `log`, `status --at` and `stats`.

use std::process::Stdio;

use serde_json::Value;

use super::{create_sample_repo, run_command, run_json, run_script};
use crate::repo::extract_field;

#[test]
fn pagination_returns_each_event_once_during_writes() {
    let repo = create_sample_repo();
    for index in 0..7 {
        run_script(&repo, &format!("ada task create job{index}"));
    }
    let expected_ids = extract_field(&run_json(&repo, "ada log --kind task")["items"], "id");
    assert_eq!(expected_ids.len(), 7);

    let mut paged_ids = Vec::new();
    let mut cursor_option = String::new();
    loop {
        let page = run_json(&repo, &format!("ada log --kind task --limit 3 {cursor_option}"));
        paged_ids.extend(extract_field(&page["items"], "id"));
        let Some(cursor) = page["next"].as_i64() else { break };
        cursor_option = format!("--before {cursor}");
        run_script(&repo, "bo task create more");
    }

    assert_eq!(paged_ids, expected_ids);
}

#[test]
fn log_filters_by_task_agent_and_time() {
    run_script(
        &create_sample_repo(),
        "ada task create first
         bo task create second
         bo note risk Overflow --task first
         ada log first => 0 Overflow
         ada log first => 0 !second
         ada log --by ADA => 0 !second
         ada log --until 1h => 0 No events
         ada log --since 2001-02-03 => 0 first
         ada log --since never => 2 neither
         ada log verify",
    );
}

#[test]
fn follow_prints_every_event_without_blocking_writers() {
    let repo = create_sample_repo();
    let arguments = ["log", "--follow", "--json", "--after=0", "--kind=task", "--limit=2"];
    let follower = repo.build_command(&arguments).stdout(Stdio::piped()).spawn().unwrap();

    run_script(&repo, "ada task create job\nbo task claim job");

    let stdout = String::from_utf8(follower.wait_with_output().unwrap().stdout).unwrap();
    let events: Value =
        stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    assert_eq!(extract_field(&events, "agent"), ["ada", "bo"]);
    assert_eq!(events[1]["set"]["status"], "in_progress");
}

#[test]
fn status_at_reports_state_at_time_or_commit() {
    let repo = create_sample_repo();
    run_script(&repo, "ada resume --task totals\nada note todo Early");
    let time = run_json(&repo, "ada log")["items"][0]["time"].take();
    repo.commit_all("Halfway");
    run_script(
        &repo,
        &format!(
            "ada note todo Late
             ada task complete totals
             ada status --at {time} => 0 (in progress, ada) totals
             ada status --at HEAD --task totals => 0 Early
             ada status --at HEAD => 0 !Late
             ada status --at 3d => 0 No task"
        ),
    );
}

#[cfg(unix)]
#[test]
fn stats_counts_sessions_tasks_and_failures_by_agent() {
    let repo = create_sample_repo();
    let failing_run = "run -- sh -c 'echo \"cart.py:1: error: Bad total  [misc]\"; exit 1' => 1";
    run_script(
        &repo,
        &format!(
            "ada resume --task totals
             ada {failing_run}
             ada {failing_run}
             ada finalize --status success --summary Done
             ada stats => 0 (seen again by ada 1)"
        ),
    );

    let csv = run_command(&repo, "ada stats --format csv").stdout;

    let row = csv.lines().nth(1).unwrap();
    assert!(row.starts_with("\"ada\",1,1,1,") && row.ends_with(",0,2,1"), "{csv}");
}

#[test]
fn stats_escapes_agent_names_in_markdown_and_csv() {
    let repo = create_sample_repo();
    run_script(
        &repo,
        "'=1+\"2|' task create other
         007 task next
         ada stats --format markdown => 0 | =1+\"2\\| | 0 |",
    );

    let csv = run_command(&repo, "ada stats --format csv").stdout;

    let rows: Vec<_> = csv.lines().skip(1).collect();
    assert_eq!(rows, ["\"'007\",0,0,0,0,,0,0,0", "\"'=1+\"\"2|\",0,0,0,0,,0,0,0"]);
}
