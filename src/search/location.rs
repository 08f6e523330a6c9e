//! Parses the line numbers of a target: `path:LINE` and `path:START-END`.

use crate::error::{Error, ErrorKind, Result};
use crate::text::print::format_count;

/// Consecutive lines of a file. Both bounds are 1-based and inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineRange {
    pub start: u32,
    pub end: u32,
    /// Whether the target has the form `path:START-END`, as opposed to `path:LINE`.
    pub has_explicit_end: bool,
}

impl LineRange {
    /// Parses `text` as `LINE` or `START-END`.
    fn parse_bounds(text: &str) -> Option<Self> {
        let bounds = text.split_once('-');
        let (start, end) = bounds.unwrap_or((text, text));
        Some(Self {
            start: start.parse().ok()?,
            end: end.parse().ok()?,
            has_explicit_end: bounds.is_some(),
        })
    }

    /// Restricts this range to the `line_count` lines of the file `path`. Returns an error if the
    /// range is reversed or starts after the last line.
    pub fn clamp_to_file(self, path: &str, line_count: u32) -> Result<Self> {
        let Self { start, end, .. } = self;
        if end < start {
            let message = format!("the range {start}-{end} ends before it starts");
            return Err(Error::new(ErrorKind::Usage, message, "pass path:START-END"));
        }
        let last_line = line_count.max(1);
        if start > last_line {
            let message = format!("`{path}` has {}", format_count(line_count as usize, "line"));
            let hint = format!("pass a line from 1 to {last_line}, not {start}");
            return Err(Error::new(ErrorKind::NotFound, message, hint));
        }
        Ok(Self { start: start.max(1), end: end.clamp(1, last_line), ..self })
    }
}

/// Splits `target` into its path and its lines. Returns `None` if `target` has no line number. The
/// column of `path:LINE:COLUMN` is ignored.
pub fn split_location(target: &str) -> Option<(&str, LineRange)> {
    let (prefix, bounds) = target.rsplit_once(':')?;
    let range = LineRange::parse_bounds(bounds)?;
    // `path::0` names a symbol.
    if prefix.ends_with(':') {
        return None;
    }
    if let Some((path, line)) = prefix.rsplit_once(':')
        && let Some(line) = LineRange::parse_bounds(line)
    {
        return Some((path, line));
    }
    Some((prefix, range))
}

/// Expands a `target` such as `path:1-9,20-30` to one target for each range. Returns any other
/// `target` unchanged.
pub fn expand_range_list(target: &str) -> Vec<String> {
    if let Some((path, list)) = target.rsplit_once(':')
        && list.split(',').all(|bounds| LineRange::parse_bounds(bounds).is_some())
    {
        return list.split(',').map(|bounds| format!("{path}:{bounds}")).collect();
    }
    vec![target.to_owned()]
}
