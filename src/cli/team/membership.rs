//! The `team` and `agent` commands.

use std::process::ExitCode;

use super::ForceArgs;
use crate::cli::arguments::DryRunArgs;
use crate::cli::invocation::CliInvocation;
use crate::error::Result;
use crate::ops::team as ops;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum TeamCommand {
    /// Create a team
    Create {
        #[command(flatten)]
        team: TeamArgs,
        #[command(flatten)]
        write: DryRunArgs,
    },
    /// List the teams and their members
    List,
    /// Change a team's members; if it has a lead, only the lead may do this
    Edit {
        #[command(flatten)]
        team: TeamArgs,
        /// An agent to remove
        #[arg(long, value_name = "AGENT")]
        remove: Vec<String>,
        #[command(flatten)]
        write: ForceArgs,
    },
    /// Show assignments, blocked tasks and ready tasks
    #[command(visible_alias = "show")]
    Context {
        /// Show only this team's tasks and the tasks that have no team
        name: Option<String>,
        /// Show only the context that is relevant to this agent
        #[arg(long, value_name = "AGENT")]
        member: Option<String>,
        /// Maximum number of tokens to print [default: 1500]
        #[arg(long, value_name = "TOKENS")]
        budget: Option<usize>,
    },
}

#[derive(clap::Args)]
pub struct TeamArgs {
    /// The team's name
    name: String,
    /// The team's lead, or `none`
    #[arg(long, value_name = "AGENT")]
    lead: Option<String>,
    /// An agent to add, with an optional role in this team
    #[arg(long = "member", value_name = "AGENT[=ROLE]")]
    members: Vec<String>,
}

impl TeamArgs {
    fn into_request(self, dry_run: bool) -> ops::CreateTeam {
        ops::CreateTeam { name: self.name, lead: self.lead, members: self.members, dry_run }
    }
}

impl TeamCommand {
    pub fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        match self {
            Self::Create { team, write } => {
                let dry_run = invocation.resolve_dry_run(write.dry_run)?;
                invocation.run_operation(team.into_request(dry_run))
            }
            Self::List => invocation.run_query(ops::ListTeams {}),
            Self::Edit { team, remove, write } => {
                let team = team.into_request(invocation.resolve_dry_run(write.dry_run)?);
                invocation.run_operation(ops::EditTeam { team, remove, force: write.force })
            }
            Self::Context { name, member, budget } => {
                invocation.run_query(ops::ShowTeamContext { name, member, budget })
            }
        }
    }
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum AgentCommand {
    /// List the agents that have written events or belong to a team
    List,
    /// Show the team context that is relevant to one agent
    Show {
        /// The agent's name
        name: String,
    },
    /// Assign a role, valid in every team, to a new or existing agent
    #[command(visible_alias = "create")]
    Edit {
        /// The agent's name
        name: String,
        /// The role, or `none`
        #[arg(long)]
        role: Option<String>,
        #[command(flatten)]
        write: DryRunArgs,
    },
}

impl AgentCommand {
    pub fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        match self {
            Self::List => invocation.run_query(ops::ListAgents {}),
            Self::Show { name } => invocation
                .run_query(ops::ShowTeamContext { member: Some(name), ..Default::default() }),
            Self::Edit { name, role, write } => {
                let dry_run = invocation.resolve_dry_run(write.dry_run)?;
                invocation.run_operation(ops::EditAgent { name, role, dry_run })
            }
        }
    }
}
