//! Adds the edges from types to base types, and from members to overridden or implemented
//! declarations.

use super::member::MemberQuery;
use super::references::{ReferenceSite, find_external_target};
use super::value::{AbstractValue, ResolvedValue, ScopeId};
use super::{EdgeKind, EdgeTarget, FileId, Resolver, SymbolId};
use crate::extract::SymbolKind;
use crate::extract::ir::{Binding, BindingRole, ExprId, ExprOp, ScopeKind, deserialize_archived};

impl Resolver<'_> {
    /// Adds edges from the function at `site` to its prototypes, or to the Go interface methods
    /// that the function implements.
    pub(super) fn add_implementation_edges(&mut self, site: &mut ReferenceSite) {
        let function = self.get_referenced_scope(site);
        let Some(symbol) = self.get_scope_symbol(function) else { return };
        let is_structural = self.get_language_rules(site.file).has_structural_interfaces;
        let declarations = if is_structural {
            self.find_implemented_methods(function)
        } else {
            self.find_prototypes(function)
        };
        site.reference.enclosing_symbol = symbol.index;
        // Go interfaces are implemented implicitly, so the dependency is type-only.
        site.reference.is_type_only = is_structural;
        for declaration in declarations {
            site.add_definition_edge(EdgeKind::Overrides, self.get_scope_symbol(declaration));
        }
    }

    /// Adds the edges of the class or extension at `site`, and of its overriding members.
    pub(super) fn add_inheritance_edges(&mut self, site: &mut ReferenceSite) {
        let scope = self.get_referenced_scope(site);
        // An extension's edges start at the extended type, if the same file defines the type.
        let class = match self.evaluate_scope_result(scope) {
            AbstractValue::Instance(class, _)
                if self.get_scope(scope).kind == ScopeKind::Extension =>
            {
                class
            }
            _ => scope,
        };
        if class.file == site.file
            && let Some(symbol) = self.get_scope_symbol(class)
        {
            site.reference.enclosing_symbol = symbol.index;
        }

        let mut bases = Vec::new();
        for role in [BindingRole::Base, BindingRole::Interface] {
            for base in self.find_unnamed_bindings(scope, role) {
                bases.push(self.add_base_edge(site, scope, base));
            }
        }
        self.add_override_edges(site, scope, &bases);
    }

    /// Adds the edge from `class` to the type that `base` names. Returns an instance of the base
    /// type.
    fn add_base_edge(
        &mut self,
        site: &mut ReferenceSite,
        class: ScopeId,
        base: Binding,
    ) -> AbstractValue {
        let expr = self.get_ir(site.file).get_expr(base.value);
        let base_name = if expr.op == ExprOp::Apply { expr.left } else { base.value };
        let ResolvedValue { symbol, value } = self.resolve_expr(site.file, base_name);

        // Most languages list a class's interfaces and base class in the same clause.
        let is_listed_interface = self.get_language_rules(site.file).has_global_names()
            && symbol.is_some_and(|symbol| is_interface(self.get_symbol_kind(symbol)))
            && !is_interface(self.get_scope_symbol_kind(class));
        let kind = if is_listed_interface || base.role == BindingRole::Interface {
            EdgeKind::Implements
        } else {
            EdgeKind::Inherits
        };
        if let Some(symbol) = symbol
            && !symbol.is_file()
        {
            site.add_edge(kind, EdgeTarget::Symbol(symbol));
        } else if let Some(package @ EdgeTarget::Package(_)) = find_external_target(&value) {
            site.add_edge(kind, package);
        }
        self.instantiate_type(&value)
    }

    /// Adds an edge from each member of `class` to the overridden member in each element of
    /// `bases`.
    fn add_override_edges(
        &mut self,
        site: &mut ReferenceSite,
        class: ScopeId,
        bases: &[AbstractValue],
    ) {
        let file = site.file;
        let facts = self.files.load_file(file).facts;
        let constructor_name = self.get_language_rules(file).constructor_name.as_deref();
        let members = facts.ir.get_scope_bindings(class.index).iter();
        for member in members.map(deserialize_archived::<Binding>) {
            let name = facts.ir.get_name(member.name);
            let symbol = self.get_definition_symbol(file, member.symbol);
            if symbol.is_none_or(|symbol| self.is_field(symbol)) || Some(name) == constructor_name {
                continue;
            }
            site.reference.enclosing_symbol = member.symbol;
            site.reference.line = facts.symbols[member.symbol as usize].start_line.to_native();
            let query = MemberQuery { name, space: member.space, file };
            for base in bases {
                let inherited = self.find_declared_member(base, query).unwrap_or_default();
                let overridden = self.select_overridden_symbol(&inherited, file, member.value);
                site.add_definition_edge(EdgeKind::Overrides, overridden);
            }
        }
    }

    /// Returns the overload of `inherited` that `member`, an expression in `file`, overrides.
    fn select_overridden_symbol(
        &mut self,
        inherited: &ResolvedValue,
        file: FileId,
        member: ExprId,
    ) -> Option<SymbolId> {
        if !self.get_language_rules(file).has_overloads {
            return inherited.symbol;
        }
        let Some(overloads) = inherited.value.to_overloads() else { return inherited.symbol };
        let AbstractValue::Function(method) = self.evaluate_expr(file, member) else { return None };
        let overridden =
            overloads.into_iter().find(|overload| self.has_same_parameters(&method, overload))?;
        self.find_definition_symbol(overridden.scope)
    }
}

fn is_interface(kind: SymbolKind) -> bool {
    matches!(kind, SymbolKind::Interface | SymbolKind::Trait)
}
