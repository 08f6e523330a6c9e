//! Parses a search query into words and quoted phrases. Any text is a valid query, and a pair of
//! double quotes is the only syntax.

use std::collections::VecDeque;

use super::names::{parse_symbol_name, split_qualified_name};
use crate::text::words;

/// The maximum number of distinct query words that are looked up in the index.
const MAX_QUERY_WORDS: usize = 64;

pub struct SearchQuery<'a> {
    /// The distinct words, including those of the phrases.
    pub words: Vec<QueryWord<'a>>,
    pub phrases: Vec<QuotedPhrase>,
    /// The query parsed as an optionally qualified symbol name; `None` if the query is not a name.
    pub name: Option<String>,
}

pub struct QueryWord<'a> {
    pub text: &'a str,
    pub is_quoted: bool,
}

/// A sequence of subwords that must occur consecutively, regardless of case and separators.
pub struct QuotedPhrase(Vec<String>);

impl<'a> SearchQuery<'a> {
    pub fn parse(text: &'a str) -> Self {
        // The quotes in pasted output, such as a stack trace, do not delimit phrases.
        let is_pasted_output = text.trim().contains('\n') || text.contains("\", line ");
        let segments: Vec<&str> =
            if is_pasted_output { vec![text] } else { text.split(['"', '“', '”']).collect() };

        let mut query =
            Self { words: Vec::new(), phrases: Vec::new(), name: parse_symbol_name(text) };
        for (index, segment) in segments.iter().enumerate() {
            let is_quoted = index % 2 == 1 && index + 1 < segments.len();
            let segment_words = words::extract_query_words(segment);
            if is_quoted && !segment_words.is_empty() {
                query.phrases.push(QuotedPhrase(split_folded_subwords(segment)));
            }
            for word in segment_words {
                query.add_word(word, is_quoted);
            }
        }
        query
    }

    /// Returns `true` if the query is only a name, apart from one keyword or argument.
    pub fn is_single_name(&self) -> bool {
        self.name
            .as_ref()
            .is_some_and(|name| self.words.len() <= split_qualified_name(name).len() + 1)
    }

    fn add_word(&mut self, text: &'a str, is_quoted: bool) {
        if let Some(existing) = self.words.iter_mut().find(|word| word.text == text) {
            existing.is_quoted |= is_quoted;
        } else if self.words.len() < MAX_QUERY_WORDS {
            self.words.push(QueryWord { text, is_quoted });
        }
    }
}

impl QuotedPhrase {
    /// Returns the index in `lines` at which the first occurrence of the phrase starts. An
    /// occurrence may span several lines.
    pub fn find_start_line<'a>(&self, lines: impl Iterator<Item = &'a str>) -> Option<usize> {
        let mut window = VecDeque::new();
        for (line_index, line) in lines.enumerate() {
            for subword in split_folded_subwords(line) {
                window.push_back((line_index, subword));
                if window.len() > self.0.len() {
                    window.pop_front();
                }
                if window.iter().map(|(_, subword)| subword).eq(&self.0) {
                    return Some(window[0].0);
                }
            }
        }
        None
    }
}

fn split_folded_subwords(text: &str) -> Vec<String> {
    let mut subwords = Vec::new();
    words::for_each_word(text, |word, _| {
        subwords.extend(words::split_identifier(word).map(words::fold_name));
    });
    subwords
}
