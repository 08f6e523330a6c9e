//! Scores symbols against the words of a query, with BM25 over their text, name and path.

use rustc_hash::FxHashMap;

use super::bm25::{compute_idf, compute_tf};
use super::names::NameMatchRank;
use super::prefix::{collect_name_postings, collect_prefix_postings};
use super::query::{QueryWord, SearchQuery};
use crate::extract::SymbolKind;
use crate::index::{FileRole, IndexField, Posting, Snapshot};
use crate::resolve::{FileId, SymbolId};
use crate::text::words;

/// The weight of a term in a symbol's name and in its file's path, relative to 1 in its text.
const NAME_WEIGHT: f32 = 2.0;
const PATH_WEIGHT: f32 = 0.6;
/// The maximum term count per query word. Each term occupies one bit of a `u64` mask.
const MAX_TERMS_PER_WORD: usize = 63;

/// Query-independent score factors, relative to 1 for a function or type in production code.
const DOCUMENT_PRIOR: f32 = 0.65;
const TEST_OR_OTHER_PRIOR: f32 = 0.55;
const MINOR_KIND_PRIOR: f32 = 0.75;

/// The running score of one symbol.
#[derive(Clone, Copy)]
struct ScoreAccumulator {
    kind: SymbolKind,
    is_test: bool,
    score: f32,
    /// The total weight of the query words that the symbol contains completely.
    matched_weight: f32,
    /// The number of completely matched query words that are part of a quoted phrase.
    quoted_word_count: usize,
    /// The 1-based number of the query word that `subword_mask` refers to.
    last_word: usize,
    /// One bit for each term of the word `last_word` that the symbol contains.
    subword_mask: u64,
}

impl ScoreAccumulator {
    fn new(posting: &Posting) -> Self {
        Self {
            kind: posting.kind,
            is_test: posting.is_test,
            score: 0.0,
            matched_weight: 0.0,
            quoted_word_count: 0,
            last_word: 0,
            subword_mask: 0,
        }
    }

    /// Adds `score` for an occurrence of term `term_index` of `word`.
    fn add_term(&mut self, word: &WeightedWord, term_index: usize, score: f32) {
        let previous_mask = if self.last_word == word.number { self.subword_mask } else { 0 };
        self.last_word = word.number;
        self.subword_mask = previous_mask | 1 << term_index;
        self.score += score;
        if word.is_covered_by(self.subword_mask) && !word.is_covered_by(previous_mask) {
            self.matched_weight += word.weight;
            self.quoted_word_count += usize::from(word.is_quoted);
        }
    }
}

/// The query word that is being scored.
struct WeightedWord {
    /// The 1-based position in the query.
    number: usize,
    /// The highest IDF among the word's terms.
    weight: f32,
    is_quoted: bool,
    /// The mask bit of the last term, which is the whole word. The lower bits represent the
    /// subwords.
    whole_word_bit: u64,
}

impl WeightedWord {
    /// Returns `true` if `mask` contains the whole word or all of its subwords.
    fn is_covered_by(&self, mask: u64) -> bool {
        let all_subwords = self.whole_word_bit - 1;
        mask & self.whole_word_bit != 0 || (all_subwords != 0 && mask == all_subwords)
    }
}

/// The postings of one term in each searched field.
struct QueryTermPostings {
    body: Vec<Posting>,
    name: Vec<Posting>,
    path: Vec<Posting>,
    idf: f32,
}

impl QueryTermPostings {
    fn is_empty(&self) -> bool {
        self.body.is_empty() && self.name.is_empty() && self.path.is_empty()
    }
}

/// A symbol that contains words of the query.
pub struct SearchCandidate {
    pub symbol: SymbolId,
    pub kind: SymbolKind,
    /// The rank of the name match; `None` unless the query is the symbol's name.
    pub(super) name_match: Option<NameMatchRank>,
    pub score: f32,
}

/// Accumulates the scores of symbols, one query word at a time.
pub struct QueryScorer<'a> {
    snapshot: &'a Snapshot,
    symbol_count: f32,
    average_length: f32,
    accumulators: FxHashMap<SymbolId, ScoreAccumulator>,
    path_scores: FxHashMap<FileId, f32>,
    /// Each term that has been looked up, with its IDF.
    pub term_idfs: Vec<(String, f32)>,
    word_count: usize,
    total_weight: f32,
}

impl<'a> QueryScorer<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let totals = snapshot.sum_lengths();
        Self {
            snapshot,
            symbol_count: totals.symbols as f32,
            average_length: totals.body as f32 / totals.symbols as f32,
            accumulators: FxHashMap::default(),
            path_scores: FxHashMap::default(),
            term_idfs: Vec::new(),
            word_count: 0,
            total_weight: 0.0,
        }
    }

    /// Adds the terms of `word` to the scores. Returns `true` if the whole word matches. An unquoted
    /// word also matches as the prefix of a name, if `is_incomplete_name` is `true` or if the word
    /// does not occur in the index.
    pub fn add_word(&mut self, word: &QueryWord, is_incomplete_name: bool) -> bool {
        let terms: Vec<String> = words::iter_term_sources(word.text)
            .take(MAX_TERMS_PER_WORD)
            .map(words::normalize_term)
            .collect();
        let mut postings: Vec<QueryTermPostings> =
            terms.iter().map(|term| self.read_postings(term)).collect();
        if let Some(whole_word) = postings.last_mut()
            && !word.is_quoted
            && (is_incomplete_name || whole_word.is_empty())
        {
            whole_word.name.extend(collect_prefix_postings(self.snapshot, word.text));
            whole_word.name.sort_unstable_by_key(|posting| posting.symbol);
            whole_word.name.dedup_by_key(|posting| posting.symbol);
        }

        self.word_count += 1;
        let weighted_word = WeightedWord {
            number: self.word_count,
            weight: postings.iter().map(|term| term.idf).fold(0.0, f32::max),
            is_quoted: word.is_quoted,
            whole_word_bit: 1 << (terms.len() - 1),
        };
        self.total_weight += weighted_word.weight;
        self.accumulators.reserve(postings.iter().map(|term| term.body.len()).max().unwrap_or(0));
        for (term_index, term_postings) in postings.iter().enumerate() {
            self.add_postings(&weighted_word, term_index, term_postings);
        }

        self.term_idfs.extend(terms.into_iter().zip(postings.iter().map(|term| term.idf)));
        postings.last().is_some_and(|whole_word| !whole_word.is_empty())
    }

    fn read_postings(&self, term: &str) -> QueryTermPostings {
        let body = self.snapshot.collect_postings(IndexField::Body, term);
        QueryTermPostings {
            idf: compute_idf(body.len() as f32, self.symbol_count),
            body,
            name: collect_name_postings(self.snapshot, IndexField::Name, term),
            path: self.snapshot.collect_postings(IndexField::Path, term),
        }
    }

    fn add_postings(
        &mut self,
        word: &WeightedWord,
        term_index: usize,
        postings: &QueryTermPostings,
    ) {
        let mut add_posting = |posting: &Posting, tf: f32| {
            self.accumulators
                .entry(posting.symbol)
                .or_insert_with(|| ScoreAccumulator::new(posting))
                .add_term(word, term_index, postings.idf * tf);
        };
        for posting in &postings.body {
            let relative_length = posting.length as f32 / self.average_length;
            add_posting(posting, compute_tf(posting.count as f32, relative_length));
        }
        for posting in &postings.name {
            add_posting(posting, NAME_WEIGHT / f32::from(posting.name_length).sqrt());
        }
        // A path score applies to every symbol in the file, so path scores are stored per file.
        for posting in &postings.path {
            add_posting(posting, 0.0);
            *self.path_scores.entry(posting.symbol.file).or_default() += postings.idf * PATH_WEIGHT;
        }
    }

    /// Returns `definitions` in descending order of rank, followed by the other symbols that
    /// contain at least one word and every quoted word of `query`, in descending order of score.
    pub fn rank_candidates(
        &self,
        query: &SearchQuery,
        definitions: &[(SymbolId, NameMatchRank)],
    ) -> Vec<SearchCandidate> {
        let quoted_word_count = query.words.iter().filter(|word| word.is_quoted).count();
        let name_matches: FxHashMap<SymbolId, NameMatchRank> =
            definitions.iter().copied().collect();

        let mut candidates = Vec::new();
        for (&symbol, accumulator) in &self.accumulators {
            if accumulator.matched_weight > 0.0
                && accumulator.quoted_word_count == quoted_word_count
            {
                candidates.push(SearchCandidate {
                    symbol,
                    kind: accumulator.kind,
                    name_match: name_matches.get(&symbol).copied(),
                    score: self.compute_final_score(symbol.file, accumulator),
                });
            }
        }
        // A definition with another spelling of the name may contain none of the query's terms.
        for &(symbol, rank) in definitions {
            let accumulator = self.accumulators.get(&symbol);
            if accumulator.is_none_or(|accumulator| accumulator.matched_weight == 0.0) {
                let kind = self.snapshot.get_symbol(symbol).kind;
                candidates.push(SearchCandidate {
                    symbol,
                    kind,
                    name_match: Some(rank),
                    score: 0.0,
                });
            }
        }

        candidates.sort_unstable_by(|a, b| {
            let by_name_match = b.name_match.cmp(&a.name_match);
            by_name_match.then(b.score.total_cmp(&a.score)).then(a.symbol.cmp(&b.symbol))
        });
        candidates
    }

    fn compute_final_score(&self, file: FileId, accumulator: &ScoreAccumulator) -> f32 {
        let score = accumulator.score + self.path_scores.get(&file).unwrap_or(&0.0);
        let coverage = accumulator.matched_weight / self.total_weight;
        score * coverage.powi(2) * compute_prior(self.snapshot.get_role(file), accumulator)
    }
}

/// Returns the query-independent score factor of a symbol in a file of `role`.
fn compute_prior(role: FileRole, symbol: &ScoreAccumulator) -> f32 {
    let role_prior = match role {
        FileRole::Source if !symbol.is_test => 1.0,
        FileRole::Document => DOCUMENT_PRIOR,
        FileRole::Source | FileRole::Test | FileRole::Other => TEST_OR_OTHER_PRIOR,
    };
    let kind_prior = match symbol.kind {
        SymbolKind::Field | SymbolKind::Variable | SymbolKind::Variant | SymbolKind::Module => {
            MINOR_KIND_PRIOR
        }
        _ => 1.0,
    };
    role_prior * kind_prior
}
