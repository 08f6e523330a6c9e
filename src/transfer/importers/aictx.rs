//! Imports the `.aictx/` directory of aictx.

use std::collections::BTreeMap;
use std::path::Path;

use super::json_rows::{JsonDirectory, JsonRow};
use super::{ImportLog, join_non_empty_parts};
use crate::error::Result;
use crate::failures::{CheckTool, OutputParser, ParsedFailure};
use crate::redact::redact_secrets;
use crate::store::records::{
    Decision, Failure, FailureStatus, NoteKind, NoteStatus, Session, SessionOutcome, SessionStatus,
    Strategy, StrategyStatus, Task, TaskStatus,
};
use crate::store::{RecordId, RecordKind};
use crate::transfer::disk::list_files;

const THREADS_DIRECTORY: &str = "tasks/threads";
/// The subdirectories that identify a directory as aictx data. One match is sufficient.
pub const MARKER_DIRECTORIES: [&str; 4] =
    [THREADS_DIRECTORY, "continuity", "failure_memory", "strategy_memory"];
/// Maps each list field of the latest handoff to the note kind of its imported items.
const HANDOFF_NOTE_FIELDS: [(&str, NoteKind); 3] =
    [("next_steps", NoteKind::Next), ("blocked", NoteKind::Blocker), ("risks", NoteKind::Risk)];

/// Adds the records in `directory` to `log`.
pub fn import_directory(log: &mut ImportLog, directory: &Path) -> Result<()> {
    let mut source = JsonDirectory::new(directory);
    let tasks = import_threads(log, &mut source, directory)?;
    for row in source.read_rows("continuity/handoffs.jsonl")? {
        import_session(log, &row, tasks.by_goal.get(row.get_str("reason")).copied())?;
    }
    // Only the latest handoff lists the work that is still open.
    for row in source.read_rows("continuity/handoff.json")? {
        log.set_author(None, row.get_timestamp("updated_at"));
        for (field, kind) in HANDOFF_NOTE_FIELDS {
            log.add_notes(tasks.active, kind, NoteStatus::Open, row.get_strings(field))?;
        }
    }
    for row in source.read_rows("continuity/decisions.jsonl")? {
        import_decision(log, &row)?;
    }
    for row in source.read_rows("strategy_memory/strategies.jsonl")? {
        import_strategy(log, &row, tasks.by_goal.get(row.get_str("task_text")).copied())?;
    }
    import_failures(log, &source.read_rows("failure_memory/failure_patterns.jsonl")?)?;
    log.record_unread_files(source);
    Ok(())
}

/// The ids of the tasks that were created from threads.
#[derive(Default)]
struct ImportedTasks {
    /// The task ids by goal, because other aictx rows reference a thread by its goal.
    by_goal: BTreeMap<String, RecordId>,
    active: Option<RecordId>,
}

fn import_threads(
    log: &mut ImportLog,
    source: &mut JsonDirectory,
    directory: &Path,
) -> Result<ImportedTasks> {
    let mut threads = Vec::new();
    for path in list_files(&directory.join(THREADS_DIRECTORY), "json")? {
        threads.extend(source.read_rows(path.strip_prefix(directory).unwrap_or(&path))?);
    }
    let active = source.read_rows("tasks/active.json")?.pop().unwrap_or_default();

    let mut tasks = ImportedTasks::default();
    for row in &threads {
        let thread_id = row.get_str("task_id");
        let goal = row.get_str("goal");
        if thread_id.starts_with("contract-carryover-") || goal.is_empty() {
            log.record_skipped("threads that aictx made itself");
            continue;
        }
        let task = import_thread(log, row)?;
        tasks.by_goal.insert(goal.to_owned(), task);
        if thread_id == active.get_str("active_task_id") {
            tasks.active.get_or_insert(task);
        }
    }
    Ok(tasks)
}

/// Imports the thread in `row` as a task with notes, and returns the id of the task.
fn import_thread(log: &mut ImportLog, row: &JsonRow) -> Result<RecordId> {
    log.set_author(None, row.get_timestamp("created_at"));
    let status = match row.get_str("status") {
        "resolved" => TaskStatus::Completed,
        "abandoned" => TaskStatus::Cancelled,
        // An aictx thread has no owner, so an unfinished thread is imported as a ready task.
        _ => TaskStatus::Ready,
    };
    let task = Task { title: row.get_str("goal").to_owned(), status, ..Task::default() };
    let task_id = log.add_record(row.get_str("task_id"), &task)?;

    let note_status = if status.is_unfinished() { NoteStatus::Open } else { NoteStatus::Closed };
    let mut add_notes = |kind, texts| log.add_notes(Some(task_id), kind, note_status, texts);
    add_notes(NoteKind::Hypothesis, vec![row.get_str("current_hypothesis").to_owned()])?;
    add_notes(NoteKind::Hypothesis, row.get_strings("unverified"))?;
    add_notes(NoteKind::Next, vec![row.get_str("next_action").to_owned()])?;
    // Risks with this prefix duplicate the failure rows.
    let mut risks = row.get_strings("risks");
    risks.retain(|risk| !risk.starts_with("Observed error:"));
    add_notes(NoteKind::Risk, risks)?;
    add_notes(NoteKind::Risk, row.get_strings("uncertainties"))?;
    add_notes(NoteKind::Done, row.get_strings("verified"))?;

    // A dead-end note remains relevant after its task has finished.
    let refuted_hypotheses = row.get_rows("discarded_hypotheses").into_iter().map(|refuted| {
        join_non_empty_parts(&[refuted.get_str("hypothesis"), refuted.get_str("reason")], ": ")
    });
    let dead_ends = refuted_hypotheses.chain(row.get_strings("discarded_paths"));
    log.add_notes(Some(task_id), NoteKind::DeadEnd, NoteStatus::Open, dead_ends)?;
    Ok(task_id)
}

/// Imports the handoff in `row` as a finalized session, because an aictx handoff has no recipient.
fn import_session(log: &mut ImportLog, row: &JsonRow, task: Option<RecordId>) -> Result<()> {
    log.set_author(row.get_non_empty_field("agent_id"), row.get_timestamp("timestamp"));
    let outcome = match row.get_str("status") {
        "resolved" => SessionOutcome::Success,
        "failed" => SessionOutcome::Failure,
        _ => SessionOutcome::Partial,
    };
    let session = Session {
        task,
        status: SessionStatus::Finalized,
        outcome: Some(outcome),
        summary: row.get_str("summary").to_owned(),
        ..Session::default()
    };
    log.add_record(&format!("{}\0{}", row.get_str("timestamp"), session.summary), &session)?;
    Ok(())
}

fn import_decision(log: &mut ImportLog, row: &JsonRow) -> Result<()> {
    log.set_author(None, row.get_timestamp("timestamp"));
    let constraints = row.format_labeled_list("constraints");
    let risks = row.format_labeled_list("risks");
    let decision = Decision {
        text: row.get_str("decision").to_owned(),
        why: join_non_empty_parts(&[row.get_str("rationale"), &constraints, &risks], "; "),
        alternatives: row.get_strings("alternatives"),
        anchors: log.create_anchors(&row.get_strings("related_paths")),
        ..Decision::default()
    };
    log.add_record(&format!("{}\0{}", decision.text, decision.why), &decision)?;
    Ok(())
}

fn import_strategy(log: &mut ImportLog, row: &JsonRow, task: Option<RecordId>) -> Result<()> {
    if !row.is_field_true("success") {
        log.record_skipped("strategies that failed");
        return Ok(());
    }
    log.set_author(None, row.get_timestamp("timestamp"));
    let test_command = row.get_strings("tests_executed").pop();
    let strategy = Strategy {
        task,
        summary: row.get_str("task_text").to_owned(),
        status: if test_command.is_some() {
            StrategyStatus::Verified
        } else {
            StrategyStatus::Unverified
        },
        proof: test_command,
        anchors: log.create_anchors(&row.get_strings("files_edited")),
        ..Strategy::default()
    };
    log.add_record(&format!("{}\0{}", row.get_str("timestamp"), strategy.summary), &strategy)?;
    Ok(())
}

/// The rows that are occurrences of the same failure.
struct FailureRowGroup<'a> {
    first_failure: ParsedFailure,
    last_row: &'a JsonRow,
    occurrence_count: u32,
}

/// Imports `rows`, each of which is one failure occurrence. aictx assigns the same id to unrelated
/// failures, so the rows are grouped by taskpack's failure fingerprint.
fn import_failures(log: &mut ImportLog, rows: &[JsonRow]) -> Result<()> {
    let mut groups: BTreeMap<RecordId, FailureRowGroup> = BTreeMap::new();
    let mut first_id_by_message = BTreeMap::new();
    for row in rows {
        let failures = parse_failure_row(&log.workspace.root, row);
        if failures.is_empty() {
            log.record_skipped("failure rows that hold no error");
        }
        for failure in failures {
            let fingerprint_id =
                RecordId::from_key(RecordKind::Failure, &failure.compute_fingerprint());
            let message_key = (row.get_str("failed_command"), failure.message.clone());
            let first_id = *first_id_by_message.entry(message_key).or_insert(fingerprint_id);
            // An agent-written row repeats the message of a run but lacks the test name, so the row
            // is grouped with the first failure that has the same command and message.
            let id = if failure.tool == CheckTool::Other { first_id } else { fingerprint_id };

            let new_group =
                FailureRowGroup { first_failure: failure, last_row: row, occurrence_count: 0 };
            let group = groups.entry(id).or_insert(new_group);
            group.last_row = row;
            group.occurrence_count += 1;
        }
    }
    for (id, group) in groups {
        import_failure_group(log, id, group)?;
    }
    Ok(())
}

fn import_failure_group(log: &mut ImportLog, id: RecordId, group: FailureRowGroup) -> Result<()> {
    let row = group.last_row;
    log.set_author(None, row.get_timestamp("timestamp"));
    let mut failure = Failure::new(group.first_failure);
    failure.command = row.get_str("failed_command").to_owned();
    failure.occurrences.insert(log.writer.origin.clone(), group.occurrence_count);
    failure.anchors = log.create_anchors(&row.get_strings("files_involved"));
    if row.get_str("status") == "resolved" {
        let failed_attempts = row.get_strings("failed_attempts");
        failure.status = FailureStatus::Resolved;
        failure.resolution = row
            .get_non_empty_field("attempted_fix_summary")
            .filter(|fix| !failed_attempts.contains(fix));
    }
    log.add_record_with_id(id, &failure)
}

/// Parses the lines of command output in `row`, with paths relative to `root`.
fn parse_failure_row(root: &Path, row: &JsonRow) -> Vec<ParsedFailure> {
    let command = row.get_str("failed_command");
    let error_events = row.get_rows("error_events");
    let mut lines: Vec<&str> = error_events.iter().map(|event| event.get_str("message")).collect();
    if lines.is_empty() {
        let error_text = row.get_str("error_text");
        // If a session failed without an error, aictx stores its summary as the error text.
        if command.is_empty() && error_text == row.get_str("attempted_fix_summary") {
            return Vec::new();
        }
        lines.push(error_text);
    }

    let mut parser = OutputParser::new(root);
    parser.push_bytes(lines.join("\n").as_bytes());
    let mut failures = parser.into_report(&["sh", "-c", command].map(String::from), 1).failures;
    // pytest truncates the message in its summary line. The complete message is on an `E` line, but
    // aictx drops the section header that associates that line with its test.
    if let [failure] = failures.as_mut_slice()
        && let Some(full_message) =
            lines.iter().find_map(|line| line.strip_prefix("E ")).map(str::trim)
        && full_message.starts_with(failure.message.trim_end_matches("..."))
    {
        failure.message = redact_secrets(full_message).into_owned();
    }
    failures
}
