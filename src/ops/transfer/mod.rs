//! `export`, `import` and `sync`. Each operation is an idempotent, order-independent merge.

mod export;
mod import;
mod sync;

use std::collections::BTreeMap;

use serde::Serialize;

pub use self::export::ExportState;
pub use self::import::ImportState;
pub use self::sync::SyncState;
use crate::store::MergeResult;
pub use crate::transfer::{EncryptionKeys, TransferCounts};

/// The response to [`ExportState`], [`ImportState`] and [`SyncState`].
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct TransferResponse {
    /// The file, directory or remote that was read or written.
    #[serde(rename = "place")]
    pub location: String,
    /// The counts of received events that were new to this clone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub received: Option<TransferCounts>,
    /// The counts of sent events.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent: Option<TransferCounts>,
    /// The ids of the records that were erased locally because another clone ran `memory forget`.
    pub erased: Vec<String>,
    /// The number of skipped items in another tool's data, keyed by item description.
    #[serde(rename = "left", skip_serializing_if = "BTreeMap::is_empty")]
    pub skipped: BTreeMap<String, usize>,
    /// Whether this was a dry run, in which nothing was stored or sent.
    pub dry_run: bool,
}

impl TransferResponse {
    fn from_merge(location: String, merged: MergeResult, dry_run: bool) -> Self {
        let received = Some(TransferCounts::from_record_ids(&merged.records));
        Self { location, received, erased: merged.erased, dry_run, ..Self::default() }
    }
}
