//! Selects the records that a pack or a brief includes for a goal.

use std::collections::BTreeMap;

use serde::Serialize;

use super::anchor_resolver::AnchorResolver;
use super::neighborhood::compute_size_discount;
use super::open_records::list_newest_notes;
use super::record_view::{RecordView, RecordViewBuilder};
use super::relevance::RelevanceRanker;
use crate::budget::fit_items;
use crate::error::Result;
use crate::index::Snapshot;
use crate::resolve::SymbolId;
use crate::store::records::{AnyRecord, StrategyStatus};
use crate::store::{RecordKind, Store, Stored};
use crate::task::{BranchTracker, PendingHandoff};

const MAX_RECORDS_PER_KIND: usize = 4;
/// The number of selected records at which no further task notes are added.
const MAX_RECORDS_BEFORE_NOTES: usize = 2 * MAX_RECORDS_PER_KIND;
const MAX_NOTES_PER_TASK: usize = 3;
/// The number of newest notes per task that are candidates for selection.
const MAX_NOTE_CANDIDATES: u32 = 12;

/// The minimum goal similarity at which a strategy boosts the rank of its changed symbols.
const MIN_STRATEGY_SIMILARITY: f32 = 0.35;
/// The goal similarity at which a strategy's boost reaches the maximum.
const SATURATING_SIMILARITY: f32 = 0.5;
const UNVERIFIED_STRATEGY_WEIGHT: f32 = 0.5;
/// The number of changed symbols above which a strategy's boost is discounted.
const MAX_UNDISCOUNTED_SYMBOLS: f32 = 3.0;

/// The records in a pack. Each list is in descending order of relevance to the goal.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct PackMemory {
    /// Open failures, and resolved failures with their fix.
    pub failures: Vec<RecordView>,
    /// The strategies that succeeded for similar goals.
    pub strategies: Vec<RecordView>,
    /// Active decisions.
    pub decisions: Vec<RecordView>,
    /// The pending handoffs to the caller, regardless of the goal.
    pub handoffs: Vec<PendingHandoff>,
    /// Unfinished tasks and open notes.
    pub work: Option<Vec<RecordView>>,
}

impl PackMemory {
    /// Selects as many `handoffs`, and then as many `records`, as fit in `token_budget`. Returns
    /// the selection and the number of omitted entries.
    pub(crate) fn fit_to_budget(
        handoffs: Vec<PendingHandoff>,
        records: Vec<RecordView>,
        token_budget: usize,
        count_tokens: impl Fn(&Self) -> usize,
    ) -> (Self, usize) {
        let entry_count = handoffs.len() + records.len();
        if entry_count == 0 {
            return (Self::default(), 0);
        }
        // The pack always contains the JSON keys of the empty lists.
        let token_limit = token_budget + count_tokens(&Self::default());
        let build_prefix = |kept_count: usize| {
            let handoff_count = kept_count.min(handoffs.len());
            let kept_records = &records[..kept_count - handoff_count];
            (Self::from_entries(&handoffs[..handoff_count], kept_records), entry_count - kept_count)
        };
        fit_items(token_limit, entry_count, build_prefix, |(memory, _)| count_tokens(memory))
            .expect("the limit includes the tokens of the empty output")
    }

    fn from_entries(handoffs: &[PendingHandoff], records: &[RecordView]) -> Self {
        let mut memory = Self { handoffs: handoffs.to_vec(), ..Self::default() };
        for record in records {
            let list = match record.kind {
                RecordKind::Failure => &mut memory.failures,
                RecordKind::Strategy => &mut memory.strategies,
                RecordKind::Decision => &mut memory.decisions,
                _ => memory.work.get_or_insert_default(),
            };
            list.push(record.clone());
        }
        memory
    }

    /// Returns `true` if there is no record and no handoff.
    pub fn is_empty(&self) -> bool {
        self.failures.is_empty()
            && self.strategies.is_empty()
            && self.decisions.is_empty()
            && self.handoffs.is_empty()
            && self.work.as_ref().is_none_or(Vec::is_empty)
    }
}

/// Retrieves the stored records that are relevant to one goal.
pub struct MemoryRetriever<'a> {
    store: &'a Store,
    pub anchor_resolver: AnchorResolver<'a>,
    ranker: RelevanceRanker<'a>,
}

impl<'a> MemoryRetriever<'a> {
    pub fn new(store: &'a Store, snapshot: &'a Snapshot, goal: &str) -> Result<Self> {
        let ranker = RelevanceRanker::new(store, goal)?;
        Ok(Self { store, anchor_resolver: AnchorResolver::new(snapshot), ranker })
    }

    /// Returns the symbols that strategies for similar goals changed, with weights from 0 to 1.
    pub fn weigh_strategy_symbols(&self) -> Result<Vec<(SymbolId, f32)>> {
        let records = self
            .ranker
            .rank_records(&self.anchor_resolver, &[], |kind| kind == RecordKind::Strategy)?;
        let mut weights = BTreeMap::new();
        for record in records {
            let AnyRecord::Strategy(strategy) = &record.stored.record else { continue };
            if record.similarity < MIN_STRATEGY_SIMILARITY {
                continue;
            }
            let status_weight = match strategy.status {
                StrategyStatus::Verified => 1.0,
                StrategyStatus::Unverified => UNVERIFIED_STRATEGY_WEIGHT,
            };
            let discount = compute_size_discount(record.symbols.len(), MAX_UNDISCOUNTED_SYMBOLS);
            let similarity_weight = (record.similarity / SATURATING_SIMILARITY).min(1.0);
            for symbol_id in record.symbols {
                weights.entry(symbol_id).or_insert(status_weight * discount * similarity_weight);
            }
        }
        Ok(weights.into_iter().collect())
    }

    /// Fills the caches that [`Self::retrieve_records`] uses. Prefetching needs no entry points, so
    /// it can run concurrently with code ranking.
    pub fn prefetch_records(&self) -> Result<()> {
        let records = self.ranker.rank_records(&self.anchor_resolver, &[], |_| true)?;
        for record in records.iter().take(MAX_RECORDS_PER_KIND) {
            self.anchor_resolver.locate_record(&record.stored);
        }
        Ok(())
    }

    /// Returns the records that are relevant to the goal, best first, with records from unmerged
    /// branches last. `probabilities` lists the entry points in descending order of probability.
    pub fn retrieve_records(&self, probabilities: &[(SymbolId, f32)]) -> Result<Vec<RecordView>> {
        let _span = tracing::info_span!("retrieve_memory").entered();
        let branches = BranchTracker::new(self.anchor_resolver.snapshot.workspace());
        let entry_points: Vec<_> = probabilities
            .iter()
            .map(|&(symbol_id, probability)| (symbol_id, (probability / probabilities[0].1).sqrt()))
            .collect();

        let mut selected = Vec::new();
        for record in self.ranker.rank_records(&self.anchor_resolver, &entry_points, |_| true)? {
            let stored = record.stored;
            let mut notes = Vec::new();
            if stored.id.kind == RecordKind::Task
                && selected.len() < MAX_RECORDS_BEFORE_NOTES
                && branches.is_local(&stored.meta)
            {
                notes = list_newest_notes(self.store, Some(stored.id), MAX_NOTE_CANDIDATES)?;
                notes.truncate(MAX_NOTES_PER_TASK);
            }
            for candidate in [stored].into_iter().chain(notes) {
                select_record(&mut selected, candidate);
            }
        }

        let builder = RecordViewBuilder {
            store: self.store,
            branches: &branches,
            anchor_resolver: Some(&self.anchor_resolver),
        };
        let mut views = builder.build_summaries(&selected)?;
        views.sort_by_key(|view| view.branch.is_some());
        Ok(views)
    }
}

/// Appends `candidate` to `selected`, unless `candidate` is a duplicate or `selected` already
/// contains [`MAX_RECORDS_PER_KIND`] records of the same kind.
fn select_record(selected: &mut Vec<Stored<AnyRecord>>, candidate: Stored<AnyRecord>) {
    let same_kind_count =
        selected.iter().filter(|record| record.id.kind == candidate.id.kind).count();
    let is_duplicate = selected.iter().any(|record| record.id == candidate.id);
    if same_kind_count < MAX_RECORDS_PER_KIND && !is_duplicate {
        selected.push(candidate);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIXED_TOKENS: usize = 25;
    const TOKENS_PER_RECORD: usize = 10;

    fn count_tokens(memory: &PackMemory) -> usize {
        FIXED_TOKENS + TOKENS_PER_RECORD * (memory.failures.len() + memory.decisions.len())
    }

    #[test]
    fn fit_to_budget_keeps_best_records_and_counts_omitted_ones() {
        let kinds = [RecordKind::Decision, RecordKind::Failure, RecordKind::Decision];
        let records = kinds.map(|kind| RecordView::new(String::new(), kind, String::new()));

        let (memory, omitted_count) = PackMemory::fit_to_budget(
            Vec::new(),
            records.to_vec(),
            2 * TOKENS_PER_RECORD,
            count_tokens,
        );

        assert_eq!((memory.decisions.len(), memory.failures.len(), omitted_count), (1, 1, 1));
    }
}
