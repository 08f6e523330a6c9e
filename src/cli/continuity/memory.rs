//! The `memory` command.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use crate::cli::arguments::{DryRunArgs, parse_enum};
use crate::cli::console::ignore_broken_pipe;
use crate::cli::invocation::CliInvocation;
use crate::error::Result;
use crate::ops::Operation;
use crate::ops::continuity::{self as ops, RecordKind};
use crate::redact::mask_secrets;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum MemoryCommand {
    /// List failures, strategies, decisions and notes
    List {
        /// List only this kind of record; session, checkpoint and task are also accepted
        #[arg(long, value_delimiter = ',', value_parser = parse_enum::<RecordKind>)]
        kind: Vec<RecordKind>,
        /// List every record, without a limit
        #[arg(long)]
        all: bool,
    },
    /// Show one record in full
    Show {
        /// The record's id, or a prefix of it
        id: String,
        /// Print the diff that a checkpoint stores
        #[arg(long)]
        diff: bool,
    },
    /// Resolve a failure without a passing run, or close a note
    Resolve {
        /// The record's id, or a prefix of it
        id: String,
        /// How the failure was resolved
        #[arg(long, value_name = "TEXT")]
        why: Option<String>,
        #[command(flatten)]
        write: DryRunArgs,
    },
    /// Restore a closed note to the work state
    Reopen {
        /// The note's id, or a prefix of it
        id: String,
        #[command(flatten)]
        write: DryRunArgs,
    },
    /// Permanently erase a record's text
    Forget {
        /// The record's id, or a prefix of it
        id: String,
        #[command(flatten)]
        write: DryRunArgs,
    },
    /// Delete old diffs and activity logs, and compact the store
    Prune {
        /// Keep data newer than this many days [default: 30]
        #[arg(long)]
        days: Option<u32>,
        #[command(flatten)]
        write: DryRunArgs,
    },
}

impl MemoryCommand {
    pub fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        match self {
            Self::List { kind, all } => invocation.run_query(ops::ListMemory { kind, all }),
            Self::Show { id, diff } => {
                if diff && !invocation.console.is_json && !io::stdout().is_terminal() {
                    return print_raw_diff(invocation, id);
                }
                invocation.run_query(ops::ShowMemory { id, diff })
            }
            Self::Resolve { id, why, write } => {
                let dry_run = invocation.resolve_dry_run(write.dry_run)?;
                invocation.run_operation(ops::ResolveRecord { id, why, dry_run })
            }
            Self::Reopen { id, write } => {
                let dry_run = invocation.resolve_dry_run(write.dry_run)?;
                invocation.run_operation(ops::ReopenNote { id, dry_run })
            }
            Self::Forget { id, write } => {
                let dry_run = invocation.resolve_dry_run(write.dry_run)?;
                invocation.run_operation(ops::EraseRecord { id, dry_run })
            }
            Self::Prune { days, write } => {
                let dry_run = invocation.resolve_dry_run(write.dry_run)?;
                invocation.run_operation(ops::PruneStore { days, dry_run })
            }
        }
    }
}

/// Prints the diff of the checkpoint `id` without escaping, as `git apply` requires, and warns
/// about each change that the diff omits.
fn print_raw_diff(invocation: &CliInvocation, id: String) -> Result<ExitCode> {
    invocation.reject_write_options()?;
    let response = ops::ShowMemory { id, diff: true }.run(&invocation.open_context()?)?;
    for omission in response.list_diff_omissions() {
        invocation.console.print_warning(&format!("the diff lacks {omission}"));
    }
    let diff = response.diff.unwrap_or_default();
    ignore_broken_pipe(io::stdout().write_all(mask_secrets(&diff).as_bytes()))?;
    Ok(ExitCode::SUCCESS)
}
