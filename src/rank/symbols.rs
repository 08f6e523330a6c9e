//! The symbol stage: ranks the symbols of the top files, before and after the file stage.

use rustc_hash::FxHashMap;

use super::RankingContext;
use super::candidate::{
    RankedCandidate, compute_probabilities, rank_candidates, select_top_files, select_top_items,
};
use super::feedback::add_feedback_features;
use super::field_scores::{FieldScores, compute_field_maxima, normalize_scores};
use super::model::RankingStage;
use super::proximity::ProximityScores;
use super::signal::{Signal, SignalGroup, SignalVector};
use super::sparse_features::SparseFeatures;
use super::structure::{distribute_weight, find_dependencies, find_dependents};
use super::symbol_signals::{NORMALIZED_SIGNALS, compute_symbol_signals};
use crate::resolve::{FileId, SymbolId};

/// The number of files whose symbols are ranked in each pass.
const FIRST_PASS_FILE_COUNT: usize = 20;
const FINAL_PASS_FILE_COUNT: usize = 12;
/// The maximum number of symbols that a pass returns.
const MAX_CANDIDATES: usize = 150;
/// The number of top-ranked first-pass symbols whose neighbors receive ranking features.
const TOP_SYMBOL_COUNT: usize = 6;
/// The upper bound of a normalized score. A symbol that is loaded in the final pass, such as a
/// document section, can exceed the first pass's maximum score.
const MAX_NORMALIZED_SCORE: f32 = 1.5;

/// Ranks symbols, and caches their signals between the two passes.
pub struct SymbolRanker<'a> {
    context: &'a RankingContext<'a>,
    test_features: &'a SparseFeatures,
    proximity: &'a [(SymbolId, ProximityScores)],
    signals_by_file: FxHashMap<FileId, Vec<(SymbolId, SignalVector)>>,
    /// The divisors for [`NORMALIZED_SIGNALS`]. Each divisor is the maximum score in the earliest
    /// pass that has a nonzero maximum.
    max_scores: [FieldScores; NORMALIZED_SIGNALS.len()],
    /// The features for the graph neighbors of the top first-pass symbols.
    pub neighbor_features: SparseFeatures,
}

impl<'a> SymbolRanker<'a> {
    /// Ranks the symbols in the top `shortlist` files, and derives `neighbor_features` from the top
    /// symbols.
    pub fn run_first_pass(
        context: &'a RankingContext<'a>,
        shortlist: &[RankedCandidate],
        test_features: &'a SparseFeatures,
        proximity: &'a [(SymbolId, ProximityScores)],
    ) -> Self {
        let mut ranker = Self {
            context,
            test_features,
            proximity,
            signals_by_file: FxHashMap::default(),
            max_scores: Default::default(),
            neighbor_features: SparseFeatures::default(),
        };
        let ranked = ranker.rank_symbols(shortlist, FIRST_PASS_FILE_COUNT);

        let snapshot = context.snapshot;
        let features = &mut ranker.neighbor_features;
        for (symbol, probability) in compute_probabilities(&ranked, TOP_SYMBOL_COUNT) {
            let weight = probability.sqrt();
            let dependencies = find_dependencies(snapshot, symbol);
            distribute_weight(features, &dependencies, Signal::UsedByBest, weight, symbol);
            let dependents = find_dependents(snapshot, symbol);
            distribute_weight(features, &dependents, Signal::UsesBest, weight, symbol);
            add_feedback_features(snapshot, symbol, weight, features);
        }
        ranker
    }

    /// Returns the log-sum-exp of the symbol scores in each loaded file.
    pub fn aggregate_scores_by_file(&self) -> FxHashMap<FileId, f32> {
        let weights = self.context.model.get_weights(RankingStage::Symbol);
        let aggregates = self.signals_by_file.iter().map(|(&file, symbols)| {
            let odds =
                symbols.iter().map(|(_, signals)| signals.compute_dot_product(weights).exp());
            (file, odds.sum::<f32>().ln_1p())
        });
        aggregates.collect()
    }

    /// Returns the final ranking of the symbols in the top `ranked_files`.
    pub fn run_final_pass(mut self, ranked_files: &[RankedCandidate]) -> Vec<RankedCandidate> {
        self.rank_symbols(ranked_files, FINAL_PASS_FILE_COUNT)
    }

    /// Ranks the symbols in the first `file_count` of `ranked_files`.
    fn rank_symbols(
        &mut self,
        ranked_files: &[RankedCandidate],
        file_count: usize,
    ) -> Vec<RankedCandidate> {
        let top_files = select_top_files(ranked_files, file_count);
        let unloaded_files: Vec<FileId> = top_files
            .iter()
            .map(|&(file, _)| file)
            .filter(|file| !self.signals_by_file.contains_key(file))
            .collect();
        self.load_symbol_signals(&unloaded_files);

        // Signal vectors are large, so the selection stores only indices and scores, and the
        // vectors of the selected symbols are computed again.
        let weights = self.context.model.get_weights(RankingStage::Symbol);
        let mut scores = Vec::new();
        for (file_rank, &(file, probability)) in top_files.iter().enumerate() {
            for (index, (symbol, signals)) in self.signals_by_file[&file].iter().enumerate() {
                let signals = self.add_rank_signals(*symbol, *signals, probability);
                if has_direct_evidence(&signals) {
                    scores.push(((file_rank, index), signals.compute_dot_product(weights)));
                }
            }
        }
        let selected = select_top_items(scores, MAX_CANDIDATES);
        let candidates = selected.into_iter().map(|((file_rank, index), _)| {
            let (file, probability) = top_files[file_rank];
            let (symbol, signals) = self.signals_by_file[&file][index];
            (symbol, self.add_rank_signals(symbol, signals, probability))
        });
        rank_candidates(candidates, weights)
    }

    /// Returns `signals` with the logarithm of `file_probability` and the neighbor features of
    /// `symbol`.
    fn add_rank_signals(
        &self,
        symbol: SymbolId,
        mut signals: SignalVector,
        file_probability: f32,
    ) -> SignalVector {
        signals[Signal::FileLikelihood] = file_probability.ln();
        if !symbol.is_file() {
            self.neighbor_features.apply_features(symbol, &mut signals);
        }
        signals
    }

    /// Computes, normalizes and caches the signals of the symbols in `files`.
    fn load_symbol_signals(&mut self, files: &[FileId]) {
        let name_scores = self.context.names.score_symbols(files);
        let loaded: Vec<Vec<(SymbolId, SignalVector)>> = files
            .iter()
            .map(|&file| compute_symbol_signals(self.context, &name_scores, file))
            .collect();
        self.initialize_max_scores(&loaded);

        for (&file, mut symbols) in files.iter().zip(loaded) {
            for (symbol, signals) in &mut symbols {
                self.normalize_signals(signals);
                self.test_features.apply_features(*symbol, signals);
                for (_, scores) in self.proximity.iter().filter(|(scanned, _)| scanned == symbol) {
                    scores.merge_into_signals(signals);
                }
            }
            self.signals_by_file.insert(file, symbols);
        }
    }

    /// Sets each zero element of `max_scores` to the corresponding maximum score in `loaded`.
    fn initialize_max_scores(&mut self, loaded: &[Vec<(SymbolId, SignalVector)>]) {
        for (first_signal, divisors) in NORMALIZED_SIGNALS.into_iter().zip(&mut self.max_scores) {
            let maxima = loaded
                .iter()
                .flatten()
                .map(|(_, signals)| signals.get_field_scores(first_signal))
                .fold(FieldScores::default(), compute_field_maxima);
            for (divisor, maximum) in divisors.iter_mut().zip(maxima) {
                if *divisor == 0.0 {
                    *divisor = maximum;
                }
            }
        }
    }

    fn normalize_signals(&self, signals: &mut SignalVector) {
        for (first_signal, divisors) in NORMALIZED_SIGNALS.into_iter().zip(self.max_scores) {
            let normalized = normalize_scores(signals.get_field_scores(first_signal), divisors);
            let capped = normalized.map(|score| score.min(MAX_NORMALIZED_SCORE));
            signals.set_field_scores(first_signal, capped);
        }
    }
}

/// Returns `true` if `signals` relate the symbol directly to the goal. Signals for the symbol's
/// kind, role, file or container are ignored.
fn has_direct_evidence(signals: &SignalVector) -> bool {
    Signal::ALL.iter().any(|&signal| signals[signal] > 0.0 && is_direct_signal(signal))
}

fn is_direct_signal(signal: Signal) -> bool {
    match signal {
        Signal::PastStrategy => true,
        Signal::ContainerText => false,
        _ => !matches!(signal.group(), SignalGroup::Shape | SignalGroup::Hints),
    }
}
