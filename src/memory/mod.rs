//! Links stored records to code: resolves anchors, detects working tree changes, and retrieves the
//! records that are relevant to a goal. This module does not depend on sessions or output formats.

mod anchor;
mod anchor_resolver;
mod changes;
mod decision;
mod forget;
mod hash;
mod lookup;
mod neighborhood;
mod open_records;
mod quality;
mod query_terms;
mod record_view;
mod relevance;
mod retrieval;
mod verification;
mod working_tree;

pub use self::anchor::{OutlineCache, create_anchor, read_source};
pub use self::anchor_resolver::{AnchorResolver, Freshness};
pub use self::changes::{ChangedFiles, CommitScope};
pub use self::decision::supersede_decision;
pub use self::forget::{ErasureSummary, abbreviate_ids, forget_record};
pub use self::lookup::{
    MEMORY_KINDS, build_active_filter, find_record, list_records, list_symbol_memory, search_memory,
};
pub use self::open_records::{get_note_kind, list_open_failures, list_open_notes};
pub use self::quality::MemoryQuality;
pub use self::record_view::{
    RecordList, RecordStatus, RecordView, RecordViewBuilder, ViewDetail, build_views_with_freshness,
};
pub use self::retrieval::{MemoryRetriever, PackMemory};
pub use self::working_tree::WorkingTreeSnapshot;
