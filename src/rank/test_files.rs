//! The test stage: ranks the test files that a change to the top files would affect. Also derives
//! features for source code from the tests that match the goal.

use super::RankingContext;
use super::candidate::{
    RankedCandidate, compute_probabilities, rank_candidates, select_top_files, select_top_items,
};
use super::expansion::{
    CoChangeScores, MAX_EXPANSION_CANDIDATES, TOP_FILE_COUNT, expand_candidates, score_linked_files,
};
use super::field_scores::FULL_TEXT_FIELD;
use super::model::RankingStage;
use super::shortlist::FileScorer;
use super::signal::{Signal, SignalVector};
use super::sparse_features::SparseFeatures;
use super::structure::{collect_neighbors, distribute_weight, find_dependencies};
use crate::extract::SymbolKind;
use crate::graph::{CALL_EDGES, supports_inline_tests};
use crate::index::{FileRole, Snapshot, get_module_name};
use crate::repo_path::RepoPath;
use crate::resolve::{FileId, SymbolId};
use crate::text::words;

/// The words of a test file's name that do not identify the code under test.
const TEST_NAME_AFFIXES: [&str; 4] = ["test", "tests", "spec", "specs"];
/// The maximum numbers of test functions and test files whose dependencies are followed.
const MAX_SEED_TESTS: usize = 10;
const MAX_SEED_TEST_FILES: usize = 10;
/// The number of top symbols whose callers in tests get the `UsesNamed` signal.
const TOP_SYMBOL_COUNT: usize = 5;

/// Returns `UsedByTests` features for the source symbols that the best-matching functions of
/// `test_files` depend on.
pub fn collect_test_features(
    context: &RankingContext,
    test_files: &[RankedCandidate],
) -> SparseFeatures {
    let snapshot = context.snapshot;
    let scored_tests = test_files.iter().take(MAX_SEED_TEST_FILES).flat_map(|candidate| {
        let file = candidate.symbol.file;
        (0..)
            .zip(context.bodies.score_symbols(file))
            .map(move |(index, score)| (SymbolId { file, index }, score.fields[FULL_TEXT_FIELD]))
    });
    let top_tests = select_top_items(scored_tests, MAX_SEED_TESTS);

    let mut features = SparseFeatures::default();
    for &(test, score) in top_tests.iter().filter(|(_, score)| *score > 0.0) {
        let mut dependencies = find_dependencies(snapshot, test);
        dependencies.retain(|symbol| snapshot.get_role(symbol.file) == FileRole::Source);
        let weight = (score / top_tests[0].1).powi(2) / 2.0;
        distribute_weight(&mut features, &dependencies, Signal::UsedByTests, weight, test);
    }
    features
}

/// Ranks `shortlisted_tests`, the test files that are linked to the top `ranked_files`, and the top
/// source files that have inline tests.
pub fn rank_tests(
    context: &RankingContext,
    scorer: &FileScorer,
    shortlisted_tests: &[RankedCandidate],
    ranked_files: &[RankedCandidate],
    ranked_symbols: &[RankedCandidate],
) -> Vec<RankedCandidate> {
    let snapshot = context.snapshot;
    let top_source_files: Vec<RankedCandidate> = ranked_files
        .iter()
        .filter(|candidate| snapshot.get_role(candidate.symbol.file) == FileRole::Source)
        .take(TOP_FILE_COUNT)
        .cloned()
        .collect();
    let top_files = select_top_files(&top_source_files, TOP_FILE_COUNT);
    let top_file_names: Vec<_> = top_files
        .iter()
        .map(|&(file, weight)| (extract_subject_words(snapshot.get_path(file)), weight))
        .collect();
    let co_changes = CoChangeScores::new(context, &top_files);
    let dependents = score_linked_files(&top_files, |file| snapshot.list_dependent_files(file));
    let caller_features = collect_caller_features(snapshot, ranked_symbols);

    let dependent_tests = dependents
        .iter()
        .map(|(&file, &score)| (file, score))
        .filter(|&(file, _)| snapshot.get_role(file) == FileRole::Test);
    let dependent_tests = select_top_items(dependent_tests, MAX_EXPANSION_CANDIDATES);
    let files_with_inline_tests = top_files.iter().map(|&(file, _)| file).filter(|&file| {
        supports_inline_tests(snapshot, file) && has_test_functions(snapshot, file)
    });
    let additional_files = co_changes
        .select_candidates(context, FileRole::Test)
        .chain(dependent_tests.into_iter().map(|(file, _)| file))
        .chain(files_with_inline_tests);

    let mut candidates = expand_candidates(scorer, shortlisted_tests, additional_files);
    for (file_symbol, signals) in &mut candidates {
        let file = file_symbol.file;
        if let Some(&(_, probability)) = top_files.iter().find(|(top_file, _)| *top_file == file) {
            *signals = SignalVector::default();
            signals[Signal::InlineTests] = 1.0;
            signals[Signal::FileLikelihood] = probability.ln();
            continue;
        }
        let subject_words = extract_subject_words(snapshot.get_path(file));
        signals[Signal::NamedLikeTopFile] =
            compute_name_similarity(&top_file_names, &subject_words);
        signals[Signal::ChangesWithTopFiles] = co_changes.get_score(file);
        signals[Signal::UsesTopFiles] = dependents.get(&file).copied().unwrap_or(0.0);
        signals[Signal::ContainsTests] = f32::from(has_test_functions(snapshot, file));
        // In the test stage, `UsesNamed` refers to the top symbols instead of the mentioned
        // symbols.
        signals[Signal::UsesNamed] = 0.0;
        caller_features.apply_features(*file_symbol, signals);
    }
    candidates
        .retain(|(file_symbol, signals)| !is_support_file(snapshot, file_symbol.file, signals));
    rank_candidates(candidates, context.model.get_weights(RankingStage::Test))
}

/// Returns `UsesNamed` features for the tests that reference the top `ranked_symbols`.
fn collect_caller_features(
    snapshot: &Snapshot,
    ranked_symbols: &[RankedCandidate],
) -> SparseFeatures {
    let mut features = SparseFeatures::default();
    for (symbol, probability) in compute_probabilities(ranked_symbols, TOP_SYMBOL_COUNT) {
        let callers = collect_neighbors(
            snapshot
                .iter_referencing_symbols(symbol)
                .filter(|caller| snapshot.get_role(caller.file) == FileRole::Test),
        );
        distribute_weight(&mut features, &callers, Signal::UsesNamed, probability, symbol);
    }
    features
}

/// Returns `true` if the test stage's candidate `file`, with `signals`, only supports other tests.
///
/// A file without test functions may still define tests through a macro or a table. Such a file is
/// not used by other files, and either calls a test macro or is named like a test or like the code
/// under test.
fn is_support_file(snapshot: &Snapshot, file: FileId, signals: &SignalVector) -> bool {
    if signals[Signal::ContainsTests] > 0.0 || signals[Signal::InlineTests] > 0.0 {
        return false;
    }
    let has_test_affix = get_module_name(snapshot.get_path(file))
        .split('.')
        .flat_map(words::split_identifier)
        .any(|word| TEST_NAME_AFFIXES.contains(&words::fold_name(word).as_str()));
    let has_test_name = has_test_affix || signals[Signal::NamedLikeTopFile] > 0.0;
    !(has_test_name || calls_test_macro(snapshot, file))
        || !snapshot.find_file_dependents(file).is_empty()
}

/// Returns `true` if the top level of `file` uses a macro whose name contains `test`.
fn calls_test_macro(snapshot: &Snapshot, file: FileId) -> bool {
    let uses = snapshot.find_uses(SymbolId::for_file(file), CALL_EDGES);
    uses.iter().filter_map(|neighbor| neighbor.node.as_symbol()).any(|id| {
        let symbol = snapshot.get_symbol(id);
        symbol.kind == SymbolKind::Macro && symbol.name.to_ascii_lowercase().contains("test")
    })
}

fn has_test_functions(snapshot: &Snapshot, file: FileId) -> bool {
    snapshot.iter_symbols(file).any(|(_, symbol)| symbol.is_test && symbol.kind.is_callable())
}

/// Returns the module name words of `path`, without test affixes and plural endings. If no word
/// remains, as in `auth/tests.py`, uses the nearest directory name that yields a word.
fn extract_subject_words(path: &RepoPath) -> Vec<String> {
    let directory_names = path.rsplit('/').skip(1);
    for name in std::iter::once(get_module_name(path)).chain(directory_names) {
        let subject_words: Vec<String> = name
            .split('.')
            .flat_map(words::split_identifier)
            .map(words::fold_name)
            .filter(|word| !TEST_NAME_AFFIXES.contains(&word.as_str()))
            .map(|word| word.trim_end_matches('s').to_owned())
            .collect();
        if !subject_words.is_empty() {
            return subject_words;
        }
    }
    Vec::new()
}

/// Returns the weighted root sum of squares of the Dice coefficients between `name` and each of
/// `weighted_names`.
fn compute_name_similarity(weighted_names: &[(Vec<String>, f32)], name: &[String]) -> f32 {
    let squares = weighted_names.iter().map(|(other, weight)| {
        let shared_count = name.iter().filter(|word| other.contains(word)).count();
        let dice = 2.0 * shared_count as f32 / (name.len() + other.len()).max(1) as f32;
        dice.powi(2) * weight
    });
    squares.sum::<f32>().sqrt()
}
