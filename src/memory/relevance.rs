//! Ranks records against a goal by text similarity and by anchor proximity to the entry points.
//! Constant limits keep the cost independent of the store size.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::anchor_resolver::{AnchorResolver, Freshness};
use super::neighborhood::{EntryPointNeighborhood, compute_size_discount};
use super::query_terms::{STOP_WORDS, WeightedTerms};
use crate::error::Result;
use crate::resolve::SymbolId;
use crate::store::records::{AnyRecord, DecisionStatus, NoteKind, NoteStatus, StrategyStatus};
use crate::store::{RecordId, RecordKind, Store, Stored};

/// The maximum number of postings that are read for the terms of a goal.
const MAX_QUERY_POSTINGS: u32 = 400;
/// The maximum number of records that are scored from each source: term matches and anchors.
const MAX_CANDIDATES_PER_SOURCE: usize = 16;
/// The maximum number of ids that are examined from each source, including inactive records.
const MAX_IDS_PER_SOURCE: usize = 4 * MAX_CANDIDATES_PER_SOURCE;
/// The anchor count above which a record's proximity score is discounted.
const MAX_UNDISCOUNTED_ANCHORS: f32 = 4.0;

/// A record is dropped if its score is below either threshold.
const MIN_SCORE: f32 = 0.25;
const MIN_FRACTION_OF_BEST_SCORE: f32 = 0.3;
/// Scales the score of a strategy that no passing check verified.
const UNVERIFIED_STRATEGY_FACTOR: f32 = 0.7;
/// The penalty for a record whose code was deleted. The value exceeds any score, so such a record
/// ranks last.
const MISSING_CODE_PENALTY: f32 = 2.0;

/// A record with its relevance to a goal.
#[derive(Clone)]
pub struct ScoredRecord {
    pub stored: Stored<AnyRecord>,
    /// The anchors of the record that resolve to indexed symbols.
    pub symbols: Vec<SymbolId>,
    /// The text similarity to the goal, from 0 to 1.
    pub similarity: f32,
    score: f32,
}

impl ScoredRecord {
    fn add_proximity(&mut self, neighborhood: &EntryPointNeighborhood) {
        let proximities = self.symbols.iter().map(|&id| neighborhood.compute_proximity(id));
        let discount = compute_size_discount(self.symbols.len(), MAX_UNDISCOUNTED_ANCHORS);
        self.score += discount * proximities.fold(0.0, f32::max);
    }

    fn apply_penalties(&mut self, anchor_resolver: &AnchorResolver) {
        if let AnyRecord::Strategy(strategy) = &self.stored.record
            && strategy.status == StrategyStatus::Unverified
        {
            self.score *= UNVERIFIED_STRATEGY_FACTOR;
        }
        if self.symbols.is_empty()
            && anchor_resolver.locate_record(&self.stored).freshness == Freshness::Missing
        {
            self.score -= MISSING_CODE_PENALTY;
        }
    }
}

/// Ranks the records in a store against one goal, and caches the loaded records.
pub struct RelevanceRanker<'a> {
    store: &'a Store,
    terms: WeightedTerms,
    /// The records that share terms with the goal, best match first.
    term_matches: Vec<RecordId>,
    /// The loaded candidates by record id. The value is `None` for an inactive record.
    candidate_cache: RefCell<BTreeMap<RecordId, Option<ScoredRecord>>>,
}

impl<'a> RelevanceRanker<'a> {
    pub fn new(store: &'a Store, goal: &str) -> Result<Self> {
        let terms = WeightedTerms::from_text(store, goal, STOP_WORDS)?;
        let term_matches = terms.find_matching_records(store, MAX_QUERY_POSTINGS)?;
        Ok(Self { store, terms, term_matches, candidate_cache: RefCell::default() })
    }

    /// Returns the active records that pass `includes_kind` and match the goal, best first. Each of
    /// `entry_points` has a weight from 0 to 1.
    pub fn rank_records(
        &self,
        anchor_resolver: &AnchorResolver,
        entry_points: &[(SymbolId, f32)],
        includes_kind: impl Fn(RecordKind) -> bool,
    ) -> Result<Vec<ScoredRecord>> {
        let neighborhood = EntryPointNeighborhood::new(anchor_resolver.snapshot, entry_points);
        let anchor_matches = neighborhood.find_anchored_records(self.store)?;

        let mut seen_ids = BTreeSet::new();
        let mut records = Vec::new();
        for source in [&self.term_matches, &anchor_matches] {
            let max_record_count = records.len() + MAX_CANDIDATES_PER_SOURCE;
            let record_ids =
                source.iter().filter(|id| includes_kind(id.kind) && is_ranked_kind(id.kind));
            for &record_id in record_ids.take(MAX_IDS_PER_SOURCE) {
                if records.len() == max_record_count {
                    break;
                }
                if seen_ids.insert(record_id)
                    && let Some(mut record) = self.load_candidate(anchor_resolver, record_id)?
                {
                    record.add_proximity(&neighborhood);
                    records.push(record);
                }
            }
        }

        let best_score = records.iter().map(|record| record.score).fold(0.0, f32::max);
        let min_score = MIN_SCORE.max(MIN_FRACTION_OF_BEST_SCORE * best_score);
        records.retain(|record| record.score >= min_score);
        for record in &mut records {
            record.apply_penalties(anchor_resolver);
        }
        records.sort_by(|left, right| {
            let by_score = right.score.total_cmp(&left.score);
            by_score.then(right.stored.meta.clock.cmp(&left.stored.meta.clock))
        });
        Ok(records)
    }

    /// Loads `record_id`, with text similarity as the initial score. Returns `None` if the record
    /// is inactive.
    fn load_candidate(
        &self,
        anchor_resolver: &AnchorResolver,
        record_id: RecordId,
    ) -> Result<Option<ScoredRecord>> {
        if let Some(cached) = self.candidate_cache.borrow().get(&record_id) {
            return Ok(cached.clone());
        }
        let stored =
            self.store.get_any_record(record_id)?.filter(|stored| is_active_record(stored));
        let candidate = stored.map(|stored| {
            let similarity = self.terms.compute_similarity(&stored.build_search_text());
            let symbols = anchor_resolver.resolve_anchors(&stored);
            ScoredRecord { stored, symbols, similarity, score: similarity }
        });
        self.candidate_cache.borrow_mut().insert(record_id, candidate.clone());
        Ok(candidate)
    }
}

fn is_ranked_kind(kind: RecordKind) -> bool {
    !matches!(kind, RecordKind::Session | RecordKind::Checkpoint | RecordKind::Handoff)
}

/// Returns `true` if `record` is active, and therefore eligible for automatic retrieval.
pub fn is_active_record(record: &AnyRecord) -> bool {
    match record {
        AnyRecord::Failure(_) | AnyRecord::Strategy(_) => true,
        AnyRecord::Decision(decision) => decision.status == DecisionStatus::Active,
        AnyRecord::Note(note) => {
            note.status == NoteStatus::Open && note.kind != NoteKind::Done && !note.is_gap
        }
        AnyRecord::Task(task) => task.status.is_unfinished(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::records::{Decision, Note};

    #[test]
    fn closed_done_and_audit_notes_are_inactive() {
        assert!(is_active_record(&AnyRecord::Note(Note::default())));
        for note in [
            Note { status: NoteStatus::Closed, ..Note::default() },
            Note { kind: NoteKind::Done, ..Note::default() },
            Note { is_gap: true, ..Note::default() },
        ] {
            assert!(!is_active_record(&AnyRecord::Note(note)));
        }
    }

    #[test]
    fn superseded_decision_is_inactive() {
        let decision = Decision { status: DecisionStatus::Superseded, ..Decision::default() };
        assert!(!is_active_record(&AnyRecord::Decision(decision)));
    }
}
