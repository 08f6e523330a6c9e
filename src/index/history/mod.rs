//! An index of recent commits, by message term and by changed file. The history index is cached
//! separately from the manifest and is built on demand.

mod log;

use rkyv::Archived;
use rustc_hash::FxHashMap;

use self::log::{HistoryCommit, RepositoryTip};
use super::Index;
use super::archive::{MappedArchive, Storable, deserialize_archived_value};
use super::cache::{IndexCache, PartRef};
use super::postings::{IndexField, PostingFiles, PostingsReader, PostingsWriter};
use super::snapshot::Snapshot;
use crate::error::{Error, Result};
use crate::resolve::FileId;
use crate::workspace::repositories::{RepositoryKind, WorkspaceRepository};

const HISTORY_HEAD: &str = "history";

/// The head of the history cache.
#[derive(rkyv::Archive, rkyv::Serialize)]
struct HistoryCacheHeader {
    /// For each repository, its prefix followed by its `HEAD` commit.
    tip_ids: Vec<String>,
    part: PartRef,
}

impl Storable for HistoryCacheHeader {}

/// The stored history. Commit 0 is the newest, and renamed files have their latest path.
#[derive(rkyv::Archive, rkyv::Serialize)]
struct HistoryData {
    /// The distinct changed paths, sorted.
    paths: Vec<String>,
    commits_by_path: Vec<Vec<u32>>,
    paths_by_commit: Vec<Vec<u32>>,
    /// The number of terms in each commit's message.
    message_lengths: Vec<u32>,
    /// The inverted index of the messages, with one document for each commit.
    messages: PostingFiles,
    /// The input commits, which the next update reuses to avoid reading the same commits from git.
    commits: Vec<HistoryCommit>,
}

impl Storable for HistoryData {}

impl HistoryData {
    /// Indexes `commits`, which are ordered newest first.
    fn new(commits: Vec<HistoryCommit>) -> tantivy::Result<Self> {
        let mut writer = PostingsWriter::default();
        let mut message_lengths = Vec::with_capacity(commits.len());
        for commit in &commits {
            message_lengths.push(writer.add_text(IndexField::Body, &commit.message));
            writer.end_document();
        }
        let messages = writer.into_files()?;

        let mut paths = Vec::new();
        let mut commits_by_path = Vec::new();
        let mut paths_by_commit = vec![Vec::new(); commits.len()];
        let changes = list_path_changes(&commits);
        for (group, path_index) in changes.chunk_by(|left, right| left.0 == right.0).zip(0..) {
            paths.push(group[0].0.to_owned());
            commits_by_path.push(group.iter().map(|&(_, commit_index)| commit_index).collect());
            for &(_, commit_index) in group {
                paths_by_commit[commit_index as usize].push(path_index);
            }
        }
        Ok(Self { paths, commits_by_path, paths_by_commit, message_lengths, messages, commits })
    }
}

/// Returns the sorted, distinct (latest path, commit index) pairs for the files that `commits`
/// changed.
fn list_path_changes(commits: &[HistoryCommit]) -> Vec<(&str, u32)> {
    let mut latest_paths: FxHashMap<&str, &str> = FxHashMap::default();
    let mut changes = Vec::new();
    for (commit, commit_index) in commits.iter().zip(0..) {
        for path in &commit.paths {
            let latest_path = latest_paths.get(path.as_str()).copied().unwrap_or(path);
            changes.push((latest_path, commit_index));
        }
        for (old_path, new_path) in &commit.renames {
            let latest_path = latest_paths.get(new_path.as_str()).copied().unwrap_or(new_path);
            latest_paths.insert(old_path, latest_path);
        }
    }
    changes.sort_unstable();
    changes.dedup();
    changes
}

/// A history that was read from the cache, with flags that describe its validity.
struct CachedHistory {
    data: MappedArchive<HistoryData>,
    part: PartRef,
    /// Whether the history was built for the current `HEAD` commits.
    is_current: bool,
    /// Whether the part file was copied, which makes the fingerprint in the head outdated.
    is_copy: bool,
}

impl CachedHistory {
    /// Reads the history from `cache` and compares the cached tips with `tip_ids`.
    fn read_from_cache(cache: &IndexCache, tip_ids: &[String]) -> Option<Self> {
        let head = cache.read_head::<HistoryCacheHeader>(HISTORY_HEAD)?;
        let recorded_part = deserialize_archived_value(&head.part);
        let (data, part) = cache.read_part(HISTORY_HEAD, recorded_part)?;
        let is_current = head.tip_ids.iter().map(|id| id.as_str()).eq(tip_ids);
        Some(Self { data, part, is_current, is_copy: part != recorded_part })
    }
}

impl Index<'_> {
    /// Returns the commit history of the repositories in `snapshot`, or `None` if no repository has
    /// a history. A shallow or treeless clone has no history.
    pub fn read_history(&self, snapshot: &Snapshot) -> Result<Option<CommitHistory>> {
        self.load_history(snapshot.list_repositories())
    }

    /// Builds the history cache of the root repository if the cache does not exist, so that the
    /// first command can read the history concurrently with indexing.
    pub fn prefetch_history(&self) {
        if self.cache.path.join(HISTORY_HEAD).exists() {
            return;
        }
        let root = self.workspace.open_repository("", RepositoryKind::Root);
        if let Err(error) = self.load_history(root.into_iter().collect()) {
            // `read_history` repeats the read and returns its error.
            tracing::debug!(%error, "cannot prefetch the history");
        }
    }

    /// Opens the history of `repositories`, after updating the cache if the cache is outdated.
    fn load_history(
        &self,
        repositories: Vec<WorkspaceRepository>,
    ) -> Result<Option<CommitHistory>> {
        let _span = tracing::info_span!("history").entered();
        let mut tips = Vec::new();
        for source in repositories {
            if source.repository.is_shallow() {
                tracing::debug!(prefix = source.prefix, "a shallow clone has no usable history");
            } else if let Some(commit) = source.repository.read_head()?.commit {
                tips.push(RepositoryTip { source, commit });
            }
        }
        if tips.is_empty() {
            return Ok(None);
        }

        let tip_ids: Vec<String> =
            tips.iter().map(|tip| format!("{}{}", tip.source.prefix, tip.commit)).collect();
        let data = if let Some(cached) = CachedHistory::read_from_cache(&self.cache, &tip_ids)
            && cached.is_current
            && !cached.is_copy
        {
            cached.data
        } else {
            self.update_history(&tips, tip_ids)?
        };
        CommitHistory::from_data(data).map_err(Error::io(&self.cache.path))
    }

    /// Builds, publishes and returns the history of `tips`, identified by `tip_ids`.
    fn update_history(
        &self,
        tips: &[RepositoryTip],
        tip_ids: Vec<String>,
    ) -> Result<MappedArchive<HistoryData>> {
        let cache = &self.cache;
        let _lock = cache.lock_head(HISTORY_HEAD)?;
        cache.copy_head_from_git_dir(self.workspace, HISTORY_HEAD);

        // Another process may have updated the history while this process waited for the lock.
        let (data, part) = match CachedHistory::read_from_cache(cache, &tip_ids) {
            Some(cached) if cached.is_current => (cached.data, cached.part),
            outdated => {
                tracing::debug!(?tip_ids, "rebuilding the history: it is missing or HEAD moved");
                let cached_commits: Vec<HistoryCommit> = outdated
                    .map_or_default(|cached| deserialize_archived_value(&cached.data.commits));
                let commits = log::read_commits(tips, &cached_commits)?;
                let data = HistoryData::new(commits).map_err(Error::io(&cache.path))?;
                cache.write_part(HISTORY_HEAD, data)?
            }
        };
        cache.write_head(HISTORY_HEAD, &HistoryCacheHeader { tip_ids, part }, &[part])?;
        Ok(data)
    }
}

/// The latest ancestors of `HEAD` in every repository. Commit 0 is the newest.
pub struct CommitHistory {
    data: MappedArchive<HistoryData>,
    messages: PostingsReader,
}

impl CommitHistory {
    /// Calls [`Index::read_history`] for `snapshot`, for a caller that has no [`Index`].
    pub fn open(snapshot: &Snapshot) -> Result<Option<Self>> {
        Index::locate(snapshot.workspace())?.read_history(snapshot)
    }

    /// Opens the message index of `data`. Returns `None` if `data` has no commits.
    fn from_data(data: MappedArchive<HistoryData>) -> tantivy::Result<Option<Self>> {
        if data.commits.is_empty() {
            return Ok(None);
        }
        let messages = PostingsReader::open(&data.messages, |bytes| data.share_slice(bytes))?;
        Ok(Some(Self { data, messages }))
    }

    /// Returns the number of terms in each commit's message, newest first.
    pub fn message_lengths(&self) -> &[Archived<u32>] {
        &self.data.message_lengths
    }

    /// Returns the index of each commit whose message contains `term`, with the term frequency.
    pub fn find_commits_with_term(&self, term: &str) -> Vec<(u32, u32)> {
        let mut postings = Vec::new();
        let result = self.messages.for_each_document(IndexField::Body, term, |commit, count| {
            postings.push((commit, count));
        });
        if let Err(error) = result {
            tracing::warn!(%error, "cannot read the commit messages; ignoring them for one term");
            return Vec::new();
        }
        postings
    }

    /// Joins the paths of the history with the files of `snapshot`.
    pub fn build_file_history(&self, snapshot: &Snapshot) -> FileHistory<'_> {
        let mut files_by_path = vec![None; self.data.paths.len()];
        let mut paths_by_file = Vec::with_capacity(snapshot.iter_files().len());
        // Both lists are sorted by path.
        let mut paths = self.data.paths.iter().map(|path| path.as_str()).zip(0u32..).peekable();
        for file in snapshot.iter_files() {
            let file_path = snapshot.get_path(file).as_str();
            while paths.next_if(|&(path, _)| path < file_path).is_some() {}
            let path_index = paths.next_if(|&(path, _)| path == file_path).map(|(_, index)| index);
            paths_by_file.push(path_index);
            if let Some(index) = path_index {
                files_by_path[index as usize] = Some(file);
            }
        }
        FileHistory { data: &self.data, files_by_path, paths_by_file }
    }
}

/// The relation between the commits of a [`CommitHistory`] and the files of a snapshot.
pub struct FileHistory<'a> {
    data: &'a ArchivedHistoryData,
    /// The file id of each path of the history, or `None` if the path is not indexed.
    files_by_path: Vec<Option<FileId>>,
    /// The inverse of `files_by_path`.
    paths_by_file: Vec<Option<u32>>,
}

impl FileHistory<'_> {
    /// Iterates over the commits that changed `file`, newest first, except for bulk changes and
    /// renames.
    pub fn iter_commits(&self, file: FileId) -> impl ExactSizeIterator<Item = u32> {
        let commits: &[Archived<u32>] = match self.paths_by_file[file.0 as usize] {
            Some(path_index) => &self.data.commits_by_path[path_index as usize],
            None => &[],
        };
        commits.iter().map(|commit| commit.to_native())
    }

    /// Iterates over the indexed files that `commit` changed.
    pub fn iter_files(&self, commit: u32) -> impl Iterator<Item = FileId> + Clone {
        self.data.paths_by_commit[commit as usize]
            .iter()
            .filter_map(|path_index| self.files_by_path[path_index.to_native() as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_rename(old_path: &str, new_path: &str) -> HistoryCommit {
        HistoryCommit { renames: vec![(old_path.into(), new_path.into())], ..Default::default() }
    }

    fn create_edit(path: &str) -> HistoryCommit {
        HistoryCommit { paths: vec![path.into()], ..Default::default() }
    }

    #[test]
    fn changes_before_a_chain_of_renames_count_for_the_latest_path() {
        let commits =
            [create_edit("a"), create_rename("b", "c"), create_rename("a", "b"), create_edit("a")];
        assert_eq!(list_path_changes(&commits), [("a", 0), ("c", 3)]);
    }
}
