//! The `forbidden`, `allowed` and `private` rules, which restrict the dependencies or the
//! dependents of selected files.

use std::collections::BTreeSet;

use super::RuleScanner;
use super::chains::{ChainFinder, ChainRole, create_file_target};
use super::dependencies::get_imported_file;
use super::finding::{ConfiguredRule, RuleKind, ScanFinding};
use super::selection::RequiredRole;
use crate::error::Result;
use crate::extract::conventions;
use crate::index::get_module_name;
use crate::resolve::{Edge, EdgeKind, EdgeTarget};
use crate::workspace::scan_config::{AllowedConfig, ForbiddenConfig, GlobPattern, PrivateConfig};

impl RuleScanner<'_> {
    /// Reports each dependency of `config.from` on `config.to` or on `config.packages`.
    pub(super) fn check_forbidden_dependencies(
        &self,
        config: &ForbiddenConfig,
    ) -> Result<Vec<ScanFinding>> {
        let rule = ConfiguredRule { kind: RuleKind::Forbidden, options: config.get_options() };
        if config.to.is_empty() && config.packages.is_empty() {
            return Err(rule.build_config_error("it forbids nothing", "set `to` or `packages`"));
        }
        let to_files = self.select_files(rule, &config.to, RequiredRole::Any)?;
        let required_role = RequiredRole::from_include_tests(config.tests);
        let start_files = self.select_scope(rule, &config.from, required_role)?;
        let scope = self.select_scope(rule, &[], RequiredRole::Any)?;
        let from_files = self.select_files(rule, &config.from, RequiredRole::Any)?;

        // A file that both `from` and `to` match belongs to the narrower match.
        let is_forbidden = |file| {
            to_files.contains(file)
                && to_files.get_specificity(file) >= from_files.get_specificity(file)
        };
        let edges = self.dependencies.select_edges(self.snapshot, config.get_import_filter());
        let forbidden_files = to_files.iter_files().filter(|&file| is_forbidden(file));
        let forbidden_packages = self.find_matching_packages(&edges, &config.packages);
        let destinations =
            forbidden_files.map(create_file_target).chain(forbidden_packages.into_iter().cloned());
        let chains = ChainFinder::new(&edges).find_chains_to(destinations, |file| {
            if is_forbidden(file) {
                ChainRole::Excluded
            } else if start_files.contains(file) {
                ChainRole::Start
            } else if config.indirect && scope.contains(file) {
                ChainRole::Intermediate
            } else {
                ChainRole::Excluded
            }
        });

        let names = config.to.iter().map(|GlobPattern(pattern)| pattern).chain(&*config.packages);
        let destination = names.map(String::as_str).collect::<Vec<_>>().join(", ");
        let reason = format!("{} must not depend on {destination}", format_patterns(&config.from));
        let findings = chains
            .iter()
            .map(|chain| self.create_chain_finding(rule, chain, &destination, &reason));
        Ok(findings.collect())
    }

    /// Reports each dependency of `config.from` whose target is outside `config.from`, `config.to`
    /// and `config.packages`. All packages are allowed if `config.packages` is `None`.
    pub(super) fn check_allowed_dependencies(
        &self,
        config: &AllowedConfig,
    ) -> Result<Vec<ScanFinding>> {
        let rule = ConfiguredRule { kind: RuleKind::Allowed, options: config.get_options() };
        let required_role = RequiredRole::from_include_tests(config.tests);
        let start_files = self.select_scope(rule, &config.from, required_role)?;
        let from_files = self.select_files(rule, &config.from, RequiredRole::Any)?;
        let to_files = self.select_files(rule, &config.to, RequiredRole::Any)?;

        let edges = self.dependencies.select_edges(self.snapshot, config.get_import_filter());
        let allowed_packages =
            config.packages.as_ref().map(|names| self.find_matching_packages(&edges, names));
        let is_allowed = |target: &EdgeTarget| match target {
            EdgeTarget::Symbol(id) => from_files.contains(id.file) || to_files.contains(id.file),
            _ => allowed_packages.as_ref().is_none_or(|packages| packages.contains(target)),
        };
        let finder = ChainFinder::new(&edges);
        let destinations = finder.list_targets().into_iter().filter(|target| !is_allowed(target));
        let chains = finder.find_chains_to(destinations.cloned(), |file| {
            if start_files.contains(file) {
                ChainRole::Start
            } else if config.indirect && to_files.contains(file) {
                ChainRole::Intermediate
            } else {
                ChainRole::Excluded
            }
        });

        let reason = format!("not an allowed dependency of {}", format_patterns(&config.from));
        let findings =
            chains.iter().map(|chain| self.create_chain_finding(rule, chain, "others", &reason));
        Ok(findings.collect())
    }

    /// Reports each import of `config.paths` from outside `config.visible_to`. If
    /// `config.visible_to` is empty, reports imports from outside the parent directory.
    pub(super) fn check_private_imports(&self, config: &PrivateConfig) -> Result<Vec<ScanFinding>> {
        let rule = ConfiguredRule { kind: RuleKind::Private, options: config.get_options() };
        let private_files = self.select_files(rule, &config.paths, RequiredRole::Any)?;
        let permitted_files = self.select_files(rule, &config.visible_to, RequiredRole::Any)?;
        let scope = self.select_scope(rule, &[], RequiredRole::Any)?;
        let has_default_visibility = config.visible_to.is_empty();

        let mut findings = Vec::new();
        for edge in self.dependencies.select_edges(self.snapshot, config.get_import_filter()) {
            let Some(imported) = get_imported_file(edge) else { continue };
            let Some(private_path) = private_files.get_matched_path(imported) else { continue };
            let importer = edge.from.file;
            let importer_module =
                conventions::strip_module_extension(self.snapshot.get_path(importer));
            let permitted_directory = if has_default_visibility {
                private_path.parent_dir()
            } else {
                conventions::strip_module_extension(private_path)
            };
            if permitted_files.contains(importer)
                || importer_module.is_within(permitted_directory)
                || !scope.contains(importer)
                || !self.is_explicit_module_reference(edge, get_module_name(private_path))
            {
                continue;
            }

            let reason = if has_default_visibility {
                format!("{private_path} is private to {permitted_directory}")
            } else {
                format!("{private_path} is private to {}", format_patterns(&config.visible_to))
            };
            findings.push(self.create_import_finding(rule, edge, &reason));
        }
        Ok(findings)
    }

    /// Returns whether the source of `edge` names `module_name`, as opposed to reaching the module
    /// through a re-export.
    fn is_explicit_module_reference(&self, edge: &Edge, module_name: &str) -> bool {
        if edge.kind == EdgeKind::Imports {
            return true;
        }
        let file = edge.from.file;
        let path = self.snapshot.get_path(file);
        let Some(qualifier) = conventions::format_module_qualifier(path, module_name) else {
            return true;
        };

        // The name table excludes most files before their text is read.
        let ir = &self.snapshot.get_facts(file).ir;
        if !(0..ir.name_ends.len() as u32).any(|name_id| ir.get_name(name_id) == module_name) {
            return false;
        }
        let text = self.read_text(file);
        text.lines().nth(edge.line as usize - 1).is_some_and(|line| line.contains(&qualifier))
    }

    /// Returns the external packages among the targets of `edges` that match one of `patterns`.
    fn find_matching_packages<'e>(
        &self,
        edges: &[&'e Edge],
        patterns: &[String],
    ) -> BTreeSet<&'e EdgeTarget> {
        let patterns: Vec<String> =
            patterns.iter().map(|pattern| normalize_package_name(pattern)).collect();
        let mut packages = BTreeSet::new();
        for edge in edges {
            let EdgeTarget::Package(name) = &edge.to else { continue };
            let name = normalize_package_name(name);
            let has_nested_packages = || {
                let language = self.snapshot.detect_language(edge.from.file);
                language.is_some_and(|language| language.rules().has_global_names())
            };
            if patterns.iter().any(|pattern| matches_package(pattern, &name, has_nested_packages)) {
                packages.insert(&edge.to);
            }
        }
        packages
    }
}

/// Formats `patterns` as a comma-separated list. Empty `patterns` are described as all code.
pub(super) fn format_patterns(patterns: &[GlobPattern]) -> String {
    if patterns.is_empty() {
        return "the code".to_owned();
    }
    patterns.iter().map(|GlobPattern(pattern)| pattern.as_str()).collect::<Vec<_>>().join(", ")
}

/// Normalizes the package `name` for comparison, because manifests use `-` where source code uses
/// `_`.
fn normalize_package_name(name: &str) -> String {
    let name = name.trim().trim_start_matches("node:").to_lowercase();
    name.replace('-', "_").replace('\\', ".")
}

/// Returns whether `pattern` matches the package `name`. If `has_nested_packages` returns `true`, a
/// parent package also matches: `org.junit` matches `org.junit.jupiter`, but npm's `socket` does
/// not match `socket.io`.
fn matches_package(pattern: &str, name: &str, has_nested_packages: impl Fn() -> bool) -> bool {
    if let Some(prefix) = pattern.strip_suffix('*') {
        return name.starts_with(prefix);
    }
    match name.strip_prefix(pattern) {
        Some("") => true,
        Some(suffix) => suffix.starts_with(['.', '/']) && has_nested_packages(),
        None => false,
    }
}
