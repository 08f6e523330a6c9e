//! Validated object ids, which are safe to pass to git as arguments.

use std::borrow::Borrow;
use std::fmt::{self, Display};
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};
use crate::text::print::truncate_chars;

/// The length of a SHA-1 hash in hexadecimal. A SHA-256 hash is longer.
const MIN_HASH_DIGITS: usize = 40;
/// The maximum length of an invalid id in an error message.
const MAX_QUOTED_CHARS: usize = 80;

/// The full hexadecimal hash of a commit. Git cannot parse a hash as an option or a revision range.
#[derive(
    Clone,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
#[serde(try_from = "String")]
pub struct CommitId(String);

impl CommitId {
    /// Parses `text`, ignoring surrounding whitespace. Returns `None` if `text` is not a full hash.
    pub fn parse(text: &str) -> Option<Self> {
        let hash = text.trim();
        let is_hash =
            hash.len() >= MIN_HASH_DIGITS && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hash.then(|| Self(hash.to_owned()))
    }

    /// Parses the git output `text`. Returns `ErrorKind::Git` if `text` is not a full hash.
    pub(super) fn from_git_output(text: &str) -> Result<Self> {
        Self::parse(text).ok_or_else(|| {
            let output = truncate_chars(text.trim(), MAX_QUOTED_CHARS);
            let message = format!("git printed `{output}` instead of a commit id");
            Error::new(ErrorKind::Git, message, "run `git fsck` to check the repository")
        })
    }

    /// Returns the hash as a string slice.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for CommitId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for CommitId {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl PartialEq<str> for CommitId {
    fn eq(&self, other: &str) -> bool {
        self.0 == other
    }
}

impl Display for CommitId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl TryFrom<String> for CommitId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).ok_or_else(|| {
            format!("`{}` is not a commit id", truncate_chars(&text, MAX_QUOTED_CHARS))
        })
    }
}

impl From<CommitId> for String {
    fn from(commit: CommitId) -> Self {
        commit.0
    }
}

/// The id of a commit or a tree, used as the base of a diff.
#[derive(Clone, Debug)]
pub struct TreeIsh(pub(super) String);

impl From<CommitId> for TreeIsh {
    fn from(commit: CommitId) -> Self {
        Self(commit.0)
    }
}

#[cfg(test)]
mod tests {
    use super::CommitId;

    const SHA1_HASH: &str = "3f2a9c1d5e7b8a604c1d2e3f4a5b6c7d8e9f0a1b";

    #[test]
    fn parse_accepts_sha1_and_sha256_hashes() {
        assert_eq!(CommitId::parse(&format!("{SHA1_HASH}\n")).as_deref(), Some(SHA1_HASH));
        assert!(CommitId::parse(&"ab".repeat(32)).is_some());
    }

    #[test]
    fn parse_rejects_abbreviations_options_and_ranges() {
        for text in ["", "HEAD", "3f2a9c1", &format!("--{SHA1_HASH}"), &format!("{SHA1_HASH}..")] {
            assert_eq!(CommitId::parse(text), None, "{text}");
        }
    }

    #[test]
    fn json_form_is_a_validated_string() {
        let json = format!("\"{SHA1_HASH}\"");
        let commit: CommitId = serde_json::from_str(&json).unwrap();
        assert_eq!(serde_json::to_string(&commit).unwrap(), json);
        assert!(serde_json::from_str::<CommitId>("\"--all\"").is_err());
    }
}
