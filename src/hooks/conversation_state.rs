//! Per-conversation flags that prevent a hook from injecting or recording anything twice.
//!
//! The state is a small JSON file that maps the hash of each flag to its expiry time. If the file is
//! lost, the only consequence is a repeated injection.

use std::collections::BTreeMap;
use std::fs::{self, DirEntry, File};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use super::{open_or_create_file, resolve_worktree_file};
use crate::context::Context;
use crate::error::Result;

/// The time for which a second delivery of an event is treated as a duplicate.
const DUPLICATE_EVENT_TTL: Duration = Duration::from_secs(10);
const THROTTLE_INTERVAL: Duration = Duration::from_mins(5);
const PENDING_WORK_TTL: Duration = Duration::from_hours(12);
/// The retention period for a conversation's state, within which the conversation is likely to be
/// resumed.
const CONVERSATION_TTL: Duration = Duration::from_hours(30 * 24);

/// A per-conversation flag that expires after a fixed TTL.
pub enum HookFlag<'a> {
    /// This text has been injected into the agent's context.
    Injected(&'a str),
    /// The tool call with this id has been handled.
    ToolCallHandled(&'a str),
    /// The agent's context was recently cleared or compacted.
    ContextReset,
    /// A pre-compaction event was received, and no brief has been injected since that event.
    CompactionPending,
    /// Files have been edited since the last checkpoint.
    UnsavedEdits,
    CommandExecuted,
    ConversationEnded,
    /// The action has run within [`THROTTLE_INTERVAL`].
    Throttled(ThrottledAction),
}

/// An action that runs at most once per [`THROTTLE_INTERVAL`].
pub enum ThrottledAction {
    EditCheckpoint,
    CompactionCheckpoint,
    RepeatBrief,
}

impl HookFlag<'_> {
    fn get_ttl(&self) -> Duration {
        match self {
            Self::ToolCallHandled(_) | Self::ContextReset => DUPLICATE_EVENT_TTL,
            Self::Throttled(_) => THROTTLE_INTERVAL,
            Self::CompactionPending | Self::UnsavedEdits | Self::CommandExecuted => {
                PENDING_WORK_TTL
            }
            Self::Injected(_) | Self::ConversationEnded => CONVERSATION_TTL,
        }
    }

    /// Computes the flag's key in the state file. The hashed names are part of the file format.
    fn compute_key(&self) -> u64 {
        let name = match self {
            Self::Injected(text) | Self::ToolCallHandled(text) => text,
            Self::ContextReset => "Blank",
            Self::CompactionPending => "Compacted",
            Self::UnsavedEdits => "Edited",
            Self::CommandExecuted => "Ran",
            Self::ConversationEnded => "Ended",
            Self::Throttled(ThrottledAction::EditCheckpoint) => "lately SaveEdits",
            Self::Throttled(ThrottledAction::CompactionCheckpoint) => "lately SaveForCompaction",
            Self::Throttled(ThrottledAction::RepeatBrief) => "lately BriefAgain",
        };
        xxh3_64(name.as_bytes())
    }
}

/// The state file of one conversation.
pub struct ConversationState {
    path: PathBuf,
    now: Timestamp,
}

impl ConversationState {
    /// Locates the state file for the agent and session of the caller in `context`.
    pub fn from_context(context: &Context) -> Result<Self> {
        let identity = format!("{:?} {:?}", context.caller.agent, context.caller.session);
        let name = format!("conversations/{:016x}", xxh3_64(identity.as_bytes()));
        Ok(Self { path: resolve_worktree_file(&context.workspace, &name)?, now: context.now })
    }

    /// Runs `update` on the flags under a file lock, because a client may run two copies of a hook
    /// concurrently. I/O errors are ignored, so that a read-only checkout still gets a brief.
    pub fn update_flags<T>(&self, update: impl FnOnce(&mut HookFlags) -> T) -> T {
        let mut old_bytes = Vec::new();
        let locked_file = self.lock_and_read_file(&mut old_bytes);
        let mut flags = HookFlags::parse(&old_bytes, self.now);
        let result = update(&mut flags);

        let new_bytes = serde_json::to_vec(&flags.expiry_times).expect("integers are serializable");
        if new_bytes != old_bytes
            && let Err(error) = locked_file.and_then(|file| replace_file_content(file, &new_bytes))
        {
            tracing::debug!(%error, "cannot save the conversation state");
        }
        result
    }

    fn lock_and_read_file(&self, buffer: &mut Vec<u8>) -> io::Result<File> {
        let mut file = open_or_create_file(&self.path)?;
        file.lock()?;
        file.read_to_end(buffer)?;
        Ok(file)
    }

    /// Returns `true` if `flag` is set. Does not create or modify the file.
    pub fn has_flag(&self, flag: HookFlag) -> bool {
        let bytes = fs::read(&self.path).unwrap_or_default();
        HookFlags::parse(&bytes, self.now).expiry_times.contains_key(&flag.compute_key())
    }

    /// Removes the state files of all conversations that are idle for [`CONVERSATION_TTL`].
    pub fn remove_expired_files(&self) {
        let Some(Ok(entries)) = self.path.parent().map(fs::read_dir) else { return };
        for entry in entries.flatten() {
            if get_file_age(&entry).is_some_and(|age| age > CONVERSATION_TTL) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

fn replace_file_content(mut file: File, bytes: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)
}

fn get_file_age(entry: &DirEntry) -> Option<Duration> {
    entry.metadata().ok()?.modified().ok()?.elapsed().ok()
}

/// The set of unexpired flags. Times are in seconds since the Unix epoch.
pub struct HookFlags {
    expiry_times: BTreeMap<u64, i64>,
    now: i64,
}

impl HookFlags {
    /// Parses the `bytes` of a state file. A corrupt file is treated as empty.
    fn parse(bytes: &[u8], now: Timestamp) -> Self {
        let now = now.as_second();
        let mut expiry_times: BTreeMap<_, _> = serde_json::from_slice(bytes).unwrap_or_default();
        expiry_times.retain(|_, expiry_time| *expiry_time > now);
        Self { expiry_times, now }
    }

    /// Sets `flag`. Returns `false` without changing the expiry time if `flag` was already set.
    pub fn insert(&mut self, flag: HookFlag) -> bool {
        let previous_count = self.expiry_times.len();
        let expiry_time = self.now + flag.get_ttl().as_secs() as i64;
        self.expiry_times.entry(flag.compute_key()).or_insert(expiry_time);
        self.expiry_times.len() > previous_count
    }

    /// Clears `flag`. Returns `true` if `flag` was set.
    pub fn remove_flag(&mut self, flag: HookFlag) -> bool {
        self.expiry_times.remove(&flag.compute_key()).is_some()
    }

    /// Clears all [`HookFlag::Injected`] flags. Keys are hashes, so these flags are identified by
    /// an expiry time beyond [`PENDING_WORK_TTL`].
    pub fn clear_injected_flags(&mut self) {
        let threshold = self.now + PENDING_WORK_TTL.as_secs() as i64;
        self.expiry_times.retain(|_, expiry_time| *expiry_time <= threshold);
    }
}
