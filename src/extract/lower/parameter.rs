//! Lowers parameter types into the function signature, and parameter names into the function body.

use std::mem;

use super::target::{BindingSite, TargetMatch};
use super::{CodeMatch, FunctionScopes, Lowerer, TargetPatternKind};
use crate::extract::ir::{Binding, BindingRole, ExprId, ExprOp, UNKNOWN};
use crate::extract::ir_builder::ScopeIndex;
use crate::extract::query_matcher::Capture;
use crate::extract::syntax_tree::NodeId;

/// The syntax of one parameter.
struct ParameterSyntax {
    node: NodeId,
    target_match: Option<TargetMatch>,
    is_optional: bool,
    is_variadic: bool,
}

impl ParameterSyntax {
    /// Returns the kind of the `targets.scm` pattern that matched the parameter.
    fn get_pattern_kind(&self) -> Option<TargetPatternKind> {
        Some(self.target_match.as_ref()?.kind)
    }

    /// Returns the node that the parameter's match captured as `capture`.
    fn get_capture(&self, capture: Capture) -> Option<NodeId> {
        self.target_match.as_ref()?.get_capture(capture)
    }
}

/// The parameters of one function.
#[derive(Default)]
struct ParameterList {
    parameters: Vec<ParameterSyntax>,
    /// Whether the list ends with a variadic marker, such as `...`.
    has_variadic_tail: bool,
}

impl Lowerer<'_> {
    /// Lowers the parameters of the function `node` into `scopes`. A parameter without a type
    /// annotation takes its type from the function type `expected_type`.
    pub(super) fn lower_parameters(
        &mut self,
        node: NodeId,
        code_match: &CodeMatch,
        scopes: FunctionScopes,
        expected_type: ExprId,
    ) {
        let list = self.collect_parameters(node, code_match);
        let owner = self.builder.get_scope(scopes.signature).parent;
        let mut index = 0;
        for parameter in &list.parameters {
            let annotation = parameter.get_capture(Capture::Type);
            let is_receiver = index == 0
                && parameter.get_pattern_kind() == Some(TargetPatternKind::Receiver)
                && (self.state.class == Some(owner) || annotation.is_some());
            let is_static = parameter.get_capture(Capture::Static).is_some();

            let declared_type = self.lower_annotation(annotation);
            let (role, value) = if declared_type != UNKNOWN {
                (BindingRole::Declared, declared_type)
            } else if is_receiver && let Some(class) = self.state.class {
                (BindingRole::Declared, self.add_receiver_expr(class, is_static))
            } else {
                let inferred_type = self.builder.add_expr(ExprOp::Parameter, expected_type, index);
                (BindingRole::Assigned, inferred_type)
            };

            if !is_receiver {
                self.add_parameter_type(scopes.signature, parameter, declared_type);
                index += 1;
            } else if !is_static {
                self.builder.add_scope_property(scopes.signature, BindingRole::Receiver, value);
            }
            self.bind_parameter(parameter, value, BindingSite::new(role, scopes.body, 0));
        }

        if list.has_variadic_tail || code_match.has_capture(Capture::Variadic) {
            let variadic = self.builder.add_unary_expr(ExprOp::Variadic, UNKNOWN);
            self.builder.add_scope_property(scopes.signature, BindingRole::Parameter, variadic);
        }
        if let Some(name) = code_match.properties.implicit_parameter {
            let name = self.builder.intern_name(name);
            let value = self.builder.add_expr(ExprOp::Parameter, expected_type, 0);
            let binding = Binding {
                space: self.get_variable_space(),
                ..Binding::new(BindingRole::Assigned, name, value)
            };
            self.define_local(scopes.body, binding);
        }
    }

    /// Adds the expression for an instance of `class` or, if `is_static`, for the class itself.
    fn add_receiver_expr(&mut self, class: ScopeIndex, is_static: bool) -> ExprId {
        let instance = self.builder.add_unary_expr(ExprOp::This, class);
        if is_static { self.builder.add_unary_expr(ExprOp::TypeOf, instance) } else { instance }
    }

    /// Collects the parameters of `function`. Depending on the grammar, a default value or a
    /// variadic marker may be a sibling of its parameter, and parameters may be direct children of
    /// `function`.
    fn collect_parameters(&mut self, function: NodeId, code_match: &CodeMatch) -> ParameterList {
        let tree = self.tree;
        let list_node = code_match.get_capture(Capture::Parameters);
        let sole_parameter =
            if list_node.is_none() { code_match.get_capture(Capture::Pattern) } else { None };
        let mut nodes =
            list_node.into_iter().flat_map(|list| tree.iter_children(list)).chain(sole_parameter);

        let mut list = ParameterList::default();
        while let Some(node) = nodes.next() {
            let target_match = self.syntax.target_query.match_node(tree, node);
            let mut parameter =
                ParameterSyntax { node, target_match, is_optional: false, is_variadic: false };
            match parameter.get_pattern_kind() {
                Some(TargetPatternKind::Skip) => self.mark_node_lowered(node),
                Some(TargetPatternKind::VariadicMarker) => list.has_variadic_tail = true,
                _ if tree.get_text(node) == "=" => {
                    if let Some(previous) = list.parameters.last_mut() {
                        previous.is_optional = true;
                    }
                    // Skip the default value.
                    nodes.next();
                }
                _ if !tree[node].is_operand() => {}
                kind if list_node == Some(function)
                    && kind != Some(TargetPatternKind::Parameter) => {}
                _ => {
                    let follows_marker = mem::take(&mut list.has_variadic_tail);
                    parameter.is_variadic =
                        follows_marker || parameter.get_capture(Capture::Variadic).is_some();
                    parameter.is_optional = parameter.get_capture(Capture::Value).is_some();
                    list.parameters.push(parameter);
                }
            }
        }
        list
    }

    /// Adds `parameter_type` to the signature of `function`, once for each name of `parameter`.
    /// The type is wrapped with the label and arity that overload resolution needs.
    fn add_parameter_type(
        &mut self,
        function: ScopeIndex,
        parameter: &ParameterSyntax,
        mut parameter_type: ExprId,
    ) {
        if let Some(label) = parameter.get_capture(Capture::Label)
            && self.tree.get_text(label) != "_"
        {
            let label = self.consume_name(label);
            parameter_type = self.builder.add_expr(ExprOp::Labelled, parameter_type, label);
        }
        if self.rules.has_global_names() && (parameter.is_variadic || parameter.is_optional) {
            let op = if parameter.is_variadic { ExprOp::Variadic } else { ExprOp::Optional };
            parameter_type = self.builder.add_unary_expr(op, parameter_type);
        }

        let first_name = parameter.get_capture(Capture::Names);
        let name_count = self.tree.iter_field_members(parameter.node, first_name).count();
        for _ in 0..name_count.max(1) {
            self.builder.add_scope_property(function, BindingRole::Parameter, parameter_type);
        }
    }

    /// Binds the names of `parameter` to `value` in the function body.
    fn bind_parameter(
        &mut self,
        parameter: &ParameterSyntax,
        mut value: ExprId,
        site: BindingSite,
    ) {
        let default_value = self.lower_value(parameter.get_capture(Capture::Value));
        if site.role == BindingRole::Assigned && default_value != UNKNOWN {
            value = self.builder.add_expr(ExprOp::Fallback, value, default_value);
        }
        if let Some(target_match) = &parameter.target_match
            && let Some(collection_type) = target_match.properties.wrap
        {
            value = self.wrap_in_stub_type(collection_type, value);
        } else if parameter.is_variadic {
            value = UNKNOWN;
        }

        let pattern = parameter.get_capture(Capture::Pattern).unwrap_or(parameter.node);
        let first_name = parameter.get_capture(Capture::Names);
        match parameter.get_pattern_kind() {
            Some(TargetPatternKind::Parameter) if first_name.is_some() => {
                for name_node in self.tree.iter_field_members(parameter.node, first_name) {
                    self.bind_target(name_node, value, site);
                }
            }
            // The parameter has a type but no name.
            Some(TargetPatternKind::Parameter) if pattern == parameter.node => {}
            Some(TargetPatternKind::Receiver) => self.bind_name(pattern, value, site),
            _ => self.bind_target(pattern, value, site),
        }
        if parameter.get_capture(Capture::Field).is_some() {
            self.add_instance_property(pattern, value, BindingRole::Declared);
        }
        self.mark_node_lowered(parameter.node);
    }
}
