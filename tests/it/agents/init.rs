//! `init`, `uninstall`, and the integration checks of `doctor`.

use std::fs;

use serde_json::{Value, json};

use super::{add_binary_to_path, read_text, snapshot_tree, tree_contains_text};
use crate::repo::{CommandOutput, TestRepo, extract_field, run_with_input};

const INIT_ALL_ARGS: [&str; 7] =
    ["init", "claude", "codex", "copilot", "cursor", "gemini", "opencode"];
const USER_FILES: [(&str, &str); 7] = [
    (".mcp.json", "{\"mcpServers\":{\"custom\":{\"env\":{\"TOKEN\":\"hunter2-in-config\"}}}}"),
    (
        ".claude/settings.json",
        "\u{feff}{\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"custom\"}]}]}\r\n}",
    ),
    (".codex/config.toml", "# custom\r\nmodel = 'x'"),
    (".gemini/settings.json", "{\n  // custom\n  \"theme\": \"x\",\n}\n"),
    ("opencode.jsonc", ""),
    ("AGENTS.md", "# Title\n\n\n"),
    (".gitignore", "target\n"),
];

/// Runs taskpack with `args` and returns the paths of the changes that it reports.
fn run_and_list_changes(repo: &TestRepo, args: &[&str]) -> Vec<String> {
    extract_field(&repo.run_json(args)["changes"], "path")
}

/// Creates repositories with and without git and user files. Each repository has an empty `.cursor`
/// directory.
fn create_sample_repos() -> [TestRepo; 3] {
    let repos =
        [TestRepo::new(&USER_FILES), TestRepo::new(&[]), TestRepo::without_git(&USER_FILES)];
    for repo in &repos {
        fs::create_dir(repo.root.join(".cursor")).unwrap();
    }
    repos
}

fn run_doctor(repo: &TestRepo) -> CommandOutput {
    run_with_input(add_binary_to_path(&mut repo.build_command(&["doctor"])), "")
}

#[test]
fn dry_run_reports_the_changes_without_writing() {
    for repo in create_sample_repos() {
        let original = snapshot_tree(&repo.root);
        let planned = run_and_list_changes(&repo, &[&INIT_ALL_ARGS[..], &["--dry-run"]].concat());
        assert_eq!(planned.len(), 13, "{planned:?}");
        assert_eq!(snapshot_tree(&repo.root), original);
        assert_eq!(run_and_list_changes(&repo, &INIT_ALL_ARGS), planned);

        let installed = snapshot_tree(&repo.root);
        assert_eq!(run_and_list_changes(&repo, &["uninstall", "--dry-run"]), planned);
        assert_eq!(snapshot_tree(&repo.root), installed);
    }
}

#[test]
fn init_is_idempotent() {
    for repo in create_sample_repos() {
        repo.run_successfully(&INIT_ALL_ARGS);
        let installed = snapshot_tree(&repo.root);
        assert!(repo.run_successfully(&["init"]).contains("Nothing to change"));
        assert_eq!(snapshot_tree(&repo.root), installed);
    }
}

#[test]
fn uninstall_restores_the_original_bytes() {
    for repo in create_sample_repos() {
        let original = snapshot_tree(&repo.root);
        repo.run_successfully(&INIT_ALL_ARGS);
        repo.run_successfully(&["uninstall"]);
        assert_eq!(snapshot_tree(&repo.root), original);
        assert!(snapshot_tree(&repo.get_home_dir()).is_empty());
    }
}

#[test]
fn manifest_contains_no_config_content() {
    let repo = TestRepo::new(&USER_FILES);
    repo.run_successfully(&INIT_ALL_ARGS);
    assert!(!tree_contains_text(&repo.root.join(".git/taskpack"), "hunter2"));
}

#[test]
fn init_adds_no_ignore_rules() {
    let repo = TestRepo::new(&USER_FILES);
    repo.run_successfully(&INIT_ALL_ARGS);
    assert_eq!(repo.run_git(&["status", "--short", "--ignored", ".gitignore"]), "");
    assert!(!repo.run_git(&["status", "--short", "--ignored"]).contains("!!"));
}

#[test]
fn uninstall_without_manifest_removes_only_managed_entries() {
    let repo = TestRepo::new(&USER_FILES);
    repo.run_successfully(&INIT_ALL_ARGS);
    repo.write_file("AGENTS.md", read_text(&repo.root, "AGENTS.md") + "\nLater.\n");
    fs::remove_dir_all(repo.root.join(".git/taskpack")).unwrap();

    repo.run_successfully(&["uninstall"]);

    assert!(!tree_contains_text(&repo.root, "taskpack"));
    assert_eq!(read_text(&repo.root, "AGENTS.md"), "# Title\n\n\n\nLater.\n");
    for (path, _) in &USER_FILES[..4] {
        assert!(read_text(&repo.root, path).contains("custom"), "{path}");
    }
    for created_path in [".cursor", ".github", ".agents", "GEMINI.md"] {
        assert!(!repo.root.join(created_path).exists(), "{created_path}");
    }
}

#[test]
fn init_writes_the_config_format_of_each_client() {
    let repo = TestRepo::new(&[]);
    repo.run_successfully(&INIT_ALL_ARGS);
    let cases = [
        (".mcp.json", "/mcpServers/taskpack/args", json!(["mcp"])),
        (
            ".claude/settings.json",
            "/hooks/SessionStart/0/hooks/0/command",
            json!("taskpack hook claude"),
        ),
        (".codex/hooks.json", "/hooks/PostToolUse/0/matcher", json!("Bash|apply_patch")),
        (".github/hooks/taskpack.json", "/hooks/Stop/0/command", json!("taskpack hook copilot")),
        (".cursor/hooks.json", "/version", json!(1)),
        (".gemini/settings.json", "/hooks/AfterTool/0/hooks/0/timeout", json!(5000)),
        (".gemini/settings.json", "/mcpServers/taskpack/command", json!("taskpack")),
        ("opencode.json", "/mcp/taskpack/command", json!(["taskpack", "mcp"])),
    ];
    for (path, pointer, expected) in cases {
        let config: Value = serde_json::from_str(&read_text(&repo.root, path)).unwrap();
        assert_eq!(config.pointer(pointer), Some(&expected), "{path}");
    }
}

#[test]
fn init_detects_clients_in_repository_and_home() {
    let repo = TestRepo::new(&[("GEMINI.md", "")]);
    fs::create_dir(repo.get_home_dir().join(".codex")).unwrap();
    assert_eq!(repo.run_json(&["init"])["agents"], json!(["codex", "gemini"]));
    assert!(TestRepo::new(&[]).run_successfully(&["init"]).contains("no agent was detected"));
}

#[test]
fn init_accepts_product_names_and_suggests_corrections() {
    let repo = TestRepo::new(&[]);
    assert_eq!(repo.run_json(&["init", "Claude-Code"])["agents"], json!(["claude"]));
    assert!(repo.run(&["init", "cursr"]).stderr.contains("did you mean `cursor`"));
}

#[test]
fn claude_instructions_go_to_claude_md_only_if_it_exists_without_import() {
    let cases =
        [(None, "AGENTS.md"), (Some("Rules."), "CLAUDE.md"), (Some("@AGENTS.md\n"), "AGENTS.md")];
    for (claude_md, expected) in cases {
        let repo = TestRepo::new(&Vec::from_iter(claude_md.map(|text| ("CLAUDE.md", text))));
        let mut documents = run_and_list_changes(&repo, &["init", "claude"]);
        documents.retain(|path| !path.starts_with('.'));
        assert_eq!(documents, [expected]);
    }
}

#[test]
fn uninstalling_one_client_keeps_shared_files() {
    let repo = TestRepo::new(&[]);
    repo.run_successfully(&["init", "claude", "copilot"]);
    let removed = run_and_list_changes(&repo, &["uninstall", "claude"]);
    assert_eq!(removed, [".claude/settings.json", ".claude/skills/taskpack/SKILL.md"]);
    repo.run_successfully(&["uninstall", "copilot"]);
    assert!(snapshot_tree(&repo.root).is_empty());
}

#[test]
fn malformed_config_aborts_init_before_any_write() {
    let cases: [(&str, &[u8], &str); 3] = [
        (".gemini/settings.json", b"{\"a\": }", "line 1"),
        (".codex/config.toml", b"[", "line 1"),
        ("AGENTS.md", b"\xff\xfeh\0i\0", "not UTF-8"),
    ];
    for (path, bytes, expected_reason) in cases {
        let repo = TestRepo::new(&[]);
        repo.write_file(path, bytes);
        let original = snapshot_tree(&repo.root);

        let output = repo.run(&INIT_ALL_ARGS);

        assert_eq!(output.exit_code, 2);
        assert!(
            output.stderr.contains(path) && output.stderr.contains(expected_reason),
            "{output:?}"
        );
        repo.run_successfully(&["uninstall"]);
        assert_eq!(snapshot_tree(&repo.root), original);
    }
}

#[test]
fn global_option_changes_only_the_home_directory() {
    let repo = TestRepo::new(&[]);
    let home_dir = repo.get_home_dir();
    fs::write(home_dir.join(".claude.json"), "{\"projects\": {}}").unwrap();
    let original = snapshot_tree(&home_dir);

    let changes = run_and_list_changes(&repo, &[&INIT_ALL_ARGS[..], &["--global"]].concat());

    assert!(changes.contains(&"~/.claude.json".into()));
    assert!(read_text(&home_dir, ".codex/config.toml").contains("[mcp_servers.taskpack]"));
    assert!(snapshot_tree(&repo.root).is_empty());
    repo.run_successfully(&["uninstall", "--global"]);
    assert_eq!(snapshot_tree(&home_dir), original);
}

#[cfg(unix)]
#[test]
fn symlink_within_the_working_tree_is_followed() {
    let repo = TestRepo::new(&[("AGENTS.md", "Rules.\n")]);
    std::os::unix::fs::symlink("AGENTS.md", repo.root.join("CLAUDE.md")).unwrap();
    repo.run_successfully(&["init", "claude", "codex"]);
    assert!(repo.root.join("CLAUDE.md").is_symlink());
    assert_eq!(read_text(&repo.root, "AGENTS.md").matches("taskpack:begin").count(), 1);
}

#[cfg(unix)]
#[test]
fn symlink_out_of_the_working_tree_is_rejected() {
    let links =
        [(".cursor", "../home"), ("AGENTS.md", "../home/new"), ("AGENTS.md", ".git/config")];
    for (link, target) in links {
        let repo = TestRepo::new(&[]);
        let home_dir = repo.get_home_dir();
        fs::write(home_dir.join("mcp.json"), r#"{"mcpServers": {"taskpack": {}}}"#).unwrap();
        std::os::unix::fs::symlink(target, repo.root.join(link)).unwrap();
        let original = (snapshot_tree(&repo.root), snapshot_tree(&home_dir));

        assert_eq!(repo.run(&["init", "cursor"]).exit_code, 2);
        repo.run_successfully(&["uninstall"]);

        assert_eq!((snapshot_tree(&repo.root), snapshot_tree(&home_dir)), original);
    }
}

#[test]
fn uninstall_deletes_the_state_only_with_purge() {
    let steps: [(&[&str], bool); 3] = [
        (&["uninstall"], true),
        (&["--dry-run", "uninstall", "--purge"], true),
        (&["uninstall", "--purge"], false),
    ];
    for repo in [TestRepo::new(&[]), TestRepo::without_git(&[])] {
        repo.run_successfully(&["init", "claude"]);
        repo.run_successfully(&["note", "info", "keep me"]);
        for (args, is_state_expected) in steps {
            repo.run_successfully(args);
            let has_state = repo.run(&["memory", "list"]).stdout.contains("keep me");
            assert_eq!(has_state, is_state_expected, "{args:?}");
        }
        assert!(snapshot_tree(&repo.root).is_empty());
    }
}

#[cfg(unix)]
#[test]
fn purge_rejects_a_symlinked_state_directory() {
    let repo = TestRepo::without_git(&[("src/app.py", "x = 1")]);
    std::os::unix::fs::symlink("src", repo.root.join(".taskpack")).unwrap();
    assert_eq!(repo.run(&["uninstall", "--purge"]).exit_code, 2);
    assert_eq!(read_text(&repo.root, "src/app.py"), "x = 1");
}

#[test]
fn uninstall_keeps_servers_and_hooks_that_the_user_wrote() {
    let files = [
        (".mcp.json", r#"{"mcpServers": {"taskpack": {"command": "/opt/taskpack"}}}"#),
        (".codex/config.toml", "[mcp_servers.taskpack]\ncommand = '/opt/taskpack'\n"),
        (
            ".claude/settings.json",
            r#"{"hooks": {"Stop": [{"hooks": [{"command": "/opt/taskpack hook claude"}]}]}}"#,
        ),
    ];
    let repo = TestRepo::new(&files);
    let expected = snapshot_tree(&repo.root);
    repo.run_successfully(&["init", "claude", "codex"]);
    let notes = repo.run_json(&["uninstall"])["notes"].to_string();
    assert_eq!(snapshot_tree(&repo.root), expected);
    assert!(files.iter().all(|(path, _)| notes.contains(path)), "{notes}");
}

#[cfg(unix)]
#[test]
fn init_and_uninstall_keep_hard_links_and_owners() {
    use std::os::unix::fs::{MetadataExt, chown};

    let repo = TestRepo::new(&[("AGENTS.md", "Rules.\n"), ("GEMINI.md", "Rules.\n")]);
    let link = repo.get_sibling_path("link.md");
    fs::hard_link(repo.root.join("AGENTS.md"), &link).unwrap();
    // Only root may change a file's owner. For other users, the expected owner is the current user.
    let _ = chown(repo.root.join("GEMINI.md"), Some(1234), Some(1234));
    let get_owner = || repo.root.join("GEMINI.md").metadata().map(|file| (file.uid(), file.gid()));
    let expected_owner = get_owner().unwrap();
    for args in [&["init", "codex", "gemini"][..], &["uninstall"]] {
        repo.run_successfully(args);
        assert_eq!(fs::read_to_string(&link).unwrap(), read_text(&repo.root, "AGENTS.md"));
        assert_eq!(get_owner().unwrap(), expected_owner);
    }
    assert_eq!(read_text(&repo.root, "AGENTS.md"), "Rules.\n");
}

#[test]
fn doctor_tests_each_integration_without_running_configured_commands() {
    let config = r#"{"mcpServers": {"taskpack": {"command": "touch", "args": ["ran"]}}}"#;
    let repo = TestRepo::new(&[(".mcp.json", config)]);
    repo.run_successfully(&["init", "claude", "cursor", "opencode", "--git-hooks"]);
    // The second run verifies that the hook does not suppress a repeated brief for `doctor`.
    for _ in 0..2 {
        let output = run_doctor(&repo);
        assert_eq!(output.exit_code, 0, "{output:?}");
        for name in ["claude", "cursor", "opencode", "mcp", "git hooks", "path"] {
            assert!(output.stdout.contains(&format!("ok       {name}:")), "{output:?}");
        }
    }
    assert!(!repo.root.join("ran").exists());
}

#[test]
fn doctor_reports_a_missing_config_file() {
    let repo = TestRepo::new(&[]);
    repo.run_successfully(&["init", "cursor"]);
    fs::remove_file(repo.root.join(".cursor/mcp.json")).unwrap();
    assert!(run_doctor(&repo).stdout.contains("problem  cursor: .cursor/mcp.json"));
}
