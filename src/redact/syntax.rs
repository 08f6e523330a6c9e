//! The lexical primitives that the secret detectors share. All offsets are in bytes.

use super::{ByteSpan, PLACEHOLDER};

/// The prefixes of shell, template and format-string interpolations, and of redacted values.
const PLACEHOLDER_PREFIXES: [&str; 6] = [PLACEHOLDER, "${", "$(", "{{", "%(", "#{"];
/// The delimiters of placeholders such as `{password}`, `<key>` and `%TOKEN%`.
const PLACEHOLDER_DELIMITERS: [(char, char); 3] = [('{', '}'), ('<', '>'), ('%', '%')];
/// The length of a `\uXXXX` escape, which is the longest recognized escape sequence.
const UNICODE_ESCAPE_BYTES: usize = 6;

/// Returns the first offset from `start` at which a byte of `text` does not satisfy `predicate`.
pub fn find_run_end(text: &str, start: usize, predicate: impl Fn(u8) -> bool) -> usize {
    start + text.as_bytes()[start..].iter().take_while(|&&byte| predicate(byte)).count()
}

/// Returns the start of the run of bytes in `text` that satisfy `predicate` and end at `end`.
pub fn find_run_start(text: &str, end: usize, predicate: impl Fn(u8) -> bool) -> usize {
    end - text.as_bytes()[..end].iter().rev().take_while(|&&byte| predicate(byte)).count()
}

pub fn starts_with_ignore_case(bytes: &[u8], prefix: &str) -> bool {
    bytes.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

pub fn ends_with_ignore_case(bytes: &[u8], suffix: &str) -> bool {
    let start = bytes.len().checked_sub(suffix.len());
    start.is_some_and(|start| starts_with_ignore_case(&bytes[start..], suffix))
}

/// Returns whether the space-separated `word_list` contains `word`, ignoring ASCII case.
pub fn is_in_word_list(word: &str, word_list: &str) -> bool {
    word_list.split(' ').any(|entry| entry.eq_ignore_ascii_case(word))
}

/// Counts the `bytes` that satisfy `predicate`.
pub fn count_bytes(bytes: &[u8], predicate: impl Fn(&u8) -> bool) -> usize {
    bytes.iter().filter(|byte| predicate(byte)).count()
}

pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// Returns whether `byte` is a space or a tab.
pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

pub fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

/// Returns whether `byte` can occur in the name of a variable, an option or a setting.
pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// Returns whether `byte` can occur in an unquoted word or URL.
pub fn is_unquoted_word_byte(byte: u8) -> bool {
    !byte.is_ascii_whitespace() && !is_quote(byte)
}

pub fn is_base64_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// Returns whether `value` is a substitute for a secret, such as `$TOKEN`, `{password}`, `<key>`,
/// `****` or `[redacted]`.
pub fn is_placeholder(value: &str) -> bool {
    PLACEHOLDER_PREFIXES.iter().any(|prefix| value.starts_with(prefix))
        || PLACEHOLDER_DELIMITERS
            .iter()
            .any(|&(open, close)| value.starts_with(open) && value.ends_with(close))
        || value.strip_prefix('$').is_some_and(is_variable_name)
        || value == "%s"
        || value.chars().all(|character| matches!(character, '*' | '.' | '…'))
}

/// Returns whether `name` is a shell variable name. Only an uppercase name may contain digits.
fn is_variable_name(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
        || name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
}

/// Returns the content span of the string literal at `start` in `text`, or `None` if no literal
/// starts at `start`. An unterminated literal ends at the end of the line.
pub fn parse_string_literal(text: &str, start: usize) -> Option<ByteSpan> {
    let bytes = text.as_bytes();
    // A literal can have a prefix, as in `b"…"`. In JSON nested in a JSON string, the opening quote
    // is `\"`.
    let has_prefix = matches!(bytes.get(start)?, b'b' | b'r' | b'f' | b'u');
    let quote_offset = find_run_end(text, start + usize::from(has_prefix), |byte| byte == b'\\');
    let quote = *bytes.get(quote_offset).filter(|&&byte| is_quote(byte))?;
    let is_nested = bytes[start..quote_offset].ends_with(b"\\");
    let is_triple_quoted = bytes[quote_offset..].starts_with(&[quote; 3]);

    let content_start = quote_offset + if is_triple_quoted { 3 } else { 1 };
    let mut end = content_start;
    while end < bytes.len() && bytes[end] != quote && !is_line_end(bytes[end]) {
        let is_escape = bytes[end] == b'\\'
            && bytes.get(end + 1).is_some_and(|&next| next == quote || next == b'\\');
        if is_escape && is_nested {
            break;
        }
        end += if is_escape { 2 } else { 1 };
    }
    Some(content_start..end)
}

/// Returns the length of the escape sequence at the start of `bytes`. The first byte must be a
/// backslash.
pub fn get_escape_length(bytes: &[u8]) -> usize {
    let digits = bytes.get(2..UNICODE_ESCAPE_BYTES);
    match bytes.get(1) {
        Some(b'u') if digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit)) => {
            UNICODE_ESCAPE_BYTES
        }
        Some(b'n' | b'r' | b't' | b'b' | b'f' | b'\\') => 2,
        _ => 1,
    }
}

/// Returns whether the byte at `offset` is part of an escape sequence such as `\n` or `\u001b`.
pub fn is_inside_escape(text: &str, offset: usize) -> bool {
    (offset.saturating_sub(UNICODE_ESCAPE_BYTES - 1)..offset).any(|start| {
        let backslash_count = start + 1 - find_run_start(text, start + 1, |byte| byte == b'\\');
        backslash_count % 2 == 1 && start + get_escape_length(&text.as_bytes()[start..]) > offset
    })
}
