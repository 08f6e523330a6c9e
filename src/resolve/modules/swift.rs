//! Swift: the files of a module and of its imported modules are visible throughout the module.

use std::rc::Rc;

use super::ModuleResolver;
use crate::extract::ir::BindingRole;
use crate::repo_path::RepoPath;
use crate::resolve::query_cache::QueryKey;
use crate::resolve::value::{AbstractValue, ExternalOrigin, ResolvedValue, ScopeId};
use crate::resolve::{FileId, Resolver};

const MANIFEST_NAME: &str = "Package.swift";
const SOURCES_DIR: &str = "Sources";
/// The directories of a package in which each subdirectory is a target.
const TARGET_PARENT_DIRS: [&str; 3] = [SOURCES_DIR, "Tests", "Plugins"];

pub(super) struct SwiftModuleResolver;

impl ModuleResolver for SwiftModuleResolver {
    /// Resolves the local module `specifier` to the root namespace, with the visibility of a file
    /// in the module.
    fn resolve_specifier<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        scope: ScopeId,
        specifier: &'a str,
    ) -> ResolvedValue {
        let name = specifier.split('.').next().unwrap_or(specifier);
        for manifest in resolver.find_files_by_name(MANIFEST_NAME) {
            let package_dir = resolver.get_path(manifest).parent_dir();
            let target_dir = package_dir.join(&format!("{SOURCES_DIR}/{name}"));
            if let Some(file) = resolver.find_package_files(&target_dir).next()
                && self.find_compilation_unit(resolver, file) == &*target_dir
            {
                return AbstractValue::new_namespace("", "", file).into();
            }
        }
        AbstractValue::new_external(ExternalOrigin::Package(name.into()), specifier, scope.file)
            .into()
    }

    /// Returns the target directory that contains `file`. Files outside every target form one
    /// module.
    fn find_compilation_unit<'a>(&self, resolver: &mut Resolver<'a>, file: FileId) -> &'a RepoPath {
        let path = resolver.get_path(file);
        // The cache cannot store a borrowed path, so the cached value is the prefix length.
        let length = resolver
            .memoize_query(QueryKey::PathProperty("swift target", path), |resolver| {
                find_target_dir(resolver, path).map_or(0, |directory| directory.len())
            });
        RepoPath::new(&path[..length])
    }

    fn can_see_file(&self, resolver: &mut Resolver, requester: FileId, file: FileId) -> bool {
        let unit = self.find_compilation_unit(resolver, file);
        // A file outside every target belongs to an app, an example, or a target with a custom
        // `path`.
        if unit == self.find_compilation_unit(resolver, requester)
            || unit.is_root() && resolver.files.is_test_file(requester)
        {
            return true;
        }
        let imported = list_imported_modules(resolver, requester);
        imported.iter().any(|&module| self.find_compilation_unit(resolver, module) == unit)
    }
}

/// Returns the directory of the package target that contains the file at `path`.
fn find_target_dir<'p>(resolver: &mut Resolver, path: &'p RepoPath) -> Option<&'p RepoPath> {
    let manifest = resolver.find_file_in_ancestor_dirs(path, MANIFEST_NAME)?;
    let package_dir = resolver.get_path(manifest).parent_dir();
    let (parent_name, rest) = path.relative_to(package_dir)?.split_once('/')?;
    let (target_name, path_in_target) = rest.split_once('/')?;
    // A manifest may declare a single target for all its sources.
    if !TARGET_PARENT_DIRS.contains(&parent_name)
        || !resolver.read_manifest(manifest).any(|(_, declared)| declared == target_name)
    {
        return None;
    }
    super::strip_path_suffix(path, path_in_target)
}

/// Returns one file of each local module that `file` imports.
fn list_imported_modules(resolver: &mut Resolver, file: FileId) -> Rc<[FileId]> {
    resolver.memoize_query(
        QueryKey::PathProperty("swift imports", resolver.get_path(file)),
        |resolver| {
            resolver
                .evaluate_unnamed_bindings(ScopeId::for_file(file), BindingRole::Dependency)
                .into_iter()
                .filter_map(|import| match import {
                    AbstractValue::External(module) if module.path.is_empty() => {
                        Some(module.importer)
                    }
                    _ => None,
                })
                .collect()
        },
    )
}
