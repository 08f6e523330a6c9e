//! Extracts the entries of a package manifest that affect import resolution.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;

use super::Language;
use super::language::{go, swift};
use super::wildcard::{matches_any_wildcard, matches_wildcard};
use crate::repo_path::RepoPath;

/// The maximum depth of nested keys that are read.
const MAX_KEY_DEPTH: usize = 8;

/// One scalar value of a manifest. Each item of an array is a separate entry.
#[derive(Debug, rkyv::Archive, rkyv::Serialize)]
pub struct ManifestEntry {
    /// The path of keys to the value, separated by spaces.
    pub key: String,
    pub value: String,
}

/// A function that parses manifest text and returns `None` on a syntax error.
type ManifestParser = fn(&str) -> Option<Value>;

/// Returns `true` if the file at `path` affects import resolution.
pub fn is_manifest(path: &str) -> bool {
    let file_name = RepoPath::new(path).file_name();
    // The format is checked first, because finding the key patterns loads every descriptor.
    select_parser(file_name).is_some() && find_key_patterns(file_name).is_some()
}

/// Returns the entries of the manifest `text` that a descriptor's `[manifests]` table selects for
/// `path`, in source order. Returns no entries for other files.
pub(super) fn parse_manifest_entries(path: &str, text: &str) -> Vec<ManifestEntry> {
    let file_name = RepoPath::new(path).file_name();
    let Some(parse_manifest) = select_parser(file_name) else { return Vec::new() };
    let Some(key_patterns) = find_key_patterns(file_name) else { return Vec::new() };
    let Some(document) = parse_manifest(text) else {
        tracing::debug!(path, "manifest has a syntax error; ignoring its entries");
        return Vec::new();
    };

    let mut entries = Vec::new();
    flatten_value(&document, &mut Vec::new(), &mut entries);
    entries.retain(|entry| matches_any_wildcard(key_patterns, &entry.key));
    entries
}

/// Returns the parser for the format of `file_name`.
fn select_parser(file_name: &str) -> Option<ManifestParser> {
    match file_name {
        go::MANIFEST_FILE_NAME => Some(|text| Some(go::parse_manifest(text))),
        swift::MANIFEST_FILE_NAME => Some(|text| Some(swift::parse_manifest(text))),
        _ if file_name.ends_with(".toml") => Some(|text| toml::from_str(text).ok()),
        _ if file_name.ends_with(".json") => Some(parse_jsonc),
        _ => None,
    }
}

/// Parses `text` as JSON that may have comments and trailing commas.
fn parse_jsonc(text: &str) -> Option<Value> {
    CstRootNode::parse(text, &ParseOptions::default()).ok()?.to_serde_value()
}

/// Returns the patterns of the keys that a language reads from the manifest `file_name`.
fn find_key_patterns(file_name: &str) -> Option<&'static [String]> {
    Language::iter_languages()
        .flat_map(|language| &language.descriptor().manifests)
        .find(|(name_pattern, _)| matches_wildcard(name_pattern, file_name))
        .map(|(_, key_patterns)| key_patterns.as_slice())
}

/// Appends the strings and booleans in `value` to `entries`. `key_path` is the location of `value`.
fn flatten_value<'a>(
    value: &'a Value,
    key_path: &mut Vec<&'a str>,
    entries: &mut Vec<ManifestEntry>,
) {
    match value {
        Value::Object(members) if key_path.len() < MAX_KEY_DEPTH => {
            for (key, member) in members {
                key_path.push(key);
                flatten_value(member, key_path, entries);
                key_path.pop();
            }
        }
        Value::Array(items) => {
            // A nested array does not extend `key_path`, so nested arrays are skipped to bound the
            // recursion.
            for item in items.iter().filter(|item| !item.is_array()) {
                flatten_value(item, key_path, entries);
            }
        }
        Value::String(text) => {
            entries.push(ManifestEntry { key: key_path.join(" "), value: text.clone() });
        }
        Value::Bool(flag) => {
            entries.push(ManifestEntry { key: key_path.join(" "), value: flag.to_string() });
        }
        _ => {}
    }
}
