//! Tests each editor on files with comments, irregular formatting, CRLF and a byte order mark.

use serde_json::json;

use super::ManagedEntry::{self, MarkdownBlock, ShellBlock, TomlServer, WholeFile};
use super::{BOM, UndoPatch};

struct EditCase {
    entry: ManagedEntry,
    original: String,
    /// Whether removal restores `original` exactly, even without an undo patch.
    is_exactly_reversible: bool,
}

fn build_hook_entry() -> ManagedEntry {
    let handler = json!({"command": "taskpack hook claude"});
    ManagedEntry::Json(json!({"hooks": {"Stop": [{"hooks": [handler]}]}}))
}

fn build_server_entry() -> ManagedEntry {
    ManagedEntry::Json(json!({"mcpServers": {"taskpack": {"command": "taskpack"}}}))
}

/// Returns three cases per sample file: unmodified, with CRLF line endings, and with a byte order
/// mark.
fn build_edit_cases() -> Vec<EditCase> {
    let commented_json = "// user\n{\n\t\"mcpServers\": {\n\t\t\"a\": 1, // why\n\t},\n}\n";
    let empty_group =
        "{\n  \"hooks\": {\n    \"Stop\": [\n      { \"hooks\": [] }\n    ]\n  }\n}\n";
    let samples = [
        (build_server_entry(), "", false),
        (build_server_entry(), "{ }", false),
        (build_server_entry(), "{\"mcpServers\":{\"a\":{\"env\":{\"KEY\":\"é\"}}}}", false),
        (build_server_entry(), commented_json, true),
        (build_server_entry(), "{\n  \"mcpServers\": {},\n  \"other\": []\n}\n", false),
        (build_hook_entry(), "{\n    \"model\": \"x\"\n}\n", true),
        (build_hook_entry(), empty_group, true),
        (TomlServer, "model = 'x'\n\n[mcp_servers.a]\ncommand = 'a'\n# last\n", true),
        (TomlServer, "a.b = 1\nmcp_servers.a.command = 'a'\na.c = 2", false),
        (TomlServer, "mcp_servers = { a = { command = 'a' } }\n", false),
        (MarkdownBlock("body"), "# Title\n\nText.\n", true),
        (MarkdownBlock("body"), "Blank lines\n\n\n", true),
        (MarkdownBlock("body"), "No final newline", false),
        (ShellBlock("body".into()), "#!/bin/bash\nexec lint\n", true),
        (ShellBlock("body".into()), "npm test\n", true),
    ];
    let mut cases = Vec::new();
    for (entry, text, is_exactly_reversible) in samples {
        for original in [text.to_owned(), text.replace('\n', "\r\n"), format!("{BOM}{text}")] {
            cases.push(EditCase { entry: entry.clone(), original, is_exactly_reversible });
        }
    }
    cases
}

#[test]
fn adding_an_entry_is_idempotent() {
    for EditCase { entry, original, .. } in build_edit_cases() {
        let edited = entry.add_to_content(Some(&original)).unwrap();
        assert!(
            entry.is_present_in_content(&edited) && !entry.is_present_in_content(&original),
            "{edited}"
        );
        assert_eq!(entry.add_to_content(Some(&edited)).unwrap(), edited);
    }
}

#[test]
fn adding_an_entry_preserves_bom_and_line_endings() {
    for EditCase { entry, original, .. } in build_edit_cases() {
        let edited = entry.add_to_content(Some(&original)).unwrap();
        assert_eq!(edited.starts_with(BOM), original.starts_with(BOM));
        if original.contains('\r') {
            assert!(!edited.replace("\r\n", "").contains('\n'), "{edited:?}");
        }
    }
}

#[test]
fn undo_patch_restores_only_an_unmodified_file() {
    for EditCase { entry, original, .. } in build_edit_cases() {
        let edited = entry.add_to_content(Some(&original)).unwrap();
        let patch = UndoPatch::new(Some(&original), &edited).unwrap();
        assert_eq!(patch.restore_original_content(&edited), Some(Some(original)));
        assert_eq!(patch.restore_original_content(&format!("{edited} ")), None);
    }
}

#[test]
fn entry_is_removed_without_an_undo_patch() {
    for EditCase { entry, original, is_exactly_reversible } in build_edit_cases() {
        let edited = entry.add_to_content(Some(&original)).unwrap();
        let remaining = entry.remove_from_content(&edited).unwrap().unwrap_or_default();
        assert!(!remaining.contains("taskpack"), "{remaining:?}");
        if is_exactly_reversible {
            assert_eq!(remaining, original);
        }
    }
}

#[test]
fn customized_entry_is_not_overwritten() {
    let cases = [
        (
            build_server_entry(),
            r#"{"mcpServers": {"taskpack": {"args": ["mcp", "--profile", "full"]}}}"#,
        ),
        (
            build_hook_entry(),
            r#"{"hooks": {"Stop": [{"hooks": [{"command": "'/a b/taskpack' hook claude"}]}]}}"#,
        ),
        (build_hook_entry(), r#"{"hooks": {"Stop": [{"command": "A=b taskpack hook claude"}]}}"#),
        (
            build_hook_entry(),
            r#"{"hooks": {"Stop": [{"command": "C:\\bin\\taskpack.exe hook claude"}]}}"#,
        ),
        (TomlServer, "[mcp_servers.taskpack]\ncommand = '/opt/taskpack'\n"),
        (WholeFile("<!-- Written by taskpack. -->"), "A custom skill."),
    ];
    for (entry, content) in cases {
        assert_eq!(entry.add_to_content(Some(content)).unwrap(), content);
    }
}

#[test]
fn removal_keeps_user_hook_in_the_same_group() {
    let content = r#"{"hooks": {"Stop": [{"hooks": [{"command": "lint"}, {"command": "taskpack hook claude"}]}]}}"#;
    let remaining = build_hook_entry().remove_from_content(content).unwrap().unwrap();
    assert_eq!(remaining, r#"{"hooks": {"Stop": [{"hooks": [{"command": "lint"}]}]}}"#);
}

#[test]
fn malformed_file_is_rejected_with_a_reason() {
    let cases = [
        (build_server_entry(), "{\n\"a\": 1 \"b\": 2}", "line 2"),
        (build_server_entry(), "[]", "not a JSON object"),
        (build_server_entry(), "{\"mcpServers\": []}", "`mcpServers` is not an object"),
        (build_hook_entry(), "{\"hooks\": {\"Stop\": {}}}", "`Stop` is not an array"),
        (TomlServer, "a = 1\nb =\n", "line 2"),
        (TomlServer, "mcp_servers = 1\n", "not a table"),
        (MarkdownBlock("body"), "<!-- taskpack:begin -->\nText.\n", "are unbalanced"),
    ];
    for (entry, content, expected) in cases {
        let reason = entry.add_to_content(Some(content)).unwrap_err();
        assert!(reason.contains(expected), "{reason}");
    }
}

#[test]
fn deeply_nested_json_is_rejected() {
    assert!(build_server_entry().add_to_content(Some(&"[".repeat(100_000))).is_err());
}
