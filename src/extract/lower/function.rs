//! Lowers functions, methods and enum variants.

use super::attribute::ItemAttributes;
use super::{CodeMatch, CodePatternKind, ExprContext, FunctionScopes, Lowerer};
use crate::extract::ir::{
    Binding, BindingRole, EMPTY_NAME, ExprId, ExprOp, FILE_SCOPE, NO_SYMBOL, RECEIVER_INDEX,
    ReferenceKind, ScopeKind, UNKNOWN,
};
use crate::extract::ir_builder::ScopeIndex;
use crate::extract::query_matcher::Capture;
use crate::extract::syntax_tree::NodeId;

impl Lowerer<'_> {
    /// Lowers the function or variant `node` and returns its expression.
    pub(super) fn lower_function(
        &mut self,
        node: NodeId,
        code_match: &CodeMatch,
        context: ExprContext,
        attributes: ItemAttributes,
    ) -> ExprId {
        let is_nested = self.state.function.is_some();
        if code_match.has_capture(Capture::Global) && (self.rules.hoists_locals || !is_nested) {
            // A nested definition exists only after its parent runs, so top-level definitions take
            // precedence.
            self.state.scope = FILE_SCOPE;
            self.state.is_fallback = is_nested;
        } else if code_match.has_capture(Capture::Declaration)
            && is_nested
            && self.rules.has_headers()
        {
            self.lower_direct_initialization(code_match);
            return UNKNOWN;
        }

        let lexical_scope = self.state.scope;
        let extension = self.enter_method_extension(node, code_match);
        let owner = self.state.scope;
        let is_getter = attributes.is_getter || code_match.has_capture(Capture::Getter);
        let role = if is_getter { BindingRole::Getter } else { BindingRole::Definition };
        let function_expr = self.enter_definition(node, code_match, ScopeKind::Function, role);
        let function = self.state.scope;

        // An extension has already declared the type parameters.
        match extension {
            Some(extension) if code_match.has_capture(Capture::Static) => {
                self.define_unbound_method(lexical_scope, extension, function_expr);
            }
            Some(_) => {}
            None => self.lower_type_parameters(code_match),
        }
        self.link_prototype(node, code_match, function);

        if code_match.kind == CodePatternKind::Variant {
            self.lower_variant_fields(node, code_match, owner);
        } else {
            let context = self.infer_receiver(code_match, owner, context);
            self.lower_signature_and_body(node, code_match, context);
        }
        function_expr
    }

    /// Lowers the local variable `Lock lock(mutex);`, which the grammar parses as a prototype.
    fn lower_direct_initialization(&mut self, code_match: &CodeMatch) {
        let declared_type = self.lower_annotation(code_match.get_capture(Capture::Type));
        if let Some(name) = code_match.get_capture(Capture::Path) {
            self.declare_variables(name, declared_type);
        }
        if let Some(arguments) = code_match.get_capture(Capture::Parameters) {
            self.mark_node_lowered(arguments);
        }
    }

    /// Enters an extension scope if the function `node` names its owner type in `@container` or
    /// `@path`.
    fn enter_method_extension(
        &mut self,
        node: NodeId,
        code_match: &CodeMatch,
    ) -> Option<ScopeIndex> {
        let qualifier = self.tree.collect_qualifier_segments(code_match.get_capture(Capture::Path));
        let container = code_match.get_capture(Capture::Container);
        if qualifier.is_empty() && container.is_none() {
            return None;
        }
        let extension = self.enter_extension(node, code_match, |lowerer| {
            if container.is_some() {
                return lowerer.lower_annotation(container);
            }
            let extended_type = lowerer.lower_type_path(&qualifier);
            lowerer.builder.add_unary_expr(ExprOp::Instance, extended_type)
        });

        // A static extension method gets its receiver only as a parameter.
        if code_match.has_capture(Capture::Static) {
            self.builder.get_scope_mut(extension).has_implicit_receiver = false;
        } else {
            self.enter_type_body(extension);
        }
        if let Some(receiver) = code_match.get_capture(Capture::Object) {
            let name = self.consume_name(receiver);
            let value = self.builder.add_unary_expr(ExprOp::This, extension);
            self.define_local(extension, Binding::new(BindingRole::Declared, name, value));
        }
        Some(extension)
    }

    /// Defines the method of `extension` additionally in `scope`, as a function whose first
    /// argument is the receiver.
    fn define_unbound_method(
        &mut self,
        scope: ScopeIndex,
        extension: ScopeIndex,
        function_expr: ExprId,
    ) {
        if let Some(&binding) = self.builder.get_scope(extension).bindings.last() {
            let value = self.builder.add_unary_expr(ExprOp::Unbound, function_expr);
            self.define_binding(scope, Binding { value, ..binding }, 0);
        }
    }

    /// Marks a `function` without a body as a prototype. Otherwise records a reference to its
    /// prototypes.
    fn link_prototype(&mut self, node: NodeId, code_match: &CodeMatch, function: ScopeIndex) {
        let is_structural = self.rules.has_structural_interfaces;
        if !code_match.has_capture(Capture::Declaration) {
            if code_match.has_capture(Capture::Body) && (is_structural || self.rules.has_headers())
            {
                self.record_scope_reference(function, node, ReferenceKind::Definition);
            }
            return;
        }
        self.builder.add_scope_property(function, BindingRole::Declaration, UNKNOWN);

        // Implementations find the methods of structural interfaces through the global name table.
        let owner = self.builder.get_scope(function).parent;
        if is_structural
            && self.builder.get_scope(owner).kind == ScopeKind::Class
            && let Some(name_node) = code_match.get_capture(Capture::Name)
        {
            let name = self.consume_name(name_node);
            let value = self.builder.add_unary_expr(ExprOp::Scope, function);
            self.builder.add_scope_property(owner, BindingRole::Dependency, value);
            self.add_global_binding(Binding::new(BindingRole::Declaration, name, value));
        }
    }

    /// Lowers the fields of the variant `node`, which belongs to the enum `owner`.
    fn lower_variant_fields(&mut self, node: NodeId, code_match: &CodeMatch, owner: ScopeIndex) {
        let variant = self.state.scope;
        let instance = self.builder.add_unary_expr(ExprOp::SelfInstance, owner);
        self.builder.add_scope_property(variant, BindingRole::Result, instance);
        self.lower_tuple_fields(variant, code_match);

        // Named fields must become members, but names in a function scope become locals.
        self.builder.get_scope_mut(variant).kind = ScopeKind::Class;
        self.lower_remaining_nodes(node);
        self.builder.get_scope_mut(variant).kind = ScopeKind::Function;
    }

    /// Infers the receiver of the current function, which is defined in `owner`, and updates the
    /// lowering state. Returns `context` with the function's receiver and expected type.
    fn infer_receiver(
        &mut self,
        code_match: &CodeMatch,
        owner: ScopeIndex,
        mut context: ExprContext,
    ) -> ExprContext {
        let owner_kind = self.builder.get_scope(owner).kind;
        if owner_kind == ScopeKind::Object
            && let Some(name_node) = code_match.get_capture(Capture::Name)
        {
            let name = self.consume_name(name_node);
            context.expected_type =
                self.builder.add_expr(ExprOp::Member, context.expected_type, name);
            context.receiver = Some(owner);
        }

        if code_match.has_capture(Capture::Constructor) {
            context.receiver = Some(self.state.scope);
            self.state.class = context.receiver;
        } else if code_match.has_capture(Capture::OwnReceiver) {
            if owner_kind == ScopeKind::Class {
                context.receiver = Some(owner);
            }
            self.state.class = context.receiver;
            self.state.has_static_receiver = self.is_defining_in_static_space();
        }
        context
    }

    /// Defines `this` in the current scope as `context.receiver` if set, and otherwise as the
    /// receiver parameter of the expected function type.
    pub(super) fn define_receiver(&mut self, context: ExprContext) {
        let Some(receiver_name) = &self.rules.receiver_name else { return };
        let mut value = match context.receiver {
            Some(scope) => self.builder.add_unary_expr(ExprOp::This, scope),
            None => self.builder.add_expr(ExprOp::Parameter, context.expected_type, RECEIVER_INDEX),
        };
        if self.state.has_static_receiver {
            value = self.builder.add_unary_expr(ExprOp::TypeOf, value);
        }
        let binding = Binding {
            space: self.get_variable_space(),
            ..Binding::new(BindingRole::Declared, self.builder.intern_name(receiver_name), value)
        };
        self.define_local(self.state.scope, binding);
    }

    /// Lowers the parameters, return type and body of the function `node`, whose scope is current.
    fn lower_signature_and_body(
        &mut self,
        node: NodeId,
        code_match: &CodeMatch,
        context: ExprContext,
    ) {
        let signature = self.state.scope;
        let start_offset = self.tree[node].start;
        let body = self.builder.add_scope(ScopeKind::Block, signature, NO_SYMBOL, start_offset);
        self.builder.get_scope_mut(body).is_function_body = true;
        let scopes = FunctionScopes { signature, body };

        self.state.branch_end = u32::MAX;
        if code_match.has_capture(Capture::OwnReceiver) {
            self.define_receiver(context);
        }
        self.lower_parameters(node, code_match, scopes, context.expected_type);
        let declared_type = self.lower_return_annotation(code_match, signature);
        let return_type = match declared_type {
            UNKNOWN => self.builder.add_expr(ExprOp::Call, context.expected_type, UNKNOWN),
            _ => declared_type,
        };

        self.state.scope = body;
        self.state.function = Some(scopes);
        self.state.return_type = return_type;
        for named_result in self.tree.iter_list_items(code_match.get_capture(Capture::NamedResults))
        {
            self.declare_variables(named_result, UNKNOWN);
        }
        let tail_context = ExprContext::with_expected_type(return_type);
        let tail_value =
            self.lower_value_in_context(code_match.get_capture(Capture::Value), tail_context);
        self.record_return_value(tail_value);
        self.lower_remaining_nodes(node);

        if declared_type != UNKNOWN {
            self.replace_inferred_results(signature);
        }
    }

    /// Lowers and returns the return type annotation of `function`. The type is stored with the
    /// role `Declared` until [`Self::replace_inferred_results`] runs.
    fn lower_return_annotation(&mut self, code_match: &CodeMatch, function: ScopeIndex) -> ExprId {
        let declared_type = self.lower_annotation(code_match.get_capture(Capture::Type));
        if declared_type == UNKNOWN {
            return UNKNOWN;
        }
        let result_type = match &self.rules.future_type {
            Some(future_type) if code_match.has_capture(Capture::Async) => {
                self.wrap_in_stub_type(future_type, declared_type)
            }
            _ => declared_type,
        };
        self.builder.add_scope_property(function, BindingRole::Declared, result_type);
        declared_type
    }

    /// Replaces the results inferred from the body of `function` with its declared return type.
    fn replace_inferred_results(&mut self, function: ScopeIndex) {
        let bindings = &mut self.builder.get_scope_mut(function).bindings;
        bindings.retain(|binding| binding.role != BindingRole::Result);
        if let Some(annotation) = bindings
            .iter_mut()
            .find(|binding| binding.name == EMPTY_NAME && binding.role == BindingRole::Declared)
        {
            annotation.role = BindingRole::Result;
        }
    }
}
