//! Groups the nodes of a graph by their enclosing files and directories.

use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::extract::{Language, is_test_path};
use crate::graph::materialized::MaterializedGraph;
use crate::graph::neighbors::USE_EDGES;
use crate::graph::node::{EXTERNAL_ID_PREFIX, GraphLevel, GraphNode};
use crate::index::Snapshot;
use crate::repo_path::RepoPath;
use crate::text::print::format_count;

/// The index of the group that contains all other nodes.
pub const ROOT_INDEX: usize = 0;

/// A tree in which each leaf is a graph node, and each inner node is a group of leaves.
pub struct DiagramHierarchy {
    /// The name of the repository's root directory.
    pub title: String,
    pub level: GraphLevel,
    /// The leaves and groups, ordered so that each parent precedes its children.
    pub nodes: Vec<HierarchyNode>,
    /// The edges between leaves, one for each ordered pair, sorted.
    pub edges: Vec<WeightedEdge>,
    /// The leaf indices of each dependency cycle.
    pub cycles: Vec<Vec<usize>>,
}

/// A leaf or a group of a [`DiagramHierarchy`].
#[derive(Default)]
pub struct HierarchyNode {
    /// The name relative to the parent.
    pub label: String,
    /// The name relative to the repository root.
    pub id: String,
    pub category: NodeCategory,
    pub parent: usize,
    pub children: Vec<usize>,
    /// The number of leaves in the subtree of this node.
    pub leaf_count: usize,
    /// The secondary label of a leaf, such as a symbol's kind or a file's line count.
    pub detail: String,
    /// Whether the subtree of this node contains a `--focus` target.
    pub has_focus: bool,
}

impl HierarchyNode {
    pub fn is_group(&self) -> bool {
        !self.children.is_empty()
    }
}

/// The category that determines how a node is styled and prioritized.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum NodeCategory {
    /// Production code, or a group with mixed categories.
    #[default]
    Code,
    Test,
    External,
}

/// All uses from one node to another. `from` and `to` are node indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WeightedEdge {
    pub from: usize,
    pub to: usize,
    pub use_count: usize,
    pub can_form_cycle: bool,
}

impl WeightedEdge {
    /// Merges the `edges` that have the same endpoints and drops self-loops. The result is sorted.
    pub fn merge_parallel_edges(edges: impl Iterator<Item = Self>) -> Vec<Self> {
        let mut edges: Vec<Self> = edges.filter(|edge| edge.from != edge.to).collect();
        edges.sort_unstable();
        edges.dedup_by(|duplicate, kept| {
            let is_parallel = duplicate.from == kept.from && duplicate.to == kept.to;
            if is_parallel {
                kept.use_count += duplicate.use_count;
                kept.can_form_cycle |= duplicate.can_form_cycle;
            }
            is_parallel
        });
        edges
    }

    /// Returns this edge with `map_index` applied to both endpoints.
    pub fn map_endpoints(self, map_index: impl Fn(usize) -> usize) -> Self {
        Self { from: map_index(self.from), to: map_index(self.to), ..self }
    }
}

impl DiagramHierarchy {
    /// Builds the hierarchy of `graph`, whose nodes are at `level`, and marks the `focus` nodes.
    pub fn new(
        snapshot: &Snapshot,
        graph: &MaterializedGraph,
        level: GraphLevel,
        focus: &FxHashSet<GraphNode>,
    ) -> Self {
        let root_name = snapshot.workspace().root.file_name().unwrap_or_default();
        let mut hierarchy = Self {
            title: root_name.to_string_lossy().into_owned(),
            level,
            nodes: Vec::new(),
            edges: Vec::new(),
            cycles: Vec::new(),
        };
        let leaf_indices = hierarchy.add_graph_nodes(snapshot, graph, focus);

        // Module declarations are omitted, because the directory nesting conveys the same relation.
        let uses = graph.digraph.edge_references().filter(|edge| USE_EDGES(edge.weight().kind));
        hierarchy.edges = WeightedEdge::merge_parallel_edges(uses.map(|edge| WeightedEdge {
            from: leaf_indices[edge.source().index()],
            to: leaf_indices[edge.target().index()],
            use_count: edge.weight().locations.len(),
            can_form_cycle: edge.weight().can_form_cycle,
        }));
        for component in graph.find_cyclic_components() {
            hierarchy
                .cycles
                .push(component.iter().map(|node| leaf_indices[node.index()]).collect());
        }
        hierarchy
    }

    /// Iterates over `node_index` and its ancestors, ending with the root.
    pub fn iter_ancestors(&self, node_index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node_index), |&index| {
            (index != ROOT_INDEX).then(|| self.nodes[index].parent)
        })
    }

    /// Adds the root, a leaf for each node of `graph`, and the intermediate groups. Returns the
    /// leaf index of each graph node.
    fn add_graph_nodes(
        &mut self,
        snapshot: &Snapshot,
        graph: &MaterializedGraph,
        focus: &FxHashSet<GraphNode>,
    ) -> Vec<usize> {
        let leaf_count = graph.digraph.node_count();
        let groups_by_leaf: Vec<Vec<String>> = graph
            .digraph
            .node_weights()
            .map(|node| list_enclosing_groups(snapshot, node, self.level))
            .collect();
        let mut group_sizes = FxHashMap::<&String, usize>::default();
        for group in groups_by_leaf.iter().flatten() {
            *group_sizes.entry(group).or_default() += 1;
        }

        // The root is the innermost group that contains all leaves.
        let mut root_id = None;
        if leaf_count > 1 {
            root_id = groups_by_leaf[0].iter().rfind(|group| group_sizes[group] == leaf_count);
        }
        self.add_node(ROOT_INDEX, root_id.cloned().unwrap_or_default(), NodeCategory::Code);

        let mut group_indices = FxHashMap::<&String, usize>::default();
        let mut leaf_indices = Vec::with_capacity(leaf_count);
        for (node, groups) in graph.digraph.node_weights().zip(&groups_by_leaf) {
            let category = classify_node(snapshot, node);
            let mut parent = ROOT_INDEX;
            for (depth, group) in groups.iter().enumerate() {
                // A group with a single child is omitted, and its name prefixes the child's label.
                let child_size = groups.get(depth + 1).map_or(1, |child| group_sizes[child]);
                if child_size < group_sizes[group] && group_sizes[group] < leaf_count {
                    parent = *group_indices
                        .entry(group)
                        .or_insert_with(|| self.add_node(parent, group.clone(), category));
                }
            }

            let leaf_index = self.add_node(parent, node.to_info(snapshot).id, category);
            self.nodes[leaf_index].detail = format_detail(snapshot, node, self.level);
            self.propagate_leaf_to_ancestors(leaf_index, focus.contains(node));
            leaf_indices.push(leaf_index);
        }
        leaf_indices
    }

    /// Appends a child to `parent` and returns its index. The first node added is the root.
    fn add_node(&mut self, parent: usize, id: String, category: NodeCategory) -> usize {
        let index = self.nodes.len();
        let parent_id = self.nodes.get(parent).map_or("", |parent| &parent.id);
        let label = derive_label(&id, parent_id).to_owned();
        self.nodes.push(HierarchyNode { label, id, category, parent, ..HierarchyNode::default() });
        if index != ROOT_INDEX {
            self.nodes[parent].children.push(index);
        }
        index
    }

    /// Updates `leaf_count`, `category` and `has_focus` in the leaf at `leaf_index` and in each
    /// ancestor.
    fn propagate_leaf_to_ancestors(&mut self, leaf_index: usize, has_focus: bool) {
        let leaf_category = self.nodes[leaf_index].category;
        let mut index = leaf_index;
        loop {
            let node = &mut self.nodes[index];
            node.leaf_count += 1;
            node.has_focus |= has_focus;
            if node.category != leaf_category {
                node.category = NodeCategory::Code;
            }
            if index == ROOT_INDEX {
                return;
            }
            index = node.parent;
        }
    }
}

/// Returns the label of the node `id` inside the group `parent_id`.
fn derive_label<'a>(id: &'a str, parent_id: &str) -> &'a str {
    match id.strip_prefix(parent_id).unwrap_or(id).trim_start_matches("::") {
        "" => RepoPath::new(id.trim_end_matches('/')).file_name(),
        EXTERNAL_ID_PREFIX => "external packages",
        name => name.strip_prefix(EXTERNAL_ID_PREFIX).unwrap_or(name),
    }
}

/// Returns the ids of the groups that contain `node`, outermost first.
fn list_enclosing_groups(snapshot: &Snapshot, node: &GraphNode, level: GraphLevel) -> Vec<String> {
    match node {
        GraphNode::Symbol(id) => {
            let path = snapshot.get_path(id.file);
            let mut groups = list_directory_groups(path.parent_dir());
            if level == GraphLevel::Symbol {
                groups.push(path.to_string());
            }
            groups
        }
        GraphNode::Directory(path) | GraphNode::Package(path) => list_directory_groups(path),
        GraphNode::External(_) => vec![EXTERNAL_ID_PREFIX.to_owned()],
    }
}

/// Returns the ids of `directory` and its ancestors below the repository root, outermost first.
fn list_directory_groups(directory: &RepoPath) -> Vec<String> {
    let directories = directory.ancestor_dirs().rev().chain([directory]);
    directories.filter(|path| !path.is_root()).map(|path| format!("{path}/")).collect()
}

fn classify_node(snapshot: &Snapshot, node: &GraphNode) -> NodeCategory {
    let is_test = match node {
        GraphNode::External(_) => return NodeCategory::External,
        GraphNode::Symbol(id) => snapshot.is_test(*id),
        GraphNode::Directory(path) | GraphNode::Package(path) => is_test_path(&format!("{path}/")),
    };
    if is_test { NodeCategory::Test } else { NodeCategory::Code }
}

/// Returns the value of [`HierarchyNode::detail`] for `node`.
fn format_detail(snapshot: &Snapshot, node: &GraphNode, level: GraphLevel) -> String {
    match node {
        GraphNode::Symbol(id) if !id.is_file() => snapshot.get_symbol(*id).kind.to_string(),
        GraphNode::Symbol(_) if level == GraphLevel::Symbol => "top level".to_owned(),
        GraphNode::Symbol(id) => {
            format_count(snapshot.get_symbol(*id).end_line.to_native() as usize, "line")
        }
        GraphNode::Directory(path) => format_count(count_source_files(snapshot, path), "file"),
        GraphNode::Package(_) => "package".to_owned(),
        GraphNode::External(_) => "external".to_owned(),
    }
}

/// Returns the number of files in a supported language that are directly in `directory`.
fn count_source_files(snapshot: &Snapshot, directory: &RepoPath) -> usize {
    let paths = snapshot.find_files_with_prefix(directory).map(|file| snapshot.get_path(file));
    paths
        .filter(|path| path.parent_dir() == directory && Language::from_path(path).is_some())
        .count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merge_parallel_edges_sums_uses_and_drops_self_loops() {
        let edge = WeightedEdge { from: 0, to: 1, use_count: 2, can_form_cycle: false };
        let edges =
            [edge, WeightedEdge { to: 0, ..edge }, WeightedEdge { can_form_cycle: true, ..edge }];
        let expected = WeightedEdge { use_count: 4, can_form_cycle: true, ..edge };
        assert_eq!(WeightedEdge::merge_parallel_edges(edges.into_iter()), [expected]);
    }

    #[test]
    fn label_is_relative_to_parent() {
        assert_eq!(derive_label("src/db/a.rs", "src/"), "db/a.rs");
        assert_eq!(derive_label("src/a.rs::Store.save", "src/a.rs"), "Store.save");
        assert_eq!(derive_label("src/db/", "src/db/"), "db");
        assert_eq!(derive_label("/outside/serde", ""), "serde");
    }

    #[test]
    fn directory_groups_exclude_repository_root() {
        assert_eq!(list_directory_groups(RepoPath::new("a/b")), ["a/", "a/b/"]);
        assert!(list_directory_groups(RepoPath::ROOT).is_empty());
    }
}
