//! The intermediate representation (IR) that every language lowers to and the resolver reads.
//!
//! The IR has no local variables: each use is replaced by the expression assigned to the variable.
//! The IR contains only externally accessible scopes, and expressions whose meaning depends on
//! other files. Lists are linked through [`ExprOp::List`], and all ids are indexes into [`FileIr`].

use std::ops::Range;

use rkyv::rancor::{Infallible, ResultExt, Strategy};
use rkyv::{Archive, Deserialize, Serialize};

use super::language::DIRECTORY_INDEX_STEMS;

/// An index into [`FileIr::exprs`].
pub type ExprId = u32;
/// An index into [`FileIr::name_ends`].
pub type NameId = u32;

/// The id of the unknown expression, which is also the empty list.
pub const UNKNOWN: ExprId = 0;
/// The id of the empty name.
pub const EMPTY_NAME: NameId = 0;
/// The index of the file's top-level scope.
pub const FILE_SCOPE: u32 = 0;
/// The symbol index of a scope or binding that defines no symbol.
pub const NO_SYMBOL: u32 = 0;
/// The reserved parameter index of `self`, and the reserved type variable index of its type.
pub const RECEIVER_INDEX: u32 = u32::MAX;
/// The name bound to a value that replaces the whole module, as in `module.exports = …`.
pub const MODULE_EXPORT_NAME: &str = "=";
/// The name of a module's default export.
pub const DEFAULT_EXPORT_NAME: &str = "default";
/// The global name for an extension that applies to every type, as in `impl<T> Trait for T`.
pub const BLANKET_EXTENSION_NAME: &str = "*";
/// The member name of a constructor that is declared with the name of its class.
pub const CLASS_NAMED_CONSTRUCTOR: &str = "$new";
/// The global name of imports that apply to a whole project, as `global using` does.
pub const GLOBAL_IMPORTS_NAME: &str = " imports";
/// The label of an argument that follows the parentheses and binds to the last parameter.
pub const TRAILING_ARGUMENT_LABEL: &str = " trailing";

/// The maximum number of same-name bindings that are scanned linearly before a binary search.
const MAX_LINEAR_SCAN_COUNT: usize = 4;

/// The IR of one file.
#[derive(Debug, Default, Archive, Serialize)]
pub struct FileIr {
    /// All names, concatenated.
    pub names: String,
    /// The end offset of each name in `names`.
    pub name_ends: Vec<u32>,
    /// Deduplicated expressions. Operands precede the expressions that use them.
    pub exprs: Vec<Expr>,
    /// The scopes, starting with [`FILE_SCOPE`].
    pub scopes: Vec<Scope>,
    /// The number of leading `scopes` that are reachable from other files.
    pub interface_scope_count: u32,
    /// The bindings of all scopes. [`Scope::bindings`] is an index range into this vector.
    pub bindings: Vec<Binding>,
    /// The entries of the global name table, sorted by name. Other files find these entries without
    /// importing this file.
    pub global_bindings: Vec<Binding>,
    pub references: Vec<Reference>,
}

/// A value or type expression. [`ExprOp::get_operand_kinds`] defines `left` and `right`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub struct Expr {
    pub op: ExprOp,
    pub space: DeclarationSpace,
    pub left: u32,
    pub right: u32,
}

/// The operator of an [`Expr`]. Types and values use the same operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub enum ExprOp {
    Unknown,
    /// A name lookup that starts in a scope.
    Name,
    /// The module that an import specifier resolves to from a scope.
    Module,
    /// The namespace that encloses a scope, as the start of a path.
    Namespace,
    /// A name declared in the language's stubs.
    Builtin,
    /// The function, class, module or object that a scope represents.
    Scope,
    /// The `self` of a class, which may be an instance of a subclass.
    This,
    /// An instance of a class, with its own type variables as type arguments.
    SelfInstance,
    /// The `self` of a class, with member lookup starting at its bases.
    Super,
    /// A type variable of a scope, by index.
    TypeVariable,
    /// The value of a local variable, with the variable's symbol if it has one.
    Local,
    Member,
    /// A field of a tuple or variant, by index.
    Element,
    /// The result of reading or calling a member, as one iteration, unwrap or await step.
    Unwrap,
    /// Like `Unwrap`, but evaluates to the operand itself if the operand lacks the member.
    OptionalUnwrap,
    Call,
    New,
    /// A function with its type variables inferred from the leading arguments.
    Partial,
    /// The type of a function's parameter, by index.
    Parameter,
    /// A generic applied to type arguments, or a collection applied to an index.
    Apply,
    /// An instance of a type.
    Instance,
    /// The type of a value.
    TypeOf,
    /// A value matched against the variant or struct that a pattern names.
    Destructure,
    /// The union of two possible values.
    Union,
    /// The left value if it is known, and otherwise the right value.
    Fallback,
    Tuple,
    /// The list `left` with the item `right` appended.
    List,
    /// An argument or parameter with a label.
    Labelled,
    /// A parameter with a default value.
    Optional,
    /// A parameter that accepts any number of arguments.
    Variadic,
    /// A function that takes its receiver as the first argument.
    Unbound,
}

/// The table that an operand of an [`Expr`] indexes.
#[derive(Clone, Copy, PartialEq)]
pub enum OperandKind {
    Expr,
    Name,
    Scope,
    Symbol,
    /// A plain integer, or an unused operand.
    Number,
}

impl ExprOp {
    /// Returns the kinds of the left and right operands.
    pub fn get_operand_kinds(self) -> [OperandKind; 2] {
        use OperandKind::{Expr, Name, Number, Scope, Symbol};
        match self {
            Self::Unknown => [Number, Number],
            Self::Name | Self::Module => [Scope, Name],
            Self::Builtin => [Number, Name],
            Self::Namespace
            | Self::Scope
            | Self::This
            | Self::SelfInstance
            | Self::Super
            | Self::TypeVariable => [Scope, Number],
            Self::Local => [Expr, Symbol],
            Self::Member | Self::Unwrap | Self::OptionalUnwrap | Self::Labelled => [Expr, Name],
            Self::Optional
            | Self::Variadic
            | Self::Unbound
            | Self::Element
            | Self::Parameter
            | Self::Instance
            | Self::TypeOf
            | Self::Tuple => [Expr, Number],
            Self::Call
            | Self::New
            | Self::Partial
            | Self::Apply
            | Self::Destructure
            | Self::Union
            | Self::Fallback
            | Self::List => [Expr, Expr],
        }
    }
}

/// A bit set of the declaration spaces of a name. A name can have one meaning in each space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
#[repr(u8)]
pub enum DeclarationSpace {
    #[default]
    Value = 1,
    Type = 2,
    ValueAndType = 3,
    Macro = 4,
    /// Fields, in languages where a field and a method may have the same name.
    Field = 8,
    /// A name that is not called, in languages where a variable and a function may share a name.
    FieldOrType = 10,
    /// Class methods, in languages that keep them separate from instance methods.
    Static = 16,
    /// A name in code whose receiver is the class, in the same languages.
    ValueOrStatic = 17,
    /// An import, which binds a name in every space.
    Any = 31,
}

impl DeclarationSpace {
    /// Returns `true` if `self` and `other` have a space in common.
    pub fn overlaps(self, other: Self) -> bool {
        self as u8 & other as u8 != 0
    }
}

/// A module, type, function or block in which the resolver can look up names.
#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub struct Scope {
    pub kind: ScopeKind,
    /// An identifier that is unique in the file and stable across edits to other scopes.
    pub key: u32,
    /// The index of the symbol that the scope represents, or [`NO_SYMBOL`].
    pub symbol: u32,
    /// The scope in which a name lookup continues.
    pub parent: u32,
    /// The dotted name of a namespace, or of a class that is declared in several files.
    pub qualified_name: NameId,
    /// The scope's range in [`FileIr::bindings`], sorted by name. Unnamed bindings, which are
    /// properties of the scope, come first.
    pub bindings: Range<u32>,
}

/// The construct that a [`Scope`] represents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub enum ScopeKind {
    Module,
    /// The part of a namespace or package that one file declares.
    Namespace,
    Block,
    Function,
    /// Any named type with members.
    Class,
    /// An object literal or an object type.
    Object,
    Alias,
    /// Members added to a type outside its declaration, as in a Rust `impl`.
    Extension,
}

/// A name bound to a value or, with [`EMPTY_NAME`], a property of a scope such as a base class.
#[derive(Clone, Copy, Debug, Archive, Serialize, Deserialize)]
pub struct Binding {
    pub name: NameId,
    pub value: ExprId,
    /// The index of the symbol that the binding defines, or [`NO_SYMBOL`].
    pub symbol: u32,
    pub role: BindingRole,
    pub space: DeclarationSpace,
    pub visibility: Visibility,
    /// Whether the binding is outside the default build, so that same-name bindings take
    /// precedence.
    pub is_fallback: bool,
    /// The list of macro calls that enclose the binding. Each call may add a build condition.
    pub enclosing_macros: ExprId,
}

/// The role that the value of a [`Binding`] has in its scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub enum BindingRole {
    Definition,
    /// A function that is called implicitly on property access.
    Getter,
    /// Another name for the definition that the value refers to.
    Alias,
    /// A variable with a type annotation.
    Declared,
    /// One assignment to a variable.
    Assigned,

    /// A type parameter. The binding's value is the parameter's bound.
    TypeParameter,
    Receiver,
    Parameter,
    /// The return type of a function, the target of an alias, or the type of an extension.
    Result,
    Base,
    Interface,
    /// A module whose names are all imported.
    GlobImport,
    /// A module that the file depends on. The module system determines which names are imported.
    Dependency,
    /// Marks a function that is declared without a body.
    Declaration,
    /// Marks a macro that excludes its argument items from the default build.
    ConditionalMacro,

    /// A global binding of an extension, under the name of the extended type.
    Extension,
    /// A global binding for a module in a separate file. A public binding exports the module's
    /// macros.
    ChildModule,
    /// A global binding for the scope that contains a definition. The binding's name is the
    /// definition's [`join_qualified_name`] or [`format_extension_key`].
    DefiningScope,
    /// A global binding for a namespace fragment, under the namespace's qualified name. A partial
    /// class or an extension has this binding only if it adds bases, under a
    /// [`format_extension_key`] with an empty member name.
    PartialScope,
}

impl BindingRole {
    /// Returns `true` for a base class or an implemented interface.
    pub(super) fn is_supertype(self) -> bool {
        matches!(self, Self::Base | Self::Interface)
    }
}

/// The visibility of a [`Binding`] to other code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub enum Visibility {
    #[default]
    Private,
    Public,
    /// Visible to importers only: the name is not bound in its own scope.
    Exported,
}

/// A use of an expression, which the resolver converts to graph edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub struct Reference {
    pub expr: ExprId,
    /// The argument list of a call. Set only in languages with overloads.
    pub arguments: ExprId,
    pub line: u32,
    /// The index of the innermost symbol that contains the reference.
    pub enclosing_symbol: u32,
    // The one-byte fields are adjacent, because the archived form keeps this order and its padding.
    /// The number of explicit type arguments of a call. Set only in languages with overloads.
    pub type_argument_count: u8,
    pub kind: ReferenceKind,
    pub is_type_only: bool,
}

/// The way in which a [`Reference`] uses its expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub enum ReferenceKind {
    Mention,
    /// A mention as the target of an assignment, which calls no getter.
    Assignment,
    /// A key of a struct or object literal, which has an edge only if it names a field.
    FieldInitializer,
    Call,
    Import,
    /// The declaration of a child module.
    ModuleDeclaration,
    /// The reference from a class or extension to its bases and overridden members.
    Inheritance,
    /// The reference from a function definition to its prototypes.
    Definition,
}

impl Expr {
    /// Creates an expression in the value space.
    pub(super) fn new(op: ExprOp, left: u32, right: u32) -> Self {
        Self { op, space: DeclarationSpace::Value, left, right }
    }
}

impl Binding {
    /// Creates a private binding in the value space that defines no symbol.
    pub(super) fn new(role: BindingRole, name: NameId, value: ExprId) -> Self {
        Self {
            name,
            value,
            symbol: NO_SYMBOL,
            role,
            space: DeclarationSpace::Value,
            visibility: Visibility::Private,
            is_fallback: false,
            enclosing_macros: UNKNOWN,
        }
    }
}

/// Deserializes a small `archived` record that needs no allocation.
#[inline]
pub fn deserialize_archived<T>(archived: &impl Deserialize<T, Strategy<(), Infallible>>) -> T {
    rkyv::api::low::deserialize(archived).always_ok()
}

impl FileIr {
    /// Returns the text of `name`.
    pub(super) fn get_name(&self, name: NameId) -> &str {
        let start = self.name_ends[name.saturating_sub(1) as usize];
        let end = self.name_ends[name as usize];
        &self.names[start as usize..end as usize]
    }

    /// Returns the names of the global bindings, in sorted order.
    pub fn iter_global_names(&self) -> impl Iterator<Item = &str> {
        self.global_bindings.iter().map(|binding| self.get_name(binding.name))
    }
}

impl ArchivedFileIr {
    /// Returns the text of `name`.
    pub fn get_name(&self, name: NameId) -> &str {
        if name == EMPTY_NAME {
            return "";
        }
        let start = self.name_ends[name as usize - 1].to_native();
        let end = self.name_ends[name as usize].to_native();
        &self.names[start as usize..end as usize]
    }

    /// Returns the expression with the id `expr`.
    pub fn get_expr(&self, expr: ExprId) -> Expr {
        deserialize_archived(&self.exprs[expr as usize])
    }

    /// Returns the scope with the index `scope`.
    pub fn get_scope(&self, scope: u32) -> Scope {
        deserialize_archived(&self.scopes[scope as usize])
    }

    /// Returns all bindings of `scope`, sorted by name.
    pub fn get_scope_bindings(&self, scope: u32) -> &[ArchivedBinding] {
        let Range { start, end } = self.get_scope(scope).bindings;
        &self.bindings[start as usize..end as usize]
    }

    /// Returns the bindings of `name` in `scope`.
    pub fn find_bindings(&self, scope: u32, name: &str) -> &[ArchivedBinding] {
        self.search_sorted_bindings(self.get_scope_bindings(scope), name)
    }

    /// Returns the scopes in which the file adds names to a namespace.
    pub fn iter_namespace_scopes(&self) -> impl Iterator<Item = u32> {
        (0..self.interface_scope_count.to_native())
            .filter(|&scope| self.get_scope(scope).kind == ScopeKind::Namespace)
    }

    /// Returns the qualified name of the file's first namespace.
    pub fn find_first_namespace_name(&self) -> Option<&str> {
        let scope = self.iter_namespace_scopes().next()?;
        Some(self.get_name(self.get_scope(scope).qualified_name))
    }

    /// Returns the global bindings of `name`.
    pub fn find_global_bindings(&self, name: &str) -> &[ArchivedBinding] {
        self.search_sorted_bindings(&self.global_bindings, name)
    }

    /// Returns the bindings of `name` in `bindings`, which must be sorted by name.
    fn search_sorted_bindings<'b>(
        &self,
        bindings: &'b [ArchivedBinding],
        name: &str,
    ) -> &'b [ArchivedBinding] {
        let start =
            bindings.partition_point(|binding| self.get_name(binding.name.to_native()) < name);
        let tail = &bindings[start..];
        let has_name = |binding: &ArchivedBinding| self.get_name(binding.name.to_native()) == name;

        // Nearly every name has at most one binding, so a linear scan finds the end faster.
        match tail.iter().take(MAX_LINEAR_SCAN_COUNT).position(|binding| !has_name(binding)) {
            Some(count) => &tail[..count],
            None => &tail[..tail.partition_point(has_name)],
        }
    }

    /// Returns the items of `list`, in order.
    pub fn collect_list_items(&self, mut list: ExprId) -> Vec<ExprId> {
        let mut items = Vec::new();
        while list != UNKNOWN {
            let link = self.get_expr(list);
            items.push(link.right);
            list = link.left;
        }
        items.reverse();
        items
    }
}

/// Returns the global name of `name` in the namespace or class `qualifier`. Both arguments may be
/// empty.
pub fn join_qualified_name(qualifier: &str, name: &str) -> String {
    let separator = if qualifier.is_empty() || name.is_empty() { "" } else { "." };
    [qualifier, separator, name].concat()
}

/// Returns the global name of `member_name` in an extension of the unqualified `type_name`.
pub fn format_extension_key(type_name: &str, member_name: &str) -> String {
    [type_name, ":", member_name].concat()
}

/// Returns the name by which `path` is imported: the file name without extensions, or the directory
/// name for an index file such as `mod.rs`.
pub fn get_module_stem(path: &str) -> &str {
    path.rsplit('/')
        .map(|component| component.split('.').next().unwrap_or(component))
        .find(|stem| !DIRECTORY_INDEX_STEMS.contains(stem))
        .unwrap_or_default()
}
