//! Compares an index generation with the working tree, and plans the update that refreshes the
//! index.

use std::time::SystemTime;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::archive::deserialize_archived_value;
use super::cache::IndexCache;
use super::manifest::{ArchivedFileRow, FileRow, find_prefix_range};
use super::snapshot::Snapshot;
use crate::error::{Error, ErrorKind, Result};
use crate::git::config::list_config_variables;
use crate::repo_path::RepoPath;
use crate::workspace::Workspace;
use crate::workspace::config::{CONFIG_FILE_NAME, IndexConfig};
use crate::workspace::fingerprint::{DirectoryHandle, StatFingerprint};
use crate::workspace::walk::{
    ArchivedWalkEntry, ArchivedWalkEntryKind, SkipReason, TreeWalker, WalkEntry, WalkEntryKind,
};

/// The number of consecutive paths that a thread checks through one directory handle.
const STAT_BATCH_SIZE: usize = 128;

/// An open working tree and the settings that determine which of its files are indexed.
pub struct WorkingTree<'a> {
    workspace: &'a Workspace,
    root: DirectoryHandle,
    config: IndexConfig,
    /// A hash of `config`, the location of the tree and git's configuration environment.
    pub settings_hash: u64,
}

/// The entries of a generation, each list sorted by path. The default is an empty index.
#[derive(Clone, Copy, Default)]
pub struct IndexedEntries<'a> {
    files: &'a [ArchivedFileRow],
    other_entries: &'a [ArchivedWalkEntry],
}

impl<'a> From<&'a Snapshot> for IndexedEntries<'a> {
    fn from(snapshot: &'a Snapshot) -> Self {
        Self { files: &snapshot.manifest.files, other_entries: &snapshot.manifest.other_entries }
    }
}

impl IndexedEntries<'_> {
    fn find_file_row(self, path: &str) -> Option<FileRow> {
        let index = self.files.binary_search_by(|row| row.path.as_str().cmp(path)).ok()?;
        Some(deserialize_archived_value(&self.files[index]))
    }

    fn find_other_entry(self, path: &str) -> Option<WalkEntry> {
        let index = self.other_entries.binary_search_by(|entry| entry.path.as_str().cmp(path));
        Some(deserialize_archived_value(&self.other_entries[index.ok()?]))
    }

    /// Returns a [`TreeWalker::get_cached_rules_hash`] with which a walk lists every directory that
    /// is or contains one of `paths`.
    fn create_rules_hash_lookup<'p>(
        self,
        paths: impl Iterator<Item = &'p str>,
    ) -> impl Fn(&str) -> Option<u64> + Sync {
        let mut stale_paths = FxHashSet::from_iter([""]);
        for path in paths {
            stale_paths.insert(path);
            stale_paths.extend(RepoPath::new(path).ancestor_dirs().map(RepoPath::as_str));
        }
        move |path| match self.find_other_entry(path)?.kind {
            WalkEntryKind::Directory { rules_hash, .. } if !stale_paths.contains(path) => {
                Some(rules_hash)
            }
            _ => None,
        }
    }
}

/// The differences between a generation and the working tree.
pub struct TreeChanges {
    /// The recorded paths whose fingerprint changed.
    changed_paths: Vec<String>,
    /// Whether the tree must be walked even if no path changed. This is `true` if the generation is
    /// missing, was copied from another location or was built with other settings.
    requires_walk: bool,
}

impl TreeChanges {
    /// The changes relative to an empty index.
    pub const INITIAL: Self = Self { changed_paths: Vec::new(), requires_walk: true };

    /// Returns whether the generation is up to date.
    pub fn is_empty(&self) -> bool {
        self.changed_paths.is_empty() && !self.requires_walk
    }
}

/// The current entries of the working tree, grouped by the processing that each entry requires. The
/// lists are unsorted.
#[derive(Default)]
pub struct UpdatePlan {
    /// The files whose fingerprint is unchanged.
    pub unchanged_files: Vec<FileRow>,
    /// The files that are new or may have changed.
    pub pending_files: Vec<PendingFile>,
    /// The directories, skipped paths, ignore files and git inputs.
    pub other_entries: Vec<WalkEntry>,
}

/// A file that an update must read.
pub struct PendingFile {
    pub path: String,
    pub fingerprint: StatFingerprint,
    /// The approximate size, which determines the parse order.
    pub size: u64,
    /// The row to reuse if the hash of the content is unchanged.
    pub previous_row: Option<FileRow>,
}

impl<'a> WorkingTree<'a> {
    /// Opens the root of `workspace` and loads its index settings.
    pub fn open(workspace: &'a Workspace) -> Result<Self> {
        let config = workspace.load_config()?.index;
        let settings = serde_json::json!([
            config,
            workspace.root.display().to_string(),
            workspace.git.as_ref().map(|repository| repository.git_dir.display().to_string()),
            list_config_variables(),
            std::env::home_dir().map(|home| home.display().to_string())
        ]);
        let settings_hash = xxhash_rust::xxh3::xxh3_64(settings.to_string().as_bytes());
        let root = DirectoryHandle::open(&workspace.root).map_err(Error::io(&workspace.root))?;
        Ok(Self { workspace, root, config, settings_hash })
    }

    /// Returns `ErrorKind::Config` if `snapshot` is empty because `index.include` matches no file.
    /// Every scan rule would pass on an empty index.
    pub fn validate_include_patterns(&self, snapshot: &Snapshot) -> Result<()> {
        if snapshot.iter_files().len() > 0 || self.config.include.is_empty() {
            return Ok(());
        }
        let has_excluded_files = snapshot
            .iter_skipped_paths()
            .any(|(path, reason)| reason == SkipReason::Excluded && path != CONFIG_FILE_NAME);
        if !has_excluded_files {
            return Ok(());
        }
        let message =
            format!("`index.include` = {:?} matches no file", self.config.include.patterns());
        let hint = "correct the patterns, or remove the setting to index every file";
        Err(Error::new(ErrorKind::Config, message, hint))
    }

    /// Compares each fingerprint in `snapshot` with the file system, with one `stat` for each path.
    pub fn detect_changes(&self, snapshot: &Snapshot) -> TreeChanges {
        let _span = tracing::info_span!("detect_changes").entered();
        let IndexedEntries { files, other_entries } = snapshot.into();
        let changed_paths: Vec<String> = if snapshot.is_small() {
            let scope = StatScope { directory: &self.root, prefix_length: 0 };
            let changed_files = files.iter().filter_map(|row| scope.detect_file_change(row));
            let changed_entries =
                other_entries.iter().filter_map(|entry| scope.detect_entry_change(entry));
            changed_files.chain(changed_entries).collect()
        } else {
            let changed_files = files.par_chunks(STAT_BATCH_SIZE).flat_map_iter(|rows| {
                self.detect_batch_changes(
                    rows,
                    |row| &row.path,
                    |scope, row| scope.detect_file_change(row),
                )
            });
            let changed_entries =
                other_entries.par_chunks(STAT_BATCH_SIZE).flat_map_iter(|entries| {
                    self.detect_batch_changes(
                        entries,
                        |entry| &entry.path,
                        |scope, entry| scope.detect_entry_change(entry),
                    )
                });
            changed_files.chain(changed_entries).collect()
        };

        // Copying a part changes its fingerprint, which a new manifest must record.
        let manifest = &*snapshot.manifest;
        let recorded_parts = manifest.segments.iter().chain(&*manifest.link_tables);
        let is_copy =
            !snapshot.parts.iter_references().eq(recorded_parts.map(deserialize_archived_value));
        let has_new_settings = manifest.settings_hash != self.settings_hash;
        let changed_count = changed_paths.len();
        tracing::debug!(changed_count, is_copy, has_new_settings, "compared the working tree");
        TreeChanges { changed_paths, requires_walk: is_copy || has_new_settings }
    }

    /// Returns the changed paths of the non-empty, sorted `rows`, according to `detect_change`.
    ///
    /// Paths are resolved from their common directory. The lookups are then shorter, and threads do
    /// not contend for the reference count of one file descriptor.
    fn detect_batch_changes<T>(
        &self,
        rows: &[T],
        get_path: impl Fn(&T) -> &str,
        detect_change: impl Fn(StatScope, &T) -> Option<String>,
    ) -> Vec<String> {
        let first_path = get_path(&rows[0]);
        let last_path = get_path(&rows[rows.len() - 1]);
        let mut prefixes = first_path.rmatch_indices('/').map(|(index, _)| &first_path[..=index]);
        let prefix = prefixes.find(|prefix| last_path.starts_with(prefix)).unwrap_or_default();
        let directory = DirectoryHandle::open(&self.workspace.root.join(prefix));
        let scope = match &directory {
            Ok(directory) => StatScope { directory, prefix_length: prefix.len() },
            Err(_) => StatScope { directory: &self.root, prefix_length: 0 },
        };
        rows.iter().filter_map(|row| detect_change(scope, row)).collect()
    }

    /// Plans an update. Re-reads the directories that contain `changes`, and copies the entries of
    /// all other directories from `indexed`. The directory of `cache` is never indexed.
    pub fn plan_update(
        &self,
        cache: &IndexCache,
        indexed: IndexedEntries,
        changes: &TreeChanges,
    ) -> Result<UpdatePlan> {
        let _span = tracing::info_span!("walk").entered();
        let changed_paths = changes.changed_paths.iter().map(String::as_str);
        let get_cached_rules_hash = indexed.create_rules_hash_lookup(changed_paths);
        let walker = self.create_walker(cache, &get_cached_rules_hash);
        if !changes.requires_walk
            && let Some(plan) = UpdatePlan::from_edits(&walker, indexed, &changes.changed_paths)
        {
            return Ok(plan);
        }

        let output = walker.walk_tree()?;
        let mut plan = UpdatePlan::default();
        for directory in &output.unchanged_directories {
            plan.copy_directory(directory, indexed);
        }
        for entry in output.entries {
            plan.add_entry(entry, indexed);
        }
        Ok(plan)
    }

    /// Returns the entries at or below the sorted `excluded_paths` of `indexed`, as a walk without
    /// `index.include` and `index.exclude` produces them.
    pub fn walk_excluded_paths(
        &self,
        cache: &IndexCache,
        indexed: IndexedEntries,
        excluded_paths: &[&str],
    ) -> Result<Vec<WalkEntry>> {
        let _span = tracing::info_span!("walk_excluded_paths").entered();
        let get_cached_rules_hash =
            indexed.create_rules_hash_lookup(excluded_paths.iter().copied());
        let config = IndexConfig::default();
        let walker =
            TreeWalker { config: &config, ..self.create_walker(cache, &get_cached_rules_hash) };
        let mut entries = walker.walk_tree()?.entries;
        entries.retain(|entry| {
            let path = RepoPath::new(&entry.path);
            let mut paths = path.ancestor_dirs().chain([path]);
            paths.any(|path| excluded_paths.binary_search(&path.as_str()).is_ok())
        });
        Ok(entries)
    }

    fn create_walker<'w>(
        &'w self,
        cache: &'w IndexCache,
        get_cached_rules_hash: &'w (dyn Fn(&str) -> Option<u64> + Sync),
    ) -> TreeWalker<'w> {
        TreeWalker {
            workspace: self.workspace,
            root: &self.root,
            config: &self.config,
            settings_hash: self.settings_hash,
            cache_dir: &cache.path,
            get_cached_rules_hash,
            start_time: SystemTime::now(),
        }
    }
}

/// An open directory that contains the paths to check.
#[derive(Clone, Copy)]
struct StatScope<'a> {
    directory: &'a DirectoryHandle,
    /// The length of the directory's path and its trailing `/`, or zero for the root.
    prefix_length: usize,
}

impl StatScope<'_> {
    /// Returns the path of `row` if the file's fingerprint changed.
    fn detect_file_change(self, row: &ArchivedFileRow) -> Option<String> {
        let current = self.directory.stat_path(&row.path[self.prefix_length..]).fingerprint;
        (row.fingerprint != current).then(|| row.path.to_string())
    }

    /// Returns the path of `entry` if `entry` has a recorded fingerprint that differs from the
    /// current fingerprint.
    fn detect_entry_change(self, entry: &ArchivedWalkEntry) -> Option<String> {
        let recorded = entry.fingerprint.as_ref()?;
        let current = match &entry.kind {
            // These paths are absolute.
            ArchivedWalkEntryKind::GitInputs { paths, .. } => StatFingerprint::from_fingerprints(
                paths.iter().map(|path| self.directory.stat_path(path).fingerprint),
            ),
            _ => self.directory.stat_path(&entry.path[self.prefix_length..]).fingerprint,
        };
        (*recorded != current).then(|| entry.path.to_string())
    }
}

impl UpdatePlan {
    /// Plans an update without running git or reading ignore rules. Returns `None` unless
    /// `changed_paths` contains only edits of indexed files.
    fn from_edits(
        walker: &TreeWalker,
        indexed: IndexedEntries,
        changed_paths: &[String],
    ) -> Option<Self> {
        let changed_paths: FxHashSet<&str> = changed_paths.iter().map(String::as_str).collect();
        let mut plan = Self::default();
        for entry in indexed.other_entries.iter().map(deserialize_archived_value::<WalkEntry>) {
            if !changed_paths.contains(entry.path.as_str()) {
                plan.other_entries.push(entry);
            } else if let Some(revalidated) = walker.revalidate_directory(&entry) {
                plan.other_entries.push(revalidated);
            } else {
                tracing::debug!(
                    path = entry.path,
                    "walking the tree: the change is not a file edit"
                );
                return None;
            }
        }

        plan.unchanged_files.reserve(indexed.files.len());
        for row in indexed.files {
            if changed_paths.contains(row.path.as_str()) {
                plan.add_entry(walker.create_file_entry(row.path.to_string()), indexed);
            } else {
                plan.unchanged_files.push(deserialize_archived_value(row));
            }
        }
        Some(plan)
    }

    /// Copies the entries of `directory` and of all its descendants from `indexed`.
    fn copy_directory(&mut self, directory: &str, indexed: IndexedEntries) {
        let prefix = format!("{directory}/");
        let rows = &indexed.files[find_prefix_range(indexed.files, &prefix, |row| &row.path)];
        self.unchanged_files.extend(rows.iter().map(deserialize_archived_value::<FileRow>));

        let range = find_prefix_range(indexed.other_entries, &prefix, |entry| &entry.path);
        let entries = &indexed.other_entries[range];
        self.other_entries.extend(entries.iter().map(deserialize_archived_value::<WalkEntry>));
        self.other_entries.extend(indexed.find_other_entry(directory));
    }

    /// Adds the walker's `entry` to the plan. If a file's fingerprint matches the fingerprint in
    /// `indexed`, the file's row or content-based skip reason is reused.
    fn add_entry(&mut self, entry: WalkEntry, indexed: IndexedEntries) {
        let (&WalkEntryKind::File { size }, Some(fingerprint)) = (&entry.kind, entry.fingerprint)
        else {
            self.other_entries.push(entry);
            return;
        };

        let is_stable = fingerprint != StatFingerprint::RACY;
        let previous_row = match indexed.find_file_row(&entry.path) {
            Some(row) if is_stable && row.fingerprint == fingerprint => {
                self.unchanged_files.push(row);
                return;
            }
            row => row,
        };
        if is_stable
            && let Some(previous_entry) = indexed.find_other_entry(&entry.path)
            && previous_entry.fingerprint == Some(fingerprint)
            && is_skipped_by_content(&previous_entry)
        {
            self.other_entries.push(previous_entry);
            return;
        }
        self.pending_files.push(PendingFile { path: entry.path, fingerprint, size, previous_row });
    }
}

/// Returns whether `entry` was skipped for a reason that depends only on the file's content.
fn is_skipped_by_content(entry: &WalkEntry) -> bool {
    use SkipReason::{Binary, Credentials, Minified};
    matches!(entry.kind, WalkEntryKind::Skipped(Binary | Minified | Credentials))
}
