//! The crate's error type: a kind, a message, a hint and an optional source.

use std::fmt::{self, Display};
use std::path::Path;

use serde::Serialize;

/// The result of a fallible taskpack function.
pub type Result<T, E = Error> = std::result::Result<T, E>;

type BoxedError = Box<dyn std::error::Error + Send + Sync>;

/// The machine-readable category of an [`Error`], serialized as `error.code`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request is malformed.
    Usage,
    /// The request refers to a file, symbol or record that does not exist.
    NotFound,
    /// A name in the request has several matches, and exactly one is required.
    Ambiguous,
    /// A configuration file is invalid.
    Config,
    /// The input exceeds a documented limit.
    Limit,
    /// The request conflicts with the stored state, for example with the claim of another agent.
    Conflict,
    /// Stored or received data is corrupt, or was written by a newer version.
    Data,
    /// `git` failed or is missing.
    Git,
    /// A file could not be read or written.
    Io,
}

/// An error with a message and a hint for the user.
#[derive(Debug, Serialize)]
pub struct Error {
    /// The category of the error.
    #[serde(rename = "code")]
    pub kind: ErrorKind,
    /// The description of the failure.
    pub message: String,
    /// The suggested remedy.
    pub hint: String,
    #[serde(skip)]
    pub(crate) source: Option<BoxedError>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Display, hint: impl Display) -> Self {
        Self { kind, message: message.to_string(), hint: hint.to_string(), source: None }
    }

    /// Records `source` as the cause of this error.
    pub(crate) fn with_source(self, source: impl Into<BoxedError>) -> Self {
        Self { source: Some(source.into()), ..self }
    }

    /// Replaces the suggested remedy with `hint`.
    pub(crate) fn with_hint(self, hint: impl Display) -> Self {
        Self { hint: hint.to_string(), ..self }
    }

    /// Returns a `map_err` adapter that converts a failure to read or write `path`.
    pub(crate) fn io<E: Display + Into<BoxedError>>(path: &Path) -> impl Fn(E) -> Self {
        move |cause| {
            let hint = "check the path, its permissions and the free space on its disk";
            Self::new(ErrorKind::Io, format!("{}: {cause}", path.display()), hint)
                .with_source(cause)
        }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.source.as_deref().map(|source| source as _)
    }
}
