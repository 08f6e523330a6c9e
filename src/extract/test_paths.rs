//! Detects test files by their path.

use serde::Deserialize;

use super::Language;
use super::test_runner::TestRunner;
use super::wildcard::matches_any_wildcard;
use crate::repo_path::RepoPath;

/// The test directory names for all languages, compared case-insensitively.
const TEST_DIRECTORY_NAMES: [&str; 9] = [
    "test",
    "tests",
    "__tests__",
    "__mocks__",
    "__snapshots__",
    "spec",
    "specs",
    "e2e",
    "testdata",
];

/// The `[tests]` table of a descriptor.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct TestConventions {
    file_patterns: Vec<String>,
    /// Test directories in addition to [`TEST_DIRECTORY_NAMES`].
    directory_patterns: Vec<String>,
    /// Names that denote test directories only at the top level. Nested matches are often
    /// production code.
    top_level_directories: Vec<String>,
    pub runners: Vec<TestRunner>,
}

impl TestConventions {
    /// Returns `true` if the directory `name`, which has `depth` ancestor directories, contains
    /// tests.
    fn is_test_directory(&self, name: &str, depth: usize) -> bool {
        let has_test_name =
            TEST_DIRECTORY_NAMES.iter().any(|directory| directory.eq_ignore_ascii_case(name))
                || matches_any_wildcard(&self.directory_patterns, name);
        has_test_name
            && (depth == 0 || !self.top_level_directories.iter().any(|directory| directory == name))
    }
}

/// Returns `true` if the file at `path` is, by convention, a test or a file that supports tests.
pub fn is_test_path(path: &str) -> bool {
    let path = RepoPath::new(path);
    let file_name = path.file_name();
    let conventions = match Language::from_path(file_name) {
        Some(language) => &language.descriptor().tests,
        None => &TestConventions::default(),
    };
    let mut directories = path.parent_dir().split('/').enumerate();
    directories.any(|(depth, name)| conventions.is_test_directory(name, depth))
        || matches_any_wildcard(&conventions.file_patterns, file_name)
}

#[cfg(test)]
mod tests {
    use super::is_test_path;

    #[test]
    fn file_in_test_directory_is_test() {
        for path in
            ["tests/data.json", "a/Tests/b.py", "test/a.py", "a/__tests__/b.js", "spec/a.js"]
        {
            assert!(is_test_path(path), "{path}");
        }
    }

    #[test]
    fn file_with_test_name_is_test() {
        for path in [
            "a/conftest.py",
            "test_a.py",
            "a/tests.py",
            "a.test.ts",
            "a.spec.tsx",
            "lib/FooSpec.js",
            "src/a/tests.rs",
        ] {
            assert!(is_test_path(path), "{path}");
        }
    }

    #[test]
    fn similar_name_is_not_test() {
        for path in [
            "src/latest.py",
            "contest/a.py",
            "src/attest.ts",
            "Spectrum.js",
            "src/testing.rs",
            "tests",
        ] {
            assert!(!is_test_path(path), "{path}");
        }
    }

    #[test]
    fn nested_python_package_named_test_is_not_test() {
        assert!(!is_test_path("a/test/client.py"));
    }
}
