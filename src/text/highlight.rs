//! Finds the terms of a query in the lines of an excerpt.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{get_slice_offset, words};

/// Matches text against a set of weighted terms.
pub struct TermHighlighter {
    weights: FxHashMap<String, f32>,
    /// A bit matrix indexed by the first two bytes of each term. Stemming preserves the first two
    /// bytes, so most words are rejected without stemming.
    prefix_filter: [u128; 128],
}

impl TermHighlighter {
    /// Creates a highlighter for `terms`, pairs of a normalized term and its weight.
    pub fn new(terms: impl IntoIterator<Item = (String, f32)>) -> Self {
        let weights: FxHashMap<String, f32> = terms.into_iter().collect();
        let mut prefix_filter = [0; 128];
        for (first, second) in weights.keys().filter_map(|term| get_prefix_key(term)) {
            prefix_filter[first] |= 1 << second;
        }
        Self { weights, prefix_filter }
    }

    /// Returns the disjoint byte ranges of `line` that match a term, in order, and the total weight
    /// of the distinct terms that match.
    pub fn find_matches(&self, line: &str) -> (Vec<Range<usize>>, f32) {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        let mut matched_terms: Vec<(&String, f32)> = Vec::new();
        words::for_each_word(line, |word, _| {
            for source in
                words::iter_term_sources(word).filter(|source| self.may_match_word(source))
            {
                let term = words::normalize_term(source);
                let Some((term, &weight)) = self.weights.get_key_value(&term) else { continue };
                if matched_terms.iter().all(|&(matched_term, _)| matched_term != term) {
                    matched_terms.push((term, weight));
                }
                let start = get_slice_offset(line, source);
                push_merged_range(&mut ranges, start..start + source.len());
            }
        });
        (ranges, matched_terms.iter().map(|(_, weight)| weight).sum())
    }

    /// Returns `false` if `word` cannot normalize to any query term. A `true` result may be a false
    /// positive.
    pub fn may_match_word(&self, word: &str) -> bool {
        get_prefix_key(word)
            .is_none_or(|(first, second)| self.prefix_filter[first] & 1 << second != 0)
    }
}

/// Appends `range` to `ranges`, merging `range` with any trailing ranges that overlap or are
/// adjacent.
fn push_merged_range(ranges: &mut Vec<Range<usize>>, mut range: Range<usize>) {
    while let Some(overlapping) = ranges.pop_if(|last| last.end >= range.start) {
        range.start = range.start.min(overlapping.start);
    }
    ranges.push(range);
}

/// Returns the first two bytes of `word` in lower case, or `None` if normalization may change
/// either byte.
fn get_prefix_key(word: &str) -> Option<(usize, u8)> {
    let [first, second, ..] = word.as_bytes() else { return None };
    let is_stable =
        first.is_ascii_alphanumeric() && second.is_ascii_alphanumeric() && word.is_ascii();
    is_stable.then(|| (first.to_ascii_lowercase().into(), second.to_ascii_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_matches_are_merged_and_each_term_counts_once() {
        let terms = words::extract_terms("url_prefix 数据");
        let highlighter = TermHighlighter::new(terms.into_iter().map(|term| (term, 1.0)));
        let line = "urlPrefixes = get_url(url) # 数据";

        let (ranges, weight) = highlighter.find_matches(line);

        let matches: Vec<&str> = ranges.into_iter().map(|range| &line[range]).collect();
        assert_eq!(matches, ["urlPrefixes", "url", "url", "数据"]);
        assert_eq!(weight, 6.0);
    }
}
