//! Scores record text against a query by the IDF of the shared terms.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Result;
use crate::search::bm25::compute_idf;
use crate::store::{RecordId, Store};
use crate::text::words;

/// The maximum number of distinct terms that are taken from a query.
const MAX_QUERY_TERMS: usize = 128;
/// The maximum number of query bytes that are tokenized.
const MAX_QUERY_BYTES: usize = 64 * MAX_QUERY_TERMS;
/// The pseudocount that is added to the record count to smooth the IDF in a small store.
const PRIOR_RECORD_COUNT: f32 = 200.0;
/// The lengths, in terms, beyond which a query and a record incur no further length penalty.
const MAX_QUERY_NORM: f32 = 40.0;
const MAX_RECORD_NORM: f32 = 12.0;

/// Words that unrelated goals and notes commonly share.
pub const STOP_WORDS: &str = "a about add after all also an and any are as at be because been \
    before bug but by can change code could did do does done error fail failure file fix for from \
    function get had has have how i if implement in instead into is issue it its make more must \
    need new no not now of on one only or our out should so some still support test than that the \
    their them then there these they this to too up update us use was we were what when where \
    which while why will with without work would you";

/// A query term with its document frequency and weight.
struct QueryTerm {
    text: String,
    /// The number of records that contain the term.
    document_frequency: u32,
    /// The IDF of the term, normalized to the range from 0 to 1.
    weight: f32,
}

/// The terms that one record shares with a query.
struct TermMatch {
    weight_sum: f32,
    /// The record's index in the first posting list that contains the record. Index 0 is the
    /// newest.
    recency_rank: usize,
}

/// The terms of a query without its stop words, each weighted by its IDF in the store.
pub struct WeightedTerms {
    /// The query terms, in ascending order of document frequency.
    terms: Vec<QueryTerm>,
    stop_terms: BTreeSet<String>,
}

impl WeightedTerms {
    /// Tokenizes `text`, and removes the whitespace-separated `stop_words`.
    pub fn from_text(store: &Store, text: &str, stop_words: &str) -> Result<Self> {
        let stop_terms: BTreeSet<String> =
            stop_words.split_whitespace().map(words::normalize_term).collect();
        let record_count = store.get_record_count()? as f32 + PRIOR_RECORD_COUNT;
        let max_idf = compute_idf(1.0, record_count);

        let mut seen_terms = BTreeSet::new();
        let distinct_terms =
            words::extract_terms(&text[..text.floor_char_boundary(MAX_QUERY_BYTES)])
                .into_iter()
                .filter(|term| !stop_terms.contains(term) && seen_terms.insert(term.clone()));
        let mut terms = Vec::new();
        for term in distinct_terms.take(MAX_QUERY_TERMS) {
            let document_frequency = store.get_document_frequency(&term)?;
            let weight = compute_idf(document_frequency.max(1) as f32, record_count) / max_idf;
            terms.push(QueryTerm { text: term, document_frequency, weight });
        }
        terms.sort_by_key(|term| term.document_frequency);
        Ok(Self { terms, stop_terms })
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// Returns the records that contain any query term, in descending order of shared term weight.
    /// At most `max_postings` postings are read, and each term may use half of the remaining
    /// postings.
    pub fn find_matching_records(&self, store: &Store, max_postings: u32) -> Result<Vec<RecordId>> {
        let mut remaining_postings = max_postings;
        let mut matches = BTreeMap::new();
        for term in self.terms.iter().filter(|term| term.document_frequency > 0) {
            let limit = remaining_postings.div_ceil(2).min(term.document_frequency);
            let record_ids = store.list_records_with_term(&term.text, limit)?;
            for (recency_rank, record_id) in record_ids.into_iter().enumerate() {
                let term_match =
                    matches.entry(record_id).or_insert(TermMatch { weight_sum: 0.0, recency_rank });
                term_match.weight_sum += term.weight;
            }
            remaining_postings -= limit;
        }

        let mut matches = Vec::from_iter(matches);
        matches.sort_by(|(_, left), (_, right)| {
            let by_weight = right.weight_sum.total_cmp(&left.weight_sum);
            by_weight.then(left.recency_rank.cmp(&right.recency_rank))
        });
        Ok(matches.into_iter().map(|(record_id, _)| record_id).collect())
    }

    /// Returns the similarity of the query and `record_text`, from 0 to 1.
    pub fn compute_similarity(&self, record_text: &str) -> f32 {
        let mut record_terms = BTreeSet::from_iter(words::extract_terms(record_text));
        record_terms.retain(|term| !self.stop_terms.contains(term));

        let shared_terms = self.terms.iter().filter(|term| record_terms.contains(&term.text));
        let shared_weight: f32 = shared_terms.map(|term| term.weight).sum();
        let total_weight: f32 = self.terms.iter().map(|term| term.weight).sum();
        let query_norm = total_weight.clamp(1.0, MAX_QUERY_NORM);
        let record_norm = (record_terms.len() as f32).clamp(1.0, MAX_RECORD_NORM);
        (shared_weight / (query_norm * record_norm).sqrt()).min(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_query(text: &str) -> WeightedTerms {
        WeightedTerms::from_text(&Store::open_in_memory().unwrap(), text, STOP_WORDS).unwrap()
    }

    #[test]
    fn query_of_stop_words_has_no_terms() {
        assert!(parse_query("fix the test").is_empty());
    }

    #[test]
    fn similarity_ignores_stop_words() {
        let query = parse_query("fix the coupon discount");
        assert_eq!(query.compute_similarity("a discount for this coupon"), 1.0);
        assert_eq!(query.compute_similarity("fix the logo"), 0.0);
    }

    #[test]
    fn length_penalty_grows_with_record_up_to_limit() {
        let query = parse_query("coupon");
        let words = "red green blue cyan pink gray teal lime navy plum gold tan ivory olive";
        let compute_padded_similarity = |word_count| {
            let padding: Vec<_> = words.split(' ').take(word_count).collect();
            query.compute_similarity(&format!("coupon {}", padding.join(" ")))
        };
        assert!(compute_padded_similarity(3) > compute_padded_similarity(12));
        assert_eq!(compute_padded_similarity(12), compute_padded_similarity(14));
    }
}
