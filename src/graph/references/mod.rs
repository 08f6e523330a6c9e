//! Lists the definitions and uses of a target, line by line.

mod occurrence;
mod possible;

use rustc_hash::FxHashSet;
use serde::Serialize;

use self::occurrence::{NameOccurrence, find_occurrences};
pub use self::possible::PossibleUses;
use self::possible::{NameMatches, scan_all_files};
use super::descriptions::truncate_name;
use super::graph_target::GraphTarget;
use super::neighbors::USE_EDGES;
use crate::extract::ir::{Reference, ReferenceKind, deserialize_archived};
use crate::extract::{SymbolKind, conventions};
use crate::index::{FileRole, Snapshot};
use crate::resolve::{Edge, EdgeKind, EdgeTarget, FileId, SymbolId};
use crate::text::print::truncate_chars;

const MAX_LINE_CHARS: usize = 160;

/// A line of source code and the symbol that contains it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SourceLine {
    /// The path relative to the repository root.
    pub path: String,
    /// The 1-based line number.
    pub line: u32,
    /// The qualified name of the innermost enclosing symbol; empty for top-level code.
    pub symbol: String,
    /// The trimmed text of the line. A long line is truncated.
    pub text: String,
    /// The first and last line of the enclosing symbol.
    #[serde(skip)]
    pub(crate) symbol_lines: (u32, u32),
    #[serde(skip)]
    pub(crate) enclosing_symbol: SymbolId,
}

impl SourceLine {
    /// Describes `line` of the symbol `id`, whose file consists of `file_lines`.
    fn new(snapshot: &Snapshot, id: SymbolId, line: u32, file_lines: &[&str]) -> Self {
        let text = file_lines.get(line as usize - 1).map_or("", |text| text.trim());
        let symbol = snapshot.get_symbol(id);
        let name = if id.is_file() { String::new() } else { snapshot.format_qualified_name(id) };
        Self {
            path: snapshot.get_path(id.file).to_string(),
            line,
            symbol: truncate_name(&name),
            text: truncate_chars(text, MAX_LINE_CHARS).into_owned(),
            symbol_lines: (symbol.start_line.into(), symbol.end_line.into()),
            enclosing_symbol: id,
        }
    }
}

/// The way in which a line uses a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum UseKind {
    /// A call or an instantiation.
    Call,
    /// A read of a variable or a field, or a function that is used as a value.
    Read,
    /// An assignment to a variable or a field, or the initialization of a field.
    Write,
    /// An import or a re-export.
    Import,
    /// Any other use of a type, including inheritance.
    Type,
    /// An override, an overridden declaration, or a module in a path.
    Other,
}

/// A line that the resolver attributes to a symbol.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ResolvedUse {
    /// The line and its enclosing symbol.
    #[serde(flatten)]
    pub source: SourceLine,
    /// The way in which the line uses the symbol.
    pub kind: UseKind,
}

/// The definitions of a target and the edges that use them.
pub struct TargetReferences<'a> {
    snapshot: &'a Snapshot,
    /// The target's overloads and their prototypes, sorted. Empty for a file or a directory.
    definitions: Vec<SymbolId>,
    /// One edge for each line that uses the target, grouped by file, with tests last.
    edges: Vec<Edge>,
    /// All unresolved uses of the target's name.
    pub possible_uses: Vec<SourceLine>,
}

impl<'a> TargetReferences<'a> {
    /// Collects the references to `target`. The references to a file or a directory are those from
    /// outside the target to any symbol inside.
    pub fn new(snapshot: &'a Snapshot, target: &GraphTarget) -> Self {
        let mut definitions = Vec::new();
        let mut edges = Vec::new();
        for &id in &target.roots {
            if id.is_file() {
                edges.extend(snapshot.list_edges_to_file(id.file).into_iter().filter(|edge| {
                    target.roots.binary_search(&SymbolId::for_file(edge.from.file)).is_err()
                }));
            } else {
                definitions.push(id);
                definitions.extend(snapshot.find_declarations(id).into_iter().filter(
                    |&prototype| snapshot.find_prototype_definitions(prototype).contains(&id),
                ));
                append_symbol_edges(snapshot, id, &mut edges);
            }
        }
        definitions.sort_unstable();
        definitions.dedup();

        let NameMatches { possible_uses, repeated_accesses } =
            scan_all_files(snapshot, &definitions);
        edges.extend(repeated_accesses);
        // The line of a definition is not listed again, as an override or a field's first assignment.
        let definition_lines: FxHashSet<(FileId, u32)> = definitions
            .iter()
            .map(|&id| (id.file, snapshot.get_symbol(id).start_line.to_native()))
            .collect();
        edges.retain(|edge| {
            edge.kind == EdgeKind::Calls || !definition_lines.contains(&(edge.from.file, edge.line))
        });
        edges.sort_by_cached_key(|edge| {
            let file = edge.from.file;
            let is_test = snapshot.get_role(file) == FileRole::Test;
            (is_test, file != target.roots[0].file, file, edge.line, edge.kind)
        });
        edges.dedup_by_key(|edge| (edge.from.file, edge.line));
        Self { snapshot, definitions, edges, possible_uses }
    }

    /// Returns the number of lines that use the target.
    pub fn count_uses(&self) -> usize {
        self.edges.len()
    }

    /// Describes the signature line of each definition.
    pub fn describe_definitions(&self) -> Vec<SourceLine> {
        let mut definitions = Vec::new();
        for symbols in self.definitions.chunk_by(|a, b| a.file == b.file) {
            let text = self.snapshot.read_text(symbols[0].file);
            let lines: Vec<&str> = text.lines().collect();
            for &id in symbols {
                let line = self.snapshot.get_symbol(id).start_line.to_native();
                definitions.push(SourceLine::new(self.snapshot, id, line, &lines));
            }
        }
        definitions
    }

    /// Describes the first `use_count` uses, reading only their files.
    pub fn describe_uses(&self, use_count: usize) -> Vec<ResolvedUse> {
        let edges = &self.edges[..use_count.min(self.edges.len())];
        let mut uses = Vec::with_capacity(edges.len());
        for file_edges in edges.chunk_by(|a, b| a.from.file == b.from.file) {
            let file = file_edges[0].from.file;
            let text = self.snapshot.read_text(file);
            let lines: Vec<&str> = text.lines().collect();
            let import_lines = list_import_lines(self.snapshot, file);
            for edge in file_edges {
                let is_import = edge.kind == EdgeKind::References
                    && import_lines.binary_search(&edge.line).is_ok();
                uses.push(ResolvedUse {
                    source: SourceLine::new(self.snapshot, edge.from, edge.line, &lines),
                    kind: if is_import {
                        UseKind::Import
                    } else {
                        self.classify_edge(edge, &lines)
                    },
                });
            }
        }
        uses
    }

    /// Returns the kind of use that `edge` represents. `file_lines` is the text of its source file.
    fn classify_edge(&self, edge: &Edge, file_lines: &[&str]) -> UseKind {
        let target = match (edge.kind, &edge.to) {
            (EdgeKind::Calls, _) => return UseKind::Call,
            (EdgeKind::Imports | EdgeKind::Declares, _) => return UseKind::Import,
            (EdgeKind::Inherits | EdgeKind::Implements, _) => return UseKind::Type,
            (EdgeKind::References, &EdgeTarget::Symbol(target)) => target,
            _ => return UseKind::Other,
        };
        let symbol = self.snapshot.get_symbol(target);
        match symbol.kind {
            SymbolKind::File | SymbolKind::Module => return UseKind::Other,
            kind if is_type_kind(kind) => return UseKind::Type,
            _ => {}
        }

        // A label may start its line, so the preceding line is part of the scanned text.
        let line_index = (edge.line as usize).min(file_lines.len());
        let context = &file_lines[line_index.saturating_sub(2)..line_index];
        let text = context.join("\n");
        let module_system = conventions::get_module_system(self.snapshot.get_path(edge.from.file));
        let mut names = find_occurrences(&text, &symbol.name, module_system);
        names.retain(|name| name.line as usize == context.len());
        let has_receiver = names.iter().any(NameOccurrence::has_receiver);
        // In `{ total: cart.total }`, the label is the target only if its type is constructed.
        let is_initialized = names.iter().any(NameOccurrence::is_label)
            && (!has_receiver
                || self.is_constructing(edge.from, self.snapshot.get_lexical_parent(target)));
        // In `total = cart.total`, the assigned name is a local variable.
        names.retain(|name| name.has_receiver() == has_receiver);
        let is_written = is_initialized || names.iter().any(NameOccurrence::is_assigned);
        if is_written { UseKind::Write } else { UseKind::Read }
    }

    /// Returns whether the code of `user` instantiates the type `type_id`.
    fn is_constructing(&self, user: SymbolId, type_id: SymbolId) -> bool {
        let edges = self.snapshot.list_edges_from(user);
        edges
            .iter()
            .any(|edge| edge.kind == EdgeKind::Calls && edge.to == EdgeTarget::Symbol(type_id))
    }
}

/// Returns whether a symbol of `kind` defines a type.
pub(super) fn is_type_kind(kind: SymbolKind) -> bool {
    use SymbolKind::{Class, Enum, Interface, Struct, Trait, Type};
    matches!(kind, Class | Struct | Enum | Trait | Interface | Type)
}

/// Appends to `edges` the uses of `id`, of its implementations and of the declarations that `id`
/// implements, and an `Overrides` edge at the definition of each of these methods.
fn append_symbol_edges(snapshot: &Snapshot, id: SymbolId, edges: &mut Vec<Edge>) {
    let is_use = |edge: &Edge| USE_EDGES(edge.kind) && edge.kind != EdgeKind::Overrides;
    edges.extend(snapshot.list_edges_to(id).into_iter().filter(is_use));
    if let Some(class) = snapshot.find_constructed_class(id) {
        let uses = snapshot.list_edges_to(class).into_iter();
        edges.extend(uses.filter(|edge| edge.kind == EdgeKind::Calls));
    }
    // A constructor is not dispatched dynamically.
    if snapshot.is_constructor(id) {
        return;
    }

    let declarations = snapshot.find_declarations(id);
    for &declaration in &declarations {
        edges.extend(snapshot.list_edges_to(declaration).into_iter().filter(|edge| {
            is_use(edge)
                && (edge.from == id || snapshot.is_dynamic_dispatch(edge.from, declaration))
        }));
    }
    let implementations = snapshot.find_implementations(id);
    for &implementation in &implementations {
        edges.extend(snapshot.list_edges_to(implementation).into_iter().filter(is_use));
    }
    for from in declarations.into_iter().chain(implementations) {
        let line = snapshot.get_symbol(from).start_line.to_native();
        let to = EdgeTarget::Symbol(id);
        edges.push(Edge { from, line, kind: EdgeKind::Overrides, to, type_only: false });
    }
}

/// Lists the numbers of the lines of `file` that import a name, sorted.
fn list_import_lines(snapshot: &Snapshot, file: FileId) -> Vec<u32> {
    let references = snapshot.get_facts(file).ir.references.iter();
    let mut lines: Vec<u32> = references
        .map(deserialize_archived::<Reference>)
        .filter(|reference| reference.kind == ReferenceKind::Import)
        .map(|reference| reference.line)
        .collect();
    lines.sort_unstable();
    lines
}
