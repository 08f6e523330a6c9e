//! Resolves global names, which files share without importing one another: the members of a
//! package or namespace, and of a class that is defined in several files.
//!
//! A namespace is only a dotted path whose existence is never checked. Adding a file to a namespace
//! therefore invalidates only the lookups of the names that the file defines.

use std::cmp::Reverse;
use std::rc::Rc;

use super::files::{FileBinding, GlobalSearchArea};
use super::modules::count_shared_dirs;
use super::query_cache::QueryKey;
use super::scope::ScopeAccess;
use super::value::{AbstractValue, ExternalOrigin, ExternalPath, ResolvedValue, ScopeId};
use super::{FileId, Resolver};
use crate::extract::ir::{
    BindingRole, DeclarationSpace, GLOBAL_IMPORTS_NAME, ScopeKind, join_qualified_name,
};
use crate::repo_path::RepoPath;

/// The maximum number of definitions evaluated per name. Thousands of files may reopen one Ruby
/// module.
const MAX_EVALUATED_DEFINITIONS: usize = 40;

/// A scope that is listed in the global name table.
#[derive(Clone, Copy)]
pub(super) struct GlobalScope {
    pub scope: ScopeId,
    /// Whether the entry is disabled in the default build.
    pub is_fallback: bool,
}

/// The definition of a global name in one scope.
pub(super) struct GlobalDefinition {
    pub origin: GlobalScope,
    pub resolution: ResolvedValue,
}

/// The sort key for the definitions of one global name. The lowest key is preferred.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct DefinitionRank {
    is_in_other_file: bool,
    is_fallback: bool,
    is_secondary: bool,
    shared_dir_count: Reverse<usize>,
}

/// Returns `namespace` and its enclosing namespaces. For `a.b`, yields `a.b`, `a` and the empty
/// string.
pub(super) fn iter_enclosing_namespaces(namespace: &str) -> impl Iterator<Item = &str> {
    let innermost = (!namespace.is_empty()).then_some(namespace);
    let outer = namespace.rmatch_indices('.').map(|(dot, _)| &namespace[..dot]);
    innermost.into_iter().chain(outer).chain([""])
}

impl<'a> Resolver<'a> {
    /// Resolves the unqualified `name` from the scope `start`, in a language with global names. If
    /// no file defines `name`, the result is a possible namespace.
    pub(super) fn resolve_name_with_globals(
        &mut self,
        start: ScopeId,
        name: &'a str,
        space: DeclarationSpace,
    ) -> ResolvedValue {
        let file = start.file;
        self.resolve_name_in_enclosing_scopes(start, name, space)
            .or_else(|| {
                self.get_module_resolver(file).resolve_fallback_name(self, start, name, space)
            })
            .or_else(|| self.resolve_builtin_name(file, name, space))
            .unwrap_or_else(|| {
                AbstractValue::new_namespace(self.find_nearest_qualified_name(start), name, file)
                    .into()
            })
    }

    fn resolve_name_in_enclosing_scopes(
        &mut self,
        mut scope: ScopeId,
        name: &'a str,
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        let rules = self.get_language_rules(scope.file);
        // With a separate static space, only the innermost class provides methods. Enclosing
        // classes provide only constants.
        let is_innermost_class_only =
            rules.has_separate_static_space && space != DeclarationSpace::Type;
        let mut receiver_class = None;
        loop {
            let current = self.get_scope(scope);
            let resolution = match current.kind {
                ScopeKind::Class | ScopeKind::Extension if receiver_class.is_some() => None,
                ScopeKind::Class | ScopeKind::Extension => {
                    receiver_class = is_innermost_class_only.then_some(scope);
                    self.resolve_receiver_member(scope, name, space)
                }
                ScopeKind::Block => self.resolve_imported_name(scope, name, space),
                ScopeKind::Namespace
                    if !self.get_module_resolver(scope.file).can_see_qualifier_scopes() =>
                {
                    None
                }
                _ => self.resolve_name_in_namespace(scope, name, space).filter(|resolution| {
                    // An external base class is more likely to define the method than another
                    // file's top-level scope.
                    let is_in_other_file =
                        resolution.symbol.is_some_and(|symbol| symbol.file != scope.file);
                    !is_in_other_file
                        || receiver_class.is_none_or(|class| !self.has_external_base(class))
                }),
            };
            if resolution.is_some() || scope.is_file() {
                return resolution;
            }
            scope.index = current.parent;
        }
    }

    /// Resolves `name` as a member of the implicit receiver in `class`.
    fn resolve_receiver_member(
        &mut self,
        class: ScopeId,
        name: &'a str,
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        let receiver = self.evaluate_receiver(class);
        if space == DeclarationSpace::ValueOrStatic {
            let owner = receiver.into_class();
            let member = self.resolve_member(&owner, name, DeclarationSpace::Value, class.file);
            return member.into_known();
        }
        // A function may be defined as `name::f` outside its namespace.
        if let AbstractValue::ExternalInstance(namespace) = &receiver
            && let Some(member) = self.resolve_namespace_member(namespace, name, space)
        {
            return Some(member);
        }
        self.resolve_member(&receiver, name, space, class.file).into_known()
    }

    /// Resolves `name` in `scope`, then in other declarations of the same namespace, then in the
    /// imports of `scope`.
    fn resolve_name_in_namespace(
        &mut self,
        scope: ScopeId,
        name: &'a str,
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        let file = scope.file;
        let rules = self.get_language_rules(file);
        let local = self.resolve_binding(scope, name, space, ScopeAccess::Internal);
        if local
            .as_ref()
            .is_some_and(|local| !rules.has_overloads || !local.value.is_overload_set())
        {
            return local;
        }

        let namespace = self.get_qualified_name(scope);
        // The unnamed package is not visible from a named package.
        let is_hidden = scope.is_file()
            && !self.get_module_resolver(file).inherits_outer_names(space)
            && self.declares_namespace(file);
        let global =
            if is_hidden { None } else { self.resolve_global_name(namespace, name, space, file) };
        if local.is_some() || global.is_some() {
            return Some(ResolvedValue::from_alternatives(
                local.into_iter().chain(global).collect(),
            ));
        }

        // `namespace A.B` has one scope, but also opens `A`.
        let parent = self.get_parent_scope(scope);
        let parent_length = self.get_qualified_name(parent).len();
        iter_enclosing_namespaces(namespace)
            .skip(1)
            .filter(|outer| rules.has_nested_namespaces && outer.len() > parent_length)
            .find_map(|outer| self.resolve_global_name(outer, name, space, file))
            .or_else(|| self.resolve_imported_name(scope, name, space))
    }

    /// Returns the glob imports of `scope`. For a file scope, also returns the project-wide
    /// imports.
    pub(super) fn list_namespace_imports(&mut self, scope: ScopeId) -> Vec<FileBinding> {
        let file = scope.file;
        let globs = self.list_globs(scope).into_iter();
        let mut imports: Vec<_> = globs.map(|binding| FileBinding { file, binding }).collect();
        if scope.is_file()
            && self.get_language_rules(file).has_nested_namespaces
            && !self.files.is_stub_file(file)
        {
            imports.extend_from_slice(&self.list_project_imports(file));
        }
        imports
    }

    /// Returns the project-wide imports that apply to `file`, such as C#'s `global using`.
    fn list_project_imports(&mut self, file: FileId) -> Rc<[FileBinding]> {
        let modules = self.get_module_resolver(file);
        let path = self.get_path(file);
        self.memoize_query(QueryKey::PathProperty("project imports", path), |resolver| {
            let area = GlobalSearchArea::Directory(RepoPath::ROOT);
            resolver
                .find_globals(area, GLOBAL_IMPORTS_NAME, BindingRole::GlobImport)
                .into_iter()
                .filter(|import| {
                    modules.shares_project_imports(resolver.get_path(import.file), path)
                })
                .collect()
        })
    }

    /// Resolves `name` in the namespaces and classes that `scope` imports with globs.
    fn resolve_imported_name(
        &mut self,
        scope: ScopeId,
        name: &'a str,
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        let mut definitions = Vec::new();
        for import in self.list_namespace_imports(scope) {
            definitions.extend(match self.evaluate_expr(import.file, import.binding.value) {
                AbstractValue::External(path) => self.resolve_namespace_member(&path, name, space),
                class => self.resolve_member(&class, name, space, scope.file).into_known(),
            });
        }
        self.merge_definitions(definitions)
    }

    /// Resolves `name` in the namespace `owner`. Returns `None` if `owner` is not a namespace.
    pub(super) fn resolve_namespace_member(
        &mut self,
        owner: &ExternalPath,
        name: &'a str,
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        let ExternalOrigin::Namespace(enclosing) = &owner.origin else { return None };
        iter_enclosing_namespaces(enclosing).find_map(|outer| {
            let namespace = join_qualified_name(outer, &owner.path);
            self.resolve_global_name(&namespace, name, space, owner.importer)
        })
    }

    /// Resolves `name` in `namespace`, among the files that are visible to `requester`.
    pub(super) fn resolve_global_name(
        &mut self,
        namespace: &str,
        name: &'a str,
        space: DeclarationSpace,
        requester: FileId,
    ) -> Option<ResolvedValue> {
        let key = join_qualified_name(namespace, name);
        let mut origins = self.find_global_scopes(&key, BindingRole::DefiningScope, requester);
        origins.retain(|origin| self.can_see_file(requester, origin.scope.file));
        if origins.len() > MAX_EVALUATED_DEFINITIONS {
            origins.sort_by_cached_key(|&origin| self.rank_definition(origin, &key, requester));
            origins.truncate(MAX_EVALUATED_DEFINITIONS);
        }

        let has_headers = !self.get_language_rules(requester).header_extensions.is_empty();
        let mut definitions = Vec::new();
        for origin in origins {
            let access = match ScopeAccess::for_requester(requester, origin.scope) {
                // A header's private name is visible in each file that includes the header.
                ScopeAccess::Public if has_headers => ScopeAccess::Unrestricted,
                access => access,
            };
            if let Some(resolution) = self.resolve_binding(origin.scope, name, space, access) {
                definitions.push(GlobalDefinition { origin, resolution });
            }
        }
        self.select_definition(definitions, &key, requester)
    }

    /// Returns `true` if `requester` can refer to the global names that `file` defines.
    pub(super) fn can_see_file(&mut self, requester: FileId, file: FileId) -> bool {
        file == requester || self.get_module_resolver(requester).can_see_file(self, requester, file)
    }

    /// Returns the scopes listed under `key` with `role`, in files with the module system of
    /// `requester`. Test files are visible only to other tests, except in a language with headers.
    pub(super) fn find_global_scopes(
        &mut self,
        key: &str,
        role: BindingRole,
        requester: FileId,
    ) -> Vec<GlobalScope> {
        self.find_global_scopes_near(requester, key, role, requester)
    }

    /// Returns the same scopes as [`Self::find_global_scopes`], but keeps the scopes nearest to
    /// `center` if the count exceeds `MAX_GLOBAL_DEFINITIONS`.
    pub(super) fn find_global_scopes_near(
        &mut self,
        center: FileId,
        key: &str,
        role: BindingRole,
        requester: FileId,
    ) -> Vec<GlobalScope> {
        if self.files.is_stub_file(requester) {
            return Vec::new();
        }
        let rules = self.get_language_rules(requester);
        let mut scopes = Vec::new();
        for global in self.find_globals_near(center, key, role) {
            let is_hidden_test = rules.header_extensions.is_empty()
                && self.files.is_test_file(global.file)
                && !self.files.is_test_file(requester);
            if !is_hidden_test
                && self.get_language_rules(global.file).module_system == rules.module_system
            {
                let scope = self.get_bound_scope(global);
                scopes.push(GlobalScope { scope, is_fallback: global.binding.is_fallback });
            }
        }
        scopes
    }

    /// Selects the definition of `key` that `requester` refers to from `definitions`. Overloads are
    /// merged. Otherwise the best-ranked definition is selected, and a tie yields no symbol.
    pub(super) fn select_definition(
        &mut self,
        mut definitions: Vec<GlobalDefinition>,
        key: &str,
        requester: FileId,
    ) -> Option<ResolvedValue> {
        if definitions.len() < 2 {
            return definitions.pop().map(|definition| definition.resolution);
        }
        let mut ranked: Vec<(DefinitionRank, ResolvedValue)> = definitions
            .into_iter()
            .map(|definition| {
                (self.rank_definition(definition.origin, key, requester), definition.resolution)
            })
            .collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        let best_rank = ranked[0].0;
        let tied_count = ranked.iter().take_while(|(rank, _)| *rank == best_rank).count();
        let mut resolutions: Vec<_> =
            ranked.into_iter().map(|(_, resolution)| resolution).collect();

        if resolutions[0].value.is_overload_set()
            && self.get_language_rules(requester).has_overloads
        {
            return self.merge_definitions(resolutions);
        }
        if let Some(class) = resolutions[0].value.as_class() {
            let is_partial = !self.get_qualified_name(class).is_empty();
            let merged = self.merge_definitions(resolutions.clone())?;
            if tied_count == 1 {
                return Some(merged);
            }
            if is_partial {
                return Some(merged.value.into());
            }
        }
        resolutions.truncate(tied_count);
        Some(ResolvedValue::from_alternatives(resolutions))
    }

    fn rank_definition(
        &mut self,
        origin: GlobalScope,
        key: &str,
        requester: FileId,
    ) -> DefinitionRank {
        let file = origin.scope.file;
        let path = self.get_path(file);
        let modules = self.get_module_resolver(requester);
        DefinitionRank {
            is_in_other_file: file != requester,
            is_fallback: origin.is_fallback,
            is_secondary: modules.is_secondary_definition(self, file, key),
            shared_dir_count: Reverse(count_shared_dirs(path, self.get_path(requester))),
        }
    }

    /// Merges the first element of `definitions` with its overloads: other functions, and types
    /// with a different type parameter count.
    pub(super) fn merge_definitions(
        &mut self,
        mut definitions: Vec<ResolvedValue>,
    ) -> Option<ResolvedValue> {
        if definitions.len() < 2 {
            return definitions.pop();
        }
        let mut arities = Vec::new();
        definitions.retain(|definition| {
            if definition.value.is_overload_set() {
                return true;
            }
            let class = definition.value.as_class();
            let arity = class.map_or(0, |class| self.list_type_variables(class).len());
            let is_new_arity = !arities.contains(&arity);
            if is_new_arity {
                arities.push(arity);
            }
            is_new_arity
        });
        Some(ResolvedValue::from_alternatives(definitions))
    }

    /// Returns the dotted name if `scope` is a namespace or a partial class, or else the empty
    /// string.
    pub(super) fn get_qualified_name(&mut self, scope: ScopeId) -> &'a str {
        let name = self.get_scope(scope).qualified_name;
        self.get_ir(scope.file).get_name(name)
    }

    /// Returns the qualified name of `scope`, or of the nearest enclosing scope with a qualified
    /// name.
    pub(super) fn find_nearest_qualified_name(&mut self, mut scope: ScopeId) -> &'a str {
        while !scope.is_file() && self.get_qualified_name(scope).is_empty() {
            scope = self.get_parent_scope(scope);
        }
        self.get_qualified_name(scope)
    }
}
