//! Creates anchors, either from the index or by parsing a single file.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Component, Path};

use super::hash::{hash_code, hash_redacted_code, hash_redacted_lines};
use crate::extract::FactExtractor;
use crate::index::{Index, Snapshot};
use crate::redact::{mask_secrets, redact_secrets};
use crate::repo_path::{RepoPath, RepoPathBuf};
use crate::resolve::{FileId, SymbolId};
use crate::store::records::Anchor;
use crate::workspace::Workspace;
use crate::workspace::credentials::is_credential_file;

const MAX_SKETCH_LINES: usize = 8;
const MAX_LANDMARKS: usize = 4;
/// The maximum size of a source file that is read. The limit bounds memory use.
const MAX_SOURCE_BYTES: u64 = 4 << 20;
/// The index of the symbol that spans the whole file in `SourceOutline::symbols`.
const FILE_SYMBOL_INDEX: usize = 0;

/// Maps each qualified name in a file to the hash of that symbol's code, excluding nested symbols.
pub type SymbolHashes = BTreeMap<String, String>;

/// Reads `path` from the working tree. Returns `None` for a credential file, a file over
/// [`MAX_SOURCE_BYTES`] and a path that leaves the repository: paths from tool output and from
/// other clones are untrusted.
pub fn read_source(workspace: &Workspace, path: &RepoPath) -> Option<String> {
    let mut components = Path::new(path.as_str()).components();
    if !components.all(|component| matches!(component, Component::Normal(_))) {
        return None;
    }
    let byte_count = workspace.root.join(path).metadata().ok()?.len();
    if byte_count > MAX_SOURCE_BYTES || is_credential_file(path) {
        return None;
    }
    workspace.read_file(path)
}

/// Creates the anchor of the indexed symbol or file `symbol_id`.
pub fn create_anchor(snapshot: &Snapshot, symbol_id: SymbolId) -> Anchor {
    let text = snapshot.read_text(symbol_id.file);
    let outline = SourceOutline::from_snapshot(snapshot, symbol_id.file, text);
    outline.create_anchor(symbol_id.index as usize)
}

/// The text and the symbols of one file.
pub struct SourceOutline {
    path: RepoPathBuf,
    text: String,
    /// The symbols in source order, starting with the file itself.
    symbols: Vec<SourceOutlineSymbol>,
    exclusive_hashes: OnceCell<SymbolHashes>,
}

/// The name and the extent of a symbol in a [`SourceOutline`].
struct SourceOutlineSymbol {
    name: String,
    qualified_name: String,
    parent_index: usize,
    bytes: Range<usize>,
    lines: Range<u32>,
}

impl SourceOutlineSymbol {
    fn new(name: &str, container: &str, parent: u32, bytes: Range<u32>, lines: Range<u32>) -> Self {
        let separator = if container.is_empty() { "" } else { "." };
        Self {
            name: name.to_owned(),
            qualified_name: format!("{container}{separator}{name}"),
            parent_index: parent as usize,
            bytes: bytes.start as usize..bytes.end as usize,
            lines,
        }
    }

    /// Returns `true` if this symbol is named `qualified_name`, where `None` names the file.
    fn has_qualified_name(&self, qualified_name: Option<&str>) -> bool {
        self.qualified_name == qualified_name.unwrap_or("")
    }
}

impl SourceOutline {
    fn new(path: &RepoPath, text: String, symbols: Vec<SourceOutlineSymbol>) -> Self {
        Self { path: path.to_owned(), text, symbols, exclusive_hashes: OnceCell::new() }
    }

    fn from_snapshot(snapshot: &Snapshot, file: FileId, text: String) -> Self {
        let symbols = snapshot.iter_symbols(file).map(|(_, symbol)| {
            let bytes = symbol.bytes.start.into()..symbol.bytes.end.into();
            let lines = symbol.start_line.into()..symbol.end_line.to_native() + 1;
            SourceOutlineSymbol::new(
                &symbol.name,
                &symbol.container,
                symbol.parent.into(),
                bytes,
                lines,
            )
        });
        Self::new(RepoPath::new(snapshot.get_path(file)), text, symbols.collect())
    }

    fn from_source(extractor: &mut FactExtractor, path: &RepoPath, text: String) -> Self {
        let symbols = extractor.extract_facts(path, &text).symbols.into_iter().map(|symbol| {
            let lines = symbol.start_line..symbol.end_line + 1;
            SourceOutlineSymbol::new(
                &symbol.name,
                &symbol.container,
                symbol.parent,
                symbol.bytes,
                lines,
            )
        });
        Self::new(path, text, symbols.collect())
    }

    /// Creates the anchor of the whole file.
    pub fn create_file_anchor(&self) -> Anchor {
        self.create_anchor(FILE_SYMBOL_INDEX)
    }

    /// Creates the anchor of the innermost symbol that contains `line`, or the file anchor if no
    /// symbol contains `line`.
    pub fn create_anchor_at_line(&self, line: Option<u32>) -> Anchor {
        let symbol_index = line
            .and_then(|line| self.symbols.iter().rposition(|symbol| symbol.lines.contains(&line)));
        self.create_anchor(symbol_index.unwrap_or(FILE_SYMBOL_INDEX))
    }

    /// Creates the anchor of the last symbol named `qualified_name`, where `None` names the file.
    pub fn create_anchor_by_name(&self, qualified_name: Option<&str>) -> Option<Anchor> {
        let symbol_index =
            self.symbols.iter().rposition(|symbol| symbol.has_qualified_name(qualified_name))?;
        Some(self.create_anchor(symbol_index))
    }

    /// Returns the hashes of the symbols named `qualified_name`, where `None` names the file.
    pub(super) fn list_symbol_hashes(&self, qualified_name: Option<&str>) -> Vec<String> {
        let mut hashes = Vec::new();
        for (index, symbol) in self.symbols.iter().enumerate() {
            if symbol.has_qualified_name(qualified_name) {
                hashes.push(hash_code(self.get_symbol_source(index), &symbol.name));
            }
        }
        hashes
    }

    /// Returns the hash of each symbol's code without its nested symbols.
    pub(super) fn exclusive_hashes(&self) -> &SymbolHashes {
        self.exclusive_hashes.get_or_init(|| self.compute_exclusive_hashes())
    }

    fn create_anchor(&self, symbol_index: usize) -> Anchor {
        let symbol = &self.symbols[symbol_index];
        let source = self.get_symbol_source(symbol_index);
        let redacted = redact_secrets(source);
        let mut sketch = hash_redacted_lines(&redacted);
        sketch.truncate(MAX_SKETCH_LINES);

        let is_file = symbol_index == FILE_SYMBOL_INDEX;
        Anchor {
            path: self.path.clone().into(),
            symbol: (!is_file).then(|| symbol.qualified_name.clone()),
            hash: hash_redacted_code(&redacted, &symbol.name),
            size: source.len(),
            sketch,
            landmarks: if is_file { self.list_landmarks() } else { Vec::new() },
        }
    }

    /// Returns the names of the largest symbols, which identify the file after a move.
    fn list_landmarks(&self) -> Vec<String> {
        let mut symbols: Vec<_> = self.symbols.iter().skip(1).collect();
        symbols.sort_by_key(|symbol| Reverse(symbol.bytes.len()));
        symbols.iter().take(MAX_LANDMARKS).map(|symbol| symbol.qualified_name.clone()).collect()
    }

    fn get_symbol_source(&self, symbol_index: usize) -> &str {
        if symbol_index == FILE_SYMBOL_INDEX {
            return &self.text;
        }
        self.slice_text(self.symbols[symbol_index].bytes.clone())
    }

    /// Returns the text in `bytes`, or an empty string if the range is invalid.
    fn slice_text(&self, bytes: Range<usize>) -> &str {
        self.text.get(bytes).unwrap_or("")
    }

    fn compute_exclusive_hashes(&self) -> SymbolHashes {
        // Each entry contains a symbol's text outside its children, and the end offset of the last
        // child.
        let mut exclusive_texts = vec![String::new(); self.symbols.len()];
        let mut offsets: Vec<usize> =
            self.symbols.iter().map(|symbol| symbol.bytes.start).collect();
        for symbol in self.symbols.iter().skip(1) {
            let parent = symbol.parent_index;
            exclusive_texts[parent] += self.slice_text(offsets[parent]..symbol.bytes.start);
            offsets[parent] = symbol.bytes.end;
        }

        let mut hashes = SymbolHashes::new();
        for (index, mut text) in exclusive_texts.into_iter().enumerate().skip(1) {
            let symbol = &self.symbols[index];
            text += self.slice_text(offsets[index]..symbol.bytes.end);
            // Overloads share a name, as do the getter and the setter of a property.
            let name = redact_secrets(&symbol.qualified_name).into_owned();
            *hashes.entry(name).or_default() += &hash_code(&text, "");
        }
        hashes
    }
}

/// Parses and caches single files, so that a write never waits for an index refresh. A file whose
/// current text is in the index is not parsed again.
pub struct OutlineCache<'a> {
    workspace: &'a Workspace,
    snapshot: OnceCell<Option<Snapshot>>,
    extractor: Option<FactExtractor>,
    outlines: BTreeMap<RepoPathBuf, Option<SourceOutline>>,
}

impl<'a> OutlineCache<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self { workspace, snapshot: OnceCell::new(), extractor: None, outlines: BTreeMap::new() }
    }

    /// Returns the outline of `path` in the working tree, or `None` if [`read_source`] rejects
    /// `path`.
    pub fn load_outline(&mut self, path: &RepoPath) -> Option<&SourceOutline> {
        if !self.outlines.contains_key(path) {
            let text = read_source(self.workspace, path);
            let outline = text.map(|text| self.parse_outline(path, &text));
            self.outlines.insert(path.to_owned(), outline);
        }
        self.outlines[path].as_ref()
    }

    /// Returns the outline of `text`, which is any version of `path`. The result is not cached.
    pub(super) fn parse_outline(&mut self, path: &RepoPath, text: &str) -> SourceOutline {
        let snapshot = self.snapshot.get_or_init(|| Index::load_without_refresh(self.workspace));
        // The byte ranges in the index refer to the masked text.
        let masked_text = mask_secrets(text).into_owned();
        if let Some(snapshot) = snapshot
            && let Some(file) = snapshot.find_file_with_text(path, text)
        {
            return SourceOutline::from_snapshot(snapshot, file, masked_text);
        }
        SourceOutline::from_source(self.extractor.get_or_insert_default(), path, masked_text)
    }

    /// Parses and hashes `path`, and caches the result for a later comparison.
    pub fn prefetch_file(&mut self, path: &RepoPath) {
        if let Some(outline) = self.load_outline(path) {
            outline.exclusive_hashes();
        }
    }

    /// Returns an anchor to the current version of the code that `anchor` references, or a copy of
    /// `anchor` if that code was moved or deleted.
    pub fn refresh_anchor(&mut self, anchor: &Anchor) -> Anchor {
        self.load_outline(RepoPath::new(&anchor.path))
            .and_then(|outline| outline.create_anchor_by_name(anchor.symbol.as_deref()))
            .unwrap_or_else(|| anchor.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "\
import os

class Cart:
    limit = 10

    def total(self):
        return 1
";

    fn parse_python(source: &str) -> SourceOutline {
        let path = RepoPath::new("cart.py");
        SourceOutline::from_source(&mut FactExtractor::default(), path, source.to_owned())
    }

    #[test]
    fn anchor_at_line_is_innermost_symbol() {
        let anchor = parse_python(SOURCE).create_anchor_at_line(Some(7));
        assert_eq!(anchor.to_string(), "cart.py::Cart.total");
        assert!(anchor.landmarks.is_empty());
    }

    #[test]
    fn anchor_outside_symbols_is_file_with_largest_landmark_first() {
        let anchor = parse_python(SOURCE).create_anchor_at_line(Some(1));
        assert_eq!(anchor.symbol, None);
        assert_eq!(anchor.landmarks[0], "Cart");
    }

    #[test]
    fn edit_in_method_keeps_exclusive_hash_of_class() {
        let before = parse_python(SOURCE);
        let after = parse_python(&SOURCE.replace("return 1", "return 2"));
        assert_eq!(before.exclusive_hashes()["Cart"], after.exclusive_hashes()["Cart"]);
        assert_ne!(before.exclusive_hashes()["Cart.total"], after.exclusive_hashes()["Cart.total"]);
    }
}
