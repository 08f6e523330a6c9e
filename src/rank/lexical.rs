//! Computes the BM25 scores of files and symbols for each query field of a goal.

use rustc_hash::FxHashMap;

use super::field_scores::{
    FULL_TEXT_FIELD, FieldScores, TITLE_FIELD, add_scaled_weights, compute_field_maxima,
};
use super::goal::{Goal, GoalTerm};
use super::parallel::map_in_parallel;
use super::postings::{CorpusStatistics, FieldPostings, SymbolPosting, TermPostings};
use crate::index::{IndexField, Posting, Snapshot};
use crate::resolve::{FileId, SymbolId};
use crate::search::bm25::compute_tf;

/// The BM25 scores of one file or symbol.
#[derive(Clone, Copy, Default)]
pub struct LexicalScore {
    pub fields: FieldScores,
    /// The total weight of the title terms that the document contains.
    pub title_coverage: f32,
}

impl LexicalScore {
    fn add_term(&mut self, weights: &FieldScores, tf: f32) {
        add_scaled_weights(&mut self.fields, weights, tf);
        self.title_coverage += weights[TITLE_FIELD];
    }

    /// Returns the element-wise maximum of `self` and `other`.
    pub fn compute_elementwise_max(self, other: Self) -> Self {
        Self {
            fields: compute_field_maxima(self.fields, other.fields),
            title_coverage: self.title_coverage.max(other.title_coverage),
        }
    }
}

/// The full-text BM25 scores of files and symbols.
pub struct BodyScores<'a> {
    snapshot: &'a Snapshot,
    postings: FieldPostings<'a>,
    /// Each term's field weights, multiplied by the term's symbol-level IDF.
    symbol_weights: Vec<FieldScores>,
    /// The score of each file.
    pub files: Vec<LexicalScore>,
    /// The element-wise maximum of the symbol scores in each file.
    pub best_symbols: Vec<LexicalScore>,
    /// The IDF of each term among symbols; 0 if the term does not occur.
    pub idfs: Vec<f32>,
    /// The `title_coverage` of a file that contains every title term.
    pub max_file_coverage: f32,
    /// The `title_coverage` of a symbol that contains every title term.
    pub max_symbol_coverage: f32,
}

impl<'a> BodyScores<'a> {
    /// Scores every file of `snapshot` against `goal`.
    pub fn from_goal(snapshot: &'a Snapshot, corpus: &CorpusStatistics, goal: &Goal) -> Self {
        let postings =
            FieldPostings::read_field(snapshot, corpus, goal, IndexField::Body, |posting| {
                compute_body_tf(corpus, posting)
            });
        let mut file_weights = Vec::with_capacity(goal.terms.len());
        let mut symbol_weights = Vec::with_capacity(goal.terms.len());
        for (term, idf) in goal.terms.iter().zip(&postings.idfs) {
            file_weights.push(term.weights.map(|weight| weight * idf.among_files));
            symbol_weights.push(term.weights.map(|weight| weight * idf.among_symbols));
        }

        let mut files = vec![LexicalScore::default(); corpus.relative_lengths.len()];
        postings.for_each_file(|term_index, file, count, _| {
            let tf = compute_tf(count, corpus.relative_lengths[file.0 as usize].body);
            files[file.0 as usize].add_term(&file_weights[term_index], tf);
        });

        let mut best_symbols = vec![LexicalScore::default(); files.len()];
        let scores_by_shard = map_in_parallel(snapshot, &postings.shards, |shard| {
            find_best_symbol_scores(snapshot, shard, &symbol_weights)
        });
        for (file, score) in scores_by_shard.into_iter().flatten() {
            best_symbols[file.0 as usize] = score;
        }

        Self {
            snapshot,
            files,
            best_symbols,
            idfs: postings.idfs.iter().map(|idf| idf.among_symbols).collect(),
            max_file_coverage: sum_title_weights(&file_weights),
            max_symbol_coverage: sum_title_weights(&symbol_weights),
            symbol_weights,
            postings,
        }
    }

    /// Returns the symbol scores in `file`, by symbol index. The scores are computed on demand,
    /// because they are required for few files.
    pub fn score_symbols(&self, file: FileId) -> Vec<LexicalScore> {
        let symbol_count = self.snapshot.get_lengths(file).symbols as usize;
        let mut scores = vec![LexicalScore::default(); symbol_count];
        for (term_index, hits) in self.postings.iter_term_postings(file) {
            for hit in hits {
                scores[hit.symbol_index as usize]
                    .add_term(&self.symbol_weights[term_index], hit.tf);
            }
        }
        scores
    }
}

fn compute_body_tf(corpus: &CorpusStatistics, posting: &Posting) -> f32 {
    compute_tf(posting.count as f32, posting.length as f32 / corpus.average_symbol_length)
}

fn sum_title_weights(term_weights: &[FieldScores]) -> f32 {
    term_weights.iter().map(|weights| weights[TITLE_FIELD]).sum()
}

/// Returns the element-wise maximum of the symbol scores in each file of `shard`. `shard` and
/// `term_weights` have one element for each term.
fn find_best_symbol_scores(
    snapshot: &Snapshot,
    shard: &[TermPostings],
    term_weights: &[FieldScores],
) -> Vec<(FileId, LexicalScore)> {
    let mut terms_by_file: FxHashMap<FileId, Vec<(&FieldScores, &[SymbolPosting])>> =
        FxHashMap::default();
    for (postings, weights) in shard.iter().zip(term_weights) {
        for (file, hits) in postings.iter_file_postings() {
            terms_by_file.entry(file).or_default().push((weights, hits));
        }
    }

    let mut best_scores = Vec::with_capacity(terms_by_file.len());
    // The buffer is reused for all files: `mem::take` resets each element after use.
    let mut symbol_scores = Vec::new();
    for (file, terms) in terms_by_file {
        let symbol_count = snapshot.get_lengths(file).symbols as usize;
        if symbol_scores.len() < symbol_count {
            symbol_scores.resize(symbol_count, LexicalScore::default());
        }
        for &(weights, hits) in &terms {
            for hit in hits {
                symbol_scores[hit.symbol_index as usize].add_term(weights, hit.tf);
            }
        }

        let mut best = LexicalScore::default();
        for &(_, hits) in &terms {
            for hit in hits {
                best = best.compute_elementwise_max(std::mem::take(
                    &mut symbol_scores[hit.symbol_index as usize],
                ));
            }
        }
        best_scores.push((file, best));
    }
    best_scores
}

/// The scores of the names, paths and doc comments of files and symbols.
pub struct NameScores<'a> {
    terms: &'a [GoalTerm],
    /// The scores of each file.
    pub files: Vec<FileNameScores>,
    /// The name postings. Each hit's `tf` is the fraction of the name that the term covers.
    name_postings: FieldPostings<'a>,
    comment_postings: FieldPostings<'a>,
}

#[derive(Clone, Copy, Default)]
pub struct FileNameScores {
    /// The scores of all symbol names in the file, as one document.
    pub names: FieldScores,
    pub comments: FieldScores,
    pub path: FieldScores,
    /// The scores of the file's module name.
    pub module: SymbolNameScores,
}

#[derive(Clone, Copy, Default)]
pub struct SymbolNameScores {
    pub name: FieldScores,
    pub comment: FieldScores,
    /// The fraction of the name's terms that occur in the title.
    pub in_title: f32,
    /// The fraction of the name's terms that occur anywhere in the goal.
    pub in_goal: f32,
}

impl SymbolNameScores {
    /// Adds the score of a term that covers `fraction` of the name.
    fn add_name_match(&mut self, fraction: f32, weights: &FieldScores, idf: f32) {
        add_scaled_weights(&mut self.name, weights, idf * fraction.sqrt());
        self.in_title += fraction * weights[TITLE_FIELD];
        self.in_goal += fraction * weights[FULL_TEXT_FIELD].min(1.0);
    }
}

impl<'a> NameScores<'a> {
    /// Scores every file of `snapshot` against `goal`.
    pub fn from_goal(snapshot: &'a Snapshot, corpus: &CorpusStatistics, goal: &'a Goal) -> Self {
        let terms = &goal.terms;
        let lengths = &corpus.relative_lengths;
        let mut files = vec![FileNameScores::default(); lengths.len()];

        let comment_postings =
            FieldPostings::read_field(snapshot, corpus, goal, IndexField::Comment, |posting| {
                compute_body_tf(corpus, posting)
            });
        comment_postings.for_each_file(|term_index, file, count, _| {
            let idf = comment_postings.idfs[term_index].among_files;
            let score = idf * compute_tf(count, lengths[file.0 as usize].body);
            add_scaled_weights(
                &mut files[file.0 as usize].comments,
                &terms[term_index].weights,
                score,
            );
        });

        let name_postings =
            FieldPostings::read_field(snapshot, corpus, goal, IndexField::Name, |posting| {
                posting.count as f32 / f32::from(posting.name_length)
            });
        name_postings.for_each_file(|term_index, file, count, hits| {
            let weights = &terms[term_index].weights;
            let idf = name_postings.idfs[term_index].among_files;
            let scores = &mut files[file.0 as usize];
            if let Some(hit) = hits.first()
                && (SymbolId { file, index: hit.symbol_index }).is_file()
            {
                scores.module.add_name_match(hit.tf, weights, idf);
            }
            let score = idf * compute_tf(count, lengths[file.0 as usize].names);
            add_scaled_weights(&mut scores.names, weights, score);
        });

        // Paths are scored for files only, so their per-symbol `tf` is unused.
        let path_postings =
            FieldPostings::read_field(snapshot, corpus, goal, IndexField::Path, |_| 0.0);
        path_postings.for_each_file(|term_index, file, count, _| {
            let idf = path_postings.idfs[term_index].among_files;
            let score = idf * compute_tf(count, lengths[file.0 as usize].path);
            add_scaled_weights(&mut files[file.0 as usize].path, &terms[term_index].weights, score);
        });

        Self { terms, files, name_postings, comment_postings }
    }

    /// Returns the scores of the symbols in `files` whose name or doc comment matches a term.
    pub fn score_symbols(&self, files: &[FileId]) -> FxHashMap<SymbolId, SymbolNameScores> {
        let mut scores: FxHashMap<SymbolId, SymbolNameScores> = FxHashMap::default();
        for &file in files {
            for (term_index, hits) in self.name_postings.iter_term_postings(file) {
                let weights = &self.terms[term_index].weights;
                let idf = self.name_postings.idfs[term_index].among_symbols;
                for hit in hits {
                    let symbol = SymbolId { file, index: hit.symbol_index };
                    scores.entry(symbol).or_default().add_name_match(hit.tf, weights, idf);
                }
            }
            for (term_index, hits) in self.comment_postings.iter_term_postings(file) {
                let weights = &self.terms[term_index].weights;
                let idf = self.comment_postings.idfs[term_index].among_symbols;
                for hit in hits {
                    let symbol = SymbolId { file, index: hit.symbol_index };
                    add_scaled_weights(
                        &mut scores.entry(symbol).or_default().comment,
                        weights,
                        idf * hit.tf,
                    );
                }
            }
        }
        scores
    }
}
