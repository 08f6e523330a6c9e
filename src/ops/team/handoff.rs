//! `handoff`: transfers a task, with its work state, to an agent or to any agent with a role.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ChangeResponse, ListResponse, run_write_transaction};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{RecordView, RecordViewBuilder, list_open_notes};
use crate::ops::{Context, Operation};
use crate::session::handoff::TaskCheckout;
use crate::session::{SessionResolver, WriteOptions};
use crate::store::records::{FailureStatus, Handoff, Task};
use crate::store::{RecordFilter, RecordKind, Store, require_text, validate_text};
use crate::task::{
    BranchTracker, HandoffAnswer, HandoffView, MAX_LISTED_RECORDS, RecordChangeKind, TaskView,
    TaskViewBuilder, check_recipient_exists, find_handoff, list_overlap_warnings, parse_name,
};

/// Offers a task to an agent or a role. Its owner keeps it until the handoff is accepted.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct CreateHandoff {
    /// The message to the recipient.
    pub summary: String,
    /// The recipient agent.
    pub to: Option<String>,
    /// The recipient role.
    pub role: Option<String>,
    /// Override permission checks; this is logged.
    #[serde(default)]
    pub force: bool,
    /// The task to offer, and whether this is a dry run.
    #[serde(flatten)]
    pub options: WriteOptions,
}

impl Operation for CreateHandoff {
    type Response = ChangeResponse<HandoffView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        if self.to.is_some() == self.role.is_some() {
            let message = "a handoff needs either an agent or a role as its recipient";
            return Err(Error::new(ErrorKind::Usage, message, "pass one of --to and --role"));
        }
        let summary = require_text("summary", &self.summary)?;
        let recipient = self.to.map(|name| parse_name("recipient", &name)).transpose()?;
        let role = self.role.map(|name| parse_name("role", &name)).transpose()?;
        let checkout = TaskCheckout::capture_checkout(
            &SessionResolver::new(context),
            self.options.task.as_deref(),
        )?;

        run_write_transaction(context, self.options.dry_run, |writer, _| {
            let notes = list_open_notes(writer, Some(checkout.task_id))?;
            let handoff = Handoff {
                to: recipient.map(|name| writer.resolve_agent_name(&name)).transpose()?,
                role,
                summary,
                branch: checkout.branch,
                commit: checkout.commit,
                changed: checkout.changed_paths,
                notes: notes.iter().map(|note| note.id).collect(),
                ..Handoff::default()
            };
            let handoff_id = writer.create_handoff(checkout.task_id, handoff, self.force)?;
            let handoff = writer.require_record::<Handoff>(handoff_id)?;
            Ok(ChangeResponse::new(RecordChangeKind::Offered, HandoffView::new(writer, &handoff))
                .with_warnings(checkout.warning)
                .with_warnings(check_recipient_exists(writer, &handoff)?))
        })
    }
}

/// Accepts, rejects or cancels a handoff. Accepting transfers its task to the caller.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct AnswerHandoff {
    /// The handoff's id.
    pub id: String,
    /// The recipient accepts or rejects; the sender cancels.
    pub answer: HandoffAnswer,
    /// The reason.
    pub why: Option<String>,
    /// Write nothing.
    #[serde(default)]
    pub dry_run: bool,
}

impl Operation for AnswerHandoff {
    type Response = ChangeResponse<HandoffView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let reason = validate_text("reason", self.why.as_deref().unwrap_or(""))?;
        let change_kind = match self.answer {
            HandoffAnswer::Accept => RecordChangeKind::Accepted,
            HandoffAnswer::Reject => RecordChangeKind::Rejected,
            HandoffAnswer::Cancel => RecordChangeKind::Cancelled,
        };

        let mut accepted_task = None;
        let mut response = run_write_transaction(context, self.dry_run, |writer, _| {
            let handoff_id = find_handoff(writer, &self.id)?;
            writer.answer_handoff(handoff_id, self.answer, &reason)?;
            let handoff = writer.require_record::<Handoff>(handoff_id)?;
            if self.answer == HandoffAnswer::Accept {
                accepted_task = writer.get_optional_record::<Task>(handoff.task)?;
            }
            Ok(ChangeResponse::new(change_kind, HandoffView::new(writer, &handoff)))
        })?;

        if let Some(task) = accepted_task {
            response.warnings.extend(list_overlap_warnings(context, &task));
        }
        Ok(response)
    }
}

/// Lists the pending handoffs, newest first.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListHandoffs {
    /// Only handoffs to this agent or to one of its roles.
    pub to: Option<String>,
    /// Include finished ones, with no limit.
    pub all: bool,
}

impl Operation for ListHandoffs {
    type Response = ListResponse<HandoffView>;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let store = Store::open_or_empty(&context.workspace)?;
        let recipient = self.to.map(|name| store.load_agent_profile(&name)).transpose()?;
        let handoffs = if self.all {
            store.list_records::<Handoff>(&RecordFilter::all())?
        } else {
            store.list_pending_handoffs(None)?
        };

        let mut response = ListResponse { items: Vec::new(), omitted: 0 };
        for handoff in handoffs {
            if let Some(recipient) = &recipient
                && !store.is_recipient(recipient, &handoff)?
            {
                continue;
            }
            if self.all || response.items.len() < MAX_LISTED_RECORDS as usize {
                response.items.push(HandoffView::new(&store, &handoff));
            } else {
                response.omitted += 1;
            }
        }
        Ok(response)
    }
}

/// Shows a handoff with its work state.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct ShowHandoff {
    /// The handoff's id.
    pub id: String,
}

/// The response to [`ShowHandoff`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ShowHandoffResponse {
    /// The handoff, with its complete summary.
    #[serde(flatten)]
    pub handoff: HandoffView,
    /// The current state of the offered task.
    pub current: Option<TaskView>,
    /// The current branch when the handoff was created.
    pub branch: Option<String>,
    /// The `HEAD` commit when the handoff was created.
    pub commit: Option<String>,
    /// The paths of the changed files when the handoff was created.
    pub changed: Vec<String>,
    /// The notes that were open when the handoff was created.
    pub notes: Vec<RecordView>,
    /// The task's open failures.
    pub failures: Vec<RecordView>,
    /// The agent that accepted, rejected or cancelled the handoff.
    pub answered_by: Option<String>,
    /// The reason given for accepting, rejecting or cancelling the handoff.
    pub reason: String,
}

impl Operation for ShowHandoff {
    type Response = ShowHandoffResponse;

    fn run(self, context: &Context) -> Result<Self::Response> {
        let store = Store::open_or_empty(&context.workspace)?;
        let stored = store.require_record::<Handoff>(find_handoff(&store, &self.id)?)?;
        let view = HandoffView::new(&store, &stored);
        let handoff = stored.record;

        let branches = BranchTracker::new(&context.workspace);
        let tasks = TaskViewBuilder::new(&store, &branches, context.now);
        let records =
            RecordViewBuilder { store: &store, branches: &branches, anchor_resolver: None };
        let mut notes = Vec::new();
        for note_id in handoff.notes {
            if let Some(note) = store.get_any_record(note_id)? {
                notes.push(records.build_full_view(&note)?);
            }
        }
        let mut failures = Vec::new();
        if let Some(task_id) = handoff.task {
            let filter = RecordFilter::newest(MAX_LISTED_RECORDS)
                .with_task(task_id)
                .with_statuses(&FailureStatus::OPEN);
            failures =
                records.build_summaries(&store.list_any_records(RecordKind::Failure, &filter)?)?;
        }

        Ok(ShowHandoffResponse {
            handoff: HandoffView { summary: handoff.summary, ..view },
            current: tasks.load_truncated_views(handoff.task)?.pop(),
            branch: handoff.branch,
            commit: handoff.commit,
            changed: handoff.changed,
            notes,
            failures,
            answered_by: handoff.answered_by,
            reason: handoff.reason,
        })
    }
}
