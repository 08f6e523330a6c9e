//! Builds the entries that `init` installs for a client: MCP server, hooks, skill and instructions.

use serde_json::{Map, Value, json};

use super::edit::ManagedEntry;
use crate::hooks::client::{
    AgentClient, ClientFiles, HookProtocol, SHARED_SKILL_PATH, ServerFormat,
};

pub const SKILL_ENTRY: ManagedEntry = ManagedEntry::WholeFile(include_str!("texts/skill.md"));
const INSTRUCTIONS_ENTRY: ManagedEntry =
    ManagedEntry::MarkdownBlock(include_str!("texts/instructions.md"));

/// The timeout after which a client kills a hook. The hook's internal timeout is shorter.
const HOOK_TIMEOUT_SECONDS: u32 = 5;
/// The timeout for the session end hook. Clients block on this hook at exit, and allow at most one
/// second.
const SESSION_END_TIMEOUT_SECONDS: u32 = 1;

/// One part of an integration: an entry, and the configuration files that may contain the entry.
pub struct IntegrationPart {
    /// The candidate files in order of preference. Never empty.
    pub candidate_files: &'static [&'static str],
    pub entry: ManagedEntry,
}

/// The integration parts that most clients support, which are installed if no client is detected.
pub const GENERIC_PARTS: [IntegrationPart; 2] = [
    IntegrationPart { candidate_files: &[SHARED_SKILL_PATH], entry: SKILL_ENTRY },
    IntegrationPart { candidate_files: &["AGENTS.md"], entry: INSTRUCTIONS_ENTRY },
];

/// Builds the parts of the integration with `client` for which `files` has a location.
pub fn build_integration_parts(client: &AgentClient, files: &ClientFiles) -> Vec<IntegrationPart> {
    let mut parts = vec![
        IntegrationPart { candidate_files: files.server, entry: build_server_entry(client) },
        IntegrationPart { candidate_files: files.hooks, entry: build_hooks_entry(client) },
        IntegrationPart { candidate_files: files.skill, entry: SKILL_ENTRY },
        IntegrationPart { candidate_files: files.instructions, entry: INSTRUCTIONS_ENTRY },
    ];
    parts.retain(|part| !part.candidate_files.is_empty());
    parts
}

pub fn build_server_entry(client: &AgentClient) -> ManagedEntry {
    let config = match client.server_format {
        ServerFormat::Standard => build_standard_server_config(&["mcp"]),
        ServerFormat::Cursor => {
            build_standard_server_config(&["mcp", "--repo", "${workspaceFolder}"])
        }
        ServerFormat::OpenCode => {
            json!({"mcp": {"taskpack": {"type": "local", "command": ["taskpack", "mcp"]}}})
        }
        ServerFormat::Toml => return ManagedEntry::TomlServer,
    };
    ManagedEntry::Json(config)
}

fn build_standard_server_config(arguments: &[&str]) -> Value {
    json!({"mcpServers": {"taskpack": {"command": "taskpack", "args": arguments}}})
}

pub fn build_hooks_entry(client: &AgentClient) -> ManagedEntry {
    // Codex trusts a hook by the hash of its command, so the command has no path and no version.
    let command = format!("taskpack hook {}", client.name);
    let has_flat_handlers =
        matches!(client.hook_protocol, HookProtocol::Copilot | HookProtocol::Cursor);

    let mut events = Map::new();
    for &(event_name, tool_matcher) in client.events {
        let timeout = compute_hook_timeout(client.hook_protocol, event_name);
        let handler = json!({"type": "command", "command": command, "timeout": timeout});
        let mut group = if has_flat_handlers { handler } else { json!({"hooks": [handler]}) };
        if let Some(tool_matcher) = tool_matcher {
            group["matcher"] = tool_matcher.into();
        }
        events.insert(event_name.to_owned(), json!([group]));
    }

    if has_flat_handlers {
        ManagedEntry::Json(json!({"version": 1, "hooks": events}))
    } else {
        ManagedEntry::Json(json!({"hooks": events}))
    }
}

/// Returns the timeout for `event_name`: in milliseconds for Gemini CLI, and otherwise in seconds.
fn compute_hook_timeout(protocol: HookProtocol, event_name: &str) -> u32 {
    let is_session_end = event_name.eq_ignore_ascii_case("SessionEnd");
    let seconds = if is_session_end { SESSION_END_TIMEOUT_SECONDS } else { HOOK_TIMEOUT_SECONDS };
    if protocol == HookProtocol::Gemini { seconds * 1000 } else { seconds }
}
