//! The content of one diagram: the boxes that represent a hierarchy or a group, and the arrows
//! between the boxes.

use super::arrow_selection::mark_primary_arrows;
use super::folding::select_visible_nodes;
use super::hierarchy::{DiagramHierarchy, NodeCategory, ROOT_INDEX, WeightedEdge};
use super::ordering::{compute_component_ids, order_boxes};
use crate::graph::GraphLevel;
use crate::redact::mask_secrets;
use crate::text::print;

const MAX_LABEL_CHARS: usize = 44;

/// The boxes and arrows of one diagram, before layout.
pub struct DiagramScene {
    pub boxes: Vec<SceneBox>,
    /// The arrows, sorted by source and target box index.
    pub arrows: Vec<SceneArrow>,
}

/// A box that represents one leaf, or several leaves of one group.
pub struct SceneBox {
    /// The index of the represented node in [`DiagramHierarchy::nodes`].
    pub node_index: usize,
    /// The first line of text, without control characters.
    pub label: String,
    /// The second line of text, without control characters: a kind, a file or a leaf count.
    pub detail: String,
    pub category: NodeCategory,
    pub is_group: bool,
    pub has_focus: bool,
    pub is_in_cycle: bool,
    /// The total number of incoming and outgoing uses.
    pub use_count: usize,
    /// The position in an approximate topological order, with dependents first.
    pub rank: usize,
}

/// An arrow from a box to one of its dependencies.
pub struct SceneArrow {
    /// The edge that the arrow represents. Its endpoints are indices into [`DiagramScene::boxes`].
    pub edge: WeightedEdge,
    /// Whether the arrow is a back edge in a cycle. Every cycle has at least one back edge.
    pub closes_cycle: bool,
    /// Whether the arrow is drawn by default.
    pub is_primary: bool,
}

/// A hierarchy node that is drawn as a box.
struct VisibleNode {
    node_index: usize,
    /// The number of leaves that the box represents.
    leaf_count: usize,
}

impl DiagramScene {
    /// Folds all of `hierarchy` into at most `max_boxes` boxes.
    pub fn from_hierarchy(hierarchy: &DiagramHierarchy, max_boxes: usize) -> Self {
        let is_visible = select_visible_nodes(hierarchy, max_boxes);
        let find_visible_ancestor = |leaf_index| {
            let mut ancestors = hierarchy.iter_ancestors(leaf_index);
            ancestors.find(|&index| is_visible[index]).unwrap_or(ROOT_INDEX)
        };

        let leaves = (1..hierarchy.nodes.len()).filter(|&index| !hierarchy.nodes[index].is_group());
        let mut representatives: Vec<usize> = leaves.map(find_visible_ancestor).collect();
        representatives.sort_unstable();
        let visible_nodes: Vec<_> = representatives
            .chunk_by(|a, b| a == b)
            .map(|run| VisibleNode { node_index: run[0], leaf_count: run.len() })
            .collect();

        let edges = hierarchy.edges.iter().map(|edge| edge.map_endpoints(find_visible_ancestor));
        Self::new(hierarchy, ROOT_INDEX, &visible_nodes, edges, max_boxes)
    }

    /// Creates a box for each child of the group at `group_index`, connected by `edges`. Primary
    /// arrows connect at most `max_boxes` boxes.
    pub fn from_group(
        hierarchy: &DiagramHierarchy,
        group_index: usize,
        edges: &[WeightedEdge],
        max_boxes: usize,
    ) -> Self {
        let mut visible_nodes = Vec::new();
        for &node_index in &hierarchy.nodes[group_index].children {
            let leaf_count = hierarchy.nodes[node_index].leaf_count;
            visible_nodes.push(VisibleNode { node_index, leaf_count });
        }
        Self::new(hierarchy, group_index, &visible_nodes, edges.iter().copied(), max_boxes)
    }

    /// Creates the scene of `visible_nodes`, which are sorted by node index and are labeled
    /// relative to the group at `scope_index`. The endpoints of `edges` are node indices.
    fn new(
        hierarchy: &DiagramHierarchy,
        scope_index: usize,
        visible_nodes: &[VisibleNode],
        edges: impl Iterator<Item = WeightedEdge>,
        max_boxes: usize,
    ) -> Self {
        let find_box_index =
            |node_index| visible_nodes.partition_point(|node| node.node_index < node_index);
        let edges = WeightedEdge::merge_parallel_edges(
            edges.map(|edge| edge.map_endpoints(find_box_index)),
        );
        let mut boxes: Vec<SceneBox> =
            visible_nodes.iter().map(|node| SceneBox::new(hierarchy, scope_index, node)).collect();
        for (rank, box_index) in order_boxes(boxes.len(), &edges).into_iter().enumerate() {
            boxes[box_index].rank = rank;
        }

        let cycle_edges = edges.iter().filter(|edge| edge.can_form_cycle);
        let component_ids = compute_component_ids(boxes.len(), cycle_edges);
        let mut arrows = Vec::with_capacity(edges.len());
        for edge in edges {
            let is_in_cycle =
                edge.can_form_cycle && component_ids[edge.from] == component_ids[edge.to];
            for endpoint in [edge.from, edge.to] {
                boxes[endpoint].use_count += edge.use_count;
                boxes[endpoint].is_in_cycle |= is_in_cycle;
            }
            let closes_cycle = is_in_cycle && boxes[edge.from].rank > boxes[edge.to].rank;
            arrows.push(SceneArrow { edge, closes_cycle, is_primary: false });
        }

        mark_primary_arrows(&boxes, &mut arrows, max_boxes);
        Self { boxes, arrows }
    }

    pub fn iter_primary_arrows(&self) -> impl Iterator<Item = &SceneArrow> {
        self.arrows.iter().filter(|arrow| arrow.is_primary)
    }

    /// Returns the caption lines: a title that states which nodes and arrows were folded or omitted
    /// and, if there are any, a hint on how to display them.
    pub fn format_caption(&self, hierarchy: &DiagramHierarchy) -> Vec<String> {
        let root = &hierarchy.nodes[ROOT_INDEX];
        let root_path = format!("{}/{}", hierarchy.title, root.id);
        let mut title = format!(
            "{}: {} {}",
            print::sanitize_line(&root_path).trim_end_matches('/'),
            root.leaf_count,
            hierarchy.level.select_noun(root.leaf_count),
        );

        let is_folded = self.boxes.len() < root.leaf_count;
        if is_folded {
            title += &format!(", folded into {} boxes", self.boxes.len());
        }
        let primary_count = self.iter_primary_arrows().count();
        let has_hidden_arrows = primary_count < self.arrows.len();
        if has_hidden_arrows {
            title += &format!(", with the main {primary_count} of {} arrows", self.arrows.len());
        }

        let mut lines = vec![title];
        if is_folded || has_hidden_arrows {
            lines.push("See more with --focus, --max-nodes or --format html.".to_owned());
        }
        lines
    }
}

impl SceneBox {
    /// Creates the box of `visible_node`, labeled relative to the group at `scope_index`.
    fn new(hierarchy: &DiagramHierarchy, scope_index: usize, visible_node: &VisibleNode) -> Self {
        let &VisibleNode { node_index, leaf_count } = visible_node;
        let node = &hierarchy.nodes[node_index];
        let is_external = node.category == NodeCategory::External;
        let is_child_of_scope = node.parent == scope_index;
        let is_partial = leaf_count < node.leaf_count;

        let relative_id =
            node.id.strip_prefix(&hierarchy.nodes[scope_index].id).unwrap_or(&node.id);
        let name = if node_index == ROOT_INDEX {
            "the rest"
        } else if is_child_of_scope || is_external {
            &node.label
        } else {
            relative_id
        };
        let (label, detail) = if node.is_group() {
            let level = if is_external { GraphLevel::Package } else { hierarchy.level };
            let qualifier = if is_partial { "more " } else { "" };
            (name, format!("{leaf_count} {qualifier}{}", level.select_noun(leaf_count)))
        } else {
            match name.split_once("::") {
                Some(("", symbol_name)) => (symbol_name, node.detail.clone()),
                Some((path, symbol_name)) if !is_child_of_scope => {
                    (symbol_name, truncate_label(path))
                }
                _ => (name, node.detail.clone()),
            }
        };

        Self {
            node_index,
            label: truncate_label(label),
            detail,
            category: node.category,
            is_group: node.is_group(),
            has_focus: node.has_focus && !is_partial,
            is_in_cycle: false,
            use_count: 0,
            rank: 0,
        }
    }
}

/// Sanitizes `name` and keeps at most its last [`MAX_LABEL_CHARS`] characters.
fn truncate_label(name: &str) -> String {
    // A truncated token is no longer recognizable.
    let name = &*mask_secrets(name);
    let name = print::sanitize_line(name);
    match name.chars().count().saturating_sub(MAX_LABEL_CHARS) {
        0 => name.into_owned(),
        excess_count => "…".chars().chain(name.chars().skip(excess_count + 1)).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_label_keeps_its_end() {
        let label = truncate_label(&format!("{}/end.rs", "é".repeat(60)));
        assert_eq!(label.chars().count(), MAX_LABEL_CHARS);
        assert!(label.starts_with('…') && label.ends_with("/end.rs"), "{label}");
    }
}
