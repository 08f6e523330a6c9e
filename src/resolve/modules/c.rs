//! C and C++: the names in all transitively included headers are visible to a file.
//!
//! A file may include a thousand headers. To avoid storing one lookup per header, the whole include
//! graph is a single lookup.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::ModuleResolver;
use crate::extract::ir::{
    Binding, BindingRole, DeclarationSpace, deserialize_archived, join_qualified_name,
};
use crate::repo_path::RepoPath;
use crate::resolve::namespace::iter_enclosing_namespaces;
use crate::resolve::query_cache::QueryKey;
use crate::resolve::scope::ScopeAccess;
use crate::resolve::value::{AbstractValue, ExternalOrigin, ResolvedValue, ScopeId};
use crate::resolve::{FileId, LookupKey, Resolver};

/// The directories that builds commonly add to the include path.
const INCLUDE_DIRS: [&str; 3] = ["include", "inc", "src"];
/// GCC's limit on nested includes.
const MAX_INCLUDE_DEPTH: usize = 200;

pub(super) struct CModuleResolver;

impl ModuleResolver for CModuleResolver {
    fn resolve_specifier<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        scope: ScopeId,
        specifier: &'a str,
    ) -> ResolvedValue {
        let path = specifier.trim_matches(['<', '>']);
        // Record the lookup that `find_included_file` depends on.
        let same_name_files =
            resolver.find_files_by_name(path.rsplit(['/', '\\']).next().unwrap_or(path));
        if let Some(file) = find_included_file(resolver, scope.file, specifier) {
            return resolver.resolve_file_module(file);
        }

        // The build may generate a quoted header, or select one of several matching headers.
        let is_quoted = path == specifier;
        if is_quoted || !same_name_files.is_empty() && path.contains('/') {
            return ResolvedValue::default();
        }
        let package = path.split('/').next().unwrap_or(path);
        AbstractValue::new_external(ExternalOrigin::Package(package.into()), path, scope.file)
            .into()
    }

    fn can_see_file(&self, resolver: &mut Resolver, requester: FileId, file: FileId) -> bool {
        list_transitive_includes(resolver, requester).binary_search(&file).is_ok()
    }

    /// Resolves the forward-declared class `name` used in a header, if exactly one header defines
    /// `name`.
    fn resolve_fallback_name<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        scope: ScopeId,
        name: &'a str,
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        let rules = resolver.get_language_rules(scope.file);
        if space != DeclarationSpace::Type
            || !name.starts_with(char::is_uppercase)
            || !rules.is_header(resolver.get_path(scope.file))
        {
            return None;
        }
        iter_enclosing_namespaces(resolver.find_nearest_qualified_name(scope)).find_map(
            |namespace| {
                let key = join_qualified_name(namespace, name);
                let mut globals =
                    resolver.find_global_scopes(&key, BindingRole::DefiningScope, scope.file);
                globals.retain(|global| rules.is_header(resolver.get_path(global.scope.file)));
                let [only] = globals[..] else { return None };
                resolver.resolve_binding(only.scope, name, space, ScopeAccess::Public)
            },
        )
    }
}

/// Returns the file that `#include specifier` in `importer` names. Records no lookup.
fn find_included_file(
    resolver: &mut Resolver,
    importer: FileId,
    specifier: &str,
) -> Option<FileId> {
    let path = specifier.trim_matches(['<', '>']);
    let is_quoted = path == specifier;
    let importer_dir = resolver.get_path(importer).parent_dir();
    if is_quoted
        && let Some(relative_path) = importer_dir.resolve(path)
        && let Some(file) = resolver.files.sources.find_file(&relative_path)
    {
        return Some(file);
    }

    let suffix = path.trim_start_matches(['.', '/']);
    let mut candidates = resolver.files.find_files_by_name(RepoPath::new(suffix).file_name());
    candidates.retain(|&file| file != importer);
    resolver.select_nearest_file_by_suffix(&candidates, importer, suffix, |directory| {
        // `<time.h>` does not name a `time.h` in the importer's directory.
        is_quoted
            || INCLUDE_DIRS.contains(&directory.file_name()) && directory != importer_dir
            || path.contains('/') && importer_dir.is_within(directory)
    })
}

/// Returns the files that `file` includes, directly or through headers, sorted.
fn list_transitive_includes(resolver: &mut Resolver, file: FileId) -> Rc<[FileId]> {
    resolver.memoize_query(
        QueryKey::PathProperty("includes", resolver.get_path(file)),
        |resolver| {
            resolver.queries.record_lookup(LookupKey::for_include_graph(), None);
            let mut included = Vec::new();
            let file_scope = ScopeId::for_file(file);
            for include in resolver.evaluate_unnamed_bindings(file_scope, BindingRole::Dependency) {
                if let AbstractValue::Module(module) = include {
                    included.push(module.file);
                }
            }

            let mut visited: FxHashSet<FileId> = included.iter().copied().collect();
            let mut level = 0..included.len();
            for _ in 1..MAX_INCLUDE_DEPTH {
                for index in level.clone() {
                    let headers = list_header_includes(resolver, included[index]);
                    included.extend(headers.iter().filter(|&&header| visited.insert(header)));
                }
                level = level.end..included.len();
            }
            included.sort_unstable();
            included.into()
        },
    )
}

/// Returns the headers that `file` includes directly, or an empty list if `file` is not a header.
fn list_header_includes(resolver: &mut Resolver, file: FileId) -> Rc<[FileId]> {
    if let Some(cached) = resolver.files.header_includes.get(&file) {
        return cached.clone();
    }
    let mut headers = Vec::new();
    if is_header(resolver, file) {
        let ir = resolver.get_ir(file);
        let bindings = ir.find_bindings(ScopeId::for_file(file).index, "").iter();
        for binding in bindings.map(deserialize_archived::<Binding>) {
            if binding.role != BindingRole::Dependency {
                continue;
            }
            let specifier = ir.get_name(ir.get_expr(binding.value).right);
            if let Some(included) = find_included_file(resolver, file, specifier)
                && is_header(resolver, included)
            {
                headers.push(included);
            }
        }
    }
    resolver.files.header_includes.entry(file).or_insert(headers.into()).clone()
}

fn is_header(resolver: &mut Resolver, file: FileId) -> bool {
    let language = resolver.files.load_file(file).language;
    language.is_some_and(|language| language.rules().is_header(resolver.get_path(file)))
}
