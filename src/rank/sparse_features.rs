//! Signal values for the few files and symbols that a mention or a graph edge refers to.

use rustc_hash::FxHashMap;

use super::signal::{Signal, SignalGroup, SignalVector};
use crate::resolve::{FileId, SymbolId};

/// The signal value that one feature of value 1 produces.
const FEATURE_SCALE: f32 = 0.7;
/// The feature value above which a mention is explicit.
const EXPLICIT_MENTION_THRESHOLD: f32 = 0.3;

/// Maps each symbol to its features. A file's features are stored under [`SymbolId::for_file`].
#[derive(Default)]
pub struct SparseFeatures(FxHashMap<SymbolId, Vec<SparseFeature>>);

/// One contribution to one signal of a symbol.
pub struct SparseFeature {
    pub signal: Signal,
    pub value: f32,
    /// The symbol from which the feature was derived. Explanations name this symbol.
    pub cause: SymbolId,
}

impl SparseFeatures {
    /// Adds a feature with `signal`, `value` and `cause` to `file`.
    pub fn add_file_feature(&mut self, file: FileId, signal: Signal, value: f32, cause: SymbolId) {
        let feature = SparseFeature { signal, value, cause };
        self.0.entry(SymbolId::for_file(file)).or_default().push(feature);
    }

    /// Adds a feature with `signal`, `value` and `cause` to `symbol` and to the symbol's file.
    pub fn add_symbol_feature(
        &mut self,
        symbol: SymbolId,
        signal: Signal,
        value: f32,
        cause: SymbolId,
    ) {
        self.add_file_feature(symbol.file, signal, value, cause);
        if !symbol.is_file() {
            self.0.entry(symbol).or_default().push(SparseFeature { signal, value, cause });
        }
    }

    pub fn get_features(&self, symbol: SymbolId) -> &[SparseFeature] {
        self.0.get(&symbol).map_or(&[], Vec::as_slice)
    }

    /// Adds the features of `symbol` to `signals`. Features of the same signal combine as
    /// independent probabilities (noisy-OR), so the result stays below 1.
    pub fn apply_features(&self, symbol: SymbolId, signals: &mut SignalVector) {
        for &SparseFeature { signal, value, .. } in self.get_features(symbol) {
            signals[signal] += (1.0 - signals[signal]) * value * FEATURE_SCALE;
        }
    }

    /// Returns `true` if the goal mentions a file or symbol explicitly, not only by a plain title
    /// word.
    pub fn has_explicit_mention(&self) -> bool {
        self.0.values().flatten().any(|feature| {
            feature.signal.group() == SignalGroup::Mentions
                && feature.signal != Signal::DefinesTitleWord
                && feature.value > EXPLICIT_MENTION_THRESHOLD
        })
    }

    /// Returns the files that have a feature derived from the goal, in arbitrary order.
    pub fn iter_goal_files(&self) -> impl Iterator<Item = FileId> {
        self.0
            .iter()
            .filter(|(symbol, features)| {
                symbol.is_file()
                    && features.iter().any(|feature| feature.signal != Signal::Uncommitted)
            })
            .map(|(symbol, _)| symbol.file)
    }
}
