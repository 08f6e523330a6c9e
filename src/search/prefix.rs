//! Finds the symbols whose name, or a subword of it, starts with a query word.

use crate::index::{IndexField, Posting, Snapshot};
use crate::text::words;

const MIN_PREFIX_CHARS: usize = 3;
/// The maximum number of terms that a prefix expands to. The shortest terms are kept.
const MAX_EXPANDED_TERMS: usize = 256;

/// Returns the name postings of the terms that start with `word`. A symbol may occur repeatedly.
pub fn collect_prefix_postings(snapshot: &Snapshot, word: &str) -> Vec<Posting> {
    let prefix = words::fold_name(word);
    if prefix.chars().count() < MIN_PREFIX_CHARS {
        return Vec::new();
    }

    // `Name` has the subwords. `Exact` is not stemmed, so `Exact` matches a prefix that is longer
    // than the stem.
    let mut terms = Vec::new();
    for field in [IndexField::Name, IndexField::Exact] {
        snapshot.for_each_term(field, &prefix, |term| terms.push((term.to_owned(), field)));
    }
    terms.sort_by(|(a, _), (b, _)| a.len().cmp(&b.len()).then_with(|| a.cmp(b)));
    terms.dedup_by(|a, b| a.0 == b.0 && a.1 as u32 == b.1 as u32);

    // The terms of deleted symbols have no postings, and must not count toward the limit.
    terms
        .iter()
        .map(|(term, field)| collect_name_postings(snapshot, *field, term))
        .filter(|postings| !postings.is_empty())
        .take(MAX_EXPANDED_TERMS)
        .flatten()
        .collect()
}

/// Returns the postings of `term` in `field`, which is `Name` or `Exact`, including the postings
/// of field symbols.
pub fn collect_name_postings(snapshot: &Snapshot, field: IndexField, term: &str) -> Vec<Posting> {
    let mut postings = snapshot.collect_postings(field, term);
    snapshot.for_each_field_posting(field, term, |posting| postings.push(posting));
    postings
}
