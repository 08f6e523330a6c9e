//! The event format: a permanent envelope and an erasable payload.

use std::fmt::{self, Display};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::RecordId;
use super::id::generate_random_bits;

/// The agent that wrote an event, with its session and git state at that time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EventAuthor {
    pub agent: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<RecordId>,
    /// Git's name for the linked worktree, or `None` in the main worktree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// `true` if the agent overrode a conflict with `--force`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub forced: bool,
}

/// The effect of an event on its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum EventAction {
    /// Creates the record.
    Create,
    /// Sets some of the record's fields.
    Change,
    /// Erases every earlier payload of the record, and every later payload until the record is
    /// created again.
    Forget,
}

/// The metadata of an event, which contains none of the record's text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EventEnvelope {
    /// The ids of the log's heads when the event was written.
    pub parents: Vec<String>,
    /// A Lamport clock that is greater than every parent's clock. Replay order is (clock, id).
    pub clock: i64,
    /// The wall-clock time, which does not affect replay order.
    pub time: Timestamp,
    /// The identifier of the store that wrote the event.
    pub origin: String,
    pub author: EventAuthor,
    pub action: EventAction,
    pub record: RecordId,
    /// The hash of the payload. The payload is salted, so erased text cannot be guessed from it.
    #[serde(rename = "payload")]
    pub payload_hash: String,
}

/// The field changes of an event.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct EventPayload {
    salt: String,
    /// A JSON merge patch of the changed fields.
    #[serde(rename = "set")]
    pub patch: Value,
    /// The field values that the record must have. If the values differ during replay, this event
    /// loses the conflict.
    #[serde(rename = "expect", default, skip_serializing_if = "Value::is_null")]
    pub preconditions: Value,
    /// The field values that the writer replaced. If the values differ during replay, the event
    /// that wrote the differing values loses the conflict.
    #[serde(rename = "saw", default, skip_serializing_if = "Value::is_null")]
    pub previous_values: Value,
}

impl EventPayload {
    /// Creates an unconditional payload with a random salt.
    pub fn new(patch: Value) -> Self {
        Self { salt: format!("{:032x}", generate_random_bits()), patch, ..Self::default() }
    }

    pub fn with_preconditions(self, preconditions: Value) -> Self {
        Self { preconditions, ..self }
    }

    /// Parses a stored payload. Returns `None` if `json` is erased or invalid.
    pub fn from_json(json: Option<&str>) -> Option<Self> {
        serde_json::from_str(json?).ok()
    }
}

/// A serialized event, in the exact bytes that are hashed, stored and transferred.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SerializedEvent {
    pub envelope: String,
    /// The serialized payload, or `None` if the payload was erased.
    pub payload: Option<String>,
}

impl SerializedEvent {
    /// Returns the event's id, which is the hash of its envelope.
    pub fn compute_id(&self) -> String {
        hash_text(&self.envelope)
    }

    /// Parses the envelope, and verifies the payload against its hash.
    pub fn parse_envelope(&self) -> Result<EventEnvelope, EventError> {
        let envelope: EventEnvelope =
            serde_json::from_str(&self.envelope).map_err(EventError::InvalidEnvelope)?;
        if let Some(payload) = &self.payload
            && hash_text(payload) != envelope.payload_hash
        {
            return Err(EventError::PayloadHashMismatch);
        }
        Ok(envelope)
    }
}

/// The reason why an event is invalid.
#[derive(Debug)]
pub enum EventError {
    InvalidEnvelope(serde_json::Error),
    InvalidJson(serde_json::Error),
    IdMismatch,
    PayloadHashMismatch,
    MissingPayload,
    MissingParent(String),
    ClockNotAfterParent,
    ClockOutOfRange,
    ContainsSecret,
}

impl Display for EventError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidEnvelope(cause) => write!(formatter, "its envelope is invalid: {cause}"),
            Self::InvalidJson(cause) => write!(formatter, "it is not valid JSON: {cause}"),
            Self::IdMismatch => formatter.write_str("its envelope was altered"),
            Self::PayloadHashMismatch => {
                formatter.write_str("its payload does not match its envelope")
            }
            Self::MissingPayload => formatter.write_str("its payload is missing"),
            Self::MissingParent(id) => write!(formatter, "its parent {id:.12} is missing"),
            Self::ClockNotAfterParent => {
                formatter.write_str("its clock is not greater than its parent's")
            }
            Self::ClockOutOfRange => formatter.write_str("its clock is out of range"),
            Self::ContainsSecret => formatter.write_str("it contains what looks like a secret"),
        }
    }
}

impl std::error::Error for EventError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::InvalidEnvelope(cause) | Self::InvalidJson(cause) => Some(cause),
            _ => None,
        }
    }
}

/// Returns `true` if `origin` identifies a store. An importer writes its tool's name instead.
pub fn is_store_origin(origin: &str) -> bool {
    origin.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Returns the BLAKE3 hash of `text` in hexadecimal.
pub fn hash_text(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex().to_string()
}

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored values have string keys")
}
