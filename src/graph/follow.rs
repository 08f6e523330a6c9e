//! Traverses the callers, callees, dependencies or dependents of a target.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::graph_target::GraphTarget;
use super::neighbors::{CALL_EDGES, EdgeDirection, NeighborFinder, USE_EDGES};
use super::traversal::{GraphTraversal, TraversalLimits};
use crate::index::Snapshot;

/// The relation that a traversal follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum TraversalRelation {
    Callers,
    Callees,
    Deps,
    Dependents,
}

impl TraversalRelation {
    pub(crate) fn to_direction(self) -> EdgeDirection {
        match self {
            Self::Callers | Self::Dependents => EdgeDirection::Incoming,
            Self::Callees | Self::Deps => EdgeDirection::Outgoing,
        }
    }

    /// Traverses this relation from `target`, within `limits`. The dependencies and dependents of
    /// a file or directory are files; every other traversal visits symbols.
    pub(crate) fn traverse_from_target(
        self,
        snapshot: &Snapshot,
        target: &GraphTarget,
        limits: TraversalLimits,
    ) -> GraphTraversal {
        let is_call_relation = matches!(self, Self::Callers | Self::Callees);
        let is_file_level = !is_call_relation && target.is_path();
        let is_callable =
            target.node.as_symbol().is_some_and(|id| snapshot.get_symbol(id).kind.is_callable());
        let starts = if is_file_level || is_callable {
            target.roots.clone()
        } else {
            target.collect_symbols(snapshot)
        };

        let filter = if is_call_relation { CALL_EDGES } else { USE_EDGES };
        let mut finder = NeighborFinder::new(snapshot);
        GraphTraversal::new(
            &starts,
            limits,
            |id| snapshot.is_test(id),
            |id, _| match self.to_direction() {
                EdgeDirection::Incoming if is_file_level => snapshot.find_file_dependents(id.file),
                EdgeDirection::Outgoing if is_file_level => {
                    snapshot.find_file_dependencies(id.file)
                }
                EdgeDirection::Incoming => finder.find_users(id, filter).neighbors,
                EdgeDirection::Outgoing => finder.find_uses(id, filter),
            },
        )
    }
}
