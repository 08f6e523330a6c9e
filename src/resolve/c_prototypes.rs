//! Links the function definitions of C and C++ with their prototypes.

use std::cmp::Reverse;

use super::modules::count_shared_dirs;
use super::namespace::GlobalScope;
use super::query_cache::QueryKey;
use super::scope::ScopeAccess;
use super::value::{AbstractValue, FunctionValue, ScopeId};
use super::{FileId, Resolver, SymbolId};
use crate::extract::SymbolKind;
use crate::extract::ir::{
    BindingRole, DeclarationSpace, ScopeKind, format_extension_key, get_module_stem,
    join_qualified_name,
};

/// The sort key for a prototype's candidate definitions. The lowest key is preferred.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct FunctionBodyRank {
    is_in_other_file: bool,
    is_test: bool,
    has_other_stem: bool,
    shared_dir_count: Reverse<usize>,
}

impl<'a> Resolver<'a> {
    /// Returns the definition's symbol if `function` is a prototype with a unique best definition.
    /// Otherwise returns the symbol of `function`.
    pub(super) fn find_definition_symbol(&mut self, function: ScopeId) -> Option<SymbolId> {
        let has_headers = !self.get_language_rules(function.file).header_extensions.is_empty();
        let mut body = None;
        if has_headers && self.is_prototype(function) {
            let key = QueryKey::PrototypeDefinition(function);
            body = self.memoize_query(key, |resolver| resolver.select_function_body(function));
        }
        self.get_scope_symbol(body.unwrap_or(function))
    }

    pub(super) fn is_prototype(&mut self, function: ScopeId) -> bool {
        self.find_unnamed_bindings(function, BindingRole::Declaration).next().is_some()
    }

    /// Returns the best definition of `prototype`, or `None` on a tie.
    fn select_function_body(&mut self, prototype: ScopeId) -> Option<ScopeId> {
        let bodies = self.find_function_bodies(prototype).into_iter();
        let mut ranked: Vec<_> =
            bodies.map(|body| (self.rank_function_body(body.file, prototype.file), body)).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        if !self.get_language_rules(prototype.file).has_overloads {
            ranked.dedup_by_key(|(_, body)| body.file);
        }

        let (best_rank, body) = *ranked.first()?;
        // A test may define a mock of a function from an external library.
        let is_mock = best_rank.is_test && !self.files.is_test_file(prototype.file);
        let is_tied = ranked.get(1).is_some_and(|(rank, _)| *rank == best_rank);
        (!is_mock && !is_tied).then_some(body)
    }

    fn rank_function_body(
        &mut self,
        body_file: FileId,
        prototype_file: FileId,
    ) -> FunctionBodyRank {
        let body_path = self.get_path(body_file);
        let prototype_path = self.get_path(prototype_file);
        FunctionBodyRank {
            is_in_other_file: body_file != prototype_file,
            is_test: self.files.is_test_file(body_file),
            has_other_stem: get_module_stem(body_path) != get_module_stem(prototype_path),
            shared_dir_count: Reverse(count_shared_dirs(body_path, prototype_path)),
        }
    }

    /// Returns the definitions that a linker could select for `prototype`.
    fn find_function_bodies(&mut self, prototype: ScopeId) -> Vec<ScopeId> {
        let name = self.get_binding_name(prototype);
        let mut bodies = Vec::new();
        for GlobalScope { scope, .. } in self.find_defining_scopes(prototype, name) {
            let access = ScopeAccess::for_requester(prototype.file, scope);
            let member = self.resolve_binding(scope, name, DeclarationSpace::Value, access);
            let value = member.unwrap_or_default().value;
            for function in value.to_overloads().unwrap_or_default() {
                if self.is_definition_of(function.scope, prototype) {
                    bodies.push(function.scope);
                }
            }
        }
        bodies
    }

    /// Returns the scopes that define `name` in the class or namespace of `prototype`.
    fn find_defining_scopes(&mut self, prototype: ScopeId, name: &str) -> Vec<GlobalScope> {
        let file = prototype.file;
        let role = BindingRole::DefiningScope;
        let owner = self.get_parent_scope(prototype);
        if self.get_scope(owner).kind == ScopeKind::Class {
            let key = format_extension_key(self.get_scope_name(owner), name);
            let mut scopes = self.find_global_scopes(&key, role, file);
            scopes.retain(|global| {
                self.evaluate_scope_result(global.scope).as_instance() == Some(owner)
            });
            return scopes;
        }

        let namespace = self.find_nearest_qualified_name(owner);
        let mut scopes = self.find_global_scopes(&join_qualified_name(namespace, name), role, file);
        // The definition `a::f() {}` is lowered to an extension of `a`.
        let qualifier = namespace.rsplit('.').next().unwrap_or_default();
        if !qualifier.is_empty() {
            scopes.extend(self.find_global_scopes(
                &format_extension_key(qualifier, name),
                role,
                file,
            ));
        }
        scopes
    }

    /// Returns the name that `function` is bound to. A constructor's binding name differs from its
    /// symbol name.
    fn get_binding_name(&mut self, function: ScopeId) -> &'a str {
        let name = self.get_scope_name(function);
        let owner = self.get_parent_scope(function);
        let class = match self.get_scope(owner).kind {
            ScopeKind::Extension => self.evaluate_scope_result(owner).as_instance(),
            ScopeKind::Class => Some(owner),
            _ => None,
        };
        if class.is_some_and(|class| self.get_scope_name(class) == name) {
            return self
                .get_language_rules(function.file)
                .constructor_name
                .as_deref()
                .unwrap_or(name);
        }
        name
    }

    fn is_definition_of(&mut self, body: ScopeId, prototype: ScopeId) -> bool {
        if self.get_scope_symbol_kind(body) == SymbolKind::Macro || self.is_prototype(body) {
            return false;
        }
        let has_overloads = self.get_language_rules(body.file).has_overloads
            && self.get_language_rules(prototype.file).has_overloads;
        !has_overloads
            || self.has_same_parameters(&FunctionValue::new(body), &FunctionValue::new(prototype))
    }

    /// Returns the prototypes that the function `body` defines.
    pub(super) fn find_prototypes(&mut self, body: ScopeId) -> Vec<ScopeId> {
        let declarations = self.find_declarations(body).unwrap_or_default();
        let mut prototypes = Vec::new();
        for function in declarations.to_overloads().unwrap_or_default() {
            if self.is_prototype(function.scope) && self.is_definition_of(body, function.scope) {
                prototypes.push(function.scope);
            }
        }
        // Multiple matching prototypes in one file are indistinguishable overloads.
        if self.get_language_rules(body.file).has_overloads
            && prototypes.array_windows().any(|[first, second]| first.file == second.file)
        {
            prototypes.clear();
        }
        prototypes
    }

    /// Returns the functions that have the same name and the same class or namespace as `body`.
    /// Returns `None` if `body` is a method defined inside its class.
    fn find_declarations(&mut self, body: ScopeId) -> Option<AbstractValue> {
        let name = self.get_binding_name(body);
        let space = DeclarationSpace::Value;
        let owner = self.get_parent_scope(body);
        let resolution = match (self.get_scope(owner).kind, self.evaluate_scope_result(owner)) {
            (ScopeKind::Class, _) => return None,
            (_, AbstractValue::Instance(class, _)) => {
                self.resolve_binding(class, name, space, ScopeAccess::Unrestricted)?
            }
            (_, AbstractValue::ExternalInstance(namespace)) => {
                self.resolve_namespace_member(&namespace, name, space)?
            }
            _ => {
                let namespace = self.find_nearest_qualified_name(owner);
                return Some(self.find_visible_functions(namespace, name, body.file));
            }
        };
        Some(resolution.value)
    }

    /// Returns every function `name` in `namespace` that is visible to `requester`, even if
    /// shadowed.
    fn find_visible_functions(
        &mut self,
        namespace: &str,
        name: &'a str,
        requester: FileId,
    ) -> AbstractValue {
        let key = join_qualified_name(namespace, name);
        let space = DeclarationSpace::Value;
        let mut functions = Vec::new();
        for global in self.find_global_scopes(&key, BindingRole::DefiningScope, requester) {
            if self.can_see_file(requester, global.scope.file)
                && let Some(member) =
                    self.resolve_binding(global.scope, name, space, ScopeAccess::Unrestricted)
                && member.value.is_overload_set()
            {
                functions.push(member.value);
            }
        }
        AbstractValue::union(functions)
    }
}
