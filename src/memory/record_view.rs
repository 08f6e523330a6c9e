//! Converts a stored record of any kind into a `RecordView` for responses.

use std::fmt::{self, Display};

use serde::Serialize;

use super::anchor_resolver::{AnchorResolver, Freshness};
use crate::context::Context;
use crate::error::Result;
use crate::store::records::{
    Anchor, AnyRecord, DecisionStatus, Failure, FailureStatus, HandoffStatus, NoteStatus,
    SessionStatus, StrategyStatus, TaskStatus,
};
use crate::store::{RecordKind, Store, Stored};
use crate::task::BranchTracker;
use crate::text::summary::{MAX_SUMMARY_CHARS, truncate_list, truncate_summary};

const MAX_SUMMARY_LIST_LENGTH: usize = 4;
const MAX_TARGETS_PER_ATTEMPT: usize = 3;

/// The status of a record of any kind. Serializes as the wrapped status value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is named after its record kind")]
pub enum RecordStatus {
    Task(TaskStatus),
    Note(NoteStatus),
    Session(SessionStatus),
    Decision(DecisionStatus),
    Failure(FailureStatus),
    Strategy(StrategyStatus),
    Handoff(HandoffStatus),
}

impl RecordStatus {
    /// Returns the stored status of `record`, or `None` if its kind has no status.
    fn from_record(record: &AnyRecord) -> Option<Self> {
        match record {
            AnyRecord::Task(task) => Some(Self::Task(task.status)),
            AnyRecord::Note(note) => Some(Self::Note(note.status)),
            AnyRecord::Session(session) => Some(Self::Session(session.status)),
            AnyRecord::Decision(decision) => Some(Self::Decision(decision.status)),
            AnyRecord::Failure(failure) => Some(Self::Failure(failure.status)),
            AnyRecord::Strategy(strategy) => Some(Self::Strategy(strategy.status)),
            AnyRecord::Handoff(handoff) => Some(Self::Handoff(handoff.status)),
            AnyRecord::Checkpoint(_) | AnyRecord::Agent(_) | AnyRecord::Team(_) => None,
        }
    }
}

impl Display for RecordStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The representation of a record of any kind in a response.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RecordView {
    /// The abbreviated id.
    pub id: String,
    /// The kind of record.
    pub kind: RecordKind,
    /// The record's status, or `None` if the record kind has no status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<RecordStatus>,
    /// The state of the anchored code. `None` if the operation did not read the index.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub freshness: Option<Freshness>,
    /// The main text, such as the title of a task or the message of a failure.
    pub text: String,
    /// The reason for a decision, or for the manual resolution of a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// The current targets of the anchored code.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub about: Vec<String>,
    /// The code whose change last resolved a failure.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fix: Vec<String>,
    /// The changes that did not resolve a failure, newest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tried: Vec<String>,
    /// The command that reproduces a failure or verified a strategy. `None` unless the command has
    /// run on this machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The number of runs that reported a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub occurrences: Option<u32>,
    /// The branch on which the record was written, if that branch is not merged into `HEAD`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The agent and the clone that wrote an imported record. `None` for a local record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
}

impl RecordView {
    /// Creates a view from `id`, `kind` and `text`, with every optional field empty.
    pub(super) fn new(id: String, kind: RecordKind, text: String) -> Self {
        Self {
            id,
            kind,
            status: None,
            freshness: None,
            text,
            why: None,
            about: Vec::new(),
            fix: Vec::new(),
            tried: Vec::new(),
            command: None,
            occurrences: None,
            branch: None,
            origin: None,
        }
    }

    fn add_failure_details(&mut self, failure: &Failure) {
        // `AnyRecord::iter_anchors` yields the anchors of the fix first.
        self.fix = self.about.drain(..failure.fix.len()).collect();
        for attempt in failure.attempts.iter().rev() {
            self.tried.push(truncate_list(attempt, MAX_TARGETS_PER_ATTEMPT).join(" + "));
        }
        self.why.clone_from(&failure.resolution);
        self.command = Some(failure.command.clone());
        self.occurrences = Some(failure.occurrences.values().copied().fold(0, u32::saturating_add));
    }

    /// Truncates the text and list fields. A long `command` is removed, because a truncated command
    /// cannot be run.
    fn into_summary(mut self) -> Self {
        self.command.take_if(|command| command.len() > MAX_SUMMARY_CHARS);
        for list in [&mut self.about, &mut self.fix, &mut self.tried] {
            *list = truncate_list(list, MAX_SUMMARY_LIST_LENGTH);
        }
        self.text = truncate_summary(&self.text);
        self.why = self.why.as_deref().map(truncate_summary);
        self
    }
}

/// A truncated list of records.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct RecordList {
    /// The first records of the list.
    pub items: Vec<RecordView>,
    /// The number of omitted records. The count is capped by the limit of the query.
    pub omitted: usize,
}

/// Converts stored records into [`RecordView`]s.
pub struct RecordViewBuilder<'a> {
    pub store: &'a Store,
    pub branches: &'a BranchTracker<'a>,
    /// The resolver that locates anchors. If `None`, views have no freshness and contain the stored
    /// targets.
    pub anchor_resolver: Option<&'a AnchorResolver<'a>>,
}

impl RecordViewBuilder<'_> {
    /// Builds the view of `stored` without truncation.
    pub fn build_full_view(&self, stored: &Stored<AnyRecord>) -> Result<RecordView> {
        let id = self.store.abbreviate_id(stored.id);
        let mut view = RecordView::new(id, stored.id.kind, stored.format_headline());
        view.status = RecordStatus::from_record(stored);
        view.branch = self.branches.find_unmerged_branch(&stored.meta);
        if let Some(clone) = stored.meta.format_origin() {
            view.origin = Some(format!("{} in {clone}", stored.meta.agent));
        }
        if let Some(anchor_resolver) = self.anchor_resolver {
            let location = anchor_resolver.locate_record(stored);
            view.freshness = Some(location.freshness);
            view.about = location.targets;
        } else {
            view.about = stored.iter_anchors().map(Anchor::to_string).collect();
        }

        match &stored.record {
            AnyRecord::Decision(decision) if !decision.why.is_empty() => {
                view.why = Some(decision.why.clone());
            }
            AnyRecord::Strategy(strategy) => view.command.clone_from(&strategy.proof),
            AnyRecord::Failure(failure) => view.add_failure_details(failure),
            AnyRecord::Task(task) => {
                let status = self.store.compute_effective_status(stored.id, task)?;
                view.status = Some(RecordStatus::Task(status));
                let other_checkout = self.branches.find_other_checkout(&stored.meta);
                view.branch = other_checkout.filter(|_| task.status.is_started());
            }
            _ => {}
        }

        // An imported command is untrusted, so the view omits the command until it has run locally.
        if let Some(command) = &view.command
            && !self.store.has_run_command(command)?
        {
            view.command = None;
        }
        Ok(view)
    }

    /// Builds a size-limited view of `stored`.
    pub fn build_summary(&self, stored: &Stored<AnyRecord>) -> Result<RecordView> {
        Ok(self.build_full_view(stored)?.into_summary())
    }

    /// Builds a view of bounded size for each of `records`.
    pub fn build_summaries(&self, records: &[Stored<AnyRecord>]) -> Result<Vec<RecordView>> {
        records.iter().map(|stored| self.build_summary(stored)).collect()
    }

    /// Builds summaries for the first `limit` entries of `records`, and counts the rest as omitted.
    pub fn build_list(&self, records: &[Stored<AnyRecord>], limit: usize) -> Result<RecordList> {
        let (listed, omitted) = records.split_at(limit.min(records.len()));
        Ok(RecordList { items: self.build_summaries(listed)?, omitted: omitted.len() })
    }
}

/// Selects whether the texts and lists of a [`RecordView`] are truncated.
#[derive(Clone, Copy)]
pub enum ViewDetail {
    Summary,
    Full,
}

/// Builds a view of each entry in `records`, with `freshness` set. The index is refreshed only if a
/// record has an anchor.
pub fn build_views_with_freshness(
    context: &Context,
    store: &Store,
    records: &[Stored<AnyRecord>],
    detail: ViewDetail,
) -> Result<Vec<RecordView>> {
    let has_anchors = records.iter().any(|stored| stored.iter_anchors().next().is_some());
    let snapshot = if has_anchors { Some(context.refresh_index()?) } else { None };
    let anchor_resolver = snapshot.as_ref().map(AnchorResolver::new);
    let branches = BranchTracker::new(&context.workspace);
    let builder =
        RecordViewBuilder { store, branches: &branches, anchor_resolver: anchor_resolver.as_ref() };

    let mut views = Vec::new();
    for stored in records {
        let mut view = match detail {
            ViewDetail::Summary => builder.build_summary(stored)?,
            ViewDetail::Full => builder.build_full_view(stored)?,
        };
        view.freshness.get_or_insert(Freshness::Fresh);
        views.push(view);
    }
    Ok(views)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn record_status_formats_as_wrapped_status() {
        let status = RecordStatus::Task(TaskStatus::InProgress);
        assert_eq!(status.to_string(), "in_progress");
        assert_eq!(serde_json::json!(status), "in_progress");
    }

    #[test]
    fn summary_removes_long_command_instead_of_truncating_it() {
        let mut view = RecordView::new(String::new(), RecordKind::Failure, String::new());
        view.command = Some("x".repeat(MAX_SUMMARY_CHARS + 1));
        assert_eq!(view.into_summary().command, None);
    }
}
