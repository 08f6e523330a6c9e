//! Finds the reaching definitions for each use of a local variable.

use super::LocalBinder;
use crate::extract::ir::{Binding, BindingRole, Expr, ExprId, NO_SYMBOL, ScopeKind, UNKNOWN};
use crate::extract::ir_builder::{LocalBinding, LocalExtent, ScopeIndex};

/// The maximum number of assignments that contribute to the value of a variable.
const MAX_REACHING_DEFINITIONS: usize = 4;
/// The maximum number of same-name locals in one scope that are searched for reaching definitions.
const MAX_SEARCHED_LOCALS: usize = 256;

/// The result of looking up a name among the locals of a file.
pub(super) enum LocalLookup {
    /// No local binds the name. The resolver starts the name lookup in this scope.
    Free(ScopeIndex),
    /// The name is bound to a definition, an import or a type parameter.
    Definition(Binding),
    Variable {
        assigned_values: [ExprId; MAX_REACHING_DEFINITIONS],
        declared_type: ExprId,
        symbol: u32,
    },
}

impl LocalBinder<'_> {
    /// Looks up `name_expr`, used at the byte `offset`, in the locals of its enclosing scopes.
    pub(super) fn look_up_local(&self, name_expr: Expr, offset: u32) -> LocalLookup {
        let mut is_in_closure = false;
        for index in self.builder.iter_enclosing_scopes(name_expr.left) {
            let locals = self.builder.iter_locals(index, name_expr.right).take(MAX_SEARCHED_LOCALS);
            let visible_locals = locals.filter(|local| {
                local.binding.space.overlaps(name_expr.space)
                    && self.is_visible_at(local, offset, is_in_closure)
            });
            if let Some(lookup) =
                self.find_reaching_definitions(visible_locals, offset, is_in_closure)
            {
                return lookup;
            }

            let scope = self.builder.get_scope(index);
            if scope.kind == ScopeKind::Module {
                break;
            }
            is_in_closure |= scope.is_function_body;
        }
        LocalLookup::Free(self.find_lookup_scope(name_expr.left))
    }

    /// Returns `true` if a use at `offset` can see `local`. `is_in_closure` is `true` if the use is
    /// in a function that is nested in the scope of `local`.
    fn is_visible_at(&self, local: &LocalBinding, offset: u32, is_in_closure: bool) -> bool {
        match local.extent {
            LocalExtent::Scope => self.hoists_locals || local.start_offset <= offset,
            LocalExtent::ClassBody => !is_in_closure && local.start_offset <= offset,
            LocalExtent::Branch => (local.start_offset..local.dominance_end).contains(&offset),
        }
    }

    /// Selects the `locals` that reach a use at `offset`, or returns `None` if `locals` is empty.
    /// All `locals` must share one name and scope, and be in reverse source order.
    fn find_reaching_definitions<'l>(
        &self,
        locals: impl Iterator<Item = &'l LocalBinding> + Clone,
        offset: u32,
        is_in_closure: bool,
    ) -> Option<LocalLookup> {
        let latest = locals.clone().next()?;
        // A closure may run after any assignment, and in a loop a later assignment may precede the
        // use.
        let is_flow_sensitive = !(self.hoists_locals && is_in_closure)
            && locals.clone().any(|local| local.start_offset <= offset);
        let reaching =
            locals.clone().filter(|local| !is_flow_sensitive || local.start_offset <= offset);

        let mut assigned_values = [UNKNOWN; MAX_REACHING_DEFINITIONS];
        let mut symbol = NO_SYMBOL;
        for (value, local) in assigned_values.iter_mut().zip(reaching) {
            if matches!(
                local.binding.role,
                BindingRole::Definition | BindingRole::Alias | BindingRole::TypeParameter
            ) {
                return Some(LocalLookup::Definition(local.binding));
            }
            *value = local.binding.value;
            symbol = symbol.max(local.binding.symbol);

            let can_dominate = is_flow_sensitive || local.extent == LocalExtent::Branch;
            if can_dominate && offset < local.dominance_end {
                break;
            }
        }

        let mut declared_type = UNKNOWN;
        if self.hoists_locals {
            symbol = symbol.max(latest.binding.symbol);
            if let Some(declaration) =
                locals.clone().find(|local| local.binding.role == BindingRole::Declared)
            {
                declared_type = declaration.binding.value;
            }
        }
        Some(LocalLookup::Variable { assigned_values, declared_type, symbol })
    }
}
