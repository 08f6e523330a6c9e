//! Lists the files and symbols that changed between two snapshots of the working tree, whether or
//! not the changes were committed.

use std::collections::{BTreeMap, BTreeSet};

use super::anchor::{OutlineCache, SourceOutline, SymbolHashes};
use super::working_tree::{
    FileVersion, MAX_PARSED_FILES, WorkingTreeSnapshot, open_root_directory,
};
use crate::error::{Error, Result};
use crate::git::CommitId;
use crate::repo_path::{RepoPath, RepoPathBuf};
use crate::store::records::Anchor;
use crate::text;
use crate::workspace::Workspace;
use crate::workspace::credentials::is_credential_file;
use crate::workspace::repositories::{WorkspaceRepository, find_repository};

const MAX_CHANGE_ANCHORS: usize = 100;
const MAX_ANCHORS_PER_FILE: usize = 25;

/// Selects the commits that count as changes.
#[derive(Clone, Copy, PartialEq)]
pub enum CommitScope {
    /// Every commit between the two snapshots.
    All,
    /// The commits that were created in this worktree, and not pulled, merged or checked out.
    Local,
}

/// The files that differ between two snapshots.
#[derive(Default)]
pub struct ChangedFiles {
    pub paths: BTreeSet<RepoPathBuf>,
    /// The error, if any, because of which `paths` may be incomplete.
    pub error: Option<Error>,
    /// For `CommitScope::Local`, maps each repository's path prefix to its newest pulled commit.
    upstream_commits: BTreeMap<String, CommitId>,
}

impl ChangedFiles {
    /// Returns a warning if `paths` may be incomplete.
    pub fn format_warning(&self) -> Option<String> {
        let error = self.error.as_ref()?;
        Some(format!("the list of changed files may be incomplete: {error}"))
    }
}

impl WorkingTreeSnapshot {
    /// Lists the files that changed since `earlier`, except for credential files and build
    /// artifacts. `self` must be a snapshot of the current working tree.
    pub fn list_changed_files(
        &self,
        earlier: &Self,
        scope: CommitScope,
        workspace: &Workspace,
    ) -> ChangedFiles {
        let mut changed = self.compare_files(earlier, scope, workspace, FileVersion::is_equivalent);
        changed.paths.retain(|path| {
            let version = self.find_latest_version(earlier, path);
            !is_credential_file(path) && !version.is_some_and(|version| version.is_artifact)
        });
        changed
    }

    /// Lists the files that differ from `earlier`, where `is_same` compares two versions of a file.
    pub(super) fn compare_files(
        &self,
        earlier: &Self,
        scope: CommitScope,
        workspace: &Workspace,
        is_same: fn(&FileVersion, &FileVersion) -> bool,
    ) -> ChangedFiles {
        let mut changed = ChangedFiles::default();
        for entry in &self.repositories.0 {
            if let Err(error) = self.add_committed_paths(earlier, entry, scope, &mut changed) {
                changed.error = Some(error);
            }
        }
        for path in self.files.keys() {
            if earlier.is_complete || find_repository(&self.repositories.0, path).is_some() {
                changed.paths.insert(path.clone());
            }
        }

        // A file that was already dirty is compared with its earlier version, not with a commit.
        let root = match open_root_directory(workspace) {
            Ok(root) => root,
            Err(error) => return ChangedFiles { error: Some(error), ..changed },
        };
        for (path, previous) in &earlier.files {
            let is_unchanged = match self.files.get(path) {
                Some(current) => is_same(previous, current),
                None => is_same(previous, &FileVersion::from_file(workspace, &root, path, false)),
            };
            if is_unchanged {
                changed.paths.remove(path);
            } else {
                changed.paths.insert(path.clone());
            }
        }
        changed
    }

    /// Adds to `changed` the files that commits in `scope` changed in the repository `entry`.
    fn add_committed_paths(
        &self,
        earlier: &Self,
        entry: &WorkspaceRepository,
        scope: CommitScope,
        changed: &mut ChangedFiles,
    ) -> Result<()> {
        let base = earlier.get_commit(&entry.prefix);
        let Some(head) = self.get_commit(&entry.prefix) else { return Ok(()) };
        let has_baseline = entry.prefix.is_empty() || earlier.is_complete;
        if base == Some(head) || !has_baseline {
            return Ok(());
        }

        let mut paths = entry.repository.list_paths_changed_between_commits(base, head)?;
        if scope == CommitScope::Local {
            let origins = entry.repository.find_commit_origins(base, head)?;
            let local_paths = entry.repository.list_paths_of_commits(&origins.local_ids)?;
            paths.retain(|path| local_paths.contains(path));
            if let Some(upstream_id) = origins.upstream_id {
                changed.upstream_commits.insert(entry.prefix.clone(), upstream_id);
            }
        }
        for path in paths {
            changed.paths.insert(format!("{}{path}", entry.prefix).into());
        }
        Ok(())
    }

    /// Returns an anchor for each symbol in the `changed` files that was added or edited since
    /// `earlier`. A file without such a symbol gets a file anchor.
    pub fn list_changed_anchors(
        &self,
        earlier: &Self,
        changed: &ChangedFiles,
        outlines: &mut OutlineCache,
    ) -> Vec<Anchor> {
        let mut anchors = Vec::new();
        for (index, path) in changed.paths.iter().take(MAX_CHANGE_ANCHORS).enumerate() {
            let baselines = if index < MAX_PARSED_FILES {
                self.list_baselines(earlier, changed, path, outlines)
            } else {
                Vec::new()
            };
            match outlines.load_outline(path) {
                Some(outline) => anchors.extend(diff_outline(outline, &baselines)),
                None => anchors.push(Anchor { path: path.clone().into(), ..Anchor::default() }),
            }
        }
        anchors.truncate(MAX_CHANGE_ANCHORS);
        anchors
    }

    /// Returns the symbol hashes of `path` in `earlier` and in the pulled commit, where available.
    fn list_baselines(
        &self,
        earlier: &Self,
        changed: &ChangedFiles,
        path: &RepoPath,
        outlines: &mut OutlineCache,
    ) -> Vec<SymbolHashes> {
        let mut baselines = Vec::new();
        let dirty_version = earlier.files.get(path);
        if let Some(version) = dirty_version {
            let Some(symbols) = &version.symbols else { return baselines };
            baselines.push(symbols.iter().cloned().collect());
        }
        let Some((entry, inner_path)) = find_repository(&self.repositories.0, path) else {
            return baselines;
        };

        let start_commit = earlier.get_commit(&entry.prefix).filter(|_| dirty_version.is_none());
        let upstream_commit = changed.upstream_commits.get(&entry.prefix);
        for commit in start_commit.into_iter().chain(upstream_commit) {
            match entry.repository.read_blobs(&[&format!("{commit}:{inner_path}")]) {
                Ok(blobs) => {
                    let outline = outlines.parse_outline(path, &text::decode_file(path, &blobs[0]));
                    baselines.push(outline.exclusive_hashes().clone());
                }
                // Without any baseline, the change is reported for the whole file.
                Err(error) => tracing::debug!("no baseline for {path} in {commit}: {error}"),
            }
        }
        baselines
    }
}

/// Returns the anchors of the symbols in `outline` that differ from all of `baselines`. Returns the
/// anchor of the file if there is no such symbol or no baseline.
fn diff_outline(outline: &SourceOutline, baselines: &[SymbolHashes]) -> Vec<Anchor> {
    if baselines.is_empty() {
        return vec![outline.create_file_anchor()];
    }
    let anchors: Vec<_> = outline
        .exclusive_hashes()
        .iter()
        .filter(|&(name, hash)| baselines.iter().all(|baseline| baseline.get(name) != Some(hash)))
        .filter_map(|(name, _)| outline.create_anchor_by_name(Some(name)))
        .take(MAX_ANCHORS_PER_FILE)
        .collect();
    if anchors.is_empty() { vec![outline.create_file_anchor()] } else { anchors }
}
