//! Derives from a regular expression the trigrams that a file with a match must contain.

use regex_syntax::hir::{Class, Hir, HirKind, Repetition};

use crate::index::TrigramQuery;

/// The maximum number of strings into which a class, an alternation or a concatenation is expanded.
const MAX_EXPANDED_STRINGS: usize = 8;
/// The number of bytes at the end of a string that form a trigram with the bytes that follow.
const OVERLAP_BYTES: usize = 2;

/// Distinct byte strings in ASCII lower case.
type StringSet = Vec<Vec<u8>>;

/// A necessary condition for a match of a subexpression.
enum Requirement {
    /// The match equals one of the strings, ignoring ASCII case.
    OneOf(StringSet),
    /// The match satisfies the query.
    Query(TrigramQuery),
}

impl Requirement {
    const NONE: Self = Self::Query(TrigramQuery::TRUE);

    fn into_query(self) -> TrigramQuery {
        match self {
            Self::OneOf(strings) => build_set_query(&strings),
            Self::Query(query) => query,
        }
    }
}

/// Returns a query that every text with a match of `expression` satisfies.
pub fn build_trigram_query(expression: &Hir) -> TrigramQuery {
    analyze_expression(expression).into_query()
}

fn analyze_expression(expression: &Hir) -> Requirement {
    match expression.kind() {
        HirKind::Empty | HirKind::Look(_) => Requirement::OneOf(vec![Vec::new()]),
        HirKind::Literal(literal) => Requirement::OneOf(vec![literal.0.to_ascii_lowercase()]),
        HirKind::Class(class) => analyze_class(class),
        HirKind::Capture(capture) => analyze_expression(&capture.sub),
        HirKind::Repetition(repetition) => analyze_repetition(repetition),
        HirKind::Concat(parts) => analyze_concatenation(parts),
        HirKind::Alternation(branches) => analyze_alternation(branches),
    }
}

fn analyze_class(class: &Class) -> Requirement {
    let limit = MAX_EXPANDED_STRINGS + 1;
    let strings: StringSet = match class {
        Class::Unicode(class) => {
            let characters = class.iter().flat_map(|range| range.start()..=range.end());
            characters.take(limit).map(|character| character.to_string().into_bytes()).collect()
        }
        Class::Bytes(class) => {
            let bytes = class.iter().flat_map(|range| range.start()..=range.end());
            bytes.take(limit).map(|byte| vec![byte]).collect()
        }
    };
    if strings.len() > MAX_EXPANDED_STRINGS {
        return Requirement::NONE;
    }
    Requirement::OneOf(collect_distinct(strings.iter().map(|string| string.to_ascii_lowercase())))
}

fn analyze_repetition(repetition: &Repetition) -> Requirement {
    match analyze_expression(&repetition.sub) {
        requirement if repetition.min > 0 => Requirement::Query(requirement.into_query()),
        Requirement::OneOf(strings) if repetition.max == Some(1) => {
            Requirement::OneOf(collect_distinct(strings.into_iter().chain([Vec::new()])))
        }
        _ => Requirement::NONE,
    }
}

fn analyze_alternation(branches: &[Hir]) -> Requirement {
    let mut strings = StringSet::new();
    let mut queries = Vec::new();
    for branch in branches {
        match analyze_expression(branch) {
            Requirement::OneOf(branch_strings) => strings.extend(branch_strings),
            Requirement::Query(query) => queries.push(query),
        }
    }
    let strings = collect_distinct(strings.into_iter());
    if queries.is_empty() && strings.len() <= MAX_EXPANDED_STRINGS {
        return Requirement::OneOf(strings);
    }
    queries.push(build_set_query(&strings));
    Requirement::Query(TrigramQuery::Any(queries))
}

fn analyze_concatenation(parts: &[Hir]) -> Requirement {
    let mut queries = Vec::new();
    // The text that precedes the next part ends with one of `suffixes`.
    let mut suffixes = vec![Vec::new()];
    for part in parts {
        let strings = match analyze_expression(part) {
            Requirement::OneOf(strings) => strings,
            Requirement::Query(query) => {
                queries.extend([build_set_query(&suffixes), query]);
                suffixes = vec![Vec::new()];
                continue;
            }
        };
        if suffixes.len() * strings.len() > MAX_EXPANDED_STRINGS {
            queries.push(build_set_query(&suffixes));
            suffixes = truncate_to_overlap(&suffixes);
        }
        if suffixes.len() * strings.len() > MAX_EXPANDED_STRINGS {
            suffixes = vec![Vec::new()];
        }
        suffixes = concatenate_sets(&suffixes, &strings);
    }
    if queries.is_empty() {
        return Requirement::OneOf(suffixes);
    }
    queries.push(build_set_query(&suffixes));
    Requirement::Query(TrigramQuery::All(queries))
}

/// Returns each string of `left` followed by each string of `right`.
fn concatenate_sets(left: &StringSet, right: &StringSet) -> StringSet {
    collect_distinct(
        left.iter().flat_map(|head| right.iter().map(move |tail| [&head[..], tail].concat())),
    )
}

/// Returns the last [`OVERLAP_BYTES`] of each of `strings`.
fn truncate_to_overlap(strings: &StringSet) -> StringSet {
    collect_distinct(
        strings.iter().map(|string| string[string.len().saturating_sub(OVERLAP_BYTES)..].to_vec()),
    )
}

/// Returns a query that every text that contains one of `strings` satisfies.
fn build_set_query(strings: &StringSet) -> TrigramQuery {
    TrigramQuery::Any(strings.iter().map(|string| TrigramQuery::from_literal(string)).collect())
}

fn collect_distinct(strings: impl Iterator<Item = Vec<u8>>) -> StringSet {
    let mut strings: StringSet = strings.collect();
    strings.sort_unstable();
    strings.dedup();
    strings
}
