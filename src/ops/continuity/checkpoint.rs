//! `checkpoint`: saves the state of the working tree and the open notes.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{WriteOutcome, WriteResponse};
use crate::error::Result;
use crate::ops::{Context, Operation};
use crate::session::{SessionResolver, WriteOptions, save_checkpoint};
use crate::store::validate_text;

/// Saves the current commit, dirty files and open notes.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SaveCheckpoint {
    /// A description of the progress.
    pub message: Option<String>,
    /// Also save the uncommitted diff, on this machine only.
    pub diff: bool,
    /// The task and the write mode.
    #[serde(flatten)]
    pub options: WriteOptions,
}

impl Operation for SaveCheckpoint {
    type Response = WriteResponse;

    fn run(self, context: &Context) -> Result<WriteResponse> {
        let message = validate_text("message", self.message.as_deref().unwrap_or(""))?;
        let resolver = SessionResolver::new(context);
        let summary = save_checkpoint(&resolver, message, self.diff, &self.options)?;
        Ok(WriteResponse {
            id: summary.id.clone(),
            message: WriteOutcome::CheckpointSaved(summary),
            dry_run: self.options.dry_run,
        })
    }
}
