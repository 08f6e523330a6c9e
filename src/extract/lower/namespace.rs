//! Lowers qualified names, and the scopes that span several files: namespaces and partial classes.

use super::{CodeMatch, ExprContext, Lowerer};
use crate::extract::ir::{
    DeclarationSpace, Expr, ExprId, ExprOp, FILE_SCOPE, NO_SYMBOL, ScopeKind, UNKNOWN,
    join_qualified_name,
};
use crate::extract::ir_builder::ScopeIndex;
use crate::extract::query_matcher::Capture;
use crate::extract::syntax_tree::NodeId;

impl Lowerer<'_> {
    /// Lowers the namespace `node`. A namespace without a `@body` extends to the next namespace
    /// declaration or to the end of the file.
    pub(super) fn lower_namespace(&mut self, node: NodeId, code_match: &CodeMatch) {
        let tree = self.tree;
        let Some(name_node) = code_match.get_capture(Capture::Name) else { return };
        self.mark_node_lowered(name_node);
        self.enter_namespace(node, &tree.collect_path_segments(name_node));

        if let Some(body) = code_match.get_capture(Capture::Body) {
            self.mark_node_lowered(body);
            self.lower_remaining_nodes(body);
            return;
        }
        let parent_end = tree[tree[node].parent].subtree_end;
        for sibling in tree.iter_siblings(tree[node].subtree_end..parent_end) {
            if tree[sibling].kind == tree[node].kind {
                break;
            }
            self.lower_value(Some(sibling));
        }
    }

    /// Enters the namespace that `segments` name relative to the current scope.
    fn enter_namespace(&mut self, node: NodeId, segments: &[NodeId]) {
        let global_name = self.format_global_name(self.state.scope, segments).unwrap_or_default();
        let scope = self.enter_scope(ScopeKind::Namespace, node, NO_SYMBOL);
        self.builder.get_scope_mut(scope).global_name = Some(global_name);
    }

    /// Returns the global name of `segments` in `scope`, or `None` if `scope` has no global name.
    fn format_global_name(&self, scope: ScopeIndex, segments: &[NodeId]) -> Option<String> {
        let mut global_name = self.builder.get_scope(scope).global_name.clone()?;
        for &segment in segments {
            global_name = join_qualified_name(&global_name, self.tree.get_identifier(segment));
        }
        Some(global_name)
    }

    /// Enters the namespace `A` if `node` defines a class with a qualified name, such as `A::B`.
    pub(super) fn enter_qualifier_namespace(&mut self, node: NodeId, code_match: &CodeMatch) {
        let qualifier = self.tree.collect_qualifier_segments(code_match.get_capture(Capture::Path));
        if !qualifier.is_empty() {
            self.enter_namespace(node, &qualifier);
        }
    }

    /// Assigns a global name to `class`, so that other files can add members to the class.
    pub(super) fn export_partial_class(&mut self, class: ScopeIndex, code_match: &CodeMatch) {
        let path = code_match.get_capture(Capture::Path).or(code_match.get_capture(Capture::Name));
        let name_node = self.tree.find_last_segment(path);
        let parent = self.builder.get_scope(class).parent;
        self.builder.get_scope_mut(class).global_name =
            self.format_global_name(parent, name_node.as_slice());
    }

    /// Lowers the qualified name `node`, including any type arguments.
    pub(super) fn lower_qualified_name(
        &mut self,
        node: NodeId,
        code_match: &CodeMatch,
        context: ExprContext,
    ) -> ExprId {
        let root = code_match
            .has_capture(Capture::Global)
            .then(|| self.builder.add_unary_expr(ExprOp::Namespace, FILE_SCOPE));
        let space = if code_match.has_capture(Capture::TypeOnly) {
            DeclarationSpace::Type
        } else {
            self.select_declaration_space(context)
        };
        let path = self.lower_path(root, &self.tree.collect_path_segments(node), space);
        if !code_match.has_capture(Capture::Generics) {
            return path;
        }

        if !context.is_callee {
            self.record_mention(path);
        }
        let type_arguments = self.lower_item_list(node, code_match, Capture::Generics);
        let application = Expr::new(ExprOp::Apply, path, type_arguments);
        self.builder.add_expr_at(Expr { space: DeclarationSpace::Type, ..application }, 0)
    }

    /// Lowers `segments` as the path of a type.
    pub(super) fn lower_type_path(&mut self, segments: &[NodeId]) -> ExprId {
        self.lower_path(None, segments, DeclarationSpace::Type)
    }

    /// Lowers `segments` as a member path from `root`, or from a name lookup if `root` is `None`.
    /// The last segment is in `last_space`, and the preceding segments are types or namespaces.
    fn lower_path(
        &mut self,
        root: Option<ExprId>,
        segments: &[NodeId],
        last_space: DeclarationSpace,
    ) -> ExprId {
        let mut path = root;
        for (index, &segment) in segments.iter().enumerate() {
            let is_last = index + 1 == segments.len();
            let space = if is_last { last_space } else { DeclarationSpace::Type };
            path = Some(match path {
                Some(owner) => self.add_named_expr(ExprOp::Member, space, owner, segment),
                None => self.lower_name(segment, space),
            });
        }
        path.unwrap_or(UNKNOWN)
    }
}
