//! Compiles patterns into ripgrep's matcher and a query for the index.

use std::ops::Range;

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};

use super::required_trigrams::build_trigram_query;
use crate::error::{Error, ErrorKind, Result};
use crate::index::TrigramQuery;

/// The number of trigrams above which evaluating a query costs more than searching every file.
const MAX_QUERY_TRIGRAMS: usize = 5000;

/// The treatment of letter case in a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaseMode {
    Sensitive,
    Insensitive,
    /// Insensitive unless the pattern has an uppercase literal.
    Smart,
}

/// The options that determine the meaning of a pattern.
#[derive(Clone, Copy, Debug)]
pub struct PatternOptions {
    pub case_mode: CaseMode,
    /// Whether a pattern is a literal string instead of a regular expression.
    pub is_fixed: bool,
    /// Whether a match must not be adjacent to a word character.
    pub is_whole_word: bool,
}

/// A compiled alternation of patterns, which matches within one line.
pub struct LinePattern {
    pub(super) matcher: RegexMatcher,
    /// A query that every file with a match satisfies.
    pub(super) query: TrigramQuery,
    /// The identifiers in the text of the patterns, which may be the names of definitions.
    pub(super) words: Vec<String>,
}

impl LinePattern {
    /// Compiles `patterns` with `options`. Returns `ErrorKind::Usage` for an invalid pattern.
    pub fn compile(patterns: &[String], options: PatternOptions) -> Result<Self> {
        let alternatives: Vec<String> = if options.is_fixed {
            patterns.iter().map(|pattern| regex_syntax::escape(pattern)).collect()
        } else {
            patterns.to_vec()
        };
        // Parsing each pattern separately makes a syntax error quote the pattern as it was given.
        let mut queries = Vec::new();
        for pattern in &alternatives {
            if options.case_mode != CaseMode::Insensitive {
                queries.push(parse_query(pattern, false)?);
            }
            if options.case_mode != CaseMode::Sensitive {
                queries.push(parse_query(pattern, true)?);
            }
        }
        queries.dedup();
        let mut query = TrigramQuery::Any(queries);
        if query.count_trigrams() > MAX_QUERY_TRIGRAMS {
            query = TrigramQuery::TRUE;
        }

        let matcher = RegexMatcherBuilder::new()
            .multi_line(true)
            .line_terminator(Some(b'\n'))
            .case_insensitive(options.case_mode == CaseMode::Insensitive)
            .case_smart(options.case_mode == CaseMode::Smart)
            .word(options.is_whole_word)
            .build_many(&alternatives)
            .map_err(build_pattern_error)?;
        let words = alternatives.iter().flat_map(|pattern| list_words(pattern)).collect();
        Ok(Self { matcher, query, words })
    }

    /// Returns the byte range of the first match in `line`, extended to character boundaries.
    pub(super) fn find_match(&self, line: &str) -> Option<Range<usize>> {
        let span = self.matcher.find(line.as_bytes()).ok()??;
        Some(line.floor_char_boundary(span.start())..line.ceil_char_boundary(span.end()))
    }
}

/// Returns the runs of identifier characters in `pattern`, without escapes such as `\b`.
fn list_words(pattern: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut is_escaped = false;
    for character in pattern.chars() {
        match words.last_mut() {
            Some(word) if !is_escaped && (character.is_alphanumeric() || character == '_') => {
                word.push(character);
            }
            _ => words.push(String::new()),
        }
        is_escaped = !is_escaped && character == '\\';
    }
    words.retain(|word| !word.is_empty());
    words
}

fn parse_query(pattern: &str, ignores_case: bool) -> Result<TrigramQuery> {
    let mut parser =
        regex_syntax::ParserBuilder::new().utf8(false).case_insensitive(ignores_case).build();
    Ok(build_trigram_query(&parser.parse(pattern).map_err(build_pattern_error)?))
}

fn build_pattern_error(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    let hint = "a pattern is a regular expression for one line; pass -F for a literal string";
    Error::new(ErrorKind::Usage, &cause, hint).with_source(cause)
}
