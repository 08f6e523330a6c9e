//! Checks the structure of a [`Snapshot`] against the configured rules. Independent of the state
//! store and of output formats.

mod baseline;
mod boundaries;
mod chains;
mod coverage;
mod cycles;
mod dependencies;
mod external_usage;
mod feedback_arc_set;
mod file_rules;
mod finding;
mod groups;
mod selection;
mod statistics;
mod structure_diff;
mod suggest;
mod suppressions;
mod todos;
mod unused;

use rustc_hash::FxHashSet;

pub use self::baseline::ScanBaseline;
pub use self::coverage::{ScanCoverage, UncheckedPath, UncheckedReason};
use self::dependencies::FileDependencies;
pub use self::finding::{ImportStep, RuleKind, ScanFinding};
pub use self::statistics::{CodeSize, RankedFileCount, RepositoryStatistics};
pub use self::structure_diff::{PublicSymbolChange, RevisionComparison, StructureChange};
use self::suppressions::SuppressionIndex;
pub use self::todos::{TodoCommentInfo, list_todo_comments};
use crate::error::Result;
use crate::index::{BaseSnapshot, IndexField, Snapshot};
use crate::repo_path::RepoPath;
use crate::resolve::FileId;
use crate::text::words;
use crate::workspace::scan_config::{CyclesConfig, PathRuleConfig, ScanConfig, Severity};

/// Applies rules to one version of the code.
pub struct RuleScanner<'a> {
    snapshot: &'a Snapshot,
    /// The base version that owns `snapshot`; `None` if `snapshot` is the working tree.
    base: Option<&'a BaseSnapshot>,
    config: &'a ScanConfig,
    coverage: &'a ScanCoverage,
    dependencies: FileDependencies,
    suppressions: SuppressionIndex,
}

/// The result of applying all rules.
pub struct ScanOutcome {
    /// The findings to report, sorted by severity and then by location.
    pub findings: Vec<ScanFinding>,
    /// The number of findings that the baseline accepts.
    pub baselined_count: usize,
    /// The number of findings that comments suppress.
    pub suppressed_count: usize,
    /// The entries of all unsuppressed findings, and the old entries that could not be verified.
    pub updated_baseline: ScanBaseline,
}

impl<'a> RuleScanner<'a> {
    /// Creates a scanner for the working tree.
    pub fn new(snapshot: &'a Snapshot, config: &'a ScanConfig, coverage: &'a ScanCoverage) -> Self {
        Self::from_parts(snapshot, None, config, coverage)
    }

    /// Creates a scanner that applies the current `config` to the earlier version `base`. A pattern
    /// that matches no file in `base` is not an error.
    fn for_base(
        base: &'a BaseSnapshot,
        config: &'a ScanConfig,
        coverage: &'a ScanCoverage,
    ) -> Self {
        Self::from_parts(&base.snapshot, Some(base), config, coverage)
    }

    fn from_parts(
        snapshot: &'a Snapshot,
        base: Option<&'a BaseSnapshot>,
        config: &'a ScanConfig,
        coverage: &'a ScanCoverage,
    ) -> Self {
        let dependencies = FileDependencies::new(snapshot);
        let suppressions = SuppressionIndex::default();
        let mut scanner = Self { snapshot, base, config, coverage, dependencies, suppressions };
        scanner.suppressions = SuppressionIndex::new(snapshot, |file| scanner.read_text(file));
        scanner
    }

    /// Applies all rules, and drops the findings that are suppressed or that `baseline` accepts.
    pub fn run_rules(&self, baseline: &ScanBaseline) -> Result<ScanOutcome> {
        let _span = tracing::info_span!("scan_rules").entered();
        let mut findings = self.collect_findings(baseline)?;
        findings.retain(|finding| {
            finding.level != Severity::Off
                && !self.coverage.is_external(RepoPath::new(&finding.path))
        });

        let suppressed_count =
            findings.extract_if(.., |finding| self.suppressions.apply_to_finding(finding)).count();
        let updated_baseline = ScanBaseline::from_findings(&findings)
            .union(&baseline.select_unverifiable_entries(self.coverage));
        let baselined_count = findings
            .extract_if(.., |finding| {
                finding.baseline_entries.iter().all(|entry| baseline.contains(entry))
            })
            .count();

        findings.sort_by(|a, b| (&a.path, a.line, a.rule).cmp(&(&b.path, b.line, b.rule)));
        self.attach_source_lines(&mut findings);
        findings.sort_by_key(|finding| finding.level);
        Ok(ScanOutcome { findings, baselined_count, suppressed_count, updated_baseline })
    }

    /// Returns the findings of all configured rules and of the default rules.
    ///
    /// Broken imports and syntax errors are warnings by default. Cycles are warnings if the
    /// configuration has no rules.
    fn collect_findings(&self, baseline: &ScanBaseline) -> Result<Vec<ScanFinding>> {
        let config = self.config;
        let mut findings = Vec::new();
        for rule in config.layers.iter() {
            findings.extend(self.check_layers(rule)?);
        }
        for rule in config.forbidden.iter() {
            findings.extend(self.check_forbidden_dependencies(rule)?);
        }
        for rule in config.allowed.iter() {
            findings.extend(self.check_allowed_dependencies(rule)?);
        }
        for rule in config.independent.iter() {
            findings.extend(self.check_independent_modules(rule)?);
        }
        for rule in config.private.iter() {
            findings.extend(self.check_private_imports(rule)?);
        }

        let default_cycles = CyclesConfig { level: Severity::Warning, ..CyclesConfig::default() };
        let default_cycles = (config.count_rules() == 0).then_some(&default_cycles);
        for rule in config.cycles.iter().chain(default_cycles) {
            findings.extend(self.check_cycles(rule, baseline)?);
        }
        for rule in config.test_imports.iter() {
            findings.extend(self.check_test_imports(rule)?);
        }
        // A file that the sparse checkout omits may use any definition, so unused code cannot be
        // detected.
        if !self.coverage.is_sparse() {
            for rule in config.unused.iter() {
                findings.extend(self.check_unused_code(rule)?);
            }
        }
        for rule in config.limits.iter() {
            findings.extend(self.check_limits(rule)?);
        }

        let default_rule = PathRuleConfig { level: Severity::Warning, ..PathRuleConfig::default() };
        for rule in select_rules_or_default(&config.broken_imports, &default_rule) {
            findings.extend(self.check_broken_imports(rule)?);
        }
        for rule in select_rules_or_default(&config.syntax_errors, &default_rule) {
            findings.extend(self.check_syntax_errors(rule)?);
        }
        Ok(findings)
    }

    /// Attaches the source line to each of `findings`, which are sorted by path so that each file
    /// is read once.
    fn attach_source_lines(&self, findings: &mut [ScanFinding]) {
        for file_findings in findings.chunk_by_mut(|a, b| a.file == b.file) {
            let text = self.read_text(file_findings[0].file);
            let lines: Vec<&str> = text.lines().collect();
            for finding in file_findings {
                finding.attach_source_line(&lines);
            }
        }
    }

    fn is_working_tree(&self) -> bool {
        self.base.is_none()
    }

    /// Returns the text of `file` in the scanned version.
    fn read_text(&self, file: FileId) -> String {
        match self.base {
            Some(base) => base.read_text(file),
            None => self.snapshot.read_text(file),
        }
    }
}

/// Returns `configured_rules`, or only `default_rule` if `configured_rules` is empty.
fn select_rules_or_default<'r, R>(configured_rules: &'r [R], default_rule: &'r R) -> &'r [R] {
    if configured_rules.is_empty() { std::slice::from_ref(default_rule) } else { configured_rules }
}

/// Returns the files whose text may contain `word`, sorted. Index terms are case-folded and
/// stemmed, so the result can contain false positives.
fn find_files_with_term(snapshot: &Snapshot, word: &str) -> Vec<FileId> {
    let mut files = FxHashSet::default();
    snapshot.for_each_posting(IndexField::Body, &words::normalize_term(word), |posting| {
        files.insert(posting.symbol.file);
    });
    let mut files = Vec::from_iter(files);
    files.sort_unstable();
    files
}
