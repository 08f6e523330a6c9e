//! The input and output types of the resolver.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::extract::ArchivedFileFacts;

/// An index into the path-sorted file list. Valid for one index generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

/// A file and an index into its symbols. Valid for one index generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolId {
    pub file: FileId,
    pub index: u32,
}

impl SymbolId {
    /// Returns the symbol that represents `file` itself.
    pub fn for_file(file: FileId) -> Self {
        Self { file, index: 0 }
    }

    /// Returns `true` if this id represents a whole file instead of a definition.
    pub fn is_file(self) -> bool {
        self.index == 0
    }
}

/// The indexed source files and manifests, which are the resolver's only input.
pub trait SourceFiles: Sync {
    /// Returns the id of the file at `path`.
    fn find_file(&self, path: &str) -> Option<FileId>;

    /// Returns the ids of the files whose path starts with `prefix`.
    fn find_files_with_prefix(&self, prefix: &str) -> Range<u32>;

    /// Returns the repository-relative path of `file`.
    fn get_path(&self, file: FileId) -> &str;

    /// Returns the facts extracted from `file`.
    fn get_facts(&self, file: FileId) -> &ArchivedFileFacts;

    /// Returns the files that export `name` to the global name table, in ascending order. The
    /// result may contain false positives.
    fn find_files_exporting(&self, name: &str) -> Vec<FileId>;
}

/// How one symbol depends on another.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Portable,
    rkyv::bytecheck::CheckBytes,
)]
#[bytecheck(crate = rkyv::bytecheck)]
#[rkyv(as = Self)]
#[serde(rename_all = "lowercase")]
#[repr(u8)]
pub enum EdgeKind {
    /// A call, a construction, a macro use or a JSX element.
    Calls,
    /// An import of a file or an external package.
    Imports,
    /// Any other use of a name: a type, a constant, a function passed as a value, an imported name.
    References,
    /// An edge from a class, interface or trait to a base type.
    Inherits,
    /// An edge from a type to an implemented interface or trait.
    Implements,
    /// An edge from a method to the implemented or overridden declaration.
    Overrides,
    /// An edge from a Rust module to the file of a child module declared with `mod`.
    Declares,
}

impl std::fmt::Display for EdgeKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// The destination of an edge.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum EdgeTarget {
    Symbol(SymbolId),
    /// The name of an external package.
    Package(String),
    /// The specifier of a local import that resolves to no file.
    Missing(String),
}

/// A dependency of the symbol `from` on `to`, written at `line`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edge {
    /// The source symbol, which is in the resolved file.
    pub from: SymbolId,
    pub line: u32,
    pub kind: EdgeKind,
    pub to: EdgeTarget,
    /// Whether the dependency exists only at type-checking time, as with `import type`.
    pub type_only: bool,
}

/// A hash that identifies one cross-file read, such as a path existence check or an exported name
/// lookup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LookupKey(pub u32);

/// The edges of one file, and the lookups on which the edges depend.
#[derive(Debug, Default)]
pub struct ResolvedFile {
    pub edges: Vec<Edge>,
    /// The lookups that `edges` depend on, including lookups with no result.
    pub lookups: Vec<LookupKey>,
    /// Additional lookups, grouped into large sets shared with other files. Each set is stored
    /// once.
    pub shared_lookups: Vec<std::rc::Rc<[LookupKey]>>,
}
