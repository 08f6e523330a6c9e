//! `scan --update-baseline`: accepts the current findings.

use serde::Serialize;

use crate::error::Result;
use crate::ops::{Context, Operation};
use crate::scan::{RuleScanner, ScanBaseline, ScanCoverage};

/// Replaces the entries of the baseline file with the current findings.
#[derive(Debug, Default)]
pub struct UpdateBaseline {
    /// Report the changes without writing the file.
    pub dry_run: bool,
}

/// The response to [`UpdateBaseline`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct UpdateBaselineResponse {
    /// The path of the baseline file, relative to the repository root.
    pub path: String,
    /// The number of entries after the update.
    pub entries: usize,
    /// The added entries.
    pub added: Vec<String>,
    /// The removed entries.
    pub removed: Vec<String>,
    /// Whether this was a dry run, which writes nothing.
    pub dry_run: bool,
}

impl Operation for UpdateBaseline {
    type Response = UpdateBaselineResponse;

    fn run(self, context: &Context) -> Result<UpdateBaselineResponse> {
        let config = context.workspace.load_config()?.scan;
        let snapshot = context.refresh_index()?;
        // Parsing the existing file also prevents overwriting a file that is not a baseline.
        let previous = ScanBaseline::read_file(context.root(), &config.baseline)?;
        let coverage = ScanCoverage::new(&snapshot)?;
        let scanner = RuleScanner::new(&snapshot, &config, &coverage);
        let updated = scanner.run_rules(&previous)?.updated_baseline;

        let added = updated.difference(&previous);
        let removed = previous.difference(&updated);
        let is_changed = !added.is_empty() || !removed.is_empty();
        if is_changed && !self.dry_run {
            updated.write_file(context.root(), &config.baseline)?;
        }
        Ok(UpdateBaselineResponse {
            path: config.baseline,
            entries: updated.count_entries(),
            added,
            removed,
            dry_run: self.dry_run,
        })
    }
}
