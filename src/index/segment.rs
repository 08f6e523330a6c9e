//! Segments, which store the facts and the inverted index of a batch of files. Each symbol is one
//! document of the inverted index.

use std::ops::Range;
use std::sync::OnceLock;

use super::archive::{MappedArchive, Storable};
use super::postings::{IndexField, PostingFiles, PostingsReader, PostingsWriter};
use super::role::get_module_name;
use super::trigram_filter::{TrigramFilterWriter, TrigramFilters, TrigramQuery};
use crate::extract::{ArchivedFileFacts, FileFacts, Symbol, SymbolKind};
use crate::text::{decode_byte_order_mark, words};

/// The average number of entries in a bucket of the exported-name table.
const NAMES_PER_BUCKET: usize = 2;
const VALIDATED_SEGMENT_MESSAGE: &str = "a validated segment is readable";

/// The stored form of a segment.
#[derive(rkyv::Archive, rkyv::Serialize)]
pub struct SegmentData {
    /// The file in each slot.
    files: Vec<SegmentFile>,
    /// The symbol of each document id.
    documents: Vec<SymbolDocument>,
    postings: PostingFiles,
    trigram_filters: TrigramFilters,
    /// The sorted (name hash, slot) pairs, with one pair for each global name that a file exports.
    exported_names: Vec<(u32, u32)>,
    /// The start of each hash bucket in `exported_names`, followed by the total length. A name is
    /// looked up in every segment, and a binary search would cost a cache miss at each step.
    bucket_starts: Vec<u32>,
}

impl Storable for SegmentData {}

/// The data of one slot of a segment.
#[derive(rkyv::Archive, rkyv::Serialize)]
struct SegmentFile {
    facts: FileFacts,
    /// The indices of the symbols and fields of `facts`, sorted by symbol key.
    symbols_by_key: Vec<u32>,
}

/// The properties of a symbol that scoring reads without accessing the facts of its file.
#[derive(rkyv::Archive, rkyv::Serialize)]
pub struct SymbolDocument {
    /// The slot of the symbol's file in the segment.
    pub slot: u32,
    /// The index of the symbol in its file.
    pub index: u32,
    /// The number of terms in the body, excluding nested symbols.
    pub length: u32,
    /// The number of terms in the name.
    pub name_length: u16,
    pub kind: SymbolKind,
    pub is_test: bool,
}

/// The symbol and term counts of a file, which are used for length normalization of scores.
#[derive(Clone, Copy, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct FileLengths<T = u32> {
    /// The number of symbols, including the file symbol and excluding fields.
    pub symbols: T,
    /// The number of terms in the text.
    pub body: T,
    /// The number of terms in all symbol names.
    pub names: T,
    /// The number of terms in the path.
    pub path: T,
}

/// Accumulates files in memory and builds a [`SegmentData`].
#[derive(Default)]
pub struct SegmentWriter {
    files: Vec<SegmentFile>,
    documents: Vec<SymbolDocument>,
    postings: PostingsWriter,
    trigram_filters: TrigramFilterWriter,
}

impl SegmentWriter {
    /// Adds the file `path`, with the raw content `bytes`, the masked `text` and `facts`, in the
    /// next slot and returns the file's lengths.
    pub fn add_file(
        &mut self,
        path: &str,
        bytes: &[u8],
        text: &str,
        facts: FileFacts,
    ) -> FileLengths {
        self.trigram_filters.add_file(&decode_byte_order_mark(bytes));
        let mut lengths = FileLengths {
            symbols: facts.symbols.len() as u32,
            // The path becomes part of the first document, which is the file symbol.
            path: self.postings.add_text(IndexField::Path, path),
            ..FileLengths::default()
        };

        let ranges = compute_exclusive_ranges(&facts.symbols);
        let ranges_by_symbol = ranges.chunk_by(|left, right| left.0 == right.0);
        for ((symbol, symbol_ranges), index) in facts.symbols.iter().zip(ranges_by_symbol).zip(0..)
        {
            let mut length = 0;
            for (_, range) in symbol_ranges {
                length += self.postings.add_text(IndexField::Body, slice_text(text, range));
            }
            let is_file = symbol.kind == SymbolKind::File;
            let name = if is_file { get_module_name(path) } else { &symbol.name };
            let name_length = self.postings.add_text(IndexField::Name, name);
            self.postings.add_text(IndexField::Comment, slice_text(text, &symbol.doc));
            self.postings.add_term(IndexField::Exact, &words::fold_name(name));
            self.postings.end_document();

            self.documents.push(SymbolDocument {
                slot: self.files.len() as u32,
                index,
                length,
                name_length: name_length as u16,
                kind: symbol.kind,
                is_test: symbol.is_test,
            });
            lengths.body += length;
            lengths.names += name_length;
        }

        for (field, index) in facts.fields.iter().zip(lengths.symbols..) {
            self.add_field_document(field, index);
        }

        let keys = facts.symbols.iter().chain(&facts.fields).map(|symbol| symbol.key);
        let mut keyed_indices: Vec<(u32, u32)> = keys.zip(0..).collect();
        keyed_indices.sort_unstable();
        let symbols_by_key = keyed_indices.into_iter().map(|(_, index)| index).collect();
        self.files.push(SegmentFile { facts, symbols_by_key });
        lengths
    }

    /// Adds the document of `field`, which has `index` in the file of the next slot. The document
    /// has only a name, and does not count towards the file's lengths.
    fn add_field_document(&mut self, field: &Symbol, index: u32) {
        let name_length = self.postings.add_text(IndexField::Name, &field.name);
        self.postings.add_term(IndexField::Exact, &words::fold_name(&field.name));
        self.postings.end_document();
        self.documents.push(SymbolDocument {
            slot: self.files.len() as u32,
            index,
            length: 0,
            name_length: name_length as u16,
            kind: field.kind,
            is_test: field.is_test,
        });
    }

    /// Builds the exported-name table and the inverted index.
    pub fn into_segment_data(self) -> tantivy::Result<SegmentData> {
        let mut exported_names = Vec::new();
        for (file, slot) in self.files.iter().zip(0u32..) {
            let names = file.facts.ir.iter_global_names();
            exported_names.extend(names.map(|name| (hash_name(name), slot)));
        }
        exported_names.sort_unstable();
        exported_names.dedup();

        Ok(SegmentData {
            bucket_starts: compute_bucket_starts(&exported_names),
            exported_names,
            postings: self.postings.into_files()?,
            trigram_filters: self.trigram_filters.into_filters(),
            files: self.files,
            documents: self.documents,
        })
    }
}

/// Returns the byte `range` of `text`, or an empty string if the range is invalid.
fn slice_text<'a>(text: &'a str, range: &Range<u32>) -> &'a str {
    text.get(range.start as usize..range.end as usize).unwrap_or_default()
}

fn hash_name(name: &str) -> u32 {
    xxhash_rust::xxh3::xxh3_64(name.as_bytes()) as u32
}

/// Maps `hash` to one of `bucket_count` buckets, preserving the order of hashes.
fn get_bucket_index(hash: u32, bucket_count: usize) -> usize {
    ((u64::from(hash) * bucket_count as u64) >> u32::BITS) as usize
}

/// Returns the start index of each bucket in the sorted `exported_names`, followed by
/// `exported_names.len()`.
fn compute_bucket_starts(exported_names: &[(u32, u32)]) -> Vec<u32> {
    let bucket_count = exported_names.len() / NAMES_PER_BUCKET + 1;
    let mut starts = vec![0; bucket_count + 1];
    for &(hash, _) in exported_names {
        starts[get_bucket_index(hash, bucket_count) + 1] += 1;
    }
    for bucket in 0..bucket_count {
        starts[bucket + 1] += starts[bucket];
    }
    starts
}

/// Returns (symbol index, byte range) pairs that cover each symbol in `symbols`, excluding nested
/// symbols. The pairs are sorted by symbol index, and every symbol has at least one pair.
fn compute_exclusive_ranges(symbols: &[Symbol]) -> Vec<(u32, Range<u32>)> {
    let mut cursors: Vec<u32> = symbols.iter().map(|symbol| symbol.bytes.start).collect();
    let mut ranges = Vec::with_capacity(symbols.len() * 2);
    for symbol in &symbols[1..] {
        let parent_cursor = &mut cursors[symbol.parent as usize];
        ranges.push((symbol.parent, *parent_cursor..symbol.bytes.start));
        *parent_cursor = symbol.bytes.end.max(*parent_cursor);
    }
    for (index, symbol) in (0..).zip(symbols) {
        ranges.push((index, cursors[index as usize]..symbol.bytes.end));
    }
    ranges.sort_by_key(|&(index, _)| index);
    ranges
}

/// A memory-mapped segment. Its inverted index is opened on first use.
pub struct Segment {
    data: MappedArchive<SegmentData>,
    postings: OnceLock<PostingsReader>,
}

impl From<MappedArchive<SegmentData>> for Segment {
    fn from(data: MappedArchive<SegmentData>) -> Self {
        Self { data, postings: OnceLock::new() }
    }
}

impl Segment {
    /// Returns the number of live and dead slots.
    pub fn slot_count(&self) -> usize {
        self.data.files.len()
    }

    /// Removes the segment's pages from the resident set.
    pub fn release_pages(&self) {
        self.data.release_pages();
    }

    /// Returns the facts of the file in `slot`.
    pub fn get_facts(&self, slot: u32) -> &ArchivedFileFacts {
        &self.data.files[slot as usize].facts
    }

    /// Returns `false` only if the raw content of the file in `slot` does not satisfy `query`.
    pub fn may_match(&self, slot: u32, query: &TrigramQuery) -> bool {
        self.data.trigram_filters.may_match(slot, query)
    }

    /// Iterates over the slots that export the global `name`. Hash collisions can cause false
    /// positives.
    pub fn find_exporting_slots(&self, name: &str) -> impl Iterator<Item = u32> {
        let hash = hash_name(name);
        let starts = &self.data.bucket_starts;
        let bucket = get_bucket_index(hash, starts.len() - 1);
        let range = starts[bucket].to_native() as usize..starts[bucket + 1].to_native() as usize;
        let entries = self.data.exported_names[range].iter();
        entries.filter(move |entry| entry.0 == hash).map(|entry| entry.1.to_native())
    }

    /// Returns the index of the symbol with `key` in the file in `slot`.
    pub fn find_symbol_by_key(&self, slot: u32, key: u32) -> Option<u32> {
        let file = &self.data.files[slot as usize];
        let position = file.symbols_by_key.binary_search_by_key(&key, |index| {
            file.facts.get_symbol(index.to_native()).key.to_native()
        });
        Some(file.symbols_by_key[position.ok()?].to_native())
    }

    /// Calls `visit` with each document that contains `term` in `field`, and the term frequency.
    pub fn for_each_document(
        &self,
        field: IndexField,
        term: &str,
        mut visit: impl FnMut(&ArchivedSymbolDocument, u32),
    ) {
        let documents = self.data.documents.as_slice();
        self.get_postings_reader()
            .for_each_document(field, term, |id, count| visit(&documents[id as usize], count))
            .expect(VALIDATED_SEGMENT_MESSAGE);
    }

    /// Calls `visit` with each distinct term of `field`.
    pub fn for_each_term(&self, field: IndexField, prefix: &str, visit: impl FnMut(&str)) {
        self.get_postings_reader()
            .for_each_term(field, prefix, visit)
            .expect(VALIDATED_SEGMENT_MESSAGE);
    }

    fn get_postings_reader(&self) -> &PostingsReader {
        self.postings.get_or_init(|| {
            PostingsReader::open(&self.data.postings, |bytes| self.data.share_slice(bytes))
                .expect(VALIDATED_SEGMENT_MESSAGE)
        })
    }
}
