//! Resolves the target of a graph command to a symbol, a file or a directory.

use super::node::GraphNode;
use crate::error::Result;
use crate::index::Snapshot;
use crate::resolve::SymbolId;
use crate::search::target;

/// The symbol, file or directory that a graph command applies to.
pub struct GraphTarget {
    /// The node that represents the target in a response.
    pub node: GraphNode,
    /// The sorted start symbols: a symbol with its overloads and their definitions, a single file,
    /// or all files of a directory.
    pub roots: Vec<SymbolId>,
}

impl GraphTarget {
    /// Resolves `input` to a symbol, a file or a directory. A path takes precedence over a symbol
    /// with the same name.
    pub fn resolve_target(snapshot: &Snapshot, input: &str) -> Result<Self> {
        if let Some(directory) = Self::find_directory(snapshot, input) {
            return Ok(directory);
        }
        let overloads = target::resolve_overloads(snapshot, input)?;
        Ok(Self::from_symbols(snapshot, &overloads))
    }

    /// Resolves `input` like [`Self::resolve_target`], but a field is a candidate like any
    /// definition.
    pub fn resolve_target_or_field(snapshot: &Snapshot, input: &str) -> Result<Self> {
        if let Some(directory) = Self::find_directory(snapshot, input) {
            return Ok(directory);
        }
        let overloads = target::resolve_overloads_or_field(snapshot, input)?;
        Ok(Self::from_symbols(snapshot, &overloads))
    }

    /// Returns the target for `input` if `input` is the root or a directory with indexed files.
    pub fn find_directory(snapshot: &Snapshot, input: &str) -> Option<Self> {
        let input = input.trim();
        if input.is_empty() {
            return None;
        }
        let path = snapshot.workspace().to_relative_path(input)?;
        let prefix = if path.is_root() { String::new() } else { format!("{path}/") };
        let roots: Vec<SymbolId> =
            snapshot.find_files_with_prefix(&prefix).map(SymbolId::for_file).collect();
        if roots.is_empty() && !path.is_root() {
            return None;
        }
        Some(Self { node: GraphNode::Directory(path), roots })
    }

    /// Creates a target that covers all `overloads` and is represented by the first overload.
    pub fn from_symbols(snapshot: &Snapshot, overloads: &[SymbolId]) -> Self {
        let roots = add_prototype_definitions(snapshot, overloads.to_vec());
        Self { node: GraphNode::Symbol(overloads[0]), roots }
    }

    /// Returns whether the target is a file or a directory.
    pub fn is_path(&self) -> bool {
        self.node.as_symbol().is_none_or(|id| id.is_file())
    }

    /// Returns the roots and all of their members, sorted.
    pub fn collect_symbols(&self, snapshot: &Snapshot) -> Vec<SymbolId> {
        let members = snapshot.collect_members(&self.roots);
        if self.is_path() { members } else { add_prototype_definitions(snapshot, members) }
    }
}

/// Returns `symbols` and the definitions of each prototype in `symbols`, sorted and deduplicated.
fn add_prototype_definitions(snapshot: &Snapshot, mut symbols: Vec<SymbolId>) -> Vec<SymbolId> {
    let definitions: Vec<SymbolId> =
        symbols.iter().flat_map(|&id| snapshot.find_prototype_definitions(id)).collect();
    symbols.extend(definitions);
    symbols.sort_unstable();
    symbols.dedup();
    symbols
}
