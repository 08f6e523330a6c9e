//! Tests of `scan --since`, and of an index cache that CI restores.

use std::fs;

use serde_json::json;

use super::{LAYERS_CONFIG, create_shop_repo, list_findings};
use crate::repo::{extract_field, run_with_input};

#[test]
fn since_reports_structure_diff_and_only_new_findings() {
    let repo = create_shop_repo(LAYERS_CONFIG);
    repo.write_file(
        "tests/test_store.py",
        "from shop.db.store import load\n\ndef test_it():\n    load()\n",
    );
    repo.commit_all("Test");
    repo.run_git(&["switch", "-qc", "work"]);
    fs::remove_file(repo.root.join("shop/db/far.py")).unwrap();
    repo.commit_all("Remove");
    repo.write_file("shop/db/store.py", "from shop.web import views\n\ndef load(key):\n    pass\n");
    let status = repo.run_git(&["status", "--short"]);

    let report = repo.run_json(&["scan", "--since", "main"]);
    assert_eq!(list_findings(&report), ["layers shop/db/store.py:1"]);
    let change = &report["change"];
    assert_eq!(extract_field(&change["dependencies_added"], "to"), ["shop/web/views.py"]);
    assert_eq!(extract_field(&change["dependencies_removed"], "to"), ["shop/glue.py"]);
    assert_eq!(change["cycles_added"], json!([["shop/db/store.py", "shop/web/views.py"]]));
    assert_eq!(extract_field(&change["public_symbols"], "after"), ["def load(key)"]);
    assert_eq!(extract_field(&change["tests"], "path"), ["tests/test_store.py"]);
    assert_eq!(change["fixed"], json!(["layers: shop/db/far.py -> shop/glue.py -> shop/web"]));
    assert_eq!(repo.run_git(&["status", "--short"]), status);
    assert_eq!(repo.run_json(&["index"])["parsed"], 0);
}

#[test]
fn since_rejects_unknown_revision() {
    let repo = create_shop_repo(LAYERS_CONFIG);
    assert_eq!(repo.run(&["scan", "--since", "nowhere"]).exit_code, 2);
}

#[test]
fn since_is_correct_after_repeated_incremental_updates() {
    let repo = create_shop_repo(LAYERS_CONFIG);
    for round in 0..12 {
        repo.write_file(&format!("shop/web/page{round}.py"), "from shop.db import store\n");
        let change = &repo.run_json(&["scan", "--since", "HEAD"])["change"];
        assert_eq!(
            extract_field(&change["dependencies_added"], "path"),
            [format!("shop/web/page{round}.py")]
        );
        assert_eq!(change["dependencies_removed"], json!([]));
        repo.commit_all("Add a page");
    }
}

#[test]
fn restored_cache_parses_only_changed_files() {
    let repo = create_shop_repo(LAYERS_CONFIG);
    let cache = repo.get_sibling_path("cache");
    let restored = repo.get_sibling_path("restored");
    let clone = repo.get_sibling_path("clone");
    run_with_input(repo.build_command(&["scan"]).env("TASKPACK_CACHE_DIR", &cache), "");
    fs::create_dir_all(restored.join("index")).unwrap();
    for entry in fs::read_dir(cache.join("index")).unwrap().flatten() {
        fs::copy(entry.path(), restored.join("index").join(entry.file_name())).unwrap();
    }
    repo.write_file("shop/db/far.py", "");
    repo.commit_all("Remove an import");
    repo.run_git(&["clone", "-q", ".", clone.to_str().unwrap()]);
    let run_in_clone = |command| {
        let mut command = repo.build_command(&[command, "--json"]);
        run_with_input(command.current_dir(&clone).env("TASKPACK_CACHE_DIR", &restored), "")
            .parse_json()
    };
    assert_eq!(run_in_clone("index")["parsed"], 1);
    assert_eq!(list_findings(&run_in_clone("scan")), ["layers shop/db/direct.py:2"]);
}
