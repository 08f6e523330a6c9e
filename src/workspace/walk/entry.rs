//! The entries that a walk of the working tree produces and that the index manifest stores.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::workspace::fingerprint::StatFingerprint;
use crate::workspace::repositories::RepositoryKind;

/// The reason for excluding a non-ignored path from the index.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SkipReason {
    /// The file is not text.
    Binary,
    /// The file is minified code, or data on a few very long lines.
    Minified,
    /// The file is larger than `index.max_file_size`.
    TooLarge,
    /// The file contains credentials.
    Credentials,
    /// `index.include` or `index.exclude` excludes the path.
    Excluded,
    /// The path is a symbolic link, a socket or a device.
    NotRegular,
    /// The directory is a second worktree of an indexed repository, or a checkout whose git
    /// directory is missing.
    NestedCheckout,
    /// The directory is an untracked virtual environment, package installation or build cache.
    Installed,
    /// The path cannot be read, or its name is not valid Unicode.
    Unreadable,
}

impl Display for SkipReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The type of a [`WalkEntry`], with the data that a later walk needs to revalidate it.
#[derive(Clone, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub enum WalkEntryKind {
    /// A regular file to index.
    File { size: u64 },
    Directory {
        /// The hash of the ignore rules that the directory inherited.
        rules_hash: u64,
        /// The hash of the names and types of the directory's children.
        children_hash: u64,
    },
    /// A `.gitignore` file, tracked as an input of the walk. A change to the file invalidates the
    /// walk result.
    IgnoreFile,
    /// The files outside the tree that determine the ignore rules of one repository, or of a
    /// non-git directory if `repository_kind` is `None`. The entry's fingerprint combines the
    /// fingerprints of the absolute `paths`.
    GitInputs { repository_kind: Option<RepositoryKind>, paths: Vec<String> },
    /// A path that is not indexed.
    Skipped(SkipReason),
}

/// One path that a walk visited.
#[derive(Clone, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct WalkEntry {
    /// The path relative to the workspace root, or an empty string for the root.
    pub path: String,
    /// The fingerprint of the path, or `None` if a change to the path cannot affect the index.
    pub fingerprint: Option<StatFingerprint>,
    pub kind: WalkEntryKind,
}

/// The result of a walk, in no particular order.
#[derive(Default)]
pub struct WalkOutput {
    pub entries: Vec<WalkEntry>,
    /// The directories that were not traversed because their cached entries are still valid.
    pub unchanged_directories: Vec<String>,
}

impl WalkOutput {
    /// Returns the concatenation of this output and `other`.
    pub(super) fn merge_with(mut self, mut other: Self) -> Self {
        self.entries.append(&mut other.entries);
        self.unchanged_directories.append(&mut other.unchanged_directories);
        self
    }
}

impl From<WalkEntry> for WalkOutput {
    fn from(entry: WalkEntry) -> Self {
        Self { entries: vec![entry], unchanged_directories: Vec::new() }
    }
}
