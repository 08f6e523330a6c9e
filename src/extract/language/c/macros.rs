//! Finds macros in positions where the grammars allow no identifier, such as `API` in `API int
//! f();`. Unless such a macro is masked, the parser fails to recognize the definition.

use std::ops::Range;

use super::lexer::{CToken, CTokenKind};

/// The maximum token count in the argument list of a maskable macro.
const MAX_ARGUMENT_TOKENS: usize = 64;
/// The number of words that a declaration needs: one type and one name.
const DECLARATION_WORD_COUNT: usize = 2;

/// Scans a token stream and collects the byte ranges of the macros to mask.
struct MacroScanner<'a> {
    tokens: &'a [CToken],
    masked_ranges: Vec<Range<usize>>,
}

/// A sequence of identifiers, type keywords, qualifiers, `*` and `&` that may start a declaration.
struct DeclarationPrefix {
    /// The index of the first token after the prefix.
    end: usize,
    /// The number of identifiers and macros, plus one if there is a built-in type.
    word_count: usize,
    /// Whether operators separate all words, as in `a * SIZE * b`, so the prefix is an expression.
    is_product: bool,
}

/// Returns the byte ranges of the macros in `tokens` that act as attributes or as statements.
pub fn find_attribute_macros(tokens: &[CToken]) -> Vec<Range<usize>> {
    let mut scanner = MacroScanner { tokens, masked_ranges: Vec::new() };
    // One entry per open parenthesis: `true` if it follows an identifier and may open a parameter
    // list.
    let mut open_parentheses = Vec::new();
    let mut previous_kind = CTokenKind::START_OF_FILE;
    let mut follows_parameters = false;
    let mut index = 0;
    while index < tokens.len() {
        let kind = tokens[index].kind;
        if kind == CTokenKind::Macro {
            let end = scanner.find_invocation_end(index);
            if (follows_parameters && scanner.is_trailing_attribute(index..end))
                || (previous_kind.is_statement_boundary()
                    && scanner.is_standalone_macro(index..end))
            {
                scanner.mask_tokens(index..end);
                index = end;
                continue;
            }
        }

        follows_parameters = match kind {
            CTokenKind::Punctuation(b'(') => {
                open_parentheses.push(previous_kind == CTokenKind::Identifier);
                false
            }
            CTokenKind::Punctuation(b')') => open_parentheses.pop() == Some(true),
            _ => follows_parameters && kind == CTokenKind::Qualifier,
        };
        if follows_parameters || matches!(kind, CTokenKind::Punctuation(_) | CTokenKind::Keyword) {
            index += 1;
        } else {
            index = scanner.mask_declaration_macros(index);
        }
        previous_kind = scanner.get_token_kind(index - 1);
    }
    scanner.masked_ranges
}

impl MacroScanner<'_> {
    /// Returns the kind of the token at `index`, which may be out of bounds.
    fn get_token_kind(&self, index: usize) -> CTokenKind {
        self.tokens.get(index).map_or(CTokenKind::END_OF_FILE, |token| token.kind)
    }

    /// Masks the bytes spanned by the tokens in the non-empty range `indexes`.
    fn mask_tokens(&mut self, indexes: Range<usize>) {
        let start = self.tokens[indexes.start].start;
        let end = self.tokens[indexes.end - 1].end;
        self.masked_ranges.push(start as usize..end as usize);
    }

    /// Returns the index of the first token after the macro at `index` and any argument list.
    fn find_invocation_end(&self, index: usize) -> usize {
        if self.get_token_kind(index + 1) != CTokenKind::Punctuation(b'(') {
            return index + 1;
        }
        let mut depth = 0;
        for next in index + 1..index + MAX_ARGUMENT_TOKENS {
            match self.get_token_kind(next) {
                CTokenKind::Punctuation(b'(') => depth += 1,
                CTokenKind::Punctuation(b')') if depth == 1 => return next + 1,
                CTokenKind::Punctuation(b')') => depth -= 1,
                _ => {}
            }
        }
        index + 1
    }

    /// Returns `true` if the macro `invocation` after a parameter list is a function attribute.
    fn is_trailing_attribute(&self, invocation: Range<usize>) -> bool {
        let next_kind = self.get_token_kind(invocation.end);
        !self.tokens[invocation.start].starts_line
            || matches!(next_kind, CTokenKind::Punctuation(b'{') | CTokenKind::Macro)
    }

    /// Returns `true` if the macro `invocation` shares no line with other tokens and no `;`
    /// follows.
    fn is_standalone_macro(&self, invocation: Range<usize>) -> bool {
        if !self.tokens[invocation.start].starts_line {
            return false;
        }
        let Some(next) = self.tokens.get(invocation.end) else { return true };
        let is_return_type = next.kind == CTokenKind::Identifier
            && self.get_token_kind(invocation.end + 1) == CTokenKind::Punctuation(b'(');
        next.starts_line && !is_return_type && !matches!(next.kind, CTokenKind::Punctuation(1..))
    }

    /// Reads the possible declaration that starts at the token `start`.
    fn read_declaration_prefix(&self, start: usize) -> DeclarationPrefix {
        let mut prefix = DeclarationPrefix { end: start, word_count: 0, is_product: true };
        let mut has_primitive_type = false;
        loop {
            match self.get_token_kind(prefix.end) {
                CTokenKind::PrimitiveType => {
                    prefix.word_count += usize::from(!has_primitive_type);
                    has_primitive_type = true;
                }
                CTokenKind::Identifier | CTokenKind::Macro => prefix.word_count += 1,
                CTokenKind::Tag | CTokenKind::Qualifier => {}
                CTokenKind::Punctuation(b'*' | b'&') => {
                    prefix.end += 1;
                    continue;
                }
                _ => return prefix,
            }
            prefix.is_product &= prefix.end == start
                || matches!(self.get_token_kind(prefix.end - 1), CTokenKind::Punctuation(_));
            prefix.end += 1;
        }
    }

    /// Masks macros in the declaration at the token `start` until only a type and a name remain.
    /// Returns the index of the token after the declaration's words.
    fn mask_declaration_macros(&mut self, start: usize) -> usize {
        let prefix = self.read_declaration_prefix(start);
        if prefix.is_product {
            return prefix.end;
        }

        let next_kind = self.get_token_kind(prefix.end);
        let is_class = matches!(next_kind, CTokenKind::Punctuation(b'{' | b':'))
            && (start..prefix.end).any(|index| self.get_token_kind(index) == CTokenKind::Tag);
        // A class has no separate declarator, and the name after a template type is not in
        // `prefix`.
        let lacks_name = is_class || next_kind == CTokenKind::Punctuation(b'<');
        let mut word_count = prefix.word_count + usize::from(lacks_name);

        let mut end = prefix.end;
        for index in start..prefix.end {
            if word_count <= DECLARATION_WORD_COUNT {
                break;
            }
            let is_tagged_type =
                !is_class && index > start && self.get_token_kind(index - 1) == CTokenKind::Tag;
            if self.get_token_kind(index) == CTokenKind::Macro && !is_tagged_type {
                let invocation_end = self.find_invocation_end(index);
                self.mask_tokens(index..invocation_end);
                end = end.max(invocation_end);
                word_count -= 1;
            }
        }
        end
    }
}
