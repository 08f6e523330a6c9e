//! Evaluates the expressions of the IR. The evaluator is the same for all languages.

use std::borrow::Cow;
use std::rc::Rc;

use super::query_cache::QueryKey;
use super::value::{
    AbstractValue, FunctionValue, ResolvedValue, ScopeId, TypeArguments, TypeSubstitution,
    TypeVariable, find_substitution,
};
use super::{FileId, Resolver};
use crate::extract::ir::{BindingRole, DeclarationSpace, Expr, ExprId, ExprOp, ScopeKind, UNKNOWN};

impl<'a> Resolver<'a> {
    /// Returns the value of the expression `id` in `file`.
    pub(super) fn evaluate_expr(&mut self, file: FileId, id: ExprId) -> AbstractValue {
        self.resolve_expr(file, id).value
    }

    /// Returns the value and the referenced symbol of the expression `id` in `file`.
    pub(super) fn resolve_expr(&mut self, file: FileId, id: ExprId) -> ResolvedValue {
        self.resolve_expr_in_space(file, id, DeclarationSpace::Any)
    }

    /// Resolves the expression `id` in `file`. An import binds a name in every declaration space,
    /// so `space` selects the declaration space to search.
    pub(super) fn resolve_expr_in_space(
        &mut self,
        file: FileId,
        id: ExprId,
        space: DeclarationSpace,
    ) -> ResolvedValue {
        if id == UNKNOWN {
            return ResolvedValue::default();
        }
        let mut expr = self.get_ir(file).get_expr(id);
        if expr.space == DeclarationSpace::Any {
            expr.space = space;
        }
        let scope = ScopeId { file, index: expr.left };
        match expr.op {
            ExprOp::Scope => self.resolve_scope_value(scope),
            ExprOp::TypeVariable => {
                AbstractValue::Variable(TypeVariable { scope, index: expr.right }).into()
            }
            ExprOp::Super => AbstractValue::Super(scope).into(),
            _ => self.memoize_query(QueryKey::Expr(file, id, expr.space), |resolver| {
                resolver.resolve_expr_uncached(file, expr)
            }),
        }
    }

    fn resolve_expr_uncached(&mut self, file: FileId, expr: Expr) -> ResolvedValue {
        let Expr { op, space, left, right } = expr;
        let ir = self.get_ir(file);
        let scope = ScopeId { file, index: left };
        match op {
            ExprOp::Name => self.resolve_name(scope, ir.get_name(right), space),
            ExprOp::Builtin => self.resolve_builtin_type(file, ir.get_name(right)),
            ExprOp::Namespace => {
                AbstractValue::new_namespace(self.find_nearest_qualified_name(scope), "", file)
                    .into()
            }
            ExprOp::Module => {
                self.get_module_resolver(file).resolve_specifier(self, scope, ir.get_name(right))
            }
            ExprOp::Local => ResolvedValue {
                symbol: self.get_definition_symbol(file, right),
                value: self.evaluate_expr(file, left),
            },
            ExprOp::Member => {
                let owner = self.evaluate_expr(file, left);
                self.resolve_member(&owner, ir.get_name(right), space, file)
            }
            ExprOp::This => self.evaluate_receiver(scope).into(),
            ExprOp::SelfInstance => self.build_self_instance(scope).into(),
            ExprOp::Tuple => {
                let items = ir.collect_list_items(left).into_iter();
                AbstractValue::Tuple(items.map(|item| self.evaluate_expr(file, item)).collect())
                    .into()
            }
            _ => {
                let operand = self.evaluate_expr(file, left);
                self.apply_operator(op, operand, file, right).into()
            }
        }
    }

    /// Resolves the type `name` of a literal. In a language with global names, a type that is
    /// missing from the stubs resolves to an external type with `name`.
    fn resolve_builtin_type(&mut self, file: FileId, name: &'a str) -> ResolvedValue {
        match self.resolve_builtin_name(file, name, DeclarationSpace::Type) {
            Some(builtin) => builtin,
            None if self.get_language_rules(file).has_global_names() => {
                AbstractValue::new_namespace("", name, file).into()
            }
            None => ResolvedValue::default(),
        }
    }

    /// Applies `op` to the evaluated left `operand` and the unevaluated `right` operand in `file`.
    fn apply_operator(
        &mut self,
        op: ExprOp,
        operand: AbstractValue,
        file: FileId,
        right: u32,
    ) -> AbstractValue {
        let ir = self.get_ir(file);
        match op {
            ExprOp::Union => AbstractValue::union([operand, self.evaluate_expr(file, right)]),
            ExprOp::Labelled | ExprOp::Optional | ExprOp::Variadic => operand,
            ExprOp::Unbound => operand.to_unbound(),
            ExprOp::Fallback if operand.is_known() => operand,
            ExprOp::Fallback => self.evaluate_expr(file, right),
            ExprOp::Instance => {
                // Without type arguments, an overloaded type name refers to the non-generic type.
                let non_generic = self.filter_union_by_type_arity(&operand, file, 0);
                self.instantiate_type(&non_generic)
            }
            ExprOp::TypeOf => operand.into_class(),
            ExprOp::Destructure => {
                let pattern = self.evaluate_expr(file, right);
                self.destructure_value(&operand, &pattern)
            }
            ExprOp::Call => self.evaluate_call(&operand, file, &ir.collect_list_items(right)),
            ExprOp::New => {
                self.evaluate_new_expression(&operand, file, &ir.collect_list_items(right))
            }
            _ => {
                let operand = if op == ExprOp::Apply && matches!(operand, AbstractValue::Union(_)) {
                    self.filter_union_by_type_arity(
                        &operand,
                        file,
                        ir.collect_list_items(right).len(),
                    )
                } else {
                    Cow::Borrowed(&operand)
                };
                let alternatives = operand.as_alternatives().iter();
                AbstractValue::union(
                    alternatives
                        .map(|value| self.apply_operator_to_alternative(op, value, file, right)),
                )
            }
        }
    }

    /// Applies `op` to the non-union `operand`. `op` must distribute over unions.
    fn apply_operator_to_alternative(
        &mut self,
        op: ExprOp,
        operand: &AbstractValue,
        file: FileId,
        right: u32,
    ) -> AbstractValue {
        let ir = self.get_ir(file);
        match op {
            ExprOp::Unwrap => {
                self.unwrap_member(operand, ir.get_name(right), file).unwrap_or_default()
            }
            ExprOp::OptionalUnwrap => self
                .unwrap_member(operand, ir.get_name(right), file)
                .unwrap_or_else(|| operand.clone()),
            ExprOp::Element => self.evaluate_element(operand, right, file),
            ExprOp::Apply => self.apply_type_arguments(operand, file, right),
            ExprOp::Partial => {
                self.evaluate_partial_call(operand, file, &ir.collect_list_items(right))
            }
            ExprOp::Parameter => self.evaluate_parameter_type(operand, right, file),
            _ => AbstractValue::Unknown,
        }
    }

    /// Returns the values of the unnamed bindings with `role` in `scope`.
    pub(super) fn evaluate_unnamed_bindings(
        &mut self,
        scope: ScopeId,
        role: BindingRole,
    ) -> Vec<AbstractValue> {
        let bindings = self.find_unnamed_bindings(scope, role);
        bindings.map(|binding| self.evaluate_expr(scope.file, binding.value)).collect()
    }

    /// Returns the return value of the function `scope`, or the target if `scope` is an alias or an
    /// extension.
    pub(super) fn evaluate_scope_result(&mut self, scope: ScopeId) -> AbstractValue {
        AbstractValue::union(self.evaluate_unnamed_bindings(scope, BindingRole::Result))
    }

    /// Returns the module, function, class or object that `scope` defines.
    fn resolve_scope_value(&mut self, scope: ScopeId) -> ResolvedValue {
        let definition = self.get_scope(scope);
        let value = match definition.kind {
            ScopeKind::Module => AbstractValue::Module(scope),
            ScopeKind::Function => AbstractValue::Function(FunctionValue::new(scope)),
            ScopeKind::Class | ScopeKind::Alias => {
                AbstractValue::Instance(scope, TypeArguments::default()).into_class()
            }
            ScopeKind::Object => AbstractValue::Object(scope, TypeArguments::default()),
            ScopeKind::Namespace | ScopeKind::Block | ScopeKind::Extension => {
                AbstractValue::Unknown
            }
        };
        ResolvedValue { symbol: self.get_definition_symbol(scope.file, definition.symbol), value }
    }

    /// Returns the value of `self` in `scope`, a class or an extension.
    pub(super) fn evaluate_receiver(&mut self, scope: ScopeId) -> AbstractValue {
        match self.get_scope(scope).kind {
            ScopeKind::Extension => self.evaluate_scope_result(scope),
            _ => AbstractValue::Variable(TypeVariable::for_receiver(scope)),
        }
    }

    /// Returns an instance of `class` with the class's type variables as type arguments.
    pub(super) fn build_self_instance(&mut self, class: ScopeId) -> AbstractValue {
        let variables = self.list_type_variables(class);
        let arguments =
            variables.iter().map(|&variable| (variable, AbstractValue::Variable(variable)));
        AbstractValue::Instance(class, arguments.collect())
    }

    /// Returns the type variables that `scope` declares. If `scope` declares no type variables,
    /// returns the type variables passed to its bases.
    pub(super) fn list_type_variables(&mut self, scope: ScopeId) -> Rc<[TypeVariable]> {
        self.memoize_query(QueryKey::TypeVariables(scope), |resolver| {
            let count = resolver.find_unnamed_bindings(scope, BindingRole::TypeParameter).count();
            let mut variables: Vec<_> =
                (0..count as u32).map(|index| TypeVariable { scope, index }).collect();
            if count == 0 && resolver.get_language_rules(scope.file).types_are_values {
                for base in resolver.evaluate_unnamed_bindings(scope, BindingRole::Base) {
                    base.collect_type_variables(&mut variables);
                }
            }
            variables.into()
        })
    }

    /// Returns the upper bound of `variable`. Several bounds form a union.
    pub(super) fn evaluate_bound(&mut self, variable: TypeVariable) -> AbstractValue {
        let scope = variable.scope;
        if variable.is_receiver() {
            return self.build_self_instance(scope);
        }
        let mut parameters = self.find_unnamed_bindings(scope, BindingRole::TypeParameter);
        let Some(parameter) = parameters.nth(variable.index as usize) else {
            return AbstractValue::Unknown;
        };
        // Bounds that are type variables are dropped, since `T: U` and `U: T` would form a cycle.
        let bounds = self.evaluate_expr(scope.file, parameter.value);
        let bounds = bounds.as_alternatives().iter();
        AbstractValue::union(bounds.filter(|bound| !bound.is_type_variable()).cloned())
    }

    /// Returns the upper bound if `value` is a type variable. Otherwise returns `value` unchanged.
    pub(super) fn widen_to_bound(&mut self, value: &AbstractValue) -> AbstractValue {
        match value {
            AbstractValue::Variable(variable) => self.evaluate_bound(*variable),
            _ => value.clone(),
        }
    }

    /// Returns an instance of `type_value`. A function or object type is returned unchanged.
    pub(super) fn instantiate_type(&mut self, type_value: &AbstractValue) -> AbstractValue {
        match type_value {
            AbstractValue::Class(instance) => match &**instance {
                AbstractValue::Instance(scope, type_arguments)
                    if self.get_scope(*scope).kind == ScopeKind::Alias =>
                {
                    let substitutions = self.complete_type_arguments(*scope, type_arguments);
                    self.evaluate_scope_result(*scope).apply_substitutions(&substitutions)
                }
                instance => instance.clone(),
            },
            AbstractValue::External(path) => AbstractValue::ExternalInstance(path.clone()),
            AbstractValue::Union(members) => {
                AbstractValue::union(members.iter().map(|member| self.instantiate_type(member)))
            }
            AbstractValue::Tuple(items) => {
                // The depth is limited because tuples that nest each other grow exponentially.
                let instances = items.iter().map(|item| {
                    if is_nested_tuple(item) {
                        AbstractValue::Unknown
                    } else {
                        self.instantiate_type(item)
                    }
                });
                AbstractValue::Tuple(instances.collect())
            }
            AbstractValue::Module(module) => match self.resolve_module_export(*module).value {
                class @ AbstractValue::Class(_) => self.instantiate_type(&class),
                _ => AbstractValue::Unknown,
            },
            _ => type_value.clone(),
        }
    }

    /// Returns `type_arguments`, extended with an unknown value for each other variable of `scope`.
    pub(super) fn complete_type_arguments(
        &mut self,
        scope: ScopeId,
        type_arguments: &[TypeSubstitution],
    ) -> Vec<TypeSubstitution> {
        let mut completed = type_arguments.to_vec();
        for &variable in self.list_type_variables(scope).iter() {
            if find_substitution(type_arguments, variable).is_none() {
                completed.push((variable, AbstractValue::Unknown));
            }
        }
        completed
    }

    /// Evaluates `target[list]`, which instantiates a generic or indexes a collection.
    fn apply_type_arguments(
        &mut self,
        target: &AbstractValue,
        file: FileId,
        list: ExprId,
    ) -> AbstractValue {
        match target {
            AbstractValue::Class(_) if let Some(class) = target.as_class() => {
                let arguments = self.bind_type_arguments(class, file, list);
                AbstractValue::Instance(class, arguments.into_iter().collect()).into_class()
            }
            AbstractValue::Class(_) | AbstractValue::External(_) => target.clone(),
            AbstractValue::Function(function) => {
                let explicit = self.bind_type_arguments(function.scope, file, list).into_iter();
                let arguments = explicit.chain(function.type_arguments.iter().cloned()).collect();
                AbstractValue::Function(function.with_type_arguments(arguments))
            }
            _ => self.evaluate_index(target, file),
        }
    }

    /// Pairs the type variables of `generic` with instances of the types in `list`.
    fn bind_type_arguments(
        &mut self,
        generic: ScopeId,
        file: FileId,
        list: ExprId,
    ) -> Vec<TypeSubstitution> {
        let variables = self.list_type_variables(generic);
        let items = self.get_ir(file).collect_list_items(list);
        let mut substitutions = Vec::new();
        for (&variable, item) in variables.iter().zip(items) {
            let type_value = self.evaluate_expr(file, item);
            substitutions.push((variable, self.instantiate_type(&type_value)));
        }
        substitutions
    }

    /// Returns the result of indexing `collection`.
    fn evaluate_index(&mut self, collection: &AbstractValue, file: FileId) -> AbstractValue {
        let Some(name) = &self.get_language_rules(file).index_member else {
            return AbstractValue::Unknown;
        };
        self.unwrap_member(collection, name, file).unwrap_or_default()
    }

    /// Returns the positional field `index` of `container` or its pointee. Falls back to the
    /// element type of `container`.
    fn evaluate_element(
        &mut self,
        container: &AbstractValue,
        index: u32,
        file: FileId,
    ) -> AbstractValue {
        if let Some(field) = self.find_positional_field(container, index) {
            return field;
        }
        if let Some(pointee) = self.find_deref_target(container, file)
            && let Some(field) = self.find_positional_field(&pointee, index)
        {
            return field;
        }
        self.evaluate_index(container, file)
    }

    fn find_positional_field(
        &mut self,
        container: &AbstractValue,
        index: u32,
    ) -> Option<AbstractValue> {
        match container {
            AbstractValue::Tuple(items) => items.get(index as usize).cloned(),
            AbstractValue::Instance(scope, type_arguments) => {
                let mut fields = self.find_unnamed_bindings(*scope, BindingRole::Parameter);
                let field = self.evaluate_expr(scope.file, fields.nth(index as usize)?.value);
                let substitutions = self.complete_type_arguments(*scope, type_arguments);
                Some(field.apply_substitutions(&substitutions))
            }
            _ => None,
        }
    }

    /// Returns the result of reading or calling `owner.name`, or `None` if the member does not
    /// exist.
    fn unwrap_member(
        &mut self,
        owner: &AbstractValue,
        name: &'a str,
        file: FileId,
    ) -> Option<AbstractValue> {
        if matches!(owner, AbstractValue::External(_) | AbstractValue::Module(_)) {
            return None;
        }
        let space = if self.get_language_rules(file).has_separate_variable_space {
            DeclarationSpace::Any
        } else {
            DeclarationSpace::ValueAndType
        };
        let member = self.resolve_member(owner, name, space, file).into_known()?.value;
        // A name that starts with `$` is a synthetic field, which is read and never called.
        Some(match member.as_alternatives().first() {
            _ if name.starts_with('$') => member,
            Some(AbstractValue::Function(_)) => self.evaluate_call(&member, file, &[]),
            Some(AbstractValue::Class(_)) => self.instantiate_type(&member),
            _ => member,
        })
    }

    /// Narrows `scrutinee` to the struct or enum variant `pattern`, preserving the type arguments.
    fn destructure_value(
        &mut self,
        scrutinee: &AbstractValue,
        pattern: &AbstractValue,
    ) -> AbstractValue {
        let AbstractValue::Function(variant) = pattern else {
            let instance = self.instantiate_type(pattern);
            let mut alternatives = scrutinee.as_alternatives().iter();
            return alternatives
                .find(|value| value.is_same_type(&instance))
                .cloned()
                .unwrap_or(instance);
        };
        let enum_instance = self.evaluate_scope_result(variant.scope);
        let mut substitutions = Vec::new();
        self.unify_types(&enum_instance, scrutinee, &mut substitutions);
        if let Some(enum_scope) = enum_instance.as_instance() {
            substitutions = self.complete_type_arguments(enum_scope, &substitutions);
        }
        AbstractValue::Instance(variant.scope, substitutions.into_iter().collect())
    }
}

/// Returns `true` if `value` is a tuple that contains a tuple.
fn is_nested_tuple(value: &AbstractValue) -> bool {
    let AbstractValue::Tuple(items) = value else { return false };
    items.iter().any(|item| matches!(item, AbstractValue::Tuple(_)))
}
