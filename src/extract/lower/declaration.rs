//! Adds bindings to scopes, and lowers the definitions of modules and macros.

use super::attribute::ItemAttributes;
use super::{CodeMatch, CodePatternKind, Lowerer};
use crate::extract::ir::{
    Binding, BindingRole, DeclarationSpace, ExprId, ExprOp, FILE_SCOPE, NO_SYMBOL, NameId,
    ReferenceKind, ScopeKind, UNKNOWN, Visibility, get_module_stem,
};
use crate::extract::ir_builder::{LocalBinding, LocalExtent, ScopeIndex};
use crate::extract::query_matcher::Capture;
use crate::extract::syntax_tree::NodeId;

impl Lowerer<'_> {
    /// Adds `binding` to `scope`. A local binding takes effect at the byte offset `start_offset`.
    pub(super) fn define_binding(
        &mut self,
        scope: ScopeIndex,
        mut binding: Binding,
        start_offset: u32,
    ) {
        if self.nonlocal_names.contains(&(scope, binding.name)) {
            return;
        }
        binding.is_fallback = self.state.is_fallback;
        binding.enclosing_macros = self.state.enclosing_macros;
        if binding.visibility == Visibility::Private
            && self.is_implicitly_public(scope, binding.name)
        {
            binding.visibility = Visibility::Public;
        }

        let local = LocalBinding {
            binding,
            extent: LocalExtent::Scope,
            start_offset,
            dominance_end: self.state.branch_end,
        };
        match self.builder.get_scope(scope).kind {
            ScopeKind::Block | ScopeKind::Function => self.builder.add_local(scope, local),
            ScopeKind::Class if self.rules.class_body_sees_members => {
                let instance = self.builder.add_unary_expr(ExprOp::SelfInstance, scope);
                let value = self.builder.add_expr(ExprOp::Member, instance, binding.name);
                let alias = Binding { role: BindingRole::Alias, value, ..binding };
                let extent = LocalExtent::ClassBody;
                self.builder.add_local(scope, LocalBinding { binding: alias, extent, ..local });
                self.builder.add_binding(scope, binding);
            }
            _ => self.builder.add_binding(scope, binding),
        }
    }

    /// Returns `true` if a definition of `name` in `scope` is public without a modifier.
    fn is_implicitly_public(&self, scope: ScopeIndex, name: NameId) -> bool {
        if self.rules.has_global_names() {
            return !self.state.is_private;
        }
        self.state.export_scope == Some(scope)
            || (self.syntax.descriptor.public_by_default
                && !self.builder.get_name(name).starts_with('_'))
    }

    /// Adds `binding` as a local that is visible throughout `scope`, regardless of the scope's
    /// kind.
    pub(super) fn define_local(&mut self, scope: ScopeIndex, binding: Binding) {
        let local = LocalBinding {
            binding,
            extent: LocalExtent::Scope,
            start_offset: 0,
            dominance_end: u32::MAX,
        };
        self.builder.add_local(scope, local);
    }

    /// Enters a scope of `kind` for the definition `node`, and binds its name in the enclosing
    /// scope. Returns the expression of the new scope.
    pub(super) fn enter_definition(
        &mut self,
        node: NodeId,
        code_match: &CodeMatch,
        kind: ScopeKind,
        role: BindingRole,
    ) -> ExprId {
        let outer_scope = self.state.scope;
        let path = code_match.get_capture(Capture::Path);
        let name_node = self.tree.find_last_segment(path).or(code_match.get_capture(Capture::Name));
        if let Some(full_name) = path.or(name_node) {
            self.mark_node_lowered(full_name);
        }

        let name_symbol = name_node.map_or(NO_SYMBOL, |name| self.get_defined_symbol(name));
        let symbol = name_symbol.max(self.get_defined_symbol(node));
        let scope = self.enter_scope(kind, node, symbol);
        let value = self.builder.add_unary_expr(ExprOp::Scope, scope);
        let name = match (code_match.properties.name, name_node) {
            (Some(name), _) => self.builder.intern_name(name),
            (None, Some(name_node)) => self.consume_name(name_node),
            (None, None) => return value,
        };

        let binding = Binding {
            symbol,
            space: self.select_definition_space(code_match),
            visibility: select_visibility(code_match.has_capture(Capture::Public)),
            ..Binding::new(role, name, value)
        };
        if code_match.has_capture(Capture::Scoped) {
            self.define_local(scope, binding);
        } else {
            let is_executed_in_order =
                self.rules.hoists_locals || code_match.has_capture(Capture::Global);
            let start_offset = if is_executed_in_order { self.tree[node].end } else { 0 };
            self.define_binding(outer_scope, binding, start_offset);
        }
        if outer_scope == FILE_SCOPE && kind == ScopeKind::Function {
            self.top_level_functions.insert(name, scope);
        }
        value
    }

    /// Returns the declaration space of the definition that `code_match` matched.
    fn select_definition_space(&self, code_match: &CodeMatch) -> DeclarationSpace {
        match code_match.kind {
            CodePatternKind::Function if self.is_defining_in_static_space() => {
                DeclarationSpace::Static
            }
            CodePatternKind::Function => DeclarationSpace::Value,
            CodePatternKind::Variant if self.rules.has_separate_variable_space => {
                DeclarationSpace::Field
            }
            CodePatternKind::Macro => DeclarationSpace::Macro,
            _ if code_match.has_capture(Capture::TypeOnly) => DeclarationSpace::Type,
            _ => DeclarationSpace::ValueAndType,
        }
    }

    /// Lowers an inline module, or the declaration of a module in a separate file.
    pub(super) fn lower_module(
        &mut self,
        node: NodeId,
        code_match: &CodeMatch,
        attributes: ItemAttributes,
    ) {
        if let Some(body) = code_match.get_capture(Capture::Body) {
            self.enter_definition(node, code_match, ScopeKind::Module, BindingRole::Definition);
            // The body is not lowered as a block, because its definitions are members rather than
            // locals.
            self.mark_node_lowered(body);
            self.lower_remaining_nodes(body);
            return;
        }

        let Some(name_node) = code_match.get_capture(Capture::Name) else { return };
        let scope = self.state.scope;
        let specifier = attributes.module_path.unwrap_or(name_node);
        let module = self.add_named_expr(ExprOp::Module, DeclarationSpace::Type, scope, specifier);
        self.builder.exprs[module as usize].offset = self.tree[name_node].start;
        self.record_reference(module, ReferenceKind::ModuleDeclaration);

        let alias = Binding {
            space: DeclarationSpace::Type,
            visibility: select_visibility(code_match.has_capture(Capture::Public)),
            ..Binding::new(BindingRole::Alias, self.consume_name(name_node), module)
        };
        self.define_binding(scope, alias, 0);

        let stem = self.builder.intern_name(get_module_stem(self.tree.get_identifier(specifier)));
        self.add_global_binding(Binding {
            visibility: select_visibility(attributes.is_public),
            ..Binding::new(BindingRole::ChildModule, stem, module)
        });
    }

    /// Lowers the macro definition `node`. A module-level macro is also added to the global name
    /// table.
    pub(super) fn lower_macro_definition(
        &mut self,
        node: NodeId,
        code_match: &CodeMatch,
        attributes: ItemAttributes,
    ) {
        let outer_scope = self.state.scope;
        self.enter_definition(node, code_match, ScopeKind::Function, BindingRole::Definition);
        if self.is_excluded_from_build(code_match) {
            let scope = self.state.scope;
            self.builder.add_scope_property(scope, BindingRole::ConditionalMacro, UNKNOWN);
        }

        let outer_scope = self.builder.get_scope(outer_scope);
        if outer_scope.kind == ScopeKind::Module
            && let Some(&binding) = outer_scope.bindings.last()
        {
            let visibility = select_visibility(attributes.is_public);
            self.add_global_binding(Binding { visibility, ..binding });
        }
    }
}

fn select_visibility(is_public: bool) -> Visibility {
    if is_public { Visibility::Public } else { Visibility::Private }
}
