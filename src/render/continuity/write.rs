//! Formats the results of the operations that write one record.

use std::fmt::{self, Display, Formatter};

use crate::memory::ErasureSummary;
use crate::ops::Response;
use crate::ops::continuity::{WriteOutcome, WriteResponse};
use crate::session::CheckpointSummary;
use crate::text::print::{format_count, sanitize_line};
use crate::text::summary::truncate_list;

const MAX_LISTED_OMISSIONS: usize = 3;
const MAX_LISTED_IDS: usize = 10;

/// Returns the prefix that marks the output of a dry run, or an empty string if `dry_run` is
/// `false`.
pub fn render_dry_run_prefix(dry_run: bool) -> &'static str {
    if dry_run { "Dry run; nothing was written. " } else { "" }
}

impl Response for WriteResponse {
    fn format_text(&self) -> String {
        let prefix = render_dry_run_prefix(self.dry_run);
        format!("{prefix}{}: {}\n", self.id, sanitize_line(&self.message.to_string()))
    }
}

impl Display for WriteOutcome {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoteCreated { kind, task_id, is_redacted } => {
                write!(formatter, "noted as {kind}")?;
                if let Some(task_id) = task_id {
                    write!(formatter, " on {task_id}")?;
                }
                formatter.write_str(format_redaction_notice(*is_redacted))
            }
            Self::DecisionCreated { superseded_id, is_redacted } => {
                formatter.write_str("decided")?;
                if let Some(superseded_id) = superseded_id {
                    write!(formatter, ", superseding {superseded_id}")?;
                }
                formatter.write_str(format_redaction_notice(*is_redacted))
            }
            Self::CheckpointSaved(summary) => write_checkpoint_summary(formatter, summary),
            Self::StatusChanged(status) => write!(formatter, "{status}"),
            Self::StatusUnchanged(status) => write!(formatter, "already {status}"),
            Self::Erased(summary) => write_erasure_summary(formatter, summary),
        }
    }
}

fn format_redaction_notice(is_redacted: bool) -> &'static str {
    if is_redacted { "; text that matched a secret pattern was redacted" } else { "" }
}

fn write_checkpoint_summary(formatter: &mut Formatter, summary: &CheckpointSummary) -> fmt::Result {
    let CheckpointSummary { id, insertions, deletions, .. } = summary;
    let file_count = format_count(summary.dirty_file_count, "dirty file");
    write!(formatter, "saved with {file_count}, +{insertions} -{deletions}")?;

    let Some(omissions) = &summary.diff_omissions else { return Ok(()) };
    write!(formatter, "; `taskpack memory show {id} --diff` prints the diff")?;
    if !omissions.is_empty() {
        let listed = truncate_list(omissions, MAX_LISTED_OMISSIONS).join("; ");
        write!(formatter, ", which omits {listed}")?;
    }
    Ok(())
}

fn write_erasure_summary(formatter: &mut Formatter, summary: &ErasureSummary) -> fmt::Result {
    formatter.write_str("forgotten")?;
    for (prefix, record_ids) in [
        (", with", &summary.erased_ids),
        ("; its command was erased from", &summary.rewritten_ids),
        ("; its command is stored until you also forget", &summary.retaining_ids),
    ] {
        if !record_ids.is_empty() {
            write!(formatter, "{prefix} {}", truncate_list(record_ids, MAX_LISTED_IDS).join(", "))?;
        }
    }
    formatter.write_str("; bundles that were exported or synced earlier keep their copy")
}
