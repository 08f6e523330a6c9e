//! Collects the fields of a file, which are stored separately from its other symbols.

use rustc_hash::{FxHashMap, FxHashSet};

use super::leading_trivia::LeadingTrivia;
use super::{OutlineBuilder, SymbolMatch};
use crate::extract::query_matcher::Capture;
use crate::extract::symbol::{Symbol, SymbolKind};
use crate::extract::syntax_tree::NodeId;

/// One declaration or assignment of a field. A field may have several.
pub(super) struct FieldDefinition {
    name_node: NodeId,
    symbol: Symbol,
}

/// A field whose type may declare nested fields, as in `limits: { retries: number }`.
pub(super) struct EnclosingField {
    subtree_end: NodeId,
    /// The index of the type that declares the field.
    owner: u32,
    qualified_name: String,
}

impl OutlineBuilder<'_> {
    /// Records the fields that `node` defines, unless `node` is outside a named type.
    pub(super) fn visit_field(&mut self, node: NodeId, query_match: &SymbolMatch) {
        let Some(owner) = self.find_field_owner(query_match) else { return };
        while self.enclosing_fields.pop_if(|field| field.subtree_end <= node).is_some() {}
        let container = match self.enclosing_fields.last() {
            Some(field) if field.owner == owner => field.qualified_name.clone(),
            _ => self.outline.symbols[owner as usize].format_qualified_name(),
        };

        let trivia = LeadingTrivia::from_definition(self.tree, &self.syntax.symbol_query, node);
        for name_node in self.collect_field_names(node, query_match) {
            let name = self.tree.get_identifier(name_node);
            let symbol = Symbol {
                container: container.clone(),
                parent: owner,
                ..self.build_symbol(node, name, SymbolKind::Field, query_match, &trivia)
            };
            if !query_match.has_capture(Capture::Object) {
                self.enclosing_fields.push(EnclosingField {
                    subtree_end: self.tree[node].subtree_end,
                    owner,
                    qualified_name: symbol.format_qualified_name(),
                });
            }
            self.field_definitions.push(FieldDefinition { name_node, symbol });
        }
    }

    /// Returns the index of the type that owns the field of `query_match`. With an `@object`
    /// capture, the field is defined in a method and belongs to the method's class.
    fn find_field_owner(&self, query_match: &SymbolMatch) -> Option<u32> {
        let frame = self.get_current_frame();
        let symbols = &self.outline.symbols;
        let enclosing = &symbols[frame.symbol as usize];
        if query_match.has_capture(Capture::Object) {
            let is_class_method = enclosing.kind == SymbolKind::Method
                && symbols[enclosing.parent as usize].kind == SymbolKind::Class;
            return is_class_method.then_some(enclosing.parent);
        }
        let is_owner = match enclosing.kind {
            // The parameters of a function type are not fields.
            SymbolKind::Type => frame.is_type && !query_match.has_capture(Capture::Parameters),
            _ => frame.is_type,
        };
        is_owner.then_some(frame.symbol)
    }

    /// Returns the name node of each field that `node` defines.
    fn collect_field_names(&self, node: NodeId, query_match: &SymbolMatch) -> Vec<NodeId> {
        let tree = self.tree;
        if let Some(list) = query_match.get_capture(Capture::Items) {
            let receiver = query_match.get_capture(Capture::Object).map(|node| tree.get_text(node));
            let find_name = |item| match (receiver, &*Vec::from_iter(tree.iter_operands(item))) {
                (None, _) => tree.is_leaf(item).then_some(item),
                (Some(receiver), &[object, name]) => {
                    let is_member = tree.slice_source(tree[object].end..tree[name].start) == ".";
                    (is_member && tree.get_text(object) == receiver).then_some(name)
                }
                _ => None,
            };
            return tree.iter_operands(list).filter_map(find_name).collect();
        }

        // A declarator such as `*next` or `(*callback)(int)` has the name as its first operand.
        let declarators = tree.iter_field_members(node, query_match.get_capture(Capture::Names));
        let names = declarators.filter_map(|declarator| {
            (declarator..tree[declarator].subtree_end).find(|&node| tree.is_leaf_operand(node))
        });
        names.chain(query_match.get_capture(Capture::Name)).collect()
    }

    /// Adds the first definition of each field to the outline, and maps the name nodes of all its
    /// definitions to it. Omits a field that another member of its type already declares. Must be
    /// called after all other symbols are added, because the indexes of fields follow theirs.
    pub(super) fn add_fields_to_outline(&mut self) {
        if self.field_definitions.is_empty() {
            return;
        }
        let symbols = &self.outline.symbols;
        let has_separate_space = self.syntax.descriptor.rules.has_separate_variable_space;
        let members: FxHashSet<_> = symbols
            .iter()
            .filter(|symbol| !(has_separate_space && symbol.kind.is_callable()))
            .map(get_member_key)
            .collect();

        let mut field_indexes = FxHashMap::default();
        for FieldDefinition { name_node, symbol } in &self.field_definitions {
            let key = get_member_key(symbol);
            if !members.contains(&key) {
                let index = *field_indexes.entry(key).or_insert_with(|| {
                    self.outline.fields.push(symbol.clone());
                    (symbols.len() + self.outline.fields.len() - 1) as u32
                });
                self.outline.symbol_by_node.insert(*name_node, index);
            }
        }
    }
}

/// Returns the parent, container and name of `symbol`.
fn get_member_key(symbol: &Symbol) -> (u32, &str, &str) {
    (symbol.parent, &symbol.container, &symbol.name)
}
