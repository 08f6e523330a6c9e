//! `team context`: a team's agents, tasks and memory, within a token budget.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::budget::fit_sections;
use crate::error::Result;
use crate::ops::{Context, Operation, Response};
use crate::session::team_context::TeamOverview;

const DEFAULT_TOKEN_BUDGET: usize = 1500;

/// Summarizes a team's work, or the part that concerns one member.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowTeamContext {
    /// The team's name.
    pub name: Option<String>,
    /// Only what concerns this agent.
    pub member: Option<String>,
    /// The token budget; 1500 by default.
    pub budget: Option<usize>,
}

/// The response to [`ShowTeamContext`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TeamContextResponse {
    /// The overview, truncated to the budget.
    #[serde(flatten)]
    pub overview: TeamOverview,
}

impl Operation for ShowTeamContext {
    type Response = TeamContextResponse;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let token_budget = self.budget.unwrap_or(DEFAULT_TOKEN_BUDGET);
        let overview = TeamOverview::load(
            context,
            self.name.as_deref(),
            self.member.as_deref(),
            token_budget,
        )?;
        fit_sections(
            token_budget,
            &overview.list_sections(),
            |lengths| TeamContextResponse { overview: overview.to_truncated(lengths) },
            |response| response.count_tokens(context.format),
        )
    }
}
