//! Parses query text into patterns. Queries are embedded, so a syntax error is a bug and panics.

use std::iter::{self, Peekable};
use std::{mem, vec};

use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};

use super::predicate::TextPredicate;
use super::{NodeSelector, PatternNode, PatternProperties, QueryPattern};

/// The node kind id that tree-sitter returns for an unknown name.
const UNKNOWN_NODE_KIND: u16 = 0;

/// A recursive descent parser for the supported subset of tree-sitter's query syntax.
pub(super) struct QueryParser<'a> {
    grammar: &'a tree_sitter::Language,
    tokens: Peekable<vec::IntoIter<&'static str>>,
    /// The predicates of the current pattern, each paired with the name of the tested capture.
    predicates: Vec<(&'static str, TextPredicate)>,
    /// The properties of the current pattern.
    properties: PatternProperties,
}

impl<'a> QueryParser<'a> {
    /// Creates a parser for the concatenation of `sources`.
    pub fn new(
        grammar: &'a tree_sitter::Language,
        sources: impl Iterator<Item = &'static str>,
    ) -> Self {
        let tokens: Vec<&str> = sources.flat_map(tokenize_query).collect();
        Self {
            grammar,
            tokens: tokens.into_iter().peekable(),
            predicates: Vec::new(),
            properties: PatternProperties::default(),
        }
    }

    /// Parses the next top-level pattern. Returns `None` at the end of the query.
    pub fn parse_pattern<K: DeserializeOwned>(&mut self) -> Option<QueryPattern<K>> {
        let first_token = self.tokens.next()?;
        let mut root = self.parse_element(first_token);
        let kind_name = root.capture_names.pop().expect("a query pattern ends with a capture");
        resolve_captures(&mut root, &mem::take(&mut self.predicates));

        // Compiled queries live until the process exits, and a reference keeps matches `Copy`.
        let properties = Box::leak(Box::new(mem::take(&mut self.properties)));
        Some(QueryPattern { root, kind: parse_capture_name(kind_name), properties })
    }

    /// Consumes and returns the next token. Panics at the end of the query.
    fn expect_token(&mut self) -> &'static str {
        self.tokens.next().expect("a query does not end inside a pattern")
    }

    /// Consumes the next token if it equals `expected`. Returns `true` if the token was consumed.
    fn consume_token(&mut self, expected: &str) -> bool {
        self.tokens.next_if_eq(&expected).is_some()
    }

    /// Returns a pattern node that matches the node kind `name`.
    fn build_kind_pattern(&self, name: &str, is_named: bool) -> PatternNode {
        let kind = self.grammar.id_for_node_kind(name, is_named);
        assert_ne!(kind, UNKNOWN_NODE_KIND, "unknown node kind `{name}` in a query");
        PatternNode { selector: NodeSelector::Kind(kind), ..PatternNode::default() }
    }

    /// Returns the id of the field `name`.
    fn get_field_id(&self, name: &str) -> u16 {
        match self.grammar.field_id_for_name(name) {
            Some(id) => id.get(),
            None => panic!("unknown field `{name}` in a query"),
        }
    }

    /// Parses the element that starts with `first_token`, including its quantifier and captures.
    fn parse_element(&mut self, first_token: &str) -> PatternNode {
        let mut node = match first_token {
            "(" => self.parse_parenthesized_pattern(),
            "[" => self.parse_alternation(),
            _ if let Some(field_name) = first_token.strip_suffix(':') => {
                let field = self.get_field_id(field_name);
                let token = self.expect_token();
                PatternNode { field, ..self.parse_element(token) }
            }
            _ => self.build_kind_pattern(first_token.trim_matches('"'), false),
        };
        node.is_optional |= self.consume_token("?");
        while let Some(capture) = self.tokens.next_if(|token| token.starts_with('@')) {
            node.capture_names.push(&capture[1..]);
        }
        node
    }

    /// Parses the alternatives after an opening square bracket.
    fn parse_alternation(&mut self) -> PatternNode {
        let mut alternatives = Vec::new();
        while !self.consume_token("]") {
            let token = self.expect_token();
            alternatives.push(self.parse_element(token));
        }
        PatternNode { selector: NodeSelector::Alternation(alternatives), ..PatternNode::default() }
    }

    /// Parses the text after an opening parenthesis: a node, or one element and its predicates.
    fn parse_parenthesized_pattern(&mut self) -> PatternNode {
        let mut node = match self.expect_token() {
            token @ ("(" | "[") => self.parse_element(token),
            "_" => PatternNode::default(),
            kind_name => self.build_kind_pattern(kind_name, true),
        };
        loop {
            let has_anchor = self.consume_token(".");
            match self.expect_token() {
                ")" => {
                    if let Some(last_child) = node.children.last_mut() {
                        last_child.is_anchored_right |= has_anchor;
                    }
                    return node;
                }
                "(" if self.tokens.peek().is_some_and(|token| token.starts_with('#')) => {
                    self.parse_predicate();
                }
                token if let Some(field_name) = token.strip_prefix('!') => {
                    node.negated_fields.push(self.get_field_id(field_name));
                }
                token => {
                    let child = self.parse_element(token);
                    node.children.push(PatternNode { is_anchored_left: has_anchor, ..child });
                }
            }
        }
    }

    /// Parses a predicate or a `#set!` directive after its opening parenthesis.
    fn parse_predicate(&mut self) {
        let operator = self.expect_token();
        let subject = self.expect_token();
        let mut arguments = Vec::new();
        while !self.consume_token(")") {
            arguments.push(self.expect_token().trim_matches('"'));
        }

        if operator == "#set!" {
            self.set_property(subject, arguments[0]);
            return;
        }
        match TextPredicate::parse(operator, &arguments) {
            Ok(predicate) => self.predicates.push((&subject[1..], predicate)),
            Err(message) => panic!("invalid query: {message}"),
        }
    }

    /// Sets the property `key` of the current pattern to `value`.
    fn set_property(&mut self, key: &str, value: &'static str) {
        let property = match key {
            "name" => &mut self.properties.name,
            "implicit-parameter" => &mut self.properties.implicit_parameter,
            "unwrap" => &mut self.properties.unwrap,
            "wrap" => &mut self.properties.wrap,
            _ => panic!("unknown property `{key}` in a query"),
        };
        *property = Some(value);
    }
}

/// Parses the capture names of `node` and its descendants, and attaches each of `predicates` to the
/// nodes with the predicate's capture name.
fn resolve_captures(node: &mut PatternNode, predicates: &[(&str, TextPredicate)]) {
    for (capture_name, predicate) in predicates {
        if node.capture_names.contains(capture_name) {
            node.predicates.push(predicate.clone());
        }
    }
    for name in &node.capture_names {
        // A name that starts with an underscore exists only for predicates.
        if !name.starts_with('_') {
            node.captures.push(parse_capture_name(name));
        }
    }

    if let NodeSelector::Alternation(alternatives) = &mut node.selector {
        for alternative in alternatives {
            resolve_captures(alternative, predicates);
        }
    }
    for child in &mut node.children {
        resolve_captures(child, predicates);
    }
}

/// Parses the capture `name` as a variant of the enum `T`.
fn parse_capture_name<T: DeserializeOwned>(name: &str) -> T {
    T::deserialize(StrDeserializer::<Error>::new(name))
        .unwrap_or_else(|error| panic!("invalid capture `@{name}` in a query: {error}"))
}

/// Splits `source` into tokens, skipping whitespace and comments.
fn tokenize_query(mut source: &'static str) -> impl Iterator<Item = &'static str> {
    iter::from_fn(move || {
        source = source.trim_ascii_start();
        while source.starts_with(';') {
            let (_comment, rest) = source.split_once('\n')?;
            source = rest.trim_ascii_start();
        }

        let length = match source.bytes().next()? {
            b'(' | b')' | b'[' | b']' | b'?' | b'.' => 1,
            b'"' => source[1..].find('"')? + 2,
            b'#' => source.find(' ')?,
            _ => source.find([' ', '\r', '\n', '(', ')', '[', ']', '?']).unwrap_or(source.len()),
        };
        let (token, rest) = source.split_at(length);
        source = rest;
        Some(token)
    })
}
