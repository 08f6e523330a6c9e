//! Evaluates the result of a call and the parameter types of its callbacks, inferring type
//! variables from the arguments.

use super::value::{
    AbstractValue, FunctionValue, TypeArguments, TypeSubstitution, TypeVariable, find_substitution,
};
use super::{FileId, Resolver};
use crate::extract::ir::{BindingRole, DeclarationSpace, ExprId, RECEIVER_INDEX};

/// The maximum number of smart pointers, bounds and callable objects unwrapped to find a function.
const MAX_CALLEE_INDIRECTIONS: usize = 4;

/// A function or constructor that a call may run.
struct CallTarget {
    /// The function that declares the parameters. `None` for a class without a constructor.
    function: Option<FunctionValue>,
    /// The instance that a class creates, regardless of its constructor's return type.
    constructed: Option<AbstractValue>,
    /// The type variables to infer from the arguments.
    free_variables: Vec<TypeVariable>,
}

impl Resolver<'_> {
    /// Returns the result of calling `callee` with `arguments`, which are expressions in `file`.
    pub(super) fn evaluate_call(
        &mut self,
        callee: &AbstractValue,
        file: FileId,
        arguments: &[ExprId],
    ) -> AbstractValue {
        let is_overloaded = matches!(callee, AbstractValue::Union(_))
            && self.get_language_rules(file).has_overloads;
        let overloads = if is_overloaded { callee.to_overloads() } else { None };
        let Some(overloads) = overloads else {
            return self.evaluate_all_targets(callee, file, arguments);
        };
        if let Some(selected) = self.select_overload(&overloads, file, arguments) {
            return self.evaluate_all_targets(
                &AbstractValue::Function(selected.clone()),
                file,
                arguments,
            );
        }

        // The result of an ambiguous call is known if all overloads return the same type.
        let overloads = callee.as_alternatives().iter();
        let mut results =
            overloads.map(|overload| self.evaluate_all_targets(overload, file, arguments));
        let first = results.next().unwrap_or_default();
        if results.all(|result| result.is_same_type(&first)) {
            first
        } else {
            AbstractValue::Unknown
        }
    }

    /// Returns the union of the results of every target that `callee` may run.
    fn evaluate_all_targets(
        &mut self,
        callee: &AbstractValue,
        file: FileId,
        arguments: &[ExprId],
    ) -> AbstractValue {
        let targets = self.list_call_targets(callee, file, arguments.len());
        AbstractValue::union(
            targets.iter().map(|target| self.evaluate_call_target(target, file, arguments)),
        )
    }

    fn evaluate_call_target(
        &mut self,
        target: &CallTarget,
        file: FileId,
        arguments: &[ExprId],
    ) -> AbstractValue {
        let result = match (&target.constructed, &target.function) {
            (Some(instance), _) => instance.clone(),
            (None, Some(function)) => self
                .evaluate_scope_result(function.scope)
                .apply_substitutions(&function.list_known_type_arguments()),
            (None, None) => AbstractValue::Unknown,
        };
        let mut variables = Vec::new();
        result.collect_type_variables(&mut variables);
        let may_capture = matches!(result, AbstractValue::Function(_) | AbstractValue::Object(..));
        if variables.iter().all(|variable| variable.is_receiver()) && !may_capture {
            return result;
        }

        let mut inferred = self.infer_type_arguments(target, file, arguments);
        inferred.extend(
            target.free_variables.iter().map(|&variable| (variable, AbstractValue::Unknown)),
        );
        result.apply_substitutions(&inferred)
    }

    /// Returns the result of `new callee(arguments)`. If `callee` is a plain function, the instance
    /// has the members assigned to `callee`.
    pub(super) fn evaluate_new_expression(
        &mut self,
        callee: &AbstractValue,
        file: FileId,
        arguments: &[ExprId],
    ) -> AbstractValue {
        let rules = self.get_language_rules(file);
        let callee = match callee {
            AbstractValue::External(_) if rules.has_global_names() => {
                return self.instantiate_type(callee);
            }
            AbstractValue::Module(module) => &self.resolve_module_export(*module).value,
            _ => callee,
        };
        let signature = match (callee, &rules.construct_member) {
            (AbstractValue::Instance(..) | AbstractValue::Object(..), Some(name)) => {
                &self.resolve_member(callee, name, DeclarationSpace::Value, file).value
            }
            _ => callee,
        };
        match (self.evaluate_call(signature, file, arguments), callee) {
            (AbstractValue::Unknown, AbstractValue::Function(function)) => {
                AbstractValue::Instance(function.scope, TypeArguments::default())
            }
            (instance, _) => instance,
        }
    }

    /// Returns `callee` with the type arguments inferred from the leading `arguments`.
    pub(super) fn evaluate_partial_call(
        &mut self,
        callee: &AbstractValue,
        file: FileId,
        arguments: &[ExprId],
    ) -> AbstractValue {
        let targets = self.list_call_targets(callee, file, arguments.len() + 1);
        AbstractValue::union(targets.iter().filter_map(|target| {
            let function = target.function.as_ref()?;
            let mut inferred = Vec::new();
            if !target.free_variables.is_empty() {
                inferred = self.infer_type_arguments(target, file, arguments);
            }
            let known = function.list_known_type_arguments().into_iter();
            let type_arguments = known
                .map(|(variable, value)| (variable, value.apply_substitutions(&inferred)))
                .chain(inferred.iter().cloned());
            Some(AbstractValue::Function(function.with_type_arguments(type_arguments.collect())))
        }))
    }

    /// Returns the type of the parameter of `callee` at `index`, which may be `RECEIVER_INDEX`.
    pub(super) fn evaluate_parameter_type(
        &mut self,
        callee: &AbstractValue,
        index: u32,
        file: FileId,
    ) -> AbstractValue {
        let targets = self.list_call_targets(callee, file, 0);
        let functions = targets.iter().filter_map(|target| target.function.as_ref());
        AbstractValue::union(
            functions.filter_map(|function| self.find_parameter_type(function, index)),
        )
    }

    fn find_parameter_type(
        &mut self,
        function: &FunctionValue,
        index: u32,
    ) -> Option<AbstractValue> {
        let parameter = if index == RECEIVER_INDEX {
            self.find_unnamed_bindings(function.scope, BindingRole::Receiver).next()?.value
        } else {
            *self.list_parameters(function).get(index as usize)?
        };
        let mut declared = self.evaluate_expr(function.scope.file, parameter);
        // The type of a callback may be the bound of a type variable, as in `F: FnOnce(T)`.
        if let AbstractValue::Variable(variable) = declared
            && variable.scope == function.scope
            && find_substitution(&function.type_arguments, variable).is_none()
        {
            declared = self.evaluate_bound(variable);
        }
        Some(declared.apply_substitutions(&function.type_arguments))
    }

    /// Returns the parameters of `function`, starting with the receiver if `function` is unbound.
    pub(super) fn list_parameters(&mut self, function: &FunctionValue) -> Vec<ExprId> {
        let receiver = self.find_unnamed_bindings(function.scope, BindingRole::Receiver);
        let parameters = self.find_unnamed_bindings(function.scope, BindingRole::Parameter);
        let bindings = receiver.filter(|_| function.is_unbound).chain(parameters);
        bindings.map(|binding| binding.value).collect()
    }

    /// Returns the targets that a call to `callee` may run. Prefers the targets that accept at
    /// least `argument_count` arguments.
    fn list_call_targets(
        &mut self,
        callee: &AbstractValue,
        file: FileId,
        argument_count: usize,
    ) -> Vec<CallTarget> {
        let mut targets = Vec::new();
        let mut pending = callee.clone();
        for _ in 0..MAX_CALLEE_INDIRECTIONS {
            let mut unwrapped = Vec::new();
            for value in pending.as_alternatives() {
                match value {
                    AbstractValue::Function(function) => {
                        targets.push(self.build_function_target(function))
                    }
                    AbstractValue::Class(_) => {
                        targets.push(self.build_constructor_target(value, file))
                    }
                    _ => unwrapped.extend(self.unwrap_callee(value, file)),
                }
            }
            pending = AbstractValue::union(unwrapped);
        }

        if targets.len() > 1
            && targets.iter().any(|target| self.accepts_arguments(target, argument_count))
        {
            targets.retain(|target| self.accepts_arguments(target, argument_count));
        }
        targets
    }

    /// Returns the value to which `callee` forwards calls. `callee` is not a function or a class.
    fn unwrap_callee(&mut self, callee: &AbstractValue, file: FileId) -> Option<AbstractValue> {
        match callee {
            AbstractValue::Variable(variable) => Some(self.evaluate_bound(*variable)),
            AbstractValue::Module(module) => Some(self.resolve_module_export(*module).value),
            AbstractValue::Instance(..) | AbstractValue::Object(..) => {
                match &self.get_language_rules(file).call_member {
                    Some(name) => {
                        Some(self.resolve_member(callee, name, DeclarationSpace::Value, file).value)
                    }
                    None => self.find_deref_target(callee, file),
                }
            }
            _ => None,
        }
    }

    fn accepts_arguments(&mut self, target: &CallTarget, argument_count: usize) -> bool {
        let Some(function) = &target.function else { return true };
        self.list_parameters(function).len() >= argument_count
    }

    fn build_function_target(&mut self, function: &FunctionValue) -> CallTarget {
        let free_variables = self
            .complete_type_arguments(function.scope, &function.type_arguments)
            .iter()
            .filter(|(_, value)| !value.is_known())
            .map(|(variable, _)| *variable)
            .collect();
        CallTarget { function: Some(function.clone()), constructed: None, free_variables }
    }

    fn build_constructor_target(&mut self, class: &AbstractValue, file: FileId) -> CallTarget {
        let instance = self.instantiate_type(class);
        let mut free_variables = Vec::new();
        let AbstractValue::Instance(scope, explicit_arguments) = &instance else {
            return CallTarget { function: None, constructed: Some(instance), free_variables };
        };
        let mut substitutions = self.complete_type_arguments(*scope, explicit_arguments);
        for (variable, value) in &mut substitutions {
            if !value.is_known() {
                *value = AbstractValue::Variable(*variable);
                free_variables.push(*variable);
            }
        }

        let type_arguments: TypeArguments = substitutions.into_iter().collect();
        let constructed = AbstractValue::Instance(*scope, type_arguments.clone());
        let function = if let Some(name) = &self.get_language_rules(file).constructor_name {
            let constructor =
                self.resolve_member(&constructed, name, DeclarationSpace::Value, file);
            match constructor.value.as_alternatives() {
                [.., AbstractValue::Function(function)] => Some(function.clone()),
                _ => None,
            }
        } else {
            Some(FunctionValue { scope: *scope, type_arguments, is_unbound: false })
        };
        CallTarget { function, constructed: Some(constructed), free_variables }
    }

    /// Infers type variables by unifying each parameter of `target` with its argument.
    fn infer_type_arguments(
        &mut self,
        target: &CallTarget,
        file: FileId,
        arguments: &[ExprId],
    ) -> Vec<TypeSubstitution> {
        let mut inferred = Vec::new();
        let Some(function) = &target.function else { return inferred };
        let known = function.list_known_type_arguments();
        for (parameter, &argument) in self.list_parameters(function).into_iter().zip(arguments) {
            let declared = self.evaluate_expr(function.scope.file, parameter);
            let bound = match declared {
                AbstractValue::Unknown => continue,
                AbstractValue::Variable(variable) if target.free_variables.contains(&variable) => {
                    Some(self.evaluate_bound(variable))
                }
                _ => None,
            };
            let actual = self.evaluate_expr(file, argument);
            for pattern in std::iter::once(declared).chain(bound) {
                self.unify_types(&pattern.apply_substitutions(&known), &actual, &mut inferred);
            }
        }

        // The type variables inside known type arguments belong to the caller, and stay unchanged.
        let mut caller_variables = Vec::new();
        for (_, value) in &known {
            value.collect_type_variables(&mut caller_variables);
        }
        inferred.retain(|(variable, _)| {
            target.free_variables.contains(variable) || !caller_variables.contains(variable)
        });
        inferred
    }
}
