//! Selects an overload by the arguments of a call. An ambiguous call selects no overload.

use std::borrow::Cow;

use super::value::{AbstractValue, FunctionValue, ResolvedValue};
use super::{FileId, Resolver, SymbolId};
use crate::extract::ir::{ArchivedFileIr, ExprId, ExprOp, ScopeKind, TRAILING_ARGUMENT_LABEL};

/// A parameter or an argument, with its modifiers decoded.
#[derive(Clone)]
struct LabelledExpr<'a> {
    expr: ExprId,
    /// The label, which is empty for a positional parameter or argument.
    label: &'a str,
    is_optional: bool,
    is_variadic: bool,
}

impl<'a> LabelledExpr<'a> {
    fn from_ir(ir: &'a ArchivedFileIr, id: ExprId) -> Self {
        let expr = ir.get_expr(id);
        match expr.op {
            ExprOp::Labelled => {
                Self { label: ir.get_name(expr.right), ..Self::from_ir(ir, expr.left) }
            }
            ExprOp::Optional => Self { is_optional: true, ..Self::from_ir(ir, expr.left) },
            ExprOp::Variadic => {
                Self { is_optional: true, is_variadic: true, ..Self::from_ir(ir, expr.left) }
            }
            _ => Self { expr: id, label: "", is_optional: false, is_variadic: false },
        }
    }
}

/// The compatibility of an argument type with a parameter type. Variants are ordered worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ArgumentMatch {
    Incompatible,
    /// The type information is insufficient to determine compatibility.
    Uncertain,
    /// The parameter accepts any type.
    TopType,
    Subtype,
    Exact,
}

/// An overload that accepts the number and the labels of a call's arguments.
struct ApplicableOverload<'a, 'f> {
    function: &'f FunctionValue,
    parameters: Vec<LabelledExpr<'a>>,
    /// The index in `parameters` for each argument.
    parameter_indices: Vec<usize>,
}

/// An overload with no incompatible argument.
struct OverloadCandidate<'f> {
    function: &'f FunctionValue,
    /// The type of the parameter for each argument.
    parameter_types: Vec<AbstractValue>,
    matches: Vec<ArgumentMatch>,
    tie_breaker: OverloadTieBreaker,
}

/// The sort key for equally matching overloads. Prefers an overload that needs no variadic or
/// default parameter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct OverloadTieBreaker {
    is_variadic: bool,
    parameter_count: usize,
}

/// Returns the index in `parameters` for each element of `arguments`, or `None` if `arguments` do
/// not match `parameters`.
fn pair_arguments(parameters: &[LabelledExpr], arguments: &[LabelledExpr]) -> Option<Vec<usize>> {
    let mut indices: Vec<usize> = Vec::new();
    let mut next_index = 0;
    for argument in arguments {
        let index = match indices.last() {
            Some(&last) if parameters[last].is_variadic && argument.label.is_empty() => last,
            _ if argument.label == TRAILING_ARGUMENT_LABEL => {
                parameters.len().checked_sub(1).filter(|&last| last >= next_index)?
            }
            _ => {
                let remaining = &parameters[next_index..];
                let skipped_count = remaining.iter().position(|parameter| {
                    parameter.label == argument.label || !parameter.is_optional
                })?;
                if remaining[skipped_count].label != argument.label {
                    return None;
                }
                next_index + skipped_count
            }
        };
        indices.push(index);
        next_index = index + 1;
    }

    // If `parameters` have no labels, a named argument may match any parameter, so only the
    // required parameter count is checked.
    let mut required_count = 0;
    for (index, parameter) in
        parameters.iter().enumerate().filter(|(_, parameter)| !parameter.is_optional)
    {
        if !parameter.label.is_empty() && !indices.contains(&index) {
            return None;
        }
        required_count += 1;
    }
    (required_count <= arguments.len()).then_some(indices)
}

impl<'a> Resolver<'a> {
    /// Returns the symbol that a use of `resolution` in `file` refers to. `arguments` contains the
    /// call arguments, or is `None` if the use is not a call.
    pub(super) fn select_symbol(
        &mut self,
        resolution: &ResolvedValue,
        file: FileId,
        arguments: Option<&[ExprId]>,
    ) -> Option<SymbolId> {
        let rules = self.get_language_rules(file);
        if !rules.has_global_names() {
            return resolution.symbol;
        }
        let Some(mut overloads) = resolution.value.to_overloads() else { return resolution.symbol };
        // The symbol may be a variable whose value is a function.
        if let Some(symbol) = resolution.symbol
            && !overloads
                .iter()
                .any(|function| self.get_scope_symbol(function.scope) == Some(symbol))
        {
            return Some(symbol);
        }

        if !rules.has_overloads {
            overloads.dedup_by_key(|function| function.scope.file);
        } else if let Some(arguments) = arguments {
            overloads = vec![self.select_overload(&overloads, file, arguments)?];
        } else if overloads.iter().all(|other| self.has_same_parameters(overloads[0], other)) {
            overloads.truncate(1);
        } else {
            return None;
        }
        let mut symbols =
            overloads.into_iter().map(|function| self.find_definition_symbol(function.scope));
        let first = symbols.next()??;
        symbols.all(|symbol| symbol == Some(first)).then_some(first)
    }

    /// Returns the members of the union `value` that accept `arity` type arguments. Returns `value`
    /// unchanged if `value` is not a union or no member matches.
    pub(super) fn filter_union_by_type_arity<'v>(
        &mut self,
        value: &'v AbstractValue,
        file: FileId,
        arity: usize,
    ) -> Cow<'v, AbstractValue> {
        if let AbstractValue::Union(members) = value
            && self.get_language_rules(file).has_overloads
        {
            let accepted = members.iter().filter(|member| self.accepts_type_arity(member, arity));
            let filtered = AbstractValue::union(accepted.cloned());
            if filtered.is_known() {
                return Cow::Owned(filtered);
            }
        }
        Cow::Borrowed(value)
    }

    /// Returns `true` if `value` accepts `arity` type arguments. A function always accepts an
    /// `arity` of 0, since its type arguments can be inferred.
    fn accepts_type_arity(&mut self, value: &AbstractValue, arity: usize) -> bool {
        match value {
            AbstractValue::Function(function) if arity > 0 => {
                let parent = self.get_parent_scope(function.scope);
                let is_extension = self.get_scope(parent).kind == ScopeKind::Extension;
                self.list_type_variables(function.scope).len() == arity
                    || is_extension && self.list_type_variables(parent).len() == arity
            }
            _ => {
                value.as_class().is_none_or(|class| self.list_type_variables(class).len() == arity)
            }
        }
    }

    /// Returns the element of `overloads` that matches `arguments` at least as well as every other
    /// overload.
    pub(super) fn select_overload<'f>(
        &mut self,
        overloads: &[&'f FunctionValue],
        file: FileId,
        arguments: &[ExprId],
    ) -> Option<&'f FunctionValue> {
        let ir = self.get_ir(file);
        let arguments: Vec<_> = arguments.iter().map(|&id| LabelledExpr::from_ir(ir, id)).collect();
        let mut applicable = Vec::new();
        for &function in overloads {
            let parameters = self.decode_parameters(function);
            if let Some(parameter_indices) = pair_arguments(&parameters, &arguments) {
                applicable.push(ApplicableOverload { function, parameters, parameter_indices });
            }
        }
        if let [only] = &applicable[..] {
            return Some(only.function);
        }

        let argument_types: Vec<AbstractValue> =
            arguments.iter().map(|argument| self.evaluate_expr(file, argument.expr)).collect();
        let mut candidates: Vec<_> = applicable
            .iter()
            .filter_map(|overload| self.match_overload(overload, &argument_types, file))
            .collect();
        candidates.sort_by_key(|candidate| candidate.tie_breaker);
        let best_index = candidates.iter().position(|candidate| {
            candidates.iter().all(|other| self.is_equal_or_better_match(candidate, other))
        })?;

        // An earlier overload shadows an equivalent overload in another scope. Equivalent overloads
        // in the same scope differ in a property that the IR does not record.
        let best = &candidates[best_index];
        let is_ambiguous = candidates[best_index + 1..].iter().any(|other| {
            other.tie_breaker == best.tie_breaker
                && self.has_same_scope_and_kind(other.function, best.function)
                && self.is_equal_or_better_match(other, best)
        });
        (!is_ambiguous).then_some(best.function)
    }

    /// Compares `argument_types` with the parameters of `overload`. Returns `None` if an argument
    /// is incompatible.
    fn match_overload<'f>(
        &mut self,
        overload: &ApplicableOverload<'_, 'f>,
        argument_types: &[AbstractValue],
        file: FileId,
    ) -> Option<OverloadCandidate<'f>> {
        let ApplicableOverload { function, parameters, parameter_indices } = overload;
        let parameter_types: Vec<AbstractValue> = parameter_indices
            .iter()
            .map(|&index| self.evaluate_declared_type(function, &parameters[index]))
            .collect();
        let mut matches = Vec::with_capacity(argument_types.len());
        for (index, argument) in argument_types.iter().enumerate() {
            let mut quality = self.match_argument(argument, &parameter_types[index], file);
            // An array may be passed for all the arguments of a variadic parameter.
            if parameters[parameter_indices[index]].is_variadic
                && self.is_builtin_instance(argument)
            {
                quality = quality.max(ArgumentMatch::Uncertain);
            }
            matches.push(quality);
        }
        if matches.contains(&ArgumentMatch::Incompatible) {
            return None;
        }
        let tie_breaker = OverloadTieBreaker {
            is_variadic: parameters.iter().any(|parameter| parameter.is_variadic),
            parameter_count: parameters.len(),
        };
        Some(OverloadCandidate { function, parameter_types, matches, tie_breaker })
    }

    /// Returns `true` if `left` and `right` are in the same scope, and are either both prototypes
    /// or both definitions.
    fn has_same_scope_and_kind(&mut self, left: &FunctionValue, right: &FunctionValue) -> bool {
        self.get_parent_scope(left.scope) == self.get_parent_scope(right.scope)
            && self.is_prototype(left.scope) == self.is_prototype(right.scope)
    }

    /// Returns `true` if `candidate` certainly matches every argument at least as well as `other`.
    fn is_equal_or_better_match(
        &mut self,
        candidate: &OverloadCandidate,
        other: &OverloadCandidate,
    ) -> bool {
        use ArgumentMatch::{Exact, Subtype};
        candidate.parameter_types.iter().enumerate().all(|(index, parameter_type)| {
            let other_type = &other.parameter_types[index];
            if parameter_type.is_equivalent_to(other_type) {
                return true;
            }
            match (candidate.matches[index], other.matches[index]) {
                (Subtype, Subtype) => self.is_subtype(parameter_type, other_type),
                (quality @ (Exact | Subtype), other_quality) => quality > other_quality,
                _ => false,
            }
        })
    }

    /// Compares the type `argument` with the type `parameter`, by the language rules of `file`.
    fn match_argument(
        &mut self,
        argument: &AbstractValue,
        parameter: &AbstractValue,
        file: FileId,
    ) -> ArgumentMatch {
        let rules = self.get_language_rules(file);
        let argument = &self.widen_to_bound(argument);
        let argument_name = self.get_external_type_name(argument);
        let parameter_name = self.get_external_type_name(parameter);
        let is_top_type = rules.top_types.iter().any(|name| name == parameter_name);
        if parameter.is_type_variable() || is_top_type && argument_name != parameter_name {
            return ArgumentMatch::TopType;
        }
        if matches!(
            argument,
            AbstractValue::Unknown | AbstractValue::Union(_) | AbstractValue::External(_)
        ) || matches!(parameter, AbstractValue::Unknown | AbstractValue::Union(_))
        {
            return ArgumentMatch::Uncertain;
        }
        if argument.is_equivalent_to(parameter) {
            return ArgumentMatch::Exact;
        }
        if self.is_subtype(argument, parameter) {
            return ArgumentMatch::Subtype;
        }

        let find_primitive_group = |name: &str| {
            rules
                .primitive_type_groups
                .iter()
                .position(|group| group.iter().any(|primitive| primitive == name))
        };
        if let Some(group) = find_primitive_group(parameter_name)
            && find_primitive_group(argument_name) != Some(group)
        {
            return ArgumentMatch::Incompatible;
        }
        let is_incompatible = match (argument, parameter) {
            // No external type derives from a type of the project.
            (
                AbstractValue::Instance(..) | AbstractValue::ExternalInstance(_),
                AbstractValue::Instance(..),
            ) if parameter_name.is_empty() => true,
            // An external base may derive from any other external type.
            (AbstractValue::Instance(..), _) => {
                argument_name.is_empty() && self.list_external_types(argument).is_empty()
            }
            _ => false,
        };
        if is_incompatible { ArgumentMatch::Incompatible } else { ArgumentMatch::Uncertain }
    }

    /// Returns the external or builtin type name of `value`, or the empty string for any other
    /// type.
    fn get_external_type_name<'v>(&mut self, value: &'v AbstractValue) -> &'v str
    where
        'a: 'v,
    {
        match value {
            AbstractValue::ExternalInstance(path) => path.get_last_segment(),
            AbstractValue::Instance(class, _) if self.files.is_stub_file(class.file) => {
                self.get_scope_name(*class)
            }
            _ => "",
        }
    }

    fn is_subtype(&mut self, derived: &AbstractValue, base: &AbstractValue) -> bool {
        let Some(class) = derived.as_instance() else { return false };
        self.list_ancestors(class).iter().any(|ancestor| ancestor.is_same_type(base))
            || matches!(base, AbstractValue::ExternalInstance(_))
                && self
                    .list_external_types(derived)
                    .iter()
                    .any(|ancestor| ancestor.is_same_type(base))
    }

    fn decode_parameters(&mut self, function: &FunctionValue) -> Vec<LabelledExpr<'a>> {
        let ir = self.get_ir(function.scope.file);
        self.list_parameters(function).into_iter().map(|id| LabelledExpr::from_ir(ir, id)).collect()
    }

    fn evaluate_declared_type(
        &mut self,
        function: &FunctionValue,
        parameter: &LabelledExpr,
    ) -> AbstractValue {
        let declared = self.evaluate_expr(function.scope.file, parameter.expr);
        declared.apply_substitutions(&function.type_arguments)
    }

    /// Returns `true` if the parameters of `function` match the parameters of `declaration`. A type
    /// variable in `declaration` matches any type.
    pub(super) fn has_same_parameters(
        &mut self,
        function: &FunctionValue,
        declaration: &FunctionValue,
    ) -> bool {
        let actual_parameters = self.decode_parameters(function);
        let expected_parameters = self.decode_parameters(declaration);
        actual_parameters.len() == expected_parameters.len()
            && actual_parameters.iter().zip(&expected_parameters).all(|(actual, expected)| {
                let actual_type = self.evaluate_declared_type(function, actual);
                let expected_type = self.evaluate_declared_type(declaration, expected);
                actual.label == expected.label
                    && (expected_type.is_type_variable()
                        || actual_type.is_equivalent_to(&expected_type))
            })
    }
}
