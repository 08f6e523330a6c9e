//! Reduces the symbol graph to dependencies between files.
//!
//! A dependency is an [`Edge`] to a file or to an external package. Its kind is `Imports` if an
//! import names the file. In languages that can use another file's definitions without an import,
//! there is also a `References` edge to each file whose definitions are used.

use crate::extract::{Language, SymbolKind, conventions};
use crate::index::Snapshot;
use crate::resolve::{Edge, EdgeKind, EdgeTarget, FileId, SymbolId};
use crate::workspace::scan_config::ImportFilter;

/// The file-level dependencies of a snapshot.
pub struct FileDependencies {
    /// The dependencies, sorted by source file and target. For each pair, runtime imports of
    /// production code come first.
    edges: Vec<Edge>,
    /// The local imports that resolve to no file, one for each source file and specifier.
    pub broken_imports: Vec<Edge>,
}

impl FileDependencies {
    pub fn new(snapshot: &Snapshot) -> Self {
        let _span = tracing::info_span!("file_dependencies").entered();
        let has_implicit_dependencies: Vec<bool> = snapshot
            .iter_files()
            .map(|file| {
                Language::from_path(snapshot.get_path(file)).is_some_and(|language| {
                    conventions::has_implicit_dependencies(language.rules())
                })
            })
            .collect();

        let mut edges = Vec::new();
        let mut broken_imports = Vec::new();
        snapshot.iter_edges().for_each(|edge| match edge.to {
            EdgeTarget::Missing(_) => broken_imports.push(edge),
            EdgeTarget::Symbol(target) if target.file == edge.from.file => {}
            EdgeTarget::Symbol(target) if has_implicit_dependencies[edge.from.file.0 as usize] => {
                edges.extend(convert_to_file_dependency(snapshot, edge, target));
            }
            _ if edge.kind == EdgeKind::Imports => edges.push(edge),
            _ => {}
        });

        let get_precedence =
            |edge: &Edge| (snapshot.is_test(edge.from), edge.type_only, edge.kind, edge.line);
        edges.sort_by(|a, b| {
            get_endpoints(a)
                .cmp(&get_endpoints(b))
                .then_with(|| get_precedence(a).cmp(&get_precedence(b)))
        });
        broken_imports.sort_by(|a, b| (get_endpoints(a), a.line).cmp(&(get_endpoints(b), b.line)));
        broken_imports.dedup_by(|a, b| get_endpoints(a) == get_endpoints(b));
        Self { edges, broken_imports }
    }

    /// Returns the first edge that passes `filter` for each pair of source file and target, sorted
    /// by that pair.
    pub fn select_edges(&self, snapshot: &Snapshot, filter: ImportFilter) -> Vec<&Edge> {
        let is_included = |edge: &&Edge| {
            (filter.type_only || !edge.type_only) && (filter.tests || !snapshot.is_test(edge.from))
        };
        self.edges
            .chunk_by(|a, b| get_endpoints(a) == get_endpoints(b))
            .filter_map(|parallel_edges| parallel_edges.iter().find(is_included))
            .collect()
    }
}

/// Returns the file that `edge` depends on, or `None` for an external package or a broken import.
pub fn get_imported_file(edge: &Edge) -> Option<FileId> {
    match edge.to {
        EdgeTarget::Symbol(id) => Some(id.file),
        _ => None,
    }
}

fn get_endpoints(edge: &Edge) -> (FileId, &EdgeTarget) {
    (edge.from.file, &edge.to)
}

/// Returns the file dependency that the cross-file `edge` to `target` implies, in a language with
/// implicit dependencies. Returns `None` if `target` is a method or a member defined outside its
/// type.
fn convert_to_file_dependency(snapshot: &Snapshot, edge: Edge, target: SymbolId) -> Option<Edge> {
    // `use crate::Error` depends on the file that defines `Error`, and not on the crate root.
    if edge.kind == EdgeKind::Imports
        && !conventions::is_ancestor_module(
            snapshot.get_path(target.file),
            snapshot.get_path(edge.from.file),
        )
    {
        return Some(edge);
    }

    let symbol = snapshot.get_symbol(target);
    let is_detached_member = !symbol.container.is_empty() && symbol.parent == 0;
    if matches!(symbol.kind, SymbolKind::File | SymbolKind::Method) || is_detached_member {
        return None;
    }
    let to = EdgeTarget::Symbol(SymbolId::for_file(target.file));
    Some(Edge { kind: EdgeKind::References, to, ..edge })
}
