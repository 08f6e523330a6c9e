//! Copies one output pipe of a command to its destination.

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, Read};
use std::process::Stdio;
use std::sync::OnceLock;
use std::sync::mpsc::SyncSender;
use std::time::{Duration, Instant};

use super::system;

/// The duration for which output is recorded after the command exits, if a descendant process keeps
/// the pipe open.
const GRACE_PERIOD: Duration = Duration::from_millis(300);
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The read buffer size. It equals the maximum pipe capacity, so one read drains a pipe.
const BUFFER_BYTES: usize = 1 << 20;
const MAX_LINE_BYTES: usize = 64 << 10;

/// An output pipe of a command, and its destination stream.
pub struct OutputRelay {
    pub source: PipeReader,
    pub destination: File,
}

impl OutputRelay {
    /// Copies the output until EOF or shortly after `exit_time`, and sends complete lines to
    /// `sender`. An error closes the pipe, so that the command's next write fails too.
    pub fn copy_output(
        mut self,
        exit_time: &OnceLock<Instant>,
        sender: &SyncSender<Vec<u8>>,
    ) -> io::Result<()> {
        let mut buffer = vec![0; BUFFER_BYTES];
        let mut pending = Vec::new();
        let mut is_drained = false;
        let result = loop {
            let is_grace_period_over =
                exit_time.get().is_some_and(|time| time.elapsed() > GRACE_PERIOD);
            let is_readable = system::wait_until_readable(&self.source, POLL_INTERVAL);
            if is_grace_period_over && (!is_readable || is_drained) {
                break self.detach_pipe();
            }
            if !is_readable {
                continue;
            }
            let byte_count = match self.source.read(&mut buffer) {
                Ok(0) => break Ok(()),
                Ok(byte_count) => byte_count,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => break Err(error),
            };
            // Any output after this read comes from a descendant process.
            is_drained = is_grace_period_over;
            pending.extend(&buffer[..byte_count]);
            if let Err(error) = self.write_all_bytes(&buffer[..byte_count]) {
                break Err(error);
            }
            let _ = sender.send(take_complete_lines(&mut pending));
        };
        if !pending.is_empty() {
            pending.push(b'\n');
            let _ = sender.send(pending);
        }
        result
    }

    /// Writes all of `bytes` to the destination, retrying if a non-blocking write would block.
    fn write_all_bytes(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match system::write_bytes(&mut self.destination, bytes) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(byte_count) => bytes = &bytes[byte_count..],
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    system::wait_until_writable(&self.destination, POLL_INTERVAL);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Passes the pipe to a detached copier process that exits at EOF. Without a reader, a
    /// background process would receive SIGPIPE on its next write.
    fn detach_pipe(self) -> io::Result<()> {
        let mut copier = system::build_copier();
        copier.stdin(self.source).stdout(self.destination).stderr(Stdio::null());
        copier.current_dir(std::path::MAIN_SEPARATOR_STR).spawn().map(drop).map_err(|cause| {
            io::Error::other(format!("cannot start a reader for a background process: {cause}"))
        })
    }
}

/// Removes and returns the complete lines of `pending`, so that two streams interleave only at line
/// boundaries.
fn take_complete_lines(pending: &mut Vec<u8>) -> Vec<u8> {
    let end = memchr::memrchr(b'\n', pending).map_or(0, |index| index + 1);
    let end = if pending.len() - end > MAX_LINE_BYTES { pending.len() } else { end };
    pending.drain(..end).collect()
}
