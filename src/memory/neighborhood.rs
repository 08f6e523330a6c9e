//! Scores anchored code by its distance from the entry points of a goal.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::index::Snapshot;
use crate::resolve::{EdgeTarget, SymbolId};
use crate::store::terms::{build_path_term, build_symbol_term};
use crate::store::{RecordId, Store};

/// The maximum number of entry points whose callers and callees are added to the neighborhood.
const MAX_EXPANDED_ENTRY_POINTS: usize = 3;
const MAX_NEIGHBORS_PER_ENTRY_POINT: usize = 16;
/// The neighbor count above which the weights of an entry point's neighbors are discounted.
const MAX_UNDISCOUNTED_NEIGHBORS: f32 = 8.0;
const MAX_POSTINGS_PER_KEY: u32 = 12;

/// The proximity score of a symbol that is an entry point.
const ENTRY_POINT_BOOST: f32 = 0.6;
/// The proximity of the class or the file that contains an entry point.
const CONTAINER_BOOST: f32 = 0.4;
/// The proximity of a caller or a callee of an entry point.
const NEIGHBOR_BOOST: f32 = 0.3;
/// The proximity of any other symbol in the file of an entry point.
const SAME_FILE_BOOST: f32 = 0.1;

/// The entry points of a goal and the symbols one edge away, each with a weight from 0 to 1.
pub struct EntryPointNeighborhood<'a> {
    snapshot: &'a Snapshot,
    entry_points: &'a [(SymbolId, f32)],
    neighbors: Vec<(SymbolId, f32)>,
}

impl<'a> EntryPointNeighborhood<'a> {
    pub fn new(snapshot: &'a Snapshot, entry_points: &'a [(SymbolId, f32)]) -> Self {
        let mut neighbors = Vec::new();
        for &(entry_point, weight) in entry_points.iter().take(MAX_EXPANDED_ENTRY_POINTS) {
            if entry_point.is_file() {
                continue;
            }
            let adjacent = find_adjacent_symbols(snapshot, entry_point);
            let weight = weight * compute_size_discount(adjacent.len(), MAX_UNDISCOUNTED_NEIGHBORS);
            for symbol_id in adjacent.into_iter().take(MAX_NEIGHBORS_PER_ENTRY_POINT) {
                neighbors.push((symbol_id, weight));
            }
        }
        Self { snapshot, entry_points, neighbors }
    }

    /// Returns the newest records that are anchored to a symbol of the neighborhood, or to the
    /// container or the file of an entry point.
    pub fn find_anchored_records(&self, store: &Store) -> Result<Vec<RecordId>> {
        let mut keys = Vec::new();
        for &(symbol_id, _) in self.entry_points.iter().chain(&self.neighbors) {
            if !symbol_id.is_file() {
                keys.push(build_symbol_term(&self.snapshot.format_qualified_name(symbol_id)));
            }
        }
        for &(symbol_id, _) in self.entry_points {
            keys.push(build_symbol_term(&self.snapshot.get_symbol(symbol_id).container));
            keys.push(build_path_term(self.snapshot.get_path(symbol_id.file)));
        }
        find_records_by_keys(store, &keys, MAX_POSTINGS_PER_KEY)
    }

    /// Returns the largest weighted boost that applies to `symbol_id`, or 0 if no boost applies.
    pub fn compute_proximity(&self, symbol_id: SymbolId) -> f32 {
        let mut proximity: f32 = 0.0;
        for &(entry_point, weight) in self.entry_points {
            proximity = proximity.max(weight * self.select_boost(entry_point, symbol_id));
        }
        for &(neighbor, weight) in &self.neighbors {
            if neighbor == symbol_id {
                proximity = proximity.max(weight * NEIGHBOR_BOOST);
            }
        }
        proximity
    }

    fn select_boost(&self, entry_point: SymbolId, symbol_id: SymbolId) -> f32 {
        if entry_point.file != symbol_id.file {
            0.0
        } else if entry_point == symbol_id {
            ENTRY_POINT_BOOST
        } else if symbol_id.is_file()
            || self.snapshot.get_symbol(entry_point).parent == symbol_id.index
        {
            CONTAINER_BOOST
        } else {
            SAME_FILE_BOOST
        }
    }
}

/// Returns the callers and callees of `symbol_id`, except for files.
fn find_adjacent_symbols(snapshot: &Snapshot, symbol_id: SymbolId) -> BTreeSet<SymbolId> {
    let mut adjacent = BTreeSet::new();
    for edge in snapshot.list_edges_from(symbol_id) {
        if let EdgeTarget::Symbol(callee) = edge.to {
            adjacent.insert(callee);
        }
    }
    adjacent.extend(snapshot.list_edges_to(symbol_id).into_iter().map(|edge| edge.from));
    adjacent.retain(|neighbor| !neighbor.is_file());
    adjacent
}

/// Returns the weight factor for each symbol in a set of `size` symbols. The factor is 1 up to
/// `max_undiscounted_size`, and above that is inversely proportional to the square root of `size`.
pub fn compute_size_discount(size: usize, max_undiscounted_size: f32) -> f32 {
    (max_undiscounted_size / size as f32).min(1.0).sqrt()
}

/// Returns the newest `limit_per_key` records for each of the index `keys`, without duplicates.
pub fn find_records_by_keys(
    store: &Store,
    keys: &[String],
    limit_per_key: u32,
) -> Result<Vec<RecordId>> {
    let mut seen_keys = BTreeSet::new();
    let mut seen_ids = BTreeSet::new();
    let mut record_ids = Vec::new();
    for key in keys.iter().filter(|key| seen_keys.insert(*key)) {
        let postings = store.list_records_with_term(key, limit_per_key)?;
        record_ids.extend(postings.into_iter().filter(|record_id| seen_ids.insert(*record_id)));
    }
    Ok(record_ids)
}

#[cfg(test)]
mod tests {
    use super::compute_size_discount;

    #[test]
    fn size_discount_applies_only_above_threshold() {
        assert_eq!(compute_size_discount(0, 4.0), 1.0);
        assert_eq!(compute_size_discount(4, 4.0), 1.0);
        assert_eq!(compute_size_discount(16, 4.0), 0.5);
    }
}
