//! Determines whether a passing run proves that an earlier failure is fixed. An ambiguous run is
//! treated as inconclusive.

use super::CheckTool::{
    self, Cargo, CargoTest, Cc, Clippy, Go, GoTest, Jest, NodeTest, Other, Pytest, Python, Tsc,
    Unittest, Vitest,
};
use super::command::selection::{CheckSelection, ParsedOption};
use super::command::{self, CommandStep, StepRole};
use super::parsers::{TestOutcome, TestSummary};
use super::paths::is_within_directory;
use super::{ParsedFailure, RunReport};
use crate::redact::{PLACEHOLDER, redact_arguments};
use crate::repo_path::RepoPath;

/// Replaces `PLACEHOLDER` in the failing run, so that two redacted values never compare equal.
const FAILING_RUN_PLACEHOLDER: &str = "[redacted-earlier]";

impl RunReport {
    /// Returns `true` if this run passed and covered `failure`, which `failing_command` reported.
    pub fn proves_failure_fixed(
        &self,
        failure: &ParsedFailure,
        failing_command: &[String],
    ) -> bool {
        if self.failed_tools.contains(&failure.tool) {
            return false;
        }
        let replace_placeholder =
            |text: &String| text.replace(PLACEHOLDER, FAILING_RUN_PLACEHOLDER);
        let failing_command: Vec<String> =
            redact_arguments(failing_command).iter().map(replace_placeholder).collect();
        let subject = failure.subject.as_ref().map(replace_placeholder);
        let failure = &ParsedFailure { subject, ..failure.clone() };

        // If only the exit code is known, a successful rerun of the identical command is sufficient
        // proof.
        let is_rerun = self.passed_command.as_ref() == Some(&failing_command);
        if is_rerun && failure.tool == Other && self.test_summaries.is_empty() {
            return true;
        }

        let failing_steps = command::parse_steps(&failing_command);
        let candidates = find_candidate_steps(&failing_steps, failure.tool);
        !candidates.is_empty()
            && candidates.iter().all(|failed_step| self.covers_step(failure, failed_step))
    }

    /// Returns `true` if the run passed, masked no check's exit code, and checked at least one
    /// target.
    pub fn is_conclusive_pass(&self) -> bool {
        let has_checks = self.passed_steps.iter().any(CommandStep::is_check);
        let has_effective_step = self
            .passed_steps
            .iter()
            .filter(|step| step.is_check() || !has_checks)
            .any(|step| !CheckSelection::from_step(step, Other).is_no_op);
        self.passed_command.is_some()
            && self.failures.is_empty()
            && (self.passed_steps.is_empty() || has_effective_step)
            && !self.is_empty_test_run()
    }

    /// Returns `true` if the output lists the test of `failure` as passed.
    pub fn lists_test_as_passed(&self, failure: &ParsedFailure) -> bool {
        let Some(summary) = self.find_test_summary(failure.tool) else { return false };
        summary.listed_tests.iter().any(|(name, outcome)| {
            *outcome == TestOutcome::Passed && failure.subject.as_ref() == Some(name)
        })
    }

    /// Returns `true` if a passed step covers `failure`, assuming that `failed_step` reported it.
    fn covers_step(&self, failure: &ParsedFailure, failed_step: &CommandStep) -> bool {
        self.passed_steps.iter().any(|passed_step| {
            StepComparison::new(self, failure, failed_step, passed_step).covers_failure()
        })
    }

    /// Returns `true` if a test runner ran and no test passed.
    fn is_empty_test_run(&self) -> bool {
        !self.test_summaries.is_empty()
            && self.test_summaries.iter().all(|summary| summary.passed_count == 0)
    }

    fn find_test_summary(&self, tool: CheckTool) -> Option<&TestSummary> {
        self.test_summaries.iter().find(|summary| summary.tool == tool)
    }
}

/// Returns the `steps` that may have printed a failure of `tool`. The output does not identify the
/// originating step.
fn find_candidate_steps(steps: &[CommandStep], tool: CheckTool) -> Vec<&CommandStep> {
    let mut candidates: Vec<_> =
        steps.iter().filter(|step| can_report_tool_failure(step, tool)).collect();
    if candidates.is_empty() {
        candidates.extend(steps.iter().filter(|step| step.role != StepRole::Auxiliary));
    }
    if candidates.is_empty() {
        candidates.extend(steps);
    }
    candidates
}

/// Returns `true` if `step` can print a failure of `tool`.
fn can_report_tool_failure(step: &CommandStep, tool: CheckTool) -> bool {
    match (step.role, tool) {
        (StepRole::Auxiliary, _) => false,
        (StepRole::Wrapper, _) | (_, Other | Python) => true,
        (StepRole::Tool(Clippy | CargoTest), Cargo) | (StepRole::Tool(GoTest), Go) => true,
        (role, _) => role == StepRole::Tool(tool),
    }
}

/// A step with its resolved working directory and its classified arguments.
struct AnalyzedStep<'a> {
    step: &'a CommandStep,
    directory: String,
    selection: CheckSelection<'a>,
}

/// The extent of the code that a compiler command checks. Each level includes the preceding levels.
#[derive(PartialEq, PartialOrd)]
enum CompilationLevel {
    Build,
    Tests,
    Vet,
}

impl<'a> AnalyzedStep<'a> {
    fn new(step: &'a CommandStep, report: &RunReport, tool: CheckTool) -> Self {
        Self {
            step,
            directory: report.paths.resolve_argument("", &step.directory),
            selection: CheckSelection::from_step(step, tool),
        }
    }

    fn get_compilation_level(&self) -> Option<CompilationLevel> {
        match self.step.program.as_str() {
            "cargo check" | "cargo build" | "cargo clippy" | "go build" => {
                Some(CompilationLevel::Build)
            }
            "cargo test" | "cargo nextest run" | "go test" => Some(CompilationLevel::Tests),
            "go vet" => Some(CompilationLevel::Vet),
            _ => None,
        }
    }

    fn is_go_command(&self) -> bool {
        self.step.program.starts_with("go ")
    }

    fn list_cargo_packages(&self) -> Vec<&'a str> {
        let options = self.selection.narrowing.iter();
        options
            .filter(|option| matches!(option.name, "-p" | "--package"))
            .map(|option| option.value)
            .collect()
    }
}

/// Compares a step of the failing run with a step of the passing run.
struct StepComparison<'a> {
    /// The report of the passing run.
    report: &'a RunReport,
    failure: &'a ParsedFailure,
    subject: &'a str,
    failed: AnalyzedStep<'a>,
    passed: AnalyzedStep<'a>,
}

impl<'a> StepComparison<'a> {
    fn new(
        report: &'a RunReport,
        failure: &'a ParsedFailure,
        failed_step: &'a CommandStep,
        passed_step: &'a CommandStep,
    ) -> Self {
        Self {
            report,
            failure,
            subject: failure.subject.as_deref().unwrap_or_default(),
            failed: AnalyzedStep::new(failed_step, report, failure.tool),
            passed: AnalyzedStep::new(passed_step, report, failure.tool),
        }
    }

    /// Returns `true` if the passed step would report the failure if the failure were not fixed.
    fn covers_failure(&self) -> bool {
        if self.passed.selection.is_no_op {
            return false;
        }
        match self.failure.tool {
            tool if tool.is_test_runner() => {
                self.report.find_test_summary(tool).is_some_and(|summary| self.covers_test(summary))
            }
            Python | Other => {
                !self.report.is_empty_test_run()
                    && self.is_same_program()
                    && self.is_superset_selection()
            }
            _ => self.covers_diagnostic(),
        }
    }

    /// Returns `true` if the passed step covers an error of a compiler or linter.
    fn covers_diagnostic(&self) -> bool {
        let failed = &self.failed.selection;
        let passed = &self.passed.selection;
        // Test filters have no effect on what is compiled.
        let is_compile_error = matches!(self.failure.tool, Cargo | Go);
        let has_new_narrowing = passed
            .narrowing
            .difference(&failed.narrowing)
            .any(|option| !matches!(option.name, "--exact" | "--skip"));

        (self.is_same_program() || self.compiles_superset())
            && self.has_same_settings()
            && !has_new_narrowing
            && self.preserves_cargo_scope()
            && (is_compile_error || passed.filters == failed.filters)
            && (self.has_all_targets() || self.targets_failure())
    }

    /// Returns `true` if the failed test ran in the passing run, whose results are `summary`.
    fn covers_test(&self, summary: &TestSummary) -> bool {
        if summary.passed_count == 0
            || self.has_test_outcome(summary, TestOutcome::Skipped)
            || !self.has_same_settings()
        {
            return false;
        }
        let is_listed_as_passed = self.has_test_outcome(summary, TestOutcome::Passed);
        match self.failure.tool {
            // These test ids are fully qualified, so the listed result is conclusive.
            Pytest | Unittest if is_listed_as_passed => return true,
            CargoTest if is_listed_as_passed => {
                return self.is_same_directory() && self.is_same_cargo_package();
            }
            // Cargo lists every test, so an unlisted test did not run.
            CargoTest if !summary.listed_tests.is_empty() => return false,
            _ => {}
        }

        let is_superset = self.is_same_program() && self.is_superset_selection();
        let has_new_skip = summary.skipped_count > 0
            && !(is_superset && summary.skipped_count <= self.failure.skipped_count);
        (is_superset || self.selects_test(is_listed_as_passed))
            && !self.has_new_deselection(summary)
            && (is_listed_as_passed || !has_new_skip || self.is_single_vitest_match(summary))
    }

    /// Returns `true` if the targets, options and filters of the passed step select the test.
    fn selects_test(&self, is_listed_as_passed: bool) -> bool {
        let failed = &self.failed.selection;
        let passed = &self.passed.selection;
        let has_new_narrowing =
            passed.narrowing.difference(&failed.narrowing).any(|option| option.name != "--exact");
        let matches_filters = passed.filters.is_empty()
            || is_listed_as_passed
            || passed.filters.len() == 1
                && passed.filters.iter().any(|filter| self.is_selected_by_filter(filter));

        (self.is_same_program() || self.is_unwrapped_test_runner())
            && !has_new_narrowing
            && (self.has_all_targets() || self.targets_failure())
            && matches_filters
    }

    /// Returns `true` if `summary` has more deselected tests than the failing run, and no name
    /// filter explains the increase. An environment variable, a configuration file or a new marker
    /// can also deselect a test.
    fn has_new_deselection(&self, summary: &TestSummary) -> bool {
        let passed = &self.passed.selection;
        let is_explained_by_filter = !passed.filters.is_empty() && passed.narrowing.is_empty();
        !is_explained_by_filter
            && summary.deselected_count > self.failure.deselected_count.unwrap_or_default()
    }

    /// Returns `true` if a vitest filter names the failed test and exactly one test passed. vitest
    /// reports filtered-out tests only as a skipped count.
    fn is_single_vitest_match(&self, summary: &TestSummary) -> bool {
        let mut filters = self.passed.selection.filters.iter();
        self.failure.tool == Vitest
            && summary.passed_count == 1
            && filters.any(|filter| filter.trim_matches(['^', '$']) == self.get_test_title())
    }

    fn is_same_directory(&self) -> bool {
        self.passed.directory == self.failed.directory
    }

    fn is_same_program(&self) -> bool {
        let runs_tool_directly = self.passed.step.role == StepRole::Tool(self.failure.tool);
        self.passed.step.program == self.failed.step.program
            && (self.is_same_directory() || runs_tool_directly && self.targets_failure())
    }

    /// Returns `true` if the passed step is the test runner that a wrapper such as `npm test` ran.
    /// Linters are excluded, because their errors depend on the wrapper's unknown lint settings.
    fn is_unwrapped_test_runner(&self) -> bool {
        self.failed.step.role == StepRole::Wrapper
            && self.passed.step.role == StepRole::Tool(self.failure.tool)
            && self.is_same_directory()
    }

    /// Returns `true` if the passed step uses the same compiler as the failed step and compiles a
    /// superset of the failed step's code.
    fn compiles_superset(&self) -> bool {
        let Some(failed_level) = self.failed.get_compilation_level() else { return false };
        let Some(passed_level) = self.passed.get_compilation_level() else { return false };
        matches!(self.failure.tool, Cargo | Go)
            && self.is_same_directory()
            && self.passed.is_go_command() == self.failed.is_go_command()
            && passed_level >= failed_level
    }

    fn has_same_settings(&self) -> bool {
        // `cargo test --no-run` still proves that the code compiles.
        let is_relevant = |setting: &&&str| **setting != "--no-run" || self.failure.tool != Cargo;
        let failed_settings = self.failed.selection.settings.iter().filter(is_relevant);
        let passed_settings = self.passed.selection.settings.iter().filter(is_relevant);
        failed_settings.eq(passed_settings)
    }

    /// Returns `true` if the passed step's selection is a superset of the failed step's selection.
    fn is_superset_selection(&self) -> bool {
        let failed = &self.failed.selection;
        let passed = &self.passed.selection;
        self.has_same_settings()
            && self.has_all_targets()
            && self.preserves_cargo_scope()
            && (passed.filters.is_empty() || passed.filters == failed.filters)
            && (passed.narrowing.is_empty() || passed.narrowing == failed.narrowing)
    }

    /// Returns `true` if the passed step omits no package or target kind of the failed step. `-p`,
    /// `--test` and `--example` narrow a Cargo command, but can also select non-default targets.
    fn preserves_cargo_scope(&self) -> bool {
        let failed = &self.failed.selection;
        let passed = &self.passed.selection;
        failed.widening.is_subset(&passed.widening)
            && failed
                .narrowing
                .difference(&passed.narrowing)
                .all(|option| self.implies_cargo_option(option))
    }

    /// Returns `true` if the passed step, which lacks `option`, still includes the targets of
    /// `option`.
    fn implies_cargo_option(&self, option: &ParsedOption) -> bool {
        let widening = &self.passed.selection.widening;
        match option.name {
            "-p" | "--package" => widening.contains("--workspace") || widening.contains("--all"),
            "--test" if self.passed.step.role == StepRole::Tool(CargoTest) => true,
            "--test" | "--example" => widening.contains("--all-targets"),
            _ => true,
        }
    }

    /// Returns `true` if a listed Rust test with the failure's name is in the failure's package.
    fn is_same_cargo_package(&self) -> bool {
        let failed_packages = self.failed.list_cargo_packages();
        let passed_packages = self.passed.list_cargo_packages();
        if passed_packages.is_empty() {
            return true;
        }
        if !failed_packages.is_empty() {
            return failed_packages.iter().all(|package| passed_packages.contains(package));
        }
        let path = self.failure.path.as_deref().unwrap_or_default();
        let package_dir = path.split("src/").next().unwrap_or_default();
        let package_dir = package_dir.split("tests/").next().unwrap_or_default();
        let directory_name = RepoPath::new(package_dir.trim_end_matches('/')).file_name();
        passed_packages.iter().any(|package| package.ends_with(directory_name))
    }

    /// Returns `true` if the passed step's targets include all targets of the failed step.
    fn has_all_targets(&self) -> bool {
        if !self.is_same_directory() {
            return false;
        }
        if self.passed.selection.targets.is_empty() && !self.is_go_failure() {
            return true;
        }
        let passed_targets = self.resolve_targets(&self.passed);
        self.resolve_targets(&self.failed).iter().all(|failed_target| {
            passed_targets.iter().any(|target| self.target_includes_path(target, failed_target))
        })
    }

    /// Returns `true` if a target of the passed step is the failed test, its file, or a directory
    /// that contains the file.
    fn targets_failure(&self) -> bool {
        let location = match self.failure.tool {
            Pytest => self.subject,
            Jest | Vitest => self.subject.split(" > ").next().unwrap_or_default(),
            Unittest => return self.targets_unittest_module(),
            Cargo | Clippy | CargoTest | Tsc | Cc => return false,
            _ => match &self.failure.path {
                Some(path) if self.is_go_failure() => RepoPath::new(path).parent_dir().as_str(),
                Some(path) => path,
                None => return false,
            },
        };

        let targets = &self.passed.selection.targets;
        if !targets.is_empty() || self.is_go_failure() {
            let resolved_targets = self.resolve_targets(&self.passed);
            if resolved_targets.iter().any(|target| self.target_includes_path(target, location)) {
                return true;
            }
        }
        // jest and vitest also accept any substring of a path.
        matches!(self.failure.tool, Jest | Vitest)
            && is_within_directory(location, &self.passed.directory)
            && targets.iter().any(|target| location.contains(target))
    }

    fn targets_unittest_module(&self) -> bool {
        self.is_same_directory()
            && self.passed.selection.targets.iter().any(|target| {
                let path = target.trim_start_matches("./").trim_end_matches(".py");
                has_id_prefix(self.subject, &path.replace('/', "."), &["."])
            })
    }

    /// Returns the targets of `step` relative to the repository root. Returns the step's working
    /// directory if `step` has no targets.
    fn resolve_targets(&self, step: &AnalyzedStep) -> Vec<String> {
        if step.selection.targets.is_empty() {
            return vec![step.directory.clone()];
        }
        let mut resolved = Vec::new();
        for target in &step.selection.targets {
            let (path, test_suffix) = target.split_at(target.find("::").unwrap_or(target.len()));
            resolved.push(self.report.paths.resolve_argument(&step.directory, path) + test_suffix);
        }
        resolved
    }

    /// Returns `true` if checking the path `target` also checks the path `other`.
    fn target_includes_path(&self, target: &str, other: &str) -> bool {
        match target.strip_suffix("...") {
            Some(directory) => is_within_directory(other, directory.trim_end_matches('/')),
            // A Go package is one directory, without its subdirectories.
            None if self.is_go_failure() => target == other,
            None => {
                is_within_directory(other, target) || has_id_prefix(other, target, &["::", "["])
            }
        }
    }

    fn is_go_failure(&self) -> bool {
        matches!(self.failure.tool, Go | GoTest)
    }

    /// Returns the name of the failed test without its file, module or suites.
    fn get_test_title(&self) -> &str {
        let separator = match self.failure.tool {
            Jest | Vitest => " > ",
            Unittest => ".",
            NodeTest | GoTest => return self.subject,
            _ => "::",
        };
        self.subject.rsplit(separator).next().unwrap_or_default()
    }

    /// Returns `true` if `summary` lists the failed test with the outcome `expected`. jest and
    /// vitest list only a suffix of the test id.
    fn has_test_outcome(&self, summary: &TestSummary, expected: TestOutcome) -> bool {
        summary.listed_tests.iter().any(|(name, outcome)| {
            let Some(prefix) = self.subject.strip_suffix(name) else { return false };
            *outcome == expected && (prefix.is_empty() || prefix.ends_with(" > "))
        })
    }

    /// Returns `true` if `filter` is a literal that selects the failed test under substring, regex
    /// and expression matching alike.
    fn is_selected_by_filter(&self, filter: &str) -> bool {
        let literal = filter.trim_start_matches('^').trim_end_matches('$');
        let matches_full_name = matches!(self.failure.tool, Jest | Vitest | NodeTest);
        let is_literal_char =
            |c: char| c.is_alphanumeric() || "_:/".contains(c) || c == ' ' && matches_full_name;
        if !literal.chars().all(is_literal_char) {
            return false;
        }

        let title = self.get_test_title();
        match self.failure.tool {
            GoTest => has_id_prefix(self.subject, literal, &["/"]),
            CargoTest => {
                let is_exact =
                    self.passed.selection.narrowing.iter().any(|option| option.name == "--exact");
                literal == self.subject || literal == title && !is_exact
            }
            _ if literal != filter => false,
            Pytest => has_id_prefix(title, literal, &["["]),
            _ => {
                let full_name = self.subject.replace(" > ", " ");
                literal == title || matches_full_name && full_name.ends_with(&format!(" {literal}"))
            }
        }
    }
}

/// Returns `true` if `id` equals `prefix`, or starts with `prefix` followed by one of `separators`.
fn has_id_prefix(id: &str, prefix: &str, separators: &[&str]) -> bool {
    let Some(rest) = id.strip_prefix(prefix) else { return false };
    rest.is_empty() || separators.iter().any(|separator| rest.starts_with(separator))
}
