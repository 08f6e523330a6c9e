//! Links a Go method to the interface methods that its receiver type implicitly implements.

use std::cmp::Reverse;

use super::Resolver;
use super::member::MemberQuery;
use super::modules::count_shared_dirs;
use super::query_cache::QueryKey;
use super::value::{AbstractValue, ScopeId};
use crate::extract::ir::{BindingRole, DeclarationSpace};

/// The maximum number of candidate interfaces checked per method, nearest first.
const MAX_CANDIDATE_INTERFACES: usize = 32;

impl Resolver<'_> {
    /// Returns the interface methods that `method` implements.
    pub(super) fn find_implemented_methods(&mut self, method: ScopeId) -> Vec<ScopeId> {
        let path = self.get_path(method.file);
        let name = self.get_scope_name(method);
        let extension = self.get_parent_scope(method);
        let Some(class) = self.evaluate_scope_result(extension).as_instance() else {
            return Vec::new();
        };

        let globals = self.find_global_scopes(name, BindingRole::Declaration, method.file);
        let mut candidates: Vec<ScopeId> = globals.into_iter().map(|global| global.scope).collect();
        // An unexported name is distinct in each package.
        if !name.starts_with(char::is_uppercase) {
            candidates.retain(|scope| self.get_path(scope.file).parent_dir() == path.parent_dir());
        }
        candidates.sort_by_cached_key(|scope| {
            Reverse(count_shared_dirs(self.get_path(scope.file), path))
        });
        candidates.truncate(MAX_CANDIDATE_INTERFACES);
        candidates.retain(|&candidate| {
            let interface = self.get_parent_scope(candidate);
            self.memoize_query(QueryKey::SatisfiesInterface(class, interface), |resolver| {
                resolver.satisfies_interface(class, interface)
            })
        });
        candidates
    }

    /// Returns `true` if `class` has every method of `interface`, including embedded interfaces.
    fn satisfies_interface(&mut self, class: ScopeId, interface: ScopeId) -> bool {
        let instance = self.build_self_instance(class);
        let embedded = self.list_ancestors(interface);
        let mut required_methods = Vec::new();
        for scope in embedded.iter().filter_map(AbstractValue::as_instance).chain([interface]) {
            required_methods.extend(self.evaluate_unnamed_bindings(scope, BindingRole::Dependency));
        }
        // The methods of an embedded external interface are unknown, and one matching method is
        // insufficient evidence.
        if required_methods.len() < 2 && self.has_external_base(interface) {
            return false;
        }

        required_methods.iter().all(|required| {
            let AbstractValue::Function(required) = required else { return false };
            let name = self.get_scope_name(required.scope);
            let query = MemberQuery { name, space: DeclarationSpace::Value, file: class.file };
            let member = self.find_declared_member(&instance, query).unwrap_or_default();
            let AbstractValue::Function(method) = member.value else { return false };
            self.has_same_parameters(&method, required)
                && self
                    .evaluate_scope_result(method.scope)
                    .is_equivalent_to(&self.evaluate_scope_result(required.scope))
        })
    }
}
