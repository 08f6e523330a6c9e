//! Tokenizes and inverts documents in memory.

use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tantivy::postings::InvertedIndexSerializer;
use xxhash_rust::xxh3::xxh3_64;

use super::segment_files::build_segment_files;
use super::{IndexField, PostingFiles};
use crate::text::words;

/// The number of words that are looked up consecutively, so that their cache misses overlap.
const WORD_BATCH_SIZE: usize = 32;

/// The index of a term in a [`TermInterner`].
type TermId = u32;

/// Builds the inverted index of a sequence of documents.
///
/// Words and terms are identified by 64-bit hashes, because a string comparison would cause a cache
/// miss.
#[derive(Default)]
pub struct PostingsWriter {
    interner: TermInterner,
    terms_by_word_hash: FxHashMap<u64, WordTerms>,
    /// The concatenated term ids of all words that have more than one term.
    compound_terms: Vec<TermId>,
    fields: [FieldOccurrences; IndexField::ALL.len()],
}

/// The terms of one word. Most words have a single term, which is stored inline.
#[derive(Clone, Copy)]
struct WordTerms {
    /// The term if `count` is 1, and otherwise an index into `compound_terms`.
    term_or_start: u32,
    count: u32,
}

impl PostingsWriter {
    /// Adds the terms of `text` to `field` of the current document, and returns the term count.
    pub fn add_text(&mut self, field: IndexField, text: &str) -> u32 {
        let mut batch = [("", 0); WORD_BATCH_SIZE];
        let mut batch_length = 0;
        let mut term_count = 0;
        words::for_each_word(text, |word, _| {
            batch[batch_length] = (word, xxh3_64(word.as_bytes()));
            batch_length += 1;
            if batch_length == WORD_BATCH_SIZE {
                term_count += self.add_words(field, &batch);
                batch_length = 0;
            }
        });
        term_count + self.add_words(field, &batch[..batch_length])
    }

    /// Adds `term` to `field` of the current document, without splitting or stemming it.
    pub fn add_term(&mut self, field: IndexField, term: &str) {
        let term_id = self.interner.intern_term(term);
        self.fields[field as usize].add_occurrence(term_id);
    }

    /// Completes the current document and starts the next document.
    pub fn end_document(&mut self) {
        for field in &mut self.fields {
            field.document_ends.push(field.term_counts.len() as u32);
        }
    }

    /// Inverts the completed documents and serializes them.
    pub fn into_files(self) -> tantivy::Result<PostingFiles> {
        drop(self.terms_by_word_hash);
        let sorted_terms = self.interner.sort_terms();
        build_segment_files(|serializer| {
            for (field, occurrences) in IndexField::ALL.into_iter().zip(self.fields) {
                let postings = occurrences.into_postings(sorted_terms.len());
                write_field(serializer, field, &sorted_terms, &postings)?;
            }
            Ok(())
        })
    }

    /// Adds the terms of `batch`, a list of (word, hash) pairs, to `field` and returns the term
    /// count.
    fn add_words(&mut self, field: IndexField, batch: &[(&str, u64)]) -> u32 {
        let mut prefetched = [None; WORD_BATCH_SIZE];
        for (cached_terms, (_, hash)) in prefetched.iter_mut().zip(batch) {
            *cached_terms = self.terms_by_word_hash.get(hash).copied();
        }

        let mut term_count = 0;
        for (cached_terms, &(word, hash)) in prefetched.into_iter().zip(batch) {
            // A new word may have been analyzed earlier in this batch.
            let WordTerms { term_or_start, count } = cached_terms
                .or_else(|| self.terms_by_word_hash.get(&hash).copied())
                .unwrap_or_else(|| self.analyze_word(word, hash));
            let term_ids = match count {
                1 => &[term_or_start],
                _ => &self.compound_terms[term_or_start as usize..][..count as usize],
            };
            for &term_id in term_ids {
                self.fields[field as usize].add_occurrence(term_id);
            }
            term_count += count;
        }
        term_count
    }

    /// Splits and stems `word`, and caches the resulting terms under its `hash`.
    fn analyze_word(&mut self, word: &str, hash: u64) -> WordTerms {
        let start = self.compound_terms.len() as u32;
        for source in words::iter_term_sources(word) {
            // A part that already occurred as a word need not be stemmed again.
            let term_id = if source.len() < word.len()
                && let Some(&WordTerms { term_or_start, count: 1 }) =
                    self.terms_by_word_hash.get(&xxh3_64(source.as_bytes()))
            {
                term_or_start
            } else {
                self.interner.intern_term(&words::normalize_term(source))
            };
            self.compound_terms.push(term_id);
        }

        let count = self.compound_terms.len() as u32 - start;
        let term_or_start = self.compound_terms.pop_if(|_| count == 1).unwrap_or(start);
        let terms = WordTerms { term_or_start, count };
        self.terms_by_word_hash.insert(hash, terms);
        terms
    }
}

/// Serializes the `postings` of each term in `sorted_terms` that occurs in `field`.
fn write_field(
    serializer: &mut InvertedIndexSerializer,
    field: IndexField,
    sorted_terms: &[(&[u8], TermId)],
    postings: &PostingLists,
) -> io::Result<()> {
    let mut field_serializer = serializer.new_field(field.to_tantivy_field(), 0, None)?;
    for &(term, term_id) in sorted_terms {
        let posting_list = postings.get_term_postings(term_id);
        if posting_list.is_empty() {
            continue;
        }
        field_serializer.new_term(term, posting_list.len() as u32, true)?;
        for &(document_id, count) in posting_list {
            field_serializer.write_doc(document_id, count, &[]);
        }
        field_serializer.close_term()?;
    }
    field_serializer.close()
}

/// Assigns a dense id to each distinct term.
#[derive(Default)]
struct TermInterner {
    ids_by_hash: FxHashMap<u64, TermId>,
    /// The concatenation of all terms.
    text: String,
    /// The byte range of each term in `text`.
    ranges: Vec<Range<u32>>,
}

impl TermInterner {
    /// Returns the id of `term`, and assigns the next id if `term` is new.
    fn intern_term(&mut self, term: &str) -> TermId {
        *self.ids_by_hash.entry(xxh3_64(term.as_bytes())).or_insert_with(|| {
            let start = self.text.len() as u32;
            self.text += term;
            self.ranges.push(start..self.text.len() as u32);
            self.ranges.len() as u32 - 1
        })
    }

    /// Returns each term with its id, in byte order.
    fn sort_terms(&self) -> Vec<(&[u8], TermId)> {
        let mut keyed_terms = Vec::with_capacity(self.ranges.len());
        for (range, term_id) in self.ranges.iter().zip(0..) {
            let term = &self.text.as_bytes()[range.start as usize..range.end as usize];
            // The first 8 bytes, as an integer, decide most comparisons without reading `text`.
            let prefix = std::array::from_fn(|index| term.get(index).copied().unwrap_or(0));
            keyed_terms.push((u64::from_be_bytes(prefix), (term, term_id)));
        }
        keyed_terms.sort_unstable();
        keyed_terms.into_iter().map(|(_, entry)| entry).collect()
    }
}

/// The forward index of one field: the term frequencies of each document.
#[derive(Default)]
struct FieldOccurrences {
    /// Pairs of a term and its frequency, grouped by document.
    term_counts: Vec<(TermId, u32)>,
    /// The end of each completed document in `term_counts`.
    document_ends: Vec<u32>,
    /// For each term, the 1-based index of the term's last pair in `term_counts`, or 0 if the term
    /// has no pair.
    last_positions: Vec<u32>,
}

impl FieldOccurrences {
    /// Counts one occurrence of `term_id` in the current document.
    fn add_occurrence(&mut self, term_id: TermId) {
        if term_id as usize >= self.last_positions.len() {
            self.last_positions.resize((term_id as usize + 1).next_power_of_two(), 0);
        }
        let last_position = &mut self.last_positions[term_id as usize];
        let document_start = self.document_ends.last().copied().unwrap_or(0);
        if *last_position > document_start {
            self.term_counts[*last_position as usize - 1].1 += 1;
        } else {
            self.term_counts.push((term_id, 1));
            *last_position = self.term_counts.len() as u32;
        }
    }

    /// Groups the occurrences by term with a counting sort. Term ids are less than `term_count`.
    fn into_postings(self, term_count: usize) -> PostingLists {
        // `starts[term + 1]` is the write cursor of `term`, and ends as the start of the next term.
        let mut starts = vec![0u32; term_count + 2];
        for &(term_id, _) in &self.term_counts {
            starts[term_id as usize + 2] += 1;
        }
        for index in 2..starts.len() {
            starts[index] += starts[index - 1];
        }

        let mut postings = vec![(0, 0); self.term_counts.len()];
        let mut document_start = 0;
        for (document_id, &document_end) in self.document_ends.iter().enumerate() {
            for &(term_id, count) in &self.term_counts[document_start..document_end as usize] {
                let cursor = &mut starts[term_id as usize + 1];
                postings[*cursor as usize] = (document_id as u32, count);
                *cursor += 1;
            }
            document_start = document_end as usize;
        }
        PostingLists { postings, starts }
    }
}

/// The inverted index of one field.
struct PostingLists {
    /// Pairs of a document id and a term frequency, grouped by term.
    postings: Vec<(u32, u32)>,
    /// The start of each term's group in `postings`.
    starts: Vec<u32>,
}

impl PostingLists {
    /// Returns the postings of `term_id`, in document order.
    fn get_term_postings(&self, term_id: TermId) -> &[(u32, u32)] {
        let index = term_id as usize;
        &self.postings[self.starts[index] as usize..self.starts[index + 1] as usize]
    }
}
