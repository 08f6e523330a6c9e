//! Searches the index for symbols by name and by text.

pub mod bm25;
mod definitions;
mod filter;
mod lines;
pub mod location;
mod names;
mod prefix;
mod query;
mod scope;
mod score;
mod symbol_info;
pub mod target;

use rustc_hash::FxHashMap;
use serde::Serialize;

use self::definitions::sort_definitions;
pub use self::filter::{SearchCorpus, SearchFilter, SearchWarning};
pub use self::lines::LineMatch;
pub use self::query::SearchQuery;
pub use self::scope::PathScope;
use self::score::QueryScorer;
pub use self::score::SearchCandidate;
pub use self::symbol_info::SymbolInfo;
use crate::index::Snapshot;
use crate::text::highlight::TermHighlighter;

/// The maximum word count of a query for which a spelling suggestion is computed.
const MAX_WORDS_FOR_SUGGESTION: usize = 3;

/// A symbol, section or file that matches a query.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct SymbolSearchHit {
    /// The matching symbol.
    #[serde(flatten)]
    pub symbol: SymbolInfo,
    /// The best-matching lines, in source order.
    pub matches: Vec<LineMatch>,
}

/// The result of [`search_symbols`].
pub struct SearchHits {
    pub hits: Vec<SymbolSearchHit>,
    /// The number of matches beyond the limit. If the query has a phrase, the number is an upper
    /// bound.
    pub omitted: usize,
    /// A defined name that is similar to an unmatched query word.
    pub suggestion: Option<String>,
}

/// Returns the top `limit` symbols that match `query` and pass `filter`: first the definitions with
/// the exact name, then the remaining symbols by descending score.
///
/// Unless `query` is a single name, `rerank` may reorder the remaining symbols.
pub fn search_symbols(
    snapshot: &Snapshot,
    query: &SearchQuery,
    filter: &SearchFilter,
    limit: usize,
    rerank: impl FnOnce(&mut [SearchCandidate]),
) -> SearchHits {
    let _span = tracing::info_span!("search").entered();
    let definitions = match &query.name {
        Some(name) => names::find_definitions(snapshot, name),
        None => Vec::new(),
    };
    let is_incomplete_name = query.is_single_name() && definitions.is_empty();
    let mut scorer = QueryScorer::new(snapshot);
    let mut first_unknown_word = None;
    for (index, word) in query.words.iter().enumerate() {
        let is_last_word = index + 1 == query.words.len();
        if !scorer.add_word(word, is_incomplete_name && is_last_word) {
            first_unknown_word.get_or_insert(word.text);
        }
    }

    let mut ranked = scorer.rank_candidates(query, &definitions);
    ranked.retain(|candidate| filter.matches(candidate.symbol.file, candidate.kind));
    let name_match_count = ranked.partition_point(|candidate| candidate.name_match.is_some());
    let (name_matches, text_matches) = ranked.split_at_mut(name_match_count);
    sort_definitions(snapshot, name_matches);
    if !query.is_single_name() {
        rerank(text_matches);
    }

    // The index stores no term positions, so phrases are verified in the file text until `limit`
    // hits are found.
    let highlighter = TermHighlighter::new(scorer.term_idfs);
    let mut file_texts = FxHashMap::default();
    let mut hits = Vec::new();
    let mut candidates = ranked.iter();
    while hits.len() < limit
        && let Some(candidate) = candidates.next()
    {
        let id = candidate.symbol;
        let text = file_texts.entry(id.file).or_insert_with(|| snapshot.read_text(id.file));
        if let Some(matches) = lines::find_matching_lines(snapshot, id, text, query, &highlighter) {
            hits.push(SymbolSearchHit { symbol: SymbolInfo::new(snapshot, id), matches });
        }
    }

    let may_be_misspelled = definitions.is_empty() && query.words.len() <= MAX_WORDS_FOR_SUGGESTION;
    let suggestion = match first_unknown_word {
        Some(word) if may_be_misspelled => names::suggest_name(snapshot, word),
        _ => None,
    };
    SearchHits { hits, omitted: candidates.len(), suggestion }
}
