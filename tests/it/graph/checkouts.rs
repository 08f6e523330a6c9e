//! Tests of `impact` and `scan --since` in shallow, partial, sparse and nested repositories.

use serde_json::{Value, json};

use crate::repo::{TestRepo, extract_field};

const TAX_SOURCE: &str = "export function computeTax() { return 1; }\n";
const CHANGED_TAX_SOURCE: &str = "export function computeTax() { return 2; }\n";
const MAIN_SOURCE: &str = "import { computeTax } from '../lib/tax';\n\
    export function computeTotal() { return computeTax(); }\n";
const COMMANDS: [&str; 2] = ["impact", "scan"];

fn create_sample_repo() -> TestRepo {
    TestRepo::new(&[("lib/tax.ts", TAX_SOURCE), ("app/main.ts", MAIN_SOURCE)])
}

/// Clones `origin` with `options` into a new temporary directory.
fn clone_repo(origin: &TestRepo, options: &[&str]) -> TestRepo {
    let clone = TestRepo::without_git(&[]);
    let url = format!("file://{}", origin.root.display());
    clone.run_git(&[&["clone", "-q"], options, &[&url, "."]].concat());
    clone
}

fn commit_changes_in_directory(repo: &TestRepo, directory: &str) {
    repo.run_git(&["-C", directory, "add", "--all"]);
    let identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.invalid"];
    repo.run_git(&[&identity[..], &["-C", directory, "commit", "-qm", "Change"]].concat());
}

#[track_caller]
fn assert_error_contains(response: &Value, expected: &str) {
    let error = response["error"].to_string();
    assert!(error.contains(expected), "{response}");
}

#[test]
fn shallow_clone_needs_the_merge_base() {
    let origin = create_sample_repo();
    origin.run_git(&["switch", "-qc", "feature"]);
    origin.write_file("lib/tax.ts", CHANGED_TAX_SOURCE);
    origin.commit_all("Change the tax");
    origin.run_git(&["switch", "-q", "main"]);
    origin.write_file("lib/other.ts", "export function addedOnMain() {}\n");
    origin.commit_all("Add a function");

    let clone = clone_repo(&origin, &["--depth=1", "--no-single-branch", "--branch=feature"]);
    for command in COMMANDS {
        for revision in ["origin/main", "HEAD~1"] {
            assert_error_contains(
                &clone.run_json(&[command, "--since", revision]),
                "shallow clone",
            );
        }
    }
    clone.run_git(&["fetch", "-q", "--depth=2"]);
    let response = clone.run_json(&["impact", "--since", "origin/main"]);
    assert_eq!(extract_field(&response["changed"], "id"), ["lib/tax.ts::computeTax"]);
}

#[test]
fn shallow_clone_rejects_a_merge_base_that_may_be_outdated() {
    let origin = create_sample_repo();
    origin.run_git(&["branch", "feature"]);
    origin.write_file("lib/tax.ts", CHANGED_TAX_SOURCE);
    for message in ["First", "Second", "Third"] {
        origin.commit_all(message);
    }
    // The true merge base is "First". At depth 2, `main` reaches only the root, via the merge.
    origin.run_git(&["switch", "-q", "feature"]);
    origin.run_git(&["merge", "-q", "--no-ff", "-m", "Merge", "main~2"]);
    let merge = origin.run_git(&[
        "commit-tree",
        "-m",
        "Merge",
        "-p",
        "main",
        "-p",
        "main~3",
        "main^{tree}",
    ]);
    origin.run_git(&["branch", "-f", "main", merge.trim()]);
    let clone = clone_repo(&origin, &["--depth=2", "--no-single-branch", "--branch=feature"]);
    assert_ne!(
        clone.run_git(&["merge-base", "origin/main", "HEAD"]),
        origin.run_git(&["merge-base", "main", "HEAD"])
    );
    assert_error_contains(&clone.run_json(&["impact", "--since", "origin/main"]), "shallow clone");
}

#[test]
fn partial_clone_reports_a_missing_blob() {
    let origin = create_sample_repo();
    origin.run_git(&["config", "uploadpack.allowFilter", "true"]);
    origin.write_file("lib/tax.ts", CHANGED_TAX_SOURCE);
    origin.commit_all("Change the tax");
    let clone = clone_repo(&origin, &["--filter=blob:none"]);
    for command in COMMANDS {
        assert_error_contains(&clone.run_json(&[command, "--since", "HEAD~1"]), "partial clone");
    }
    clone.run_git(&["diff", "HEAD~1"]);
    let response = clone.run_json(&["impact", "--since", "HEAD~1"]);
    assert_eq!(extract_field(&response["changed"], "change"), ["modified"]);
}

#[test]
fn file_outside_sparse_checkout_is_counted_and_not_deleted() {
    let repo = create_sample_repo();
    repo.write_file("lib/tax.ts", CHANGED_TAX_SOURCE);
    repo.commit_all("Change the tax");
    repo.run_git(&["sparse-checkout", "set", "app"]);

    let response = repo.run_json(&["impact", "--since", "HEAD~1"]);
    assert_eq!(response["changed"], json!([]));
    assert_eq!(response["not_indexed"], 1);
    assert!(repo.run_successfully(&["impact", "--since", "HEAD~1"]).contains("1 changed path"));
    assert!(
        repo.run(&["impact", "--since", "HEAD~1", "--tests"]).stderr.contains("1 changed path")
    );
    let change = &repo.run_json(&["scan", "--since", "HEAD~1"])["change"];
    assert_eq!(change["public_symbols"], json!([]));
    assert_eq!(change["dependencies_removed"], json!([]));
}

#[test]
fn submodule_is_compared_with_the_commit_that_its_parent_records() {
    let library =
        TestRepo::new(&[("tax.ts", TAX_SOURCE), ("other.ts", "export function other() {}\n")]);
    let repo = TestRepo::new(&[("app/main.ts", MAIN_SOURCE)]);
    let url = library.root.to_str().unwrap();
    repo.run_git(&["-c", "protocol.file.allow=always", "submodule", "-q", "add", url, "lib"]);
    let added = extract_field(&repo.run_json(&["impact"])["changed"], "id");
    assert!(added.contains(&"lib/other.ts".to_owned()), "{added:?}");
    repo.commit_all("Add the submodule");
    assert_eq!(repo.run_json(&["impact"])["changed"], json!([]));

    let assert_tax_changed = |args: &[&str]| {
        let response = repo.run_json(args);
        assert_eq!(extract_field(&response["changed"], "id"), ["lib/tax.ts::computeTax"]);
        assert_eq!(extract_field(&response["affected"], "id"), ["app/main.ts::computeTotal"]);
    };
    repo.write_file("lib/tax.ts", "export function computeTax(rate) { return 2; }\n");
    assert_tax_changed(&["impact"]);
    commit_changes_in_directory(&repo, "lib");
    assert_tax_changed(&["impact"]);
    repo.commit_all("Update the submodule");
    assert_tax_changed(&["impact", "--since", "HEAD~1"]);
    let change = &repo.run_json(&["scan", "--since", "HEAD~1"])["change"];
    assert_eq!(extract_field(&change["public_symbols"], "id"), ["lib/tax.ts::computeTax"]);

    let uninitialized = clone_repo(&repo, &[]);
    assert_eq!(uninitialized.run_json(&["impact", "--since", "HEAD~1"])["not_indexed"], 1);
}

#[test]
fn each_repository_of_a_directory_has_its_own_base() {
    let repo = TestRepo::without_git(&[
        ("taskpack.toml", ""),
        ("lib/tax.ts", TAX_SOURCE),
        ("app/main.ts", MAIN_SOURCE),
    ]);
    for directory in ["lib", "app"] {
        repo.run_git(&["-C", directory, "init", "-q", "-b", "main"]);
        commit_changes_in_directory(&repo, directory);
    }
    repo.run_git(&["-C", "lib", "switch", "-qc", "feature"]);
    repo.write_file("lib/tax.ts", CHANGED_TAX_SOURCE);
    assert_eq!(
        extract_field(&repo.run_json(&["impact"])["affected"], "id"),
        ["app/main.ts::computeTotal"]
    );
    commit_changes_in_directory(&repo, "lib");
    let response = repo.run_json(&["impact", "--since", "main"]);
    assert_eq!(extract_field(&response["changed"], "id"), ["lib/tax.ts::computeTax"]);
    assert_eq!(
        repo.run_json(&["scan", "--since", "main"])["change"]["dependencies_added"],
        json!([])
    );
    assert_error_contains(
        &repo.run_json(&["impact", "--since", "feature"]),
        "in the repository app",
    );
}

#[test]
fn symbol_with_a_masked_secret_changes_only_when_its_text_does() {
    let format_source = |token_part: &str, total: u32| {
        let token = format!("ghp_{}", token_part.repeat(4));
        format!("def connect():\n    return '{token}'\n\ndef total():\n    return {total}\n")
    };
    let repo = TestRepo::new(&[("api.py", &format_source("a1B2c3D4e", 1))]);
    repo.write_file("api.py", format_source("a1B2c3D4e", 2));
    assert_eq!(extract_field(&repo.run_json(&["impact"])["changed"], "id"), ["api.py::total"]);
    repo.write_file("api.py", format_source("f5G6h7J8k", 1));
    assert_eq!(extract_field(&repo.run_json(&["impact"])["changed"], "id"), ["api.py::connect"]);
}
