//! Lowers blocks, branches, type narrowing and `return`.

use super::{CodeMatch, CodePatternKind, ExprContext, Lowerer, LoweringState, MAX_INFERRED_ITEMS};
use crate::extract::ir::{Binding, BindingRole, ExprId, ExprOp, NO_SYMBOL, ScopeKind, UNKNOWN};
use crate::extract::ir_builder::{LocalBinding, LocalExtent};
use crate::extract::query_matcher::Capture;
use crate::extract::syntax_tree::NodeId;

impl Lowerer<'_> {
    /// Lowers the block or match arm `node`, whose scope ends with its `@value`. The
    /// `@alternative`, such as an `else` branch, is outside that scope. Returns the union of
    /// `@value` and `@alternative`.
    pub(super) fn lower_block(
        &mut self,
        node: NodeId,
        code_match: &CodeMatch,
        context: ExprContext,
    ) -> ExprId {
        let mut alternative_state = self.state;
        if self.state.inline_block_scope != Some(self.state.scope) {
            self.enter_scope(ScopeKind::Block, node, NO_SYMBOL);
        }
        self.state.type_switch_variable = code_match.get_capture(Capture::Alias);

        // An arm receives the scrutinee in place of an expected type.
        let (scrutinee, expected_type) = match code_match.kind {
            CodePatternKind::Arm => (context.expected_type, UNKNOWN),
            _ => (UNKNOWN, context.expected_type),
        };
        if let Some(pattern) = code_match.get_capture(Capture::Pattern) {
            self.declare_variables(pattern, scrutinee);
        }

        let value_node = code_match.get_capture(Capture::Value);
        let alternative_node = code_match.get_capture(Capture::Alternative);
        for result_node in [value_node, alternative_node].into_iter().flatten() {
            self.mark_node_lowered(result_node);
        }
        self.lower_remaining_nodes(node);

        // A build condition excludes one of the two branches from the default build.
        if self.is_excluded_from_build(code_match) {
            self.state.is_fallback = true;
        } else if code_match.has_capture(Capture::Condition) {
            alternative_state.is_fallback = true;
        }

        let context = ExprContext::with_expected_type(expected_type);
        let value = self.lower_value_in_context(value_node, context);
        let alternative = self.with_state(alternative_state, |lowerer| {
            lowerer.lower_value_in_context(alternative_node, context)
        });
        self.builder.add_union(value, alternative)
    }

    /// Lowers the `match` expression `node` to the union of its arms.
    pub(super) fn lower_match_expression(
        &mut self,
        node: NodeId,
        code_match: &CodeMatch,
    ) -> ExprId {
        let scrutinee = self.lower_value(code_match.get_capture(Capture::Value));
        let arms = self.collect_unlowered_operands(node, code_match, Capture::Body);
        self.lower_alternatives(arms, scrutinee)
    }

    /// Enters the conditional block `node`, whose assignments dominate only the code inside the
    /// block.
    pub(super) fn lower_branch(&mut self, node: NodeId, code_match: &CodeMatch) {
        self.state.branch_end = self.tree[node].end;
        if let Some(body) = code_match.get_capture(Capture::TypeOnly) {
            let state = LoweringState { is_type_only: true, ..self.state };
            self.with_state(state, |lowerer| lowerer.lower_value(Some(body)));
        }
    }

    /// Narrows `@name` to `@type` inside `@body` or, if `@body` is absent, until the end of the
    /// branch.
    pub(super) fn lower_narrowing(&mut self, node: NodeId, code_match: &CodeMatch) {
        let tree = self.tree;
        self.enter_block_if_scoped(node, code_match);
        let Some(name_node) =
            code_match.get_capture(Capture::Name).or(self.state.type_switch_variable)
        else {
            return;
        };
        self.lower_name_mention(name_node, self.select_declaration_space(ExprContext::default()));

        let narrowed_type = self.lower_value(code_match.get_capture(Capture::Type));
        let value = self.builder.add_unary_expr(ExprOp::Instance, narrowed_type);
        let binding = Binding {
            space: self.get_variable_space(),
            ..Binding::new(BindingRole::Assigned, self.consume_name(name_node), value)
        };
        let dominance_end = match code_match.get_capture(Capture::Body) {
            Some(body) => tree[body].end,
            None => self.state.branch_end,
        };
        let local = LocalBinding {
            binding,
            extent: LocalExtent::Branch,
            start_offset: tree[name_node].end.max(tree[node].start),
            dominance_end,
        };
        self.builder.add_local(self.state.scope, local);
    }

    /// Lowers a `return` statement.
    pub(super) fn lower_return(&mut self, code_match: &CodeMatch) {
        let context = ExprContext::with_expected_type(self.state.return_type);
        let value = self.lower_value_in_context(code_match.get_capture(Capture::Value), context);
        self.record_return_value(value);
    }

    /// Adds `value` to the inferred return values of the enclosing function. Ignores an unknown
    /// `value`.
    pub(super) fn record_return_value(&mut self, value: ExprId) {
        let Some(function) = self.state.function else { return };
        if value == UNKNOWN {
            return;
        }
        let bindings = &self.builder.get_scope(function.signature).bindings;
        let result_count =
            bindings.iter().filter(|binding| binding.role == BindingRole::Result).count();
        if result_count < MAX_INFERRED_ITEMS {
            self.builder.add_scope_property(function.signature, BindingRole::Result, value);
        }
    }
}
