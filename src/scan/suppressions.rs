//! Parses the comments that suppress a finding: `taskpack-ignore RULE: REASON`.

use rustc_hash::FxHashMap;

use super::find_files_with_term;
use super::finding::{ConfiguredRule, RuleKind, ScanFinding};
use crate::extract::{Language, conventions};
use crate::graph::FileLine;
use crate::index::Snapshot;
use crate::resolve::FileId;

const SUPPRESSION_MARKER: &str = "taskpack-ignore";
/// The maximum number of lines to search for the end of an import statement.
const MAX_IMPORT_LINES: usize = 500;

/// The suppression comments of a snapshot, indexed by the file and line to which they apply.
#[derive(Default)]
pub struct SuppressionIndex {
    comments_by_line: FxHashMap<FileLine, Vec<SuppressionComment>>,
}

/// One parsed suppression comment.
#[derive(Clone, Debug, PartialEq)]
struct SuppressionComment {
    /// The kind or the configured name of the suppressed rule.
    rule: String,
    /// Whether a reason follows the rule. A comment without a reason has no effect.
    has_reason: bool,
}

impl SuppressionIndex {
    /// Collects the comments of all source files. `read_text` returns the text of a file.
    pub fn new(snapshot: &Snapshot, read_text: impl Fn(FileId) -> String) -> Self {
        let mut suppressions = Self::default();
        for file in find_files_with_term(snapshot, SUPPRESSION_MARKER) {
            let path = snapshot.get_path(file);
            if Language::from_path(path).is_some() {
                suppressions.add_file(
                    file,
                    &read_text(file),
                    conventions::get_comment_prefixes(path),
                );
            }
        }
        suppressions
    }

    /// Returns whether a comment with a reason suppresses `rule` at `location`.
    pub(super) fn is_suppressed(&self, location: FileLine, rule: ConfiguredRule) -> bool {
        self.find_comments(location, rule.kind, rule.options.name).any(|comment| comment.has_reason)
    }

    /// Returns whether a comment suppresses `finding`. If a matching comment has no reason, appends
    /// a note to `finding.message`.
    pub fn apply_to_finding(&self, finding: &mut ScanFinding) -> bool {
        let location = FileLine { file: finding.file, line: finding.line };
        let mut has_incomplete_comment = false;
        for comment in self.find_comments(location, finding.rule, finding.name.as_deref()) {
            if comment.has_reason {
                return true;
            }
            has_incomplete_comment = true;
        }
        if has_incomplete_comment {
            finding.message +=
                &format!(" (its {SUPPRESSION_MARKER} comment needs a reason after a colon)");
        }
        false
    }

    /// Adds the suppression comments in `text`, the content of `file`. A trailing comment applies
    /// to the statement on the same line; a standalone comment applies to the next non-comment
    /// line.
    fn add_file(&mut self, file: FileId, text: &str, comment_prefixes: &[&str]) {
        let lines: Vec<&str> = text.lines().map(str::trim).collect();
        let mut pending_comments = Vec::new();
        for (line_index, line) in lines.iter().enumerate() {
            pending_comments.extend(SuppressionComment::parse_line(line, comment_prefixes));
            let is_comment_line = comment_prefixes.iter().any(|prefix| line.starts_with(prefix));
            if pending_comments.is_empty() || is_comment_line {
                continue;
            }

            for offset in 1..=count_statement_lines(&lines[line_index..]) {
                let location = FileLine { file, line: (line_index + offset) as u32 };
                let comments = self.comments_by_line.entry(location).or_default();
                comments.extend_from_slice(&pending_comments);
            }
            pending_comments.clear();
        }
    }

    /// Returns the comments at `location` that name the rule's `kind` or its `rule_name`.
    fn find_comments(
        &self,
        location: FileLine,
        kind: RuleKind,
        rule_name: Option<&str>,
    ) -> impl Iterator<Item = &SuppressionComment> {
        self.comments_by_line.get(&location).into_iter().flatten().filter(move |comment| {
            comment.rule.eq_ignore_ascii_case(&kind.to_string())
                || rule_name.is_some_and(|name| comment.rule.eq_ignore_ascii_case(name))
        })
    }
}

impl SuppressionComment {
    /// Parses the comment in `line`, whose marker must directly follow one of `comment_prefixes`.
    fn parse_line(line: &str, comment_prefixes: &[&str]) -> Option<Self> {
        let (before_marker, after_marker) = line.split_once(SUPPRESSION_MARKER)?;
        if !comment_prefixes.iter().any(|prefix| before_marker.trim_end().ends_with(prefix)) {
            return None;
        }
        let arguments = after_marker.trim_end_matches("*/").trim_start_matches(':');
        let (rule, reason) = arguments.split_once(':').unwrap_or((arguments, ""));
        Some(Self { rule: rule.trim().to_owned(), has_reason: !reason.trim().is_empty() })
    }
}

/// Returns the number of lines of the import statement that `lines` starts with, or 1 for any other
/// statement.
fn count_statement_lines(lines: &[&str]) -> usize {
    if !conventions::starts_import(lines[0]) {
        return 1;
    }
    let mut opened_count = 0;
    let mut closed_count = 0;
    for (index, line) in lines.iter().take(MAX_IMPORT_LINES).enumerate() {
        opened_count += line.matches(['(', '{']).count();
        closed_count += line.matches([')', '}']).count();
        if opened_count <= closed_count {
            return index + 1;
        }
    }
    1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn block_comment_terminator_is_not_a_reason() {
        let comment = SuppressionComment::parse_line("/* taskpack-ignore cycle: */", &["/*"]);
        assert_eq!(comment, Some(SuppressionComment { rule: "cycle".into(), has_reason: false }));
    }

    #[test]
    fn marker_outside_comment_is_ignored() {
        assert_eq!(SuppressionComment::parse_line("f('taskpack-ignore a: b')", &["#"]), None);
    }
}
