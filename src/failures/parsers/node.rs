//! Parses the output of `node --test`, which is TAP on a pipe and the `spec` format on a terminal.
//! A failure has the same title, message and location in both formats.

use super::javascript::{is_stack_frame, parse_stack_frame, strip_duration};
use super::lines::{
    join_message_lines, match_pattern, measure_indent, parse_location, take_section,
};
use super::{FailureCollector, TestOutcome};
use crate::failures::CheckTool::NodeTest;

/// A failed test, parsed from TAP or `spec` output.
struct FailedTest<'a> {
    title: &'a str,
    message: &'a str,
    /// The location of the test's definition, as printed.
    definition: &'a str,
    stack: &'a [&'a str],
}

/// A field of the YAML block under a TAP result.
#[derive(Default)]
struct TapField<'a> {
    inline_value: &'a str,
    /// The lines that are indented under the key.
    block: &'a [&'a str],
}

pub(super) fn parse_tests(lines: &[&str], collector: &mut FailureCollector) {
    for (index, line) in lines.iter().enumerate() {
        let text = line.trim_start();
        if let Some([_, title]) = match_pattern(text, "not ok {} - {}")
            && has_yaml_block(lines, index)
        {
            parse_tap_failure(title, take_yaml_block(lines, index), collector);
        } else if let Some([_, title]) = match_pattern(text, "ok {} - {}")
            && has_yaml_block(lines, index)
        {
            record_test_outcome(title, collector);
        } else if let Some(title) = text.strip_prefix("✔ ").or(text.strip_prefix("﹣ ")) {
            if title.contains("ms)") {
                record_test_outcome(title, collector);
            }
        } else if let Some(title) = line.strip_prefix("✖ ")
            && let Some(previous_line) = lines[..index].last()
            && let Some(definition) = previous_line.strip_prefix("test at ")
        {
            let is_end = |line: &str| !line.is_empty() && !line.starts_with(' ');
            parse_spec_failure(title, definition, take_section(lines, index, is_end), collector);
        } else if let Some(counter) = line.strip_prefix("# ").or(line.strip_prefix("ℹ ")) {
            parse_counter(counter, collector);
        }
    }
}

fn has_yaml_block(lines: &[&str], result_index: usize) -> bool {
    lines.get(result_index + 1).is_some_and(|next| next.trim() == "---")
}

/// Returns the YAML block under the TAP result at `result_index`. A truncated block ends before
/// the next result.
fn take_yaml_block<'a, 'b>(lines: &'a [&'b str], result_index: usize) -> &'a [&'b str] {
    let result_indent = measure_indent(lines[result_index]);
    take_section(lines, result_index, |line| {
        let indent = measure_indent(line);
        if indent <= result_indent {
            return !line.is_empty();
        }
        indent == result_indent + 2 && line.trim() == "..."
    })
}

/// Parses a summary line such as `pass 3`.
fn parse_counter(counter: &str, collector: &mut FailureCollector) {
    let (outcome, count) = match counter.split_once(' ') {
        Some(("pass", count)) => (TestOutcome::Passed, count),
        Some(("skipped" | "todo", count)) => (TestOutcome::Skipped, count),
        _ => return,
    };
    collector.add_test_count(NodeTest, outcome, count.parse().unwrap_or(0));
}

/// Records the test `title` as passed, or as skipped if `title` has a directive after ` # `.
fn record_test_outcome(title: &str, collector: &mut FailureCollector) {
    let (title, outcome) = match title.split_once(" # ") {
        Some((title, _)) => (title, TestOutcome::Skipped),
        None => (title, TestOutcome::Passed),
    };
    collector.add_test_outcome(NodeTest, strip_duration(title), outcome);
}

fn parse_spec_failure(
    title: &str,
    definition: &str,
    body: &[&str],
    collector: &mut FailureCollector,
) {
    let stack_start = body.iter().position(|line| is_stack_frame(line)).unwrap_or(body.len());
    let (message_lines, stack) = body.split_at(stack_start);
    let full_message = join_message_lines(message_lines);
    // TAP prints the error class in a separate field, so the `spec` message omits the class to
    // match.
    let message = match full_message.split_once(": ") {
        Some((class, message)) if class.ends_with("Error") || class.ends_with(']') => message,
        _ => full_message.trim_matches('\''),
    };
    let test = FailedTest { title: strip_duration(title), message, definition, stack };
    report_failure(&test, collector);
}

fn parse_tap_failure(title: &str, yaml: &[&str], collector: &mut FailureCollector) {
    let Some(failure_type) = find_tap_field(yaml, "failureType: ") else { return };
    let Some(error) = find_tap_field(yaml, "error: ") else { return };
    let is_caused_by_other_test =
        matches!(failure_type.inline_value, "subtestsFailed" | "cancelledByParent");
    if is_caused_by_other_test || title.contains(" # TODO") {
        return;
    }
    let message = if error.block.is_empty() {
        error.inline_value.to_owned()
    } else {
        join_message_lines(error.block)
    };
    let test = FailedTest {
        title: &title.replace("\\#", "#"),
        message: &message,
        definition: find_tap_field(yaml, "location: ").unwrap_or_default().inline_value,
        stack: find_tap_field(yaml, "stack: ").unwrap_or_default().block,
    };
    report_failure(&test, collector);
}

fn find_tap_field<'a>(yaml: &'a [&'a str], key: &str) -> Option<TapField<'a>> {
    let index = yaml.iter().position(|line| line.trim_start().starts_with(key))?;
    let key_indent = measure_indent(yaml[index]);
    let is_end = |line: &str| !line.is_empty() && measure_indent(line) <= key_indent;
    Some(TapField {
        inline_value: yaml[index].trim_start()[key.len()..].trim_matches(['\'', '"']),
        block: take_section(yaml, index, is_end),
    })
}

/// Adds a failure for `test` to `collector`. The failure is located in the file that defines the
/// test, because the title does not identify that file.
fn report_failure(test: &FailedTest, collector: &mut FailureCollector) {
    let paths = collector.paths;
    let definition = parse_location(test.definition);
    let test_file = definition.map(|location| paths.resolve_printed_path(location.path));
    let frame = test.stack.iter().filter_map(|line| parse_stack_frame(line)).find(|frame| {
        test_file.as_ref().is_none_or(|file| paths.resolve_printed_path(frame.path) == *file)
    });
    collector.add_failure(NodeTest, Some(test.title), test.message, frame.or(definition));
}
