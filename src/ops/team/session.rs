//! `session`: lists, pauses, resumes and ends sessions.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{ChangeResponse, ListResponse, run_write_transaction};
use crate::error::Result;
use crate::ops::{Context, Operation};
use crate::session::SessionView;
use crate::session::transition::{SessionTransition, apply_transition};
use crate::store::records::{Session, SessionStatus};
use crate::store::{RecordFilter, RecordKind, Store, Stored};
use crate::task::{MAX_LISTED_RECORDS, RecordChangeKind};

/// Lists the open, paused and stale sessions, most recently changed first.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListSessions {
    /// Include finished ones, with no limit.
    pub all: bool,
}

impl Operation for ListSessions {
    type Response = ListResponse<SessionView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let store = Store::open_or_empty(&context.workspace)?;
        let filter = if self.all {
            RecordFilter::all()
        } else {
            RecordFilter::newest(MAX_LISTED_RECORDS).with_statuses(&SessionStatus::UNFINISHED)
        };
        let items = build_session_views(&store, &store.list_records(&filter)?, context.now)?;
        let total_count = store.count_records(RecordKind::Session, &filter)?;
        Ok(ListResponse { omitted: total_count.saturating_sub(items.len()), items })
    }
}

pub(super) fn build_session_views(
    store: &Store,
    sessions: &[Stored<Session>],
    now: Timestamp,
) -> Result<Vec<SessionView>> {
    sessions.iter().map(|session| SessionView::new(store, session, Vec::new(), now)).collect()
}

/// Pauses a session so that it does not become stale, resumes it, or ends it without a summary.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct TransitionSession {
    /// The transition to apply.
    pub turn: SessionTransition,
    /// The session's id; the current session by default.
    pub id: Option<String>,
    /// Override permission checks; this is logged.
    #[serde(default)]
    pub force: bool,
    /// Write nothing.
    #[serde(default)]
    pub dry_run: bool,
}

impl Operation for TransitionSession {
    type Response = ChangeResponse<SessionView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let change_kind = match self.turn {
            SessionTransition::Pause => RecordChangeKind::Paused,
            SessionTransition::Resume => RecordChangeKind::Resumed,
            SessionTransition::End => RecordChangeKind::Ended,
        };
        run_write_transaction(context, self.dry_run, |writer, resolver| {
            let session_id =
                apply_transition(writer, resolver, self.id.as_deref(), self.turn, self.force)?;
            let session = writer.require_record(session_id)?;
            let view = SessionView::new(writer, &session, Vec::new(), context.now)?;
            Ok(ChangeResponse::new(change_kind, view))
        })
    }
}
