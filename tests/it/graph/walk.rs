//! Tests of `graph callers`, `callees`, `deps`, `dependents` and `path`.

use super::create_sample_repo;
use crate::repo::extract_field;

#[test]
fn traversal_visits_expected_nodes() {
    let repo = create_sample_repo();
    for (command, expected) in [
        ("callers encode", "store.py::Disk.save conftest.py::row"),
        ("callers Store.save", "service.py::checkout store.py::Logged.save"),
        // `super().save()` does not resolve to a method of a sibling subclass.
        ("callers Disk.save", "service.py::checkout"),
        ("callers Disk.save --depth 2", "service.py::checkout test_checkout.py::test_checkout"),
        ("callees Logged.save", "store.py::Store.save"),
        ("callees checkout", "store.py::Store.save store.py::Disk.save store.py::Logged.save"),
        ("callers shop/service.py", "test_checkout.py::test_checkout test_report.py::test_report"),
        ("deps shop/service.py", "__init__.py store.py json"),
        ("deps Disk", "store.py::Store store.py::Store.save store.py::encode"),
        ("dependents shop", "conftest.py test_checkout.py test_report.py"),
        ("dependents shop/service.py", "test_checkout.py test_report.py"),
        ("path test_checkout encode", "service.py::checkout store.py::Disk.save store.py::encode"),
        ("path tests/test_report.py shop/store.py", "service.py store.py"),
    ] {
        let response = repo.run_json(&format!("graph {command}").split(' ').collect::<Vec<_>>());
        let ids = extract_field(response.get("results").unwrap_or(&response["steps"]), "id");
        let names: Vec<&str> = ids.iter().filter_map(|id| id.rsplit('/').next()).collect();
        assert_eq!(names.join(" "), expected, "{command}");
    }
}

#[test]
fn traversal_prints_tree_with_call_lines() {
    insta::assert_snapshot!(create_sample_repo().run_successfully(&["graph", "callers", "encode", "--depth", "3"]), @r#"
    Callers of shop/store.py::encode (4)
      shop/store.py:9  Disk.save
        shop/service.py:7  checkout  (also 8; through Store.save)
          tests/test_checkout.py:4  test_checkout
      tests/conftest.py:6  row
    "#);
}

/// Runs `graph` with the arguments of each of `cases`, and asserts `expected_code` and the expected
/// output.
#[track_caller]
fn assert_graph_outputs(expected_code: i32, cases: &[(&str, &str)]) {
    let repo = create_sample_repo();
    for (arguments, expected_text) in cases {
        let output = repo.run(&format!("graph {arguments}").split(' ').collect::<Vec<_>>());
        assert_eq!(output.exit_code, expected_code, "{arguments}: {output:?}");
        assert!((output.stdout + &output.stderr).contains(expected_text), "{arguments}");
    }
}

#[test]
fn empty_result_exits_with_1() {
    assert_graph_outputs(
        1,
        &[
            ("callers test_row", "No known callers"),
            ("path encode checkout", "A reverse path exists."),
        ],
    );
}

#[test]
fn invalid_request_exits_with_2() {
    assert_graph_outputs(
        2,
        &[
            ("path encode encode", "both ends"),
            ("callers save", "shop/store.py:7-9 Disk.save"),
            ("callers encode --depth 0", "invalid depth 0"),
            ("export --depth 2", "add --focus"),
            ("export --format svg --max-nodes 999", "at most 150"),
        ],
    );
}
