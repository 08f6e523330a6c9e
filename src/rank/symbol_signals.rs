//! Computes the symbol signals that depend only on the symbol's own file.

use rustc_hash::FxHashMap;

use super::RankingContext;
use super::field_scores::{FULL_TEXT_FIELD, divide_or_zero};
use super::lexical::{LexicalScore, SymbolNameScores};
use super::mentions::{CODE_IMPORTANCE, PROSE_IMPORTANCE};
use super::shortlist::set_role_signal;
use super::signal::{Signal, SignalVector};
use crate::extract::{ArchivedSymbol, SymbolKind};
use crate::index::FileRole;
use crate::resolve::{FileId, SymbolId};

/// The first signal in each field score group that is normalized by the maximum over symbols.
pub const NORMALIZED_SIGNALS: [Signal; 5] = [
    Signal::TextTitle,
    Signal::BestTitle,
    Signal::NameTitle,
    Signal::CommentTitle,
    Signal::PathTitle,
];

/// Returns the candidate symbols of `file` with their signals. The caller must normalize
/// [`NORMALIZED_SIGNALS`].
pub fn compute_symbol_signals(
    context: &RankingContext,
    name_scores: &FxHashMap<SymbolId, SymbolNameScores>,
    file: FileId,
) -> Vec<(SymbolId, SignalVector)> {
    let snapshot = context.snapshot;
    let scorer = SymbolScorer::new(context, name_scores, file);
    // Only a document or a file without symbols is a candidate as a whole file.
    let includes_file =
        scorer.body_scores.len() == 1 || snapshot.get_role(file) == FileRole::Document;
    snapshot
        .iter_symbols(file)
        .filter(|(id, symbol)| {
            symbol.kind != SymbolKind::Module && (includes_file || !id.is_file())
        })
        .map(|(id, symbol)| (id, scorer.compute_signals(id, symbol)))
        .collect()
}

/// Computes the signals of the symbols in one file.
struct SymbolScorer<'a> {
    context: &'a RankingContext<'a>,
    name_scores: &'a FxHashMap<SymbolId, SymbolNameScores>,
    /// The score of each symbol's text, excluding nested symbols.
    body_scores: Vec<LexicalScore>,
    /// The element-wise maximum of the scores of each symbol and its descendants.
    subtree_scores: Vec<LexicalScore>,
    /// The types that the file defines, with their names.
    types: Vec<(SymbolId, &'a str)>,
}

impl<'a> SymbolScorer<'a> {
    fn new(
        context: &'a RankingContext<'a>,
        name_scores: &'a FxHashMap<SymbolId, SymbolNameScores>,
        file: FileId,
    ) -> Self {
        let snapshot = context.snapshot;
        let body_scores = context.bodies.score_symbols(file);

        // A parent precedes its children, so one reverse pass propagates the maxima to the root.
        let mut subtree_scores = body_scores.clone();
        for (index, symbol) in snapshot.get_facts(file).symbols.iter().enumerate().skip(1).rev() {
            let parent_index = symbol.parent.to_native() as usize;
            subtree_scores[parent_index] =
                subtree_scores[parent_index].compute_elementwise_max(subtree_scores[index]);
        }

        let types = snapshot
            .iter_symbols(file)
            .filter(|(_, symbol)| is_type_with_members(symbol.kind))
            .map(|(id, symbol)| (id, symbol.name.as_str()))
            .collect();
        Self { context, name_scores, body_scores, subtree_scores, types }
    }

    fn compute_signals(&self, id: SymbolId, symbol: &ArchivedSymbol) -> SignalVector {
        let RankingContext { snapshot, goal, features, .. } = self.context;
        let mut signals = SignalVector::default();
        self.set_lexical_signals(id, symbol, &mut signals);
        self.set_symbol_property_signals(id, symbol, &mut signals);
        if !id.is_file() {
            features.apply_features(id, &mut signals);
        }
        if let Some(container) = self.find_container_type(symbol) {
            self.set_container_signals(container, &mut signals);
        }
        let role = if symbol.is_test { FileRole::Test } else { snapshot.get_role(id.file) };
        set_role_signal(&mut signals, role, goal.target_file_kind);
        signals
    }

    fn set_lexical_signals(
        &self,
        id: SymbolId,
        symbol: &ArchivedSymbol,
        signals: &mut SignalVector,
    ) {
        let body = self.body_scores[id.index as usize];
        // A function's score includes nested functions, but a type's score excludes members.
        let best =
            if symbol.kind.is_callable() { self.subtree_scores[id.index as usize] } else { body };
        let names = self.get_name_scores(id);
        signals.set_field_scores(Signal::TextTitle, body.fields);
        signals.set_field_scores(Signal::BestTitle, best.fields);
        signals.set_field_scores(Signal::NameTitle, names.name);
        signals.set_field_scores(Signal::CommentTitle, names.comment);
        signals[Signal::NameInTitle] = names.in_title;
        signals[Signal::NameInGoal] = names.in_goal;

        let max_coverage = self.context.bodies.max_symbol_coverage;
        let file_maximum = self.subtree_scores[0].fields[FULL_TEXT_FIELD];
        let parent = self.subtree_scores[symbol.parent.to_native() as usize];
        signals[Signal::TitleCovered] = divide_or_zero(best.title_coverage, max_coverage);
        signals[Signal::LocalWhole] = divide_or_zero(best.fields[FULL_TEXT_FIELD], file_maximum);
        signals[Signal::ContainerText] =
            divide_or_zero(parent.fields[FULL_TEXT_FIELD], file_maximum);
    }

    fn set_symbol_property_signals(
        &self,
        id: SymbolId,
        symbol: &ArchivedSymbol,
        signals: &mut SignalVector,
    ) {
        let snapshot = self.context.snapshot;
        if symbol.kind.is_callable() {
            let line_count =
                (symbol.end_line.to_native() + 1).saturating_sub(symbol.start_line.into());
            signals[Signal::Size] = (line_count as f32).ln() / 2.0;
            signals[Signal::Callable] = 1.0;
        } else if matches!(symbol.kind, SymbolKind::Section | SymbolKind::File) {
            // Document sections and plain text files are edited as units, so they are scored like
            // functions.
            signals[Signal::Size] = 1.0;
            signals[Signal::Callable] = 1.0;
        }

        let parent = snapshot.get_symbol(SymbolId { file: id.file, index: symbol.parent.into() });
        signals[Signal::Symbols] = (self.body_scores.len() as f32).ln() / 4.0;
        signals[Signal::Type] = f32::from(is_type_with_members(symbol.kind));
        signals[Signal::Constructor] =
            f32::from(snapshot.is_constructor(id) || symbol.name == "new");
        signals[Signal::Generated] = f32::from(snapshot.is_generated(id.file));
        signals[Signal::Private] = f32::from(!symbol.is_public);
        signals[Signal::Nested] = f32::from(parent.kind.is_callable());
    }

    /// Sets the signals that a member inherits from its `container` type.
    fn set_container_signals(&self, container: SymbolId, signals: &mut SignalVector) {
        let mut inherited = SignalVector::default();
        self.context.features.apply_features(container, &mut inherited);
        signals.set_field_scores(Signal::PathTitle, self.get_name_scores(container).name);
        signals[Signal::ModuleNamed] = inherited[Signal::DefinesTitleName]
            .max(PROSE_IMPORTANCE * inherited[Signal::DefinesProseName])
            .max(CODE_IMPORTANCE * inherited[Signal::DefinesCodeName]);
        signals[Signal::BaseOfNamed] = inherited[Signal::BaseOfNamed];
    }

    /// Returns the type that `symbol` is a member of. The lookup is by name, because a Rust method
    /// is not nested in the definition of its type.
    fn find_container_type(&self, symbol: &ArchivedSymbol) -> Option<SymbolId> {
        let container_name = symbol.container.rsplit('.').next()?;
        self.types.iter().find(|&&(_, name)| name == container_name).map(|&(id, _)| id)
    }

    fn get_name_scores(&self, id: SymbolId) -> SymbolNameScores {
        self.name_scores.get(&id).copied().unwrap_or_default()
    }
}

fn is_type_with_members(kind: SymbolKind) -> bool {
    use SymbolKind::{Class, Enum, Interface, Struct, Trait};
    matches!(kind, Class | Struct | Enum | Trait | Interface)
}
