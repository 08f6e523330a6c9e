//! Python: source roots, relative imports and namespace packages.

use std::rc::Rc;

use super::ModuleResolver;
use crate::extract::ir::DeclarationSpace;
use crate::extract::is_test_path;
use crate::repo_path::{RepoPath, RepoPathBuf};
use crate::resolve::files::format_directory_prefix;
use crate::resolve::query_cache::QueryKey;
use crate::resolve::value::{AbstractValue, ExternalOrigin, ResolvedValue, ScopeId};
use crate::resolve::{FileId, Resolver};

const MODULE_SUFFIXES: [&str; 5] = ["/__init__.py", ".py", "/__init__.pyi", ".pyi", ".pyx"];
const MANIFEST_NAMES: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];
/// The subdirectory names that are conventionally on the import path, unless they are packages.
const SOURCE_DIRS: [&str; 2] = ["src", "lib"];

pub(super) struct PythonModuleResolver;

impl ModuleResolver for PythonModuleResolver {
    fn resolve_specifier<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        scope: ScopeId,
        specifier: &'a str,
    ) -> ResolvedValue {
        if let Some(file) = find_module(resolver, scope.file, specifier) {
            return resolver.resolve_file_module(file);
        }
        // `specifier` may name a namespace package, which is found only by resolving a submodule.
        let top_level = specifier.split('.').next().unwrap_or_default();
        let is_local = top_level.is_empty()
            || find_module(resolver, scope.file, top_level)
                .is_some_and(|file| is_package_init(resolver.get_path(file)));
        let origin = if is_local {
            ExternalOrigin::Missing
        } else {
            ExternalOrigin::Package(top_level.into())
        };
        AbstractValue::new_external(origin, specifier, scope.file).into()
    }

    fn find_submodule(
        &self,
        resolver: &mut Resolver,
        package: &AbstractValue,
        name: &str,
    ) -> Option<FileId> {
        match package {
            AbstractValue::Module(module) if is_package_init(resolver.get_path(module.file)) => {
                find_module_in_dir(resolver, resolver.get_path(module.file).parent_dir(), name)
            }
            AbstractValue::External(namespace) => {
                let separator = if namespace.path.ends_with('.') { "" } else { "." };
                let specifier = [&namespace.path, separator, name].concat();
                find_module(resolver, namespace.importer, &specifier)
            }
            _ => None,
        }
    }

    fn resolve_implicit_member<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        module: ScopeId,
        name: &'a str,
        _space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        let file = self.find_submodule(resolver, &AbstractValue::Module(module), name)?;
        Some(resolver.resolve_file_module(file))
    }
}

fn is_package_init(path: &RepoPath) -> bool {
    path.file_name().starts_with("__init__.")
}

fn is_package_dir(resolver: &mut Resolver, directory: &RepoPath) -> bool {
    resolver.find_file(&directory.join("__init__.py")).is_some()
}

/// Returns the file of the module that `specifier`, a dotted name, refers to in `importer`.
fn find_module(resolver: &mut Resolver, importer: FileId, specifier: &str) -> Option<FileId> {
    let importer_path = resolver.get_path(importer);
    let dotted_name = specifier.trim_start_matches('.');
    let module_path = dotted_name.replace('.', "/");
    let leading_dot_count = specifier.len() - dotted_name.len();
    if leading_dot_count > 0 {
        let package_dir = importer_path.ancestor_dirs().nth(leading_dot_count - 1)?;
        let module_path = if dotted_name.is_empty() { "__init__" } else { &module_path };
        return find_module_in_dir(resolver, package_dir, module_path);
    }

    // A module such as `tests/redis.py` that imports its own name refers to the `redis` package.
    let is_submodule = dotted_name.contains('.');
    let can_import_itself = is_submodule || is_package_init(importer_path);
    let enclosing_roots = list_enclosing_roots(resolver, importer_path);
    for root in enclosing_roots.iter() {
        if let Some(file) = find_module_in_dir(resolver, root, &module_path)
            && (file != importer || can_import_itself)
        {
            return Some(file);
        }
    }

    // From other projects in the repository, only packages can be imported.
    for root in list_project_roots(resolver).iter().filter(|root| !enclosing_roots.contains(root)) {
        let Some(file) = find_module_in_dir(resolver, root, &module_path) else { continue };
        let path = resolver.get_path(file);
        let is_test = path.relative_to(root).is_some_and(|path| is_test_path(path));
        if (is_submodule || is_package_init(path)) && !is_test {
            return Some(file);
        }
    }
    None
}

/// Returns the module or package at `module_path`, which has no extension, in `directory`.
fn find_module_in_dir(
    resolver: &mut Resolver,
    directory: &RepoPath,
    module_path: &str,
) -> Option<FileId> {
    // A syntax error can leave a name empty, which must not resolve to `directory` itself.
    if module_path.is_empty() {
        return None;
    }
    resolver.find_file_with_suffix(&directory.join(module_path), &MODULE_SUFFIXES)
}

/// Returns the source roots for each ancestor directory of `path` that is outside any package,
/// nearest first.
fn list_enclosing_roots<'a>(resolver: &mut Resolver<'a>, path: &'a RepoPath) -> Rc<[RepoPathBuf]> {
    resolver.memoize_query(QueryKey::PathProperty("python roots", path.parent_dir()), |resolver| {
        let is_package: Vec<bool> =
            path.ancestor_dirs().map(|directory| is_package_dir(resolver, directory)).collect();
        let mut roots = Vec::new();
        for (index, directory) in path.ancestor_dirs().enumerate() {
            // A plain directory inside a package is a namespace package, unless its parent is the
            // repository root.
            let is_namespace_package = !directory.parent_dir().is_root() && is_package[index + 1];
            if directory.is_root() || !is_package[index] && !is_namespace_package {
                roots.extend(list_source_roots(resolver, directory));
            }
        }
        roots.into()
    })
}

/// Returns the source roots of every Python project in the repository, in path order.
fn list_project_roots(resolver: &mut Resolver) -> Rc<[RepoPathBuf]> {
    resolver.memoize_query(QueryKey::PathProperty("python projects", RepoPath::ROOT), |resolver| {
        let mut project_dirs = Vec::new();
        for manifest_name in MANIFEST_NAMES {
            for manifest in resolver.find_files_by_name(manifest_name) {
                let path = resolver.get_path(manifest);
                if !is_test_path(path) {
                    project_dirs.push(path.parent_dir());
                }
            }
        }
        project_dirs.sort_by_cached_key(|directory| format_directory_prefix(directory));
        project_dirs.dedup();
        project_dirs.retain(|directory| !is_package_dir(resolver, directory));
        project_dirs
            .into_iter()
            .flat_map(|directory| list_source_roots(resolver, directory))
            .collect()
    })
}

/// Returns `directory` and the source directories added to the import path by its manifest or by
/// convention.
fn list_source_roots(resolver: &mut Resolver, directory: &RepoPath) -> Vec<RepoPathBuf> {
    let mut roots = vec![directory.to_owned()];
    if let Some(manifest) = resolver.find_file(&directory.join("pyproject.toml")) {
        let entries = resolver.read_manifest(manifest);
        roots.extend(entries.filter_map(|(_, source_dir)| directory.resolve(source_dir)));
    }
    for name in SOURCE_DIRS {
        let source_dir = directory.join(name);
        if !is_package_dir(resolver, &source_dir) {
            roots.push(source_dir);
        }
    }
    roots
}
