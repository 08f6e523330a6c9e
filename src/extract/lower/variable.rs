//! Lowers assignments and the declarations of variables, constants and properties.

use super::target::BindingSite;
use super::{CodeMatch, CodePatternKind, ExprContext, Lowerer, TargetPatternKind};
use crate::extract::ir::{
    Binding, BindingRole, DeclarationSpace, Expr, ExprId, ExprOp, NO_SYMBOL, NameId, ReferenceKind,
    UNKNOWN, Visibility,
};
use crate::extract::query_matcher::Capture;
use crate::extract::syntax_tree::NodeId;

impl Lowerer<'_> {
    /// Lowers a declaration with an initializer, or an assignment to existing variables.
    pub(super) fn lower_assignment(
        &mut self,
        node: NodeId,
        code_match: &CodeMatch,
        context: ExprContext,
    ) -> ExprId {
        let value_node = code_match.get_capture(Capture::Value);
        let Some(target) = code_match.get_capture(Capture::Pattern) else {
            self.lower_value(value_node);
            return UNKNOWN;
        };
        let declared_type = match self.lower_annotation(code_match.get_capture(Capture::Type)) {
            UNKNOWN => context.declared_type,
            annotation => annotation,
        };
        let assigned_value =
            self.lower_value_capture(code_match, ExprContext::with_expected_type(declared_type));
        self.record_mention(assigned_value);
        self.enter_block_if_scoped(node, code_match);

        let is_reassignment = code_match.kind == CodePatternKind::Assign;
        let (role, value) = if declared_type != UNKNOWN {
            (BindingRole::Declared, declared_type)
        } else if !is_reassignment && self.is_imported_value(assigned_value) {
            (BindingRole::Alias, assigned_value)
        } else {
            (BindingRole::Assigned, assigned_value)
        };
        let scope = match self.state.function {
            Some(function) if context.is_hoisted => function.body,
            _ => self.state.scope,
        };
        let value_end = value_node.map_or(0, |value_node| self.tree[value_node].end);
        let start_offset = value_end.max(self.tree[target].end);
        self.bind_target(target, value, BindingSite { role, scope, start_offset, is_reassignment });

        // The wrapper prevents the parent expression from recording a duplicate mention of the
        // value.
        self.builder.add_expr(ExprOp::Local, value, NO_SYMBOL)
    }

    /// Returns `true` if `value` is a module or a module's direct member, such as `require("a").b`.
    fn is_imported_value(&self, value: ExprId) -> bool {
        let mut expr = self.builder.get_expr(value);
        if expr.op == ExprOp::Member {
            expr = self.builder.get_expr(expr.left);
        }
        expr.op == ExprOp::Module
    }

    /// Lowers a declaration of several variables with one type, such as `int a, b = 1`.
    pub(super) fn lower_typed_declaration(&mut self, node: NodeId, code_match: &CodeMatch) {
        let tree = self.tree;
        let declared_type = self.lower_annotation(code_match.get_capture(Capture::Type));
        for item in self.collect_unlowered_operands(node, code_match, Capture::Items) {
            let item = tree.skip_transparent_nodes(item);
            let kind = self.syntax.target_query.classify_node(tree, item);
            if matches!(kind, Some(TargetPatternKind::Name | TargetPatternKind::Parameter)) {
                let site =
                    BindingSite::new(BindingRole::Declared, self.state.scope, tree[item].start);
                self.bind_target(item, declared_type, site);
            } else {
                let context = ExprContext { declared_type, ..ExprContext::default() };
                self.lower_value_in_context(Some(item), context);
            }
        }
    }

    /// Lowers the sibling names in `node`, each of which is followed by `: type` or `= value`.
    pub(super) fn lower_binding_list(&mut self, node: NodeId, code_match: &CodeMatch) {
        let tree = self.tree;
        self.enter_block_if_scoped(node, code_match);
        for name in tree.iter_field_members(node, code_match.get_capture(Capture::Names)) {
            let mut siblings = tree.iter_siblings(tree[name].subtree_end..tree[node].subtree_end);
            let type_or_value = match siblings.next() {
                Some(next) if tree.get_text(next) == "=" => siblings.next(),
                Some(next) if tree.get_text(next).starts_with(':') => Some(next),
                _ => None,
            };
            let Some(type_or_value) = type_or_value else { continue };

            let value = self.lower_value(Some(type_or_value));
            let start_offset = tree[type_or_value].end;
            let site = BindingSite::new(BindingRole::Assigned, self.state.scope, start_offset);
            self.bind_target(name, value, site);
        }
    }

    /// Lowers the declarations in `node` into the body scope of the enclosing function.
    pub(super) fn lower_hoisted_declarations(&mut self, node: NodeId) {
        let context = ExprContext { is_hoisted: true, ..ExprContext::default() };
        for declaration in self.tree.iter_operands(node) {
            self.lower_expr(declaration, context);
        }
    }

    /// Lowers a statement such as `global a`, after which assigning `a` declares no local.
    pub(super) fn lower_nonlocal_statement(&mut self, node: NodeId) {
        for name_node in self.tree.iter_operands(node) {
            let name = self.consume_name(name_node);
            if self.state.function.is_some() {
                self.nonlocal_names.insert((self.state.scope, name));
            }
        }
    }

    /// Lowers a constant, field or property, which is visible throughout its scope.
    pub(super) fn lower_variable(&mut self, code_match: &CodeMatch, context: ExprContext) {
        self.define_listed_properties(code_match.get_capture(Capture::Items));
        let Some(name_node) = code_match.get_capture(Capture::Name) else { return };
        let name = self.consume_name(name_node);
        let scope = self.state.scope;

        let declared_type = self.lower_annotation(code_match.get_capture(Capture::Type));
        let expected_type = match declared_type {
            UNKNOWN => self.record_field_initializer(
                context.expected_type,
                name_node,
                DeclarationSpace::Value,
            ),
            _ => declared_type,
        };
        let value_node = code_match.get_capture(Capture::Value);
        let assigned_value = if value_node == Some(name_node) {
            // In the shorthand `{ a }`, the name is also the value.
            self.lower_name_mention(name_node, DeclarationSpace::Value)
        } else {
            let context =
                ExprContext { receiver: Some(scope), expected_type, ..ExprContext::default() };
            self.lower_value_in_context(value_node, context)
        };

        let mut binding = self.build_property_binding(name, Some(name_node), assigned_value);
        if declared_type != UNKNOWN {
            binding.role = BindingRole::Declared;
            binding.value = declared_type;
        }
        if code_match.has_capture(Capture::TypeOnly) {
            binding.space = DeclarationSpace::Type;
        } else if code_match.has_capture(Capture::Field) || self.rules.has_separate_variable_space {
            binding.space = DeclarationSpace::Field;
        }
        if code_match.has_capture(Capture::Public) {
            binding.visibility = Visibility::Public;
        }
        self.define_binding(scope, binding, 0);
    }

    /// Records that `name_node`, a key of a literal, initializes a member of `instance` in `space`.
    /// Returns the expression of that member.
    pub(super) fn record_field_initializer(
        &mut self,
        instance: ExprId,
        name_node: NodeId,
        space: DeclarationSpace,
    ) -> ExprId {
        if instance == UNKNOWN {
            return UNKNOWN;
        }
        // The node is not marked as lowered, because a shorthand key is also the value.
        let name = self.builder.intern_name(self.tree.get_identifier(name_node));
        let member = Expr { space, ..Expr::new(ExprOp::Member, instance, name) };
        let member = self.builder.add_expr_at(member, self.tree[name_node].start);
        if !self.is_chained_call_parameter(instance) {
            self.record_reference(member, ReferenceKind::FieldInitializer);
        }
        member
    }

    /// Returns `true` if `expected_type` derives from a parameter of a call such as `a.b().c(…)`.
    /// The keys of such arguments are numerous, mostly in assertions, and rarely resolve.
    fn is_chained_call_parameter(&self, expected_type: ExprId) -> bool {
        let mut expr = self.builder.get_expr(expected_type);
        while matches!(expr.op, ExprOp::Member | ExprOp::Parameter | ExprOp::Partial) {
            expr = self.builder.get_expr(expr.left);
        }
        expr.op == ExprOp::Call
    }

    /// Defines a property with an unknown value for each name in `list`, as in Ruby's
    /// `attr_reader`.
    fn define_listed_properties(&mut self, list: Option<NodeId>) {
        let tree = self.tree;
        for item in tree.iter_list_items(list).filter(|&item| tree.is_leaf(item)) {
            let name = self.consume_name(item);
            let mut binding = self.build_property_binding(name, Some(item), UNKNOWN);
            if self.is_defining_in_static_space() {
                binding.space = DeclarationSpace::Static;
            }
            self.define_binding(self.state.scope, binding, 0);
        }
    }

    /// Builds the binding of the property `name` to `value`. The binding is an alias unless
    /// `name_node` defines a symbol.
    pub(super) fn build_property_binding(
        &self,
        name: NameId,
        name_node: Option<NodeId>,
        value: ExprId,
    ) -> Binding {
        let symbol = name_node.map_or(NO_SYMBOL, |node| self.get_defined_symbol(node));
        let role = if symbol == NO_SYMBOL { BindingRole::Alias } else { BindingRole::Assigned };
        Binding { symbol, ..Binding::new(role, name, value) }
    }

    /// Lowers `F.prototype.name = value` or `F.prototype = value` for a function `F` of this file.
    pub(super) fn lower_prototype_member(&mut self, code_match: &CodeMatch) {
        let Some(object) = code_match.get_capture(Capture::Object) else { return };
        let function_name = self.consume_name(object);
        self.lower_value(Some(object));

        let is_shadowed =
            self.builder.find_nearest_local(self.state.scope, function_name).is_some();
        let receiver =
            if is_shadowed { None } else { self.top_level_functions.get(&function_name).copied() };
        let context = ExprContext { receiver, ..ExprContext::default() };
        let value = self.lower_value_in_context(code_match.get_capture(Capture::Value), context);

        let Some(function) = receiver else { return };
        match code_match.get_capture(Capture::Name) {
            Some(name_node) => {
                let name = self.consume_name(name_node);
                let binding = self.build_property_binding(name, Some(name_node), value);
                self.builder.add_binding(function, binding);
            }
            None => self.builder.add_scope_property(function, BindingRole::Base, value),
        }
    }
}
