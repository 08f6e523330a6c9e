//! Locates the git directories of a working tree without starting a process, and checks that git
//! can access the repository.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::Result;

/// One git working tree and its git directories.
#[derive(Clone, Debug)]
pub struct Repository {
    /// The root of the working tree.
    pub root: PathBuf,
    /// The git directory of this worktree.
    pub git_dir: PathBuf,
    /// The git directory that all worktrees of the repository share.
    pub common_dir: PathBuf,
}

impl Repository {
    /// Opens the repository whose working tree is at `root`. Returns `None` if `root` is not the
    /// root of a working tree.
    pub fn open(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let git_dir = match fs::read_to_string(&dot_git) {
            Ok(pointer) => {
                fs::canonicalize(root.join(pointer.strip_prefix("gitdir:")?.trim())).ok()?
            }
            Err(_) => dot_git,
        };
        let common_dir = match fs::read_to_string(git_dir.join("commondir")) {
            Ok(pointer) => fs::canonicalize(git_dir.join(pointer.trim())).ok()?,
            Err(_) => git_dir.clone(),
        };
        let is_valid = git_dir.join("HEAD").exists() && common_dir.join("objects").is_dir();
        is_valid.then(|| Self { root: root.to_owned(), git_dir, common_dir })
    }

    /// Returns whether `directory` has a `.git` file, as a linked worktree or a submodule does.
    pub fn has_git_file(directory: &Path) -> bool {
        directory.join(".git").is_file()
    }

    /// Returns an error if git is missing or rejects the repository, for example by `safe.directory`.
    pub fn ensure_accessible(&self) -> Result<()> {
        self.run(&["rev-parse", "--git-dir"]).map(drop)
    }

    /// Returns whether the file `path`, relative to the root, exists and is untracked or ignored.
    /// Returns `false` for a file in a submodule or behind a symbolic link.
    pub fn is_untracked_file(&self, path: &str) -> Result<bool> {
        let stdout = self.run(&["ls-files", "-z", "--others", "--", path])?;
        Ok(stdout.split_terminator('\0').any(|listed| listed == path))
    }
}
