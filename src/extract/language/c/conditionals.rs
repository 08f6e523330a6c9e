//! Finds the `#if` branches that must be masked.
//!
//! The grammars parse a conditional only if each branch consists of complete statements or
//! declarations. For any other conditional, only the first branch is kept. Code under `#if 0` is
//! always masked, because that code may be arbitrary text.

use std::ops::Range;

use super::lexer::{CToken, CTokenKind, PreprocessorDirective};

/// An `#if` whose `#endif` has not been read.
struct OpenConditional<'a> {
    opening: &'a PreprocessorDirective,
    /// The `#else` or `#elif` that ends the first branch.
    first_alternative: Option<&'a PreprocessorDirective>,
    is_if_zero: bool,
}

/// Returns the ranges of `text` to mask, given its `tokens` and `directives`.
pub fn find_unparsable_branches(
    text: &str,
    tokens: &[CToken],
    directives: &[PreprocessorDirective],
) -> Vec<Range<usize>> {
    let depths = compute_bracket_depths(tokens);
    let mut open_conditionals: Vec<OpenConditional> = Vec::new();
    let mut ranges = Vec::new();
    for directive in directives {
        let content = text[directive.bytes.start + 1..directive.bytes.end].trim();
        if content.starts_with("if") {
            open_conditionals.push(OpenConditional {
                opening: directive,
                first_alternative: None,
                is_if_zero: content.split_whitespace().take(2).eq(["if", "0"]),
            });
        } else if content.starts_with("el")
            && let Some(conditional) = open_conditionals.last_mut()
        {
            conditional.first_alternative.get_or_insert(directive);
        } else if content.starts_with("endif")
            && let Some(conditional) = open_conditionals.pop()
        {
            let opening = conditional.opening;
            let branch_end = conditional.first_alternative.unwrap_or(directive);
            let is_complete = is_statement_start(text, tokens, opening.next_token)
                && is_statement_start(text, tokens, branch_end.next_token)
                && depths[opening.next_token] == depths[branch_end.next_token];
            let has_tokens = opening.next_token != directive.next_token;

            if conditional.is_if_zero {
                ranges.push(opening.bytes.end..branch_end.bytes.start);
            } else if has_tokens && !is_complete {
                ranges.push(opening.bytes.clone());
                ranges.push(branch_end.bytes.start..directive.bytes.end);
            }
        }
    }
    ranges
}

/// Returns the parenthesis and brace depth before each of `tokens`, followed by the final depth.
fn compute_bracket_depths(tokens: &[CToken]) -> Vec<i32> {
    let mut depths = Vec::with_capacity(tokens.len() + 1);
    let mut depth = 0;
    depths.push(depth);
    for token in tokens {
        match token.kind {
            CTokenKind::Punctuation(b'(' | b'{') => depth += 1,
            CTokenKind::Punctuation(b')' | b'}') => depth -= 1,
            _ => {}
        }
        depths.push(depth);
    }
    depths
}

/// Returns `true` if a statement or declaration can start at the token `index`.
fn is_statement_start(text: &str, tokens: &[CToken], index: usize) -> bool {
    let previous_kind =
        tokens[..index].last().map_or(CTokenKind::START_OF_FILE, |token| token.kind);
    let is_else = tokens.get(index).is_some_and(|token| {
        text.as_bytes().get(token.start as usize..token.end as usize) == Some(b"else")
    });
    // A macro before a directive is either masked or parsed as a separate statement.
    (previous_kind.is_statement_boundary() || previous_kind == CTokenKind::Macro) && !is_else
}
