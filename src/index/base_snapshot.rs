//! Reconstructs the index for the base revision of a diff, without modifying the working tree or
//! the index cache.
//!
//! The base versions of the changed files are applied as an incremental update, which is published
//! to a temporary directory. Only the changed files are parsed.

use std::collections::BTreeMap;
use std::path::{Component, Path};
use std::{env, fs};

use tempfile::TempDir;

use super::Index;
use super::archive::deserialize_archived_value;
use super::cache::IndexCache;
use super::freshness::{PendingFile, UpdatePlan};
use super::snapshot::Snapshot;
use super::update::{IndexUpdater, select_segments_to_compact};
use crate::error::{Error, Result};
use crate::redact::mask_secrets;
use crate::resolve::FileId;
use crate::workspace::Workspace;
use crate::workspace::config::IndexConfig;
use crate::workspace::fingerprint::StatFingerprint;

/// A snapshot of the base revision of a diff.
pub struct BaseSnapshot {
    pub snapshot: Snapshot,
    current_workspace: Workspace,
    /// The temporary directory. This field is declared last, so that `snapshot` unmaps the files
    /// before the directory is deleted.
    _temp_dir: TempDir,
}

impl BaseSnapshot {
    /// Builds the base snapshot of `workspace`. `base_texts` maps the path of each changed file to
    /// its old text, or to `None` if the file did not exist.
    pub fn new(
        workspace: &Workspace,
        base_texts: &BTreeMap<String, Option<String>>,
    ) -> Result<Self> {
        let (current, _) = Index::locate(workspace)?.refresh(&|_, _| ())?;
        let _span = tracing::info_span!("base_snapshot").entered();
        let temp_dir = tempfile::tempdir().map_err(Error::io(&env::temp_dir()))?;
        let cache_dir = fs::canonicalize(temp_dir.path()).map_err(Error::io(temp_dir.path()))?;
        let root = cache_dir.join("tree");
        let plan = prepare_base_tree(&root, &current, base_texts)?;

        let updater = IndexUpdater {
            workspace: &Workspace { current_dir: root.clone(), root, git: None },
            cache: &IndexCache::create(&cache_dir).map_err(Error::io(&cache_dir))?,
            settings_hash: 0,
            progress: &|_, _| (),
        };
        let (snapshot, _) = updater.apply_plan(Some(current), plan)?;
        Ok(Self { snapshot, current_workspace: workspace.clone(), _temp_dir: temp_dir })
    }

    /// Returns the base text of `file`, with secrets masked. Unlike `Snapshot::read_text`, this
    /// method also reads unchanged files, which are not in the temporary tree.
    pub fn read_text(&self, file: FileId) -> String {
        let path = self.snapshot.get_path(file);
        let base_text = self.snapshot.workspace().read_file(path);
        let text = base_text.or_else(|| self.current_workspace.read_file(path));
        mask_secrets(&text.unwrap_or_default()).into_owned()
    }
}

/// Plans the update from `current` to `base_texts`, and writes the update's input files under
/// `root`.
fn prepare_base_tree(
    root: &Path,
    current: &Snapshot,
    base_texts: &BTreeMap<String, Option<String>>,
) -> Result<UpdatePlan> {
    let mut plan = UpdatePlan::default();
    for file in current.iter_files() {
        if !base_texts.contains_key(current.get_path(file).as_str()) {
            plan.unchanged_files.push(deserialize_archived_value(current.get_row(file)));
        }
    }

    let config = current.workspace().load_config()?.index;
    for (path, text) in base_texts {
        let Some(text) = text else { continue };
        let size = text.len() as u64;
        if is_indexable(current, &config, path, size) {
            write_file(root, path, text)?;
            let path = path.clone();
            let fingerprint = StatFingerprint::RACY;
            plan.pending_files.push(PendingFile { path, fingerprint, size, previous_row: None });
        }
    }

    // The update also reads the unchanged files of each compacted segment.
    let is_compacted = select_segments_to_compact(current, &plan);
    for row in &plan.unchanged_files {
        if is_compacted[row.segment_slot.part as usize] {
            let text = current.workspace().read_file(&row.path).unwrap_or_default();
            write_file(root, &row.path, &text)?;
        }
    }
    Ok(plan)
}

/// Returns whether the base version of `path`, with `size` bytes, is indexable: `config` includes
/// the file, and `current` did not skip the file.
fn is_indexable(current: &Snapshot, config: &IndexConfig, path: &str, size: u64) -> bool {
    // A crafted commit can contain a path with `..`.
    let is_inside_root =
        Path::new(path).components().all(|component| matches!(component, Component::Normal(_)));
    is_inside_root
        && config.is_included(path)
        && !config.exclude.matches(path)
        && size <= config.get_size_limit(path)
        && (current.find_file(path).is_some() || !current.workspace().root.join(path).is_file())
}

/// Writes `text` to `path` under `root`, and creates its parent directories.
fn write_file(root: &Path, path: &str, text: &str) -> Result<()> {
    let absolute_path = root.join(path);
    fs::create_dir_all(absolute_path.parent().unwrap_or(root))
        .and_then(|()| fs::write(&absolute_path, text))
        .map_err(Error::io(&absolute_path))
}
