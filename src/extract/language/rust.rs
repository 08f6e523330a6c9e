//! Rust: `cfg` predicates, the module tree, visibility and Cargo manifests.

use crate::extract::conventions::{ManifestSource, PackageSurface};
use crate::extract::wildcard::matches_any_wildcard;
use crate::extract::{ArchivedSymbol, ModuleSystem, SymbolKind};
use crate::repo_path::RepoPath;

pub const DIRECTORY_INDEX_STEM: &str = "mod";
pub const LIBRARY_ROOT_FILE_NAME: &str = "lib.rs";
/// The stems of module files whose submodules are in the same directory as the file.
const ROOT_MODULE_STEMS: [&str; 3] = [DIRECTORY_INDEX_STEM, "lib", "main"];
/// The maximum nesting depth of `all`, `any` and `not`.
const MAX_CFG_DEPTH: u32 = 16;

/// Evaluates the first `cfg(…)` in `text`, treating only the options that match `option_patterns`
/// as set. Returns `true` if `text` contains no `cfg(…)`.
pub fn evaluate_cfg(text: &str, option_patterns: &[String]) -> bool {
    let Some((_, predicate)) = text.split_once("cfg(") else { return true };
    let mut tokens = predicate.split_inclusive(['(', ')', ',']);
    !evaluate_predicate_list(&mut tokens, option_patterns, MAX_CFG_DEPTH).contains(&false)
}

/// Evaluates each predicate before the next unmatched `)`. Each of `tokens` ends with a
/// parenthesis or a comma.
fn evaluate_predicate_list<'a>(
    tokens: &mut impl Iterator<Item = &'a str>,
    option_patterns: &[String],
    remaining_depth: u32,
) -> Vec<bool> {
    let mut values = Vec::new();
    while let Some(token) = tokens.next()
        && remaining_depth > 0
    {
        let word: String = token.split([' ', '\n', '\t', '"', '(', ')', ',']).collect();
        if token.ends_with('(') {
            let operands = evaluate_predicate_list(tokens, option_patterns, remaining_depth - 1);
            values.push(match word.as_str() {
                "all" => !operands.contains(&false),
                "any" => operands.contains(&true),
                _ => !operands.contains(&true),
            });
        } else if !word.is_empty() {
            values.push(matches_any_wildcard(option_patterns, &word));
        }
        if token.ends_with(')') {
            break;
        }
    }
    values
}

/// Returns `path` without `.rs`, which is the submodule directory of a non-root module.
pub fn find_submodule_directory(path: &RepoPath) -> Option<&RepoPath> {
    path.strip_suffix(".rs").map(RepoPath::new)
}

/// Returns `true` if the file `ancestor` is a Rust module that contains the file `descendant`.
pub fn is_ancestor_module(ancestor: &RepoPath, descendant: &RepoPath) -> bool {
    let Some(mut directory) = find_submodule_directory(ancestor) else { return false };
    if ROOT_MODULE_STEMS.contains(&directory.file_name()) {
        directory = ancestor.parent_dir();
    }
    ancestor != descendant && directory != descendant && descendant.is_within(directory)
}

/// Returns `true` unless `symbol` is marked as unused with `_` or is exported through FFI.
pub fn requires_reference(symbol: &ArchivedSymbol) -> bool {
    !symbol.name.starts_with('_') && !symbol.signature.contains("extern ")
}

/// Returns `true` if other crates cannot use the public `symbol`. A file symbol is always
/// crate-private, because a file is compiled only if a module declares it.
pub fn is_crate_private(symbol: &ArchivedSymbol) -> bool {
    symbol.kind == SymbolKind::File || symbol.signature.starts_with("pub(")
}

/// Returns the `cargo test` filter, such as `a::b::`, for the module at the path `components`.
pub fn format_module_filter(components: &[&str]) -> String {
    components
        .iter()
        .filter(|component| !ROOT_MODULE_STEMS.contains(component))
        .flat_map(|&module_name| [module_name, "::"])
        .collect()
}

/// Returns the package name in `manifest_text`, the content of a `Cargo.toml`.
pub fn parse_package_name(manifest_text: &str) -> Option<String> {
    let manifest: toml::Table = manifest_text.parse().ok()?;
    Some(manifest.get("package")?.get("name")?.as_str()?.to_owned())
}

/// Returns the surface of a Cargo package, or `None` if `manifest` is not a `Cargo.toml`.
pub fn read_package_surface<'a>(manifest: &ManifestSource<'a, '_>) -> Option<PackageSurface<'a>> {
    if manifest.path.file_name() != "Cargo.toml" {
        return None;
    }
    let is_library = (manifest.is_indexed)(&manifest.path.parent_dir().join("src/lib.rs"))
        || manifest.entries.iter().any(|entry| entry.key == "lib path");
    Some(PackageSurface { module_system: ModuleSystem::Cargo, is_library, entry_stems: Vec::new() })
}

#[cfg(test)]
mod tests {
    use super::{evaluate_cfg, is_ancestor_module};
    use crate::repo_path::RepoPath;

    #[test]
    fn cfg_evaluates_all_any_and_not() {
        let option_patterns = ["unix".into(), "feature=*".into()];
        for (text, expected) in [
            ("#[inline]", true),
            ("#[cfg(unix)] #[cfg(test)]", true),
            ("#[cfg(not(unix))]", false),
            ("#[cfg(all(feature = \"a\", not(loom),))]", true),
            ("#[cfg(any(all(unix, test), windows))]", false),
        ] {
            assert_eq!(evaluate_cfg(text, &option_patterns), expected, "{text}");
        }
    }

    #[test]
    fn ancestor_module_follows_directory_layout() {
        for (ancestor, descendant, expected) in [
            ("src/a.rs", "src/a/b.rs", true),
            ("src/a/mod.rs", "src/a/b.rs", true),
            ("lib.rs", "a.rs", true),
            ("src/a.rs", "src/ab.rs", false),
            ("src/lib.rs", "src/lib.rs", false),
        ] {
            let actual = is_ancestor_module(RepoPath::new(ancestor), RepoPath::new(descendant));
            assert_eq!(actual, expected, "{ancestor} and {descendant}");
        }
    }
}
