//! The operations that hooks and the MCP server run on the events of a client.

use std::time::Duration;

use serde::Serialize;

use crate::error::Result;
use crate::ops::{Context, Operation};
use crate::session::{SessionResolver, abandon_client_sessions, record_file_access};
use crate::store::ActivityKind;

/// Ends the sessions of an exiting client, so that other clients do not reuse these sessions.
#[derive(Debug, Default)]
pub(crate) struct AbandonSessions {
    /// The timeout for a locked store; one minute by default.
    pub busy_timeout: Option<Duration>,
}

/// The result of [`AbandonSessions`].
#[derive(Debug, Serialize)]
pub(crate) struct AbandonSessionsResponse {
    /// The ids of the sessions that had not been finalized.
    pub abandoned: Vec<String>,
}

impl Operation for AbandonSessions {
    type Response = AbandonSessionsResponse;

    fn run(self, context: &Context) -> Result<AbandonSessionsResponse> {
        let abandoned = abandon_client_sessions(&SessionResolver::new(context), self.busy_timeout)?;
        Ok(AbandonSessionsResponse { abandoned })
    }
}

/// Records that files were read or edited. Hooks run this operation after every file tool call.
#[derive(Debug)]
pub(crate) struct RecordFileAccess {
    /// The access type: `ActivityKind::Read` or `ActivityKind::Edit`.
    pub kind: ActivityKind,
    /// The accessed files. Paths outside the repository are ignored.
    pub paths: Vec<String>,
    /// The timeout for a locked store; one minute by default.
    pub busy_timeout: Option<Duration>,
}

/// The result of [`RecordFileAccess`].
#[derive(Debug, Serialize)]
pub(crate) struct RecordFileAccessResponse {
    /// The files outside the contract's scope that the session edited for the first time.
    pub out_of_scope: Vec<String>,
}

impl Operation for RecordFileAccess {
    type Response = RecordFileAccessResponse;

    fn run(self, context: &Context) -> Result<RecordFileAccessResponse> {
        let resolver = SessionResolver::new(context);
        let out_of_scope =
            record_file_access(&resolver, self.kind, &self.paths, self.busy_timeout)?;
        Ok(RecordFileAccessResponse { out_of_scope })
    }
}
