//! Scores memory by the fraction of its records that are fresh and verified.

use serde::Serialize;

use super::anchor_resolver::Freshness;
use super::lookup::MEMORY_KINDS;
use super::record_view::{RecordStatus, RecordView};
use crate::store::records::StrategyStatus;

const MAX_SCORE: usize = 100;
const STALE_RECORD_SCORE: usize = 50;

/// The reliability score of the stored memory, with the ids of the records that lower the score.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct MemoryQuality {
    /// The percentage of records that are neither missing nor unverified. A stale record has a
    /// weight of 0.5.
    pub score: usize,
    /// The ids of the records whose code has changed.
    pub stale: Vec<String>,
    /// The ids of the records whose code was deleted.
    pub missing: Vec<String>,
    /// The ids of the strategies that no passing check verified.
    pub unverified: Vec<String>,
}

impl MemoryQuality {
    /// Scores the entries of `records` whose kind is in [`MEMORY_KINDS`].
    pub(crate) fn from_records(records: &[RecordView]) -> Self {
        let mut quality = Self::default();
        let mut score_sum: usize = 0;
        let mut record_count = 0;
        for record in records.iter().filter(|record| MEMORY_KINDS.contains(&record.kind)) {
            let mut score = MAX_SCORE;
            if record.freshness == Some(Freshness::Changed) {
                quality.stale.push(record.id.clone());
                score = STALE_RECORD_SCORE;
            }
            if record.freshness == Some(Freshness::Missing) {
                quality.missing.push(record.id.clone());
                score = 0;
            }
            if record.status == Some(RecordStatus::Strategy(StrategyStatus::Unverified)) {
                quality.unverified.push(record.id.clone());
                score = 0;
            }
            score_sum += score;
            record_count += 1;
        }
        quality.score = score_sum.checked_div(record_count).unwrap_or(MAX_SCORE);
        quality
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::RecordKind;

    fn create_view(kind: RecordKind, freshness: Freshness) -> RecordView {
        let view = RecordView::new(freshness.to_string(), kind, String::new());
        RecordView { freshness: Some(freshness), ..view }
    }

    #[test]
    fn stale_record_counts_half_and_missing_record_counts_zero() {
        let records = [Freshness::Fresh, Freshness::Moved, Freshness::Changed, Freshness::Missing]
            .map(|freshness| create_view(RecordKind::Decision, freshness));
        let quality = MemoryQuality::from_records(&records);
        assert_eq!(quality.score, 62);
        assert_eq!(quality.stale, ["changed"]);
        assert_eq!(quality.missing, ["missing"]);
    }

    #[test]
    fn unverified_strategy_counts_zero() {
        let mut strategy = create_view(RecordKind::Strategy, Freshness::Changed);
        strategy.status = Some(RecordStatus::Strategy(StrategyStatus::Unverified));
        assert_eq!(MemoryQuality::from_records(&[strategy]).score, 0);
    }

    #[test]
    fn tasks_do_not_affect_score() {
        let task = create_view(RecordKind::Task, Freshness::Missing);
        assert_eq!(MemoryQuality::from_records(&[task]).score, MAX_SCORE);
    }
}
