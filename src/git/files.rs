//! The files in git's index.

use std::path::PathBuf;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Repository;
use crate::error::Result;

/// The file mode of a submodule in an index or a tree.
pub(super) const GITLINK_MODE: &str = "160000";

/// The entries of git's index. Every list is sorted and relative to the repository's root.
#[derive(Default)]
pub struct TrackedFiles {
    paths: Vec<String>,
    /// The paths of the submodules, whether or not they are checked out.
    pub submodules: Vec<String>,
    /// The paths with the skip-worktree bit, which a sparse checkout sets.
    pub skip_worktree_paths: Vec<String>,
}

impl TrackedFiles {
    /// Hashes the tracked paths with `seed`. File contents are not hashed.
    pub fn compute_hash(&self, seed: u64) -> u64 {
        let paths = self.paths.iter().chain(&self.submodules);
        paths.fold(seed, |hash, path| xxh3_64_with_seed(path.as_bytes(), hash))
    }

    /// Returns whether `path` is a tracked file or a submodule.
    pub fn contains(&self, path: &str) -> bool {
        self.paths.binary_search_by(|tracked| tracked.as_str().cmp(path)).is_ok()
    }

    /// Returns whether a tracked path is below `directory`.
    pub fn has_paths_under(&self, directory: &str) -> bool {
        let prefix = format!("{directory}/");
        let first = self.paths.partition_point(|path| *path < prefix);
        self.paths.get(first).is_some_and(|path| path.starts_with(&prefix))
    }
}

impl Repository {
    /// Lists the entries of git's index.
    pub fn list_tracked_files(&self) -> Result<TrackedFiles> {
        let listing = self.run(&["ls-files", "-z", "-t", "--stage"])?;
        let mut tracked = TrackedFiles::default();
        // Each entry is `TAG MODE OBJECT STAGE\tPATH`.
        for (fields, path) in listing.split('\0').filter_map(|entry| entry.split_once('\t')) {
            if fields.split(' ').nth(1) == Some(GITLINK_MODE) {
                tracked.submodules.push(path.to_owned());
            }
            if fields.starts_with('S') {
                tracked.skip_worktree_paths.push(path.to_owned());
            }
            tracked.paths.push(path.to_owned());
        }
        // A conflicted path has one entry for each stage.
        tracked.submodules.dedup();
        Ok(tracked)
    }

    /// Returns the path of git's index file.
    pub fn get_index_path(&self) -> PathBuf {
        self.git_dir.join("index")
    }

    /// Returns whether the working tree has sparse-checkout patterns or declares submodules.
    pub fn may_have_absent_paths(&self) -> bool {
        self.git_dir.join("info/sparse-checkout").exists() || self.root.join(".gitmodules").exists()
    }
}
