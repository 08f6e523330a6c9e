//! Stores machine-local data: session bindings, activity logs and attachments. Local data is never
//! written to events, but is redacted like an event payload.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use rusqlite::{Params, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::event::{hash_text, to_json};
use super::writer::to_redacted_json;
use super::{RecordId, Store, StoreWriter};
use crate::error::{Error, ErrorKind, Result};
use crate::redact::redact_secrets;

/// The maximum number of bindings that are loaded for one client or agent.
const MAX_LISTED_BINDINGS: u32 = 16;
const ZSTD_LEVEL: i32 = 3;

/// Associates an unfinished session with a worktree, a terminal and a client.
#[derive(Clone, Debug)]
pub struct SessionBinding {
    pub session: RecordId,
    pub worktree: Option<String>,
    /// The terminal session id of the process that bound the session.
    pub terminal: Option<u32>,
    /// The time of the session's last write.
    pub last_active: Timestamp,
    /// `true` if the session is bound to a client's session id.
    pub has_client: bool,
}

/// An entry in a session's activity log. Repetitions share one entry.
#[derive(Clone, Debug, Serialize)]
pub struct ActivityLogEntry {
    pub kind: ActivityKind,
    /// A file path or a command line.
    pub subject: String,
    /// The exit code of the command's last run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
}

/// The kind of an [`ActivityLogEntry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ActivityKind {
    Read,
    Edit,
    Run,
}

/// The kind of a compressed value that is stored with a record.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AttachmentKind {
    /// A checkpoint's diff.
    Diff,
    /// The hashes of the working tree when the record was written.
    #[serde(rename = "mark")]
    WorkingTreeSnapshot,
    /// A session's last passing run.
    #[serde(rename = "proof")]
    PassingRun,
    /// The environment and the test definition with which a failure last occurred.
    #[serde(rename = "conditions")]
    FailureConditions,
}

/// Returns the hash under which `client_id` is stored, because a client id can be a credential.
fn hash_client_id(client_id: &str) -> String {
    hash_text(client_id)
}

impl Store {
    pub fn get_binding(&self, session_id: RecordId) -> Result<Option<SessionBinding>> {
        Ok(self.query_bindings("WHERE session = ?", [session_id])?.pop())
    }

    /// Returns the bindings of `client_id`, most recently used first.
    pub fn list_client_bindings(&self, client_id: &str) -> Result<Vec<SessionBinding>> {
        let clause = "WHERE client = ? ORDER BY seen DESC LIMIT ?";
        self.query_bindings(clause, params![hash_client_id(client_id), MAX_LISTED_BINDINGS])
    }

    /// Returns the bindings of `agent` in `worktree`, most recently used first.
    pub fn list_agent_bindings(
        &self,
        agent: &str,
        worktree: Option<&str>,
    ) -> Result<Vec<SessionBinding>> {
        let clause = "WHERE agent = ? AND worktree IS ? ORDER BY seen DESC LIMIT ?";
        let agent = self.resolve_agent_name(agent)?;
        self.query_bindings(clause, params![agent, worktree, MAX_LISTED_BINDINGS])
    }

    /// Returns every binding in the linked worktree `worktree`.
    pub fn list_worktree_bindings(&self, worktree: &str) -> Result<Vec<SessionBinding>> {
        self.query_bindings("WHERE worktree = ?", [worktree])
    }

    fn query_bindings(&self, clause: &str, parameters: impl Params) -> Result<Vec<SessionBinding>> {
        let columns = "session, worktree, terminal, seen, client IS NOT NULL";
        self.query_rows(&format!("SELECT {columns} FROM seats {clause}"), parameters, |row| {
            Ok(SessionBinding {
                session: row.get(0)?,
                worktree: row.get(1)?,
                terminal: row.get(2)?,
                last_active: Timestamp::from_microsecond(row.get(3)?).unwrap_or_default(),
                has_client: row.get(4)?,
            })
        })
    }

    /// Returns the activities of `session_id`, in order of first occurrence.
    pub fn read_activity_log(&self, session_id: RecordId) -> Result<Vec<ActivityLogEntry>> {
        let sql = "SELECT kind, subject, exit_code FROM trail WHERE session = ? ORDER BY rowid";
        self.query_rows(sql, [session_id], |row| {
            let kind =
                serde_json::from_str(row.get_ref(0)?.as_str()?).unwrap_or(ActivityKind::Read);
            Ok(ActivityLogEntry { kind, subject: row.get(1)?, exit_code: row.get(2)? })
        })
    }

    /// Returns the path of the file that `session_id` edited last.
    pub fn find_last_edited_path(&self, session_id: RecordId) -> Result<Option<String>> {
        let sql =
            "SELECT subject FROM trail WHERE session = ? AND kind = ? ORDER BY seen DESC LIMIT 1";
        self.query_value(sql, params![session_id, to_json(&ActivityKind::Edit)])
    }

    /// Returns `true` if `command` has been run on this machine, which makes `command` safe to
    /// suggest.
    pub fn has_run_command(&self, command: &str) -> Result<bool> {
        self.has_rows("SELECT 1 FROM commands_run WHERE hash = ?", [hash_text(command)])
    }

    /// Returns the attachment of type `kind` for `record_id`, or `None` if the attachment is absent
    /// or corrupt.
    pub fn read_attachment(
        &self,
        record_id: RecordId,
        kind: AttachmentKind,
    ) -> Result<Option<String>> {
        let sql = "SELECT body FROM attachments WHERE record = ? AND kind = ?";
        let compressed: Option<Vec<u8>> =
            self.query_value(sql, params![record_id, to_json(&kind)])?;
        let Some(compressed) = compressed else { return Ok(None) };

        let bytes = zstd::decode_all(compressed.as_slice()).ok();
        let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
        if text.is_none() {
            tracing::debug!(%record_id, ?kind, "ignoring a corrupt attachment");
        }
        Ok(text)
    }

    /// Returns the value that [`StoreWriter::attach_value`] stored for `record_id`, if any.
    pub fn read_attached_value<T: DeserializeOwned>(
        &self,
        record_id: RecordId,
        kind: AttachmentKind,
    ) -> Result<Option<T>> {
        let json = self.read_attachment(record_id, kind)?;
        Ok(json.and_then(|json| serde_json::from_str(&json).ok()))
    }

    /// Returns the time at which the attachment `kind` of `record_id` was saved.
    pub fn get_attachment_time(
        &self,
        record_id: RecordId,
        kind: AttachmentKind,
    ) -> Result<Option<SystemTime>> {
        let sql = "SELECT saved FROM attachments WHERE record = ? AND kind = ?";
        let micros: Option<i64> = self.query_value(sql, params![record_id, to_json(&kind)])?;
        Ok(micros.map(|micros| UNIX_EPOCH + Duration::from_micros(micros.unsigned_abs())))
    }
}

impl StoreWriter<'_> {
    /// Binds `session_id` to the author, or updates the activity time of its binding. A `client_id`
    /// or `terminal_id` of `None` keeps the stored value.
    pub fn bind_session(
        &self,
        session_id: RecordId,
        client_id: Option<&str>,
        terminal_id: Option<u32>,
    ) -> Result<()> {
        let sql = "INSERT INTO seats VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE \
            SET client = coalesce(?4, client), terminal = coalesce(?5, terminal), seen = ?6";
        let parameters = params![
            session_id,
            self.author.agent,
            self.author.worktree,
            client_id.map(hash_client_id),
            terminal_id,
            self.now.as_microsecond(),
        ];
        self.execute_statement(sql, parameters)?;
        Ok(())
    }

    pub fn unbind_session(&self, session_id: RecordId) -> Result<()> {
        self.execute_statement("DELETE FROM seats WHERE session = ?", [session_id])?;
        Ok(())
    }

    /// Adds `activity` to the log of `session_id`. Returns `true` if the log did not already
    /// contain `activity`.
    pub fn record_activity(
        &self,
        session_id: RecordId,
        activity: &ActivityLogEntry,
    ) -> Result<bool> {
        let subject = redact_secrets(&activity.subject);
        if activity.kind == ActivityKind::Run {
            self.execute_statement(
                "INSERT OR IGNORE INTO commands_run VALUES (?)",
                [hash_text(&subject)],
            )?;
        }

        let sql = "INSERT INTO trail VALUES (?1, ?2, ?3, ?4, ?5, 1) \
            ON CONFLICT DO UPDATE SET exit_code = ?4, seen = ?5, times = times + 1 RETURNING times";
        let kind = to_json(&activity.kind);
        let now = self.now.as_microsecond();
        let occurrence_count: Option<i64> =
            self.query_value(sql, params![session_id, kind, subject, activity.exit_code, now])?;
        Ok(occurrence_count == Some(1))
    }

    /// Saves the diff of `checkpoint_id`: the redacted `text`, then `binary_patches`. Redaction
    /// would corrupt the encoding of `binary_patches`, so the caller must check the decoded content
    /// for secrets.
    pub fn attach_diff(
        &self,
        checkpoint_id: RecordId,
        text: &str,
        binary_patches: &str,
    ) -> Result<()> {
        let diff = redact_secrets(text).into_owned() + binary_patches;
        self.save_attachments(&[checkpoint_id], AttachmentKind::Diff, &diff)
    }

    /// Attaches `value` to `record_id` as redacted JSON.
    pub fn attach_value(
        &self,
        record_id: RecordId,
        kind: AttachmentKind,
        value: &impl Serialize,
    ) -> Result<()> {
        self.attach_value_to_records(&[record_id], kind, value)
    }

    /// Attaches `value` to each record in `record_ids`. `value` is redacted and compressed only
    /// once.
    pub fn attach_value_to_records(
        &self,
        record_ids: &[RecordId],
        kind: AttachmentKind,
        value: &impl Serialize,
    ) -> Result<()> {
        self.save_attachments(record_ids, kind, &to_redacted_json(value).to_string())
    }

    fn save_attachments(
        &self,
        record_ids: &[RecordId],
        kind: AttachmentKind,
        redacted_text: &str,
    ) -> Result<()> {
        let compressed =
            zstd::bulk::compress(redacted_text.as_bytes(), ZSTD_LEVEL).map_err(|cause| {
                let message = format!("cannot compress an attachment: {cause}");
                Error::new(ErrorKind::Io, message, "free some memory and try again")
                    .with_source(cause)
            })?;
        for record_id in record_ids {
            let parameters =
                params![record_id, to_json(&kind), self.now.as_microsecond(), compressed];
            self.execute_statement(
                "INSERT OR REPLACE INTO attachments VALUES (?, ?, ?, ?)",
                parameters,
            )?;
        }
        Ok(())
    }

    /// Deletes the activity log entries and attachments older than `cutoff`, except for bound
    /// sessions and open failures. Returns the counts of deleted entries and attachments.
    pub fn prune_local_data(&mut self, cutoff: Timestamp) -> Result<(usize, usize)> {
        let retained_ids = "SELECT session FROM seats UNION ALL \
            SELECT id FROM records WHERE kind = 'F' AND status IN ('open', 'regressed')";
        let cutoff = cutoff.as_microsecond();
        let activity_count = self.execute_statement(
            &format!("DELETE FROM trail WHERE seen < ? AND session NOT IN ({retained_ids})"),
            [cutoff],
        )?;
        let attachment_count = self.execute_statement(
            &format!("DELETE FROM attachments WHERE saved < ? AND record NOT IN ({retained_ids})"),
            [cutoff],
        )?;
        self.has_erased = true;
        Ok((activity_count, attachment_count))
    }

    /// Deletes the binding, activity log and attachments of `record_id`.
    pub(super) fn delete_local_data(&self, record_id: RecordId) -> Result<()> {
        self.unbind_session(record_id)?;
        self.execute_statement("DELETE FROM trail WHERE session = ?", [record_id])?;
        self.execute_statement("DELETE FROM attachments WHERE record = ?", [record_id])?;
        Ok(())
    }
}
