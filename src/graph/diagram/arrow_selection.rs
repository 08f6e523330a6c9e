//! Selects the arrows to draw when a scene has too many arrows to be legible.

use std::cmp::Reverse;

use petgraph::algo::has_path_connecting;
use petgraph::graph::{DiGraph, NodeIndex};

use super::hierarchy::{NodeCategory, WeightedEdge};
use super::ordering::create_edgeless_graph;
use super::scene::{SceneArrow, SceneBox};

/// The number of arrows per box that are candidates for drawing.
const CANDIDATE_ARROWS_PER_BOX: usize = 2;
/// The number of cycle-closing arrows that are drawn regardless of their weight.
const MAX_BACK_EDGES: usize = 4;
/// The relative weight of an arrow from a test. Tests depend on most modules, so at full weight
/// their arrows would obscure the structure of production code.
const TEST_ARROW_WEIGHT: f64 = 0.02;

/// Sets `is_primary` on the `arrows` to draw. Primary arrows connect only the `max_boxes` entries
/// of `boxes` with the highest use counts.
///
/// If more than `max_boxes` arrows qualify, keeps the arrows with the highest weight relative to
/// their endpoints, and then applies a transitive reduction.
pub fn mark_primary_arrows(boxes: &[SceneBox], arrows: &mut [SceneArrow], max_boxes: usize) {
    let is_selected = select_most_used_boxes(boxes, max_boxes);
    let mut candidates: Vec<&mut SceneArrow> = arrows
        .iter_mut()
        .filter(|arrow| is_selected[arrow.edge.from] && is_selected[arrow.edge.to])
        .collect();
    if candidates.len() <= max_boxes {
        for arrow in candidates {
            arrow.is_primary = true;
        }
        return;
    }

    sort_arrows_by_significance(boxes, &mut candidates);
    let back_edges = candidates.iter_mut().filter(|arrow| arrow.closes_cycle);
    for arrow in back_edges.take(MAX_BACK_EDGES) {
        arrow.is_primary = true;
    }

    let mut forward_graph = build_forward_graph(boxes, &candidates, max_boxes);
    let has_single_focus = boxes.iter().filter(|scene_box| scene_box.has_focus).count() == 1;
    for arrow in candidates {
        let WeightedEdge { from, to, .. } = arrow.edge;
        let is_essential = retain_edge_if_not_transitive(&mut forward_graph, from, to);
        let is_focused = has_single_focus && (boxes[from].has_focus || boxes[to].has_focus);
        arrow.is_primary |= is_essential || is_focused;
    }
}

/// Clears `is_primary` on all but the `max_arrows` most significant primary `arrows`. Arrows that
/// close a cycle are kept first.
pub fn limit_primary_arrows(boxes: &[SceneBox], arrows: &mut [SceneArrow], max_arrows: usize) {
    let mut primary_arrows: Vec<&mut SceneArrow> =
        arrows.iter_mut().filter(|arrow| arrow.is_primary).collect();
    sort_arrows_by_significance(boxes, &mut primary_arrows);
    primary_arrows.sort_by_key(|arrow| !arrow.closes_cycle);
    for arrow in primary_arrows.into_iter().skip(max_arrows) {
        arrow.is_primary = false;
    }
}

/// Returns one flag per entry of `boxes`, which is `true` for the first `max_boxes` boxes by focus
/// and use count.
fn select_most_used_boxes(boxes: &[SceneBox], max_boxes: usize) -> Vec<bool> {
    let mut indices: Vec<usize> = (0..boxes.len()).collect();
    indices.sort_by_key(|&index| (!boxes[index].has_focus, Reverse(boxes[index].use_count)));
    let mut is_selected = vec![false; boxes.len()];
    for &index in indices.iter().take(max_boxes) {
        is_selected[index] = true;
    }
    is_selected
}

/// Sorts `arrows` by descending weight, normalized by the total weights of their endpoints.
fn sort_arrows_by_significance(boxes: &[SceneBox], arrows: &mut [&mut SceneArrow]) {
    let compute_weight = |edge: &WeightedEdge| {
        let is_from_test = boxes[edge.from].category == NodeCategory::Test;
        edge.use_count as f64 * if is_from_test { TEST_ARROW_WEIGHT } else { 1.0 }
    };
    let mut outgoing_weights = vec![0.0; boxes.len()];
    let mut incoming_weights = vec![0.0; boxes.len()];
    for arrow in arrows.iter() {
        outgoing_weights[arrow.edge.from] += compute_weight(&arrow.edge);
        incoming_weights[arrow.edge.to] += compute_weight(&arrow.edge);
    }

    let compute_significance = |edge: &WeightedEdge| {
        compute_weight(edge) / (outgoing_weights[edge.from] * incoming_weights[edge.to]).cbrt()
    };
    arrows.sort_by(|a, b| compute_significance(&b.edge).total_cmp(&compute_significance(&a.edge)));
}

/// Returns the acyclic graph of the most significant forward arrows in `sorted_arrows`. The graph
/// also contains the first incoming and the first outgoing forward arrow of every box.
fn build_forward_graph(
    boxes: &[SceneBox],
    sorted_arrows: &[&mut SceneArrow],
    max_boxes: usize,
) -> DiGraph<(), ()> {
    let candidate_count = boxes.len().min(max_boxes) * CANDIDATE_ARROWS_PER_BOX;
    let mut has_outgoing = vec![false; boxes.len()];
    let mut has_incoming = vec![false; boxes.len()];
    let mut graph = create_edgeless_graph(boxes.len());
    for (position, arrow) in sorted_arrows.iter().enumerate() {
        let WeightedEdge { from, to, .. } = arrow.edge;
        let is_forward = boxes[from].rank < boxes[to].rank;
        if is_forward && (position < candidate_count || !has_outgoing[from] || !has_incoming[to]) {
            has_outgoing[from] = true;
            has_incoming[to] = true;
            graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
        }
    }
    graph
}

/// Removes the edge between `from` and `to` from `graph` if another path connects the two nodes.
/// Returns whether `graph` still has the edge.
fn retain_edge_if_not_transitive(graph: &mut DiGraph<(), ()>, from: usize, to: usize) -> bool {
    let [source, target] = [from, to].map(NodeIndex::new);
    let Some(edge) = graph.find_edge(source, target) else { return false };
    graph.remove_edge(edge);
    if has_path_connecting(&*graph, source, target, None) {
        return false;
    }
    graph.add_edge(source, target, ());
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_transitive_edges_are_removed() {
        let mut graph = DiGraph::from_edges([(0, 1), (1, 2), (0, 2)]);
        assert!(retain_edge_if_not_transitive(&mut graph, 0, 1));
        assert!(!retain_edge_if_not_transitive(&mut graph, 0, 2));
        assert_eq!(graph.edge_count(), 2);
    }
}
