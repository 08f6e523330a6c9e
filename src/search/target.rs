//! Resolves a target, which is a path, `path:LINE`, `path:START-END`, a symbol name or
//! `path::Qualified.name`.

use rustc_hash::FxHashSet;

use super::location::{LineRange, split_location};
use super::names::{
    ModuleMatch, NameMatchLevel, find_definitions, is_field, split_qualified_name,
    strip_parameter_list, suggest_name,
};
use crate::error::{Error, ErrorKind, Result};
use crate::extract::ArchivedSymbol;
use crate::index::{FileRole, Snapshot, get_module_name};
use crate::resolve::{FileId, SymbolId};
use crate::text::print::{format_count, quote_shell_word, sanitize_line, truncate_chars};
use crate::workspace::credentials::is_credential_file;

/// The maximum number of candidates that an ambiguity error lists.
const MAX_LISTED_CANDIDATES: usize = 10;
/// The maximum length of a target in an error message, and in a suggested command.
const MAX_MESSAGE_TARGET_CHARS: usize = 200;
const MAX_HINT_TARGET_CHARS: usize = 80;

/// Returns the only symbol or file that matches `target`.
///
/// Returns `ErrorKind::Ambiguous` with the candidates if several symbols match, or
/// `ErrorKind::NotFound` with a suggestion if no symbol matches.
pub fn resolve_target(snapshot: &Snapshot, target: &str) -> Result<SymbolId> {
    let overloads = resolve_overloads(snapshot, target)?;
    match overloads[..] {
        [symbol] => Ok(symbol),
        _ => Err(build_ambiguity_error(snapshot, target.trim(), &overloads)),
    }
}

/// Resolves `target` like [`resolve_target`], but accepts several symbols if they have the same
/// file and qualified name, as overloads do. The result is sorted and not empty.
pub fn resolve_overloads(snapshot: &Snapshot, target: &str) -> Result<Vec<SymbolId>> {
    resolve_overloads_with(snapshot, target, find_candidates)
}

/// Resolves `target` like [`resolve_overloads`], but a definition does not take precedence over
/// the fields of other types.
pub fn resolve_overloads_or_field(snapshot: &Snapshot, target: &str) -> Result<Vec<SymbolId>> {
    resolve_overloads_with(snapshot, target, find_candidates_and_fields)
}

/// Resolves `target`, and calls `find_by_name` if `target` is not a location.
fn resolve_overloads_with(
    snapshot: &Snapshot,
    target: &str,
    find_by_name: fn(&Snapshot, &str) -> Vec<SymbolId>,
) -> Result<Vec<SymbolId>> {
    let target = target.trim();
    let candidates = match split_location(target) {
        Some((path, range)) if find_file(snapshot, target).is_none() => {
            find_symbols_at_location(snapshot, path, range)?
        }
        _ => find_by_name(snapshot, target),
    };
    let Some((&first, others)) = candidates.split_first() else {
        return Err(build_not_found_error(snapshot, target));
    };
    let canonical_target = format_target(snapshot, first);
    if others.iter().any(|&id| format_target(snapshot, id) != canonical_target) {
        return Err(build_ambiguity_error(snapshot, target, &candidates));
    }
    Ok(candidates)
}

/// Returns the canonical target of `id`: `path` for a file, otherwise `path::Qualified.name`.
pub fn format_target(snapshot: &Snapshot, id: SymbolId) -> String {
    let path = snapshot.get_path(id.file);
    if id.is_file() {
        path.to_string()
    } else {
        format!("{path}::{}", snapshot.format_qualified_name(id))
    }
}

/// Returns the best matches of `target`, which has no line number.
pub fn find_candidates(snapshot: &Snapshot, target: &str) -> Vec<SymbolId> {
    select_best_matches(snapshot, find_matches(snapshot, target))
}

/// Returns the best matches of `target`, and the fields that match it at the same level. Excludes
/// a field whose accessor is a best match, because no name distinguishes the two.
fn find_candidates_and_fields(snapshot: &Snapshot, target: &str) -> Vec<SymbolId> {
    let matches = find_matches(snapshot, target);
    let max_level = matches.iter().map(|&(_, level)| level).max();
    let mut candidates = select_best_matches(snapshot, matches.clone());
    let best_targets: FxHashSet<String> =
        candidates.iter().map(|&id| format_target(snapshot, id)).collect();
    for (id, level) in matches {
        if Some(level) == max_level
            && is_field(snapshot, id)
            && !best_targets.contains(&format_target(snapshot, id))
        {
            candidates.push(id);
        }
    }
    candidates.sort_unstable();
    candidates
}

/// Returns all matches of `target`, each with its level. Ignores a parameter list, unless it is
/// part of the name of a file or a symbol, such as a test title.
fn find_matches(snapshot: &Snapshot, target: &str) -> Vec<(SymbolId, NameMatchLevel)> {
    let matches = find_verbatim_matches(snapshot, target);
    let name = strip_parameter_list(target);
    let parameter_list = &target[name.len()..];
    if parameter_list.is_empty()
        || matches.iter().any(|&(id, _)| snapshot.get_name(id).ends_with(parameter_list))
    {
        return matches;
    }
    find_verbatim_matches(snapshot, name)
}

fn find_verbatim_matches(snapshot: &Snapshot, target: &str) -> Vec<(SymbolId, NameMatchLevel)> {
    if let Some(file) = find_file(snapshot, target) {
        return vec![(SymbolId::for_file(file), NameMatchLevel::File)];
    }
    if let Some((path, name)) = target.split_once("::") {
        let files = find_files_by_suffix(snapshot, path);
        if !files.is_empty() {
            return find_symbols_in_files(snapshot, &files, name);
        }
    }

    let mut matches = find_name_matches(snapshot, target);
    // A name match ignores separators, so `.env` would match `env.py` or a variable `env`.
    if target.starts_with('.') || target.contains('/') || is_unindexed_file(snapshot, target) {
        matches.retain(|&(id, _)| {
            !id.is_file()
                && (snapshot.get_name(id) == target || snapshot.format_qualified_name(id) == target)
        });
    }
    for file in find_files_by_suffix(snapshot, target) {
        matches.push((SymbolId::for_file(file), NameMatchLevel::File));
    }
    matches
}

/// Returns the symbols that `name` matches, each with the level of the match.
fn find_name_matches(snapshot: &Snapshot, name: &str) -> Vec<(SymbolId, NameMatchLevel)> {
    find_definitions(snapshot, name).into_iter().map(|(id, rank)| (id, rank.level)).collect()
}

/// Returns the symbol that encloses `range` in each file that matches `path` and has the first line
/// of `range`. Returns an error if there is no such file.
fn find_symbols_at_location(
    snapshot: &Snapshot,
    path: &str,
    range: LineRange,
) -> Result<Vec<SymbolId>> {
    let files = find_files_by_suffix(snapshot, path);
    let Some(&first_file) = files.first() else {
        return Err(build_not_found_error(snapshot, path));
    };
    let count_lines = |file| snapshot.get_symbol(SymbolId::for_file(file)).end_line.to_native();

    let mut symbols = Vec::new();
    for file in files {
        if let Ok(range) = range.clamp_to_file(path, count_lines(file)) {
            symbols.push(find_enclosing_symbol(snapshot, file, range));
        }
    }
    if symbols.is_empty() {
        range.clamp_to_file(path, count_lines(first_file))?;
    }
    Ok(symbols)
}

/// Returns the innermost symbol of `file` that contains all of `range`. The doc comment and the
/// decorators of a symbol are part of the symbol.
fn find_enclosing_symbol(snapshot: &Snapshot, file: FileId, range: LineRange) -> SymbolId {
    let text = snapshot.read_text(file);
    let leading_lines = text.split_inclusive('\n').take(range.start as usize);
    let first_line_end: usize = leading_lines.map(str::len).sum();
    let contains_range = |(_, symbol): &(SymbolId, &ArchivedSymbol)| {
        (symbol.bytes.start.to_native() as usize) < first_line_end && symbol.end_line >= range.end
    };
    let enclosing = snapshot.iter_symbols(file).rfind(contains_range);
    let id = enclosing.map_or(SymbolId::for_file(file), |(id, _)| id);

    // A field is not selected on the first line of its type, nor for one line of a function.
    let symbol = snapshot.get_symbol(id);
    if symbol.start_line >= range.start || symbol.kind.is_callable() && !range.has_explicit_end {
        return id;
    }
    snapshot.iter_fields(file).rfind(contains_range).map_or(id, |(field_id, _)| field_id)
}

/// Returns the symbols of `files` that match `name`. An exact qualified name has priority, and
/// a definition has priority over its prototypes.
fn find_symbols_in_files(
    snapshot: &Snapshot,
    files: &[FileId],
    name: &str,
) -> Vec<(SymbolId, NameMatchLevel)> {
    let (prototypes, definitions): (Vec<SymbolId>, Vec<SymbolId>) = files
        .iter()
        .flat_map(|&file| snapshot.iter_symbols(file))
        .map(|(id, _)| id)
        .filter(|&id| snapshot.format_qualified_name(id) == name)
        .partition(|&id| snapshot.get_symbol(id).is_declaration);
    let exact_matches = if definitions.is_empty() { prototypes } else { definitions };
    if !exact_matches.is_empty() {
        let level = NameMatchLevel::Exact(0, ModuleMatch::None);
        return exact_matches.into_iter().map(|id| (id, level)).collect();
    }
    let mut inexact_matches = find_name_matches(snapshot, name);
    inexact_matches.retain(|(id, _)| files.contains(&id.file));
    inexact_matches
}

/// Returns the sorted symbols of `matches` that have the highest level and, within that level, the
/// highest [`TargetPriority`].
fn select_best_matches(
    snapshot: &Snapshot,
    matches: Vec<(SymbolId, NameMatchLevel)>,
) -> Vec<SymbolId> {
    let ranked_matches =
        matches.into_iter().map(|(id, level)| (id, (level, TargetPriority::new(snapshot, id))));
    let Some(max_rank) = ranked_matches.clone().map(|(_, rank)| rank).max() else {
        return Vec::new();
    };
    let mut symbols: Vec<SymbolId> =
        ranked_matches.filter(|&(_, rank)| rank == max_rank).map(|(id, _)| id).collect();
    symbols.sort_unstable();
    symbols.dedup();
    symbols
}

/// The precedence among symbols that match a name equally well, in ascending order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TargetPriority {
    /// A test, whose title is often the name of the tested symbol.
    Test,
    /// A field, whose name is often that of an accessor or of an unrelated function.
    Field,
    Definition,
}

impl TargetPriority {
    fn new(snapshot: &Snapshot, id: SymbolId) -> Self {
        let symbol = snapshot.get_symbol(id);
        if symbol.kind.is_callable() && symbol.is_test {
            Self::Test
        } else if is_field(snapshot, id) {
            Self::Field
        } else {
            Self::Definition
        }
    }
}

/// Returns whether `input_path` names a file of the working tree that is not indexed.
pub fn is_unindexed_file(snapshot: &Snapshot, input_path: &str) -> bool {
    let workspace = snapshot.workspace();
    workspace.to_relative_path(input_path).is_some_and(|path| {
        snapshot.find_file(&path).is_none() && workspace.root.join(path.as_str()).is_file()
    })
}

fn find_file(snapshot: &Snapshot, input_path: &str) -> Option<FileId> {
    snapshot.find_file(&snapshot.workspace().to_relative_path(input_path)?)
}

/// Returns the indexed file at `input_path`. If no file exists at `input_path`, returns the files
/// whose trailing path components equal `input_path`.
fn find_files_by_suffix(snapshot: &Snapshot, input_path: &str) -> Vec<FileId> {
    if let Some(file) = find_file(snapshot, input_path) {
        return vec![file];
    }
    if is_unindexed_file(snapshot, input_path) {
        return Vec::new();
    }
    let suffix = format!("/{}", input_path.replace('\\', "/"));
    snapshot
        .find_symbols_by_folded_name(get_module_name(&suffix))
        .into_iter()
        .filter(|id| id.is_file())
        .map(|id| id.file)
        .filter(|&file| format!("/{}", snapshot.get_path(file)).ends_with(&suffix))
        .collect()
}

fn build_not_found_error(snapshot: &Snapshot, target: &str) -> Error {
    let input_path = target.split_once("::").map_or(target, |(path, _)| path);
    if is_unindexed_file(snapshot, input_path) {
        return build_unindexed_file_error(snapshot, input_path);
    }
    let is_path = target.starts_with('.') || target.contains('/') && !target.contains("::");
    let suggestion = match split_qualified_name(strip_parameter_list(target)).pop() {
        Some(name) if !is_path => suggest_name(snapshot, name),
        _ => None,
    };
    let hint = match suggestion {
        Some(name) => format!("did you mean `{name}`?"),
        None => {
            let query = truncate_chars(target, MAX_HINT_TARGET_CHARS);
            format!("try `taskpack search {}`", quote_shell_word(&query))
        }
    };
    let target = truncate_chars(target, MAX_MESSAGE_TARGET_CHARS);
    Error::new(ErrorKind::NotFound, format!("no file or symbol is named `{target}`"), hint)
}

/// Builds the error for `input_path`, a file that exists and is not indexed.
fn build_unindexed_file_error(snapshot: &Snapshot, input_path: &str) -> Error {
    let path = snapshot.workspace().to_relative_path(input_path).unwrap_or_default();
    let skipped = snapshot.iter_skipped_paths().find(|(skipped_path, _)| {
        path.strip_prefix(skipped_path.as_str())
            .is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('/'))
    });
    let reason = match skipped {
        _ if is_credential_file(&path) => "credentials".to_owned(),
        Some((_, reason)) => reason.to_string(),
        None => "ignored".to_owned(),
    };
    let message = format!("`{path}` is not indexed ({reason})");
    Error::new(ErrorKind::NotFound, message, "pass an indexed file")
}

/// Builds the error that lists the `candidates` of `target` as locations. Production code precedes
/// other code, and top-level definitions precede members.
pub fn build_ambiguity_error(snapshot: &Snapshot, target: &str, candidates: &[SymbolId]) -> Error {
    let mut candidates = candidates.to_vec();
    candidates.sort_by_key(|&id| {
        let symbol = snapshot.get_symbol(id);
        let is_source = snapshot.get_role(id.file) == FileRole::Source;
        let is_member = !symbol.container.is_empty();
        (!is_source, snapshot.is_test(id), is_member, !symbol.is_public)
    });

    let quoted_target = truncate_chars(target, MAX_MESSAGE_TARGET_CHARS);
    let mut message = format!("`{quoted_target}` matches {} symbols:", candidates.len());
    for &id in candidates.iter().take(MAX_LISTED_CANDIDATES) {
        let mut row = snapshot.get_path(id.file).to_string();
        if !id.is_file() {
            let symbol = snapshot.get_symbol(id);
            row += &format!(":{}-{}", symbol.start_line, symbol.end_line);
            let name = snapshot.format_qualified_name(id);
            if name != target {
                row += &format!(" {}", truncate_chars(&name, MAX_MESSAGE_TARGET_CHARS));
            }
        }
        message += &format!("\n{}", sanitize_line(&row));
    }
    if candidates.len() > MAX_LISTED_CANDIDATES {
        let omitted_count = candidates.len() - MAX_LISTED_CANDIDATES;
        message += &format!("\n{}", format_count(omitted_count, "more symbol"));
    }
    Error::new(ErrorKind::Ambiguous, message, "pass a location, Type.name or path::name")
}
