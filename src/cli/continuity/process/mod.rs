//! Runs a command transparently: its input, output, signals and exit status pass through, and the
//! caller receives a copy of the output.

mod relay;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::{OnceLock, mpsc};
use std::time::Instant;
use std::{io, thread};

use self::relay::OutputRelay;
#[cfg(unix)]
use self::unix as system;
#[cfg(windows)]
use self::windows as system;

/// The exit status of a command, and any error in relaying its output.
pub struct ProcessOutcome {
    /// The exit code as a shell reports it: 128 plus the signal's number after a fatal signal.
    pub code: i32,
    /// Whether a signal or a closed output stream terminated the command. Such an exit does not
    /// indicate a defect in the code.
    pub was_stopped: bool,
    /// The error, other than a broken pipe, that prevented output from being written.
    pub output_error: Option<io::Error>,
    status: ExitStatus,
}

impl ProcessOutcome {
    /// Returns the command's exit code, or 1 if the command succeeded and `output_error` is set.
    pub fn get_exit_code(&self) -> i32 {
        let is_otherwise_successful = self.code == 0 || system::is_broken_pipe(self.status);
        if self.output_error.is_some() && is_otherwise_successful { 1 } else { self.code }
    }

    /// Re-raises the signal that killed the command, so that a calling shell aborts its script.
    /// Returns the exit code if the command exited normally.
    pub fn propagate_status(self) -> ExitCode {
        let exit_code = self.get_exit_code();
        if exit_code == self.code {
            system::propagate_status(self.status);
        }
        ExitCode::from(u8::try_from(exit_code).unwrap_or(1))
    }
}

/// Runs `command` in `directory` and calls `on_output` with complete output lines. If `to_stderr`
/// is set, the command's standard output is redirected to standard error.
pub fn run_command(
    command: &[OsString],
    directory: &Path,
    to_stderr: bool,
    mut on_output: impl FnMut(&[u8]),
) -> io::Result<ProcessOutcome> {
    let mut builder = Command::new(system::resolve_program(&command[0]));
    builder.args(&command[1..]).current_dir(directory);
    let relays = connect_output(&mut builder, to_stderr)?;
    let forwarder = system::SignalForwarder::install_handlers(&mut builder)?;
    let child = builder.spawn()?;
    // `builder` owns the write ends of the pipes, and must be dropped for the readers to reach EOF.
    drop(builder);

    let exit_time = &OnceLock::new();
    let (sender, receiver) = mpsc::sync_channel(2);
    thread::scope(|scope| {
        let waiter = scope.spawn(move || {
            let result = forwarder.wait_for_child(child);
            exit_time.get_or_init(Instant::now);
            result
        });
        let mut relay_threads = Vec::new();
        for relay in relays {
            let sender = sender.clone();
            relay_threads.push(scope.spawn(move || relay.copy_output(exit_time, &sender)));
        }
        drop(sender);
        for lines in receiver {
            on_output(&lines);
        }

        let mut errors = Vec::new();
        for thread in relay_threads {
            errors.extend(thread.join().expect("a relay does not panic").err());
        }
        let (status, was_signaled) = waiter.join().expect("the waiter does not panic")?;
        let code = system::get_exit_code(status);
        let was_stopped = was_signaled || (code != 0 && !errors.is_empty());
        let output_error =
            errors.into_iter().find(|error| error.kind() != io::ErrorKind::BrokenPipe);
        Ok(ProcessOutcome { code, was_stopped, output_error, status })
    })
}

/// Connects the output of `builder` to pipes. Streams with one destination share a pipe, which
/// preserves the order of their writes.
fn connect_output(builder: &mut Command, to_stderr: bool) -> io::Result<Vec<OutputRelay>> {
    let stdout = system::duplicate_stream(io::stdout())?;
    let stderr = system::duplicate_stream(io::stderr())?;
    let (source, writer) = io::pipe()?;
    if to_stderr || system::is_same_destination(&stdout, &stderr) {
        builder.stdout(writer.try_clone()?).stderr(writer);
        let destination = if to_stderr { stderr } else { stdout };
        return Ok(vec![OutputRelay { source, destination }]);
    }
    let (stderr_source, stderr_writer) = io::pipe()?;
    builder.stdout(writer).stderr(stderr_writer);
    Ok(vec![
        OutputRelay { source, destination: stdout },
        OutputRelay { source: stderr_source, destination: stderr },
    ])
}
