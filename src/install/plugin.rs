//! Generates `plugin/` from the entries that `init` writes, so that the plugin stays consistent
//! with `init`.

use std::path::Path;
use std::{env, fs};

use serde_json::json;

use super::edit::ManagedEntry;
use super::entries::{SKILL_ENTRY, build_hooks_entry, build_server_entry};
use crate::hooks::AgentClient;
use crate::text::decode_text;
use crate::workspace::confined_fs;

/// Returns the path and content of each plugin file.
fn build_plugin_files() -> [(&'static str, ManagedEntry); 7] {
    let claude = AgentClient::from_name("claude").unwrap();
    let codex = AgentClient::from_name("codex").unwrap();
    let description = env!("CARGO_PKG_DESCRIPTION");
    let author = json!({"name": "The taskpack developers"});
    let manifest = json!({
        "name": "taskpack",
        "version": env!("CARGO_PKG_VERSION"),
        "description": description,
        "author": author,
        "license": env!("CARGO_PKG_LICENSE"),
    });
    let mut codex_manifest = manifest.clone();
    codex_manifest["skills"] = "./skills/".into();
    codex_manifest["mcpServers"] = "./.mcp.json".into();
    codex_manifest["hooks"] = "./hooks/codex.json".into();
    let marketplace = json!({
        "name": "taskpack",
        "description": description,
        "owner": author,
        "plugins": [{"name": "taskpack", "source": "./plugin", "description": description}],
    });
    [
        (".claude-plugin/marketplace.json", ManagedEntry::Json(marketplace)),
        ("plugin/.claude-plugin/plugin.json", ManagedEntry::Json(manifest)),
        ("plugin/.codex-plugin/plugin.json", ManagedEntry::Json(codex_manifest)),
        ("plugin/.mcp.json", build_server_entry(claude)),
        ("plugin/hooks/hooks.json", build_hooks_entry(claude)),
        ("plugin/hooks/codex.json", build_hooks_entry(codex)),
        ("plugin/skills/taskpack/SKILL.md", SKILL_ENTRY),
    ]
}

#[test]
fn plugin_files_are_up_to_date() {
    for (file, entry) in build_plugin_files() {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
        let expected = entry.add_to_content(None).unwrap();
        if env::var_os("UPDATE_DOCS").is_some() {
            confined_fs::write_file(&path, expected.as_bytes(), false).unwrap();
        }
        let committed = fs::read(path).unwrap_or_default();
        assert!(
            decode_text(&committed) == expected,
            "{file} is outdated: run `UPDATE_DOCS=1 cargo test --lib plugin`"
        );
    }
}
