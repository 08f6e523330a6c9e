//! Tests of `run` and of the state transitions of a failure.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use super::*;
use crate::repo::{extract_field, run_with_input};

/// Returns the most recently changed failure.
fn get_latest_failure(repo: &TestRepo) -> Value {
    list_records(repo, "failure")[0].take()
}

/// Records the failure of the sample test, and resolves it with a committed fix.
fn record_and_resolve_failure(repo: &TestRepo) {
    repo.run(&RUN_PYTEST);
    replace_in_file(repo, "cart.py", "discount = 0", "discount = 5");
    repo.commit_all("Give the discount");
    repo.run_successfully(&RUN_PYTEST);
}

#[test]
fn run_forwards_stdin_output_and_exit_code() {
    let repo = create_sample_repo();
    let script = "cat; echo message >&2; exit 7";
    let mut command = repo.build_command(&["--quiet", "run", "--", "sh", "-c", script]);
    let output = run_with_input(&mut command, "input");
    assert_eq!((output.exit_code, &*output.stdout, &*output.stderr), (7, "input", "message\n"));
}

#[test]
fn run_exits_with_127_for_unknown_program() {
    assert_eq!(create_sample_repo().run(&["run", "--", "no-such-program"]).exit_code, 127);
}

#[test]
fn run_keeps_command_output_out_of_json_response() {
    assert_eq!(create_sample_repo().run_json(&["run", "--", "echo", "not json"])["exit_code"], 0);
}

#[test]
fn run_streams_output_and_forwards_signals() {
    let repo = create_sample_repo();
    let script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done";
    let mut child = repo
        .build_command(&["run", "--", "sh", "-c", script])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "ready");
    run_with_input(
        repo.build_program_command("sh").args(["-c", &format!("kill {}", child.id())]),
        "",
    );
    assert_eq!(child.wait().unwrap().code(), Some(9));
    assert_eq!(list_records(&repo, "failure"), json!([]));
}

#[test]
fn repeated_failure_reports_attempt_without_building_index() {
    let repo = create_sample_repo();
    repo.run(&RUN_PYTEST);
    replace_in_file(&repo, "cart.py", "1000", "1024");
    let stderr = repo.run(&RUN_PYTEST).stderr;
    assert!(stderr.contains("not fixed by changing: cart.py::shipping_weight"), "{stderr}");
    for entry in repo.root.join(".git/taskpack").read_dir().unwrap() {
        let file_name = entry.unwrap().file_name();
        assert!(file_name.to_string_lossy().starts_with("state"), "{file_name:?}");
    }
}

#[test]
fn pass_that_does_not_cover_failure_keeps_it_open() {
    let repo = create_sample_repo();
    repo.run(&RUN_PYTEST);
    let commands: [&[&str]; 3] =
        [&["true"], &["bin/pytest", "-k", "other"], &["sh", "-c", "bin/pytest | cat"]];
    for command in commands {
        repo.run_successfully(&[&["run", "--"], command].concat());
        assert_eq!(get_latest_failure(&repo)["status"], "open", "{command:?}");
    }
}

#[test]
fn passing_check_resolves_failure_with_changes_since_last_occurrence() {
    let repo = create_sample_repo();
    repo.run(&RUN_PYTEST);
    replace_in_file(&repo, "cart.py", "1000", "1024");
    record_and_resolve_failure(&repo);
    let failure = get_latest_failure(&repo);
    assert_eq!(failure["status"], "resolved");
    assert_eq!(failure["fix"], json!(["cart.py::total_price"]));
}

#[test]
fn regression_reports_previous_fix_and_can_be_resolved_manually() {
    let repo = create_sample_repo();
    record_and_resolve_failure(&repo);
    replace_in_file(&repo, "cart.py", "discount = 5", "discount = 6");
    let stderr = repo.run(&RUN_PYTEST).stderr;
    assert!(stderr.contains("fixed before by changing: cart.py::total_price"), "{stderr}");
    assert_eq!(extract_field(&list_records(&repo, "failure"), "status"), ["regressed"]);

    let failure = get_latest_failure(&repo);
    let failure_id = failure["id"].as_str().unwrap();
    repo.run_successfully(&["memory", "resolve", failure_id, "--why", "The test was wrong"]);
    assert_eq!(get_latest_failure(&repo)["status"], "resolved");
}

#[test]
fn fix_does_not_depend_on_time_of_index_refresh() {
    for indexed_step in 0..4 {
        let repo = create_sample_repo();
        let steps: [&dyn Fn(); 3] = [
            &|| drop(repo.run(&RUN_PYTEST)),
            &|| replace_in_file(&repo, "cart.py", "discount = 0", "discount = 5"),
            &|| drop(repo.run_successfully(&RUN_PYTEST)),
        ];
        for (step_index, step) in steps.into_iter().enumerate() {
            if step_index == indexed_step {
                repo.run_successfully(&["index"]);
            }
            step();
        }
        let failure = list_records(&repo, "failure")[0].take();
        assert_eq!(
            (&failure["fix"], &failure["freshness"]),
            (&json!(["cart.py::total_price"]), &json!("fresh"))
        );
    }
}

#[test]
fn success_is_verified_only_by_a_check_on_the_final_code() {
    let cases: [(&[&str], &str, &str); 5] = [
        (&["bin/pytest"], "NOTES.md", "verified"),
        (&["bin/pytest"], "mail.py", "unverified"),
        (&["true"], "NOTES.md", "unverified"),
        (&["sh", "-c", "bin/pytest | cat"], "NOTES.md", "unverified"),
        (&["sh", "-c", "bin/pytest || true"], "NOTES.md", "unverified"),
    ];
    for (command, edited_later, expected) in cases {
        let repo = create_sample_repo();
        repo.run_successfully(&["resume", "--task", "Apply the discount to the total price"]);
        replace_in_file(&repo, "cart.py", "discount = 0", "discount = 5");
        repo.run_successfully(&[&["run", "--"], command].concat());
        repo.write_file(edited_later, "later = 1\n");
        repo.commit_all("Finish");
        finalize_session(&repo, "success", "Done");
        assert_eq!(
            list_records(&repo, "strategy")[0]["status"],
            expected,
            "{command:?} {edited_later}"
        );
    }
}

#[test]
fn pass_on_another_branch_resolves_nothing() {
    let repo = create_sample_repo();
    replace_in_file(&repo, "cart.py", "discount = 0", "discount = 5");
    repo.commit_all("Give the discount");
    repo.run_git(&["checkout", "-qb", "broken"]);
    replace_in_file(&repo, "cart.py", "discount = 5", "discount = 6");
    repo.commit_all("Break it");
    repo.run(&RUN_PYTEST);
    repo.run_git(&["checkout", "-q", "main"]);
    repo.run_successfully(&RUN_PYTEST);
    assert_eq!(list_records(&repo, "failure")[0]["status"], "open");
    assert_eq!(repo.run_json(&["resume"])["failures"], json!([]));
}

#[test]
fn audit_gaps_become_notes_in_next_brief() {
    let repo = create_sample_repo();
    let caller = ["--agent", "ada", "--session", "client"];
    let brief = repo.run_json(
        &[&caller[..], &["resume", "--task", "total_price forgets the discount"]].concat(),
    );
    assert_eq!(brief["contract"]["entry_points"][0], "cart.py::total_price");
    replace_in_file(&repo, "mail.py", "address", "inbox");
    let event = json!({
        "hook_event_name": "PostToolUse",
        "cwd": repo.root,
        "tool_name": "Edit",
        "tool_input": {"file_path": repo.root.join("mail.py")},
    });
    for is_first in [true, false] {
        let mut hook = repo.build_command(&[&caller[..], &["hook", "claude"]].concat());
        let stdout = run_with_input(&mut hook, event.to_string()).stdout;
        assert_eq!(stdout.contains("mail.py is outside the expected scope"), is_first, "{stdout}");
    }
    let finalized = repo.run_json(
        &[&caller[..], &["finalize", "--status", "partial", "--summary", "Strayed"]].concat(),
    );
    assert_eq!(extract_field(&finalized["audit"], "verdict"), ["gap"; 4]);
    assert!(
        repo.run_successfully(&["resume"])
            .contains("risk: changed outside the expected scope: mail.py")
    );
}

#[test]
fn file_outside_the_repository_is_not_read_for_an_anchor() {
    let repo = create_sample_repo();
    let external_path = repo.get_sibling_path("private.py");
    fs::write(&external_path, "def wombat():\n    return 1\n").unwrap();
    let script = format!("echo '{}:2: error: No total  [misc]'; exit 1", external_path.display());
    repo.run(&["run", "--", "sh", "-c", &script]);
    assert_eq!(extract_field(&list_records(&repo, "failure"), "text"), ["misc: No total"]);
    assert!(!read_store_bytes(&repo).contains("wombat"));
}
