//! The description of a symbol that all responses share.

use serde::Serialize;

use crate::extract::SymbolKind;
use crate::index::Snapshot;
use crate::resolve::SymbolId;
use crate::text::print::truncate_chars;

const MAX_NAME_CHARS: usize = 200;

/// A definition, a document section or a whole file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SymbolInfo {
    /// The path relative to the repository root, with `/` as the separator.
    pub path: String,
    /// The unqualified name, or the file name of a file.
    pub name: String,
    /// The dot-separated names of the enclosing symbols.
    pub container: Option<String>,
    /// The kind of symbol.
    pub kind: SymbolKind,
    /// The first line, 1-based.
    pub start_line: u32,
    /// The last line, inclusive.
    pub end_line: u32,
    /// The declaration without its body, on one line.
    pub signature: String,
}

impl SymbolInfo {
    pub(crate) fn new(snapshot: &Snapshot, id: SymbolId) -> Self {
        let symbol = snapshot.get_symbol(id);
        let container = truncate_chars(&symbol.container, MAX_NAME_CHARS);
        Self {
            path: snapshot.get_path(id.file).to_string(),
            name: truncate_chars(snapshot.get_name(id), MAX_NAME_CHARS).into_owned(),
            container: if container.is_empty() { None } else { Some(container.into_owned()) },
            kind: symbol.kind,
            start_line: symbol.start_line.into(),
            end_line: symbol.end_line.into(),
            signature: symbol.signature.to_string(),
        }
    }

    /// Returns `Container.name`, or only the name if there is no container.
    pub fn qualified_name(&self) -> String {
        match &self.container {
            Some(container) => format!("{container}.{}", self.name),
            None => self.name.clone(),
        }
    }
}
