//! Matches the patterns in `queries/` against single nodes.
//!
//! Compiling a query with tree-sitter's engine takes longer than the time budget of an incremental
//! update. This matcher implements the subset of the query syntax that `docs/adding-a-language.md`
//! specifies, and returns the first pattern that matches a node.

mod capture;
mod parser;
mod predicate;

use serde::de::DeserializeOwned;

pub(super) use self::capture::Capture;
use self::capture::CaptureList;
use self::parser::QueryParser;
use self::predicate::TextPredicate;
use super::syntax_tree::{NO_FIELD, NodeId, SyntaxTree};

/// The patterns of one query. The last capture of each pattern is its kind, of type `K`.
pub(super) struct CompiledQuery<K> {
    patterns: Vec<QueryPattern<K>>,
    /// The indexes of the patterns whose root can match each node kind.
    patterns_by_node_kind: Vec<Vec<u16>>,
}

/// One top-level pattern of a query.
struct QueryPattern<K> {
    root: PatternNode,
    kind: K,
    properties: &'static PatternProperties,
}

/// The properties that a pattern sets with `#set!`.
#[derive(Default)]
pub(super) struct PatternProperties {
    /// The name of a definition that has none in the source.
    pub name: Option<&'static str>,
    /// The name of the implicit parameter of a function that declares none.
    pub implicit_parameter: Option<&'static str>,
    /// The space-separated members through which the value is unwrapped.
    pub unwrap: Option<&'static str>,
    /// The generic stub type in which the value is wrapped.
    pub wrap: Option<&'static str>,
}

/// The part of a pattern that matches one syntax node.
#[derive(Default)]
struct PatternNode {
    selector: NodeSelector,
    /// The required field id of the syntax node, or [`NO_FIELD`] to accept any field.
    field: u16,
    capture_names: Vec<&'static str>,
    /// The entries of `capture_names` that are reported in a match.
    captures: Vec<Capture>,
    predicates: Vec<TextPredicate>,
    children: Vec<PatternNode>,
    negated_fields: Vec<u16>,
    is_optional: bool,
    /// Whether the syntax node must be the first operand after the previous match or the parent's
    /// start.
    is_anchored_left: bool,
    /// Whether the syntax node must be the last operand of its parent.
    is_anchored_right: bool,
}

/// The test that a [`PatternNode`] applies to the kind of a syntax node.
#[derive(Default)]
enum NodeSelector {
    /// `(_)`, which matches any operand.
    #[default]
    Wildcard,
    Kind(u16),
    Alternation(Vec<PatternNode>),
}

/// A successful match of a pattern of the kind `K`.
#[derive(Clone, Copy)]
pub(super) struct QueryMatch<K> {
    pub kind: K,
    pub properties: &'static PatternProperties,
    captures: CaptureList,
}

impl<K> QueryMatch<K> {
    /// Returns the first node that was captured as `capture`.
    pub fn get_capture(&self, capture: Capture) -> Option<NodeId> {
        self.captures.find_node(capture)
    }

    /// Returns `true` if any node was captured as `capture`.
    pub fn has_capture(&self, capture: Capture) -> bool {
        self.get_capture(capture).is_some()
    }
}

impl<K: DeserializeOwned + Copy> CompiledQuery<K> {
    /// Compiles the concatenation of `sources` for `grammar`.
    ///
    /// # Panics
    ///
    /// Panics if a query is invalid or unsupported. A test compiles every embedded query.
    pub fn new(
        grammar: &tree_sitter::Language,
        sources: impl Iterator<Item = &'static str>,
    ) -> Self {
        let mut parser = QueryParser::new(grammar, sources);
        let mut query = Self {
            patterns: Vec::new(),
            patterns_by_node_kind: vec![Vec::new(); grammar.node_kind_count()],
        };
        while let Some(pattern) = parser.parse_pattern() {
            query.register_root(&pattern.root);
            query.patterns.push(pattern);
        }
        query
    }

    /// Indexes the next pattern under each node kind that its `root` can match.
    fn register_root(&mut self, root: &PatternNode) {
        match &root.selector {
            NodeSelector::Kind(kind) => {
                self.patterns_by_node_kind[usize::from(*kind)].push(self.patterns.len() as u16);
            }
            NodeSelector::Alternation(alternatives) => {
                for alternative in alternatives {
                    self.register_root(alternative);
                }
            }
            NodeSelector::Wildcard => panic!("the root of a query pattern cannot be `(_)`"),
        }
    }

    /// Returns the match of the first pattern that matches `node`.
    #[inline]
    pub fn match_node(&self, tree: &SyntaxTree, node: NodeId) -> Option<QueryMatch<K>> {
        for &index in self.patterns_by_node_kind.get(usize::from(tree[node].kind))? {
            let pattern = &self.patterns[usize::from(index)];
            let mut captures = CaptureList::new();
            if pattern.root.match_node(tree, node, &mut captures) {
                return Some(QueryMatch {
                    kind: pattern.kind,
                    properties: pattern.properties,
                    captures,
                });
            }
        }
        None
    }

    /// Returns the kind of the first pattern that matches `node`.
    pub fn classify_node(&self, tree: &SyntaxTree, node: NodeId) -> Option<K> {
        self.match_node(tree, node).map(|query_match| query_match.kind)
    }
}

impl PatternNode {
    /// Returns `true` and appends to `captures` if `node` matches. Otherwise leaves `captures`
    /// unchanged.
    fn match_node(&self, tree: &SyntaxTree, node: NodeId, captures: &mut CaptureList) -> bool {
        let initial_length = captures.len();
        let is_selected = match &self.selector {
            NodeSelector::Wildcard => tree[node].is_operand(),
            NodeSelector::Kind(kind) => tree[node].kind == *kind,
            NodeSelector::Alternation(alternatives) => {
                alternatives.iter().any(|alternative| alternative.match_node(tree, node, captures))
            }
        };
        let is_match = is_selected
            && self.predicates.iter().all(|predicate| predicate.is_match(tree.get_text(node)))
            && self.match_children(tree, node, captures);
        if !is_match {
            captures.truncate(initial_length);
            return false;
        }

        for &capture in &self.captures {
            captures.push(capture, node);
        }
        true
    }

    /// Matches each child pattern to the first suitable child of `node` after the previous match.
    /// There is no backtracking.
    fn match_children(&self, tree: &SyntaxTree, node: NodeId, captures: &mut CaptureList) -> bool {
        let end = tree[node].subtree_end;
        let mut next = node + 1;
        'patterns: for pattern in &self.children {
            for child in tree.iter_siblings(next..end) {
                if pattern.allows_position(tree, child, end)
                    && pattern.match_node(tree, tree.skip_transparent_nodes(child), captures)
                {
                    next = tree[child].subtree_end;
                    continue 'patterns;
                }
                if pattern.is_anchored_left && tree[child].is_operand() {
                    break;
                }
            }
            if !pattern.is_optional {
                return false;
            }
        }
        self.negated_fields
            .iter()
            .all(|&field| tree.iter_children(node).all(|child| tree[child].field != field))
    }

    /// Returns `true` if `child` satisfies the field and the right anchor of this pattern.
    /// `parent_end` is the `subtree_end` of the parent node.
    #[inline]
    fn allows_position(&self, tree: &SyntaxTree, child: NodeId, parent_end: NodeId) -> bool {
        if self.field != NO_FIELD && self.field != tree[child].field {
            return false;
        }
        !self.is_anchored_right
            || !tree
                .iter_siblings(tree[child].subtree_end..parent_end)
                .any(|sibling| tree[sibling].is_operand())
    }
}

#[cfg(test)]
mod tests {
    use super::CompiledQuery;
    use crate::extract::SymbolKind;

    fn compile_query(source: &'static str) -> CompiledQuery<SymbolKind> {
        CompiledQuery::new(&tree_sitter_python::LANGUAGE.into(), [source].into_iter())
    }

    #[test]
    #[should_panic(expected = r#"unsupported `#match?` regex "^get.*""#)]
    fn query_with_unsupported_regex_is_rejected() {
        compile_query(r#"((identifier) @name @function (#match? @name "^get.*"))"#);
    }

    #[test]
    #[should_panic(expected = "invalid capture `@nmae`")]
    fn query_with_unknown_capture_is_rejected() {
        compile_query("(identifier) @nmae @function");
    }
}
