//! The git repositories of a workspace, each with its path prefix.

use std::fs;

use super::Workspace;
use super::ignore_rules::IgnoreRules;
use super::walk::{IGNORE_FILE, INSTALL_MARKERS, METADATA_DIRECTORIES};
use crate::error::Result;
use crate::git::Repository;
use crate::git::config::IgnoreConfig;

/// The relation of a repository to the workspace.
#[derive(Clone, Copy, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub enum RepositoryKind {
    /// The repository at the workspace root.
    Root,
    /// A repository in a workspace whose root is not a repository.
    Member,
    /// A checked-out submodule of the enclosing repository.
    Submodule,
    /// A repository that the enclosing repository neither tracks nor ignores.
    Nested,
}

impl RepositoryKind {
    /// Returns whether the repository is inside an enclosing repository that does not track the
    /// inner repository's files.
    pub fn is_external(self) -> bool {
        matches!(self, Self::Submodule | Self::Nested)
    }
}

/// A repository and its location in the workspace.
#[derive(Clone, Debug)]
pub struct WorkspaceRepository {
    /// The workspace-relative directory followed by `/`, or an empty string for the root
    /// repository.
    pub prefix: String,
    pub kind: RepositoryKind,
    pub repository: Repository,
}

/// Returns the innermost repository in `repositories` that contains `path`, and `path` relative to
/// that repository.
pub fn find_repository<'a, 'p>(
    repositories: &'a [WorkspaceRepository],
    path: &'p str,
) -> Option<(&'a WorkspaceRepository, &'p str)> {
    let enclosing = repositories.iter().filter(|entry| path.starts_with(&entry.prefix));
    let innermost = enclosing.max_by_key(|entry| entry.prefix.len())?;
    Some((innermost, &path[innermost.prefix.len()..]))
}

impl Workspace {
    /// Opens the repository at `prefix`. Returns `None` if `prefix` is not a repository, or is a
    /// linked worktree of a repository that the workspace already contains.
    pub fn open_repository(
        &self,
        prefix: &str,
        kind: RepositoryKind,
    ) -> Option<WorkspaceRepository> {
        let repository = match prefix.strip_suffix('/') {
            Some(directory) => Repository::open(&self.root.join(directory))
                .filter(|repository| !self.is_duplicate_worktree(repository))?,
            None => self.git.clone()?,
        };
        Some(WorkspaceRepository { prefix: prefix.to_owned(), kind, repository })
    }

    /// Returns whether `repository` is another worktree of a repository in this workspace.
    fn is_duplicate_worktree(&self, repository: &Repository) -> bool {
        let Repository { git_dir, common_dir, .. } = repository;
        let is_root_repository = self.git.as_ref().is_some_and(|git| git.common_dir == *common_dir);
        is_root_repository || git_dir != common_dir && common_dir.starts_with(&self.root)
    }

    /// Lists the top-level repositories: the root repository, or the member repositories if the
    /// root is not a repository.
    pub(super) fn list_outermost_repositories(&self) -> Result<Vec<WorkspaceRepository>> {
        if let Some(root) = self.open_repository("", RepositoryKind::Root) {
            return Ok(vec![root]);
        }
        let config = IgnoreConfig::read_outside_repository(&self.root)?;
        Ok(self
            .find_member_repositories("", &IgnoreRules::from_config(self.root.clone(), &config, 0)))
    }

    /// Finds the repositories below `prefix`, except in directories that `parent_rules` or a nested
    /// `.gitignore` ignores.
    fn find_member_repositories(
        &self,
        prefix: &str,
        parent_rules: &IgnoreRules,
    ) -> Vec<WorkspaceRepository> {
        let directory = self.root.join(prefix);
        let patterns = self.read_file(&format!("{prefix}{IGNORE_FILE}")).unwrap_or_default();
        let rules = parent_rules.create_child(directory.clone(), patterns, 0);
        let mut members = Vec::new();
        // The index reports a directory that cannot be listed as `unreadable`.
        for child in fs::read_dir(&directory).into_iter().flatten().flatten() {
            let path = child.path();
            let Ok(name) = child.file_name().into_string() else { continue };
            if !child.file_type().is_ok_and(|file_type| file_type.is_dir())
                || METADATA_DIRECTORIES.contains(&name.as_str())
                || rules.is_ignored(&path, true)
                || INSTALL_MARKERS.iter().any(|marker| path.join(marker).exists())
            {
                continue;
            }
            let child_prefix = format!("{prefix}{name}/");
            match self.open_repository(&child_prefix, RepositoryKind::Member) {
                Some(member) => members.push(member),
                None if Repository::has_git_file(&path) => {}
                None => members.extend(self.find_member_repositories(&child_prefix, &rules)),
            }
        }
        members
    }
}
