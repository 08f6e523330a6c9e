//! Parses the default and the verbose output of `go test`.

use rustc_hash::FxHashMap;

use super::lines::{
    SourceLocation, join_message_lines, match_pattern, measure_indent, parse_location, take_section,
};
use super::{FailureCause, FailureCollector, TestOutcome};
use crate::failures::CheckTool::GoTest;

/// The failed tests of one package. `go test` prints the package name after the test results.
#[derive(Default)]
struct PackageTestResults<'a> {
    failed_tests: Vec<&'a str>,
    /// Maps each test to its last logged message, which is the most likely cause of the failure.
    causes: FxHashMap<&'a str, FailureCause<'a>>,
}

pub(super) fn parse_tests(lines: &[&str], collector: &mut FailureCollector) {
    let mut package = PackageTestResults::default();
    let mut current_test = None;
    for (index, line) in lines.iter().enumerate() {
        if let Some([status, test, _]) = match_pattern(line.trim_start(), "--- {}: {} ({}s)") {
            current_test = Some(test);
            match status {
                "FAIL" => package.failed_tests.push(test),
                "PASS" => collector.add_test_outcome(GoTest, test, TestOutcome::Passed),
                _ => {
                    collector.add_test_outcome(GoTest, test, TestOutcome::Skipped);
                    collector.add_test_count(GoTest, TestOutcome::Skipped, 1);
                }
            }
        } else if let Some([_, test]) = match_pattern(line, "=== {} {}") {
            current_test = Some(test.trim());
        } else if let Some([import_path, result]) = match_pattern(line, "ok  \t{}\t{}") {
            let has_run_tests = !result.contains("[no tests to run]");
            collector.add_test_count(GoTest, TestOutcome::Passed, has_run_tests.into());
            std::mem::take(&mut package).report_failures(import_path, collector);
        } else if let Some([import_path, _]) = match_pattern(line, "FAIL\t{}\t{}") {
            std::mem::take(&mut package).report_failures(import_path, collector);
        } else if let Some(test) = current_test
            && let Some(cause) = parse_cause(lines, index, collector)
        {
            package.causes.insert(test, cause);
        }
    }
    package.report_failures("", collector);
}

/// Parses the panic or the test log entry that starts at `lines[index]`.
fn parse_cause<'a>(
    lines: &[&'a str],
    index: usize,
    collector: &FailureCollector,
) -> Option<FailureCause<'a>> {
    let line = lines[index];
    if line.starts_with("panic: ") {
        let is_end = |line: &str| line.starts_with("FAIL") || line.starts_with("panic: ");
        let stack = take_section(lines, index, is_end);
        let frames = stack.iter().filter_map(|line| parse_stack_frame(line));
        let message = line.split(" [recovered").next()?.to_owned();
        return Some(FailureCause { message, location: collector.find_project_frame(frames) });
    }

    let entry = line.strip_prefix("    ")?.trim_start();
    let (prefix, first_line) = match entry.split_once(": ") {
        Some(parts) => parts,
        None => (entry.strip_suffix(':')?, ""),
    };
    let location = parse_location(prefix)?;
    if !location.path.ends_with(".go") || location.path.contains(['\t', ' ']) {
        return None;
    }
    let continuation =
        take_section(lines, index, |next| measure_indent(next) <= measure_indent(line));
    let message = format!("{first_line} {}", join_message_lines(continuation));
    Some(FailureCause { message, location: Some(location) })
}

fn parse_stack_frame(line: &str) -> Option<SourceLocation<'_>> {
    parse_location(line.strip_prefix('\t')?.split(" +0x").next()?)
}

impl PackageTestResults<'_> {
    /// Adds the failed tests of the package `import_path` to `collector`.
    fn report_failures(mut self, import_path: &str, collector: &mut FailureCollector) {
        for (index, test) in self.failed_tests.iter().enumerate() {
            let FailureCause { message, location } = self.causes.remove(test).unwrap_or_default();
            let next_test = self.failed_tests.get(index + 1).copied().unwrap_or_default();
            let has_failed_subtest =
                next_test.strip_prefix(test).is_some_and(|suffix| suffix.starts_with('/'));
            // A test that fails only through a subtest is not a separate failure.
            if collector.is_full() || message.is_empty() && has_failed_subtest {
                continue;
            }
            let Some(location) = location else {
                collector.add_failure(GoTest, Some(test), &message, None);
                continue;
            };
            let path = collector.paths.find_package_file(import_path, location.path);
            let location = SourceLocation { path: &path, line: location.line };
            collector.add_failure(GoTest, Some(test), &message, Some(location));
        }
    }
}
