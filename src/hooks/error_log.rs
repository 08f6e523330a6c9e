//! The hook error log, which `doctor` reads. Hooks log errors instead of printing them to the
//! agent.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::resolve_worktree_file;
use crate::error::{Error, Result};
use crate::redact::redact_secrets;
use crate::text::{self, print};
use crate::workspace::{Workspace, confined_fs};

/// The maximum log size. A larger log file is deleted before the next write.
const MAX_LOG_BYTES: u64 = 64 << 10;
const MAX_MESSAGE_CHARS: usize = 300;

pub fn resolve_log_path(workspace: &Workspace) -> Result<PathBuf> {
    resolve_worktree_file(workspace, "hooks.log")
}

/// Appends the redacted and truncated `message`, with a timestamp, to the log of `workspace`.
pub fn append_message(workspace: &Workspace, message: &str) -> Result<()> {
    let redacted = redact_secrets(message);
    let sanitized = print::sanitize_line(&redacted);
    let truncated = print::truncate_chars(&sanitized, MAX_MESSAGE_CHARS);
    let path = resolve_log_path(workspace)?;
    append_line(&path, &format!("{:.0} {truncated}\n", Timestamp::now())).map_err(Error::io(&path))
}

fn append_line(path: &Path, line: &str) -> io::Result<()> {
    if let Some(directory) = path.parent() {
        fs::create_dir_all(directory)?;
    }
    if path.metadata().is_ok_and(|metadata| metadata.len() > MAX_LOG_BYTES) {
        fs::remove_file(path)?;
    }
    File::options().append(true).create(true).open(path)?.write_all(line.as_bytes())
}

/// Returns the messages in the log at `path` that were written at or after `start_time`, oldest
/// first.
pub fn read_messages_since(path: &Path, start_time: Timestamp) -> Vec<String> {
    let Ok(Some(bytes)) = confined_fs::read_file(path, 2 * MAX_LOG_BYTES) else {
        return Vec::new();
    };
    let mut messages = Vec::new();
    for line in text::decode_text(&bytes).lines() {
        if let Some((timestamp, message)) = line.split_once(' ')
            && timestamp.parse::<Timestamp>().is_ok_and(|time| time >= start_time)
        {
            messages.push(message.to_owned());
        }
    }
    messages
}
