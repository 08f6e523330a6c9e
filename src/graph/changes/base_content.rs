//! Queries each repository of the workspace for its changed files and their content at the base
//! commit.

use std::collections::BTreeMap;

use crate::error::{Error, ErrorKind, Result};
use crate::extract::{Language, is_manifest};
use crate::git::diff::{BaseObject, DiffEntry};
use crate::git::{CommitId, TreeIsh};
use crate::index::{Index, Snapshot};
use crate::repo_path::RepoPathBuf;
use crate::text;
use crate::threads::join_scoped;
use crate::workspace::repositories::{RepositoryKind, WorkspaceRepository};

/// The maximum number of paths to pass to `git diff`, to stay below the command line length limit.
const MAX_PATH_ARGUMENTS: usize = 128;

/// A predicate that selects the paths whose base text is read.
type PathFilter = fn(&str) -> bool;

/// The content of a changed file at the base commit.
pub enum BaseContent {
    /// The file does not exist at the base commit.
    Absent,
    Text(String),
    /// The file exists at the base commit, but the `PathFilter` did not select its text.
    Unread,
}

/// The differences between the working tree and the base commits.
#[derive(Default)]
pub struct WorkingTreeChanges {
    /// The base content of each changed file, by workspace-relative path.
    pub files: BTreeMap<RepoPathBuf, BaseContent>,
    /// The changed source files and submodules that are not checked out, and so cannot be compared.
    pub unavailable_paths: Vec<RepoPathBuf>,
}

/// The base version of the changed files, from which a base snapshot is built.
pub struct BaseTree {
    /// The base text of each changed file, or `None` for a new file. The text is empty unless the
    /// file is a source file or a manifest.
    pub texts: BTreeMap<String, Option<String>>,
    /// The changed paths that are not checked out; see [`WorkingTreeChanges::unavailable_paths`].
    pub unavailable_paths: Vec<RepoPathBuf>,
}

/// Returns the files that differ from `HEAD`, or from its merge base with `since`, in every
/// repository of the workspace. Untracked files are included.
pub fn find_changed_files(
    snapshot: &Snapshot,
    since: Option<&str>,
    needs_text: PathFilter,
) -> Result<WorkingTreeChanges> {
    let repositories = snapshot.list_repositories();
    if repositories.is_empty() {
        let root = snapshot.workspace().root.display();
        let message = format!("cannot determine changes: {root} is not in a git repository");
        let hint = "omit --since; pass a file or a symbol to `impact`";
        return Err(Error::new(ErrorKind::Usage, message, hint));
    }

    let mut collector = ChangeCollector::new(&repositories, needs_text);
    for member in &repositories {
        collector.add_repository(member, since).map_err(|mut error| {
            if let Some(directory) = member.prefix.strip_suffix('/') {
                error.message = format!("in the repository {directory}: {}", error.message);
            }
            error
        })?;
    }
    Ok(collector.changes)
}

/// Returns the same result as [`find_changed_files`] for `HEAD`, but restricts `git diff` to the
/// files that the index reports as dirty.
pub fn find_uncommitted_files(
    snapshot: &Snapshot,
    needs_text: PathFilter,
) -> Result<WorkingTreeChanges> {
    let repositories = snapshot.list_repositories();
    let [root @ WorkspaceRepository { kind: RepositoryKind::Root, .. }] = &repositories[..] else {
        tracing::debug!("diffing all files: the index tracks the commit of one repository only");
        return find_changed_files(snapshot, None, needs_text);
    };
    let index = Index::locate(snapshot.workspace())?;
    let Some(head_commit) = index.get_head_commit() else {
        tracing::debug!("diffing all files: HEAD has no commit");
        return find_changed_files(snapshot, None, needs_text);
    };

    let (untracked_files, tracked_files): (Vec<_>, Vec<_>) =
        index.list_dirty_files(snapshot)?.into_iter().partition(|file| file.is_untracked);
    let mut collector = ChangeCollector::new(&repositories, needs_text);
    if !tracked_files.is_empty() {
        // An empty path list makes `git diff` compare all files.
        let mut paths: Vec<&str> = Vec::new();
        if tracked_files.len() <= MAX_PATH_ARGUMENTS {
            paths.extend(tracked_files.iter().map(|file| file.path.as_str()));
        }
        let base = TreeIsh::from(head_commit.clone());
        collector.add_diff_entries(root, &root.repository.diff_working_tree(&base, &paths)?)?;
    }
    for file in untracked_files {
        collector.add_file(file.path.into(), BaseContent::Absent);
    }
    Ok(collector.changes)
}

/// Reads the base version of the files that changed since the merge base of `HEAD` and `since`.
pub fn read_base_tree(snapshot: &Snapshot, since: &str) -> Result<BaseTree> {
    let affects_edges = |path: &str| Language::from_path(path).is_some() || is_manifest(path);
    let changes = find_changed_files(snapshot, Some(since), affects_edges)?;

    let mut texts = BTreeMap::new();
    for (path, content) in changes.files {
        let text = match content {
            BaseContent::Absent => None,
            BaseContent::Text(text) => Some(text),
            BaseContent::Unread => Some(String::new()),
        };
        texts.insert(path.into(), text);
    }
    Ok(BaseTree { texts, unavailable_paths: changes.unavailable_paths })
}

/// Accumulates the differences of the repositories of a workspace, parents before submodules.
struct ChangeCollector<'a> {
    repositories: &'a [WorkspaceRepository],
    needs_text: PathFilter,
    /// Maps the prefix of each submodule whose commit changed to its base commit, or to `None` if
    /// the submodule is new.
    submodule_bases: BTreeMap<String, Option<CommitId>>,
    changes: WorkingTreeChanges,
}

impl<'a> ChangeCollector<'a> {
    fn new(repositories: &'a [WorkspaceRepository], needs_text: PathFilter) -> Self {
        let changes = WorkingTreeChanges::default();
        Self { repositories, needs_text, submodule_bases: BTreeMap::new(), changes }
    }

    /// Adds the changed and untracked files of `member`.
    fn add_repository(&mut self, member: &WorkspaceRepository, since: Option<&str>) -> Result<()> {
        let repository = &member.repository;
        let base = self.find_base_tree_ish(member, since)?;
        let (untracked_paths, entries) = join_scoped(
            || repository.list_untracked_files(),
            || repository.diff_working_tree(&base, &[]),
        );

        self.add_diff_entries(member, &entries?)?;
        for path in untracked_paths? {
            self.add_file(to_workspace_path(member, &path), BaseContent::Absent);
        }
        Ok(())
    }

    /// Returns the commit or tree to compare `member` with. For a submodule, the result is the
    /// commit that the parent repository's base tree records.
    fn find_base_tree_ish(
        &self,
        member: &WorkspaceRepository,
        since: Option<&str>,
    ) -> Result<TreeIsh> {
        let repository = &member.repository;
        match (self.submodule_bases.get(&member.prefix), since) {
            (Some(Some(commit)), _) => repository.require_commit(commit).map(TreeIsh::from),
            (Some(None), _) => repository.hash_empty_tree(),
            (None, Some(revision)) if !member.kind.is_external() => {
                repository.find_diff_base(revision).map(TreeIsh::from)
            }
            (None, _) => repository.find_head_or_empty_tree(),
        }
    }

    /// Adds the diff `entries` of `member`, and reads the base text of the paths that `needs_text`
    /// selects.
    fn add_diff_entries(
        &mut self,
        member: &WorkspaceRepository,
        entries: &[DiffEntry],
    ) -> Result<()> {
        let mut blobs = Vec::new();
        for entry in entries {
            let path = to_workspace_path(member, &entry.path);
            if entry.is_submodule || matches!(entry.base, BaseObject::Submodule(_)) {
                self.add_submodule(path, &entry.base);
            } else if !entry.is_deleted && !member.repository.root.join(&entry.path).exists() {
                // The sparse checkout omits the file.
                if Language::from_path(&path).is_some() {
                    self.changes.unavailable_paths.push(path);
                }
            } else if let BaseObject::Blob(blob_id) = &entry.base {
                blobs.push((entry.path.as_str(), blob_id.as_str()));
            } else {
                self.add_file(path, BaseContent::Absent);
            }
        }
        self.add_blobs(member, &blobs)
    }

    /// Adds the files of `member` that `blobs` lists as pairs of a path and a base blob id. Skips
    /// files that differ only because of a git filter.
    fn add_blobs(&mut self, member: &WorkspaceRepository, blobs: &[(&str, &str)]) -> Result<()> {
        let mut unchanged_paths = member.repository.find_unchanged_filtered_files(blobs)?;
        unchanged_paths.sort_unstable();

        let mut text_paths = Vec::new();
        let mut text_blob_ids = Vec::new();
        for &(path, blob_id) in blobs {
            if unchanged_paths.binary_search_by(|other| other.as_str().cmp(path)).is_ok() {
                continue;
            }
            if (self.needs_text)(path) {
                text_paths.push(path);
                text_blob_ids.push(blob_id);
            } else {
                self.add_file(to_workspace_path(member, path), BaseContent::Unread);
            }
        }

        let contents = member.repository.read_blobs(&text_blob_ids)?;
        for (path, bytes) in text_paths.into_iter().zip(contents) {
            let text = text::decode_file(path, &bytes).into_owned();
            self.add_file(to_workspace_path(member, path), BaseContent::Text(text));
        }
        Ok(())
    }

    /// Records the `base` commit of the submodule at `path`, or records `path` as unavailable if
    /// the submodule is not checked out.
    fn add_submodule(&mut self, path: RepoPathBuf, base: &BaseObject) {
        let prefix = format!("{path}/");
        if !self.repositories.iter().any(|member| member.prefix == prefix) {
            self.changes.unavailable_paths.push(path);
        } else if let BaseObject::Submodule(commit) = base {
            self.submodule_bases.insert(prefix, Some(commit.clone()));
        } else {
            self.submodule_bases.insert(prefix, None);
        }
    }

    /// Records `content` for `path` unless `path` already has an entry. A file that was removed
    /// from git's index, or moved into a new submodule, therefore keeps its base text.
    fn add_file(&mut self, path: RepoPathBuf, content: BaseContent) {
        self.changes.files.entry(path).or_insert(content);
    }
}

/// Converts `path`, which is relative to the repository `member`, to a workspace-relative path.
fn to_workspace_path(member: &WorkspaceRepository, path: &str) -> RepoPathBuf {
    format!("{}{path}", member.prefix).into()
}
