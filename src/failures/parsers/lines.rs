//! Matches patterns, source locations and indented sections in lines of tool output.

/// The maximum number of output lines that are joined into one failure message.
const MAX_MESSAGE_LINES: usize = 4;
/// The maximum number of lines that are searched for details after a failure's first line.
const MAX_SECTION_LINES: usize = 2000;

/// A path and a line number from tool output. `line` is 0 if the line number is unknown.
#[derive(Clone, Copy)]
pub(super) struct SourceLocation<'a> {
    pub path: &'a str,
    pub line: u32,
}

impl<'a> SourceLocation<'a> {
    pub fn from_path(path: &'a str) -> Self {
        Self { path, line: 0 }
    }
}

/// Matches `line` against `pattern` and returns the text captured by each `{}`. A capture ends at
/// the first occurrence of the following literal; the last capture extends to the pattern's suffix.
/// Unlike a regex, a pattern has no compilation cost at startup.
pub(super) fn match_pattern<'a, const N: usize>(
    line: &'a str,
    pattern: &str,
) -> Option<[&'a str; N]> {
    let (prefix, mut pattern) = pattern.split_at(pattern.bytes().position(|byte| byte == b'{')?);
    let mut rest = line.strip_prefix(prefix)?;
    let mut captures = [""; N];
    for capture in &mut captures[..N - 1] {
        pattern = &pattern["{}".len()..];
        let (literal, remaining_pattern) = pattern.split_at(pattern.find('{')?);
        let end = memchr::memmem::find(rest.as_bytes(), literal.as_bytes())?;
        *capture = &rest[..end];
        rest = &rest[end + literal.len()..];
        pattern = remaining_pattern;
    }
    captures[N - 1] = rest.strip_suffix(&pattern["{}".len()..])?;
    Some(captures)
}

/// Parses `path:line` or `path:line:column`. The path must contain a `.`.
pub(super) fn parse_location(text: &str) -> Option<SourceLocation<'_>> {
    let last = split_trailing_number(text)?;
    let location = split_trailing_number(last.path).unwrap_or(last);
    location.path.contains('.').then_some(location)
}

fn split_trailing_number(text: &str) -> Option<SourceLocation<'_>> {
    let (path, number) = text.rsplit_once(':')?;
    Some(SourceLocation { path, line: number.parse().ok()? })
}

/// Returns the `lines` after `heading_index`, up to the first line that satisfies `is_end`.
pub(super) fn take_section<'a, 'b>(
    lines: &'a [&'b str],
    heading_index: usize,
    is_end: impl Fn(&str) -> bool,
) -> &'a [&'b str] {
    let rest = &lines[heading_index + 1..];
    let length = rest.iter().take(MAX_SECTION_LINES).take_while(|line| !is_end(line)).count();
    &rest[..length]
}

/// Joins the first `MAX_MESSAGE_LINES` non-blank `lines` with spaces.
pub(super) fn join_message_lines<'a>(lines: impl IntoIterator<Item = &'a &'a str>) -> String {
    let lines = lines.into_iter().map(|line| line.trim()).filter(|line| !line.is_empty());
    lines.take(MAX_MESSAGE_LINES).collect::<Vec<_>>().join(" ")
}

/// Returns the length in bytes of the leading whitespace of `line`.
pub(super) fn measure_indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
