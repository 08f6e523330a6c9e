//! `finalize`: ends a session, and records its changes and commands.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Result;
use crate::ops::{Context, Operation};
use crate::session::{
    FinalizeResponse, SessionReport, SessionResolver, WriteOptions, finalize_session,
};
use crate::store::records::SessionOutcome;
use crate::store::require_text;

/// Ends the session. Its changed code and commands are detected automatically.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct FinalizeSession {
    /// The outcome. A success with no next steps completes the task.
    pub status: SessionOutcome,
    /// The work done and its findings.
    pub summary: String,
    /// The remaining steps, in order.
    #[serde(default)]
    pub next: Vec<String>,
    /// The task and the write mode.
    #[serde(flatten)]
    pub options: WriteOptions,
}

impl Operation for FinalizeSession {
    type Response = FinalizeResponse;

    fn run(self, context: &Context) -> Result<FinalizeResponse> {
        let summary = require_text("summary", &self.summary)?;
        let next_steps =
            self.next.iter().map(|step| require_text("next step", step)).collect::<Result<_>>()?;
        let report = SessionReport { outcome: self.status, summary, next_steps };
        finalize_session(&SessionResolver::new(context), report, &self.options)
    }
}
