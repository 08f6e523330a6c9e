//! Builds the report of one run from its command, output and exit code.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::command::{self, CommandStep, StepRole};
use super::output_buffer::OutputBuffer;
use super::parsers::{FailureCollector, TestSummary};
use super::paths::PathNormalizer;
use super::{CheckTool, ParsedFailure};
use crate::redact::{redact_arguments, redact_secrets};

const MAX_REPORTED_FAILURES: usize = 100;
/// The exit code that a shell reports for a command terminated by SIGINT (Ctrl-C).
const SIGINT_EXIT_CODE: i32 = 130;

/// Consumes the output of a command as a stream, in bounded memory.
pub struct OutputParser {
    paths: PathNormalizer,
    output: OutputBuffer,
}

/// The result of one run of a command.
#[derive(Debug)]
pub struct RunReport {
    /// The redacted failures, one for each fingerprint. Empty if the run passed.
    pub failures: Vec<ParsedFailure>,
    /// The steps that passed according to the exit code.
    pub(super) passed_steps: Vec<CommandStep>,
    /// The command, if it exited with 0 and masked no check's exit code.
    pub(super) passed_command: Option<Vec<String>>,
    /// The tools that printed a failure, regardless of the exit code.
    pub(super) failed_tools: Vec<CheckTool>,
    pub(super) test_summaries: Vec<TestSummary>,
    pub(super) paths: PathNormalizer,
}

impl OutputParser {
    /// Creates a parser for a command whose initial working directory is `root`.
    pub fn new(root: &Path) -> Self {
        Self { paths: PathNormalizer::new(root), output: OutputBuffer::default() }
    }

    /// Appends `bytes` to the output. A chunk may end inside a line or a UTF-8 sequence.
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        self.output.push_bytes(bytes);
    }

    /// Parses the buffered output of `command`, which terminated with `exit_code`.
    pub fn into_report(self, command: &[String], exit_code: i32) -> RunReport {
        let _span = tracing::info_span!("parse_failures").entered();
        let command = redact_arguments(command);
        let mut steps = command::parse_steps(&command);
        let paths = self.paths.with_working_dirs(
            command::find_main_directory(&steps),
            steps.iter().map(|step| step.directory.as_str()),
        );
        let text = self.output.into_text();
        let text = redact_secrets(&text);
        let lines: Vec<&str> = text.lines().collect();

        let mut collector = FailureCollector::new(&paths);
        collector.parse_tool_output(&lines);
        let failed_tools = collector.failures.iter().map(|failure| failure.tool).collect();
        collect_unrecognized_failure(&mut collector, &lines, &steps, exit_code);

        let has_passed = exit_code == 0 && !has_masked_exit_code(&steps);
        if has_passed {
            // A Makefile or a package script can also mask the exit code of a test runner.
            let has_wrapper = steps.iter().any(|step| step.role == StepRole::Wrapper);
            collector.failures.retain(|failure| has_wrapper && failure.tool.is_test_runner());
        }
        let (failures, test_summaries) = collector.into_results();
        steps.retain(|step| exit_code == 0 && step.determines_exit_code);

        RunReport {
            failures: deduplicate_failures(failures),
            passed_steps: steps,
            passed_command: has_passed.then_some(command),
            failed_tools,
            test_summaries,
            paths,
        }
    }
}

/// Returns `true` if the command can exit with 0 although one of its checks failed.
fn has_masked_exit_code(steps: &[CommandStep]) -> bool {
    steps.iter().any(|step| step.is_check() && !step.determines_exit_code)
}

/// Adds a crash or a generic failure to `collector` if no tool's parser found a failure.
fn collect_unrecognized_failure(
    collector: &mut FailureCollector,
    lines: &[&str],
    steps: &[CommandStep],
    exit_code: i32,
) {
    // Passing tests also log tracebacks, so a crash counts only in the absence of other failures.
    if !collector.failures.is_empty() {
        return;
    }
    let has_failed = !matches!(exit_code, 0 | SIGINT_EXIT_CODE);
    let is_masked = has_masked_exit_code(steps);
    if has_failed || is_masked && collector.test_summaries.is_empty() {
        collector.parse_crash(lines);
    }

    // In `pytest | grep FAILED`, exit code 1 means that grep found no failure.
    let is_auxiliary_exit_code =
        is_masked && steps.last().is_some_and(|step| step.role == StepRole::Auxiliary);
    if collector.failures.is_empty() && has_failed && !is_auxiliary_exit_code {
        tracing::debug!(exit_code, "no parser recognized the output; recording a generic failure");
        collector.add_generic_failure(lines, &command::summarize_steps(steps), exit_code);
    }
}

/// Keeps the first failure of each fingerprint, up to `MAX_REPORTED_FAILURES`.
fn deduplicate_failures(failures: Vec<ParsedFailure>) -> Vec<ParsedFailure> {
    let mut fingerprints = FxHashSet::default();
    failures
        .into_iter()
        .filter(|failure| fingerprints.insert(failure.compute_fingerprint()))
        .take(MAX_REPORTED_FAILURES)
        .collect()
}
