//! Saves a checkpoint: the dirty files, the open notes and, on request, the uncommitted diff.

use super::checkpoint_diff::{MAX_DIFF_BYTES, RepositoryChanges, build_diff, group_by_repository};
use super::resolver::{SessionResolver, WriteOptions};
use crate::error::Result;
use crate::memory::{WorkingTreeSnapshot, list_open_notes};
use crate::store::AttachmentKind;
use crate::store::records::Checkpoint;
use crate::workspace::Workspace;
use crate::workspace::status::DirtyFile;

/// The maximum number of dirty paths that are stored, and of untracked files that are counted.
const MAX_DIRTY_PATHS: usize = 500;

/// The id and the size of a saved checkpoint.
#[derive(Debug)]
#[non_exhaustive]
pub struct CheckpointSummary {
    /// The abbreviated id.
    pub id: String,
    /// The number of files with uncommitted changes.
    pub dirty_file_count: usize,
    /// The number of added lines.
    pub insertions: usize,
    /// The number of deleted lines.
    pub deletions: usize,
    /// The changes that the saved diff omits, each with the cause. `None` if no diff was saved.
    pub diff_omissions: Option<Vec<String>>,
}

/// Saves a checkpoint with `message` on the current task. Also saves the uncommitted diff if
/// `includes_diff` is set.
pub fn save_checkpoint(
    resolver: &SessionResolver,
    message: String,
    includes_diff: bool,
    options: &WriteOptions,
) -> Result<CheckpointSummary> {
    let _span = tracing::info_span!("save_checkpoint").entered();
    let workspace = &resolver.context.workspace;
    let dirty_files = workspace.list_dirty_files()?;
    let working_tree = WorkingTreeSnapshot::from_workspace(workspace)?;
    let groups = group_by_repository(workspace, &dirty_files);
    let mut checkpoint = build_checkpoint(workspace, message, &dirty_files, &groups)?;
    let diff = if includes_diff { Some(build_diff(workspace, &groups)?) } else { None };

    resolver.write_in_scope(options, |writer, task_id| {
        checkpoint.task = task_id;
        checkpoint.notes = list_open_notes(writer, task_id)?.iter().map(|note| note.id).collect();
        let checkpoint_id = writer.create_record(&checkpoint)?;
        writer.attach_value(checkpoint_id, AttachmentKind::WorkingTreeSnapshot, &working_tree)?;
        if let Some(diff) = &diff {
            writer.attach_diff(checkpoint_id, &diff.text, &diff.binary_patches)?;
        }
        Ok(CheckpointSummary {
            id: writer.abbreviate_id(checkpoint_id),
            dirty_file_count: dirty_files.len(),
            insertions: checkpoint.insertions,
            deletions: checkpoint.deletions,
            diff_omissions: diff.map(|diff| diff.omissions),
        })
    })
}

/// Builds a checkpoint with the paths and line counts of `dirty_files`. `groups` contains the same
/// files, grouped by repository.
fn build_checkpoint(
    workspace: &Workspace,
    message: String,
    dirty_files: &[DirtyFile],
    groups: &[RepositoryChanges],
) -> Result<Checkpoint> {
    let dirty = dirty_files.iter().take(MAX_DIRTY_PATHS).map(|file| file.path.clone()).collect();
    let mut checkpoint = Checkpoint { message, dirty, ..Checkpoint::default() };
    for group in groups {
        let line_counts = group.repository.count_changed_lines()?;
        checkpoint.insertions += line_counts.insertions;
        checkpoint.deletions += line_counts.deletions;
    }
    // Git does not count the lines of untracked files.
    for file in dirty_files.iter().filter(|file| file.is_untracked).take(MAX_DIRTY_PATHS) {
        if let Some(text) = read_untracked_text(workspace, file) {
            checkpoint.insertions += text.lines().count();
        }
    }
    Ok(checkpoint)
}

/// Returns the text of `file`, or `None` if `file` is binary or exceeds [`MAX_DIFF_BYTES`].
fn read_untracked_text(workspace: &Workspace, file: &DirtyFile) -> Option<String> {
    let byte_count = workspace.root.join(&file.path).metadata().ok()?.len();
    if byte_count > MAX_DIFF_BYTES as u64 {
        return None;
    }
    workspace.read_file(&file.path).filter(|text| !text.contains('\0'))
}
