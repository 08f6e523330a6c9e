//! Restricts a search to paths, globs and file types, with ripgrep's rules of precedence.

use ignore::overrides::{Override, OverrideBuilder};
use ignore::types::{Types, TypesBuilder};

use crate::error::{Error, ErrorKind, Result};
use crate::index::Snapshot;
use crate::repo_path::{RepoPath, RepoPathBuf};
use crate::workspace::Workspace;

/// The set of paths that a search covers.
pub struct FileFilter {
    /// The requested files and directories, or only the root.
    roots: Vec<RepoPathBuf>,
    globs: Override,
    types: Types,
}

impl FileFilter {
    /// Creates a filter from the user's `paths` in `workspace`, ripgrep's `globs` and ripgrep's
    /// `type_names`. An empty list imposes no restriction.
    pub fn new(
        workspace: &Workspace,
        paths: &[String],
        globs: &[String],
        type_names: &[String],
    ) -> Result<Self> {
        let roots = paths.iter().map(|path| resolve_root(workspace, path));
        let mut roots = roots.collect::<Result<Vec<_>>>()?;
        if roots.is_empty() {
            roots.push(RepoPath::ROOT.to_owned());
        }
        let globs = build_globs(globs).map_err(|cause| {
            Error::new(ErrorKind::Usage, &cause, "pass a glob such as '*.rs'").with_source(cause)
        })?;
        let types = build_types(type_names).map_err(|cause| {
            let hint = "pass one of ripgrep's types, such as py, rust or ts, or use -g '*.EXT'";
            Error::new(ErrorKind::Usage, &cause, hint).with_source(cause)
        })?;
        Ok(Self { roots, globs, types })
    }

    /// Returns `ErrorKind::NotFound` if no requested path contains a file of `snapshot` or one of
    /// `unindexed_paths`. An empty result would wrongly suggest that the paths were searched.
    pub(super) fn validate_roots(
        &self,
        snapshot: &Snapshot,
        unindexed_paths: &[RepoPathBuf],
    ) -> Result<()> {
        let has_files = self.roots.iter().any(|root| {
            root.is_root()
                || snapshot.find_file(root).is_some()
                || snapshot.find_files_with_prefix(&format!("{root}/")).len() > 0
                || unindexed_paths.iter().any(|path| path.is_within(root))
        });
        if has_files {
            return Ok(());
        }
        let roots: Vec<&str> = self.roots.iter().map(|root| root.as_str()).collect();
        let message = format!("no searchable file is in {}", roots.join(", "));
        let hint = "ignored, installed, binary and credential files are not searched";
        Err(Error::new(ErrorKind::NotFound, message, hint))
    }

    /// Returns whether the file `path` is searched. Globs and types do not apply to a file that is
    /// requested by name.
    pub(super) fn contains(&self, path: &RepoPath) -> bool {
        self.roots.iter().any(|root| {
            path.as_str() == root.as_str() || path.is_within(root) && self.matches_below(root, path)
        })
    }

    /// Applies the globs and the types to `path` and to its ancestors below `root`.
    fn matches_below(&self, root: &RepoPath, path: &RepoPath) -> bool {
        if !self.globs.is_empty() {
            let mut directories = path.ancestor_dirs().filter(|parent| parent.len() > root.len());
            if directories.any(|parent| self.globs.matched(parent.as_str(), true).is_ignore()) {
                return false;
            }
        }
        let glob_match = self.globs.matched(path.as_str(), false);
        if !glob_match.is_none() {
            return glob_match.is_whitelist();
        }
        self.types.is_empty() || !self.types.matched(path.as_str(), false).is_ignore()
    }
}

fn resolve_root(workspace: &Workspace, input: &str) -> Result<RepoPathBuf> {
    let path = workspace.to_relative_path(input);
    path.filter(|path| workspace.root.join(path.as_str()).exists()).ok_or_else(|| {
        let message = format!("{input} is not a file or directory of the repository");
        Error::new(ErrorKind::NotFound, message, "quote a pattern with spaces; pass a glob to -g")
    })
}

fn build_globs(globs: &[String]) -> Result<Override, ignore::Error> {
    let mut builder = OverrideBuilder::new(".");
    for glob in globs {
        builder.add(glob)?;
    }
    builder.build()
}

fn build_types(type_names: &[String]) -> Result<Types, ignore::Error> {
    if type_names.is_empty() {
        return Ok(Types::empty());
    }
    let mut builder = TypesBuilder::new();
    builder.add_defaults();
    for name in type_names {
        builder.select(name);
    }
    builder.build()
}
