//! `search`: finds symbols, text and records by name, words and phrases.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Operation, normalize_query, validate_query};
use crate::error::{Error, ErrorKind, Result};
use crate::extract::SymbolKind;
use crate::memory::{RecordView, search_memory};
use crate::redact::mask_secrets;
use crate::rerank::rerank_candidates;
use crate::search::{
    PathScope, SearchCorpus, SearchFilter, SearchQuery, SearchWarning, SymbolSearchHit,
    search_symbols,
};

const DEFAULT_RESULT_LIMIT: usize = 10;

/// Finds definitions and text.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Names, words and "quoted phrases".
    pub query: String,
    /// Maximum results; 10 by default.
    pub limit: Option<usize>,
    /// Only symbols of these kinds.
    #[serde(default)]
    pub kind: Vec<SymbolKind>,
    /// Only these languages, by name or file extension.
    #[serde(default)]
    pub lang: Vec<String>,
    /// Only these files, directories or globs.
    #[serde(default)]
    pub path: Vec<String>,
    /// The corpus; code and documents by default.
    #[serde(rename = "in")]
    pub within: Option<SearchCorpus>,
}

/// The response to [`Search`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct SearchResponse {
    /// The matches, in descending order of relevance.
    pub results: Vec<SearchItem>,
    /// The number of matches beyond the result limit. For a query with a phrase, the number is an
    /// upper bound.
    pub omitted: usize,
    /// A spelling suggestion: an indexed symbol name that is similar to an unmatched query word.
    pub suggestion: Option<String>,
    /// The reasons why the search may not match as intended.
    pub warnings: Vec<SearchWarning>,
}

/// One search result.
#[derive(Debug, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum SearchItem {
    /// A match in the working tree.
    Code(SymbolSearchHit),
    /// A match in the stored records.
    Record(RecordView),
}

impl Operation for Search {
    type Response = SearchResponse;

    fn run(self, context: &Context) -> Result<SearchResponse> {
        validate_query("query", &self.query)?;
        let query = normalize_query(&self.query);
        let limit = self.limit.unwrap_or(DEFAULT_RESULT_LIMIT);
        if self.within == Some(SearchCorpus::Memory) {
            self.search_records(context, &query, limit)
        } else {
            self.search_code(context, &query, limit)
        }
    }
}

impl Search {
    fn search_records(
        &self,
        context: &Context,
        query: &str,
        limit: usize,
    ) -> Result<SearchResponse> {
        if !self.kind.is_empty() || !self.lang.is_empty() || !self.path.is_empty() {
            let message = "--kind, --lang and --path cannot be combined with --in memory";
            let hint = "remove them; to find the records about a path, pass it as the query";
            return Err(Error::new(ErrorKind::Usage, message, hint));
        }
        let (records, omitted) = search_memory(context, query, limit)?;
        let results = records.into_iter().map(SearchItem::Record).collect();
        Ok(SearchResponse { results, omitted, suggestion: None, warnings: Vec::new() })
    }

    fn search_code(self, context: &Context, query: &str, limit: usize) -> Result<SearchResponse> {
        let snapshot = context.refresh_index()?;
        let filter = SearchFilter {
            snapshot: &snapshot,
            kinds: &self.kind,
            languages: &self.lang,
            scope: PathScope::new(&snapshot, &self.path)?,
            corpus: self.within,
        };
        let matches =
            search_symbols(&snapshot, &SearchQuery::parse(query), &filter, limit, |candidates| {
                rerank_candidates(&snapshot, query, candidates);
            });

        let mut warnings = Vec::new();
        if mask_secrets(&self.query) != self.query {
            warnings.push(SearchWarning::SecretInQuery);
        }
        if filter.scope.is_empty() {
            warnings.push(SearchWarning::NoFileInPaths(self.path));
        }
        if filter.has_no_file_in_languages() {
            warnings.push(SearchWarning::NoFileInLanguages(self.lang));
        }
        Ok(SearchResponse {
            results: matches.hits.into_iter().map(SearchItem::Code).collect(),
            omitted: matches.omitted,
            suggestion: matches.suggestion,
            warnings,
        })
    }
}
