//! Formats the response of `grep` as text.

use std::fmt::Write;

use crate::grep::GrepMatch;
use crate::ops::{GrepResponse, Response};
use crate::text::print::{
    DIMMED, LOCATION, MATCH, apply_style, format_count, sanitize_line, truncate_chars,
};

/// The maximum length of a symbol's name in a heading. Section and test titles can be sentences.
const MAX_HEADING_CHARS: usize = 80;

impl Response for GrepResponse {
    fn format_text(&self) -> String {
        if self.total_matches == 0 {
            return "No match.\n".to_owned();
        }
        let mut output = String::new();
        for file in &self.files {
            output += &apply_style(LOCATION, sanitize_line(&file.path));
            if self.shows_counts {
                let _ = write!(output, " ({})", file.count);
            }
            output.push('\n');
        }
        for file_matches in self.matches.chunk_by(|left, right| left.path == right.path) {
            write_file_matches(&mut output, file_matches);
        }
        if self.omitted > 0 {
            write_omitted_matches(&mut output, self);
        } else if self.total_matches > 1 && (self.files.is_empty() || self.shows_counts) {
            let _ = writeln!(output, "{}", apply_style(DIMMED, format_totals(self)));
        }
        output
    }

    fn is_negative(&self) -> bool {
        self.total_matches == 0
    }
}

/// A printed line, which is the line of `owner` or one of its context lines.
struct OutputLine<'a> {
    number: u32,
    text: &'a str,
    owner: &'a GrepMatch,
}

/// Writes the path and the lines of the `matches` of one file. Each run of consecutive lines is
/// dedented, and a heading precedes the first line in each enclosing symbol.
fn write_file_matches(output: &mut String, matches: &[GrepMatch]) {
    let _ = writeln!(output, "{}", apply_style(LOCATION, sanitize_line(&matches[0].path)));
    let mut lines = Vec::new();
    for owner in matches {
        lines.push(OutputLine { number: owner.line, text: &owner.text, owner });
        for context in &owner.context {
            lines.push(OutputLine { number: context.line, text: &context.text, owner });
        }
    }
    lines.sort_by_key(|line| line.number);

    let mut current_scope = None;
    for run in lines.chunk_by(|left, right| left.number + 1 == right.number) {
        let indentation = run.iter().filter_map(|line| measure_indentation(line.text)).min();
        for line in run {
            if let Some(scope) = &line.owner.scope
                && scope.lines.contains(&line.number)
                && current_scope.replace(scope) != Some(scope)
            {
                let name = truncate_chars(&scope.name, MAX_HEADING_CHARS);
                let (start, end) = scope.lines.clone().into_inner();
                let heading = format!("[{} {start}-{end}]", sanitize_line(&name));
                let _ = writeln!(output, "{}", apply_style(DIMMED, heading));
            }
            write_line(output, line, indentation.unwrap_or(0));
        }
    }
}

/// Returns the number of leading spaces and tabs in `text`, or `None` if `text` is blank.
fn measure_indentation(text: &str) -> Option<usize> {
    text.bytes().position(|byte| byte != b' ' && byte != b'\t')
}

/// Writes `line` without its first `indentation` bytes, in ripgrep's `7:match` or `8-context` form.
fn write_line(output: &mut String, line: &OutputLine, indentation: usize) {
    let OutputLine { number, text, owner } = *line;
    let start = indentation.min(text.len());
    if number != owner.line {
        let _ = writeln!(output, "{number}-{}", sanitize_line(&text[start..]));
        return;
    }
    let match_start = owner.match_range.start.max(start);
    let match_end = owner.match_range.end.max(start);
    let _ = writeln!(
        output,
        "{number}:{}{}{}",
        sanitize_line(&text[start..match_start]),
        apply_style(MATCH, sanitize_line(&text[match_start..match_end])),
        sanitize_line(&text[match_end..])
    );
}

/// Writes the totals of `response` and the number of omitted matches in each listed file.
fn write_omitted_matches(output: &mut String, response: &GrepResponse) {
    let GrepResponse { omitted, omitted_files, omitted_file_count, .. } = response;
    let summary = format!("{}; --all adds {omitted} in:", format_totals(response));
    let _ = writeln!(output, "{}", apply_style(DIMMED, summary));
    for file in omitted_files {
        let _ = writeln!(output, "{} ({})", sanitize_line(&file.path), file.count);
    }
    if *omitted_file_count > omitted_files.len() {
        let files = format_count(omitted_file_count - omitted_files.len(), "other file");
        let count = omitted - omitted_files.iter().map(|file| file.count).sum::<usize>();
        let _ = writeln!(output, "{files} ({count})");
    }
}

fn format_totals(response: &GrepResponse) -> String {
    let lines = format_count(response.total_matches, "line");
    format!("{lines} in {}", format_count(response.total_files, "file"))
}
