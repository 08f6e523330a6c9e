//! Builds the shell commands that run affected tests.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::impact::AffectedTestFile;
use crate::extract::{ModuleSystem, build_test_commands, conventions};
use crate::index::Snapshot;
use crate::resolve::FileId;

/// Builds test commands. Caches manifests, which are consulted for every test file.
pub struct TestCommandBuilder<'a> {
    snapshot: &'a Snapshot,
    manifest_cache: RefCell<FxHashMap<FileId, String>>,
}

impl<'a> TestCommandBuilder<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, manifest_cache: RefCell::default() }
    }

    /// Returns the shell commands that run `tests` from the repository root.
    pub fn build_commands(&self, tests: &[AffectedTestFile]) -> Vec<String> {
        let paths: Vec<&str> =
            tests.iter().map(|test| self.snapshot.get_path(test.file).as_str()).collect();
        build_test_commands(&paths, &|path| self.read_manifest(path))
    }

    /// Returns the text of the manifest at `path`, or `None` if `path` is not indexed.
    fn read_manifest(&self, path: &str) -> Option<String> {
        let file = self.snapshot.find_file(path)?;
        let mut cache = self.manifest_cache.borrow_mut();
        Some(cache.entry(file).or_insert_with(|| self.snapshot.read_text(file)).clone())
    }
}

/// Returns whether a test runner can collect tests from `file` although its path is not a test path.
/// The runners of Go, Python and Ruby select files by path, so a function that resembles a test is
/// production code in any other file.
pub fn supports_inline_tests(snapshot: &Snapshot, file: FileId) -> bool {
    let module_system = conventions::get_module_system(snapshot.get_path(file));
    !matches!(module_system, ModuleSystem::Gems | ModuleSystem::Go | ModuleSystem::Python)
}
