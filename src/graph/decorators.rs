//! Reads the decorators, attributes and annotations of a definition from its source.

use crate::index::Snapshot;
use crate::resolve::SymbolId;
use crate::text::print;

const MAX_DECORATOR_CHARS: usize = 80;
const MAX_DECORATOR_COUNT: usize = 8;
/// The prefixes with which a decorator starts in the supported languages.
const DECORATOR_PREFIXES: [&str; 3] = ["@", "#[", "["];
const COMMENT_PREFIXES: [&str; 4] = ["//", "/*", "*", "#"];
/// The number of leading characters by which a signature is located in its source line.
const SIGNATURE_PREFIX_CHARS: usize = 12;

/// Returns the decorators of the symbol `id`, each on one line. `text` is the content of the
/// symbol's file.
pub fn read_decorators(snapshot: &Snapshot, id: SymbolId, text: &str) -> Vec<String> {
    let symbol = snapshot.get_symbol(id);
    let start = text.floor_char_boundary(symbol.bytes.start.to_native() as usize);
    let first_line = memchr::memchr_iter(b'\n', &text.as_bytes()[..start]).count() + 1;
    let line_count = (symbol.start_line.to_native() as usize).saturating_sub(first_line);

    let mut lines = text[start..].lines();
    let mut leading_lines: Vec<&str> = lines.by_ref().take(line_count).collect();
    let signature_prefix: String = symbol.signature.chars().take(SIGNATURE_PREFIX_CHARS).collect();
    if let Some((before_signature, _)) =
        lines.next().and_then(|line| line.split_once(&signature_prefix))
        && starts_with_any(before_signature.trim_start(), &DECORATOR_PREFIXES)
    {
        leading_lines.push(before_signature);
    }
    group_decorator_lines(&leading_lines)
}

/// Joins the `lines` of each decorator, and removes the comments.
fn group_decorator_lines(lines: &[&str]) -> Vec<String> {
    let mut decorators: Vec<String> = Vec::new();
    for line in lines.iter().map(|line| line.trim()) {
        if starts_with_any(line, &DECORATOR_PREFIXES) {
            decorators.push(line.to_owned());
        } else if let Some(decorator) = decorators.last_mut()
            && !line.is_empty()
            && !starts_with_any(line, &COMMENT_PREFIXES)
        {
            if !decorator.ends_with('(') && !line.starts_with(')') {
                decorator.push(' ');
            }
            decorator.push_str(line);
        }
    }
    let decorators = decorators.iter().take(MAX_DECORATOR_COUNT);
    decorators
        .map(|decorator| print::truncate_chars(decorator, MAX_DECORATOR_CHARS).into())
        .collect()
}

fn starts_with_any(line: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| line.starts_with(prefix))
}
