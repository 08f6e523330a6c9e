//! Reads the commit history from git, skipping commits that are already cached.

use std::collections::VecDeque;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::git::CommitId;
use crate::git::log::{LogEntry, PathStatus};
use crate::index::get_module_name;
use crate::text::print::truncate_chars;
use crate::workspace::repositories::{RepositoryKind, WorkspaceRepository};

/// The maximum commit count for the root repository, and separately for all other repositories
/// combined.
const MAX_COMMIT_COUNT: usize = 10_000;
/// The maximum stored length of a commit message. The remainder is mostly trailers and pasted
/// output.
const MAX_MESSAGE_CHARS: usize = 400;
/// The changed-file count above which a commit is a bulk change, whose message is not specific to
/// any file.
const MAX_FILES_PER_COMMIT: usize = 30;

/// A commit in the stored history. Paths are relative to the workspace root.
#[derive(Clone, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct HistoryCommit {
    /// The prefix of the repository, followed by the commit id.
    pub id: String,
    /// The committer date, in seconds since the epoch.
    pub timestamp: i64,
    pub message: String,
    /// The added and modified files. The list is empty for a bulk change.
    pub paths: Vec<String>,
    /// Pairs of an old path and a new path.
    pub renames: Vec<(String, String)>,
}

/// A repository and its `HEAD` commit.
pub struct RepositoryTip {
    pub source: WorkspaceRepository,
    pub commit: CommitId,
}

impl RepositoryTip {
    fn is_root(&self) -> bool {
        self.source.kind == RepositoryKind::Root
    }
}

/// Reads the latest non-merge ancestors of `tips`, newest first. Reuses `cached_commits`.
pub fn read_commits(
    tips: &[RepositoryTip],
    cached_commits: &[HistoryCommit],
) -> Result<Vec<HistoryCommit>> {
    let cached_by_id: FxHashMap<&str, &HistoryCommit> =
        cached_commits.iter().map(|commit| (commit.id.as_str(), commit)).collect();
    let inner_count = tips.iter().filter(|tip| !tip.is_root()).count();
    let logs = tips.par_iter().map(|tip| {
        let limit = if tip.is_root() { MAX_COMMIT_COUNT } else { MAX_COMMIT_COUNT / inner_count };
        read_repository_commits(tip, limit, &cached_by_id)
    });
    let mut logs: Vec<VecDeque<HistoryCommit>> = logs.collect::<Result<_>>()?;

    // Merging, unlike sorting by date, preserves the order within each repository.
    let mut commits = Vec::new();
    while let Some(newest_log) =
        logs.iter_mut().max_by_key(|log| log.front().map(|commit| commit.timestamp))
        && let Some(commit) = newest_log.pop_front()
    {
        commits.push(commit);
    }
    Ok(commits)
}

/// Reads at most `limit` ancestors of `tip`, newest first. Reuses the commits in `cached_by_id`.
fn read_repository_commits(
    tip: &RepositoryTip,
    limit: usize,
    cached_by_id: &FxHashMap<&str, &HistoryCommit>,
) -> Result<VecDeque<HistoryCommit>> {
    let WorkspaceRepository { prefix, repository, .. } = &tip.source;
    if repository.is_treeless()? {
        tracing::debug!(prefix, "a treeless clone has no usable history");
        return Ok(VecDeque::new());
    }

    let get_cached = |id: &CommitId| cached_by_id.get(format!("{prefix}{id}").as_str()).copied();
    let ids = repository.list_recent_commits(&tip.commit, limit)?;
    let missing_ids: Vec<&CommitId> = ids.iter().filter(|id| get_cached(id).is_none()).collect();
    let entries = repository.read_log_entries(&missing_ids)?;
    let entries_by_id: FxHashMap<&CommitId, &LogEntry> =
        entries.iter().map(|entry| (&entry.id, entry)).collect();

    let commits = ids.iter().filter_map(|id| match entries_by_id.get(id) {
        Some(entry) => Some(convert_log_entry(prefix, entry)),
        None => get_cached(id).cloned(),
    });
    Ok(commits.collect())
}

/// Converts `entry`, a commit of the repository at `prefix`, to a `HistoryCommit`.
///
/// A deleted file and an added file with the same module name count as a rename. Comparing their
/// content would require the blobs.
fn convert_log_entry(prefix: &str, entry: &LogEntry) -> HistoryCommit {
    let mut deleted_by_name: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
    for (status, path) in &entry.changes {
        if *status == PathStatus::Deleted {
            deleted_by_name.entry(get_module_name(path)).or_default().push(path);
        }
    }

    let mut paths = Vec::new();
    let mut renames = Vec::new();
    for (status, path) in &entry.changes {
        if *status == PathStatus::Added
            && let Some(candidates) = deleted_by_name.get(get_module_name(path))
            && candidates.len() <= MAX_FILES_PER_COMMIT
            && let Some(old_path) =
                candidates.iter().max_by_key(|old_path| count_common_parents(old_path, path))
        {
            renames.push((format!("{prefix}{old_path}"), format!("{prefix}{path}")));
        } else if *status != PathStatus::Deleted {
            paths.push(format!("{prefix}{path}"));
        }
    }
    if paths.len() > MAX_FILES_PER_COMMIT {
        paths = Vec::new();
    }

    HistoryCommit {
        id: format!("{prefix}{}", entry.id),
        timestamp: entry.timestamp,
        message: truncate_chars(entry.message.trim(), MAX_MESSAGE_CHARS).into(),
        paths,
        renames,
    }
}

/// Counts the equal directory names of `old_path` and `new_path`, from the innermost outwards.
fn count_common_parents(old_path: &str, new_path: &str) -> usize {
    let parent_pairs = old_path.rsplit('/').zip(new_path.rsplit('/')).skip(1);
    parent_pairs.take_while(|(old_name, new_name)| old_name == new_name).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn convert_changes(changes: &[(PathStatus, &str)]) -> HistoryCommit {
        let entry = LogEntry {
            id: CommitId::parse(&"a".repeat(40)).unwrap(),
            timestamp: 0,
            message: String::new(),
            changes: changes.iter().map(|&(status, path)| (status, path.to_owned())).collect(),
        };
        convert_log_entry("inner/", &entry)
    }

    #[test]
    fn rename_pairs_an_added_file_with_the_most_similar_deleted_path() {
        let commit = convert_changes(&[
            (PathStatus::Deleted, "auth/models.py"),
            (PathStatus::Deleted, "cart/models.py"),
            (PathStatus::Added, "src/auth/models.py"),
            (PathStatus::Modified, "setup.py"),
        ]);
        let expected = ("inner/auth/models.py".to_owned(), "inner/src/auth/models.py".to_owned());
        assert_eq!(commit.renames, [expected]);
        assert_eq!(commit.paths, ["inner/setup.py"]);
    }

    #[test]
    fn bulk_change_has_no_paths() {
        let changes = [(PathStatus::Modified, "a.py"); MAX_FILES_PER_COMMIT + 1];
        assert_eq!(convert_changes(&changes[1..]).paths.len(), MAX_FILES_PER_COMMIT);
        assert!(convert_changes(&changes).paths.is_empty());
    }
}
