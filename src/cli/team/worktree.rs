//! The `worktree` command.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::cli::arguments::DryRunArgs;
use crate::cli::invocation::CliInvocation;
use crate::error::Result;
use crate::ops::team as ops;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum WorktreeCommand {
    /// Create a worktree and a branch for a task
    Create {
        /// The task's id or goal
        id: String,
        /// The worktree's directory [default: a sibling of the repository]
        #[arg(long, value_name = "DIR")]
        path: Option<PathBuf>,
        /// A new or existing branch [default: named after the task]
        #[arg(long)]
        branch: Option<String>,
        /// The start point of a new branch [default: HEAD]
        #[arg(long, value_name = "REV")]
        base: Option<String>,
        #[command(flatten)]
        write: DryRunArgs,
    },
    /// Bind an existing linked worktree to a task
    Bind {
        /// The task's id or goal
        id: String,
        /// The worktree's directory [default: the current worktree]
        #[arg(long, value_name = "DIR")]
        path: Option<PathBuf>,
        #[command(flatten)]
        write: DryRunArgs,
    },
    /// List the linked worktrees and their tasks
    List,
    /// Remove a task's worktree, unless it has uncommitted or unmerged work
    Remove {
        /// The task's id or goal, or the worktree's name
        id: String,
        /// Remove it even if work is lost; the override is logged
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        write: DryRunArgs,
    },
}

impl WorktreeCommand {
    pub fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        match self {
            Self::Create { id, path, branch, base, write } => {
                let dry_run = invocation.resolve_dry_run(write.dry_run)?;
                invocation.run_operation(ops::CreateWorktree { id, path, branch, base, dry_run })
            }
            Self::Bind { id, path, write } => {
                let dry_run = invocation.resolve_dry_run(write.dry_run)?;
                invocation.run_operation(ops::BindWorktree { id, path, dry_run })
            }
            Self::List => invocation.run_query(ops::ListWorktrees {}),
            Self::Remove { id, force, write } => {
                let dry_run = invocation.resolve_dry_run(write.dry_run)?;
                invocation.run_operation(ops::RemoveWorktree { id, force, dry_run })
            }
        }
    }
}
