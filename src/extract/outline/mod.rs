//! Collects the symbols and to-do comments of a source file, as specified by `symbols.scm`.

mod field;
mod leading_trivia;

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use self::field::{EnclosingField, FieldDefinition};
use self::leading_trivia::LeadingTrivia;
use super::ir::DEFAULT_EXPORT_NAME;
use super::language::CompiledSyntax;
use super::query_matcher::{Capture, QueryMatch};
use super::symbol::{Symbol, SymbolKind, TodoComment, collapse_whitespace, format_signature};
use super::syntax_tree::{NodeId, SyntaxTree};

const TODO_KEYWORDS: [&str; 3] = ["TODO", "FIXME", "HACK"];
/// The index of the file symbol in [`FileOutline::symbols`].
const FILE_SYMBOL: u32 = 0;

/// The kind of a pattern in `symbols.scm`.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum SymbolPatternKind {
    /// A container of members that is not a symbol itself, such as a Rust `impl`.
    Extension,
    /// A region whose variables are local.
    LocalScope,
    /// A node that is part of the definition nested inside, such as an `export` statement.
    Wrapper,
    /// The attribute list of the enclosing definition.
    Modifiers,
    /// An attribute or decorator of the enclosing or the next definition.
    Attribute,
    Comment,
    /// A comment that documents the file.
    FileComment,
    /// An export statement, which marks the named top-level symbols as public.
    Export,
    /// Prevents later patterns from matching the node.
    Skip,
    #[serde(untagged)]
    Definition(SymbolKind),
}

type SymbolMatch = QueryMatch<SymbolPatternKind>;

/// The symbols and to-do comments of one file.
pub(super) struct FileOutline {
    pub symbols: Vec<Symbol>,
    pub fields: Vec<Symbol>,
    pub todos: Vec<TodoComment>,
    /// Maps each name node, anonymous function or anonymous class to the index of its symbol.
    pub symbol_by_node: FxHashMap<NodeId, u32>,
}

/// A symbol, extension or local scope that encloses the current node.
#[derive(Clone, Default)]
struct OutlineFrame {
    subtree_end: NodeId,
    /// The index of the innermost enclosing symbol.
    symbol: u32,
    container: String,
    is_local: bool,
    is_type: bool,
    has_public_members: bool,
    is_derived: bool,
    is_test: bool,
}

/// Builds a [`FileOutline`] in one preorder traversal.
struct OutlineBuilder<'a> {
    tree: &'a SyntaxTree<'a>,
    syntax: &'a CompiledSyntax,
    outline: FileOutline,
    frames: Vec<OutlineFrame>,
    /// The value node of the last definition, such as `function f() {}` in `const f = function f()
    /// {}`. This node does not define a second symbol.
    last_definition_value: Option<NodeId>,
    /// The last symbol, if it is an overload signature that the next definition may continue.
    last_overload: Option<u32>,
    /// The name nodes of the overload signatures that have no body yet, by parent symbol and name.
    pending_signatures: FxHashMap<(u32, &'a str), Vec<NodeId>>,
    exported_names: Vec<&'a str>,
    field_definitions: Vec<FieldDefinition>,
    enclosing_fields: Vec<EnclosingField>,
}

/// Builds the outline of `tree` with the symbol query of `syntax`.
pub(super) fn build_outline(tree: &SyntaxTree, syntax: &CompiledSyntax) -> FileOutline {
    let mut builder = OutlineBuilder {
        tree,
        syntax,
        outline: FileOutline {
            symbols: vec![Symbol::for_file(tree.source)],
            fields: Vec::new(),
            todos: Vec::new(),
            symbol_by_node: FxHashMap::default(),
        },
        frames: vec![OutlineFrame { subtree_end: NodeId::MAX, ..OutlineFrame::default() }],
        last_definition_value: None,
        last_overload: None,
        pending_signatures: FxHashMap::default(),
        exported_names: Vec::new(),
        field_definitions: Vec::new(),
        enclosing_fields: Vec::new(),
    };
    for node in 0..tree.nodes.len() as NodeId {
        if let Some(query_match) = syntax.symbol_query.match_node(tree, node)
            && builder.last_definition_value != Some(node)
        {
            while builder.frames.pop_if(|frame| frame.subtree_end <= node).is_some() {}
            builder.visit_match(node, &query_match);
        }
    }
    builder.mark_exported_symbols_public();
    builder.add_fields_to_outline();
    builder.outline
}

impl<'a> OutlineBuilder<'a> {
    /// Returns the innermost frame.
    fn get_current_frame(&self) -> &OutlineFrame {
        self.frames.last().expect("the file's frame is never popped")
    }

    /// Updates the outline and the frame stack for the `query_match` of `node`.
    fn visit_match(&mut self, node: NodeId, query_match: &SymbolMatch) {
        let tree = self.tree;
        let subtree_end = tree[node].subtree_end;
        match query_match.kind {
            SymbolPatternKind::Definition(SymbolKind::File) => {
                let doc = self.find_captured_doc(query_match).unwrap_or_default();
                self.outline.symbols[FILE_SYMBOL as usize].doc = doc;
            }
            SymbolPatternKind::Definition(SymbolKind::Field) => self.visit_field(node, query_match),
            SymbolPatternKind::Definition(kind) => self.visit_definition(node, kind, query_match),
            SymbolPatternKind::Extension => self.enter_extension(node, query_match),
            SymbolPatternKind::LocalScope => {
                let outer = self.get_current_frame().clone();
                let frame = OutlineFrame { subtree_end, is_local: true, is_type: false, ..outer };
                self.frames.push(frame);
            }
            SymbolPatternKind::Export => {
                if let Some(list) = query_match.get_capture(Capture::Names) {
                    for name in self.collect_name_nodes(list) {
                        self.exported_names.push(tree.get_identifier(name));
                    }
                }
                let outer = self.get_current_frame().clone();
                self.frames.push(OutlineFrame { subtree_end, has_public_members: true, ..outer });
            }
            SymbolPatternKind::FileComment if self.frames.len() == 1 => {
                self.extend_file_doc(node);
                self.collect_todos(node);
            }
            SymbolPatternKind::Comment | SymbolPatternKind::FileComment => self.collect_todos(node),
            SymbolPatternKind::Wrapper
            | SymbolPatternKind::Modifiers
            | SymbolPatternKind::Attribute
            | SymbolPatternKind::Skip => {}
        }
    }

    /// Pushes the frame of the extension `node`.
    fn enter_extension(&mut self, node: NodeId, query_match: &SymbolMatch) {
        let tree = self.tree;
        let name =
            query_match.get_capture(Capture::Name).map_or_default(|name| tree.get_identifier(name));
        let trivia = LeadingTrivia::from_definition(tree, &self.syntax.symbol_query, node);
        let outer = self.get_current_frame();
        self.frames.push(OutlineFrame {
            subtree_end: tree[node].subtree_end,
            symbol: outer.symbol,
            container: collapse_whitespace(name),
            is_local: false,
            is_type: true,
            has_public_members: query_match.has_capture(Capture::PublicMembers),
            is_derived: query_match.has_capture(Capture::Derived),
            is_test: trivia.is_test || outer.is_test,
        });
    }

    /// Adds `comment` to the file's doc comment if no doc comment exists yet or `comment` is
    /// adjacent.
    fn extend_file_doc(&mut self, comment: NodeId) {
        let bytes = self.tree[comment].get_byte_range();
        let doc = &mut self.outline.symbols[FILE_SYMBOL as usize].doc;
        if doc.end == 0 {
            *doc = bytes;
        } else if self.tree.slice_source(doc.end..bytes.start).trim_ascii_start().is_empty() {
            doc.end = bytes.end;
        }
    }

    /// Returns the byte range of the `@doc` capture of `query_match`.
    fn find_captured_doc(&self, query_match: &SymbolMatch) -> Option<Range<u32>> {
        query_match.get_capture(Capture::Doc).map(|doc| self.tree[doc].get_byte_range())
    }

    /// Returns the identifiers that `list` binds or exports: `a` and `c` in both `{ a, b: c }` and
    /// `{ a as b, c }`.
    fn collect_name_nodes(&self, list: NodeId) -> Vec<NodeId> {
        let tree = self.tree;
        if tree.is_leaf(list) {
            return vec![list];
        }

        let mut names = Vec::new();
        for item in tree.iter_operands(list) {
            if self.syntax.symbol_query.match_node(tree, item).is_some() {
                continue;
            }
            let has_key = tree.iter_children(item).any(|child| tree.get_text(child) == ":");
            let mut operands = tree.iter_operands(item);
            let operand = if has_key { operands.last() } else { operands.next() };
            let name = operand.unwrap_or(item);
            if tree.is_leaf_operand(name) {
                names.push(name);
            }
        }
        names
    }

    /// Adds the symbols that the definition `node` declares, and pushes its frame.
    fn visit_definition(&mut self, node: NodeId, kind: SymbolKind, query_match: &SymbolMatch) {
        let can_be_local =
            kind == SymbolKind::Variable || query_match.has_capture(Capture::Declaration);
        if can_be_local && self.get_current_frame().is_local {
            return;
        }
        if let Some(list) = query_match.get_capture(Capture::Names) {
            for name in self.collect_name_nodes(list) {
                self.add_symbol(name, name, kind, query_match);
            }
            return;
        }

        let last_segment = self.tree.find_last_segment(query_match.get_capture(Capture::Path));
        let Some(name) = last_segment
            .or(query_match.get_capture(Capture::Name))
            .or(query_match.get_capture(Capture::DefaultExport))
        else {
            return;
        };
        let index = self.add_symbol(node, name, kind, query_match);
        self.last_definition_value = query_match.get_capture(Capture::Value);
        if let Some(value) = self.last_definition_value {
            self.outline.symbol_by_node.insert(value, index);
        }

        let symbol = &self.outline.symbols[index as usize];
        let is_callable = symbol.kind.is_callable();
        let is_value = kind.is_variable_or_constant();
        self.frames.push(OutlineFrame {
            subtree_end: self.tree[node].subtree_end,
            symbol: index,
            container: symbol.format_qualified_name(),
            is_local: is_callable || (is_value && self.get_current_frame().is_local),
            is_type: !is_callable && !is_value && kind != SymbolKind::Module,
            has_public_members: query_match.has_capture(Capture::PublicMembers)
                || (is_value && symbol.is_public),
            is_derived: query_match.has_capture(Capture::Derived),
            is_test: symbol.is_test,
        });
    }

    /// Adds the symbol that `node` defines under the name `name_node`, and returns its index.
    fn add_symbol(
        &mut self,
        node: NodeId,
        name_node: NodeId,
        kind: SymbolKind,
        query_match: &SymbolMatch,
    ) -> u32 {
        let trivia = LeadingTrivia::from_definition(self.tree, &self.syntax.symbol_query, node);
        let name = self.get_symbol_name(name_node, query_match);
        let symbol = self.build_symbol(node, name, kind, query_match, &trivia);
        let signature_key = (symbol.parent, name);
        let is_callable = symbol.kind.is_callable();

        let index = self.push_or_merge_symbol(symbol);
        self.outline.symbol_by_node.insert(name_node, index);

        let is_overload = trivia.is_overload || query_match.has_capture(Capture::Overload);
        self.last_overload = is_overload.then_some(index);
        if is_overload {
            self.pending_signatures.entry(signature_key).or_default().push(name_node);
        } else if is_callable && !self.pending_signatures.is_empty() {
            self.link_pending_signatures(signature_key, index);
        }
        index
    }

    /// Returns the name of the definition whose name starts at `name_node`.
    fn get_symbol_name(&self, name_node: NodeId, query_match: &SymbolMatch) -> &'a str {
        let tree = self.tree;
        if let Some(name_end) = query_match.get_capture(Capture::NameEnd) {
            tree.slice_source(tree[name_node].start..tree[name_end].end)
        } else if query_match.has_capture(Capture::DefaultExport)
            && !query_match.has_capture(Capture::Name)
        {
            DEFAULT_EXPORT_NAME
        } else {
            tree.get_identifier(name_node)
        }
    }

    /// Builds the symbol `name` for the definition `node` in the current frame.
    fn build_symbol(
        &self,
        node: NodeId,
        name: &str,
        kind: SymbolKind,
        query_match: &SymbolMatch,
        trivia: &LeadingTrivia,
    ) -> Symbol {
        let tree = self.tree;
        let frame = self.get_current_frame();
        let explicit_container = self.format_explicit_container(query_match);
        let kind = match kind {
            SymbolKind::Function if frame.is_type || explicit_container.is_some() => {
                SymbolKind::Method
            }
            SymbolKind::Variable if is_all_uppercase(name) => SymbolKind::Constant,
            _ => kind,
        };

        // A field that a method defines is not local to the method.
        let is_method_field = kind == SymbolKind::Field && query_match.has_capture(Capture::Object);
        let is_private = (frame.is_local && !is_method_field)
            || trivia.is_private
            || query_match.has_capture(Capture::Private);
        let is_public = frame.has_public_members
            || is_method_field
            || self.syntax.descriptor.public_by_default
            || trivia.is_public
            || query_match.has_capture(Capture::Public);
        let signature_end = match query_match.get_capture(Capture::Body) {
            Some(body) => self.find_signature_end(body),
            None => tree[node].end,
        };
        let last_offset = trivia.bytes.end.saturating_sub(1).max(trivia.signature_start);
        let start_line = tree.find_line_number(trivia.signature_start);

        Symbol {
            name: collapse_whitespace(name),
            container: explicit_container.unwrap_or_else(|| frame.container.clone()),
            kind,
            key: 0,
            parent: frame.symbol,
            start_line,
            end_line: tree.find_line_number(last_offset),
            decorator_line: trivia
                .decorator_start
                .map_or(start_line, |offset| tree.find_line_number(offset)),
            bytes: trivia.bytes.clone(),
            doc: self.find_captured_doc(query_match).unwrap_or(trivia.doc.clone()),
            signature: format_signature(tree.slice_source(trivia.signature_start..signature_end)),
            is_public: is_public && !is_private,
            is_test: frame.is_test || trivia.is_test || query_match.has_capture(Capture::Test),
            is_decorated: trivia.is_decorated,
            may_override: frame.is_derived && frame.is_type,
            is_declaration: query_match.has_capture(Capture::Declaration),
            is_getter: trivia.is_getter || query_match.has_capture(Capture::Getter),
        }
    }

    /// Returns the container that `query_match` names explicitly, as in `A::f` or a Go method
    /// receiver.
    fn format_explicit_container(&self, query_match: &SymbolMatch) -> Option<String> {
        let mut segments =
            self.tree.collect_qualifier_segments(query_match.get_capture(Capture::Path));
        segments.extend(query_match.get_capture(Capture::Container));
        if segments.is_empty() {
            return None;
        }
        let names: Vec<&str> =
            segments.into_iter().map(|segment| self.tree.get_identifier(segment)).collect();
        Some(collapse_whitespace(&names.join(".")))
    }

    /// Returns the end offset of the signature before `body`, excluding any intervening comments.
    fn find_signature_end(&self, body: NodeId) -> u32 {
        let tree = self.tree;
        match tree.iter_previous_siblings(body).find(|&sibling| !tree[sibling].is_extra) {
            Some(sibling) => tree[sibling].end,
            None => tree[body].start,
        }
    }

    /// Appends `symbol`, or merges `symbol` into the preceding overload signature of the same
    /// function. Returns the index of the appended or merged symbol.
    fn push_or_merge_symbol(&mut self, symbol: Symbol) -> u32 {
        if let Some(index) = self.last_overload {
            let overload = &mut self.outline.symbols[index as usize];
            if overload.name == symbol.name
                && overload.parent == symbol.parent
                && overload.container == symbol.container
            {
                overload.end_line = symbol.end_line;
                overload.bytes.end = symbol.bytes.end;
                if !symbol.doc.is_empty() {
                    overload.doc = symbol.doc;
                }
                return index;
            }
        }
        self.outline.symbols.push(symbol);
        self.outline.symbols.len() as u32 - 1
    }

    /// Maps the pending signatures under `key` to the symbol `implementation`. A signature that is
    /// not adjacent to the implementation remains a separate declaration symbol.
    fn link_pending_signatures(&mut self, key: (u32, &'a str), implementation: u32) {
        for name_node in self.pending_signatures.remove(&key).unwrap_or_default() {
            if let Some(signature) = self.outline.symbol_by_node.insert(name_node, implementation)
                && signature != implementation
            {
                self.outline.symbols[signature as usize].is_declaration = true;
            }
        }
    }

    /// Marks each top-level symbol that an export statement names as public.
    fn mark_exported_symbols_public(&mut self) {
        self.exported_names.sort_unstable();
        for symbol in &mut self.outline.symbols {
            if symbol.parent == FILE_SYMBOL {
                symbol.is_public |= self.exported_names.binary_search(&&*symbol.name).is_ok();
            }
        }
    }

    /// Records each line of `comment` that starts with one of [`TODO_KEYWORDS`].
    fn collect_todos(&mut self, comment: NodeId) {
        let comment_text = self.tree.get_text(comment);
        if !TODO_KEYWORDS.iter().any(|keyword| comment_text.contains(keyword)) {
            return;
        }

        let first_line = self.tree.find_line_number(self.tree[comment].start);
        let symbol = self.get_current_frame().symbol;
        for (line, text) in (first_line..).zip(comment_text.lines()) {
            let text = text.trim_start_matches(|character: char| !character.is_alphanumeric());
            let first_word = text
                .split(|character: char| !character.is_alphanumeric() && character != '_')
                .next()
                .unwrap_or_default();
            if TODO_KEYWORDS.contains(&first_word) {
                let text = collapse_whitespace(text.trim_end().trim_end_matches("*/"));
                self.outline.todos.push(TodoComment { line, symbol, text });
            }
        }
    }
}

/// Returns `true` if `name` has an uppercase letter and no lowercase letter.
fn is_all_uppercase(name: &str) -> bool {
    name.contains(char::is_uppercase) && !name.contains(char::is_lowercase)
}
