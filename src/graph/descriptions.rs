//! Converts the results of traversals to the serializable values that responses contain.
//!
//! Names and line lists are truncated, so that a single item cannot exhaust a token budget.

use serde::Serialize;

use super::impact::ImpactAnalysis;
use super::neighbors::{EdgeDirection, NeighborNode, NeighborRelation};
use super::node::{GraphNode, NodeInfo};
use super::traversal::{GraphTraversal, VisitedNode};
use crate::index::Snapshot;
use crate::resolve::SymbolId;
use crate::search::target;
use crate::text::print;

const MAX_LINES_PER_NEIGHBOR: usize = 6;
const MAX_NAME_CHARS: usize = 400;

/// An adjacent node and its relation to the preceding node of a traversal.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NeighborInfo {
    /// The adjacent node.
    #[serde(flatten)]
    pub node: NodeInfo,
    /// The relation of the dependent node to its dependency.
    pub relation: NeighborRelation,
    /// The line numbers of the first uses, in the file of the dependent node.
    pub lines: Vec<u32>,
    /// The id of the declaration that the call names, if the call is dispatched dynamically.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through: Option<String>,
    /// The direction in which the edge was followed.
    #[serde(skip)]
    pub(crate) direction: EdgeDirection,
}

impl NeighborInfo {
    pub(crate) fn new(
        snapshot: &Snapshot,
        neighbor: &NeighborNode,
        direction: EdgeDirection,
    ) -> Self {
        Self {
            node: describe_node(snapshot, &neighbor.node),
            relation: neighbor.relation,
            lines: neighbor.lines.iter().take(MAX_LINES_PER_NEIGHBOR).copied().collect(),
            through: neighbor.through.map(|id| format_symbol_id(snapshot, id)),
            direction,
        }
    }
}

/// A node that a traversal reached.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TraversalStep {
    /// The node and its relation to its predecessor.
    #[serde(flatten)]
    pub neighbor: NeighborInfo,
    /// The number of edges from the start.
    pub depth: u32,
    /// The id of the predecessor.
    pub via: String,
    /// The index of the predecessor's step; `None` if the predecessor is a start symbol.
    #[serde(skip)]
    pub(crate) predecessor_index: Option<usize>,
}

impl TraversalStep {
    pub(crate) fn new(snapshot: &Snapshot, visit: &VisitedNode, direction: EdgeDirection) -> Self {
        Self {
            neighbor: NeighborInfo::new(snapshot, &visit.neighbor, direction),
            depth: visit.depth,
            via: format_symbol_id(snapshot, visit.predecessor),
            predecessor_index: visit.predecessor_index,
        }
    }
}

/// A symbol or file that depends on a change.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct AffectedSymbol {
    /// The symbol and its relation to the first element of `chain`.
    #[serde(flatten)]
    pub neighbor: NeighborInfo,
    /// The number of edges from the change.
    pub depth: u32,
    /// The ids on the dependency path, from the symbol's direct dependency to the change.
    pub chain: Vec<String>,
}

/// A file whose tests can reach a change or a symbol.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TestFileInfo {
    /// The path relative to the repository root.
    pub path: String,
    /// The number of edges from the change; 0 if the file itself changed.
    pub depth: u32,
    /// The ids on the dependency path, from the file's nearest symbol to the change.
    pub chain: Vec<String>,
    /// Whether the file has only a possible use. If so, `chain` is the symbol that contains the use.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub possible: bool,
}

impl ImpactAnalysis {
    /// Describes the affected symbol at `visit_index` of the traversal.
    pub fn describe_affected_symbol(
        &self,
        snapshot: &Snapshot,
        visit_index: usize,
    ) -> AffectedSymbol {
        let visit = &self.traversal.visits[visit_index];
        AffectedSymbol {
            neighbor: NeighborInfo::new(snapshot, &visit.neighbor, EdgeDirection::Incoming),
            depth: visit.depth,
            chain: iter_predecessor_ids(snapshot, &self.traversal, visit_index).collect(),
        }
    }

    /// Describes the `test_count` nearest test files.
    pub fn describe_tests(&self, snapshot: &Snapshot, test_count: usize) -> Vec<TestFileInfo> {
        let mut descriptions = Vec::new();
        for test in self.tests.iter().take(test_count) {
            let mut depth = 0;
            let mut chain = Vec::new();
            if let Some(visit_index) = test.visit_index {
                let visit = &self.traversal.visits[visit_index];
                depth = visit.depth;
                chain.extend(visit.as_symbol().map(|id| format_symbol_id(snapshot, id)));
                chain.extend(iter_predecessor_ids(snapshot, &self.traversal, visit_index));
            } else if let Some(user) = test.possible_user {
                depth = 1;
                chain.push(format_symbol_id(snapshot, user));
            }
            let possible = test.possible_user.is_some();
            let path = snapshot.get_path(test.file).to_string();
            descriptions.push(TestFileInfo { path, depth, chain, possible });
        }
        descriptions
    }
}

/// Iterates over the ids of the predecessors of the visit at `visit_index`, up to the start symbol.
fn iter_predecessor_ids(
    snapshot: &Snapshot,
    traversal: &GraphTraversal,
    visit_index: usize,
) -> impl Iterator<Item = String> {
    let path = traversal.iter_path_to_start(visit_index);
    path.map(|visit| format_symbol_id(snapshot, visit.predecessor))
}

/// Describes `node`, with its id and name truncated to [`MAX_NAME_CHARS`].
pub fn describe_node(snapshot: &Snapshot, node: &GraphNode) -> NodeInfo {
    let info = node.to_info(snapshot);
    NodeInfo { id: truncate_name(&info.id), name: truncate_name(&info.name), ..info }
}

/// Formats `id` as a target, truncated to [`MAX_NAME_CHARS`].
pub fn format_symbol_id(snapshot: &Snapshot, id: SymbolId) -> String {
    truncate_name(&target::format_target(snapshot, id))
}

pub(super) fn truncate_name(name: &str) -> String {
    print::truncate_chars(name, MAX_NAME_CHARS).into_owned()
}
