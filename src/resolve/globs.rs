//! Resolves a name in the modules that are reachable through glob imports and `export *`.
//!
//! A barrel file may re-export thousands of modules that all import the barrel file, so the cost of
//! resolving a name must be independent of the module count.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::invalidation::hash_text;
use super::query_cache::QueryKey;
use super::scope::ScopeAccess;
use super::value::{AbstractValue, ResolvedValue, ScopeId};
use super::{LookupKey, Resolver};
use crate::extract::ir::{
    Binding, BindingRole, DEFAULT_EXPORT_NAME, DeclarationSpace, deserialize_archived,
};

/// The maximum glob import count of a scope. Above this limit, the scope's globs resolve no names.
const MAX_GLOBS_PER_SCOPE: usize = 2000;
/// The maximum length of a followed glob import chain.
const MAX_GLOB_DEPTH: usize = 32;
/// The largest number of globs or modules that is always searched sequentially.
const MAX_SEQUENTIAL_COUNT: usize = 16;
/// The number of sequential searches after which a large module list gets a name index.
const SEARCHES_BEFORE_INDEXING: usize = 8;

/// A glob-imported module and the importer's access level to the module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct GlobTarget {
    module: ScopeId,
    access: ScopeAccess,
}

/// A list of glob-imported modules, in search order.
#[derive(Default)]
struct ModuleList {
    targets: Vec<GlobTarget>,
    search_count: Cell<usize>,
    /// Maps a visible name's hash to the ascending indices of the modules that bind the name.
    name_index: OnceCell<FxHashMap<u64, Vec<usize>>>,
}

impl ModuleList {
    fn new(targets: Vec<GlobTarget>) -> Self {
        Self { targets, ..Self::default() }
    }
}

impl<'a> Resolver<'a> {
    /// Resolves `name` through the glob imports of `scope`.
    pub(super) fn resolve_glob_imported_name(
        &mut self,
        scope: ScopeId,
        name: &'a str,
        space: DeclarationSpace,
        access: ScopeAccess,
    ) -> Option<ResolvedValue> {
        let modules = self.get_module_resolver(scope.file);
        if name == DEFAULT_EXPORT_NAME && modules.has_module_exports() {
            return None;
        }
        let mut globs = self.find_unnamed_bindings(scope, BindingRole::GlobImport);
        if globs.nth(MAX_SEQUENTIAL_COUNT).is_some()
            && let Some(list) = self.flatten_globs(scope, access)
        {
            return self.find_name_in_modules(&list, name, space);
        }

        self.list_visible_globs(scope, access).into_iter().find_map(|glob| {
            match self.evaluate_expr(scope.file, glob.value) {
                AbstractValue::Module(module) => {
                    let access = modules.get_glob_access(self, scope, module);
                    self.resolve_glob_member(GlobTarget { module, access }, name, space)
                }
                // A glob import of an enum imports its variants.
                value => self.resolve_binding(value.as_class()?, name, space, ScopeAccess::Public),
            }
        })
    }

    /// Returns the glob imports of `scope`. Reports an overflow above `MAX_GLOBS_PER_SCOPE`
    /// imports.
    pub(super) fn list_globs(&mut self, scope: ScopeId) -> Vec<Binding> {
        let globs = self.find_unnamed_bindings(scope, BindingRole::GlobImport);
        let globs: Vec<_> = globs.take(MAX_GLOBS_PER_SCOPE + 1).collect();
        if globs.len() > MAX_GLOBS_PER_SCOPE {
            self.queries.set_overflow();
            return Vec::new();
        }
        globs
    }

    /// Returns the glob imports of `scope` that are visible with `access`. Imports enabled in the
    /// default build come first.
    fn list_visible_globs(&mut self, scope: ScopeId, access: ScopeAccess) -> Vec<Binding> {
        let mut globs = self.list_globs(scope);
        globs.retain(|glob| access.can_access_binding(glob));
        // Enclosing macros are ignored: resolving a macro's name may require these globs.
        globs.sort_by_key(|glob| glob.is_fallback);
        globs
    }

    /// Resolves `name` in `target` and in the modules that `target` re-exports.
    fn resolve_glob_member(
        &mut self,
        target: GlobTarget,
        name: &'a str,
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        let GlobTarget { module, access } = target;
        self.memoize_query(QueryKey::GlobMember(module, name, space, access), |resolver| {
            resolver.resolve_binding(module, name, space, access).or_else(|| {
                let closure = resolver.compute_glob_closure(target);
                resolver.find_name_in_modules(&closure, name, space)
            })
        })
    }

    /// Returns the modules that `start` imports transitively through globs, in breadth-first order.
    fn compute_glob_closure(&mut self, start: GlobTarget) -> Rc<ModuleList> {
        self.memoize_query(QueryKey::GlobClosure(start.module, start.access), |resolver| {
            let mut closure = vec![start];
            let mut visited = FxHashSet::from_iter([start.module]);
            let mut level = 0..1;
            for _ in 0..MAX_GLOB_DEPTH {
                for index in level.clone() {
                    resolver.append_glob_targets(closure[index], &mut visited, &mut closure);
                }
                level = level.end..closure.len();
            }
            Rc::new(ModuleList::new(closure.split_off(1)))
        })
    }

    /// Appends to `targets` each module that `importer` glob-imports and that is not in `visited`.
    fn append_glob_targets(
        &mut self,
        importer: GlobTarget,
        visited: &mut FxHashSet<ScopeId>,
        targets: &mut Vec<GlobTarget>,
    ) {
        let scope = importer.module;
        for glob in self.list_visible_globs(scope, importer.access) {
            if let AbstractValue::Module(module) = self.evaluate_expr(scope.file, glob.value)
                && visited.insert(module)
            {
                let access = match importer.access {
                    ScopeAccess::Public => ScopeAccess::Public,
                    _ => self.get_module_resolver(scope.file).get_glob_access(self, scope, module),
                };
                targets.push(GlobTarget { module, access });
            }
        }
    }

    /// Returns each glob target in `scope`, followed by the target's transitive glob imports.
    /// Returns `None` if a glob names an enum, or if resolving a glob depends cyclically on the
    /// returned list.
    fn flatten_globs(&mut self, scope: ScopeId, access: ScopeAccess) -> Option<Rc<ModuleList>> {
        let modules = self.get_module_resolver(scope.file);
        self.memoize_query(QueryKey::FlattenedGlobs(scope, access), |resolver| {
            let mut targets = Vec::new();
            let mut visited = FxHashSet::default();
            for glob in resolver.list_visible_globs(scope, access) {
                let module = match resolver.evaluate_expr(scope.file, glob.value) {
                    AbstractValue::Module(module) => module,
                    AbstractValue::Class(_) => return None,
                    _ => continue,
                };
                let access = modules.get_glob_access(resolver, scope, module);
                let target = GlobTarget { module, access };
                if visited.insert(target) {
                    targets.push(target);
                    let closure = resolver.compute_glob_closure(target);
                    targets
                        .extend(closure.targets.iter().filter(|&&target| visited.insert(target)));
                }
            }
            Some(Rc::new(ModuleList::new(targets)))
        })
    }

    /// Resolves `name` in the first module of `list` that has a visible binding for `name`.
    fn find_name_in_modules(
        &mut self,
        list: &ModuleList,
        name: &'a str,
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        self.queries.record_lookup(LookupKey::for_module_bindings(name), None);
        list.search_count.update(|count| count + 1);
        let is_indexed = list.targets.len() > MAX_SEQUENTIAL_COUNT
            && list.search_count.get() > SEARCHES_BEFORE_INDEXING;
        if !is_indexed {
            return list
                .targets
                .iter()
                .find_map(|&target| self.find_name_in_module(target, name, space));
        }
        let name_index = list.name_index.get_or_init(|| self.build_name_index(&list.targets));
        let candidates = name_index.get(&hash_text(name))?;
        candidates
            .iter()
            .find_map(|&index| self.find_name_in_module(list.targets[index], name, space))
    }

    /// Resolves `name` in `module`. Records no lookup if `module` has no visible binding, so that
    /// indexed and sequential searches record the same lookups. `LookupKey::for_module_bindings`
    /// tracks the missing binding.
    fn find_name_in_module(
        &mut self,
        GlobTarget { module, access }: GlobTarget,
        name: &'a str,
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        let bindings = self.get_ir(module.file).find_bindings(module.index, name);
        if !bindings.iter().any(|binding| access.can_access_binding(&deserialize_archived(binding)))
        {
            return None;
        }
        self.resolve_binding(module, name, space, access)
    }

    fn build_name_index(&mut self, targets: &[GlobTarget]) -> FxHashMap<u64, Vec<usize>> {
        let mut name_index = FxHashMap::<u64, Vec<usize>>::default();
        for (index, &GlobTarget { module, access }) in targets.iter().enumerate() {
            let ir = self.get_ir(module.file);
            let bindings =
                ir.get_scope_bindings(module.index).iter().map(deserialize_archived::<Binding>);
            for binding in bindings.filter(|binding| access.can_access_binding(binding)) {
                let indices = name_index.entry(hash_text(ir.get_name(binding.name))).or_default();
                if indices.last() != Some(&index) {
                    indices.push(index);
                }
            }
        }
        name_index
    }
}
