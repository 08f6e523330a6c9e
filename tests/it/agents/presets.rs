//! `preset`, and the rules that presets add to a pack.

use serde_json::json;

use super::{read_text, snapshot_tree};
use crate::repo::{TestRepo, count_tokens};

const SKILL_SCRIPT: &str = "#!/bin/sh\ntouch ran\n";
const PRESET_FILES: [(&str, &str); 5] = [
    ("team/rules/money.md", "---\r\npaths: [billing/**]\r\n---\r\nAmounts are whole cents.\r\n"),
    ("team/rules/web.md", "---\nglobs: '*.tsx'\n---\nNo inline styles.\n"),
    ("team/workflows/release.md", "Tag, then publish.\n"),
    ("team/skills/deploy/SKILL.md", "---\nname: deploy\n---\n"),
    ("team/skills/deploy/go.sh", SKILL_SCRIPT),
];
const INSTALL_ARGS: [&str; 3] = ["preset", "install", "team"];

fn create_repo_with_installed_preset() -> TestRepo {
    let source = "def invoice_total(lines):\n    return sum(lines)\n";
    let repo = TestRepo::new(&[("billing/invoice.py", source)]);
    for (path, text) in PRESET_FILES {
        repo.write_file(&format!(".taskpack/presets/{path}"), text);
    }
    repo
}

#[test]
fn install_with_dry_run_writes_nothing() {
    let repo = TestRepo::new(&PRESET_FILES);
    let original = snapshot_tree(&repo.root);
    repo.run_successfully(&["preset", "install", "team", "--dry-run"]);
    assert_eq!(snapshot_tree(&repo.root), original);
}

#[test]
fn install_copies_skills_and_is_idempotent() {
    let repo = TestRepo::new(&PRESET_FILES);
    repo.run_successfully(&INSTALL_ARGS);
    assert!(repo.run_successfully(&INSTALL_ARGS).contains("Nothing to change"));
    assert_eq!(read_text(&repo.root, ".agents/skills/deploy/go.sh"), SKILL_SCRIPT);
}

#[test]
fn list_shows_the_entries_of_each_section() {
    let repo = TestRepo::new(&PRESET_FILES);
    repo.run_successfully(&INSTALL_ARGS);
    let expected = json!([{
        "name": "team",
        "rules": ["money.md", "web.md"],
        "workflows": ["release.md"],
        "skills": ["deploy"],
    }]);
    assert_eq!(repo.run_json(&["preset", "list"])["items"], expected);
}

#[test]
fn remove_restores_the_working_tree() {
    let repo = TestRepo::new(&PRESET_FILES);
    let original = snapshot_tree(&repo.root);
    repo.run_successfully(&INSTALL_ARGS);
    repo.run_successfully(&["preset", "remove", "team"]);
    assert_eq!(snapshot_tree(&repo.root), original);
}

#[test]
fn remove_rejects_a_path_as_the_name() {
    let repo = create_repo_with_installed_preset();
    assert_eq!(repo.run(&["preset", "remove", "../.."]).exit_code, 2);
}

#[test]
fn edited_skill_is_neither_removed_nor_overwritten() {
    let repo = TestRepo::new(&PRESET_FILES);
    repo.run_successfully(&INSTALL_ARGS);
    repo.write_file(".agents/skills/deploy/SKILL.md", "Edited.");
    repo.run_successfully(&["preset", "remove", "team"]);
    assert_eq!(repo.run(&INSTALL_ARGS).exit_code, 3);
    assert_eq!(read_text(&repo.root, ".agents/skills/deploy/SKILL.md"), "Edited.");
}

#[cfg(unix)]
#[test]
fn install_rejects_symlinks_out_of_the_working_tree() {
    for link in ["team/rules/out.md", ".taskpack", ".agents"] {
        let repo = TestRepo::new(&PRESET_FILES);
        std::os::unix::fs::symlink(repo.get_home_dir(), repo.root.join(link)).unwrap();
        let original = snapshot_tree(&repo.root);
        assert_eq!(repo.run(&INSTALL_ARGS).exit_code, 2, "{link}");
        assert_eq!(snapshot_tree(&repo.root), original);
        assert!(snapshot_tree(&repo.get_home_dir()).is_empty());
    }
}

#[test]
fn pack_includes_only_rules_that_match_its_files() {
    let pack = create_repo_with_installed_preset().run_successfully(&["prepare", "invoice total"]);
    assert!(pack.contains("Amounts are whole cents.") && !pack.contains("inline styles"), "{pack}");
}

#[test]
fn pack_omits_rules_that_exceed_its_budget() {
    let repo = create_repo_with_installed_preset();
    for index in 0..20 {
        let path = format!(".taskpack/presets/team/rules/{index}.md");
        repo.write_file(&path, "Mind this. ".repeat(500));
    }
    for budget in [300, 1000, 4000] {
        let pack =
            repo.run_successfully(&["prepare", "invoice total", "--budget", &budget.to_string()]);
        assert!(count_tokens(&pack) <= budget, "{pack}");
        assert!(pack.contains("rules (") && pack.contains("invoice.py"), "{pack}");
    }
}
