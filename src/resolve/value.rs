//! The abstract values that expressions evaluate to, and the substitution of type variables.

use std::rc::Rc;

use super::{FileId, SymbolId};
use crate::extract::ir::RECEIVER_INDEX;

const MAX_UNION_MEMBERS: usize = 8;
/// The maximum member count for a union of functions, which is usually an overload set.
const MAX_OVERLOADS: usize = 40;
/// The maximum number of type variables that a function or object captures from enclosing scopes.
const MAX_CAPTURED_VARIABLES: usize = 12;
/// The maximum number of nested values that one traversal visits.
const MAX_VISITED_NODES: u32 = 128;

/// A file and an index into the scopes of its IR.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ScopeId {
    pub file: FileId,
    pub index: u32,
}

impl ScopeId {
    /// Returns the top-level scope of `file`.
    pub fn for_file(file: FileId) -> Self {
        Self { file, index: 0 }
    }

    pub fn is_file(self) -> bool {
        self.index == 0
    }
}

/// A scope and an index into its type parameters.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct TypeVariable {
    pub scope: ScopeId,
    pub index: u32,
}

impl TypeVariable {
    /// Returns the type variable for `self` in `class`. The receiver may be a subclass of `class`.
    pub fn for_receiver(class: ScopeId) -> Self {
        Self { scope: class, index: RECEIVER_INDEX }
    }

    pub fn is_receiver(self) -> bool {
        self.index == RECEIVER_INDEX
    }
}

/// A type variable and its replacement value.
pub(super) type TypeSubstitution = (TypeVariable, AbstractValue);

/// Returns the value that `substitutions` assign to `variable`.
pub(super) fn find_substitution(
    substitutions: &[TypeSubstitution],
    variable: TypeVariable,
) -> Option<&AbstractValue> {
    substitutions.iter().find(|(key, _)| *key == variable).map(|(_, value)| value)
}

/// A shared list of substitutions. An empty list allocates nothing.
#[derive(Clone, Default)]
pub(super) struct TypeArguments(Option<Rc<[TypeSubstitution]>>);

impl std::ops::Deref for TypeArguments {
    type Target = [TypeSubstitution];

    fn deref(&self) -> &Self::Target {
        self.0.as_deref().unwrap_or_default()
    }
}

impl FromIterator<TypeSubstitution> for TypeArguments {
    fn from_iter<I: IntoIterator<Item = TypeSubstitution>>(substitutions: I) -> Self {
        let mut substitutions = substitutions.into_iter().peekable();
        Self(substitutions.peek().is_some().then(|| substitutions.collect()))
    }
}

#[derive(Clone)]
pub(super) struct FunctionValue {
    pub scope: ScopeId,
    pub type_arguments: TypeArguments,
    /// Whether the function is a method accessed through its class, with the receiver as the first
    /// argument.
    pub is_unbound: bool,
}

impl FunctionValue {
    pub fn new(scope: ScopeId) -> Self {
        Self { scope, type_arguments: TypeArguments::default(), is_unbound: false }
    }

    pub fn with_type_arguments(&self, type_arguments: TypeArguments) -> Self {
        Self { type_arguments, ..*self }
    }

    /// Returns the type arguments whose values are known.
    pub fn list_known_type_arguments(&self) -> Vec<TypeSubstitution> {
        self.type_arguments.iter().filter(|(_, value)| value.is_known()).cloned().collect()
    }
}

/// A path to an item that has no definition in the index.
#[derive(Clone)]
pub(super) struct ExternalPath {
    pub origin: ExternalOrigin,
    /// The import specifier followed by the accessed member names, joined with dots.
    pub path: String,
    pub importer: FileId,
}

#[derive(Clone, PartialEq)]
pub(super) enum ExternalOrigin {
    Package(String),
    /// A package that is in scope without an import.
    Prelude(String),
    /// A possible namespace, which any file may declare. Contains the name of the enclosing
    /// namespace; the path is relative to the enclosing namespace or to one of its ancestors.
    Namespace(String),
    /// A local import that resolves to no file.
    Missing,
}

impl ExternalPath {
    pub fn get_package_name(&self) -> Option<&str> {
        match &self.origin {
            ExternalOrigin::Package(name) | ExternalOrigin::Prelude(name) => Some(name),
            ExternalOrigin::Namespace(_) | ExternalOrigin::Missing => None,
        }
    }

    pub fn get_last_segment(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }
}

/// A value, and the defining symbol if the value was resolved from a name.
#[derive(Clone, Default)]
pub(super) struct ResolvedValue {
    pub symbol: Option<SymbolId>,
    pub value: AbstractValue,
}

impl ResolvedValue {
    /// Returns the union of `alternatives`. The result has a symbol only if the alternatives'
    /// symbols do not conflict.
    pub fn from_alternatives(alternatives: Vec<Self>) -> Self {
        let mut symbols = alternatives.iter().filter_map(|alternative| alternative.symbol);
        let symbol = symbols.next().filter(|&first| symbols.all(|other| other == first));
        let value =
            AbstractValue::union(alternatives.into_iter().map(|alternative| alternative.value));
        Self { symbol, value }
    }

    pub fn is_known(&self) -> bool {
        self.symbol.is_some() || self.value.is_known()
    }

    pub fn into_known(self) -> Option<Self> {
        self.is_known().then_some(self)
    }
}

impl From<AbstractValue> for ResolvedValue {
    fn from(value: AbstractValue) -> Self {
        Self { symbol: None, value }
    }
}

/// The static approximation of a runtime value. Types are also represented as values.
#[derive(Clone, Default)]
pub(super) enum AbstractValue {
    #[default]
    Unknown,
    Module(ScopeId),
    External(Rc<ExternalPath>),
    /// An instance of an external type.
    ExternalInstance(Rc<ExternalPath>),
    /// The type of the wrapped value.
    Class(Rc<AbstractValue>),
    Instance(ScopeId, TypeArguments),
    Object(ScopeId, TypeArguments),
    Function(FunctionValue),
    Variable(TypeVariable),
    /// The receiver in a class, restricted to inherited members.
    Super(ScopeId),
    Tuple(Rc<[AbstractValue]>),
    Union(Rc<[AbstractValue]>),
}

impl AbstractValue {
    pub fn new_external(origin: ExternalOrigin, path: &str, importer: FileId) -> Self {
        Self::External(Rc::new(ExternalPath { origin, path: path.into(), importer }))
    }

    /// Returns the possible namespace `path`, referenced by `importer` in the namespace
    /// `enclosing`.
    pub fn new_namespace(enclosing: &str, path: &str, importer: FileId) -> Self {
        Self::new_external(ExternalOrigin::Namespace(enclosing.into()), path, importer)
    }

    /// Returns the union of `values`, with unknown values and duplicate types removed.
    pub fn union(values: impl IntoIterator<Item = Self>) -> Self {
        let mut members: Vec<Self> = Vec::new();
        for value in values {
            for member in value.as_alternatives() {
                let limit = if member.is_function() { MAX_OVERLOADS } else { MAX_UNION_MEMBERS };
                match members.iter().position(|existing| existing.is_same_type(member)) {
                    Some(index) if members[index].is_raw_instance() => {
                        members[index] = member.clone();
                    }
                    None if members.len() < limit => members.push(member.clone()),
                    _ => {}
                }
            }
        }
        if members.len() > 1 {
            Self::Union(members.into())
        } else {
            members.pop().unwrap_or_default()
        }
    }

    /// Returns the type of this value.
    pub fn into_class(self) -> Self {
        if self.is_known() { Self::Class(Rc::new(self)) } else { self }
    }

    /// Returns this value with `is_unbound` set on each function alternative.
    pub fn to_unbound(&self) -> Self {
        Self::union(self.as_alternatives().iter().map(|value| match value {
            Self::Function(function) => {
                Self::Function(FunctionValue { is_unbound: true, ..function.clone() })
            }
            other => other.clone(),
        }))
    }

    /// Returns the scope of the class that this value is an instance of.
    pub fn as_instance(&self) -> Option<ScopeId> {
        if let Self::Instance(class, _) = self { Some(*class) } else { None }
    }

    /// Returns the class scope, or `None` if this value is not a class.
    pub fn as_class(&self) -> Option<ScopeId> {
        if let Self::Class(instance) = self { instance.as_instance() } else { None }
    }

    /// Returns the scope that binds the members of this value, with its type arguments.
    pub fn as_member_scope(&self) -> Option<(ScopeId, &[TypeSubstitution])> {
        match self {
            Self::Instance(scope, type_arguments)
            | Self::Object(scope, type_arguments)
            | Self::Function(FunctionValue { scope, type_arguments, .. }) => {
                Some((*scope, type_arguments))
            }
            _ => None,
        }
    }

    /// Returns the members of a union, an empty slice for `Unknown`, or else a slice with only
    /// `self`.
    pub fn as_alternatives(&self) -> &[Self] {
        match self {
            Self::Unknown => &[],
            Self::Union(members) => members,
            single => std::slice::from_ref(single),
        }
    }

    /// Returns the functions of an overload set.
    pub fn to_overloads(&self) -> Option<Vec<&FunctionValue>> {
        let functions = self.as_alternatives().iter().map(|value| match value {
            Self::Function(function) => Some(function),
            _ => None,
        });
        if self.is_known() { functions.collect() } else { None }
    }

    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown)
    }

    pub fn is_function(&self) -> bool {
        matches!(self, Self::Function(_))
    }

    pub fn is_type_variable(&self) -> bool {
        matches!(self, Self::Variable(_))
    }

    /// Returns `true` if this value is a function or a union that contains only functions.
    pub fn is_overload_set(&self) -> bool {
        self.is_known() && self.as_alternatives().iter().all(Self::is_function)
    }

    /// Returns `true` if this value is an instance with no known type argument.
    pub fn is_raw_instance(&self) -> bool {
        let Self::Instance(_, type_arguments) = self else { return false };
        !type_arguments.iter().any(|(_, value)| value.is_known())
    }

    /// Returns `true` if this value equals `other` when type arguments are ignored.
    pub fn is_same_type(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Module(left), Self::Module(right))
            | (Self::Instance(left, _), Self::Instance(right, _))
            | (Self::Object(left, _), Self::Object(right, _)) => left == right,
            (Self::Function(left), Self::Function(right)) => left.scope == right.scope,
            (Self::Variable(left), Self::Variable(right)) => left == right,
            (Self::ExternalInstance(left), Self::ExternalInstance(right)) => {
                left.get_last_segment() == right.get_last_segment()
            }
            (Self::Class(left), Self::Class(right)) => left.is_same_type(right),
            (Self::Tuple(left), Self::Tuple(right)) => left.len() == right.len(),
            _ => false,
        }
    }

    /// Returns `true` if the known parts of `self` and `other` represent the same type.
    pub fn is_equivalent_to(&self, other: &Self) -> bool {
        let is_compatible = |left: &Self, right: &Self| {
            !left.is_known() || !right.is_known() || left.is_equivalent_to(right)
        };
        match (self, other) {
            (Self::Unknown, Self::Unknown)
            | (Self::Variable(_), Self::Variable(_))
            | (Self::Function(_), Self::Function(_)) => true,
            _ if !self.is_same_type(other) => false,
            (Self::Instance(_, left), Self::Instance(_, right)) => {
                left.iter().zip(right.iter()).all(|(left, right)| is_compatible(&left.1, &right.1))
            }
            (Self::Tuple(left), Self::Tuple(right)) => {
                left.iter().zip(right.iter()).all(|(left, right)| is_compatible(left, right))
            }
            _ => true,
        }
    }

    /// Appends the type variables that occur in this value to `variables`, without duplicates.
    pub fn collect_type_variables(&self, variables: &mut Vec<TypeVariable>) {
        let mut pending = vec![self];
        for _ in 0..MAX_VISITED_NODES {
            let Some(value) = pending.pop() else { break };
            match value {
                Self::Variable(variable) if !variables.contains(variable) => {
                    variables.push(*variable);
                }
                Self::Class(instance) => pending.push(instance),
                Self::Instance(_, type_arguments) => {
                    pending.extend(type_arguments.iter().rev().map(|(_, value)| value));
                }
                Self::Tuple(items) | Self::Union(items) => pending.extend(items.iter().rev()),
                _ => {}
            }
        }
    }

    /// Returns this value with the type variables of `substitutions` replaced.
    pub fn apply_substitutions(&self, substitutions: &[TypeSubstitution]) -> Self {
        if substitutions.is_empty() {
            return self.clone();
        }
        TypeSubstituter { substitutions, remaining_nodes: MAX_VISITED_NODES }.rewrite_value(self)
    }
}

/// One bounded traversal that replaces type variables.
struct TypeSubstituter<'s> {
    substitutions: &'s [TypeSubstitution],
    /// The remaining node budget. Values visited after the budget reaches 0 become `Unknown`.
    remaining_nodes: u32,
}

impl TypeSubstituter<'_> {
    fn rewrite_value(&mut self, value: &AbstractValue) -> AbstractValue {
        if self.remaining_nodes == 0 {
            return AbstractValue::Unknown;
        }
        self.remaining_nodes -= 1;

        // A function or object may use any enclosing type variable, so all substitutions are
        // captured.
        let captured = self.substitutions;
        match value {
            AbstractValue::Variable(variable) => {
                find_substitution(self.substitutions, *variable).unwrap_or(value).clone()
            }
            AbstractValue::Instance(scope, arguments) => {
                AbstractValue::Instance(*scope, self.rewrite_arguments(arguments, &[]))
            }
            AbstractValue::Object(scope, arguments) => {
                AbstractValue::Object(*scope, self.rewrite_arguments(arguments, captured))
            }
            AbstractValue::Function(function) => {
                let arguments = self.rewrite_arguments(&function.type_arguments, captured);
                AbstractValue::Function(function.with_type_arguments(arguments))
            }
            AbstractValue::Class(instance) => self.rewrite_value(instance).into_class(),
            AbstractValue::Tuple(items) => {
                AbstractValue::Tuple(items.iter().map(|item| self.rewrite_value(item)).collect())
            }
            AbstractValue::Union(members) => {
                AbstractValue::union(members.iter().map(|member| self.rewrite_value(member)))
            }
            _ => value.clone(),
        }
    }

    /// Rewrites the values in `arguments`, and appends each substitution in `captured` whose
    /// variable is not in `arguments`.
    fn rewrite_arguments(
        &mut self,
        arguments: &TypeArguments,
        captured: &[TypeSubstitution],
    ) -> TypeArguments {
        let rewritten =
            arguments.iter().map(|(variable, value)| (*variable, self.rewrite_value(value)));
        let added = captured
            .iter()
            .filter(|(variable, _)| find_substitution(arguments, *variable).is_none());
        rewritten.chain(added.cloned()).take(MAX_CAPTURED_VARIABLES).collect()
    }
}
