//! Selects the subgraph to export, and converts it to serializable data.

use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::graph_target::GraphTarget;
use super::materialized::MaterializedGraph;
use super::node::{GraphLevel, GraphNode, NodeInfo, NodeMapping};
use crate::error::Result;
use crate::index::Snapshot;
use crate::resolve::EdgeKind;

/// All uses of one kind from one node to another.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ExportedEdge {
    /// The id of the source node.
    pub from: String,
    /// The id of the target node.
    pub to: String,
    /// The kind of the edges from the source to the target.
    pub kind: EdgeKind,
    /// The line numbers of the uses in the source node's file; empty for a directory or a package.
    pub lines: Vec<u32>,
    /// The number of source lines that contain a use of this `kind`.
    pub count: usize,
    /// Whether all of the uses are type-only.
    pub type_only: bool,
}

/// The complete contents of a graph, with unique node ids.
pub struct GraphData {
    pub nodes: Vec<NodeInfo>,
    pub edges: Vec<ExportedEdge>,
    /// The node ids of each strongly connected component with more than one node.
    pub cycles: Vec<Vec<String>>,
}

impl GraphData {
    pub fn from_graph(snapshot: &Snapshot, graph: &MaterializedGraph) -> Self {
        let mut nodes: Vec<NodeInfo> =
            graph.digraph.node_weights().map(|node| node.to_info(snapshot)).collect();
        disambiguate_ids(nodes.iter_mut().map(|node| &mut node.id));
        let get_id = |node: NodeIndex| nodes[node.index()].id.clone();

        let mut edges = Vec::with_capacity(graph.digraph.edge_count());
        for edge in graph.digraph.edge_references() {
            let locations = &edge.weight().locations;
            let lines = match graph.digraph[edge.source()] {
                GraphNode::Symbol(_) => locations.iter().map(|location| location.line).collect(),
                _ => Vec::new(),
            };
            edges.push(ExportedEdge {
                from: get_id(edge.source()),
                to: get_id(edge.target()),
                kind: edge.weight().kind,
                lines,
                count: locations.len(),
                type_only: edge.weight().type_only,
            });
        }

        let components = graph.find_cyclic_components().into_iter();
        let cycles = components.map(|nodes| nodes.into_iter().map(get_id).collect()).collect();
        Self { nodes, edges, cycles }
    }
}

/// Returns the nodes at `level` that contain the symbols of any target in `inputs`.
pub fn resolve_focus_nodes(
    snapshot: &Snapshot,
    inputs: &[String],
    level: GraphLevel,
) -> Result<FxHashSet<GraphNode>> {
    let mapping = NodeMapping::new(snapshot, level);
    let mut nodes = FxHashSet::default();
    for input in inputs {
        let symbols = GraphTarget::resolve_target(snapshot, input)?.collect_symbols(snapshot);
        nodes.extend(symbols.into_iter().map(|id| mapping.get_node(id)));
    }
    Ok(nodes)
}

/// Makes `ids` unique by appending `#2`, `#3` and so on to duplicates.
fn disambiguate_ids<'a>(ids: impl Iterator<Item = &'a mut String>) {
    let mut occurrence_counts = FxHashMap::<String, usize>::default();
    for id in ids {
        // A suffixed id can collide again, because a test can have any name, including `a#2`.
        loop {
            let occurrence_count = occurrence_counts.entry(id.clone()).or_default();
            *occurrence_count += 1;
            if *occurrence_count == 1 {
                break;
            }
            *id = format!("{id}#{occurrence_count}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::disambiguate_ids;

    #[test]
    fn duplicate_ids_get_numeric_suffixes() {
        let mut ids = ["a", "b", "a", "a"].map(str::to_owned);
        disambiguate_ids(ids.iter_mut());
        assert_eq!(ids, ["a", "b", "a#2", "a#3"]);
    }

    #[test]
    fn suffixed_id_does_not_collide_with_existing_id() {
        let mut ids = ["a#2", "a", "a"].map(str::to_owned);
        disambiguate_ids(ids.iter_mut());
        assert_eq!(ids, ["a#2", "a", "a#2#2"]);
    }
}
