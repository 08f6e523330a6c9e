//! Resolves the identifiers, paths and stack frames of a goal to indexed files and symbols.

use rustc_hash::FxHashMap;

use super::candidate::select_top_items;
use super::goal::{Goal, GoalLineKind, MentionedIdentifier, MentionedLocation};
use super::model::RankingModel;
use super::signal::Signal;
use super::sparse_features::SparseFeatures;
use crate::extract::SymbolKind;
use crate::index::{FileRole, Snapshot, get_module_name};
use crate::resolve::{FileId, SymbolId};
use crate::text::words;

/// The maximum definition count of a resolvable identifier. More definitions are too ambiguous.
const MAX_DEFINITIONS: usize = 200;
/// The factor by which `NearFailure` decreases for each frame further from the failure.
const FRAME_DECAY: f32 = 0.6;

/// The importance of a mention in each kind of line, relative to 1 for an identifier in the title.
pub const PROSE_IMPORTANCE: f32 = 0.6;
pub const CODE_IMPORTANCE: f32 = 0.35;
const TITLE_WORD_IMPORTANCE: f32 = 0.3;

/// The weights of inexactly matching definitions, relative to 1 for an exact match.
const OTHER_QUALIFIER_WEIGHT: f32 = 0.1;
const OTHER_SPELLING_WEIGHT: f32 = 0.4;
const VARIABLE_WEIGHT: f32 = 0.6;
/// The minimum `ModuleNamed` value of a module that is mentioned with its package.
const MIN_QUALIFIED_MODULE_VALUE: f32 = 0.6;

/// Adds the mentions of `goal` to `features`. Returns the symbols that the goal's identifiers refer
/// to, in descending order of confidence.
pub fn resolve_mentions(
    snapshot: &Snapshot,
    goal: &Goal,
    model: &RankingModel,
    features: &mut SparseFeatures,
) -> Vec<(SymbolId, f32)> {
    let mut confidences: FxHashMap<SymbolId, f32> = FxHashMap::default();
    for identifier in &goal.identifiers {
        let resolver = IdentifierResolver::new(snapshot, identifier, model);
        for (symbol, confidence) in resolver.resolve_identifier(features) {
            let max_confidence = confidences.entry(symbol).or_default();
            *max_confidence = max_confidence.max(confidence);
        }
    }
    add_location_features(snapshot, &goal.locations, features);
    select_top_items(confidences, usize::MAX)
}

/// Resolves one mentioned identifier to modules and definitions.
struct IdentifierResolver<'a> {
    snapshot: &'a Snapshot,
    identifier: &'a MentionedIdentifier,
    /// The signal that the identifier's definitions receive.
    signal: Signal,
    importance: f32,
    /// The identifier's term weight, which is below 1 for a common word.
    term_weight: f32,
}

impl<'a> IdentifierResolver<'a> {
    fn new(
        snapshot: &'a Snapshot,
        identifier: &'a MentionedIdentifier,
        model: &RankingModel,
    ) -> Self {
        let (signal, importance) = match identifier.line_kind {
            GoalLineKind::Title if identifier.is_code => (Signal::DefinesTitleName, 1.0),
            GoalLineKind::Title => (Signal::DefinesTitleWord, TITLE_WORD_IMPORTANCE),
            GoalLineKind::Prose => (Signal::DefinesProseName, PROSE_IMPORTANCE),
            GoalLineKind::Code | GoalLineKind::Link => (Signal::DefinesCodeName, CODE_IMPORTANCE),
        };
        let term_weight = model.get_term_weight(&words::normalize_term(&identifier.text));
        Self { snapshot, identifier, signal, importance, term_weight }
    }

    /// Adds the matching modules and definitions to `features`. Returns each matching definition
    /// with its confidence value.
    fn resolve_identifier(&self, features: &mut SparseFeatures) -> Vec<(SymbolId, f32)> {
        let snapshot = self.snapshot;
        let mut matches = snapshot.find_symbols_by_folded_name(&self.identifier.text);
        // A match in a source file shadows definitions of the same name in tests.
        if matches.iter().any(|id| snapshot.get_role(id.file) == FileRole::Source) {
            matches.retain(|id| id.is_file() || snapshot.get_role(id.file) == FileRole::Source);
        }
        let (modules, mut definitions): (Vec<SymbolId>, Vec<SymbolId>) =
            matches.into_iter().partition(|id| id.is_file());

        if modules.len() <= MAX_DEFINITIONS {
            self.add_module_features(&modules, features);
        }
        if definitions.len() > MAX_DEFINITIONS {
            return Vec::new();
        }
        definitions.retain(|&id| {
            !matches!(snapshot.get_symbol(id).kind, SymbolKind::Module | SymbolKind::Section)
        });
        self.add_definition_features(&definitions, features)
    }

    fn add_module_features(&self, modules: &[SymbolId], features: &mut SparseFeatures) {
        let snapshot = self.snapshot;
        for &module in modules {
            let mut parent_names = snapshot.get_path(module.file).rsplit('/').skip(1).take(2);
            let value = if parent_names.any(|name| self.is_qualifier(name)) {
                self.importance.max(MIN_QUALIFIED_MODULE_VALUE)
            } else {
                let role = snapshot.get_role(module.file);
                let same_role_count =
                    modules.iter().filter(|other| snapshot.get_role(other.file) == role).count();
                self.importance * self.term_weight / same_role_count as f32
            };
            features.add_symbol_feature(module, Signal::ModuleNamed, value, module);
        }
    }

    /// Adds `definitions` to `features` and returns each definition with its confidence value.
    fn add_definition_features(
        &self,
        definitions: &[SymbolId],
        features: &mut SparseFeatures,
    ) -> Vec<(SymbolId, f32)> {
        let qualified: Vec<SymbolId> =
            definitions.iter().copied().filter(|&id| self.matches_qualifier(id)).collect();
        let total_weight: f32 =
            definitions.iter().map(|&id| self.compute_match_weight(id, &qualified)).sum();
        let ambiguity = total_weight.max(1.0).powf(0.75);

        let mut confidences = Vec::new();
        for &symbol in definitions {
            let probability = self.compute_match_weight(symbol, &qualified) / ambiguity;
            let value = probability * self.term_weight;
            features.add_symbol_feature(symbol, self.signal, value, symbol);
            if qualified.contains(&symbol) {
                let qualified_value = self.importance.sqrt() / qualified.len() as f32;
                features.add_symbol_feature(
                    symbol,
                    Signal::DefinesQualified,
                    qualified_value,
                    symbol,
                );
            }
            confidences.push((symbol, value * self.importance));
        }
        confidences
    }

    /// Returns the match weight of definition `id`, from 0 to 1. `qualified` lists the definitions
    /// that match the qualifier.
    fn compute_match_weight(&self, id: SymbolId, qualified: &[SymbolId]) -> f32 {
        let symbol = self.snapshot.get_symbol(id);
        if !qualified.is_empty() && !qualified.contains(&id) {
            OTHER_QUALIFIER_WEIGHT
        } else if symbol.name != self.identifier.text {
            OTHER_SPELLING_WEIGHT
        } else if symbol.kind == SymbolKind::Variable {
            VARIABLE_WEIGHT
        } else {
            1.0
        }
    }

    /// Returns `true` if the qualifier names the innermost container or the module of `id`.
    fn matches_qualifier(&self, id: SymbolId) -> bool {
        if self.identifier.qualifier.is_none() {
            return false;
        }
        let container = self.snapshot.get_symbol(id).container.rsplit('.').next();
        container.is_some_and(|name| self.is_qualifier(name))
            || self.is_qualifier(get_module_name(self.snapshot.get_path(id.file)))
    }

    fn is_qualifier(&self, name: &str) -> bool {
        let Some(qualifier) = &self.identifier.qualifier else { return false };
        words::fold_name(name) == words::fold_name(qualifier)
    }
}

/// Adds the files and symbols at `locations` to `features`. A frame that matches several files is
/// treated as a plain mention of each file.
fn add_location_features(
    snapshot: &Snapshot,
    locations: &[MentionedLocation],
    features: &mut SparseFeatures,
) {
    let mut frames: Vec<(i32, SymbolId)> = Vec::new();
    for location in locations {
        let files = find_files_by_suffix(snapshot, &location.path);
        for &file in &files {
            let symbol = find_frame_symbol(snapshot, file, location);
            match location.depth {
                Some(depth) if files.len() == 1 => frames.push((depth, symbol)),
                _ => {
                    let value = 1.0 / files.len() as f32;
                    features.add_symbol_feature(symbol, Signal::PathNamed, value, symbol);
                }
            }
        }
    }

    frames.sort_unstable();
    let mut visited = Vec::new();
    for (_, symbol) in frames {
        if !visited.contains(&symbol) {
            let nearness = FRAME_DECAY.powi(visited.len() as i32);
            features.add_symbol_feature(symbol, Signal::InTrace, 1.0, symbol);
            features.add_symbol_feature(symbol, Signal::NearFailure, nearness, symbol);
            visited.push(symbol);
        }
    }
}

/// Returns the files that share the most trailing components with `mentioned_path`. The extension
/// may differ, because a stack trace names the compiled file.
fn find_files_by_suffix(snapshot: &Snapshot, mentioned_path: &str) -> Vec<FileId> {
    let mut matches: Vec<(FileId, usize)> = snapshot
        .find_symbols_by_folded_name(get_module_name(mentioned_path))
        .into_iter()
        .filter(|id| id.is_file())
        .filter_map(|id| {
            Some((id.file, score_suffix_match(snapshot.get_path(id.file), mentioned_path)?))
        })
        .collect();
    let max_score = matches.iter().map(|&(_, score)| score).max();
    matches.retain(|&(_, score)| Some(score) == max_score);
    matches.into_iter().map(|(file, _)| file).collect()
}

/// Scores 2 per trailing directory shared by `indexed_path` and `mentioned_path`, plus 1 for equal
/// file names. Returns `None` if the paths are unlikely to identify the same file.
fn score_suffix_match(indexed_path: &str, mentioned_path: &str) -> Option<usize> {
    let shared_directory_count = indexed_path
        .rsplit('/')
        .zip(mentioned_path.rsplit('/'))
        .skip(1)
        .take_while(|(indexed, mentioned)| indexed == mentioned)
        .count();
    let has_same_name = indexed_path.rsplit('/').next() == mentioned_path.rsplit('/').next();
    let both_have_directories =
        indexed_path.contains('/') && mentioned_path.trim_start_matches("./").contains('/');
    let is_plausible = shared_directory_count > 0 || (has_same_name && !both_have_directories);
    is_plausible.then_some(2 * shared_directory_count + usize::from(has_same_name))
}

/// Returns the symbol of `file` that `location` refers to. The function name has priority, because
/// the line number may be from another version of the file.
fn find_frame_symbol(snapshot: &Snapshot, file: FileId, location: &MentionedLocation) -> SymbolId {
    let line = location.line.unwrap_or(0);
    let nearest_function = snapshot
        .iter_symbols(file)
        .filter(|(_, symbol)| location.function.as_deref() == Some(&symbol.name))
        .min_by_key(|(_, symbol)| {
            line.clamp(symbol.start_line.into(), symbol.end_line.into()).abs_diff(line)
        });
    match nearest_function {
        Some((id, _)) => id,
        None => snapshot.find_symbol_at_line(file, line),
    }
}
