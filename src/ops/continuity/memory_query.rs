//! `memory list` and `memory show`: read stored records.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Error, ErrorKind, Result};
use crate::memory::{
    MEMORY_KINDS, RecordView, ViewDetail, build_views_with_freshness, find_record, list_records,
};
use crate::ops::{Context, Operation};
use crate::session::parse_diff_omissions;
use crate::store::{AttachmentKind, RecordId, RecordKind, Store};

const MAX_LISTED_RECORDS: u32 = 30;

/// Lists failures, strategies, decisions and notes, most recently changed first.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListMemory {
    /// Only these kinds.
    pub kind: Vec<RecordKind>,
    /// List every record, including closed and superseded ones.
    pub all: bool,
}

/// The result of [`ListMemory`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ListMemoryResponse {
    /// The listed records.
    pub items: Vec<RecordView>,
    /// The number of omitted records, counting at most 1,000 records per kind.
    pub omitted: usize,
}

impl Operation for ListMemory {
    type Response = ListMemoryResponse;

    fn run(self, context: &Context) -> Result<ListMemoryResponse> {
        let kinds = if self.kind.is_empty() { &MEMORY_KINDS[..] } else { &self.kind };
        let (limit, detail) = if self.all {
            (None, ViewDetail::Full)
        } else {
            (Some(MAX_LISTED_RECORDS), ViewDetail::Summary)
        };
        let store = Store::open_or_empty(&context.workspace)?;
        let (records, total_count) = list_records(&store, kinds, limit)?;
        let items = build_views_with_freshness(context, &store, &records, detail)?;
        Ok(ListMemoryResponse { omitted: total_count.saturating_sub(items.len()), items })
    }
}

/// Shows all fields of one record of any kind.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct ShowMemory {
    /// The record's id, or a prefix of it.
    pub id: String,
    /// Return the saved diff of a checkpoint.
    #[serde(default)]
    pub diff: bool,
}

/// The result of [`ShowMemory`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ShowMemoryResponse {
    /// The requested record.
    #[serde(flatten)]
    pub item: RecordView,
    /// The name of the agent that created the record.
    pub agent: String,
    /// The record's creation time.
    pub created: Timestamp,
    /// The record's last modification time.
    pub updated: Timestamp,
    /// The branch and commit on which the record was last modified.
    pub written_on: String,
    /// The record's stored fields, as JSON.
    pub fields: Value,
    /// The checkpoint's saved diff, if the request set `diff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

impl ShowMemoryResponse {
    /// Returns the changes that `diff` omits, each with its cause.
    pub fn list_diff_omissions(&self) -> Vec<&str> {
        self.diff.as_deref().map_or_default(parse_diff_omissions)
    }
}

impl Operation for ShowMemory {
    type Response = ShowMemoryResponse;

    fn run(self, context: &Context) -> Result<ShowMemoryResponse> {
        let store = Store::open_or_empty(&context.workspace)?;
        let stored = find_record(&store, &self.id)?;
        let diff = if self.diff { Some(require_diff(&store, stored.id)?) } else { None };
        let records = std::slice::from_ref(&stored);
        let item =
            build_views_with_freshness(context, &store, records, ViewDetail::Full)?.remove(0);

        let author = stored.meta.last_author;
        let short_commit = author.commit.map(|commit| format!("{commit:.10}"));
        let checkout: Vec<_> = author.branch.into_iter().chain(short_commit).collect();
        Ok(ShowMemoryResponse {
            item,
            agent: stored.meta.agent,
            created: stored.meta.created,
            updated: stored.meta.updated,
            written_on: checkout.join(" at "),
            fields: serde_json::json!(stored.record),
            diff,
        })
    }
}

/// Reads the saved diff of `record_id`. Returns `ErrorKind::NotFound` if the record has no diff.
fn require_diff(store: &Store, record_id: RecordId) -> Result<String> {
    store.read_attachment(record_id, AttachmentKind::Diff)?.ok_or_else(|| {
        let message = format!("{} has no diff", store.abbreviate_id(record_id));
        let hint = "`taskpack checkpoint --diff` saves one, and `memory prune` deletes old ones";
        Error::new(ErrorKind::NotFound, message, hint)
    })
}
