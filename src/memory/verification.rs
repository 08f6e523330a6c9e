//! Finds the edits that invalidate a passing check for the current working tree.

use super::changes::CommitScope;
use super::working_tree::{FileVersion, WorkingTreeSnapshot};
use crate::error::Result;
use crate::extract::is_test_path;
use crate::index::FileRole;
use crate::repo_path::{RepoPath, RepoPathBuf};
use crate::workspace::Workspace;

/// The stems of `.txt` files that are documentation. Other `.txt` files, such as
/// `requirements.txt`, may be build inputs.
const PROSE_STEMS: [&str; 10] = [
    "readme",
    "license",
    "copying",
    "notice",
    "authors",
    "changelog",
    "changes",
    "news",
    "notes",
    "todo",
];
const DOCUMENTATION_DIRECTORIES: [&str; 2] = ["doc", "docs"];
const MANIFEST_WORDS: [&str; 3] = ["requirements", "constraints", "cmakelists"];

const OUTPUT_DIRECTORIES: [&str; 5] = ["coverage", "test-results", "target", "build", "dist"];
const OUTPUT_STEMS: [&str; 7] = ["out", "output", "log", "coverage", "junit", "report", "results"];
const OUTPUT_EXTENSIONS: [&str; 6] = ["log", "out", "lcov", "lock", "tsbuildinfo", "eslintcache"];

impl WorkingTreeSnapshot {
    /// Returns a file other than documentation that changed since the snapshot `checked`.
    pub fn find_edit_after_check(
        &self,
        checked: &Self,
        workspace: &Workspace,
    ) -> Result<Option<RepoPathBuf>> {
        Ok(self.list_edits(checked, workspace)?.into_iter().next())
    }

    /// Returns a file that was edited during a command run, between the snapshots `start` and
    /// `self`. Documentation and the untracked output of the command are ignored.
    pub fn find_edit_during_run(
        &self,
        start: &Self,
        workspace: &Workspace,
    ) -> Result<Option<RepoPathBuf>> {
        for path in self.list_edits(start, workspace)? {
            let version = self.find_latest_version(start, &path);
            if !version.is_some_and(|version| is_command_output(&path, version)) {
                return Ok(Some(path));
            }
        }

        // Code that was replaced and restored, as by `git stash`, has only a new stat fingerprint.
        for (path, version) in &self.files {
            if let Some(previous) = start.files.get(path)
                && previous.stat_fingerprint != version.stat_fingerprint
                && !version.is_untracked
                && is_code_file(path)
            {
                return Ok(Some(path.clone()));
            }
        }
        Ok(None)
    }

    /// Lists the files that changed since `earlier`, except for documentation and new build
    /// artifacts, followed by the nested repositories that were removed.
    fn list_edits(&self, earlier: &Self, workspace: &Workspace) -> Result<Vec<RepoPathBuf>> {
        let changed =
            self.compare_files(earlier, CommitScope::All, workspace, FileVersion::is_identical);
        if let Some(error) = changed.error {
            return Err(error);
        }

        let mut paths = Vec::new();
        for path in changed.paths {
            let is_new_artifact = !earlier.files.contains_key(&path)
                && self.files.get(&path).is_some_and(|version| version.is_artifact);
            if !is_new_artifact && !is_documentation(&path) {
                paths.push(path);
            }
        }
        for prefix in earlier.nested_commits.keys() {
            if !self.nested_commits.contains_key(prefix) {
                paths.push(prefix.clone().into());
            }
        }
        Ok(paths)
    }
}

fn is_code_file(path: &RepoPath) -> bool {
    matches!(FileRole::from_path(path), FileRole::Source | FileRole::Test)
}

/// Returns `true` if `path` is prose, and not a manifest or a test fixture.
fn is_documentation(path: &RepoPath) -> bool {
    if FileRole::from_path(path) != FileRole::Document || is_test_path(path) {
        return false;
    }
    let lowercase_path = RepoPathBuf::from(path.to_lowercase());
    let Some(stem) = lowercase_path.file_name().strip_suffix(".txt") else { return true };
    let is_manifest = MANIFEST_WORDS.iter().any(|word| lowercase_path.contains(word));
    PROSE_STEMS.contains(&stem)
        || (is_in_directory(&lowercase_path, &DOCUMENTATION_DIRECTORIES) && !is_manifest)
}

/// Returns `true` if `path` is an untracked file of a kind that builds and test runners write.
fn is_command_output(path: &RepoPath, version: &FileVersion) -> bool {
    let file_name = path.file_name();
    let (stem, extension) = file_name.rsplit_once('.').unwrap_or((file_name, ""));
    let has_output_name = OUTPUT_STEMS.contains(&stem) || OUTPUT_EXTENSIONS.contains(&extension);
    version.is_untracked
        && (version.is_artifact
            || is_in_directory(path, &OUTPUT_DIRECTORIES)
            || (has_output_name && !is_code_file(path)))
}

/// Returns `true` if an ancestor directory of `path` has one of `directory_names`.
fn is_in_directory(path: &RepoPath, directory_names: &[&str]) -> bool {
    path.ancestor_dirs().any(|directory| directory_names.contains(&directory.file_name()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn documentation_excludes_manifests_and_fixtures() {
        for path in ["guide.md", "README.txt", "docs/setup.txt"] {
            assert!(is_documentation(RepoPath::new(path)), "{path}");
        }
        for path in ["requirements.txt", "docs/requirements.txt", "tests/expected.md", "a.py"] {
            assert!(!is_documentation(RepoPath::new(path)), "{path}");
        }
    }

    #[test]
    fn command_output_excludes_code_and_configuration() {
        let untracked = FileVersion { is_untracked: true, ..FileVersion::default() };
        for path in ["test.log", "junit.xml", "build/generated.py"] {
            assert!(is_command_output(RepoPath::new(path), &untracked), "{path}");
        }
        for path in ["report.py", "pytest.ini"] {
            assert!(!is_command_output(RepoPath::new(path), &untracked), "{path}");
        }
    }

    #[test]
    fn tracked_file_is_never_command_output() {
        assert!(!is_command_output(RepoPath::new("test.log"), &FileVersion::default()));
    }
}
