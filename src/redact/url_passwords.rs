//! Detects passwords and tokens in the user information of URLs.

use super::syntax::{
    find_run_end, find_run_start, has_digit, is_in_word_list, is_inside_escape, is_placeholder,
    is_unquoted_word_byte,
};
use super::{ByteSpan, DetectionStrictness};

const SCHEME_SEPARATOR: &str = "://";
/// Words that documentation and tests use as placeholders for a URL password.
const EXAMPLE_PASSWORDS: &str = "password passwd pass pwd pw secret token foo bar baz";
/// The minimum length at which a user name that contains a digit is classified as an access token.
const MIN_TOKEN_USER_BYTES: usize = 20;

/// Appends the span of each URL password in `text` that meets `strictness` to `spans`.
pub fn find_url_passwords(text: &str, strictness: DetectionStrictness, spans: &mut Vec<ByteSpan>) {
    let mut authority_starts = memchr::memmem::find_iter(text.as_bytes(), SCHEME_SEPARATOR)
        .map(|offset| offset + SCHEME_SEPARATOR.len())
        .peekable();
    while let Some(start) = authority_starts.next() {
        // Stopping at the next URL keeps the scan linear.
        let limit = authority_starts.peek().copied().unwrap_or(text.len());
        let end = find_run_end(&text[..limit], start, |byte| is_url_byte(byte, strictness));
        spans.extend(find_password_in_span(text, start..end, strictness));
    }

    // A data source name of Go's MySQL driver has no scheme: `user:password@tcp(host)/db`.
    let mut limit = 0;
    for at_sign in memchr::memmem::find_iter(text.as_bytes(), "@tcp(") {
        let start = limit
            + find_run_start(&text[limit..], at_sign - limit, |byte| is_url_byte(byte, strictness));
        if let Some(password) = find_password_in_span(text, start..at_sign + 1, strictness)
            && (strictness == DetectionStrictness::State || !is_inside_escape(text, password.start))
        {
            spans.push(password);
        }
        limit = at_sign;
    }
}

/// Returns whether `byte` continues a URL. In source code, a backslash starts an escape sequence.
fn is_url_byte(byte: u8, strictness: DetectionStrictness) -> bool {
    is_unquoted_word_byte(byte) && (strictness == DetectionStrictness::State || byte != b'\\')
}

/// Returns the span in `text` of the password in `url_span`, or `None` if no password meets
/// `strictness`.
fn find_password_in_span(
    text: &str,
    url_span: ByteSpan,
    strictness: DetectionStrictness,
) -> Option<ByteSpan> {
    let url = &text[url_span.clone()];
    let password = find_url_password(url)?;
    if strictness == DetectionStrictness::Source && !is_literal_password(url, &password) {
        return None;
    }
    Some(url_span.start + password.start..url_span.start + password.end)
}

/// Returns the span of the password in `url`, which excludes the scheme. The password can contain
/// an unescaped `@`, `/` or `#`.
fn find_url_password(url: &str) -> Option<ByteSpan> {
    let first_at_sign = url.find('@')?;
    let user_end = url[..first_at_sign].find([':', '/']).unwrap_or(first_at_sign);
    let host_length = url[first_at_sign..].find(['/', '?', ',']);
    let host_end = host_length.map_or(url.len(), |length| first_at_sign + length);
    let user_info_end = url[..host_end].rfind('@')?;
    let (user, after_user) = url[..user_info_end].split_at(user_end);

    // An access token often replaces the user name.
    let is_token =
        user.len() >= MIN_TOKEN_USER_BYTES && has_digit(user) && !user.contains(['.', '[']);
    if is_token && !after_user.starts_with('/') {
        return Some(0..user_info_end);
    }

    let (before_colon, password) = after_user.split_once(':')?;
    let is_port =
        password.split_once(['/', '?']).is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    if before_colon.contains('/') || is_port || is_placeholder(password) {
        return None;
    }
    Some(user_info_end - password.len()..user_info_end)
}

/// Returns `false` if `span` of `url` is a placeholder, or part of a pattern or format string.
fn is_literal_password(url: &str, span: &ByteSpan) -> bool {
    let password = &url[span.clone()];
    let is_example =
        password.split([':', '@', '/']).all(|word| is_in_word_list(word, EXAMPLE_PASSWORDS));
    let is_format_specifier = password.len() == 2 && password.starts_with(['%', '$']);
    let is_interpolated = password.contains('{') && password.ends_with('}')
        || span.start == 0 && password.contains(['{', '(', '<', '$']);
    let is_pattern =
        password.starts_with(['(', '[', '{', '<']) || url[..span.start].contains(['[', '^']);
    password.contains(char::is_alphanumeric)
        && !is_example
        && !is_format_specifier
        && !is_interpolated
        && !is_pattern
}
