//! Replaces unparsable source text with spaces, preserving byte offsets and line numbers.

use std::borrow::Cow;
use std::ops::Range;

use serde::Deserialize;

use super::language::{c, html, typescript};

/// The text that is masked before parsing: the `mask` key of a descriptor.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum SourceMask {
    #[default]
    None,
    /// All text outside `<script>` elements.
    Markup,
    /// The macros and conditional directives that the C and C++ grammars cannot parse.
    Macros,
    /// The variance annotations of TypeScript.
    Variance,
}

impl SourceMask {
    /// Returns `text` with spaces in place of the masked ranges.
    pub fn mask_text(self, text: &str) -> Cow<'_, str> {
        let ranges = match self {
            Self::None => Vec::new(),
            Self::Markup => html::find_markup_ranges(text),
            Self::Macros => c::find_unparsable_ranges(text),
            Self::Variance => typescript::find_variance_annotations(text),
        };
        if ranges.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(blank_ranges(text, ranges)) }
    }
}

/// Replaces each byte of `text` in `ranges`, except newlines, with a space. Ranges may overlap.
fn blank_ranges(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    ranges.sort_unstable_by_key(|range| range.start);

    let mut blanked_end = 0;
    for range in ranges {
        let start = range.start.max(blanked_end);
        blanked_end = range.end.max(blanked_end);
        for byte in &mut bytes[start..blanked_end] {
            if *byte != b'\n' {
                *byte = b' ';
            }
        }
    }
    String::from_utf8(bytes).expect("masked ranges start and end at ASCII characters")
}
