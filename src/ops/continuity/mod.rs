//! The operations on sessions and memory: resuming and finalizing work, and recording runs, notes,
//! decisions and checkpoints.

mod checkpoint;
mod doctor;
mod finalize;
mod lifecycle;
mod memory_edit;
mod memory_query;
mod note;
mod resume;
mod run;
mod status;
mod view;

use serde::{Serialize, Serializer};

pub use self::checkpoint::SaveCheckpoint;
pub use self::doctor::{HealthChecksResponse, RunHealthChecks, VerifyLog};
pub use self::finalize::FinalizeSession;
pub(crate) use self::lifecycle::{
    AbandonSessions, AbandonSessionsResponse, RecordFileAccess, RecordFileAccessResponse,
};
pub use self::memory_edit::{
    EraseRecord, PruneStore, PruneStoreResponse, ReopenNote, ResolveRecord,
};
pub use self::memory_query::{ListMemory, ListMemoryResponse, ShowMemory, ShowMemoryResponse};
pub use self::note::{AddNote, Decide};
pub(crate) use self::resume::PreviewBrief;
pub use self::resume::ResumeSession;
pub use self::run::RecordRun;
pub use self::status::GetStatus;
pub use self::view::{GenerateReport, GenerateReportResponse};
pub use crate::memory::{
    ErasureSummary, Freshness, MemoryQuality, PackMemory, RecordList, RecordStatus, RecordView,
};
pub(crate) use crate::session::RunRecorder;
pub use crate::session::{
    Brief, CheckpointSummary, FinalizeResponse, HealthCheck, HealthStatus, RecordRunResponse,
    SessionView, SessionViewStatus, SessionWarning, StatusResponse, UnresolvedReason, WriteOptions,
};
pub(crate) use crate::store::ActivityKind;
pub use crate::store::records::{
    AuditClause, AuditFinding, AuditVerdict, Contract, DecisionStatus, FailureStatus, NoteKind,
    NoteStatus, SessionOutcome, SessionStatus, StrategyStatus,
};
pub use crate::store::{MAX_TEXT_BYTES, RecordKind};
pub use crate::task::BranchWarning;

/// The result of an operation that writes one record.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct WriteResponse {
    /// The id of the record that was created or changed.
    pub id: String,
    /// The effect of the write.
    pub message: WriteOutcome,
    /// Whether the write was rolled back.
    pub dry_run: bool,
}

/// The effect of a write, displayed and serialized as a message string.
#[derive(Debug)]
#[non_exhaustive]
pub enum WriteOutcome {
    /// A note was created.
    NoteCreated {
        /// The kind of the note.
        kind: NoteKind,
        /// The id of the task to which the note belongs, if any.
        task_id: Option<String>,
        /// Whether redaction changed the note's text.
        is_redacted: bool,
    },
    /// A decision was created.
    DecisionCreated {
        /// The id of the superseded decision, if any.
        superseded_id: Option<String>,
        /// Whether redaction changed the decision's text.
        is_redacted: bool,
    },
    /// A checkpoint was saved.
    CheckpointSaved(CheckpointSummary),
    /// The record's status changed to the contained value.
    StatusChanged(RecordStatus),
    /// The record's status already equaled the contained value.
    StatusUnchanged(RecordStatus),
    /// The record was erased.
    Erased(ErasureSummary),
}

impl Serialize for WriteOutcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
