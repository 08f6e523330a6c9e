//! Binds the names in assignment targets and destructuring patterns, as `targets.scm` specifies.

use super::{ExprContext, Lowerer, MAX_NESTING_DEPTH, TargetPatternKind};
use crate::extract::ir::{
    Binding, BindingRole, DeclarationSpace, ExprId, ExprOp, FILE_SCOPE, ReferenceKind, ScopeKind,
    UNKNOWN,
};
use crate::extract::ir_builder::{LocalBinding, LocalExtent, ScopeIndex};
use crate::extract::query_matcher::{Capture, QueryMatch};
use crate::extract::syntax_tree::NodeId;

pub(super) type TargetMatch = QueryMatch<TargetPatternKind>;

/// The scope, role and start offset shared by all bindings of one assignment target.
#[derive(Clone, Copy)]
pub(super) struct BindingSite {
    pub role: BindingRole,
    pub scope: ScopeIndex,
    pub start_offset: u32,
    /// Whether the target assigns to existing variables instead of declaring new variables.
    pub is_reassignment: bool,
}

impl BindingSite {
    /// Creates the site of a declaration.
    pub fn new(role: BindingRole, scope: ScopeIndex, start_offset: u32) -> Self {
        Self { role, scope, start_offset, is_reassignment: false }
    }
}

impl Lowerer<'_> {
    /// Declares the names in `target` in the current scope, destructuring `value`.
    pub(super) fn declare_variables(&mut self, target: NodeId, value: ExprId) {
        let start_offset = self.tree[target].start;
        let site = BindingSite::new(BindingRole::Assigned, self.state.scope, start_offset);
        self.bind_target(target, value, site);
    }

    /// Binds each name in the target `node` to the corresponding component of `value`.
    pub(super) fn bind_target(&mut self, node: NodeId, value: ExprId, site: BindingSite) {
        self.mark_node_lowered(node);
        if self.depth == MAX_NESTING_DEPTH {
            return;
        }
        self.depth += 1;
        match self.syntax.target_query.match_node(self.tree, node) {
            Some(target_match) => self.bind_matched_target(node, &target_match, value, site),
            None => self.bind_operands(node, value, site),
        }
        self.depth -= 1;
    }

    /// Binds each operand of `node` to `value`.
    fn bind_operands(&mut self, node: NodeId, value: ExprId, site: BindingSite) {
        for operand in self.tree.iter_operands(node) {
            self.bind_target(operand, value, site);
        }
    }

    /// Binds the target `node` to `value` according to the kind of `target_match`.
    fn bind_matched_target(
        &mut self,
        node: NodeId,
        target_match: &TargetMatch,
        value: ExprId,
        site: BindingSite,
    ) {
        match target_match.kind {
            TargetPatternKind::Name => self.bind_name(node, value, site),
            TargetPatternKind::Receiver => {
                self.bind_name(
                    target_match.get_capture(Capture::Pattern).unwrap_or(node),
                    value,
                    site,
                );
            }
            TargetPatternKind::Sequence | TargetPatternKind::Record => {
                self.bind_elements(node, target_match, value, site);
            }
            TargetPatternKind::Field => self.bind_field(target_match, value, site),
            TargetPatternKind::Parameter => self.bind_typed_target(node, target_match, value, site),
            TargetPatternKind::Property => {
                let Some(name_node) = target_match.get_capture(Capture::Name) else { return };
                self.add_instance_property(name_node, value, site.role);
                self.lower_target_expr(node);
            }
            TargetPatternKind::Rest => self.bind_operands(node, UNKNOWN, site),
            TargetPatternKind::Expression => self.lower_target_expr(node),
            TargetPatternKind::VariadicMarker | TargetPatternKind::Skip => {}
        }
    }

    /// Lowers the target `node`, which binds no local, and records a reference to it.
    fn lower_target_expr(&mut self, node: NodeId) {
        let expr = self.lower_expr(node, ExprContext::default());
        if self.builder.get_expr(expr).op == ExprOp::Member {
            self.record_reference(expr, ReferenceKind::Assignment);
        } else {
            self.record_mention(expr);
        }
    }

    /// Binds the operands of the sequence or record pattern `node` to the parts of `value`.
    fn bind_elements(
        &mut self,
        node: NodeId,
        target_match: &TargetMatch,
        mut value: ExprId,
        site: BindingSite,
    ) {
        let tree = self.tree;
        let type_node = target_match.get_capture(Capture::Type);
        if type_node.is_some() {
            let pattern_type = self.lower_value(type_node);
            value = self.builder.add_expr(ExprOp::Destructure, value, pattern_type);
        }
        let first_element = match type_node.or(target_match.get_capture(Capture::Ignored)) {
            Some(prefix) => tree[prefix].subtree_end,
            None => node + 1,
        };

        let mut index = 0;
        // After a rest pattern, the index of an element is unknown.
        let mut has_seen_rest = false;
        for child in tree.iter_children(node).filter(|&child| child >= first_element) {
            let kind = self.syntax.target_query.classify_node(tree, child);
            has_seen_rest |= kind == Some(TargetPatternKind::Rest);
            if tree.get_text(child) == "," {
                index += 1;
            } else if tree[child].is_operand() {
                let element = match target_match.kind {
                    TargetPatternKind::Record => value,
                    _ if has_seen_rest => UNKNOWN,
                    _ => self.builder.add_expr(ExprOp::Element, value, index),
                };
                self.bind_target(child, element, site);
            }
        }
    }

    /// Binds a field pattern to the member of `record` that it names.
    fn bind_field(&mut self, target_match: &TargetMatch, record: ExprId, site: BindingSite) {
        let Some(name_node) = target_match.get_capture(Capture::Name) else { return };
        let space = if target_match.has_capture(Capture::Field) {
            DeclarationSpace::Field
        } else {
            DeclarationSpace::Value
        };
        let member = self.add_named_expr(ExprOp::Member, space, record, name_node);
        self.record_mention(member);
        self.lower_value(target_match.get_capture(Capture::Value));

        match target_match.get_capture(Capture::Pattern) {
            Some(pattern) => self.bind_target(pattern, member, site),
            None => self.bind_name(name_node, member, site),
        }
    }

    /// Binds the names in `node` to the type annotation if present, and otherwise to `value`.
    fn bind_typed_target(
        &mut self,
        node: NodeId,
        target_match: &TargetMatch,
        value: ExprId,
        site: BindingSite,
    ) {
        let value = match self.lower_annotation(target_match.get_capture(Capture::Type)) {
            UNKNOWN => value,
            declared_type => declared_type,
        };
        if let Some(pattern) = target_match.get_capture(Capture::Pattern) {
            self.bind_target(pattern, value, site);
        }
        for name_node in
            self.tree.iter_field_members(node, target_match.get_capture(Capture::Names))
        {
            self.bind_target(name_node, value, site);
        }
        self.lower_remaining_nodes(node);
    }

    /// Binds the identifier `name_node` to `value`.
    pub(super) fn bind_name(&mut self, name_node: NodeId, value: ExprId, site: BindingSite) {
        let mut binding = Binding::new(site.role, self.consume_name(name_node), value);
        binding.space = self.select_space_for_value(value);
        if site.is_reassignment {
            self.lower_value(Some(name_node));
            self.reassign_variable(binding, site);
            return;
        }

        binding.symbol = self.get_defined_symbol(name_node);
        if site.role == BindingRole::Alias {
            binding.space = DeclarationSpace::Any;
        }
        self.define_binding(site.scope, binding, site.start_offset);
    }

    /// Adds `binding` as an additional value of an existing variable without a type annotation.
    fn reassign_variable(&mut self, binding: Binding, site: BindingSite) {
        let Some((scope, declaration)) = self.builder.find_nearest_local(site.scope, binding.name)
        else {
            if !self.rules.has_global_names() {
                self.builder.add_binding(FILE_SCOPE, binding);
            }
            return;
        };
        if declaration.role == BindingRole::Assigned && binding.value != UNKNOWN {
            let local = LocalBinding {
                binding,
                extent: LocalExtent::Scope,
                start_offset: site.start_offset,
                dominance_end: 0,
            };
            self.builder.add_local(scope, local);
        }
    }

    /// Adds the property `name_node` with `value` to the enclosing class, if there is one.
    pub(super) fn add_instance_property(
        &mut self,
        name_node: NodeId,
        value: ExprId,
        role: BindingRole,
    ) {
        let Some(class) = self.state.class else { return };
        let role = if role == BindingRole::Declared { role } else { BindingRole::Assigned };
        let binding = Binding {
            symbol: self.get_defined_symbol(name_node),
            space: self.select_space_for_value(value),
            ..Binding::new(role, self.consume_name(name_node), value)
        };
        self.builder.add_binding(class, binding);
    }

    /// Returns the declaration space of variables in this language.
    pub(super) fn get_variable_space(&self) -> DeclarationSpace {
        if self.rules.has_separate_variable_space {
            DeclarationSpace::Field
        } else {
            DeclarationSpace::Value
        }
    }

    /// Returns the declaration space of a variable that is assigned `value`. In some languages, a
    /// function-valued variable is callable by name.
    fn select_space_for_value(&self, value: ExprId) -> DeclarationSpace {
        if self.rules.has_callable_variables && self.is_function_value(value) {
            DeclarationSpace::Any
        } else {
            self.get_variable_space()
        }
    }

    /// Returns `true` if `value` is a function literal or an instance of a function type.
    fn is_function_value(&self, value: ExprId) -> bool {
        let mut expr = self.builder.get_expr(value);
        if expr.op == ExprOp::Instance {
            expr = self.builder.get_expr(expr.left);
        }
        expr.op == ExprOp::Scope && self.builder.get_scope(expr.left).kind == ScopeKind::Function
    }
}
