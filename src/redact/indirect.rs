//! Finds secrets whose name is not directly before `=` or `:` on the same line: call arguments,
//! `name`/`value` entries, values on the next line and Markdown labels.

use super::ByteSpan;
use super::secret_kind::SecretKind;
use super::syntax::{
    find_run_end, find_run_start, has_digit, is_blank, is_in_word_list, is_name_byte, is_quote,
    is_unquoted_word_byte, parse_string_literal,
};

/// Functions whose first argument is a setting's name and whose second argument is the setting's
/// value or default.
const SETTER_FUNCTIONS: &str = "define env getenv putenv setenv set_var get fetch getproperty \
    setproperty getordefault put set setdefault config setenvironmentvariable";

/// Appends to `spans` the span of each secret in `text` that is a call argument, an entry value, a
/// next-line value or a Markdown label's value.
pub fn find_indirect_secrets(text: &str, spans: &mut Vec<ByteSpan>) {
    for offset in memchr::memchr2_iter(b':', b'(', text.as_bytes()) {
        let candidate = if text.as_bytes()[offset] == b'(' {
            parse_setter_call(text, offset)
        } else {
            parse_name_value_entry(text, offset)
                .or_else(|| parse_next_line_value(text, offset))
                .or_else(|| parse_markdown_label(text, offset))
        };
        if let Some((kind, value)) = candidate
            && kind.is_secret_value(&text[value.clone()])
        {
            spans.push(value);
        }
    }
}

/// Parses `getenv("DB_PASSWORD", "value")` at its opening `parenthesis`.
fn parse_setter_call(text: &str, parenthesis: usize) -> Option<(SecretKind, ByteSpan)> {
    let name = parse_string_literal(text, skip_whitespace(text, parenthesis + 1))?;
    let function_start =
        find_run_start(text, parenthesis, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !is_in_word_list(&text[function_start..parenthesis], SETTER_FUNCTIONS) {
        return None;
    }
    let comma = skip_quotes(text, name.end);
    if !text[comma..].starts_with(',') {
        return None;
    }
    let value = parse_string_literal(text, skip_whitespace(text, comma + 1))?;
    Some((classify_secret_name(&text[name])?, value))
}

/// Parses `name: DB_PASSWORD` followed by `value: value`, in YAML or JSON, at the first `colon`.
fn parse_name_value_entry(text: &str, colon: usize) -> Option<(SecretKind, ByteSpan)> {
    if !is_in_word_list(get_key_before_colon(text, colon), "name key") {
        return None;
    }
    let name_start = skip_quotes(text, find_run_end(text, colon + 1, is_blank));
    let name_end = find_run_end(text, name_start, is_name_byte);
    let kind = classify_secret_name(&text[name_start..name_end])?;
    let key_start = find_run_end(text, name_end, |byte| {
        byte.is_ascii_whitespace() || is_quote(byte) || b"\\,+".contains(&byte)
    });
    let key_end = find_run_end(text, key_start, is_name_byte);
    let value_colon = skip_quotes(text, key_end);
    if !is_in_word_list(&text[key_start..key_end], "value") || !text[value_colon..].starts_with(':')
    {
        return None;
    }
    Some((kind, parse_scalar(text, find_run_end(text, value_colon + 1, is_blank))))
}

/// Parses `password:` with a string, or a YAML block scalar, on the next line.
fn parse_next_line_value(text: &str, colon: usize) -> Option<(SecretKind, ByteSpan)> {
    let line_end = find_run_end(text, colon + 1, |byte| b" \t\r|>-".contains(&byte));
    if !text[line_end..].starts_with('\n') {
        return None;
    }
    let kind = classify_secret_name(get_key_before_colon(text, colon))?;
    let value_start = skip_whitespace(text, line_end);
    if text[colon..line_end].contains(['|', '>']) {
        return Some((kind, parse_scalar(text, value_start)));
    }
    let value = parse_string_literal(text, value_start)?;
    // A docstring after `if password:` and a nested key are not values.
    let is_docstring = text[value_start..value.start].len() >= 3;
    let is_nested_key = text[skip_quotes(text, value.end)..].starts_with(':');
    (!is_docstring && !is_nested_key).then_some((kind, value))
}

/// Parses `**Password:** value` and `**Password**: value`.
fn parse_markdown_label(text: &str, colon: usize) -> Option<(SecretKind, ByteSpan)> {
    let label_end = find_run_start(text, colon, |byte| byte == b'*');
    let emphasis_end = find_run_end(text, colon + 1, |byte| byte == b'*');
    if emphasis_end - label_end == 1 {
        return None;
    }
    let label_start = find_run_start(text, label_end, |byte| is_name_byte(byte) || byte == b' ');
    let kind = SecretKind::from_name(text[label_start..label_end].trim())?;
    let value_start = find_run_end(text, emphasis_end, is_blank);
    let value = parse_scalar(text, value_start);
    let is_prose = value.start == value_start
        && !has_digit(&text[value.clone()])
        && text[value.end..].starts_with(' ');
    (!is_prose).then_some((kind, value))
}

/// Returns the `SecretKind` of `name`, or `None` if `name` has an invalid character or does not
/// indicate a secret.
fn classify_secret_name(name: &str) -> Option<SecretKind> {
    if name.bytes().all(is_name_byte) { SecretKind::from_name(name) } else { None }
}

/// Returns the span of the string content or the unquoted word at `start` in `text`.
fn parse_scalar(text: &str, start: usize) -> ByteSpan {
    parse_string_literal(text, start)
        .unwrap_or_else(|| start..find_run_end(text, start, is_unquoted_word_byte))
}

/// Returns the key before `colon`, without its quotes.
fn get_key_before_colon(text: &str, colon: usize) -> &str {
    let end = find_run_start(text, colon, |byte| is_quote(byte) || byte == b'\\');
    &text[find_run_start(text, end, is_name_byte)..end]
}

fn skip_whitespace(text: &str, start: usize) -> usize {
    find_run_end(text, start, |byte| byte.is_ascii_whitespace())
}

fn skip_quotes(text: &str, start: usize) -> usize {
    find_run_end(text, start, |byte| is_quote(byte) || byte == b'\\')
}
