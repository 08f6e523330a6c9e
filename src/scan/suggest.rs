//! Derives a `layers` rule that the code already satisfies.

use std::collections::BTreeMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::RuleScanner;
use super::dependencies::get_imported_file;
use crate::error::Result;
use crate::extract::conventions;
use crate::index::{FileRole, Snapshot};
use crate::repo_path::RepoPath;
use crate::resolve::FileId;
use crate::workspace::scan_config::{GlobPattern, ImportFilter, LayersConfig, OneOrMany};

/// The minimum percentage of production files that a directory must contain for the module search
/// to descend into that directory.
const DOMINANT_DIRECTORY_PERCENT: usize = 70;

/// A child of the main source directory. A Rust module's file and directory are one module.
#[derive(Default)]
struct TopLevelModule<'a> {
    files: Vec<FileId>,
    /// The module's file path and directory path, each included only if it contains production
    /// code.
    source_roots: Vec<&'a RepoPath>,
    source_file_count: usize,
}

impl RuleScanner<'_> {
    /// Returns the patterns of each layer, highest first. Modules that depend on each other share a
    /// layer. The result is empty if there are fewer than two layers.
    pub fn suggest_layers(&self) -> Vec<Vec<String>> {
        let modules = find_top_level_modules(self.snapshot);
        let heights = self.compute_module_heights(&modules);
        let mut patterns_by_height = BTreeMap::<usize, Vec<String>>::new();
        for (module, height) in modules.iter().zip(heights) {
            let patterns = module.source_roots.iter().map(|path| format_anchored_pattern(path));
            patterns_by_height.entry(height).or_default().extend(patterns);
        }

        if patterns_by_height.len() < 2 {
            return Vec::new();
        }
        patterns_by_height.into_values().rev().collect()
    }

    /// Returns whether any dependency chain violates `layers`, including chains through files that
    /// are in no layer.
    pub fn has_layer_violations(&self, layers: &[Vec<String>]) -> Result<bool> {
        let order =
            layers.iter().map(|layer| OneOrMany(layer.iter().cloned().map(GlobPattern).collect()));
        let config = LayersConfig { order: OneOrMany(order.collect()), ..LayersConfig::default() };
        Ok(!self.check_layers(&config)?.is_empty())
    }

    /// Returns the height of each module in the condensed dependency graph of `modules`. A module
    /// without dependencies has height 1.
    fn compute_module_heights(&self, modules: &[TopLevelModule]) -> Vec<usize> {
        let mut graph = DiGraph::<(), ()>::new();
        let mut nodes_by_file = vec![None; self.snapshot.iter_files().len()];
        for module in modules {
            let node = graph.add_node(());
            for file in &module.files {
                nodes_by_file[file.0 as usize] = Some(node);
            }
        }
        for edge in self.dependencies.select_edges(self.snapshot, ImportFilter::default()) {
            if let Some(imported) = get_imported_file(edge)
                && let Some(source) = nodes_by_file[edge.from.file.0 as usize]
                && let Some(target) = nodes_by_file[imported.0 as usize]
            {
                graph.update_edge(source, target, ());
            }
        }

        // `kosaraju_scc` returns each component after all of its dependencies.
        let mut heights = vec![0; modules.len()];
        for component in kosaraju_scc(&graph) {
            let dependencies = component.iter().flat_map(|&node| graph.neighbors(node));
            let height = dependencies.map(|node| heights[node.index()]).max().unwrap_or(0) + 1;
            for node in component {
                heights[node.index()] = height;
            }
        }
        heights
    }
}

/// Returns the children of the deepest directory that contains most of the production code.
fn find_top_level_modules(snapshot: &Snapshot) -> Vec<TopLevelModule<'_>> {
    let mut prefix = String::new();
    loop {
        let modules = group_files_by_child(snapshot, &prefix);
        let total_count: usize = modules.values().map(|module| module.source_file_count).sum();
        let dominant = modules.iter().find(|(_, module)| {
            module.source_file_count > 1
                && module.source_file_count * 100 >= total_count * DOMINANT_DIRECTORY_PERCENT
        });
        match dominant {
            Some((directory, _)) => prefix = format!("{directory}/"),
            None => return modules.into_values().collect(),
        }
    }
}

/// Groups the files whose paths start with `prefix` by the next path component. Omits index files
/// such as `mod.rs`, and modules without production code.
fn group_files_by_child<'a>(
    snapshot: &'a Snapshot,
    prefix: &str,
) -> BTreeMap<&'a RepoPath, TopLevelModule<'a>> {
    let mut modules = BTreeMap::<_, TopLevelModule>::new();
    for file in snapshot.find_files_with_prefix(prefix) {
        let path = snapshot.get_path(file);
        let child = match path[prefix.len()..].find('/') {
            Some(offset) => RepoPath::new(&path[..prefix.len() + offset]),
            None => path,
        };
        if conventions::is_directory_index(child) {
            continue;
        }

        let module = modules.entry(conventions::strip_module_extension(child)).or_default();
        module.files.push(file);
        if snapshot.get_role(file) == FileRole::Source {
            module.source_file_count += 1;
            if module.source_roots.last() != Some(&child) {
                module.source_roots.push(child);
            }
        }
    }
    modules.retain(|_, module| module.source_file_count > 0);
    modules
}

/// Returns a pattern that matches only `path`. A pattern without a `/` would match at any depth.
fn format_anchored_pattern(path: &RepoPath) -> String {
    let anchor = if path.contains('/') { "" } else { "/" };
    format!("{anchor}{}", globset::escape(path))
}
