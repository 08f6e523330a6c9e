//! Tests of code that `scan` does not check: skipped files, sparse checkouts and submodules.

use serde_json::json;

use super::list_findings;
use crate::repo::{TestRepo, extract_field};

const FORBIDDEN: &str = "[[scan.forbidden]]\nfrom = 'db'\nto = 'web'\n";
const WEB_IMPORT: &str = "import { render } from '../web/page.js';\n";

fn create_sample_repo(config: &str) -> TestRepo {
    TestRepo::new(&[
        ("taskpack.toml", config),
        ("web/page.js", "export function render() {}\n"),
        ("db/store.js", "export const rows = 1;\n"),
        ("db/logo.js", WEB_IMPORT),
        ("db/logo.png", "\0"),
    ])
}

#[test]
fn every_format_names_a_skipped_source_file() {
    let repo = create_sample_repo(FORBIDDEN);
    repo.write_file("db/logo.js", format!("{WEB_IMPORT}const LOGO = '{}';\n", "x".repeat(4000)));
    assert_eq!(
        repo.run_json(&["scan"])["skipped"],
        json!([{"path": "db/logo.js", "reason": "minified"}])
    );
    for format in ["text", "sarif", "github", "markdown"] {
        let output = repo.run_successfully(&["scan", "--format", format]);
        assert!(output.contains("db/logo.js") && output.contains("minified"), "{output}");
    }
    assert!(repo.run_successfully(&["scan", "--todos"]).contains("db/logo.js"));
}

#[test]
fn sparse_checkout_keeps_the_baseline_and_reports_no_false_finding() {
    let repo = create_sample_repo(&format!("{FORBIDDEN}[[scan.unused]]\n"));
    repo.run_successfully(&["scan", "--update-baseline"]);
    repo.commit_all("Add the baseline");
    repo.run_git(&["sparse-checkout", "set", "web"]);

    let report = repo.run_json(&["scan"]);
    assert_eq!(report["findings"], json!([]));
    assert_eq!(report["fixed"], json!([]));
    assert_eq!(report["rules_skipped"], 1);
    assert_eq!(extract_field(&report["skipped"], "path"), ["db/logo.js", "db/store.js"]);
    assert_eq!(repo.run_json(&["scan", "--update-baseline"])["removed"], json!([]));
}

#[test]
fn import_of_a_file_outside_sparse_checkout_is_not_broken() {
    let repo = TestRepo::new(&[
        ("lib/tax.ts", "export const tax = 1;\n"),
        ("app/main.ts", "import '../lib/tax.js';\nimport '../lib/tax';\n"),
        ("app/broken.ts", "import './tax';\n"),
        ("shop/__init__.py", "import shop.billing.invoice\nimport shop.billing.absent\n"),
        ("shop/billing/invoice.py", ""),
    ]);
    repo.run_git(&["sparse-checkout", "set", "app", "shop/web"]);
    let expected = ["broken-import app/broken.ts:1", "broken-import shop/__init__.py:2"];
    assert_eq!(list_findings(&repo.run_json(&["scan"])), expected);
}

#[test]
fn submodule_has_no_findings_whether_or_not_it_is_checked_out() {
    let library = TestRepo::new(&[
        ("a.ts", "import './b';\nimport './absent';\n// TODO: split\n"),
        ("b.ts", "import './a';\n"),
    ]);
    let repo = TestRepo::new(&[
        ("app/main.ts", "import '../lib/a';\nimport './absent';\n"),
        ("taskpack.toml", "[[scan.cycles]]\n[[scan.forbidden]]\nfrom = 'app'\nto = 'lib/b.ts'\n"),
    ]);
    let url = library.root.to_str().unwrap();
    repo.run_git(&["-c", "protocol.file.allow=always", "submodule", "-q", "add", url, "lib"]);
    repo.commit_all("Add the submodule");
    assert_eq!(list_findings(&repo.run_json(&["scan"])), ["broken-import app/main.ts:2"]);
    assert_eq!(repo.run_json(&["scan", "--todos"])["todos"], json!([]));
    repo.run_git(&["submodule", "-q", "deinit", "lib"]);
    assert_eq!(list_findings(&repo.run_json(&["scan"])), ["broken-import app/main.ts:2"]);

    repo.run_git(&["rm", "-q", "lib"]);
    repo.write_file("taskpack.toml", "");
    assert_eq!(
        list_findings(&repo.run_json(&["scan", "--since", "HEAD"])),
        ["broken-import app/main.ts:1"]
    );
}
