//! Finds the section titles of a reStructuredText document.

use super::{DocumentHeading, is_blank_line, parse_adornment};

/// The minimum length at which an underline that is shorter than its title is accepted.
const MIN_UNDERLINE_LENGTH: usize = 4;

/// Returns the titles in `lines`. Levels follow the order in which adornment styles first appear.
pub(super) fn find_headings<'a>(lines: &[&'a str]) -> Vec<DocumentHeading<'a>> {
    let mut headings = Vec::new();
    let mut styles = Vec::new();
    // The index of the first line after the previous heading.
    let mut first_unused_line = 0;

    for (title_index, &[title_line, next_line]) in lines.array_windows().enumerate() {
        let underline = next_line.trim_end();
        let Some(adornment) = parse_adornment(underline) else { continue };
        let title = title_line.trim();
        if title_index < first_unused_line
            || title.is_empty()
            || parse_adornment(title).is_some()
            || underline.len() < title.chars().count().min(MIN_UNDERLINE_LENGTH)
        {
            continue;
        }

        let previous_line = (title_index > first_unused_line).then(|| lines[title_index - 1]);
        let has_overline = previous_line.and_then(parse_adornment) == Some(adornment);
        let starts_block = previous_line.is_none_or(is_blank_line) && title_line.starts_with(title);
        if !has_overline && !starts_block {
            continue;
        }

        let style = (adornment, has_overline);
        let level = styles.iter().position(|&seen| seen == style).unwrap_or(styles.len());
        if level == styles.len() {
            styles.push(style);
        }
        let line_index = title_index - usize::from(has_overline);
        headings.push(DocumentHeading { line_index, level, title });
        first_unused_line = title_index + 2;
    }
    headings
}
