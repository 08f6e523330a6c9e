//! Lists the files that differ from `HEAD`, in every repository of the workspace.

use rayon::prelude::*;

use super::Workspace;
use super::repositories::{RepositoryKind, WorkspaceRepository, find_repository};
use crate::error::Result;
use crate::git::status::RepositoryStatus;
use crate::threads::join_scoped;

/// A file that differs from the `HEAD` of its repository. Tracked files sort first.
#[derive(
    Clone, PartialEq, Eq, PartialOrd, Ord, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize,
)]
pub struct DirtyFile {
    pub is_untracked: bool,
    /// The file path, relative to the workspace root.
    pub path: String,
}

/// The repositories of a workspace and their uncommitted files.
#[derive(Default)]
pub struct WorkspaceStatus {
    /// The repositories, sorted by prefix.
    pub repositories: Vec<WorkspaceRepository>,
    /// The files that differ from `HEAD`, sorted.
    pub dirty_files: Vec<DirtyFile>,
}

impl Workspace {
    /// Lists the files that differ from `HEAD`, sorted. Files outside every repository are omitted.
    pub fn list_dirty_files(&self) -> Result<Vec<DirtyFile>> {
        Ok(self.read_status()?.dirty_files)
    }

    /// Finds every repository and reads its status.
    pub fn read_status(&self) -> Result<WorkspaceStatus> {
        let mut status = WorkspaceStatus::default();
        let mut pending = self.list_outermost_repositories()?;
        while !pending.is_empty() {
            let results = match &pending[..] {
                // A single repository is read without the thread pool to avoid the startup cost.
                [entry] => vec![self.inspect_repository(entry)],
                _ => pending.par_iter().map(|entry| self.inspect_repository(entry)).collect(),
            };
            status.repositories.append(&mut pending);
            for result in results {
                let (dirty_files, children) = result?;
                status.dirty_files.extend(dirty_files);
                pending.extend(children);
            }
        }
        status.repositories.sort_by(|left, right| left.prefix.cmp(&right.prefix));
        status.dirty_files.sort_unstable();
        Ok(status)
    }

    /// Returns the dirty files and the direct child repositories of `parent`.
    fn inspect_repository(
        &self,
        parent: &WorkspaceRepository,
    ) -> Result<(Vec<DirtyFile>, Vec<WorkspaceRepository>)> {
        let WorkspaceRepository { prefix, repository, .. } = parent;
        let (tracked, status) =
            join_scoped(|| repository.list_tracked_files(), || repository.read_status(&[]));
        let status = status?;
        let mut children = Vec::new();
        for (paths, kind) in [
            (&tracked?.submodules, RepositoryKind::Submodule),
            (&status.nested_repositories, RepositoryKind::Nested),
        ] {
            for path in paths {
                children.extend(self.open_repository(&format!("{prefix}{path}/"), kind));
            }
        }
        Ok((collect_dirty_files(prefix, &status), children))
    }
}

/// Lists the dirty files of `repositories` that are at or below one of `paths`, unsorted.
pub fn list_dirty_files_under_paths(
    repositories: &[WorkspaceRepository],
    paths: &[&str],
) -> Result<Vec<DirtyFile>> {
    let mut paths_by_repository: Vec<_> =
        paths.iter().filter_map(|path| find_repository(repositories, path)).collect();
    paths_by_repository.sort_by_key(|&(entry, _)| &entry.prefix);
    let mut dirty_files = Vec::new();
    for group in paths_by_repository.chunk_by(|(left, _), (right, _)| left.prefix == right.prefix) {
        let WorkspaceRepository { prefix, repository, .. } = group[0].0;
        let inner_paths: Vec<&str> = group.iter().map(|&(_, path)| path).collect();
        dirty_files.extend(collect_dirty_files(prefix, &repository.read_status(&inner_paths)?));
    }
    Ok(dirty_files)
}

/// Returns the files of `status` with `prefix` before each path, except for Python bytecode caches.
fn collect_dirty_files(prefix: &str, status: &RepositoryStatus) -> Vec<DirtyFile> {
    let mut dirty_files = Vec::new();
    for (paths, is_untracked) in [(&status.changed_files, false), (&status.untracked_files, true)] {
        for path in paths.iter().filter(|path| !path.contains("__pycache__/")) {
            dirty_files.push(DirtyFile { is_untracked, path: format!("{prefix}{path}") });
        }
    }
    dirty_files
}
