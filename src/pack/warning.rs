//! The warnings that explain why a pack may be incomplete.

use std::fmt::{self, Display};

use serde::{Serialize, Serializer};

use crate::text::print::truncate_chars;

// Warnings are never omitted, so these limits keep their length within the minimum token budget.
const MAX_CAUSE_CHARS: usize = 120;
const MAX_LISTED_WORDS: usize = 3;
const MAX_WORD_CHARS: usize = 20;

/// A reason why a pack may be incomplete. Serializes to the warning's message string.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PackWarning {
    /// No indexed file matches the `path` of the request.
    EmptyPathScope,
    /// No file matches the goal.
    NoMatch,
    /// Contains the significant title words that do not occur in the index.
    UnknownWords(Vec<String>),
    /// The store could not be read. Contains the error message.
    MemoryUnavailable(String),
    /// The git history could not be read. Contains the error message.
    HistoryUnavailable(String),
    /// The uncommitted changes could not be listed. Contains the error message.
    UncommittedChangesUnavailable(String),
}

impl Display for PackWarning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::EmptyPathScope => formatter.write_str("no indexed file is in the given path"),
            Self::NoMatch => formatter.write_str(
                "nothing in the code matches this goal; try the names that the code itself would use",
            ),
            Self::UnknownWords(words) => {
                let listed: Vec<_> = words
                    .iter()
                    .take(MAX_LISTED_WORDS)
                    .map(|word| truncate_chars(word, MAX_WORD_CHARS))
                    .collect();
                write!(formatter, "not in the code: {}", listed.join(", "))
            }
            Self::MemoryUnavailable(cause) => write_failure(formatter, "memory is omitted", cause),
            Self::HistoryUnavailable(cause) => write_failure(formatter, "ranked without history", cause),
            Self::UncommittedChangesUnavailable(cause) => {
                write_failure(formatter, "ranked without uncommitted changes", cause)
            }
        }
    }
}

fn write_failure(formatter: &mut fmt::Formatter<'_>, effect: &str, cause: &str) -> fmt::Result {
    write!(formatter, "{effect}: {}", truncate_chars(cause, MAX_CAUSE_CHARS))
}

impl Serialize for PackWarning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_words_serialize_as_message_with_first_three_words() {
        let warning = PackWarning::UnknownWords(["a", "b", "c", "d"].map(String::from).into());
        assert_eq!(serde_json::json!(warning), "not in the code: a, b, c");
    }
}
