//! Ranks files, symbols and tests against a goal.
//!
//! Each stage is a linear model over named signals. See `docs/ranking.md`.

mod calibration;
mod candidate;
mod expansion;
mod explain;
mod feedback;
mod field_scores;
mod files;
pub mod goal;
mod history;
mod lexical;
mod mentions;
pub mod model;
mod parallel;
mod postings;
mod proximity;
mod shortlist;
pub mod signal;
mod sparse_features;
mod structure;
mod symbol_signals;
mod symbols;
mod test_files;

pub use self::calibration::{calibrate_probability, estimate_confidence, round_probability};
use self::candidate::select_top_items;
pub use self::candidate::{RankedCandidate, compute_probabilities};
pub use self::explain::SignalContribution;
use self::field_scores::{FULL_TEXT_FIELD, TITLE_FIELD};
use self::goal::Goal;
use self::history::HistoryScores;
use self::lexical::{BodyScores, NameScores};
use self::model::RankingModel;
use self::parallel::join_in_parallel;
use self::postings::CorpusStatistics;
use self::shortlist::FileScorer;
use self::signal::Signal;
use self::sparse_features::SparseFeatures;
use self::symbols::SymbolRanker;
use crate::index::{CommitHistory, Snapshot};
use crate::resolve::{FileId, SymbolId};
use crate::search::PathScope;
use crate::text::highlight::TermHighlighter;

/// The maximum numbers of symbols and shortlisted files for which proximity is scored.
const MAX_PROXIMITY_SYMBOLS: usize = 60;
const MAX_PROXIMITY_FILES: u16 = 30;
const MAX_PROXIMITY_SYMBOLS_PER_FILE: usize = 12;

/// The minimum weight of a significant term. A term with a lower weight is a stop word.
const MIN_SIGNIFICANT_WEIGHT: f32 = 0.25;
/// The fraction of the goal's term weight that indexed terms must exceed for a non-empty ranking.
const MIN_MATCHED_FRACTION: f32 = 0.26;
/// The uncommitted file count above which the `Uncommitted` signal is divided among the files.
const MAX_FULL_WEIGHT_UNCOMMITTED_FILES: f32 = 3.0;

/// The inputs of a ranking other than the goal and the index.
#[derive(Default)]
pub struct RankingInputs<'a> {
    pub scope: PathScope,
    pub history: Option<&'a CommitHistory>,
    pub uncommitted: Vec<FileId>,
    /// The symbols that strategies for similar goals changed, each with a weight from 0 to 1.
    pub strategy_symbols: Vec<(SymbolId, f32)>,
}

/// The result of [`rank_code`]. Each list is in descending order of score, and is empty if the
/// goal matches nothing.
pub struct Ranking {
    /// The source files of the shortlist stage.
    pub shortlist: Vec<RankedCandidate>,
    pub files: Vec<RankedCandidate>,
    pub symbols: Vec<RankedCandidate>,
    pub tests: Vec<RankedCandidate>,
    /// Matches the goal's terms in a line, weighted by IDF.
    pub highlighter: TermHighlighter,
    /// The significant words of the title that do not occur in the index.
    pub unknown_words: Vec<String>,
    features: SparseFeatures,
}

/// The inputs and scores that all stages share.
struct RankingContext<'a> {
    snapshot: &'a Snapshot,
    goal: &'a Goal,
    model: &'a RankingModel,
    scope: &'a PathScope,
    bodies: BodyScores<'a>,
    names: NameScores<'a>,
    history: Option<HistoryScores<'a>>,
    features: SparseFeatures,
}

/// Ranks the files, symbols and tests of `snapshot` against `goal` with the weights of `model`.
pub fn rank_code(
    snapshot: &Snapshot,
    goal: &Goal,
    inputs: &RankingInputs,
    model: &RankingModel,
) -> Ranking {
    let _span = tracing::info_span!("rank").entered();
    let context = RankingContext::new(snapshot, goal, inputs, model);
    let highlighter = context.build_highlighter();
    let unknown_words = context.list_unknown_words();
    if !context.features.has_explicit_mention() && !context.exceeds_match_threshold() {
        tracing::debug!("the ranking is empty: too few terms of the goal occur in the index");
        return Ranking {
            shortlist: Vec::new(),
            files: Vec::new(),
            symbols: Vec::new(),
            tests: Vec::new(),
            highlighter,
            unknown_words,
            features: context.features,
        };
    }

    let scorer = FileScorer::new(&context);
    let shortlist = scorer.build_shortlist();
    let (proximity, test_features) = join_in_parallel(
        snapshot,
        || {
            let symbols = context.select_proximity_symbols(&shortlist.source);
            proximity::score_proximity(snapshot, goal, &context.bodies.idfs, &highlighter, &symbols)
        },
        || test_files::collect_test_features(&context, &shortlist.tests),
    );

    // Symbols are ranked twice, because files and symbols each use the other's scores.
    let symbol_ranker =
        SymbolRanker::run_first_pass(&context, &shortlist.source, &test_features, &proximity);
    let files = files::rank_files(
        &context,
        &scorer,
        &shortlist,
        &test_features,
        &proximity,
        &symbol_ranker,
    );
    let symbols = symbol_ranker.run_final_pass(&files);
    let tests = test_files::rank_tests(&context, &scorer, &shortlist.tests, &files, &symbols);

    Ranking {
        shortlist: shortlist.source,
        files,
        symbols,
        tests,
        highlighter,
        unknown_words,
        features: context.features,
    }
}

impl<'a> RankingContext<'a> {
    fn new(
        snapshot: &'a Snapshot,
        goal: &'a Goal,
        inputs: &'a RankingInputs,
        model: &'a RankingModel,
    ) -> Self {
        let corpus = CorpusStatistics::new(snapshot);
        let ((bodies, features), (names, history)) = join_in_parallel(
            snapshot,
            || {
                let bodies = BodyScores::from_goal(snapshot, &corpus, goal);
                (bodies, collect_sparse_features(snapshot, goal, inputs, model))
            },
            || {
                let names = NameScores::from_goal(snapshot, &corpus, goal);
                (names, inputs.history.map(|history| HistoryScores::new(history, snapshot, goal)))
            },
        );
        Self { snapshot, goal, model, scope: &inputs.scope, bodies, names, history, features }
    }

    fn build_highlighter(&self) -> TermHighlighter {
        let terms = self.goal.terms.iter().zip(&self.bodies.idfs);
        TermHighlighter::new(
            terms.map(|(term, idf)| (term.text.clone(), term.weights[FULL_TEXT_FIELD] * idf)),
        )
    }

    fn list_unknown_words(&self) -> Vec<String> {
        let mut words = Vec::new();
        for (term, &idf) in self.goal.terms.iter().zip(&self.bodies.idfs) {
            let is_significant = term.weights[TITLE_FIELD] >= MIN_SIGNIFICANT_WEIGHT;
            if is_significant && !term.is_bigram && idf == 0.0 {
                words.push(term.original_word.clone());
            }
        }
        words
    }

    /// Returns `true` if indexed terms exceed `MIN_MATCHED_FRACTION` of the goal's term weight.
    ///
    /// An unmatched non-ASCII term is ignored, because a goal may be written in another natural
    /// language than the code.
    fn exceeds_match_threshold(&self) -> bool {
        let mut matched_weight = 0.0;
        let mut total_weight = 0.0;
        for (term, &idf) in self.goal.terms.iter().zip(&self.bodies.idfs) {
            if term.is_bigram || self.model.get_term_weight(&term.text) < MIN_SIGNIFICANT_WEIGHT {
                continue;
            }
            let is_matched = idf > 0.0;
            if is_matched {
                matched_weight += term.weights[FULL_TEXT_FIELD];
            }
            if is_matched || term.text.is_ascii() {
                total_weight += term.weights[FULL_TEXT_FIELD];
            }
        }
        matched_weight > total_weight * MIN_MATCHED_FRACTION
    }

    /// Returns the symbols of the top `files` that have the highest BM25 scores, discounted by the
    /// rank of their file.
    fn select_proximity_symbols(&self, files: &[RankedCandidate]) -> Vec<SymbolId> {
        let mut candidates = Vec::new();
        for (candidate, file_rank) in files.iter().zip(0..MAX_PROXIMITY_FILES) {
            let file = candidate.symbol.file;
            let discount = f32::from(file_rank + 5).powf(-0.25);
            let scored_symbols = (0..)
                .zip(self.bodies.score_symbols(file))
                .filter(|(_, score)| score.fields[FULL_TEXT_FIELD] > 0.0)
                .map(|(index, score)| {
                    let sum = score.fields[FULL_TEXT_FIELD] + score.fields[TITLE_FIELD];
                    (SymbolId { file, index }, sum * discount)
                });
            candidates.extend(select_top_items(scored_symbols, MAX_PROXIMITY_SYMBOLS_PER_FILE));
        }
        let selected = select_top_items(candidates, MAX_PROXIMITY_SYMBOLS);
        selected.into_iter().map(|(symbol, _)| symbol).collect()
    }
}

/// Returns the features of the symbols that `goal` mentions, their graph neighbors, and the files
/// and symbols in `inputs`.
fn collect_sparse_features(
    snapshot: &Snapshot,
    goal: &Goal,
    inputs: &RankingInputs,
    model: &RankingModel,
) -> SparseFeatures {
    let mut features = SparseFeatures::default();
    let mentioned = mentions::resolve_mentions(snapshot, goal, model, &mut features);
    structure::add_neighbor_features(snapshot, &mentioned, &mut features);

    let value = (MAX_FULL_WEIGHT_UNCOMMITTED_FILES / inputs.uncommitted.len() as f32).min(1.0);
    for &file in &inputs.uncommitted {
        features.add_file_feature(file, Signal::Uncommitted, value, SymbolId::for_file(file));
    }
    for &(symbol, weight) in &inputs.strategy_symbols {
        features.add_symbol_feature(symbol, Signal::PastStrategy, weight, symbol);
    }
    features
}
