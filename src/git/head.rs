//! Reads `HEAD` and refs directly from git's files. Every state write records the branch and the
//! commit, and spawning a git process for each write would be too slow.

use std::fs;

use super::{CommitId, Repository};
use crate::error::{Error, Result};

/// The target of the `HEAD` file in a repository that stores its refs in a reftable.
const REFTABLE_HEAD_TARGET: &str = "refs/heads/.invalid";

/// The worktree name, branch and commit of a working tree. Every field is `None` outside git.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HeadState {
    /// Git's name for a linked worktree; `None` for the main worktree.
    pub worktree: Option<String>,
    /// The current branch, or `None` if `HEAD` is detached.
    pub branch: Option<String>,
    /// The commit of `HEAD`, or `None` before the first commit.
    pub commit: Option<CommitId>,
}

impl Repository {
    /// Returns the result of [`Self::read_head`]. On failure, logs the error and omits the branch
    /// and the commit. Use this method for record metadata, and `read_head` for logic that depends
    /// on the commit.
    pub fn read_head_or_default(&self) -> HeadState {
        self.read_head().unwrap_or_else(|error| {
            tracing::warn!(%error, "cannot read HEAD; continuing without a branch and a commit");
            HeadState { worktree: self.get_worktree_name(), ..HeadState::default() }
        })
    }

    /// Reads the branch and the commit of the working tree.
    pub fn read_head(&self) -> Result<HeadState> {
        let worktree = self.get_worktree_name();
        let head_path = self.git_dir.join("HEAD");
        let head = fs::read_to_string(&head_path).map_err(Error::io(&head_path))?;
        let reference = match head.trim().strip_prefix("ref: ") {
            Some(REFTABLE_HEAD_TARGET) => {
                let stdout = self.run_optional_query(&["symbolic-ref", "-q", "HEAD"])?;
                stdout.map(|line| line.trim().to_owned())
            }
            Some(reference) => Some(reference.to_owned()),
            None => {
                return Ok(HeadState { worktree, branch: None, commit: CommitId::parse(&head) });
            }
        };

        let commit = self.resolve_reference(reference.as_deref().unwrap_or("HEAD"))?;
        let branch = reference.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned()));
        Ok(HeadState { worktree, branch, commit })
    }

    /// Returns the commit of the full ref name `reference`, or `None` if there is no such ref.
    pub fn resolve_reference(&self, reference: &str) -> Result<Option<CommitId>> {
        if reference.contains("..") {
            return Ok(None);
        }
        let args = ["rev-parse", "-q", "--verify", "--end-of-options", reference];
        if self.common_dir.join("reftable").is_dir() {
            return self.query_commit(&args);
        }
        match self.read_ref_file(reference)? {
            Some(target) if target.starts_with("ref:") => self.query_commit(&args),
            Some(target) => Ok(CommitId::parse(&target)),
            None => self.find_packed_ref(reference),
        }
    }

    /// Runs a git query with `args` that prints one commit id. Returns `None` if the query has no
    /// result.
    pub(super) fn query_commit(&self, args: &[&str]) -> Result<Option<CommitId>> {
        self.run_optional_query(args)?.as_deref().map(CommitId::from_git_output).transpose()
    }

    /// Looks up `reference` in `packed-refs`, whose lines have the form `COMMIT_ID REF_NAME`.
    fn find_packed_ref(&self, reference: &str) -> Result<Option<CommitId>> {
        let packed_refs = self.read_ref_file("packed-refs")?.unwrap_or_default();
        let line_suffix = format!(" {reference}\n");
        let id_end = memchr::memmem::find(packed_refs.as_bytes(), line_suffix.as_bytes());
        Ok(id_end.and_then(|end| CommitId::parse(packed_refs[..end].rsplit('\n').next()?)))
    }

    /// Reads the file `name` in the common git directory. Returns `None` if the file does not
    /// exist.
    fn read_ref_file(&self, name: &str) -> Result<Option<String>> {
        let path = self.common_dir.join(name);
        match fs::read(&path) {
            Ok(bytes) => Ok(Some(String::from_utf8_lossy_owned(bytes))),
            Err(cause) if path.is_file() => Err(Error::io(&path)(cause)),
            Err(_) => Ok(None),
        }
    }

    /// Returns git's name for this linked worktree, or `None` for the main worktree.
    fn get_worktree_name(&self) -> Option<String> {
        if self.git_dir == self.common_dir {
            return None;
        }
        Some(self.git_dir.file_name()?.to_string_lossy().into_owned())
    }
}
