//! The file stage: reranks the shortlist by each file's symbol scores and links to the top files.

use rustc_hash::FxHashMap;

use super::RankingContext;
use super::candidate::{RankedCandidate, rank_candidates, select_top_files};
use super::expansion::{CoChangeScores, TOP_FILE_COUNT, expand_candidates, score_linked_files};
use super::model::RankingStage;
use super::proximity::ProximityScores;
use super::shortlist::{FileScorer, FileShortlist};
use super::signal::Signal;
use super::sparse_features::SparseFeatures;
use super::symbols::SymbolRanker;
use crate::index::{FileRole, Snapshot};
use crate::repo_path::RepoPath;
use crate::resolve::{FileId, SymbolId};

/// The distance below the highest aggregate symbol score at which `SymbolScore` reaches 0.
const SYMBOL_SCORE_RANGE: f32 = 5.0;
/// The maximum number of shortlisted test files that are candidates in this stage.
const MAX_TEST_CANDIDATES: usize = 15;

/// Ranks the files of `shortlist` and the files that co-change with the top shortlisted files.
pub fn rank_files(
    context: &RankingContext,
    scorer: &FileScorer,
    shortlist: &FileShortlist,
    test_features: &SparseFeatures,
    proximity: &[(SymbolId, ProximityScores)],
    symbol_ranker: &SymbolRanker,
) -> Vec<RankedCandidate> {
    let snapshot = context.snapshot;
    let top_files = select_top_files(&shortlist.source, TOP_FILE_COUNT);
    let top_tests = select_top_files(&shortlist.tests, TOP_FILE_COUNT);
    let source_co_changes = CoChangeScores::new(context, &top_files);
    let test_co_changes = CoChangeScores::new(context, &top_tests);
    let dependents = score_linked_files(&top_files, |file| snapshot.list_dependent_files(file));
    let dependencies = score_linked_files(&top_files, |file| snapshot.list_file_dependencies(file));
    let symbol_scores = symbol_ranker.aggregate_scores_by_file();
    let min_symbol_score = symbol_scores.values().copied().fold(0.0, f32::max) - SYMBOL_SCORE_RANGE;
    let directories = DirectoryScores::new(snapshot, &shortlist.source);

    let tests = &shortlist.tests[..shortlist.tests.len().min(MAX_TEST_CANDIDATES)];
    let shortlisted = [&shortlist.source, &shortlist.other, tests].concat();
    let additional_files = source_co_changes
        .select_candidates(context, FileRole::Source)
        .chain(test_co_changes.select_candidates(context, FileRole::Source));

    let mut candidates = expand_candidates(scorer, &shortlisted, additional_files);
    for (file_symbol, signals) in &mut candidates {
        let file = file_symbol.file;
        signals[Signal::ChangesWithTopFiles] = source_co_changes.get_score(file);
        signals[Signal::ChangesWithTests] = test_co_changes.get_score(file);
        signals[Signal::UsesTopFiles] = dependents.get(&file).copied().unwrap_or(0.0);
        signals[Signal::UsedByTopFiles] = dependencies.get(&file).copied().unwrap_or(0.0);
        signals[Signal::DirectoryText] = directories.find_best_sibling_score(file);
        if let Some(score) = symbol_scores.get(&file) {
            signals[Signal::SymbolScore] = (score - min_symbol_score).max(0.0) / 4.0;
        }

        test_features.apply_features(*file_symbol, signals);
        symbol_ranker.neighbor_features.apply_features(*file_symbol, signals);
        for (_, scores) in proximity.iter().filter(|(symbol, _)| symbol.file == file) {
            scores.merge_into_signals(signals);
        }
    }
    rank_candidates(candidates, context.model.get_weights(RankingStage::File))
}

/// The full-text scores of the shortlisted source files, grouped by directory.
struct DirectoryScores<'a> {
    snapshot: &'a Snapshot,
    by_directory: FxHashMap<&'a RepoPath, Vec<(FileId, f32)>>,
}

impl<'a> DirectoryScores<'a> {
    fn new(snapshot: &'a Snapshot, candidates: &[RankedCandidate]) -> Self {
        let mut by_directory: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for RankedCandidate { symbol, signals, .. } in candidates {
            let directory = snapshot.get_path(symbol.file).parent_dir();
            by_directory
                .entry(directory)
                .or_default()
                .push((symbol.file, signals[Signal::TextWhole]));
        }
        Self { snapshot, by_directory }
    }

    /// Returns the highest score among the siblings of `file`, or 0 if `file` has no scored
    /// sibling.
    fn find_best_sibling_score(&self, file: FileId) -> f32 {
        let directory = self.snapshot.get_path(file).parent_dir();
        let Some(siblings) = self.by_directory.get(directory) else { return 0.0 };
        siblings
            .iter()
            .filter(|&&(sibling, _)| sibling != file)
            .map(|&(_, score)| score)
            .fold(0.0, f32::max)
    }
}
