//! Extracts the search terms of a goal and computes each term's weight per query field.

use rustc_hash::FxHashMap;

use super::identifiers::is_written_as_code;
use super::lines::{GoalLine, GoalLineKind};
use crate::rank::field_scores::{FULL_TEXT_FIELD, FieldScores, TITLE_FIELD};
use crate::rank::model::RankingModel;
use crate::text::words;

/// The maximum number of terms that are looked up, which bounds the cost of a long goal. The terms
/// with the highest weights are kept.
const MAX_TERMS: usize = 128;
/// The weights of a term occurrence in code or links and in the title, relative to 1 in prose.
const CODE_WEIGHT: f32 = 0.4;
const TITLE_WEIGHT: f32 = 3.0;

/// A normalized search term.
pub struct GoalTerm {
    pub text: String,
    /// The term's first occurrence in the goal, before normalization.
    pub original_word: String,
    pub weights: FieldScores,
    /// Whether the term joins two adjacent title words and does not itself occur in the goal.
    pub is_bigram: bool,
}

impl GoalTerm {
    /// Returns `true` if the term is a single character or a short number outside the title.
    fn is_noise(&self) -> bool {
        let is_short_number = self.text.len() < 4 && self.text.parse::<u32>().is_ok();
        self.weights[TITLE_FIELD] == 0.0 && (self.text.len() < 2 || is_short_number)
    }
}

/// Returns the terms of `lines`, in descending order of full-text weight.
pub fn extract_terms(lines: &[GoalLine], model: &RankingModel) -> Vec<GoalTerm> {
    let mut counter = TermCounter::default();
    for line in lines {
        counter.add_line(line);
    }
    let mut terms: Vec<GoalTerm> =
        counter.counts.into_iter().map(|counts| counts.into_weighted_term(model)).collect();
    terms.retain(|term| !term.is_noise());
    terms.sort_by(|a, b| b.weights[FULL_TEXT_FIELD].total_cmp(&a.weights[FULL_TEXT_FIELD]));
    terms.truncate(MAX_TERMS);
    terms
}

/// Counts the occurrences of each term.
#[derive(Default)]
struct TermCounter<'a> {
    /// The occurrence counts of each term, in order of first occurrence.
    counts: Vec<TermCounts>,
    index_by_term: FxHashMap<String, usize>,
    /// Caches each subword's index in `counts`, so that a subword is normalized only once.
    index_by_subword: FxHashMap<&'a str, usize>,
}

impl<'a> TermCounter<'a> {
    fn add_line(&mut self, line: &'a GoalLine) {
        let line_words = words::extract_query_words(&line.text);
        for &word in &line_words {
            let is_identifier =
                line.kind <= GoalLineKind::Prose && is_written_as_code(&line.text, word);
            for subword in words::iter_term_sources(word) {
                let counts = self.get_subword_counts(subword);
                match line.kind {
                    GoalLineKind::Title => counts.title += 1.0,
                    GoalLineKind::Prose => counts.prose += 1.0,
                    GoalLineKind::Code | GoalLineKind::Link => counts.code += 1.0,
                }
                counts.as_identifier += f32::from(is_identifier);
            }
        }

        if line.kind == GoalLineKind::Title {
            for [first, second] in line_words.array_windows() {
                if first.is_ascii() && second.is_ascii() {
                    let index = self.intern_term(&format!("{first}_{second}"));
                    self.counts[index].as_bigram = 1.0;
                }
            }
        }
    }

    fn get_subword_counts(&mut self, subword: &'a str) -> &mut TermCounts {
        if let Some(&index) = self.index_by_subword.get(subword) {
            return &mut self.counts[index];
        }
        let index = self.intern_term(subword);
        self.index_by_subword.insert(subword, index);
        &mut self.counts[index]
    }

    /// Returns the index in `counts` of the normalized `word`. Inserts an entry for a new term.
    fn intern_term(&mut self, word: &str) -> usize {
        *self.index_by_term.entry(words::normalize_term(word)).or_insert_with_key(|term| {
            self.counts.push(TermCounts {
                term: term.clone(),
                original_word: word.to_owned(),
                ..TermCounts::default()
            });
            self.counts.len() - 1
        })
    }
}

/// The number of occurrences of one term in each part of a goal.
#[derive(Default)]
struct TermCounts {
    term: String,
    original_word: String,
    title: f32,
    prose: f32,
    code: f32,
    as_identifier: f32,
    as_bigram: f32,
}

impl TermCounts {
    fn into_weighted_term(self, model: &RankingModel) -> GoalTerm {
        let title = self.title.max(self.as_bigram).min(1.0);
        let full_text = TITLE_WEIGHT * title + self.prose + CODE_WEIGHT * self.code;
        let weights = [
            title,
            saturate_count(title + self.prose),
            saturate_count(self.as_identifier),
            saturate_count(full_text),
        ];
        let discount = model.get_term_weight(&self.term);
        GoalTerm {
            text: self.term,
            original_word: self.original_word,
            weights: weights.map(|weight| weight * discount),
            is_bigram: self.title + self.prose + self.code == 0.0,
        }
    }
}

/// Applies BM25's query-term saturation: a `count` of 1 maps to 1, and the limit is 3.
fn saturate_count(count: f32) -> f32 {
    count * 3.0 / (count + 2.0)
}
