//! Pseudo-relevance feedback: code that shares rare identifiers with a top symbol is often part of
//! the same change, even without a graph edge to the top symbol.

use super::signal::Signal;
use super::sparse_features::SparseFeatures;
use crate::index::{IndexField, IndexShard, Posting, Snapshot};
use crate::resolve::SymbolId;
use crate::text::words;

/// The maximum number of identifiers that are looked up per seed symbol.
const MAX_IDENTIFIERS: usize = 40;
/// The maximum number of symbols in which a feedback identifier may occur.
const MAX_DOCUMENT_FREQUENCY: usize = 40;

/// Adds a `SharesNames` feature of at most `weight` to each symbol that shares identifiers with
/// `seed`. The value increases with the count and the IDF of the shared identifiers.
pub fn add_feedback_features(
    snapshot: &Snapshot,
    seed: SymbolId,
    weight: f32,
    features: &mut SparseFeatures,
) {
    let text = snapshot.read_text(seed.file);
    let identifiers = collect_compound_identifiers(snapshot, seed, &text);
    let shards = snapshot.list_shards();
    let role = snapshot.get_role(seed.file);
    let is_eligible = |posting: &Posting| {
        posting.symbol != seed
            && !posting.symbol.is_file()
            && !posting.is_test
            && snapshot.get_role(posting.symbol.file) == role
    };

    let mut matches: Vec<(SymbolId, f32)> = Vec::new();
    for identifier in &identifiers {
        let term = words::normalize_term(identifier);
        let symbols = find_symbols_with_rare_term(&shards, &term, is_eligible);
        let weight = 1.0 / (symbols.len() as f32).sqrt();
        matches.extend(symbols.into_iter().map(|symbol| (symbol, weight)));
    }

    matches.sort_by_key(|&(symbol, _)| symbol);
    for group in matches.chunk_by(|a, b| a.0 == b.0) {
        let (symbol, _) = group[0];
        let total_weight: f32 = group.iter().map(|(_, weight)| weight).sum();
        let overlap = total_weight / (identifiers.len() as f32).sqrt();
        features.add_symbol_feature(symbol, Signal::SharesNames, weight * overlap.min(1.0), seed);
    }
}

/// Returns the first distinct multi-word identifiers of `symbol`, whose file contains `file_text`.
fn collect_compound_identifiers<'a>(
    snapshot: &Snapshot,
    symbol: SymbolId,
    file_text: &'a str,
) -> Vec<&'a str> {
    let mut identifiers = Vec::new();
    for segment in snapshot.iter_exclusive_text(symbol, file_text) {
        words::for_each_word(segment, |word, _| {
            if identifiers.len() < MAX_IDENTIFIERS
                && words::split_identifier(word).nth(1).is_some()
                && !identifiers.contains(&word)
            {
                identifiers.push(word);
            }
        });
    }
    identifiers
}

/// Returns the symbols that contain `term` and satisfy `is_eligible`. Returns an empty list if the
/// symbol count exceeds [`MAX_DOCUMENT_FREQUENCY`].
fn find_symbols_with_rare_term(
    shards: &[IndexShard],
    term: &str,
    is_eligible: impl Fn(&Posting) -> bool,
) -> Vec<SymbolId> {
    let mut symbols = Vec::new();
    for shard in shards {
        shard.for_each_posting(IndexField::Body, term, |posting| {
            if symbols.len() <= MAX_DOCUMENT_FREQUENCY && is_eligible(&posting) {
                symbols.push(posting.symbol);
            }
        });
        if symbols.len() > MAX_DOCUMENT_FREQUENCY {
            return Vec::new();
        }
    }
    symbols
}
