//! Implements the state transitions of failures, and derives each failure's location, attempted
//! fixes and successful fix from working tree changes.

use super::warning::SessionWarning;
use crate::error::Result;
use crate::failures::ParsedFailure;
use crate::memory::{CommitScope, OutlineCache, WorkingTreeSnapshot};
use crate::repo_path::RepoPath;
use crate::store::records::{Anchor, Failure, FailureStatus};
use crate::store::{AttachmentKind, RecordId, RecordKind, Store, StoreWriter};
use crate::workspace::Workspace;

const MAX_STORED_ATTEMPTS: usize = 5;
const MAX_FIX_ANCHORS: usize = 20;

/// Derives the record id of `failure` from its fingerprint, so that every clone computes the same
/// id.
pub(super) fn compute_failure_id(failure: &ParsedFailure) -> RecordId {
    RecordId::from_key(RecordKind::Failure, &failure.compute_fingerprint())
}

/// One failure in the output of the current run.
pub(super) struct FailureOccurrence {
    pub id: RecordId,
    diagnosis: ParsedFailure,
    anchors: Vec<Anchor>,
    /// The targets that changed since the previous occurrence, if the failure stayed open.
    attempted_changes: Vec<String>,
}

impl FailureOccurrence {
    /// Creates or updates the failure record, as reported by `command_line` on `task_id`. Returns
    /// the task of the previous occurrence.
    pub fn write_to_store(
        &self,
        writer: &mut StoreWriter,
        command_line: &str,
        task_id: Option<RecordId>,
    ) -> Result<Option<RecordId>> {
        let existing = writer.get_record::<Failure>(self.id)?.map(|stored| stored.record);
        let is_new = existing.is_none();
        let mut failure = existing.unwrap_or_else(|| Failure::new(self.diagnosis.clone()));
        let previous_task_id = failure.task;

        failure.diagnosis.clone_from(&self.diagnosis);
        failure.anchors.clone_from(&self.anchors);
        failure.command = command_line.to_owned();
        failure.task = task_id.or(previous_task_id);
        *failure.occurrences.entry(writer.origin.clone()).or_default() += 1;
        if failure.status == FailureStatus::Resolved {
            failure.status = FailureStatus::Regressed;
        } else if !self.attempted_changes.is_empty() {
            failure.attempts.retain(|attempt| *attempt != self.attempted_changes);
            failure.attempts.push(self.attempted_changes.clone());
            failure.attempts.drain(..failure.attempts.len().saturating_sub(MAX_STORED_ATTEMPTS));
        }

        if is_new {
            writer.create_record_with_id(self.id, &failure)?;
        } else {
            writer.update_record(self.id, |stored| *stored = failure)?;
        }
        Ok(previous_task_id)
    }
}

/// Compares the working tree with the snapshot from each failure's last occurrence. Git results are
/// cached, because the failures of one run usually share a snapshot.
pub(super) struct FailureTracker<'a> {
    workspace: &'a Workspace,
    outlines: OutlineCache<'a>,
    /// The current working tree. Captured on first use, unless the caller has set the field.
    pub current_tree: Option<WorkingTreeSnapshot>,
    change_cache: Vec<(WorkingTreeSnapshot, Vec<Anchor>)>,
    /// The reasons why a list of changes may be incomplete.
    pub warnings: Vec<SessionWarning>,
}

impl<'a> FailureTracker<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self {
            workspace,
            outlines: OutlineCache::new(workspace),
            current_tree: None,
            change_cache: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Parses the file that `session_id` edited last, if the file was modified after the last
    /// occurrence of `failure_id`. In that case git always lists the file as changed.
    pub fn prefetch_last_edit(
        &mut self,
        store: &Store,
        session_id: RecordId,
        failure_id: RecordId,
    ) -> Result<()> {
        let Some(path) = store.find_last_edited_path(session_id)? else { return Ok(()) };
        let metadata = self.workspace.root.join(&path).metadata();
        let modified_time = metadata.and_then(|metadata| metadata.modified()).ok();
        let failure_time =
            store.get_attachment_time(failure_id, AttachmentKind::WorkingTreeSnapshot)?;
        if modified_time > failure_time {
            self.outlines.prefetch_file(RepoPath::new(&path));
        }
        Ok(())
    }

    /// Returns the current working tree, which is captured on the first call.
    pub fn get_current_tree(&mut self) -> Result<&WorkingTreeSnapshot> {
        let tree = match self.current_tree.take() {
            Some(tree) => tree,
            None => WorkingTreeSnapshot::from_workspace(self.workspace)?,
        };
        Ok(self.current_tree.insert(tree))
    }

    /// Returns anchors for the code that changed since `earlier_tree`, or an empty list if
    /// `earlier_tree` is `None`.
    fn list_changes_since(
        &mut self,
        earlier_tree: Option<WorkingTreeSnapshot>,
    ) -> Result<Vec<Anchor>> {
        let Some(earlier_tree) = earlier_tree else { return Ok(Vec::new()) };
        if let Some((_, changes)) = self.change_cache.iter().find(|(tree, _)| *tree == earlier_tree)
        {
            return Ok(changes.clone());
        }

        let current_tree = self.get_current_tree()?.clone();
        let files =
            current_tree.list_changed_files(&earlier_tree, CommitScope::All, self.workspace);
        self.warnings.extend(SessionWarning::from_changed_files(&files));
        let mut changes =
            current_tree.list_changed_anchors(&earlier_tree, &files, &mut self.outlines);
        changes.truncate(MAX_FIX_ANCHORS);
        self.change_cache.push((earlier_tree, changes.clone()));
        Ok(changes)
    }

    /// Creates an anchor for `diagnosis`, and lists the changes since the failure's previous
    /// occurrence.
    pub fn build_occurrence(
        &mut self,
        store: &Store,
        diagnosis: &ParsedFailure,
    ) -> Result<FailureOccurrence> {
        let id = compute_failure_id(diagnosis);
        let existing = store.get_record::<Failure>(id)?;
        let earlier_tree = WorkingTreeSnapshot::load_from_attachment(store, id)?;
        let current_tree = self.get_current_tree()?.clone();
        let current_tree =
            current_tree.with_symbol_hashes(&mut self.outlines, earlier_tree.as_ref());
        let is_tree_unchanged =
            earlier_tree.as_ref() == Some(&current_tree) && current_tree.commit.is_some();
        self.current_tree = Some(current_tree);

        let was_open = existing.as_ref().is_some_and(|failure| failure.status.is_open());
        let changes = if was_open { self.list_changes_since(earlier_tree)? } else { Vec::new() };
        let anchors = match existing {
            Some(failure) if is_tree_unchanged => failure.record.anchors,
            _ => Vec::from_iter(self.create_failure_anchor(diagnosis)),
        };
        Ok(FailureOccurrence {
            id,
            diagnosis: diagnosis.clone(),
            anchors,
            attempted_changes: changes.iter().map(Anchor::to_string).collect(),
        })
    }

    fn create_failure_anchor(&mut self, diagnosis: &ParsedFailure) -> Option<Anchor> {
        let outline = self.outlines.load_outline(RepoPath::new(diagnosis.path.as_deref()?))?;
        Some(outline.create_anchor_at_line(diagnosis.line))
    }

    /// Returns `failure` with status `Resolved`, and with `fix` set to the changes since the last
    /// occurrence.
    pub fn resolve_failure(
        &mut self,
        store: &Store,
        failure_id: RecordId,
        mut failure: Failure,
    ) -> Result<Failure> {
        let earlier_tree = WorkingTreeSnapshot::load_from_attachment(store, failure_id)?;
        let has_commit = earlier_tree.as_ref().is_some_and(|tree| tree.commit.is_some());
        let changes = self.list_changes_since(earlier_tree)?;

        // The anchors date from the last occurrence, so they are still valid in unchanged files.
        let are_changes_complete = has_commit && changes.len() < MAX_FIX_ANCHORS;
        for anchor in &mut failure.anchors {
            if !are_changes_complete || changes.iter().any(|change| change.path == anchor.path) {
                *anchor = self.outlines.refresh_anchor(anchor);
            }
        }
        // A passing run without code changes keeps the previous `fix`.
        if !changes.is_empty() {
            failure.fix = changes;
        }
        // An attempt that changed only code in `fix` is removed, because the successful fix changed
        // the same code.
        let fix_targets: Vec<_> = failure.fix.iter().map(Anchor::to_string).collect();
        failure
            .attempts
            .retain(|attempt| !attempt.iter().all(|target| fix_targets.contains(target)));

        failure.status = FailureStatus::Resolved;
        failure.resolution = None;
        Ok(failure)
    }
}
