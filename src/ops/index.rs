//! The `index` operation, which refreshes the index and reports its contents.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Context, Operation};
use crate::error::Result;
use crate::extract::Language;
use crate::index::{self, FileRole, Snapshot};
use crate::workspace::walk::SkipReason;

/// Refreshes the index. Every operation that reads the index also refreshes the index first.
#[derive(Debug, Default)]
pub struct RefreshIndex {
    /// Whether to parse every file again.
    pub rebuild: bool,
}

/// The response to [`RefreshIndex`]: index statistics, and the counts of files that the refresh processed.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct IndexResponse {
    /// The number of indexed files.
    pub files: usize,
    /// The number of definitions and document sections in the indexed files.
    pub symbols: u64,
    /// The number of files that this refresh parsed.
    pub parsed: usize,
    /// The number of files whose references this refresh resolved.
    pub resolved: usize,
    /// The number of files per language. Files without a language are counted under `documents` or
    /// `other`.
    pub languages: BTreeMap<String, usize>,
    /// Every path that is neither indexed nor ignored by git.
    pub skipped: Vec<SkippedPath>,
}

/// A file or directory that is not indexed.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct SkippedPath {
    /// The path relative to the root.
    pub path: String,
    /// The reason why the path is not indexed.
    pub reason: SkipReason,
}

impl Operation for RefreshIndex {
    type Response = IndexResponse;

    fn run(self, context: &Context) -> Result<IndexResponse> {
        let index = index::Index::locate(&context.workspace)?;
        let progress = &context.progress;
        let (snapshot, stats) =
            if self.rebuild { index.rebuild(progress)? } else { index.refresh(progress)? };

        let file_count = snapshot.iter_files().len();
        let skipped = snapshot
            .iter_skipped_paths()
            .map(|(path, reason)| SkippedPath { path: path.to_string(), reason });
        Ok(IndexResponse {
            files: file_count,
            // Each file also has a file symbol, which is not a definition.
            symbols: snapshot.sum_lengths().symbols - file_count as u64,
            parsed: stats.parsed_count,
            resolved: stats.resolved_count,
            languages: count_files_by_language(&snapshot),
            skipped: skipped.collect(),
        })
    }
}

/// Counts the files of `snapshot` under their language name, `documents` or `other`.
fn count_files_by_language(snapshot: &Snapshot) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for file in snapshot.iter_files() {
        let name = match Language::from_path(snapshot.get_path(file)) {
            Some(language) => language.name(),
            None if snapshot.get_role(file) == FileRole::Document => "documents",
            None => "other",
        };
        *counts.entry(name).or_default() += 1;
    }
    counts.into_iter().map(|(name, count)| (name.to_owned(), count)).collect()
}
