//! The `session` command.

use std::process::ExitCode;

use super::ForceArgs;
use crate::cli::invocation::CliInvocation;
use crate::error::Result;
use crate::ops::continuity::ShowMemory;
use crate::ops::team::{ListSessions, SessionTransition, TransitionSession};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum SessionCommand {
    /// List the open, paused and stale sessions
    List {
        /// List every session, without a limit
        #[arg(long)]
        all: bool,
    },
    /// Show one session in full
    Show {
        /// The session's id, or a prefix of it
        id: String,
    },
    /// Pause a session, so that other agents cannot claim its task
    Pause(SessionTransitionArgs),
    /// Resume a paused session
    Resume(SessionTransitionArgs),
    /// End a session without a summary; `finalize` records one
    End(SessionTransitionArgs),
}

#[derive(clap::Args)]
pub struct SessionTransitionArgs {
    /// The session's id [default: the current session]
    id: Option<String>,
    #[command(flatten)]
    write: ForceArgs,
}

impl SessionCommand {
    pub fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        match self {
            Self::List { all } => invocation.run_query(ListSessions { all }),
            Self::Show { id } => invocation.run_query(ShowMemory { id, diff: false }),
            Self::Pause(args) => args.apply_transition(invocation, SessionTransition::Pause),
            Self::Resume(args) => args.apply_transition(invocation, SessionTransition::Resume),
            Self::End(args) => args.apply_transition(invocation, SessionTransition::End),
        }
    }
}

impl SessionTransitionArgs {
    fn apply_transition(
        self,
        invocation: &CliInvocation,
        transition: SessionTransition,
    ) -> Result<ExitCode> {
        invocation.run_operation(TransitionSession {
            turn: transition,
            id: self.id,
            force: self.write.force,
            dry_run: invocation.resolve_dry_run(self.write.dry_run)?,
        })
    }
}
