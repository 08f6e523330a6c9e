//! HTML: the `<script>` elements of Vue and Svelte single-file components.

use std::ops::Range;

/// Returns the ranges of `text` that are outside the code of its `<script>` elements.
pub fn find_markup_ranges(text: &str) -> Vec<Range<usize>> {
    let text = text.to_ascii_lowercase();
    let mut ranges = Vec::new();
    let mut markup_start = 0;
    let mut offset = 0;
    while let Some(tag_start) = find_substring_offset(&text, offset, "<") {
        offset = tag_start + 1;
        let tag = &text[offset..];
        if tag.starts_with("!--") {
            offset = find_substring_offset(&text, tag_start, "-->").unwrap_or(text.len());
            continue;
        }
        if !is_script_tag(tag) {
            continue;
        }

        let Some(tag_length) = find_tag_end(tag) else { break };
        let attributes = &tag[..tag_length];
        let code_start = offset + tag_length + 1;
        let is_self_closing = attributes.ends_with('/');
        if is_self_closing {
            offset = code_start;
            continue;
        }
        offset = find_substring_offset(&text, code_start, "</script").unwrap_or(text.len());
        if !attributes.contains("json") {
            ranges.push(markup_start..code_start);
            markup_start = offset;
        }
    }
    ranges.push(markup_start..text.len());
    ranges
}

/// Returns the offset of the first `needle` in `text` at or after `start`.
fn find_substring_offset(text: &str, start: usize, needle: &str) -> Option<usize> {
    text[start..].find(needle).map(|distance| start + distance)
}

/// Returns `true` if `tag`, the lowercase text after a `<`, opens a script element.
fn is_script_tag(tag: &str) -> bool {
    tag.strip_prefix("script").is_some_and(|rest| rest.starts_with(['>', ' ', '\t', '\r', '\n']))
}

/// Returns the offset of the `>` that ends `tag`, skipping quoted values such as `"T extends A<B>"`.
fn find_tag_end(tag: &str) -> Option<usize> {
    let mut open_quote = None;
    for (offset, byte) in tag.bytes().enumerate() {
        match (open_quote, byte) {
            (None, b'>') => return Some(offset),
            (None, b'"' | b'\'') => open_quote = Some(byte),
            (Some(quote), _) if quote == byte => open_quote = None,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use crate::extract::mask::SourceMask;

    #[test]
    fn markup_mask_keeps_only_scripts_at_their_offsets() {
        for (text, expected_code) in [
            ("<p>é</p>\n<script>a</script>", "\na"),
            ("<SCRIPT\r\n generic=\"A<B>\">a</SCRIPT><script setup>b", "\nab"),
            ("<!-- <script>a</script> --><script src='a'/><scripted>b", ""),
            ("<script type=\"application/ld+json\">{}</script>", ""),
        ] {
            let masked = SourceMask::Markup.mask_text(text);
            assert_eq!(masked.len(), text.len(), "{text}");
            assert_eq!(masked.replace(' ', ""), expected_code, "{text}");
        }
    }
}
