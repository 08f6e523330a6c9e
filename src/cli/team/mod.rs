//! The commands that coordinate several agents.

mod handoff;
mod log;
mod membership;
mod session;
mod task;
mod worktree;

use std::process::ExitCode;

use super::arguments::parse_enum;
use super::invocation::CliInvocation;
use crate::error::Result;
use crate::ops::team::{ComputeAgentStats, TableFormat};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum CollaborationCommand {
    /// Plan, claim and complete tasks
    #[command(subcommand)]
    Task(task::TaskCommand),
    /// Transfer a task and its work state to an agent or a role
    #[command(subcommand)]
    Handoff(handoff::HandoffCommand),
    /// Manage team membership, and show the status of a team's work
    #[command(subcommand)]
    Team(membership::TeamCommand),
    /// List agents and assign roles
    #[command(subcommand)]
    Agent(membership::AgentCommand),
    /// List, pause, resume and end sessions
    #[command(subcommand)]
    Session(session::SessionCommand),
    /// Manage a dedicated git worktree for a task
    #[command(subcommand)]
    Worktree(worktree::WorktreeCommand),
    /// List, follow or verify the event log
    Log(log::LogArgs),
    /// Count sessions, throughput and recurring failures by agent
    Stats {
        /// Count only events after this time, age or commit
        #[arg(long, value_name = "WHEN")]
        since: Option<String>,
        /// text, markdown or csv
        #[arg(long, default_value = "text", conflicts_with = "json")]
        #[arg(value_parser = parse_enum::<TableFormat>)]
        format: TableFormat,
    },
}

// The options of a write that is subject to a permission check.
#[derive(clap::Args)]
pub struct ForceArgs {
    /// Override the permission check; the override is logged
    #[arg(long)]
    force: bool,
    /// Report the changes without applying them
    #[arg(long)]
    dry_run: bool,
}

impl CollaborationCommand {
    pub fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        match self {
            Self::Task(command) => command.run(invocation),
            Self::Handoff(command) => command.run(invocation),
            Self::Team(command) => command.run(invocation),
            Self::Agent(command) => command.run(invocation),
            Self::Session(command) => command.run(invocation),
            Self::Worktree(command) => command.run(invocation),
            Self::Log(args) => args.run(invocation),
            Self::Stats { since, format } => {
                invocation.run_query(ComputeAgentStats { since, format })
            }
        }
    }
}
