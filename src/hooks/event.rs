//! Parses the hook payloads of all clients into one set of events.

use std::env;
use std::path::PathBuf;

use serde_json::Value;

use super::client::AgentClient;
use super::tool_event::parse_tool_event;
use crate::ops::continuity::ActivityKind;

/// A parsed hook payload.
pub struct HookRequest {
    pub client: &'static AgentClient,
    /// The client-specific event name from the payload.
    pub event_name: String,
    pub session_id: Option<String>,
    pub directory: Option<PathBuf>,
    pub event: AgentEvent,
}

/// A client-independent event in an agent's conversation.
#[derive(Debug, PartialEq)]
pub enum AgentEvent {
    SessionStart {
        /// Whether previously injected text was dropped by a compaction or a clear.
        is_context_reset: bool,
    },
    Prompt(String),
    /// The agent read or edited the listed paths.
    FileAccess(ActivityKind, Vec<String>),
    CommandFinished(CommandResult),
    PreCompact,
    TurnEnd,
    SessionEnd,
}

/// The result of a shell command that the agent ran.
#[derive(Debug, PartialEq)]
pub struct CommandResult {
    pub tool_call_id: Option<String>,
    pub command_line: String,
    pub output: String,
    /// The command's exit code, or `None` if the client does not report exit codes.
    pub exit_code: Option<i32>,
}

impl HookRequest {
    /// Parses a `payload` sent to the hook of `configured_client`. Returns `None` for an event that
    /// needs no handling.
    pub fn parse(configured_client: &'static AgentClient, payload: &Value) -> Option<Self> {
        let event_name = find_string_field(payload, &["hook_event_name"])?;
        let event = match event_name.to_lowercase().as_str() {
            "sessionstart" => {
                let source = find_string_field(payload, &["source"]);
                let is_context_reset = matches!(source, Some("compact" | "clear"));
                AgentEvent::SessionStart { is_context_reset }
            }
            "userpromptsubmit" | "beforesubmitprompt" | "beforeagent" => {
                AgentEvent::Prompt(find_string_field(payload, &["prompt"])?.to_owned())
            }
            "posttooluse" | "aftertool" => parse_tool_event(payload, false)?,
            "posttoolusefailure" => parse_tool_event(payload, true)?,
            "precompact" | "precompress" => AgentEvent::PreCompact,
            "stop" | "afteragent" => AgentEvent::TurnEnd,
            "sessionend" => AgentEvent::SessionEnd,
            _ => return None,
        };
        let session_id = find_string_field(payload, &["conversation_id", "session_id"]);
        let directory =
            find_string_field(payload, &["cwd"]).or(payload["workspace_roots"][0].as_str());
        Some(Self {
            client: detect_client(configured_client, payload),
            event_name: event_name.to_owned(),
            session_id: session_id.map(str::to_owned),
            directory: directory.map(PathBuf::from),
            event,
        })
    }
}

/// Returns the client that sent `payload`. Cursor and Copilot also run Claude Code's hooks, and are
/// detected by their client-specific payload fields.
fn detect_client(configured_client: &'static AgentClient, payload: &Value) -> &'static AgentClient {
    if configured_client.name != "claude" {
        return configured_client;
    }
    let name = if payload.get("cursor_version").is_some() {
        "cursor"
    } else if payload.get("timestamp").is_some() && env::var_os("CLAUDECODE").is_none() {
        "copilot"
    } else {
        return configured_client;
    };
    AgentClient::from_name(name).unwrap_or(configured_client)
}

/// Returns the first non-empty field of `object` among `names`, in snake case or camel case.
pub(super) fn find_field<'a>(object: &'a Value, names: &[&str]) -> Option<&'a Value> {
    let fields = object.as_object()?;
    for &name in names {
        let normalized_name = normalize_name(name);
        for (key, value) in fields {
            // An empty `tool_response` is the output of a command that printed nothing.
            let is_present = name == "tool_response" || (!value.is_null() && *value != "");
            if is_present && normalize_name(key) == normalized_name {
                return Some(value);
            }
        }
    }
    None
}

pub(super) fn find_string_field<'a>(object: &'a Value, names: &[&str]) -> Option<&'a str> {
    find_field(object, names)?.as_str()
}

/// Converts `name` to lower case and removes its underscores.
pub(super) fn normalize_name(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}
