//! Tests of `scan`: rules, the baseline, revision diffs and output formats.

mod baseline;
mod changes;
mod coverage;
mod formats;
#[cfg(all(feature = "cpp", feature = "go", feature = "java"))]
#[cfg(all(feature = "php", feature = "ruby", feature = "swift"))]
mod languages;
mod rules;
mod suppressions;
mod unused;

use serde_json::Value;

use crate::repo::TestRepo;

/// A package in which `db` imports `web` directly in one file, and through `glue.py` in another
/// file.
const SHOP_FILES: [(&str, &str); 9] = [
    ("shop/__init__.py", ""),
    ("shop/web/__init__.py", ""),
    ("shop/db/__init__.py", ""),
    ("shop/web/views.py", "from shop.db import store\n\ndef page():\n    return store.load()\n"),
    ("shop/web/forms.py", "import requests\n\ndef form():\n    pass\n"),
    ("shop/glue.py", "from shop.web import forms\n"),
    ("shop/db/store.py", "def load():\n    # TODO: cache this\n    pass\n"),
    ("shop/db/direct.py", "import os\nfrom shop.web import forms\n"),
    ("shop/db/far.py", "from shop import glue\n"),
];
const LAYERS_CONFIG: &str = "[[scan.layers]]\norder = ['shop/web', 'shop/db']\n";

fn create_shop_repo(config: &str) -> TestRepo {
    TestRepo::new(&[&SHOP_FILES[..], &[("taskpack.toml", config)]].concat())
}

/// Returns each finding of `report` as `rule path:line`.
fn list_findings(report: &Value) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap_or_else(|| panic!("{report}"));
    findings
        .iter()
        .map(|finding| format!("{} {}:{}", finding["rule"], finding["path"], finding["line"]))
        .map(|row| row.replace('"', ""))
        .collect()
}

/// Scans `files` with the configuration of each of `cases`, and asserts the expected findings.
#[track_caller]
fn assert_findings(files: &[(&str, &str)], cases: &[(&str, &[&str])]) {
    let repo = TestRepo::without_git(files);
    for (config, expected) in cases {
        repo.write_file("taskpack.toml", config);
        assert_eq!(list_findings(&repo.run_json(&["scan"])), *expected, "{config}");
    }
}
