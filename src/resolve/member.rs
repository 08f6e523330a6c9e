//! Resolves a value's member by searching the class, bases, bounds and dereference targets.

use std::rc::Rc;

use super::query_cache::QueryKey;
use super::scope::ScopeAccess;
use super::value::{AbstractValue, ResolvedValue, ScopeId, TypeSubstitution, TypeVariable};
use super::{FileId, Resolver, SymbolId};
use crate::extract::SymbolKind;
use crate::extract::ir::{BindingRole, CLASS_NAMED_CONSTRUCTOR, DeclarationSpace};

/// The maximum number of nested smart pointers that are searched for a member.
const MAX_DEREF_DEPTH: usize = 5;
const MAX_ANCESTORS: usize = 48;

/// The member to resolve and the file that references the member.
#[derive(Clone, Copy)]
pub(super) struct MemberQuery<'a> {
    pub name: &'a str,
    pub space: DeclarationSpace,
    pub file: FileId,
}

impl<'a> Resolver<'a> {
    /// Resolves `owner.name` in `space` for a reference in `file`.
    pub(super) fn resolve_member(
        &mut self,
        owner: &AbstractValue,
        name: &'a str,
        space: DeclarationSpace,
        file: FileId,
    ) -> ResolvedValue {
        let query = MemberQuery { name, space, file };
        match owner {
            AbstractValue::Unknown => ResolvedValue::default(),
            AbstractValue::Module(module) => self.resolve_module_member(*module, name, space),
            AbstractValue::External(path) => self.resolve_external_member(path, name, space),
            AbstractValue::Union(alternatives) => self.resolve_union_member(alternatives, query),
            AbstractValue::Class(_) => {
                let instance = self.instantiate_type(owner);
                let member = self.find_static_member(&instance, query).unwrap_or_default();
                ResolvedValue { value: member.value.to_unbound(), ..member }
            }
            _ => self.find_member_with_deref(owner, query).unwrap_or_default(),
        }
    }

    fn resolve_union_member(
        &mut self,
        owners: &[AbstractValue],
        query: MemberQuery<'a>,
    ) -> ResolvedValue {
        let MemberQuery { name, space, file } = query;
        let members: Vec<ResolvedValue> = owners
            .iter()
            .filter_map(|owner| self.resolve_member(owner, name, space, file).into_known())
            .collect();
        // Overload resolution must not treat the methods of different types as one overload set.
        let requires_symbol = members.len() > 1 && self.get_language_rules(file).has_global_names();
        let merged = ResolvedValue::from_alternatives(members);
        if requires_symbol && merged.symbol.is_none() { ResolvedValue::default() } else { merged }
    }

    /// Finds a member that is accessed through the class of `instance`.
    fn find_static_member(
        &mut self,
        instance: &AbstractValue,
        query: MemberQuery<'a>,
    ) -> Option<ResolvedValue> {
        if !self.get_language_rules(query.file).has_separate_static_space
            || query.space == DeclarationSpace::Type
        {
            return self.find_direct_member(instance, query);
        }
        let static_query = MemberQuery { space: DeclarationSpace::Static, ..query };
        if let Some(member) = self.find_direct_member(instance, static_query) {
            return Some(member);
        }

        // A module can expose instance methods as static methods, as with Ruby's `extend self`.
        let class = match instance {
            AbstractValue::Variable(variable) => variable.scope,
            _ => instance.as_instance()?,
        };
        if self.get_scope_symbol_kind(class) != SymbolKind::Module {
            return None;
        }
        self.find_direct_member(instance, query)
    }

    /// Finds the member `query.name` on `owner` or on a dereference target of `owner`.
    fn find_member_with_deref(
        &mut self,
        owner: &AbstractValue,
        query: MemberQuery<'a>,
    ) -> Option<ResolvedValue> {
        if self.get_language_rules(query.file).deref_member.is_none() {
            return self.find_direct_member(owner, query);
        }
        // A project's `impl` for `Box` or `Pin` usually forwards to the pointee, so the pointee is
        // searched first.
        let mut builtin_wrappers = Vec::new();
        let mut receiver = owner.clone();
        for _ in 0..MAX_DEREF_DEPTH {
            let member = if self.is_builtin_instance(&receiver) {
                builtin_wrappers.push(receiver.clone());
                self.find_declared_member(&receiver, query)
                    .or_else(|| self.find_builtin_impl_member(&receiver, query))
            } else {
                self.find_direct_member(&receiver, query)
            };
            if member.is_some() {
                return member;
            }
            match self.find_deref_target(&receiver, query.file) {
                Some(target) if target.is_known() => receiver = target,
                None if !receiver.is_type_variable() => break,
                // The member may belong to the unknown pointee.
                _ => return None,
            }
        }
        builtin_wrappers.iter().rev().find_map(|wrapper| self.find_direct_member(wrapper, query))
    }

    /// Returns `true` if `value` is an instance of a type in the stubs.
    pub(super) fn is_builtin_instance(&self, value: &AbstractValue) -> bool {
        value.as_instance().is_some_and(|class| self.files.is_stub_file(class.file))
    }

    /// Returns the pointee of `pointer`, or `None` if `pointer` is not a smart pointer.
    pub(super) fn find_deref_target(
        &mut self,
        pointer: &AbstractValue,
        file: FileId,
    ) -> Option<AbstractValue> {
        let name = self.get_language_rules(file).deref_member.as_deref()?;
        let query = MemberQuery { name, space: DeclarationSpace::Type, file };
        let target = self.find_direct_member(pointer, query)?;
        Some(self.instantiate_type(&target.value))
    }

    /// Finds a declared, inherited or extension member of `receiver`, without dereferencing.
    fn find_direct_member(
        &mut self,
        receiver: &AbstractValue,
        query: MemberQuery<'a>,
    ) -> Option<ResolvedValue> {
        if let Some(member) = self.find_declared_member(receiver, query) {
            Some(member)
        } else if self.get_language_rules(query.file).has_global_names() {
            self.find_external_type_extension(receiver, query)
        } else {
            self.find_impl_member(receiver, query)
        }
    }

    /// Finds a member that the type of `receiver` declares or inherits.
    pub(super) fn find_declared_member(
        &mut self,
        receiver: &AbstractValue,
        query: MemberQuery<'a>,
    ) -> Option<ResolvedValue> {
        match receiver {
            AbstractValue::Variable(variable) => {
                let bounds = self.evaluate_bound(*variable);
                let mut bounds = bounds.as_alternatives().iter();
                bounds.find_map(|bound| self.find_member_in_hierarchy(bound, receiver, query))
            }
            AbstractValue::Super(class) => {
                let receiver = AbstractValue::Variable(TypeVariable::for_receiver(*class));
                let ancestors = self.list_ancestors(*class);
                self.find_member_in_owners(&ancestors, &receiver, query)
            }
            AbstractValue::Union(alternatives) => {
                alternatives.iter().find_map(|value| self.find_declared_member(value, query))
            }
            _ => self.find_member_in_hierarchy(receiver, receiver, query),
        }
    }

    /// Finds a member of `owner` or of its ancestors, with `self` bound to `receiver`.
    fn find_member_in_hierarchy(
        &mut self,
        owner: &AbstractValue,
        receiver: &AbstractValue,
        query: MemberQuery<'a>,
    ) -> Option<ResolvedValue> {
        let (class, type_arguments) = owner.as_member_scope()?;
        if self.get_language_rules(query.file).has_overloads {
            let substitutions = self.complete_type_arguments(class, type_arguments);
            let ancestors = self.list_ancestors(class);
            let mut owners = vec![owner.clone()];
            // A constructor that has the name of its class is not inherited.
            if query.name != CLASS_NAMED_CONSTRUCTOR {
                owners
                    .extend(ancestors.iter().map(|base| base.apply_substitutions(&substitutions)));
            }
            return self.find_member_in_owners(&owners, receiver, query);
        }

        let declared = self.find_non_inherited_member(owner, receiver, query);
        if declared.as_ref().is_some_and(|member| member.value.is_known()) {
            return declared;
        }
        let inherited = self.find_inherited_member(class, type_arguments, receiver, query);
        match (declared, inherited) {
            // Assigning to an inherited variable or property does not define another member.
            (Some(declared), Some(inherited))
                if self.is_untyped_field(&declared)
                    && inherited.symbol.is_some_and(|symbol| !self.is_field(symbol)) =>
            {
                Some(inherited)
            }
            // If `owner` only assigns `None` to a field, the field keeps the type declared in a
            // base class.
            (Some(declared), Some(inherited)) => {
                Some(ResolvedValue { symbol: declared.symbol, value: inherited.value })
            }
            (declared, inherited) => declared.or(inherited),
        }
    }

    /// Finds a member of the ancestors of `class`, which has `type_arguments`. An untyped field is
    /// selected only if no ancestor has another definition.
    fn find_inherited_member(
        &mut self,
        class: ScopeId,
        type_arguments: &[TypeSubstitution],
        receiver: &AbstractValue,
        query: MemberQuery<'a>,
    ) -> Option<ResolvedValue> {
        let mut untyped_field = None;
        for base in self.list_ancestors(class).iter() {
            let substitutions = self.complete_type_arguments(class, type_arguments);
            let base = base.apply_substitutions(&substitutions);
            match self.find_non_inherited_member(&base, receiver, query) {
                Some(member) if self.is_untyped_field(&member) => {
                    _ = untyped_field.get_or_insert(member)
                }
                Some(member) => return Some(member),
                None => {}
            }
        }
        untyped_field
    }

    /// Returns `true` if `member` is a field whose value is unknown.
    fn is_untyped_field(&mut self, member: &ResolvedValue) -> bool {
        !member.value.is_known() && member.symbol.is_some_and(|symbol| self.is_field(symbol))
    }

    pub(super) fn is_field(&mut self, symbol: SymbolId) -> bool {
        self.get_symbol_kind(symbol) == SymbolKind::Field
    }

    /// Finds `query.name` in the first matching element of `owners`. Merges the overloads from
    /// later elements if the language inherits overloads.
    fn find_member_in_owners(
        &mut self,
        owners: &[AbstractValue],
        receiver: &AbstractValue,
        query: MemberQuery<'a>,
    ) -> Option<ResolvedValue> {
        let inherits_overloads = self.get_language_rules(query.file).has_overloads
            && query.name != CLASS_NAMED_CONSTRUCTOR;
        let mut members = owners
            .iter()
            .filter_map(|owner| self.find_non_inherited_member(owner, receiver, query));
        let first = members.next()?;
        if !inherits_overloads || !first.value.is_overload_set() {
            return Some(first);
        }
        let overloads = members.filter(|member| member.value.is_overload_set());
        Some(ResolvedValue::from_alternatives(std::iter::once(first).chain(overloads).collect()))
    }

    /// Finds a member of `owner` that is not inherited, with `self` bound to `receiver`.
    pub(super) fn find_non_inherited_member(
        &mut self,
        owner: &AbstractValue,
        receiver: &AbstractValue,
        query: MemberQuery<'a>,
    ) -> Option<ResolvedValue> {
        let (scope, type_arguments) = owner.as_member_scope()?;
        let rules = self.get_language_rules(query.file);
        let mut member =
            self.resolve_binding(scope, query.name, query.space, ScopeAccess::Unrestricted);
        // A C++ class declares all its members. In other languages, other files can add overloads.
        let can_add_overloads = rules.has_overloads && rules.header_extensions.is_empty();
        if rules.has_global_names()
            && member
                .as_ref()
                .is_none_or(|member| can_add_overloads && member.value.is_overload_set())
        {
            let added = self.find_partial_member(scope, owner, query);
            member = self.merge_definitions(member.into_iter().chain(added).collect());
        }

        let ResolvedValue { symbol, mut value } = member?;
        // Expand an associated type first, since the expansion may contain type variables of
        // `owner`.
        if matches!(value, AbstractValue::Class(_)) && query.space.overlaps(DeclarationSpace::Type)
        {
            value = self.instantiate_type(&value).into_class();
        }
        let mut substitutions = self.complete_type_arguments(scope, type_arguments);
        substitutions.insert(0, (TypeVariable::for_receiver(scope), receiver.clone()));
        Some(ResolvedValue { symbol, value: value.apply_substitutions(&substitutions) })
    }

    /// Returns an instance of each type from which `class` directly inherits members.
    pub(super) fn list_bases(&mut self, class: ScopeId) -> Vec<AbstractValue> {
        let mut base_types = self.evaluate_unnamed_bindings(class, BindingRole::Base);
        if self.get_language_rules(class.file).has_global_names() {
            for part in self.list_class_parts(class) {
                if part != class {
                    base_types.extend(self.evaluate_unnamed_bindings(part, BindingRole::Base));
                }
                base_types.extend(self.evaluate_unnamed_bindings(part, BindingRole::Interface));
            }
        }
        let mut bases = Vec::new();
        for base_type in &base_types {
            bases.extend_from_slice(self.instantiate_type(base_type).as_alternatives());
        }
        bases
    }

    /// Returns the transitive bases of `class`, with derived types before their base types.
    pub(super) fn list_ancestors(&mut self, class: ScopeId) -> Rc<[AbstractValue]> {
        self.memoize_query(QueryKey::Ancestors(class), |resolver| {
            let mut ancestors: Vec<AbstractValue> = Vec::new();
            let bases = resolver.list_bases(class);
            for base in &bases {
                let Some((scope, type_arguments)) = base.as_member_scope() else { continue };
                let substitutions = resolver.complete_type_arguments(scope, type_arguments);
                let indirect = resolver.list_ancestors(scope);
                let indirect =
                    indirect.iter().map(|ancestor| ancestor.apply_substitutions(&substitutions));
                for ancestor in std::iter::once(base.clone()).chain(indirect) {
                    ancestors.retain(|earlier| !earlier.is_same_type(&ancestor));
                    ancestors.push(ancestor);
                }
            }
            // A Go struct promotes the member of the shallowest embedded type.
            if resolver.get_language_rules(class.file).has_structural_interfaces {
                ancestors
                    .sort_by_key(|ancestor| !bases.iter().any(|base| base.is_same_type(ancestor)));
            }
            ancestors.truncate(MAX_ANCESTORS);
            ancestors.into()
        })
    }
}
