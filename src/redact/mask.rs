//! Masks provider tokens, private keys and URL passwords in repository text and in output.
//!
//! The rules are stricter than those of `redact_secrets`, because ordinary code must stay unchanged. A
//! masked span never contains a line end, a quote or part of a backslash escape, so line numbers
//! are preserved and a JSON document stays valid.

use std::borrow::Cow;

use super::private_keys::{MIN_BODY_LINE_BYTES, parse_pem_boundary};
use super::syntax::{find_run_end, find_run_start, get_escape_length, is_base64_byte, is_blank};
use super::token_patterns::{find_provider_tokens, is_random};
use super::url_passwords::find_url_passwords;
use super::{ByteSpan, DetectionStrictness, replace_spans};

/// The length at which a mixed-case base64 run is classified as key material, regardless of
/// character distribution.
const WRAPPED_KEY_LINE_BYTES: usize = 60;
/// The maximum number of non-whitespace bytes between two key lines, or between a key line and a
/// PEM boundary. The limit accommodates the headers of an encrypted key.
const MAX_KEY_GAP_BYTES: usize = 200;

/// Returns `text` with each provider token, private key line and URL password replaced by
/// `[redacted]`. The result is borrowed if `text` contains no secret.
pub fn mask_secrets(text: &str) -> Cow<'_, str> {
    let mut spans = Vec::new();
    find_private_keys(text, &mut spans);
    find_provider_tokens(text, DetectionStrictness::Source, &mut spans);
    find_url_passwords(text, DetectionStrictness::Source, &mut spans);
    if spans.is_empty() {
        return text.into();
    }
    replace_spans(text, spans).into()
}

/// Returns whether `text` contains the body of a private key, and not only a PEM boundary.
pub fn contains_private_key(text: &str) -> bool {
    let mut spans = Vec::new();
    find_private_keys(text, &mut spans);
    !spans.is_empty()
}

/// Returns `false` if `bytes` has no PEM label of a private key. Masking each line of such a text
/// separately gives the same result as masking the whole text.
pub fn may_contain_private_key(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, b"PRIVATE KEY").is_some()
}

/// Appends one span for each line of each key body that follows a `BEGIN` boundary or precedes an
/// `END` boundary.
fn find_private_keys(text: &str, spans: &mut Vec<ByteSpan>) {
    if !may_contain_private_key(text.as_bytes()) {
        return;
    }
    let mut body = KeyBody::default();
    let mut offset = 0;
    while offset < text.len() {
        if let Some(boundary) = parse_pem_boundary(text, offset) {
            body.flush_lines(!boundary.is_begin, spans);
            body.follows_begin = boundary.is_begin;
            offset = boundary.end;
            continue;
        }
        let run = offset..find_run_end(text, offset, is_base64_byte);
        let byte = text.as_bytes()[offset];
        if !run.is_empty() {
            offset = run.end;
            body.add_run(text, run);
        } else if byte == b'\\' {
            offset += get_escape_length(&text.as_bytes()[offset..]);
        } else {
            body.gap_bytes += usize::from(!byte.is_ascii_whitespace());
            offset += 1;
        }
        if body.gap_bytes > MAX_KEY_GAP_BYTES {
            body.flush_lines(false, spans);
        }
    }
    body.flush_lines(false, spans);
}

/// Consecutive base64 lines that may be the body of a private key.
#[derive(Default)]
struct KeyBody {
    lines: Vec<ByteSpan>,
    /// A short base64 run that follows `lines` and has the same delimiter.
    last_line: Option<ByteSpan>,
    follows_begin: bool,
    /// The number of non-whitespace bytes since the last line or boundary.
    gap_bytes: usize,
}

impl KeyBody {
    /// Classifies the base64 `run` of `text` as a full line, a short last line or part of a gap.
    fn add_run(&mut self, text: &str, run: ByteSpan) {
        let value = &text[run.clone()];
        let is_aligned = self
            .lines
            .last()
            .is_some_and(|line| get_delimiter(text, line.start) == get_delimiter(text, run.start));
        let is_full_line = value.len() >= MIN_BODY_LINE_BYTES
            && value.contains(char::is_uppercase)
            && (is_aligned && self.gap_bytes < MIN_BODY_LINE_BYTES
                || value.len() >= WRAPPED_KEY_LINE_BYTES && !value.starts_with('/')
                || is_random(value.as_bytes()));
        if is_full_line {
            self.lines.push(run);
            self.last_line = None;
            self.gap_bytes = 0;
            return;
        }
        self.gap_bytes += value.len();
        let is_padded = value.trim_start_matches('+').len().is_multiple_of(4) && value != "+";
        if is_aligned && is_padded && self.last_line.is_none() {
            self.last_line = Some(run);
        }
    }

    /// Appends the buffered lines to `spans` if the lines are adjacent to a PEM boundary, and
    /// resets the state.
    fn flush_lines(&mut self, precedes_end: bool, spans: &mut Vec<ByteSpan>) {
        let body = std::mem::take(self);
        if body.follows_begin || precedes_end {
            spans.extend(body.lines);
        }
        if precedes_end {
            spans.extend(body.last_line);
        }
    }
}

/// Returns the last byte before `offset` that is not indentation.
fn get_delimiter(text: &str, offset: usize) -> Option<u8> {
    text.as_bytes()[..find_run_start(text, offset, is_blank)].last().copied()
}
