//! The command line: parses arguments into requests, and prints their responses.
//!
//! Each command group sets `defer = true`, so that clap builds only the arguments of the invoked
//! command. A doc comment on an argument struct would then replace the command's description, so
//! argument structs have plain comments.

mod arguments;
mod code;
mod console;
mod continuity;
mod graph;
mod grep;
mod help;
mod invocation;
mod logging;
mod progress;
#[cfg(test)]
mod reference;
mod scan;
mod setup;
mod suggestions;
mod team;
mod transfer;

use std::env;
use std::fmt::Display;
use std::path::Path;
use std::process::ExitCode;

use clap::error::ErrorKind as ClapErrorKind;
use clap::{CommandFactory, Parser};

use self::arguments::{GlobalArgs, WriteArgs};
use self::console::Console;
use self::invocation::CliInvocation;
use crate::error::{Error, ErrorKind, Result};
use crate::hooks;

const EXAMPLES: &str = "\
Examples:
  taskpack prepare \"login fails after a password reset\"
  taskpack search parse_header --kind function
  taskpack show Session.refresh src/auth.py:120-160 --source
  taskpack grep -w retry_limit
  taskpack refs Session.refresh
  taskpack impact --since main --tests
  taskpack resume --task \"fix the login\"
  taskpack run -- pytest

Run `taskpack help COMMAND` for a command's options. Set TASKPACK_LOG=debug to log each phase.";

/// Tells coding agents and people where to look in a repository, and what is already known.
#[derive(Parser)]
#[command(name = "taskpack", version, max_term_width = 100, after_help = EXAMPLES)]
struct CommandLine {
    #[command(subcommand)]
    command: TopLevelCommand,
    #[command(flatten)]
    write_args: WriteArgs,
    #[command(flatten)]
    global_args: GlobalArgs,
}

#[derive(clap::Subcommand)]
enum TopLevelCommand {
    #[command(flatten)]
    Code(code::CodeCommand),
    #[command(flatten)]
    Graph(graph::GraphCommand),
    #[command(flatten)]
    Scan(scan::ScanCommand),
    #[command(flatten)]
    Continuity(continuity::ContinuityCommand),
    #[command(flatten)]
    Collaboration(team::CollaborationCommand),
    #[command(flatten)]
    Transfer(transfer::TransferCommand),
    #[command(flatten)]
    Setup(setup::SetupCommand),
}

impl TopLevelCommand {
    fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        match self {
            Self::Code(command) => command.run(invocation),
            Self::Graph(command) => command.run(invocation),
            Self::Scan(command) => command.run(invocation),
            Self::Continuity(command) => command.run(invocation),
            Self::Collaboration(command) => command.run(invocation),
            Self::Transfer(command) => command.run(invocation),
            Self::Setup(command) => command.run(invocation),
        }
    }
}

/// Runs the command in the process's arguments and returns its exit code.
pub fn main() -> ExitCode {
    let command_line = match CommandLine::try_parse() {
        Ok(command_line) => command_line,
        Err(error) => return handle_parse_error(&error),
    };
    let invocation = CliInvocation::new(command_line.global_args, command_line.write_args);
    logging::init_logging(&invocation.console);

    let _span = tracing::info_span!("command").entered();
    match command_line.command.run(&invocation) {
        Ok(exit_code) => exit_code,
        Err(error) if is_hook_command() => log_hook_error(&error),
        Err(error) => invocation.console.print_error(&error),
    }
}

/// Prints the help, the version or a usage error, all of which clap reports as an `error`.
fn handle_parse_error(error: &clap::Error) -> ExitCode {
    if error.use_stderr() && is_hook_command() {
        return log_hook_error(error);
    }
    if let Some(error) = suggestions::build_unknown_command_error(error) {
        let console = Console::for_parse_error(is_json_requested());
        return console.print_error(&error);
    }
    if error.use_stderr() && is_json_requested() {
        let text = error.to_string();
        let first_paragraph = text.split("\n\n").next().unwrap_or_default();
        let message = first_paragraph.trim_start_matches("error: ");
        return console::print_json_error(&Error::new(ErrorKind::Usage, message, "see --help"));
    }

    // Grouped help is built lazily, so that it does not add to the startup time of other commands.
    let is_help = matches!(
        error.kind(),
        ClapErrorKind::DisplayHelp | ClapErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
    );
    if is_help && let Err(help) = help::build_grouped_help_command().try_get_matches() {
        help.exit();
    }
    error.exit()
}

/// Returns `true` if the first command name in the process arguments is `hook`, even if the
/// arguments fail to parse.
fn is_hook_command() -> bool {
    let definition = CommandLine::command();
    let command_name =
        env::args_os().skip(1).find(|argument| definition.find_subcommand(argument).is_some());
    command_name.is_some_and(|name| name == "hook")
}

/// Returns `true` if `--json` precedes any `--` in the process arguments, even if the arguments
/// fail to parse.
fn is_json_requested() -> bool {
    env::args_os().take_while(|argument| argument != "--").any(|argument| argument == "--json")
}

/// Logs `error` and returns success. Clients treat a hook's exit code 2 as an instruction to discard
/// the prompt or block the tool call.
fn log_hook_error(error: &dyn Display) -> ExitCode {
    hooks::log_error(Path::new("."), error.to_string().lines().next().unwrap_or_default());
    ExitCode::SUCCESS
}
