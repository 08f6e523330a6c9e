//! Tests that `memory forget` erases the copies of a command line.

use super::*;
use crate::repo::extract_field;

const ARGUMENT: &str = "marsupial";

/// Runs a command that has `ARGUMENT` and fails with `message`. Returns the id of the failure.
fn record_failure(repo: &TestRepo, message: &str) -> String {
    repo.write_file("check.sh", format!("echo 'error: {message}'; exit 1\n"));
    repo.run(&["run", "--", "sh", "check.sh", ARGUMENT]);
    extract_field(&list_records(repo, "failure"), "id").remove(0)
}

#[test]
fn forget_erases_command_and_keeps_records_that_copied_it() {
    let repo = create_sample_repo();
    repo.run_successfully(&["--agent", "ada", "resume", "--task", "Apply the discount"]);
    let failure = record_failure(&repo, "denied");
    finalize_session(&repo, "partial", "First attempt");
    repo.run_successfully(&["resume", "--task", "Apply the discount"]);
    replace_in_file(&repo, "cart.py", "= 0", "= 1");
    let session =
        create_record(&repo, &["finalize", "--status", "partial", "--summary", "Second attempt"]);
    repo.run_successfully(&["resume", "--task", "Send the newsletter"]);
    finalize_session(&repo, "partial", "Unrelated");
    let clone = TestRepo::new(&[]);
    let bundle = repo.get_sibling_path("bundle").into_os_string().into_string().unwrap();
    repo.run_successfully(&["export", &bundle]);
    clone.run_successfully(&["import", &bundle]);
    let before = repo.run_json(&["memory", "show", &session]);
    assert!(before.to_string().contains(ARGUMENT), "{before}");
    let session_count = extract_field(&list_records(&repo, "session"), "text").len();

    repo.run_successfully(&["--agent", "bo", "memory", "forget", &failure]);
    repo.run_successfully(&["export", &bundle]);
    clone.run_successfully(&["import", &bundle, "--yes"]);
    for repo in [&repo, &clone] {
        assert!(!read_store_bytes(repo).contains(ARGUMENT));
        let after = repo.run_json(&["memory", "show", &session]);
        for field in ["text", "agent", "created", "updated", "written_on"] {
            assert_eq!(after[field], before[field], "{field}");
        }
        let summaries = extract_field(&list_records(repo, "session"), "text");
        assert_eq!((summaries.len(), summaries[0].as_str()), (session_count, "Unrelated"));
        repo.run_successfully(&["doctor"]);
    }
}

#[test]
fn forget_lists_failures_that_still_store_command() {
    let repo = create_sample_repo();
    let first = record_failure(&repo, "denied");
    let second = record_failure(&repo, "timeout");
    assert!(
        repo.run_successfully(&["memory", "forget", &first])
            .contains(&format!("also forget {second}"))
    );
    assert!(repo.run_successfully(&["memory", "show", &second]).contains(ARGUMENT));
    repo.run_successfully(&["memory", "forget", &second]);
    assert!(!read_store_bytes(&repo).contains(ARGUMENT));
}
