//! The path of a file or directory relative to the repository root.
//!
//! Components are separated by `/` on every platform. There is no leading or trailing separator,
//! and the root is the empty path. Paths compare as their bytes, which is the order of the index.

use std::borrow::Borrow;
use std::fmt::{self, Display};
use std::ops::Deref;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// A borrowed repository path.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[repr(transparent)]
#[serde(transparent)]
pub struct RepoPath(str);

/// An owned [`RepoPath`].
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RepoPathBuf(String);

impl RepoPath {
    /// The repository root.
    pub const ROOT: &RepoPath = RepoPath::new("");

    /// Wraps `path`, which must already be normalized. Use [`Self::resolve`] to normalize a path.
    pub const fn new(path: &str) -> &Self {
        // SAFETY: `RepoPath` is a `repr(transparent)` wrapper of `str`.
        unsafe { &*(std::ptr::from_ref(path) as *const Self) }
    }

    /// Returns the path as a string slice.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns `true` for the repository root.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the directory that contains this path. The parent of the root is the root.
    pub fn parent_dir(&self) -> &Self {
        self.0.rsplit_once('/').map_or(Self::ROOT, |(directory, _)| Self::new(directory))
    }

    /// Returns the directories that contain this path, from the nearest to the root.
    pub fn ancestor_dirs(&self) -> impl DoubleEndedIterator<Item = &Self> {
        let below_root = self.0.rmatch_indices('/').map(|(end, _)| Self::new(&self.0[..end]));
        below_root.chain((!self.is_root()).then_some(Self::ROOT))
    }

    /// Returns the last path component.
    pub fn file_name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    /// Returns the text after the last `.` of the file name.
    pub fn extension(&self) -> Option<&str> {
        self.file_name().rsplit_once('.').map(|(_, extension)| extension)
    }

    /// Returns this path relative to `directory`, or `None` if this path is outside `directory`.
    pub fn relative_to(&self, directory: &Self) -> Option<&Self> {
        let rest = self.0.strip_prefix(&directory.0)?;
        if rest.is_empty() || directory.is_root() {
            return Some(Self::new(rest));
        }
        rest.strip_prefix('/').map(Self::new)
    }

    /// Returns `true` if this path equals `directory` or is a descendant of `directory`.
    pub fn is_within(&self, directory: &Self) -> bool {
        self.relative_to(directory).is_some()
    }

    /// Appends `suffix`, which must already be normalized.
    pub fn join(&self, suffix: &str) -> RepoPathBuf {
        let separator = if self.is_root() || suffix.is_empty() { "" } else { "/" };
        RepoPathBuf([&self.0, separator, suffix].concat())
    }

    /// Resolves `relative`, which may contain `.`, `..` and backslashes, against this directory.
    /// Returns `None` if `relative` is absolute or leaves the repository.
    pub fn resolve(&self, relative: &str) -> Option<RepoPathBuf> {
        if relative.starts_with('/') {
            return None;
        }
        let mut components = Vec::new();
        for component in self.0.split('/').chain(relative.split(['/', '\\'])) {
            match component {
                "" | "." => {}
                ".." => {
                    components.pop()?;
                }
                _ => components.push(component),
            }
        }
        Some(RepoPathBuf(components.join("/")))
    }
}

impl Deref for RepoPath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Deref for RepoPathBuf {
    type Target = RepoPath;

    fn deref(&self) -> &RepoPath {
        RepoPath::new(&self.0)
    }
}

impl Borrow<RepoPath> for RepoPathBuf {
    fn borrow(&self) -> &RepoPath {
        self
    }
}

impl ToOwned for RepoPath {
    type Owned = RepoPathBuf;

    fn to_owned(&self) -> RepoPathBuf {
        RepoPathBuf(self.0.to_owned())
    }
}

impl AsRef<Path> for RepoPath {
    fn as_ref(&self) -> &Path {
        Path::new(&self.0)
    }
}

impl PartialEq<str> for RepoPath {
    fn eq(&self, other: &str) -> bool {
        self.0 == *other
    }
}

impl From<String> for RepoPathBuf {
    fn from(path: String) -> Self {
        Self(path)
    }
}

impl From<RepoPathBuf> for String {
    fn from(path: RepoPathBuf) -> Self {
        path.0
    }
}

impl Display for RepoPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Display for RepoPathBuf {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::RepoPath;

    #[test]
    fn parent_of_top_level_file_is_root() {
        assert_eq!(RepoPath::new("src/a.rs").parent_dir(), "src");
        assert!(RepoPath::new("a.rs").parent_dir().is_root());
    }

    #[test]
    fn ancestor_dirs_end_at_root() {
        let path = RepoPath::new("a/b/c.rs");
        let ancestors: Vec<_> = path.ancestor_dirs().map(RepoPath::as_str).collect();
        assert_eq!(ancestors, ["a/b", "a", ""]);
    }

    #[test]
    fn extension_ignores_dots_in_directories() {
        assert_eq!(RepoPath::new("a.d/b.tar.gz").extension(), Some("gz"));
        assert_eq!(RepoPath::new("a.d/Makefile").extension(), None);
    }

    #[test]
    fn is_within_compares_whole_components() {
        let directory = RepoPath::new("src");
        assert!(RepoPath::new("src/a.rs").is_within(directory));
        assert!(directory.is_within(directory));
        assert!(directory.is_within(RepoPath::ROOT));
        assert!(!RepoPath::new("src2/a.rs").is_within(directory));
    }

    #[test]
    fn resolve_normalizes_components() {
        let resolved = RepoPath::new("a/b").resolve("./..\\c//d.rs").unwrap();
        assert_eq!(resolved.as_str(), "a/c/d.rs");
    }

    #[test]
    fn resolve_rejects_paths_outside_repository() {
        assert_eq!(RepoPath::new("a").resolve("../../b"), None);
        assert_eq!(RepoPath::new("a").resolve("/b"), None);
    }
}
