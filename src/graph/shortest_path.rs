//! Finds a shortest dependency path between two targets.

use super::graph_target::GraphTarget;
use super::neighbors::{CALL_EDGES, NeighborNode, USE_EDGES};
use super::traversal::{GraphTraversal, TraversalLimits, VisitedNode};
use crate::index::Snapshot;
use crate::resolve::SymbolId;

/// Returns the nodes after the start on a shortest path from `from` to `to`, or `None` if there is
/// no path.
///
/// If `from` and `to` are both files or directories, the path consists of files. Otherwise, a path
/// of call edges is preferred to a path of arbitrary use edges.
pub fn find_shortest_path(
    snapshot: &Snapshot,
    from: &GraphTarget,
    to: &GraphTarget,
) -> Option<Vec<VisitedNode>> {
    if from.is_path() && to.is_path() {
        return search_path(snapshot, &from.roots, &to.roots, |id| {
            snapshot.find_file_dependencies(id.file)
        });
    }

    let sources = from.collect_symbols(snapshot);
    let destinations = to.collect_symbols(snapshot);
    [CALL_EDGES, USE_EDGES].into_iter().find_map(|filter| {
        search_path(snapshot, &sources, &destinations, |id| snapshot.find_uses(id, filter))
    })
}

/// Searches breadth-first from the sorted `sources` to the sorted `destinations`.
///
/// If one set contains the other set, the path connects the subset and the remaining symbols of the
/// superset.
fn search_path(
    snapshot: &Snapshot,
    sources: &[SymbolId],
    destinations: &[SymbolId],
    find_neighbors: impl Fn(SymbolId) -> Vec<NeighborNode>,
) -> Option<Vec<VisitedNode>> {
    let mut starts = sources.to_vec();
    if destinations.len() < sources.len() {
        starts.retain(|id| destinations.binary_search(id).is_err());
    }
    let is_destination = |neighbor: &NeighborNode| {
        neighbor.node.as_symbol().is_some_and(|id| {
            destinations.binary_search(&id).is_ok() && starts.binary_search(&id).is_err()
        })
    };

    let mut is_destination_reached = false;
    let traversal = GraphTraversal::new(
        &starts,
        TraversalLimits::UNLIMITED,
        |id| snapshot.is_test(id),
        |id, _| {
            if is_destination_reached {
                return Vec::new();
            }
            let neighbors = find_neighbors(id);
            is_destination_reached = neighbors.iter().any(is_destination);
            neighbors
        },
    );

    let end_index = traversal.visits.iter().position(|visit| is_destination(&visit.neighbor))?;
    let mut path: Vec<VisitedNode> = traversal.iter_path_to_start(end_index).cloned().collect();
    path.reverse();
    Some(path)
}
