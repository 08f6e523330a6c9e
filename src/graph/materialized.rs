//! Loads the whole graph at one [`GraphLevel`] into memory, for exports and cycle detection.

use std::cmp::Reverse;

use petgraph::Direction;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeFiltered;
use rustc_hash::FxHashSet;

use super::node::{GraphLevel, GraphNode, NodeMapping};
use crate::extract::conventions;
use crate::index::{FileRole, Snapshot};
use crate::resolve::{Edge, EdgeKind, EdgeTarget, FileId, SymbolId};

/// An in-memory graph. Nodes are sorted, and edges are sorted by source, target and kind.
pub struct MaterializedGraph {
    pub digraph: DiGraph<GraphNode, AggregateEdge>,
}

/// All symbol edges of one kind from one node to another.
#[derive(Clone, Debug)]
pub struct AggregateEdge {
    pub kind: EdgeKind,
    /// The distinct locations of the symbol edges, sorted.
    pub locations: Vec<FileLine>,
    /// Whether all of the symbol edges are type-only.
    pub type_only: bool,
    /// Whether [`can_form_cycle`] is true for any of the symbol edges.
    pub can_form_cycle: bool,
}

/// A 1-based line of an indexed file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileLine {
    pub file: FileId,
    pub line: u32,
}

impl FileLine {
    /// Returns the location of the reference that `edge` was resolved from.
    pub fn from_edge(edge: &Edge) -> Self {
        Self { file: edge.from.file, line: edge.line }
    }
}

/// Selects the nodes and edges of a [`MaterializedGraph`].
pub struct GraphOptions {
    pub level: GraphLevel,
    /// Whether external packages are nodes.
    pub include_external: bool,
    /// Whether test symbols and their edges are included.
    pub include_tests: bool,
}

impl GraphOptions {
    fn is_symbol_included(&self, snapshot: &Snapshot, id: SymbolId) -> bool {
        self.include_tests || !snapshot.is_test(id)
    }
}

/// A symbol edge whose endpoints are mapped to nodes. The field order is the sort order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MappedEdge {
    from: GraphNode,
    to: GraphNode,
    kind: EdgeKind,
    location: FileLine,
    type_only: bool,
    can_form_cycle: bool,
}

impl MappedEdge {
    fn is_parallel_to(&self, other: &Self) -> bool {
        self.from == other.from && self.to == other.to && self.kind == other.kind
    }
}

impl AggregateEdge {
    fn from_parallel_edges(edges: &[MappedEdge]) -> Self {
        let mut locations: Vec<FileLine> = edges.iter().map(|edge| edge.location).collect();
        locations.dedup();
        Self {
            kind: edges[0].kind,
            locations,
            type_only: edges.iter().all(|edge| edge.type_only),
            can_form_cycle: edges.iter().any(|edge| edge.can_form_cycle),
        }
    }
}

impl MaterializedGraph {
    /// Builds the graph of all code files and of `symbol_edges`. Above the symbol level, edges
    /// within one node are dropped.
    pub fn from_edges(
        snapshot: &Snapshot,
        symbol_edges: impl Iterator<Item = Edge>,
        options: &GraphOptions,
    ) -> Self {
        let _span = tracing::info_span!("materialize_graph").entered();
        let mapping = NodeMapping::new(snapshot, options.level);
        let mut edges: Vec<MappedEdge> =
            symbol_edges.filter_map(|edge| map_edge(snapshot, edge, &mapping, options)).collect();
        edges.sort_unstable();

        let mut nodes = list_code_nodes(snapshot, &mapping, options);
        for parallel_edges in edges.chunk_by(MappedEdge::is_parallel_to) {
            nodes.extend([parallel_edges[0].from.clone(), parallel_edges[0].to.clone()]);
        }
        nodes.sort_unstable();
        nodes.dedup();

        let mut digraph = DiGraph::with_capacity(nodes.len(), edges.len());
        for node in &nodes {
            digraph.add_node(node.clone());
        }
        for parallel_edges in edges.chunk_by(MappedEdge::is_parallel_to) {
            let from = find_node_index(&nodes, &parallel_edges[0].from);
            let to = find_node_index(&nodes, &parallel_edges[0].to);
            digraph.add_edge(from, to, AggregateEdge::from_parallel_edges(parallel_edges));
        }
        Self { digraph }
    }

    /// Returns the strongly connected components with more than one node, largest first. Each
    /// component is sorted. Only edges that can form a cycle are considered.
    pub fn find_cyclic_components(&self) -> Vec<Vec<NodeIndex>> {
        let subgraph = EdgeFiltered::from_fn(&self.digraph, |edge| edge.weight().can_form_cycle);
        let mut components = kosaraju_scc(&subgraph);
        components.retain(|component| component.len() > 1);
        for component in &mut components {
            component.sort_unstable();
        }
        components.sort_unstable_by_key(|component| (Reverse(component.len()), component[0]));
        components
    }

    /// Returns the subgraph induced by `centers` and by their dependencies and dependents within
    /// `max_depth` edges.
    pub fn extract_neighborhood(&self, centers: &FxHashSet<GraphNode>, max_depth: u32) -> Self {
        let indices = self.digraph.node_indices();
        let starts: Vec<_> =
            indices.filter(|&index| centers.contains(&self.digraph[index])).collect();
        let is_dependency = self.mark_reachable_nodes(&starts, Direction::Outgoing, max_depth);
        let is_dependent = self.mark_reachable_nodes(&starts, Direction::Incoming, max_depth);
        let digraph = self.digraph.filter_map(
            |index, node| {
                let is_kept = is_dependency[index.index()] || is_dependent[index.index()];
                is_kept.then(|| node.clone())
            },
            |_, edge| Some(edge.clone()),
        );
        Self { digraph }
    }

    /// Returns one flag per node, which is `true` if the node is within `max_depth` edges of
    /// `starts` in `direction`.
    fn mark_reachable_nodes(
        &self,
        starts: &[NodeIndex],
        direction: Direction,
        max_depth: u32,
    ) -> Vec<bool> {
        let mut is_reachable = vec![false; self.digraph.node_count()];
        let mut frontier = starts.to_vec();
        for _ in 0..=max_depth {
            let mut next_frontier = Vec::new();
            for node in frontier {
                if !is_reachable[node.index()] {
                    is_reachable[node.index()] = true;
                    next_frontier.extend(self.digraph.neighbors_directed(node, direction));
                }
            }
            if next_frontier.is_empty() {
                break;
            }
            frontier = next_frontier;
        }
        is_reachable
    }
}

fn find_node_index(sorted_nodes: &[GraphNode], node: &GraphNode) -> NodeIndex {
    NodeIndex::new(sorted_nodes.partition_point(|other| other < node))
}

/// Maps the endpoints of `edge` to nodes. Returns `None` if `options` excludes the edge.
fn map_edge(
    snapshot: &Snapshot,
    edge: Edge,
    mapping: &NodeMapping,
    options: &GraphOptions,
) -> Option<MappedEdge> {
    if !options.is_symbol_included(snapshot, edge.from) {
        return None;
    }
    let location = FileLine::from_edge(&edge);
    let can_form_cycle = can_form_cycle(snapshot, &edge);
    let to = match edge.to {
        EdgeTarget::Symbol(id) if options.is_symbol_included(snapshot, id) => mapping.get_node(id),
        EdgeTarget::Package(name) if options.include_external => GraphNode::External(name),
        _ => return None,
    };
    let from = mapping.get_node(edge.from);
    if from == to && options.level != GraphLevel::Symbol {
        return None;
    }
    let Edge { kind, type_only, .. } = edge;
    Some(MappedEdge { from, to, kind, location, type_only, can_form_cycle })
}

/// Returns the nodes of all source and test files, possibly with duplicates.
fn list_code_nodes(
    snapshot: &Snapshot,
    mapping: &NodeMapping,
    options: &GraphOptions,
) -> Vec<GraphNode> {
    // Symbol index 0 represents the file itself.
    let symbols_per_file = if options.level == GraphLevel::Symbol { usize::MAX } else { 1 };
    let mut nodes = Vec::new();
    for file in snapshot.iter_files() {
        if !matches!(snapshot.get_role(file), FileRole::Source | FileRole::Test) {
            continue;
        }
        for (id, _) in snapshot.iter_symbols(file).take(symbols_per_file) {
            if options.is_symbol_included(snapshot, id) {
                nodes.push(mapping.get_node(id));
            }
        }
    }
    nodes
}

/// Returns whether `edge` counts toward a dependency cycle. Returns `false` for a type-only edge, a
/// module declaration, an edge within one compilation unit, and an edge from a test unless both
/// endpoints are in test files.
fn can_form_cycle(snapshot: &Snapshot, edge: &Edge) -> bool {
    let EdgeTarget::Symbol(target) = edge.to else { return false };
    if edge.type_only || edge.kind == EdgeKind::Declares {
        return false;
    }
    let files = [edge.from.file, target.file];
    if snapshot.is_test(edge.from)
        && files.iter().any(|&file| snapshot.get_role(file) != FileRole::Test)
    {
        return false;
    }
    let [source_path, target_path] = files.map(|file| snapshot.get_path(file));
    !conventions::is_same_compilation_unit(source_path, target_path)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Creates a graph whose nodes are named after their indices.
    fn create_graph(node_count: usize, edges: &[(usize, usize)]) -> MaterializedGraph {
        let mut digraph = DiGraph::new();
        for index in 0..node_count {
            digraph.add_node(GraphNode::External(index.to_string()));
        }
        for &(from, to) in edges {
            let edge = AggregateEdge {
                kind: EdgeKind::Imports,
                locations: Vec::new(),
                type_only: false,
                can_form_cycle: true,
            };
            digraph.add_edge(NodeIndex::new(from), NodeIndex::new(to), edge);
        }
        MaterializedGraph { digraph }
    }

    #[test]
    fn cyclic_components_are_sorted_largest_first() {
        let graph = create_graph(6, &[(0, 1), (1, 0), (4, 3), (3, 2), (2, 4), (5, 5)]);
        let expected = [&[2, 3, 4].map(NodeIndex::new)[..], &[0, 1].map(NodeIndex::new)[..]];
        assert_eq!(graph.find_cyclic_components(), expected);
    }

    #[test]
    fn cyclic_components_ignore_edges_that_cannot_form_cycles() {
        let mut graph = create_graph(2, &[(0, 1), (1, 0)]);
        graph.digraph.edge_weights_mut().next().unwrap().can_form_cycle = false;
        assert!(graph.find_cyclic_components().is_empty());
    }

    #[test]
    fn neighborhood_excludes_siblings_and_nodes_beyond_depth() {
        let graph = create_graph(6, &[(0, 1), (0, 5), (1, 2), (2, 3), (3, 4)]);
        let centers = FxHashSet::from_iter([GraphNode::External("1".to_owned())]);
        let neighborhood = graph.extract_neighborhood(&centers, 2);
        let expected = ["0", "1", "2", "3"].map(|name| GraphNode::External(name.to_owned()));
        assert!(neighborhood.digraph.node_weights().eq(&expected));
    }
}
