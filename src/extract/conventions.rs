//! Provides predicates on language conventions for the `graph` and `scan` modules.
//!
//! Name lists come from the descriptors' `[conventions]` tables, and procedural rules are in the
//! submodules of `language`. This module only dispatches to those lists and rules.

use super::ir::get_module_stem;
use super::language::{ConventionLists, c, go, php, python, rust, swift, typescript};
use super::wildcard::matches_any_wildcard;
use super::{
    ArchivedManifestEntry, ArchivedSymbol, Language, LanguageRules, ModuleSystem, SymbolKind,
};
use crate::repo_path::RepoPath;

/// The characters that start the name of an operator method or a destructor.
const OPERATOR_CHARACTERS: [char; 14] =
    ['~', '=', '<', '>', '+', '-', '*', '/', '%', '!', '&', '|', '^', '['];

/// An indexed file that may be the manifest of a package.
pub struct ManifestSource<'a, 'f> {
    pub path: &'a RepoPath,
    pub entries: &'a [ArchivedManifestEntry],
    /// Reads the text of the manifest.
    pub read_text: &'f dyn Fn() -> String,
    /// Returns `true` if a repository path is an indexed file.
    pub is_indexed: &'f dyn Fn(&str) -> bool,
}

/// The public API surface of a package, according to one manifest.
pub struct PackageSurface<'a> {
    pub module_system: ModuleSystem,
    /// Whether clients may import every public name of the package.
    pub is_library: bool,
    /// The module stems of the files that the manifest refers to.
    pub entry_stems: Vec<&'a str>,
}

/// Returns the module system of the language of `path`.
pub fn get_module_system(path: &RepoPath) -> ModuleSystem {
    Language::from_path(path).map_or(ModuleSystem::None, |language| language.rules().module_system)
}

/// Returns `true` if `predicate` accepts the `[conventions]` of any language. Each list applies to
/// the files of all languages, so that a multi-language project conservatively treats code as used.
fn matches_any_language(predicate: impl Fn(&ConventionLists) -> bool) -> bool {
    Language::iter_languages().any(|language| predicate(&language.descriptor().conventions))
}

fn contains_name(names: &[String], name: &str) -> bool {
    names.iter().any(|candidate| candidate == name)
}

fn contains_name_ignoring_case(names: &[String], name: &str) -> bool {
    names.iter().any(|candidate| candidate.eq_ignore_ascii_case(name))
}

/// Returns `true` if a file called `file_name` is the manifest at the root of a package.
pub fn is_package_manifest(file_name: &str) -> bool {
    matches_any_language(|lists| matches_any_wildcard(&lists.package_manifests, file_name))
}

/// Returns `true` if a file called `file_name` makes its directory an importable package.
pub fn is_package_marker(file_name: &str) -> bool {
    file_name == python::PACKAGE_MARKER_FILE_NAME
}

/// Returns `true` if a file called `file_name` defines only fixtures, shared by its directory.
pub fn is_shared_fixture_file(file_name: &str) -> bool {
    file_name == python::SHARED_FIXTURE_FILE_NAME
}

/// Returns `true` if the source `text` may access its own definitions through computed names.
pub fn uses_reflection(text: &str) -> bool {
    matches_any_language(|lists| {
        lists.reflection_markers.iter().any(|marker| text.contains(marker))
    })
}

/// Returns `true` if the trimmed `line` starts an import that may continue on later lines.
pub fn starts_import(line: &str) -> bool {
    matches_any_language(|lists| {
        lists.import_prefixes.iter().any(|prefix| line.starts_with(prefix))
    })
}

/// Returns `true` if `rules` allow files to share definitions through a namespace, without imports.
pub fn has_namespaces(rules: &LanguageRules) -> bool {
    rules.has_global_names() && !rules.has_headers()
}

/// Returns `true` if `rules` allow a file to depend on another file without importing that file.
pub fn has_implicit_dependencies(rules: &LanguageRules) -> bool {
    rules.module_path_separator.is_some() || has_namespaces(rules)
}

/// Returns `true` if `rules` allow a file to add members to a type that another file defines.
pub fn has_open_types(rules: &LanguageRules) -> bool {
    rules.has_impl_blocks || rules.has_extension_methods
}

/// Returns `true` if `first` and `second` are in one Go package, or if either is a Rust ancestor
/// module of the other. A dependency between such files does not count towards a cycle.
pub fn is_same_compilation_unit(first: &RepoPath, second: &RepoPath) -> bool {
    go::is_same_package(first, second)
        || is_ancestor_module(first, second)
        || is_ancestor_module(second, first)
}

/// Returns `true` if the file `ancestor` is a module that contains the file `descendant`.
pub fn is_ancestor_module(ancestor: &RepoPath, descendant: &RepoPath) -> bool {
    rust::is_ancestor_module(ancestor, descendant)
}

/// Returns `true` if `path` is a directory index file, such as `mod.rs`. An index file represents
/// its directory and is not a sibling of the other files in that directory.
pub fn is_directory_index(path: &RepoPath) -> bool {
    let file_name = path.file_name();
    if file_name == rust::LIBRARY_ROOT_FILE_NAME {
        return true;
    }
    let has_index_stem = file_name.contains('.')
        && !file_name.starts_with('.')
        && get_module_stem(file_name).is_empty();
    has_index_stem
        && Language::from_path(file_name)
            .is_none_or(|language| !language.rules().has_global_names())
}

/// Returns `path` without its extension if the module's submodules are in a directory of that name.
pub fn strip_module_extension(path: &RepoPath) -> &RepoPath {
    rust::find_submodule_directory(path).unwrap_or(path)
}

/// Returns the qualifier with which code in `path` accesses a definition directly through the
/// module `module_name`. Returns `None` if the language has no module paths.
pub fn format_module_qualifier(path: &RepoPath, module_name: &str) -> Option<String> {
    let separator = Language::from_path(path)?.rules().module_path_separator.as_ref()?;
    Some(format!("{module_name}{separator}"))
}

/// Returns the prefixes that may start a comment in the file at `path`.
pub fn get_comment_prefixes(path: &RepoPath) -> &'static [&'static str] {
    match get_module_system(path) {
        ModuleSystem::Includes => &c::COMMENT_PREFIXES,
        _ => &["//", "/*", "#"],
    }
}

/// Returns `true` if a method called `name` is invoked implicitly, as an operator or destructor.
pub fn is_operator(name: &str) -> bool {
    name.starts_with(OPERATOR_CHARACTERS)
        || python::is_special_method(name)
        || c::is_operator_function(name)
        || name == swift::DEINITIALIZER_NAME
}

/// Returns `true` if code outside the repository may call `method`, which is defined in `path`.
pub fn is_possible_callback(path: &RepoPath, method: &ArchivedSymbol) -> bool {
    method.may_override
        || matches_any_language(|lists| contains_name(&lists.implicit_methods, &method.name))
        || (php::is_magic_method(&method.name) && get_module_system(path) == ModuleSystem::Composer)
}

/// Returns `true` if the decorated function `name` in the test file `path` may be a fixture.
pub fn is_possible_fixture(path: &RepoPath, name: &str) -> bool {
    python::is_possible_fixture(path, name)
}

/// Returns `true` if the runtime calls `symbol` when a program starts.
pub fn is_entry_function(symbol: &ArchivedSymbol) -> bool {
    symbol.name.eq_ignore_ascii_case("main") || go::is_init_function(symbol)
}

/// Returns `true` if the top-level `symbol` of `path` has no effect unless some code refers to it.
pub fn requires_reference(path: &RepoPath, symbol: &ArchivedSymbol) -> bool {
    match get_module_system(path) {
        ModuleSystem::Node => symbol.is_public,
        ModuleSystem::Cargo => rust::requires_reference(symbol),
        ModuleSystem::Python => python::requires_reference(symbol),
        // A C macro may build a name by token concatenation, and a shell script may compute a name.
        ModuleSystem::Includes | ModuleSystem::Shell | ModuleSystem::None => false,
        _ => symbol.kind == SymbolKind::Function && symbol.name != go::INIT_FUNCTION_NAME,
    }
}

/// Returns `true` if the export of `symbol` is unnecessary when only `path` itself uses it.
pub fn is_export_removable(path: &RepoPath, symbol: &ArchivedSymbol) -> bool {
    get_module_system(path) == ModuleSystem::Node && typescript::is_export_removable(symbol)
}

/// Returns `true` if `line` declares a named export rather than a default export.
pub fn is_named_export(line: &str) -> bool {
    typescript::is_named_export(line)
}

/// Returns `true` if the clients of a library cannot reach the public `symbol` of `path`.
pub fn is_package_private(path: &RepoPath, symbol: &ArchivedSymbol) -> bool {
    match get_module_system(path) {
        ModuleSystem::Python => python::is_private_module(path),
        ModuleSystem::Cargo => rust::is_crate_private(symbol),
        _ => false,
    }
}

/// Returns `true` if a language's tools or frameworks load a file because it is named `file_name`.
pub fn is_entry_file_name(file_name: &str) -> bool {
    let (stem, suffixes) = file_name.split_once('.').unwrap_or((file_name, ""));
    matches_any_language(|lists| {
        contains_name_ignoring_case(&lists.entry_file_stems, stem)
            || lists.entry_file_prefixes.iter().any(|prefix| stem.starts_with(prefix))
            || suffixes
                .split('.')
                .any(|suffix| contains_name_ignoring_case(&lists.entry_file_suffixes, suffix))
    })
}

/// Returns `true` if `path` is in a directory whose files a tool or framework loads automatically.
pub fn is_in_entry_directory(path: &RepoPath) -> bool {
    let route_directories = Language::from_path(path)
        .map_or_default(|language| language.descriptor().conventions.route_directories.as_slice());
    path.parent_dir().split('/').any(|name| {
        contains_name_ignoring_case(route_directories, name)
            || matches_any_language(|lists| {
                contains_name_ignoring_case(&lists.entry_directories, name)
            })
    })
}

/// Returns `true` if the manifests of `module_system` show whether a package is a library.
pub fn has_library_manifests(module_system: ModuleSystem) -> bool {
    matches!(module_system, ModuleSystem::Python | ModuleSystem::Cargo | ModuleSystem::Node)
}

/// Returns the API surface of the package that `manifest` defines, or `None` if `manifest` is not a
/// [library manifest](has_library_manifests).
pub fn read_package_surface<'a>(manifest: &ManifestSource<'a, '_>) -> Option<PackageSurface<'a>> {
    python::read_package_surface(manifest)
        .or_else(|| rust::read_package_surface(manifest))
        .or_else(|| typescript::read_package_surface(manifest))
}

#[cfg(test)]
mod tests {
    use super::{is_directory_index, is_entry_file_name, is_in_entry_directory};
    use crate::repo_path::RepoPath;

    #[test]
    fn entry_file_is_detected_by_stem_prefix_or_suffix() {
        for file_name in ["manage.py", "Gruntfile.js", "+page.ts", "vite.config.ts", "a.pyi"] {
            assert!(is_entry_file_name(file_name), "{file_name}");
        }
        assert!(!is_entry_file_name("manager.py"));
    }

    #[test]
    fn route_directory_applies_only_to_its_language() {
        assert!(is_in_entry_directory(RepoPath::new("src/api/users.js")));
        assert!(!is_in_entry_directory(RepoPath::new("src/api/users.py")));
    }

    #[test]
    fn directory_index_is_detected_by_file_name() {
        for path in ["a/mod.rs", "src/lib.rs", "a/index.ts", "a/__init__.py"] {
            assert!(is_directory_index(RepoPath::new(path)), "{path}");
        }
        assert!(!is_directory_index(RepoPath::new("index/a.ts")));
    }
}
