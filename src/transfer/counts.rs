//! Counts the events and records of a transfer.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::store::{RecordId, RecordKind, SerializedEvent};

/// The amount of data that was transferred in one direction.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct TransferCounts {
    /// The number of events.
    pub events: usize,
    /// The number of distinct records of each kind that the events apply to.
    pub records: BTreeMap<RecordKind, usize>,
}

impl TransferCounts {
    /// Counts `record_ids`, which has one element for each event.
    pub(crate) fn from_record_ids(record_ids: &[RecordId]) -> Self {
        let mut records = BTreeMap::new();
        for id in BTreeSet::from_iter(record_ids) {
            *records.entry(id.kind).or_default() += 1;
        }
        Self { events: record_ids.len(), records }
    }

    pub(crate) fn from_events(events: &[SerializedEvent]) -> Self {
        let envelopes = events.iter().filter_map(|event| event.parse_envelope().ok());
        let record_ids: Vec<RecordId> = envelopes.map(|envelope| envelope.record).collect();
        Self::from_record_ids(&record_ids)
    }
}
