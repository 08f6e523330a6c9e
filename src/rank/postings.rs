//! Reads the postings of a goal's terms, shard by shard. Memory use is proportional to the number
//! of postings, not to the number of symbols.

use std::ops::Range;

use super::goal::Goal;
use super::parallel::map_in_parallel;
use crate::index::{FileRole, IndexField, IndexShard, Posting, Snapshot};
use crate::resolve::FileId;
use crate::search::bm25::compute_idf;

/// The document counts and lengths for BM25.
///
/// Only source files are counted, unless the repository has no source files. Tests and documents
/// often outnumber source files and would dominate the IDF.
pub struct CorpusStatistics {
    /// Whether each file counts toward the statistics.
    is_counted: Vec<bool>,
    pub relative_lengths: Vec<RelativeLengths>,
    file_count: f32,
    symbol_count: f32,
    pub average_symbol_length: f32,
}

/// A file's index field lengths, each divided by the field's average length.
pub struct RelativeLengths {
    pub body: f32,
    pub names: f32,
    pub path: f32,
}

impl CorpusStatistics {
    pub fn new(snapshot: &Snapshot) -> Self {
        let is_source = |file| snapshot.get_role(file) == FileRole::Source;
        let has_source = snapshot.iter_files().any(is_source);
        let is_counted: Vec<bool> =
            snapshot.iter_files().map(|file| !has_source || is_source(file)).collect();

        let mut relative_lengths = Vec::with_capacity(is_counted.len());
        let mut totals = [0u64; 5];
        for (file, &is_counted) in snapshot.iter_files().zip(&is_counted) {
            let lengths = snapshot.get_lengths(file);
            relative_lengths.push(RelativeLengths {
                body: lengths.body as f32,
                names: lengths.names as f32,
                path: lengths.path as f32,
            });
            if is_counted {
                let addends = [lengths.body, lengths.names, lengths.path, lengths.symbols, 1];
                for (total, addend) in totals.iter_mut().zip(addends) {
                    *total += u64::from(addend);
                }
            }
        }

        let [body_total, names_total, path_total, symbol_count, file_count] =
            totals.map(|total| total.max(1) as f32);
        for lengths in &mut relative_lengths {
            lengths.body = lengths.body * file_count / body_total;
            lengths.names = lengths.names * file_count / names_total;
            lengths.path = lengths.path * file_count / path_total;
        }
        let average_symbol_length = body_total / symbol_count;
        Self { is_counted, relative_lengths, file_count, symbol_count, average_symbol_length }
    }
}

/// The occurrences of a term in one symbol.
pub struct SymbolPosting {
    pub symbol_index: u32,
    /// The term-frequency component of the score.
    pub tf: f32,
}

/// The occurrences of a term in one file.
struct FilePosting {
    file: FileId,
    count: u32,
    /// The range of the file's symbols in [`TermPostings::hits`].
    hit_range: Range<u32>,
}

/// The postings of one term in one shard, in the shard's file order.
#[derive(Default)]
pub struct TermPostings {
    files: Vec<FilePosting>,
    hits: Vec<SymbolPosting>,
}

impl TermPostings {
    fn from_shard(
        shard: &IndexShard,
        field: IndexField,
        term: &str,
        compute_tf: impl Fn(&Posting) -> f32,
    ) -> Self {
        let mut files: Vec<FilePosting> = Vec::new();
        let mut hits = Vec::new();
        shard.for_each_posting(field, term, |posting| {
            let hit_index = hits.len() as u32;
            hits.push(SymbolPosting {
                symbol_index: posting.symbol.index,
                tf: compute_tf(&posting),
            });
            match files.last_mut() {
                Some(last) if last.file == posting.symbol.file => {
                    last.count += posting.count;
                    last.hit_range.end = hit_index + 1;
                }
                _ => files.push(FilePosting {
                    file: posting.symbol.file,
                    count: posting.count,
                    hit_range: hit_index..hit_index + 1,
                }),
            }
        });
        Self { files, hits }
    }

    /// Returns each file that contains the term, with the postings of its symbols.
    pub fn iter_file_postings(&self) -> impl Iterator<Item = (FileId, &[SymbolPosting])> {
        self.files.iter().map(|posting| (posting.file, self.get_symbol_postings(posting)))
    }

    fn get_symbol_postings(&self, posting: &FilePosting) -> &[SymbolPosting] {
        &self.hits[posting.hit_range.start as usize..posting.hit_range.end as usize]
    }
}

/// The file-level and symbol-level IDF of a term. Both values are 0 if the term does not occur.
#[derive(Clone, Copy, Default)]
pub struct TermIdf {
    pub among_files: f32,
    pub among_symbols: f32,
}

/// The postings for every goal term in one index field.
pub struct FieldPostings<'a> {
    snapshot: &'a Snapshot,
    /// The postings, indexed by shard and then by term.
    pub shards: Vec<Vec<TermPostings>>,
    /// The IDF values, indexed by term.
    pub idfs: Vec<TermIdf>,
}

impl<'a> FieldPostings<'a> {
    /// Reads the postings in `field` for each term of `goal`. `compute_tf` returns a posting's
    /// [`SymbolPosting::tf`].
    pub fn read_field(
        snapshot: &'a Snapshot,
        corpus: &CorpusStatistics,
        goal: &Goal,
        field: IndexField,
        compute_tf: impl Fn(&Posting) -> f32 + Sync,
    ) -> Self {
        let shards: Vec<Vec<TermPostings>> =
            map_in_parallel(snapshot, &snapshot.list_shards(), |shard| {
                goal.terms
                    .iter()
                    .map(|term| TermPostings::from_shard(shard, field, &term.text, &compute_tf))
                    .collect()
            });
        let idfs = (0..goal.terms.len())
            .map(|term_index| compute_term_idf(corpus, &shards, term_index))
            .collect();
        Self { snapshot, shards, idfs }
    }

    /// Calls `visit` for each term in each file, with the term's index, the file, the number of
    /// occurrences and the postings of the file's symbols.
    pub fn for_each_file(&self, mut visit: impl FnMut(usize, FileId, f32, &[SymbolPosting])) {
        for shard in &self.shards {
            for (term_index, postings) in shard.iter().enumerate() {
                for posting in &postings.files {
                    visit(
                        term_index,
                        posting.file,
                        posting.count as f32,
                        postings.get_symbol_postings(posting),
                    );
                }
            }
        }
    }

    /// Returns the index and symbol postings of each term in `file`, in ascending term order.
    pub fn iter_term_postings(
        &self,
        file: FileId,
    ) -> impl Iterator<Item = (usize, &[SymbolPosting])> {
        let (shard_index, position) = self.snapshot.get_shard_position(file);
        self.shards[shard_index].iter().enumerate().filter_map(move |(term_index, postings)| {
            let search_result = postings.files.binary_search_by_key(&position, |posting| {
                self.snapshot.get_shard_position(posting.file).1
            });
            let posting = &postings.files[search_result.ok()?];
            Some((term_index, postings.get_symbol_postings(posting)))
        })
    }
}

fn compute_term_idf(
    corpus: &CorpusStatistics,
    shards: &[Vec<TermPostings>],
    term_index: usize,
) -> TermIdf {
    if shards.iter().all(|shard| shard[term_index].files.is_empty()) {
        return TermIdf::default();
    }
    let mut file_frequency = 0;
    let mut symbol_frequency = 0;
    for shard in shards {
        for posting in &shard[term_index].files {
            if corpus.is_counted[posting.file.0 as usize] {
                file_frequency += 1;
                symbol_frequency += posting.hit_range.len();
            }
        }
    }
    TermIdf {
        among_files: compute_idf(file_frequency as f32, corpus.file_count),
        among_symbols: compute_idf(symbol_frequency as f32, corpus.symbol_count),
    }
}
