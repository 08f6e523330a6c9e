//! Orders the definitions that match a name equally well, so that the main definition is first.

use super::score::SearchCandidate;
use crate::index::{Snapshot, get_module_name};
use crate::resolve::SymbolId;
use crate::text::words;

/// The maximum number of definitions whose references are counted.
const MAX_COMPARED_DEFINITIONS: usize = 100;
/// The factor for the reference count of a definition in a file with the definition's name.
const MODULE_NAME_FACTOR: usize = 8;

/// Sorts the best name matches of `definitions`, which is in descending order of name match, by
/// descending prominence.
pub fn sort_definitions(snapshot: &Snapshot, definitions: &mut [SearchCandidate]) {
    let compared_count = definitions.len().min(MAX_COMPARED_DEFINITIONS);
    let mut groups =
        definitions[..compared_count].chunk_by_mut(|a, b| a.name_match == b.name_match);
    if let Some(best_matches) = groups.next() {
        best_matches.sort_by_cached_key(|definition| {
            std::cmp::Reverse(compute_prominence(snapshot, definition.symbol))
        });
    }
}

fn compute_prominence(snapshot: &Snapshot, symbol: SymbolId) -> usize {
    let module_name = get_module_name(snapshot.get_path(symbol.file));
    let names_module = words::fold_name(module_name) == words::fold_name(snapshot.get_name(symbol));
    let factor = if names_module { MODULE_NAME_FACTOR } else { 1 };
    factor * (1 + snapshot.iter_referencing_symbols(symbol).count())
}
