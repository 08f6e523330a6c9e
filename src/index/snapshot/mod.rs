//! An immutable generation of the index, with its queries for files, symbols and postings.

mod edges;

use std::ops::Range;
use std::sync::OnceLock;

use xxhash_rust::xxh3::xxh3_64;

use super::archive::{MappedArchive, deserialize_archived_value};
use super::cache::{IndexCache, PartRef};
use super::compaction::{self, PartSize, SlotMap};
use super::link_table::LinkTable;
use super::manifest::{
    ArchivedFileRow, ArchivedPartSlot, IndexManifest, MANIFEST_HEAD, find_prefix_range,
};
use super::postings::IndexField;
use super::role::FileRole;
use super::segment::{FileLengths, Segment};
use super::shard::{IndexShard, Posting};
use super::trigram_filter::TrigramQuery;
use crate::extract::{ArchivedFileFacts, ArchivedSymbol, SymbolKind};
use crate::redact::mask_secrets;
use crate::repo_path::RepoPath;
use crate::resolve::{FileId, SymbolId};
use crate::text::words;
use crate::workspace::Workspace;
use crate::workspace::repositories::WorkspaceRepository;
use crate::workspace::walk::{ArchivedWalkEntryKind, GIT_ENTRY_NAME, SkipReason};

/// The minimum file count for parallel queries. On a smaller index, thread pool startup takes
/// longer than the query.
const MIN_PARALLEL_FILE_COUNT: usize = 1000;

/// A read-only view of one index generation, isolated from later updates.
pub struct Snapshot {
    workspace: Workspace,
    pub(super) manifest: MappedArchive<IndexManifest>,
    pub(super) parts: SnapshotParts,
    segment_files: OnceLock<SlotMap>,
    link_files: OnceLock<SlotMap>,
}

/// The mapped parts of a generation, in the order of the manifest.
#[derive(Default)]
pub(super) struct SnapshotParts {
    pub segments: Vec<(Segment, PartRef)>,
    pub link_tables: Vec<(MappedArchive<LinkTable>, PartRef)>,
}

impl SnapshotParts {
    /// Iterates over the segment references, followed by the link table references.
    pub fn iter_references(&self) -> impl Iterator<Item = PartRef> {
        let segments = self.segments.iter().map(|&(_, reference)| reference);
        segments.chain(self.link_tables.iter().map(|&(_, reference)| reference))
    }

    /// Returns the batch and the slot count of each segment.
    pub fn list_segment_sizes(&self) -> Vec<PartSize> {
        let sizes = self.segments.iter().map(|(segment, reference)| PartSize {
            batch: reference.batch,
            slot_count: segment.slot_count(),
        });
        sizes.collect()
    }

    /// Returns the batch and the slot count of each link table.
    pub fn list_link_table_sizes(&self) -> Vec<PartSize> {
        let sizes = self.link_tables.iter().map(|(table, reference)| PartSize {
            batch: reference.batch,
            slot_count: table.slot_count(),
        });
        sizes.collect()
    }
}

impl Snapshot {
    pub(super) fn new(
        workspace: &Workspace,
        manifest: MappedArchive<IndexManifest>,
        parts: SnapshotParts,
    ) -> Self {
        Self {
            workspace: workspace.clone(),
            manifest,
            parts,
            segment_files: OnceLock::new(),
            link_files: OnceLock::new(),
        }
    }

    /// Maps the current generation of `cache`. Returns `None` if any file is missing or corrupt.
    pub(super) fn load_from_cache(workspace: &Workspace, cache: &IndexCache) -> Option<Self> {
        let _span = tracing::info_span!("load_snapshot").entered();
        let manifest = cache.read_head::<IndexManifest>(MANIFEST_HEAD)?;
        let mut parts = SnapshotParts::default();
        for archived in manifest.segments.iter() {
            let (data, reference) =
                cache.read_part(MANIFEST_HEAD, deserialize_archived_value(archived))?;
            parts.segments.push((Segment::from(data), reference));
        }
        for archived in manifest.link_tables.iter() {
            parts
                .link_tables
                .push(cache.read_part(MANIFEST_HEAD, deserialize_archived_value(archived))?);
        }
        Some(Self::new(workspace, manifest, parts))
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Returns whether there are too few files for parallel processing to be faster.
    pub fn is_small(&self) -> bool {
        self.manifest.files.len() < MIN_PARALLEL_FILE_COUNT
    }

    /// Iterates over the indexed files in path order.
    pub fn iter_files(&self) -> impl ExactSizeIterator<Item = FileId> + Clone + use<> {
        (0..self.manifest.files.len() as u32).map(FileId)
    }

    /// Returns the id of the file `path`, or `None` if `path` is not indexed.
    pub fn find_file(&self, path: &str) -> Option<FileId> {
        let index = self.manifest.files.binary_search_by(|row| row.path.as_str().cmp(path)).ok()?;
        Some(FileId(index as u32))
    }

    /// Returns the id of the file `path` if the indexed content equals `text`.
    pub fn find_file_with_text(&self, path: &str, text: &str) -> Option<FileId> {
        self.find_file(path).filter(|&file| self.has_text(file, text))
    }

    /// Iterates over the files whose path starts with the string `prefix`, in path order.
    pub fn find_files_with_prefix(
        &self,
        prefix: &str,
    ) -> impl ExactSizeIterator<Item = FileId> + Clone + use<> {
        let range = find_prefix_range(&self.manifest.files, prefix, |row| &row.path);
        (range.start as u32..range.end as u32).map(FileId)
    }

    /// Returns a sorted superset of the files whose raw content satisfies `query`, without reading
    /// any file.
    pub fn find_candidate_files(&self, query: &TrigramQuery) -> Vec<FileId> {
        let candidates = self.iter_files().filter(|&file| {
            let (segment, slot) = self.get_segment(file);
            segment.may_match(slot, query)
        });
        candidates.collect()
    }

    /// Returns a sorted superset of the files that contain `literal`, without reading any file.
    pub fn find_files_containing(&self, literal: &str) -> Vec<FileId> {
        self.find_candidate_files(&TrigramQuery::from_literal(literal.as_bytes()))
    }

    /// Returns the path of `file`, relative to the workspace root.
    pub fn get_path(&self, file: FileId) -> &RepoPath {
        RepoPath::new(&self.get_row(file).path)
    }

    /// Returns the `FileRole` of `file`.
    pub fn get_role(&self, file: FileId) -> FileRole {
        self.get_row(file).role
    }

    /// Returns `true` if a tool generated `file`.
    pub fn is_generated(&self, file: FileId) -> bool {
        self.get_row(file).is_generated
    }

    /// Returns the symbol and term counts of `file`.
    pub fn get_lengths(&self, file: FileId) -> FileLengths {
        deserialize_archived_value(&self.get_row(file).lengths)
    }

    /// Returns the total symbol and term counts of all files.
    pub fn sum_lengths(&self) -> FileLengths<u64> {
        let mut total = FileLengths::<u64>::default();
        for file in self.iter_files() {
            let lengths = self.get_lengths(file);
            total.symbols += u64::from(lengths.symbols);
            total.body += u64::from(lengths.body);
            total.names += u64::from(lengths.names);
            total.path += u64::from(lengths.path);
        }
        total
    }

    /// Returns the facts that were extracted from `file`.
    pub fn get_facts(&self, file: FileId) -> &ArchivedFileFacts {
        let (segment, slot) = self.get_segment(file);
        segment.get_facts(slot)
    }

    /// Reads `file` from the working tree and masks its secrets, as indexing does. Returns an empty
    /// string if the file cannot be read.
    pub fn read_text(&self, file: FileId) -> String {
        let text = self.workspace.read_file(self.get_path(file)).unwrap_or_default();
        // Hashing is much faster than scanning, and detects an edit made since the refresh.
        if !self.get_row(file).has_secrets && self.has_text(file, &text) {
            return text;
        }
        mask_secrets(&text).into_owned()
    }

    /// Iterates over the paths that were not indexed, with the reason for each, in path order.
    pub fn iter_skipped_paths(&self) -> impl Iterator<Item = (&RepoPath, SkipReason)> {
        self.manifest.other_entries.iter().filter_map(|entry| match &entry.kind {
            ArchivedWalkEntryKind::Skipped(reason) => {
                Some((RepoPath::new(&entry.path), deserialize_archived_value(reason)))
            }
            _ => None,
        })
    }

    /// Lists the indexed repositories, sorted by prefix, without starting git.
    pub fn list_repositories(&self) -> Vec<WorkspaceRepository> {
        let mut repositories = Vec::new();
        for entry in self.manifest.other_entries.iter() {
            if let ArchivedWalkEntryKind::GitInputs { repository_kind, .. } = &entry.kind
                && let Some(kind) = repository_kind.as_ref()
                && let Some(prefix) = entry.path.strip_suffix(GIT_ENTRY_NAME)
            {
                let kind = deserialize_archived_value(kind);
                repositories.extend(self.workspace.open_repository(prefix, kind));
            }
        }
        repositories.sort_by(|left, right| left.prefix.cmp(&right.prefix));
        repositories
    }

    /// Iterates over the symbols of `file`: the file symbol, then the definitions in source order.
    /// Omits fields.
    pub fn iter_symbols(
        &self,
        file: FileId,
    ) -> impl DoubleEndedIterator<Item = (SymbolId, &ArchivedSymbol)> {
        let symbols = self.get_facts(file).symbols.iter().enumerate();
        symbols.map(move |(index, symbol)| (SymbolId { file, index: index as u32 }, symbol))
    }

    /// Iterates over the fields of `file`, in source order.
    pub fn iter_fields(
        &self,
        file: FileId,
    ) -> impl DoubleEndedIterator<Item = (SymbolId, &ArchivedSymbol)> {
        let facts = self.get_facts(file);
        let indices = facts.symbols.len()..facts.symbols.len() + facts.fields.len();
        indices.map(move |index| SymbolId { file, index: index as u32 }).zip(facts.fields.iter())
    }

    /// Returns the stored definition of the symbol `id`.
    pub fn get_symbol(&self, id: SymbolId) -> &ArchivedSymbol {
        self.get_facts(id.file).get_symbol(id.index)
    }

    /// Returns the unqualified name of the symbol `id`, or the file name for a file symbol.
    pub fn get_name(&self, id: SymbolId) -> &str {
        if id.is_file() { self.get_path(id.file).file_name() } else { &self.get_symbol(id).name }
    }

    /// Formats the name of the symbol `id` as `Container.name`, or as `name` without a container.
    pub fn format_qualified_name(&self, id: SymbolId) -> String {
        match self.get_symbol(id).container.as_str() {
            "" => self.get_name(id).to_owned(),
            container => format!("{container}.{}", self.get_name(id)),
        }
    }

    /// Returns whether the symbol `id` is a test or is defined in a test file.
    pub fn is_test(&self, id: SymbolId) -> bool {
        self.get_role(id.file) == FileRole::Test || self.get_symbol(id).is_test
    }

    /// Returns the innermost symbol of `file` that spans `line`, or else the file symbol.
    pub fn find_symbol_at_line(&self, file: FileId, line: u32) -> SymbolId {
        self.iter_symbols(file)
            .rfind(|(_, symbol)| symbol.start_line <= line && symbol.end_line >= line)
            .map_or(SymbolId::for_file(file), |(id, _)| id)
    }

    /// Iterates over the slices of `text` that are inside the symbol `id` and outside its nested
    /// symbols. `text` is the content of the symbol's file.
    pub fn iter_exclusive_text<'a>(
        &self,
        id: SymbolId,
        text: &'a str,
    ) -> impl Iterator<Item = &'a str> {
        let Range { start, end } = get_byte_range(self.get_symbol(id));
        let child_ranges = self
            .get_facts(id.file)
            .symbols
            .iter()
            .skip(id.index as usize + 1)
            .take_while(move |symbol| get_byte_range(symbol).start < end)
            .filter(move |symbol| symbol.parent == id.index)
            .map(get_byte_range);

        // The empty range at `end` yields the text after the last child.
        let mut cursor = start;
        child_ranges.chain(std::iter::once(end..end)).map(move |child_range| {
            let slice = text.get(cursor..child_range.start).unwrap_or_default();
            cursor = child_range.end;
            slice
        })
    }

    /// Returns the symbols whose name equals `name`, ignoring case and separators, sorted. A file
    /// symbol matches by its module name. Omits fields.
    pub fn find_symbols_by_folded_name(&self, name: &str) -> Vec<SymbolId> {
        let mut symbols = Vec::new();
        self.for_each_posting(IndexField::Exact, &words::fold_name(name), |posting| {
            symbols.push(posting.symbol);
        });
        symbols.sort_unstable();
        symbols
    }

    /// Returns the fields whose name equals `name`, ignoring case and separators, sorted.
    pub fn find_fields_by_folded_name(&self, name: &str) -> Vec<SymbolId> {
        let mut fields = Vec::new();
        self.for_each_field_posting(IndexField::Exact, &words::fold_name(name), |posting| {
            fields.push(posting.symbol);
        });
        fields.sort_unstable();
        fields
    }

    /// Returns the shards of the inverted index, one for each segment.
    pub fn list_shards(&self) -> Vec<IndexShard<'_>> {
        let segments = self.parts.segments.iter().map(|(segment, _)| segment);
        let files_by_slot = self.segment_files.get_or_init(|| {
            let slot_counts = segments.clone().map(Segment::slot_count);
            self.map_slots_to_files(slot_counts, |row| &row.segment_slot)
        });
        segments.zip(files_by_slot).map(|(segment, files)| IndexShard { segment, files }).collect()
    }

    /// Returns the index of the shard that contains `file`, and the file's slot in that shard.
    pub fn get_shard_position(&self, file: FileId) -> (usize, u32) {
        let ArchivedPartSlot { part, slot } = self.get_row(file).segment_slot;
        (part.to_native() as usize, slot.to_native())
    }

    /// Calls `visit` for each symbol that contains `term` in `field`. The symbols of a file are
    /// consecutive and in order, but the order of files depends on how the index was built.
    pub fn for_each_posting(&self, field: IndexField, term: &str, mut visit: impl FnMut(Posting)) {
        for shard in self.list_shards() {
            shard.for_each_posting(field, term, &mut visit);
        }
    }

    /// Calls `visit` for each symbol of kind [`SymbolKind::Field`] that contains `term` in `field`.
    /// Such a symbol has terms only in [`IndexField::Name`] and [`IndexField::Exact`].
    pub fn for_each_field_posting(
        &self,
        field: IndexField,
        term: &str,
        mut visit: impl FnMut(Posting),
    ) {
        for shard in self.list_shards() {
            shard.for_each_live_posting(field, term, |posting| {
                if posting.kind == SymbolKind::Field {
                    visit(posting);
                }
            });
        }
    }

    /// Returns the postings of `term` in `field`, in the order of [`Self::for_each_posting`].
    pub fn collect_postings(&self, field: IndexField, term: &str) -> Vec<Posting> {
        let mut postings = Vec::new();
        self.for_each_posting(field, term, |posting| postings.push(posting));
        postings
    }

    /// Calls `visit` with every term of `field` that starts with `prefix`. The terms may include
    /// duplicates and terms that occur only in dead slots.
    pub fn for_each_term(&self, field: IndexField, prefix: &str, mut visit: impl FnMut(&str)) {
        for (segment, _) in &self.parts.segments {
            segment.for_each_term(field, prefix, &mut visit);
        }
    }

    pub(super) fn get_row(&self, file: FileId) -> &ArchivedFileRow {
        &self.manifest.files[file.0 as usize]
    }

    /// Returns whether `file` was indexed with exactly `text`.
    fn has_text(&self, file: FileId, text: &str) -> bool {
        self.get_row(file).text_hash == xxh3_64(text.as_bytes())
    }

    /// Returns the segment that contains `file`, and the file's slot in that segment.
    fn get_segment(&self, file: FileId) -> (&Segment, u32) {
        let (part, slot) = self.get_shard_position(file);
        (&self.parts.segments[part].0, slot)
    }

    /// Builds the slot map for parts whose sizes are `slot_counts`. `get_slot` returns the
    /// `PartSlot` of a row.
    fn map_slots_to_files(
        &self,
        slot_counts: impl Iterator<Item = usize>,
        get_slot: impl Fn(&ArchivedFileRow) -> &ArchivedPartSlot,
    ) -> SlotMap {
        let file_slots =
            self.manifest.files.iter().map(|row| deserialize_archived_value(get_slot(row)));
        compaction::map_slots_to_files(slot_counts, file_slots)
    }
}

fn get_byte_range(symbol: &ArchivedSymbol) -> Range<usize> {
    symbol.bytes.start.to_native() as usize..symbol.bytes.end.to_native() as usize
}
