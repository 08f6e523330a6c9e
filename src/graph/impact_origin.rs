//! Determines the symbols from which an impact analysis starts.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::changes::{SymbolChangeKind, SymbolChanges};
use super::descriptions::{describe_node, format_symbol_id, truncate_name};
use super::graph_target::GraphTarget;
use crate::error::Result;
use crate::extract::Language;
use crate::index::{FileRole, Snapshot, is_peripheral_path};
use crate::repo_path::RepoPath;
use crate::resolve::SymbolId;

/// A change or an explicit target from which an impact analysis starts.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ChangedTarget {
    /// The target string of the symbol, file or directory. A deleted target keeps its former id.
    pub id: String,
    /// The kind of change; `None` for an explicit target.
    pub change: Option<SymbolChangeKind>,
}

impl ChangedTarget {
    fn get_path(&self) -> &str {
        self.id.split_once("::").map_or(&self.id, |(path, _)| path)
    }

    /// Returns whether the target is in a source file that is neither a test nor peripheral code.
    fn is_product_code(&self) -> bool {
        let path = self.get_path();
        FileRole::from_path(path) == FileRole::Source && !is_peripheral_path(RepoPath::new(path))
    }
}

/// The input of an impact analysis.
pub struct ImpactOrigin {
    /// The changes or targets to list in the response.
    pub changed: Vec<ChangedTarget>,
    /// The start symbols of the traversal, sorted.
    pub symbols: Vec<SymbolId>,
    /// The number of changed source files and submodules that are skipped or not checked out.
    pub unindexed_count: usize,
}

impl ImpactOrigin {
    /// Collects the changes since `HEAD`, or since its merge base with the revision `since`.
    pub fn from_changes(snapshot: &Snapshot, since: Option<&str>) -> Result<Self> {
        let changes = SymbolChanges::new(snapshot, since)?;
        let mut changed = Vec::new();
        for id in &changes.deleted {
            changed.push(ChangedTarget {
                id: truncate_name(id),
                change: Some(SymbolChangeKind::Deleted),
            });
        }
        for (&id, &kind) in &changes.present {
            changed.push(ChangedTarget { id: format_symbol_id(snapshot, id), change: Some(kind) });
        }
        changed.sort_by_cached_key(|target| !target.is_product_code());
        let symbols = changes.collect_start_symbols(snapshot);
        Ok(Self { changed, symbols, unindexed_count: changes.unindexed_count })
    }

    /// Resolves each of `inputs` to a symbol, a file or a directory.
    pub fn from_targets(snapshot: &Snapshot, inputs: &[String]) -> Result<Self> {
        let mut changed = Vec::new();
        let mut symbols = Vec::new();
        for input in inputs {
            let target = GraphTarget::resolve_target(snapshot, input)?;
            let id = describe_node(snapshot, &target.node).id;
            changed.push(ChangedTarget { id, change: None });
            symbols.extend(snapshot.collect_members_and_fields(&target.collect_symbols(snapshot)));
        }
        symbols.sort_unstable();
        symbols.dedup();
        Ok(Self { changed, symbols, unindexed_count: 0 })
    }

    /// Returns at most `max_count` items of `changed`, in order. Prefers product code, and then the
    /// first change of each file, so that a file with many changes does not displace other files.
    pub fn select_changes(&self, max_count: usize) -> Vec<ChangedTarget> {
        let mut seen_paths = FxHashSet::default();
        let mut keys = Vec::new();
        for (index, target) in self.changed.iter().enumerate() {
            let is_repeated_path = !seen_paths.insert(target.get_path());
            keys.push((!target.is_product_code(), is_repeated_path, index));
        }
        keys.sort_unstable();
        keys.truncate(max_count);
        keys.sort_unstable_by_key(|&(.., index)| index);
        keys.into_iter().map(|(.., index)| self.changed[index].clone()).collect()
    }

    /// Returns the number of start files that are in no supported language.
    pub fn count_unsupported_files(&self, snapshot: &Snapshot) -> usize {
        let files = self.symbols.iter().filter(|id| id.is_file());
        files.filter(|id| Language::from_path(snapshot.get_path(id.file)).is_none()).count()
    }
}
