//! Formats errors for an agent, and limits the size of every reply.

use crate::budget::fit_items;
use crate::error::{Error, ErrorKind};
use crate::redact::mask_secrets;
use crate::text::tokens::count_tokens;
use crate::text::{self, print};

/// The maximum o200k_base token count of a reply. Claude Code warns at 10,000 tokens, and uses a
/// tokenizer that yields higher counts.
const MAX_REPLY_TOKENS: usize = 7000;
/// The size above which a reply is truncated without counting tokens. A token rarely exceeds eight
/// bytes.
const MAX_REPLY_BYTES: usize = 8 * MAX_REPLY_TOKENS;
/// The length limit for each line of a truncated reply.
const MAX_LINE_CHARS: usize = 2000;
/// The length limit for a name that an error message quotes.
const MAX_QUOTED_NAME_CHARS: usize = 80;

/// Masks the secrets in `reply`, and keeps as many leading lines as fit in [`MAX_REPLY_TOKENS`].
pub fn limit_reply(reply: &str) -> String {
    let reply = mask_secrets(reply);
    // A token has at least one byte, so a reply of at most `MAX_REPLY_TOKENS` bytes always fits.
    if reply.len() <= MAX_REPLY_TOKENS
        || (reply.len() < MAX_REPLY_BYTES && count_tokens(&reply) <= MAX_REPLY_TOKENS)
    {
        return reply.into_owned();
    }
    let lines: Vec<&str> = reply.lines().collect();
    let build_reply = |kept_count| format_truncated_reply(&lines, kept_count);
    fit_items(MAX_REPLY_TOKENS, lines.len(), build_reply, |text| count_tokens(text))
        .expect("the truncation notice alone fits the limit")
}

/// Formats the first `kept_count` of `lines`, followed by a truncation notice.
fn format_truncated_reply(lines: &[&str], kept_count: usize) -> String {
    let mut reply = String::new();
    for line in &lines[..kept_count] {
        reply += &print::truncate_chars(line, MAX_LINE_CHARS);
        reply.push('\n');
    }
    let omitted = print::format_count(lines.len() - kept_count, "line");
    reply + &format!("Truncated; {omitted} omitted. Narrow the request, or use the command line.\n")
}

/// Formats the message and hint of `error` as a reply.
pub fn format_error(error: &Error) -> String {
    let lines: Vec<_> = error.message.lines().map(print::sanitize_line).collect();
    let hint = print::sanitize_line(&error.hint);
    limit_reply(&format!("error: {}\nhint: {hint}\n", lines.join("\n")))
}

/// Builds the error for a `name` that is not among `valid_names`. `category` is a noun such as
/// "tool".
pub fn build_unknown_name_error(category: &str, name: &str, valid_names: &[&str]) -> Error {
    let hint = match text::find_closest_match(name, valid_names) {
        Some(suggestion) => format!("did you mean `{suggestion}`?"),
        None => format!("use one of: {}", valid_names.join(", ")),
    };
    let name = print::truncate_chars(name, MAX_QUOTED_NAME_CHARS);
    Error::new(ErrorKind::Usage, format!("unknown {category} `{name}`"), hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn truncated_reply_fits_the_limit_and_counts_omitted_lines() {
        let reply = limit_reply(&"one line of output\n".repeat(5000));

        assert!(count_tokens(&reply) <= MAX_REPLY_TOKENS);
        let omitted = print::format_count(5000 - reply.matches("one line").count(), "line");
        assert!(reply.lines().last().unwrap().contains(&format!("{omitted} omitted")));
    }
}
