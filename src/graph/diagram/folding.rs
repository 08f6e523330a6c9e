//! Chooses the groups of a hierarchy to expand, so that a diagram has a bounded number of boxes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::hierarchy::{DiagramHierarchy, NodeCategory, ROOT_INDEX};

/// A diagram is sparse if its box count is at most `max_boxes / SPARSE_DIAGRAM_DIVISOR`.
const SPARSE_DIAGRAM_DIVISOR: usize = 3;

/// The priority with which a node is expanded or shown. Fields are compared in declaration order,
/// and the highest value has priority.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ExpansionPriority {
    has_focus: bool,
    is_production: bool,
    use_count: usize,
    leaf_count: usize,
    node_index: Reverse<usize>,
}

/// Returns one visibility flag per node of `hierarchy`. Each leaf is represented by its nearest
/// visible ancestor, and at most `max_boxes` nodes represent leaves.
///
/// Groups are expanded in priority order until a group exceeds `max_boxes`. That group is partially
/// expanded if it is the root or has the focus, or if the diagram is still sparse: its
/// highest-priority children become visible, and one box represents the remaining children.
pub fn select_visible_nodes(hierarchy: &DiagramHierarchy, max_boxes: usize) -> Vec<bool> {
    let nodes = &hierarchy.nodes;
    let use_counts = count_production_uses(hierarchy);
    let get_priority = |index: usize| ExpansionPriority {
        has_focus: nodes[index].has_focus,
        is_production: nodes[index].category != NodeCategory::Test,
        use_count: use_counts[index],
        leaf_count: nodes[index].leaf_count,
        node_index: Reverse(index),
    };

    let mut is_visible = vec![false; nodes.len()];
    let mut collapsed_groups = BinaryHeap::from([get_priority(ROOT_INDEX)]);
    let mut box_count = 1;
    while let Some(priority) = collapsed_groups.pop() {
        let Reverse(group_index) = priority.node_index;
        let mut children = nodes[group_index].children.clone();
        let expanded_box_count = box_count - 1 + children.len();
        if expanded_box_count > max_boxes {
            children.sort_by_key(|&child| Reverse(get_priority(child)));
            children.truncate(count_partial_children(hierarchy, group_index, box_count, max_boxes));
            for child in children {
                is_visible[child] = true;
            }
            break;
        }

        box_count = expanded_box_count;
        for child in children {
            is_visible[child] = true;
            if nodes[child].is_group() {
                collapsed_groups.push(get_priority(child));
            }
        }
    }
    is_visible
}

/// Returns, for each node, the number of uses by production code that start or end in its subtree.
fn count_production_uses(hierarchy: &DiagramHierarchy) -> Vec<usize> {
    let mut use_counts = vec![0; hierarchy.nodes.len()];
    for edge in &hierarchy.edges {
        if hierarchy.nodes[edge.from].category == NodeCategory::Code {
            for index in
                hierarchy.iter_ancestors(edge.from).chain(hierarchy.iter_ancestors(edge.to))
            {
                use_counts[index] += edge.use_count;
            }
        }
    }
    use_counts
}

/// Returns the number of children to show for a group that is too large to expand completely,
/// given that the diagram already has `box_count` boxes.
fn count_partial_children(
    hierarchy: &DiagramHierarchy,
    group_index: usize,
    box_count: usize,
    max_boxes: usize,
) -> usize {
    let group = &hierarchy.nodes[group_index];
    let is_sparse = box_count <= max_boxes / SPARSE_DIAGRAM_DIVISOR;
    let should_expand = group_index == ROOT_INDEX
        || group.has_focus
        || (is_sparse && group.category != NodeCategory::Test);
    if !should_expand {
        return 0;
    }
    let free_box_count = max_boxes - box_count;
    if group.category == NodeCategory::External { free_box_count / 2 } else { free_box_count }
}
