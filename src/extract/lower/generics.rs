//! Lowers type parameters and their bounds.

use super::{CodeMatch, CodePatternKind, ExprContext, Lowerer};
use crate::extract::ir::{
    Binding, BindingRole, DeclarationSpace, ExprId, ExprOp, NO_SYMBOL, ScopeKind,
};
use crate::extract::ir_builder::ScopeIndex;
use crate::extract::query_matcher::Capture;
use crate::extract::syntax_tree::NodeId;

impl Lowerer<'_> {
    /// Declares the type parameters of `code_match` in the current scope.
    pub(super) fn lower_type_parameters(&mut self, code_match: &CodeMatch) {
        let tree = self.tree;
        let list = code_match.get_capture(Capture::Generics).or(self.state.leading_type_parameters);
        for item in tree.iter_list_items(list) {
            match self.syntax.code_query.classify_node(tree, item) {
                Some(
                    CodePatternKind::TypeParameter | CodePatternKind::Let | CodePatternKind::Skip,
                ) => {
                    self.lower_expr(item, ExprContext::default());
                }
                _ => self.declare_type_parameter(tree.find_first_leaf(item), None),
            }
        }
    }

    /// Declares `name_node` as the current scope's next type parameter, bounded by `bound_node`.
    pub(super) fn declare_type_parameter(
        &mut self,
        name_node: Option<NodeId>,
        bound_node: Option<NodeId>,
    ) {
        let Some(name_node) = name_node else { return };
        let scope = self.state.scope;
        let index = self.iter_type_parameter_indexes(scope).count() as u32;
        let bound = self.with_type_header(|lowerer| lowerer.lower_annotation(bound_node));
        let value = self.add_type_variable(scope, index, bound);

        let space = if self.rules.types_are_values {
            DeclarationSpace::ValueAndType
        } else {
            DeclarationSpace::Type
        };
        let binding = Binding::new(BindingRole::TypeParameter, self.consume_name(name_node), value);
        self.define_local(scope, Binding { space, ..binding });
    }

    /// Lowers a type variable that belongs to no function or class, such as `TypeVar("T")`.
    pub(super) fn lower_type_variable(&mut self, node: NodeId, code_match: &CodeMatch) -> ExprId {
        let bound = self.lower_annotation(code_match.get_capture(Capture::Type));
        let start_offset = self.tree[node].start;
        let scope =
            self.builder.add_scope(ScopeKind::Alias, self.state.scope, NO_SYMBOL, start_offset);
        self.add_type_variable(scope, 0, bound)
    }

    /// Adds the type variable `index` with `bound` to `scope`, and returns the variable's type
    /// expression.
    fn add_type_variable(&mut self, scope: ScopeIndex, index: u32, bound: ExprId) -> ExprId {
        self.builder.add_scope_property(scope, BindingRole::TypeParameter, bound);
        let variable = self.builder.add_expr(ExprOp::TypeVariable, scope, index);
        self.builder.add_unary_expr(ExprOp::TypeOf, variable)
    }

    /// Adds an additional bound, such as a `where` clause, to an existing type parameter.
    pub(super) fn lower_type_bound(&mut self, code_match: &CodeMatch) {
        let Some(name_node) = code_match.get_capture(Capture::Name) else { return };
        let name = self.consume_name(name_node);
        let bound = self.lower_annotation(code_match.get_capture(Capture::Type));
        let Some((_, binding)) = self.builder.find_nearest_local(self.state.scope, name) else {
            return;
        };
        if binding.role != BindingRole::TypeParameter {
            return;
        }

        // The value of a type parameter is `TypeOf(TypeVariable(scope, index))`.
        let variable = self.builder.get_expr(self.builder.get_expr(binding.value).left);
        let scope = variable.left;
        let Some(index) = self.iter_type_parameter_indexes(scope).nth(variable.right as usize)
        else {
            return;
        };
        let previous_bound = self.builder.get_scope(scope).bindings[index].value;
        let combined_bound = self.builder.add_union(previous_bound, bound);
        self.builder.get_scope_mut(scope).bindings[index].value = combined_bound;
    }

    /// Returns the indexes of the type parameters among the bindings of `scope`.
    fn iter_type_parameter_indexes(&self, scope: ScopeIndex) -> impl Iterator<Item = usize> {
        let bindings = &self.builder.get_scope(scope).bindings;
        (0..bindings.len()).filter(|&index| bindings[index].role == BindingRole::TypeParameter)
    }
}
