//! Classifies the lines of a goal as title, prose, code or link, and removes issue-template
//! boilerplate.

/// The maximum byte length of a title. For a longer first line, the title is the first sentence.
const MAX_TITLE_BYTES: usize = 240;
/// The byte length to which a line is truncated. Longer lines are assumed to be data.
const MAX_LINE_BYTES: usize = 4000;
/// The maximum line count of a goal. A longer goal loses its middle lines, because a log ends with
/// the result.
const MAX_LINES: usize = 1000;
/// The minimum line count of a code block that is classified as an environment dump.
const MIN_DUMP_LINES: usize = 5;
/// The exclusive upper bound on the byte length of a `#` line that is a template heading.
const MAX_HEADING_BYTES: usize = 60;
const MAX_VERSION_LINE_WORDS: usize = 6;

const TEMPLATE_PREFIXES: [&str; 8] =
    ["- [ ]", "- [x]", "- [X]", "![", "<img", "<details", "</details", "<summary"];
const CODE_PREFIXES: [&str; 11] =
    ["\t", "    ", ">>>", "$ ", "In [", "Out[", "Traceback", "import ", "from ", "class ", "def "];

/// The classification of a goal line. Variants are in descending order of importance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GoalLineKind {
    Title,
    Prose,
    /// Code blocks, program output and stack traces.
    Code,
    /// The path of a URL.
    Link,
}

#[derive(Debug, PartialEq)]
pub struct GoalLine {
    pub text: String,
    pub kind: GoalLineKind,
}

/// Returns the non-blank lines of `goal`, without template boilerplate and version listings.
pub fn classify_lines(goal: &str) -> Vec<GoalLine> {
    let goal = strip_html_comments(goal);
    let mut input_lines: Vec<&str> = goal.lines().filter(|line| !line.trim().is_empty()).collect();
    if input_lines.len() > MAX_LINES {
        input_lines.drain(MAX_LINES / 2..input_lines.len() - MAX_LINES / 2);
    }

    let mut lines = Vec::new();
    let mut open_block: Option<Vec<&str>> = None;
    for line in input_lines {
        let line = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
        let trimmed = line.trim();
        if is_code_fence(trimmed) {
            match open_block.take() {
                Some(block) => push_code_block(&mut lines, &block),
                None => open_block = Some(Vec::new()),
            }
        } else if let Some(block) = &mut open_block {
            block.push(trimmed);
        } else if lines.is_empty() {
            let (title, rest) = trimmed.split_at(find_title_end(trimmed));
            push_line(&mut lines, title, GoalLineKind::Title);
            push_line(&mut lines, rest, GoalLineKind::Prose);
        } else if !is_template_line(trimmed) && !is_version_line(trimmed) {
            let kind = if is_code_line(line) { GoalLineKind::Code } else { GoalLineKind::Prose };
            push_line(&mut lines, trimmed, kind);
        }
    }
    if let Some(block) = open_block {
        push_code_block(&mut lines, &block);
    }
    lines
}

/// Returns `text` without HTML comments. The content of an unterminated comment is kept.
fn strip_html_comments(text: &str) -> String {
    let mut segments = text.split("<!--");
    let mut stripped = segments.next().unwrap_or_default().to_owned();
    for segment in segments {
        stripped += segment.split_once("-->").map_or(segment, |(_, rest)| rest);
    }
    stripped
}

/// Returns the byte offset at which the title ends in `first_line`.
fn find_title_end(first_line: &str) -> usize {
    if first_line.len() <= MAX_TITLE_BYTES {
        return first_line.len();
    }
    let prefix = &first_line[..first_line.floor_char_boundary(MAX_TITLE_BYTES)];
    prefix.find(". ").or_else(|| prefix.rfind(' ')).unwrap_or(prefix.len())
}

/// Appends the fenced `block` to `lines`, unless `block` mostly lists versions or settings.
fn push_code_block(lines: &mut Vec<GoalLine>, block: &[&str]) {
    let setting_count = block.iter().filter(|line| is_setting_line(line)).count();
    if block.len() >= MIN_DUMP_LINES && setting_count * 2 > block.len() {
        return;
    }
    for line in block.iter().filter(|line| !is_version_line(line)) {
        push_line(lines, line, GoalLineKind::Code);
    }
}

/// Appends `line` with URLs removed to `lines`, followed by one `Link` line for each URL.
fn push_line(lines: &mut Vec<GoalLine>, line: &str, kind: GoalLineKind) {
    let mut text = String::new();
    let mut links = Vec::new();
    let mut rest = line;
    while let Some((before, after_scheme)) = rest.split_once("://") {
        text += before.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let url_end =
            after_scheme.find([' ', '\t', ')', '>', '"', '\'']).unwrap_or(after_scheme.len());
        let (url, after_url) = after_scheme.split_at(url_end);
        let path_and_query = url.split_once('/').map_or_default(|(_, path)| path);
        let path = path_and_query.split('?').next().unwrap_or_default();
        if !path.is_empty() {
            links.push(GoalLine { text: path.to_owned(), kind: GoalLineKind::Link });
        }
        rest = after_url;
    }
    text += rest;

    if !text.is_empty() {
        lines.push(GoalLine { text, kind });
    }
    lines.extend(links);
}

fn is_code_fence(line: &str) -> bool {
    line.starts_with("~~~")
        || (line.starts_with("```") && !line.trim_start_matches('`').contains('`'))
}

/// Returns `true` if `line` is a heading, a bold prompt, a checkbox, an image or a `<details>` tag.
fn is_template_line(line: &str) -> bool {
    if TEMPLATE_PREFIXES.iter().any(|prefix| line.starts_with(prefix)) {
        return true;
    }
    let is_bold_prompt = ["**", "__"]
        .iter()
        .any(|marker| line.starts_with(marker) && line.trim_end_matches(':').ends_with(marker));
    let is_heading = line.starts_with('#')
        && line.trim_start_matches('#').starts_with(' ')
        && line.len() < MAX_HEADING_BYTES;
    (is_bold_prompt || is_heading) && !line.contains('`')
}

/// Returns `true` if `line` reports a version or is an aligned `key : value` pair.
fn is_setting_line(line: &str) -> bool {
    is_version_line(line) || line.contains(":  ") || line.contains("  : ")
}

/// Returns `true` if `line` has only a few words and a version number, as in `numpy: 1.24.3`.
fn is_version_line(line: &str) -> bool {
    if line.split_whitespace().count() > MAX_VERSION_LINE_WORDS || line.contains(['/', '\\']) {
        return false;
    }
    // In an expression, a number with two components is a floating-point literal.
    let is_expression = line.contains(['(', '[', '{']) || line.contains(" = ");
    let min_components = if is_expression { 3 } else { 2 };
    line.split([' ', '=', ':', '@', '"', '^']).any(|word| {
        let numeric_components = word
            .trim_start_matches('v')
            .split('.')
            .take_while(|component| component.starts_with(|c: char| c.is_ascii_digit()));
        numeric_components.count() >= min_components
    })
}

/// Returns `true` if `line`, which is outside a code block, appears to be code or a stack frame.
fn is_code_line(line: &str) -> bool {
    let trimmed = line.trim();
    let has_code_prefix = CODE_PREFIXES.iter().any(|prefix| line.starts_with(prefix));
    let is_list_item = trimmed.starts_with(['-', '*']);
    let is_stack_frame =
        trimmed.starts_with("File \"") || (trimmed.starts_with("at ") && trimmed.contains(':'));
    (has_code_prefix && !is_list_item) || is_stack_frame || trimmed.ends_with(['{', '}', ';'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classify_lines_removes_template_boilerplate() {
        let goal = "Crash on save\r\n<!-- fill\nthis in -->\n### Steps\n**What happened?**\n\
            See https://host.example/rules/no-tabs?x=1 too\nnode: v20.1.0\n- [x] I searched\n\
            ```js\nsave(1.5);\n```\n\tindented()\n";
        let actual: Vec<_> = classify_lines(goal)
            .into_iter()
            .map(|line| format!("{:?} {}", line.kind, line.text))
            .collect();
        let expected = [
            "Title Crash on save",
            "Prose See  too",
            "Link rules/no-tabs",
            "Code save(1.5);",
            "Code indented()",
        ];
        assert_eq!(actual, expected);
    }
}
