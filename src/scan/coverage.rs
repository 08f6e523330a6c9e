//! Identifies the code that a scan does not check: skipped by the index, not checked out, or
//! external.

use std::fmt::{self, Display};

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::error::Result;
use crate::extract::ir::get_module_stem;
use crate::extract::{Language, ModuleSystem, conventions, is_manifest};
use crate::index::Snapshot;
use crate::repo_path::{RepoPath, RepoPathBuf};
use crate::workspace::absent::AbsentPaths;
use crate::workspace::config::PathMatcher;
use crate::workspace::repositories::{WorkspaceRepository, find_repository};
use crate::workspace::walk::SkipReason;

/// A source file, manifest or directory that was not checked.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct UncheckedPath {
    /// The path relative to the repository root.
    pub path: String,
    /// The reason why `path` was not checked.
    pub reason: UncheckedReason,
}

/// The reason why a path was not checked.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum UncheckedReason {
    /// The path is tracked, but outside the sparse checkout.
    NotCheckedOut,
    /// The index skipped the path.
    #[serde(untagged)]
    Skipped(SkipReason),
}

impl Display for UncheckedReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The parts of the working tree that are excluded from rule checks.
pub struct ScanCoverage {
    repositories: Vec<WorkspaceRepository>,
    absent_paths: AbsentPaths,
    /// The unchecked paths, sorted. Paths in external repositories are omitted.
    pub unchecked: Vec<UncheckedPath>,
    /// The names of the paths that the index skipped.
    skipped_names: ImportableNames,
    /// The names of the paths that are not checked out.
    absent_names: ImportableNames,
}

impl ScanCoverage {
    pub fn new(snapshot: &Snapshot) -> Result<Self> {
        let workspace = snapshot.workspace();
        let repositories = snapshot.list_repositories();
        let absent_paths = workspace.list_absent_paths()?;
        let mut unchecked = Vec::new();

        let mut skipped_names = ImportableNames::default();
        for (path, reason) in snapshot.iter_skipped_paths() {
            skipped_names.add_skipped_path(path);
            if is_source_or_manifest(path) || workspace.root.join(path).is_dir() {
                let reason = UncheckedReason::Skipped(reason);
                unchecked.push(UncheckedPath { path: path.to_string(), reason });
            }
        }

        let mut absent_names = ImportableNames::default();
        for path in absent_paths.files().iter().filter(|path| is_source_or_manifest(path)) {
            absent_names.add_absent_file(RepoPath::new(path));
            let reason = UncheckedReason::NotCheckedOut;
            unchecked.push(UncheckedPath { path: path.clone(), reason });
        }
        for path in absent_paths.submodules() {
            absent_names.add_directory(RepoPath::new(path));
        }

        unchecked.retain(|entry| !is_in_external_repository(&repositories, &entry.path));
        unchecked.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self { repositories, absent_paths, unchecked, skipped_names, absent_names })
    }

    /// Returns the coverage for a base version of `snapshot`. `unavailable_paths` count as skipped,
    /// so that imports from a since-removed submodule are not reported as broken.
    pub fn for_base(snapshot: &Snapshot, unavailable_paths: &[RepoPathBuf]) -> Result<Self> {
        let mut coverage = Self::new(snapshot)?;
        for path in unavailable_paths {
            coverage.skipped_names.add_directory(path);
        }
        Ok(coverage)
    }

    /// Returns whether `path` is in a submodule or nested clone, where no finding is reported.
    pub fn is_external(&self, path: &RepoPath) -> bool {
        is_in_external_repository(&self.repositories, path)
    }

    /// Returns whether a sparse checkout omits source files or manifests.
    pub fn is_sparse(&self) -> bool {
        self.unchecked.iter().any(|entry| entry.reason == UncheckedReason::NotCheckedOut)
    }

    /// Returns whether `path` or an ancestor directory is unchecked for a reason other than
    /// `SkipReason::Excluded`.
    pub fn is_unverifiable_path(&self, path: &RepoPath) -> bool {
        path.ancestor_dirs()
            .chain([path])
            .filter_map(|candidate| self.find_unchecked_reason(candidate))
            .any(|reason| reason != UncheckedReason::Skipped(SkipReason::Excluded))
    }

    /// Returns whether `matcher`, whose matches start with `literal_prefix`, may match a tracked
    /// path that is not checked out.
    pub fn matches_absent_path(&self, matcher: &PathMatcher, literal_prefix: &str) -> bool {
        let submodules = self.absent_paths.submodules();
        let prefix_path = RepoPath::new(literal_prefix);
        self.absent_paths.files().iter().chain(submodules).any(|path| matcher.matches(path))
            || submodules.iter().any(|submodule| prefix_path.is_within(RepoPath::new(submodule)))
    }

    /// Returns whether `specifier`, imported by the file at `importer`, may name a file that exists
    /// but is not indexed or not checked out.
    pub fn is_unchecked_import(&self, importer: &RepoPath, specifier: &str) -> bool {
        if self.skipped_names.matches(specifier) {
            return true;
        }
        let is_relative_path = conventions::get_module_system(importer) == ModuleSystem::Node
            || specifier.starts_with("./")
            || specifier.starts_with("../");
        if !is_relative_path {
            return self.absent_names.matches(specifier);
        }

        let relative_path = specifier.split_once('?').map_or(specifier, |(path, _query)| path);
        let Some(path) = importer.parent_dir().resolve(relative_path) else { return false };
        // TypeScript imports `a.ts` as `a.js`.
        let stem = match path.rsplit_once('.') {
            Some((stem, _)) if Language::from_path(&path).is_some() => stem,
            _ => path.as_str(),
        };
        self.absent_paths.contains(&path) || self.absent_paths.contains_prefix(&format!("{stem}."))
    }

    fn find_unchecked_reason(&self, path: &RepoPath) -> Option<UncheckedReason> {
        let index = self.unchecked.binary_search_by(|entry| entry.path.as_str().cmp(path)).ok()?;
        Some(self.unchecked[index].reason)
    }
}

fn is_source_or_manifest(path: &str) -> bool {
    Language::from_path(path).is_some() || is_manifest(path)
}

fn is_in_external_repository(repositories: &[WorkspaceRepository], path: &str) -> bool {
    find_repository(repositories, path).is_some_and(|(member, _)| member.kind.is_external())
}

/// The names by which an import specifier can refer to a set of paths.
#[derive(Default)]
struct ImportableNames {
    /// The module names, which are compared with the last segment of a specifier.
    modules: FxHashSet<String>,
    /// The directory names, which are compared with every segment of a specifier.
    directories: FxHashSet<String>,
}

impl ImportableNames {
    fn add_directory(&mut self, path: &RepoPath) {
        self.directories.insert(path.file_name().to_owned());
    }

    /// Adds the importable names of `path`. A `path` without an extension is treated as a
    /// directory.
    fn add_skipped_path(&mut self, path: &RepoPath) {
        let file_name = path.file_name();
        let Some((stem, _)) = file_name.rsplit_once('.') else {
            self.add_directory(path);
            return;
        };
        self.modules.insert(file_name.to_owned());
        if Language::from_path(file_name).is_some() {
            self.modules.insert(stem.to_owned());
        }
    }

    /// Adds the importable names of the file at `path`, and the parent directory's name, which may
    /// be a package name.
    fn add_absent_file(&mut self, path: &RepoPath) {
        for name in [path.file_name(), get_module_stem(path), path.parent_dir().file_name()] {
            if !name.is_empty() {
                self.modules.insert(name.to_owned());
            }
        }
    }

    fn matches(&self, specifier: &str) -> bool {
        let separator = if specifier.contains('/') { '/' } else { '.' };
        let mut segments = specifier.split(separator);
        segments.clone().any(|segment| self.directories.contains(segment))
            || segments.next_back().is_some_and(|last| self.modules.contains(last))
    }
}
