//! Collects the direct relations of one symbol, for `show`.

use super::follow::TraversalRelation;
use super::graph_target::GraphTarget;
use super::impact::ImpactAnalysis;
use super::neighbors::{EdgeFilter, INHERITANCE_EDGES, NeighborNode, NeighborRelation};
use super::traversal::TraversalLimits;
use crate::index::Snapshot;
use crate::resolve::{EdgeKind, SymbolId};

/// The traversal limits for the tests that `show` lists. `impact` also lists more distant tests.
const NEARBY_TEST_LIMITS: TraversalLimits = TraversalLimits { max_depth: 3, max_nodes: 200 };

/// The direct neighbors and the nearby tests of a symbol.
pub struct SymbolDetails {
    pub callers: Vec<NeighborNode>,
    pub callees: Vec<NeighborNode>,
    pub implementations: Vec<NeighborNode>,
    pub bases: Vec<NeighborNode>,
    /// The uses that are neither calls nor inheritance.
    pub references: Vec<NeighborNode>,
    /// The analysis that finds the nearby tests.
    pub impact: ImpactAnalysis,
}

impl SymbolDetails {
    /// Collects the relations of the symbol `id`.
    pub fn new(snapshot: &Snapshot, id: SymbolId) -> Self {
        let target = GraphTarget::from_symbols(snapshot, &[id]);
        let members = target.collect_symbols(snapshot);
        Self {
            callers: find_direct_neighbors(snapshot, &target, TraversalRelation::Callers),
            callees: find_direct_neighbors(snapshot, &target, TraversalRelation::Callees),
            implementations: find_sorted_users(snapshot, id, INHERITANCE_EDGES),
            bases: snapshot.find_uses(id, INHERITANCE_EDGES),
            references: find_references(snapshot, id),
            impact: ImpactAnalysis::new(snapshot, &members, NEARBY_TEST_LIMITS),
        }
    }

    /// Returns the length of the longest list of related symbols or tests.
    pub fn get_max_list_length(&self) -> usize {
        [&self.callers, &self.callees, &self.implementations, &self.bases, &self.references]
            .into_iter()
            .map(Vec::len)
            .chain([self.impact.tests.len()])
            .fold(0, usize::max)
    }
}

fn find_direct_neighbors(
    snapshot: &Snapshot,
    target: &GraphTarget,
    follow: TraversalRelation,
) -> Vec<NeighborNode> {
    let limits = TraversalLimits { max_depth: 1, ..TraversalLimits::UNLIMITED };
    let traversal = follow.traverse_from_target(snapshot, target, limits);
    traversal.visits.into_iter().map(|visit| visit.neighbor).collect()
}

/// Returns the users of `id`: production code before tests, then definitions before files.
fn find_sorted_users(snapshot: &Snapshot, id: SymbolId, filter: EdgeFilter) -> Vec<NeighborNode> {
    let mut users = snapshot.find_users(id, filter);
    users.sort_by_key(|user| user.node.as_symbol().map(|id| (snapshot.is_test(id), id.is_file())));
    users
}

/// Returns the definitions that reference `id`, and the importers of `id` if `id` is a file.
fn find_references(snapshot: &Snapshot, id: SymbolId) -> Vec<NeighborNode> {
    let filter = |kind| matches!(kind, EdgeKind::References | EdgeKind::Imports);
    let mut references = find_sorted_users(snapshot, id, filter);
    // A file-level reference imports the definition, and is redundant with the listed uses.
    references.retain(|reference| {
        reference.relation == NeighborRelation::Edge(EdgeKind::Imports)
            || reference.node.as_symbol().is_some_and(|user| !user.is_file())
    });
    references
}
