//! Selects the matches to print when not all of them fit, and counts the remaining matches.

use std::cell::OnceCell;

use rayon::prelude::*;
use serde::Serialize;

use super::excerpt::{ExcerptBuilder, ExcerptOptions, FileContent, GrepMatch};
use super::line_search::MatchedFile;
use super::pattern::LinePattern;
use super::ranking::{FileClass, classify_file};
use crate::error::{Error, Result};
use crate::index::Snapshot;
use crate::workspace::fingerprint::DirectoryHandle;

/// The number of matches that are selected from one file before the next file of the same class.
const MATCHES_PER_ROUND: usize = 8;

/// A number of matching lines in one file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FileMatchCount {
    /// The file path, relative to the root.
    pub path: String,
    /// The number of matching lines.
    pub count: usize,
}

impl From<&MatchedFile> for FileMatchCount {
    fn from(file: &MatchedFile) -> Self {
        Self { path: file.path.to_string(), count: file.lines.len() }
    }
}

/// A matching line. The derived order is the order of selection.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct PrioritizedLine {
    class: FileClass,
    /// Zero for a definition, and otherwise one more than the number of previous rounds in the file.
    round: usize,
    file_index: usize,
    line: u32,
}

/// Builds the printed matches of a search, and reads only the files that contain them.
pub struct MatchSelector<'a> {
    builder: ExcerptBuilder<'a>,
    root: DirectoryHandle,
    files: &'a [MatchedFile],
    /// The lines that can be selected, in the order of selection.
    lines: Vec<PrioritizedLine>,
    /// The content of each of `files`.
    contents: Vec<OnceCell<FileContent>>,
}

impl<'a> MatchSelector<'a> {
    /// Creates a selector of at most `max_matches` of the matches of `pattern` in the sorted
    /// `files`.
    pub fn new(
        snapshot: &'a Snapshot,
        pattern: &'a LinePattern,
        files: &'a [MatchedFile],
        options: ExcerptOptions,
        max_matches: usize,
    ) -> Result<Self> {
        let root_path = &snapshot.workspace().root;
        let mut lines = Vec::new();
        for (file_index, file) in files.iter().enumerate().take(max_matches) {
            let class = classify_file(snapshot, file);
            let definitions = &file.definitions.lines;
            for (index, &line) in file.lines.iter().enumerate() {
                let is_definition = definitions.binary_search(&line).is_ok();
                if is_definition || index < max_matches {
                    let round = if is_definition { 0 } else { 1 + index / MATCHES_PER_ROUND };
                    lines.push(PrioritizedLine { class, round, file_index, line });
                }
            }
        }
        lines.sort_unstable();
        lines.truncate(max_matches);
        Ok(Self {
            builder: ExcerptBuilder { snapshot, pattern, options },
            root: DirectoryHandle::open(root_path).map_err(Error::io(root_path))?,
            files,
            lines,
            contents: files.iter().take(max_matches).map(|_| OnceCell::new()).collect(),
        })
    }

    /// Returns the maximum argument of [`Self::select_matches`].
    pub fn count_selectable_matches(&self) -> usize {
        self.lines.len()
    }

    /// Returns every match, grouped by file.
    pub fn list_all_matches(&self) -> Vec<GrepMatch> {
        let Self { builder, root, files, .. } = self;
        let matches = files.par_iter().flat_map_iter(|file| {
            builder.build_matches(file, &FileContent::read(root, &file.path), &file.lines)
        });
        matches.collect()
    }

    /// Returns the `count` most relevant matches, grouped by file.
    pub fn select_matches(&self, count: usize) -> Vec<GrepMatch> {
        let mut selected = self.lines[..count].to_vec();
        selected.sort_unstable_by_key(|selected| (selected.file_index, selected.line));
        let mut matches = Vec::with_capacity(count);
        for group in selected.chunk_by(|left, right| left.file_index == right.file_index) {
            let file = &self.files[group[0].file_index];
            let content = self.contents[group[0].file_index]
                .get_or_init(|| FileContent::read(&self.root, &file.path));
            let lines: Vec<u32> = group.iter().map(|selected| selected.line).collect();
            matches.extend(self.builder.build_matches(file, content, &lines));
        }
        matches
    }

    /// Counts the matches that a selection of `count` matches omits. Returns the counts of the
    /// first `max_files` files with such matches, and the total number of these files.
    pub fn count_omitted_matches(
        &self,
        count: usize,
        max_files: usize,
    ) -> (Vec<FileMatchCount>, usize) {
        let mut omitted_counts: Vec<usize> =
            self.files.iter().map(|file| file.lines.len()).collect();
        for selected in &self.lines[..count] {
            omitted_counts[selected.file_index] -= 1;
        }
        let files = self.files.iter().zip(omitted_counts).filter(|&(_, count)| count > 0);
        let listed_files = files.clone().take(max_files);
        let counts = listed_files.map(|(file, count)| FileMatchCount { count, ..file.into() });
        (counts.collect(), files.count())
    }
}
