//! The commands that record and resume the work of a session.

mod memory;
mod process;
mod run;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::arguments::{TextArgs, WriteArgs, parse_enum, read_text_argument};
use super::console::EXIT_CONFLICT;
use super::invocation::{CliInvocation, build_inapplicable_option_error};
use crate::error::Result;
use crate::ops::Operation;
use crate::ops::continuity::{self as ops, MAX_TEXT_BYTES, NoteKind, SessionOutcome, WriteOptions};

const RUN_EXAMPLES: &str = "\
Examples:
  taskpack run -- cargo test
  taskpack run -- sh -c 'make && make check'";

const NOTE_EXAMPLES: &str = "\
Examples:
  taskpack note next \"add a test for empty carts\"
  taskpack note dead-end \"floats lose cents\" --about total_price";

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum ContinuityCommand {
    /// Open or continue a session and print its brief; --task also accepts a new goal
    Resume {
        /// Maximum number of tokens to print [default: 1500]
        #[arg(long, value_name = "TOKENS")]
        budget: Option<usize>,
        #[command(flatten)]
        write: WriteArgs,
    },
    /// Run a command, and record its failures and their fixes
    #[command(after_help = RUN_EXAMPLES)]
    Run {
        /// The program and its arguments, after `--`
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
        #[command(flatten)]
        write: WriteArgs,
    },
    /// Add a note to the task's work state
    #[command(after_help = NOTE_EXAMPLES)]
    Note {
        /// todo, done, next, blocker, risk, hypothesis, dead-end or info
        #[arg(value_parser = parse_enum::<NoteKind>)]
        kind: NoteKind,
        #[command(flatten)]
        text: TextArgs,
        /// A file or symbol to anchor the note to
        #[arg(long, value_name = "TARGET")]
        about: Vec<String>,
        #[command(flatten)]
        write: WriteArgs,
    },
    /// Record a decision
    Decide {
        #[command(flatten)]
        text: TextArgs,
        /// The rationale
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        why: Option<String>,
        /// A rejected alternative
        #[arg(long = "alternative", value_name = "TEXT", allow_hyphen_values = true)]
        alternatives: Vec<String>,
        /// A file or symbol to anchor the decision to
        #[arg(long, value_name = "TARGET")]
        about: Vec<String>,
        /// The decision that this one replaces
        #[arg(long, value_name = "ID")]
        supersedes: Option<String>,
        #[command(flatten)]
        write: WriteArgs,
    },
    /// Save the current progress
    Checkpoint {
        /// A description of the progress
        message: Vec<String>,
        /// Also store the uncommitted diff, on this machine only
        #[arg(long)]
        diff: bool,
        #[command(flatten)]
        write: WriteArgs,
    },
    /// End the session with a summary; changes and commands are recorded automatically
    Finalize {
        /// success, failure or partial
        #[arg(long, value_parser = parse_enum::<SessionOutcome>)]
        status: SessionOutcome,
        /// The work done and the findings; `-` reads standard input
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        summary: String,
        /// A remaining step
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        next: Vec<String>,
        #[command(flatten)]
        write: WriteArgs,
    },
    /// Show the status of the current task and session
    Status {
        /// The task's id or goal [default: TASKPACK_TASK, or the current task]
        #[arg(long)]
        task: Option<String>,
        /// Show the status as of this time, age or commit
        #[arg(long, value_name = "WHEN")]
        at: Option<String>,
    },
    /// List, show, resolve and erase records
    #[command(subcommand)]
    Memory(memory::MemoryCommand),
    /// Print a Markdown report of the work, the memory and its freshness
    View {
        /// Write the report to this file
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

impl ContinuityCommand {
    pub fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        match self {
            Self::Resume { budget, write } => {
                run_resume(invocation, budget, invocation.resolve_write_options(write))
            }
            Self::Run { command, write } => {
                run::run_and_record(invocation, &command, invocation.resolve_write_options(write))
            }
            Self::Note { kind, text, about, write } => invocation.run_operation(ops::AddNote {
                kind,
                text: text.read_text()?,
                about,
                options: invocation.resolve_write_options(write),
            }),
            Self::Decide { text, why, alternatives, about, supersedes, write } => {
                let text = text.read_text()?;
                let options = invocation.resolve_write_options(write);
                let request = ops::Decide { text, why, alternatives, about, supersedes, options };
                invocation.run_operation(request)
            }
            Self::Checkpoint { message, diff, write } => {
                let message = Some(read_text_argument(message, MAX_TEXT_BYTES)?);
                let options = invocation.resolve_write_options(write);
                invocation.run_operation(ops::SaveCheckpoint { message, diff, options })
            }
            Self::Finalize { status, summary, next, write } => {
                let summary = read_text_argument([summary], MAX_TEXT_BYTES)?;
                let options = invocation.resolve_write_options(write);
                invocation.run_operation(ops::FinalizeSession { status, summary, next, options })
            }
            Self::Status { task, at } => {
                let options = invocation.resolve_write_options(WriteArgs { task, dry_run: false });
                if options.dry_run {
                    return Err(build_inapplicable_option_error("--dry-run"));
                }
                invocation.run_operation(ops::GetStatus { task: options.task, at })
            }
            Self::Memory(command) => command.run(invocation),
            Self::View { output: None } => invocation.run_query(ops::GenerateReport {}),
            Self::View { output: Some(path) } => write_view(invocation, &path),
        }
    }
}

/// Prints the brief. Returns [`EXIT_CONFLICT`] if the task could not be claimed.
fn run_resume(
    invocation: &CliInvocation,
    budget: Option<usize>,
    options: WriteOptions,
) -> Result<ExitCode> {
    let task = options.task.map(|task| read_text_argument([task], MAX_TEXT_BYTES)).transpose()?;
    let request =
        ops::ResumeSession { task, budget, dry_run: options.dry_run, without_index: false };
    let brief = request.run(&invocation.open_context()?)?;
    let exit_code = invocation.console.print_response(&brief)?;
    Ok(if brief.refused { ExitCode::from(EXIT_CONFLICT) } else { exit_code })
}

fn write_view(invocation: &CliInvocation, output_path: &Path) -> Result<ExitCode> {
    invocation.reject_write_options()?;
    let context = invocation.open_context()?;
    ops::GenerateReport {}.run(&context)?.write_to_file(&context, output_path)?;
    Ok(ExitCode::SUCCESS)
}
