//! Lowers names, member accesses and type expressions.

use super::{CodeMatch, CodePatternKind, ExprContext, Lowerer, LoweringState, MAX_INFERRED_ITEMS};
use crate::extract::ir::{DeclarationSpace, Expr, ExprId, ExprOp, UNKNOWN};
use crate::extract::query_matcher::Capture;
use crate::extract::syntax_tree::NodeId;

impl Lowerer<'_> {
    /// Adds an `op` expression that takes its right operand and source location from `name_node`.
    pub(super) fn add_named_expr(
        &mut self,
        op: ExprOp,
        space: DeclarationSpace,
        left: u32,
        name_node: NodeId,
    ) -> ExprId {
        let right = self.consume_name(name_node);
        self.builder.add_expr_at(Expr { op, space, left, right }, self.tree[name_node].start)
    }

    /// Lowers the identifier `node` to a lookup in `space`, starting in the current scope.
    pub(super) fn lower_name(&mut self, node: NodeId, space: DeclarationSpace) -> ExprId {
        self.add_named_expr(ExprOp::Name, space, self.state.scope, node)
    }

    /// Lowers the identifier `node` to a lookup in `space`, and records a mention reference.
    pub(super) fn lower_name_mention(&mut self, node: NodeId, space: DeclarationSpace) -> ExprId {
        let expr = self.lower_name(node, space);
        self.record_mention(expr);
        expr
    }

    /// Lowers `super`, or a reference to the enclosing class such as `Self`.
    pub(super) fn lower_self_or_super(&mut self, node: NodeId, code_match: &CodeMatch) -> ExprId {
        let Some(class) = self.state.class else { return UNKNOWN };
        let expr = if code_match.kind == CodePatternKind::Super {
            Expr::new(ExprOp::Super, class, 0)
        } else {
            Expr::new(ExprOp::TypeOf, self.builder.add_unary_expr(ExprOp::This, class), 0)
        };
        self.builder.add_expr_at(expr, self.tree[node].start)
    }

    /// Lowers an access to the member `@name` of an object, a path or a type.
    pub(super) fn lower_member(&mut self, code_match: &CodeMatch, context: ExprContext) -> ExprId {
        let mut owner = if let Some(object) = code_match.get_capture(Capture::Object) {
            self.lower_expr(object, ExprContext::default())
        } else if let Some(path) = code_match.get_capture(Capture::Path) {
            self.lower_expr(path, ExprContext::with_space(DeclarationSpace::Type))
        } else if code_match.has_capture(Capture::Chained) {
            self.state.chain_object
        } else {
            self.lower_annotation(code_match.get_capture(Capture::Type))
        };
        if let Some(member_names) = code_match.properties.unwrap {
            owner = self.unwrap_value(owner, member_names);
        }

        let Some(name_node) = code_match.get_capture(Capture::Name) else { return UNKNOWN };
        let space = match code_match.kind {
            CodePatternKind::TypeMember => DeclarationSpace::Type,
            CodePatternKind::Field if !context.is_callee => DeclarationSpace::Field,
            _ if self.state.has_static_receiver => context.space,
            _ => self.select_declaration_space(context),
        };
        self.add_named_expr(ExprOp::Member, space, owner, name_node)
    }

    /// Lowers `a?.b`, in grammars where the member access is not a parent of its object.
    pub(super) fn lower_optional_chain(
        &mut self,
        code_match: &CodeMatch,
        context: ExprContext,
    ) -> ExprId {
        self.state.chain_object = self.lower_value(code_match.get_capture(Capture::Object));
        self.lower_value_capture(code_match, context)
    }

    /// Lowers an access to a tuple element by index, such as `pair.0`.
    pub(super) fn lower_tuple_element(&mut self, code_match: &CodeMatch) -> ExprId {
        let tuple = self.lower_value(code_match.get_capture(Capture::Object));
        let Some(index_node) = code_match.get_capture(Capture::Name) else { return UNKNOWN };
        match self.tree.get_text(index_node).parse() {
            Ok(index) => self.builder.add_expr(ExprOp::Element, tuple, index),
            Err(_) => UNKNOWN,
        }
    }

    /// Lowers a generic with type arguments, or a subscript.
    pub(super) fn lower_generic_or_subscript(
        &mut self,
        node: NodeId,
        code_match: &CodeMatch,
        context: ExprContext,
    ) -> ExprId {
        let context = ExprContext { expected_type: UNKNOWN, ..context };
        let generic = match code_match.get_capture(Capture::Callee) {
            Some(callee) if context.is_callee && self.rules.has_overloads => {
                self.lower_expr(callee, context)
            }
            callee => self.lower_value_in_context(callee, context),
        };

        // The type space marks a generic instantiation, which unlike a subscript still refers to
        // the generic.
        let (capture, space) = if code_match.has_capture(Capture::Generics) {
            (Capture::Generics, DeclarationSpace::Type)
        } else {
            (Capture::Arguments, DeclarationSpace::Value)
        };
        let arguments = self.lower_item_list(node, code_match, capture);
        self.builder.add_expr_at(Expr { space, ..Expr::new(ExprOp::Apply, generic, arguments) }, 0)
    }

    /// Lowers the [items](Self::collect_unlowered_operands) of `capture` to a list, omitting `@erased` items.
    pub(super) fn lower_item_list(
        &mut self,
        node: NodeId,
        code_match: &CodeMatch,
        capture: Capture,
    ) -> ExprId {
        let are_type_arguments = capture == Capture::Generics;
        let is_type_only =
            self.state.is_type_only || (are_type_arguments && self.rules.erases_types);
        let is_type = code_match.has_capture(Capture::Type)
            || (are_type_arguments && self.rules.has_global_names());
        let context = ExprContext { is_type, ..ExprContext::default() };
        let items = self.collect_unlowered_operands(node, code_match, capture);

        self.with_state(LoweringState { is_type_only, ..self.state }, |lowerer| {
            let mut list = UNKNOWN;
            for item in items.into_iter().take(lowerer.get_argument_limit()) {
                if !lowerer.is_erased_item(item) {
                    let value = lowerer.lower_value_in_context(Some(item), context);
                    list = lowerer.builder.add_expr(ExprOp::List, list, value);
                }
            }
            list
        })
    }

    /// Returns `true` if `item` occupies no index in a type argument list, such as a lifetime.
    fn is_erased_item(&self, item: NodeId) -> bool {
        let code_match = self.syntax.code_query.match_node(self.tree, item);
        code_match.is_some_and(|code_match| code_match.has_capture(Capture::Erased))
    }

    /// Lowers the `@value` of `code_match` and applies the pattern's `unwrap` property to the
    /// result.
    pub(super) fn lower_value_capture(
        &mut self,
        code_match: &CodeMatch,
        context: ExprContext,
    ) -> ExprId {
        let Some(node) = code_match.get_capture(Capture::Value) else { return UNKNOWN };
        if let Some(member_names) = code_match.properties.unwrap {
            let value = self.lower_value(Some(node));
            return self.unwrap_value(value, member_names);
        }

        let expr = self.lower_expr(node, context);
        // The caller receives only the wrapper expression, so the mention must be recorded here.
        if code_match.properties.wrap.is_some() {
            self.record_mention(expr);
        }
        expr
    }

    /// Unwraps `value` through each of the space-separated `member_names`. A name that ends with
    /// `?` is skipped if the value lacks that member.
    fn unwrap_value(&mut self, mut value: ExprId, member_names: &'static str) -> ExprId {
        for member_name in member_names.split_whitespace() {
            let (op, member_name) = match member_name.strip_suffix('?') {
                Some(optional_name) => (ExprOp::OptionalUnwrap, optional_name),
                None => (ExprOp::Unwrap, member_name),
            };
            let name = self.builder.intern_name(member_name);
            value = self.builder.add_expr(op, value, name);
        }
        value
    }

    /// Returns an instance of the stub type `type_name` with `type_argument`.
    pub(super) fn wrap_in_stub_type(
        &mut self,
        type_name: &'static str,
        type_argument: ExprId,
    ) -> ExprId {
        let name = self.builder.intern_name(type_name);
        let generic = self.builder.add_expr(ExprOp::Builtin, 0, name);
        let type_arguments = self.builder.add_expr(ExprOp::List, UNKNOWN, type_argument);
        let applied_type = self.builder.add_expr(ExprOp::Apply, generic, type_arguments);
        self.builder.add_unary_expr(ExprOp::Instance, applied_type)
    }

    /// Lowers an expression for the type of `@value`.
    pub(super) fn lower_type_of(&mut self, code_match: &CodeMatch) -> ExprId {
        let value = self.lower_value(code_match.get_capture(Capture::Value));
        self.builder.add_unary_expr(ExprOp::TypeOf, value)
    }

    /// Lowers a union type, or an expression that evaluates to one of its operands.
    pub(super) fn lower_union(
        &mut self,
        node: NodeId,
        code_match: &CodeMatch,
        context: ExprContext,
    ) -> ExprId {
        self.lower_value(code_match.get_capture(Capture::Condition));
        let operands = self.collect_unlowered_operands(node, code_match, Capture::Arguments);
        self.lower_alternatives(operands, context.expected_type)
    }

    /// Lowers all `alternatives` and returns the union of the first [`MAX_INFERRED_ITEMS`].
    pub(super) fn lower_alternatives(
        &mut self,
        alternatives: Vec<NodeId>,
        expected_type: ExprId,
    ) -> ExprId {
        let context = ExprContext::with_expected_type(expected_type);
        let mut union = UNKNOWN;
        for (index, alternative) in alternatives.into_iter().enumerate() {
            let value = self.lower_value_in_context(Some(alternative), context);
            if index < MAX_INFERRED_ITEMS {
                union = self.builder.add_union(union, value);
            }
        }
        union
    }

    /// Lowers a tuple value or a tuple type.
    pub(super) fn lower_tuple(&mut self, node: NodeId, code_match: &CodeMatch) -> ExprId {
        self.lower_value(code_match.get_capture(Capture::Callee));
        let elements = self.lower_item_list(node, code_match, Capture::Arguments);
        self.builder.add_unary_expr(ExprOp::Tuple, elements)
    }
}
