//! Finds the direct neighbors of a symbol or file, in either direction. Each query reads only the
//! edges of the symbols involved.

use std::fmt::{self, Display};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::node::GraphNode;
use crate::index::Snapshot;
use crate::resolve::{Edge, EdgeKind, EdgeTarget, FileId, SymbolId};

/// A predicate that selects the kinds of edge to follow.
pub type EdgeFilter = fn(EdgeKind) -> bool;

/// The filter that selects only `EdgeKind::Calls` edges.
pub const CALL_EDGES: EdgeFilter = |kind| kind == EdgeKind::Calls;
/// The filter that selects every edge kind except `EdgeKind::Declares`, because declaring a child
/// module is not a use.
pub const USE_EDGES: EdgeFilter = |kind| kind != EdgeKind::Declares;
/// Selects the edges from a subtype or an implementation to its base.
pub const INHERITANCE_EDGES: EdgeFilter =
    |kind| matches!(kind, EdgeKind::Inherits | EdgeKind::Implements | EdgeKind::Overrides);

/// The direction in which a traversal follows edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeDirection {
    /// From a node to its dependencies.
    Outgoing,
    /// From a node to its dependents.
    Incoming,
}

/// The relationship between two adjacent nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub enum NeighborRelation {
    /// A type or function contains code that is invoked implicitly, such as an operator or the
    /// inherited setup method of a test.
    #[serde(rename = "holds")]
    Contains,
    /// A test requests a fixture through a parameter name.
    #[serde(rename = "requests")]
    RequestsFixture,
    /// An edge of the symbol graph connects the nodes.
    #[serde(untagged)]
    Edge(EdgeKind),
}

impl NeighborRelation {
    /// Returns the sort key that selects one of several relations to the same node; lowest wins.
    fn get_precedence(self) -> u8 {
        match self {
            Self::Edge(EdgeKind::Imports) => 0,
            Self::Edge(EdgeKind::References) => 2,
            _ => 1,
        }
    }
}

impl Display for NeighborRelation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A node adjacent to the queried symbol or file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NeighborNode {
    pub node: GraphNode,
    /// The declaration that the call names, if the call is dispatched dynamically.
    pub through: Option<SymbolId>,
    pub relation: NeighborRelation,
    /// The line numbers of the uses, in the file of the dependent node.
    pub lines: Vec<u32>,
}

impl NeighborNode {
    /// Creates a neighbor for the symbol `id` that is related without an edge.
    pub fn from_symbol(id: SymbolId, relation: NeighborRelation) -> Self {
        Self { node: GraphNode::Symbol(id), through: None, relation, lines: Vec::new() }
    }

    fn from_edge(edge: &Edge, node: GraphNode) -> Self {
        Self {
            node,
            through: None,
            relation: NeighborRelation::Edge(edge.kind),
            lines: vec![edge.line],
        }
    }

    fn from_edge_source(edge: &Edge) -> Self {
        Self::from_edge(edge, GraphNode::Symbol(edge.from))
    }

    /// Creates the neighbor for the target of `edge`. Returns `None` if `edge` is a broken import.
    fn from_edge_target(edge: &Edge) -> Option<Self> {
        let node = match &edge.to {
            EdgeTarget::Symbol(id) => GraphNode::Symbol(*id),
            EdgeTarget::Package(name) => GraphNode::External(name.clone()),
            EdgeTarget::Missing(_) => return None,
        };
        Some(Self::from_edge(edge, node))
    }
}

/// Finds neighbors during one traversal in one direction.
///
/// All implementations of a declaration share the callers of that declaration. The shared callers
/// are returned for the first implementation only, so that a traversal from many subclasses takes
/// linear time.
pub struct NeighborFinder<'a> {
    snapshot: &'a Snapshot,
    /// Maps each expanded declaration to a flag that is `true` if the declaration has a neighbor.
    expanded_declarations: FxHashMap<SymbolId, bool>,
}

/// The result of [`NeighborFinder::find_users`].
pub struct SymbolUsers {
    pub neighbors: Vec<NeighborNode>,
    /// Whether the symbol has any user, including users that an earlier query returned.
    pub is_used: bool,
}

impl<'a> NeighborFinder<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, expanded_declarations: FxHashMap::default() }
    }

    /// Returns the users of `id` along the edges that `filter` selects, and the callers of each
    /// unexpanded declaration that `id` implements.
    pub fn find_users(&mut self, id: SymbolId, filter: EdgeFilter) -> SymbolUsers {
        let mut neighbors = Vec::new();
        for edge in self.snapshot.list_edges_to(id) {
            if filter(edge.kind) {
                neighbors.push(NeighborNode::from_edge_source(&edge));
            }
        }
        let mut is_used = !neighbors.is_empty();

        if filter(EdgeKind::Calls) {
            let class = self.snapshot.find_constructed_class(id);
            for callee in self.snapshot.find_declarations(id).into_iter().chain(class) {
                let through = class.is_none().then_some(callee);
                is_used |= self.append_indirect_callers(callee, through, &mut neighbors);
            }
        }
        SymbolUsers { neighbors: merge_neighbors(neighbors), is_used }
    }

    /// Returns the nodes that `id` uses along the edges that `filter` selects, in source order. A
    /// called declaration that was not yet expanded is followed by its implementations.
    pub fn find_uses(&mut self, id: SymbolId, filter: EdgeFilter) -> Vec<NeighborNode> {
        let edges = self.snapshot.list_edges_from(id);
        let selected_edges = edges.iter().filter(|edge| filter(edge.kind));
        let mut direct_uses =
            merge_neighbors(selected_edges.filter_map(NeighborNode::from_edge_target).collect());
        direct_uses.sort_by_key(|neighbor| neighbor.lines[0]);

        let mut neighbors = Vec::new();
        for neighbor in direct_uses {
            neighbors.push(neighbor.clone());
            if let GraphNode::Symbol(callee) = neighbor.node
                && neighbor.relation == NeighborRelation::Edge(EdgeKind::Calls)
                && !self.expanded_declarations.contains_key(&callee)
                && self.snapshot.is_dynamic_dispatch(id, callee)
            {
                let implementations = self.snapshot.find_implementations(callee);
                self.expanded_declarations.insert(callee, !implementations.is_empty());
                for implementation in implementations {
                    let node = GraphNode::Symbol(implementation);
                    neighbors.push(NeighborNode {
                        node,
                        through: Some(callee),
                        ..neighbor.clone()
                    });
                }
            }
        }
        neighbors
    }

    /// Appends the callers of `callee` to `neighbors`, unless `callee` was already expanded.
    /// Returns whether `callee` has any caller.
    fn append_indirect_callers(
        &mut self,
        callee: SymbolId,
        through: Option<SymbolId>,
        neighbors: &mut Vec<NeighborNode>,
    ) -> bool {
        if let Some(&has_callers) = self.expanded_declarations.get(&callee) {
            return has_callers;
        }

        let mut has_callers = false;
        for edge in self.snapshot.list_edges_to(callee) {
            if CALL_EDGES(edge.kind) && self.snapshot.is_dynamic_dispatch(edge.from, callee) {
                neighbors.push(NeighborNode { through, ..NeighborNode::from_edge_source(&edge) });
                has_callers = true;
            }
        }
        self.expanded_declarations.insert(callee, has_callers);
        has_callers
    }
}

impl Snapshot {
    /// Returns the users of `id` along the edges that `filter` selects, including the callers of
    /// each declaration that `id` implements.
    pub fn find_users(&self, id: SymbolId, filter: EdgeFilter) -> Vec<NeighborNode> {
        NeighborFinder::new(self).find_users(id, filter).neighbors
    }

    /// Returns the nodes that `id` uses, in source order. Each called declaration is followed by
    /// its implementations.
    pub fn find_uses(&self, id: SymbolId, filter: EdgeFilter) -> Vec<NeighborNode> {
        NeighborFinder::new(self).find_uses(id, filter)
    }

    /// Returns the files that use any symbol of `file`.
    pub fn find_file_dependents(&self, file: FileId) -> Vec<NeighborNode> {
        let edges = self.list_edges_to_file(file);
        let uses = edges.iter().filter(|edge| USE_EDGES(edge.kind));
        merge_neighbors_by_file(file, uses.map(NeighborNode::from_edge_source))
    }

    /// Returns the files and external packages that `file` uses.
    pub fn find_file_dependencies(&self, file: FileId) -> Vec<NeighborNode> {
        let edges = self.list_edges_from_file(file);
        let uses = edges.iter().filter(|edge| USE_EDGES(edge.kind));
        merge_neighbors_by_file(file, uses.filter_map(NeighborNode::from_edge_target))
    }

    /// Returns the methods that implement or override `id`, nearest first.
    pub fn find_implementations(&self, id: SymbolId) -> Vec<SymbolId> {
        self.follow_overrides(id, EdgeDirection::Incoming)
    }

    /// Returns the declarations that `id` implements or overrides, nearest first.
    pub fn find_declarations(&self, id: SymbolId) -> Vec<SymbolId> {
        self.follow_overrides(id, EdgeDirection::Outgoing)
    }

    /// Returns the class whose instantiations call `id`, if `id` is a constructor.
    ///
    /// Returns `None` in a language with overloading, where a call has a direct edge to the
    /// selected constructor.
    pub(super) fn find_constructed_class(&self, id: SymbolId) -> Option<SymbolId> {
        if !self.is_constructor(id) {
            return None;
        }
        if self.detect_language(id.file).is_some_and(|language| language.rules().has_overloads) {
            return None;
        }
        self.find_owner_type(id)
    }

    /// Returns whether a call from `caller` to `callee` may be dispatched dynamically. The result
    /// is `false` if `caller` overrides `callee`, because a call such as `super().save()` is
    /// static.
    pub(super) fn is_dynamic_dispatch(&self, caller: SymbolId, callee: SymbolId) -> bool {
        self.get_name(caller) != self.get_name(callee)
            || !self.find_declarations(caller).contains(&callee)
    }

    /// Returns the symbols reachable from `start` along `Overrides` edges, in breadth-first order.
    fn follow_overrides(&self, start: SymbolId, direction: EdgeDirection) -> Vec<SymbolId> {
        if !self.get_symbol(start).kind.is_callable() {
            return Vec::new();
        }

        let mut visited = FxHashSet::from_iter([start]);
        let mut queue = vec![start];
        let mut next_index = 0;
        while let Some(&id) = queue.get(next_index) {
            let edges = match direction {
                EdgeDirection::Incoming => self.list_edges_to(id),
                EdgeDirection::Outgoing => self.list_edges_from(id),
            };
            for edge in edges.iter().filter(|edge| edge.kind == EdgeKind::Overrides) {
                let adjacent = match (direction, &edge.to) {
                    (EdgeDirection::Incoming, _) => edge.from,
                    (EdgeDirection::Outgoing, EdgeTarget::Symbol(target)) => *target,
                    (EdgeDirection::Outgoing, _) => continue,
                };
                if visited.insert(adjacent) {
                    queue.push(adjacent);
                }
            }
            next_index += 1;
        }
        queue.split_off(1)
    }
}

/// Merges `neighbors` into one entry per external package and per file, excluding `origin_file`.
fn merge_neighbors_by_file(
    origin_file: FileId,
    neighbors: impl Iterator<Item = NeighborNode>,
) -> Vec<NeighborNode> {
    let mut file_neighbors = Vec::new();
    for mut neighbor in neighbors {
        if let GraphNode::Symbol(id) = &mut neighbor.node {
            if id.file == origin_file {
                continue;
            }
            *id = SymbolId::for_file(id.file);
        }
        file_neighbors.push(neighbor);
    }
    merge_neighbors(file_neighbors)
}

/// Merges `neighbors` into one entry per node, keeping the highest-precedence relation and its line
/// numbers. Direct neighbors precede dynamically dispatched neighbors.
fn merge_neighbors(mut neighbors: Vec<NeighborNode>) -> Vec<NeighborNode> {
    neighbors.sort_unstable_by(|a, b| {
        let a_key = (&a.node, a.through, a.relation.get_precedence(), a);
        let b_key = (&b.node, b.through, b.relation.get_precedence(), b);
        a_key.cmp(&b_key)
    });
    neighbors.dedup_by(|duplicate, kept| {
        if duplicate.node != kept.node {
            return false;
        }
        let is_same_relation =
            duplicate.through == kept.through && duplicate.relation == kept.relation;
        if is_same_relation && kept.lines.last() != duplicate.lines.first() {
            kept.lines.append(&mut duplicate.lines);
        }
        true
    });
    neighbors.sort_by_key(|neighbor| neighbor.through.is_some());
    neighbors
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_neighbor(file: u32, index: u32, kind: EdgeKind, line: u32) -> NeighborNode {
        let id = SymbolId { file: FileId(file), index };
        NeighborNode {
            lines: vec![line],
            ..NeighborNode::from_symbol(id, NeighborRelation::Edge(kind))
        }
    }

    #[test]
    fn merge_neighbors_sorts_and_deduplicates_lines() {
        let calls = [9, 4, 9].map(|line| create_neighbor(0, 1, EdgeKind::Calls, line));
        let merged = merge_neighbors(calls.to_vec());
        assert_eq!(merged.len(), 1);
        assert_eq!(merged[0].lines, [4, 9]);
    }

    #[test]
    fn merge_neighbors_prefers_call_to_reference() {
        let reference = create_neighbor(0, 1, EdgeKind::References, 2);
        let call = create_neighbor(0, 1, EdgeKind::Calls, 7);
        assert_eq!(merge_neighbors(vec![reference, call.clone()]), [call]);
    }

    #[test]
    fn merge_neighbors_lists_dynamic_dispatch_last() {
        let through = Some(SymbolId { file: FileId(5), index: 1 });
        let dispatched = NeighborNode { through, ..create_neighbor(0, 1, EdgeKind::Calls, 1) };
        let direct = create_neighbor(0, 2, EdgeKind::Calls, 2);
        assert_eq!(merge_neighbors(vec![dispatched.clone(), direct.clone()]), [direct, dispatched]);
    }

    #[test]
    fn merge_neighbors_by_file_omits_origin_file() {
        let neighbors = [0, 1].map(|file| create_neighbor(file, 3, EdgeKind::Calls, 1));
        let merged = merge_neighbors_by_file(FileId(0), neighbors.into_iter());
        assert_eq!(merged, [create_neighbor(1, 0, EdgeKind::Calls, 1)]);
    }
}
