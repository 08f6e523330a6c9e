//! Excludes files from the index by their content: binary files, minified files and private keys.

use std::borrow::Cow;

use super::role::{FileRole, has_extension};
use crate::redact::contains_private_key;
use crate::text;
use crate::workspace::walk::SkipReason;

/// The number of leading bytes of a file that are searched for a NUL byte or a private key.
const SNIFF_BYTES: usize = 8000;
/// The formats that tools minify. In other formats, a very long line is embedded data.
const MINIFIABLE_EXTENSIONS: [&str; 9] =
    ["js", "mjs", "cjs", "css", "map", "json", "svg", "html", "xml"];
/// The formats of `MINIFIABLE_EXTENSIONS` in which a long line may be embedded data.
const SOURCE_EXTENSIONS: [&str; 5] = ["js", "mjs", "cjs", "css", "html"];
const MAX_UNMINIFIED_LINE_BYTES: usize = 1000;
/// The maximum average byte distance between `;{(<` delimiters in minified code. String literals
/// and data tables have a lower delimiter density.
const MAX_BYTES_PER_DELIMITER: usize = 100;
/// The percentage of a file's bytes on minified lines above which the file is classified as
/// minified.
const MAX_MINIFIED_PERCENT: u64 = 80;

/// Decodes `bytes`, the content of the file `path`, or returns the reason to skip the file.
pub fn decode_indexable_text<'a>(path: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>, SkipReason> {
    if decode_prefix(bytes).contains('\0') {
        return Err(SkipReason::Binary);
    }
    let text = text::decode_file(path, bytes);
    if has_extension(path, &MINIFIABLE_EXTENSIONS) && is_minified(path, &text) {
        return Err(SkipReason::Minified);
    }
    if is_key_file(path, &text) {
        return Err(SkipReason::Credentials);
    }
    Ok(text)
}

/// Returns whether the file `path`, whose content starts with `bytes`, is neither binary nor a key
/// file.
pub fn is_displayable(path: &str, bytes: &[u8]) -> bool {
    let prefix = decode_prefix(bytes);
    !prefix.contains('\0') && !is_key_file(path, &prefix)
}

fn decode_prefix(bytes: &[u8]) -> Cow<'_, str> {
    text::decode_text(&bytes[..bytes.len().min(SNIFF_BYTES)])
}

/// Returns whether `text` is a PEM file with a private key, or a data file that embeds a private
/// key.
fn is_key_file(path: &str, text: &str) -> bool {
    let prefix = &text[..text.floor_char_boundary(SNIFF_BYTES)];
    if prefix.trim_start().starts_with("-----BEGIN") {
        return prefix.contains("PRIVATE KEY");
    }
    FileRole::from_path(path) == FileRole::Other && contains_private_key(prefix)
}

/// Returns whether `path` has a `.min` suffix or `text` consists mostly of very long code lines.
fn is_minified(path: &str, text: &str) -> bool {
    let stem = path.trim_end_matches(".map").rsplit_once('.').map_or_default(|(stem, _)| stem);
    if stem.ends_with(".min") {
        return true;
    }

    let allows_data_lines = has_extension(path, &SOURCE_EXTENSIONS)
        && text.lines().filter(|line| !line.trim().is_empty()).nth(2).is_some();
    let mut minified_bytes = 0;
    for line in text.lines().filter(|line| line.len() > MAX_UNMINIFIED_LINE_BYTES) {
        let delimiter_count = line.bytes().filter(|byte| b";{(<".contains(byte)).count();
        if !allows_data_lines || delimiter_count * MAX_BYTES_PER_DELIMITER >= line.len() {
            minified_bytes += line.len() as u64;
        }
    }
    minified_bytes * 100 > text.len() as u64 * MAX_MINIFIED_PERCENT
}
