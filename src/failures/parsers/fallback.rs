//! Selects the line that best explains the failure of a command that has no parser.

use crate::failures::command::is_word_in_list;

/// Lowercase prefixes of lines that only report progress or repeat that the command failed.
const NOISE_PREFIXES: [&str; 26] = [
    "compiling ",
    "finished ",
    "make: ***",
    "make[",
    "npm err",
    "npm warn",
    "npm notice",
    "> ",
    "$ ",
    "+ ",
    "at ",
    "#",
    "note: ",
    "hint: ",
    "help: ",
    "warning",
    "info ",
    "node.js v",
    "exit status ",
    "running ",
    "starting ",
    "error: could not compile",
    "error: test failed",
    "error: test run failed",
    "error: recipe ",
    "error command failed",
];
const ERROR_KEYWORDS: [&str; 12] = [
    "error",
    "fatal",
    "fail",
    "cannot",
    "can't",
    "could not",
    "not found",
    "no such",
    "denied",
    "refused",
    "invalid",
    "missing",
];
const ERROR_LABELS: [&str; 4] = ["error", "exception", "fatal", "panic"];
/// The words of a status line that gives no cause, such as `Build failed`.
const STATUS_WORDS: &str = "build builds test tests check checks command run failed failure fail \
    error errors passed found done finished elifecycle with exit exited code status in of s ms see \
    above";
/// The delimiters that enclose a heading such as `=== Summary ===`.
const HEADING_DELIMITERS: [&str; 4] = ["==", "--", "**", "──"];

/// Selects from `lines`, in order of preference: the first line with an error label, the last line
/// with an error keyword, or the last line. Ignores progress and status lines.
pub(super) fn find_error_line<'a>(lines: &[&'a str]) -> Option<&'a str> {
    let mut candidates = lines.iter().map(|line| line.trim()).filter(|line| !is_noise_line(line));
    candidates
        .clone()
        .find(|line| has_error_label(line))
        .or_else(|| candidates.clone().rfind(|line| has_error_keyword(line)))
        .or_else(|| candidates.next_back())
}

/// Returns `true` for a `line` such as `TypeError: …` or `error [E1]: …`.
fn has_error_label(line: &str) -> bool {
    let Some((label, _)) = line.split_once(": ") else { return false };
    let label = label.to_lowercase();
    let label = label.split(" [").next().unwrap_or_default();
    ERROR_LABELS.iter().any(|suffix| label.ends_with(suffix))
}

fn has_error_keyword(line: &str) -> bool {
    let lowercase = line.to_lowercase();
    ERROR_KEYWORDS.iter().any(|keyword| lowercase.contains(keyword))
}

/// Returns `true` if `line` is a progress message, a heading or a bare status.
fn is_noise_line(line: &str) -> bool {
    let lowercase = line.to_lowercase();
    // These errors of make and npm start with a noise prefix.
    if lowercase.contains("no rule to make") || lowercase.contains("missing script") {
        return false;
    }
    let is_status = lowercase
        .split(|c: char| !c.is_alphabetic())
        .all(|word| word.is_empty() || is_word_in_list(word, STATUS_WORDS));
    let is_heading = HEADING_DELIMITERS
        .iter()
        .any(|delimiter| line.starts_with(delimiter) && line.ends_with(delimiter));
    is_status && !lowercase.starts_with("error: ")
        || is_heading
        || line.ends_with("...")
        || NOISE_PREFIXES.iter().any(|prefix| lowercase.starts_with(prefix))
}
