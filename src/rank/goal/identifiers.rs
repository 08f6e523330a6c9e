//! Finds the identifiers, qualified names, options and rule names that a goal mentions.

use rustc_hash::FxHashMap;

use super::lines::{GoalLine, GoalLineKind};
use crate::text::{get_slice_offset, words};

/// The maximum number of identifiers that are looked up. Title identifiers have priority.
const MAX_IDENTIFIERS: usize = 96;

/// A word of the goal that may be the name of a definition.
#[derive(Debug)]
pub struct MentionedIdentifier {
    pub text: String,
    /// The qualifier `a` in `a.b`, `a::b` or `a#b`.
    pub qualifier: Option<String>,
    /// The most important line kind in which the identifier occurs.
    pub line_kind: GoalLineKind,
    /// Whether the word is written as code. `false` for a plain word in the title.
    pub is_code: bool,
}

/// Returns the distinct identifiers in `lines`, ordered by line kind and then by first occurrence.
pub fn find_identifiers(lines: &[GoalLine]) -> Vec<MentionedIdentifier> {
    let mut identifiers: Vec<MentionedIdentifier> = Vec::new();
    let mut indices: FxHashMap<(&str, Option<&str>), usize> = FxHashMap::default();
    for GoalLine { text, kind } in lines {
        let mut previous_word = "";
        let mut previous_end = 0;
        words::for_each_word(text, |word, start| {
            let is_qualified = matches!(text.get(previous_end..start), Some("." | "::" | "#"));
            let qualifier = is_qualified.then_some(previous_word);
            previous_word = word;
            previous_end = start + word.len();

            let is_code = is_written_as_code(text, word);
            let is_number = word.starts_with(|c: char| c.is_ascii_digit());
            if is_number || (!is_code && *kind != GoalLineKind::Title) {
                return;
            }
            let index = *indices.entry((word, qualifier)).or_insert(identifiers.len());
            match identifiers.get_mut(index) {
                Some(existing) => {
                    existing.line_kind = existing.line_kind.min(*kind);
                    existing.is_code |= is_code;
                }
                None => identifiers.push(MentionedIdentifier {
                    text: word.to_owned(),
                    qualifier: qualifier.map(str::to_owned),
                    line_kind: *kind,
                    is_code,
                }),
            }
        });
    }
    identifiers.sort_by_key(|identifier| identifier.line_kind);
    identifiers.truncate(MAX_IDENTIFIERS);
    identifiers
}

/// Returns `true` if the spelling or the context of `word` indicates an identifier. `word` must be
/// a subslice of `line`.
pub fn is_written_as_code(line: &str, word: &str) -> bool {
    let start = get_slice_offset(line, word);
    let before = &line[..start];
    let after = &line[start + word.len()..];

    let is_compound = word.contains(['_', '-']) || words::split_identifier(word).nth(1).is_some();
    if is_compound || after.starts_with('(') {
        return true;
    }
    let is_in_qualified_name = [".", "::"].iter().any(|separator| {
        let member = after.strip_prefix(separator).unwrap_or_default();
        before.ends_with(separator) || member.starts_with(|c: char| c.is_alphabetic() || c == '_')
    });
    let is_capitalized_mid_sentence = word.starts_with(char::is_uppercase)
        && before.trim_end().ends_with(|c: char| c.is_lowercase() || "=(,<".contains(c));
    if word.len() > 1 && (is_in_qualified_name || is_capitalized_mid_sentence) {
        return true;
    }
    // An odd number of preceding backticks means that `word` is inside a code span.
    memchr::memchr_iter(b'`', before.as_bytes()).count() % 2 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn find_identifiers_ignores_plain_words() {
        let text =
            "When `save` calls db::Pool.get() with --dry-run, the Widget fails. Then nothing.";
        let line = GoalLine { text: text.to_owned(), kind: GoalLineKind::Prose };
        let actual: Vec<String> = find_identifiers(&[line])
            .into_iter()
            .map(|identifier| match identifier.qualifier {
                Some(qualifier) => format!("{qualifier}.{}", identifier.text),
                None => identifier.text,
            })
            .collect();
        assert_eq!(actual, ["save", "db", "db.Pool", "Pool.get", "dry-run", "Widget"]);
    }
}
