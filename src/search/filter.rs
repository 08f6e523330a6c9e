//! The filters of a code search, and the warnings about a search that cannot match as intended.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::scope::PathScope;
use crate::extract::SymbolKind;
use crate::index::{FileRole, Snapshot};
use crate::resolve::FileId;

/// A body of text to search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "doc comments on the variants would enlarge the MCP schema")]
pub enum SearchCorpus {
    Code,
    Docs,
    Memory,
}

/// A reason why a search may not match as intended. A warning is serialized as its message string.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SearchWarning {
    /// The query contains a secret, which was masked.
    SecretInQuery,
    /// No indexed file matches the listed path patterns.
    NoFileInPaths(Vec<String>),
    /// No indexed file is in any of the listed languages.
    NoFileInLanguages(Vec<String>),
}

impl Display for SearchWarning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SecretInQuery => formatter
                .write_str("secrets are not indexed, so the query matches any masked value"),
            Self::NoFileInPaths(paths) => {
                write!(formatter, "no indexed file is in {}", paths.join(", "))
            }
            Self::NoFileInLanguages(languages) => {
                write!(formatter, "no indexed file is in the language {}", languages.join(", "))
            }
        }
    }
}

impl Serialize for SearchWarning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The conditions that a search result must meet. An empty list imposes no restriction.
pub struct SearchFilter<'a> {
    pub snapshot: &'a Snapshot,
    pub kinds: &'a [SymbolKind],
    /// Language names or file extensions.
    pub languages: &'a [String],
    pub scope: PathScope,
    pub corpus: Option<SearchCorpus>,
}

impl SearchFilter<'_> {
    /// Returns `true` if a symbol of `kind` in `file` meets all conditions.
    pub fn matches(&self, file: FileId, kind: SymbolKind) -> bool {
        (self.kinds.is_empty() || self.kinds.contains(&kind))
            && self.scope.contains(file)
            && self.matches_corpus(file)
            && self.matches_language(file)
    }

    /// Returns `true` if `languages` excludes every indexed file.
    pub fn has_no_file_in_languages(&self) -> bool {
        !self.languages.is_empty()
            && !self.snapshot.iter_files().any(|file| self.matches_language(file))
    }

    fn matches_corpus(&self, file: FileId) -> bool {
        let Some(corpus) = self.corpus else { return true };
        let is_document = self.snapshot.get_role(file) == FileRole::Document;
        is_document == (corpus == SearchCorpus::Docs)
    }

    fn matches_language(&self, file: FileId) -> bool {
        if self.languages.is_empty() {
            return true;
        }
        let extension = self.snapshot.get_path(file).extension().unwrap_or_default();
        let language_name = match self.snapshot.detect_language(file) {
            Some(language) => language.name(),
            None if extension == "md" => "markdown",
            None => "",
        };
        self.languages.iter().any(|requested| {
            requested.eq_ignore_ascii_case(language_name)
                || requested.eq_ignore_ascii_case(extension)
        })
    }
}
