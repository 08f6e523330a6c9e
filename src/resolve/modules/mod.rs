//! The module system of each language: import resolution and visibility between files.

mod bash;
mod c;
mod csharp;
mod go;
mod javascript;
mod jvm;
mod php;
mod python;
mod ruby;
mod rust;
mod swift;

use std::cmp::Reverse;

use super::scope::ScopeAccess;
use super::value::{AbstractValue, ResolvedValue, ScopeId};
use super::{FileId, Resolver};
use crate::extract::ModuleSystem;
use crate::extract::ir::DeclarationSpace;
use crate::repo_path::RepoPath;

/// The rules of one module system. The default methods describe a language without imports.
#[allow(unused_variables)]
pub(super) trait ModuleResolver {
    /// Resolves the `specifier` of an import in `scope`.
    fn resolve_specifier<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        scope: ScopeId,
        specifier: &'a str,
    ) -> ResolvedValue {
        ResolvedValue::default()
    }

    /// Returns the file of the submodule `name` of `package`, ignoring the package's bindings.
    fn find_submodule(
        &self,
        resolver: &mut Resolver,
        package: &AbstractValue,
        name: &str,
    ) -> Option<FileId> {
        None
    }

    /// Resolves a `name` that is implicitly available in `scope`. The result shadows glob imports.
    fn resolve_implicit_name<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        scope: ScopeId,
        name: &'a str,
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        None
    }

    /// Resolves a `name` that is unbound in `scope` and in all enclosing scopes. The result shadows
    /// only the stubs.
    fn resolve_fallback_name<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        scope: ScopeId,
        name: &'a str,
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        None
    }

    /// Resolves `name` as an implicit member of `module`, which has no binding for `name`.
    fn resolve_implicit_member<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        module: ScopeId,
        name: &'a str,
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        None
    }

    /// Returns the directory whose `impl` blocks apply in `file`, or `None` if the language has no
    /// `impl` blocks.
    fn find_impl_search_dir<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        file: FileId,
    ) -> Option<&'a RepoPath> {
        None
    }

    /// Returns the directory of the files that are compiled with `file` and share its global names.
    fn find_compilation_unit<'a>(&self, resolver: &mut Resolver<'a>, file: FileId) -> &'a RepoPath {
        RepoPath::ROOT
    }

    /// Returns `true` if `requester` can refer to the global names that `file` defines.
    fn can_see_file(&self, resolver: &mut Resolver, requester: FileId, file: FileId) -> bool {
        self.find_compilation_unit(resolver, requester)
            == self.find_compilation_unit(resolver, file)
    }

    /// Returns `true` if other definitions of `qualified_name` take priority over the definition in
    /// `file`. By default, a file that is named after the definition takes priority.
    fn is_secondary_definition(
        &self,
        resolver: &mut Resolver,
        file: FileId,
        qualified_name: &str,
    ) -> bool {
        let file_name = resolver.get_path(file).file_name();
        let stem = file_name.rsplit_once('.').map_or_default(|(stem, _)| stem);
        let name = qualified_name.rsplit(['.', ':']).next().unwrap_or(qualified_name);
        normalize_identifier(stem).ne(normalize_identifier(name))
    }

    /// Returns `true` if the repository should contain `qualified_name`, which no file defines. The
    /// code of `importer` refers to `referenced_files`.
    fn is_missing_definition(
        &self,
        resolver: &mut Resolver,
        importer: FileId,
        qualified_name: &str,
        referenced_files: &[FileId],
    ) -> bool {
        false
    }

    /// Returns `true` if the project-wide imports in the file `source` apply to the file `target`.
    fn shares_project_imports(&self, source: &RepoPath, target: &RepoPath) -> bool {
        false
    }

    /// Returns `true` if the file at `extension_path` can add methods to a type at `type_path`.
    fn can_extend_type(&self, extension_path: &RepoPath, type_path: &RepoPath) -> bool {
        true
    }

    /// Returns `true` if the extensions in `namespace` apply only in files that import the
    /// extensions.
    fn requires_extension_import(&self, namespace: &str) -> bool {
        false
    }

    /// Returns `true` if the names in `A` are visible in a class that is declared as `A::B`.
    fn can_see_qualifier_scopes(&self) -> bool {
        true
    }

    /// Returns `true` if a nested module or namespace inherits the enclosing scope's names in
    /// `space`.
    fn inherits_outer_names(&self, space: DeclarationSpace) -> bool {
        true
    }

    /// Returns `true` if a module can export a single value, as with `module.exports = …`.
    fn has_module_exports(&self) -> bool {
        false
    }

    /// Returns the access that a named import or a qualified path has to a module.
    fn get_member_access(&self) -> ScopeAccess {
        ScopeAccess::Unrestricted
    }

    /// Returns the access that a glob import in `scope` has to `module`.
    fn get_glob_access(
        &self,
        resolver: &mut Resolver,
        scope: ScopeId,
        module: ScopeId,
    ) -> ScopeAccess {
        ScopeAccess::Public
    }
}

/// The module system of stubs, and of languages without imports.
struct IsolatedModuleResolver;

impl ModuleResolver for IsolatedModuleResolver {}

impl Resolver<'_> {
    pub(super) fn get_module_resolver(&mut self, file: FileId) -> &'static dyn ModuleResolver {
        if self.files.is_stub_file(file) {
            return &IsolatedModuleResolver;
        }
        match self.get_language_rules(file).module_system {
            ModuleSystem::None => &IsolatedModuleResolver,
            ModuleSystem::Cargo => &rust::RustModuleResolver,
            ModuleSystem::Composer => &php::PhpModuleResolver,
            ModuleSystem::Dotnet => &csharp::CSharpModuleResolver,
            ModuleSystem::Gems => &ruby::RubyModuleResolver,
            ModuleSystem::Go => &go::GoModuleResolver,
            ModuleSystem::Includes => &c::CModuleResolver,
            ModuleSystem::Jvm => &jvm::JvmModuleResolver,
            ModuleSystem::Node => &javascript::JavaScriptModuleResolver,
            ModuleSystem::Python => &python::PythonModuleResolver,
            ModuleSystem::Shell => &bash::BashModuleResolver,
            ModuleSystem::Swift => &swift::SwiftModuleResolver,
        }
    }

    /// Returns the file named `file_name` in the nearest directory that contains `path`.
    fn find_file_in_ancestor_dirs(&mut self, path: &RepoPath, file_name: &str) -> Option<FileId> {
        path.ancestor_dirs().find_map(|directory| self.find_file(&directory.join(file_name)))
    }

    /// Returns the file nearest to `importer` whose path is `suffix` relative to a directory that
    /// `is_search_dir` accepts. Returns `None` on a tie.
    fn find_nearest_file_by_suffix(
        &mut self,
        importer: FileId,
        suffix: &str,
        is_search_dir: impl Fn(&RepoPath) -> bool,
    ) -> Option<FileId> {
        let candidates = self.find_files_by_name(RepoPath::new(suffix).file_name());
        self.select_nearest_file_by_suffix(&candidates, importer, suffix, is_search_dir)
    }

    /// Returns the element of `candidates` that [`Self::find_nearest_file_by_suffix`] would select.
    /// Records no lookup.
    fn select_nearest_file_by_suffix(
        &self,
        candidates: &[FileId],
        importer: FileId,
        suffix: &str,
        is_search_dir: impl Fn(&RepoPath) -> bool,
    ) -> Option<FileId> {
        let importer_path = self.get_path(importer);
        let mut ranked = Vec::new();
        for &file in candidates {
            let path = self.get_path(file);
            let Some(directory) = strip_path_suffix(path, suffix) else { continue };
            if is_search_dir(directory) {
                let depth = directory.ancestor_dirs().count();
                let shared_dir_count = count_shared_dirs(path, importer_path).min(depth);
                ranked.push(((Reverse(shared_dir_count), depth), file));
            }
        }
        ranked.sort_unstable();
        match ranked[..] {
            [(best_rank, _), (second_rank, _), ..] if best_rank == second_rank => None,
            _ => ranked.first().map(|&(_, file)| file),
        }
    }
}

/// Returns `path` without the trailing components `suffix`, or `None` if `suffix` does not match.
fn strip_path_suffix<'p>(path: &'p RepoPath, suffix: &str) -> Option<&'p RepoPath> {
    match path.strip_suffix(suffix)? {
        "" => Some(RepoPath::ROOT),
        prefix => prefix.strip_suffix('/').map(RepoPath::new),
    }
}

/// Returns the number of leading directories that the files at `left` and `right` have in common.
pub(super) fn count_shared_dirs(left: &RepoPath, right: &RepoPath) -> usize {
    let common_prefix = left.bytes().zip(right.bytes()).take_while(|(left, right)| left == right);
    common_prefix.filter(|&(byte, _)| byte == b'/').count()
}

/// Returns the bytes of `identifier` in lowercase and without underscores.
fn normalize_identifier(identifier: &str) -> impl Iterator<Item = u8> {
    identifier.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase())
}
