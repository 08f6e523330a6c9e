//! Signals and file descriptors on Unix.

use std::collections::BTreeSet;
use std::ffi::{OsString, c_int, c_short};
use std::fs::File;
use std::io::{self, PipeReader, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{mem, ptr, thread};

use libc::{SIG_DFL, SIG_IGN, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use rustix::process::{self, Pid, Resource, Rlimit, Signal};
use signal_hook::iterator::Signals;

const STOP_SIGNALS: [c_int; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];
const FORWARDED_SIGNALS: [c_int; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];

/// Ensures that each signal sent to this process reaches the child process exactly once.
pub struct SignalForwarder {
    signals: Signals,
    /// The signals that were ignored when this process started, as under `nohup`.
    ignored_signals: Vec<c_int>,
    /// An idle process in the same process group. A signal that kills the sentinel was sent to the
    /// whole group and has already reached the child, which a signal handler cannot detect.
    sentinel: Option<Child>,
}

impl SignalForwarder {
    /// Installs the signal handlers, and configures `builder` to restore the original signal
    /// dispositions in the child.
    pub fn install_handlers(builder: &mut Command) -> io::Result<Self> {
        let mut ignored_signals = Vec::from(FORWARDED_SIGNALS);
        ignored_signals.push(libc::SIGCHLD);
        ignored_signals.retain(|&signal| is_signal_ignored(signal));
        // While SIGCHLD is ignored, the kernel discards exit statuses.
        set_signal_ignored(libc::SIGCHLD, false);
        let inherited = ignored_signals.clone();
        let prepare_child = move || {
            for signal in FORWARDED_SIGNALS.into_iter().chain([libc::SIGCHLD]) {
                set_signal_ignored(signal, inherited.contains(&signal));
            }
            // SIGKILL cannot be forwarded.
            #[cfg(target_os = "linux")]
            let _ = process::set_parent_process_death_signal(Some(Signal::KILL));
            Ok(())
        };
        // SAFETY: the closure makes only async-signal-safe system calls, and does not allocate.
        unsafe { builder.pre_exec(prepare_child) };
        let signals = Signals::new(FORWARDED_SIGNALS)?;
        Ok(Self { signals, ignored_signals, sentinel: spawn_sentinel() })
    }

    /// Forwards signals until `child` exits, then restores the signal dispositions. Returns the
    /// exit status, and whether `child` received one of `STOP_SIGNALS`.
    pub fn wait_for_child(mut self, mut child: Child) -> io::Result<(ExitStatus, bool)> {
        let handle = self.signals.handle();
        let ignored_signals = self.ignored_signals.clone();
        let child_id = Pid::from_child(&child);
        let forwarder = thread::spawn(move || self.forward_signals(child_id));
        let status = child.wait();
        for signal in FORWARDED_SIGNALS {
            set_signal_ignored(signal, ignored_signals.contains(&signal));
        }
        handle.close();
        let was_signaled = forwarder.join().expect("the forwarder does not panic");
        let status = status?;
        let was_stopped = status.signal().is_some_and(|signal| STOP_SIGNALS.contains(&signal));
        Ok((status, was_signaled || was_stopped))
    }

    fn forward_signals(&mut self, child_id: Pid) -> bool {
        let mut was_signaled = false;
        // Handlers run on any thread, so a later signal can be reported before the signal that
        // killed the sentinel.
        let mut group_signals = BTreeSet::new();
        for signal in &mut self.signals {
            was_signaled |=
                STOP_SIGNALS.contains(&signal) && !self.ignored_signals.contains(&signal);
            let sentinel = mem::replace(&mut self.sentinel, spawn_sentinel());
            group_signals.extend(stop_sentinel(sentinel));
            let was_sent_to_group = group_signals.remove(&signal);
            let is_child_in_group = process::getpgid(Some(child_id)) == Ok(process::getpgrp());
            if !(was_sent_to_group && is_child_in_group)
                && let Some(signal) = Signal::from_named_raw(signal)
            {
                // `kill` fails only if the child has exited or belongs to another user.
                let _ = process::kill_process(child_id, signal);
            }
        }
        stop_sentinel(self.sentinel.take());
        was_signaled
    }
}

/// Spawns the sentinel process. Returns `None` on failure, in which case every signal is forwarded.
fn spawn_sentinel() -> Option<Child> {
    let mut sentinel = Command::new("cat");
    sentinel.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    // SAFETY: `disable_core_dumps` only calls `setrlimit`, and neither allocates nor locks, so it
    // is safe between `fork` and `exec`.
    unsafe { sentinel.pre_exec(disable_core_dumps) };
    sentinel.spawn().ok()
}

/// Closes the standard input of `sentinel`, and returns the signal that killed the process, if any.
fn stop_sentinel(sentinel: Option<Child>) -> Option<c_int> {
    sentinel?.wait().ok()?.signal()
}

fn disable_core_dumps() -> io::Result<()> {
    Ok(process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?)
}

fn is_signal_ignored(signal: c_int) -> bool {
    // SAFETY: all zeroes are a valid `sigaction`, and a null action only queries the current one.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == SIG_IGN
    }
}

/// Sets the disposition of `signal` to `SIG_IGN` if `is_ignored` is set, and otherwise to
/// `SIG_DFL`.
fn set_signal_ignored(signal: c_int, is_ignored: bool) {
    // SAFETY: neither disposition runs any code.
    unsafe { libc::signal(signal, if is_ignored { SIG_IGN } else { SIG_DFL }) };
}

/// Re-raises the terminating signal in `status`. Does nothing for a normal exit.
pub fn propagate_status(status: ExitStatus) {
    let Some(signal) = status.signal() else { return };
    // A core dump of this process would overwrite the core dump of the child.
    let _ = disable_core_dumps();
    set_signal_ignored(signal, false);
    // SAFETY: `raise` has no preconditions.
    unsafe { libc::raise(signal) };
}

pub fn get_exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))
}

pub fn is_broken_pipe(status: ExitStatus) -> bool {
    status.signal() == Some(libc::SIGPIPE)
}

pub fn resolve_program(name: &OsString) -> OsString {
    name.clone()
}

/// Builds a command that copies standard input to standard output until EOF, and ignores the
/// forwarded signals.
pub fn build_copier() -> Command {
    let mut copier = Command::new("cat");
    let ignore_signals = || {
        for signal in FORWARDED_SIGNALS {
            set_signal_ignored(signal, true);
        }
        Ok(())
    };
    // SAFETY: the closure makes only async-signal-safe system calls.
    unsafe { copier.pre_exec(ignore_signals) };
    copier
}

/// Returns an unbuffered handle to `stream`.
pub fn duplicate_stream(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

pub fn write_bytes(destination: &mut File, bytes: &[u8]) -> io::Result<usize> {
    destination.write(bytes)
}

pub fn is_same_destination(first: &File, second: &File) -> bool {
    let (Ok(first), Ok(second)) = (first.metadata(), second.metadata()) else { return false };
    first.dev() == second.dev() && first.ino() == second.ino()
}

/// Returns whether `source` has data or reaches EOF within `timeout`.
pub fn wait_until_readable(source: &PipeReader, timeout: Duration) -> bool {
    poll_descriptor(source, libc::POLLIN, timeout)
}

pub fn wait_until_writable(destination: &File, timeout: Duration) {
    poll_descriptor(destination, libc::POLLOUT, timeout);
}

fn poll_descriptor(descriptor: &impl AsRawFd, events: c_short, timeout: Duration) -> bool {
    let mut request = libc::pollfd { fd: descriptor.as_raw_fd(), events, revents: 0 };
    // SAFETY: `request` is one valid `pollfd`.
    unsafe { libc::poll(&mut request, 1, timeout.as_millis() as c_int) > 0 }
}
