//! The two factors of a BM25 score.
//!
//! Callers pass the counts and exact lengths of live documents. tantivy's own statistics include
//! deleted documents and approximate lengths, so an incrementally updated index would score
//! differently from a rebuilt index.

/// The term-frequency saturation parameter.
const K1: f32 = 1.2;
/// The length normalization parameter.
const B: f32 = 0.75;

/// Returns the IDF of a term that occurs in `document_frequency` of `document_count` documents.
pub fn compute_idf(document_frequency: f32, document_count: f32) -> f32 {
    ((document_count + 1.0) / (document_frequency + 0.5)).ln()
}

/// Returns the term-frequency factor, from 0 to 1, of `count` occurrences in a document whose
/// length is `relative_length` times the average.
pub fn compute_tf(count: f32, relative_length: f32) -> f32 {
    count / (count + K1 * (1.0 - B + B * relative_length))
}
