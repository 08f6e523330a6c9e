//! Stores the settings of this clone, including which events each remote already has.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::event::to_json;
use super::history::LoggedEvent;
use super::{Store, StoreWriter};
use crate::error::Result;

/// The setting that [`Store::has_seen_encryption`] reads.
const ENCRYPTION_SETTING: &str = "has_seen_encryption";

/// The set of local events that a remote contained at a given commit.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RemoteSyncState {
    pub commit: Option<String>,
    /// The remote had every event up to this position, except `unsent_positions`.
    #[serde(rename = "through")]
    last_position: i64,
    #[serde(rename = "owed")]
    unsent_positions: Vec<i64>,
    /// `true` if an encrypted bundle has been fetched from or pushed to the remote.
    pub is_encrypted: bool,
}

impl RemoteSyncState {
    /// Returns the state after the unsent events were pushed in `commit`.
    pub fn with_all_events_pushed(self, commit: String) -> Self {
        Self { commit: Some(commit), unsent_positions: Vec::new(), ..self }
    }
}

impl Store {
    /// Returns the setting `name`, or `None` if the setting is absent or is not a valid `T`.
    pub fn get_setting<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let sql = "SELECT value FROM settings WHERE name = ?";
        let json: Option<String> = self.query_value(sql, [name])?;
        Ok(json.and_then(|json| serde_json::from_str(&json).ok()))
    }

    /// Returns the events that `sync_state` lists as unsent, followed by the events that were
    /// logged after `sync_state.last_position`.
    pub fn list_unsent_events(&self, sync_state: &RemoteSyncState) -> Result<Vec<LoggedEvent>> {
        let mut events = Vec::new();
        for position in &sync_state.unsent_positions {
            events.extend(self.list_events_after(position - 1, 1)?);
        }
        events.extend(self.list_events_after(sync_state.last_position, u32::MAX)?);
        Ok(events)
    }

    /// Returns the state of a remote that has, at `commit`, every event except `unsent_events`.
    pub fn build_sync_state(
        &self,
        commit: Option<String>,
        unsent_events: &[LoggedEvent],
    ) -> Result<RemoteSyncState> {
        Ok(RemoteSyncState {
            commit,
            last_position: self.get_last_position()?,
            unsent_positions: unsent_events.iter().map(|logged| logged.position).collect(),
            is_encrypted: false,
        })
    }

    /// Returns `true` if this clone has received encrypted state, or has synced with recipients.
    pub fn has_seen_encryption(&self) -> Result<bool> {
        // Release 0.1.0 stored the encryption flag only in the sync state of each remote.
        let sql = "SELECT 1 FROM settings WHERE name = ? \
            OR CASE WHEN name LIKE 'remotes/%' THEN value ->> 'is_encrypted' END";
        self.has_rows(sql, [ENCRYPTION_SETTING])
    }
}

impl StoreWriter<'_> {
    /// Stores `value` as the setting `name`. Settings are never transferred to other clones.
    pub fn set_setting(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.execute_statement(
            "INSERT OR REPLACE INTO settings VALUES (?, ?)",
            (name, to_json(value)),
        )?;
        Ok(())
    }

    /// Makes [`Store::has_seen_encryption`] return `true` permanently.
    pub fn record_encryption(&self) -> Result<()> {
        self.set_setting(ENCRYPTION_SETTING, &true)
    }
}
