//! Detects the body of a private key in a diff, a JSON string, source code or a log, even if one of
//! its PEM boundaries is truncated.

use super::ByteSpan;
use super::syntax::{
    count_bytes, ends_with_ignore_case, find_run_end, has_digit, is_base64_byte,
    starts_with_ignore_case,
};

const BOUNDARY_DASHES: &[u8] = b"-----";
/// The minimum length of a base64 run that counts as a line of a key body.
pub const MIN_BODY_LINE_BYTES: usize = 20;
/// The maximum distance between two lines of a body, for quotes, indentation or a log prefix.
const MAX_LINE_GAP_BYTES: usize = 64;
/// The maximum distance in bytes between a PEM boundary and the key body. The limit accommodates
/// the headers of an encrypted key.
const MAX_HEADER_GAP_BYTES: usize = 200;
/// The widths at which PEM and OpenSSH wrap a body, without and with a `+` diff marker.
const WRAPPED_LINE_WIDTHS: [usize; 4] = [64, 65, 70, 71];
/// The number of wrapped lines that identify a key without any boundary.
const MIN_WRAPPED_LINES: usize = 2;
/// The maximum number of hexadecimal digits in a key line. A line with more is classified as a
/// hash.
const MAX_HEX_DIGITS_IN_LINE: usize = 55;
const MIN_UPPERCASE_IN_LINE: usize = 13;

/// A `-----BEGIN … PRIVATE KEY-----` or `-----END … PRIVATE KEY-----` line.
pub struct PemBoundary {
    pub is_begin: bool,
    /// The offset after the closing dashes.
    pub end: usize,
}

/// Consecutive base64 lines.
struct Base64Block {
    span: ByteSpan,
    /// The number of lines that have the line-wrapping format of a private key.
    wrapped_line_count: usize,
}

/// Appends the span of each private key body in `text` to `spans`.
pub fn find_key_bodies(text: &str, spans: &mut Vec<ByteSpan>) {
    // The end offset of the last boundary, if the last boundary was a `BEGIN` boundary.
    let mut body_start: Option<usize> = None;
    let mut block: Option<Base64Block> = None;
    let mut offset = 0;
    while offset < text.len() {
        if let Some(boundary) = parse_pem_boundary(text, offset) {
            if boundary.is_begin {
                spans.extend(find_unterminated_key(text, block.take(), body_start));
            } else {
                spans.extend(find_terminated_key(text, block.take(), body_start, offset));
            }
            body_start = boundary.is_begin.then_some(boundary.end);
            offset = boundary.end;
            continue;
        }

        let run_end = find_run_end(text, offset, is_base64_byte);
        if run_end - offset >= MIN_BODY_LINE_BYTES {
            let wrapped_line_count = usize::from(is_wrapped_key_line(text, offset..run_end));
            if let Some(block) = &mut block
                && is_line_gap(&text[block.span.end..offset])
            {
                block.span.end = run_end;
                block.wrapped_line_count += wrapped_line_count;
            } else {
                let previous =
                    block.replace(Base64Block { span: offset..run_end, wrapped_line_count });
                spans.extend(find_unterminated_key(text, previous, body_start));
            }
        }
        offset = run_end.max(offset + 1);
    }
    spans.extend(find_unterminated_key(text, block, body_start));
}

/// Returns the span of the key that precedes an `END` boundary at `boundary_start`. `block` is the
/// last base64 block, and `body_start` is the end of the matching `BEGIN` boundary.
fn find_terminated_key(
    text: &str,
    block: Option<Base64Block>,
    body_start: Option<usize>,
    boundary_start: usize,
) -> Option<ByteSpan> {
    match block {
        Some(block) if boundary_start - block.span.end <= MAX_HEADER_GAP_BYTES => {
            Some(trim_span(text, block.span.start..boundary_start))
        }
        Some(_) => find_unterminated_key(text, block, body_start),
        None => {
            let span = body_start?..boundary_start;
            let is_key = span.len() <= MAX_HEADER_GAP_BYTES && is_short_body(&text[span.clone()]);
            is_key.then(|| trim_span(text, span))
        }
    }
}

/// Returns the span of `block`, which has no `END` boundary, if `block` has the line wrapping of a
/// key or follows the `BEGIN` boundary that ends at `body_start`.
fn find_unterminated_key(
    text: &str,
    block: Option<Base64Block>,
    body_start: Option<usize>,
) -> Option<ByteSpan> {
    let Base64Block { span, wrapped_line_count } = block?;
    let follows_begin = body_start.is_some_and(|start| span.start - start <= MAX_HEADER_GAP_BYTES);
    if !follows_begin && wrapped_line_count < MIN_WRAPPED_LINES {
        return None;
    }
    // If the text was truncated inside the key, the key's last line can be short.
    let next_line_start = find_run_end(text, span.end, |byte| byte.is_ascii_whitespace());
    let next_line_end = find_run_end(text, next_line_start, is_base64_byte);
    let is_truncated =
        next_line_end > next_line_start && text[next_line_end..].trim_start().is_empty();
    Some(span.start..if is_truncated { next_line_end } else { span.end })
}

/// Parses the boundary of a private key at `offset` in `text`, ignoring case.
pub fn parse_pem_boundary(text: &str, offset: usize) -> Option<PemBoundary> {
    let after_dashes = text.as_bytes()[offset..].strip_prefix(BOUNDARY_DASHES)?;
    let is_begin = starts_with_ignore_case(after_dashes, "BEGIN ");
    if !is_begin && !starts_with_ignore_case(after_dashes, "END ") {
        return None;
    }
    let label_start = offset + BOUNDARY_DASHES.len();
    let label_end =
        find_run_end(text, label_start, |byte| byte.is_ascii_alphanumeric() || byte == b' ');
    let label = &text.as_bytes()[label_start..label_end];
    if !ends_with_ignore_case(label, "PRIVATE KEY")
        && !ends_with_ignore_case(label, "PRIVATE KEY BLOCK")
    {
        return None;
    }
    Some(PemBoundary { is_begin, end: find_run_end(text, label_end, |byte| byte == b'-') })
}

/// Returns whether the base64 run `span` of `text` ends a line and has the width and the character
/// distribution of a key line.
fn is_wrapped_key_line(text: &str, span: ByteSpan) -> bool {
    let next_byte = text.as_bytes().get(span.end);
    let line = &text[span];
    WRAPPED_LINE_WIDTHS.contains(&line.len())
        && has_digit(line)
        && count_bytes(line.as_bytes(), u8::is_ascii_hexdigit) <= MAX_HEX_DIGITS_IN_LINE
        && count_bytes(line.as_bytes(), u8::is_ascii_uppercase) >= MIN_UPPERCASE_IN_LINE
        && matches!(next_byte, None | Some(b'\n' | b'\r' | b'\\'))
}

/// Returns whether `content`, the text between two boundaries, is base64 and not code that
/// mentions both boundaries.
fn is_short_body(content: &str) -> bool {
    content.bytes().any(|byte| byte.is_ascii_alphanumeric())
        && content.bytes().all(|byte| {
            is_base64_byte(byte) || byte.is_ascii_whitespace() || b"\\-.".contains(&byte)
        })
}

/// Returns whether `gap` is short enough, and spans at most one line, to separate two lines of the
/// same key.
fn is_line_gap(gap: &str) -> bool {
    gap.len() <= MAX_LINE_GAP_BYTES && gap.matches('\n').count() <= 2
}

/// Returns `span` of `text` without its leading and trailing whitespace.
fn trim_span(text: &str, span: ByteSpan) -> ByteSpan {
    let content = &text[span.clone()];
    span.end - content.trim_start().len()..span.start + content.trim_end().len()
}
