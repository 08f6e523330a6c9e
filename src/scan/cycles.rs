//! The `cycles` rule: reports import cycles and the imports to remove.

use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;

use super::RuleScanner;
use super::baseline::{self, ScanBaseline};
use super::dependencies::get_imported_file;
use super::feedback_arc_set::{WeightedArc, WeightedDigraph};
use super::finding::{ConfiguredRule, ImportStep, RuleKind, ScanFinding};
use super::selection::RequiredRole;
use crate::error::Result;
use crate::graph::{FileLine, GraphLevel, GraphOptions, MaterializedGraph};
use crate::index::Snapshot;
use crate::resolve::{Edge, EdgeKind};
use crate::text::print::format_count;
use crate::workspace::scan_config::{CycleGranularity, CyclesConfig};

/// A maximal set of files, directories or packages that all depend on each other.
pub struct StronglyConnectedComponent {
    /// The ids of the nodes, sorted.
    pub members: Vec<String>,
    /// The dependencies between `members`, weighted by import count.
    graph: WeightedDigraph,
    /// The locations of the imports that make up each arc of `graph`.
    import_locations: Vec<Vec<FileLine>>,
}

impl StronglyConnectedComponent {
    /// Extracts the component of `graph` that consists of the sorted `nodes`.
    fn new(snapshot: &Snapshot, graph: &MaterializedGraph, nodes: &[NodeIndex]) -> Self {
        let mut arcs_with_locations = Vec::new();
        for (from, &node) in nodes.iter().enumerate() {
            for edge in graph.digraph.edges(node).filter(|edge| edge.weight().can_form_cycle) {
                if let Ok(to) = nodes.binary_search(&edge.target()) {
                    let locations = edge.weight().locations.clone();
                    let arc = WeightedArc { from, to, weight: locations.len() };
                    arcs_with_locations.push((arc, locations));
                }
            }
        }
        arcs_with_locations.sort_by_key(|(arc, _)| (arc.from, arc.to));

        let (arcs, import_locations) = arcs_with_locations.into_iter().unzip();
        let members = nodes.iter().map(|&node| graph.digraph[node].to_info(snapshot).id).collect();
        Self { members, graph: WeightedDigraph::new(nodes.len(), arcs), import_locations }
    }

    fn get_arc_target(&self, arc_index: usize) -> &str {
        &self.members[self.graph.arcs[arc_index].to]
    }

    /// Returns `source -> target` for the arc at `arc_index`.
    fn format_subject(&self, arc_index: usize) -> String {
        let source = &self.members[self.graph.arcs[arc_index].from];
        format!("{source} -> {}", self.get_arc_target(arc_index))
    }

    fn format_baseline_entry(&self, arc_index: usize) -> String {
        baseline::format_entry(RuleKind::Cycle, &self.format_subject(arc_index))
    }
}

impl RuleScanner<'_> {
    /// Reports one finding for each cyclic component. If `baseline` accepts a component, each new
    /// dependency in that component is a separate finding.
    pub(super) fn check_cycles(
        &self,
        config: &CyclesConfig,
        baseline: &ScanBaseline,
    ) -> Result<Vec<ScanFinding>> {
        let rule = ConfiguredRule { kind: RuleKind::Cycle, options: config.get_options() };
        let required_role = RequiredRole::from_include_tests(config.tests);
        let scope = self.select_scope(rule, &config.paths, required_role)?;
        let mut edges = self.dependencies.select_edges(self.snapshot, config.get_import_filter());
        edges.retain(|edge| {
            scope.contains(edge.from.file)
                && get_imported_file(edge).is_some_and(|file| scope.contains(file))
                && !self.suppressions.is_suppressed(FileLine::from_edge(edge), rule)
        });

        let level = match config.by {
            CycleGranularity::File => GraphLevel::File,
            CycleGranularity::Directory => GraphLevel::Dir,
            CycleGranularity::Package => GraphLevel::Package,
        };
        let mut findings = Vec::new();
        for component in &self.find_cyclic_components(&edges, level) {
            let reporter = CycleReporter { scanner: self, rule, edges: &edges, component };
            findings.extend(reporter.build_findings(level, baseline));
        }
        Ok(findings)
    }

    /// Returns the cyclic components of `edges` at `level`, largest first. All `edges` are
    /// considered, because the caller has already applied the import filter.
    pub(super) fn find_cyclic_components(
        &self,
        edges: &[&Edge],
        level: GraphLevel,
    ) -> Vec<StronglyConnectedComponent> {
        let imports = edges.iter().map(|&edge| Edge {
            kind: EdgeKind::Imports,
            type_only: false,
            ..edge.clone()
        });
        let options = GraphOptions { level, include_external: false, include_tests: true };
        let graph = MaterializedGraph::from_edges(self.snapshot, imports, &options);
        graph
            .find_cyclic_components()
            .iter()
            .map(|nodes| StronglyConnectedComponent::new(self.snapshot, &graph, nodes))
            .collect()
    }
}

/// Builds the findings of one cyclic component.
struct CycleReporter<'a> {
    scanner: &'a RuleScanner<'a>,
    rule: ConfiguredRule<'a>,
    /// The dependencies in the rule's scope, sorted by source file.
    edges: &'a [&'a Edge],
    component: &'a StronglyConnectedComponent,
}

impl CycleReporter<'_> {
    /// Returns one finding if `baseline` contains none of the component's arcs. Otherwise returns
    /// one finding per new arc, and one finding for all accepted arcs.
    fn build_findings(&self, level: GraphLevel, baseline: &ScanBaseline) -> Vec<ScanFinding> {
        let component = self.component;
        let member_count = component.members.len();
        let members = format!("{member_count} {}", level.select_noun(member_count));
        let (accepted_arcs, new_arcs): (Vec<usize>, Vec<usize>) = (0..component.graph.arcs.len())
            .partition(|&arc| baseline.contains(&component.format_baseline_entry(arc)));

        let Some(&first_accepted_arc) = accepted_arcs.first() else {
            let cut = component.graph.find_feedback_arcs();
            let import_count = cut.iter().map(|&arc| component.graph.arcs[arc].weight).sum();
            let imports = format_count(import_count, "import");
            let message =
                format!("{members} depend on each other; remove {imports} to break the cycle");
            return vec![self.build_finding(cut[0], &cut, &new_arcs, message)];
        };

        let mut findings = Vec::new();
        for arc in new_arcs {
            let target = component.get_arc_target(arc);
            let message = format!("importing {target} extends a cycle among {members}");
            findings.push(self.build_finding(arc, &[arc], &[arc], message));
        }
        let message = format!("{members} depend on each other");
        findings.push(self.build_finding(first_accepted_arc, &[], &accepted_arcs, message));
        findings
    }

    /// Builds a finding at `first_arc`, with a shortest cycle through `first_arc` as its chain. The
    /// finding proposes to remove `cut_arcs`, and has one baseline entry per arc in `covered_arcs`.
    fn build_finding(
        &self,
        first_arc: usize,
        cut_arcs: &[usize],
        covered_arcs: &[usize],
        message: String,
    ) -> ScanFinding {
        let component = self.component;
        let cycle = component.graph.find_shortest_cycle(first_arc, |_| true).unwrap_or_default();
        let location = component.import_locations[first_arc][0];
        let subject = component.format_subject(first_arc);
        let entries = covered_arcs.iter().map(|&arc| component.format_baseline_entry(arc));
        ScanFinding {
            chain: cycle.iter().filter_map(|&arc| self.iter_imports(arc).next()).collect(),
            cut: cut_arcs.iter().flat_map(|&arc| self.iter_imports(arc)).collect(),
            baseline_entries: entries.collect(),
            ..self.scanner.create_finding(self.rule, location, &subject, message)
        }
    }

    /// Iterates over the imports that make up the arc at `arc_index`.
    fn iter_imports(&self, arc_index: usize) -> impl Iterator<Item = ImportStep> {
        self.component.import_locations[arc_index].iter().map(move |&location| ImportStep {
            path: self.scanner.snapshot.get_path(location.file).to_string(),
            line: location.line,
            to: self.component.get_arc_target(arc_index).to_owned(),
            type_only: self.is_type_only(location),
        })
    }

    /// Returns whether all dependencies at `location` are type-only.
    fn is_type_only(&self, location: FileLine) -> bool {
        let first_index = self.edges.partition_point(|edge| edge.from.file < location.file);
        self.edges[first_index..]
            .iter()
            .take_while(|edge| edge.from.file == location.file)
            .filter(|edge| edge.line == location.line)
            .all(|edge| edge.type_only)
    }
}
