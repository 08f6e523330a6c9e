//! Counts o200k_base tokens exactly, with a hash table that is embedded in the binary.
//!
//! Initializing a tokenizer library would exceed the latency budget of a command on a cached index,
//! and no heuristic estimate is both an upper bound for hashes and accurate for code.

use unicode_general_category::{GeneralCategory, get_general_category};

use super::vocabulary_hash::{RANK_MASK, SLOT_COUNT, locate_token};

static RANK_TABLE: &[u8; SLOT_COUNT * 8] = include_bytes!(concat!(env!("OUT_DIR"), "/o200k.slots"));

/// The maximum length of a piece that is byte-pair encoded. Merging takes quadratic time, so a
/// longer piece is counted as one token per byte, an upper bound.
const MAX_MERGED_PIECE_BYTES: usize = 1024;
/// The maximum number of digits in one piece.
const MAX_PIECE_DIGITS: usize = 3;
/// The rank of a byte sequence that is not a token.
const NO_RANK: u64 = u64::MAX;
/// The English contractions that belong to the preceding word. `ſ` case-folds to `s`.
const CONTRACTIONS: [&str; 8] = ["'s", "'t", "'re", "'ve", "'m", "'ll", "'d", "'ſ"];

/// Counts the tokens of `text`. The result is exact, or an upper bound if a word exceeds
/// `MAX_MERGED_PIECE_BYTES`.
pub fn count_tokens(text: &str) -> usize {
    let mut token_count = 0;
    let mut remaining = text;
    while !remaining.is_empty() {
        let (piece, rest) = remaining.split_at(measure_piece(remaining));
        token_count += count_piece_tokens(piece.as_bytes());
        remaining = rest;
    }
    token_count
}

/// Returns the merge rank of `token`, or `None` if `token` is not in the vocabulary. Lower ranks
/// merge first.
fn find_rank(token: &[u8]) -> Option<u64> {
    let slots = RANK_TABLE.as_chunks::<8>().0;
    let (first_slot, hash_bits) = locate_token(token);
    (first_slot..SLOT_COUNT)
        .chain(0..first_slot)
        .map(|slot| u64::from_le_bytes(slots[slot]))
        .take_while(|&entry| entry != 0)
        .find(|entry| entry & !RANK_MASK == hash_bits)
        .map(|entry| entry & RANK_MASK)
}

/// Counts the tokens of `piece` by byte-pair encoding, which repeatedly merges the adjacent pair
/// with the lowest rank.
fn count_piece_tokens(piece: &[u8]) -> usize {
    if piece.len() == 1 || find_rank(piece).is_some() {
        return 1;
    }
    if piece.len() > MAX_MERGED_PIECE_BYTES {
        return piece.len();
    }

    let mut boundaries: Vec<usize> = (0..=piece.len()).collect();
    let mut pair_ranks: Vec<u64> =
        (0..piece.len() - 1).map(|index| find_pair_rank(piece, &boundaries, index)).collect();
    while let Some(index) = (0..pair_ranks.len()).min_by_key(|&index| pair_ranks[index])
        && pair_ranks[index] != NO_RANK
    {
        boundaries.remove(index + 1);
        pair_ranks.remove(index);
        for neighbor in index.saturating_sub(1)..pair_ranks.len().min(index + 1) {
            pair_ranks[neighbor] = find_pair_rank(piece, &boundaries, neighbor);
        }
    }
    boundaries.len() - 1
}

/// Returns the rank of the two tokens of `piece` that start at `boundaries[index]`, concatenated.
fn find_pair_rank(piece: &[u8], boundaries: &[usize], index: usize) -> u64 {
    find_rank(&piece[boundaries[index]..boundaries[index + 2]]).unwrap_or(NO_RANK)
}

/// The character classes that the pre-tokenization pattern of o200k_base distinguishes.
#[derive(Clone, Copy, PartialEq)]
enum CharClass {
    Upper,
    Lower,
    /// A letter without case.
    Caseless,
    /// A combining mark.
    Mark,
    Number,
    Space,
    Other,
}

fn classify_char(character: char) -> CharClass {
    use GeneralCategory::*;
    match character {
        'a'..='z' => CharClass::Lower,
        'A'..='Z' => CharClass::Upper,
        '0'..='9' => CharClass::Number,
        _ if character.is_whitespace() => CharClass::Space,
        _ if character.is_ascii() => CharClass::Other,
        _ => match get_general_category(character) {
            UppercaseLetter | TitlecaseLetter => CharClass::Upper,
            LowercaseLetter => CharClass::Lower,
            ModifierLetter | OtherLetter => CharClass::Caseless,
            NonspacingMark | SpacingMark | EnclosingMark => CharClass::Mark,
            DecimalNumber | LetterNumber | OtherNumber => CharClass::Number,
            _ => CharClass::Other,
        },
    }
}

/// Returns the byte length of the longest prefix of `text` whose characters satisfy `predicate`.
fn measure_prefix(text: &str, predicate: impl Fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(predicate).len()
}

/// Returns the byte length of the first piece of `text` under the pre-tokenization of o200k_base: a
/// word with the preceding character, up to three digits, punctuation, or whitespace.
fn measure_piece(text: &str) -> usize {
    let first = text.chars().next().unwrap_or_default();
    let first_class = classify_char(first);
    let can_precede_word =
        matches!(first_class, CharClass::Space | CharClass::Other) && !matches!(first, '\r' | '\n');
    let word_start = if can_precede_word { first.len_utf8() } else { 0 };
    let word_end = word_start + measure_word(&text[word_start..]);
    if word_end > word_start {
        return word_end + measure_contraction(&text[word_end..]);
    }

    if first_class == CharClass::Number {
        let candidates = text.chars().take(MAX_PIECE_DIGITS);
        let digits = candidates.take_while(|&next| classify_char(next) == CharClass::Number);
        return digits.map(char::len_utf8).sum();
    }

    let punctuation_start = usize::from(first == ' ');
    let punctuation_length = measure_prefix(&text[punctuation_start..], |next| {
        matches!(classify_char(next), CharClass::Other | CharClass::Mark)
    });
    if punctuation_length > 0 {
        let end = punctuation_start + punctuation_length;
        return end + measure_prefix(&text[end..], |next| matches!(next, '\r' | '\n' | '/'));
    }
    measure_whitespace(text)
}

/// Returns the byte length of the whitespace piece at the start of `text`.
fn measure_whitespace(text: &str) -> usize {
    let whitespace = &text[..measure_prefix(text, char::is_whitespace)];
    if let Some(line_end) = whitespace.rfind(['\r', '\n']) {
        return line_end + 1;
    }
    match whitespace.char_indices().next_back() {
        // The last space belongs to the following piece.
        Some((last_start @ 1.., _)) if whitespace.len() < text.len() => last_start,
        _ => whitespace.len(),
    }
}

/// Returns the byte length of the word at the start of `text`: uppercase letters followed by
/// lowercase letters. Caseless letters and marks count as either.
fn measure_word(text: &str) -> usize {
    use CharClass::{Caseless, Lower, Mark, Upper};
    let upper_length =
        measure_prefix(text, |next| matches!(classify_char(next), Upper | Caseless | Mark));
    let lower_length = measure_prefix(&text[upper_length..], |next| {
        matches!(classify_char(next), Lower | Caseless | Mark)
    });
    if lower_length > 0 {
        return upper_length + lower_length;
    }
    // The pattern backtracks to the last caseless character, which can end the word.
    match text[..upper_length].trim_end_matches(|last| classify_char(last) == Upper) {
        "" => upper_length,
        word => word.len(),
    }
}

/// Returns the byte length of the contraction at the start of `text`, or 0 if `text` does not start
/// with a contraction.
fn measure_contraction(text: &str) -> usize {
    for contraction in CONTRACTIONS {
        let prefix = text.get(..contraction.len());
        if prefix.is_some_and(|prefix| prefix.eq_ignore_ascii_case(contraction)) {
            return contraction.len();
        }
    }
    0
}

#[cfg(test)]
mod tests {
    use super::count_tokens;

    fn assert_matches_reference(text: &str) {
        let expected = tiktoken_rs::o200k_base_singleton().count_ordinary(text);
        assert_eq!(count_tokens(text), expected, "{text:?}");
    }

    #[test]
    fn count_matches_the_reference_tokenizer_on_code_and_prose() {
        assert_matches_reference(include_str!("tokens.rs"));
        assert_matches_reference(include_str!("../../LICENSE"));
    }

    #[test]
    fn count_matches_the_reference_tokenizer_on_random_text() {
        let alphabet: Vec<char> =
            "aAbZeEsSt'' \t\n\r\u{a0}019/_-=(){}\"\\.é\u{301}ßЖж中文字かカ한ไทยहिन्दी٣🦀…"
                .chars()
                .collect();
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..3000 {
            let length = rng.usize(1..40);
            let text: String = (0..length).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
            assert_matches_reference(&text);
        }
    }
}
