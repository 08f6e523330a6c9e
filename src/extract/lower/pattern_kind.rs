//! The pattern kinds of the queries that drive lowering: the last capture of each pattern.

use serde::Deserialize;

/// The kind of a pattern in `code.scm`. `docs/adding-a-language.md` lists the captures of each
/// kind.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(in crate::extract) enum CodePatternKind {
    // Expressions and control flow.
    Name,
    TypeName,
    StringAnnotation,
    SelfType,
    Super,
    Member,
    TypeMember,
    Field,
    QualifiedName,
    TupleElement,
    Call,
    ImplicitCall,
    OptionalChain,
    Labelled,
    New,
    MacroCall,
    Apply,
    Passthrough,
    Instance,
    TypeOf,
    Union,
    Tuple,
    Scope,
    Branch,
    Narrow,
    Match,
    Arm,
    Return,

    // Variables.
    Let,
    Assign,
    Hoist,
    TypedDeclaration,
    BindingList,
    Nonlocal,
    Variable,
    PrototypeMember,

    // Definitions.
    Function,
    Variant,
    Class,
    Object,
    Alias,
    Extension,
    WithReceiver,
    Module,
    Namespace,
    Macro,
    TypeParameter,
    TypeVariable,
    TypeBound,
    Base,
    Interface,
    Attribute,

    // Imports and exports.
    Import,
    Require,
    Export,
    ExportValue,
    ExportList,

    Skip,
}

/// The kind of a pattern in `targets.scm`, which classifies assignment targets and parameters.
/// A node that matches no pattern passes its value to each of its operands.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(in crate::extract) enum TargetPatternKind {
    Name,
    /// A sequence pattern, which binds its operands to the elements of a tuple.
    Sequence,
    /// A record pattern, which destructures the value as the named struct or variant.
    Record,
    /// Binds one field of a record.
    Field,
    /// A target with a type, a default value or a guard.
    Parameter,
    Receiver,
    /// A token that makes the next parameter variadic or, in last position, makes the function
    /// variadic.
    VariadicMarker,
    /// A field of `self`.
    Property,
    /// A rest pattern, which binds its names to unknown values.
    Rest,
    /// An ordinary expression, which binds nothing.
    Expression,
    Skip,
}

/// The kind of a pattern in `imports.scm`, which classifies the items of an import statement.
/// A node that matches no pattern is a list of items.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(in crate::extract) enum ImportPatternKind {
    /// A path relative to the source, which ends in one definition or in a list of items.
    Path,
    Glob,
    /// The source module itself, or the path that precedes the item.
    Namespace,
    /// The default export of the source.
    Default,
    /// A module with its own specifier.
    Module,
    Skip,
}
