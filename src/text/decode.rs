//! Converts files and user input to UTF-8 text with LF line ends, so that the encoding and the line
//! ends of an input do not affect any result.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use super::notebook::{extract_cell_text, is_notebook};
use super::print::strip_styles;
use crate::error::{Error, ErrorKind, Result};

/// Returns the text that is indexed and displayed for the file `path` with the content `bytes`. For
/// a notebook, returns the source of the cells.
pub fn decode_file<'a>(path: &str, bytes: &'a [u8]) -> Cow<'a, str> {
    let text = decode_text(bytes);
    if is_notebook(path)
        && let Some(cell_text) = extract_cell_text(&text)
    {
        return cell_text.into();
    }
    text
}

/// Decodes `bytes` as UTF-8, or as their byte-order mark specifies, and converts line ends to LF.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if memchr::memchr(b'\r', text.as_bytes()).is_none() {
        return text;
    }
    let text = text.replace("\r\n", "\n");
    // An isolated CR in a file with LF line ends is data: git and compilers do not end a line there.
    let has_cr_line_ends = text.matches('\r').count() > text.matches('\n').count();
    if has_cr_line_ends { text.replace('\r', "\n").into() } else { text.into() }
}

/// Returns `bytes` without a byte-order mark, and converted to UTF-8 if the mark specifies UTF-16.
/// Line ends and invalid UTF-8 are preserved, so the result is the content that ripgrep searches.
pub fn decode_byte_order_mark(bytes: &[u8]) -> Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(bytes) {
        None => bytes.into(),
        Some((encoding, length)) if encoding == encoding_rs::UTF_8 => bytes[length..].into(),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
    }
}

/// Returns `input`, such as pasted tool output, with LF line ends and no terminal escape sequences.
pub fn normalize_input(input: &str) -> String {
    let input = input.replace("\r\n", "\n");
    // Escape sequences are stripped line by line, so that an unterminated sequence cannot consume
    // subsequent lines.
    let lines: Vec<String> = input.split(['\n', '\r']).map(strip_styles).collect();
    lines.join("\n")
}

/// Reads and decodes `input`. `name` identifies the input in error messages. Returns
/// `ErrorKind::Limit` as soon as `input` exceeds `max_bytes`.
pub fn read_bounded_text(name: &Path, input: impl Read, max_bytes: usize) -> Result<String> {
    let mut bytes = Vec::new();
    input.take(max_bytes as u64 + 1).read_to_end(&mut bytes).map_err(Error::io(name))?;
    if bytes.len() > max_bytes {
        let message = format!("{} exceeds the limit of {max_bytes} bytes", name.display());
        return Err(Error::new(ErrorKind::Limit, message, "reduce the input to the relevant part"));
    }
    Ok(decode_text(&bytes).into_owned())
}
