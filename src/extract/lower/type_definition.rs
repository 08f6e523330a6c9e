//! Lowers classes, type aliases, object literals and extensions.

use super::{CodeMatch, CodePatternKind, ExprContext, Lowerer, LoweringState};
use crate::extract::ir::{
    BLANKET_EXTENSION_NAME, Binding, BindingRole, ExprId, ExprOp, NO_SYMBOL, NameId, ReferenceKind,
    ScopeKind, UNKNOWN,
};
use crate::extract::ir_builder::ScopeIndex;
use crate::extract::query_matcher::Capture;
use crate::extract::syntax_tree::{NO_FIELD, NodeId};

impl Lowerer<'_> {
    /// Lowers the class or type alias `node` and returns its expression.
    pub(super) fn lower_type_definition(&mut self, node: NodeId, code_match: &CodeMatch) -> ExprId {
        let is_alias = code_match.kind == CodePatternKind::Alias;
        let kind = if is_alias { ScopeKind::Alias } else { ScopeKind::Class };
        self.lower_value(code_match.get_capture(Capture::BaseArguments));
        self.enter_qualifier_namespace(node, code_match);

        let type_expr = self.enter_definition(node, code_match, kind, BindingRole::Definition);
        let scope = self.state.scope;
        self.builder.get_scope_mut(scope).has_implicit_receiver =
            self.rules.has_implicit_receiver && !is_alias;
        self.lower_type_parameters(code_match);
        if is_alias {
            let aliased_type = self.lower_annotation(code_match.get_capture(Capture::Type));
            self.builder.add_scope_property(scope, BindingRole::Result, aliased_type);
            return type_expr;
        }

        self.lower_class_body(node, code_match);
        if code_match.has_capture(Capture::Value) {
            return self.builder.add_unary_expr(ExprOp::Instance, type_expr);
        }
        type_expr
    }

    /// Lowers the bases and members of the class `node`, whose scope is current.
    fn lower_class_body(&mut self, node: NodeId, code_match: &CodeMatch) {
        let class = self.state.scope;
        if code_match.has_capture(Capture::Partial) {
            self.export_partial_class(class, code_match);
        }
        self.state.has_static_receiver = self.rules.has_separate_static_space;
        self.state.defines_static_members = false;
        self.enter_type_body(class);
        self.lower_tuple_fields(class, code_match);

        let bases = self.tree.iter_list_items(code_match.get_capture(Capture::Bases));
        self.add_supertypes(bases.chain(code_match.get_capture(Capture::Type)), BindingRole::Base);
        if code_match.has_capture(Capture::ExtendsParent) {
            let parent = self.builder.get_scope(class).parent;
            let base = self.builder.add_unary_expr(ExprOp::Scope, parent);
            self.builder.add_scope_property(class, BindingRole::Base, base);
        }

        if let Some(body) = code_match.get_capture(Capture::Body) {
            self.lower_remaining_nodes(body);
        }
        self.lower_remaining_nodes(node);
        self.record_inheritance(class, node);
    }

    /// Adds the fields of the tuple struct or variant `scope` as its constructor's parameters.
    pub(super) fn lower_tuple_fields(&mut self, scope: ScopeIndex, code_match: &CodeMatch) {
        let tree = self.tree;
        for item in tree.iter_list_items(code_match.get_capture(Capture::Parameters)) {
            // Attributes and visibility modifiers have no field id in the list node.
            if tree[item].field != NO_FIELD {
                let field_type = self.lower_annotation(Some(item));
                self.builder.add_scope_property(scope, BindingRole::Parameter, field_type);
            }
        }
    }

    /// Sets the class or extension `scope` as the receiver for subsequently lowered code.
    pub(super) fn enter_type_body(&mut self, scope: ScopeIndex) {
        self.state.class = Some(scope);
        self.define_receiver(ExprContext { receiver: Some(scope), ..ExprContext::default() });
    }

    /// Lowers a clause that adds bases or interfaces to the enclosing type.
    pub(super) fn lower_base_clause(&mut self, node: NodeId, code_match: &CodeMatch) {
        let scope = self.state.scope;
        let scope_kind = self.builder.get_scope(scope).kind;
        if !matches!(scope_kind, ScopeKind::Class | ScopeKind::Object | ScopeKind::Extension) {
            return;
        }
        let role = match code_match.kind {
            CodePatternKind::Base => BindingRole::Base,
            _ => BindingRole::Interface,
        };

        if code_match.has_capture(Capture::Callee) {
            let base = self.lower_generic_or_subscript(node, code_match, ExprContext::default());
            self.builder.add_scope_property(scope, role, base);
        } else if let Some(embedded_type) = code_match.get_capture(Capture::Type) {
            // An embedded type is both a base and a field with the type's name.
            self.add_supertypes([embedded_type], role);
            self.lower_variable(code_match, ExprContext::default());
        } else {
            let previous_count = self.builder.get_scope(scope).bindings.len();
            self.add_supertypes(
                self.collect_unlowered_operands(node, code_match, Capture::Bases),
                role,
            );
            // A mixin precedes the base class in the method resolution order.
            if code_match.has_capture(Capture::Mixin) {
                self.builder.get_scope_mut(scope).bindings.rotate_left(previous_count);
            }
        }
    }

    /// Lowers each of `type_nodes` and adds the resulting supertype to the current scope with
    /// `role`.
    fn add_supertypes(&mut self, type_nodes: impl IntoIterator<Item = NodeId>, role: BindingRole) {
        let is_type = self.rules.has_global_names();
        let context = ExprContext { is_type, ..ExprContext::default() };
        for type_node in type_nodes {
            let supertype = self.with_type_header(|lowerer| {
                lowerer.lower_value_in_context(Some(type_node), context)
            });
            // A structural interface lists its methods together with its bases.
            let is_method = self.rules.has_structural_interfaces
                && self.builder.get_expr(supertype).op == ExprOp::Scope;
            if supertype != UNKNOWN && !is_method {
                self.builder.add_scope_property(self.state.scope, role, supertype);
            }
        }
    }

    /// Calls `lower` in a scope where the current type's members are not visible. Member lookup
    /// depends on the type's header, so a name in the header cannot be a member.
    pub(super) fn with_type_header<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let type_scope = self.state.scope;
        if !self.builder.get_scope(type_scope).has_implicit_receiver {
            return lower(self);
        }
        let scope = self.builder.add_scope(ScopeKind::Block, type_scope, NO_SYMBOL, 0);
        self.builder.get_scope_mut(scope).is_type_header = true;
        self.with_state(LoweringState { scope, ..self.state }, lower)
    }

    /// Records an inheritance reference at `node` if `scope` has a supertype.
    fn record_inheritance(&mut self, scope: ScopeIndex, node: NodeId) {
        let bindings = &self.builder.get_scope(scope).bindings;
        if bindings.iter().any(|binding| binding.role.is_supertype()) {
            self.record_scope_reference(scope, node, ReferenceKind::Inheritance);
        }
    }

    /// Lowers the object literal or object type `node`.
    pub(super) fn lower_object(&mut self, node: NodeId, context: ExprContext) -> ExprId {
        let scope = self.enter_scope(ScopeKind::Object, node, NO_SYMBOL);
        let member_context = ExprContext::with_expected_type(context.expected_type);
        for member in self.tree.iter_operands(node) {
            self.lower_value_in_context(Some(member), member_context);
        }
        self.builder.add_unary_expr(ExprOp::Scope, scope)
    }

    /// Lowers the extension `node`, such as a Rust `impl` block.
    pub(super) fn lower_extension(&mut self, node: NodeId, code_match: &CodeMatch) {
        let scope = self.enter_extension(node, code_match, |lowerer| {
            lowerer.lower_annotation(code_match.get_capture(Capture::Type))
        });
        self.add_supertypes(code_match.get_capture(Capture::Bases), BindingRole::Interface);
        self.enter_type_body(scope);
        self.lower_remaining_nodes(node);
        self.record_inheritance(scope, node);
    }

    /// Lowers a block whose receiver is `@object`. With `@returns-receiver`, returns that object.
    pub(super) fn lower_receiver_block(&mut self, node: NodeId, code_match: &CodeMatch) -> ExprId {
        let receiver = self.lower_value(code_match.get_capture(Capture::Object));
        let scope = self.enter_scope(ScopeKind::Extension, node, NO_SYMBOL);
        self.builder.get_scope_mut(scope).has_implicit_receiver = true;

        // Without `Instance`, an unresolved name could be a namespace, in which any member lookup
        // succeeds.
        let instance = self.builder.add_unary_expr(ExprOp::Instance, receiver);
        self.builder.add_scope_property(scope, BindingRole::Result, instance);
        self.enter_type_body(scope);

        if code_match.has_capture(Capture::ReturnsReceiver) {
            return self.builder.add_expr(ExprOp::Local, receiver, NO_SYMBOL);
        }
        UNKNOWN
    }

    /// Enters an extension of the type that `lower_extended_type` returns, and adds the extension
    /// to the global name table.
    pub(super) fn enter_extension(
        &mut self,
        node: NodeId,
        code_match: &CodeMatch,
        lower_extended_type: impl FnOnce(&mut Self) -> ExprId,
    ) -> ScopeIndex {
        let scope = self.enter_scope(ScopeKind::Extension, node, NO_SYMBOL);
        self.builder.get_scope_mut(scope).has_implicit_receiver = self.rules.has_implicit_receiver;
        self.lower_type_parameters(code_match);
        let extended_type = self.with_type_header(lower_extended_type);
        self.builder.add_scope_property(scope, BindingRole::Result, extended_type);

        let Some(mut type_name) = self.find_type_name(extended_type) else { return scope };
        let is_type_parameter = self.builder.has_local(scope, type_name);
        if is_type_parameter {
            type_name = self.builder.intern_name(BLANKET_EXTENSION_NAME);
        }
        if self.rules.has_global_names() {
            let global_name = self.builder.get_name(type_name).to_owned();
            self.builder.get_scope_mut(scope).global_name = Some(global_name);
        } else {
            let value = self.builder.add_unary_expr(ExprOp::Scope, scope);
            self.add_global_binding(Binding::new(BindingRole::Extension, type_name, value));
        }
        scope
    }

    /// Returns the unqualified name of `type_expr`, which is `c` for `a::b::c<d>`.
    fn find_type_name(&self, mut type_expr: ExprId) -> Option<NameId> {
        loop {
            let expr = self.builder.get_expr(type_expr);
            match expr.op {
                ExprOp::Name | ExprOp::Member | ExprOp::Builtin => return Some(expr.right),
                ExprOp::Instance | ExprOp::Apply | ExprOp::Union => type_expr = expr.left,
                _ => return None,
            }
        }
    }
}
