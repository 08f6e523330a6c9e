//! Finds the whole-word occurrences of a name in source text, outside comments and prose strings.
//!
//! The scanner is lexical, because parsing every candidate file would be too slow. Text that the
//! scanner cannot classify, such as an unterminated literal, counts as code.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem};

use crate::extract::ModuleSystem;

/// The maximum distance between the start of a string interpolation and a name inside it.
const MAX_INTERPOLATION_BYTES: usize = 400;
/// The maximum length of a string literal that may be a qualified name, such as `"app.db.save"`.
const MAX_QUOTED_NAME_BYTES: usize = 200;
const ASSIGNMENT_OPERATORS: [&str; 16] = [
    "+=", "-=", "*=", "/=", "%=", "|=", "&=", "^=", "<<=", ">>=", "||=", "&&=", "??=", ":=", "++",
    "--",
];

/// One occurrence of a name, with the text that surrounds the name.
#[derive(Clone, Copy)]
pub struct NameOccurrence<'a> {
    /// The 1-based line number.
    pub line: u32,
    /// The text before the name, without trailing whitespace.
    pub before: &'a str,
    /// The text after the name, without leading spaces.
    pub after: &'a str,
    /// Whether the name ends a string literal, as in `getattr(row, "save")`.
    pub is_quoted: bool,
}

impl<'a> NameOccurrence<'a> {
    /// Returns whether the name follows `.` or `->`.
    pub fn has_receiver(&self) -> bool {
        (self.before.ends_with('.') && !self.before.ends_with("..")) || self.before.ends_with("->")
    }

    /// Returns the receiver and its operator, such as `self.cart.`, if the receiver is a chain of
    /// identifiers.
    pub fn find_receiver(&self) -> Option<&'a str> {
        let is_chain_char = |character| is_identifier_char(character) || ".->".contains(character);
        let receiver = &self.before[self.before.trim_end_matches(is_chain_char).len()..];
        (self.has_receiver() && receiver.starts_with(is_identifier_char)).then_some(receiver)
    }

    /// Returns whether the name is a string that follows an identifier in an argument list.
    pub fn is_quoted_argument(&self) -> bool {
        let Some(before) = self.before.strip_suffix(['"', '\'']) else { return false };
        before.trim_end().strip_suffix(',').is_some_and(|rest| rest.ends_with(is_identifier_char))
    }

    /// Returns the identifier before `::` if the name follows `::`. The result is empty after a
    /// generic type.
    pub fn find_qualifier(&self) -> Option<&str> {
        self.before.strip_suffix("::").map(get_last_identifier)
    }

    /// Returns whether the name has no receiver, no qualifier and no quotes.
    pub fn is_bare(&self) -> bool {
        !self.has_receiver() && self.find_qualifier().is_none() && !self.is_quoted
    }

    /// Returns whether an argument list follows the name.
    pub fn is_called(&self) -> bool {
        ["(", "::<", "!(", "?.("].iter().any(|prefix| self.after.starts_with(prefix))
    }

    /// Returns whether an assignment or increment operator applies to the name.
    pub fn is_assigned(&self) -> bool {
        match self.after.strip_prefix('=') {
            Some(rest) => !rest.starts_with(['=', '>', '~']),
            None => ASSIGNMENT_OPERATORS.iter().any(|operator| self.after.starts_with(operator)),
        }
    }

    /// Returns whether the name labels a value, as in `Point { x: 1 }`.
    pub fn is_label(&self) -> bool {
        self.is_bare()
            && self.before.ends_with(['{', '(', ','])
            && self.after.starts_with(':')
            && !self.after.starts_with("::")
    }

    /// Returns whether the name follows a keyword that declares a local variable.
    pub fn is_declared(&self) -> bool {
        matches!(get_last_identifier(self.before), "let" | "var" | "val" | "for" | "as")
    }
}

/// Returns the occurrences of `name` in `text`, in source order. `module_system` selects the syntax
/// of comments and literals.
pub fn find_occurrences<'a>(
    text: &'a str,
    name: &str,
    module_system: ModuleSystem,
) -> Vec<NameOccurrence<'a>> {
    let mut scanner = SpanScanner { text, module_system, offset: 0, current: None };
    let mut occurrences = Vec::new();
    let mut line = 1;
    let mut counted_end = 0;
    for start in iter_word_offsets(text, name) {
        let end = start + name.len();
        if module_system == ModuleSystem::Gems && starts_with_method_suffix(&text[end..]) {
            continue;
        }
        let is_quoted = match scanner.find_span_at(start) {
            None => false,
            Some(TextSpan::Comment(_)) => continue,
            Some(TextSpan::Literal { content, .. }) => {
                let prefix = &text[content.start.min(start)..start];
                if end == content.end && is_qualifier(prefix) {
                    true
                } else if is_in_interpolation(prefix) {
                    false
                } else {
                    continue;
                }
            }
        };
        line += memchr_iter(b'\n', &text.as_bytes()[counted_end..start]).count() as u32;
        counted_end = start;
        let before = text[..start].trim_end();
        let after = text[end..].trim_start_matches([' ', '\t']);
        occurrences.push(NameOccurrence { line, before, after, is_quoted });
    }
    occurrences
}

/// Iterates over the offsets at which `name` is a whole word of `text`.
pub fn iter_word_offsets(text: &str, name: &str) -> impl Iterator<Item = usize> {
    memmem::find_iter(text.as_bytes(), name).filter(move |&start| {
        !text[..start].ends_with(is_identifier_char)
            && !text[start + name.len()..].starts_with(is_identifier_char)
    })
}

/// Returns whether `text`, which follows a Ruby identifier, starts with a `?` or `!` that belongs to
/// a method name. In `a!=b` and `a!~b`, the `!` belongs to the operator.
fn starts_with_method_suffix(text: &str) -> bool {
    text.starts_with(['?', '!']) && !text.starts_with("!=") && !text.starts_with("!~")
}

fn is_identifier_char(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn get_last_identifier(text: &str) -> &str {
    &text[text.trim_end_matches(is_identifier_char).len()..]
}

/// Returns whether `prefix`, the start of a string literal, is empty or qualifies a name.
fn is_qualifier(prefix: &str) -> bool {
    prefix.len() <= MAX_QUOTED_NAME_BYTES
        && prefix
            .chars()
            .all(|character| is_identifier_char(character) || ".:#@".contains(character))
}

/// Returns whether `prefix`, the start of a string literal, ends inside interpolated code.
fn is_in_interpolation(prefix: &str) -> bool {
    let start = prefix.ceil_char_boundary(prefix.len().saturating_sub(MAX_INTERPOLATION_BYTES));
    let prefix = &prefix[start..];
    if prefix.ends_with('$') || prefix.ends_with("->") {
        return true;
    }
    [("{", '{', '}'), ("$(", '(', ')'), ("\\(", '(', ')')].iter().any(|&(opener, open, close)| {
        prefix.rmatch_indices(opener).any(|(offset, _)| {
            let code = &prefix[offset..];
            code.matches(open).count() > code.matches(close).count()
        })
    })
}

/// A part of the source text that is not plain code.
#[derive(Clone)]
enum TextSpan {
    Comment(Range<usize>),
    /// A string or character literal. `end` is the offset after the closing delimiter.
    Literal {
        content: Range<usize>,
        end: usize,
    },
}

/// Finds the comments and literals of a text in one forward pass.
struct SpanScanner<'a> {
    text: &'a str,
    module_system: ModuleSystem,
    /// The offset of the first byte that was not scanned.
    offset: usize,
    /// The span that ends at `offset`.
    current: Option<TextSpan>,
}

impl SpanScanner<'_> {
    /// Returns the span that contains `offset`, which must not decrease between calls.
    fn find_span_at(&mut self, offset: usize) -> Option<TextSpan> {
        while self.offset <= offset {
            self.current = match self.text.as_bytes()[self.offset] {
                b'/' | b'#' => self.scan_comment(),
                b'"' | b'\'' | b'`' => self.scan_literal(),
                _ => None,
            };
            self.offset = match &self.current {
                Some(TextSpan::Comment(range)) => range.end,
                Some(TextSpan::Literal { end, .. }) => *end,
                None => self.offset + 1,
            };
        }
        self.current.clone()
    }

    /// Returns the comment that starts at `self.offset`, if there is one.
    fn scan_comment(&self) -> Option<TextSpan> {
        use ModuleSystem::{Composer, Gems, Python, Shell};
        let (before, rest) = self.text.split_at(self.offset);
        let has_slash_comments = !matches!(self.module_system, Gems | Python | Shell);
        let is_line_comment = if rest.starts_with('#') {
            (!has_slash_comments || (self.module_system == Composer && !rest.starts_with("#[")))
                && (before.is_empty() || before.ends_with(char::is_whitespace))
        } else if !has_slash_comments || before.ends_with(['\\', ':']) {
            // The slash is part of a regular expression or a URL.
            false
        } else if rest.starts_with("/*") {
            let length = memmem::find(&rest.as_bytes()[2..], b"*/").unwrap_or(rest.len());
            return Some(TextSpan::Comment(self.offset..self.offset + length + 4));
        } else {
            rest.starts_with("//")
        };
        if !is_line_comment {
            return None;
        }
        let length = memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len());
        Some(TextSpan::Comment(self.offset..self.offset + length))
    }

    /// Returns the literal that starts at `self.offset`, if there is one.
    fn scan_literal(&self) -> Option<TextSpan> {
        use ModuleSystem::{Cargo, Dotnet, Go, Jvm, Node, Python, Swift};
        let (before, rest) = self.text.split_at(self.offset);
        let quote = &rest[..1];
        let system = self.module_system;
        match quote {
            "`" if matches!(system, Go | Node) => {
                self.scan_delimited(1, quote, true, system == Node)
            }
            "`" => None,
            // A Rust lifetime has no closing quote.
            "'" if system == Cargo => {
                let is_character = rest.starts_with("'\\") || rest.chars().nth(2) == Some('\'');
                is_character.then(|| self.scan_delimited(1, quote, false, true))?
            }
            _ if system == Cargo => {
                let prefix = before.trim_end_matches('#');
                let is_raw = matches!(get_last_identifier(prefix), "r" | "br" | "cr");
                self.scan_delimited(1, &[quote, &before[prefix.len()..]].concat(), true, !is_raw)
            }
            _ if matches!(system, Dotnet | Jvm | Python | Swift)
                && (rest.starts_with("\"\"\"") || rest.starts_with("'''")) =>
            {
                self.scan_delimited(3, &rest[..3], true, system == Python)
            }
            _ => self.scan_delimited(1, quote, false, true),
        }
    }

    /// Returns the literal that starts with `opener_length` bytes at `self.offset` and ends with
    /// `closer`, or `None` if the literal is unterminated.
    fn scan_delimited(
        &self,
        opener_length: usize,
        closer: &str,
        is_multiline: bool,
        has_escapes: bool,
    ) -> Option<TextSpan> {
        let bytes = self.text.as_bytes();
        let start = self.offset + opener_length;
        let mut offset = start;
        loop {
            match *bytes.get(offset)? {
                b'\\' if has_escapes => offset += 2,
                b'\n' if !is_multiline => return None,
                byte if byte == closer.as_bytes()[0]
                    && bytes[offset..].starts_with(closer.as_bytes()) =>
                {
                    let end = offset + closer.len();
                    return Some(TextSpan::Literal { content: start..offset, end });
                }
                _ => offset += 1,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_lines(text: &str, module_system: ModuleSystem) -> Vec<u32> {
        let occurrences = find_occurrences(text, "save", module_system);
        occurrences.iter().map(|occurrence| occurrence.line).collect()
    }

    #[test]
    fn comments_prose_and_longer_words_are_skipped() {
        let text = "# save\n'''\nsave it\n'''\nsaved = 'do save' // a.save\nget(a, 'b.save')";
        assert_eq!(list_lines(text, ModuleSystem::Python), [5, 6]);
        let text = "/* é\n save */ f('//'); a.save()\n// save\n`\nsave ${a.save({})}`";
        assert_eq!(list_lines(text, ModuleSystem::Node), [2, 5]);
    }

    #[test]
    fn interpolated_code_is_scanned() {
        assert_eq!(list_lines(r#""a #{b.save} save c""#, ModuleSystem::Gems), [1]);
        assert_eq!(list_lines(r#""a \(f(b).save) save c""#, ModuleSystem::Swift), [1]);
    }

    #[test]
    fn lifetimes_characters_and_raw_strings_do_not_hide_code() {
        let text = "f::<'a>(save, &'b c);\n'\"'; save;\nr#\"\" save \\\"#; save;\n\"\nsave a\"";
        assert_eq!(list_lines(text, ModuleSystem::Cargo), [1, 2, 3]);
    }
}
