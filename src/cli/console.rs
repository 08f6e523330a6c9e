//! Writes responses, warnings and errors to the standard streams, and determines the exit code.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};

use super::arguments::GlobalArgs;
use crate::error::{Error, ErrorKind, Result};
use crate::ops::{Format, Response};
use crate::redact::mask_secrets;
use crate::text::print;

/// The exit code for a negative result, such as no matches or a rule violation.
const EXIT_NEGATIVE: u8 = 1;
const EXIT_ERROR: u8 = 2;
/// The exit code for a request that conflicts with the state, such as a rejected claim.
pub const EXIT_CONFLICT: u8 = 3;

/// The output settings of the process.
pub struct Console {
    pub is_json: bool,
    pub is_quiet: bool,
    color: ColorChoice,
}

impl Console {
    pub fn new(args: &GlobalArgs) -> Self {
        let color = match args.color {
            clap::ColorChoice::Auto => ColorChoice::Auto,
            clap::ColorChoice::Always => ColorChoice::Always,
            clap::ColorChoice::Never => ColorChoice::Never,
        };
        Self { is_json: args.json, is_quiet: args.quiet, color }
    }

    /// Creates the console for an error in the arguments, from which no [`GlobalArgs`] are known.
    pub fn for_parse_error(is_json: bool) -> Self {
        Self { is_json, is_quiet: false, color: ColorChoice::Auto }
    }

    /// Prints `response` as text or JSON and returns its exit code.
    pub fn print_response(&self, response: &impl Response) -> Result<ExitCode> {
        let output =
            if self.is_json { response.render(Format::Json) } else { response.format_text() };
        self.write_stdout(&output)?;
        Ok(get_response_exit_code(response))
    }

    /// Writes `text` to standard output with secrets masked. A broken pipe is not an error.
    pub fn write_stdout(&self, text: &str) -> Result<()> {
        let text = mask_secrets(text);
        let mut stream = AutoStream::new(io::stdout().lock(), self.color);
        let result = if stream.current_choice() == ColorChoice::Never {
            // `AutoStream` is not used to strip ANSI styles, because it makes one system call per
            // segment.
            io::stdout().write_all(print::strip_styles(&text).as_bytes())
        } else {
            stream.write_all(text.as_bytes())
        };
        ignore_broken_pipe(result.and_then(|()| stream.flush()))
    }

    pub fn print_warning(&self, message: &str) {
        if !self.is_quiet {
            self.print_diagnostic("warning", message);
        }
    }

    /// Prints `error` as text or JSON and returns its exit code.
    pub fn print_error(&self, error: &Error) -> ExitCode {
        if self.is_json {
            return print_json_error(error);
        }
        self.print_diagnostic("error", &error.message);
        self.print_diagnostic("hint", &error.hint);
        get_error_exit_code(error)
    }

    /// Writes `label: message` to standard error. Write errors are ignored.
    pub fn print_diagnostic(&self, label: &str, message: &str) {
        let message = mask_secrets(message);
        let lines: Vec<_> = message.lines().map(print::sanitize_line).collect();
        let label = print::apply_style(print::HEADING, label);
        let mut stream = AutoStream::new(io::stderr().lock(), self.color);
        let _ = writeln!(stream, "{label}: {}", lines.join("\n"));
    }
}

/// Prints `error` as a JSON document on standard output and returns its exit code.
pub fn print_json_error(error: &Error) -> ExitCode {
    let json = serde_json::json!({"schema": 1, "error": error}).to_string();
    let _ = writeln!(io::stdout(), "{}", mask_secrets(&print::escape_json_controls(&json)));
    get_error_exit_code(error)
}

/// Converts the `result` of a write to standard output, and treats a broken pipe as success.
pub fn ignore_broken_pipe(result: io::Result<()>) -> Result<()> {
    match result {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io(Path::new("standard output"))(cause))
        }
        _ => Ok(()),
    }
}

pub fn get_response_exit_code(response: &impl Response) -> ExitCode {
    if response.is_negative() { ExitCode::from(EXIT_NEGATIVE) } else { ExitCode::SUCCESS }
}

fn get_error_exit_code(error: &Error) -> ExitCode {
    ExitCode::from(if error.kind == ErrorKind::Conflict { EXIT_CONFLICT } else { EXIT_ERROR })
}
