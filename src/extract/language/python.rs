//! Python: packages, special methods, pytest fixtures and packaging manifests.

use crate::extract::conventions::{ManifestSource, PackageSurface};
use crate::extract::{ArchivedSymbol, ModuleSystem, SymbolKind};
use crate::repo_path::RepoPath;

pub const DIRECTORY_INDEX_STEM: &str = "__init__";
pub const PACKAGE_MARKER_FILE_NAME: &str = "__init__.py";
pub const SHARED_FIXTURE_FILE_NAME: &str = "conftest.py";

/// Returns `true` if `name` has the form `__name__`.
pub fn is_special_method(name: &str) -> bool {
    name.starts_with("__") && name.ends_with("__")
}

/// Returns `true` if the decorated function `name` in the test file `path` may be a pytest fixture.
pub fn is_possible_fixture(path: &RepoPath, name: &str) -> bool {
    path.ends_with(".py") && !name.starts_with("test")
}

/// Returns `true` if the top-level `symbol` has no effect unless referenced. Frameworks can use a
/// symbol implicitly: they read module variables, call hooks by name and enumerate subclasses.
pub fn requires_reference(symbol: &ArchivedSymbol) -> bool {
    let is_hook = symbol.name.ends_with("__") || symbol.name.starts_with("pytest_");
    match symbol.kind {
        SymbolKind::Function => !is_hook,
        SymbolKind::Class => !is_hook && !symbol.signature.contains('('),
        _ => false,
    }
}

/// Returns `true` if a component of `path` starts with exactly one underscore.
pub fn is_private_module(path: &RepoPath) -> bool {
    path.split('/').any(|component| component.starts_with('_') && !component.starts_with("__"))
}

/// Returns the API surface of the Python distribution that `manifest` defines, if any.
pub fn read_package_surface<'a>(manifest: &ManifestSource<'a, '_>) -> Option<PackageSurface<'a>> {
    let is_library = match manifest.path.file_name() {
        "setup.py" => true,
        "pyproject.toml" => (manifest.read_text)().contains("[build-system]"),
        _ => return None,
    };
    Some(PackageSurface {
        module_system: ModuleSystem::Python,
        is_library,
        entry_stems: Vec::new(),
    })
}
