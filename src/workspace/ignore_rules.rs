//! Matches paths against git's ignore rules.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::ignore_pattern::translate_pattern;
use crate::git::config::IgnoreConfig;
use crate::text::decode_text;

/// The ignore rules of one directory. The directory's patterns take precedence over the patterns of
/// ancestor directories.
pub struct IgnoreRules<'a> {
    parent: Option<&'a IgnoreRules<'a>>,
    directory: PathBuf,
    /// The content of the directory's ignore file.
    patterns: String,
    ignore_case: bool,
    matcher: OnceLock<Gitignore>,
    /// A hash of these rules and all inherited rules. Rule sets with equal hashes ignore the same
    /// paths.
    pub hash: u64,
}

impl<'a> IgnoreRules<'a> {
    /// Reads the exclude files of `config`, which have lower precedence than every `.gitignore`
    /// under `root`. `seed` is included in the hash.
    pub fn from_config(root: PathBuf, config: &IgnoreConfig, seed: u64) -> Self {
        let mut patterns = String::new();
        // As in git, an exclude file that cannot be read has no patterns.
        for bytes in config.exclude_files.iter().flat_map(fs::read) {
            patterns.push_str(&decode_text(&bytes));
            patterns.push('\n');
        }
        let seed = xxh3_64_with_seed(&[u8::from(config.ignore_case)], seed);
        Self::new(None, root, patterns, config.ignore_case, seed)
    }

    /// Returns the rules of `directory`, whose `patterns` override these rules. `seed` is included
    /// in the hash.
    pub fn create_child(&'a self, directory: PathBuf, patterns: String, seed: u64) -> Self {
        Self::new(Some(self), directory, patterns, self.ignore_case, self.hash ^ seed)
    }

    fn new(
        parent: Option<&'a Self>,
        directory: PathBuf,
        patterns: String,
        ignore_case: bool,
        seed: u64,
    ) -> Self {
        let hash = xxh3_64_with_seed(patterns.as_bytes(), seed);
        Self { parent, directory, patterns, ignore_case, matcher: OnceLock::new(), hash }
    }

    /// Returns whether the absolute `path` is ignored, according to the innermost rules that match
    /// `path`.
    pub fn is_ignored(&self, path: &Path, is_directory: bool) -> bool {
        std::iter::successors(Some(self), |rules| rules.parent)
            .filter(|rules| !rules.patterns.is_empty())
            .map(|rules| rules.get_matcher().matched(path, is_directory))
            .find(|result| !result.is_none())
            .is_some_and(|result| result.is_ignore())
    }

    /// Returns the matcher of `patterns`, which is compiled on first use.
    fn get_matcher(&self) -> &Gitignore {
        self.matcher.get_or_init(|| {
            let mut builder = GitignoreBuilder::new(&self.directory);
            let _ = builder.case_insensitive(self.ignore_case);
            for glob in self.patterns.lines().filter_map(translate_pattern) {
                // As in git, a malformed pattern matches nothing.
                let _ = builder.add_line(None, &glob);
            }
            builder.build().unwrap_or_else(|error| {
                tracing::warn!(%error, directory = ?self.directory, "cannot compile ignore rules");
                Gitignore::empty()
            })
        })
    }
}
