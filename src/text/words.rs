//! The search tokenizer for code, goals and memory records.
//!
//! Text is split into *words*, such as `getURL_prefix`, `dry-run` or two CJK characters. A word yields
//! *terms*: its parts and, if it has several, their concatenation. Terms are lowercased and stemmed,
//! so `url_prefix`, `urlPrefixes` and `url-prefix` yield the same three terms.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The maximum length of a word. A longer run of word characters is treated as encoded data and
/// skipped.
const MAX_WORD_BYTES: usize = 128;
/// The minimum length of a term that is stemmed.
const MIN_STEMMED_BYTES: usize = 4;

/// Calls `visit` with each word of `text` and its byte offset. In a script that is written without
/// spaces, each character and each bigram is a word.
pub fn for_each_word<'a>(text: &'a str, mut visit: impl FnMut(&'a str, usize)) {
    let bytes = text.as_bytes();
    let mut offset = 0;
    while offset < bytes.len() {
        // `&` instead of `&&` avoids a second unpredictable branch.
        if bytes[offset].is_ascii() & !is_ascii_word_byte(bytes[offset]) {
            offset += 1;
            continue;
        }

        let word_end = find_word_end(text, offset);
        if word_end > offset {
            if word_end - offset <= MAX_WORD_BYTES {
                visit(&text[offset..word_end], offset);
            }
            offset = word_end;
            continue;
        }

        let mut characters = text[offset..].chars();
        let first = characters.next().unwrap_or_default();
        let first_end = offset + first.len_utf8();
        if is_unspaced_script(first) {
            visit(&text[offset..first_end], offset);
            if let Some(second) = characters.next()
                && is_unspaced_script(second)
            {
                visit(&text[offset..first_end + second.len_utf8()], offset);
            }
        }
        offset = first_end;
    }
}

/// Returns the words of the query `text`. A single character of an unspaced script is omitted if
/// the character is part of a bigram, because bigrams are more selective.
pub fn extract_query_words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for_each_word(text, |word, offset| {
        let is_in_bigram = word.chars().count() == 1
            && word.starts_with(is_unspaced_script)
            && (text[..offset].ends_with(is_unspaced_script)
                || text[offset + word.len()..].starts_with(is_unspaced_script));
        if !is_in_bigram && split_identifier(word).next().is_some() {
            words.push(word);
        }
    });
    words
}

/// Returns the end offset of the word at `start` in `text`, or `start` if no word begins at that
/// offset.
#[inline]
fn find_word_end(text: &str, start: usize) -> usize {
    let bytes = text.as_bytes();
    let mut offset = start;
    while let Some(&byte) = bytes.get(offset) {
        if is_ascii_word_byte(byte)
            || byte == b'-' && bytes.get(offset + 1).is_some_and(u8::is_ascii_alphabetic)
        {
            offset += 1;
        } else if !byte.is_ascii()
            && let Some(character) = text[offset..].chars().next()
            && (character.is_alphanumeric() || is_combining_mark(character))
            && !is_unspaced_script(character)
        {
            offset += character.len_utf8();
        } else {
            break;
        }
    }
    offset
}

/// Returns whether `byte` is an ASCII letter, a digit or `_`.
fn is_ascii_word_byte(byte: u8) -> bool {
    // A lookup table avoids branch mispredictions.
    static IS_WORD_BYTE: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0u8;
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    IS_WORD_BYTE[usize::from(byte)]
}

/// Returns whether `character` belongs to a script in which spaces do not delimit words.
fn is_unspaced_script(character: char) -> bool {
    matches!(character,
        '\u{0E00}'..='\u{0EFF}' // Thai, Lao
        | '\u{1000}'..='\u{109F}' // Myanmar
        | '\u{1780}'..='\u{17FF}' // Khmer
        | '\u{3040}'..='\u{30FF}' // Kana
        | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}' // Han
        | '\u{AC00}'..='\u{D7AF}' // Hangul, whose particles attach to their word
    )
}

/// Splits `word` at snake-case, kebab-case and camel-case boundaries: `parseHTTPHeader_v2` yields
/// `parse`, `HTTP`, `Header` and `v2`.
pub fn split_identifier(word: &str) -> impl Iterator<Item = &str> {
    word.split(['_', '-']).flat_map(|mut remaining| {
        std::iter::from_fn(move || {
            let (part, rest) = remaining.split_at(find_camel_case_boundary(remaining));
            remaining = rest;
            (!part.is_empty()).then_some(part)
        })
    })
}

/// Returns the offset of the second camel-case part of `text`, or `text.len()` if `text` has only
/// one part.
fn find_camel_case_boundary(text: &str) -> usize {
    let mut characters = text.char_indices();
    let Some((_, mut previous)) = characters.next() else { return 0 };
    for (offset, character) in characters {
        if character.is_uppercase() {
            let rest = &text[offset + character.len_utf8()..];
            let lowercase_count =
                rest.chars().take_while(|next| next.is_lowercase()).take(2).count();
            // The `s` of `URLs` is a plural suffix, so `Ls` is not a part.
            let follows_acronym =
                lowercase_count == 2 || lowercase_count == 1 && !rest.starts_with('s');
            if previous.is_lowercase() || follows_acronym {
                return offset;
            }
        }
        previous = character;
    }
    text.len()
}

/// Returns `name` in lower case and without separators, so that `HttpError`, `http_error` and
/// `http-error` compare equal.
pub fn fold_name(name: &str) -> String {
    if name.is_ascii() {
        let mut folded = name.to_ascii_lowercase();
        folded.retain(|character| !is_separator(character));
        folded
    } else {
        let characters = name.nfc().filter(|&character| !is_separator(character));
        characters.flat_map(char::to_lowercase).collect()
    }
}

fn is_separator(character: char) -> bool {
    character == '_' || character == '-'
}

/// Folds and stems `word` as a single term, without splitting it.
pub fn normalize_term(word: &str) -> String {
    let folded = fold_name(word);
    let is_stemmable = folded.len() >= MIN_STEMMED_BYTES
        && folded.is_ascii()
        && folded.ends_with(|last: char| last.is_ascii_alphabetic());
    if is_stemmable {
        Stemmer::create(Algorithm::English).stem(&folded).into_owned()
    } else {
        folded
    }
}

/// Iterates over the slices of `word` that become terms: each part, followed by the complete `word`
/// if there is more than one part.
pub fn iter_term_sources(word: &str) -> impl Iterator<Item = &str> {
    let is_compound = split_identifier(word).nth(1).is_some();
    split_identifier(word).chain(is_compound.then_some(word))
}

/// Returns the terms of `text` in order, including duplicates.
pub fn extract_terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for_each_word(text, |word, _| terms.extend(iter_term_sources(word).map(normalize_term)));
    terms
}

#[cfg(test)]
mod tests {
    use super::extract_terms;

    #[test]
    fn words_yield_stemmed_parts_and_their_concatenation() {
        for (text, expected) in [
            ("parseHTTPHeader_v2", "pars http header v2 parsehttpheaderv2"),
            ("foo::bar(--dry-run)", "foo bar dry run dryrun"),
            ("__init__ URLs base64Encode", "init url base64 encod base64encod"),
            ("数据库 Größe", "数 数据 据 据库 库 größe"),
            ("x - 1, ___", "x 1"),
        ] {
            assert_eq!(extract_terms(text).join(" "), expected);
        }
    }

    #[test]
    fn naming_conventions_yield_the_same_terms() {
        assert_eq!(extract_terms("url_prefix"), extract_terms("urlPrefixes"));
        assert_eq!(extract_terms("url_prefix"), extract_terms("URL-prefix"));
    }

    #[test]
    fn unicode_normal_forms_yield_the_same_terms() {
        assert_eq!(extract_terms("caf\u{e9}"), extract_terms("Cafe\u{301}"));
    }
}
