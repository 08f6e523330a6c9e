//! A syntax tree stored as one array in preorder.
//!
//! The tree-sitter tree is traversed once, to build the array. Later passes read only the array.

mod builder;
mod recovery;

use std::iter;
use std::ops::{Index, Range};

use tree_sitter::Parser;

use self::builder::SyntaxTreeBuilder;
use super::language::CompiledSyntax;

/// The preorder index of a node. The descendants of a node have the immediately following indexes.
pub(super) type NodeId = u32;

pub(super) const ROOT_NODE: NodeId = 0;
/// The field id of a node that is not assigned to a field of its parent.
pub(super) const NO_FIELD: u16 = 0;

/// A node of a [`SyntaxTree`].
#[derive(Clone, Copy)]
pub(super) struct SyntaxNode {
    pub kind: u16,
    pub field: u16,
    is_named: bool,
    /// Whether the node is a comment or another token that the grammar allows anywhere.
    pub is_extra: bool,
    /// Whether query patterns match the node's last operand instead of the node.
    is_transparent: bool,
    /// The start byte offset.
    pub start: u32,
    /// The end byte offset, exclusive.
    pub end: u32,
    pub parent: NodeId,
    /// The id of the first node after this node's subtree, in preorder.
    pub subtree_end: NodeId,
}

impl SyntaxNode {
    /// Returns `true` if the node is neither punctuation, a keyword nor a comment.
    pub fn is_operand(&self) -> bool {
        self.is_named && !self.is_extra
    }

    /// Returns the node's byte range in the source.
    pub fn get_byte_range(&self) -> Range<u32> {
        self.start..self.end
    }
}

/// The syntax tree of one file.
pub(super) struct SyntaxTree<'a> {
    pub source: &'a str,
    pub nodes: Vec<SyntaxNode>,
    /// The line of the first syntax error, or 0 if there is none.
    pub error_line: u32,
    line_starts: Vec<u32>,
}

impl Index<NodeId> for SyntaxTree<'_> {
    type Output = SyntaxNode;

    fn index(&self, node: NodeId) -> &SyntaxNode {
        &self.nodes[node as usize]
    }
}

impl<'a> SyntaxTree<'a> {
    /// Parses `source` with the grammar of `syntax`, recovering from syntax errors.
    pub fn parse(parser: &mut Parser, syntax: &CompiledSyntax, source: &'a str) -> Self {
        let masked_source = syntax.descriptor.mask.mask_text(source);
        SyntaxTreeBuilder::new(parser, syntax, source, &masked_source).build_tree()
    }

    /// Returns the source text of `node`.
    pub fn get_text(&self, node: NodeId) -> &'a str {
        self.slice_source(self[node].get_byte_range())
    }

    /// Returns the source text in `bytes`, or an empty string if the range is invalid.
    pub fn slice_source(&self, bytes: Range<u32>) -> &'a str {
        self.source.get(bytes.start as usize..bytes.end as usize).unwrap_or_default()
    }

    /// Returns the text of the identifier or string `node` without quotes and prefixes.
    pub fn get_identifier(&self, node: NodeId) -> &'a str {
        self.get_text(node)
            .trim_start_matches("r#")
            .trim_start_matches(':')
            .trim_matches(['"', '\'', '`'])
    }

    /// Returns the node that query patterns match in place of `node`.
    pub fn skip_transparent_nodes(&self, mut node: NodeId) -> NodeId {
        while self[node].is_transparent
            && let Some(operand) = self.iter_operands(node).last()
        {
            node = operand;
        }
        node
    }

    /// Returns the identifiers of the qualified name `node`, without its type arguments.
    pub fn collect_path_segments(&self, node: NodeId) -> Vec<NodeId> {
        let mut segments = Vec::new();
        let mut descendant = node;
        while descendant < self[node].subtree_end {
            if self.get_text(descendant).starts_with(['<', '[']) {
                descendant = self[descendant].subtree_end;
                continue;
            }
            if self.is_leaf_operand(descendant) {
                segments.push(descendant);
            }
            descendant += 1;
        }
        segments
    }

    /// Returns the last identifier of the qualified name `path`, if there is one.
    pub fn find_last_segment(&self, path: Option<NodeId>) -> Option<NodeId> {
        self.collect_path_segments(path?).pop()
    }

    /// Returns the identifiers of the qualified name `path` except the last.
    pub fn collect_qualifier_segments(&self, path: Option<NodeId>) -> Vec<NodeId> {
        let mut segments = path.map_or_default(|path| self.collect_path_segments(path));
        segments.pop();
        segments
    }

    /// Returns the 1-based line that contains the byte `offset`.
    pub fn find_line_number(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&line_start| line_start <= offset) as u32
    }

    /// Returns `true` if `node` has no children.
    pub fn is_leaf(&self, node: NodeId) -> bool {
        self[node].subtree_end == node + 1
    }

    /// Returns `true` if `node` is an operand without children, such as an identifier.
    pub fn is_leaf_operand(&self, node: NodeId) -> bool {
        self[node].is_operand() && self.is_leaf(node)
    }

    /// Returns the children of `node`.
    pub fn iter_children(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        self.iter_siblings(node + 1..self[node].subtree_end)
    }

    /// Returns the children of `node` that are [operands](SyntaxNode::is_operand).
    pub fn iter_operands(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        self.iter_children(node).filter(|&child| self[child].is_operand())
    }

    /// Returns the operands of `list`, or nothing if `list` is `None`.
    pub fn iter_list_items(&self, list: Option<NodeId>) -> impl Iterator<Item = NodeId> {
        list.into_iter().flat_map(|list| self.iter_operands(list))
    }

    /// Returns the operands of `parent` that are in the same field as `member`, such as `a` and `b`
    /// in `a, b int`. Returns nothing if `member` is `None`.
    pub fn iter_field_members(
        &self,
        parent: NodeId,
        member: Option<NodeId>,
    ) -> impl Iterator<Item = NodeId> {
        let field = member.map(|member| self[member].field);
        self.iter_operands(parent).filter(move |&operand| field == Some(self[operand].field))
    }

    /// Returns the roots of the consecutive subtrees in the range `nodes`.
    pub fn iter_siblings(&self, nodes: Range<NodeId>) -> impl Iterator<Item = NodeId> + Clone {
        let mut next = nodes.start;
        iter::from_fn(move || {
            if next >= nodes.end {
                return None;
            }
            let sibling = next;
            next = self[sibling].subtree_end;
            Some(sibling)
        })
    }

    /// Returns the siblings before `node`, nearest first.
    pub fn iter_previous_siblings(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        iter::successors(self.find_previous_sibling(node), |&sibling| {
            self.find_previous_sibling(sibling)
        })
    }

    /// Returns the sibling directly before `node`.
    fn find_previous_sibling(&self, node: NodeId) -> Option<NodeId> {
        let parent = self[node].parent;
        // In preorder, the preceding node is the parent or is in the previous sibling's subtree.
        let mut candidate = node.checked_sub(1)?;
        while candidate > parent && self[candidate].parent != parent {
            candidate = self[candidate].parent;
        }
        (candidate > parent).then_some(candidate)
    }

    /// Returns the first leaf operand in the subtree rooted at `node`, including `node` itself.
    pub fn find_first_leaf(&self, node: NodeId) -> Option<NodeId> {
        (node..self[node].subtree_end).find(|&descendant| self.is_leaf_operand(descendant))
    }
}
