//! PHP: namespaces, and the autoload map of `composer.json`, which gives the path of each class.

use super::ModuleResolver;
use crate::extract::ir::DeclarationSpace;
use crate::repo_path::RepoPathBuf;
use crate::resolve::value::{ResolvedValue, ScopeId};
use crate::resolve::{FileId, Resolver};

const MANIFEST_NAME: &str = "composer.json";

pub(super) struct PhpModuleResolver;

impl ModuleResolver for PhpModuleResolver {
    /// Resolves the path of a `require` or `include`, which is usually appended to `__DIR__`.
    fn resolve_specifier<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        scope: ScopeId,
        specifier: &'a str,
    ) -> ResolvedValue {
        let directory = resolver.get_path(scope.file).parent_dir();
        let path = directory.resolve(specifier.trim_start_matches('/'));
        let file = path.and_then(|path| resolver.find_file(&path));
        file.map_or_default(|file| resolver.resolve_file_module(file))
    }

    /// Returns `true` unless Composer would autoload `class` from `file`.
    fn is_secondary_definition(&self, resolver: &mut Resolver, file: FileId, class: &str) -> bool {
        let stem = resolver.get_path(file).strip_suffix(".php");
        !list_autoload_paths(resolver, file, class).iter().any(|path| stem == Some(path.as_str()))
    }

    fn is_missing_definition(
        &self,
        resolver: &mut Resolver,
        importer: FileId,
        class: &str,
        referenced_files: &[FileId],
    ) -> bool {
        let paths = list_autoload_paths(resolver, importer, class);
        // `class` may name a function, or a namespace that contains only namespaces.
        let name = class.rsplit('.').next().unwrap_or_default();
        let is_class_name =
            name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
        let is_namespace = paths.iter().any(|path| {
            referenced_files.iter().any(|&file| resolver.get_path(file).starts_with(path.as_str()))
        });
        is_class_name
            && !is_namespace
            && !paths.is_empty()
            && paths.iter().all(|path| resolver.find_file_with_suffix(path, &[".php"]).is_none())
    }

    /// Returns `false` for the type `space`: only functions and constants fall back to the global
    /// namespace.
    fn inherits_outer_names(&self, space: DeclarationSpace) -> bool {
        space != DeclarationSpace::Type
    }
}

/// Returns the paths, without `.php`, from which the manifest nearest to `file` would autoload the
/// class with the dotted name `class`.
fn list_autoload_paths(resolver: &mut Resolver, file: FileId, class: &str) -> Vec<RepoPathBuf> {
    let Some(manifest) =
        resolver.find_file_in_ancestor_dirs(resolver.get_path(file), MANIFEST_NAME)
    else {
        return Vec::new();
    };
    let package_dir = resolver.get_path(manifest).parent_dir();
    let class = class.replace('.', "\\");
    let mut paths = Vec::new();
    // A key has the form `autoload psr-4 App\`.
    for (key, directory) in resolver.read_manifest(manifest) {
        if let Some((_, rule)) = key.split_once(' ')
            && let Some((standard, prefix)) = rule.split_once(' ')
            && let Some(relative_name) = class.strip_prefix(prefix)
        {
            let class_path = if standard == "psr-0" { &class } else { relative_name };
            // An empty directory is the package's root.
            paths.extend(package_dir.resolve(&format!("./{directory}/{class_path}")));
        }
    }
    paths
}
