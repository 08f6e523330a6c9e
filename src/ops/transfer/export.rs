//! `export`: writes the event log to a file, a directory or a stream.

use std::io::Write;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::TransferResponse;
use crate::error::Result;
use crate::ops::{Context, Operation};
use crate::transfer::{BundleExporter, EncryptionKeys, TransferCounts};

/// Writes the state as a bundle. The events that are already at the destination are preserved.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct ExportState {
    /// The destination. It is a directory if it exists as one or ends with `/`, otherwise a file.
    pub path: PathBuf,
    /// The encryption keys.
    #[serde(flatten)]
    pub keys: EncryptionKeys,
    /// Report what would be sent, without writing anything.
    #[serde(default)]
    pub dry_run: bool,
}

impl Operation for ExportState {
    type Response = TransferResponse;

    fn run(self, context: &Context) -> Result<TransferResponse> {
        let sent = self.create_exporter(context).export_to_path()?;
        Ok(self.build_response(sent))
    }
}

impl ExportState {
    /// Writes the bundle to `stream`. `path` only identifies the stream in messages.
    pub fn write_to_stream(
        self,
        context: &Context,
        stream: impl Write,
    ) -> Result<TransferResponse> {
        let sent = self.create_exporter(context).export_to_stream(stream)?;
        Ok(self.build_response(sent))
    }

    fn create_exporter<'a>(&'a self, context: &'a Context) -> BundleExporter<'a> {
        let workspace = &context.workspace;
        BundleExporter { workspace, path: &self.path, keys: &self.keys, dry_run: self.dry_run }
    }

    fn build_response(&self, sent: TransferCounts) -> TransferResponse {
        TransferResponse {
            location: self.path.display().to_string(),
            sent: Some(sent),
            dry_run: self.dry_run,
            ..TransferResponse::default()
        }
    }
}
