//! Searches the candidate files in parallel and records the numbers of their matching lines.

use std::io::{self, Read};
use std::time::SystemTime;

use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, sinks};

use super::file_filter::FileFilter;
use super::pattern::LinePattern;
use super::ranking::{DefinitionMatches, rank_files};
use crate::error::{Error, Result};
use crate::index::{Snapshot, is_displayable};
use crate::repo_path::{RepoPath, RepoPathBuf};
use crate::resolve::FileId;
use crate::text::decode_text;
use crate::threads::process_items_in_parallel;
use crate::workspace::fingerprint::DirectoryHandle;

/// The number of bytes that are read at once. The rest of a larger file is streamed.
const READ_BUFFER_BYTES: usize = 256 << 10;

/// Returns `true` if the lines at the start of `content` end in CR alone. ripgrep would search such
/// a file as one line, whose number would disagree with the index.
pub(super) fn has_cr_line_ends(content: &[u8]) -> bool {
    let start = &content[..content.len().min(READ_BUFFER_BYTES)];
    !start.contains(&b'\n') && start.contains(&b'\r')
}

/// A file with at least one matching line.
#[derive(Debug, PartialEq)]
pub struct MatchedFile {
    pub path: RepoPathBuf,
    /// The id of the file, or `None` if the file is not indexed.
    pub(super) id: Option<FileId>,
    /// The numbers of the matching lines, in ascending order.
    pub lines: Vec<u32>,
    pub(super) definitions: DefinitionMatches,
}

/// A file that may contain a match.
struct CandidateFile<'a> {
    path: &'a str,
    id: Option<FileId>,
}

/// Returns the files of `snapshot` that pass `filter` and have a line that matches `pattern`, in
/// the order of output.
pub fn find_matched_files(
    snapshot: &Snapshot,
    pattern: &LinePattern,
    filter: &FileFilter,
) -> Result<Vec<MatchedFile>> {
    let _span = tracing::info_span!("find_matched_files").entered();
    let unindexed_paths = snapshot.list_unindexed_files()?;
    filter.validate_roots(snapshot, &unindexed_paths)?;

    let root_path = &snapshot.workspace().root;
    let root = DirectoryHandle::open(root_path).map_err(Error::io(root_path))?;

    // Unindexed files are the largest, so searching them first balances the load across threads.
    let mut paths: Vec<&RepoPath> = unindexed_paths.iter().map(|path| &**path).collect();
    paths.retain(|path| filter.contains(path));
    snapshot.retain_unindexed_candidates(&root, &mut paths, &pattern.query, SystemTime::now());
    let mut candidates: Vec<_> =
        paths.into_iter().map(|path| CandidateFile { path, id: None }).collect();
    for id in snapshot.find_candidate_files(&pattern.query) {
        let path = snapshot.get_path(id);
        if filter.contains(path) {
            candidates.push(CandidateFile { path, id: Some(id) });
        }
    }
    tracing::debug!(file_count = candidates.len(), "searching the candidate files");

    let files_by_thread = process_items_in_parallel(&candidates, |queue| {
        let mut searcher = FileSearcher::new(&root, pattern);
        let mut files = Vec::new();
        while let Some((_, candidate)) = queue.take_next_item() {
            match searcher.find_matching_lines(candidate) {
                Ok(lines) if lines.is_empty() => {}
                Ok(lines) => files.push(MatchedFile {
                    path: candidate.path.to_owned().into(),
                    id: candidate.id,
                    definitions: DefinitionMatches::default(),
                    lines,
                }),
                Err(error) => {
                    tracing::debug!(%error, candidate.path, "skipping an unreadable file")
                }
            }
        }
        Ok::<_, Error>(files)
    })?;
    let mut files: Vec<MatchedFile> = files_by_thread.into_iter().flatten().collect();
    rank_files(snapshot, pattern, &mut files);
    Ok(files)
}

/// The search state of one thread.
struct FileSearcher<'a> {
    root: &'a DirectoryHandle,
    /// A clone of the pattern's matcher, because threads would contend for a shared matcher's cache.
    matcher: RegexMatcher,
    searcher: Searcher,
    buffer: Vec<u8>,
}

impl<'a> FileSearcher<'a> {
    fn new(root: &'a DirectoryHandle, pattern: &LinePattern) -> Self {
        let buffer = Vec::with_capacity(READ_BUFFER_BYTES);
        Self { root, matcher: pattern.matcher.clone(), searcher: Searcher::new(), buffer }
    }

    /// Returns the numbers of the matching lines of `candidate`. A binary file and a key file have
    /// no matching line.
    fn find_matching_lines(&mut self, candidate: &CandidateFile) -> io::Result<Vec<u32>> {
        let file = self.root.open_file(candidate.path)?;
        self.buffer.clear();
        (&file).take(READ_BUFFER_BYTES as u64).read_to_end(&mut self.buffer)?;
        let mut lines = Vec::new();
        if candidate.id.is_none() && !is_displayable(candidate.path, &self.buffer) {
            return Ok(lines);
        }

        let sink = sinks::Bytes(|line, _| {
            lines.push(line as u32);
            Ok(true)
        });
        if has_cr_line_ends(&self.buffer) {
            (&file).read_to_end(&mut self.buffer)?;
            self.searcher.search_slice(
                &self.matcher,
                decode_text(&self.buffer).as_bytes(),
                sink,
            )?;
        } else if self.buffer.len() < READ_BUFFER_BYTES {
            self.searcher.search_slice(&self.matcher, &self.buffer, sink)?;
        } else {
            self.searcher.search_reader(&self.matcher, self.buffer.chain(file), sink)?;
        }
        Ok(lines)
    }
}
