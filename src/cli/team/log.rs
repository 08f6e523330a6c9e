//! The `log` command, including the polling loop of `--follow`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use crate::cli::arguments::parse_enum;
use crate::cli::invocation::CliInvocation;
use crate::error::Result;
use crate::ops::continuity::{RecordKind, VerifyLog};
use crate::ops::{Context, Operation, Response, team as ops};

const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// The maximum number of events that one poll reads.
const FOLLOW_PAGE_SIZE: usize = 1000;

#[derive(clap::Args)]
pub struct LogArgs {
    #[command(subcommand)]
    subcommand: Option<LogCommand>,
    /// List only the events of this record, or of this task and its records
    id: Option<String>,
    /// List only events of this kind of record, such as task, handoff or session
    #[arg(long, value_delimiter = ',', value_parser = parse_enum::<RecordKind>)]
    kind: Vec<RecordKind>,
    /// List only events that this agent wrote
    #[arg(long, value_name = "AGENT")]
    by: Option<String>,
    /// List only events after this time, age or commit
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// List only events up to this time, age or commit
    #[arg(long, value_name = "WHEN", conflicts_with = "follow")]
    until: Option<String>,
    /// List only events that overrode a rule
    #[arg(long)]
    forced: bool,
    /// List only events after this position, oldest first
    #[arg(long, value_name = "POSITION")]
    after: Option<i64>,
    /// List only events before this position
    #[arg(long, value_name = "POSITION", conflicts_with = "follow")]
    before: Option<i64>,
    /// Maximum number of events [default: 30, or unlimited with --follow]
    #[arg(long, value_name = "COUNT")]
    limit: Option<usize>,
    /// Print new events as they are written; with --json, one document per line
    #[arg(long, short)]
    follow: bool,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum LogCommand {
    /// Check the integrity of the store's file and of the hash chain
    Verify,
}

impl LogArgs {
    pub fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        invocation.reject_write_options()?;
        let Self { id, kind, by, since, until, forced, after, before, limit, .. } = self;
        let request = ops::ListEvents { id, kind, by, since, until, forced, after, before, limit };
        match self.subcommand {
            Some(LogCommand::Verify) => invocation.run_operation(VerifyLog {}),
            None if self.follow => follow_log(&invocation.open_context()?, request),
            None => invocation.run_operation(request),
        }
    }
}

/// Prints new events that match `request` until `request.limit` is reached or standard output
/// closes. Each poll reopens the store, so no lock is held between polls.
fn follow_log(context: &Context, mut request: ops::ListEvents) -> Result<ExitCode> {
    let mut remaining_count = request.limit.unwrap_or(usize::MAX);
    request.limit = Some(FOLLOW_PAGE_SIZE);
    if request.after.is_none() {
        let start_position =
            if request.since.is_some() { 0 } else { ops::ListEvents::default().run(context)?.end };
        request.after = Some(start_position);
    }

    loop {
        let page = request.clone().run(context)?;
        let events = page.items.iter().take(remaining_count);
        let output: String = events.map(|event| event.render(context.format)).collect();
        remaining_count = remaining_count.saturating_sub(page.items.len());
        if io::stdout().write_all(output.as_bytes()).is_err() || remaining_count == 0 {
            return Ok(ExitCode::SUCCESS);
        }

        if page.next.is_some() {
            request.after = page.next;
        } else {
            request.after = request.after.max(Some(page.end));
            thread::sleep(POLL_INTERVAL);
        }
    }
}
