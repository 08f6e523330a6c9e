//! Every version must open the store and the bundle that release 0.1.0 wrote. `records.jsonl` is
//! that release's output for each record. These fixtures are never regenerated.

use super::*;

const EVENT_COUNT: usize = 22;

fn get_fixture_path(name: &str) -> String {
    format!("{FIXTURES_DIRECTORY}/release-0.1.0/{name}")
}

/// Asserts that `actual` has every value of `expected`. A later version may add fields.
fn assert_json_includes(actual: &Value, expected: &Value) {
    match expected {
        Value::Object(fields) => {
            for (name, value) in fields {
                assert_json_includes(&actual[name], value);
            }
        }
        Value::Array(items) => {
            assert_eq!(actual.as_array().map(Vec::len), Some(items.len()), "{actual}");
            for (index, item) in items.iter().enumerate() {
                assert_json_includes(&actual[index], item);
            }
        }
        _ => assert_eq!(actual, expected),
    }
}

fn assert_state_is_complete(repo: &TestRepo) {
    for line in fs::read_to_string(get_fixture_path("records.jsonl")).unwrap().lines() {
        let expected: Value = serde_json::from_str(line).unwrap();
        assert_json_includes(
            &repo.run_json(&["memory", "show", &get_record_id(&expected)]),
            &expected,
        );
    }
    assert_eq!(list_notes(repo).len(), 3, "the fourth note is forgotten");
    assert_eq!(list_event_ids(repo).len(), EVENT_COUNT);
    add_note(repo, "The store is writable");
    let checks = repo.run_json(&["doctor"])["checks"].take();
    assert_eq!(extract_field(&checks, "status")[1..3], ["ok", "ok"], "{checks}");
}

#[test]
fn import_restores_all_records_of_release_0_1_0_bundle() {
    let repo = TestRepo::new(&[]);
    repo.run_successfully(&["import", &get_fixture_path("bundle.taskpack")]);
    assert_state_is_complete(&repo);
}

#[test]
fn store_of_release_0_1_0_opens_completely() {
    // The second path is the location of a store that was created before `git init`.
    for directory in [".git/taskpack", ".taskpack"] {
        let repo = TestRepo::new(&[]);
        for name in ["state.sqlite", "state.sqlite-wal"] {
            repo.write_file(
                &format!("{directory}/{name}"),
                fs::read(get_fixture_path(name)).unwrap(),
            );
        }
        let checkpoint = get_record_id(&list_records(&repo, "checkpoint")[0]);
        repo.run_successfully(&["memory", "prune", "--days", "100000"]);
        assert_state_is_complete(&repo);
        assert!(
            repo.run_successfully(&["memory", "show", &checkpoint, "--diff"])
                .contains("+    discount = 5")
        );
    }
}
