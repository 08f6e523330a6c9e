//! Compares the dependencies, cycles and public symbols of the working tree and a base commit.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{ImportStep, RuleScanner, ScanBaseline, ScanCoverage, ScanOutcome};
use crate::error::Result;
use crate::extract::SymbolKind;
use crate::graph::{GraphLevel, SymbolChangeKind, read_base_tree};
use crate::index::{BaseSnapshot, FileRole};
use crate::resolve::Edge;
use crate::workspace::scan_config::ImportFilter;

const ALL_IMPORTS: ImportFilter = ImportFilter { type_only: true, tests: true };

/// Maps each qualified name to the signatures of its overloads.
type SignaturesByName = BTreeMap<String, Vec<String>>;

/// The structural differences between a base commit and the working tree.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct StructureChange {
    /// The new dependencies, with their line numbers in the working tree.
    pub dependencies_added: Vec<ImportStep>,
    /// The removed dependencies, with their line numbers at the base commit.
    pub dependencies_removed: Vec<ImportStep>,
    /// The sets of files that are strongly connected only in the working tree.
    pub cycles_added: Vec<Vec<String>>,
    /// The sets of files that are strongly connected only at the base commit.
    pub cycles_removed: Vec<Vec<String>>,
    /// The public definitions of production code that were added, removed or changed in signature.
    pub public_symbols: Vec<PublicSymbolChange>,
}

/// A change to a public definition.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct PublicSymbolChange {
    /// The id of the definition: `path::Qualified.name`.
    pub id: String,
    /// The kind of change. A definition that is no longer public counts as deleted.
    pub change: SymbolChangeKind,
    /// The previous signature; for overloads, the removed signatures.
    pub before: Option<String>,
    /// The current signature; for overloads, the added signatures.
    pub after: Option<String>,
}

/// The result of [`RuleScanner::compare_with_revision`].
pub struct RevisionComparison {
    /// The outcome for the working tree, in which the findings of the base commit are accepted.
    pub outcome: ScanOutcome,
    pub structure: StructureChange,
    /// The baseline entries of the findings that only the base commit has.
    pub fixed_entries: Vec<String>,
}

impl RuleScanner<'_> {
    /// Scans both the working tree and the merge base of `HEAD` and `revision`, and compares the
    /// results. Both scans use the current rules and `baseline`.
    pub fn compare_with_revision(
        &self,
        revision: &str,
        baseline: &ScanBaseline,
    ) -> Result<RevisionComparison> {
        let _span = tracing::info_span!("compare_with_revision").entered();
        let base_tree = read_base_tree(self.snapshot, revision)?;
        let base_snapshot = BaseSnapshot::new(self.snapshot.workspace(), &base_tree.texts)?;
        let base_coverage = ScanCoverage::for_base(self.snapshot, &base_tree.unavailable_paths)?;
        let base = RuleScanner::for_base(&base_snapshot, self.config, &base_coverage);

        let base_entries = base.run_rules(baseline)?.updated_baseline;
        let outcome = self.run_rules(&baseline.union(&base_entries))?;
        let fixed_entries = base_entries.difference(&outcome.updated_baseline);

        let base_cycles = base.find_file_cycles();
        let current_cycles = self.find_file_cycles();
        let changed_paths = base_tree.texts.keys();
        let structure = StructureChange {
            dependencies_added: self.list_dependencies_absent_from(&base),
            dependencies_removed: base.list_dependencies_absent_from(self),
            cycles_added: select_uncontained_cycles(&current_cycles, &base_cycles),
            cycles_removed: select_uncontained_cycles(&base_cycles, &current_cycles),
            public_symbols: changed_paths
                .flat_map(|path| self.diff_public_symbols(&base, path))
                .collect(),
        };
        Ok(RevisionComparison { outcome, structure, fixed_entries })
    }

    /// Returns the dependencies that exist in this scanner's snapshot but not in the snapshot of
    /// `other`.
    fn list_dependencies_absent_from(&self, other: &RuleScanner) -> Vec<ImportStep> {
        let other_edges = other.dependencies.select_edges(other.snapshot, ALL_IMPORTS);
        let other_endpoints: FxHashSet<_> =
            other_edges.into_iter().map(|edge| other.get_endpoint_names(edge)).collect();
        self.dependencies
            .select_edges(self.snapshot, ALL_IMPORTS)
            .into_iter()
            .filter(|edge| !other_endpoints.contains(&self.get_endpoint_names(edge)))
            .map(|edge| self.describe_import(edge))
            .collect()
    }

    /// Returns the source and target names of `edge`, which are comparable across snapshots.
    fn get_endpoint_names<'e>(&'e self, edge: &'e Edge) -> (&'e str, &'e str) {
        (self.snapshot.get_path(edge.from.file).as_str(), self.get_target_name(&edge.to))
    }

    /// Returns the file paths of each cyclic component, considering only runtime imports in
    /// production code.
    fn find_file_cycles(&self) -> Vec<Vec<String>> {
        let edges = self.dependencies.select_edges(self.snapshot, ImportFilter::default());
        let components = self.find_cyclic_components(&edges, GraphLevel::File);
        components.into_iter().map(|component| component.members).collect()
    }

    /// Returns the changes to the public definitions of `path` since `base`, sorted by name.
    fn diff_public_symbols(&self, base: &RuleScanner, path: &str) -> Vec<PublicSymbolChange> {
        let base_signatures = base.collect_public_signatures(path);
        let current_signatures = self.collect_public_signatures(path);
        let names: BTreeSet<_> = base_signatures.keys().chain(current_signatures.keys()).collect();

        let mut changes = Vec::new();
        for name in names {
            let before = diff_signatures(&base_signatures, &current_signatures, name);
            let after = diff_signatures(&current_signatures, &base_signatures, name);
            let change = match (&before, &after) {
                (None, None) => continue,
                (None, Some(_)) => SymbolChangeKind::Added,
                (Some(_), None) => SymbolChangeKind::Deleted,
                (Some(_), Some(_)) => SymbolChangeKind::Modified,
            };
            changes.push(PublicSymbolChange {
                id: format!("{path}::{name}"),
                change,
                before,
                after,
            });
        }
        changes
    }

    /// Returns the signatures of the public definitions in `path` whose enclosing definitions are
    /// also public. The result is empty unless `path` is production code.
    fn collect_public_signatures(&self, path: &str) -> SignaturesByName {
        let snapshot = self.snapshot;
        let mut signatures = SignaturesByName::new();
        let Some(file) = snapshot.find_file(path) else { return signatures };
        if snapshot.get_role(file) != FileRole::Source {
            return signatures;
        }

        let mut is_visible_by_index = Vec::new();
        for (id, symbol) in snapshot.iter_symbols(file) {
            let is_parent_visible =
                id.is_file() || is_visible_by_index[symbol.parent.to_native() as usize];
            let is_visible = is_parent_visible && symbol.is_public && !symbol.is_test;
            is_visible_by_index.push(is_visible);
            if is_visible && symbol.kind != SymbolKind::File {
                let overloads = signatures.entry(snapshot.format_qualified_name(id)).or_default();
                overloads.push(symbol.signature.to_string());
            }
        }
        signatures
    }
}

/// Returns the signatures of `name` that are in `signatures` but not in `excluded`, joined by `; `.
fn diff_signatures(
    signatures: &SignaturesByName,
    excluded: &SignaturesByName,
    name: &str,
) -> Option<String> {
    let mut difference = signatures.get(name)?.clone();
    if let Some(excluded_overloads) = excluded.get(name) {
        difference.retain(|signature| !excluded_overloads.contains(signature));
    }
    (!difference.is_empty()).then(|| difference.join("; "))
}

/// Returns the `cycles` that are not a subset of any one of `other_cycles`.
fn select_uncontained_cycles(
    cycles: &[Vec<String>],
    other_cycles: &[Vec<String>],
) -> Vec<Vec<String>> {
    let mut other_index_by_path = FxHashMap::default();
    for (index, cycle) in other_cycles.iter().enumerate() {
        other_index_by_path.extend(cycle.iter().map(|path| (path, index)));
    }

    let mut uncontained = Vec::new();
    for cycle in cycles {
        let other_index = other_index_by_path.get(&cycle[0]);
        let is_contained = other_index.is_some()
            && cycle.iter().all(|path| other_index_by_path.get(path) == other_index);
        if !is_contained {
            uncontained.push(cycle.clone());
        }
    }
    uncontained
}
