//! Parses the output of `cargo test` and nextest, and Rust panic messages.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::{join_message_lines, match_pattern, parse_location, take_section};
use super::{FailureCause, FailureCollector, MAX_COLLECTED_FAILURES, TestOutcome};
use crate::failures::CheckTool::{self, CargoTest};

/// The pattern of a panic line, which captures the thread name, optional thread id and location.
const PANIC_PATTERN: &str = "thread '{}'{} panicked at {}:";

/// The failed tests of one test binary, or of an entire nextest run.
#[derive(Default)]
struct TestBinaryResults<'a> {
    failed_tests: Vec<&'a str>,
    /// Maps each test name to the index of the line that precedes the test's captured output.
    output_indices: FxHashMap<&'a str, usize>,
    /// Maps each thread to the index of the line that reports its panic.
    panic_indices: FxHashMap<&'a str, usize>,
    /// The tests that passed on a nextest retry.
    flaky_tests: FxHashSet<&'a str>,
}

/// A status line in nextest output, such as `FAIL [ 0.008s] (2/4) shop tests::adds`.
struct NextestLine<'a> {
    status: &'a str,
    /// The test name, or the counts if `status` is `Summary`.
    detail: &'a str,
}

pub(super) fn parse_tests(lines: &[&str], collector: &mut FailureCollector) {
    let mut results = TestBinaryResults::default();
    for (index, line) in lines.iter().enumerate() {
        if let Some(summary) = line.strip_prefix("test result: ") {
            collector.parse_summary_line(CargoTest, summary);
            std::mem::take(&mut results).report_failures(lines, collector);
        } else if let Some([test, result]) = match_pattern(line, "test {} ... {}") {
            results.record_libtest_result(test, result, collector);
        } else if let Some([test]) = match_pattern(line, "---- {} stdout ----") {
            results.output_indices.insert(test, index);
            results.failed_tests.push(test);
        } else if *line == "failures:" {
            let tests = take_section(lines, index, |line| !line.starts_with("    "));
            results.failed_tests.extend(tests.iter().map(|test| test.trim()));
        } else if let Some([thread, _, _]) = match_pattern(line.trim_start(), PANIC_PATTERN) {
            results.panic_indices.insert(thread, index);
        } else if let Some(nextest_line) = parse_nextest_line(line) {
            results.record_nextest_result(nextest_line, index, collector);
        }
    }
    results.report_failures(lines, collector);
}

impl<'a> TestBinaryResults<'a> {
    fn record_libtest_result(
        &mut self,
        test: &'a str,
        result: &str,
        collector: &mut FailureCollector,
    ) {
        let test = test.trim_end_matches(" - should panic");
        let test_id = strip_doctest_line(test);
        match result.split(',').next() {
            Some("ok") => collector.add_test_outcome(CargoTest, test_id, TestOutcome::Passed),
            Some("ignored") => collector.add_test_outcome(CargoTest, test_id, TestOutcome::Skipped),
            Some("FAILED") => self.failed_tests.push(test),
            _ => {}
        }
    }

    fn record_nextest_result(
        &mut self,
        NextestLine { status, detail }: NextestLine<'a>,
        line_index: usize,
        collector: &mut FailureCollector,
    ) {
        match status.rsplit(' ').next().unwrap_or_default() {
            "PASS" if status.starts_with("TRY ") => {
                self.flaky_tests.insert(detail);
            }
            "Summary" => collector.parse_summary_line(CargoTest, detail),
            "PASS" | "LEAK" => collector.add_test_outcome(CargoTest, detail, TestOutcome::Passed),
            "SKIP" => collector.add_test_outcome(CargoTest, detail, TestOutcome::Skipped),
            word if matches!(word, "FAIL" | "TIMEOUT" | "ABORT") || word.starts_with("SIG") => {
                self.output_indices.entry(detail).or_insert(line_index);
                self.failed_tests.push(detail);
            }
            _ => {}
        }
    }

    /// Adds each failed test to `collector` once, except for flaky tests.
    fn report_failures(mut self, lines: &[&str], collector: &mut FailureCollector) {
        let mut excluded_tests = std::mem::take(&mut self.flaky_tests);
        let tests = self.failed_tests.iter().filter(|&&test| excluded_tests.insert(test));
        for test in tests.take(MAX_COLLECTED_FAILURES) {
            let cause = self.find_cause(test, lines).unwrap_or_default();
            let test_id = strip_doctest_line(test);
            collector.add_failure(CargoTest, Some(test_id), &cause.message, cause.location);
        }
    }

    /// Returns the failure cause of `test`, in order of preference: the last panic in the test's
    /// output, the panic of the test's thread, or another error in the test's output.
    fn find_cause<'l>(&self, test: &str, lines: &[&'l str]) -> Option<FailureCause<'l>> {
        let is_end = |line: &str| {
            line.starts_with("---- ") || line == "failures:" || parse_nextest_line(line).is_some()
        };
        let output = match self.output_indices.get(test) {
            Some(&index) => take_section(lines, index, is_end),
            None => &[],
        };
        (0..output.len())
            .rev()
            .find_map(|index| parse_panic(output, index))
            .or_else(|| parse_panic(lines, *self.panic_indices.get(test)?))
            .or_else(|| output.iter().find_map(|line| parse_non_panic_cause(line.trim())))
    }
}

/// Adds the first panic in `lines` to `collector`.
pub(super) fn parse_crash(lines: &[&str], collector: &mut FailureCollector) {
    if let Some(cause) = (0..lines.len()).find_map(|index| parse_panic(lines, index)) {
        collector.add_failure(CheckTool::Other, Some("panic"), &cause.message, cause.location);
    }
}

/// Parses the panic message that starts at `lines[index]`.
fn parse_panic<'a>(lines: &[&'a str], index: usize) -> Option<FailureCause<'a>> {
    let [_, _, location] = match_pattern(lines[index].trim_start(), PANIC_PATTERN)?;
    let message = join_message_lines(take_section(lines, index, is_panic_message_end));
    Some(FailureCause { message, location: parse_location(location) })
}

fn is_panic_message_end(line: &str) -> bool {
    let line = line.trim_start();
    line.is_empty()
        || ["note: ", "stack backtrace:", "test "].iter().any(|prefix| line.starts_with(prefix))
}

/// Parses `line` as the cause of a test that failed without a panic.
fn parse_non_panic_cause(line: &str) -> Option<FailureCause<'_>> {
    if let Some([expectation, location]) = match_pattern(line, "note: test did not {} at {}") {
        let message = format!("test did not {expectation}");
        return Some(FailureCause { message, location: parse_location(location) });
    }
    let is_error =
        ["Error: ", "error", "fatal runtime error"].iter().any(|prefix| line.starts_with(prefix));
    is_error.then(|| FailureCause { message: line.to_owned(), location: None })
}

fn parse_nextest_line(line: &str) -> Option<NextestLine<'_>> {
    let [status, _, rest] = match_pattern(line, " {} [{}] {}")?;
    let status = status.trim_start();
    let detail = if status == "Summary" { rest } else { rest.rsplit(' ').next()? };
    Some(NextestLine { status, detail })
}

/// Returns `test` without a doctest's `(line 3)`, which changes when the file is edited.
fn strip_doctest_line(test: &str) -> &str {
    test.split_once(" (line ").map_or(test, |(name, _)| name)
}
