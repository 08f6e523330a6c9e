//! Derives features from the symbol graph, for the neighbors of mentioned or top-ranked symbols.

use std::collections::BTreeSet;

use super::signal::Signal;
use super::sparse_features::SparseFeatures;
use crate::index::Snapshot;
use crate::resolve::{EdgeKind, EdgeTarget, SymbolId};

/// The maximum number of mentioned symbols, or base types per depth, whose edges are followed.
const MAX_SEED_SYMBOLS: usize = 12;
/// The neighbor count above which a symbol's neighbors get no features.
const MAX_NEIGHBORS: usize = 100;
const MAX_INHERITANCE_DEPTH: i32 = 4;
/// The factor by which `BaseOfNamed` decreases for each further level of inheritance.
const INHERITANCE_DECAY: f32 = 0.7;

const DEPENDENCY_EDGES: [EdgeKind; 3] =
    [EdgeKind::Calls, EdgeKind::References, EdgeKind::Overrides];
const INHERITANCE_EDGES: [EdgeKind; 2] = [EdgeKind::Inherits, EdgeKind::Implements];

/// Returns the sorted, distinct symbols that `symbol` calls, references or overrides.
pub fn find_dependencies(snapshot: &Snapshot, symbol: SymbolId) -> Vec<SymbolId> {
    find_edge_targets(snapshot, symbol, &DEPENDENCY_EDGES)
}

/// Returns the sorted, distinct symbols that reference `symbol` from files with the same role.
/// Returns an empty list if the count exceeds [`MAX_NEIGHBORS`].
pub fn find_dependents(snapshot: &Snapshot, symbol: SymbolId) -> Vec<SymbolId> {
    let role = snapshot.get_role(symbol.file);
    collect_neighbors(snapshot.iter_referencing_symbols(symbol).filter(|&dependent| {
        dependent != symbol && !dependent.is_file() && snapshot.get_role(dependent.file) == role
    }))
}

/// Returns `neighbors` sorted and deduplicated. Returns an empty list as soon as the count exceeds
/// [`MAX_NEIGHBORS`].
pub fn collect_neighbors(neighbors: impl Iterator<Item = SymbolId>) -> Vec<SymbolId> {
    let mut distinct = BTreeSet::new();
    for neighbor in neighbors {
        distinct.insert(neighbor);
        if distinct.len() > MAX_NEIGHBORS {
            return Vec::new();
        }
    }
    distinct.into_iter().collect()
}

fn find_edge_targets(snapshot: &Snapshot, source: SymbolId, kinds: &[EdgeKind]) -> Vec<SymbolId> {
    let mut targets = Vec::new();
    for edge in snapshot.list_edges_from(source) {
        if let EdgeTarget::Symbol(target) = edge.to
            && target != source
            && kinds.contains(&edge.kind)
        {
            targets.push(target);
        }
    }
    targets.sort_unstable();
    targets.dedup();
    targets
}

/// Adds a `signal` feature derived from `cause` to each symbol in `neighbors`. The feature value is
/// `weight` divided by the square root of the neighbor count.
pub fn distribute_weight(
    features: &mut SparseFeatures,
    neighbors: &[SymbolId],
    signal: Signal,
    weight: f32,
    cause: SymbolId,
) {
    if neighbors.len() > MAX_NEIGHBORS {
        return;
    }
    let value = weight / (neighbors.len() as f32).sqrt();
    for &neighbor in neighbors {
        features.add_symbol_feature(neighbor, signal, value, cause);
    }
}

/// Adds features for the dependencies, dependents and base types of the first `mentioned` symbols.
pub fn add_neighbor_features(
    snapshot: &Snapshot,
    mentioned: &[(SymbolId, f32)],
    features: &mut SparseFeatures,
) {
    for &(symbol, weight) in mentioned.iter().take(MAX_SEED_SYMBOLS) {
        let dependencies = find_dependencies(snapshot, symbol);
        distribute_weight(features, &dependencies, Signal::UsedByNamed, weight, symbol);
        let dependents = find_dependents(snapshot, symbol);
        distribute_weight(features, &dependents, Signal::UsesNamed, weight, symbol);

        let mut base_types = vec![symbol];
        for depth in 0..MAX_INHERITANCE_DEPTH {
            base_types = base_types
                .iter()
                .flat_map(|&subtype| find_edge_targets(snapshot, subtype, &INHERITANCE_EDGES))
                .take(MAX_SEED_SYMBOLS)
                .collect();
            let decayed_weight = weight * INHERITANCE_DECAY.powi(depth);
            distribute_weight(features, &base_types, Signal::BaseOfNamed, decayed_weight, symbol);
        }
    }
}
