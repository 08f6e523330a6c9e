//! `scan`: checks the rules in `taskpack.toml`, optionally against a base revision.

use serde::Serialize;

use super::fit_list_length;
use crate::error::Result;
use crate::ops::graph::{AnalyzeImpact, ImpactedTestsResponse, ListImpactedTests};
use crate::ops::{Context, Operation};
use crate::scan::{
    RepositoryStatistics, RevisionComparison, RuleScanner, ScanBaseline, ScanCoverage, ScanFinding,
    StructureChange, UncheckedPath,
};

/// Checks the structure of the code. Without rules, reports statistics of the repository.
#[derive(Debug, Default)]
pub struct ScanRepository {
    /// Report the changes since the merge base with this revision, and only new findings.
    pub since: Option<String>,
    /// Report statistics even if there are rules.
    pub shape: bool,
    /// The maximum token count of text output. JSON output is never truncated.
    pub budget: Option<usize>,
}

/// The response to [`ScanRepository`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ScanResponse {
    /// The findings, sorted by severity and then by location.
    pub findings: Vec<ScanFinding>,
    /// The number of configured rules.
    pub rules: usize,
    /// The number of omitted findings that are in the baseline or existed at the base revision.
    pub known: usize,
    /// The number of omitted findings that comments suppress.
    pub ignored: usize,
    /// The baseline entries that no longer apply.
    pub fixed: Vec<String>,
    /// The source files, manifests and directories that were not checked, sorted by path.
    pub skipped: Vec<UncheckedPath>,
    /// The number of `unused` rules that were not applied, because the checkout is sparse.
    pub rules_skipped: usize,
    /// The repository statistics. Set if the request has `shape`, or if there are no rules and no
    /// base revision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<RepositoryStatistics>,
    /// The differences from the base revision, if the request set `since`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<RevisionDiff>,
    /// The maximum number of items per list in the text output.
    #[serde(skip)]
    pub(crate) max_list_length: usize,
}

/// The differences between a base revision and the working tree.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct RevisionDiff {
    /// The revision, as given in the request.
    pub since: String,
    /// The changes to dependencies, cycles and public symbols.
    #[serde(flatten)]
    pub structure: StructureChange,
    /// The baseline entries of the findings that the changes fixed.
    pub fixed: Vec<String>,
    /// The tests that can reach the changes.
    #[serde(flatten)]
    pub tests: ImpactedTestsResponse,
}

impl Operation for ScanRepository {
    type Response = ScanResponse;

    fn run(self, context: &Context) -> Result<ScanResponse> {
        let config = context.workspace.load_config()?.scan;
        let snapshot = context.refresh_index()?;
        let baseline = ScanBaseline::read_file(context.root(), &config.baseline)?;
        let coverage = ScanCoverage::new(&snapshot)?;
        let scanner = RuleScanner::new(&snapshot, &config, &coverage);

        let (outcome, change) = match self.since {
            None => (scanner.run_rules(&baseline)?, None),
            Some(since) => {
                let RevisionComparison { outcome, structure, fixed_entries } =
                    scanner.compare_with_revision(&since, &baseline)?;
                let impact =
                    AnalyzeImpact { since: Some(since.clone()), ..AnalyzeImpact::default() };
                let tests = ListImpactedTests(impact).run(context)?;
                (outcome, Some(RevisionDiff { since, structure, fixed: fixed_entries, tests }))
            }
        };
        let needs_statistics = self.shape || (config.count_rules() == 0 && change.is_none());

        let mut response = ScanResponse {
            findings: outcome.findings,
            rules: config.count_rules(),
            known: outcome.baselined_count,
            ignored: outcome.suppressed_count,
            fixed: baseline.difference(&outcome.updated_baseline),
            skipped: coverage.unchecked.clone(),
            rules_skipped: if coverage.is_sparse() { config.unused.len() } else { 0 },
            shape: if needs_statistics { Some(scanner.compute_statistics()?) } else { None },
            change,
            max_list_length: 0,
        };
        response.max_list_length = response.get_max_list_length();
        fit_list_length(context, self.budget, response, |response| &mut response.max_list_length)
    }
}

impl ScanResponse {
    /// Returns the length of the longest list in the response.
    fn get_max_list_length(&self) -> usize {
        let mut lengths = vec![self.findings.len(), self.fixed.len(), self.skipped.len()];
        if let Some(statistics) = &self.shape {
            lengths.extend([
                statistics.languages.len(),
                statistics.packages.len(),
                statistics.most_depended_on.len(),
                statistics.most_changed.len(),
            ]);
        }
        if let Some(RevisionDiff { structure, fixed, tests, .. }) = &self.change {
            lengths.extend([
                structure.dependencies_added.len(),
                structure.dependencies_removed.len(),
                structure.cycles_added.len(),
                structure.cycles_removed.len(),
                structure.public_symbols.len(),
                tests.tests.len(),
                tests.commands.len(),
                fixed.len(),
            ]);
        }
        lengths.into_iter().fold(0, usize::max)
    }
}
