//! Stores and incrementally refreshes the facts, edges and inverted index of the working tree, and
//! exposes the data as an immutable [`Snapshot`]. `docs/index.md` describes the design.
//!
//! This module does not depend on the state or on any output format.

mod archive;
mod base_snapshot;
mod cache;
mod compaction;
mod content_filter;
mod freshness;
mod history;
mod journal;
mod large_files;
mod link_table;
mod location;
mod manifest;
mod postings;
mod role;
mod segment;
mod shard;
mod snapshot;
mod trigram_filter;
mod uncommitted;
mod unindexed;
mod update;

use std::sync::OnceLock;

pub use self::base_snapshot::BaseSnapshot;
use self::cache::IndexCache;
pub use self::content_filter::is_displayable;
use self::freshness::{IndexedEntries, TreeChanges, WorkingTree};
pub use self::history::{CommitHistory, FileHistory};
use self::manifest::MANIFEST_HEAD;
pub use self::postings::IndexField;
pub use self::role::{FileRole, get_module_name, is_peripheral_path};
pub use self::shard::{IndexShard, Posting};
pub use self::snapshot::Snapshot;
pub use self::trigram_filter::TrigramQuery;
use self::update::IndexUpdater;
pub use self::update::{ProgressCallback, UpdateStats};
use crate::error::Result;
use crate::git::CommitId;
use crate::workspace::Workspace;

/// A handle to the on-disk index of a workspace, for the duration of one operation.
pub struct Index<'a> {
    workspace: &'a Workspace,
    cache: IndexCache,
    head_commit: OnceLock<Option<CommitId>>,
}

impl<'a> Index<'a> {
    /// Opens the index directory of `workspace`, creating the directory if necessary.
    pub fn locate(workspace: &'a Workspace) -> Result<Self> {
        let cache = location::locate_cache(workspace)?;
        Ok(Self { workspace, cache, head_commit: OnceLock::new() })
    }

    /// Returns the last generation of `workspace`, which may be outdated. The data of a file is
    /// valid only if [`Snapshot::find_file_with_text`] returns that file.
    pub fn load_without_refresh(workspace: &Workspace) -> Option<Snapshot> {
        Snapshot::load_from_cache(workspace, &location::open_existing_cache(workspace)?)
    }

    /// Updates the index from the working tree, reporting to `progress`, and returns the current
    /// generation. Takes the write lock only if the index is outdated.
    pub fn refresh(&self, progress: &ProgressCallback) -> Result<(Snapshot, UpdateStats)> {
        let _span = tracing::info_span!("refresh_index").entered();
        let tree = WorkingTree::open(self.workspace)?;
        let (snapshot, stats) = self.refresh_snapshot_from_tree(&tree, progress)?;
        tree.validate_include_patterns(&snapshot)?;
        Ok((snapshot, stats))
    }

    /// Reindexes every file, reporting to `progress`. Other processes use the old generation until
    /// the new generation is published.
    pub fn rebuild(&self, progress: &ProgressCallback) -> Result<(Snapshot, UpdateStats)> {
        let _span = tracing::info_span!("rebuild_index").entered();
        let tree = WorkingTree::open(self.workspace)?;
        let _lock = self.cache.lock_head(MANIFEST_HEAD)?;
        self.build_full_index(&tree, progress)
    }

    /// Returns the commit of `HEAD`, which is read once and cached. Returns `None` outside git,
    /// before the first commit, and after a read error, which is logged.
    pub fn get_head_commit(&self) -> Option<&CommitId> {
        self.head_commit.get_or_init(|| self.workspace.read_head_or_default().commit).as_ref()
    }

    /// Returns the generation that matches `tree`, publishing a new generation if necessary.
    fn refresh_snapshot_from_tree(
        &self,
        tree: &WorkingTree,
        progress: &ProgressCallback,
    ) -> Result<(Snapshot, UpdateStats)> {
        let unlocked_result = match self.load_snapshot_with_changes(tree) {
            Some((snapshot, changes)) if changes.is_empty() => {
                return Ok((snapshot, UpdateStats::default()));
            }
            outdated => outdated,
        };

        let _lock = self.cache.lock_head(MANIFEST_HEAD)?;
        self.cache.copy_head_from_git_dir(self.workspace, MANIFEST_HEAD);
        // Another process may have published a generation while this process waited for the lock.
        let locked_result = unlocked_result
            .filter(|(snapshot, _)| {
                self.cache.has_head_checksum(MANIFEST_HEAD, snapshot.manifest.checksum)
            })
            .or_else(|| self.load_snapshot_with_changes(tree));
        let Some((snapshot, changes)) = locked_result else {
            tracing::debug!("rebuilding the index: it is missing, corrupt or from another version");
            return self.build_full_index(tree, progress);
        };
        if changes.is_empty() {
            return Ok((snapshot, UpdateStats::default()));
        }

        let plan = tree.plan_update(&self.cache, IndexedEntries::from(&snapshot), &changes)?;
        self.create_updater(tree, progress).apply_plan(Some(snapshot), plan)
    }

    /// Loads the current generation and compares it with `tree`. Returns `None` if the generation
    /// is missing or invalid.
    fn load_snapshot_with_changes(&self, tree: &WorkingTree) -> Option<(Snapshot, TreeChanges)> {
        let snapshot = Snapshot::load_from_cache(self.workspace, &self.cache)?;
        let changes = tree.detect_changes(&snapshot);
        Some((snapshot, changes))
    }

    /// Indexes all of `tree` without reusing a part. The caller holds the manifest lock.
    fn build_full_index(
        &self,
        tree: &WorkingTree,
        progress: &ProgressCallback,
    ) -> Result<(Snapshot, UpdateStats)> {
        let plan =
            tree.plan_update(&self.cache, IndexedEntries::default(), &TreeChanges::INITIAL)?;
        self.create_updater(tree, progress).apply_plan(None, plan)
    }

    fn create_updater<'u>(
        &'u self,
        tree: &WorkingTree,
        progress: &'u ProgressCallback,
    ) -> IndexUpdater<'u> {
        let Self { workspace, cache, .. } = self;
        IndexUpdater { workspace, cache, settings_hash: tree.settings_hash, progress }
    }
}
