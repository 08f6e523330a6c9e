//! Locates anchored code in the current working tree and classifies its freshness. Only content is
//! compared: the age of a record has no effect.

use std::cell::{OnceCell, RefCell};
use std::fmt::{self, Display};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::anchor::{OutlineCache, read_source};
use super::hash::{hash_code, hash_lines};
use crate::error::Result;
use crate::index::{Snapshot, get_module_name};
use crate::repo_path::RepoPath;
use crate::resolve::{FileId, SymbolId};
use crate::search::target::format_target;
use crate::store::records::{Anchor, AnyRecord};
use crate::text;
use crate::workspace::absent::AbsentPaths;
use crate::workspace::repositories::find_repository;

/// The maximum number of same-name symbols that are read to find moved code.
const MAX_MOVE_CANDIDATES: usize = 32;
/// The minimum code size for rename detection. Shorter code is too often duplicated.
const MIN_RENAME_BYTES: usize = 60;

/// The state of a record's anchored code, compared with the time when the record was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Freshness {
    /// The code is unchanged.
    Fresh,
    /// The code is unchanged, but has another path or name.
    Moved,
    /// The code is not checked out or not readable, so it cannot be compared.
    Unknown,
    /// The code was edited or partly deleted.
    Changed,
    /// The code was deleted.
    Missing,
}

impl Freshness {
    /// Combines the freshness values in `anchors` into the record's freshness. The result is
    /// `Missing` only if every value is `Missing`, and is `Fresh` if `anchors` is empty.
    fn from_anchors(anchors: impl Iterator<Item = Self> + Clone) -> Self {
        if anchors.clone().min() == Some(Self::Missing) {
            return Self::Missing;
        }
        anchors.max().unwrap_or(Self::Fresh).min(Self::Changed)
    }
}

impl Display for Freshness {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The current location of all code that a record is anchored to.
pub struct RecordLocation {
    pub freshness: Freshness,
    /// The current target of each anchor, or its stored target if the code is not in the index.
    pub targets: Vec<String>,
}

/// The current location of the code that one anchor references.
struct AnchorLocation {
    freshness: Freshness,
    /// The anchored symbol, or `None` if the code is not in the index.
    symbol_id: Option<SymbolId>,
}

impl AnchorLocation {
    fn from_symbol(symbol_id: SymbolId, freshness: Freshness) -> Self {
        Self { freshness, symbol_id: Some(symbol_id) }
    }
}

/// Resolves anchors against an index snapshot, and caches source texts and hashes.
pub struct AnchorResolver<'a> {
    pub snapshot: &'a Snapshot,
    texts: RefCell<FxHashMap<FileId, String>>,
    hashes: RefCell<FxHashMap<SymbolId, String>>,
    absent_paths: OnceCell<Result<AbsentPaths>>,
}

impl<'a> AnchorResolver<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self {
            snapshot,
            texts: RefCell::default(),
            hashes: RefCell::default(),
            absent_paths: OnceCell::new(),
        }
    }

    /// Locates every anchor of `record`.
    pub fn locate_record(&self, record: &AnyRecord) -> RecordLocation {
        let mut anchor_freshness = Vec::new();
        let mut targets = Vec::new();
        for anchor in record.iter_anchors() {
            let location = self.locate_anchor(anchor);
            anchor_freshness.push(location.freshness);
            targets.push(match location.symbol_id {
                Some(symbol_id) => format_target(self.snapshot, symbol_id),
                None => anchor.to_string(),
            });
        }
        RecordLocation { freshness: Freshness::from_anchors(anchor_freshness.into_iter()), targets }
    }

    /// Returns the indexed symbol of `anchor`. No file is read unless the code has moved.
    pub fn resolve_anchor(&self, anchor: &Anchor) -> Option<SymbolId> {
        self.find_symbols_at_original_path(anchor)
            .pop()
            .or_else(|| self.locate_anchor(anchor).symbol_id)
    }

    /// Returns the indexed symbols that `record` is anchored to.
    pub fn resolve_anchors(&self, record: &AnyRecord) -> Vec<SymbolId> {
        record.iter_anchors().filter_map(|anchor| self.resolve_anchor(anchor)).collect()
    }

    /// Returns the symbols that have the path and the qualified name of `anchor`.
    fn find_symbols_at_original_path(&self, anchor: &Anchor) -> Vec<SymbolId> {
        let Some(file) = self.snapshot.find_file(RepoPath::new(&anchor.path)) else {
            return Vec::new();
        };
        self.snapshot
            .iter_symbols(file)
            .map(|(symbol_id, _)| symbol_id)
            .filter(|&symbol_id| self.has_qualified_name(symbol_id, anchor.symbol.as_deref()))
            .collect()
    }

    fn locate_anchor(&self, anchor: &Anchor) -> AnchorLocation {
        let original_symbols = self.find_symbols_at_original_path(anchor);
        if let Some(&last_symbol) = original_symbols.last() {
            return match original_symbols.into_iter().find(|&id| self.has_same_hash(anchor, id)) {
                Some(symbol_id) => AnchorLocation::from_symbol(symbol_id, Freshness::Fresh),
                None => AnchorLocation::from_symbol(last_symbol, Freshness::Changed),
            };
        }
        let original_file = self.snapshot.find_file(RepoPath::new(&anchor.path));
        if original_file.is_none()
            && let Some(freshness) = self.compare_unindexed_file(anchor)
        {
            return AnchorLocation { freshness, symbol_id: None };
        }
        self.locate_moved_code(anchor, original_file)
    }

    /// Searches for the code of `anchor` under another path or name: first by hash, then by line
    /// sketch. `original_file` is the file at `anchor.path`, or `None` if that file no longer
    /// exists.
    fn locate_moved_code(&self, anchor: &Anchor, original_file: Option<FileId>) -> AnchorLocation {
        let same_name_symbols = self.find_same_name_symbols(anchor);
        let rename_candidates = self.find_rename_candidates(anchor, original_file);
        let mut candidates = same_name_symbols.iter().copied().chain(rename_candidates);
        if let Some(symbol_id) = candidates.find(|&id| self.has_same_hash(anchor, id)) {
            return AnchorLocation::from_symbol(symbol_id, Freshness::Moved);
        }

        // Half of the sketch must match. While the original file exists, a symbol of the same name
        // is more likely to be unrelated, so more than half must match.
        let sketch_length = anchor.sketch.len().max(1) + usize::from(original_file.is_some());
        let best_match = same_name_symbols
            .into_iter()
            .rev()
            .map(|symbol_id| (self.count_shared_lines(anchor, symbol_id), symbol_id))
            .max_by_key(|&(shared_line_count, _)| shared_line_count);
        match best_match {
            Some((shared_line_count, symbol_id)) if 2 * shared_line_count >= sketch_length => {
                AnchorLocation::from_symbol(symbol_id, Freshness::Changed)
            }
            _ => AnchorLocation { freshness: Freshness::Missing, symbol_id: None },
        }
    }

    /// Counts the lines in the sketch of `anchor` that occur in the source of `symbol_id`.
    fn count_shared_lines(&self, anchor: &Anchor, symbol_id: SymbolId) -> usize {
        let line_hashes = self.with_symbol_source(symbol_id, hash_lines);
        anchor.sketch.iter().filter(|hash| line_hashes.binary_search(hash).is_ok()).count()
    }

    /// Compares `anchor` with a file that the index omits or that is not checked out. Returns
    /// `None` if the file or symbol was deleted or moved.
    fn compare_unindexed_file(&self, anchor: &Anchor) -> Option<Freshness> {
        let workspace = self.snapshot.workspace();
        let path = RepoPath::new(&anchor.path);
        let source = match read_source(workspace, path) {
            Some(source) => source,
            // An anchor with an empty hash records a deletion.
            None if anchor.hash.is_empty() => return Some(Freshness::Fresh),
            None if workspace.root.join(path).is_file() => return Some(Freshness::Unknown),
            None if !self.may_be_outside_checkout(path) => return None,
            None => match self.read_committed_text(path) {
                Some(source) => source,
                None => return Some(Freshness::Unknown),
            },
        };

        let outline = OutlineCache::new(workspace).parse_outline(path, &source);
        let hashes = outline.list_symbol_hashes(anchor.symbol.as_deref());
        if hashes.contains(&anchor.hash) {
            return Some(Freshness::Fresh);
        }
        (!hashes.is_empty()).then_some(Freshness::Changed)
    }

    /// Returns `true` if `path` is tracked but not checked out, or if git cannot list such paths.
    fn may_be_outside_checkout(&self, path: &RepoPath) -> bool {
        match self.absent_paths.get_or_init(|| self.snapshot.workspace().list_absent_paths()) {
            Ok(absent_paths) => absent_paths.contains(path),
            Err(error) => {
                tracing::debug!("assuming that {path} is outside the checkout: {error}");
                true
            }
        }
    }

    /// Returns the text of `path` in `HEAD`, or `None` if this clone cannot read it.
    fn read_committed_text(&self, path: &RepoPath) -> Option<String> {
        let repositories = self.snapshot.list_repositories();
        let (entry, inner_path) = find_repository(&repositories, path)?;
        let blobs = entry.repository.read_blobs(&[&format!("HEAD:{inner_path}")]).ok()?;
        Some(text::decode_file(path, &blobs[0]).into_owned())
    }

    /// Returns `true` if `symbol_id` is named `qualified_name`, where `None` names the file.
    fn has_qualified_name(&self, symbol_id: SymbolId, qualified_name: Option<&str>) -> bool {
        let Some(qualified_name) = qualified_name else { return symbol_id.is_file() };
        // The suffix test avoids formatting the qualified name of most symbols.
        !symbol_id.is_file()
            && qualified_name.ends_with(self.snapshot.get_name(symbol_id))
            && self.snapshot.format_qualified_name(symbol_id) == qualified_name
    }

    fn has_same_hash(&self, anchor: &Anchor, symbol_id: SymbolId) -> bool {
        let mut hashes = self.hashes.borrow_mut();
        let hash = hashes.entry(symbol_id).or_insert_with(|| {
            let name = &self.snapshot.get_symbol(symbol_id).name;
            self.with_symbol_source(symbol_id, |source| hash_code(source, name))
        });
        *hash == anchor.hash
    }

    /// Calls `read` with the source text of `symbol_id`.
    fn with_symbol_source<T>(&self, symbol_id: SymbolId, read: impl FnOnce(&str) -> T) -> T {
        let mut texts = self.texts.borrow_mut();
        let file = symbol_id.file;
        let text = texts.entry(file).or_insert_with(|| self.snapshot.read_text(file));
        if symbol_id.is_file() {
            return read(text);
        }
        let bytes = &self.snapshot.get_symbol(symbol_id).bytes;
        let range = bytes.start.to_native() as usize..bytes.end.to_native() as usize;
        read(text.get(range).unwrap_or(""))
    }

    /// Returns the symbols that have the name of `anchor`. For a file anchor, returns the files
    /// that have its module name or define one of its landmarks, starting with the rarest name.
    fn find_same_name_symbols(&self, anchor: &Anchor) -> Vec<SymbolId> {
        let mut symbol_ids = match &anchor.symbol {
            Some(qualified_name) => {
                let mut symbol_ids = self.find_symbols_by_last_component(qualified_name);
                symbol_ids.retain(|symbol_id| !symbol_id.is_file());
                symbol_ids
            }
            None => {
                let module_name = get_module_name(RepoPath::new(&anchor.path));
                let names = anchor.landmarks.iter().map(String::as_str).chain([module_name]);
                let mut matches: Vec<_> =
                    names.map(|name| self.find_symbols_by_last_component(name)).collect();
                matches.sort_by_key(Vec::len);
                matches.iter().flatten().map(|id| SymbolId::for_file(id.file)).collect()
            }
        };
        symbol_ids.dedup();
        symbol_ids.truncate(MAX_MOVE_CANDIDATES);
        symbol_ids
    }

    /// Returns the symbols whose name is the last component of `qualified_name`, with the exact
    /// matches of `qualified_name` first.
    fn find_symbols_by_last_component(&self, qualified_name: &str) -> Vec<SymbolId> {
        let name = qualified_name.rsplit('.').next().unwrap_or(qualified_name);
        let mut symbol_ids = self.snapshot.find_symbols_by_folded_name(name);
        symbol_ids.sort_by_key(|&id| !self.has_qualified_name(id, Some(qualified_name)));
        symbol_ids
    }

    /// Returns the code that may be `anchor` under another name: for a symbol, the symbols of
    /// `original_file`; for a file, the files of the same size.
    fn find_rename_candidates(
        &self,
        anchor: &Anchor,
        original_file: Option<FileId>,
    ) -> impl Iterator<Item = SymbolId> {
        let is_symbol = anchor.symbol.is_some();
        let sibling_symbols = original_file
            .filter(|_| is_symbol && anchor.size >= MIN_RENAME_BYTES)
            .into_iter()
            .flat_map(|file| self.snapshot.iter_symbols(file).skip(1))
            .map(|(symbol_id, _)| symbol_id);
        let same_size_files = (!is_symbol && anchor.size > 0)
            .then(|| self.snapshot.iter_files())
            .into_iter()
            .flatten()
            .map(SymbolId::for_file)
            .filter(|&id| self.snapshot.get_symbol(id).bytes.end == anchor.size as u32);
        sibling_symbols.chain(same_size_files)
    }
}

#[cfg(test)]
mod tests {
    use super::Freshness::{self, Changed, Fresh, Missing, Moved, Unknown};

    #[test]
    fn record_has_worst_freshness_of_its_anchors() {
        assert_eq!(Freshness::from_anchors([Fresh, Moved].into_iter()), Moved);
        assert_eq!(Freshness::from_anchors([Unknown, Changed, Fresh].into_iter()), Changed);
    }

    #[test]
    fn record_is_missing_only_if_all_anchors_are() {
        assert_eq!(Freshness::from_anchors([Missing, Missing].into_iter()), Missing);
        assert_eq!(Freshness::from_anchors([Missing, Fresh].into_iter()), Changed);
    }

    #[test]
    fn record_without_anchors_is_fresh() {
        assert_eq!(Freshness::from_anchors([].into_iter()), Fresh);
    }
}
