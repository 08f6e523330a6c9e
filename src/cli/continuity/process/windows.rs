//! Console events and handles on Windows.

use std::ffi::{OsString, c_void};
use std::fs::File;
use std::io::{self, IsTerminal, PipeReader, Write};
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::ptr::null_mut;
use std::time::{Duration, Instant};
use std::{env, thread};

#[link(name = "kernel32")]
unsafe extern "system" {
    fn PeekNamedPipe(
        pipe: *mut c_void,
        buffer: *mut c_void,
        buffer_size: u32,
        bytes_read: *mut u32,
        bytes_available: *mut u32,
        bytes_left_in_message: *mut u32,
    ) -> i32;
}

/// A no-op signal forwarder, because the console sends Ctrl-C to every attached process.
pub struct SignalForwarder;

impl SignalForwarder {
    pub fn install_handlers(_builder: &mut Command) -> io::Result<Self> {
        Ok(Self)
    }

    pub fn wait_for_child(self, mut child: Child) -> io::Result<(ExitStatus, bool)> {
        Ok((child.wait()?, false))
    }
}

/// Exits the process with the code in `status` if that code exceeds the 8 bits of an `ExitCode`.
pub fn propagate_status(status: ExitStatus) {
    let code = get_exit_code(status);
    if u8::try_from(code).is_err() {
        std::process::exit(code);
    }
}

pub fn get_exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}

pub fn is_broken_pipe(_status: ExitStatus) -> bool {
    false
}

/// Searches `PATH` for `name`, because spawning a batch file such as `npm` requires the file
/// extension.
pub fn resolve_program(name: &OsString) -> OsString {
    if Path::new(name).extension().is_some() {
        return name.clone();
    }
    for directory in env::split_paths(&env::var_os("PATH").unwrap_or_default()) {
        for extension in ["exe", "cmd", "bat"] {
            let path = directory.join(name).with_extension(extension);
            if path.is_file() {
                return path.into();
            }
        }
    }
    name.clone()
}

/// Builds a command that copies lines from standard input to standard output until EOF.
pub fn build_copier() -> Command {
    let mut copier = Command::new("findstr");
    copier.arg("^");
    copier
}

/// Returns an unbuffered handle to `stream`.
pub fn duplicate_stream(stream: impl AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

/// Writes `bytes` to `destination`. Console output uses a standard stream, which converts UTF-8 to
/// UTF-16.
pub fn write_bytes(destination: &mut File, bytes: &[u8]) -> io::Result<usize> {
    if !destination.is_terminal() {
        return destination.write(bytes);
    }
    let text = String::from_utf8_lossy(bytes);
    if io::stderr().is_terminal() {
        io::stderr().write_all(text.as_bytes())?;
    } else {
        io::stdout().write_all(text.as_bytes())?;
        io::stdout().flush()?;
    }
    Ok(bytes.len())
}

pub fn is_same_destination(first: &File, second: &File) -> bool {
    first.is_terminal() && second.is_terminal()
}

/// Returns whether `source` has data or reaches EOF within `timeout`.
pub fn wait_until_readable(source: &PipeReader, timeout: Duration) -> bool {
    let start_time = Instant::now();
    while start_time.elapsed() < timeout {
        let mut byte_count = 0;
        let pipe = source.as_raw_handle();
        // SAFETY: `pipe` is open, and every pointer but the valid `byte_count` is optional.
        let result =
            unsafe { PeekNamedPipe(pipe, null_mut(), 0, null_mut(), &mut byte_count, null_mut()) };
        if result == 0 || byte_count > 0 {
            return true;
        }
        thread::sleep(Duration::from_millis(1));
    }
    false
}

pub fn wait_until_writable(_destination: &File, timeout: Duration) {
    thread::sleep(timeout);
}
