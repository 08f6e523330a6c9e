//! Styles, escapes and truncates text for output. Untrusted text must not be interpreted by a
//! terminal, a Markdown renderer or a shell.

use std::borrow::Cow;
use std::fmt::Display;

use anstyle::{AnsiColor, Style};

pub const HEADING: Style = Style::new().bold();
pub const LOCATION: Style = AnsiColor::Magenta.on_default();
pub const MATCH: Style = AnsiColor::Red.on_default().bold();
pub const DIMMED: Style = Style::new().dimmed();

/// The minimum number of backticks in a Markdown code fence.
const MIN_FENCE_LENGTH: usize = 3;

/// Wraps `text` in the ANSI codes of `style`. Front ends strip the codes unless the output is a
/// terminal.
pub fn apply_style(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Returns `text` without ANSI escape sequences.
pub fn strip_styles(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// Returns `text` as one line: line ends become spaces, and other unsafe controls become U+FFFD.
pub fn sanitize_line(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe_control) {
        return text.into();
    }
    text.chars()
        .map(|character| match character {
            '\n' | '\r' => ' ',
            _ if is_unsafe_control(character) => char::REPLACEMENT_CHARACTER,
            _ => character,
        })
        .collect()
}

/// Returns whether `character` can control a terminal, start a line or change the text direction.
fn is_unsafe_control(character: char) -> bool {
    character.is_control() && character != '\t'
        || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Returns whether `character` is an unsafe control that JSON allows without an escape.
fn is_unescaped_json_control(character: char) -> bool {
    character >= '\u{7F}' && is_unsafe_control(character)
}

/// Returns the serialized `json` with DEL, C1 and bidirectional controls as `\u` escapes. JSON
/// requires only C0 controls to be escaped.
pub fn escape_json_controls(json: &str) -> Cow<'_, str> {
    if !json.contains(is_unescaped_json_control) {
        return json.into();
    }
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if is_unescaped_json_control(character) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

/// Truncates `text` to `max_chars` characters. A truncated result ends with `…`.
pub fn truncate_chars(text: &str, max_chars: usize) -> Cow<'_, str> {
    let mut remaining = text.char_indices().skip(max_chars.saturating_sub(1));
    if let Some((end, _)) = remaining.next()
        && remaining.next().is_some()
    {
        return format!("{}…", &text[..end]).into();
    }
    text.into()
}

/// Formats `text` as a one-line Markdown code span, with a delimiter that `text` cannot close.
pub fn format_code_span(text: &str) -> String {
    let delimiter = "`".repeat(get_max_backtick_run_length(text) + 1);
    let padding = if delimiter.len() > 1 { " " } else { "" };
    format!("{delimiter}{padding}{}{padding}{delimiter}", sanitize_line(text))
}

/// Formats `text` as a Markdown code block in `language`, with a fence that `text` cannot close.
pub fn format_code_block(language: &str, text: &str) -> String {
    let fence = "`".repeat((get_max_backtick_run_length(text) + 1).max(MIN_FENCE_LENGTH));
    let body: String = text.lines().map(|line| sanitize_line(line).into_owned() + "\n").collect();
    format!("{fence}{language}\n{body}{fence}\n")
}

/// Escapes `text` as one line of Markdown that has no link, image, tag, table cell or code span.
pub fn escape_markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in sanitize_line(text).chars() {
        if matches!(character, '\\' | '`' | '[' | '<' | '|' | '*') {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// Quotes `text` as a single argument of a suggested shell command.
pub fn quote_shell_word(text: &str) -> String {
    let line = sanitize_line(text);
    shlex::try_quote(&line).map(Cow::into_owned).unwrap_or_default()
}

/// Formats `count` and `noun` with a regular plural: `1 file`, `2 files`.
pub fn format_count(count: usize, noun: &str) -> String {
    let suffix = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{suffix}")
}

fn get_max_backtick_run_length(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sanitized_line_has_no_control_characters() {
        assert_eq!(sanitize_line("a\x1b[2J\nb\u{202E}"), "a\u{FFFD}[2J b\u{FFFD}");
    }

    #[test]
    fn code_delimiters_are_longer_than_backtick_runs_in_the_content() {
        assert_eq!(format_code_span("a`b"), "`` a`b ``");
        assert_eq!(format_code_block("", "```\n# x"), "````\n```\n# x\n````\n");
    }

    #[test]
    fn escaped_markdown_has_no_image_tag_or_heading() {
        assert_eq!(escape_markdown("![x](y) <b>\n# z"), "!\\[x](y) \\<b> # z");
    }

    #[test]
    fn shell_metacharacters_are_quoted() {
        assert_eq!(quote_shell_word("a b;$(c)"), "'a b;$(c)'");
    }

    #[test]
    fn truncation_counts_characters_instead_of_bytes() {
        assert_eq!(truncate_chars("数据库", 3), "数据库");
        assert_eq!(truncate_chars("数据库表", 3), "数据…");
    }
}
