//! Finds the code that a change can affect, and the tests that can reach the change.
//!
//! The traversal follows symbols, not files. An import or a re-export is affected but does not
//! propagate the change, because each user of the name has its own edge to the definition.

use rustc_hash::FxHashSet;

use super::neighbors::{
    EdgeFilter, NeighborFinder, NeighborNode, NeighborRelation, SymbolUsers, USE_EDGES,
};
use super::references::{PossibleUses, SourceLine, is_type_kind};
use super::test_commands::supports_inline_tests;
use super::traversal::{GraphTraversal, TraversalLimits};
use crate::extract::{SymbolKind, conventions, is_test_path};
use crate::index::{FileRole, Snapshot, is_peripheral_path};
use crate::resolve::{EdgeKind, EdgeTarget, FileId, SymbolId};

/// Selects the edges along which an indirect change propagates. An override depends on the
/// signature of its declaration, and not on the callees of that declaration's body.
const TRANSITIVE_EDGES: EdgeFilter = |kind| USE_EDGES(kind) && kind != EdgeKind::Overrides;

/// The maximum number of changed symbols whose possible uses are searched for.
const MAX_SEARCHED_SYMBOLS: usize = 32;

/// The symbols and test files that a change can affect.
pub struct ImpactAnalysis {
    pub traversal: GraphTraversal,
    /// The affected test files, sorted by distance from the change.
    pub tests: Vec<AffectedTestFile>,
}

/// A file whose tests can reach a change.
pub struct AffectedTestFile {
    pub file: FileId,
    /// The index of the first visit to the file; `None` if a test in the file changed, or if
    /// the file has only a possible use.
    pub visit_index: Option<usize>,
    /// The symbol that contains a possible use, if no edge leads to the file.
    pub possible_user: Option<SymbolId>,
}

impl ImpactAnalysis {
    /// Finds the direct and transitive dependents of the `changed` symbols, within `limits`.
    pub fn new(snapshot: &Snapshot, changed: &[SymbolId], limits: TraversalLimits) -> Self {
        let _span = tracing::info_span!("impact_analysis").entered();
        let mut finder = NeighborFinder::new(snapshot);
        let traversal = GraphTraversal::new(
            changed,
            limits,
            |id| snapshot.is_test(id),
            |id, depth| find_directly_affected_nodes(snapshot, &mut finder, id, depth),
        );

        let changed_symbols = changed.iter().map(|&id| (None, id));
        let visited_symbols = traversal.iter_symbols().map(|(index, id)| (Some(index), id));
        let mut checked_files = FxHashSet::default();
        let mut tests = Vec::new();
        for (visit_index, id) in changed_symbols.chain(visited_symbols) {
            if snapshot.is_test(id) && checked_files.insert(id.file) && has_tests(snapshot, id.file)
            {
                tests.push(AffectedTestFile { file: id.file, visit_index, possible_user: None });
            }
        }
        Self { traversal, tests }
    }

    /// Appends to `tests` the other test files that contain one of the `possible` uses. Returns the
    /// number of possible uses that are outside tests, and therefore not followed.
    pub fn add_possible_tests(&mut self, snapshot: &Snapshot, possible: &PossibleUses) -> usize {
        let mut unfollowed_count = 0;
        for id in possible.uses.iter().map(|line| line.enclosing_symbol) {
            if !snapshot.is_test(id) || !has_tests(snapshot, id.file) {
                unfollowed_count += 1;
            } else if self.tests.iter().all(|test| test.file != id.file) {
                let test =
                    AffectedTestFile { file: id.file, visit_index: None, possible_user: Some(id) };
                self.tests.push(test);
            }
        }
        unfollowed_count
    }

    /// Returns the visit indices of the affected production code, except the sorted `changed`
    /// symbols. A file is included only if none of its definitions was visited. Peripheral
    /// code, such as benchmarks and examples, comes last.
    pub fn list_production_visits(&self, snapshot: &Snapshot, changed: &[SymbolId]) -> Vec<usize> {
        let mut files_with_visited_definitions = FxHashSet::default();
        for (_, id) in self.traversal.iter_symbols() {
            if !id.is_file() {
                files_with_visited_definitions.insert(id.file);
            }
        }

        let mut visit_indices = Vec::new();
        for (visit_index, id) in self.traversal.iter_symbols() {
            let is_redundant = id.is_file() && files_with_visited_definitions.contains(&id.file);
            if !is_redundant && !snapshot.is_test(id) && changed.binary_search(&id).is_err() {
                visit_indices.push(visit_index);
            }
        }
        visit_indices.sort_by_cached_key(|&index| {
            let symbol = self.traversal.visits[index].as_symbol();
            symbol.is_some_and(|id| is_peripheral_path(snapshot.get_path(id.file)))
        });
        visit_indices
    }

    /// Finds the possible uses of the sorted `changed` symbols in code that is neither changed nor
    /// visited. The uses of rare names come first.
    pub fn find_possible_uses(&self, snapshot: &Snapshot, changed: &[SymbolId]) -> PossibleUses {
        let mut symbols = changed.iter().filter(|&&id| !id.is_file() && !snapshot.is_test(id));
        let mut results: Vec<PossibleUses> = symbols
            .by_ref()
            .take(MAX_SEARCHED_SYMBOLS)
            .map(|&id| PossibleUses::from_nearest_files(snapshot, &[id]))
            .collect();
        results.sort_by_key(|result| (!result.is_complete, result.uses.len()));
        let is_complete =
            symbols.next().is_none() && results.iter().all(|result| result.is_complete);

        let mut listed: FxHashSet<SymbolId> = changed.iter().copied().collect();
        listed.extend(self.traversal.iter_symbols().map(|(_, id)| id));
        let mut uses: Vec<SourceLine> =
            results.into_iter().flat_map(|result| result.uses).collect();
        uses.retain(|line| listed.insert(line.enclosing_symbol));
        PossibleUses { uses, is_complete }
    }
}

/// Returns the nodes that depend directly on `id`. A `depth` of 0 means that `id` is a changed
/// symbol.
fn find_directly_affected_nodes(
    snapshot: &Snapshot,
    finder: &mut NeighborFinder,
    id: SymbolId,
    depth: u32,
) -> Vec<NeighborNode> {
    let symbol = snapshot.get_symbol(id);
    if depth > 0 && matches!(symbol.kind, SymbolKind::File | SymbolKind::Module) {
        return Vec::new();
    }

    let filter = if depth == 0 { USE_EDGES } else { TRANSITIVE_EDGES };
    let SymbolUsers { neighbors: users, is_used } = finder.find_users(id, filter);
    let mut neighbors = Vec::with_capacity(users.len());
    for user in users {
        match find_declaring_fields(snapshot, &user) {
            Some(fields) => neighbors.extend(fields),
            None => neighbors.push(user),
        }
    }
    if !is_used && symbol.kind == SymbolKind::Method && snapshot.is_test(id) {
        // A test runner calls the tests and setup methods of a base class for each subclass.
        let class = snapshot.get_lexical_parent(id);
        for subclass in snapshot.find_users(class, |kind| kind == EdgeKind::Inherits) {
            neighbors.push(NeighborNode { relation: NeighborRelation::Contains, ..subclass });
        }
    }

    let is_unused = !is_used && neighbors.is_empty();
    if let Some(caller) = find_implicit_caller(snapshot, id, depth, is_unused) {
        neighbors.push(NeighborNode::from_symbol(caller, NeighborRelation::Contains));
    }
    if symbol.is_decorated && snapshot.get_role(id.file) == FileRole::Test {
        for test in find_fixture_users(snapshot, id) {
            neighbors.push(NeighborNode::from_symbol(test, NeighborRelation::RequestsFixture));
        }
    }

    // Definitions precede files, because a use is more informative than the corresponding import.
    neighbors.sort_by_key(|neighbor| neighbor.node.as_symbol().is_some_and(|id| id.is_file()));
    neighbors
}

/// Returns the fields that replace `user`, if `user` is a type whose uses are all in the
/// declarations of its fields. The change then reaches only the code that accesses those fields.
fn find_declaring_fields(snapshot: &Snapshot, user: &NeighborNode) -> Option<Vec<NeighborNode>> {
    let owner = user.node.as_symbol()?;
    if user.relation != NeighborRelation::Edge(EdgeKind::References)
        || !is_type_kind(snapshot.get_symbol(owner).kind)
    {
        return None;
    }
    let fields = snapshot.list_fields(owner);
    let mut neighbors = Vec::new();
    for &line in &user.lines {
        let previous_count = neighbors.len();
        for &id in &fields {
            let field = snapshot.get_symbol(id);
            if field.start_line <= line && field.end_line >= line {
                let neighbor = NeighborNode::from_symbol(id, user.relation);
                neighbors.push(NeighborNode { lines: vec![line], ..neighbor });
            }
        }
        if neighbors.len() == previous_count {
            return None;
        }
    }
    Some(neighbors)
}

/// Returns the function or type whose users may invoke `id` implicitly: the enclosing function, or
/// the owner type if `id` is an operator or a callback without callers (`is_unused`).
fn find_implicit_caller(
    snapshot: &Snapshot,
    id: SymbolId,
    depth: u32,
    is_unused: bool,
) -> Option<SymbolId> {
    let symbol = snapshot.get_symbol(id);
    if symbol.is_test || snapshot.is_constructor(id) {
        return None;
    }
    let parent = snapshot.get_lexical_parent(id);
    if snapshot.get_symbol(parent).kind.is_callable() {
        return Some(parent);
    }
    if symbol.kind != SymbolKind::Method {
        return None;
    }
    if conventions::is_operator(&symbol.name) {
        return snapshot.find_owner_type(id);
    }
    if !is_unused || !conventions::is_possible_callback(snapshot.get_path(id.file), symbol) {
        return None;
    }

    // If the base class is indexed, a method without callers is more likely dead code than a
    // callback.
    let owner = snapshot.find_owner_type(id)?;
    (depth == 0 || !has_indexed_base_class(snapshot, owner)).then_some(owner)
}

fn has_indexed_base_class(snapshot: &Snapshot, class: SymbolId) -> bool {
    let edges = snapshot.list_edges_from(class);
    edges
        .iter()
        .any(|edge| edge.kind == EdgeKind::Inherits && matches!(edge.to, EdgeTarget::Symbol(_)))
}

/// Returns the functions in the scope of `fixture` that have a parameter named after `fixture`.
fn find_fixture_users(snapshot: &Snapshot, fixture: SymbolId) -> Vec<SymbolId> {
    let path = snapshot.get_path(fixture.file);
    let name = snapshot.get_name(fixture);
    let files_in_scope = if conventions::is_shared_fixture_file(path.file_name()) {
        let directory = path.parent_dir();
        let files = snapshot.find_files_with_prefix(directory);
        files.filter(|&file| snapshot.get_path(file).is_within(directory)).collect()
    } else if conventions::is_possible_fixture(path, name) {
        vec![fixture.file]
    } else {
        Vec::new()
    };

    let mut users = Vec::new();
    for file in files_in_scope {
        if snapshot.get_role(file) != FileRole::Test {
            continue;
        }
        for (id, symbol) in snapshot.iter_symbols(file) {
            if has_parameter(&symbol.signature, name) {
                users.push(id);
            }
        }
    }
    users
}

/// Returns whether `signature` declares a parameter called `name` that has no default value or
/// has a type annotation.
fn has_parameter(signature: &str, name: &str) -> bool {
    let parameters = signature.split(['(', ',']).skip(1);
    parameters
        .filter_map(|parameter| parameter.split([':', ')']).next())
        .any(|parameter_name| parameter_name.trim() == name)
}

/// Returns whether a test runner would collect tests from `file`, as opposed to support code.
fn has_tests(snapshot: &Snapshot, file: FileId) -> bool {
    let file_name = snapshot.get_path(file).file_name();
    if conventions::is_shared_fixture_file(file_name)
        || (snapshot.get_role(file) != FileRole::Test && !supports_inline_tests(snapshot, file))
    {
        return false;
    }
    is_test_path(file_name) || snapshot.iter_symbols(file).any(|(_, symbol)| symbol.is_test)
}

#[cfg(test)]
mod tests {
    use super::has_parameter;

    #[test]
    fn has_parameter_matches_plain_and_annotated_parameters() {
        assert!(has_parameter("def test_save(row, db: Database)", "row"));
        assert!(has_parameter("def test_save(row, db: Database)", "db"));
    }

    #[test]
    fn has_parameter_ignores_function_name_types_and_prefixes() {
        assert!(!has_parameter("def row(rows, db: row)", "row"));
    }
}
