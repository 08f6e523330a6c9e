//! Extracts the facts of one file from its text: symbols, IR and manifest entries.
//!
//! Extraction is pure: it reads neither other files nor the disk. Source code passes through
//! `syntax_tree`, `outline`, `lower` and `bind_locals`, in that order.

mod bind_locals;
pub mod conventions;
mod document;
pub mod ir;
mod ir_builder;
mod language;
mod lower;
mod manifest;
mod mask;
mod outline;
mod query_matcher;
mod symbol;
mod syntax_tree;
mod test_paths;
mod test_runner;
#[cfg(test)]
mod tests;
mod wildcard;

use self::ir::FileIr;
pub use self::language::{Language, LanguageRules, ModuleSystem};
pub use self::manifest::{ArchivedManifestEntry, ManifestEntry, is_manifest};
pub use self::symbol::{ArchivedSymbol, Symbol, SymbolKind, TodoComment};
use self::syntax_tree::SyntaxTree;
pub use self::test_paths::is_test_path;
pub use self::test_runner::build_test_commands;

/// The symbols, IR and metadata that can be derived from one file in isolation.
#[derive(Debug, Default, rkyv::Archive, rkyv::Serialize)]
pub struct FileFacts {
    /// The file symbol, then the definitions in source order. A parent precedes its children.
    pub symbols: Vec<Symbol>,
    /// The symbols of kind [`SymbolKind::Field`], in source order. Their indexes continue after
    /// those of `symbols`. A field has no children, and its text and edges belong to its parent.
    pub fields: Vec<Symbol>,
    /// The line of the first syntax error, or 0 if there is none.
    pub error_line: u32,
    /// Whether the file was parsed as the [dialect](Language::resolve_dialect) of its language.
    pub is_dialect: bool,
    pub todos: Vec<TodoComment>,
    /// The file's IR, which is empty unless the file is source code.
    pub ir: FileIr,
    /// The manifest entries, which are empty unless the file is a package manifest.
    pub manifest_entries: Vec<ManifestEntry>,
}

impl ArchivedFileFacts {
    /// Returns the symbol or field at `index`.
    pub fn get_symbol(&self, index: u32) -> &ArchivedSymbol {
        let index = index as usize;
        self.symbols.get(index).unwrap_or_else(|| &self.fields[index - self.symbols.len()])
    }
}

/// Extracts facts from a sequence of files, reusing one parser. Each thread needs its own instance.
#[derive(Default)]
pub struct FactExtractor {
    parser: tree_sitter::Parser,
}

impl FactExtractor {
    /// Extracts the facts of `text`. The file name of `path` selects the language.
    pub fn extract_facts(&mut self, path: &str, text: &str) -> FileFacts {
        let manifest_entries = manifest::parse_manifest_entries(path, text);
        let Some(language) = Language::from_path(path) else {
            let mut symbols = document::extract_sections(path, text);
            symbol::assign_stable_keys(&mut symbols);
            return FileFacts { symbols, manifest_entries, ..FileFacts::default() };
        };

        let is_dialect = language.is_dialect(path, text);
        let language = if is_dialect { language.resolve_dialect() } else { language };
        FileFacts { manifest_entries, is_dialect, ..self.extract_code(language, text) }
    }

    /// Parses `text` as `language` and extracts its symbols and IR.
    fn extract_code(&mut self, language: &'static Language, text: &str) -> FileFacts {
        let syntax = language.syntax();
        let tree = SyntaxTree::parse(&mut self.parser, syntax, text);

        let mut outline = outline::build_outline(&tree, syntax);
        symbol::assign_stable_keys(outline.symbols.iter_mut().chain(&mut outline.fields));

        let builder = lower::lower_tree(&tree, syntax, &outline.symbol_by_node);
        let ir = bind_locals::build_file_ir(&builder, &tree, &outline.symbols, language.rules());
        FileFacts {
            symbols: outline.symbols,
            fields: outline.fields,
            error_line: tree.error_line,
            todos: outline.todos,
            ir,
            ..FileFacts::default()
        }
    }
}
