//! Caches the list of files that differ from `HEAD`. A cache hit starts no git process, and a
//! command after an edit runs `git status` on the edited paths only.

use super::archive::{Storable, deserialize_archived_value};
use super::journal::list_changes_since_generation;
use super::{Index, Snapshot};
use crate::error::Result;
use crate::git::CommitId;
use crate::resolve::FileId;
use crate::workspace::STATE_DIRECTORY;
use crate::workspace::repositories::{WorkspaceRepository, find_repository};
use crate::workspace::status::{DirtyFile, list_dirty_files_under_paths};
use crate::workspace::walk::SkipReason;

const UNCOMMITTED_HEAD: &str = "uncommitted";

/// The git status of the workspace at one generation and one set of `HEAD` commits.
#[derive(rkyv::Archive, rkyv::Serialize)]
struct CachedStatus {
    /// The `HEAD` commit of each repository.
    commits: Vec<Option<CommitId>>,
    /// The checksum of the manifest.
    generation: u64,
    files: Vec<DirtyFile>,
}

impl Storable for CachedStatus {}

impl Index<'_> {
    /// Lists the modified and new files in `snapshot`, which must be up to date. Repositories
    /// without a commit are skipped.
    pub fn list_uncommitted_files(&self, snapshot: &Snapshot) -> Result<Vec<FileId>> {
        let repositories = snapshot.list_repositories();
        let commits = read_head_commits(&repositories)?;
        let mut files = Vec::new();
        for dirty_file in self.read_cached_status(snapshot, &repositories, &commits)? {
            let Some((owner, _)) = find_repository(&repositories, &dirty_file.path) else {
                continue;
            };
            let mut heads = repositories.iter().zip(&commits);
            if heads.any(|(entry, commit)| entry.prefix == owner.prefix && commit.is_some()) {
                files.extend(snapshot.find_file(&dirty_file.path));
            }
        }
        Ok(files)
    }

    /// Lists every file that differs from `HEAD`, including unindexed files. `snapshot` must be up
    /// to date.
    pub fn list_dirty_files(&self, snapshot: &Snapshot) -> Result<Vec<DirtyFile>> {
        use SkipReason::{Excluded, Installed, Unreadable};
        let has_unwatched_paths = self.workspace.root.join(STATE_DIRECTORY).exists()
            || snapshot
                .iter_skipped_paths()
                .any(|(_, reason)| matches!(reason, Excluded | Installed | Unreadable));
        if has_unwatched_paths {
            tracing::debug!("running a full git status: some paths have no fingerprint");
            return self.workspace.list_dirty_files();
        }
        let repositories = snapshot.list_repositories();
        self.read_cached_status(snapshot, &repositories, &read_head_commits(&repositories)?)
    }

    /// Returns the dirty files of `repositories`, whose `HEAD`s are `commits`, and updates the
    /// cache. The result is exact for every path that has a fingerprint in `snapshot`.
    fn read_cached_status(
        &self,
        snapshot: &Snapshot,
        repositories: &[WorkspaceRepository],
        commits: &[Option<CommitId>],
    ) -> Result<Vec<DirtyFile>> {
        if repositories.is_empty() {
            return Ok(Vec::new());
        }
        let _span = tracing::info_span!("git_status").entered();
        let generation = snapshot.manifest.checksum;

        let files = if let Some(cached) = self.cache.read_head::<CachedStatus>(UNCOMMITTED_HEAD)
            && deserialize_archived_value::<Vec<Option<CommitId>>>(&cached.commits) == commits
            && let Some(paths) =
                list_changes_since_generation(&snapshot.manifest, cached.generation.into())
        {
            let cached_files = deserialize_archived_value(&cached.files);
            if cached.generation == generation {
                return Ok(cached_files);
            }
            update_dirty_files(cached_files, repositories, &paths)?
        } else {
            tracing::debug!("running a full git status: no cached status for HEAD and the journal");
            self.workspace.list_dirty_files()?
        };

        let status = CachedStatus { commits: commits.to_vec(), generation, files };
        let lock = self.cache.lock_head(UNCOMMITTED_HEAD);
        if let Err(error) =
            lock.and_then(|_lock| self.cache.write_head(UNCOMMITTED_HEAD, &status, &[]))
        {
            tracing::debug!(%error, "cannot cache the git status; the next command runs git again");
        }
        Ok(status.files)
    }
}

/// Returns `files` with the current status of `changed_paths` in `repositories`, sorted.
fn update_dirty_files(
    mut files: Vec<DirtyFile>,
    repositories: &[WorkspaceRepository],
    changed_paths: &[&str],
) -> Result<Vec<DirtyFile>> {
    files.retain(|file| !changed_paths.contains(&file.path.as_str()));
    files.extend(list_dirty_files_under_paths(repositories, changed_paths)?);
    files.sort_unstable();
    files.dedup();
    Ok(files)
}

/// Reads the `HEAD` commit of each repository in `repositories`. An entry is `None` if the
/// repository has no commit.
fn read_head_commits(repositories: &[WorkspaceRepository]) -> Result<Vec<Option<CommitId>>> {
    repositories.iter().map(|entry| Ok(entry.repository.read_head()?.commit)).collect()
}
