//! A breadth-first traversal that records the path to each node.

use rustc_hash::FxHashSet;

use super::neighbors::NeighborNode;
use super::node::GraphNode;
use crate::resolve::SymbolId;

/// The limits at which a traversal stops.
#[derive(Clone, Copy)]
pub struct TraversalLimits {
    pub max_depth: u32,
    /// The maximum number of visited nodes. After this limit, only start symbols are expanded.
    pub max_nodes: usize,
}

impl TraversalLimits {
    pub const UNLIMITED: Self = Self { max_depth: u32::MAX, max_nodes: usize::MAX };
}

/// A node that a traversal reached.
#[derive(Clone)]
pub struct VisitedNode {
    pub neighbor: NeighborNode,
    /// The number of edges from a start symbol.
    pub depth: u32,
    /// The symbol from which the node was reached.
    pub predecessor: SymbolId,
    /// The index of `predecessor` in [`GraphTraversal::visits`]; `None` if `predecessor` is a start
    /// symbol.
    pub predecessor_index: Option<usize>,
}

impl VisitedNode {
    /// Returns the symbol id, unless the node is an external package.
    pub fn as_symbol(&self) -> Option<SymbolId> {
        self.neighbor.node.as_symbol()
    }
}

/// The result of a breadth-first traversal.
#[derive(Default)]
pub struct GraphTraversal {
    /// The visited nodes, sorted by depth. At each depth, production code precedes tests and
    /// external packages.
    pub visits: Vec<VisitedNode>,
    /// Whether [`TraversalLimits::max_nodes`] stopped the traversal.
    pub is_truncated: bool,
}

impl GraphTraversal {
    /// Traverses the graph from `starts`. `find_neighbors` receives a symbol and its depth, which
    /// is 0 for a start symbol. `is_test` selects the symbols to list last at each depth.
    pub fn new(
        starts: &[SymbolId],
        limits: TraversalLimits,
        is_test: impl Fn(SymbolId) -> bool,
        mut find_neighbors: impl FnMut(SymbolId, u32) -> Vec<NeighborNode>,
    ) -> Self {
        // A single start symbol is not marked as visited, so that recursive calls appear in
        // `visits`.
        let mut visited = FxHashSet::default();
        if starts.len() > 1 {
            visited.extend(starts.iter().copied().map(GraphNode::Symbol));
        }

        let mut traversal = Self::default();
        let mut frontier: Vec<_> = starts.iter().map(|&id| (id, None)).collect();
        for depth in 1..=limits.max_depth {
            let level_start = traversal.visits.len();
            for (predecessor, predecessor_index) in frontier.drain(..) {
                if depth > 1 && traversal.visits.len() >= limits.max_nodes {
                    traversal.is_truncated = true;
                    break;
                }
                for neighbor in find_neighbors(predecessor, depth - 1) {
                    if visited.insert(neighbor.node.clone()) {
                        let visit = VisitedNode { neighbor, depth, predecessor, predecessor_index };
                        traversal.visits.push(visit);
                    }
                }
            }

            let level = &mut traversal.visits[level_start..];
            level.sort_by_cached_key(|visit| visit.as_symbol().is_none_or(&is_test));
            for (offset, visit) in level.iter().enumerate() {
                if let Some(id) = visit.as_symbol() {
                    frontier.push((id, Some(level_start + offset)));
                }
            }
            if frontier.is_empty() {
                break;
            }
        }
        traversal
    }

    /// Iterates over the visited symbols, each with its index in `visits`.
    pub fn iter_symbols(&self) -> impl Iterator<Item = (usize, SymbolId)> {
        let visits = self.visits.iter().enumerate();
        visits.filter_map(|(visit_index, visit)| Some((visit_index, visit.as_symbol()?)))
    }

    /// Iterates over the visit at `visit_index` and its predecessors, excluding the start symbol.
    pub fn iter_path_to_start(&self, visit_index: usize) -> impl Iterator<Item = &VisitedNode> {
        std::iter::successors(self.visits.get(visit_index), |visit| {
            self.visits.get(visit.predecessor_index?)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::NeighborRelation;
    use crate::resolve::{EdgeKind, FileId};

    /// The lowest symbol index that `traverse_edges` treats as a test.
    const FIRST_TEST_INDEX: u32 = 100;

    fn create_id(index: u32) -> SymbolId {
        SymbolId { file: FileId(0), index }
    }

    /// Traverses `edges` from the symbol with index 1, within `limits`.
    fn traverse_edges(edges: &[(u32, u32)], limits: TraversalLimits) -> GraphTraversal {
        let is_test = |id: SymbolId| id.index >= FIRST_TEST_INDEX;
        let relation = NeighborRelation::Edge(EdgeKind::Calls);
        GraphTraversal::new(&[create_id(1)], limits, is_test, |id, _| {
            let outgoing = edges.iter().filter(|(from, _)| *from == id.index);
            outgoing.map(|&(_, to)| NeighborNode::from_symbol(create_id(to), relation)).collect()
        })
    }

    fn list_visited_indices(traversal: &GraphTraversal) -> Vec<u32> {
        traversal.iter_symbols().map(|(_, id)| id.index).collect()
    }

    #[test]
    fn visits_are_sorted_by_depth_with_tests_last() {
        let traversal = traverse_edges(&[(1, 100), (1, 2), (2, 3)], TraversalLimits::UNLIMITED);
        assert_eq!(list_visited_indices(&traversal), [2, 100, 3]);
    }

    #[test]
    fn recursive_start_symbol_is_visited_once() {
        let traversal = traverse_edges(&[(1, 2), (2, 1)], TraversalLimits::UNLIMITED);
        assert_eq!(list_visited_indices(&traversal), [2, 1]);
    }

    #[test]
    fn depth_limit_is_not_reported_as_truncation() {
        let limits = TraversalLimits { max_depth: 1, ..TraversalLimits::UNLIMITED };
        let traversal = traverse_edges(&[(1, 2), (2, 3)], limits);
        assert_eq!(list_visited_indices(&traversal), [2]);
        assert!(!traversal.is_truncated);
    }

    #[test]
    fn node_limit_truncates_after_first_level() {
        let limits = TraversalLimits { max_nodes: 1, ..TraversalLimits::UNLIMITED };
        let traversal = traverse_edges(&[(1, 2), (1, 3), (2, 4)], limits);
        assert_eq!(list_visited_indices(&traversal), [2, 3]);
        assert!(traversal.is_truncated);
    }

    #[test]
    fn path_to_start_follows_predecessors() {
        let traversal = traverse_edges(&[(1, 2), (1, 3), (3, 4)], TraversalLimits::UNLIMITED);
        let predecessors = traversal.iter_path_to_start(2).map(|visit| visit.predecessor.index);
        assert_eq!(predecessors.collect::<Vec<_>>(), [3, 1]);
    }
}
