//! Orders the matched files: definitions first, then product code, tests and documents.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::line_search::MatchedFile;
use super::pattern::LinePattern;
use crate::extract::{ArchivedSymbol, SymbolKind};
use crate::index::{FileRole, Snapshot};
use crate::resolve::FileId;

/// The number of leading files whose symbols are always compared with the pattern. Reading the
/// symbols of a file costs as much as searching the file.
const MAX_INSPECTED_FILES: usize = 300;
/// The maximum number of words of a pattern whose definitions are looked up in the index.
const MAX_LOOKED_UP_WORDS: usize = 16;

/// The part of a defined name that a match covers, in ascending order of relevance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum NameCoverage {
    #[default]
    None,
    Partial,
    Complete,
}

/// The matches of a file that are in the name of a definition.
#[derive(Debug, Default, PartialEq)]
pub struct DefinitionMatches {
    /// The sorted numbers of the lines on which a match covers a complete name.
    pub lines: Vec<u32>,
    best_coverage: NameCoverage,
}

/// The relevance class of a matched file, in the order of output.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileClass {
    /// Product code.
    Source,
    /// Configuration, templates and code in an unsupported language.
    Other,
    Test,
    Document,
    Generated,
    Unindexed,
}

/// Finds the definitions of `file` that start on one of `lines` and whose name `pattern` matches.
fn find_definitions(
    snapshot: &Snapshot,
    pattern: &LinePattern,
    file: FileId,
    lines: &[u32],
) -> DefinitionMatches {
    let mut definitions = DefinitionMatches::default();
    for (_, symbol) in snapshot.iter_symbols(file).chain(snapshot.iter_fields(file)) {
        let line = symbol.start_line.to_native();
        if matches!(symbol.kind, SymbolKind::File | SymbolKind::Section)
            || lines.binary_search(&line).is_err()
        {
            continue;
        }
        let coverage = measure_name_coverage(pattern, symbol);
        definitions.best_coverage = definitions.best_coverage.max(coverage);
        if coverage == NameCoverage::Complete {
            definitions.lines.push(line);
        }
    }
    definitions.lines.sort_unstable();
    definitions
}

/// Compares the first match of `pattern` in the signature of `symbol` with the symbol's name.
fn measure_name_coverage(pattern: &LinePattern, symbol: &ArchivedSymbol) -> NameCoverage {
    let name = symbol.name.as_str();
    let (text, name_start) = match symbol.signature.find(name) {
        Some(name_start) => (symbol.signature.as_str(), name_start),
        None => (name, 0),
    };
    let name_end = name_start + name.len();
    match pattern.find_match(text) {
        Some(span) if span.start <= name_start && span.end >= name_end => NameCoverage::Complete,
        Some(span) if span.start < name_end && span.end > name_start => NameCoverage::Partial,
        _ => NameCoverage::None,
    }
}

/// Returns the relevance class of `file`.
pub fn classify_file(snapshot: &Snapshot, file: &MatchedFile) -> FileClass {
    if file.id.is_some_and(|id| snapshot.is_generated(id)) {
        return FileClass::Generated;
    }
    match file.id.map(|id| snapshot.get_role(id)) {
        None => FileClass::Unindexed,
        Some(FileRole::Source) => FileClass::Source,
        Some(FileRole::Test) => FileClass::Test,
        Some(FileRole::Document) => FileClass::Document,
        Some(_) => FileClass::Other,
    }
}

/// Finds the definitions among the matches of `pattern` in `files`, and sorts `files` for output.
pub fn rank_files(snapshot: &Snapshot, pattern: &LinePattern, files: &mut [MatchedFile]) {
    sort_files(snapshot, files);
    let mut defining_files = FxHashSet::default();
    if files.len() > MAX_INSPECTED_FILES {
        for word in pattern.words.iter().take(MAX_LOOKED_UP_WORDS) {
            defining_files
                .extend(snapshot.find_symbols_by_folded_name(word).iter().map(|id| id.file));
        }
    }
    for (index, file) in files.iter_mut().enumerate() {
        if let Some(id) = file.id
            && (index < MAX_INSPECTED_FILES || defining_files.contains(&id))
        {
            file.definitions = find_definitions(snapshot, pattern, id, &file.lines);
        }
    }
    sort_files(snapshot, files);
}

/// Sorts `files` by class, then by the best match in a definition's name, then by path.
fn sort_files(snapshot: &Snapshot, files: &mut [MatchedFile]) {
    // File ids are in path order, and are faster to compare than paths.
    files.sort_by_cached_key(|file| {
        let unindexed_path = file.id.is_none().then(|| file.path.clone());
        let coverage = Reverse(file.definitions.best_coverage);
        (classify_file(snapshot, file), coverage, file.id, unindexed_path)
    });
}
