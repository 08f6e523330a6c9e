//! Applies the global options and the options that precede the command name to an operation.

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use super::arguments::{GlobalArgs, WriteArgs};
use super::console::Console;
use super::progress::create_progress_callback;
use crate::error::{Error, ErrorKind, Result};
use crate::ops::continuity::WriteOptions;
use crate::ops::{Caller, Context, Format, Operation};

/// The command-independent settings of one run of the program.
pub struct CliInvocation {
    pub directory: PathBuf,
    pub caller: Caller,
    pub console: Console,
    /// The write options that precede the command name.
    leading_args: WriteArgs,
}

impl CliInvocation {
    pub fn new(global_args: GlobalArgs, leading_args: WriteArgs) -> Self {
        Self {
            console: Console::new(&global_args),
            directory: global_args.repo,
            caller: Caller { agent: global_args.agent, session: global_args.session },
            leading_args,
        }
    }

    pub fn open_context(&self) -> Result<Context> {
        let mut context = Context::open(&self.directory)?;
        context.format = if self.console.is_json { Format::Json } else { Format::Text };
        context.caller = self.caller.clone();
        if !self.console.is_quiet {
            context.progress = create_progress_callback();
        }
        Ok(context)
    }

    /// Runs `request`, prints its response and returns the exit code.
    pub fn run_operation(&self, request: impl Operation) -> Result<ExitCode> {
        self.console.print_response(&request.run(&self.open_context()?)?)
    }

    /// Runs a read-only `request` as [`Self::run_operation`] does, but rejects write options.
    pub fn run_query(&self, request: impl Operation) -> Result<ExitCode> {
        self.reject_write_options()?;
        self.run_operation(request)
    }

    /// Returns `ErrorKind::Usage` if `--task` or `--dry-run` precedes the command.
    pub fn reject_write_options(&self) -> Result<()> {
        if self.resolve_dry_run(false)? {
            return Err(build_inapplicable_option_error("--dry-run"));
        }
        Ok(())
    }

    /// Returns `true` if `dry_run` or a leading `--dry-run` is set. Returns `ErrorKind::Usage` for
    /// a leading `--task`, which applies only to writes to a task.
    pub fn resolve_dry_run(&self, dry_run: bool) -> Result<bool> {
        if self.leading_args.task.is_some() {
            return Err(build_inapplicable_option_error("--task"));
        }
        Ok(self.leading_args.dry_run || dry_run)
    }

    /// Combines the command's `args` with the leading options and `TASKPACK_TASK`, in that order of
    /// precedence.
    pub fn resolve_write_options(&self, args: WriteArgs) -> WriteOptions {
        let task = args
            .task
            .or_else(|| self.leading_args.task.clone())
            .or_else(|| env::var("TASKPACK_TASK").ok().filter(|task| !task.trim().is_empty()));
        WriteOptions {
            task,
            dry_run: self.leading_args.dry_run || args.dry_run,
            busy_timeout: None,
        }
    }
}

pub fn build_inapplicable_option_error(option: &str) -> Error {
    let message = format!("{option} does not apply to this command");
    Error::new(ErrorKind::Usage, message, "remove the option")
}
