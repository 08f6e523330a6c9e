//! The table of supported agent clients: their hook events, protocols and configuration files.

use serde_json::{Value, json};

use crate::error::{Error, ErrorKind, Result};
use crate::text;

/// The skill location that all clients except Claude Code read.
pub const SHARED_SKILL_PATH: &str = ".agents/skills/taskpack/SKILL.md";
const CLAUDE_TOOL_MATCHER: &str = "Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit";

/// A coding agent that taskpack integrates with.
pub struct AgentClient {
    pub name: &'static str,
    /// The paths whose existence in the repository or the home directory indicates that the client
    /// is in use.
    pub detection_paths: &'static [&'static str],
    pub config_dir_override: Option<ConfigDirOverride>,
    pub repository_files: ClientFiles,
    pub home_files: ClientFiles,
    pub server_format: ServerFormat,
    pub hook_protocol: HookProtocol,
    /// The name and optional tool matcher of each subscribed event. The first entry is the session
    /// start event.
    pub events: &'static [(&'static str, Option<&'static str>)],
    /// The description of a manual setup step that the user must perform after `init`.
    pub setup_note: Option<&'static str>,
}

/// An environment variable that relocates a client's user-level configuration.
#[derive(Clone, Copy)]
pub struct ConfigDirOverride {
    pub variable: &'static str,
    /// The directory that `variable` replaces, relative to the home directory and ending in `/`.
    pub default_dir: &'static str,
}

/// The candidate files for each part of an integration. The first existing file is used, with the
/// last candidate as the fallback. An empty list marks an unsupported part.
pub struct ClientFiles {
    pub server: &'static [&'static str],
    pub hooks: &'static [&'static str],
    pub skill: &'static [&'static str],
    pub instructions: &'static [&'static str],
}

/// The syntax in which a client declares an MCP server.
pub enum ServerFormat {
    /// A JSON object under `mcpServers`.
    Standard,
    /// The `Standard` format with a `--repo` argument, because Cursor may start the server outside
    /// the project.
    Cursor,
    OpenCode,
    Toml,
}

/// The format of a client's hook declarations and hook responses.
#[derive(Clone, Copy, PartialEq)]
pub enum HookProtocol {
    Claude,
    Copilot,
    Cursor,
    Gemini,
}

pub static CLIENTS: [AgentClient; 6] = [
    AgentClient {
        name: "claude",
        detection_paths: &[".claude", "CLAUDE.md", ".claude.json"],
        config_dir_override: Some(ConfigDirOverride {
            variable: "CLAUDE_CONFIG_DIR",
            default_dir: ".claude/",
        }),
        repository_files: ClientFiles {
            server: &[".mcp.json"],
            hooks: &[".claude/settings.json"],
            skill: &[".claude/skills/taskpack/SKILL.md"],
            // Claude Code ignores AGENTS.md if CLAUDE.md exists, so CLAUDE.md is never created.
            instructions: &["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"],
        },
        home_files: ClientFiles {
            server: &[".claude.json"],
            hooks: &[".claude/settings.json"],
            skill: &[".claude/skills/taskpack/SKILL.md"],
            instructions: &[".claude/CLAUDE.md"],
        },
        server_format: ServerFormat::Standard,
        hook_protocol: HookProtocol::Claude,
        events: &[
            ("SessionStart", None),
            ("UserPromptSubmit", None),
            ("PostToolUse", Some(CLAUDE_TOOL_MATCHER)),
            ("PostToolUseFailure", Some("Bash|PowerShell")),
            ("PreCompact", None),
            ("Stop", None),
            ("SessionEnd", None),
        ],
        setup_note: Some("Claude Code asks once whether to use a project's MCP server"),
    },
    AgentClient {
        name: "codex",
        detection_paths: &[".codex"],
        config_dir_override: Some(ConfigDirOverride {
            variable: "CODEX_HOME",
            default_dir: ".codex/",
        }),
        repository_files: ClientFiles {
            server: &[".codex/config.toml"],
            hooks: &[".codex/hooks.json"],
            skill: &[SHARED_SKILL_PATH],
            instructions: &["AGENTS.md"],
        },
        home_files: ClientFiles {
            server: &[".codex/config.toml"],
            hooks: &[".codex/hooks.json"],
            skill: &[SHARED_SKILL_PATH],
            instructions: &[".codex/AGENTS.md"],
        },
        server_format: ServerFormat::Toml,
        hook_protocol: HookProtocol::Claude,
        events: &[
            ("SessionStart", None),
            ("UserPromptSubmit", None),
            ("PostToolUse", Some("Bash|apply_patch")),
            ("PreCompact", None),
            ("Stop", None),
            ("SessionEnd", None),
        ],
        setup_note: Some("Codex uses these once you trust the project and review its hooks"),
    },
    AgentClient {
        name: "copilot",
        detection_paths: &[
            ".github/copilot-instructions.md",
            ".github/hooks",
            ".vscode/mcp.json",
            ".copilot",
        ],
        config_dir_override: Some(ConfigDirOverride {
            variable: "COPILOT_HOME",
            default_dir: ".copilot/",
        }),
        repository_files: ClientFiles {
            server: &[".mcp.json"],
            hooks: &[".github/hooks/taskpack.json"],
            skill: &[SHARED_SKILL_PATH],
            instructions: &["AGENTS.md"],
        },
        home_files: ClientFiles {
            server: &[".copilot/mcp-config.json"],
            hooks: &[".copilot/hooks/taskpack.json"],
            skill: &[SHARED_SKILL_PATH],
            instructions: &[".copilot/copilot-instructions.md"],
        },
        server_format: ServerFormat::Standard,
        hook_protocol: HookProtocol::Copilot,
        events: &[
            ("SessionStart", None),
            ("UserPromptSubmit", None),
            ("PostToolUse", None),
            ("PreCompact", None),
            ("Stop", None),
        ],
        setup_note: None,
    },
    AgentClient {
        name: "cursor",
        detection_paths: &[".cursor", ".cursorrules"],
        config_dir_override: None,
        repository_files: ClientFiles {
            server: &[".cursor/mcp.json"],
            hooks: &[".cursor/hooks.json"],
            skill: &[SHARED_SKILL_PATH],
            instructions: &["AGENTS.md"],
        },
        home_files: ClientFiles {
            server: &[".cursor/mcp.json"],
            hooks: &[".cursor/hooks.json"],
            skill: &[SHARED_SKILL_PATH],
            instructions: &[],
        },
        server_format: ServerFormat::Cursor,
        hook_protocol: HookProtocol::Cursor,
        events: &[
            ("sessionStart", None),
            ("beforeSubmitPrompt", None),
            ("postToolUse", Some("Shell|Read|Write|Delete")),
            ("postToolUseFailure", Some("Shell")),
            ("preCompact", None),
            ("stop", None),
            ("sessionEnd", None),
        ],
        setup_note: None,
    },
    AgentClient {
        name: "gemini",
        detection_paths: &[".gemini", "GEMINI.md"],
        config_dir_override: None,
        repository_files: ClientFiles {
            server: &[".gemini/settings.json"],
            hooks: &[".gemini/settings.json"],
            skill: &[SHARED_SKILL_PATH],
            instructions: &["GEMINI.md"],
        },
        home_files: ClientFiles {
            server: &[".gemini/settings.json"],
            hooks: &[".gemini/settings.json"],
            skill: &[SHARED_SKILL_PATH],
            instructions: &[".gemini/GEMINI.md"],
        },
        server_format: ServerFormat::Standard,
        hook_protocol: HookProtocol::Gemini,
        events: &[
            ("SessionStart", None),
            ("BeforeAgent", None),
            ("AfterTool", Some("run_shell_command|read_file|write_file|replace")),
            ("PreCompress", None),
            ("AfterAgent", None),
            ("SessionEnd", None),
        ],
        setup_note: None,
    },
    AgentClient {
        name: "opencode",
        detection_paths: &["opencode.json", "opencode.jsonc", ".opencode", ".config/opencode"],
        config_dir_override: Some(ConfigDirOverride {
            variable: "XDG_CONFIG_HOME",
            default_dir: ".config/",
        }),
        repository_files: ClientFiles {
            server: &["opencode.jsonc", "opencode.json"],
            hooks: &[],
            skill: &[SHARED_SKILL_PATH],
            instructions: &["AGENTS.md"],
        },
        home_files: ClientFiles {
            server: &[".config/opencode/opencode.jsonc", ".config/opencode/opencode.json"],
            hooks: &[],
            skill: &[SHARED_SKILL_PATH],
            instructions: &[".config/opencode/AGENTS.md"],
        },
        server_format: ServerFormat::OpenCode,
        hook_protocol: HookProtocol::Claude,
        events: &[],
        setup_note: Some("OpenCode has no command hooks: record runs there with `taskpack run`"),
    },
];

impl AgentClient {
    /// Looks up a client by the first word of `name`, ignoring case, so `Claude-Code` is `claude`.
    pub fn from_name(name: &str) -> Result<&'static Self> {
        let lowercase = name.trim().to_lowercase();
        let first_word = lowercase.split(['-', '_', ' ']).find(|word| *word != "github");
        let canonical_name = match first_word.unwrap_or_default() {
            "vscode" | "visual" => "copilot",
            word => word,
        };
        if let Some(client) = CLIENTS.iter().find(|client| client.name == canonical_name) {
            return Ok(client);
        }

        let valid_names = CLIENTS.each_ref().map(|client| client.name);
        let hint = match text::find_closest_match(canonical_name, valid_names) {
            Some(suggestion) => format!("did you mean `{suggestion}`?"),
            None => format!("use one of: {}", valid_names.join(", ")),
        };
        Err(Error::new(ErrorKind::Usage, format!("unknown agent `{name}`"), hint))
    }

    /// Builds the response to `event_name` that adds `context` to the conversation.
    pub(super) fn build_hook_response(&self, event_name: &str, context: &str) -> Value {
        let hook_output = json!({"hookEventName": event_name, "additionalContext": context});
        match self.hook_protocol {
            HookProtocol::Claude | HookProtocol::Gemini => {
                json!({"hookSpecificOutput": hook_output})
            }
            // VS Code reads the first field, and the Copilot CLI reads the second field.
            HookProtocol::Copilot => {
                json!({"hookSpecificOutput": hook_output, "additionalContext": context})
            }
            HookProtocol::Cursor if event_name == "beforeSubmitPrompt" => {
                json!({"continue": true, "additional_context": context})
            }
            HookProtocol::Cursor => json!({"additional_context": context}),
        }
    }
}
