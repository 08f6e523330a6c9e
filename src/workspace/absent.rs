//! Tracked paths that are intentionally missing from the working tree and must not be treated as
//! deleted.

use super::Workspace;
use super::repositories::RepositoryKind;
use crate::error::Result;

/// The files outside a sparse checkout and the uninitialized submodules, relative to the root.
#[derive(Default)]
pub struct AbsentPaths {
    files: Vec<String>,
    submodules: Vec<String>,
}

impl AbsentPaths {
    /// Returns the files outside a sparse checkout, sorted.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    /// Returns the paths of the uninitialized submodules, sorted.
    pub fn submodules(&self) -> &[String] {
        &self.submodules
    }

    /// Returns whether `path` is an absent file, a directory with absent files, or at or below an
    /// uninitialized submodule.
    pub fn contains(&self, path: &str) -> bool {
        self.files.binary_search_by(|file| file.as_str().cmp(path)).is_ok()
            || self.contains_prefix(&format!("{path}/"))
    }

    /// Returns whether an absent path can start with the string `prefix`.
    pub fn contains_prefix(&self, prefix: &str) -> bool {
        let first = self.files.partition_point(|file| file.as_str() < prefix);
        self.files.get(first).is_some_and(|file| file.starts_with(prefix))
            || self
                .submodules
                .iter()
                .any(|path| prefix.starts_with(&format!("{path}/")) || path.starts_with(prefix))
    }
}

impl Workspace {
    /// Lists the absent paths. Runs git only if the working tree is a sparse checkout or has
    /// submodules.
    pub fn list_absent_paths(&self) -> Result<AbsentPaths> {
        let mut absent = AbsentPaths::default();
        let mut pending = self.list_outermost_repositories()?;
        while let Some(parent) = pending.pop() {
            if !parent.repository.may_have_absent_paths() {
                continue;
            }
            let tracked = parent.repository.list_tracked_files()?;
            for path in &tracked.skip_worktree_paths {
                if parent.repository.root.join(path).symlink_metadata().is_err() {
                    absent.files.push(format!("{}{path}", parent.prefix));
                }
            }
            for path in &tracked.submodules {
                let prefix = format!("{}{path}/", parent.prefix);
                match self.open_repository(&prefix, RepositoryKind::Submodule) {
                    Some(submodule) => pending.push(submodule),
                    None => absent.submodules.push(format!("{}{path}", parent.prefix)),
                }
            }
        }
        absent.files.sort_unstable();
        absent.submodules.sort_unstable();
        Ok(absent)
    }
}
