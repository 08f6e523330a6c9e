//! Scores, sorts and truncates lists of candidates. Ties are broken by id, so the order is
//! deterministic.

use super::signal::SignalVector;
use crate::resolve::{FileId, SymbolId};

/// The lower bound of a softmax exponent, which keeps the logarithm of a probability finite.
const MIN_LOGIT: f32 = -60.0;

/// A file or a symbol with its signal values and its score.
#[derive(Clone)]
pub struct RankedCandidate {
    pub symbol: SymbolId,
    pub signals: SignalVector,
    pub score: f32,
}

/// Returns the `limit` items with the highest scores, in descending order of score.
pub fn select_top_items<T: Ord + Copy>(
    items: impl IntoIterator<Item = (T, f32)>,
    limit: usize,
) -> Vec<(T, f32)> {
    let compare = |a: &(T, f32), b: &(T, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    let mut items: Vec<(T, f32)> = items.into_iter().collect();
    if items.len() > limit {
        items.select_nth_unstable_by(limit, compare);
        items.truncate(limit);
    }
    items.sort_unstable_by(compare);
    items
}

/// Scores `candidates` with `weights` and returns them in descending order of score.
pub fn rank_candidates(
    candidates: impl IntoIterator<Item = (SymbolId, SignalVector)>,
    weights: &SignalVector,
) -> Vec<RankedCandidate> {
    let mut ranked: Vec<RankedCandidate> = candidates
        .into_iter()
        .map(|(symbol, signals)| RankedCandidate {
            symbol,
            score: signals.compute_dot_product(weights),
            signals,
        })
        .collect();
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.symbol.cmp(&b.symbol)));
    ranked
}

/// Returns the first `limit` symbols of `ranked` with their softmax probabilities, normalized over
/// all candidates in `ranked`.
pub fn compute_probabilities(ranked: &[RankedCandidate], limit: usize) -> Vec<(SymbolId, f32)> {
    let Some(best) = ranked.first() else { return Vec::new() };
    let compute_odds =
        |candidate: &RankedCandidate| (candidate.score - best.score).max(MIN_LOGIT).exp();
    let total_odds: f32 = ranked.iter().map(compute_odds).sum();
    ranked
        .iter()
        .take(limit)
        .map(|candidate| (candidate.symbol, compute_odds(candidate) / total_odds))
        .collect()
}

/// Returns the first `limit` files of `ranked`, each with its softmax probability.
pub fn select_top_files(ranked: &[RankedCandidate], limit: usize) -> Vec<(FileId, f32)> {
    let probabilities = compute_probabilities(ranked, limit);
    probabilities.into_iter().map(|(symbol, probability)| (symbol.file, probability)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn select_top_items_breaks_ties_by_item() {
        let items = [('c', 1.0), ('d', 0.5), ('b', 1.0), ('a', 2.0)];
        assert_eq!(select_top_items(items, 2), [('a', 2.0), ('b', 1.0)]);
    }

    #[test]
    fn probabilities_are_normalized_over_all_candidates() {
        let ranked = [0, 1, 2, 3].map(|file| RankedCandidate {
            symbol: SymbolId::for_file(FileId(file)),
            signals: SignalVector::default(),
            score: 7.0,
        });
        assert_eq!(select_top_files(&ranked, 1), [(FileId(0), 0.25)]);
    }
}
