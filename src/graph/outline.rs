//! Selects and ranks the symbols of an outline.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::centrality::CentralityScores;
use super::decorators::read_decorators;
use super::graph_target::GraphTarget;
use crate::error::Result;
use crate::extract::SymbolKind;
use crate::index::{FileRole, Snapshot};
use crate::resolve::{FileId, SymbolId};
use crate::search::{PathScope, SymbolInfo};
use crate::text::print;

const MAX_SIGNATURE_CHARS: usize = 110;
/// The offset added to each centrality score, so that symbols without users are ranked by size and
/// visibility.
const CENTRALITY_OFFSET: f64 = 0.01;
const PRIVATE_SYMBOL_WEIGHT: f64 = 0.4;

/// The outline of one file.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct OutlineFile {
    /// The path relative to the repository root.
    pub path: String,
    /// The symbols in source order.
    pub symbols: Vec<OutlineSymbolInfo>,
}

/// One entry of an outline.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct OutlineSymbolInfo {
    /// The unqualified name.
    pub name: String,
    /// The qualified name of the containing type or module.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// The kind of definition.
    pub kind: SymbolKind,
    /// The first line of the definition.
    pub start_line: u32,
    /// The last line of the definition.
    pub end_line: u32,
    /// The signature, truncated to `MAX_SIGNATURE_CHARS` characters.
    pub signature: String,
    /// The decorators, attributes and annotations, each on one line.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub decorators: Vec<String>,
    /// The lexical nesting depth, which is 1 at the top level.
    #[serde(skip)]
    pub(crate) depth: usize,
}

impl OutlineSymbolInfo {
    fn new(snapshot: &Snapshot, id: SymbolId, decorators: Vec<String>) -> Self {
        let info = SymbolInfo::new(snapshot, id);
        Self {
            signature: print::truncate_chars(&info.signature, MAX_SIGNATURE_CHARS).into_owned(),
            name: info.name,
            container: info.container,
            kind: info.kind,
            start_line: info.start_line,
            end_line: info.end_line,
            decorators,
            depth: iter_enclosing_definitions(snapshot, id).count(),
        }
    }
}

/// The symbols of an outline, most important first.
pub struct RankedOutline<'a> {
    snapshot: &'a Snapshot,
    pub symbols: Vec<SymbolId>,
    /// Whether to include decorators such as `#[derive]` and `@Override`, which register nothing.
    has_all_decorators: bool,
    /// The content of each file from which decorators have been read.
    file_texts: FxHashMap<FileId, String>,
}

impl<'a> RankedOutline<'a> {
    /// Ranks the symbols of `input`, which is a target or a glob. `None` selects the repository.
    pub fn from_target(snapshot: &'a Snapshot, input: Option<String>) -> Result<Self> {
        let roots = select_roots(snapshot, input)?;
        if let [root] = roots[..] {
            return Ok(Self::from_symbol(snapshot, root));
        }
        let files: Vec<FileId> = roots.iter().map(|id| id.file).collect();
        let symbols = rank_symbols_by_centrality(snapshot, &files);
        Ok(Self { snapshot, symbols, has_all_decorators: false, file_texts: FxHashMap::default() })
    }

    /// Ranks the definitions of a file `root`, or a definition `root` and its members.
    pub fn from_symbol(snapshot: &'a Snapshot, root: SymbolId) -> Self {
        let is_field = snapshot.get_symbol(root).kind == SymbolKind::Field;
        let mut symbols = if is_field { vec![root] } else { snapshot.collect_members(&[root]) };
        symbols.retain(|&id| !id.is_file() && (id.file == root.file || !root.is_file()));
        // Tests come last, then deeper definitions, then private definitions.
        symbols.sort_by_cached_key(|&id| {
            let symbol = snapshot.get_symbol(id);
            (symbol.is_test, iter_enclosing_definitions(snapshot, id).count(), !symbol.is_public)
        });
        Self { snapshot, symbols, has_all_decorators: true, file_texts: FxHashMap::default() }
    }

    /// Returns the outline of the first `symbol_count` symbols and their enclosing definitions,
    /// sorted by path.
    pub fn build_files(&mut self, symbol_count: usize) -> Vec<OutlineFile> {
        let snapshot = self.snapshot;
        let selected = self.symbols.iter().take(symbol_count);
        let included: BTreeSet<SymbolId> =
            selected.flat_map(|&id| iter_enclosing_definitions(snapshot, id)).collect();

        let mut files = Vec::new();
        for file_symbols in Vec::from_iter(included).chunk_by(|a, b| a.file == b.file) {
            files.push(OutlineFile {
                path: snapshot.get_path(file_symbols[0].file).to_string(),
                symbols: file_symbols.iter().map(|&id| self.describe_symbol(id)).collect(),
            });
        }
        files
    }

    fn describe_symbol(&mut self, id: SymbolId) -> OutlineSymbolInfo {
        let snapshot = self.snapshot;
        let mut decorators = Vec::new();
        let symbol = snapshot.get_symbol(id);
        if symbol.is_decorated
            || self.has_all_decorators && symbol.decorator_line < symbol.start_line
        {
            let text =
                self.file_texts.entry(id.file).or_insert_with(|| snapshot.read_text(id.file));
            decorators = read_decorators(snapshot, id, text);
        }
        OutlineSymbolInfo::new(snapshot, id, decorators)
    }
}

/// Returns the files, or the one definition, that `input` selects.
fn select_roots(snapshot: &Snapshot, input: Option<String>) -> Result<Vec<SymbolId>> {
    let scope = PathScope::new(snapshot, input.as_slice())?;
    if let Some(input) = input
        && scope.is_empty()
    {
        let target = GraphTarget::resolve_target(snapshot, &input)?;
        return Ok(target.node.as_symbol().map_or(target.roots, |id| vec![id]));
    }
    Ok(snapshot.iter_files().filter(|&file| scope.contains(file)).map(SymbolId::for_file).collect())
}

/// Iterates over `id` and its enclosing definitions, innermost first.
fn iter_enclosing_definitions(snapshot: &Snapshot, id: SymbolId) -> impl Iterator<Item = SymbolId> {
    std::iter::successors(Some(id), |&id| Some(snapshot.get_lexical_parent(id)))
        .take_while(|id| !id.is_file())
}

/// Returns the non-local definitions of `files` by descending importance. Ranks only the first
/// non-empty category among production code, tests and documents.
fn rank_symbols_by_centrality(snapshot: &Snapshot, files: &[FileId]) -> Vec<SymbolId> {
    let role = [FileRole::Source, FileRole::Test]
        .into_iter()
        .find(|&role| files.iter().any(|&file| snapshot.get_role(file) == role))
        .unwrap_or(FileRole::Document);
    let centrality = CentralityScores::new(snapshot);

    let mut scored_symbols = Vec::new();
    for &file in files.iter().filter(|&&file| snapshot.get_role(file) == role) {
        let mut file_symbols = Vec::new();
        for (id, _) in snapshot.iter_symbols(file).skip(1) {
            let is_inline_test = role == FileRole::Source && snapshot.is_test(id);
            if !is_inline_test && !is_local_definition(snapshot, id) {
                file_symbols.push((compute_importance(snapshot, id, centrality.get_score(id)), id));
            }
        }
        file_symbols.sort_by(|(a, _), (b, _)| b.total_cmp(a));

        // The score decays with the rank in the file, so that no single file fills the outline.
        for ((score, id), rank) in file_symbols.into_iter().zip(1..) {
            scored_symbols.push((score / f64::from(rank).sqrt(), id));
        }
    }
    scored_symbols.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    scored_symbols.into_iter().map(|(_, id)| id).collect()
}

/// Returns whether `id` is defined inside a function.
fn is_local_definition(snapshot: &Snapshot, id: SymbolId) -> bool {
    let mut ancestors = iter_enclosing_definitions(snapshot, id).skip(1);
    ancestors.any(|ancestor| snapshot.get_symbol(ancestor).kind.is_callable())
}

/// Returns `centrality` weighted by the size and visibility of `id`, so that widely used one-line
/// functions do not dominate the outline.
fn compute_importance(snapshot: &Snapshot, id: SymbolId, centrality: f64) -> f64 {
    let symbol = snapshot.get_symbol(id);
    let line_count = f64::from(snapshot.count_symbol_lines(id));
    let visibility_weight = if symbol.is_public { 1.0 } else { PRIVATE_SYMBOL_WEIGHT };
    (centrality + CENTRALITY_OFFSET) * line_count.sqrt().sqrt() * visibility_weight
}
