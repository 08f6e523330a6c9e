//! Renders a diagram as a text tree, in which dependencies are indented below their dependent.

use std::collections::VecDeque;

use super::hierarchy::DiagramHierarchy;
use super::scene::{DiagramScene, SceneArrow};
use crate::graph::GraphLevel;
use crate::text::print::{DIMMED, MATCH, apply_style};

/// Renders `hierarchy` as a forest of at most `max_boxes` distinct boxes. The dependencies of a box
/// are listed once, at the lowest depth; other occurrences of the box are marked `(*)`.
pub fn render_tree(hierarchy: &DiagramHierarchy, max_boxes: usize) -> String {
    let scene = DiagramScene::from_hierarchy(hierarchy, max_boxes);
    let mut output = String::new();
    for line in scene.format_caption(hierarchy) {
        output += &apply_style(DIMMED, line);
        output.push('\n');
    }

    let mut writer = TreeWriter::new(&scene, hierarchy.level, output);
    let mut roots: Vec<usize> = (0..scene.boxes.len()).collect();
    roots.sort_by_key(|&index| (writer.outgoing_arrows[index].is_empty(), scene.boxes[index].rank));
    for root in roots {
        if writer.spanning_parents[root].is_none() {
            writer.build_spanning_tree(root);
            writer.write_tree(root);
        }
    }
    writer.output
}

/// Writes the trees of one scene.
struct TreeWriter<'a> {
    scene: &'a DiagramScene,
    level: GraphLevel,
    /// The primary arrows that leave each box.
    outgoing_arrows: Vec<Vec<&'a SceneArrow>>,
    /// The parent under which each box is expanded. A root is its own parent.
    spanning_parents: Vec<Option<usize>>,
    output: String,
}

/// A tree line that is on the stack and not yet written.
struct PendingTreeLine<'a> {
    /// The arrow from the parent line's box to this line's box.
    arrow: &'a SceneArrow,
    indent: String,
    is_last_child: bool,
}

impl<'a> TreeWriter<'a> {
    fn new(scene: &'a DiagramScene, level: GraphLevel, output: String) -> Self {
        let mut outgoing_arrows = vec![Vec::new(); scene.boxes.len()];
        for arrow in scene.iter_primary_arrows() {
            outgoing_arrows[arrow.edge.from].push(arrow);
        }
        let spanning_parents = vec![None; scene.boxes.len()];
        Self { scene, level, outgoing_arrows, spanning_parents, output }
    }

    /// Assigns a parent, breadth-first, to each parentless box that is reachable from `root`.
    fn build_spanning_tree(&mut self, root: usize) {
        self.spanning_parents[root] = Some(root);
        let mut queue = VecDeque::from([root]);
        while let Some(parent) = queue.pop_front() {
            for arrow in &self.outgoing_arrows[parent] {
                if self.spanning_parents[arrow.edge.to].is_none() {
                    self.spanning_parents[arrow.edge.to] = Some(parent);
                    queue.push_back(arrow.edge.to);
                }
            }
        }
    }

    /// Writes the tree of `root` depth-first. The stack is explicit because depth is unbounded.
    fn write_tree(&mut self, root: usize) {
        self.write_label("", root);
        self.output.push('\n');

        let mut stack = Vec::new();
        self.push_children(&mut stack, root, "");
        while let Some(PendingTreeLine { arrow, indent, is_last_child }) = stack.pop() {
            let box_index = arrow.edge.to;
            let branch = if is_last_child { "└── " } else { "├── " };
            self.write_label(&format!("{indent}{branch}"), box_index);

            if self.spanning_parents[box_index] == Some(arrow.edge.from) {
                let continuation = if is_last_child { "    " } else { "│   " };
                self.push_children(&mut stack, box_index, &(indent + continuation));
            } else if !self.outgoing_arrows[box_index].is_empty() {
                self.output += &apply_style(DIMMED, " (*)");
            }
            if arrow.closes_cycle {
                self.output += &apply_style(MATCH, " (cycle)");
            }
            self.output.push('\n');
        }
    }

    fn write_label(&mut self, prefix: &str, box_index: usize) {
        let scene_box = &self.scene.boxes[box_index];
        self.output += &apply_style(DIMMED, prefix);
        self.output += &scene_box.label;
        if scene_box.is_group || self.level == GraphLevel::Symbol {
            self.output += &apply_style(DIMMED, format!(" ({})", scene_box.detail));
        }
    }

    /// Pushes the dependencies of `box_index` onto `stack` in reverse order, so that they are
    /// popped in display order.
    fn push_children(&self, stack: &mut Vec<PendingTreeLine<'a>>, box_index: usize, indent: &str) {
        for (position, &arrow) in self.outgoing_arrows[box_index].iter().rev().enumerate() {
            let is_last_child = position == 0;
            stack.push(PendingTreeLine { arrow, indent: indent.to_owned(), is_last_child });
        }
    }
}
