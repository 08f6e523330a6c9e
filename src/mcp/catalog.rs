//! The tools and operations of each profile. To expose an operation, add a line to [`ACTIONS`].

use super::requests::{ListCallers, ScanChanges};
use super::tool::StateAccess::{Erase, Read, Write};
use super::tool::{McpTool, ToolAction};
use crate::ops::{Grep, Prepare, Search, continuity, graph, team};

/// The set of tools that a server exposes. Each profile includes the previous one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum ToolProfile {
    /// Only tools that do not write the state
    Readonly,
    /// The tools for a single agent
    #[default]
    Default,
    /// Also the team tools and erasure
    Full,
}

/// The static description of a tool.
struct ToolSpec {
    name: &'static str,
    /// The smallest profile that includes the tool.
    min_profile: ToolProfile,
    description: &'static str,
}

const TOOLS: &[ToolSpec] = &[
    ToolSpec {
        name: "prepare",
        min_profile: ToolProfile::Readonly,
        description: "Find the code for a whole issue, error or question, when no name is known. A budget is in tokens.",
    },
    ToolSpec {
        name: "search",
        min_profile: ToolProfile::Readonly,
        description: "Find definitions or memory by approximate name or words.",
    },
    ToolSpec {
        name: "grep",
        min_profile: ToolProfile::Readonly,
        description: "Find every line that matches a regex. `source` returns the enclosing functions.",
    },
    ToolSpec {
        name: "refs",
        min_profile: ToolProfile::Readonly,
        description: "List every use of a symbol or field.",
    },
    ToolSpec {
        name: "show",
        min_profile: ToolProfile::Readonly,
        description: "Read code. A target is a name, Type.name, path:START-END or path. `source` omits callers and tests.",
    },
    ToolSpec {
        name: "map",
        min_profile: ToolProfile::Readonly,
        description: "Outline a file, type or directory, with line ranges.",
    },
    ToolSpec {
        name: "callers",
        min_profile: ToolProfile::Readonly,
        description: "Trace the callers of a symbol, or `follow` another relation.",
    },
    ToolSpec {
        name: "path",
        min_profile: ToolProfile::Readonly,
        description: "Find a call or import path between two targets.",
    },
    ToolSpec {
        name: "impact",
        min_profile: ToolProfile::Readonly,
        description: "List the code and tests affected by targets, changes `since` a revision, or uncommitted changes.",
    },
    ToolSpec {
        name: "scan",
        min_profile: ToolProfile::Readonly,
        description: "Review a branch `since` a revision: API and dependency changes, rule violations.",
    },
    ToolSpec {
        name: "resume",
        min_profile: ToolProfile::Readonly,
        description: "Start a task by its goal, or continue one (default: the current) with its history.",
    },
    ToolSpec {
        name: "memory",
        min_profile: ToolProfile::Readonly,
        description: "Read the work status and the records of earlier sessions.",
    },
    ToolSpec {
        name: "record",
        min_profile: ToolProfile::Default,
        description: "Record information for later sessions.",
    },
    ToolSpec {
        name: "finalize",
        min_profile: ToolProfile::Default,
        description: "End the session; a success with no `next` steps completes the task.",
    },
    ToolSpec {
        name: "task",
        min_profile: ToolProfile::Full,
        description: "Plan, claim and finish tasks. `next` claims the highest-ranked ready task; `edit` with a status completes, cancels or releases one.",
    },
    ToolSpec {
        name: "handoff",
        min_profile: ToolProfile::Full,
        description: "Offer a task with its work state to an agent or a role, or respond to a handoff.",
    },
    ToolSpec {
        name: "team",
        min_profile: ToolProfile::Full,
        description: "Show assignments, blocked tasks and ready tasks, or manage team membership.",
    },
    ToolSpec {
        name: "agent",
        min_profile: ToolProfile::Full,
        description: "List agents, or assign a role to one.",
    },
    ToolSpec {
        name: "session",
        min_profile: ToolProfile::Full,
        description: "List sessions, or pause, resume or end one.",
    },
    ToolSpec {
        name: "worktree",
        min_profile: ToolProfile::Full,
        description: "Manage a dedicated git worktree for a task.",
    },
    ToolSpec {
        name: "log",
        min_profile: ToolProfile::Full,
        description: "Read or verify the event log, or count events by agent.",
    },
    ToolSpec {
        name: "erase",
        min_profile: ToolProfile::Full,
        description: "Permanently erase a record, or old diffs and activity logs.",
    },
];

/// All tool actions. If two actions have the same tool and name, a profile uses the last permitted
/// action.
static ACTIONS: &[ToolAction] = &[
    ToolAction::new::<Prepare>("prepare", "", Read),
    ToolAction::new::<Search>("search", "", Read),
    ToolAction::new::<Grep>("grep", "", Read),
    ToolAction::new::<graph::FindReferences>("refs", "", Read),
    ToolAction::new::<graph::ShowTargets>("show", "", Read),
    ToolAction::new::<graph::BuildOutline>("map", "", Read),
    ToolAction::new::<ListCallers>("callers", "", Read),
    ToolAction::new::<graph::FindPath>("path", "", Read),
    ToolAction::new::<graph::AnalyzeImpact>("impact", "", Read),
    ToolAction::new::<ScanChanges>("scan", "", Read),
    ToolAction::new::<continuity::PreviewBrief>("resume", "", Read),
    ToolAction::new::<continuity::ResumeSession>("resume", "", Write),
    ToolAction::new::<continuity::GetStatus>("memory", "status", Read),
    ToolAction::new::<continuity::ListMemory>("memory", "list", Read),
    ToolAction::new::<continuity::ShowMemory>("memory", "show", Read),
    ToolAction::new::<continuity::AddNote>("record", "note", Write),
    ToolAction::new::<continuity::Decide>("record", "decide", Write),
    ToolAction::new::<continuity::SaveCheckpoint>("record", "checkpoint", Write),
    ToolAction::new::<continuity::RecordRun>("record", "run", Write),
    ToolAction::new::<continuity::ResolveRecord>("record", "resolve", Write),
    ToolAction::new::<continuity::FinalizeSession>("finalize", "", Write),
    ToolAction::new::<team::CreateTask>("task", "create", Write),
    ToolAction::new::<team::ListTasks>("task", "list", Read),
    ToolAction::new::<team::ShowTask>("task", "show", Read),
    ToolAction::new::<team::ShowTaskTree>("task", "tree", Read),
    ToolAction::new::<team::EditTask>("task", "edit", Write),
    ToolAction::new::<team::ClaimTask>("task", "claim", Write),
    ToolAction::new::<team::ClaimNextTask>("task", "next", Write),
    ToolAction::new::<continuity::ReopenNote>("task", "reopen_note", Write),
    ToolAction::new::<team::CreateHandoff>("handoff", "create", Write),
    ToolAction::new::<team::ListHandoffs>("handoff", "list", Read),
    ToolAction::new::<team::ShowHandoff>("handoff", "show", Read),
    ToolAction::new::<team::AnswerHandoff>("handoff", "answer", Write),
    ToolAction::new::<team::ShowTeamContext>("team", "context", Read),
    ToolAction::new::<team::CreateTeam>("team", "create", Write),
    ToolAction::new::<team::ListTeams>("team", "list", Read),
    ToolAction::new::<team::EditTeam>("team", "edit", Write),
    ToolAction::new::<team::ListAgents>("agent", "list", Read),
    ToolAction::new::<team::EditAgent>("agent", "edit", Write),
    ToolAction::new::<team::ListSessions>("session", "list", Read),
    ToolAction::new::<team::TransitionSession>("session", "turn", Write),
    ToolAction::new::<team::CreateWorktree>("worktree", "create", Write),
    ToolAction::new::<team::BindWorktree>("worktree", "bind", Write),
    ToolAction::new::<team::ListWorktrees>("worktree", "list", Read),
    ToolAction::new::<team::RemoveWorktree>("worktree", "remove", Erase),
    ToolAction::new::<team::ListEvents>("log", "list", Read),
    ToolAction::new::<continuity::VerifyLog>("log", "verify", Read),
    ToolAction::new::<team::ComputeAgentStats>("log", "stats", Read),
    ToolAction::new::<continuity::EraseRecord>("erase", "forget", Erase),
    ToolAction::new::<continuity::PruneStore>("erase", "prune", Erase),
];

impl ToolProfile {
    /// Builds the tools of this profile. The server can run only the actions of the returned tools,
    /// so no other access check is needed.
    pub(super) fn build_tools(self) -> Vec<McpTool> {
        let mut tools = Vec::new();
        for spec in TOOLS.iter().filter(|spec| spec.min_profile <= self) {
            let actions = self.select_actions(spec.name);
            if !actions.is_empty() {
                tools.push(McpTool::new(spec.name, spec.description, &actions));
            }
        }
        tools
    }

    /// Returns the actions of the tool `tool_name` that this profile permits.
    fn select_actions(self, tool_name: &str) -> Vec<&'static ToolAction> {
        let max_access = match self {
            Self::Readonly => Read,
            Self::Default => Write,
            Self::Full => Erase,
        };
        let mut selected: Vec<&ToolAction> = Vec::new();
        for action in ACTIONS {
            if action.tool_name == tool_name && action.access <= max_access {
                selected.retain(|earlier| earlier.name != action.name);
                selected.push(action);
            }
        }
        selected
    }
}
