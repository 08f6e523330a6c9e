//! Finds the possible uses of a symbol: occurrences of its name that no edge resolves.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::occurrence::{NameOccurrence, find_occurrences, iter_word_offsets};
use super::{SourceLine, is_type_kind};
use crate::extract::{Language, LanguageRules, SymbolKind};
use crate::index::{FileRole, IndexField, Snapshot};
use crate::resolve::{Edge, EdgeKind, EdgeTarget, FileId, SymbolId};
use crate::text::words;

/// The maximum number of files that [`PossibleUses::from_nearest_files`] reads for one name.
const MAX_NEAREST_FILES: usize = 16;
/// The minimum number of files that are read on the thread pool.
const MIN_PARALLEL_FILES: usize = 64;

/// The lines that mention the name of a symbol and may therefore use the symbol.
pub struct PossibleUses {
    /// The lines, grouped by file. Production code and dependents of the symbol's file come first.
    pub uses: Vec<SourceLine>,
    /// Whether every candidate file was read. If `false`, more possible uses may exist.
    pub is_complete: bool,
}

impl PossibleUses {
    /// The result for a target that has no possible use.
    pub const NONE: Self = Self { uses: Vec::new(), is_complete: true };

    /// Finds all possible uses of `overloads`, which share one name.
    pub fn new(snapshot: &Snapshot, overloads: &[SymbolId]) -> Self {
        Self { uses: scan_all_files(snapshot, overloads).possible_uses, is_complete: true }
    }

    /// Finds the possible uses of `overloads` in the [`MAX_NEAREST_FILES`] most likely files, so
    /// that the cost is bounded for a common name.
    pub fn from_nearest_files(snapshot: &Snapshot, overloads: &[SymbolId]) -> Self {
        let Some(query) = NameQuery::new(snapshot, overloads) else { return Self::NONE };
        let mut files = query.sort_files(query.list_files_with_unresolved_terms());
        let is_complete = files.len() <= MAX_NEAREST_FILES;
        files.truncate(MAX_NEAREST_FILES);
        Self { uses: query.scan_files(&files).possible_uses, is_complete }
    }
}

/// The occurrences of a symbol's name that have no edge.
#[derive(Default)]
pub(super) struct NameMatches {
    pub possible_uses: Vec<SourceLine>,
    /// The accesses to a field that repeat a resolved access in the same function and on the same
    /// receiver. The index stores an edge only for the first access.
    pub repeated_accesses: Vec<Edge>,
}

/// Searches every file that may contain the name of `overloads`.
pub(super) fn scan_all_files(snapshot: &Snapshot, overloads: &[SymbolId]) -> NameMatches {
    let Some(query) = NameQuery::new(snapshot, overloads) else { return NameMatches::default() };
    query.scan_files(&query.sort_files(snapshot.find_files_containing(query.name).into_iter()))
}

/// Returns the definitions with the qualified name of `id` that the resolver may have selected
/// instead of `id`, if no other file uses `id`: redefinitions in the same file and, in a language
/// with conditional compilation, the definitions in the same directory or a sibling directory.
fn find_alternative_definitions(
    snapshot: &Snapshot,
    id: SymbolId,
    rules: &LanguageRules,
) -> Vec<SymbolId> {
    if snapshot.iter_referencing_symbols(id).any(|user| user.file != id.file) {
        return Vec::new();
    }
    let has_build_conditions = !rules.default_build_options.is_empty() || rules.has_headers();
    let symbol = snapshot.get_symbol(id);
    let parent_directory = snapshot.get_path(id.file).parent_dir().parent_dir();
    let mut definitions = snapshot.find_symbols_by_folded_name(&symbol.name);
    definitions.retain(|&other_id| {
        let is_nearby = if other_id.file == id.file {
            !rules.has_overloads
        } else {
            has_build_conditions
                && snapshot.get_path(other_id.file).parent_dir().parent_dir() == parent_directory
        };
        let other = snapshot.get_symbol(other_id);
        is_nearby
            && other_id != id
            && other.name == symbol.name
            && other.container == symbol.container
    });
    definitions
}

/// A name to search for, and the properties of its symbol that rule out occurrences.
struct NameQuery<'a> {
    snapshot: &'a Snapshot,
    id: SymbolId,
    name: &'a str,
    rules: &'static LanguageRules,
    /// Whether the symbol is a method or a field.
    is_member: bool,
    /// The name of the type that owns the symbol, if no other type can have the symbol as a member.
    exclusive_owner: Option<&'a str>,
    /// The symbol's file and the files that depend on that file.
    related_files: FxHashSet<FileId>,
    /// The definitions whose uses may refer to the symbol instead.
    alternatives: Vec<SymbolId>,
}

impl<'a> NameQuery<'a> {
    /// Returns `None` if no identifier refers to `overloads`, as for a file or an operator.
    fn new(snapshot: &'a Snapshot, overloads: &[SymbolId]) -> Option<Self> {
        let mut id = *overloads.first().filter(|id| !id.is_file())?;
        if snapshot.is_constructor(id) {
            id = snapshot.find_owner_type(id)?;
        }
        let rules = snapshot.detect_language(id.file)?.rules();
        let name = snapshot.get_name(id);
        if !name.contains(char::is_alphanumeric) || name.contains(' ') {
            return None;
        }

        let symbol = snapshot.get_symbol(id);
        let is_member = match symbol.kind {
            SymbolKind::Method | SymbolKind::Field => true,
            SymbolKind::Variable => {
                is_type_kind(snapshot.get_symbol(snapshot.get_lexical_parent(id)).kind)
            }
            _ => false,
        };
        let mut exclusive_owner = None;
        if rules.has_impl_blocks && !symbol.may_override {
            exclusive_owner = snapshot.find_owner_type(id).map(|owner| snapshot.get_name(owner));
        }
        let mut related_files = FxHashSet::default();
        for overload in overloads.chunk_by(|a, b| a.file == b.file).map(|group| group[0]) {
            related_files.insert(overload.file);
            related_files.extend(snapshot.list_dependent_files(overload.file));
        }
        let mut alternatives = find_alternative_definitions(snapshot, id, rules);
        alternatives.retain(|alternative| !overloads.contains(alternative));
        Some(Self {
            snapshot,
            id,
            name,
            rules,
            is_member,
            exclusive_owner,
            related_files,
            alternatives,
        })
    }

    /// Lists the files in which the text index counts more occurrences of the name than the
    /// symbol's definition, its edges and the doc comments account for.
    fn list_files_with_unresolved_terms(&self) -> impl Iterator<Item = FileId> {
        let term = words::extract_terms(self.name).pop().unwrap_or_default();
        let mut counts = FxHashMap::<FileId, i64>::default();
        for (field, sign) in [(IndexField::Body, 1), (IndexField::Comment, -1)] {
            self.snapshot.for_each_posting(field, &term, |posting| {
                *counts.entry(posting.symbol.file).or_default() += sign * i64::from(posting.count);
            });
        }
        for user in self.snapshot.iter_referencing_symbols(self.id).chain([self.id]) {
            *counts.entry(user.file).or_default() -= 1;
        }
        counts.into_iter().filter(|&(_, count)| count > 0).map(|(file, _)| file)
    }

    /// Returns the `files` of the symbol's language family, most likely first.
    fn sort_files(&self, files: impl Iterator<Item = FileId>) -> Vec<FileId> {
        let mut keys = Vec::new();
        for file in files {
            if Language::from_path(self.snapshot.get_path(file))
                .is_some_and(|language| language.rules().module_system == self.rules.module_system)
            {
                let is_test = self.snapshot.get_role(file) == FileRole::Test;
                keys.push((is_test, !self.related_files.contains(&file), file));
            }
        }
        keys.sort_unstable();
        keys.into_iter().map(|(_, _, file)| file).collect()
    }

    fn scan_files(&self, files: &[FileId]) -> NameMatches {
        let _span = tracing::info_span!("scan_possible_uses").entered();
        let file_matches: Vec<NameMatches> = if files.len() < MIN_PARALLEL_FILES {
            files.iter().map(|&file| self.scan_file(file)).collect()
        } else {
            files.par_iter().map(|&file| self.scan_file(file)).collect()
        };
        let mut matches = NameMatches::default();
        for NameMatches { possible_uses, repeated_accesses } in file_matches {
            matches.possible_uses.extend(possible_uses);
            matches.repeated_accesses.extend(repeated_accesses);
        }
        matches
    }

    /// Classifies the lines of `file` that have more occurrences of the name than resolved symbols.
    fn scan_file(&self, file: FileId) -> NameMatches {
        let mut matches = NameMatches::default();
        let text = self.snapshot.read_text(file);
        let occurrences = find_occurrences(&text, self.name, self.rules.module_system);
        if !occurrences.iter().any(|occurrence| self.matches_syntax(file, occurrence)) {
            return matches;
        }

        let symbols_by_line = self.collect_resolved_symbols(file);
        let lines: Vec<&str> = text.lines().collect();
        let mut fields_by_receiver = FxHashMap::default();
        let mut shadowing_functions = FxHashSet::default();
        for line_occurrences in occurrences.chunk_by(|a, b| a.line == b.line) {
            let line = line_occurrences[0].line;
            let user = self.snapshot.find_symbol_at_line(file, line);
            let resolved = symbols_by_line.get(&line).map_or_default(Vec::as_slice);
            let mut receivers = line_occurrences.iter().filter_map(NameOccurrence::find_receiver);
            if let &[field] = resolved
                && self.snapshot.get_symbol(field).kind == SymbolKind::Field
                && let Some(receiver) = receivers.next()
            {
                fields_by_receiver.insert((user, receiver), field);
            }
            if line_occurrences.len() <= resolved.len() || resolved.contains(&self.id) {
                continue;
            }

            if line_occurrences.iter().any(|occurrence| self.declares_local(user, occurrence)) {
                shadowing_functions.insert(user);
            }
            let is_shadowed = shadowing_functions.contains(&user);
            let mut is_resolved = false;
            let mut is_possible = false;
            for occurrence in line_occurrences {
                let receiver = occurrence.find_receiver();
                match receiver.and_then(|receiver| fields_by_receiver.get(&(user, receiver))) {
                    Some(&field) => is_resolved |= field == self.id,
                    None if is_shadowed
                        && occurrence.is_bare()
                        && !occurrence.is_called()
                        && !occurrence.is_label() => {}
                    None => is_possible |= self.matches_syntax(file, occurrence),
                }
            }
            if is_resolved {
                let to = EdgeTarget::Symbol(self.id);
                let kind = EdgeKind::References;
                matches.repeated_accesses.push(Edge {
                    from: user,
                    line,
                    kind,
                    to,
                    type_only: false,
                });
            } else if is_possible {
                matches.possible_uses.push(SourceLine::new(self.snapshot, user, line, &lines));
            }
        }
        matches
    }

    /// Maps each line of `file` to the symbols with the name that the line defines or refers to.
    fn collect_resolved_symbols(&self, file: FileId) -> FxHashMap<u32, Vec<SymbolId>> {
        let snapshot = self.snapshot;
        let mut symbols_by_line = FxHashMap::<u32, Vec<SymbolId>>::default();
        for (id, symbol) in snapshot.iter_symbols(file).chain(snapshot.iter_fields(file)) {
            if symbol.name == self.name {
                symbols_by_line.entry(symbol.start_line.into()).or_default().push(id);
            }
        }
        let field_edges = snapshot.list_field_edges_from_file(file);
        for edge in snapshot.list_edges_from_file(file).into_iter().chain(field_edges) {
            if let EdgeTarget::Symbol(target) = edge.to
                && edge.kind != EdgeKind::Overrides
                && snapshot.get_name(target) == self.name
                && !self.is_alternative_use(file, target)
            {
                symbols_by_line.entry(edge.line).or_default().push(target);
            }
        }
        for symbols in symbols_by_line.values_mut() {
            symbols.sort_unstable();
            symbols.dedup();
        }
        symbols_by_line
    }

    /// Returns whether an edge from `file` to `target` may lead to the symbol instead. The uses
    /// inside the file of another build's definition belong to that definition.
    fn is_alternative_use(&self, file: FileId, target: SymbolId) -> bool {
        self.alternatives.contains(&target) && (target.file != file || file == self.id.file)
    }

    /// Returns whether the syntax around `occurrence` in `file` can refer to the symbol.
    fn matches_syntax(&self, file: FileId, occurrence: &NameOccurrence) -> bool {
        let is_callable = self.snapshot.get_symbol(self.id).kind.is_callable();
        if occurrence.is_quoted {
            // A single quoted word is more often data than a name, unless a call receives the word
            // after an object, as in `getattr(row, "save")`.
            return words::split_identifier(self.name).nth(1).is_some()
                || occurrence.before.ends_with(['.', ':', '#', '@'])
                || occurrence.is_quoted_argument();
        }
        if self.rules.has_impl_blocks {
            // In Rust, `.` precedes only a method call or a field, and a path names the owner type.
            if occurrence.has_receiver() && !occurrence.before.ends_with("->") {
                return self.is_member && occurrence.is_called() == is_callable;
            }
            if let (Some(owner), Some(qualifier)) =
                (self.exclusive_owner, occurrence.find_qualifier())
            {
                return [owner, "Self"].contains(&qualifier)
                    || !qualifier.starts_with(char::is_uppercase);
            }
        }
        if !self.is_member || !occurrence.is_bare() {
            return true;
        }
        if is_callable {
            return self.rules.has_implicit_receiver;
        }
        // A field occurs without a receiver in a literal, a pattern or a keyword argument.
        self.related_files.contains(&file)
            && (self.rules.has_implicit_receiver
                || occurrence.is_label()
                || occurrence.before.ends_with(['{', ',', '(']) && occurrence.is_assigned()
                || occurrence.before.ends_with(['{', ','])
                    && occurrence.after.starts_with([',', '}']))
    }

    /// Returns whether `occurrence` declares a parameter or a local variable of `user`.
    fn declares_local(&self, user: SymbolId, occurrence: &NameOccurrence) -> bool {
        let function = self.snapshot.get_symbol(user);
        if !function.kind.is_callable()
            || !occurrence.is_bare()
            || !self.name.starts_with(char::is_lowercase)
        {
            return false;
        }
        let is_argument = occurrence.before.ends_with(['(', ',']);
        occurrence.is_declared()
            || (occurrence.is_assigned() && !is_argument)
            || (function.name != self.name
                && iter_word_offsets(&function.signature, self.name).next().is_some())
    }
}
