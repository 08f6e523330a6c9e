//! Orders the matches of a search with the file ranking that `prepare` uses.
//!
//! The score of a match is the sum of its file's score and the logarithm of its BM25 score. The
//! weights were fitted on the queries of `benches/search.py`; see `docs/search.md`.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::index::{Snapshot, get_module_name};
use crate::rank::goal::Goal;
use crate::rank::model::{RankingModel, RankingStage};
use crate::rank::signal::Signal;
use crate::rank::{RankedCandidate, RankingInputs, rank_code};
use crate::resolve::FileId;
use crate::search::{PathScope, SearchCandidate};
use crate::text::words;

/// The weights of the score's terms, relative to 1 for the score of the file ranking.
const BM25_WEIGHT: f32 = 0.7;
const MODULE_NAME_WEIGHT: f32 = 2.0;
const DEPENDENT_COUNT_WEIGHT: f32 = 0.4;
const SHARED_PHRASE_WEIGHT: f32 = 2.0;
/// The penalty of a match for each better match in the same file.
const REPEATED_FILE_PENALTY: f32 = 4.0;
/// The fraction of the ranking's penalty for tests and documents that a search cancels. A goal
/// rarely targets such files, but a query often does.
const ROLE_PENALTY_DISCOUNT: f32 = 0.8;
const ROLE_SIGNALS: [Signal; 3] = [Signal::TestCode, Signal::Document, Signal::OtherText];
/// The minimum length of a term that matches a longer term, as `auth` matches `authenticate`.
const MIN_ABBREVIATION_BYTES: usize = 3;

/// Reorders `candidates`, which are in descending order of BM25 score, by their relevance to
/// `query`. Does not read the commit history.
pub fn rerank_candidates(snapshot: &Snapshot, query: &str, candidates: &mut [SearchCandidate]) {
    if candidates.len() < 2 {
        return;
    }
    let files = candidates.iter().map(|candidate| candidate.symbol.file);
    let ranked_files = rank_files(snapshot, query, PathScope::from_files(snapshot, files));
    // The ranking is truncated, so its lowest score is the estimate for all other files.
    let Some(min_score) = ranked_files.iter().map(|file| file.score).reduce(f32::min) else {
        return;
    };
    let query_terms = words::extract_terms(query);
    let file_scores: FxHashMap<FileId, f32> = ranked_files
        .iter()
        .map(|ranked| (ranked.symbol.file, score_file(snapshot, ranked, &query_terms)))
        .collect();

    let mut match_counts: FxHashMap<FileId, f32> = FxHashMap::default();
    for candidate in &mut *candidates {
        let file = candidate.symbol.file;
        let match_count = match_counts.entry(file).or_default();
        candidate.score = file_scores.get(&file).unwrap_or(&min_score)
            + BM25_WEIGHT * candidate.score.ln()
            - REPEATED_FILE_PENALTY * *match_count;
        *match_count += 1.0;
    }
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
}

fn rank_files(snapshot: &Snapshot, query: &str, scope: PathScope) -> Vec<RankedCandidate> {
    let model = RankingModel::get_builtin_model();
    let goal = Goal::parse(query, None, model);
    rank_code(snapshot, &goal, &RankingInputs { scope, ..RankingInputs::default() }, model).files
}

/// Returns the score of `ranked`, adjusted for the file's role, name and number of dependents, and
/// for text that repeats the query.
fn score_file(snapshot: &Snapshot, ranked: &RankedCandidate, query_terms: &[String]) -> f32 {
    let file = ranked.symbol.file;
    let weights = RankingModel::get_builtin_model().get_weights(RankingStage::File);
    let role_score: f32 =
        ROLE_SIGNALS.iter().map(|&signal| ranked.signals[signal] * weights[signal]).sum();
    let name_coverage =
        compute_name_coverage(get_module_name(snapshot.get_path(file)), query_terms);
    let dependents: FxHashSet<FileId> = snapshot.list_dependent_files(file).into_iter().collect();

    ranked.score - ROLE_PENALTY_DISCOUNT * role_score
        + SHARED_PHRASE_WEIGHT * ranked.signals[Signal::SharedPhrase]
        + MODULE_NAME_WEIGHT * name_coverage
        + DEPENDENT_COUNT_WEIGHT * (dependents.len() as f32).ln_1p()
}

/// Returns the fraction of the subwords of `name` that match one of `query_terms`.
fn compute_name_coverage(name: &str, query_terms: &[String]) -> f32 {
    let name_terms: Vec<String> =
        words::split_identifier(name).map(words::normalize_term).collect();
    let matched_terms = name_terms.iter().filter(|&name_term| {
        query_terms.iter().any(|query_term| {
            name_term == query_term
                || is_abbreviation(name_term, query_term)
                || is_abbreviation(query_term, name_term)
        })
    });
    matched_terms.count() as f32 / name_terms.len().max(1) as f32
}

fn is_abbreviation(prefix: &str, term: &str) -> bool {
    prefix.len() >= MIN_ABBREVIATION_BYTES && term.starts_with(prefix)
}
