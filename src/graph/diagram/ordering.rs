//! Orders the boxes of a scene so that as many uses as possible point forward.

use std::cmp::Reverse;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::hierarchy::WeightedEdge;

/// The relative weight of an edge that cannot form a cycle, such as a type-only import.
const ACYCLIC_EDGE_WEIGHT: f64 = 0.05;
/// The constant added to the incoming and the outgoing weight, to keep their ratio finite.
const RATIO_SMOOTHING: f64 = 0.5;

/// Returns a graph with `node_count` nodes and no edges.
pub fn create_edgeless_graph(node_count: usize) -> DiGraph<(), ()> {
    let mut graph = DiGraph::with_capacity(node_count, 0);
    for _ in 0..node_count {
        graph.add_node(());
    }
    graph
}

/// Returns the id of each box's strongly connected component. Dependents have higher ids than
/// their dependencies.
pub fn compute_component_ids<'a>(
    box_count: usize,
    edges: impl Iterator<Item = &'a WeightedEdge>,
) -> Vec<usize> {
    let mut graph = create_edgeless_graph(box_count);
    graph.extend_with_edges(edges.map(|edge| (edge.from as u32, edge.to as u32)));

    let mut component_ids = vec![0; box_count];
    for (component_id, component) in kosaraju_scc(&graph).iter().enumerate() {
        for node in component {
            component_ids[node.index()] = component_id;
        }
    }
    component_ids
}

/// Returns the box indices with dependents first. Within a strongly connected component, repeatedly
/// selects the remaining box with the lowest ratio of incoming to outgoing weight.
pub fn order_boxes(box_count: usize, edges: &[WeightedEdge]) -> Vec<usize> {
    let component_ids = compute_component_ids(box_count, edges.iter());
    let mut incident_edges = vec![Vec::new(); box_count];
    let mut outgoing_weights = vec![0.0; box_count];
    let mut incoming_weights = vec![0.0; box_count];
    for edge in edges.iter().filter(|edge| component_ids[edge.from] == component_ids[edge.to]) {
        outgoing_weights[edge.from] += compute_ordering_weight(edge);
        incoming_weights[edge.to] += compute_ordering_weight(edge);
        incident_edges[edge.from].push(edge);
        incident_edges[edge.to].push(edge);
    }

    let mut order: Vec<usize> = (0..box_count).collect();
    order.sort_by_key(|&index| Reverse(component_ids[index]));
    for component in order.chunk_by_mut(|&a, &b| component_ids[a] == component_ids[b]) {
        for position in 0..component.len() {
            let compute_ratio = |candidate: usize| {
                let index = component[candidate];
                (incoming_weights[index] + RATIO_SMOOTHING)
                    / (outgoing_weights[index] + RATIO_SMOOTHING)
            };
            let best_position = (position..component.len())
                .min_by(|&a, &b| compute_ratio(a).total_cmp(&compute_ratio(b)))
                .unwrap_or(position);
            component.swap(position, best_position);

            for edge in &incident_edges[component[position]] {
                outgoing_weights[edge.from] -= compute_ordering_weight(edge);
                incoming_weights[edge.to] -= compute_ordering_weight(edge);
            }
        }
    }
    order
}

fn compute_ordering_weight(edge: &WeightedEdge) -> f64 {
    edge.use_count as f64 * if edge.can_form_cycle { 1.0 } else { ACYCLIC_EDGE_WEIGHT }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_edge(from: usize, to: usize, use_count: usize) -> WeightedEdge {
        WeightedEdge { from, to, use_count, can_form_cycle: true }
    }

    #[test]
    fn acyclic_graph_is_ordered_topologically() {
        assert_eq!(order_boxes(3, &[create_edge(0, 1, 1), create_edge(2, 0, 1)]), [2, 0, 1]);
    }

    #[test]
    fn lightest_edge_of_cycle_points_backward() {
        assert_eq!(order_boxes(2, &[create_edge(0, 1, 1), create_edge(1, 0, 9)]), [1, 0]);
    }
}
