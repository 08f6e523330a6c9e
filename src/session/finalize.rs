//! Finalizes a session: stores the changes and the audit, creates a strategy on success, and
//! updates the task and its notes.

use serde::Serialize;

use super::activity::SessionActivity;
use super::resolver::{SessionResolver, WriteOptions};
use super::session_view::format_run;
use super::warning::SessionWarning;
use crate::error::{Error, ErrorKind, Result};
use crate::index::FileRole;
use crate::memory::{OutlineCache, WorkingTreeSnapshot, list_open_notes};
use crate::redact::redact_secrets;
use crate::store::records::{
    Anchor, AnyRecord, AuditClause, AuditFinding, AuditVerdict, Note, NoteKind, NoteStatus,
    Session, SessionOutcome, SessionStatus, Strategy, StrategyStatus, Task, TaskStatus,
    is_same_name,
};
use crate::store::{ActivityLogEntry, AttachmentKind, RecordFilter, RecordId, Store, StoreWriter};
use crate::task::{TaskView, TaskViewBuilder};

const MAX_STORED_COMMANDS: usize = 30;
const MAX_STRATEGY_ANCHORS: usize = 30;
/// The number of recent sessions of a task whose changes a strategy includes.
const MAX_STRATEGY_SESSIONS: u32 = 20;
/// The number of finalized sessions that are searched for the caller's most recent session.
const MAX_FINALIZED_SESSIONS: u32 = 32;

/// The validated report that the caller submits to finalize a session.
pub struct SessionReport {
    pub outcome: SessionOutcome,
    pub summary: String,
    pub next_steps: Vec<String>,
}

/// The records that were created and updated by finalizing a session.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct FinalizeResponse {
    /// The id of the session.
    pub id: String,
    /// The outcome of the session.
    pub status: SessionOutcome,
    /// The id of the session's task.
    pub task: Option<String>,
    /// Whether the task is now completed.
    pub completed: bool,
    /// The reason why a success without next steps did not complete the task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held: Option<String>,
    /// The tasks that the completion unblocked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub readied: Vec<TaskView>,
    /// The id of the strategy that a success created.
    pub strategy: Option<String>,
    /// Whether a check passed on the final code, and no failure of the session is open.
    pub verified: bool,
    /// The changed symbols and files.
    pub changed: Vec<String>,
    /// The commands that ran, each with its exit code.
    pub commands: Vec<String>,
    /// The result of each clause of the contract.
    pub audit: Vec<AuditFinding>,
    /// The reasons why `changed` may be incomplete.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<SessionWarning>,
    /// Whether the write was rolled back.
    pub dry_run: bool,
}

/// The effect of finalizing a session on its task.
#[derive(Default)]
struct TaskCompletion {
    is_completed: bool,
    rejection_reason: Option<String>,
    unblocked_tasks: Vec<TaskView>,
}

/// Finalizes the current session with `report`. If no session is open, a session is created first.
pub fn finalize_session(
    resolver: &SessionResolver,
    report: SessionReport,
    options: &WriteOptions,
) -> Result<FinalizeResponse> {
    let _span = tracing::info_span!("finalize_session").entered();
    let workspace = &resolver.context.workspace;
    let task_query = options.task.as_deref();

    // Git and the parser run before the store is locked.
    let store = resolver.open_store(options.to_store_options())?;
    let scope = resolver.resolve_scope(&store, task_query)?;
    let final_tree = WorkingTreeSnapshot::from_workspace(workspace)?;
    let mut outlines = OutlineCache::new(workspace);
    let activity =
        SessionActivity::collect_from_store(&store, workspace, &scope, &final_tree, &mut outlines)?;
    let contract = scope.session.and_then(|session| session.record.contract).unwrap_or_default();
    let audit =
        contract.audit_clauses(&activity.activity_log, &activity.changed, &activity.verification);
    let runs = list_recent_runs(&activity.activity_log);
    let is_success = report.outcome == SessionOutcome::Success;
    let mut strategy = None;
    if is_success {
        strategy = Some(build_strategy(&store, scope.task, &activity, &mut outlines)?);
    }

    resolver.write_transaction(&store, |writer| {
        // A concurrent process may have finalized the session since the scope was resolved.
        let scope = resolver.resolve_scope(writer, task_query)?;
        if let (None, None, Some(task_id)) = (&scope.session, task_query, scope.task) {
            validate_inferred_task(resolver, writer, task_id, &report.summary)?;
        }
        let session_id = resolver.enter_session(writer, &scope)?;

        let mut strategy_id = None;
        if let Some(mut strategy) = strategy {
            strategy.session = Some(session_id);
            strategy.summary.clone_from(&report.summary);
            strategy_id = Some(writer.create_record(&strategy)?);
        }
        let completion = match scope.task {
            Some(task_id) if is_success && report.next_steps.is_empty() => {
                complete_task(resolver, writer, task_id)?
            }
            _ => TaskCompletion::default(),
        };
        close_obsolete_notes(writer, scope.task, &report, &audit, completion.is_completed)?;
        create_task_notes(writer, scope.task, &report.next_steps, &audit)?;

        writer.update_record(session_id, |session: &mut Session| {
            session.task = scope.task;
            session.status = SessionStatus::Finalized;
            session.outcome = Some(report.outcome);
            session.summary = report.summary;
            session.changed.clone_from(&activity.changed);
            session.commands.clone_from(&runs);
            session.audit.clone_from(&audit);
        })?;
        writer.unbind_session(session_id)?;
        writer.attach_value(session_id, AttachmentKind::WorkingTreeSnapshot, &final_tree)?;

        Ok(FinalizeResponse {
            id: writer.abbreviate_id(session_id),
            status: report.outcome,
            task: scope.task.map(|task_id| writer.abbreviate_id(task_id)),
            completed: completion.is_completed,
            held: completion.rejection_reason,
            readied: completion.unblocked_tasks,
            strategy: strategy_id.map(|strategy_id| writer.abbreviate_id(strategy_id)),
            verified: activity.verification.is_ok(),
            changed: activity.changed.iter().map(Anchor::to_string).collect(),
            commands: runs.iter().map(|(command, code)| format_run(command, *code)).collect(),
            audit,
            warnings: Vec::from_iter(activity.warning),
            dry_run: options.dry_run,
        })
    })
}

/// Returns the last commands in `activity_log` with their exit codes, oldest first.
fn list_recent_runs(activity_log: &[ActivityLogEntry]) -> Vec<(String, i32)> {
    let mut runs: Vec<_> = activity_log
        .iter()
        .filter_map(|activity| Some((activity.subject.clone(), activity.exit_code?)))
        .collect();
    runs.drain(..runs.len().saturating_sub(MAX_STORED_COMMANDS));
    runs
}

/// Returns `ErrorKind::Conflict` unless `task_id`, which was inferred without an open session, is
/// the caller's task and `summary` is new. This check prevents a repeated `finalize` from applying
/// to the next task.
fn validate_inferred_task(
    resolver: &SessionResolver,
    store: &Store,
    task_id: RecordId,
    summary: &str,
) -> Result<()> {
    let task = store.require_record::<Task>(task_id)?;
    let is_claimed_by_caller = task.is_claimed && !resolver.is_claimed_by_other_agent(&task);
    let filter =
        RecordFilter::newest(MAX_FINALIZED_SESSIONS).with_statuses(&[SessionStatus::Finalized]);
    let sessions = store.list_records::<Session>(&filter)?;
    let previous = sessions
        .iter()
        .find(|session| is_same_name(&session.meta.last_author.agent, &resolver.agent));
    let is_repeated = previous.is_some_and(|session| session.summary == redact_secrets(summary));
    if (is_claimed_by_caller || task.worktree.is_some()) && !is_repeated {
        return Ok(());
    }

    let mut message = "no open session in this worktree".to_owned();
    if let Some(session) = previous {
        message += &format!(": session {} is already finalized", store.abbreviate_id(session.id));
    }
    let hint = format!("to finalize {0}, pass --task {0}", store.abbreviate_id(task_id));
    Err(Error::new(ErrorKind::Conflict, message, hint))
}

/// Completes `task_id` if the caller has permission, and lists the tasks that the completion
/// unblocks.
fn complete_task(
    resolver: &SessionResolver,
    writer: &mut StoreWriter,
    task_id: RecordId,
) -> Result<TaskCompletion> {
    if let Some(reason) = try_complete_task(writer, task_id)? {
        return Ok(TaskCompletion { rejection_reason: Some(reason), ..TaskCompletion::default() });
    }
    let task_views = TaskViewBuilder::new(writer, &resolver.branches, resolver.context.now);
    let unblocked_tasks = task_views.list_unblocked_tasks(task_id)?;
    Ok(TaskCompletion { is_completed: true, rejection_reason: None, unblocked_tasks })
}

/// Sets the status of `task_id` to `Completed`, or returns the reason why this session cannot
/// complete the task.
fn try_complete_task(writer: &mut StoreWriter, task_id: RecordId) -> Result<Option<String>> {
    let task = writer.require_record::<Task>(task_id)?;
    if let Some(handoff) = writer.list_pending_handoffs(Some(task_id))?.first() {
        return Ok(Some(format!("handoff {} is pending", writer.abbreviate_id(handoff.id))));
    }
    let permission = match task.status {
        TaskStatus::Completed => return Ok(None),
        TaskStatus::Review => {
            return Ok(Some("it is in review; run `taskpack task complete`".to_owned()));
        }
        // Any agent may complete a task that its owner only resumed, and did not claim.
        _ if task.owner.is_some() && !task.is_claimed => Ok(()),
        _ => writer.ensure_can_manage(&task),
    };
    match permission.and_then(|()| writer.set_task_status(task_id, TaskStatus::Completed, false)) {
        Ok(()) => Ok(None),
        Err(error) if error.kind == ErrorKind::Conflict => Ok(Some(error.message)),
        Err(error) => Err(error),
    }
}

/// Builds a strategy from the changes in `activity` and in the earlier sessions of `task_id`.
fn build_strategy(
    store: &Store,
    task_id: Option<RecordId>,
    activity: &SessionActivity,
    outlines: &mut OutlineCache,
) -> Result<Strategy> {
    let mut anchors = activity.changed.clone();
    let mut goal = String::new();
    if let Some(task_id) = task_id {
        goal = store.require_record::<Task>(task_id)?.record.title;
        let filter = RecordFilter::newest(MAX_STRATEGY_SESSIONS).with_task(task_id);
        let sessions = store.list_records::<Session>(&filter)?;
        let earlier_changes = sessions.iter().flat_map(|session| &session.changed);
        for earlier in earlier_changes.take(MAX_STRATEGY_ANCHORS) {
            let is_listed = anchors
                .iter()
                .any(|anchor| anchor.path == earlier.path && anchor.symbol == earlier.symbol);
            if !is_listed {
                anchors.push(outlines.refresh_anchor(earlier));
            }
        }
    }
    // Source files sort first, so that truncation removes tests and documents.
    anchors.sort_by_key(|anchor| FileRole::from_path(&anchor.path) != FileRole::Source);
    anchors.truncate(MAX_STRATEGY_ANCHORS);

    let status = match activity.verification {
        Ok(_) => StrategyStatus::Verified,
        Err(_) => StrategyStatus::Unverified,
    };
    Ok(Strategy {
        task: task_id,
        goal,
        status,
        proof: activity.verification.clone().ok(),
        anchors,
        cleared: activity.resolved_failures.clone(),
        ..Strategy::default()
    })
}

/// Closes the open notes of `task_id` that are made obsolete by `report`, `audit` or the task's
/// completion.
fn close_obsolete_notes(
    writer: &mut StoreWriter,
    task_id: Option<RecordId>,
    report: &SessionReport,
    audit: &[AuditFinding],
    is_completed: bool,
) -> Result<()> {
    let has_validation_verdict = audit.iter().any(|finding| {
        finding.clause == AuditClause::Validation && finding.verdict != AuditVerdict::Unknown
    });
    for stored in list_open_notes(writer, task_id)? {
        let AnyRecord::Note(note) = &stored.record else { continue };
        let is_obsolete = match note.kind {
            NoteKind::Todo if note.is_gap => has_validation_verdict,
            NoteKind::Next => is_completed || !report.next_steps.is_empty(),
            NoteKind::Blocker => is_completed,
            _ => note.is_gap,
        };
        if is_obsolete {
            writer.update_record(stored.id, |note: &mut Note| note.status = NoteStatus::Closed)?;
        }
    }
    Ok(())
}

/// Creates a note on `task_id` for each gap in `audit` and for each of `next_steps`.
fn create_task_notes(
    writer: &mut StoreWriter,
    task_id: Option<RecordId>,
    next_steps: &[String],
    audit: &[AuditFinding],
) -> Result<()> {
    for gap in audit.iter().filter(|finding| finding.verdict == AuditVerdict::Gap) {
        let kind = match gap.clause {
            AuditClause::Validation => NoteKind::Todo,
            AuditClause::Scope => NoteKind::Risk,
            AuditClause::FirstAction | AuditClause::Fit => NoteKind::Info,
        };
        let text = gap.detail.clone();
        writer.create_record(&Note {
            task: task_id,
            kind,
            text,
            is_gap: true,
            ..Note::default()
        })?;
    }
    // Notes are listed newest first, so the first step is created last.
    for text in next_steps.iter().rev().cloned() {
        writer.create_record(&Note {
            task: task_id,
            kind: NoteKind::Next,
            text,
            ..Note::default()
        })?;
    }
    Ok(())
}
