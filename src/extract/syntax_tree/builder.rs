//! Runs tree-sitter within a work limit and flattens its tree into a [`SyntaxTree`].

use std::cell::Cell;
use std::iter;
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree, TreeCursor};

use super::{NO_FIELD, NodeId, ROOT_NODE, SyntaxNode, SyntaxTree};
use crate::extract::language::CompiledSyntax;
use crate::extract::mask::SourceMask;

/// The maximum nesting depth of injections. Each level parses its text again.
const MAX_INJECTION_DEPTH: u8 = 4;
/// The number of source bytes per unit of fuel, the parser's work budget. tree-sitter's progress
/// callback consumes one unit every 100 parser steps, and typical code takes one step per byte.
const BYTES_PER_FUEL_UNIT: usize = 12;
/// The fixed fuel budget of every parse, in addition to the budget proportional to source length.
const BASE_FUEL: usize = 100;
/// The byte count of one read, which consumes one unit of fuel. Reads are metered because a single
/// parser step can scan the rest of the file, for example in an unclosed comment.
const READ_CHUNK_BYTES: usize = 2048;
/// The typical number of source bytes per node, used to preallocate.
const BYTES_PER_NODE: usize = 4;

/// Parses one file and appends its nodes to a [`SyntaxTree`].
pub(super) struct SyntaxTreeBuilder<'a, 'p> {
    pub parser: &'p mut Parser,
    pub syntax: &'p CompiledSyntax,
    /// The parser's input text, which has the same byte offsets as the source.
    pub masked_source: &'p str,
    pub tree: SyntaxTree<'a>,
}

/// The position in a [`SyntaxTree`] at which parsed nodes are appended.
#[derive(Clone, Copy)]
pub(super) struct InsertionPoint {
    parent: NodeId,
    /// The offset of the parsed text in the source.
    byte_offset: u32,
    injection_depth: u8,
}

impl InsertionPoint {
    /// Creates the insertion point for top-level text that starts at `byte_offset`.
    pub fn from_offset(byte_offset: usize) -> Self {
        Self { parent: ROOT_NODE, byte_offset: byte_offset as u32, injection_depth: 0 }
    }
}

impl<'a, 'p> SyntaxTreeBuilder<'a, 'p> {
    /// Creates a builder whose tree has only a root that spans `source`.
    pub fn new(
        parser: &'p mut Parser,
        syntax: &'p CompiledSyntax,
        source: &'a str,
        masked_source: &'p str,
    ) -> Self {
        parser.set_language(&syntax.grammar).expect("the grammar's ABI version is supported");

        // The root of an invalid file may be an error node, so the kind comes from an empty file.
        let root_kind = parse_with_fuel(parser, "").map_or(0, |tree| tree.root_node().kind_id());
        let mut nodes = Vec::with_capacity(source.len() / BYTES_PER_NODE);
        nodes.push(SyntaxNode {
            kind: root_kind,
            field: NO_FIELD,
            is_named: true,
            is_extra: false,
            is_transparent: false,
            start: 0,
            end: source.len() as u32,
            parent: ROOT_NODE,
            subtree_end: ROOT_NODE,
        });

        let newlines = memchr::memchr_iter(b'\n', source.as_bytes());
        let line_starts = iter::once(0).chain(newlines.map(|offset| offset as u32 + 1)).collect();
        let tree = SyntaxTree { source, nodes, error_line: 0, line_starts };
        Self { parser, syntax, masked_source, tree }
    }

    /// Parses the source and returns the finished tree.
    pub fn build_tree(mut self) -> SyntaxTree<'a> {
        match &parse_with_fuel(self.parser, self.masked_source) {
            Some(parsed) if parsed.root_node().has_error() => {
                self.recover_from_errors(parsed.root_node());
            }
            Some(parsed) => {
                self.append_children(parsed.root_node(), InsertionPoint::from_offset(0))
            }
            None => {
                let byte_count = self.masked_source.len();
                tracing::debug!(byte_count, "parser ran out of fuel; parsing the file in chunks");
                self.tree.error_line = 1;
                self.parse_chunks(0..byte_count);
            }
        }

        let mut tree = self.tree;
        if self.syntax.descriptor.mask == SourceMask::Macros {
            // Code that the grammar rejects may be valid after macro expansion.
            tree.error_line = 0;
        }
        tree.nodes[ROOT_NODE as usize].subtree_end = tree.nodes.len() as NodeId;
        tree
    }

    /// Appends the descendants of `node` at `insertion`.
    pub fn append_children(&mut self, node: Node, insertion: InsertionPoint) {
        let mut cursor = node.walk();
        if cursor.goto_first_child() {
            self.append_subtrees(cursor, insertion);
        }
    }

    /// Appends the subtrees of the node at `cursor` and of its following siblings at `insertion`.
    /// The traversal is iterative, because the tree depth is unbounded.
    pub fn append_subtrees(&mut self, mut cursor: TreeCursor, insertion: InsertionPoint) {
        let injection_kinds = self.syntax.injection_kinds;
        let mut parent = insertion.parent;
        // The outermost open node of the kind that enables injections.
        let mut injection_host = None;
        loop {
            let node = cursor.node();
            let kind = node.kind_id();
            let is_named = node.is_named();
            let mut id = self.tree.nodes.len() as NodeId;
            self.tree.nodes.push(SyntaxNode {
                kind,
                field: if is_named {
                    cursor.field_id().map_or(NO_FIELD, u16::from)
                } else {
                    NO_FIELD
                },
                is_named,
                is_extra: is_named && node.is_extra() && !node.is_error(),
                is_transparent: self.syntax.transparent_kinds.contains(&kind),
                start: node.start_byte() as u32 + insertion.byte_offset,
                end: node.end_byte() as u32 + insertion.byte_offset,
                parent,
                subtree_end: id + 1,
            });

            if kind == injection_kinds.ancestor && injection_host.is_none() {
                injection_host = Some(id);
            }
            if kind == injection_kinds.node && injection_host.is_some() {
                self.parse_injection(id, insertion.injection_depth);
            } else if is_named
                && !self.syntax.opaque_kinds.contains(&kind)
                && cursor.goto_first_child()
            {
                parent = id;
                continue;
            }

            // Close this node and each ancestor that has no further child.
            loop {
                self.tree.nodes[id as usize].subtree_end = self.tree.nodes.len() as NodeId;
                if injection_host == Some(id) {
                    injection_host = None;
                }
                if cursor.goto_next_sibling() {
                    break;
                }
                if parent == insertion.parent {
                    return;
                }
                cursor.goto_parent();
                id = parent;
                parent = self.tree[parent].parent;
            }
        }
    }

    /// Parses the text of `node` as code and appends the result as its children. `depth` is the
    /// number of injections that enclose `node`.
    fn parse_injection(&mut self, node: NodeId, depth: u8) {
        let Some(injection) = &self.syntax.descriptor.injection else { return };
        let SyntaxNode { start, parent, .. } = self.tree[node];
        let text = self.tree.get_text(node);
        if depth == MAX_INJECTION_DEPTH || !text.contains(is_identifier_char) {
            return;
        }

        let preceding_text = self.tree.slice_source(self.tree[parent].start..start);
        let preceding_name = preceding_text
            .rsplit(|character| !is_identifier_char(character))
            .find(|word| !word.is_empty());
        if injection.excluded_names.iter().any(|name| preceding_name == Some(name)) {
            return;
        }
        let Some(parsed) = parse_with_fuel(self.parser, &[text, &injection.suffix].concat()) else {
            return;
        };

        // A block, tuple or list that spans the entire text only represents the host node's
        // delimiters.
        let mut content = parsed.root_node();
        while let Some(child) = content.child(0)
            && child.end_byte() >= text.len()
            && child.child_count() > 0
            && (content.parent().is_none() || text.starts_with(['(', '[', '{']))
        {
            content = child;
        }
        let insertion =
            InsertionPoint { parent: node, byte_offset: start, injection_depth: depth + 1 };
        self.append_children(content, insertion);
    }
}

fn is_identifier_char(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Parses `text`. Returns `None` if parsing exhausts a fuel budget proportional to the text length.
pub(super) fn parse_with_fuel(parser: &mut Parser, text: &str) -> Option<Tree> {
    let fuel = Cell::new(text.len() / BYTES_PER_FUEL_UNIT + BASE_FUEL);
    let mut check_progress = |_: &ParseState| match fuel.get() {
        0 => ControlFlow::Break(()),
        remaining => {
            fuel.set(remaining - 1);
            ControlFlow::Continue(())
        }
    };
    let mut read_chunk = |offset: usize, _| {
        fuel.set(fuel.get().saturating_sub(1));
        let end = text.len().min(offset + READ_CHUNK_BYTES);
        text.as_bytes().get(offset..end).unwrap_or_default()
    };

    let options = ParseOptions::new().progress_callback(&mut check_progress);
    let tree = parser.parse_with_options(&mut read_chunk, None, Some(options));
    if tree.is_none() {
        parser.reset();
    }
    tree
}
