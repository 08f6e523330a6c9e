//! Validates user-supplied text for record fields.

use crate::error::{Error, ErrorKind, Result};

/// The maximum size in bytes of a note, a decision, a summary or a task's goal.
pub const MAX_TEXT_BYTES: usize = 64 << 10;

/// Returns the trimmed `text`, which may be empty, or `ErrorKind::Limit` if `text` exceeds
/// [`MAX_TEXT_BYTES`]. `field_name` identifies the value in the error.
pub fn validate_text(field_name: &str, text: &str) -> Result<String> {
    if text.len() > MAX_TEXT_BYTES {
        let message = format!(
            "the {field_name} has {} bytes, which exceeds the limit of {MAX_TEXT_BYTES}",
            text.len()
        );
        return Err(Error::new(ErrorKind::Limit, message, "shorten the text"));
    }
    Ok(text.trim().to_owned())
}

/// Validates `text` like [`validate_text`], and returns `ErrorKind::Usage` if `text` is blank.
pub fn require_text(field_name: &str, text: &str) -> Result<String> {
    let text = validate_text(field_name, text)?;
    if text.is_empty() {
        let message = format!("the {field_name} is empty");
        return Err(Error::new(ErrorKind::Usage, message, "pass a non-empty value"));
    }
    Ok(text)
}
