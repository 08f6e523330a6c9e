//! Finds the chain of calls that answers a question about how code works.

use rustc_hash::FxHashMap;

use crate::graph::{CALL_EDGES, EdgeDirection};
use crate::index::Snapshot;
use crate::rank::RankedCandidate;
use crate::resolve::SymbolId;

/// The number of top functions through which a path is tried.
const MAX_START_SYMBOLS: usize = 3;
/// The maximum number of calls that a path follows in each direction.
const MAX_CALL_DEPTH: usize = 3;

/// Returns a chain of calls through one of the top functions of `ranked`, outermost caller first.
/// The result is empty if none of these functions has a caller or a ranked callee.
pub fn find_call_path(snapshot: &Snapshot, ranked: &[RankedCandidate]) -> Vec<SymbolId> {
    let symbols = ranked.iter().map(|candidate| candidate.symbol);
    let ranks: FxHashMap<SymbolId, usize> = symbols.clone().zip(0..).collect();
    let functions = symbols.filter(|&id| snapshot.get_symbol(id).kind.is_callable());
    for start in functions.take(MAX_START_SYMBOLS) {
        let mut path = vec![start];
        extend_path(snapshot, &ranks, &mut path, EdgeDirection::Incoming);
        path.reverse();
        extend_path(snapshot, &ranks, &mut path, EdgeDirection::Outgoing);
        if path.len() > 1 {
            return path;
        }
    }
    Vec::new()
}

/// Repeatedly appends to `path` the neighbor of its last symbol in `direction` with the best of
/// `ranks`. An unranked neighbor is followed only if it is the sole caller.
fn extend_path(
    snapshot: &Snapshot,
    ranks: &FxHashMap<SymbolId, usize>,
    path: &mut Vec<SymbolId>,
    direction: EdgeDirection,
) {
    for _ in 0..MAX_CALL_DEPTH {
        let last = path[path.len() - 1];
        let neighbors = match direction {
            EdgeDirection::Incoming => snapshot.find_users(last, CALL_EDGES),
            EdgeDirection::Outgoing => snapshot.find_uses(last, CALL_EDGES),
        };
        let symbols: Vec<SymbolId> = neighbors
            .iter()
            .filter_map(|neighbor| neighbor.node.as_symbol())
            .filter(|&id| !id.is_file() && !snapshot.is_test(id) && !path.contains(&id))
            .collect();
        let best_ranked = symbols.iter().filter_map(|id| Some((ranks.get(id)?, *id))).min();
        match (best_ranked, symbols.as_slice()) {
            (Some((_, id)), _) => path.push(id),
            (None, &[id]) if direction == EdgeDirection::Incoming => path.push(id),
            _ => return,
        }
    }
}
