//! Infers the exit code of a check from its output, for clients that do not report exit codes.

use std::path::Path;

use crate::failures::{CheckTool, OutputParser};
use crate::text::print;

/// The number of final non-empty lines that are searched for a summary.
const SUMMARY_LINE_COUNT: usize = 8;
/// The prefixes with which the supported tools report success.
const SUCCESS_PREFIXES: [&str; 7] = [
    "Finished ",
    "test result: ok",
    "OK",
    "ok ",
    "PASS",
    "Success: no issues",
    "All checks passed",
];

/// Returns 1 if the `output` of `command` indicates failure, 0 if `output` indicates success, and
/// `None` if `output` is inconclusive.
pub fn infer_exit_code(root: &Path, command: &[String], output: &str) -> Option<i32> {
    let mut parser = OutputParser::new(root);
    parser.push_bytes(output.as_bytes());
    let failures = parser.into_report(command, 1).failures;

    // A Python traceback is inconclusive, because passing tests also log tracebacks.
    if failures.iter().any(|failure| !matches!(failure.tool, CheckTool::Other | CheckTool::Python))
    {
        return Some(1);
    }
    if indicates_success(command, output) {
        return Some(0);
    }
    failures.iter().any(|failure| failure.tool == CheckTool::Python).then_some(1)
}

fn indicates_success(command: &[String], output: &str) -> bool {
    let output = print::strip_styles(output);
    let lines = output.lines().map(str::trim).filter(|line| !line.is_empty());
    let summary: Vec<&str> = lines.rev().take(SUMMARY_LINE_COUNT).collect();
    if summary.is_empty() {
        // Compilers and linters print nothing on success, but the output may be redirected.
        return !command.concat().replace("2>&1", "").contains(['>', '|']);
    }
    summary.iter().any(|line| is_success_line(line))
        && !summary.iter().any(|line| is_error_line(line))
}

fn is_success_line(line: &str) -> bool {
    SUCCESS_PREFIXES.iter().any(|prefix| line.starts_with(prefix))
        || line.contains(" passed")
        || line.ends_with("fail 0")
}

fn is_error_line(line: &str) -> bool {
    let line = line.to_lowercase();
    let reports_zero_failures = line.contains(" 0 failed") || line.ends_with("fail 0");
    line.starts_with("error")
        || line.contains(" error")
        || (line.contains("fail") && !reports_zero_failures)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exit_code_is_inferred_only_from_conclusive_output() {
        let cases = [
            ("pytest", "FAILED t.py::test_a - assert 1 == 2\n1 failed, 2 passed in 0.1s", Some(1)),
            ("pytest", "...\n3 passed in 0.1s", Some(0)),
            ("pytest", "sh: pytest: not found", None),
            ("cargo test", "test result: ok. 1 passed; 0 failed; 0 ignored", Some(0)),
            ("cargo build", "   Compiling a v0.1.0\nKilled", None),
            ("tsc", "", Some(0)),
            ("tsc > log", "", None),
        ];
        for (command_line, output, expected) in cases {
            let command = ["sh", "-c", command_line].map(str::to_owned);
            assert_eq!(infer_exit_code(Path::new("/"), &command, output), expected, "{output}");
        }
    }
}
