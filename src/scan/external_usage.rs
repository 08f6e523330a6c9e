//! Finds the code that may be used without a reference in the repository: by a person, a tool, a
//! framework or the client of a library. `extract::conventions` has the language-specific rules.

use rustc_hash::{FxHashMap, FxHashSet};

use super::RuleScanner;
use crate::extract::ModuleSystem;
use crate::extract::conventions::{self, ManifestSource};
use crate::extract::ir::get_module_stem;
use crate::index::Snapshot;
use crate::repo_path::RepoPath;
use crate::resolve::{FileId, SymbolId};

/// The stems of files that are run or loaded by name in any language.
const ENTRY_FILE_STEMS: [&str; 8] =
    ["app", "cli", "conf", "config", "main", "server", "setup", "worker"];

/// The directories whose files are run, served or loaded by location, or are third-party code.
#[rustfmt::skip]
const ENTRY_DIRECTORIES: [&str; 27] = [
    "bench", "benches", "benchmark", "benchmarks", "bin", "commands", "demo", "demos", "doc",
    "docs", "example", "examples", "extern", "fixtures", "fuzz", "generated", "migrations",
    "plugins", "samples", "script", "scripts", "static", "templates", "third_party", "tools",
    "vendor", "vendored",
];

/// Decides which files and symbols of a snapshot may be used from outside the repository.
pub struct ExternalUsage<'a> {
    snapshot: &'a Snapshot,
    /// The entry points of each package, keyed by module system and manifest directory.
    packages: FxHashMap<(ModuleSystem, &'a RepoPath), PackageEntryPoints<'a>>,
    /// The configured `is_library` value, which overrides the manifests.
    is_library: Option<bool>,
}

/// The entry points of a package, merged from the manifests in its directory.
#[derive(Default)]
struct PackageEntryPoints<'a> {
    /// Whether clients may import every public name of the package.
    is_library: bool,
    /// The module stems of the files that the manifests refer to.
    entry_stems: FxHashSet<&'a str>,
}

impl<'a> ExternalUsage<'a> {
    /// Reads the manifests in the snapshot of `scanner`. If set, `is_library` overrides the
    /// manifest of every package.
    pub fn new(scanner: &'a RuleScanner<'a>, is_library: Option<bool>) -> Self {
        let snapshot = scanner.snapshot;
        let mut packages = FxHashMap::<_, PackageEntryPoints>::default();
        for file in snapshot.iter_files() {
            let path = snapshot.get_path(file);
            if !conventions::is_package_manifest(path.file_name()) {
                continue;
            }
            let manifest = ManifestSource {
                path,
                entries: &snapshot.get_facts(file).manifest_entries,
                read_text: &|| scanner.read_text(file),
                is_indexed: &|path| snapshot.find_file(path).is_some(),
            };
            let Some(surface) = conventions::read_package_surface(&manifest) else { continue };

            let package = packages.entry((surface.module_system, path.parent_dir())).or_default();
            package.is_library |= surface.is_library;
            package.entry_stems.extend(surface.entry_stems);
        }
        Self { snapshot, packages, is_library }
    }

    /// Returns `true` if `file` and all its symbols may be used without an import.
    pub fn is_entry_file(&self, file: FileId) -> bool {
        let path = self.snapshot.get_path(file);
        has_entry_name(path)
            || has_entry_directory(path)
            || self
                .find_package(path)
                .is_some_and(|package| package.entry_stems.contains(get_module_stem(path)))
    }

    /// Returns `true` if the clients of a library can import the symbol `id`.
    pub fn is_public_api(&self, id: SymbolId) -> bool {
        let path = self.snapshot.get_path(id.file);
        let symbol = self.snapshot.get_symbol(id);
        symbol.is_public
            && !conventions::is_package_private(path, symbol)
            && self.is_library.unwrap_or_else(|| self.is_in_library(path))
    }

    /// Returns `true` if `path` is in a library package, or in a language whose manifests do not
    /// identify libraries.
    fn is_in_library(&self, path: &'a RepoPath) -> bool {
        !conventions::has_library_manifests(conventions::get_module_system(path))
            || self.find_package(path).is_some_and(|package| package.is_library)
    }

    /// Returns the nearest package that encloses `path` and uses the module system of `path`.
    fn find_package(&self, path: &'a RepoPath) -> Option<&PackageEntryPoints<'a>> {
        let module_system = conventions::get_module_system(path);
        path.ancestor_dirs().find_map(|directory| self.packages.get(&(module_system, directory)))
    }
}

/// Returns `true` if `path` is a dotfile, or has a file name that tools run or load by convention.
fn has_entry_name(path: &RepoPath) -> bool {
    let file_name = path.file_name();
    let stem = file_name.split('.').next().unwrap_or(file_name);
    stem.is_empty()
        || ENTRY_FILE_STEMS.iter().any(|entry_stem| entry_stem.eq_ignore_ascii_case(stem))
        || conventions::is_entry_file_name(file_name)
}

/// Returns `true` if `path` is in a hidden directory, or in a directory whose files are loaded by
/// location.
fn has_entry_directory(path: &RepoPath) -> bool {
    let has_generic_directory = path.parent_dir().split('/').any(|name| {
        name.starts_with('.')
            || ENTRY_DIRECTORIES.iter().any(|directory| directory.eq_ignore_ascii_case(name))
    });
    has_generic_directory || conventions::is_in_entry_directory(path)
}
