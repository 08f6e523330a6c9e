//! Go: a package is a directory, which an import names through the `module` line of a `go.mod`.

use std::cmp::Reverse;

use super::{ModuleResolver, count_shared_dirs};
use crate::extract::ir::{BindingRole, DeclarationSpace};
use crate::repo_path::{RepoPath, RepoPathBuf};
use crate::resolve::value::{AbstractValue, ExternalOrigin, ResolvedValue, ScopeId};
use crate::resolve::{FileId, Resolver};

const MANIFEST_NAME: &str = "go.mod";
/// The number of components in a module path such as `github.com/owner/repository`.
const HOSTED_MODULE_COMPONENTS: usize = 3;
/// File name suffixes that exclude a file from a build for linux/amd64.
const OTHER_PLATFORMS: [&str; 24] = [
    "aix",
    "android",
    "darwin",
    "dragonfly",
    "freebsd",
    "illumos",
    "ios",
    "js",
    "netbsd",
    "openbsd",
    "plan9",
    "solaris",
    "wasip1",
    "windows",
    "zos",
    "386",
    "arm",
    "arm64",
    "loong64",
    "mips",
    "ppc64le",
    "riscv64",
    "s390x",
    "wasm",
];

pub(super) struct GoModuleResolver;

/// A directory that may contain an imported package.
struct PackageCandidate<'a> {
    directory: RepoPathBuf,
    /// The import path relative to the module, or `None` for a vendored package.
    subpath: Option<&'a str>,
    /// The number of directories that the module's manifest shares with the importer.
    shared_dir_count: usize,
}

impl ModuleResolver for GoModuleResolver {
    fn resolve_specifier<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        scope: ScopeId,
        specifier: &'a str,
    ) -> ResolvedValue {
        let candidates = list_package_candidates(resolver, scope.file, specifier);
        for candidate in &candidates {
            if let Some((file, name)) = find_package(resolver, &candidate.directory) {
                return AbstractValue::new_namespace("", name, file).into();
            }
        }

        // Another major version or a nested module may be published separately, so only an
        // `internal` package is certain to be missing.
        let mut subpaths = candidates.iter().filter_map(|candidate| candidate.subpath);
        let origin = if subpaths.any(|path| path.split('/').any(|name| name == "internal")) {
            ExternalOrigin::Missing
        } else {
            ExternalOrigin::Package(extract_module_path(specifier))
        };
        AbstractValue::new_external(origin, specifier, scope.file).into()
    }

    /// Resolves `name` to the unaliased import whose package declares `name` as the package name.
    fn resolve_fallback_name<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        scope: ScopeId,
        name: &'a str,
        _space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        let file_scope = ScopeId::for_file(scope.file);
        for import in resolver.evaluate_unnamed_bindings(file_scope, BindingRole::Dependency) {
            if let AbstractValue::External(package) = &import
                && package.path.rsplit('/').next() == Some(name)
            {
                return Some(import.into());
            }
        }
        None
    }

    fn find_compilation_unit<'a>(&self, resolver: &mut Resolver<'a>, file: FileId) -> &'a RepoPath {
        resolver.get_path(file).parent_dir()
    }

    fn can_extend_type(&self, extension_path: &RepoPath, type_path: &RepoPath) -> bool {
        extension_path.parent_dir() == type_path.parent_dir()
    }

    /// Returns `true` if the name of `file` has a suffix in `OTHER_PLATFORMS`.
    fn is_secondary_definition(&self, resolver: &mut Resolver, file: FileId, _name: &str) -> bool {
        let file_name = resolver.get_path(file).file_name();
        let stem = file_name.trim_end_matches(".go").trim_end_matches("_test");
        stem.split('_').skip(1).any(|suffix| OTHER_PLATFORMS.contains(&suffix))
    }

    fn inherits_outer_names(&self, _space: DeclarationSpace) -> bool {
        false
    }
}

/// Returns the directories that may contain `import_path`. The longest module path comes first,
/// then the module nearest to `importer`. Vendor directories come last.
fn list_package_candidates<'a>(
    resolver: &mut Resolver,
    importer: FileId,
    import_path: &'a str,
) -> Vec<PackageCandidate<'a>> {
    let importer_path = resolver.get_path(importer);
    let mut candidates = Vec::new();
    for manifest in resolver.find_files_by_name(MANIFEST_NAME) {
        let manifest_path = resolver.get_path(manifest);
        let module_dir = manifest_path.parent_dir();
        let module_path = resolver.find_manifest_value(manifest, "module");
        let subpath =
            module_path.and_then(|module_path| strip_module_path(import_path, module_path));
        let directory = match subpath {
            Some(subpath) => module_dir.join(subpath),
            None if importer_path.is_within(module_dir) => {
                module_dir.join(&format!("vendor/{import_path}"))
            }
            None => continue,
        };
        let shared_dir_count = count_shared_dirs(manifest_path, importer_path);
        candidates.push(PackageCandidate { directory, subpath, shared_dir_count });
    }
    candidates.sort_by_key(|candidate| {
        (candidate.subpath.map_or(usize::MAX, str::len), Reverse(candidate.shared_dir_count))
    });
    candidates
}

/// Returns `import_path` relative to `module_path`, or `None` if `import_path` is outside the
/// module.
fn strip_module_path<'a>(import_path: &'a str, module_path: &str) -> Option<&'a str> {
    match import_path.strip_prefix(module_path)? {
        "" => Some(""),
        rest => rest.strip_prefix('/').filter(|subpath| !subpath.is_empty()),
    }
}

/// Returns the inferred module path of the external `import_path`. A standard library package is
/// treated as a module.
fn extract_module_path(import_path: &str) -> String {
    let mut components: Vec<_> = import_path.split('/').collect();
    if components[0].contains('.') {
        components.truncate(HOSTED_MODULE_COMPONENTS);
    }
    components.join("/")
}

/// Returns one file and the name of the importable package in `directory`.
fn find_package<'a>(
    resolver: &mut Resolver<'a>,
    directory: &RepoPath,
) -> Option<(FileId, &'a str)> {
    for file in resolver.find_package_files(directory) {
        let path = resolver.get_path(file);
        if path.parent_dir() == directory
            && !path.ends_with("_test.go")
            && let Some(name) = resolver.get_ir(file).find_first_namespace_name()
            && name != "main"
        {
            return Some((file, name));
        }
    }
    None
}
