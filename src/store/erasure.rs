//! Erases a command line from the records that contain a copy of the command line.
//!
//! A payload is hashed and cannot be edited, so such a record is forgotten and created again under
//! the same id, without the command.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::event::{EventAction, EventPayload, hash_text, is_store_origin, to_json};
use super::query::RawRecord;
use super::writer::{EventProvenance, to_redacted_json};
use super::{AttachmentKind, EventAuthor, RecordFilter, RecordId, RecordKind, Store, StoreWriter};
use crate::error::Result;
use crate::text::print;

const PLACEHOLDER: &str = "[forgotten]";
/// The fields of failures and strategies whose value is a command line.
const COMMAND_FIELDS: [&str; 3] = ["command", "fixed_by", "proof"];

/// The result of [`StoreWriter::erase_commands`].
#[derive(Default)]
pub struct CommandErasure {
    /// The records that a command was erased from.
    pub rewritten: Vec<RecordId>,
    /// The failures and strategies that require one of the commands. A required command is not
    /// erased.
    pub dependents: BTreeSet<RecordId>,
}

impl Store {
    /// Returns every command line that the failure or strategy `id` has ever stored.
    pub fn list_commands(&self, id: RecordId) -> Result<BTreeSet<String>> {
        let patches = self.list_patches(id)?;
        Ok(patches.iter().flat_map(iter_commands).map(str::to_owned).collect())
    }

    /// Returns the merge patch of each event of `id` that still has a payload.
    fn list_patches(&self, id: RecordId) -> Result<Vec<Value>> {
        let sql = "SELECT body FROM events JOIN payloads USING (seq) WHERE record = ?";
        let bodies: Vec<String> = self.query_column(sql, [id])?;
        let payloads = bodies.iter().filter_map(|body| EventPayload::from_json(Some(body)));
        Ok(payloads.map(|payload| payload.patch).collect())
    }

    /// Returns the records that can store a command: failures, strategies, sessions and audit
    /// notes.
    fn list_records_with_commands(&self) -> Result<Vec<RawRecord>> {
        let sql = "SELECT id FROM records WHERE kind IN ('F', 'W', 'S') \
            OR kind = 'N' AND fields ->> 'is_gap' ORDER BY clock, id";
        let mut records = Vec::new();
        for id in self.query_column(sql, [])? {
            records.extend(self.get_raw_record(id)?);
        }
        Ok(records)
    }
}

impl StoreWriter<'_> {
    /// Erases `commands` from all records and local data, except for commands that a failure or
    /// strategy requires.
    pub fn erase_commands(&mut self, mut commands: BTreeSet<String>) -> Result<CommandErasure> {
        let mut erasure = CommandErasure::default();
        if commands.is_empty() {
            return Ok(erasure);
        }
        let records = self.list_records_with_commands()?;
        let mut required_commands = BTreeSet::new();
        for raw in &records {
            for command in iter_commands(&raw.record) {
                if commands.contains(command) {
                    required_commands.insert(command);
                    erasure.dependents.insert(raw.id);
                }
            }
        }
        commands.retain(|command| !required_commands.contains(command.as_str()));

        let mut affected = Vec::new();
        for raw in records {
            let mut patches = self.list_patches(raw.id)?;
            if patches.iter_mut().any(|patch| remove_commands(patch, &commands)) {
                affected.push(raw);
            }
        }
        erasure.rewritten = affected.iter().map(|raw| raw.id).collect();

        let latest_sessions = self.list_latest_sessions(&affected)?;
        for mut raw in affected {
            remove_commands(&mut raw.record, &commands);
            self.recreate_record(&raw)?;
        }
        // A rewritten session is now last in the log, and would incorrectly become the latest
        // session.
        for raw in latest_sessions {
            self.repeat_last_change(&raw)?;
            self.replay_record(raw.id)?;
        }
        for command in &commands {
            self.erase_local_command(command)?;
        }
        Ok(erasure)
    }

    /// Returns the latest session of each task that has a session in `records`, plus the latest
    /// session overall, oldest first.
    fn list_latest_sessions(&self, records: &[RawRecord]) -> Result<Vec<RawRecord>> {
        let mut tasks = BTreeSet::new();
        for raw in records.iter().filter(|raw| raw.id.kind == RecordKind::Session) {
            let task = raw.record["task"].as_str().and_then(|task| task.parse::<RecordId>().ok());
            tasks.extend([task, None]);
        }
        let mut latest = BTreeSet::new();
        for task in tasks {
            let sessions = self
                .list_any_records(RecordKind::Session, &RecordFilter::newest(1).with_task(task))?;
            latest.extend(sessions.iter().map(|session| (session.meta.clock, session.id)));
        }
        latest.into_iter().filter_map(|(_, id)| self.get_raw_record(id).transpose()).collect()
    }

    /// Replaces the event history of `raw.id` with `raw.record`. Preserves the record's authors,
    /// timestamps and local data.
    fn recreate_record(&mut self, raw: &RawRecord) -> Result<()> {
        let forget = EventPayload::new(Value::Null);
        self.log_event(EventAction::Forget, raw.id, forget, self.build_local_provenance())?;
        let creator = EventAuthor { agent: raw.meta.agent.clone(), ..raw.meta.last_author.clone() };
        let provenance = self.copy_provenance(raw, creator, raw.meta.created);
        let create = EventPayload::new(to_redacted_json(&raw.record));
        self.log_event(EventAction::Create, raw.id, create, provenance)?;
        self.repeat_last_change(raw)?;
        self.replay_record(raw.id)
    }

    /// Logs an empty change event with the same author and timestamp as the last change to `raw`.
    fn repeat_last_change(&mut self, raw: &RawRecord) -> Result<()> {
        let provenance = self.copy_provenance(raw, raw.meta.last_author.clone(), raw.meta.updated);
        let payload = EventPayload::new(json!({}));
        self.log_event(EventAction::Change, raw.id, payload, provenance).map(drop)
    }

    /// Returns a provenance with `author` and `time` that preserves whether `raw` was received.
    fn copy_provenance(
        &self,
        raw: &RawRecord,
        author: EventAuthor,
        time: Timestamp,
    ) -> EventProvenance {
        // Replay ignores an importer's events after a `forget`.
        let origin = raw.meta.origin.clone().filter(|origin| is_store_origin(origin));
        let origin = origin.unwrap_or_else(|| self.origin.clone());
        EventProvenance { author, time, origin, is_received: raw.meta.origin.is_some() }
    }

    /// Deletes `command` from the activity logs, the run history and the passing-run attachments.
    fn erase_local_command(&self, command: &str) -> Result<()> {
        self.execute_statement(
            "DELETE FROM trail WHERE subject = ? AND exit_code IS NOT NULL",
            [command],
        )?;
        self.execute_statement("DELETE FROM commands_run WHERE hash = ?", [hash_text(command)])?;

        let kind = to_json(&AttachmentKind::PassingRun);
        let quoted_command = to_json(&command);
        let session_ids: Vec<RecordId> =
            self.query_column("SELECT record FROM attachments WHERE kind = ?", [&kind])?;
        for session_id in session_ids {
            let passing_run = self.read_attachment(session_id, AttachmentKind::PassingRun)?;
            if passing_run.is_some_and(|json| json.contains(&quoted_command)) {
                let sql = "DELETE FROM attachments WHERE record = ? AND kind = ?";
                self.execute_statement(sql, (session_id, &kind))?;
            }
        }
        Ok(())
    }
}

/// Returns the command lines in `fields`, which is a record or a merge patch.
fn iter_commands(fields: &Value) -> impl Iterator<Item = &str> {
    let commands = COMMAND_FIELDS.iter().filter_map(|name| fields[*name].as_str());
    commands.filter(|command| !command.is_empty())
}

/// Removes `commands` from `fields`, which is a record or a merge patch. Returns `true` if `fields`
/// contained any of `commands`. Values in [`COMMAND_FIELDS`] are historical, so they are detected
/// but not removed.
fn remove_commands(fields: &mut Value, commands: &BTreeSet<String>) -> bool {
    let is_erased = |value: &Value| value.as_str().is_some_and(|text| commands.contains(text));
    let mut has_command = iter_commands(fields).any(|command| commands.contains(command));
    if let Some(validate) = fields.pointer_mut("/contract/validate")
        && is_erased(validate)
    {
        *validate = Value::Null;
        has_command = true;
    }
    for run in fields.get_mut("commands").and_then(Value::as_array_mut).into_iter().flatten() {
        if is_erased(&run[0]) {
            run[0] = PLACEHOLDER.into();
            has_command = true;
        }
    }
    for finding in fields.get_mut("audit").and_then(Value::as_array_mut).into_iter().flatten() {
        has_command |= replace_code_spans(finding.get_mut("detail"), commands);
    }
    has_command | replace_code_spans(fields.get_mut("text"), commands)
}

/// Replaces each code span in `field` that equals an entry of `commands` with [`PLACEHOLDER`].
/// Returns `true` if any span was replaced.
fn replace_code_spans(field: Option<&mut Value>, commands: &BTreeSet<String>) -> bool {
    let Some(Value::String(text)) = field else { return false };
    let mut has_command = false;
    for span in commands.iter().map(|command| print::format_code_span(command)) {
        has_command |= text.contains(&span);
        *text = text.replace(&span, PLACEHOLDER);
    }
    has_command
}
