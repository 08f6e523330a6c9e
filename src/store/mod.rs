//! The event log, its projections and the machine-local data, in one SQLite database.
//!
//! This is the only module that contains SQL. The store resolves merge conflicts, while `task` and
//! `session` decide which writes are permitted. `docs/state.md` describes the format.

mod connection;
mod erasure;
mod event;
mod history;
mod id;
mod integrity;
mod local;
mod location;
mod merge;
mod patch;
mod query;
pub mod records;
mod replay;
mod settings;
mod task_graph;
mod task_queue;
pub mod terms;
#[cfg(test)]
mod tests;
mod validation;
mod writer;

pub use self::connection::{Store, StoreOptions};
pub use self::event::{EventAction, EventAuthor, SerializedEvent};
pub use self::history::{DecodedEvent, LogQuery};
pub use self::id::{RecordId, RecordKind};
pub use self::local::{ActivityKind, ActivityLogEntry, AttachmentKind, SessionBinding};
pub use self::location::lock_file;
pub use self::merge::MergeResult;
pub use self::query::{RecordFilter, RecordMetadata, Stored};
pub use self::settings::RemoteSyncState;
pub use self::task_graph::{LinkKind, TaskLink};
pub use self::task_queue::QueueFilter;
pub use self::validation::{MAX_TEXT_BYTES, require_text, validate_text};
pub use self::writer::StoreWriter;
