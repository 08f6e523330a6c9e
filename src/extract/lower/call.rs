//! Lowers calls of functions, constructors and macros.

use super::{CodeMatch, CodePatternKind, ExprContext, Lowerer, MAX_INFERRED_ITEMS};
use crate::extract::ir::{
    DeclarationSpace, EMPTY_NAME, ExprId, ExprOp, NO_SYMBOL, ReferenceKind,
    TRAILING_ARGUMENT_LABEL, UNKNOWN,
};
use crate::extract::query_matcher::Capture;
use crate::extract::syntax_tree::NodeId;

/// The maximum number of arguments that are recorded for overload resolution.
const MAX_OVERLOAD_ARGUMENTS: usize = 64;

impl Lowerer<'_> {
    /// Lowers the call or `new` expression `node` and returns its result.
    pub(super) fn lower_call(&mut self, node: NodeId, code_match: &CodeMatch) -> ExprId {
        let mut callee = self.lower_callee(code_match);
        let reference_index = self.record_call(callee);
        if code_match.has_capture(Capture::Generics) {
            let type_arguments = self.lower_item_list(node, code_match, Capture::Generics);
            callee = self.builder.add_expr(ExprOp::Apply, callee, type_arguments);
        }

        let arguments = self.lower_arguments(code_match, callee);
        if self.rules.has_overloads
            && let Some(index) = reference_index
        {
            let type_argument_count = self.count_type_arguments(callee);
            let reference = &mut self.builder.references[index];
            reference.arguments = arguments;
            reference.type_argument_count = type_argument_count as u8;
        }

        if let Some(initializers) = code_match.get_capture(Capture::Items) {
            self.record_literal_keys(callee, initializers);
        }

        let op = if code_match.kind == CodePatternKind::New { ExprOp::New } else { ExprOp::Call };
        let result = self.builder.add_expr(op, callee, arguments);
        if let Some(target) = code_match.get_capture(Capture::Pattern) {
            self.declare_variables(target, result);
        }
        result
    }

    /// Records the `@label` of each item of `initializers` as a field of the struct or variant
    /// `literal_type`.
    fn record_literal_keys(&mut self, literal_type: ExprId, initializers: NodeId) {
        let tree = self.tree;
        let instance = self.builder.add_expr(ExprOp::Destructure, UNKNOWN, literal_type);
        for item in tree.iter_operands(initializers) {
            if let Some(item_match) = self.syntax.code_query.match_node(tree, item)
                && let Some(key) = item_match.get_capture(Capture::Label)
            {
                self.record_field_initializer(instance, key, DeclarationSpace::Any);
            }
        }
    }

    /// Lowers the function or type that `code_match` calls.
    fn lower_callee(&mut self, code_match: &CodeMatch) -> ExprId {
        let is_type = code_match.kind == CodePatternKind::New && self.rules.has_global_names();
        let context = ExprContext { is_callee: true, is_type, ..ExprContext::default() };
        if let Some(callee) = code_match.get_capture(Capture::Callee) {
            self.lower_expr(callee, context)
        } else if let Some(name_node) = code_match.get_capture(Capture::Name) {
            if code_match.has_capture(Capture::Object) || code_match.has_capture(Capture::Path) {
                self.lower_member(code_match, context)
            } else {
                self.lower_name(name_node, DeclarationSpace::Value)
            }
        } else if let Some(constructor) = code_match.get_capture(Capture::Constructor) {
            self.lower_self_or_super(constructor, code_match)
        } else {
            self.lower_annotation(code_match.get_capture(Capture::Type))
        }
    }

    /// Records a call of `callee` without its type arguments, and returns the index of the
    /// reference. Returns `None` if `callee` names no definition.
    fn record_call(&mut self, mut callee: ExprId) -> Option<usize> {
        let mut expr = self.builder.get_expr(callee);
        while expr.op == ExprOp::Apply && expr.space == DeclarationSpace::Type {
            callee = expr.left;
            expr = self.builder.get_expr(callee);
        }
        if !matches!(expr.op, ExprOp::Name | ExprOp::Member | ExprOp::Super | ExprOp::TypeOf) {
            return None;
        }
        self.record_reference(callee, ReferenceKind::Call);
        Some(self.builder.references.len() - 1)
    }

    /// Returns the number of explicit type arguments of `callee`.
    fn count_type_arguments(&self, callee: ExprId) -> usize {
        let expr = self.builder.get_expr(callee);
        if expr.op == ExprOp::Apply { self.builder.count_list_items(expr.right) } else { 0 }
    }

    /// Lowers the arguments of a call of `callee` to a list.
    fn lower_arguments(&mut self, code_match: &CodeMatch, callee: ExprId) -> ExprId {
        let tree = self.tree;
        let trailing_argument = code_match.get_capture(Capture::TrailingArgument);
        let arguments = tree
            .iter_list_items(code_match.get_capture(Capture::Arguments))
            .take(self.get_argument_limit())
            .chain(trailing_argument);

        let mut list = UNKNOWN;
        for (index, argument) in (0..).zip(arguments) {
            // A single token cannot contain a callback, so it needs no expected type.
            let mut expected_type = UNKNOWN;
            if !tree.is_leaf(argument) {
                let partial = self.builder.add_expr(ExprOp::Partial, callee, list);
                expected_type = self.builder.add_expr(ExprOp::Parameter, partial, index);
            }

            let context = ExprContext::with_expected_type(expected_type);
            let mut value = self.lower_value_in_context(Some(argument), context);
            if trailing_argument == Some(argument) {
                let label = self.builder.intern_name(TRAILING_ARGUMENT_LABEL);
                value = self.builder.add_expr(ExprOp::Labelled, value, label);
            }
            list = self.builder.add_expr(ExprOp::List, list, value);
        }
        list
    }

    /// Returns the maximum number of arguments that are recorded for one call.
    pub(super) fn get_argument_limit(&self) -> usize {
        if self.rules.has_overloads { MAX_OVERLOAD_ARGUMENTS } else { MAX_INFERRED_ITEMS }
    }

    /// Lowers the argument `code_match`, which may have a `@label`.
    pub(super) fn lower_labelled_argument(
        &mut self,
        code_match: &CodeMatch,
        context: ExprContext,
    ) -> ExprId {
        let value = self.lower_value_in_context(code_match.get_capture(Capture::Value), context);
        let label = match code_match.get_capture(Capture::Label) {
            Some(label_node) => self.consume_name(label_node),
            None => EMPTY_NAME,
        };
        self.builder.add_expr(ExprOp::Labelled, value, label)
    }

    /// Lowers a name or member access that is an implicit call, such as a Ruby method reference.
    pub(super) fn lower_implicit_call(&mut self, code_match: &CodeMatch) -> ExprId {
        let context = ExprContext::default();
        let callee = match code_match.get_capture(Capture::Name) {
            Some(name_node) if !code_match.has_capture(Capture::Object) => {
                self.lower_name(name_node, self.select_declaration_space(context))
            }
            _ => self.lower_member(code_match, context),
        };
        self.record_reference(callee, ReferenceKind::Call);
        self.builder.add_expr(ExprOp::Local, callee, NO_SYMBOL)
    }

    /// Lowers the macro call `code_match` and returns its `@value` expression, if captured.
    pub(super) fn lower_macro_call(&mut self, code_match: &CodeMatch) -> ExprId {
        let Some(callee_node) = code_match.get_capture(Capture::Callee) else { return UNKNOWN };
        let callee = self.lower_expr(callee_node, ExprContext::with_space(DeclarationSpace::Macro));
        self.record_reference(callee, ReferenceKind::Call);

        if self.state.function.is_none() {
            self.state.enclosing_macros =
                self.builder.add_expr(ExprOp::List, self.state.enclosing_macros, callee);
        }
        if code_match.has_capture(Capture::InlineBlocks) {
            self.state.inline_block_scope = Some(self.state.scope);
        }
        self.lower_value_capture(code_match, ExprContext::default())
    }
}
