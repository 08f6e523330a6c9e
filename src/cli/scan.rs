//! The `scan` command.

use std::process::ExitCode;

use super::console::{Console, get_response_exit_code};
use super::invocation::CliInvocation;
use crate::error::{Error, ErrorKind, Result};
use crate::ops::scan::{ListTodos, ScanRepository, SuggestLayers, UpdateBaseline};
use crate::ops::{Format, Operation, Response};

const SCAN_EXAMPLES: &str = "\
Examples:
  taskpack scan --suggest
  taskpack scan --since main --format github";

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum ScanCommand {
    /// Check the structure against the rules in taskpack.toml, or summarize it if none
    #[command(after_help = SCAN_EXAMPLES)]
    Scan(ScanArgs),
}

#[derive(clap::Args)]
pub struct ScanArgs {
    /// Report only changes and new findings since the merge base with this revision
    #[arg(long, value_name = "REV", conflicts_with = "mode")]
    since: Option<String>,
    /// The output format [default: text]
    #[arg(long, ignore_case = true)]
    format: Option<ScanOutputFormat>,
    /// Summarize the repository's structure even if it has rules
    #[arg(long, conflicts_with = "mode")]
    shape: bool,
    /// Maximum number of tokens of text to print [default: 4000]
    #[arg(long, value_name = "TOKENS", conflicts_with_all = ["suggest", "update_baseline"])]
    budget: Option<usize>,
    /// Print layer rules that the current code satisfies
    #[arg(long, group = "mode")]
    suggest: bool,
    /// List TODO, FIXME and HACK comments
    #[arg(long, group = "mode")]
    todos: bool,
    /// Write the current findings to the baseline, so that only new findings fail
    #[arg(long, group = "mode")]
    update_baseline: bool,
    /// Report the changes to the baseline without writing it
    #[arg(long, requires = "update_baseline")]
    dry_run: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum ScanOutputFormat {
    Text,
    Json,
    Sarif,
    Github,
    Markdown,
}

impl ScanCommand {
    pub fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        let Self::Scan(args) = self;
        let console = &invocation.console;
        let format = args.resolve_format(console.is_json)?;
        let mut context = invocation.open_context()?;
        if format != ScanOutputFormat::Text {
            // The token budget applies only to text output.
            context.format = Format::Json;
        }

        if args.update_baseline {
            let dry_run = invocation.resolve_dry_run(args.dry_run)?;
            return print_text_or_json(console, format, &UpdateBaseline { dry_run }.run(&context)?);
        }
        invocation.reject_write_options()?;
        let ScanArgs { since, shape, budget, .. } = args;
        if args.suggest {
            return print_text_or_json(console, format, &SuggestLayers.run(&context)?);
        }
        if args.todos {
            return print_text_or_json(console, format, &ListTodos { budget }.run(&context)?);
        }

        let response = ScanRepository { since, shape, budget }.run(&context)?;
        let output = match format {
            ScanOutputFormat::Text | ScanOutputFormat::Json => {
                return print_text_or_json(console, format, &response);
            }
            ScanOutputFormat::Sarif => {
                if let Some(warning) = response.format_sarif_warning() {
                    console.print_diagnostic("warning", &warning);
                }
                response.to_sarif()
            }
            ScanOutputFormat::Github => response.to_github_annotations(),
            ScanOutputFormat::Markdown => response.to_markdown(),
        };
        console.write_stdout(&output)?;
        Ok(get_response_exit_code(&response))
    }
}

impl ScanArgs {
    /// Returns the output format, or `ErrorKind::Usage` if `--format` conflicts with another
    /// option. `is_json` is the global `--json` flag.
    fn resolve_format(&self, is_json: bool) -> Result<ScanOutputFormat> {
        use ScanOutputFormat::{Json, Text};

        let format = self.format.unwrap_or(if is_json { Json } else { Text });
        let reports_findings = !(self.suggest || self.todos || self.update_baseline);
        let message = if is_json && format != Json {
            "--json conflicts with a --format other than json"
        } else if !reports_findings && !matches!(format, Text | Json) {
            "--suggest, --todos and --update-baseline support only --format text or json"
        } else if self.budget.is_some() && format != Text {
            "--budget applies only to --format text; other formats are never truncated"
        } else {
            return Ok(format);
        };
        Err(Error::new(ErrorKind::Usage, message, "remove one of the options"))
    }
}

fn print_text_or_json(
    console: &Console,
    format: ScanOutputFormat,
    response: &impl Response,
) -> Result<ExitCode> {
    if format == ScanOutputFormat::Text {
        return console.print_response(response);
    }
    console.write_stdout(&response.render(Format::Json))?;
    Ok(get_response_exit_code(response))
}
