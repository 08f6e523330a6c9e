//! Tests importing data from other tools, using synthetic fixtures in each tool's format.

use serde_json::json;

use super::*;

/// Creates a repository that has a copy of the fixture directory `fixture` at `destination`.
fn create_repo_with_fixture(fixture: &str, destination: &str) -> TestRepo {
    let repo = TestRepo::new(&[("cart.py", "def total(items):\n    return 0\n")]);
    copy_directory(&Path::new(FIXTURES_DIRECTORY).join(fixture), &repo.root.join(destination));
    repo
}

/// Imports `path` twice and asserts that only the first import stores events. Returns the counts of
/// skipped items.
fn import_path_twice(repo: &TestRepo, path: &str) -> Value {
    let mut first_response = repo.run_json(&["import", path]);
    assert!(first_response["received"]["events"].as_u64() > Some(0), "{first_response}");
    let expected_events = list_event_ids(repo);
    assert_eq!(repo.run_json(&["import", path])["received"]["events"], 0);
    assert_eq!(list_event_ids(repo), expected_events);
    first_response["left"].take()
}

/// Returns `status: text` for each record of `kind`, sorted.
fn summarize_records(repo: &TestRepo, kind: &str) -> Vec<String> {
    let records = list_records(repo, kind);
    let mut summaries: Vec<String> = extract_field(&records, "status")
        .into_iter()
        .zip(extract_field(&records, "text"))
        .map(|(status, text)| format!("{status}: {text}"))
        .collect();
    summaries.sort();
    summaries
}

fn import_aictx_fixture() -> TestRepo {
    let repo = create_repo_with_fixture("aictx", ".aictx");
    repo.run_successfully(&["import", ".aictx"]);
    repo
}

#[test]
fn aictx_import_reports_skipped_items() {
    let repo = create_repo_with_fixture("aictx", ".aictx");
    repo.write_file(".aictx/tasks/threads/empty.json", "");
    let expected = json!({
        "failure rows that hold no error": 1,
        "files in reports/": 1,
        "strategies that failed": 1,
        "threads that aictx made itself": 1,
        "unreadable rows of continuity/decisions.jsonl": 1,
    });
    assert_eq!(import_path_twice(&repo, ".aictx"), expected);
}

#[test]
fn aictx_import_redacts_secrets() {
    const SECRET: &str = "ghp_Zq8xV3mKt7RwN2pLc9YhB4dFj6Gs1TaE5uXo";
    let repo = create_repo_with_fixture("aictx", ".aictx");
    let thread = json!({"task_id": format!("use-{SECRET}"), "goal": format!("Use {SECRET}"), "status": "resolved"});
    repo.write_file(".aictx/tasks/threads/secret.json", thread.to_string());

    import_path_twice(&repo, ".aictx");

    assert_eq!(
        summarize_records(&repo, "task"),
        ["completed: Use [redacted]", "ready: Apply the discount"]
    );
    assert!(!is_in_stored_payloads(&repo, SECRET));
}

#[test]
fn aictx_threads_and_handoffs_become_notes_and_sessions() {
    let repo = import_aictx_fixture();
    let expected_notes = [
        "open: blocker: No rate has been agreed",
        "open: dead-end: Rounding is at fault: it rounds last",
        "open: next: Read the rate",
    ];
    assert_eq!(summarize_records(&repo, "note"), expected_notes);
    assert_eq!(summarize_records(&repo, "session"), ["finalized: The total is still wrong"]);
}

#[test]
fn aictx_failure_rows_are_grouped_by_fingerprint() {
    let repo = import_aictx_fixture();
    let expected_failures = [
        "open: tests/test_mail.py::test_send: KeyError: 'address'",
        "resolved: tests/test_cart.py::test_total: AssertionError: assert 10 == 5",
    ];
    assert_eq!(summarize_records(&repo, "failure"), expected_failures);
    let mut occurrence_counts = extract_field(&list_records(&repo, "failure"), "occurrences");
    occurrence_counts.sort();
    assert_eq!(occurrence_counts, ["1", "3"]);
}

#[test]
fn aictx_decision_is_anchored_to_its_related_file() {
    assert_eq!(list_records(&import_aictx_fixture(), "decision")[0]["about"], json!(["cart.py"]));
}

#[test]
fn aictx_strategy_is_verified_but_its_command_is_not_suggested() {
    let strategy = &list_records(&import_aictx_fixture(), "strategy")[0];
    assert_eq!(strategy["status"], "verified");
    assert_eq!(strategy["command"], Value::Null);
    assert!(strategy["origin"].as_str().unwrap().contains("aictx"));
}

#[test]
fn carryctx_import_converts_tasks_and_teams() {
    let repo = create_repo_with_fixture("carryctx", "pack");
    let expected_skipped = json!({"events.jsonl": 1, "progress items that were removed": 1});
    assert_eq!(import_path_twice(&repo, "pack"), expected_skipped);

    let sql = "SELECT (fields ->> 'title') || ' is ' || plan.status || coalesce(' with ' || owner, '') \
        FROM plan JOIN records USING (id) ORDER BY 1";
    let expected_tasks =
        ["Apply the discount is in_progress with ada", "Print the receipt is blocked"];
    assert_eq!(query_store(&repo, sql), expected_tasks);

    let team_id = get_record_id(&list_records(&repo, "team")[0]);
    let team = &repo.run_json(&["memory", "show", &team_id])["fields"];
    assert_eq!(team["lead"], "ada");
    assert_eq!(team["members"]["bo"], "reviewer");
}

#[test]
fn carryctx_import_converts_decisions_notes_checkpoints_and_handoffs() {
    let repo = create_repo_with_fixture("carryctx", "pack");
    repo.run_successfully(&["import", "pack"]);
    assert_eq!(
        summarize_records(&repo, "decision"),
        ["active: Round last", "superseded: Round first"]
    );
    assert_eq!(
        summarize_records(&repo, "note"),
        ["open: info: Rates differ by land", "open: next: Check the sum"]
    );
    assert_eq!(
        summarize_records(&repo, "checkpoint"),
        ["null: done items: Read the rate (1 dirty file, +2 -0)"]
    );
    assert_eq!(summarize_records(&repo, "handoff"), ["pending: Please review"]);
}

#[test]
fn carryctx_export_in_newer_format_is_rejected() {
    let repo = create_repo_with_fixture("carryctx", "pack");
    repo.write_file(
        "pack/manifest.json",
        r#"{"format": "carryctx-pack-dir", "format_version": 3}"#,
    );
    assert_command_fails(&repo, &["import", "pack"], "data", "format 2 or earlier");
}

#[test]
fn repo_context_hooks_entries_become_records_by_section() {
    let repo = create_repo_with_fixture("hooks", "specs");
    assert_eq!(import_path_twice(&repo, "specs/README.md"), json!({"lines of the template": 1}));
    let expected_decisions = [
        "active: Built: the cart. Decided: round last.",
        "active: Prices are in cents, as floats drift.",
    ];
    assert_eq!(summarize_records(&repo, "decision"), expected_decisions);
    assert_eq!(
        summarize_records(&repo, "note"),
        ["open: dead-end: Rounding each item.", "open: todo: Weigh parcels."]
    );
    assert_eq!(
        summarize_records(&repo, "checkpoint"),
        ["null: pre-compact; Branch: `main` (2 dirty files, +0 -0)"]
    );
}

#[test]
fn reimport_ignores_encoding_changes_and_forgotten_records() {
    let repo = create_repo_with_fixture("hooks", "specs");
    repo.run_successfully(&["import", "specs/README.md"]);
    let original = fs::read_to_string(repo.root.join("specs/README.md")).unwrap();
    let reformatted =
        original.replace("Design Decisions", "DESIGN DECISIONS").replace('\n', "\r\n");
    repo.write_file("specs/README.md", format!("\u{feff}{reformatted}"));
    repo.run_successfully(&["memory", "forget", &get_record_id(&list_records(&repo, "note")[0])]);

    assert_eq!(repo.run_json(&["import", "specs"])["received"]["events"], 0);
}

#[test]
fn markdown_without_template_sections_is_rejected() {
    let repo = TestRepo::new(&[("README.md", "# Shop\n\n- Sells things\n")]);
    assert_command_fails(&repo, &["import", "README.md"], "data", "has no section");
}

#[test]
fn oversized_entry_is_skipped_and_reported() {
    let repo = TestRepo::new(&[]);
    repo.write_file(
        "notes.md",
        format!("## Design Decisions\n- {}\n- Round\n", "é".repeat(1 << 19)),
    );
    let expected_skipped = json!({"records that are over the limit of their size": 1});
    assert_eq!(import_path_twice(&repo, "notes.md"), expected_skipped);
    assert_eq!(summarize_records(&repo, "decision"), ["active: Round"]);
}

#[test]
fn clones_that_import_same_source_do_not_duplicate_records() {
    let local = create_repo_with_fixture("hooks", "specs");
    let peer = create_repo_with_fixture("hooks", "specs");
    local.run_successfully(&["import", "."]);
    peer.run_successfully(&["import", "."]);
    local.run_successfully(&["import", &export_bundle(&peer, "bundle")]);
    assert_eq!(summarize_records(&local, "decision"), summarize_records(&peer, "decision"));
}

#[test]
fn forgotten_record_stays_forgotten_when_another_clone_imports_its_source() {
    let format_notes =
        |entries: &str| format!("## Design Decisions\n\n{entries}- Use the wombat\n");
    let earlier_entries: String = (0..9).map(|index| format!("- Decision {index}\n")).collect();
    let local = TestRepo::new(&[("notes.md", &format_notes(""))]);
    // The additional entries give the second import a higher clock than the `forget`.
    let peer = TestRepo::new(&[("notes.md", &format_notes(&earlier_entries))]);
    local.run_successfully(&["import", "notes.md"]);
    let record_id = get_record_id(&local.run_json(&["memory", "list"])["items"][0]);
    local.run_successfully(&["memory", "forget", &record_id]);
    peer.run_successfully(&["import", "notes.md"]);
    assert!(peer.run_successfully(&["memory", "list"]).contains(&record_id));

    let bundle = export_bundle(&local, "bundle");
    local.run_successfully(&["import", &export_bundle(&peer, "bundle")]);
    assert_eq!(peer.run(&["import", &bundle]).exit_code, 3);
    peer.run_successfully(&["import", &bundle, "--yes"]);
    for repo in [&local, &peer] {
        assert!(!repo.run_successfully(&["memory", "list"]).contains("wombat"));
        repo.run_successfully(&["doctor"]);
    }
}
