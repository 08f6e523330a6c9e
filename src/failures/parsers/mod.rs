//! Parsers of tool output. Each parser searches the entire output for its tool's lines,
//! independently of the command that started the tool.

mod compilers;
mod fallback;
mod go;
mod javascript;
mod lines;
mod node;
mod python;
mod rust;

use self::lines::SourceLocation;
use super::paths::PathNormalizer;
use super::{CheckTool, ParsedFailure};
use crate::redact::redact_secrets;
use crate::text::print;

const MAX_MESSAGE_CHARS: usize = 400;
/// The failure limit during parsing. It exceeds the reporting limit, because duplicates are removed
/// later.
const MAX_COLLECTED_FAILURES: usize = 2000;

/// The results that one test runner printed for the tests that did not fail.
#[derive(Debug)]
pub(super) struct TestSummary {
    pub tool: CheckTool,
    pub passed_count: u32,
    /// The number of tests that were skipped, ignored or expected to fail.
    pub skipped_count: u32,
    /// The number of tests that pytest collected and then excluded.
    pub deselected_count: u32,
    /// The tests that the output names individually.
    pub listed_tests: Vec<(String, TestOutcome)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TestOutcome {
    Passed,
    Skipped,
}

/// The message of a failure, and its location if the tool printed one.
#[derive(Default)]
struct FailureCause<'a> {
    message: String,
    location: Option<SourceLocation<'a>>,
}

/// Accumulates the results of all parsers.
pub(super) struct FailureCollector<'a> {
    paths: &'a PathNormalizer,
    pub failures: Vec<ParsedFailure>,
    /// The test summaries, at most one per tool.
    pub test_summaries: Vec<TestSummary>,
}

impl<'a> FailureCollector<'a> {
    pub(super) fn new(paths: &'a PathNormalizer) -> Self {
        Self { paths, failures: Vec::new(), test_summaries: Vec::new() }
    }

    /// Runs the parser of every known tool on `lines`.
    pub(super) fn parse_tool_output(&mut self, lines: &[&str]) {
        compilers::parse_diagnostics(lines, self);
        rust::parse_tests(lines, self);
        python::parse_pytest(lines, self);
        python::parse_unittest(lines, self);
        javascript::parse_tests(lines, self);
        node::parse_tests(lines, self);
        go::parse_tests(lines, self);
    }

    /// Adds a failure for the uncaught exception or panic in `lines`, if any.
    pub(super) fn parse_crash(&mut self, lines: &[&str]) {
        python::parse_crash(lines, self);
        if self.failures.is_empty() {
            rust::parse_crash(lines, self);
        }
    }

    /// Adds one failure for a failed `command` whose output no parser recognizes.
    pub(super) fn add_generic_failure(&mut self, lines: &[&str], command: &str, exit_code: i32) {
        let default_message = format!("exited with code {exit_code}");
        let message = fallback::find_error_line(lines).unwrap_or(&default_message);
        self.add_failure(CheckTool::Other, Some(command), message, None);
    }

    /// Returns the failures, each with its test runner's counts, and the test summaries.
    pub(super) fn into_results(mut self) -> (Vec<ParsedFailure>, Vec<TestSummary>) {
        for failure in &mut self.failures {
            if let Some(summary) =
                self.test_summaries.iter().find(|summary| summary.tool == failure.tool)
            {
                failure.skipped_count = summary.skipped_count;
                failure.deselected_count =
                    (summary.deselected_count > 0).then_some(summary.deselected_count);
            }
        }
        (self.failures, self.test_summaries)
    }

    fn add_failure(
        &mut self,
        tool: CheckTool,
        subject: Option<&str>,
        message: &str,
        location: Option<SourceLocation>,
    ) {
        if self.is_full() {
            return;
        }
        let message =
            if message.trim().is_empty() { "failed".into() } else { self.sanitize_text(message) };
        let path = location.map(|location| self.paths.resolve_printed_path(location.path));
        self.failures.push(ParsedFailure {
            tool,
            subject: subject.map(|subject| self.sanitize_text(subject)),
            message,
            path: path.map(|path| print::sanitize_line(&path).into_owned()),
            line: location.map(|location| location.line).filter(|&line| line > 0),
            skipped_count: 0,
            deselected_count: None,
        });
    }

    /// Returns `text` on one line, with relative paths, redacted and truncated.
    fn sanitize_text(&self, text: &str) -> String {
        let words: Vec<_> = text.split_whitespace().collect();
        let text = self.paths.strip_root(&words.join(" "));
        // Redact again: joining lines can make the name of a secret adjacent to its value.
        print::truncate_chars(&print::sanitize_line(&redact_secrets(&text)), MAX_MESSAGE_CHARS)
            .into_owned()
    }

    fn is_full(&self) -> bool {
        self.failures.len() >= MAX_COLLECTED_FAILURES
    }

    fn get_or_insert_summary(&mut self, tool: CheckTool) -> &mut TestSummary {
        if let Some(index) = self.test_summaries.iter().position(|summary| summary.tool == tool) {
            return &mut self.test_summaries[index];
        }
        self.test_summaries.push_mut(TestSummary {
            tool,
            passed_count: 0,
            skipped_count: 0,
            deselected_count: 0,
            listed_tests: Vec::new(),
        })
    }

    fn add_test_outcome(&mut self, tool: CheckTool, test_id: &str, outcome: TestOutcome) {
        self.get_or_insert_summary(tool).listed_tests.push((test_id.to_owned(), outcome));
    }

    /// Adds `count` tests with `outcome` to the summary of `tool`.
    fn add_test_count(&mut self, tool: CheckTool, outcome: TestOutcome, count: u32) {
        let summary = self.get_or_insert_summary(tool);
        let total = match outcome {
            TestOutcome::Passed => &mut summary.passed_count,
            TestOutcome::Skipped => &mut summary.skipped_count,
        };
        *total = total.saturating_add(count);
    }

    /// Adds the counts in `line`, such as `2 failed, 1 passed, 3 skipped`, to the summary of
    /// `tool`.
    fn parse_summary_line(&mut self, tool: CheckTool, line: &str) {
        let summary = self.get_or_insert_summary(tool);
        let words: Vec<_> = line.split([' ', ',', ';']).collect();
        for [count, label] in words.array_windows() {
            let total = match *label {
                "passed" => &mut summary.passed_count,
                "skipped" | "ignored" | "xfailed" | "todo" | "expected" => {
                    &mut summary.skipped_count
                }
                "deselected" => &mut summary.deselected_count,
                _ => continue,
            };
            *total = total.saturating_add(count.parse().unwrap_or(0));
        }
    }

    /// Returns the first of `frames` that is in the project's own code.
    fn find_project_frame<'f>(
        &self,
        mut frames: impl Iterator<Item = SourceLocation<'f>>,
    ) -> Option<SourceLocation<'f>> {
        frames.find(|frame| self.paths.is_project_path(frame.path))
    }
}
