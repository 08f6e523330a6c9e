//! Converts the paths in commands and in tool output to paths relative to the repository root.
//!
//! These paths may be absolute or outside the repository, so they cannot use the `RepoPath` type.

use std::cmp::Reverse;
use std::path::Path;

use crate::repo_path::RepoPath;

const DEPENDENCY_DIRS: [&str; 4] = ["node_modules/", "site-packages/", "dist-packages/", ".cargo/"];

/// Resolves the paths of one run against the repository root and the run's working directories.
#[derive(Debug)]
pub(super) struct PathNormalizer {
    /// The original and the canonical repository root, longest first, each with a trailing `/`.
    roots: Vec<String>,
    working_dir: String,
    /// Additional base directories for a printed path: the directories of other steps, then the
    /// ancestors of `working_dir`.
    fallback_dirs: Vec<String>,
}

impl PathNormalizer {
    pub(super) fn new(root: &Path) -> Self {
        let mut roots = vec![format_root(root)];
        if let Ok(canonical_root) = root.canonicalize() {
            roots.push(format_root(&canonical_root));
        }
        roots.sort_by_key(|root| Reverse(root.len()));
        roots.dedup();
        Self { roots, working_dir: String::new(), fallback_dirs: Vec::new() }
    }

    /// Sets the working directories: `main_dir` for the main step, and `step_dirs` for all steps.
    pub(super) fn with_working_dirs<'a>(
        self,
        main_dir: &str,
        step_dirs: impl Iterator<Item = &'a str>,
    ) -> Self {
        let working_dir = self.resolve_argument("", main_dir);
        let mut fallback_dirs: Vec<_> =
            step_dirs.map(|directory| self.resolve_argument("", directory)).collect();
        fallback_dirs.dedup();
        for (end, _) in working_dir.rmatch_indices('/') {
            fallback_dirs.push(working_dir[..end].to_owned());
        }
        fallback_dirs.push(String::new());
        fallback_dirs.retain(|directory| *directory != working_dir);
        Self { working_dir, fallback_dirs, ..self }
    }

    /// Resolves `path`, an argument of a command that runs in `directory`. The repository root
    /// resolves to the empty string.
    pub(super) fn resolve_argument(&self, directory: &str, path: &str) -> String {
        let path = join_paths(directory, path) + "/";
        let relative_path = self.roots.iter().find_map(|root| path.strip_prefix(root));
        relative_path.unwrap_or(&path).trim_end_matches('/').to_owned()
    }

    /// Resolves a `path` from tool output. Some tools print paths relative to the project root,
    /// which is an ancestor of the working directory.
    pub(super) fn resolve_printed_path(&self, path: &str) -> String {
        let path = path.trim_start_matches("file://");
        let resolved = self.resolve_argument(&self.working_dir, path);
        if self.fallback_dirs.is_empty() || self.path_exists(&resolved) {
            return resolved;
        }
        self.fallback_dirs
            .iter()
            .map(|directory| self.resolve_argument(directory, path))
            .find(|candidate| self.path_exists(candidate))
            .unwrap_or(resolved)
    }

    /// Returns `file_name` prefixed with the longest suffix of `import_path` that yields an
    /// existing file. The result is an input for [`Self::resolve_printed_path`].
    pub(super) fn find_package_file(&self, import_path: &str, file_name: &str) -> String {
        import_path
            .match_indices('/')
            .map(|(separator, _)| join_paths(&import_path[separator + 1..], file_name))
            .find(|path| self.path_exists(&self.resolve_printed_path(path)))
            .unwrap_or_else(|| file_name.to_owned())
    }

    /// Returns `true` if the printed `path` belongs to the project, not to a dependency or runtime.
    pub(super) fn is_project_path(&self, path: &str) -> bool {
        let is_third_party = path.starts_with('<')
            || path.starts_with("node:")
            || DEPENDENCY_DIRS.iter().any(|directory| path.contains(directory));
        let path = path.trim_start_matches("file://");
        !is_third_party && !is_external_path(&self.resolve_argument(&self.working_dir, path))
    }

    /// Returns `text` with each absolute path inside the repository converted to a relative path.
    pub(super) fn strip_root(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for root in self.roots.iter().filter(|root| root.len() > 1) {
            text = text.replace(&format!("file://{root}"), "").replace(root, "");
            text = replace_directory_with_dot(&text, root.trim_end_matches('/'));
        }
        text
    }

    fn path_exists(&self, path: &str) -> bool {
        !is_external_path(path) && Path::new(&self.roots[0]).join(path).exists()
    }
}

/// Formats `root` with `/` after each component, and without Windows' verbatim prefix.
fn format_root(root: &Path) -> String {
    let root = root.to_string_lossy().replace('\\', "/");
    format!("{}/", root.trim_start_matches("//?/").trim_end_matches('/'))
}

/// Replaces `directory` in `text` with `.`, except where `directory` is a prefix of a longer name.
fn replace_directory_with_dot(text: &str, directory: &str) -> String {
    let mut parts = text.split(directory);
    let mut replaced = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_longer_name = part.starts_with(|c: char| c.is_alphanumeric() || "-_".contains(c));
        replaced.push_str(if is_longer_name { directory } else { "." });
        replaced.push_str(part);
    }
    replaced
}

/// Joins `path` to `directory` and normalizes the result. Unlike [`RepoPath::resolve`], this keeps
/// absolute paths and leading `..` components.
pub(super) fn join_paths(directory: &str, path: &str) -> String {
    let mut joined = path.replace('\\', "/");
    if !directory.is_empty() && !is_absolute_path(&joined) {
        joined = format!("{directory}/{joined}");
    }
    let mut components = Vec::new();
    for component in joined.split('/') {
        match component {
            "" | "." => {}
            ".." if components.last().is_some_and(|last| *last != "..") => {
                components.pop();
            }
            _ => components.push(component),
        }
    }
    let prefix = if joined.starts_with('/') { "/" } else { "" };
    format!("{prefix}{}", components.join("/"))
}

/// Returns `true` if `path` equals or is inside `directory`. Both paths may be outside the
/// repository.
pub(super) fn is_within_directory(path: &str, directory: &str) -> bool {
    if directory.is_empty() {
        return !is_external_path(path);
    }
    RepoPath::new(path).is_within(RepoPath::new(directory))
}

fn is_absolute_path(path: &str) -> bool {
    path.starts_with(['/', '~']) || path.get(1..3) == Some(":/")
}

/// Returns `true` if the resolved `path` is outside the repository.
fn is_external_path(path: &str) -> bool {
    is_absolute_path(path) || path == ".." || path.starts_with("../")
}
