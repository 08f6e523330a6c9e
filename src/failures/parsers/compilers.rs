//! Parses the diagnostics of compilers and linters: rustc, Clippy, Ruff, mypy, tsc, ESLint, Go,
//! GCC and Clang.

use super::FailureCollector;
use super::lines::{SourceLocation, match_pattern, parse_location, take_section};
use crate::failures::CheckTool;
use crate::failures::command::is_word_in_list;

/// The minimum digit count in a Ruff rule code such as `F401`.
const MIN_RUFF_CODE_DIGITS: usize = 3;

/// A diagnostic without its location.
struct DiagnosticText<'a> {
    code: Option<&'a str>,
    message: &'a str,
}

/// The format of a tool that prints `LOCATION: text`.
struct DiagnosticLineFormat {
    tool: CheckTool,
    /// The space-separated extensions of the files that the tool checks.
    extensions: &'static str,
    parse_text: fn(&str) -> Option<DiagnosticText<'_>>,
}

const LINE_FORMATS: [DiagnosticLineFormat; 5] = [
    DiagnosticLineFormat {
        tool: CheckTool::Mypy,
        extensions: "py pyi",
        parse_text: parse_mypy_text,
    },
    DiagnosticLineFormat {
        tool: CheckTool::Ruff,
        extensions: "py pyi ipynb",
        parse_text: parse_ruff_text,
    },
    DiagnosticLineFormat { tool: CheckTool::Cargo, extensions: "rs", parse_text: parse_rustc_text },
    DiagnosticLineFormat {
        tool: CheckTool::Go,
        extensions: "go",
        parse_text: |message| Some(DiagnosticText { code: None, message }),
    },
    DiagnosticLineFormat {
        tool: CheckTool::Cc,
        extensions: "c h cc cpp cxx hh hpp hxx m mm cu inc",
        parse_text: parse_cc_text,
    },
];

pub(super) fn parse_diagnostics(lines: &[&str], collector: &mut FailureCollector) {
    // ESLint prints a file path, followed by that file's errors on indented lines.
    let mut last_unindented_line = "";
    for (index, line) in lines.iter().enumerate() {
        if let Some(location) = line.trim_start().strip_prefix("--> ").and_then(parse_location) {
            parse_annotated_diagnostic(lines, index, location, collector);
        } else if !line.starts_with(' ') {
            last_unindented_line = line;
            parse_single_line_diagnostic(line, collector);
        } else if !last_unindented_line.is_empty()
            && let Some((line_number, text)) = parse_eslint_line(line)
        {
            let location = SourceLocation { path: last_unindented_line, line: line_number };
            collector.add_failure(CheckTool::Eslint, text.code, text.message, Some(location));
        }
    }
}

fn parse_single_line_diagnostic(line: &str, collector: &mut FailureCollector) {
    let Some((prefix, text)) = line.trim_start_matches("vet: ").split_once(": ") else { return };
    let mut add_tsc_error = |number: &str, message: &str, location: Option<SourceLocation>| {
        collector.add_failure(CheckTool::Tsc, Some(&format!("TS{number}")), message, location);
    };
    if let Some((location, number)) = prefix.split_once(" - error TS") {
        add_tsc_error(number, text, parse_location(location));
    } else if let Some([number, message]) = match_pattern(text, "error TS{}: {}") {
        if let Some(location) = parse_tsc_location(prefix) {
            add_tsc_error(number, message, Some(location));
        }
    } else if let Some(number) = prefix.strip_prefix("error TS") {
        add_tsc_error(number, text, None);
    } else if let Some(start) =
        text.find("undefined reference to ").or(text.find("undefined symbol: "))
    {
        collector.add_failure(CheckTool::Cc, None, &text[start..], None);
    } else {
        parse_located_diagnostic(prefix, text, collector);
    }
}

/// Parses `path(line,column)`.
fn parse_tsc_location(text: &str) -> Option<SourceLocation<'_>> {
    let (path, position) = text.rsplit_once('(')?;
    Some(SourceLocation { path, line: position.split(',').next()?.parse().ok()? })
}

/// Parses the line `prefix: text` with the first matching entry of `LINE_FORMATS`.
fn parse_located_diagnostic(prefix: &str, text: &str, collector: &mut FailureCollector) {
    let Some(location) = parse_location(prefix) else { return };
    let extension = location.path.rsplit('.').next().unwrap_or_default();
    for format in LINE_FORMATS.iter().filter(|format| is_word_in_list(extension, format.extensions))
    {
        let Some(DiagnosticText { code, message }) = (format.parse_text)(text) else { continue };
        // Go's logger prints `2025/01/02 10:00:00 main.go:12: text`.
        let is_go_log_line = format.tool == CheckTool::Go
            && (prefix.contains(' ') || prefix.matches(':').count() <= 1);
        if !is_go_log_line {
            collector.add_failure(format.tool, code, message, Some(location));
        }
        return;
    }
}

fn parse_mypy_text(text: &str) -> Option<DiagnosticText<'_>> {
    Some(split_trailing_code(text.strip_prefix("error: ")?, "  ["))
}

fn parse_cc_text(text: &str) -> Option<DiagnosticText<'_>> {
    let message = text.trim_start_matches("fatal ").strip_prefix("error: ")?;
    let diagnostic = split_trailing_code(message, " [");
    let has_warning_flag = diagnostic.code.is_some_and(|code| code.starts_with('-'));
    Some(if has_warning_flag { diagnostic } else { DiagnosticText { code: None, message } })
}

/// Splits `text` into a message and an optional code between the last `opening` and the final `]`.
fn split_trailing_code<'a>(text: &'a str, opening: &str) -> DiagnosticText<'a> {
    match text.strip_suffix(']').and_then(|text| text.rsplit_once(opening)) {
        Some((message, code)) => DiagnosticText { code: Some(code), message },
        None => DiagnosticText { code: None, message: text },
    }
}

fn parse_ruff_text(text: &str) -> Option<DiagnosticText<'_>> {
    let (code, message) = text.split_once(' ')?;
    let number = code.trim_start_matches(|c: char| c.is_ascii_uppercase());
    let is_rule_code = number.len() < code.len()
        && number.len() >= MIN_RUFF_CODE_DIGITS
        && number.parse::<u16>().is_ok();
    if !is_rule_code && !matches!(code, "invalid-syntax:" | "unformatted:") {
        return None;
    }
    let code = Some(code.trim_end_matches(':'));
    Some(DiagnosticText { code, message: message.trim_start_matches("[*] ") })
}

fn parse_rustc_text(text: &str) -> Option<DiagnosticText<'_>> {
    match match_pattern(text, "error[{}]: {}") {
        Some([code, message]) => Some(DiagnosticText { code: Some(code), message }),
        None => Some(DiagnosticText { code: None, message: text.strip_prefix("error: ")? }),
    }
}

/// Parses a diagnostic of rustc, Clippy or Ruff. `lines[index]` is the `--> location` line, which
/// follows the message and precedes the source excerpt.
fn parse_annotated_diagnostic(
    lines: &[&str],
    index: usize,
    location: SourceLocation,
    collector: &mut FailureCollector,
) {
    let Some(heading) = lines[..index].last() else { return };
    if let Some(DiagnosticText { code, message }) = parse_ruff_text(heading) {
        collector.add_failure(CheckTool::Ruff, code, message, Some(location));
        return;
    }

    let Some(DiagnosticText { code, message }) = parse_rustc_text(heading) else { return };
    let body = take_section(lines, index, |line| line.is_empty() || line.starts_with("error"));
    let lint_url = body.iter().find_map(|line| match_pattern(line, "{}/rust-clippy/{}#{}"));
    if let Some([_, _, lint]) = lint_url {
        let code = format!("clippy::{lint}");
        collector.add_failure(CheckTool::Clippy, Some(&code), message, Some(location));
        return;
    }

    // The label below the source excerpt distinguishes errors with equal messages, such as
    // "mismatched types".
    let message = match body.iter().find_map(|line| parse_primary_label(line)) {
        Some(label) if label.starts_with("expected ") && !message.contains(label) => {
            format!("{message}: {label}")
        }
        _ => message.to_owned(),
    };
    collector.add_failure(CheckTool::Cargo, code, &message, Some(location));
}

/// Returns the label in a `line` such as `  |   ^^^ expected u32`.
fn parse_primary_label(line: &str) -> Option<&str> {
    let (_, label) = line.trim_start().strip_prefix('|')?.split_once('^')?;
    Some(label.trim_start_matches(['^', '-', ' ']))
}

/// Parses `  1:7  error  message  rule` into its line number and text.
fn parse_eslint_line(line: &str) -> Option<(u32, DiagnosticText<'_>)> {
    let (position, text) = line.trim_start().split_once("  ")?;
    let line_number = position.split_once(':')?.0.parse().ok()?;
    let text = text.trim_start().strip_prefix("error  ")?.trim_start();
    let diagnostic = match text.rsplit_once("  ") {
        Some((message, rule)) => DiagnosticText { code: Some(rule), message },
        None => DiagnosticText { code: None, message: text },
    };
    Some((line_number, diagnostic))
}
