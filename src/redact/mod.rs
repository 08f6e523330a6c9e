//! Removes secrets from text: [`redact_secrets`] for the state, and [`mask_secrets`] for source files
//! and output.
//!
//! Each detector makes one pass over the bytes. No detector uses a regex, because redaction runs in
//! hooks, where regex compilation would dominate the run time.

mod arguments;
mod indirect;
mod key_value;
mod mask;
mod private_keys;
mod secret_kind;
mod syntax;
#[cfg(test)]
mod tests;
mod token_patterns;
mod url_passwords;

use std::borrow::Cow;
use std::ops::Range;

use self::arguments::CommandScanner;
pub use self::mask::{contains_private_key, mask_secrets, may_contain_private_key};

/// The text that replaces a secret.
pub const PLACEHOLDER: &str = "[redacted]";

/// The maximum number of redaction passes. A replacement can expose another match, so redaction
/// repeats until the text is unchanged.
const MAX_PASSES: usize = 6;

/// A range of byte offsets in a text.
type ByteSpan = Range<usize>;

/// The kind of text that is scanned, which determines the evidence that a match requires.
#[derive(Clone, Copy, PartialEq, Eq)]
enum DetectionStrictness {
    /// Commands and tool output, in which a token may be truncated or in another letter case.
    State,
    /// Source code, in which identifiers and documentation examples must not match.
    Source,
}

/// Returns `text` with [`PLACEHOLDER`] in place of each secret that has a known format or follows a
/// secret name. The result is borrowed if `text` contains no secret.
pub fn redact_secrets(text: &str) -> Cow<'_, str> {
    let mut text = Cow::from(text);
    for _ in 0..MAX_PASSES {
        match run_redaction_pass(&text) {
            Some(redacted) if redacted != text => text = redacted.into(),
            _ => break,
        }
    }
    text
}

/// Redacts each of a command's `arguments`, including a value that only the preceding argument
/// identifies as a secret.
pub fn redact_arguments(arguments: &[String]) -> Vec<String> {
    let mut scanner = CommandScanner::default();
    let mut redacted_arguments = Vec::with_capacity(arguments.len());
    let mut is_shell_script = false;
    for argument in arguments {
        let mut secret_start = scanner.find_secret_start(argument);
        // The script of `sh -c 'TOKEN=x make'` is not a single assignment.
        if secret_start.is_none() && !is_shell_script {
            secret_start = key_value::find_assignment_secret(argument);
        }
        redacted_arguments.push(match secret_start {
            Some(start) => format!("{}{PLACEHOLDER}", redact_secrets(&argument[..start])),
            None => redact_secrets(argument).into_owned(),
        });
        is_shell_script = matches!(argument.as_str(), "-c" | "-lc" | "-ec");
    }
    redacted_arguments
}

/// Runs every detector once on `text` and replaces the matches. Returns `None` if no detector
/// matches.
fn run_redaction_pass(text: &str) -> Option<String> {
    let mut spans = Vec::new();
    private_keys::find_key_bodies(text, &mut spans);
    token_patterns::find_provider_tokens(text, DetectionStrictness::State, &mut spans);
    url_passwords::find_url_passwords(text, DetectionStrictness::State, &mut spans);
    key_value::find_key_value_secrets(text, &mut spans);
    arguments::find_argument_secrets(text, &mut spans);
    indirect::find_indirect_secrets(text, &mut spans);
    (!spans.is_empty()).then(|| replace_spans(text, spans))
}

/// Returns `text` with [`PLACEHOLDER`] in place of each group of adjacent or overlapping `spans`.
fn replace_spans(text: &str, mut spans: Vec<ByteSpan>) -> String {
    spans.sort_by_key(|span| span.start);
    let mut redacted = String::with_capacity(text.len());
    let mut cursor = 0;
    for span in spans {
        if span.start > cursor || redacted.is_empty() {
            redacted.push_str(&text[cursor..span.start]);
            redacted.push_str(PLACEHOLDER);
        }
        cursor = cursor.max(span.end);
    }
    redacted + &text[cursor..]
}
