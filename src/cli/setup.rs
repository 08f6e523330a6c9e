//! The commands that integrate taskpack with agents and shells.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::CommandFactory;

use super::CommandLine;
use super::arguments::DryRunArgs;
use super::invocation::CliInvocation;
use crate::error::{Error, Result};
use crate::hooks::HookInvocation;
use crate::install::{InitRequest, InstallScope, UninstallRequest, check_integrations};
use crate::mcp::{self, ToolProfile};
use crate::ops::continuity::RunHealthChecks;
use crate::ops::{Operation, setup as ops};

const INIT_EXAMPLES: &str = "\
Examples:
  taskpack init
  taskpack init claude codex --git-hooks --dry-run";

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum SetupCommand {
    /// Install the MCP server, hooks, skill and instructions for coding agents
    #[command(after_help = INIT_EXAMPLES)]
    Init {
        #[command(flatten)]
        args: InstallArgs,
        /// Also install git hooks for checkpoints, task trailers, indexing and log verification
        #[arg(long, conflicts_with = "global")]
        git_hooks: bool,
    },
    /// Remove the entries that `init` installed; the state is kept
    Uninstall {
        #[command(flatten)]
        args: InstallArgs,
        /// Also permanently delete this repository's state and index
        #[arg(long, conflicts_with_all = ["global", "agents"])]
        purge: bool,
    },
    /// Serve the Model Context Protocol on standard input and output
    Mcp {
        /// The set of tools to expose
        #[arg(long, value_name = "NAME", default_value = "default", ignore_case = true)]
        profile: ToolProfile,
    },
    /// Handle an agent event from standard input, or a git hook; always exits with 0
    Hook {
        /// claude, codex, copilot, cursor, gemini or git
        #[arg(value_name = "AGENT")]
        source: String,
        /// For git: the hook's name and its arguments
        #[arg(value_name = "ARGUMENT")]
        arguments: Vec<String>,
    },
    /// Install, list and remove presets of rules, workflows and skills
    #[command(subcommand)]
    Preset(PresetCommand),
    /// Show each setting and its source
    Config,
    /// Check the index and the state, and test each integration
    Doctor {
        /// Repair the problems that can be repaired automatically
        #[arg(long)]
        fix: bool,
    },
    /// Print a shell completion script
    Completions {
        /// The shell to generate the script for
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Print the man page, or write one for each command to a directory
    Man {
        /// The output directory, such as /usr/local/share/man/man1
        #[arg(value_name = "DIR")]
        output_directory: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
pub struct InstallArgs {
    /// claude, codex, copilot, cursor, gemini or opencode [default: all that are detected]
    #[arg(value_name = "AGENT", value_delimiter = ',')]
    agents: Vec<String>,
    /// Use the home directory, which applies to every repository
    #[arg(long)]
    global: bool,
    /// Report the changes without applying them
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum PresetCommand {
    /// Copy a preset into the repository, replacing one of the same name
    Install {
        /// A directory that contains rules/, workflows/ or skills/
        #[arg(value_name = "DIR")]
        directory: PathBuf,
        /// The name to install it under [default: the directory's name]
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        write: DryRunArgs,
    },
    /// List the installed presets
    List,
    /// Remove a preset
    Remove {
        /// The name that `preset list` shows
        name: String,
        #[command(flatten)]
        write: DryRunArgs,
    },
}

impl SetupCommand {
    pub fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        match self {
            Self::Init { args, git_hooks } => {
                let dry_run = invocation.resolve_dry_run(args.dry_run)?;
                let scope = args.resolve_scope(invocation)?;
                let request = InitRequest { agents: args.agents, git_hooks, dry_run };
                invocation.console.print_response(&request.run(&scope)?)
            }
            Self::Uninstall { args, purge } => {
                let dry_run = invocation.resolve_dry_run(args.dry_run)?;
                let scope = args.resolve_scope(invocation)?;
                let request = UninstallRequest { agents: args.agents, purge, dry_run };
                invocation.console.print_response(&request.run(&scope)?)
            }
            Self::Mcp { profile } => {
                invocation.reject_write_options()?;
                mcp::serve_stdio(invocation.directory.clone(), invocation.caller.clone(), profile)?;
                Ok(ExitCode::SUCCESS)
            }
            Self::Hook { source, arguments } => run_hook(invocation, source, arguments),
            Self::Preset(command) => command.run(invocation),
            Self::Config => invocation.run_query(ops::ShowConfig),
            Self::Doctor { fix } => run_doctor(invocation, fix),
            Self::Completions { shell } => print_completions(invocation, shell),
            Self::Man { output_directory } => {
                generate_man_pages(invocation, output_directory.as_deref())
            }
        }
    }
}

impl PresetCommand {
    fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        match self {
            Self::Install { directory, name, write } => {
                let dry_run = invocation.resolve_dry_run(write.dry_run)?;
                invocation.run_operation(ops::InstallPreset { directory, name, dry_run })
            }
            Self::List => invocation.run_query(ops::ListPresets),
            Self::Remove { name, write } => {
                let dry_run = invocation.resolve_dry_run(write.dry_run)?;
                invocation.run_operation(ops::RemovePreset { name, dry_run })
            }
        }
    }
}

impl InstallArgs {
    fn resolve_scope(&self, invocation: &CliInvocation) -> Result<InstallScope> {
        if self.global {
            return InstallScope::from_home_dir();
        }
        Ok(InstallScope::Repository(invocation.open_context()?.workspace))
    }
}

fn run_hook(
    invocation: &CliInvocation,
    source: String,
    arguments: Vec<String>,
) -> Result<ExitCode> {
    invocation.reject_write_options()?;
    let hook = HookInvocation {
        source,
        arguments,
        directory: invocation.directory.clone(),
        caller: invocation.caller.clone(),
    };
    if let Some(output) = hook.run() {
        // A hook succeeds even if its output cannot be written.
        let _ = invocation.console.write_stdout(&output);
    }
    Ok(ExitCode::SUCCESS)
}

/// Runs the health checks for the index, the store and the integrations. A leading `--dry-run`
/// disables `fix`.
fn run_doctor(invocation: &CliInvocation, fix: bool) -> Result<ExitCode> {
    let dry_run = invocation.resolve_dry_run(false)?;
    let fix = fix && !dry_run;
    let context = invocation.open_context()?;
    let mut response = RunHealthChecks { fix }.run(&context)?;
    response.checks.extend(check_integrations(&context, fix));
    invocation.console.print_response(&response)
}

fn print_completions(invocation: &CliInvocation, shell: clap_complete::Shell) -> Result<ExitCode> {
    invocation.reject_write_options()?;
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut CommandLine::command(), "taskpack", &mut script);
    invocation.console.write_stdout(&String::from_utf8_lossy(&script))?;
    Ok(ExitCode::SUCCESS)
}

/// Writes one man page per command to `output_directory`, or prints the top-level page if
/// `output_directory` is `None`.
fn generate_man_pages(
    invocation: &CliInvocation,
    output_directory: Option<&Path>,
) -> Result<ExitCode> {
    invocation.reject_write_options()?;
    let command = CommandLine::command();
    if let Some(directory) = output_directory {
        fs::create_dir_all(directory).map_err(Error::io(directory))?;
        clap_mangen::generate_to(command, directory).map_err(Error::io(directory))?;
    } else {
        let mut page = Vec::new();
        clap_mangen::Man::new(command).render(&mut page).expect("writing to a Vec cannot fail");
        invocation.console.write_stdout(&String::from_utf8_lossy(&page))?;
    }
    Ok(ExitCode::SUCCESS)
}
