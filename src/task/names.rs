//! Validates the names of agents, teams and roles.

use crate::error::{Error, ErrorKind, Result};
use crate::store::require_text;
use crate::text::print::sanitize_line;

const MAX_NAME_CHARS: usize = 80;

/// Returns the trimmed `input`, or an error unless `input` is one non-empty line of at most
/// [`MAX_NAME_CHARS`] characters. `field_name` identifies the value in the error.
pub fn parse_name(field_name: &str, input: &str) -> Result<String> {
    let name = require_text(field_name, input).map_err(|error| error.with_hint("pass a name"))?;
    if name.chars().count() > MAX_NAME_CHARS || sanitize_line(&name) != name {
        let message =
            format!("the {field_name} must be one line of at most {MAX_NAME_CHARS} characters");
        return Err(Error::new(ErrorKind::Usage, message, "pass a short name"));
    }
    Ok(name)
}

/// Parses `input` like [`parse_name`], but returns `None` if `input` is blank or `none`.
pub fn parse_optional_name(field_name: &str, input: &str) -> Result<Option<String>> {
    parse_clearable_value(input).map(|name| parse_name(field_name, name)).transpose()
}

/// Returns the trimmed `input`, or `None` if `input` is blank or `none`, the values that clear a
/// field.
pub(super) fn parse_clearable_value(input: &str) -> Option<&str> {
    let value = input.trim();
    let is_cleared = value.is_empty() || value.eq_ignore_ascii_case("none");
    (!is_cleared).then_some(value)
}
