//! Finds records by id, by kind, by query terms and by the symbol that they are anchored to.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::anchor_resolver::AnchorResolver;
use super::neighborhood::find_records_by_keys;
use super::query_terms::{STOP_WORDS, WeightedTerms};
use super::record_view::{RecordView, RecordViewBuilder, ViewDetail, build_views_with_freshness};
use super::relevance::is_active_record;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::index::Snapshot;
use crate::repo_path::RepoPath;
use crate::resolve::SymbolId;
use crate::store::records::{AnyRecord, DecisionStatus, NoteStatus};
use crate::store::terms::{build_path_term, build_symbol_term};
use crate::store::{RecordFilter, RecordId, RecordKind, Store, Stored};
use crate::task::BranchTracker;

/// The record kinds that constitute project memory.
pub const MEMORY_KINDS: [RecordKind; 4] =
    [RecordKind::Failure, RecordKind::Strategy, RecordKind::Decision, RecordKind::Note];
const MAX_RECORDS_PER_ANCHOR_KEY: u32 = 100;

/// Loads the record whose id starts with `id_prefix`.
pub fn find_record(store: &Store, id_prefix: &str) -> Result<Stored<AnyRecord>> {
    store.get_any_record(store.resolve_id(id_prefix, None)?)?.ok_or_else(|| {
        let message = format!("record {id_prefix} cannot be read");
        Error::new(ErrorKind::Data, message, "run `taskpack doctor`")
    })
}

/// Returns the records of `kinds`, most recently changed first, and their total count. With a
/// `limit`, closed notes and superseded decisions are excluded.
pub fn list_records(
    store: &Store,
    kinds: &[RecordKind],
    limit: Option<u32>,
) -> Result<(Vec<Stored<AnyRecord>>, usize)> {
    let mut records = Vec::new();
    let mut total_count = 0;
    for kind in RecordKind::iter().filter(|kind| kinds.contains(kind)) {
        let filter = match limit {
            Some(limit) => build_active_filter(kind, limit),
            None => RecordFilter::all(),
        };
        records.extend(store.list_any_records(kind, &filter)?);
        total_count += store.count_records(kind, &filter)?;
    }
    records.sort_by_key(|record| Reverse((record.meta.clock, record.id)));
    if let Some(limit) = limit {
        records.truncate(limit as usize);
    }
    Ok((records, total_count))
}

/// Builds a filter for the newest `limit` records of `kind`, without closed notes and superseded
/// decisions.
pub fn build_active_filter(kind: RecordKind, limit: u32) -> RecordFilter {
    let filter = RecordFilter::newest(limit);
    match kind {
        RecordKind::Note => filter.with_statuses(&[NoteStatus::Open]),
        RecordKind::Decision => filter.with_statuses(&[DecisionStatus::Active]),
        _ => filter,
    }
}

/// Returns the best `limit` records for `query`, which is an id, a path or text, and the number of
/// omitted matches.
pub fn search_memory(
    context: &Context,
    query: &str,
    limit: usize,
) -> Result<(Vec<RecordView>, usize)> {
    let store = Store::open_or_empty(&context.workspace)?;
    let record_ids = match store.resolve_id(query, None) {
        Ok(record_id) if query.contains('-') => vec![record_id],
        _ => search_records(&store, query)?,
    };

    let mut records = Vec::new();
    for &record_id in record_ids.iter().take(limit) {
        records.extend(store.get_any_record(record_id)?);
    }
    let views = build_views_with_freshness(context, &store, &records, ViewDetail::Summary)?;
    Ok((views, record_ids.len().saturating_sub(limit)))
}

/// Returns the records that are anchored in the file at path `query`, followed by the records that
/// contain a term of `query`, best match first.
fn search_records(store: &Store, query: &str) -> Result<Vec<RecordId>> {
    let mut terms = WeightedTerms::from_text(store, query, STOP_WORDS)?;
    if terms.is_empty() {
        terms = WeightedTerms::from_text(store, query, "")?;
    }
    let path_term = build_path_term(RepoPath::new(query.trim()));
    let mut record_ids = store.list_records_with_term(&path_term, u32::MAX)?;
    let path_matches: BTreeSet<RecordId> = record_ids.iter().copied().collect();
    let term_matches = terms.find_matching_records(store, u32::MAX)?;
    record_ids.extend(term_matches.into_iter().filter(|id| !path_matches.contains(id)));
    Ok(record_ids)
}

/// Returns the active records that are anchored to `symbol_id` or to a symbol nested in
/// `symbol_id`, most recently changed first. `symbol_id` may identify a file.
pub fn list_symbol_memory(snapshot: &Snapshot, symbol_id: SymbolId) -> Result<Vec<RecordView>> {
    let Some(store) = Store::open_read_only(snapshot.workspace())? else { return Ok(Vec::new()) };
    let anchor_resolver = AnchorResolver::new(snapshot);
    let branches = BranchTracker::new(snapshot.workspace());
    let records = find_records_anchored_to_symbol(&store, &anchor_resolver, symbol_id)?;
    let builder = RecordViewBuilder {
        store: &store,
        branches: &branches,
        anchor_resolver: Some(&anchor_resolver),
    };
    builder.build_summaries(&records)
}

fn find_records_anchored_to_symbol(
    store: &Store,
    anchor_resolver: &AnchorResolver,
    container: SymbolId,
) -> Result<Vec<Stored<AnyRecord>>> {
    let snapshot = anchor_resolver.snapshot;
    let mut keys = Vec::new();
    for (symbol_id, _) in snapshot.iter_symbols(container.file).skip(1) {
        if is_within_container(snapshot, symbol_id, container) {
            keys.push(build_symbol_term(&snapshot.format_qualified_name(symbol_id)));
        }
    }
    keys.push(build_path_term(snapshot.get_path(container.file)));

    let mut records = Vec::new();
    for record_id in find_records_by_keys(store, &keys, MAX_RECORDS_PER_ANCHOR_KEY)? {
        let Some(record) =
            store.get_any_record(record_id)?.filter(|record| is_active_record(record))
        else {
            continue;
        };
        let symbol_ids = anchor_resolver.resolve_anchors(&record);
        if symbol_ids
            .into_iter()
            .any(|symbol_id| is_within_container(snapshot, symbol_id, container))
        {
            records.push(record);
        }
    }
    records.sort_by_key(|record| Reverse(record.meta.clock));
    Ok(records)
}

/// Returns `true` if `symbol_id` equals `container` or is nested in `container`.
fn is_within_container(snapshot: &Snapshot, mut symbol_id: SymbolId, container: SymbolId) -> bool {
    while symbol_id.file == container.file && symbol_id.index > container.index {
        symbol_id.index = snapshot.get_symbol(symbol_id).parent.into();
    }
    symbol_id == container
}
