//! `import`: merges bundles, or the data of another tool, into the state.

use std::io::Read;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::TransferResponse;
use crate::error::Result;
use crate::ops::{Context, Operation};
use crate::transfer::{BundleImporter, ImportSummary, MergeOptions};

/// Atomically merges a bundle, a directory of bundles or the data of another tool into the state.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct ImportState {
    /// A bundle, a directory of bundles, aictx's `.aictx`, a carryctx export, or the notes of
    /// repo-context-hooks.
    pub path: PathBuf,
    /// The age private key files that decrypt the bundles.
    #[serde(default)]
    pub identities: Vec<PathBuf>,
    /// Allow erasing the records that another clone has forgotten.
    #[serde(default)]
    pub yes: bool,
    /// Report what would be received, without storing anything.
    #[serde(default)]
    pub dry_run: bool,
}

impl Operation for ImportState {
    type Response = TransferResponse;

    fn run(self, context: &Context) -> Result<TransferResponse> {
        let summary = self.create_importer(context).import_path()?;
        Ok(self.build_response(summary))
    }
}

impl ImportState {
    /// Reads the bundle from `stream`. `path` only identifies the stream in messages.
    pub fn read_from_stream(
        self,
        context: &Context,
        stream: impl Read,
    ) -> Result<TransferResponse> {
        let summary = self.create_importer(context).import_stream(stream)?;
        Ok(self.build_response(summary))
    }

    fn create_importer<'a>(&'a self, context: &'a Context) -> BundleImporter<'a> {
        let options = MergeOptions { allow_erasure: self.yes, dry_run: self.dry_run };
        BundleImporter { context, path: &self.path, identity_files: &self.identities, options }
    }

    fn build_response(&self, summary: ImportSummary) -> TransferResponse {
        let location = self.path.display().to_string();
        let response = TransferResponse::from_merge(location, summary.merged, self.dry_run);
        TransferResponse { skipped: summary.skipped, ..response }
    }
}
