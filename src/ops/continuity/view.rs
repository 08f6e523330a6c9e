//! `view`: reports the contents of the store as one Markdown document.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Result;
use crate::memory::MemoryQuality;
use crate::ops::{Context, Operation, Response};
use crate::session::{StateReport, collect_state_report};
use crate::transfer::disk::reject_symlinks_in_tree;
use crate::workspace::confined_fs::write_output_file;

/// Reports all tasks, memory and recent sessions. It writes nothing.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct GenerateReport {}

/// The response to [`GenerateReport`]. The Markdown document is available from [`Response::format_text`] and
/// in the JSON field `markdown`.
#[derive(Debug)]
#[non_exhaustive]
pub struct GenerateReportResponse {
    /// The reliability of the stored memory.
    pub quality: MemoryQuality,
    pub(crate) report: StateReport,
}

impl GenerateReportResponse {
    /// Writes the rendered response to `path`. Symlinks in the working tree are rejected.
    pub(crate) fn write_to_file(&self, context: &Context, path: &Path) -> Result<()> {
        reject_symlinks_in_tree(&context.workspace, path)?;
        write_output_file(path, self.render(context.format).as_bytes())
    }
}

impl Operation for GenerateReport {
    type Response = GenerateReportResponse;

    fn run(self, context: &Context) -> Result<GenerateReportResponse> {
        let (report, quality) = collect_state_report(context)?;
        Ok(GenerateReportResponse { quality, report })
    }
}
