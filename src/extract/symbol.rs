//! The symbols of a file: its definitions, its sections and the file itself.

use std::fmt::{self, Display};
use std::ops::Range;

use rkyv::Archive;
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::text::print::truncate_chars;

/// The maximum character count of a name, a container, a signature or a to-do comment.
const MAX_TEXT_CHARS: usize = 200;
/// The maximum UTF-8 byte length of [`MAX_TEXT_CHARS`] characters.
const MAX_TEXT_BYTES: usize = MAX_TEXT_CHARS * char::MAX_LEN_UTF8;
/// The maximum number of bytes that [`collapse_whitespace`] reads.
const MAX_INPUT_BYTES: usize = MAX_TEXT_BYTES * 2;
/// The key of the file symbol.
const FILE_KEY: u32 = 0;

/// The kind of a symbol.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Portable,
    rkyv::bytecheck::CheckBytes,
)]
#[bytecheck(crate = rkyv::bytecheck)]
#[rkyv(as = Self)]
#[serde(rename_all = "lowercase")]
#[repr(u8)]
#[allow(missing_docs)]
pub enum SymbolKind {
    File,
    Section,
    Module,
    Function,
    Method,
    Macro,
    Class,
    Struct,
    Enum,
    Variant,
    Trait,
    Interface,
    Type,
    Constant,
    Variable,
    Field,
}

impl SymbolKind {
    /// Returns `true` for a function, method or macro.
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Macro)
    }

    /// Returns `true` for a variable or constant.
    pub(super) fn is_variable_or_constant(self) -> bool {
        matches!(self, Self::Variable | Self::Constant)
    }
}

impl Display for SymbolKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A definition, a document section or a whole file.
#[derive(Clone, Debug, Archive, rkyv::Serialize)]
pub struct Symbol {
    /// The unqualified name. The file symbol's name is empty, because file facts contain no path.
    pub name: String,
    /// The dotted name of the owner: `Outer.Inner`, or the type of a Rust `impl`.
    pub container: String,
    /// The id that stored edges refer to. Unique in the file and stable across edits to other
    /// symbols.
    pub key: u32,
    /// The index of the innermost enclosing symbol. The file symbol has index 0.
    pub parent: u32,
    /// The line of the signature, which follows the doc comment, attributes and decorators.
    pub start_line: u32,
    pub end_line: u32,
    /// The line of the first attribute, annotation or decorator, or `start_line` if there is none.
    pub decorator_line: u32,
    /// The byte range in the decoded text, including the doc comment, attributes and decorators.
    pub bytes: Range<u32>,
    /// The byte range of the doc comment, which is empty if there is none.
    pub doc: Range<u32>,
    /// The text before the body, on one line of at most 200 characters.
    pub signature: String,
    pub kind: SymbolKind,
    pub is_public: bool,
    /// Whether the symbol is a test, or is inside a test or a test-only module. Test files are
    /// detected by path instead.
    pub is_test: bool,
    /// Whether the symbol has an attribute or decorator, which may register it with a framework.
    pub is_decorated: bool,
    /// Whether the symbol is a member of a trait implementation or a derived class, and may
    /// therefore be called through the supertype.
    pub may_override: bool,
    /// Whether the symbol is a prototype without a body.
    pub is_declaration: bool,
    /// Whether the symbol is a method that reading a property calls.
    pub is_getter: bool,
}

/// A comment line that starts with TODO, FIXME or HACK.
#[derive(Clone, Debug, Archive, rkyv::Serialize)]
pub struct TodoComment {
    pub line: u32,
    /// The index of the innermost enclosing symbol.
    pub symbol: u32,
    /// The text from the keyword to the end of the line.
    pub text: String,
}

impl Symbol {
    /// Creates the symbol of a file whose content is `text`.
    pub(super) fn for_file(text: &str) -> Self {
        let newline_count = memchr::memchr_iter(b'\n', text.as_bytes()).count();
        let line_count = newline_count + usize::from(!text.ends_with('\n'));
        Self {
            name: String::new(),
            container: String::new(),
            kind: SymbolKind::File,
            key: FILE_KEY,
            parent: 0,
            start_line: 1,
            end_line: line_count as u32,
            decorator_line: 1,
            bytes: 0..text.len() as u32,
            doc: 0..0,
            signature: String::new(),
            is_public: true,
            is_test: false,
            is_decorated: false,
            may_override: false,
            is_declaration: false,
            is_getter: false,
        }
    }

    /// Returns `container.name`, or only `name` if the combined length would reach
    /// [`MAX_TEXT_CHARS`].
    pub(super) fn format_qualified_name(&self) -> String {
        if self.container.is_empty() || self.container.len() + self.name.len() >= MAX_TEXT_CHARS {
            return self.name.clone();
        }
        [&self.container, ".", &self.name].concat()
    }
}

/// Assigns a key to each of `symbols` except the first, which is the file symbol. The key hashes the
/// symbol's kind, container and name, and its ordinal among the symbols that share all three.
pub(super) fn assign_stable_keys<'a>(symbols: impl IntoIterator<Item = &'a mut Symbol>) {
    let mut next_ordinals = FxHashMap::<u64, u64>::default();
    let mut used_keys = FxHashSet::from_iter([FILE_KEY]);
    for symbol in symbols.into_iter().skip(1) {
        let container_hash = xxh3_64_with_seed(symbol.container.as_bytes(), symbol.kind as u64);
        let name_hash = xxh3_64_with_seed(symbol.name.as_bytes(), container_hash);
        let ordinal = next_ordinals.entry(name_hash).or_default();
        loop {
            symbol.key = xxh3_64_with_seed(&ordinal.to_le_bytes(), name_hash) as u32;
            *ordinal += 1;
            if used_keys.insert(symbol.key) {
                break;
            }
        }
    }
}

/// Returns `text` on one line of at most [`MAX_TEXT_CHARS`] characters. Each whitespace sequence
/// becomes one space, or is removed next to a parenthesis. A trailing comma before `)` is removed.
pub(super) fn collapse_whitespace(text: &str) -> String {
    let text = &text[..text.floor_char_boundary(MAX_INPUT_BYTES)];
    let mut line = String::with_capacity(text.len().min(MAX_TEXT_CHARS));
    for word in text.split_ascii_whitespace() {
        if line.ends_with(',') && word.starts_with(')') {
            line.pop();
        } else if !line.is_empty() && !line.ends_with('(') && !word.starts_with(')') {
            line.push(' ');
        }
        line.push_str(word);
        if line.len() > MAX_TEXT_BYTES {
            break;
        }
    }
    if line.len() > MAX_TEXT_CHARS {
        return truncate_chars(&line, MAX_TEXT_CHARS).into_owned();
    }
    line
}

/// Returns `header`, the text before a definition's body, on one line without its terminator.
pub(super) fn format_signature(header: &str) -> String {
    collapse_whitespace(header.trim_end().trim_end_matches([':', ';', ',']))
}
