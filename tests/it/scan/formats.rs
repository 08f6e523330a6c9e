//! Tests of the output formats of `scan`.

use serde_json::json;

use super::{LAYERS_CONFIG, create_shop_repo, list_findings};
use crate::repo::{CommandOutput, TestRepo, count_tokens};

/// A path with characters that each format must escape.
const SPECIAL_PATH: &str = "shop/db/a, 100%[b].py";

/// Creates a repository whose first finding is in [`SPECIAL_PATH`].
fn create_repo_with_special_path() -> TestRepo {
    let repo = create_shop_repo(LAYERS_CONFIG);
    repo.write_file(SPECIAL_PATH, "import shop.web.forms\n");
    repo
}

/// Runs `scan` with `format`, and checks that it exits with 1.
#[track_caller]
fn run_failing_scan(repo: &TestRepo, format: &str) -> CommandOutput {
    let output = repo.run(&["scan", "--format", format]);
    assert_eq!(output.exit_code, 1, "{output:?}");
    output
}

#[test]
fn github_annotation_escapes_path() {
    let output = run_failing_scan(&create_repo_with_special_path(), "github");
    let expected_prefix =
        "::error file=shop/db/a%2C 100%25[b].py,line=1,title=layers::imports shop/web/forms.py";
    assert!(output.stdout.starts_with(expected_prefix), "{output:?}");
}

#[test]
fn markdown_quotes_path() {
    let output = run_failing_scan(&create_repo_with_special_path(), "markdown");
    assert!(output.stdout.contains("- `shop/db/a, 100%[b].py:1` error \\[layers]"), "{output:?}");
}

#[test]
fn json_format_equals_json_flag() {
    let repo = create_repo_with_special_path();
    assert_eq!(run_failing_scan(&repo, "json").parse_json(), repo.run_json(&["scan"]));
}

#[test]
fn sarif_has_rule_and_encoded_location() {
    let log = run_failing_scan(&create_repo_with_special_path(), "sarif").parse_json();
    let run = &log["runs"][0];
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], "layers");
    let expected_location = json!({
        "artifactLocation": {"uri": "shop/db/a%2C%20100%25%5Bb%5D.py"},
        "region": {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 22},
    });
    assert_eq!(run["results"][0]["locations"][0]["physicalLocation"], expected_location);
}

#[test]
fn sarif_fingerprint_is_stable_when_line_moves() {
    let repo = create_repo_with_special_path();
    let original_log = run_failing_scan(&repo, "sarif").parse_json();
    repo.write_file(SPECIAL_PATH, "\nimport shop.web.forms\n");
    let moved_log = run_failing_scan(&repo, "sarif").parse_json();

    let pointer = "/runs/0/results/0/partialFingerprints";
    assert_eq!(moved_log.pointer(pointer).unwrap(), original_log.pointer(pointer).unwrap());
}

#[test]
fn sarif_warns_above_github_result_limit() {
    let repo = TestRepo::new(&[]);
    let imports: String = (0..250).map(|index| format!("import './absent{index}';\n")).collect();
    for index in 0..100 {
        repo.write_file(&format!("src/file{index}.ts"), &imports);
    }
    assert_eq!(repo.run(&["scan", "--format", "sarif"]).stderr, "");

    repo.write_file("src/extra.ts", "import './absent';\n");
    let output = repo.run(&["scan", "--format", "sarif"]);
    assert!(output.stderr.contains("25001 results, and GitHub accepts at most 25000"));
    assert_eq!(output.parse_json()["runs"][0]["results"].as_array().unwrap().len(), 25_001);
}

#[test]
fn text_is_bounded_and_json_is_complete() {
    let repo = create_shop_repo(LAYERS_CONFIG);
    for index in 0..40 {
        repo.write_file(&format!("shop/db/m{index}.py"), "import shop.web.forms\n");
    }
    let text = repo.run(&["scan", "--budget", "300"]).stdout;
    assert!(count_tokens(&text) <= 300 && text.contains("more; raise --budget"), "{text}");
    assert!(text.ends_with("42 errors. Checked 1 rule.\n"));
    assert_eq!(list_findings(&repo.run_json(&["scan"])).len(), 42);
}

#[test]
fn todo_comment_has_its_enclosing_symbol() {
    let todo = json!({"path": "shop/db/store.py", "line": 2, "symbol": "load", "text": "TODO: cache this"});
    assert_eq!(create_shop_repo("").run_json(&["scan", "--todos"])["todos"], json!([todo]));
}
