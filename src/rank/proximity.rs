//! Computes term-proximity signals by scanning the text of the top symbols, because the index
//! stores no positions: phrases and term pairs shared with the goal, and terms on the same line.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::field_scores::{FULL_TEXT_FIELD, TITLE_FIELD, divide_or_zero};
use super::goal::{Goal, GoalLineKind};
use super::signal::{Signal, SignalVector};
use crate::index::Snapshot;
use crate::resolve::{FileId, SymbolId};
use crate::text::highlight::TermHighlighter;
use crate::text::words;

const WORDS_PER_PHRASE: usize = 4;
/// The maximum number of bytes that are scanned per symbol.
const MAX_SCANNED_BYTES: usize = 12_000;
/// The maximum distance, in subwords, between the two terms of a pair.
const MAX_PAIR_DISTANCE: usize = 2;
/// The threshold that a term's weight multiplied by its IDF must exceed to form pairs.
const MIN_PAIR_TERM_WEIGHT: f32 = 1.0;
/// The weight of a pair in the body of the goal, relative to 1 in the title.
const BODY_PAIR_WEIGHT: f32 = 0.15;

/// Two indices into the goal's terms, in ascending order.
type TermPair = (usize, usize);

/// The proximity scores of one symbol.
#[derive(Clone, Copy, Default)]
pub struct ProximityScores {
    shared_phrases: f32,
    shared_pairs: f32,
    best_line_title: f32,
    best_line_full_text: f32,
}

impl ProximityScores {
    /// Sets each proximity signal in `signals` to the maximum of its current value and this
    /// symbol's score, so that a file gets the maximum over its symbols.
    pub fn merge_into_signals(self, signals: &mut SignalVector) {
        for (signal, value) in [
            (Signal::SharedPhrase, self.shared_phrases.ln_1p() / 2.0),
            (Signal::SharedPair, self.shared_pairs.ln_1p()),
            (Signal::BestLineTitle, self.best_line_title),
            (Signal::BestLineWhole, self.best_line_full_text),
        ] {
            signals[signal] = signals[signal].max(value);
        }
    }
}

/// Returns the proximity scores of `symbols`. `idfs` has one element for each term of `goal`.
pub fn score_proximity(
    snapshot: &Snapshot,
    goal: &Goal,
    idfs: &[f32],
    highlighter: &TermHighlighter,
    symbols: &[SymbolId],
) -> Vec<(SymbolId, ProximityScores)> {
    let mut tokenizer = ProximityTokenizer::new(goal, highlighter);
    let matcher = ProximityMatcher::new(goal, idfs, &mut tokenizer);

    let mut file_texts: FxHashMap<FileId, String> = FxHashMap::default();
    let mut scans = Vec::with_capacity(symbols.len());
    for &symbol in symbols {
        let text = file_texts.entry(symbol.file).or_insert_with(|| snapshot.read_text(symbol.file));
        let lines = snapshot.iter_exclusive_text(symbol, text).flat_map(str::lines);
        scans.push(matcher.scan_lines(lines, &mut tokenizer));
    }

    let mut phrase_frequencies: FxHashMap<u64, f32> = FxHashMap::default();
    let mut max_title: f32 = 0.0;
    let mut max_full_text: f32 = 0.0;
    for scan in &scans {
        for &phrase in &scan.phrases {
            *phrase_frequencies.entry(phrase).or_default() += 1.0;
        }
        max_title = max_title.max(scan.best_line_title);
        max_full_text = max_full_text.max(scan.best_line_full_text);
    }

    let scores = scans.iter().map(|scan| ProximityScores {
        shared_phrases: scan.phrases.iter().map(|phrase| 1.0 / phrase_frequencies[phrase]).sum(),
        shared_pairs: scan.pairs.iter().map(|&pair| matcher.score_pair(pair)).sum(),
        best_line_title: divide_or_zero(scan.best_line_title, max_title),
        best_line_full_text: divide_or_zero(scan.best_line_full_text, max_full_text),
    });
    symbols.iter().copied().zip(scores).collect()
}

/// The matches in one symbol, before normalization across symbols.
#[derive(Default)]
struct ProximityMatches {
    /// The distinct hashes of the phrases that the symbol shares with the goal.
    phrases: Vec<u64>,
    /// The distinct term pairs that the symbol shares with the goal.
    pairs: Vec<TermPair>,
    best_line_title: f32,
    best_line_full_text: f32,
}

/// Finds the phrases and term pairs of a goal in other text.
struct ProximityMatcher<'a> {
    goal: &'a Goal,
    idfs: &'a [f32],
    phrases: FxHashSet<u64>,
    pair_weights: FxHashMap<TermPair, f32>,
}

impl<'a> ProximityMatcher<'a> {
    fn new(goal: &'a Goal, idfs: &'a [f32], tokenizer: &mut ProximityTokenizer) -> Self {
        let mut phrases = FxHashSet::default();
        let mut pair_weights: FxHashMap<TermPair, f32> = FxHashMap::default();
        let mut window = SlidingWindow::new(goal, idfs);
        for line in &goal.lines {
            let weight = if line.kind == GoalLineKind::Title { 1.0 } else { BODY_PAIR_WEIGHT };
            // A phrase may span multiple goal lines, but a term pair must be on one line.
            window.last_term = None;
            tokenizer.tokenize_line(&line.text, |token| {
                let phrase = window.push_token(token, |pair| {
                    let max_weight = pair_weights.entry(pair).or_default();
                    *max_weight = max_weight.max(weight);
                });
                phrases.insert(phrase);
            });
        }
        Self { goal, idfs, phrases, pair_weights }
    }

    fn scan_lines<'t>(
        &self,
        lines: impl Iterator<Item = &'t str>,
        tokenizer: &mut ProximityTokenizer,
    ) -> ProximityMatches {
        let mut matches = ProximityMatches::default();
        let mut window = SlidingWindow::new(self.goal, self.idfs);
        let mut line_terms: Vec<usize> = Vec::new();
        let mut scanned_bytes = 0;
        for line in lines {
            scanned_bytes += line.len();
            if scanned_bytes > MAX_SCANNED_BYTES {
                break;
            }
            line_terms.clear();
            tokenizer.tokenize_line(line, |token| {
                line_terms.extend(token.terms.iter().flatten());
                let phrase = window.push_token(token, |pair| {
                    if self.pair_weights.contains_key(&pair) {
                        matches.pairs.push(pair);
                    }
                });
                if self.phrases.contains(&phrase) {
                    matches.phrases.push(phrase);
                }
            });

            line_terms.sort_unstable();
            line_terms.dedup();
            let title_weight = self.sum_weights(&line_terms, TITLE_FIELD);
            let full_text_weight = self.sum_weights(&line_terms, FULL_TEXT_FIELD);
            matches.best_line_title = matches.best_line_title.max(title_weight);
            matches.best_line_full_text = matches.best_line_full_text.max(full_text_weight);
        }

        matches.phrases.sort_unstable();
        matches.phrases.dedup();
        matches.pairs.sort_unstable();
        matches.pairs.dedup();
        matches
    }

    /// Returns the sum of weight times IDF over `term_indices` in query field `field`.
    fn sum_weights(&self, term_indices: &[usize], field: usize) -> f32 {
        term_indices
            .iter()
            .map(|&term| self.goal.terms[term].weights[field] * self.idfs[term])
            .sum()
    }

    fn score_pair(&self, pair: TermPair) -> f32 {
        self.pair_weights[&pair] * self.idfs[pair.0].min(self.idfs[pair.1]) / 3.0
    }
}

/// One word of scanned text.
struct ProximityToken<'a> {
    /// The hash of the lowercase word.
    hash: u64,
    /// The goal term index of each subword and, for a compound word, of the whole word. An element
    /// is `None` if the goal does not contain the term.
    terms: &'a [Option<usize>],
}

/// Splits lines into tokens, and caches the token of each distinct word.
struct ProximityTokenizer<'a> {
    term_indices: FxHashMap<&'a str, usize>,
    /// A prefilter that rejects most subwords before normalization.
    highlighter: &'a TermHighlighter,
    /// Maps a word's hash to the token hash and the token's range in `terms`.
    cache: FxHashMap<u64, (u64, Range<u32>)>,
    terms: Vec<Option<usize>>,
}

impl<'a> ProximityTokenizer<'a> {
    fn new(goal: &'a Goal, highlighter: &'a TermHighlighter) -> Self {
        let term_indices = goal.terms.iter().map(|term| term.text.as_str()).zip(0..).collect();
        Self { term_indices, highlighter, cache: FxHashMap::default(), terms: Vec::new() }
    }

    /// Calls `visit` with the token of each word of `line`.
    fn tokenize_line(&mut self, line: &str, mut visit: impl FnMut(&ProximityToken)) {
        words::for_each_word(line, |word, _| visit(&self.tokenize_word(word)));
    }

    fn tokenize_word(&mut self, word: &str) -> ProximityToken<'_> {
        let (hash, range) = self.cache.entry(xxh3_64(word.as_bytes())).or_insert_with(|| {
            let start = self.terms.len() as u32;
            for subword in words::iter_term_sources(word) {
                let term_index = if self.highlighter.may_match_word(subword) {
                    self.term_indices.get(words::normalize_term(subword).as_str()).copied()
                } else {
                    None
                };
                self.terms.push(term_index);
            }
            (FxBuildHasher.hash_one(word.to_ascii_lowercase()), start..self.terms.len() as u32)
        });
        ProximityToken { hash: *hash, terms: &self.terms[range.start as usize..range.end as usize] }
    }
}

/// The most recent words and the most recent significant term of the scanned text.
struct SlidingWindow<'a> {
    goal: &'a Goal,
    idfs: &'a [f32],
    word_hashes: [u64; WORDS_PER_PHRASE],
    /// The last significant term's index, and the `subword_count` at which the term occurred.
    last_term: Option<(usize, usize)>,
    subword_count: usize,
}

impl<'a> SlidingWindow<'a> {
    fn new(goal: &'a Goal, idfs: &'a [f32]) -> Self {
        Self { goal, idfs, word_hashes: [0; WORDS_PER_PHRASE], last_term: None, subword_count: 0 }
    }

    /// Appends `token` and returns the hash of the phrase that ends with `token`. Calls
    /// `visit_pair` for each term pair that ends in `token`.
    fn push_token(&mut self, token: &ProximityToken, mut visit_pair: impl FnMut(TermPair)) -> u64 {
        let subword_terms = match token.terms {
            [subwords @ .., _compound] if !subwords.is_empty() => subwords,
            terms => terms,
        };
        for &term in subword_terms {
            self.subword_count += 1;
            let Some(term) = term.filter(|&term| self.is_significant_term(term)) else { continue };
            if let Some((previous, position)) = self.last_term
                && previous != term
                && self.subword_count - position <= MAX_PAIR_DISTANCE
            {
                visit_pair((previous.min(term), previous.max(term)));
            }
            self.last_term = Some((term, self.subword_count));
        }

        self.word_hashes.rotate_left(1);
        self.word_hashes[WORDS_PER_PHRASE - 1] = token.hash;
        FxBuildHasher.hash_one(self.word_hashes)
    }

    fn is_significant_term(&self, term: usize) -> bool {
        self.goal.terms[term].weights[FULL_TEXT_FIELD] * self.idfs[term] > MIN_PAIR_TERM_WEIGHT
    }
}
