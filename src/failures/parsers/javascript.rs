//! Parses the output of jest and vitest. A test id is the file, the suites and the title, joined
//! with ` > `.

use super::lines::{SourceLocation, join_message_lines, parse_location, take_section};
use super::{FailureCollector, TestOutcome};
use crate::failures::CheckTool::{Jest, Vitest};

pub(super) fn parse_tests(lines: &[&str], collector: &mut FailureCollector) {
    let mut current_file = None;
    // Both runners list tests with the same markers. Only the summary line identifies the runner.
    let mut pending_outcomes = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let (marker, rest) = line.trim_start().split_once(' ').unwrap_or_default();
        let rest = rest.trim_start();
        match marker {
            "FAIL" | "●" if collector.is_full() => {}
            "FAIL" if rest.contains(" > ") || rest.ends_with(" ]") => {
                parse_vitest_failure(lines, index, rest, collector);
            }
            "FAIL" | "PASS" => current_file = strip_duration(rest).rsplit(' ').next(),
            "●" => parse_jest_failure(lines, index, current_file, rest, collector),
            "✓" | "√" => pending_outcomes.push((strip_duration(rest), TestOutcome::Passed)),
            "○" | "↓" => {
                pending_outcomes.push((rest.trim_start_matches("skipped "), TestOutcome::Skipped));
            }
            // The summary line ends in `(3)` for vitest, and in `3 total` for jest.
            "Tests:" | "Tests" if rest.ends_with([')', 'l']) => {
                let tool = if marker == "Tests" { Vitest } else { Jest };
                collector.parse_summary_line(tool, rest);
                for (test, outcome) in pending_outcomes.drain(..) {
                    collector.add_test_outcome(tool, test, outcome);
                }
            }
            _ => {}
        }
    }
}

/// Parses the section at `lines[index]`, which reports the test `title` of `file`.
fn parse_jest_failure(
    lines: &[&str],
    index: usize,
    file: Option<&str>,
    title: &str,
    collector: &mut FailureCollector,
) {
    if title == "Console" || !lines[index].starts_with("  ●") {
        return;
    }
    let body = take_section(lines, index, |line| !line.is_empty() && !line.starts_with("    "));
    let message = join_message_lines(
        body.iter().take_while(|line| !is_stack_frame(line) && !is_source_excerpt(line)),
    );
    let stack = body.iter().filter(|line| is_stack_frame(line));
    let frame = collector.find_project_frame(stack.filter_map(|line| parse_stack_frame(line)));
    let Some(file) = file.or(frame.map(|frame| frame.path)) else { return };

    let mut test_id = collector.paths.resolve_printed_path(file);
    if title != "Test suite failed to run" {
        test_id = format!("{test_id} > {}", title.replace(" › ", " > "));
    }
    let location = frame.unwrap_or(SourceLocation::from_path(file));
    collector.add_failure(Jest, Some(&test_id), &message, Some(location));
}

/// Returns `true` for a numbered source line, such as `> 12 | expect(a)`.
fn is_source_excerpt(line: &str) -> bool {
    let Some((gutter, _)) = line.split_once(" |") else { return false };
    gutter.trim_start_matches([' ', '>']).parse::<u32>().is_ok()
}

/// Parses the vitest failure section at `lines[index]`. `heading` is the text after `FAIL`.
fn parse_vitest_failure(
    lines: &[&str],
    index: usize,
    heading: &str,
    collector: &mut FailureCollector,
) {
    let file_end = heading.find(" > ").or(heading.find(" [ ")).unwrap_or(heading.len());
    let (prefix, suffix) = heading.split_at(file_end);
    // A project name may precede the file.
    let file = prefix.rsplit(' ').next().unwrap_or_default();
    let mut test_id = collector.paths.resolve_printed_path(file);
    if suffix.starts_with(" > ") {
        test_id.push_str(suffix);
    }

    let body = take_section(lines, index, |line| line.starts_with('⎯'));
    // Tests with an identical error share one message, which follows the last test's heading.
    let message = body.iter().find(|line| !line.is_empty() && !line.starts_with(" FAIL "));
    let stack = body.iter().filter(|line| line.starts_with(" ❯ "));
    let frame = collector.find_project_frame(stack.filter_map(|line| parse_stack_frame(line)));
    let location = frame.unwrap_or(SourceLocation::from_path(file));
    collector.add_failure(Vitest, Some(&test_id), message.unwrap_or(&""), Some(location));
}

/// Returns `true` if `line` is a frame of a V8 stack trace.
pub(super) fn is_stack_frame(line: &str) -> bool {
    line.trim_start().starts_with("at ")
}

/// Parses the location in `at f (file:1:2)`, `at file:1:2` or `❯ f file:1:2`.
pub(super) fn parse_stack_frame(line: &str) -> Option<SourceLocation<'_>> {
    let line = line.trim().trim_end_matches(" {");
    match line.strip_suffix(')') {
        Some(call) => parse_location(call.split_once(" (")?.1),
        None => parse_location(line.rsplit(' ').next()?),
    }
}

/// Returns `title` without a trailing duration, such as `(3 ms)` or `3ms`.
pub(super) fn strip_duration(title: &str) -> &str {
    let separator = if title.ends_with(')') { " (" } else { " " };
    let Some((stripped, suffix)) = title.rsplit_once(separator) else { return title };
    let unit = suffix.trim_start_matches(|c: char| c.is_ascii_digit() || ". ".contains(c));
    let is_duration = unit.len() < suffix.len() && matches!(unit.trim_end_matches(')'), "ms" | "s");
    if is_duration { stripped } else { title }
}
