//! `refs`: the definitions and uses of a target, line by line.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::DEFAULT_TOKEN_BUDGET;
use crate::budget::{TruncatableSection, fit_sections};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::{GraphTarget, ResolvedUse, SourceLine, TargetReferences};
use crate::ops::{Context, Format, Operation, Response};

/// A lower bound of the tokens of one printed line, which limits the lines that are read.
const MIN_TOKENS_PER_LINE: usize = 4;
/// The maximum number of possible uses in a text response without an explicit budget. A longer list
/// belongs to a common name, and consists mostly of unrelated lines.
const MAX_SUMMARY_POSSIBLE_USES: usize = 40;
/// The shares of the budget for definitions, resolved uses and possible uses.
const SECTION_WEIGHTS: [usize; 3] = [4, 4, 1];

/// Lists every definition and use of a symbol, then the unresolved uses of its name.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindReferences {
    /// A symbol's name, `Type.member`, `path:line` or a path.
    pub target: String,
    /// List every use, without a token budget.
    #[serde(default)]
    pub all: bool,
    /// The maximum output tokens.
    pub budget: Option<usize>,
}

/// The response to [`FindReferences`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct FindReferencesResponse {
    /// The signature lines of the target, its overloads and its prototypes.
    pub definitions: Vec<SourceLine>,
    /// The lines that use the target, grouped by file, with tests last.
    pub references: Vec<ResolvedUse>,
    /// The lines on which the target's name is unresolved, most likely files first.
    pub possible: Vec<SourceLine>,
    /// The number of lines of all three lists that did not fit in the budget.
    pub omitted: usize,
    /// The number of lines that use the target, including omitted lines.
    pub total_references: usize,
    /// The number of possible uses, including omitted lines.
    pub total_possible: usize,
}

impl Operation for FindReferences {
    type Response = FindReferencesResponse;

    fn run(self, context: &Context) -> Result<FindReferencesResponse> {
        let token_budget = match (self.all, self.budget) {
            (true, Some(budget)) => {
                let message = format!("--all cannot be combined with a budget of {budget}");
                return Err(Error::new(ErrorKind::Usage, message, "pass either --all or --budget"));
            }
            (true, None) => usize::MAX,
            (false, budget) => budget.unwrap_or(DEFAULT_TOKEN_BUDGET),
        };
        let snapshot = &context.refresh_index()?;
        let target = GraphTarget::resolve_target_or_field(snapshot, &self.target)?;
        let references = TargetReferences::new(snapshot, &target);
        let definitions = references.describe_definitions();
        let uses = references.describe_uses(token_budget / MIN_TOKENS_PER_LINE);
        let possible = &references.possible_uses;

        let total_count = definitions.len() + references.count_uses() + possible.len();
        let build_response = |counts: &[usize]| FindReferencesResponse {
            definitions: definitions[..counts[0]].to_vec(),
            references: uses[..counts[1]].to_vec(),
            possible: possible[..counts[2]].to_vec(),
            omitted: total_count - counts.iter().sum::<usize>(),
            total_references: references.count_uses(),
            total_possible: possible.len(),
        };
        let mut item_counts = [definitions.len(), uses.len(), possible.len()];
        if self.all {
            return Ok(build_response(&item_counts));
        }
        if self.budget.is_none() && context.format == Format::Text {
            item_counts[2] = possible.len().min(MAX_SUMMARY_POSSIBLE_USES);
        }
        let sections: Vec<_> = item_counts
            .into_iter()
            .zip(SECTION_WEIGHTS)
            .map(|(item_count, weight)| TruncatableSection { item_count, weight })
            .collect();
        fit_sections(token_budget, &sections, build_response, |response| {
            response.count_tokens(context.format)
        })
    }
}
