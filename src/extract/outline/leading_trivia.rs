//! Reads the comments, attributes and wrapper nodes that belong to a definition.

use std::ops::Range;

use super::{SymbolMatch, SymbolPatternKind};
use crate::extract::query_matcher::{Capture, CompiledQuery};
use crate::extract::syntax_tree::{NodeId, ROOT_NODE, SyntaxTree};

/// The maximum number of a declaration's leading children that are searched for a comma.
const MAX_CHILDREN_BEFORE_COMMA: usize = 4;

type SymbolQuery = CompiledQuery<SymbolPatternKind>;

/// The ranges and flags that a definition gets from its comments, attributes and wrappers.
#[derive(Default)]
pub(super) struct LeadingTrivia {
    /// The byte range of the definition including its trivia.
    pub bytes: Range<u32>,
    /// The offset of the first token after the comments and attributes.
    pub signature_start: u32,
    /// The offset of the first attribute.
    pub decorator_start: Option<u32>,
    pub doc: Range<u32>,
    pub is_public: bool,
    pub is_private: bool,
    pub is_test: bool,
    pub is_decorated: bool,
    pub is_overload: bool,
    pub is_getter: bool,
}

impl LeadingTrivia {
    /// Reads the trivia of `definition`, which `query` classifies.
    pub fn from_definition(tree: &SyntaxTree, query: &SymbolQuery, definition: NodeId) -> Self {
        let mut trivia = Self::default();
        let outermost = trivia.read_wrappers(tree, query, definition);
        trivia.bytes = tree[outermost].get_byte_range();
        trivia.read_inner_attributes(tree, query, outermost, definition);
        trivia.read_previous_siblings(tree, query, outermost);
        trivia
    }

    /// Reads the visibility from the wrappers around `definition`, and returns the outermost node
    /// that is part of the definition's source range.
    fn read_wrappers(
        &mut self,
        tree: &SyntaxTree,
        query: &SymbolQuery,
        definition: NodeId,
    ) -> NodeId {
        let mut outermost = definition;
        while outermost != ROOT_NODE
            && let Some(wrapper) = query.match_node(tree, tree[outermost].parent)
            && wrapper.kind == SymbolPatternKind::Wrapper
        {
            self.is_public |= wrapper.has_capture(Capture::Public);
            self.is_private |= wrapper.has_capture(Capture::Private);
            outermost = tree[outermost].parent;
        }

        // In `let a = 1, b = 2`, each variable spans only its own declarator.
        let shares_wrapper = outermost != definition
            && tree
                .iter_children(tree[definition].parent)
                .take(MAX_CHILDREN_BEFORE_COMMA)
                .any(|child| tree.get_text(child) == ",");
        if shares_wrapper { definition } else { outermost }
    }

    /// Reads the attributes at the start of `outermost`, which is `definition` or its wrapper, and
    /// sets `signature_start` to the first token after the attributes.
    fn read_inner_attributes(
        &mut self,
        tree: &SyntaxTree,
        query: &SymbolQuery,
        outermost: NodeId,
        definition: NodeId,
    ) {
        self.signature_start = tree[outermost].start;
        let mut node = outermost;
        while node < tree[outermost].subtree_end {
            let subtree = node..tree[node].subtree_end;
            node = match query.match_node(tree, node) {
                Some(attribute) if attribute.kind == SymbolPatternKind::Attribute => {
                    self.apply_attribute(&attribute, tree[node].start);
                    subtree.end
                }
                Some(modifiers) if modifiers.kind == SymbolPatternKind::Modifiers => node + 1,
                _ if tree[node].is_extra => subtree.end,
                _ if subtree.contains(&definition) => node + 1,
                _ => {
                    self.signature_start = tree[node].start;
                    return;
                }
            };
        }
    }

    /// Extends the trivia over the attributes and doc comments directly before `outermost`.
    fn read_previous_siblings(
        &mut self,
        tree: &SyntaxTree,
        query: &SymbolQuery,
        outermost: NodeId,
    ) {
        // The comment before the first statement of a body may be outside the body's node.
        let parent = tree[outermost].parent;
        let starts_parent = parent != ROOT_NODE && tree[parent].start == tree[outermost].start;
        let anchor = if starts_parent { parent } else { outermost };

        for sibling in tree.iter_previous_siblings(anchor) {
            let Some(query_match) = query.match_node(tree, sibling) else { break };
            let Range { start, end } = tree[sibling].get_byte_range();
            match query_match.kind {
                SymbolPatternKind::Attribute => self.apply_attribute(&query_match, start),
                SymbolPatternKind::Comment if self.is_doc_comment(tree, sibling) => {
                    self.doc = start..self.doc.end.max(end);
                }
                _ => break,
            }
            self.bytes.start = start;
        }
    }

    /// Returns `true` if `comment` is first on its line and is adjacent to the trivia, with no
    /// blank line.
    fn is_doc_comment(&self, tree: &SyntaxTree, comment: NodeId) -> bool {
        let text_before = tree.slice_source(0..tree[comment].start).trim_end_matches([' ', '\t']);
        let starts_line = text_before.is_empty() || text_before.ends_with('\n');
        starts_line
            && tree.find_line_number(tree[comment].end - 1) + 1
                >= tree.find_line_number(self.bytes.start)
    }

    /// Records `attribute`, which starts at the offset `start`, and the flags of its captures.
    fn apply_attribute(&mut self, attribute: &SymbolMatch, start: u32) {
        self.decorator_start = Some(self.decorator_start.map_or(start, |first| first.min(start)));
        self.is_getter |= attribute.has_capture(Capture::Getter);
        self.is_private |= attribute.has_capture(Capture::Private);
        self.is_test |= attribute.has_capture(Capture::Test);
        self.is_overload |= attribute.has_capture(Capture::Overload);
        self.is_decorated |= !attribute.has_capture(Capture::Builtin);
    }
}
