//! A minimal C and C++ lexer that classifies only the tokens needed to recognize declarations.

use std::ops::Range;

/// The typical number of source bytes per token, used to preallocate.
const BYTES_PER_TOKEN: usize = 8;

/// A preprocessor directive, which is a line that starts with `#`.
pub struct PreprocessorDirective {
    pub bytes: Range<usize>,
    /// The index of the first token after the directive.
    pub next_token: usize,
}

/// The role that a [`CToken`] can have in a declaration.
#[derive(Clone, Copy, PartialEq)]
pub enum CTokenKind {
    /// An identifier, including its `::` qualifiers.
    Identifier,
    /// An identifier in uppercase, or one that starts with `__`.
    Macro,
    /// A keyword of a built-in type.
    PrimitiveType,
    /// A keyword such as `struct`, which forms one type with the next identifier.
    Tag,
    Qualifier,
    /// A keyword that starts a statement or an expression.
    Keyword,
    /// Any other token, identified by its first byte. A literal is one token, and every number is
    /// `0`.
    Punctuation(u8),
}

impl CTokenKind {
    /// The sentinel kind that precedes the first token.
    pub const START_OF_FILE: Self = Self::Punctuation(b';');
    /// The sentinel kind that follows the last token.
    pub const END_OF_FILE: Self = Self::Punctuation(0);

    /// Returns `true` if a statement or declaration can start after a token of this kind.
    pub fn is_statement_boundary(self) -> bool {
        matches!(self, Self::Punctuation(b';' | b'{' | b'}' | b':'))
    }
}

/// A token outside comments and directives.
#[derive(Clone, Copy)]
pub struct CToken {
    pub kind: CTokenKind,
    pub start: u32,
    pub end: u32,
    pub starts_line: bool,
}

/// Splits `source` into its tokens and its directives, skipping comments.
pub fn tokenize_source(source: &[u8]) -> (Vec<CToken>, Vec<PreprocessorDirective>) {
    let mut tokens = Vec::with_capacity(source.len() / BYTES_PER_TOKEN);
    let mut directives = Vec::new();
    let mut offset = 0;
    let mut starts_line = true;
    while let Some(&byte) = source.get(offset) {
        let start = offset;
        offset += 1;
        let rest = &source[offset..];
        let kind = match byte {
            b' ' | b'\t' | b'\r' | b'\n' => {
                starts_line |= byte == b'\n';
                continue;
            }
            b'/' if let Some(comment) = rest.strip_prefix(b"*") => {
                offset = match memchr::memmem::find(comment, b"*/") {
                    Some(length) => start + "/*".len() + length + "*/".len(),
                    None => source.len(),
                };
                continue;
            }
            b'/' if rest.starts_with(b"/") => {
                offset = find_terminator(source, offset, b'\n');
                continue;
            }
            b'#' => {
                offset = find_directive_end(source, start);
                let next_token = tokens.len();
                directives.push(PreprocessorDirective { bytes: start..offset, next_token });
                continue;
            }
            b'"' | b'\'' => {
                offset = find_terminator(source, offset, byte) + 1;
                CTokenKind::Punctuation(byte)
            }
            b'0'..=b'9' => {
                offset = find_word_end(source, offset);
                CTokenKind::Punctuation(b'0')
            }
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                offset = find_word_end(source, offset);
                classify_word(&source[start..offset])
            }
            _ => CTokenKind::Punctuation(byte),
        };
        tokens.push(CToken { kind, start: start as u32, end: offset as u32, starts_line });
        starts_line = false;
    }
    (tokens, directives)
}

/// Returns the offset of the first unescaped `terminator` or newline at or after `offset`, or the
/// length of `source`.
fn find_terminator(source: &[u8], mut offset: usize, terminator: u8) -> usize {
    loop {
        let rest = source.get(offset..).unwrap_or_default();
        let Some(distance) = memchr::memchr3(terminator, b'\n', b'\\', rest) else {
            return source.len();
        };
        offset += distance;
        match source[offset..] {
            [b'\\', b'\r', ..] => offset += "\\\r\n".len(),
            [b'\\', ..] => offset += "\\\n".len(),
            _ => return offset,
        }
    }
}

/// Returns the end offset of the directive at `start`: the end of the line, or the start of a block
/// comment that continues on the next line.
fn find_directive_end(source: &[u8], start: usize) -> usize {
    let line_end = find_terminator(source, start + 1, b'\n');
    let line = &source[start..line_end];
    match memchr::memmem::find(line, b"/*") {
        Some(comment_start) if memchr::memmem::find(&line[comment_start..], b"*/").is_none() => {
            start + comment_start
        }
        _ => line_end,
    }
}

/// Returns the end offset of the identifier or number at `offset`, including any `::` separators.
#[inline]
fn find_word_end(source: &[u8], mut offset: usize) -> usize {
    loop {
        match source[offset..] {
            [b':', b':', ..] => offset += 2,
            [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'0'..=b'9', ..] => offset += 1,
            _ => return offset,
        }
    }
}

/// Returns the kind of the keyword or identifier `word`.
fn classify_word(word: &[u8]) -> CTokenKind {
    match word {
        b"void" | b"char" | b"short" | b"int" | b"long" | b"float" | b"double" | b"signed"
        | b"unsigned" | b"auto" => CTokenKind::PrimitiveType,
        b"struct" | b"union" | b"enum" | b"class" | b"typename" => CTokenKind::Tag,
        b"const" | b"volatile" | b"static" | b"extern" | b"inline" | b"register" | b"restrict"
        | b"typedef" | b"virtual" | b"explicit" | b"constexpr" | b"friend" | b"mutable"
        | b"override" | b"final" | b"noexcept" | b"thread_local" => CTokenKind::Qualifier,
        b"return" | b"else" | b"do" | b"if" | b"for" | b"while" | b"switch" | b"case" | b"goto"
        | b"sizeof" | b"new" | b"delete" | b"throw" | b"using" | b"namespace" | b"template"
        | b"public" | b"private" | b"protected" | b"and" | b"or" | b"not" => CTokenKind::Keyword,
        [b'_', b'_', ..] => CTokenKind::Macro,
        // A shorter uppercase word is usually a template parameter.
        [_, _, _, ..] if !word.iter().any(|&byte| byte.is_ascii_lowercase() || byte == b':') => {
            CTokenKind::Macro
        }
        _ => CTokenKind::Identifier,
    }
}
