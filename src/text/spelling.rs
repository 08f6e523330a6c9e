//! Suggests a correction for a misspelled name.

/// The number of name characters per allowed edit. The allowed edit count is rounded up.
const CHARS_PER_EDIT: usize = 4;
const MAX_EDIT_DISTANCE: usize = 3;

/// Returns the element of `candidates` with the smallest case-insensitive edit distance to `word`,
/// or `None` if every candidate exceeds the allowed distance. Ties are broken alphabetically.
pub fn find_closest_match<T: AsRef<str>>(
    word: &str,
    candidates: impl IntoIterator<Item = T>,
) -> Option<T> {
    let word = word.to_lowercase();
    let max_distance = word.chars().count().div_ceil(CHARS_PER_EDIT).min(MAX_EDIT_DISTANCE);
    let mut closest: Option<(usize, T)> = None;
    for candidate in candidates {
        let name = candidate.as_ref();
        if name.len().abs_diff(word.len()) > max_distance
            || estimate_min_edit_distance(&word, name) > max_distance
        {
            continue;
        }
        let distance = strsim::osa_distance(&word, &name.to_lowercase());
        let is_closer = closest
            .as_ref()
            .is_none_or(|(best_distance, best)| (distance, name) < (*best_distance, best.as_ref()));
        if distance <= max_distance && is_closer {
            closest = Some((distance, candidate));
        }
    }
    closest.map(|(_, candidate)| candidate)
}

/// Returns a fast lower bound on the edit distance between `left` and `right`. The bound is valid
/// because an edit adds or removes at most one distinct character.
fn estimate_min_edit_distance(left: &str, right: &str) -> usize {
    if !left.is_ascii() || !right.is_ascii() {
        return 0;
    }
    let left_set = build_character_set(left);
    let right_set = build_character_set(right);
    (left_set & !right_set).count_ones().max((right_set & !left_set).count_ones()) as usize
}

/// Returns the bit set of the lowercased characters of `ascii_text`.
fn build_character_set(ascii_text: &str) -> u128 {
    ascii_text.bytes().fold(0, |set, byte| set | 1 << byte.to_ascii_lowercase())
}
