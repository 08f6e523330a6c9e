//! Parses the output of pytest and unittest, and Python tracebacks.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::lines::{SourceLocation, match_pattern, measure_indent, parse_location, take_section};
use super::{FailureCollector, TestOutcome};
use crate::failures::CheckTool::{Pytest, Python, Unittest};

const PYTEST_TITLE_PREFIXES: [&str; 3] =
    ["ERROR at setup of ", "ERROR at teardown of ", "ERROR collecting "];
const PYTEST_OUTCOMES: [(&str, TestOutcome); 3] = [
    ("PASSED", TestOutcome::Passed),
    ("SKIPPED", TestOutcome::Skipped),
    ("XFAIL", TestOutcome::Skipped),
];

/// The text of an exception, and the stack frame to which the exception is attributed.
struct LocatedException<'a> {
    text: &'a str,
    location: SourceLocation<'a>,
}

/// A `FAILED` or `ERROR` line of pytest's short test summary.
struct PytestSummaryEntry<'a> {
    test: &'a str,
    /// The failure message, which may be empty or truncated with `...`.
    short_message: &'a str,
}

/// The parts of pytest's output that describe failures.
#[derive(Default)]
struct PytestFailures<'a> {
    /// Maps each title to the bodies of its sections, in order.
    sections: FxHashMap<&'a str, VecDeque<&'a [&'a str]>>,
    section_titles: Vec<&'a str>,
    summary_entries: Vec<PytestSummaryEntry<'a>>,
    /// `--tb=line` prints no sections, only a location and a message for each failure, in order.
    one_line_tracebacks: VecDeque<LocatedException<'a>>,
}

pub(super) fn parse_pytest(lines: &[&str], collector: &mut FailureCollector) {
    let mut failures = PytestFailures::default();
    for (index, line) in lines.iter().enumerate() {
        if let Some(title) = parse_section_title(line) {
            let body = take_section(lines, index, is_section_end);
            failures.sections.entry(title).or_default().push_back(body);
            failures.section_titles.push(title);
        } else if let Some(entry) = line.strip_prefix("FAILED ").or(line.strip_prefix("ERROR ")) {
            failures.summary_entries.extend(parse_summary_entry(entry));
        } else if is_pytest_totals_line(line) {
            collector.parse_summary_line(Pytest, line);
        } else if let Some((test, outcome)) = parse_pytest_outcome(line) {
            collector.add_test_outcome(Pytest, &normalize_node_id(test, collector), outcome);
        } else if let Some((prefix, text)) = line.split_once(": ")
            && let Some(location) = parse_location(prefix)
        {
            failures.one_line_tracebacks.push_back(LocatedException { text, location });
        }
    }

    if failures.summary_entries.is_empty() {
        failures.report_sections(collector);
    } else {
        failures.report_summary_entries(collector);
    }
}

impl<'a> PytestFailures<'a> {
    /// Adds a failure for each summary entry, with the details of its section or traceback line.
    fn report_summary_entries(mut self, collector: &mut FailureCollector) {
        for entry in std::mem::take(&mut self.summary_entries) {
            let (file, name) = entry.test.split_once("::").unwrap_or((entry.test, entry.test));
            let mut message = entry.short_message;
            let mut location = SourceLocation::from_path(file);
            if let Some(body) = self.pop_section(&name.replace("::", ".")) {
                message = find_pytest_exception(body, collector).unwrap_or(message);
                location = find_innermost_frame(body, collector).unwrap_or(location);
            } else if let Some(exception) = self.pop_one_line_traceback(entry.short_message) {
                message = exception.text;
                location = exception.location;
            }
            let node_id = normalize_node_id(entry.test, collector);
            collector.add_failure(Pytest, Some(&node_id), message, Some(location));
        }
    }

    /// Adds a failure for each section when the output lacks the summary, for example after `|
    /// head`. The first frame of a section identifies the test's file.
    fn report_sections(mut self, collector: &mut FailureCollector) {
        for title in std::mem::take(&mut self.section_titles) {
            let body = self.pop_section(title).unwrap_or_default();
            let frames = body.iter().filter_map(|line| parse_pytest_frame(line));
            let Some(first_frame) = collector.find_project_frame(frames) else { continue };
            let Some(message) = find_pytest_exception(body, collector) else { continue };

            let (name, parameters) = title.split_at(title.find('[').unwrap_or(title.len()));
            let test = if title.ends_with(".py") {
                title.to_owned()
            } else {
                format!("{}::{}{parameters}", first_frame.path, name.replace('.', "::"))
            };
            let node_id = normalize_node_id(&test, collector);
            let location = find_innermost_frame(body, collector);
            collector.add_failure(Pytest, Some(&node_id), message, location);
        }
    }

    fn pop_section(&mut self, title: &str) -> Option<&'a [&'a str]> {
        self.sections.get_mut(title)?.pop_front()
    }

    /// Removes and returns the next `--tb=line` traceback if its text starts with `short_message`.
    fn pop_one_line_traceback(&mut self, short_message: &str) -> Option<LocatedException<'a>> {
        let prefix = short_message.trim_end_matches("...");
        self.one_line_tracebacks
            .pop_front_if(|exception| !prefix.is_empty() && exception.text.starts_with(prefix))
    }
}

/// Returns the test name in `____ test_total ____` or `____ ERROR at setup of test_total ____`.
fn parse_section_title(line: &str) -> Option<&str> {
    let title = line.strip_prefix('_')?.trim_matches('_').strip_circumfix(' ', ' ')?;
    let title =
        PYTEST_TITLE_PREFIXES.iter().find_map(|prefix| title.strip_prefix(prefix)).unwrap_or(title);
    // `_ _ _ _` separates the frames of one section.
    (!title.starts_with("_ ")).then_some(title)
}

fn is_section_end(line: &str) -> bool {
    parse_section_title(line).is_some() || line.starts_with("===") || line.contains("- Captured ")
}

/// Parses `test.py::name[a - b] - message`.
fn parse_summary_entry(entry: &str) -> Option<PytestSummaryEntry<'_>> {
    let (test, short_message) = entry
        .match_indices(" - ")
        .map(|(start, separator)| (&entry[..start], &entry[start + separator.len()..]))
        .find(|(test, _)| !test.contains('[') || test.ends_with(']'))
        .unwrap_or((entry, ""));
    let file = test.split("::").next()?;
    let is_node_id = !file.contains(' ')
        && (file.ends_with(".py") || file.len() < test.len() && file.contains('.'));
    is_node_id.then_some(PytestSummaryEntry { test, short_message })
}

/// Returns `true` for a `line` such as `=== 1 failed, 2 passed in 0.12s ===`.
fn is_pytest_totals_line(line: &str) -> bool {
    let Some([counts, seconds, _]) = match_pattern(line.trim_matches(['=', ' ']), "{} in {}s{}")
    else {
        return false;
    };
    let is_count =
        |text: &str| text.split_once(' ').is_some_and(|(number, _)| number.parse::<u32>().is_ok());
    seconds.parse::<f64>().is_ok() && (counts == "no tests ran" || counts.split(", ").all(is_count))
}

/// Parses the test and its outcome from a `line` printed by `-v`, `-rA` or pytest-xdist.
fn parse_pytest_outcome(line: &str) -> Option<(&str, TestOutcome)> {
    if !line.contains(".py::") {
        return None;
    }
    PYTEST_OUTCOMES.into_iter().find_map(|(label, outcome)| {
        let (before, after) = line.split_once(label)?;
        let test = if before.contains("::") { before } else { after };
        Some((test.trim(), outcome))
    })
}

/// Returns `node_id` with its path relative to the repository root.
fn normalize_node_id(node_id: &str, collector: &FailureCollector) -> String {
    let (path, suffix) = node_id.split_at(node_id.find("::").unwrap_or(node_id.len()));
    collector.paths.resolve_printed_path(path) + suffix
}

/// Parses `line` as a stack frame in pytest's format or in Python's `--tb=native` format.
fn parse_pytest_frame(line: &str) -> Option<SourceLocation<'_>> {
    let prefix = line.split_once(": ").map_or(line.trim_end_matches(':'), |(prefix, _)| prefix);
    match parse_location(prefix) {
        Some(location) if !location.path.contains(' ') => Some(location),
        _ => parse_traceback_frame(line.trim_start_matches('E')),
    }
}

/// Returns the text of the last exception in the section `body`.
fn find_pytest_exception<'a>(body: &[&'a str], collector: &FailureCollector) -> Option<&'a str> {
    let is_error_line = |line: &str| line == "E" || line.starts_with("E ");
    let error_lines = body
        .chunk_by(|left, right| is_error_line(left) == is_error_line(right))
        .rfind(|block| is_error_line(block[0]))
        .unwrap_or_default();
    // A syntax error block starts with a source excerpt, which has a deeper indentation.
    error_lines
        .iter()
        .map(|line| &line["E".len()..])
        .filter(|line| !line.is_empty())
        .min_by_key(|line| measure_indent(line))
        .or_else(|| Some(parse_last_traceback(body, collector)?.text))
}

/// Returns the innermost frame of the section `body` that is in the project's code.
fn find_innermost_frame<'a>(
    body: &[&'a str],
    collector: &FailureCollector,
) -> Option<SourceLocation<'a>> {
    collector.find_project_frame(body.iter().rev().filter_map(|line| parse_pytest_frame(line)))
}

pub(super) fn parse_unittest(lines: &[&str], collector: &mut FailureCollector) {
    for (index, line) in lines.iter().enumerate() {
        if let Some(test_id) = parse_unittest_failure_heading(line) {
            let body = take_section(lines, index, is_unittest_section_end);
            if let Some(LocatedException { text, location }) = parse_last_traceback(body, collector)
            {
                collector.add_failure(Unittest, Some(&test_id), text, Some(location));
            }
        } else if let Some([total, _, _]) = match_pattern(line, "Ran {} test{} in {}s") {
            let status_line = lines.get(index + 2).copied().unwrap_or_default();
            let skipped_count = parse_unittest_skipped_count(status_line);
            let passed_count = total.parse::<u32>().unwrap_or(0).saturating_sub(skipped_count);
            collector.add_test_count(Unittest, TestOutcome::Passed, passed_count);
            collector.add_test_count(Unittest, TestOutcome::Skipped, skipped_count);
        } else if let Some((description, result)) = line.split_once(" ... ")
            && let Some(test_id) = parse_unittest_id(description)
        {
            let outcome = match result.split(' ').next() {
                Some("ok") => TestOutcome::Passed,
                Some("skipped" | "expected") => TestOutcome::Skipped,
                _ => continue,
            };
            collector.add_test_outcome(Unittest, &test_id, outcome);
        }
    }
}

fn is_unittest_section_end(line: &str) -> bool {
    line.starts_with("======")
        || line.starts_with("Ran ")
        || parse_unittest_failure_heading(line).is_some()
}

/// Sums the counts in a `status_line` such as `OK (skipped=1, expected failures=2)`.
fn parse_unittest_skipped_count(status_line: &str) -> u32 {
    let mut total: u32 = 0;
    for field in status_line.split(['(', ',', ')']) {
        if let Some(("skipped" | "expected failures", count)) = field.trim().split_once('=') {
            total = total.saturating_add(count.parse().unwrap_or(0));
        }
    }
    total
}

/// Returns the test id in a `line` that starts with `FAIL: ` or `ERROR: `.
fn parse_unittest_failure_heading(line: &str) -> Option<String> {
    parse_unittest_id(line.strip_prefix("FAIL: ").or(line.strip_prefix("ERROR: "))?)
}

/// Returns `module.Class.test` for the `description` `test (module.Class.test)`, or for
/// `test (module.Class)` before Python 3.11.
fn parse_unittest_id(description: &str) -> Option<String> {
    let [name, qualifier, _] = match_pattern(description, "{} ({}){}")?;
    // A module that fails to import is reported as a test of the loader.
    if qualifier.starts_with("unittest.loader.") {
        return Some(name.to_owned());
    }
    let class =
        qualifier.strip_suffix(name).and_then(|class| class.strip_suffix('.')).unwrap_or(qualifier);
    (!name.contains(' ') && !class.contains(' ')).then(|| format!("{class}.{name}"))
}

/// Adds the exception of the last traceback in `lines` to `collector`.
pub(super) fn parse_crash(lines: &[&str], collector: &mut FailureCollector) {
    if let Some(LocatedException { text, location }) = parse_last_traceback(lines, collector) {
        let (class, message) = text.split_once(": ").unwrap_or((text, text));
        collector.add_failure(Python, Some(class), message, Some(location));
    }
}

/// Parses `File "path", line 1, in f`.
fn parse_traceback_frame(line: &str) -> Option<SourceLocation<'_>> {
    let [path, rest] = match_pattern(strip_margin(line), "File \"{}\", line {}")?;
    Some(SourceLocation { path, line: rest.split(',').next()?.parse().ok()? })
}

/// Strips the indentation of `line`, including the `|` gutter of an exception group.
fn strip_margin(line: &str) -> &str {
    line.trim_start_matches([' ', '|'])
}

/// Returns the exception of the last traceback in `lines`. The location is the innermost frame in
/// project code, or the innermost frame overall if no frame is in project code.
fn parse_last_traceback<'a>(
    lines: &[&'a str],
    collector: &FailureCollector,
) -> Option<LocatedException<'a>> {
    let last_index = lines.iter().rposition(|line| parse_traceback_frame(line).is_some())?;
    let last_frame = parse_traceback_frame(lines[last_index])?;
    let measure_margin = |line: &str| line.len() - strip_margin(line).len();
    let is_in_stack = |line: &str| measure_margin(line) >= measure_margin(lines[last_index]);

    let exception_line =
        lines[last_index..].iter().find(|line| !line.is_empty() && !is_in_stack(line))?;
    let frames = lines[..=last_index]
        .iter()
        .rev()
        .take_while(|line| is_in_stack(line))
        .filter_map(|line| parse_traceback_frame(line));
    let location = collector.find_project_frame(frames).unwrap_or(last_frame);
    Some(LocatedException { text: strip_margin(exception_line), location })
}
