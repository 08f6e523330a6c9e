//! `graph callers`, `callees`, `deps` and `dependents`: the neighborhood of a target.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DEFAULT_TOKEN_BUDGET, validate_depth};
use crate::budget::{TruncatableSection, fit_sections};
use crate::error::Result;
use crate::graph::{
    GraphTarget, NodeInfo, PossibleUses, SourceLine, TraversalLimits, TraversalRelation,
    TraversalStep, describe_node,
};
use crate::ops::{Context, Operation, Response};

/// The number of budget tokens per node that the traversal may visit. The resulting limit exceeds
/// the number of nodes that fit the budget.
const BUDGET_TOKENS_PER_VISIT: usize = 4;
/// The maximum number of listed possible callers. `refs` lists all of them.
const MAX_POSSIBLE_CALLERS: usize = 10;
/// The number of resolved results to list per possible caller, if not all fit in the budget.
const RESULTS_PER_POSSIBLE_CALLER: usize = 8;

/// Lists the dependents or the dependencies of a target.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TraverseGraph {
    /// The relation to follow.
    pub follow: TraversalRelation,
    /// A path, `path:line`, a symbol's name or `path::Qualified.name`.
    pub target: String,
    /// The maximum depth; 1 by default.
    pub depth: Option<u32>,
    /// The maximum output tokens.
    pub budget: Option<usize>,
}

/// The response to [`TraverseGraph`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TraverseGraphResponse {
    /// The relation that was followed.
    pub follow: TraversalRelation,
    /// The start node of the traversal.
    pub target: NodeInfo,
    /// The visited nodes, nearest first.
    pub results: Vec<TraversalStep>,
    /// The number of visited nodes that did not fit in the budget.
    pub omitted: usize,
    /// Whether the traversal finished. If `false`, `omitted` is a lower bound.
    pub complete: bool,
    /// For `callers`, the first lines on which the target's name is unresolved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub possible: Vec<SourceLine>,
    /// The number of possible callers that were found, including those that are not listed.
    pub total_possible: usize,
    /// Whether every file was searched for possible callers. If `false`, `total_possible` is a
    /// lower bound.
    pub possible_complete: bool,
}

impl Operation for TraverseGraph {
    type Response = TraverseGraphResponse;

    fn run(self, context: &Context) -> Result<TraverseGraphResponse> {
        let token_budget = self.budget.unwrap_or(DEFAULT_TOKEN_BUDGET);
        let limits = TraversalLimits {
            max_depth: validate_depth(self.depth, 1)?,
            max_nodes: token_budget / BUDGET_TOKENS_PER_VISIT,
        };
        let snapshot = context.refresh_index()?;
        let target = GraphTarget::resolve_target(&snapshot, &self.target)?;
        let traversal = self.follow.traverse_from_target(&snapshot, &target, limits);

        let visits = &traversal.visits;
        let possible = match self.follow {
            // An empty result claims that there is no caller, which requires an exhaustive search.
            TraversalRelation::Callers if visits.is_empty() => {
                PossibleUses::new(&snapshot, &target.roots)
            }
            TraversalRelation::Callers => {
                PossibleUses::from_nearest_files(&snapshot, &target.roots)
            }
            _ => PossibleUses::NONE,
        };

        let sections = [
            TruncatableSection { item_count: visits.len(), weight: RESULTS_PER_POSSIBLE_CALLER },
            TruncatableSection {
                item_count: possible.uses.len().min(MAX_POSSIBLE_CALLERS),
                weight: 1,
            },
        ];
        let build_response = |counts: &[usize]| TraverseGraphResponse {
            follow: self.follow,
            target: describe_node(&snapshot, &target.node),
            results: visits[..counts[0]]
                .iter()
                .map(|visit| TraversalStep::new(&snapshot, visit, self.follow.to_direction()))
                .collect(),
            omitted: visits.len() - counts[0],
            complete: !traversal.is_truncated,
            possible: possible.uses[..counts[1]].to_vec(),
            total_possible: possible.uses.len(),
            possible_complete: possible.is_complete,
        };
        fit_sections(token_budget, &sections, build_response, |response| {
            response.count_tokens(context.format)
        })
    }
}
