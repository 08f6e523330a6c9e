//! The shortlist stage: scores every matching file with the signals that are cheap to compute.

use rustc_hash::FxHashMap;

use super::RankingContext;
use super::candidate::{RankedCandidate, rank_candidates, select_top_items};
use super::field_scores::{
    FULL_TEXT_FIELD, FieldScores, compute_field_maxima, divide_or_zero, normalize_scores,
};
use super::goal::TargetFileKind;
use super::model::RankingStage;
use super::parallel::map_in_parallel;
use super::signal::{Signal, SignalVector};
use crate::index::{FileRole, get_module_name, is_peripheral_path};
use crate::repo_path::RepoPath;
use crate::resolve::{FileId, SymbolId};

/// The shortlist sizes for each file role.
const MAX_SOURCE_FILES: usize = 80;
const MAX_TEST_FILES: usize = 60;
const MAX_OTHER_FILES: usize = 20;

/// The minimum divisor for source file scores, as a fraction of the highest score in any role.
/// Prevents a weak source match from normalizing to 1 when other files match much better.
const MIN_SOURCE_SCALE: f32 = 0.6;
/// The number of files that one thread scores at a time.
const FILES_PER_BATCH: usize = 1024;
/// The number of variants of [`FileRole`].
const ROLE_COUNT: usize = 4;

/// The first signal in each field score group that is normalized by the maximum over files.
const NORMALIZED_SIGNALS: [Signal; 7] = [
    Signal::TextTitle,
    Signal::BestTitle,
    Signal::CommentTitle,
    Signal::NameTitle,
    Signal::PathTitle,
    Signal::LogTitle,
    Signal::SimilarTitle,
];

/// One group of field scores for each of [`NORMALIZED_SIGNALS`].
type RawFileScores = [FieldScores; NORMALIZED_SIGNALS.len()];

/// The top files of each role, in descending order of score.
pub struct FileShortlist {
    pub source: Vec<RankedCandidate>,
    pub tests: Vec<RankedCandidate>,
    /// Documents, configuration and other text.
    pub other: Vec<RankedCandidate>,
}

/// Computes the signals of files, with scores normalized separately for each role.
pub struct FileScorer<'a> {
    context: &'a RankingContext<'a>,
    /// The number of source files with each normalized extension.
    extension_counts: FxHashMap<&'a str, f32>,
    /// The divisors of the raw scores, indexed by role.
    max_scores: [RawFileScores; ROLE_COUNT],
}

impl<'a> FileScorer<'a> {
    pub fn new(context: &'a RankingContext<'a>) -> Self {
        let snapshot = context.snapshot;
        let mut extension_counts: FxHashMap<&str, f32> = FxHashMap::default();
        for file in snapshot.iter_files() {
            if snapshot.get_role(file) == FileRole::Source {
                let extension = normalize_extension(snapshot.get_path(file));
                *extension_counts.entry(extension).or_default() += 1.0;
            }
        }
        Self { context, extension_counts, max_scores: compute_max_scores(context) }
    }

    /// Scores all files that match the goal and returns the top files of each role.
    pub fn build_shortlist(&self) -> FileShortlist {
        let RankingContext { snapshot, model, features, scope, .. } = self.context;
        let mentioned_files = features.iter_goal_files().filter(|&file| scope.contains(file));
        let mut files: Vec<FileId> =
            iter_matching_files(self.context).chain(mentioned_files).collect();
        files.sort_unstable();
        files.dedup();

        let weights = model.get_weights(RankingStage::Shortlist);
        let batches: Vec<&[FileId]> = files.chunks(FILES_PER_BATCH).collect();
        let scored_batches: Vec<Vec<(FileId, f32)>> =
            map_in_parallel(snapshot, &batches, |batch| {
                batch
                    .iter()
                    .map(|&file| {
                        (file, self.compute_base_signals(file).compute_dot_product(weights))
                    })
                    .collect()
            });
        let scored = scored_batches.concat();

        let other_roles = [FileRole::Document, FileRole::Other];
        FileShortlist {
            source: self.rank_top_files(&scored, &[FileRole::Source], MAX_SOURCE_FILES),
            tests: self.rank_top_files(&scored, &[FileRole::Test], MAX_TEST_FILES),
            other: self.rank_top_files(&scored, &other_roles, MAX_OTHER_FILES),
        }
    }

    /// Selects the top `limit` files in `scored` whose role is in `roles`, and reranks the selected
    /// files with all signals.
    fn rank_top_files(
        &self,
        scored: &[(FileId, f32)],
        roles: &[FileRole],
        limit: usize,
    ) -> Vec<RankedCandidate> {
        let RankingContext { snapshot, model, .. } = self.context;
        let eligible =
            scored.iter().copied().filter(|&(file, _)| roles.contains(&snapshot.get_role(file)));
        let candidates = select_top_items(eligible, limit)
            .into_iter()
            .map(|(file, _)| (SymbolId::for_file(file), self.compute_all_signals(file)));
        rank_candidates(candidates, model.get_weights(RankingStage::Shortlist))
    }

    fn compute_base_signals(&self, file: FileId) -> SignalVector {
        let RankingContext { snapshot, goal, bodies, names, features, .. } = self.context;
        let file_index = file.0 as usize;
        let role = snapshot.get_role(file);

        let mut signals = SignalVector::default();
        let raw_scores = get_raw_scores(self.context, file);
        let max_scores = &self.max_scores[role as usize];
        for (group, first_signal) in NORMALIZED_SIGNALS.into_iter().enumerate() {
            let scores = normalize_scores(raw_scores[group], max_scores[group]);
            signals.set_field_scores(first_signal, scores);
        }

        let file_coverage = bodies.files[file_index].title_coverage;
        let symbol_coverage = bodies.best_symbols[file_index].title_coverage;
        signals[Signal::TitleCovered] = divide_or_zero(file_coverage, bodies.max_file_coverage);
        signals[Signal::BestTitleCovered] =
            divide_or_zero(symbol_coverage, bodies.max_symbol_coverage);
        signals[Signal::NameInTitle] = names.files[file_index].module.in_title;
        signals[Signal::NameInGoal] = names.files[file_index].module.in_goal;
        signals[Signal::Size] = (snapshot.get_lengths(file).body as f32).ln_1p() / 4.0;
        signals[Signal::Generated] = f32::from(snapshot.is_generated(file));
        features.apply_features(SymbolId::for_file(file), &mut signals);
        set_role_signal(&mut signals, role, goal.target_file_kind);
        signals
    }

    /// Returns all signals of `file`, including the expensive signals derived from its path and its
    /// commits.
    pub fn compute_all_signals(&self, file: FileId) -> SignalVector {
        let RankingContext { snapshot, history, .. } = self.context;
        let path = snapshot.get_path(file);
        let is_document = snapshot.get_role(file) == FileRole::Document;
        let is_directory_module = !path.file_name().starts_with(get_module_name(path));

        let mut signals = self.compute_base_signals(file);
        signals[Signal::Peripheral] = f32::from(!is_document && is_peripheral_path(path));
        signals[Signal::DirectoryModule] = f32::from(is_directory_module);
        signals[Signal::RareLanguage] = self.compute_language_rarity(file);
        signals[Signal::Symbols] = (snapshot.get_lengths(file).symbols as f32).ln() / 4.0;
        if let Some(history) = history {
            signals[Signal::RecentChanges] = history.score_recent_changes(file) / 2.0;
        }
        signals
    }

    /// Returns a value that approaches 1 as the language of `file` becomes less frequent. Returns 0
    /// for the most common source language and for non-source files.
    fn compute_language_rarity(&self, file: FileId) -> f32 {
        let snapshot = self.context.snapshot;
        if snapshot.get_role(file) != FileRole::Source {
            return 0.0;
        }
        let extension = normalize_extension(snapshot.get_path(file));
        let count = self.extension_counts.get(extension).copied().unwrap_or(0.0);
        let max_count = self.extension_counts.values().copied().fold(0.0, f32::max);
        1.0 - divide_or_zero(count, max_count).sqrt()
    }
}

/// Returns the files in the path scope whose text or path contains a term of the goal.
fn iter_matching_files(context: &RankingContext) -> impl Iterator<Item = FileId> {
    context.snapshot.iter_files().filter(|&file| {
        let text_score = context.bodies.files[file.0 as usize].fields[FULL_TEXT_FIELD];
        let path_score = context.names.files[file.0 as usize].path[FULL_TEXT_FIELD];
        (text_score > 0.0 || path_score > 0.0) && context.scope.contains(file)
    })
}

fn get_raw_scores(context: &RankingContext, file: FileId) -> RawFileScores {
    let file_index = file.0 as usize;
    let mut message_scores = FieldScores::default();
    let mut similar_commit_scores = FieldScores::default();
    if let Some(history) = &context.history {
        message_scores = history.message_scores[file_index];
        if let Some(scores) = history.similar_commit_scores.get(&file) {
            similar_commit_scores = scores.map(f32::sqrt);
        }
    }
    let name_scores = &context.names.files[file_index];
    [
        context.bodies.files[file_index].fields,
        context.bodies.best_symbols[file_index].fields,
        name_scores.comments,
        name_scores.names,
        name_scores.path,
        message_scores,
        similar_commit_scores,
    ]
}

/// Returns each role's normalization divisors: the greater of the role's maximum raw score and the
/// divisor for source files.
fn compute_max_scores(context: &RankingContext) -> [RawFileScores; ROLE_COUNT] {
    let mut by_role = [RawFileScores::default(); ROLE_COUNT];
    for file in iter_matching_files(context) {
        let maxima = &mut by_role[context.snapshot.get_role(file) as usize];
        for (maximum, scores) in maxima.iter_mut().zip(get_raw_scores(context, file)) {
            *maximum = compute_field_maxima(*maximum, scores);
        }
    }

    for group in 0..NORMALIZED_SIGNALS.len() {
        let overall_maximum = by_role
            .iter()
            .map(|maxima| maxima[group])
            .fold(FieldScores::default(), compute_field_maxima);
        let source_divisor = compute_field_maxima(
            by_role[FileRole::Source as usize][group],
            overall_maximum.map(|score| score * MIN_SOURCE_SCALE),
        );
        for maxima in &mut by_role {
            maxima[group] = compute_field_maxima(maxima[group], source_divisor);
        }
    }
    by_role
}

/// Returns the extension of `path` without a trailing `x`, so that `ts` and `tsx` are one language.
fn normalize_extension(path: &RepoPath) -> &str {
    path.rsplit('.').next().unwrap_or_default().trim_end_matches('x')
}

/// Sets the signal for a non-source `role` in `signals`. Sets `RequestedRole` instead if
/// `target_kind` matches `role`.
pub fn set_role_signal(signals: &mut SignalVector, role: FileRole, target_kind: TargetFileKind) {
    let (role_signal, matching_kind) = match role {
        FileRole::Source => return,
        FileRole::Test => (Signal::TestCode, TargetFileKind::Tests),
        FileRole::Document => (Signal::Document, TargetFileKind::Documents),
        FileRole::Other => (Signal::OtherText, TargetFileKind::Configuration),
    };
    let signal = if target_kind == matching_kind { Signal::RequestedRole } else { role_signal };
    signals[signal] = 1.0;
}
