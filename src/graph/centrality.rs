//! Scores each symbol by PageRank over the weighted graph of uses.

use super::neighbors::USE_EDGES;
use crate::index::Snapshot;
use crate::resolve::{EdgeTarget, SymbolId};

/// The PageRank damping factor. With the usual 0.85, rank accumulates in the smallest leaf
/// functions.
const DAMPING_FACTOR: f64 = 0.5;
const ITERATION_COUNT: usize = 12;
/// The weight of an edge within one file, which is weak evidence of repository-wide importance.
const SAME_FILE_WEIGHT: f64 = 0.2;
/// The initial rank of a test. Tests indicate the public API, but may outnumber all other symbols.
const TEST_WEIGHT: f64 = 0.15;

/// The PageRank score of every symbol in a snapshot.
pub struct CentralityScores {
    /// The index in `scores` of each file's first symbol.
    file_offsets: Vec<usize>,
    scores: Vec<f64>,
}

/// An entry of the PageRank transition matrix. `from` and `to` are indices of the rank vector.
struct RankTransition {
    from: usize,
    to: usize,
    weight: f64,
}

impl CentralityScores {
    /// Computes the scores from all edges of `snapshot`.
    pub fn new(snapshot: &Snapshot) -> Self {
        let _span = tracing::info_span!("centrality").entered();
        let mut file_offsets = Vec::new();
        let mut initial_ranks = Vec::new();
        for file in snapshot.iter_files() {
            file_offsets.push(initial_ranks.len());
            for (id, _) in snapshot.iter_symbols(file) {
                initial_ranks.push(if snapshot.is_test(id) { TEST_WEIGHT } else { 1.0 });
            }
        }

        let uses = collect_sorted_uses(snapshot);
        let transitions = build_transitions(&uses, &file_offsets, initial_ranks.len());
        let scores = compute_received_ranks(&initial_ranks, &transitions);
        Self { file_offsets, scores }
    }

    /// Returns the rank that the symbol `id` receives from other symbols, or 0 if `id` has no user.
    pub fn get_score(&self, id: SymbolId) -> f64 {
        self.scores[get_rank_index(&self.file_offsets, id)]
    }
}

fn get_rank_index(file_offsets: &[usize], id: SymbolId) -> usize {
    file_offsets[id.file.0 as usize] + id.index as usize
}

/// Returns the source and target of every use of a definition by another symbol.
fn collect_sorted_uses(snapshot: &Snapshot) -> Vec<(SymbolId, SymbolId)> {
    let mut uses = Vec::new();
    snapshot.iter_edges().for_each(|edge| {
        if let EdgeTarget::Symbol(to) = edge.to
            && USE_EDGES(edge.kind)
            && !to.is_file()
            && to != edge.from
        {
            uses.push((edge.from, to));
        }
    });
    uses.sort_unstable();
    uses
}

/// Returns one damped and normalized transition for each distinct pair in the sorted `uses`.
fn build_transitions(
    uses: &[(SymbolId, SymbolId)],
    file_offsets: &[usize],
    symbol_count: usize,
) -> Vec<RankTransition> {
    // Each total starts at 1, so that a symbol with one outgoing edge passes only part of its rank
    // to the target.
    let mut outgoing_weights = vec![1.0; symbol_count];
    let mut transitions = Vec::new();
    for repeated_uses in uses.chunk_by(|a, b| a == b) {
        let (source, target) = repeated_uses[0];
        let locality_weight = if source.file == target.file { SAME_FILE_WEIGHT } else { 1.0 };
        let weight = (repeated_uses.len() as f64).sqrt() * locality_weight;
        let from = get_rank_index(file_offsets, source);
        let to = get_rank_index(file_offsets, target);
        outgoing_weights[from] += weight;
        transitions.push(RankTransition { from, to, weight });
    }

    for transition in &mut transitions {
        transition.weight *= DAMPING_FACTOR / outgoing_weights[transition.from];
    }
    transitions
}

/// Runs the power iteration and returns each rank minus its entry in `initial_ranks`.
fn compute_received_ranks(initial_ranks: &[f64], transitions: &[RankTransition]) -> Vec<f64> {
    let mut ranks = initial_ranks.to_vec();
    for _ in 0..ITERATION_COUNT {
        let mut next_ranks = initial_ranks.to_vec();
        for transition in transitions {
            next_ranks[transition.to] += ranks[transition.from] * transition.weight;
        }
        ranks = next_ranks;
    }

    for (rank, initial_rank) in ranks.iter_mut().zip(initial_ranks) {
        *rank -= initial_rank;
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::FileId;

    /// Computes the scores for the edges in `uses`. Symbols 0 and 1 are in one file, and symbols 2
    /// and 3 are in a second file.
    fn compute_scores(uses: &[(u32, u32)]) -> Vec<f64> {
        let to_id = |number: u32| SymbolId { file: FileId(number / 2), index: number % 2 };
        let uses: Vec<_> = uses.iter().map(|&(from, to)| (to_id(from), to_id(to))).collect();
        compute_received_ranks(&[1.0; 4], &build_transitions(&uses, &[0, 2], 4))
    }

    #[test]
    fn symbol_without_users_scores_zero() {
        assert_eq!(compute_scores(&[(0, 3)]), [0.0, 0.0, 0.0, 0.25]);
    }

    #[test]
    fn cross_file_use_outweighs_same_file_use() {
        let scores = compute_scores(&[(0, 1), (0, 3)]);
        assert!(scores[3] > scores[1] && scores[1] > 0.0, "{scores:?}");
    }

    #[test]
    fn rank_propagates_transitively() {
        assert!(compute_scores(&[(1, 3), (2, 1)])[3] > compute_scores(&[(1, 3)])[3]);
    }
}
