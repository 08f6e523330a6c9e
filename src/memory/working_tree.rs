//! Captures the state of the working tree as commits, content hashes and stat fingerprints.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::{self, Debug};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::anchor::{OutlineCache, read_source};
use super::hash::hash_redacted_code;
use crate::error::{Error, Result};
use crate::git::CommitId;
use crate::redact::redact_secrets;
use crate::repo_path::{RepoPath, RepoPathBuf};
use crate::store::{AttachmentKind, RecordId, Store};
use crate::workspace::credentials::is_credential_file;
use crate::workspace::fingerprint::{DirectoryHandle, StatFingerprint};
use crate::workspace::repositories::{WorkspaceRepository, find_repository};
use crate::workspace::status::DirtyFile;
use crate::workspace::walk::{TreeWalker, WalkEntryKind};
use crate::workspace::{STATE_DIRECTORY, Workspace};

/// The maximum number of dirty files that are hashed. Further files are compared only by stat
/// fingerprint.
const MAX_HASHED_FILES: usize = 1000;
/// The maximum number of changed files that are parsed. Further files are reported as whole files,
/// not by symbol.
pub(super) const MAX_PARSED_FILES: usize = 50;

/// The commit of each repository at one time, and the files that differed from those commits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkingTreeSnapshot {
    /// The commit of the root repository.
    pub commit: Option<CommitId>,
    /// Maps the path prefix of each nested repository to that repository's commit.
    pub(super) nested_commits: BTreeMap<String, Option<CommitId>>,
    pub(super) files: BTreeMap<RepoPathBuf, FileVersion>,
    /// Whether the nested repositories and the files outside any repository were captured.
    pub(super) is_complete: bool,
    /// The open repositories. Empty unless this process captured the snapshot.
    #[serde(skip)]
    pub(super) repositories: CapturedRepositories,
}

/// The open repositories of a snapshot. They are not stored, so all values compare as equal.
#[derive(Clone, Default)]
pub(super) struct CapturedRepositories(pub Vec<WorkspaceRepository>);

impl PartialEq for CapturedRepositories {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Debug for CapturedRepositories {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.0.iter().map(|entry| &entry.prefix)).finish()
    }
}

/// The hashes and the stat fingerprint of one dirty file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct FileVersion {
    /// The content hash, ignoring blank lines and secrets. Empty if the file was deleted or not
    /// read.
    pub hash: String,
    /// The name and hash of each symbol. A map is not used, because redaction would treat the hash
    /// under a key such as `api_key` as a secret.
    pub symbols: Option<Vec<(String, String)>>,
    /// The hash of the exact text. `None` if the file was not read or contains a secret.
    pub exact_hash: Option<u64>,
    #[serde(rename = "stamp")]
    pub stat_fingerprint: Option<StatFingerprint>,
    pub is_untracked: bool,
    /// Whether the file is untracked and not text, like the output of a build.
    pub is_artifact: bool,
}

impl FileVersion {
    /// Reads and hashes the file at `path`. `root` is the open root directory of `workspace`.
    pub fn from_file(
        workspace: &Workspace,
        root: &DirectoryHandle,
        path: &RepoPath,
        is_untracked: bool,
    ) -> Self {
        let mut version = Self::from_metadata(root, path, is_untracked);
        let Some(text) = read_source(workspace, path).filter(|text| !text.contains('\0')) else {
            version.is_artifact = is_untracked && !is_credential_file(path);
            return version;
        };
        let redacted = redact_secrets(&text);
        version.hash = hash_redacted_code(&redacted, "");
        if let Cow::Borrowed(unredacted) = redacted {
            version.exact_hash = Some(xxh3_64(unredacted.as_bytes()));
        }
        version
    }

    fn from_metadata(root: &DirectoryHandle, path: &RepoPath, is_untracked: bool) -> Self {
        let stat_fingerprint = Some(root.stat_path(path).fingerprint);
        Self { stat_fingerprint, is_untracked, ..Self::default() }
    }

    /// Returns `true` if `self` and `other` are known to have exactly the same content.
    pub fn is_identical(&self, other: &Self) -> bool {
        match (self.exact_hash, other.exact_hash) {
            (Some(hash), Some(other_hash)) => hash == other_hash,
            _ => self.stat_fingerprint == other.stat_fingerprint,
        }
    }

    /// Returns `true` if `self` and `other` have the same content, ignoring blank lines and
    /// secrets.
    pub fn is_equivalent(&self, other: &Self) -> bool {
        let is_unread = self.hash.is_empty() || other.hash.is_empty();
        match (self.stat_fingerprint, other.stat_fingerprint) {
            (Some(fingerprint), Some(other_fingerprint)) if is_unread => {
                fingerprint == other_fingerprint
            }
            _ => self.hash == other.hash,
        }
    }
}

impl WorkingTreeSnapshot {
    /// Creates the snapshot of a clean checkout of `commit`. An invalid id is treated as no commit.
    pub fn from_commit(commit: Option<&str>) -> Self {
        Self { commit: commit.and_then(CommitId::parse), ..Self::default() }
    }

    /// Loads the snapshot that is attached to the record `record_id`.
    pub fn load_from_attachment(store: &Store, record_id: RecordId) -> Result<Option<Self>> {
        store.read_attached_value(record_id, AttachmentKind::WorkingTreeSnapshot)
    }

    /// Loads the snapshot that is attached to `record_id`. Falls back to the snapshot of a clean
    /// checkout of `commit`.
    pub fn load_attachment_or_commit(
        store: &Store,
        record_id: RecordId,
        commit: Option<&str>,
    ) -> Result<Self> {
        Ok(Self::load_from_attachment(store, record_id)?
            .unwrap_or_else(|| Self::from_commit(commit)))
    }

    /// Captures the current working tree of `workspace`.
    pub fn from_workspace(workspace: &Workspace) -> Result<Self> {
        let _span = tracing::info_span!("capture_working_tree").entered();
        let status = workspace.read_status()?;
        Self::from_status(workspace, status.repositories, &status.dirty_files)
    }

    /// Captures the current working tree of `workspace` from `repositories` and `dirty_files`.
    pub fn from_status(
        workspace: &Workspace,
        repositories: Vec<WorkspaceRepository>,
        dirty_files: &[DirtyFile],
    ) -> Result<Self> {
        let mut snapshot = Self { is_complete: true, ..Self::default() };
        for entry in &repositories {
            let commit = entry.repository.read_head()?.commit;
            if entry.prefix.is_empty() {
                snapshot.commit = commit;
            } else {
                snapshot.nested_commits.insert(entry.prefix.clone(), commit);
            }
        }

        let root = open_root_directory(workspace)?;
        let unversioned_files = list_unversioned_files(workspace, &root, &repositories)?;
        for (index, file) in dirty_files.iter().chain(&unversioned_files).enumerate() {
            let path = RepoPath::new(&file.path);
            let version = if index < MAX_HASHED_FILES {
                FileVersion::from_file(workspace, &root, path, file.is_untracked)
            } else {
                FileVersion::from_metadata(&root, path, file.is_untracked)
            };
            snapshot.files.insert(path.to_owned(), version);
        }
        snapshot.repositories = CapturedRepositories(repositories);
        Ok(snapshot)
    }

    /// Adds the symbol hashes of the dirty files, so that later changes can be reported by symbol.
    /// Files that are unchanged since `earlier` are not parsed again.
    pub fn with_symbol_hashes(
        mut self,
        outlines: &mut OutlineCache,
        earlier: Option<&Self>,
    ) -> Self {
        let text_files = self.files.iter_mut().filter(|(_, version)| !version.hash.is_empty());
        for (path, version) in text_files.take(MAX_PARSED_FILES) {
            if let Some(previous) = earlier.and_then(|earlier| earlier.files.get(path))
                && previous.hash == version.hash
                && previous.symbols.is_some()
            {
                version.symbols.clone_from(&previous.symbols);
            } else {
                let outline = outlines.load_outline(path);
                version.symbols =
                    outline.map(|outline| Vec::from_iter(outline.exclusive_hashes().clone()));
            }
        }
        self
    }

    /// Returns the commit of the repository at `prefix`, or `None` if no commit was captured.
    pub(super) fn get_commit(&self, prefix: &str) -> Option<&CommitId> {
        if prefix.is_empty() {
            self.commit.as_ref()
        } else {
            self.nested_commits.get(prefix)?.as_ref()
        }
    }

    /// Returns the version of `path` in this snapshot, or else its version in `earlier`.
    pub(super) fn find_latest_version<'a>(
        &'a self,
        earlier: &'a Self,
        path: &RepoPath,
    ) -> Option<&'a FileVersion> {
        self.files.get(path).or_else(|| earlier.files.get(path))
    }
}

pub(super) fn open_root_directory(workspace: &Workspace) -> Result<DirectoryHandle> {
    DirectoryHandle::open(&workspace.root).map_err(Error::io(&workspace.root))
}

/// Lists the files of `workspace` that are in none of `repositories`.
fn list_unversioned_files(
    workspace: &Workspace,
    root: &DirectoryHandle,
    repositories: &[WorkspaceRepository],
) -> Result<Vec<DirtyFile>> {
    if workspace.git.is_some() {
        return Ok(Vec::new());
    }
    let walker = TreeWalker {
        workspace,
        root,
        config: &Default::default(),
        settings_hash: 0,
        cache_dir: &workspace.root.join(STATE_DIRECTORY),
        get_cached_rules_hash: &|_| None,
        start_time: SystemTime::now(),
    };

    let mut files = Vec::new();
    for entry in walker.walk_tree()?.entries {
        let path = RepoPath::new(&entry.path);
        if matches!(entry.kind, WalkEntryKind::File { .. } | WalkEntryKind::Skipped(_))
            && find_repository(repositories, path).is_none()
            && !path.contains("__pycache__/")
            && workspace.root.join(path).is_file()
        {
            files.push(DirtyFile { is_untracked: true, path: entry.path });
        }
    }
    files.sort_unstable();
    Ok(files)
}
