//! Measures the lower bound for a cold index: reads and parses the files that standard input lists,
//! with the same thread count and allocator as taskpack, and discards the syntax trees.

use std::{fs, io};

use libmimalloc_sys::{mi_calloc, mi_free, mi_malloc, mi_realloc};
use rayon::prelude::*;
use tree_sitter::{Allocator, Language, Parser, Tree};

/// The maximum number of files in one thread's batch.
const FILES_PER_BATCH: usize = 8;

fn detect_language(path: &str) -> Option<Language> {
    Some(Language::new(match path.rsplit_once('.')?.1 {
        "rs" => tree_sitter_rust::LANGUAGE,
        "py" | "pyi" => tree_sitter_python::LANGUAGE,
        "ts" | "mts" | "cts" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        "tsx" | "js" | "jsx" | "mjs" | "cjs" => tree_sitter_typescript::LANGUAGE_TSX,
        #[cfg(feature = "c")]
        "c" | "h" => tree_sitter_c::LANGUAGE,
        #[cfg(feature = "cpp")]
        "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" => tree_sitter_cpp::LANGUAGE,
        #[cfg(feature = "go")]
        "go" => tree_sitter_go::LANGUAGE,
        #[cfg(feature = "bash")]
        "sh" | "bash" => tree_sitter_bash::LANGUAGE,
        _ => return None,
    }))
}

/// Reads and parses the file at `path`. Returns `None` if it is unreadable or has no grammar.
fn parse_file(parser: &mut Parser, path: &str) -> Option<Tree> {
    parser.set_language(&detect_language(path)?).ok()?;
    parser.parse(fs::read(path).ok()?, None)
}

fn main() -> io::Result<()> {
    let allocator =
        Allocator { malloc: mi_malloc, calloc: mi_calloc, realloc: mi_realloc, free: mi_free };
    // SAFETY: all four functions belong to mimalloc, and no other thread or parser exists yet.
    unsafe { tree_sitter::set_allocator(Some(allocator)) };

    let paths: Vec<String> = io::stdin().lines().collect::<io::Result<_>>()?;
    let parsed_count: usize = paths
        .par_iter()
        .with_max_len(FILES_PER_BATCH)
        .map_init(Parser::new, |parser, path| usize::from(parse_file(parser, path).is_some()))
        .sum();
    println!("{parsed_count} files parsed");
    Ok(())
}
