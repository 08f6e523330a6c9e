//! Finds the former users of deleted symbols heuristically, because the graph has no edges to
//! deleted symbols.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::symbol_version::SymbolVersion;
use crate::extract::{Language, Symbol, SymbolKind, conventions};
use crate::index::{IndexField, Snapshot, get_module_name};
use crate::repo_path::RepoPath;
use crate::resolve::{Edge, EdgeTarget, FileId, SymbolId};
use crate::text::words;

/// Finds the users of the symbols that were deleted from one file.
pub struct OrphanFinder<'a> {
    snapshot: &'a Snapshot,
    path: &'a RepoPath,
    /// The lazily computed result of [`find_importers`].
    importers: OnceCell<FxHashSet<FileId>>,
    /// The prototypes whose definitions were deleted.
    prototypes: Vec<SymbolId>,
    /// The symbols that may mention a deleted name, grouped so that each file is read once.
    candidates: FxHashMap<FileId, Vec<(SymbolId, &'a str)>>,
}

impl<'a> OrphanFinder<'a> {
    pub fn new(snapshot: &'a Snapshot, path: &'a RepoPath) -> Self {
        Self {
            snapshot,
            path,
            importers: OnceCell::new(),
            prototypes: Vec::new(),
            candidates: FxHashMap::default(),
        }
    }

    /// Records the symbols that may use the `deleted` symbol.
    pub fn add_deleted_symbol(&mut self, deleted: &'a Symbol) {
        if deleted.is_test {
            return;
        }
        let snapshot = self.snapshot;
        let is_file = deleted.kind == SymbolKind::File;
        let name = if is_file { get_module_name(self.path) } else { &deleted.name };
        let same_name_symbols = snapshot.find_symbols_by_folded_name(name);

        // Calls of a deleted function definition now resolve to its prototype.
        if deleted.kind.is_callable() && deleted.is_public && !deleted.is_declaration {
            for &id in &same_name_symbols {
                if is_undefined_prototype_of(snapshot, id, deleted) {
                    self.prototypes.push(id);
                }
            }
        }

        let is_top_level = !is_file && deleted.container.is_empty();
        // Any file may have used a top-level name through a re-export, if no definition remains.
        let is_undefined = is_top_level && same_name_symbols.is_empty();
        let is_in_namespace = is_top_level
            && Language::from_path(self.path)
                .is_some_and(|language| conventions::has_namespaces(language.rules()));
        for id in find_mentions(snapshot, name) {
            if is_undefined
                || (is_in_namespace && self.is_in_same_directory(id.file))
                || self.is_importer(id.file)
            {
                self.candidates.entry(id.file).or_default().push((id, name));
            }
        }
    }

    /// Returns the users of all deleted symbols, in unspecified order.
    pub fn into_symbols(self) -> Vec<SymbolId> {
        let mut symbols = self.prototypes;
        for (file, candidates) in self.candidates {
            symbols.extend(select_dangling_users(self.snapshot, file, &candidates));
        }
        symbols
    }

    fn is_in_same_directory(&self, file: FileId) -> bool {
        self.snapshot.get_path(file).parent_dir() == self.path.parent_dir()
    }

    fn is_importer(&self, file: FileId) -> bool {
        self.importers.get_or_init(|| find_importers(self.snapshot, self.path)).contains(&file)
    }
}

/// Returns whether `id` is a prototype of `deleted` that has no remaining definition.
fn is_undefined_prototype_of(snapshot: &Snapshot, id: SymbolId, deleted: &Symbol) -> bool {
    let symbol = snapshot.get_symbol(id);
    symbol.is_declaration
        && symbol.name == deleted.name.as_str()
        && symbol.container == deleted.container.as_str()
        && snapshot.find_prototype_definitions(id).is_empty()
}

/// Returns the symbols of source files whose text may contain `name`, sorted.
fn find_mentions(snapshot: &Snapshot, name: &str) -> Vec<SymbolId> {
    let postings = snapshot.collect_postings(IndexField::Body, &words::normalize_term(name));
    let mut symbols: Vec<SymbolId> = postings.iter().map(|posting| posting.symbol).collect();
    symbols.retain(|id| Language::from_path(snapshot.get_path(id.file)).is_some());
    symbols.sort_unstable();
    symbols
}

/// Returns the file at `path` and its dependents. If `path` was deleted, returns the files that
/// have an unresolved import of the module at `path`.
fn find_importers(snapshot: &Snapshot, path: &RepoPath) -> FxHashSet<FileId> {
    if let Some(file) = snapshot.find_file(path) {
        let edges = snapshot.list_edges_to_file(file);
        return edges.iter().map(|edge| edge.from.file).chain([file]).collect();
    }

    let module_name = get_module_name(path);
    let mut files: FxHashSet<FileId> =
        find_mentions(snapshot, module_name).iter().map(|id| id.file).collect();
    files.retain(|&file| {
        let edges = snapshot.list_edges_from_file(file);
        edges.iter().any(|edge| is_unresolved_import_of(edge, module_name))
    });
    files
}

/// Returns whether `edge` targets no indexed file and has `module_name` in its specifier.
fn is_unresolved_import_of(edge: &Edge, module_name: &str) -> bool {
    match &edge.to {
        EdgeTarget::Missing(specifier) | EdgeTarget::Package(specifier) => {
            specifier.split(['.', '/', ':']).any(|segment| segment == module_name)
        }
        EdgeTarget::Symbol(_) => false,
    }
}

/// Returns the symbols in `candidates` that mention their paired name on a line of `file` where
/// that name is unresolved. Doc comments are ignored.
fn select_dangling_users(
    snapshot: &Snapshot,
    file: FileId,
    candidates: &[(SymbolId, &str)],
) -> Vec<SymbolId> {
    let text = snapshot.read_text(file);
    let versions = SymbolVersion::from_snapshot(snapshot, file, &text);
    let mut resolved_names = FxHashSet::default();
    for edge in snapshot.list_edges_from_file(file) {
        if let EdgeTarget::Symbol(target) = edge.to {
            resolved_names.insert((edge.line, snapshot.get_name(target)));
        }
    }

    let mut users = Vec::new();
    for &(id, name) in candidates {
        if !id.is_file() && snapshot.get_name(id) == name {
            continue;
        }
        let doc_bytes = &snapshot.get_symbol(id).doc;
        let doc_range = doc_bytes.start.to_native() as usize..doc_bytes.end.to_native() as usize;
        let doc = text.get(doc_range).unwrap_or_default();
        let has_dangling_use = versions[id.index as usize].lines.iter().any(|line| {
            contains_identifier(line.text, name)
                && !resolved_names.contains(&(line.number, name))
                && !doc.lines().any(|doc_line| doc_line.trim() == line.text.trim())
        });
        if has_dangling_use {
            users.push(id);
        }
    }
    users
}

fn contains_identifier(line: &str, identifier: &str) -> bool {
    line.split(|c: char| !c.is_alphanumeric() && !"_$".contains(c)).any(|word| word == identifier)
}
