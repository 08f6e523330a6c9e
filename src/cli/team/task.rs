//! The `task` command.

use std::process::ExitCode;

use super::ForceArgs;
use crate::cli::arguments::{DryRunArgs, TextArgs, parse_enum};
use crate::cli::invocation::CliInvocation;
use crate::error::Result;
use crate::ops::team::{self as ops, Priority, TaskFields, TaskStatus};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum TaskCommand {
    /// Create a task without claiming it
    Create {
        #[command(flatten)]
        title: TextArgs,
        #[command(flatten)]
        fields: TaskFieldArgs,
        /// Create it as planned, so that it cannot be claimed until it is made ready
        #[arg(long)]
        planned: bool,
        #[command(flatten)]
        write: DryRunArgs,
    },
    /// List the unfinished tasks, sorted by status, priority and age
    List {
        /// planned, ready, in-progress, blocked, review, completed or cancelled
        #[arg(long, value_parser = parse_task_status)]
        status: Option<TaskStatus>,
        /// List only tasks that this agent owns
        #[arg(long, value_name = "AGENT")]
        owner: Option<String>,
        /// List only this team's tasks
        #[arg(long)]
        team: Option<String>,
        /// List only tasks that require this role
        #[arg(long)]
        role: Option<String>,
        /// List every task, without a limit
        #[arg(long)]
        all: bool,
    },
    /// Show a task with its links, work state and sessions
    Show {
        /// The task's id or goal
        id: String,
    },
    /// Show the unfinished tasks with their subtasks
    Tree {
        /// Show only the task with this id or goal
        id: Option<String>,
        /// Include finished tasks
        #[arg(long, conflicts_with = "id")]
        all: bool,
        /// Print a Mermaid diagram that includes the dependencies
        #[arg(long)]
        mermaid: bool,
    },
    /// Change a task; `none` clears its parent, team, role or scope
    Edit {
        /// The new goal
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        title: Option<String>,
        /// planned, ready, in-progress, blocked, review, completed or cancelled
        #[arg(long, value_parser = parse_task_status)]
        status: Option<TaskStatus>,
        #[command(flatten)]
        fields: TaskFieldArgs,
        /// A dependency to remove
        #[arg(long, value_name = "TASK")]
        unlink: Vec<String>,
        #[command(flatten)]
        args: TaskEditArgs,
    },
    /// Claim a task that is ready or stale
    Claim {
        /// The task's id or goal
        id: String,
        #[command(flatten)]
        write: ForceArgs,
    },
    /// Claim the highest-ranked ready task for which you are eligible
    Next(DryRunArgs),
    /// Release a task, or reopen a finished task, so that it is ready again
    #[command(alias = "reopen")]
    Release(TaskEditArgs),
    /// Complete a task, which unblocks its dependents
    #[command(visible_alias = "close")]
    Complete(TaskEditArgs),
    /// Cancel a task
    Cancel(TaskEditArgs),
}

/// Parses a status whose words are separated by `-`, `_` or a space.
fn parse_task_status(value: &str) -> serde_json::Result<TaskStatus> {
    parse_enum(&value.replace(['-', ' '], "_"))
}

#[derive(clap::Args)]
pub struct TaskFieldArgs {
    /// A longer description
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<String>,
    /// low, normal, high or urgent
    #[arg(long, value_parser = parse_enum::<Priority>)]
    priority: Option<Priority>,
    /// The parent task
    #[arg(long, value_name = "TASK")]
    parent: Option<String>,
    /// A task that must be finished before this one starts
    #[arg(long, value_name = "TASK")]
    depends_on: Vec<String>,
    /// A related task that does not block this one
    #[arg(long, value_name = "TASK")]
    related: Vec<String>,
    /// A file, directory or glob that the task is expected to change
    #[arg(long, value_name = "PATH")]
    scope: Vec<String>,
    /// The responsible team
    #[arg(long)]
    team: Option<String>,
    /// The required role
    #[arg(long)]
    role: Option<String>,
    /// The agent to assign the task to
    #[arg(long, value_name = "AGENT")]
    owner: Option<String>,
}

impl TaskFieldArgs {
    /// Returns the fields that any agent may set, and the owner, which requires permission.
    fn into_fields_and_owner(self) -> (TaskFields, Option<String>) {
        let Self { description, priority, parent, depends_on, related, scope, team, role, owner } =
            self;
        let fields =
            TaskFields { description, priority, parent, depends_on, related, scope, team, role };
        (fields, owner)
    }
}

#[derive(clap::Args)]
pub struct TaskEditArgs {
    /// The task's id or goal
    id: String,
    /// The reason, which is stored as a note
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    why: Option<String>,
    #[command(flatten)]
    write: ForceArgs,
}

impl TaskEditArgs {
    /// Applies the changes in `edit` to the task that these arguments select.
    fn apply_edit(self, invocation: &CliInvocation, edit: ops::EditTask) -> Result<ExitCode> {
        let Self { id, why, write } = self;
        let dry_run = invocation.resolve_dry_run(write.dry_run)?;
        invocation.run_operation(ops::EditTask { id, why, force: write.force, dry_run, ..edit })
    }

    fn set_status(self, invocation: &CliInvocation, status: TaskStatus) -> Result<ExitCode> {
        self.apply_edit(invocation, ops::EditTask { status: Some(status), ..Default::default() })
    }
}

impl TaskCommand {
    pub fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        match self {
            Self::Create { title, fields, planned, write } => {
                let title = title.read_text()?;
                let (fields, owner) = fields.into_fields_and_owner();
                let dry_run = invocation.resolve_dry_run(write.dry_run)?;
                invocation.run_operation(ops::CreateTask { title, fields, owner, planned, dry_run })
            }
            Self::List { status, owner, team, role, all } => {
                invocation.run_query(ops::ListTasks { status, owner, team, role, all })
            }
            Self::Show { id } => invocation.run_query(ops::ShowTask { id }),
            Self::Tree { id, all, mermaid } => {
                invocation.run_query(ops::ShowTaskTree { id, all, mermaid })
            }
            Self::Edit { title, status, fields, unlink, args } => {
                let (fields, owner) = fields.into_fields_and_owner();
                let edit =
                    ops::EditTask { title, status, fields, unlink, owner, ..Default::default() };
                args.apply_edit(invocation, edit)
            }
            Self::Claim { id, write } => {
                let dry_run = invocation.resolve_dry_run(write.dry_run)?;
                invocation.run_operation(ops::ClaimTask { id, force: write.force, dry_run })
            }
            Self::Next(write) => {
                let dry_run = invocation.resolve_dry_run(write.dry_run)?;
                invocation.run_operation(ops::ClaimNextTask { dry_run })
            }
            Self::Release(args) => args.set_status(invocation, TaskStatus::Ready),
            Self::Complete(args) => args.set_status(invocation, TaskStatus::Completed),
            Self::Cancel(args) => args.set_status(invocation, TaskStatus::Cancelled),
        }
    }
}
