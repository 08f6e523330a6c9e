//! Loads the rules and workflows of the installed presets.

use std::path::Path;

use serde::Serialize;

use super::front_matter::split_front_matter;
use super::{MAX_FILE_BYTES, PRESETS_DIR, RULES_DIR, WORKFLOWS_DIR, list_entry_names};
use crate::budget::fit_items;
use crate::error::{Error, ErrorKind, Result};
use crate::text::{self, print};
use crate::workspace::config::PathMatcher;
use crate::workspace::confined_fs::{read_file, resolve_confined_path};

/// The lengths to which a rule may be truncated in a pack, in ascending order.
const RULE_TRUNCATION_CHARS: [usize; 3] = [120, 400, 1200];
const MAX_DIRECTORY_DEPTH: usize = 4;

/// A rule or a workflow: a Markdown file with optional front matter.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PresetDocument {
    /// The path of the file, relative to the repository root.
    pub path: String,
    /// Glob patterns for the files to which this document applies. An empty list matches all files.
    pub paths: Vec<String>,
    /// The body, without the front matter.
    pub text: String,
}

impl PresetDocument {
    /// Parses the file `path` from `bytes`. Returns `ErrorKind::Config` for an invalid glob.
    pub(super) fn parse(path: &str, bytes: &[u8]) -> Result<Self> {
        let (paths, text) = split_front_matter(&text::decode_text(bytes));
        if let Err(cause) = PathMatcher::try_from(paths.clone()) {
            let message = format!("{path}: {cause}");
            let hint = "correct `paths` in its front matter";
            return Err(Error::new(ErrorKind::Config, message, hint).with_source(cause));
        }
        Ok(Self { path: path.to_owned(), paths, text })
    }

    fn applies_to_any_file(&self, files: &[&str]) -> bool {
        let Ok(matcher) = PathMatcher::try_from(self.paths.clone()) else { return false };
        files.iter().any(|file| matcher.is_empty() || matcher.matches(file))
    }

    /// Returns a copy whose body has at most `max_chars` characters.
    fn to_truncated_document(&self, max_chars: usize) -> Self {
        Self {
            path: self.path.clone(),
            paths: self.paths.clone(),
            text: print::truncate_chars(&self.text, max_chars).into_owned(),
        }
    }
}

/// Loads the rules that apply to any of `files`. Rules with globs come first.
pub fn load_matching_rules(root: &Path, files: &[&str]) -> Vec<PresetDocument> {
    let mut rules = load_documents(root, RULES_DIR);
    rules.retain(|rule| rule.applies_to_any_file(files));
    rules.sort_by_key(|rule| rule.paths.is_empty());
    rules
}

/// Loads the workflows of all presets installed in `root`.
pub fn load_workflows(root: &Path) -> Vec<PresetDocument> {
    load_documents(root, WORKFLOWS_DIR)
}

/// Returns the leading `rules` that fit in `token_budget`, each truncated as little as possible,
/// and the number of omitted rules.
pub fn fit_rules(
    rules: Vec<PresetDocument>,
    token_budget: usize,
    count_tokens: impl Fn(&[PresetDocument]) -> usize,
) -> (Vec<PresetDocument>, usize) {
    let mut kept = Vec::new();
    for rule in &rules {
        // The fitted count selects an entry of `RULE_TRUNCATION_CHARS`. A count of 0 omits the
        // rule.
        let append_rule = |length_count: usize| {
            let mut candidate = kept.clone();
            if let Some(&max_chars) = RULE_TRUNCATION_CHARS[..length_count].last() {
                candidate.push(rule.to_truncated_document(max_chars));
            }
            candidate
        };
        let fitted = fit_items(token_budget, RULE_TRUNCATION_CHARS.len(), append_rule, |rules| {
            count_tokens(rules)
        });
        match fitted {
            Ok(extended) if extended.len() > kept.len() => kept = extended,
            _ => break,
        }
    }
    let omitted_count = rules.len() - kept.len();
    (kept, omitted_count)
}

/// Loads the documents in the directory `section` of each preset, in breadth-first order.
fn load_documents(root: &Path, section: &str) -> Vec<PresetDocument> {
    let mut documents = Vec::new();
    for preset_name in list_entry_names(root, PRESETS_DIR) {
        let mut paths = vec![format!("{PRESETS_DIR}/{preset_name}/{section}")];
        for _ in 0..MAX_DIRECTORY_DEPTH {
            paths = list_child_paths(root, &paths);
            for path in paths.iter().filter(|path| is_markdown_path(path)) {
                match load_document(root, path) {
                    Ok(document) => documents.extend(document),
                    Err(error) => tracing::debug!(path, %error, "skipping a preset document"),
                }
            }
        }
    }
    documents
}

/// Lists the entries of `directories`. Symbolic links are skipped, so that no file is listed twice.
fn list_child_paths(root: &Path, directories: &[String]) -> Vec<String> {
    let mut child_paths = Vec::new();
    for directory in directories {
        if root.join(directory).is_symlink() {
            continue;
        }
        for name in list_entry_names(root, directory) {
            child_paths.push(format!("{directory}/{name}"));
        }
    }
    child_paths
}

fn load_document(root: &Path, path: &str) -> Result<Option<PresetDocument>> {
    let bytes = read_file(&resolve_confined_path(root, path)?, MAX_FILE_BYTES)?;
    bytes.map(|bytes| PresetDocument::parse(path, &bytes)).transpose()
}

pub(super) fn is_markdown_path(path: &str) -> bool {
    let path = path.to_lowercase();
    path.ends_with(".md") || path.ends_with(".mdc")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fit_rules_truncates_a_rule_before_omitting_it() {
        let rule = PresetDocument::parse("rules/a.md", &[b'x'; 2000]).unwrap();
        let count_chars = |rules: &[PresetDocument]| -> usize {
            rules.iter().map(|rule| rule.text.chars().count()).sum()
        };

        let (kept, omitted_count) = fit_rules(vec![rule; 5], 1750, count_chars);

        let expected = [1200, 400, 120].map(|length| kept[0].to_truncated_document(length).text);
        assert_eq!(kept.iter().map(|rule| rule.text.clone()).collect::<Vec<_>>(), expected);
        assert_eq!(omitted_count, 2);
    }
}
