//! Scores files from the git history: by commit messages that match the goal, by recency, and by
//! co-change.

use rustc_hash::FxHashMap;

use super::candidate::select_top_items;
use super::field_scores::{FIELD_COUNT, FieldScores, add_scaled_weights, divide_or_zero};
use super::goal::Goal;
use crate::index::{CommitHistory, FileHistory, Snapshot};
use crate::resolve::FileId;
use crate::search::bm25::{compute_idf, compute_tf};

/// The number of best-matching commits whose files are scored.
const SIMILAR_COMMIT_COUNT: usize = 40;
/// The commit age, measured in commits, at which the recency weight is halved.
const HALF_LIFE_COMMITS: f32 = 500.0;
/// The maximum number of recent commits per file that are used to compute co-change.
const MAX_COMMITS_PER_FILE: usize = 150;
/// The constant added to a file's commit count, so that a short history yields low co-change
/// probabilities.
const CO_CHANGE_SMOOTHING: f32 = 3.0;
/// The maximum file counts at which a commit has full weight for co-change and message scores.
/// Larger commits are discounted proportionally.
const MAX_FULL_WEIGHT_CO_CHANGE_FILES: f32 = 4.0;
const MAX_FULL_WEIGHT_MESSAGE_FILES: f32 = 3.0;
/// The IDF threshold for message terms. A term at or below the threshold occurs in at least 10% of
/// messages and does not distinguish files.
const MIN_MESSAGE_IDF: f32 = 2.3;

pub struct HistoryScores<'a> {
    files: FileHistory<'a>,
    /// The scores of the files changed by the commits that best match each query field.
    pub similar_commit_scores: FxHashMap<FileId, FieldScores>,
    /// The BM25 scores of each file's commit messages, concatenated into one document.
    pub message_scores: Vec<FieldScores>,
}

impl<'a> HistoryScores<'a> {
    pub fn new(history: &'a CommitHistory, snapshot: &Snapshot, goal: &Goal) -> Self {
        let lengths = history.message_lengths();
        let total_length: u32 = lengths.iter().map(|length| length.to_native()).sum();
        let commit_count = lengths.len() as f32;
        let average_length = total_length as f32 / commit_count;

        let files = history.build_file_history(snapshot);
        let mut message_scorer = CommitMessageScorer::new(&files, snapshot);
        let mut commit_scores = vec![FieldScores::default(); lengths.len()];
        for term in &goal.terms {
            let commits = history.find_commits_with_term(&term.text);
            let idf = compute_idf(commits.len() as f32, commit_count);
            if idf > MIN_MESSAGE_IDF {
                message_scorer.add_term(&files, &commits, &term.weights, idf);
            }
            for (commit, count) in commits {
                let length = lengths[commit as usize].to_native() as f32;
                let score = idf * compute_tf(count as f32, length / average_length);
                add_scaled_weights(&mut commit_scores[commit as usize], &term.weights, score);
            }
        }

        Self {
            similar_commit_scores: score_files_of_top_commits(&files, &commit_scores),
            message_scores: message_scorer.scores,
            files,
        }
    }

    /// Returns the logarithm of the number of commits that changed `file`, weighted by recency.
    pub fn score_recent_changes(&self, file: FileId) -> f32 {
        self.files
            .iter_commits(file)
            .map(|commit| HALF_LIFE_COMMITS / (HALF_LIFE_COMMITS + commit as f32))
            .map(|recency| recency * recency)
            .sum::<f32>()
            .ln_1p()
    }

    /// Returns each other file's weighted probability of changing in the same commit as a file in
    /// `weighted_files`.
    pub fn find_co_changed_files(
        &self,
        weighted_files: &[(FileId, f32)],
    ) -> FxHashMap<FileId, f32> {
        let mut probabilities: FxHashMap<FileId, f32> = FxHashMap::default();
        for &(file, weight) in weighted_files {
            let commits = self.files.iter_commits(file).take(MAX_COMMITS_PER_FILE);
            let commit_weight = weight / (commits.len() as f32 + CO_CHANGE_SMOOTHING);
            for commit in commits {
                let file_count = self.files.iter_files(commit).count() as f32;
                let size_penalty = (file_count / MAX_FULL_WEIGHT_CO_CHANGE_FILES).max(1.0);
                for other in self.files.iter_files(commit).filter(|&other| other != file) {
                    *probabilities.entry(other).or_default() += commit_weight / size_penalty;
                }
            }
        }
        probabilities
    }
}

/// Distributes each query field's highest `commit_scores` among the files that the commits changed.
fn score_files_of_top_commits(
    files: &FileHistory,
    commit_scores: &[FieldScores],
) -> FxHashMap<FileId, FieldScores> {
    let mut file_scores: FxHashMap<FileId, FieldScores> = FxHashMap::default();
    for field in 0..FIELD_COUNT {
        let matching_commits = (0u32..)
            .zip(commit_scores)
            .map(|(commit, scores)| (commit, scores[field]))
            .filter(|&(_, score)| score > 0.0);
        let top_commits = select_top_items(matching_commits, SIMILAR_COMMIT_COUNT);
        for &(commit, score) in &top_commits {
            let similarity = divide_or_zero(score, top_commits[0].1);
            let file_count = files.iter_files(commit).count() as f32;
            let contribution = similarity.powi(3) / file_count.sqrt();
            for file in files.iter_files(commit) {
                file_scores.entry(file).or_default()[field] += contribution;
            }
        }
    }
    file_scores
}

/// Computes the BM25 scores of each file's commit messages as one document.
struct CommitMessageScorer {
    scores: Vec<FieldScores>,
    /// Each file's commit count divided by the average commit count.
    relative_lengths: Vec<f32>,
    /// A buffer for the current term's frequency in each file, reset to zero after each term.
    term_counts: Vec<f32>,
}

impl CommitMessageScorer {
    fn new(files: &FileHistory, snapshot: &Snapshot) -> Self {
        let commit_counts: Vec<f32> =
            snapshot.iter_files().map(|file| files.iter_commits(file).len() as f32).collect();
        // The average is weighted by commit count, because most files rarely change.
        let sum_of_squares = commit_counts.iter().map(|count| count * count).sum();
        let average = divide_or_zero(sum_of_squares, commit_counts.iter().sum()) / 2.0;
        Self {
            scores: vec![FieldScores::default(); commit_counts.len()],
            relative_lengths: commit_counts
                .iter()
                .map(|&count| divide_or_zero(count, average))
                .collect(),
            term_counts: vec![0.0; commit_counts.len()],
        }
    }

    /// Adds one term's BM25 contribution to each file changed by `commits`, whose messages contain
    /// the term.
    fn add_term(
        &mut self,
        files: &FileHistory,
        commits: &[(u32, u32)],
        weights: &FieldScores,
        idf: f32,
    ) {
        let mut matched_files = Vec::new();
        for &(commit, _) in commits {
            let file_count = files.iter_files(commit).count() as f32;
            let commit_weight = (MAX_FULL_WEIGHT_MESSAGE_FILES / file_count).min(1.0);
            for file in files.iter_files(commit) {
                let file_index = file.0 as usize;
                if self.term_counts[file_index] == 0.0 {
                    matched_files.push(file_index);
                }
                self.term_counts[file_index] += commit_weight;
            }
        }
        for file_index in matched_files {
            let count = std::mem::take(&mut self.term_counts[file_index]);
            let score = idf * compute_tf(count, self.relative_lengths[file_index]);
            add_scaled_weights(&mut self.scores[file_index], weights, score);
        }
    }
}
