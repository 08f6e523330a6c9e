//! Record ids: a kind and an immutable 128-bit value, written as `T-` and 26 base-32 digits.

use std::fmt::{self, Display};
use std::str::FromStr;

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Crockford's base-32 alphabet, which omits the letters that resemble digits.
const BASE32_ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const BITS_PER_DIGIT: usize = 5;
const DIGIT_COUNT: usize = 26;
/// The bit offset of the first digit in the 128-bit value.
const FIRST_DIGIT_SHIFT: usize = u128::BITS as usize - BITS_PER_DIGIT;
/// The length of the kind letter and the hyphen.
const PREFIX_LENGTH: usize = 2;

/// The kind of a record.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum RecordKind {
    Task,
    Note,
    Session,
    Checkpoint,
    Decision,
    Failure,
    Strategy,
    Agent,
    Handoff,
    Team,
}

/// The id prefix of each kind, in declaration order.
const KIND_PREFIXES: [(RecordKind, char); 10] = [
    (RecordKind::Task, 'T'),
    (RecordKind::Note, 'N'),
    (RecordKind::Session, 'S'),
    (RecordKind::Checkpoint, 'C'),
    (RecordKind::Decision, 'D'),
    (RecordKind::Failure, 'F'),
    (RecordKind::Strategy, 'W'),
    (RecordKind::Agent, 'A'),
    (RecordKind::Handoff, 'H'),
    (RecordKind::Team, 'G'),
];

impl RecordKind {
    /// Returns every kind, in declaration order.
    pub(crate) fn iter() -> impl Iterator<Item = Self> {
        KIND_PREFIXES.into_iter().map(|(kind, _)| kind)
    }

    /// Returns `true` if users edit records of this kind, so that an overwritten edit is reported.
    pub(super) fn is_user_editable(self) -> bool {
        matches!(self, Self::Task | Self::Team | Self::Agent)
    }

    /// Returns the letter that starts the ids of this kind.
    pub(crate) fn to_prefix(self) -> char {
        KIND_PREFIXES[self as usize].1
    }

    /// Returns `true` if `input` has the syntax of an id prefix for this record kind.
    pub(crate) fn is_id_prefix(self, input: &str) -> bool {
        parse_id_prefix(input).is_some_and(|prefix| prefix.kind == Some(self))
    }

    /// Parses a one-letter `prefix`, ignoring case.
    fn from_prefix(prefix: &str) -> Option<Self> {
        let letter = prefix.parse::<char>().ok()?.to_ascii_uppercase();
        Self::iter().find(|kind| kind.to_prefix() == letter)
    }
}

impl Display for RecordKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl ToSql for RecordKind {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        self.to_prefix().to_string().to_sql(slot)
    }
}

/// The identifier of a record, which is the same in every clone.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RecordId {
    pub kind: RecordKind,
    bits: u128,
}

impl RecordId {
    pub fn new_random(kind: RecordKind) -> Self {
        Self { kind, bits: generate_random_bits() }
    }

    /// Derives an id from the hash of `key`, which must already be redacted.
    pub fn from_key(kind: RecordKind, key: &str) -> Self {
        let hash = blake3::hash(key.as_bytes());
        let (chunks, _) = hash.as_bytes().as_chunks();
        Self { kind, bits: u128::from_be_bytes(chunks[0]) }
    }
}

pub(super) fn generate_random_bits() -> u128 {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    u128::from_be_bytes(bytes)
}

/// A possibly abbreviated id.
pub(super) struct IdPrefix<'a> {
    /// `None` if the input has no kind letter.
    pub kind: Option<RecordKind>,
    pub digits: &'a str,
}

/// Parses `input` as an optional kind letter followed by at least one digit, ignoring case.
pub(super) fn parse_id_prefix(input: &str) -> Option<IdPrefix<'_>> {
    let input = input.trim();
    let prefix = match input.split_once('-') {
        Some((letter, digits)) => IdPrefix { kind: Some(RecordKind::from_prefix(letter)?), digits },
        None => IdPrefix { kind: None, digits: input },
    };
    let is_valid = !prefix.digits.is_empty()
        && prefix.digits.bytes().all(|digit| decode_digit(digit).is_some());
    is_valid.then_some(prefix)
}

/// Returns the value of the base-32 `digit`, ignoring case.
fn decode_digit(digit: u8) -> Option<u8> {
    static DIGIT_VALUES: [Option<u8>; 256] = {
        let mut values = [None; 256];
        let mut value = 0;
        while value < BASE32_ALPHABET.len() {
            values[BASE32_ALPHABET[value] as usize] = Some(value as u8);
            value += 1;
        }
        values
    };
    DIGIT_VALUES[usize::from(digit.to_ascii_lowercase())]
}

impl Display for RecordId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = [b'-'; PREFIX_LENGTH + DIGIT_COUNT];
        text[0] = self.kind.to_prefix() as u8;
        for (index, digit) in text[PREFIX_LENGTH..].iter_mut().enumerate() {
            let value = self.bits << (BITS_PER_DIGIT * index) >> FIRST_DIGIT_SHIFT;
            *digit = BASE32_ALPHABET[value as usize];
        }
        formatter.write_str(str::from_utf8(&text).expect("an id is ASCII"))
    }
}

impl fmt::Debug for RecordId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl FromStr for RecordId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const INVALID_ID: &str = "not a complete record id";
        let Some(IdPrefix { kind: Some(kind), digits }) = parse_id_prefix(text) else {
            return Err(INVALID_ID);
        };
        if digits.len() != DIGIT_COUNT {
            return Err(INVALID_ID);
        }

        let mut bits = 0;
        for (index, digit) in digits.bytes().enumerate() {
            let value = u128::from(decode_digit(digit).ok_or(INVALID_ID)?);
            bits |= value << FIRST_DIGIT_SHIFT >> (BITS_PER_DIGIT * index);
        }
        Ok(Self { kind, bits })
    }
}

impl TryFrom<String> for RecordId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<RecordId> for String {
    fn from(id: RecordId) -> Self {
        id.to_string()
    }
}

impl ToSql for RecordId {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        self.to_string().to_sql(slot)
    }
}

impl FromSql for RecordId {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str()?.parse().map_err(|cause: &str| FromSqlError::Other(cause.into()))
    }
}
