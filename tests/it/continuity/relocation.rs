//! Tests that the store stays valid after `git init` and after its file is copied.

use super::*;
use crate::repo::extract_field;

const WORKING_TREE_STORE: &str = ".taskpack/state.sqlite";
const GIT_STORE: &str = ".git/taskpack/state.sqlite";

fn list_decisions(repo: &TestRepo) -> Vec<String> {
    let mut texts = extract_field(&list_records(repo, "decision"), "text");
    texts.sort();
    texts
}

/// Copies a database file that contains one decision from another repository to `path` in `repo`.
fn copy_store(repo: &TestRepo, path: &str) {
    let source = TestRepo::new(&[]);
    source.run_successfully(&["decide", "copied"]);
    repo.write_file(path, fs::read(source.root.join(GIT_STORE)).unwrap());
}

#[test]
fn copy_of_database_file_contains_last_write() {
    let repo = TestRepo::new(&[]);
    copy_store(&repo, GIT_STORE);
    assert_eq!(list_decisions(&repo), ["copied"]);
}

#[test]
fn git_init_keeps_state_and_stages_only_presets() {
    let repo = TestRepo::without_git(&[(".taskpack/presets/team/rules/a.md", "A rule.\n")]);
    repo.run_successfully(&["decide", "first"]);
    repo.run_git(&["init", "-q"]);
    repo.run_git(&["add", "--all"]);
    assert_eq!(repo.run_git(&["ls-files"]), ".taskpack/presets/team/rules/a.md\n");

    repo.run_successfully(&["decide", "discarded", "--dry-run"]);
    repo.run_successfully(&["doctor"]);
    assert_eq!(list_decisions(&repo), ["first"]);
    assert!(!repo.root.join(GIT_STORE).exists());

    repo.run_successfully(&["decide", "second"]);
    assert!(!repo.root.join(WORKING_TREE_STORE).exists());
    assert_eq!(list_decisions(&repo), ["first", "second"]);
    repo.run_successfully(&["doctor"]);
}

#[test]
fn purge_deletes_store_created_before_git_init() {
    let repo = TestRepo::without_git(&[]);
    repo.run_successfully(&["decide", "first"]);
    repo.run_git(&["init", "-q"]);
    repo.run_successfully(&["uninstall", "--purge"]);
    assert!(!repo.root.join(".taskpack").exists());
}

#[test]
fn tracked_store_is_reported_and_never_used() {
    let repo = TestRepo::new(&[]);
    copy_store(&repo, WORKING_TREE_STORE);
    repo.commit_all("Add a store");
    assert!(list_decisions(&repo).is_empty());
    repo.run_successfully(&["decide", "own"]);
    assert!(repo.run(&["doctor", "--fix"]).stdout.contains("git tracks it"));
    assert_eq!(list_decisions(&repo), ["own"]);
    assert_eq!(repo.run_git(&["status", "--short"]), "");
}

#[test]
fn doctor_merges_unused_store() {
    for (directory, path) in [(".", WORKING_TREE_STORE), ("app", "app/.taskpack/state.sqlite")] {
        let repo = TestRepo::new(&[]);
        repo.run_successfully(&["decide", "own"]);
        copy_store(&repo, path);
        assert_eq!(repo.run(&["--repo", directory, "doctor"]).exit_code, 1);
        repo.run_successfully(&["--repo", directory, "doctor", "--fix"]);
        assert_eq!(list_decisions(&repo), ["copied", "own"]);
        assert!(!repo.root.join(directory).join(".taskpack").exists());
    }
}

#[test]
fn doctor_reports_safe_directory_rejection() {
    let repo = TestRepo::new(&[]);
    let mut doctor = repo.build_command(&["doctor"]);
    let output =
        crate::repo::run_with_input(doctor.env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"), "");
    assert_eq!(output.exit_code, 1);
    let git_check = output.stdout.lines().find(|line| line.starts_with("problem  git:"));
    assert!(git_check.is_some_and(|line| line.contains("safe.directory")), "{output:?}");
}
