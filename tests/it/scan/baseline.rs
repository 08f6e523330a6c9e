//! Tests of the baseline file.

use std::fs;

use super::{LAYERS_CONFIG, create_shop_repo, list_findings};
use crate::repo::TestRepo;

const BASELINE_PATH: &str = "taskpack-baseline.txt";

#[test]
fn dry_run_does_not_write_baseline() {
    let repo = create_shop_repo(LAYERS_CONFIG);
    repo.run_successfully(&["scan", "--update-baseline", "--dry-run"]);
    assert!(!repo.root.join(BASELINE_PATH).exists());
}

#[test]
fn baselined_finding_passes_after_its_line_moves() {
    let repo = create_shop_repo(LAYERS_CONFIG);
    repo.run_successfully(&["scan", "--update-baseline"]);
    repo.write_file("shop/db/direct.py", "\n\n\nfrom shop.web import forms\n");
    assert_eq!(repo.run_successfully(&["scan"]), "No new findings; 2 known. Checked 1 rule.\n");
}

#[test]
fn scan_reports_new_findings_and_fixed_entries() {
    let repo = create_shop_repo(LAYERS_CONFIG);
    repo.run_successfully(&["scan", "--update-baseline"]);
    repo.write_file("shop/db/direct.py", "from shop.web import views\n");
    let report = repo.run_json(&["scan"]);
    assert_eq!(list_findings(&report), ["layers shop/db/direct.py:1"]);
    assert_eq!(report["fixed"][0], "layers: shop/db/direct.py -> shop/web/forms.py");
}

#[test]
fn baselined_cycle_may_shrink_but_not_grow() {
    let repo = TestRepo::without_git(&[
        ("a.py", "import b\n"),
        ("b.py", "import a\nimport c\n"),
        ("c.py", "import b\n"),
        ("taskpack.toml", "[scan.cycles]"),
    ]);
    repo.run_successfully(&["scan", "--update-baseline"]);
    repo.write_file("c.py", "import b\nimport a\n");
    assert_eq!(list_findings(&repo.run_json(&["scan"])), ["cycle c.py:2"]);
    repo.write_file("c.py", "");
    assert!(repo.run_successfully(&["scan"]).contains("cycle: c.py -> b.py"));
}

#[test]
fn baseline_entry_does_not_count_as_use() {
    let repo = TestRepo::without_git(&[
        ("spare.py", "def nobody():\n    pass\n"),
        ("taskpack.toml", "[scan.unused]"),
    ]);
    repo.run_successfully(&["scan", "--update-baseline"]);
    assert_eq!(repo.run_successfully(&["scan"]), "No new findings; 1 known. Checked 1 rule.\n");
}

#[test]
fn baseline_and_config_tolerate_bom_crlf_and_backslashes() {
    let repo = create_shop_repo(LAYERS_CONFIG);
    repo.run_successfully(&["scan", "--update-baseline"]);
    let saved = fs::read_to_string(repo.root.join(BASELINE_PATH)).unwrap();
    let to_windows_format =
        |text: &str| format!("\u{FEFF}{}", text.replace('/', "\\").replace('\n', "  \r\n\r\n"));
    repo.write_file(
        BASELINE_PATH,
        to_windows_format(&saved.replace("layers", "Layers").replace(" -> ", "\t->  ")),
    );
    repo.write_file("taskpack.toml", to_windows_format(LAYERS_CONFIG));
    assert_eq!(repo.run_successfully(&["scan"]), "No new findings; 2 known. Checked 1 rule.\n");
}

#[test]
fn invalid_baseline_entry_is_reported_with_its_line() {
    let repo = create_shop_repo(LAYERS_CONFIG);
    repo.run_successfully(&["scan", "--update-baseline"]);
    let saved = fs::read_to_string(repo.root.join(BASELINE_PATH)).unwrap();
    repo.write_file(BASELINE_PATH, format!("{saved}<<<<<<< HEAD\n"));
    assert!(repo.run(&["scan"]).stderr.contains("taskpack-baseline.txt:4"));
}

#[test]
fn baseline_path_cannot_escape_repository_or_overwrite_other_file() {
    let repo = create_shop_repo("");
    #[cfg(unix)]
    std::os::unix::fs::symlink(repo.get_home_dir(), repo.root.join("link")).unwrap();
    let link = if cfg!(unix) { "link/x" } else { ".." };
    for path in ["../home/x", "new/../../home/x", ".git/x", "shop/glue.py", "shop", "", link] {
        repo.write_file("taskpack.toml", format!("[scan]\nbaseline = '{path}'\n{LAYERS_CONFIG}"));
        assert_eq!(repo.run(&["scan", "--update-baseline"]).exit_code, 2, "{path}");
    }
    assert!(!repo.get_home_dir().join("x").exists());
    assert_eq!(repo.run_git(&["status", "--short", "shop"]), "");
}
