//! The `layers` and `independent` rules, which partition files into groups and restrict
//! dependencies between the groups.

use std::collections::BTreeMap;

use super::RuleScanner;
use super::boundaries::format_patterns;
use super::chains::{ChainFinder, ChainRole, create_file_target};
use super::finding::{ConfiguredRule, RuleKind, ScanFinding};
use super::selection::RequiredRole;
use crate::error::Result;
use crate::extract::conventions;
use crate::resolve::FileId;
use crate::workspace::scan_config::{GlobPattern, ImportFilter, IndependentConfig, LayersConfig};

/// The files of one layer, or of one module in an `independent` rule.
struct FileGroup {
    /// The group name that messages and baseline entries use.
    name: String,
    files: Vec<FileId>,
}

/// The restriction on dependencies between groups.
#[derive(Clone, Copy)]
enum GroupConstraint {
    /// A group must not depend on an earlier group.
    Layered,
    /// A group must not depend on any other group.
    Independent,
}

impl GroupConstraint {
    fn is_violated_by(self, source_index: usize, target_index: usize) -> bool {
        match self {
            Self::Layered => source_index > target_index,
            Self::Independent => source_index != target_index,
        }
    }

    /// Returns the reason why the group `source` must not depend on the group `target`.
    fn format_reason(self, source: &str, target: &str) -> String {
        match self {
            Self::Layered => format!("{source} must not depend on the higher layer {target}"),
            Self::Independent => format!("{source} must be independent of {target}"),
        }
    }
}

impl RuleScanner<'_> {
    /// Reports each dependency of a layer on a higher layer.
    pub(super) fn check_layers(&self, config: &LayersConfig) -> Result<Vec<ScanFinding>> {
        let rule = ConfiguredRule { kind: RuleKind::Layers, options: config.get_options() };
        if config.order.len() < 2 || config.order.iter().any(|layer| layer.is_empty()) {
            let problem = "`order` needs at least two layers, none of them empty";
            return Err(rule.build_config_error(problem, "list the layers, highest first"));
        }

        let layers = self.assign_files_to_layers(rule, config)?;
        if self.is_working_tree()
            && let Some(empty_layer) = layers.iter().find(|layer| layer.files.is_empty())
        {
            let problem = format!("every file of `{}` is in another layer", empty_layer.name);
            return Err(rule.build_config_error(&problem, "list each path in one layer only"));
        }

        let filter = config.get_import_filter();
        let include_indirect = config.indirect.unwrap_or(true);
        self.check_groups(rule, &layers, GroupConstraint::Layered, filter, include_indirect)
    }

    /// Reports each dependency between two of the files or directories that `config.paths` matches.
    pub(super) fn check_independent_modules(
        &self,
        config: &IndependentConfig,
    ) -> Result<Vec<ScanFinding>> {
        let rule = ConfiguredRule { kind: RuleKind::Independent, options: config.get_options() };
        let required_role = RequiredRole::from_include_tests(config.tests);
        let selection = self.select_files(rule, &config.paths, required_role)?;

        let mut files_by_module = BTreeMap::<_, Vec<FileId>>::new();
        for file in self.snapshot.iter_files() {
            let Some(path) = selection.get_matched_path(file) else { continue };
            // An index file such as `mod.rs` forms a group only if a pattern names the file
            // explicitly.
            if !conventions::is_directory_index(path)
                || config.paths.iter().any(|GlobPattern(pattern)| pattern.ends_with(path.as_str()))
            {
                let module_path = conventions::strip_module_extension(path);
                files_by_module.entry(module_path).or_default().push(file);
            }
        }
        if files_by_module.len() < 2 && self.is_working_tree() {
            let hint = "list each sibling, or end the pattern with `/*`";
            return Err(rule.build_config_error("`paths` matches fewer than two siblings", hint));
        }

        let modules: Vec<FileGroup> = files_by_module
            .into_iter()
            .map(|(module_path, files)| FileGroup { name: module_path.to_string(), files })
            .collect();
        let filter = config.get_import_filter();
        let include_indirect = config.indirect.unwrap_or(true);
        self.check_groups(rule, &modules, GroupConstraint::Independent, filter, include_indirect)
    }

    /// Returns the layers of `config`, highest first. If several layers match a file, the most
    /// specific match applies, so that a file can be in a different layer from its directory.
    fn assign_files_to_layers(
        &self,
        rule: ConfiguredRule,
        config: &LayersConfig,
    ) -> Result<Vec<FileGroup>> {
        let mut layers = Vec::new();
        let mut best_matches = vec![None; self.snapshot.iter_files().len()];
        for (layer_index, patterns) in config.order.iter().enumerate() {
            let required_role = RequiredRole::from_include_tests(config.tests || layer_index == 0);
            let selection = self.select_files(rule, patterns, required_role)?;
            for (file, best_match) in self.snapshot.iter_files().zip(&mut best_matches) {
                if let Some(specificity) = selection.get_specificity(file) {
                    *best_match = (*best_match).max(Some((specificity, layer_index)));
                }
            }
            layers.push(FileGroup { name: format_patterns(patterns), files: Vec::new() });
        }

        for (file, best_match) in self.snapshot.iter_files().zip(best_matches) {
            if let Some((_, layer_index)) = best_match {
                layers[layer_index].files.push(file);
            }
        }
        Ok(layers)
    }

    /// Reports the dependencies between `groups` that pass `filter` and violate `constraint`. If
    /// `include_indirect` is `true`, also reports chains through files that are in no group.
    fn check_groups(
        &self,
        rule: ConfiguredRule,
        groups: &[FileGroup],
        constraint: GroupConstraint,
        filter: ImportFilter,
        include_indirect: bool,
    ) -> Result<Vec<ScanFinding>> {
        let scope = self.select_scope(rule, &[], RequiredRole::Any)?;
        let finder = ChainFinder::new(&self.dependencies.select_edges(self.snapshot, filter));
        let mut group_indices = vec![None; self.snapshot.iter_files().len()];
        for (group_index, group) in groups.iter().enumerate() {
            for file in &group.files {
                group_indices[file.0 as usize] = Some(group_index);
            }
        }

        let mut findings = Vec::new();
        for (target_index, target) in groups.iter().enumerate() {
            let destinations = target.files.iter().copied().map(create_file_target);
            let get_role = |file: FileId| match group_indices[file.0 as usize] {
                _ if !scope.contains(file) => ChainRole::Excluded,
                Some(index) if constraint.is_violated_by(index, target_index) => ChainRole::Start,
                None if include_indirect => ChainRole::Intermediate,
                _ => ChainRole::Excluded,
            };
            for chain in finder.find_chains_to(destinations, get_role) {
                if let Some(source_index) = group_indices[chain[0].from.file.0 as usize] {
                    let reason = constraint.format_reason(&groups[source_index].name, &target.name);
                    findings.push(self.create_chain_finding(rule, &chain, &target.name, &reason));
                }
            }
        }
        Ok(findings)
    }
}
