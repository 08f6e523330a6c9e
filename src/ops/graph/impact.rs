//! `impact`: the code that a change can affect, and the tests to run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DEFAULT_TOKEN_BUDGET, fit_response, validate_depth};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::{
    AffectedSymbol, ChangedTarget, ImpactAnalysis, ImpactOrigin, SourceLine, TestCommandBuilder,
    TestFileInfo, TraversalLimits,
};
use crate::index::Snapshot;
use crate::ops::{Context, Format, Operation};

/// The number of affected symbols to list per listed test file and per listed change.
const AFFECTED_PER_TEST: usize = 2;
/// The number of budget tokens per node that the traversal may visit.
const BUDGET_TOKENS_PER_VISIT: usize = 2;
/// The lower bound of the visit limit, so that tests are found even with a small budget.
const MIN_VISIT_LIMIT: usize = 2000;
/// The maximum number of affected symbols in a text response without an explicit budget.
const MAX_SUMMARY_SYMBOLS: usize = 60;
/// The maximum number of listed possible uses.
const MAX_POSSIBLE_USES: usize = 10;

/// Lists what a change can affect, and the tests to run.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AnalyzeImpact {
    /// Symbols, files or directories; the uncommitted changes by default.
    pub targets: Vec<String>,
    /// Use all changes since the merge base with this revision.
    pub since: Option<String>,
    /// The maximum depth; unlimited by default.
    pub depth: Option<u32>,
    /// The maximum output tokens.
    pub budget: Option<usize>,
}

/// The response to [`AnalyzeImpact`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ImpactResponse {
    /// The targets, or the changed symbols and files.
    pub changed: Vec<ChangedTarget>,
    /// The production code that depends on `changed`, nearest first, with peripheral code last.
    pub affected: Vec<AffectedSymbol>,
    /// The first lines of other code on which the name of a changed symbol is unresolved. The
    /// traversal does not follow these lines.
    pub possible: Vec<SourceLine>,
    /// Whether every file was searched for possible uses. If `false`, `omitted.possible` is a lower
    /// bound.
    pub possible_complete: bool,
    /// The files whose tests can reach `changed`, nearest first.
    pub tests: Vec<TestFileInfo>,
    /// The shell commands that run `tests` from the repository root.
    pub commands: Vec<String>,
    /// The number of items omitted from each list to fit the token budget.
    pub omitted: ImpactOmittedCounts,
    /// Whether the traversal finished. If `false`, the counts in `omitted` are lower bounds.
    pub complete: bool,
    /// The number of changed files in unsupported languages, whose dependents are unknown.
    pub not_followed: usize,
    /// The number of changed source files and submodules that are skipped or not checked out.
    #[serde(skip_serializing_if = "is_zero")]
    pub not_indexed: usize,
}

/// The number of items omitted from each list of an [`ImpactResponse`].
#[derive(Debug, Serialize)]
#[allow(missing_docs)]
#[non_exhaustive]
pub struct ImpactOmittedCounts {
    pub changed: usize,
    pub affected: usize,
    pub possible: usize,
    pub tests: usize,
}

/// Lists every test file that can reach a change. The token budget does not apply.
#[derive(Debug)]
pub struct ListImpactedTests(pub AnalyzeImpact);

/// The response to [`ListImpactedTests`]. The text format contains only `commands`.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ImpactedTestsResponse {
    /// The files whose tests can reach the change, nearest first.
    pub tests: Vec<TestFileInfo>,
    /// The shell commands that run `tests` from the repository root.
    pub commands: Vec<String>,
    /// The number of possible uses outside tests. Tests that reach only these are not in `tests`.
    pub possible_not_followed: usize,
    /// Whether every file was searched for possible uses.
    pub possible_complete: bool,
    /// The number of changed source files and submodules that are skipped or not checked out.
    #[serde(skip_serializing_if = "is_zero")]
    pub not_indexed: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl AnalyzeImpact {
    /// Resolves `targets`, or collects the changes if there are no targets.
    fn resolve_origin(&self, snapshot: &Snapshot) -> Result<ImpactOrigin> {
        if self.targets.is_empty() {
            return ImpactOrigin::from_changes(snapshot, self.since.as_deref());
        }
        if let Some(revision) = &self.since {
            let message = format!("--since {revision} cannot be combined with targets");
            return Err(Error::new(ErrorKind::Usage, message, "pass either targets or --since"));
        }
        ImpactOrigin::from_targets(snapshot, &self.targets)
    }
}

impl Operation for AnalyzeImpact {
    type Response = ImpactResponse;

    fn run(self, context: &Context) -> Result<ImpactResponse> {
        let token_budget = self.budget.unwrap_or(DEFAULT_TOKEN_BUDGET);
        let limits = TraversalLimits {
            max_depth: validate_depth(self.depth, u32::MAX)?,
            max_nodes: (token_budget / BUDGET_TOKENS_PER_VISIT).max(MIN_VISIT_LIMIT),
        };
        let snapshot = &context.refresh_index()?;
        let origin = self.resolve_origin(snapshot)?;
        let mut analysis = ImpactAnalysis::new(snapshot, &origin.symbols, limits);
        let affected_visits = analysis.list_production_visits(snapshot, &origin.symbols);
        let possible = analysis.find_possible_uses(snapshot, &origin.symbols);
        analysis.add_possible_tests(snapshot, &possible);
        let max_possible_count = possible.uses.len().min(MAX_POSSIBLE_USES);
        let not_followed = origin.count_unsupported_files(snapshot);
        let command_builder = TestCommandBuilder::new(snapshot);

        // The budget determines the number of affected symbols. The other list lengths are
        // proportional to that number.
        let mut item_count = affected_visits.len().max(
            origin.changed.len().max(analysis.tests.len()).max(max_possible_count)
                * AFFECTED_PER_TEST,
        );
        if self.budget.is_none() && context.format == Format::Text {
            item_count = item_count.min(MAX_SUMMARY_SYMBOLS);
        }
        fit_response(context, token_budget, item_count, |affected_count| {
            let row_count = affected_count.div_ceil(AFFECTED_PER_TEST);
            let test_count = row_count.min(analysis.tests.len());
            let possible_count = row_count.min(max_possible_count);
            let listed_visits = affected_visits.iter().take(affected_count);
            ImpactResponse {
                changed: origin.select_changes(row_count),
                affected: listed_visits
                    .map(|&visit_index| analysis.describe_affected_symbol(snapshot, visit_index))
                    .collect(),
                possible: possible.uses[..possible_count].to_vec(),
                possible_complete: possible.is_complete,
                tests: analysis.describe_tests(snapshot, test_count),
                commands: command_builder.build_commands(&analysis.tests[..test_count]),
                omitted: ImpactOmittedCounts {
                    changed: origin.changed.len().saturating_sub(row_count),
                    affected: affected_visits.len().saturating_sub(affected_count),
                    possible: possible.uses.len() - possible_count,
                    tests: analysis.tests.len() - test_count,
                },
                complete: !analysis.traversal.is_truncated,
                not_followed,
                not_indexed: origin.unindexed_count,
            }
        })
    }
}

impl Operation for ListImpactedTests {
    type Response = ImpactedTestsResponse;

    fn run(self, context: &Context) -> Result<ImpactedTestsResponse> {
        let Self(request) = self;
        let max_depth = validate_depth(request.depth, u32::MAX)?;
        let limits = TraversalLimits { max_depth, ..TraversalLimits::UNLIMITED };
        let snapshot = &context.refresh_index()?;
        let origin = request.resolve_origin(snapshot)?;
        let mut analysis = ImpactAnalysis::new(snapshot, &origin.symbols, limits);
        let possible = analysis.find_possible_uses(snapshot, &origin.symbols);
        let possible_not_followed = analysis.add_possible_tests(snapshot, &possible);
        Ok(ImpactedTestsResponse {
            tests: analysis.describe_tests(snapshot, analysis.tests.len()),
            commands: TestCommandBuilder::new(snapshot).build_commands(&analysis.tests),
            possible_not_followed,
            possible_complete: possible.is_complete,
            not_indexed: origin.unindexed_count,
        })
    }
}
