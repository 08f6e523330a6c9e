//! Caches trigram filters for large unindexed files. A text search builds the filters on first use,
//! so that indexing never reads these files.

use std::io::Read;
use std::ops::RangeInclusive;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use super::archive::{MappedArchive, Storable, deserialize_archived_value};
use super::cache::IndexCache;
use super::content_filter::is_displayable;
use super::location::locate_cache;
use super::snapshot::Snapshot;
use super::trigram_filter::{TrigramFilterWriter, TrigramFilters, TrigramQuery};
use crate::error::Result;
use crate::repo_path::RepoPath;
use crate::text::decode_byte_order_mark;
use crate::workspace::fingerprint::{DirectoryHandle, StatFingerprint};

const LARGE_FILES_HEAD: &str = "large-files";
/// The sizes of the files that have a filter. The upper bound limits memory use.
const FILTERED_FILE_BYTES: RangeInclusive<u64> = 1 << 20..=64 << 20;
/// The minimum time since a file's last change. Building a filter is slower than one search, so a
/// file that is still being written has no filter.
const MIN_FILE_AGE: Duration = Duration::from_secs(10);

/// The cached filters, sorted by path.
#[derive(rkyv::Archive, rkyv::Serialize)]
struct LargeFileFilters(Vec<LargeFileFilter>);

impl Storable for LargeFileFilters {}

/// The filter of one version of a file, in slot 0 of `filters`.
#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct LargeFileFilter {
    path: String,
    fingerprint: StatFingerprint,
    filters: TrigramFilters,
}

/// The current version of a file that qualifies for a filter.
struct LargeFile<'a> {
    path: &'a str,
    fingerprint: StatFingerprint,
}

impl ArchivedLargeFileFilters {
    fn find_filter(&self, file: &LargeFile) -> Option<&ArchivedLargeFileFilter> {
        let index = self.0.binary_search_by(|entry| entry.path.as_str().cmp(file.path)).ok()?;
        Some(&self.0[index]).filter(|entry| entry.fingerprint == file.fingerprint)
    }
}

impl Snapshot {
    /// Removes from the sorted `paths`, which are unindexed files in `root`, the large files that do
    /// not satisfy `query`. `now` is the current time.
    pub fn retain_unindexed_candidates(
        &self,
        root: &DirectoryHandle,
        paths: &mut Vec<&RepoPath>,
        query: &TrigramQuery,
        now: SystemTime,
    ) {
        if query.count_trigrams() == 0 {
            return;
        }
        let files: Vec<LargeFile> =
            paths.iter().filter_map(|path| stat_large_file(root, path, now)).collect();
        if files.is_empty() {
            return;
        }
        let filters = locate_cache(self.workspace())
            .and_then(|cache| refresh_filters(&cache, root, &files))
            .inspect_err(|error| tracing::debug!(%error, "searching large files without filters"));
        let Ok(filters) = filters else { return };
        let rejected_files = files.iter().filter(|file| {
            filters.find_filter(file).is_some_and(|entry| !entry.filters.may_match(0, query))
        });
        let rejected_paths: Vec<&str> = rejected_files.map(|file| file.path).collect();
        paths.retain(|path| rejected_paths.binary_search(&path.as_str()).is_err());
    }
}

/// Returns the current version of `path`, or `None` if its size or its age at `now` disqualifies it.
fn stat_large_file<'a>(
    root: &DirectoryHandle,
    path: &'a str,
    now: SystemTime,
) -> Option<LargeFile<'a>> {
    let stat = root.stat_path(path);
    let fingerprint = stat.get_stable_fingerprint(now - MIN_FILE_AGE);
    (FILTERED_FILE_BYTES.contains(&stat.size) && fingerprint != StatFingerprint::RACY)
        .then_some(LargeFile { path, fingerprint })
}

/// Returns the filters of `cache`, after adding those of `files` that are missing or outdated.
fn refresh_filters(
    cache: &IndexCache,
    root: &DirectoryHandle,
    files: &[LargeFile],
) -> Result<MappedArchive<LargeFileFilters>> {
    let cached = cache.read_head::<LargeFileFilters>(LARGE_FILES_HEAD);
    let new_files = files
        .par_iter()
        .filter(|file| cached.as_ref().is_none_or(|cached| cached.find_filter(file).is_none()));
    let mut entries: Vec<_> = new_files.filter_map(|file| build_filter(root, file)).collect();
    match cached {
        Some(cached) if entries.is_empty() => return Ok(cached),
        Some(cached) => {
            let current_entries = cached
                .0
                .iter()
                .filter(|entry| entry.fingerprint == root.stat_path(&entry.path).fingerprint);
            entries.extend(current_entries.map(deserialize_archived_value::<LargeFileFilter>));
        }
        None => {}
    }
    entries.sort_by(|left, right| left.path.cmp(&right.path));
    let _lock = cache.lock_head(LARGE_FILES_HEAD)?;
    cache.write_head(LARGE_FILES_HEAD, &LargeFileFilters(entries), &[])
}

/// Reads `file` and builds its filter, which is empty for a binary file or a key file. Returns
/// `None` if the file is unreadable.
fn build_filter(root: &DirectoryHandle, file: &LargeFile) -> Option<LargeFileFilter> {
    let mut reader = root.open_file(file.path).ok()?;
    let mut bytes = Vec::new();
    (&reader).take(*FILTERED_FILE_BYTES.start()).read_to_end(&mut bytes).ok()?;
    if is_displayable(file.path, &bytes) {
        reader.read_to_end(&mut bytes).ok()?;
    } else {
        bytes.clear();
    }
    let mut writer = TrigramFilterWriter::default();
    writer.add_file(&decode_byte_order_mark(&bytes));
    let filters = writer.into_filters();
    Some(LargeFileFilter { path: file.path.to_owned(), fingerprint: file.fingerprint, filters })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::context::Context;

    #[test]
    fn large_file_is_skipped_only_while_it_lacks_the_literal() {
        let directory = tempfile::tempdir().unwrap();
        let mut git_init = std::process::Command::new("git");
        assert!(git_init.args(["init", "-q"]).arg(directory.path()).status().unwrap().success());
        let snapshot = Context::open(directory.path()).unwrap().refresh_index().unwrap();
        let root = DirectoryHandle::open(directory.path()).unwrap();
        let write_file = |path: &str, last_line: &str| {
            let text = "filler\n".repeat(200_000) + last_line;
            std::fs::write(directory.path().join(path), text).unwrap();
        };
        let list_candidates = |now| {
            let mut paths = vec![RepoPath::new("a"), RepoPath::new("b")];
            let query = TrigramQuery::from_literal(b"needle");
            snapshot.retain_unindexed_candidates(&root, &mut paths, &query, now);
            paths.iter().map(|path| path.as_str()).collect::<Vec<_>>()
        };
        let start_time = SystemTime::now();
        let later_time = start_time + Duration::from_hours(1);

        write_file("a", "needle");
        write_file("b", "");
        assert_eq!(list_candidates(start_time), ["a", "b"]);
        assert_eq!(list_candidates(later_time), ["a"]);

        write_file("b", "a needle");
        assert_eq!(list_candidates(later_time), ["a", "b"]);

        write_file("a", "");
        assert_eq!(list_candidates(later_time), ["b"]);
    }
}
