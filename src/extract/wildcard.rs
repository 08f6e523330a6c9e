//! Matches the wildcard patterns that descriptors use for names and keys.

/// Returns `true` if all of `text` matches `pattern`, in which `*` matches any substring.
pub(super) fn matches_wildcard(pattern: &str, text: &str) -> bool {
    let Some((prefix, pattern_rest)) = pattern.split_once('*') else { return pattern == text };
    let Some(text_rest) = text.strip_prefix(prefix) else { return false };
    pattern_rest.is_empty()
        || text_rest
            .char_indices()
            .any(|(offset, _)| matches_wildcard(pattern_rest, &text_rest[offset..]))
}

/// Returns `true` if `text` matches at least one of `patterns`.
pub(super) fn matches_any_wildcard(patterns: &[String], text: &str) -> bool {
    patterns.iter().any(|pattern| matches_wildcard(pattern, text))
}
