//! The `run` command, which runs a program and records its result.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use super::process::{self, ProcessOutcome};
use crate::cli::console::Console;
use crate::cli::invocation::CliInvocation;
use crate::error::{Error, ErrorKind, Result};
use crate::ops::continuity::{RecordRunResponse, RunRecorder, WriteOptions};
use crate::ops::{Context, Format, Response};

// The exit codes that a POSIX shell uses.
const EXIT_NOT_EXECUTABLE: u8 = 126;
const EXIT_NOT_FOUND: u8 = 127;
const EXIT_INTERRUPTED: i32 = 130;

/// Runs `command` and returns its exit code, even if the run cannot be recorded. Standard output
/// carries the command's output or, with `--json`, only the response.
pub fn run_and_record(
    invocation: &CliInvocation,
    command: &[OsString],
    options: WriteOptions,
) -> Result<ExitCode> {
    let console = &invocation.console;
    let arguments: Vec<String> =
        command.iter().map(|argument| argument.to_string_lossy().into_owned()).collect();
    let program = &arguments[0];
    let mut recording = match invocation.open_context() {
        Ok(context) => Ok((RunRecorder::new(&context, &arguments, options), context)),
        Err(error) if invocation.directory.is_dir() => Err(error),
        Err(error) => return Err(error),
    };

    let result = process::run_command(command, &invocation.directory, console.is_json, |lines| {
        if let Ok((recorder, _)) = &mut recording {
            recorder.feed_output(lines);
        }
    });
    let outcome = match result {
        Ok(outcome) => outcome,
        Err(cause) => return Ok(report_spawn_error(console, program, cause)),
    };
    if let Some(cause) = &outcome.output_error {
        // `print_error` would print a second JSON document.
        let _ = writeln!(io::stderr(), "error: cannot write the output of {program}: {cause}");
    }

    let recorded = recording.and_then(|(recorder, context)| save_run(recorder, context, &outcome));
    let mut response = recorded.unwrap_or_else(|error| {
        let warning = format!("this run was not recorded: {}; {}", error.message, error.hint);
        console.print_warning(&warning);
        RecordRunResponse::from_error(error)
    });
    response.exit_code = outcome.get_exit_code();
    if console.is_json {
        let _ = console.print_response(&response)?;
    } else if !console.is_quiet {
        let _ = io::stderr().write_all(response.render(Format::Text).as_bytes());
    }
    let _ = io::stdout().flush();
    Ok(outcome.propagate_status())
}

/// Records `outcome` with the time at which the command finished.
fn save_run(
    recorder: RunRecorder,
    mut context: Context,
    outcome: &ProcessOutcome,
) -> Result<RecordRunResponse> {
    context.now = jiff::Timestamp::now();
    recorder.finish_recording(
        &context,
        if outcome.was_stopped { EXIT_INTERRUPTED } else { outcome.code },
    )
}

/// Prints the `cause` of the failure to spawn `program`, and returns the corresponding POSIX shell
/// exit code.
fn report_spawn_error(console: &Console, program: &str, cause: io::Error) -> ExitCode {
    let is_missing = cause.kind() == io::ErrorKind::NotFound;
    let message = format!("cannot run {program}: {cause}");
    let hint = "check the program name; for shell syntax, use `taskpack run -- sh -c LINE`";
    let _ = console.print_error(&Error::new(ErrorKind::Io, message, hint).with_source(cause));
    ExitCode::from(if is_missing { EXIT_NOT_FOUND } else { EXIT_NOT_EXECUTABLE })
}
