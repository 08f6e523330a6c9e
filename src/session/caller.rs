//! Identifies the caller by agent name, session selector and terminal id.

use std::env;

use crate::context::Context;
use crate::store::RecordKind;
use crate::text::print;

const MAX_AGENT_NAME_CHARS: usize = 80;
const DEFAULT_AGENT_NAME: &str = "user";

/// A coding agent that can be detected from the environment variables of its child processes.
struct AgentDetectionRule {
    name: &'static str,
    /// The environment variable that the agent sets for every command.
    marker_variable: &'static str,
    /// The environment variable that contains the agent's session id.
    session_variable: Option<&'static str>,
}

const KNOWN_AGENTS: [AgentDetectionRule; 7] = [
    AgentDetectionRule::new("claude", "CLAUDECODE", Some("CLAUDE_CODE_SESSION_ID")),
    AgentDetectionRule::new("codex", "CODEX_THREAD_ID", Some("CODEX_THREAD_ID")),
    AgentDetectionRule::new("codex", "CODEX_SANDBOX", None),
    AgentDetectionRule::new("cursor", "CURSOR_AGENT", None),
    AgentDetectionRule::new("gemini", "GEMINI_CLI", None),
    AgentDetectionRule::new("copilot", "COPILOT_CLI", None),
    AgentDetectionRule::new("opencode", "OPENCODE", None),
];

impl AgentDetectionRule {
    const fn new(
        name: &'static str,
        marker_variable: &'static str,
        session_variable: Option<&'static str>,
    ) -> Self {
        Self { name, marker_variable, session_variable }
    }

    /// Returns the first agent whose marker variable is set.
    fn from_environment() -> Option<&'static Self> {
        KNOWN_AGENTS.iter().find(|agent| env::var_os(agent.marker_variable).is_some())
    }

    fn read_session_id(&self) -> Option<String> {
        to_trimmed_non_empty_string(&env::var(self.session_variable?).ok()?)
    }
}

/// Specifies how the session of the caller is found.
pub enum SessionSelector {
    /// Selects the session by id or id prefix.
    Id(String),
    /// Selects the session by the client's identifier for a conversation or window.
    Client(ClientKey),
    /// Selects the session by agent, worktree and terminal.
    Implicit,
}

impl SessionSelector {
    /// Reads the selector from the caller of `context`, or else from the detected agent's variable.
    pub fn from_context(context: &Context, agent_name: &str) -> Self {
        let client_id =
            match context.caller.session.as_deref().and_then(to_trimmed_non_empty_string) {
                Some(id) if RecordKind::Session.is_id_prefix(&id) => return Self::Id(id),
                Some(client_id) => Some(client_id),
                None => AgentDetectionRule::from_environment()
                    .and_then(AgentDetectionRule::read_session_id),
            };
        match client_id {
            Some(client_id) => Self::Client(ClientKey::new(agent_name, &client_id)),
            None => Self::Implicit,
        }
    }
}

/// The key that binds a session to one agent in one client. The key includes the agent name,
/// because subagents inherit the client id and must not share a session.
pub struct ClientKey(String);

impl ClientKey {
    fn new(agent_name: &str, client_id: &str) -> Self {
        // The store contains hashes of these keys, so the encoding must not change.
        Self(format!("{agent_name}\0{client_id}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Returns the first available name, in this order: the caller's agent name in `context`, the
/// detected agent, git's committer name, the login name.
pub fn detect_agent_name(context: &Context) -> String {
    let name = (context.caller.agent.as_deref().and_then(to_trimmed_non_empty_string))
        .or_else(|| AgentDetectionRule::from_environment().map(|agent| agent.name.to_owned()))
        .or_else(|| {
            to_trimmed_non_empty_string(
                &context.workspace.git.as_ref()?.read_committer_name().ok()??,
            )
        })
        .or_else(|| {
            to_trimmed_non_empty_string(&env::var("USER").or_else(|_| env::var("USERNAME")).ok()?)
        });
    let name = name.as_deref().unwrap_or(DEFAULT_AGENT_NAME);
    print::truncate_chars(name, MAX_AGENT_NAME_CHARS).into_owned()
}

/// Returns the POSIX session id of this process, which distinguishes the terminals of one user.
pub fn get_terminal_id() -> Option<u32> {
    // `getsid` returns 0 if the session leader is outside the sandbox, and rustix cannot represent
    // that value.
    cfg_select! {
        unix => {
            // SAFETY: `getsid` takes no pointer and has no side effect.
            let leader_id = unsafe { libc::getsid(0) };
            u32::try_from(leader_id).ok()
        }
        _ => None,
    }
}

/// Returns `text` without surrounding whitespace, or `None` if `text` is blank.
fn to_trimmed_non_empty_string(text: &str) -> Option<String> {
    let trimmed = text.trim();
    (!trimmed.is_empty()).then(|| trimmed.to_owned())
}
