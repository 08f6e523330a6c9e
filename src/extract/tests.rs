//! End-to-end extraction tests. Each `NAME.txt` in `tests/fixtures/extract` is extracted as the
//! file `NAME`, and the resulting outline is compared with the snapshot `NAME.snap`.

use std::fmt::Write;
use std::fs;

use super::{FactExtractor, FileFacts, Language, Symbol, TodoComment};
use crate::text::decode_text;

const FIXTURE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/extract");
/// A nesting depth that overflows the stack of any recursive traversal without a limit.
const EXTREME_NESTING_DEPTH: usize = 5_000;

fn extract_facts(path: &str, text: &str) -> FileFacts {
    FactExtractor::default().extract_facts(path, text)
}

/// Formats the symbols, to-do comments and first syntax error of `text`, one per line.
fn format_outline(path: &str, text: &str) -> String {
    let facts = extract_facts(path, text);
    let mut outline = String::new();
    for symbol in facts.symbols.iter().chain(&facts.fields) {
        writeln!(outline, "{}", format_symbol(symbol, text)).unwrap();
    }
    for TodoComment { line, symbol, text } in &facts.todos {
        let symbol_name = &facts.symbols[*symbol as usize].name;
        writeln!(outline, "{line} in `{symbol_name}`: {text}").unwrap();
    }
    if facts.error_line > 0 {
        writeln!(outline, "{} syntax error", facts.error_line).unwrap();
    }
    outline
}

/// Formats the location, name, flags and doc comment of `symbol`, which is defined in `text`.
fn format_symbol(symbol: &Symbol, text: &str) -> String {
    let Symbol { start_line, end_line, kind, signature, doc, .. } = symbol;
    let name = symbol.format_qualified_name();
    let mut line = format!("{start_line}-{end_line} {kind} {name} `{signature}`");
    for (is_set, label) in [
        (symbol.is_public, " public"),
        (symbol.is_test, " test"),
        (symbol.is_decorated, " decorated"),
        (symbol.may_override, " may-override"),
        (symbol.is_declaration, " declaration"),
        (symbol.is_getter, " getter"),
    ] {
        if is_set {
            line.push_str(label);
        }
    }
    if symbol.decorator_line != *start_line {
        write!(line, " from line {}", symbol.decorator_line).unwrap();
    }
    if !doc.is_empty() {
        write!(line, " {:?}", &text[doc.start as usize..doc.end as usize]).unwrap();
    }
    line
}

/// Returns `x` inside [`EXTREME_NESTING_DEPTH`] pairs of `opening` and `closing`.
fn build_deeply_nested_source(opening: &str, closing: &str) -> String {
    opening.repeat(EXTREME_NESTING_DEPTH) + "x" + &closing.repeat(EXTREME_NESTING_DEPTH)
}

/// Returns the symbol keys of the Python source `text`.
fn extract_keys(text: &str) -> Vec<u32> {
    extract_facts("a.py", text).symbols.iter().map(|symbol| symbol.key).collect()
}

#[test]
fn fixture_outlines_match_snapshots() {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(FIXTURE_DIRECTORY);
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let _settings_guard = settings.bind_to_scope();

    for entry in fs::read_dir(FIXTURE_DIRECTORY).unwrap() {
        let entry = entry.unwrap();
        let file_name = entry.file_name().into_string().unwrap();
        let Some(source_name) = file_name.strip_suffix(".txt") else { continue };
        let bytes = fs::read(entry.path()).unwrap();
        let text = decode_text(&bytes);
        if !Language::is_feature_disabled(source_name, &text) {
            insta::assert_snapshot!(source_name, format_outline(source_name, &text));
        }
    }
}

#[test]
fn definition_after_deep_nesting_is_extracted() {
    let cases = [
        ("a.py", format!("y = {}\ndef last(): pass", build_deeply_nested_source("f(", ")"))),
        ("a.py", format!("y = {}\ndef last(): pass", build_deeply_nested_source("", ".a()"))),
        (
            "a.js",
            format!("{}\nfunction last() {{}}", build_deeply_nested_source("function f() {", "}")),
        ),
        (
            "a.ts",
            format!("const {} = 1;\nfunction last() {{}}", build_deeply_nested_source("[", "]")),
        ),
        (
            "a.rs",
            format!("fn f() {{ {} }}\nfn last() {{}}", build_deeply_nested_source("m!(", ")")),
        ),
        ("a.rs", format!("use {};\nfn last() {{}}", build_deeply_nested_source("a::{", "}"))),
        ("a.rs", format!("fn f() {}\nfn last() {{}}", build_deeply_nested_source("{(", ""))),
    ];
    for (path, text) in cases {
        let facts = extract_facts(path, &text);
        assert_eq!(facts.symbols.last().unwrap().name, "last", "{}", &text[..20]);
    }
}

#[test]
fn symbols_with_same_name_have_distinct_keys() {
    let keys = extract_keys("def f(): 1\ndef f(): 2");
    assert_ne!(keys[1], keys[2]);
}

#[test]
fn keys_are_stable_across_edits() {
    let original_keys = extract_keys("def f(): 1\ndef f(): 2");
    let edited_keys = extract_keys("x = 1\n\ndef f(): 3\ndef f(): 2");
    assert_eq!(original_keys[1..], edited_keys[2..]);
}
