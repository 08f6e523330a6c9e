//! Infers type variables by unifying a declared type with the type of an actual value.

use super::Resolver;
use super::value::{AbstractValue, FunctionValue, TypeSubstitution, find_substitution};

/// The maximum unification depth. More deeply nested types are assumed to unify.
const MAX_UNIFICATION_DEPTH: u32 = 5;

impl Resolver<'_> {
    /// Binds the type variables in `pattern` to the corresponding parts of `actual`, and appends
    /// the substitutions to `inferred`. Returns `false` if `pattern` and `actual` are incompatible.
    pub(super) fn unify_types(
        &mut self,
        pattern: &AbstractValue,
        actual: &AbstractValue,
        inferred: &mut Vec<TypeSubstitution>,
    ) -> bool {
        self.unify_types_with_depth_limit(pattern, actual, inferred, MAX_UNIFICATION_DEPTH)
    }

    fn unify_types_with_depth_limit(
        &mut self,
        pattern: &AbstractValue,
        actual: &AbstractValue,
        inferred: &mut Vec<TypeSubstitution>,
        depth: u32,
    ) -> bool {
        let Some(depth) = depth.checked_sub(1) else { return true };
        match (pattern, actual) {
            (AbstractValue::Unknown, _) | (_, AbstractValue::Unknown) => true,
            (AbstractValue::Variable(variable), _) => {
                if find_substitution(inferred, *variable).is_none() {
                    inferred.push((*variable, actual.clone()));
                }
                true
            }
            (AbstractValue::Union(members), _) => {
                // In `T | Promise<T>`, the bare `T` matches only types that no other union member
                // matches.
                let concrete = members.iter().filter(|member| !member.is_type_variable());
                let variables = members.iter().filter(|member| member.is_type_variable());
                concrete.chain(variables).any(|member| {
                    self.unify_types_with_depth_limit(member, actual, inferred, depth)
                })
            }
            (_, AbstractValue::Union(members)) => members
                .iter()
                .any(|member| self.unify_types_with_depth_limit(pattern, member, inferred, depth)),
            (AbstractValue::Class(pattern), AbstractValue::Class(_)) => {
                let actual = self.instantiate_type(actual);
                self.unify_types_with_depth_limit(pattern, &actual, inferred, depth)
            }
            (AbstractValue::Tuple(patterns), AbstractValue::Tuple(items)) => {
                patterns.iter().zip(items.iter()).all(|(pattern, item)| {
                    self.unify_types_with_depth_limit(pattern, item, inferred, depth)
                })
            }
            (
                AbstractValue::Function(signature),
                AbstractValue::Function(_) | AbstractValue::Class(_),
            ) => self.unify_return_types(signature, actual, inferred, depth),
            (AbstractValue::Instance(_, pattern_arguments), AbstractValue::Instance(..)) => {
                let Some(AbstractValue::Instance(_, arguments)) =
                    self.upcast_instance(actual, pattern)
                else {
                    return false;
                };
                pattern_arguments.iter().all(|(variable, pattern)| {
                    let actual =
                        find_substitution(&arguments, *variable).unwrap_or(&AbstractValue::Unknown);
                    self.unify_types_with_depth_limit(pattern, actual, inferred, depth)
                })
            }
            (AbstractValue::Instance(..), AbstractValue::Variable(variable)) => {
                let bound = self.evaluate_bound(*variable);
                self.unify_types_with_depth_limit(pattern, &bound, inferred, depth)
            }
            _ => pattern.is_same_type(actual),
        }
    }

    /// Unifies the return type of `signature` with the result of `callable`, a function or a class.
    fn unify_return_types(
        &mut self,
        signature: &FunctionValue,
        callable: &AbstractValue,
        inferred: &mut Vec<TypeSubstitution>,
        depth: u32,
    ) -> bool {
        let pattern = self.evaluate_return_type(signature);
        let mut variables = Vec::new();
        pattern.collect_type_variables(&mut variables);
        if variables.is_empty() {
            return true;
        }
        let actual = match callable {
            AbstractValue::Function(function) => self.evaluate_return_type(function),
            class => self.instantiate_type(class),
        };
        self.unify_types_with_depth_limit(&pattern, &actual, inferred, depth)
    }

    fn evaluate_return_type(&mut self, function: &FunctionValue) -> AbstractValue {
        self.evaluate_scope_result(function.scope).apply_substitutions(&function.type_arguments)
    }

    /// Upcasts `instance` to the type of `target`. Returns `None` if `target` is neither the same
    /// type nor an ancestor type.
    fn upcast_instance(
        &mut self,
        instance: &AbstractValue,
        target: &AbstractValue,
    ) -> Option<AbstractValue> {
        if instance.is_same_type(target) {
            return Some(instance.clone());
        }
        let (class, type_arguments) = instance.as_member_scope()?;
        let ancestors = self.list_ancestors(class);
        let ancestor = ancestors.iter().find(|ancestor| ancestor.is_same_type(target))?;
        Some(ancestor.apply_substitutions(type_arguments))
    }
}
