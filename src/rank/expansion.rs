//! Candidate expansion: scores the files that change with, depend on or are dependencies of the
//! top files.

use rustc_hash::FxHashMap;

use super::RankingContext;
use super::candidate::{RankedCandidate, select_top_items};
use super::shortlist::FileScorer;
use super::signal::SignalVector;
use crate::index::FileRole;
use crate::resolve::{FileId, SymbolId};

/// The number of top files used as seeds for candidate expansion.
pub const TOP_FILE_COUNT: usize = 5;
/// The maximum number of files that one expansion adds to the shortlist.
pub const MAX_EXPANSION_CANDIDATES: usize = 12;

/// Maps each file to the probability of changing in the same commit as the weighted seed files.
pub struct CoChangeScores(FxHashMap<FileId, f32>);

impl CoChangeScores {
    pub fn new(context: &RankingContext, weighted_files: &[(FileId, f32)]) -> Self {
        match &context.history {
            Some(history) => Self(history.find_co_changed_files(weighted_files)),
            None => Self(FxHashMap::default()),
        }
    }

    /// Returns the square root of the co-change probability of `file`.
    pub fn get_score(&self, file: FileId) -> f32 {
        self.0.get(&file).map_or(0.0, |probability| probability.sqrt())
    }

    /// Returns the in-scope files with `role` that have the highest co-change probabilities.
    pub fn select_candidates(
        &self,
        context: &RankingContext,
        role: FileRole,
    ) -> impl Iterator<Item = FileId> {
        let eligible = self
            .0
            .iter()
            .map(|(&file, &probability)| (file, probability))
            .filter(|&(file, _)| context.snapshot.get_role(file) == role)
            .filter(|&(file, _)| context.scope.contains(file));
        select_top_items(eligible, MAX_EXPANSION_CANDIDATES).into_iter().map(|(file, _)| file)
    }
}

/// Returns the signal vectors of `candidates`, followed by the signal vectors of the
/// `additional_files` that are not in `candidates`.
pub fn expand_candidates(
    scorer: &FileScorer,
    candidates: &[RankedCandidate],
    additional_files: impl Iterator<Item = FileId>,
) -> Vec<(SymbolId, SignalVector)> {
    let mut expanded: Vec<(SymbolId, SignalVector)> =
        candidates.iter().map(|candidate| (candidate.symbol, candidate.signals)).collect();
    for file in additional_files {
        if expanded.iter().all(|(symbol, _)| symbol.file != file) {
            expanded.push((SymbolId::for_file(file), scorer.compute_all_signals(file)));
        }
    }
    expanded
}

/// Scores each file by the weighted fraction of edges that link the file to `weighted_files`.
///
/// `list_edge_ends` returns a file's adjacent files, with one element per edge.
pub fn score_linked_files(
    weighted_files: &[(FileId, f32)],
    list_edge_ends: impl Fn(FileId) -> Vec<FileId>,
) -> FxHashMap<FileId, f32> {
    let mut scores = FxHashMap::default();
    for &(file, weight) in weighted_files {
        let mut edge_ends = list_edge_ends(file);
        edge_ends.retain(|&other| other != file);
        edge_ends.sort_unstable();
        for group in edge_ends.chunk_by(|a, b| a == b) {
            let fraction = group.len() as f32 / edge_ends.len() as f32;
            *scores.entry(group[0]).or_default() += weight * fraction.sqrt();
        }
    }
    scores
}
