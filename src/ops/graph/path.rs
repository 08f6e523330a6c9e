//! `graph path`: a shortest dependency path between two targets.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DEFAULT_TOKEN_BUDGET, fit_response};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::{
    EdgeDirection, GraphNode, GraphTarget, NodeInfo, TraversalStep, describe_node,
    find_shortest_path,
};
use crate::ops::{Context, Operation};

/// Finds a shortest dependency path from one target to another.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindPath {
    /// The source symbol, file or directory.
    pub from: String,
    /// The destination symbol, file or directory.
    pub to: String,
    /// The maximum output tokens.
    pub budget: Option<usize>,
}

/// The response to [`FindPath`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct FindPathResponse {
    /// The first node of the path: the source, or the source's member at which the first edge
    /// starts.
    pub from: NodeInfo,
    /// The destination node.
    pub to: NodeInfo,
    /// The steps in order; empty if there is no path.
    pub steps: Vec<TraversalStep>,
    /// The number of trailing steps that did not fit in the budget.
    pub omitted: usize,
    /// Whether a path exists only from the destination to the source.
    pub only_reversed: bool,
}

impl Operation for FindPath {
    type Response = FindPathResponse;

    fn run(self, context: &Context) -> Result<FindPathResponse> {
        let snapshot = context.refresh_index()?;
        let from = GraphTarget::resolve_target(&snapshot, &self.from)?;
        let to = GraphTarget::resolve_target(&snapshot, &self.to)?;
        if from.node == to.node {
            let id = describe_node(&snapshot, &from.node).id;
            let message = format!("both ends of the path resolve to `{id}`");
            return Err(Error::new(ErrorKind::Usage, message, "pass two different targets"));
        }

        let path = find_shortest_path(&snapshot, &from, &to).unwrap_or_default();
        let only_reversed = path.is_empty() && find_shortest_path(&snapshot, &to, &from).is_some();
        let start = path.first().map_or(from.node, |visit| GraphNode::Symbol(visit.predecessor));

        let token_budget = self.budget.unwrap_or(DEFAULT_TOKEN_BUDGET);
        fit_response(context, token_budget, path.len(), |step_count| FindPathResponse {
            from: describe_node(&snapshot, &start),
            to: describe_node(&snapshot, &to.node),
            steps: path[..step_count]
                .iter()
                .map(|visit| TraversalStep::new(&snapshot, visit, EdgeDirection::Outgoing))
                .collect(),
            omitted: path.len() - step_count,
            only_reversed,
        })
    }
}
