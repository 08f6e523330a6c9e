//! The capture names that queries may use, and the captures of one match.

use serde::Deserialize;

use crate::extract::syntax_tree::{NodeId, ROOT_NODE};

/// The maximum number of captures in one match.
const MAX_CAPTURE_COUNT: usize = 14;

/// A capture name that selects a child of a construct, or whose presence acts as a boolean flag.
/// `docs/adding-a-language.md` lists the captures that each pattern kind reads.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(in crate::extract) enum Capture {
    Alias,
    Alternative,
    Arguments,
    Async,
    BaseArguments,
    Bases,
    Body,
    Builtin,
    Callee,
    Chained,
    Condition,
    Constructor,
    Container,
    Declaration,
    DefaultExport,
    Dependency,
    Derived,
    Doc,
    Erased,
    Exported,
    ExtendsParent,
    Field,
    Generics,
    Getter,
    Global,
    Ignored,
    InlineBlocks,
    Items,
    Label,
    Mixin,
    Name,
    NameEnd,
    NamedResults,
    Names,
    Object,
    Overload,
    OwnReceiver,
    Parameters,
    Partial,
    Path,
    Pattern,
    Private,
    Public,
    PublicMembers,
    ReturnsReceiver,
    Scoped,
    SingleItem,
    Source,
    SpecifierItems,
    Static,
    Test,
    TrailingArgument,
    Type,
    TypeOnly,
    Value,
    Variadic,
}

/// The captures of one match, stored inline so that matching does not allocate.
#[derive(Clone, Copy)]
pub(super) struct CaptureList {
    captures: [Capture; MAX_CAPTURE_COUNT],
    nodes: [NodeId; MAX_CAPTURE_COUNT],
    length: usize,
}

impl CaptureList {
    #[inline]
    pub fn new() -> Self {
        Self {
            captures: [Capture::Name; MAX_CAPTURE_COUNT],
            nodes: [ROOT_NODE; MAX_CAPTURE_COUNT],
            length: 0,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.length
    }

    /// Records that `node` was captured as `capture`.
    #[inline]
    pub fn push(&mut self, capture: Capture, node: NodeId) {
        self.captures[self.length] = capture;
        self.nodes[self.length] = node;
        self.length += 1;
    }

    /// Discards all but the first `length` captures.
    #[inline]
    pub fn truncate(&mut self, length: usize) {
        self.length = length;
    }

    /// Returns the first node that was captured as `capture`.
    #[inline]
    pub fn find_node(&self, capture: Capture) -> Option<NodeId> {
        let index = self.captures[..self.length].iter().position(|&entry| entry == capture)?;
        Some(self.nodes[index])
    }
}
