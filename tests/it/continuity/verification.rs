//! Tests of the evidence that `verified` and `resolved` require, and of the commits that count as
//! changes of a session.

use serde_json::json;

use super::*;
use crate::repo::{CommandOutput, extract_field, run_with_input};

const FINALIZE_DRY_RUN: [&str; 6] =
    ["finalize", "--status", "success", "--summary", "Done", "--dry-run"];
const PASSING_CHECK: (&str, &str) = ("check.sh", "eval \"$DURING_CHECK\"\n");

fn run_script(repo: &TestRepo, script: &str) {
    let mut command = repo.build_program_command("sh");
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "Tester");
        command.env(format!("GIT_{role}_EMAIL"), "tester@example.invalid");
    }
    let output = run_with_input(command.args(["-ec", script]), "");
    assert_eq!(output.exit_code, 0, "{script}: {output:?}");
}

/// Runs `check.sh`, which executes `during_check` and passes.
fn run_passing_check(repo: &TestRepo, during_check: &str) -> CommandOutput {
    let mut command = repo.build_command(&["run", "--", "sh", "check.sh"]);
    let output = run_with_input(command.env("DURING_CHECK", during_check), "");
    assert_eq!(output.exit_code, 0, "{output:?}");
    output
}

fn is_session_verified(repo: &TestRepo) -> bool {
    repo.run_json(&FINALIZE_DRY_RUN)["verified"].as_bool().unwrap()
}

fn list_failure_statuses(repo: &TestRepo) -> Vec<String> {
    extract_field(&list_records(repo, "failure"), "status")
}

#[test]
fn only_documentation_may_change_during_or_after_a_check() {
    let build_token_edit =
        |digit| format!("echo 'KEY = \"ghp_{}{digit}\"' > a.py", "aB3dE5fG7".repeat(4));
    let many_files = "mkdir many; i=0; while [ $i -le 1000 ]; do echo > many/$i; i=$((i+1)); done";
    // Scripts that run before, during and after the check, and whether the work is verified.
    let cases = [
        ("echo x > a.py", "", "echo x > README.txt; echo x > guide.md; git commit -qam c", true),
        ("", "echo x > test.log; printf '\\0' > a.o", "", true),
        (&build_token_edit(1), "", "git commit -qam c", true),
        (many_files, "", "", true),
        ("", "", "echo x > requirements.txt", false),
        ("", "", "echo x > CMakeLists.txt", false),
        ("", "", "mkdir tests; echo x > tests/expected.md", false),
        ("", "", "echo x > secrets.yml", false),
        ("printf 'if a:\\n  b\\n' > a.py", "", "printf 'if a:\\nb\\n' > a.py", false),
        ("printf '\\0a' > data.bin", "", "printf '\\0bb' > data.bin", false),
        (&build_token_edit(1), "", &build_token_edit(22), false),
        (many_files, "", "echo x > many/999", false),
        ("", "echo x > a.py", "", false),
        ("", "echo x > pytest.ini", "", false),
        ("echo x > a.py", "git stash -q; git stash pop -q", "", false),
    ];
    for (before, during, after, expected) in cases {
        let repo = TestRepo::new(&[PASSING_CHECK, ("a.py", "a = 1\n")]);
        run_script(&repo, before);
        run_passing_check(&repo, during);
        run_script(&repo, after);
        assert_eq!(is_session_verified(&repo), expected, "{before} | {during} | {after}");
    }
}

#[test]
fn edits_in_submodules_and_nested_repositories_invalidate_a_check() {
    let create_library = "git init -q lib; echo 'def tax(): return 1' > lib/tax.py
        git -C lib add .; git -C lib commit -qm c";
    for layout in ["submodule", "nested", "member"] {
        let create_repo = if layout == "member" { TestRepo::without_git } else { TestRepo::new };
        let repo = create_repo(&[PASSING_CHECK]);
        run_script(&repo, create_library);
        if layout == "submodule" {
            run_script(&repo, "git submodule -q add ./lib lib; git commit -qm c");
        }
        repo.run_successfully(&["resume", "--task", "Change the tax"]);
        run_passing_check(&repo, "");
        assert!(is_session_verified(&repo), "{layout}");
        replace_in_file(&repo, "lib/tax.py", "1", "2");
        assert!(!is_session_verified(&repo), "{layout}");
        run_script(&repo, "git -C lib commit -qam c");
        assert!(!is_session_verified(&repo), "{layout}");
        assert_eq!(
            repo.run_json(&FINALIZE_DRY_RUN)["changed"],
            json!(["lib/tax.py::tax"]),
            "{layout}"
        );
    }
}

#[test]
fn edit_outside_git_invalidates_a_check() {
    let repo = TestRepo::without_git(&[PASSING_CHECK, ("a.py", "a = 1\n")]);
    run_passing_check(&repo, "");
    assert!(is_session_verified(&repo));
    assert_eq!(repo.run_json(&FINALIZE_DRY_RUN)["changed"], json!([]));
    repo.write_file("a.py", "a = 2\n");
    assert!(!is_session_verified(&repo));
}

#[test]
fn check_that_only_lists_tests_verifies_nothing() {
    let repo = create_sample_repo();
    repo.write_file("bin/pytest", "#!/bin/sh\necho tests/test_cart.py::test_total\n");
    repo.run_successfully(&["run", "--", "bin/pytest", "--collect-only"]);
    assert!(!is_session_verified(&repo));
}

#[test]
fn pass_with_different_environment_resolves_nothing() {
    let repo = TestRepo::new(&[("check.sh", "[ -n \"$FAST$PYTEST_ADDOPTS\" ] || [ -e fixed ]\n")]);
    let check = ["run", "--", "sh", "check.sh"];
    repo.run(&check);
    for name in ["FAST", "PYTEST_ADDOPTS"] {
        let output = run_with_input(repo.build_command(&check).env(name, "hunter2"), "");
        assert!(output.stderr.contains(&format!("variable {name} differs")), "{output:?}");
        assert_eq!(list_failure_statuses(&repo), ["open"]);
    }
    repo.run_successfully(&FINALIZE_DRY_RUN[..5]);
    repo.write_file("fixed", "yes\n");
    run_with_input(repo.build_command(&check).env("UNRELATED", "1"), "");
    assert_eq!(list_failure_statuses(&repo), ["resolved"]);
}

#[test]
fn commands_equal_only_after_redaction_resolve_nothing() {
    let repo = TestRepo::new(&[("check.sh", "[ \"$2\" = second2 ]\n")]);
    repo.run(&["run", "--", "sh", "check.sh", "--password", "first1"]);
    let output = repo.run(&["run", "--", "sh", "check.sh", "--password", "second2"]);
    assert!(output.stderr.contains("stays open: its command is stored redacted"), "{output:?}");
    assert_eq!(list_failure_statuses(&repo), ["open"]);
}

#[test]
fn failure_on_a_branch_with_a_redacted_name_is_resolved_only_after_a_merge() {
    let repo = TestRepo::new(&[("check.sh", "[ ! -e broken ]\n")]);
    let check = ["run", "--", "sh", "check.sh"];
    let [first, second] = [1, 2].map(|digit| format!("ghp_{}{digit}", "aB3dE5fG7".repeat(4)));
    repo.run_git(&["checkout", "-qb", &first]);
    repo.write_file("broken", "yes\n");
    repo.run(&check);
    repo.commit_all("Break the check");
    repo.run_git(&["branch", &second, "main"]);
    for branch in ["main", &second] {
        repo.run_git(&["checkout", "-q", branch]);
        repo.run_successfully(&check);
        assert_eq!(list_failure_statuses(&repo), ["open"], "{branch}");
    }
    run_script(&repo, &format!("git merge -q {first}; rm broken"));
    repo.run_successfully(&check);
    assert_eq!(list_failure_statuses(&repo), ["resolved"]);
}

#[test]
fn deleted_test_does_not_resolve_its_failure() {
    let repo = create_sample_repo();
    repo.run(&RUN_PYTEST);
    replace_in_file(&repo, "cart.py", "discount = 0", "discount = 5");
    replace_in_file(&repo, "tests/test_cart.py", "test_total", "test_total_type");
    assert!(repo.run(&RUN_PYTEST).stderr.contains("its test was removed"));
    assert_eq!(list_failure_statuses(&repo), ["open"]);
}

#[test]
fn new_skip_in_a_go_test_does_not_resolve_its_failure() {
    let script = "grep -q Error a_test.go || { printf 'ok  \\tshop\\t0.1s\\n'; exit; }
        printf -- '--- FAIL: TestA (0.00s)\\n    a_test.go:2: wrong\\nFAIL\\tshop\\t0.1s\\n'; exit 1";
    let source = "func TestA(t *testing.T) {\n\tt.Error()\n}\n";
    let repo = TestRepo::new(&[("check.sh", script), ("a_test.go", source)]);
    let check = ["run", "--", "sh", "check.sh"];
    repo.run(&check);
    for (method, expected) in [("Skip", "open"), ("Log", "resolved")] {
        repo.write_file("a_test.go", source.replace("Error", method));
        repo.run_successfully(&check);
        assert_eq!(list_failure_statuses(&repo), [expected]);
    }
}

#[test]
fn pulled_commits_are_not_changes_of_the_session() {
    for (mode, has_reflog) in [("--rebase", true), ("--no-rebase", true), ("--rebase", false)] {
        let repo = create_sample_repo();
        repo.run_git(&["clone", "-q", ".", "../upstream"]);
        if !has_reflog {
            run_script(&repo, "git config core.logAllRefUpdates false; rm -r .git/logs");
        }
        repo.run_successfully(&["resume", "--task", "Apply the discount"]);
        replace_in_file(&repo, "cart.py", "discount = 0", "discount = 5");
        repo.commit_all("Give the discount");
        run_script(
            &repo,
            &format!(
                "cd ../upstream; sed s/1000/1024/ cart.py > new; mv new cart.py; echo > mail.py
                GIT_COMMITTER_EMAIL=other@example.invalid git commit -qam other
                cd ../repo; git pull -q --no-edit {mode} ../upstream main"
            ),
        );
        assert_eq!(
            repo.run_json(&FINALIZE_DRY_RUN)["changed"],
            json!(["cart.py::total_price"]),
            "{mode}"
        );
    }
}

#[test]
fn unreadable_branch_is_reported_as_unmerged() {
    let repo = TestRepo::new(&[PASSING_CHECK]);
    repo.run_git(&["checkout", "-qb", "feature"]);
    repo.run_successfully(&["resume", "--task", "Weigh parcels"]);
    repo.run_git(&["checkout", "-q", "main"]);
    repo.write_file(".git/refs/heads/feature", "1".repeat(40));
    let stdout = repo.run_successfully(&["status"]);
    assert!(stdout.contains("branch feature is treated as unmerged: git"), "{stdout}");
    assert!(stdout.contains("failed"), "{stdout}");
}

#[test]
fn check_with_corrupt_git_index_verifies_nothing() {
    let repo = TestRepo::new(&[PASSING_CHECK]);
    repo.write_file(".git/index", "corrupt");
    assert!(run_passing_check(&repo, "").stderr.contains("verifies and resolves nothing: git"));
    run_script(&repo, "rm .git/index; git reset -q");
    assert!(!is_session_verified(&repo));
}

#[test]
fn memory_outside_a_sparse_checkout_is_compared_with_the_commit() {
    let repo = TestRepo::new(&[("app/mail.py", MAIL_SOURCE), ("lib/cart.py", CART_SOURCE)]);
    repo.run_successfully(&["decide", "No discount", "--about", "lib/cart.py::total_price"]);
    repo.run_git(&["sparse-checkout", "set", "app"]);
    assert_eq!(extract_field(&list_records(&repo, "decision"), "freshness"), ["fresh"]);
    repo.run_git(&["sparse-checkout", "disable"]);
    replace_in_file(&repo, "lib/cart.py", "discount = 0", "discount = 5");
    repo.commit_all("Give the discount");
    repo.run_git(&["sparse-checkout", "set", "app"]);
    assert_eq!(extract_field(&list_records(&repo, "decision"), "freshness"), ["changed"]);
}

#[test]
fn commit_subjects_do_not_depend_on_the_log_encoding() {
    let repo = create_sample_repo();
    repo.run_git(&["config", "i18n.logOutputEncoding", "ISO-8859-1"]);
    repo.run_successfully(&["resume", "--task", "Apply the discount"]);
    finalize_session(&repo, "partial", "Read the code");
    repo.commit_all("Corrige la référence");
    assert!(repo.run_successfully(&["resume"]).contains("Corrige la référence"));
}
