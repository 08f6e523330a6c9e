//! Generates the data that the binary embeds, so that it loads nothing at startup: the list of
//! language files, the tokenizer's hash table and the version of the index format.

#[path = "src/text/vocabulary_hash.rs"]
mod vocabulary_hash;

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The paths whose code or data determines the content of an index. A change to any of them
/// invalidates stored indexes, and a missing one fails the build.
const INDEX_INPUTS: [&str; 10] = [
    "grammars",
    "queries",
    "src/extract",
    "src/git",
    "src/index",
    "src/redact",
    "src/repo_path.rs",
    "src/resolve",
    "src/text",
    "src/workspace",
];

/// The directories whose files are embedded as text.
const EMBEDDED_DIRECTORIES: [&str; 2] = ["grammars", "queries"];

/// The descriptors that have no Cargo feature.
const CORE_LANGUAGES: [&str; 5] = ["javascript", "python", "rust", "tsx", "typescript"];

fn main() {
    let output_directory = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));

    let embedded_files = format_embedded_files();
    write_if_changed(&output_directory.join("embedded.rs"), embedded_files.as_bytes());

    let vocabulary_path = output_directory.join("o200k.slots");
    if !vocabulary_path.exists() {
        write_if_changed(&vocabulary_path, &build_vocabulary_table());
    }

    for input in INDEX_INPUTS {
        println!("cargo::rerun-if-changed={input}");
    }
    let index_version = compute_index_version(&embedded_files).to_string();
    write_if_changed(&output_directory.join("index_version.rs"), index_version.as_bytes());
}

/// Hashes the crate version, the list `embedded_files` and the content of [`INDEX_INPUTS`].
fn compute_index_version(embedded_files: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    embedded_files.hash(&mut hasher);
    for path in INDEX_INPUTS.iter().flat_map(|input| list_files(Path::new(input))) {
        let content = fs::read(&path)
            .unwrap_or_else(|cause| panic!("cannot read {}: {cause}", path.display()));
        content.hash(&mut hasher);
    }
    hasher.finish()
}

/// Returns a Rust expression for the `(path, text)` pairs of [`EMBEDDED_DIRECTORIES`].
fn format_embedded_files() -> String {
    let mut expression = String::from("&[");
    for path in EMBEDDED_DIRECTORIES.iter().flat_map(|directory| list_files(Path::new(directory))) {
        let path = path.to_string_lossy().replace('\\', "/");
        if is_disabled_descriptor(&path) {
            continue;
        }
        let text = format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))");
        write!(expression, "({path:?}, {text}),").expect("writing to a String cannot fail");
    }
    expression + "]"
}

/// Returns `true` if `path` is the descriptor of a language whose Cargo feature is disabled.
fn is_disabled_descriptor(path: &str) -> bool {
    let Some(file_name) = path.strip_prefix("grammars/") else { return false };
    let Some(language) = file_name.strip_suffix(".toml") else { return false };
    let feature_variable = format!("CARGO_FEATURE_{}", language.to_uppercase());
    !CORE_LANGUAGES.contains(&language) && env::var_os(feature_variable).is_none()
}

/// Builds the o200k_base vocabulary as a hash table with linear probing, which `text::tokens` reads
/// without deserializing it.
fn build_vocabulary_table() -> Vec<u8> {
    const EMPTY_SLOT: u64 = 0;

    let encoding = tiktoken_rs::o200k_base().expect("tiktoken-rs embeds o200k_base");
    let mut slots = vec![EMPTY_SLOT; vocabulary_hash::SLOT_COUNT];
    for rank in 0..vocabulary_hash::TOKEN_COUNT {
        let token = encoding.decode_bytes(&[rank]).expect("token ranks are contiguous");
        let (mut slot_index, tag) = vocabulary_hash::locate_token(&token);
        while slots[slot_index] != EMPTY_SLOT {
            slot_index = (slot_index + 1) % slots.len();
        }
        slots[slot_index] = tag | u64::from(rank + 1);
    }
    slots.iter().flat_map(|slot| slot.to_le_bytes()).collect()
}

/// Returns the files at or below `path`, sorted. Panics if `path` does not exist.
fn list_files(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.to_owned()];
    }
    let entries: Vec<fs::DirEntry> = fs::read_dir(path)
        .and_then(Iterator::collect)
        .unwrap_or_else(|cause| panic!("cannot list {}: {cause}", path.display()));
    let mut files: Vec<PathBuf> =
        entries.iter().flat_map(|entry| list_files(&entry.path())).collect();
    files.sort();
    files
}

/// Writes `content` to `path` unless the file already has it, which avoids a recompilation.
fn write_if_changed(path: &Path, content: &[u8]) {
    if fs::read(path).ok().as_deref() != Some(content) {
        fs::write(path, content)
            .unwrap_or_else(|cause| panic!("cannot write {}: {cause}", path.display()));
    }
}
