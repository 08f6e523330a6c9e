//! Matches paths against the glob patterns of the configuration.

use globset::{GlobBuilder, GlobSet};
use serde::{Deserialize, Serialize};

/// A compiled list of patterns with `.gitignore` semantics: a pattern without `/` matches at any
/// depth, a match of a directory includes its contents, and a `!` prefix negates earlier matches.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct PathMatcher {
    patterns: Vec<String>,
    glob_set: GlobSet,
}

impl PathMatcher {
    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// Returns whether the last pattern that matches `path` or one of its ancestors is not negated.
    pub fn matches(&self, path: &str) -> bool {
        if self.is_empty() {
            return false;
        }
        let ancestors = path.match_indices('/').map(|(end, _)| &path[..end]);
        let last_index = ancestors
            .chain([path])
            .filter_map(|candidate| self.glob_set.matches(candidate).pop())
            .max();
        last_index.is_some_and(|index| strip_negation(&self.patterns[index]).is_none())
    }
}

impl TryFrom<Vec<String>> for PathMatcher {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let mut builder = GlobSet::builder();
        for pattern in &patterns {
            builder.add(GlobBuilder::new(&to_glob(pattern)).literal_separator(true).build()?);
        }
        Ok(Self { glob_set: builder.build()?, patterns })
    }
}

impl From<PathMatcher> for Vec<String> {
    fn from(matcher: PathMatcher) -> Self {
        matcher.patterns
    }
}

/// Returns `pattern` without the leading `!`, or `None` if `pattern` is not negated.
pub fn strip_negation(pattern: &str) -> Option<&str> {
    pattern.trim_start().strip_prefix('!')
}

/// Converts `pattern` to a glob that is anchored at the root, ignoring its negation.
fn to_glob(pattern: &str) -> String {
    let pattern = strip_negation(pattern).unwrap_or(pattern).trim().replace('\\', "/");
    let pattern = pattern.trim_end_matches('/');
    let prefix = if pattern.contains('/') { "" } else { "**/" };
    format!("{prefix}{}", pattern.trim_start_matches("./").trim_start_matches('/'))
}
