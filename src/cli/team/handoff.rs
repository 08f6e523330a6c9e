//! The `handoff` command.

use std::process::ExitCode;

use crate::cli::arguments::{DryRunArgs, TextArgs, WriteArgs};
use crate::cli::invocation::CliInvocation;
use crate::error::Result;
use crate::ops::team::{self as ops, HandoffAnswer};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum HandoffCommand {
    /// Offer the current task; its owner is unchanged until the handoff is accepted
    Create {
        #[command(flatten)]
        summary: TextArgs,
        /// The recipient agent
        #[arg(long, value_name = "AGENT")]
        to: Option<String>,
        /// The recipient role
        #[arg(long)]
        role: Option<String>,
        /// Override the permission check; the override is logged
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        write: WriteArgs,
    },
    /// List the pending handoffs
    List {
        /// List only handoffs to this agent or to one of its roles
        #[arg(long, value_name = "AGENT")]
        to: Option<String>,
        /// List every handoff, without a limit
        #[arg(long)]
        all: bool,
    },
    /// Show a handoff and its work state
    Show {
        /// The id of the handoff or of its task
        id: String,
    },
    /// Accept a handoff as its recipient, and become the task's owner
    Accept(HandoffAnswerArgs),
    /// Reject a handoff as its recipient
    Reject(HandoffAnswerArgs),
    /// Cancel a handoff as its sender
    Cancel(HandoffAnswerArgs),
}

#[derive(clap::Args)]
pub struct HandoffAnswerArgs {
    /// The id of the handoff or of its task
    id: String,
    /// The reason
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    why: Option<String>,
    #[command(flatten)]
    write: DryRunArgs,
}

impl HandoffCommand {
    pub fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        match self {
            Self::Create { summary, to, role, force, write } => {
                let summary = summary.read_text()?;
                let options = invocation.resolve_write_options(write);
                invocation.run_operation(ops::CreateHandoff { summary, to, role, force, options })
            }
            Self::List { to, all } => invocation.run_query(ops::ListHandoffs { to, all }),
            Self::Show { id } => invocation.run_query(ops::ShowHandoff { id }),
            Self::Accept(args) => args.send_answer(invocation, HandoffAnswer::Accept),
            Self::Reject(args) => args.send_answer(invocation, HandoffAnswer::Reject),
            Self::Cancel(args) => args.send_answer(invocation, HandoffAnswer::Cancel),
        }
    }
}

impl HandoffAnswerArgs {
    fn send_answer(self, invocation: &CliInvocation, answer: HandoffAnswer) -> Result<ExitCode> {
        let dry_run = invocation.resolve_dry_run(self.write.dry_run)?;
        invocation.run_operation(ops::AnswerHandoff { id: self.id, answer, why: self.why, dry_run })
    }
}
