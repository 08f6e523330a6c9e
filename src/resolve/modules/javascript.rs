//! TypeScript and JavaScript: relative paths, tsconfig aliases and the packages of a workspace.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::ModuleResolver;
use crate::extract::ir::{DEFAULT_EXPORT_NAME, DeclarationSpace};
use crate::extract::{Language, is_test_path};
use crate::repo_path::{RepoPath, RepoPathBuf};
use crate::resolve::query_cache::QueryKey;
use crate::resolve::scope::ScopeAccess;
use crate::resolve::value::{AbstractValue, ExternalOrigin, ResolvedValue, ScopeId};
use crate::resolve::{FileId, Resolver};

const MANIFEST_NAME: &str = "package.json";
/// The manifest fields that name a package's entry point, in order of preference.
const ENTRY_FIELDS: [&str; 5] = ["source", "module", "main", "types", "typings"];
const CONFIG_NAMES: [&str; 2] = ["tsconfig.json", "jsconfig.json"];
/// The extensions that an import in TypeScript tries, in order.
const TYPESCRIPT_EXTENSIONS: [&str; 10] =
    [".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json"];
/// The extensions that an import in JavaScript tries, in order.
const JAVASCRIPT_EXTENSIONS: [&str; 10] =
    [".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".json", ".d.ts"];
const COMPILED_EXTENSIONS: [&str; 4] = [".js", ".jsx", ".mjs", ".cjs"];
/// The build output directories in manifest paths. The corresponding sources are searched in `src`.
const OUTPUT_DIRS: [&str; 8] = ["dist", "lib", "build", "out", "es", "esm", "cjs", "types"];
const UNINDEXED_DIRS: [&str; 3] = ["node_modules", "dist", "build"];
/// Directories whose packages are not members of the workspace.
const NON_WORKSPACE_DIRS: [&str; 4] = ["node_modules", "fixtures", "__fixtures__", "examples"];
/// The maximum number of tsconfig files followed through `extends` and `references`.
const MAX_LINKED_CONFIGS: usize = 12;

pub(super) struct JavaScriptModuleResolver;

impl ModuleResolver for JavaScriptModuleResolver {
    fn resolve_specifier<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        scope: ScopeId,
        specifier: &'a str,
    ) -> ResolvedValue {
        let importer = resolver.get_path(scope.file);
        let is_typescript =
            Language::from_path(importer).is_some_and(|language| language.name() != "javascript");
        let extensions =
            if is_typescript { &TYPESCRIPT_EXTENSIONS } else { &JAVASCRIPT_EXTENSIONS };
        let without_query = specifier.split('?').next().unwrap_or(specifier);
        let mut finder = ModuleFinder { resolver, extensions };
        let origin = match finder.find_module(importer, without_query) {
            Some(file) => return resolver.resolve_file_module(file),
            None if is_package_specifier(without_query) => {
                let (package_name, _) = split_package_specifier(without_query);
                ExternalOrigin::Package(package_name.into())
            }
            None if is_indexable_specifier(importer, without_query) => ExternalOrigin::Missing,
            None => return ResolvedValue::default(),
        };
        AbstractValue::new_external(origin, specifier, scope.file).into()
    }

    /// Resolves `name` as a member of the value that the CommonJS `module` exports. The exported
    /// value is also the default export.
    fn resolve_implicit_member<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        module: ScopeId,
        name: &'a str,
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        let export = resolver.resolve_module_export(module).into_known()?;
        if name == DEFAULT_EXPORT_NAME {
            return Some(export);
        }
        resolver.memoize_query(QueryKey::ModuleExportMember(module, name, space), |resolver| {
            resolver.resolve_member(&export.value, name, space, module.file).into_known()
        })
    }

    fn has_module_exports(&self) -> bool {
        true
    }

    fn get_member_access(&self) -> ScopeAccess {
        ScopeAccess::Public
    }
}

/// Returns `true` unless `specifier` is a path or starts like a conventional alias.
fn is_package_specifier(specifier: &str) -> bool {
    !specifier.starts_with(['.', '/', '#', '~', '$']) && !specifier.starts_with("@/")
}

/// Returns `true` if `specifier` in `importer` names a source file that the index would contain.
/// Images and build output are not indexed.
fn is_indexable_specifier(importer: &RepoPath, specifier: &str) -> bool {
    let file_name = RepoPath::new(specifier).file_name();
    let is_source = !file_name.contains('.')
        || Language::from_path(file_name).is_some() && !file_name.contains(".min.");
    is_source
        && specifier.starts_with('.')
        && importer.parent_dir().resolve(specifier).is_some()
        && !specifier.split('/').any(|component| UNINDEXED_DIRS.contains(&component))
}

/// Splits `specifier` into the package name and the subpath, which is empty or starts with `/`.
fn split_package_specifier(specifier: &str) -> (&str, &str) {
    let slashes_in_name = usize::from(specifier.starts_with('@'));
    let separator = specifier.match_indices('/').nth(slashes_in_name);
    specifier.split_at(separator.map_or(specifier.len(), |(offset, _)| offset))
}

/// Returns the targets of the most specific entry in `mappings` that matches `specifier`, with `*`
/// substituted. An exact pattern has the highest priority, followed by the longest prefix.
fn expand_mappings<'m>(
    mappings: impl Iterator<Item = (&'m str, &'m str)>,
    specifier: &str,
) -> Vec<String> {
    let mut targets = Vec::new();
    let mut best_specificity = 0;
    for (pattern, target) in mappings {
        let (specificity, expanded) = match pattern.split_once('*') {
            Some((prefix, suffix)) => {
                let Some(wildcard) = specifier.strip_circumfix(prefix, suffix) else { continue };
                (prefix.len(), target.replace('*', wildcard))
            }
            None if pattern == specifier => (usize::MAX, target.to_owned()),
            None => continue,
        };
        if specificity > best_specificity {
            best_specificity = specificity;
            targets.clear();
        }
        if specificity == best_specificity {
            targets.push(expanded);
        }
    }
    targets
}

/// Finds the file that a specifier names, trying `extensions` in order.
struct ModuleFinder<'r, 'a> {
    resolver: &'r mut Resolver<'a>,
    extensions: &'static [&'static str],
}

impl<'a> ModuleFinder<'_, 'a> {
    fn find_module(&mut self, importer: &'a RepoPath, specifier: &str) -> Option<FileId> {
        if specifier.starts_with('.') {
            let path = importer.parent_dir().resolve(specifier)?;
            if specifier.ends_with(['/', '.']) {
                return self.find_directory_module(&path);
            }
            return self.find_path_module(&path);
        }
        if let Some(file) = self.find_aliased_module(importer, specifier) {
            return Some(file);
        }

        // SvelteKit declares the `$lib` alias in a generated file.
        if let Some(subpath) = specifier.strip_prefix("$lib") {
            let manifest = self.resolver.find_file_in_ancestor_dirs(importer, MANIFEST_NAME)?;
            let package_dir = self.resolver.get_path(manifest).parent_dir();
            return self.find_path_module(&package_dir.join(&format!("src/lib{subpath}")));
        }
        if specifier.starts_with('#') {
            let manifest = self.resolver.find_file_in_ancestor_dirs(importer, MANIFEST_NAME)?;
            return self.find_mapped_module(manifest, "imports", specifier);
        }
        let (package_name, subpath) = split_package_specifier(specifier);
        let manifest = find_workspace_package(self.resolver, importer, package_name)?;
        self.find_package_entry(manifest, subpath)
    }

    /// Resolves `specifier` through the `paths` and then the `baseUrl` of the importer's tsconfig.
    fn find_aliased_module(&mut self, importer: &'a RepoPath, specifier: &str) -> Option<FileId> {
        let aliases = load_path_aliases(self.resolver, importer);
        let mappings =
            aliases.paths.iter().map(|(alias, target)| (alias.as_str(), target.as_str()));
        let below_base_url = aliases.base_url.as_ref().and_then(|base| base.resolve(specifier));
        expand_mappings(mappings, specifier)
            .into_iter()
            .map(RepoPathBuf::from)
            .chain(below_base_url)
            .find_map(|path| self.find_path_module(&path))
    }

    fn find_path_module(&mut self, path: &RepoPath) -> Option<FileId> {
        self.find_file_module(path).or_else(|| self.find_directory_module(path))
    }

    /// Finds the file at `path`, or with another extension: TypeScript imports `a.ts` as `a.js`.
    fn find_file_module(&mut self, path: &RepoPath) -> Option<FileId> {
        if let Some(file) = self.resolver.find_file(path)
            && path.extension().is_some()
        {
            return Some(file);
        }
        let stem = COMPILED_EXTENSIONS.iter().find_map(|extension| path.strip_suffix(extension));
        self.resolver.find_file_with_suffix(stem.map_or(path, RepoPath::new), self.extensions)
    }

    /// Finds the entry point of the package in `directory`, or else its index file.
    fn find_directory_module(&mut self, directory: &RepoPath) -> Option<FileId> {
        if let Some(manifest) = self.resolver.find_file(&directory.resolve(MANIFEST_NAME)?)
            && let Some(entry) = self.find_package_entry(manifest, "")
        {
            return Some(entry);
        }
        self.find_index_file(directory)
    }

    fn find_index_file(&mut self, directory: &RepoPath) -> Option<FileId> {
        self.resolver.find_file_with_suffix(&directory.resolve("index")?, self.extensions)
    }

    /// Finds the source file for `subpath` in the package that `manifest` defines. An empty
    /// `subpath` names the package's entry point.
    fn find_package_entry(&mut self, manifest: FileId, subpath: &str) -> Option<FileId> {
        let relative_path = format!(".{subpath}");
        if let Some(file) = self.find_mapped_module(manifest, "exports", &relative_path) {
            return Some(file);
        }
        if subpath.is_empty() {
            for field in ENTRY_FIELDS {
                if let Some(target) = self.resolver.find_manifest_value(manifest, field)
                    && let Some(file) = self.find_source_file(manifest, target)
                {
                    return Some(file);
                }
            }
        }
        self.find_source_file(manifest, &relative_path)
    }

    /// Resolves `specifier` through `field`, which is `exports` or `imports`. Every condition
    /// matches, but browser builds and declaration files come last.
    fn find_mapped_module(
        &mut self,
        manifest: FileId,
        field: &str,
        specifier: &str,
    ) -> Option<FileId> {
        let mappings = self.resolver.read_manifest(manifest).filter_map(|(key, target)| {
            let subkey = key.strip_prefix(field)?.split(' ').nth(1).unwrap_or_default();
            let pattern = if subkey.starts_with(['.', '#']) { subkey } else { "." };
            Some((pattern, target))
        });
        let mut targets = expand_mappings(mappings, specifier);
        targets.sort_by_key(|target| (target.contains(".d."), target.contains("browser")));
        targets.iter().find_map(|target| self.find_source_file(manifest, target))
    }

    /// Finds the file at `target` in the package that `manifest` defines, or the source file from
    /// which `target` is built.
    fn find_source_file(&mut self, manifest: FileId, target: &str) -> Option<FileId> {
        let package_dir = self.resolver.get_path(manifest).parent_dir();
        let target = RepoPath::ROOT.resolve(target)?;
        let stem = derive_source_stem(&target);
        [target.as_str(), &format!("src/{stem}"), &stem].into_iter().find_map(|candidate| {
            let path = package_dir.resolve(candidate)?;
            let is_directory = candidate.is_empty() || candidate.ends_with('/');
            let file = if is_directory { None } else { self.find_file_module(&path) };
            file.or_else(|| self.find_index_file(&path))
        })
    }
}

/// Strips the leading output directories and all extensions: `dist/esm/a/b.d.ts` becomes `a/b`.
fn derive_source_stem(target: &RepoPath) -> String {
    let mut components: Vec<&str> =
        target.split('/').skip_while(|component| OUTPUT_DIRS.contains(component)).collect();
    if let Some(file_name) = components.last_mut() {
        *file_name = file_name.split('.').next().unwrap_or_default();
    }
    components.join("/")
}

/// Returns the manifest of the package `name`. Prefers a package that contains `importer`, then a
/// package that is not a test fixture or an example. Ties are broken by the shortest path.
fn find_workspace_package(
    resolver: &mut Resolver,
    importer: &RepoPath,
    name: &str,
) -> Option<FileId> {
    let manifests_by_name = load_workspace_packages(resolver);
    let encloses_importer = |manifest| importer.is_within(resolver.get_path(manifest).parent_dir());
    manifests_by_name
        .get(name)?
        .iter()
        .copied()
        .filter(|&manifest| {
            encloses_importer(manifest) || is_workspace_member(resolver.get_path(manifest))
        })
        .min_by_key(|&manifest| (!encloses_importer(manifest), resolver.get_path(manifest).len()))
}

fn is_workspace_member(manifest_path: &RepoPath) -> bool {
    !is_test_path(manifest_path)
        && !manifest_path.split('/').any(|component| NON_WORKSPACE_DIRS.contains(&component))
}

/// Maps each package name in the repository to its manifests, in path order.
fn load_workspace_packages(resolver: &mut Resolver) -> Rc<FxHashMap<String, Vec<FileId>>> {
    resolver.memoize_query(QueryKey::PathProperty("node packages", RepoPath::ROOT), |resolver| {
        let mut manifests_by_name = FxHashMap::<String, Vec<FileId>>::default();
        for manifest in resolver.find_files_by_name(MANIFEST_NAME) {
            if let Some(name) = resolver.find_manifest_value(manifest, "name") {
                manifests_by_name.entry(name.into()).or_default().push(manifest);
            }
        }
        Rc::new(manifests_by_name)
    })
}

/// The `baseUrl` and `paths` options of a tsconfig, relative to the repository root.
#[derive(Default)]
struct PathAliases {
    base_url: Option<RepoPathBuf>,
    /// The `paths` option as pairs of pattern and target, with one pair per target.
    paths: Vec<(String, RepoPathBuf)>,
}

/// Returns the aliases of the tsconfig nearest to `importer`.
fn load_path_aliases<'a>(resolver: &mut Resolver<'a>, importer: &'a RepoPath) -> Rc<PathAliases> {
    let key = QueryKey::PathProperty("nearest tsconfig", importer.parent_dir());
    let config = resolver.memoize_query(key, |resolver| {
        importer.ancestor_dirs().find_map(|directory| {
            CONFIG_NAMES.iter().find_map(|name| resolver.find_file(&directory.join(name)))
        })
    });
    let Some(config) = config else { return Rc::default() };
    let key = QueryKey::PathProperty("tsconfig aliases", resolver.get_path(config));
    resolver.memoize_query(key, |resolver| Rc::new(parse_path_aliases(resolver, config)))
}

/// Reads `baseUrl` and `paths` from the configuration chain of `root_config`. Each option comes
/// from the first file that sets the option.
fn parse_path_aliases(resolver: &mut Resolver, root_config: FileId) -> PathAliases {
    let configs = list_config_chain(resolver, root_config);
    let base_url = configs.iter().find_map(|&config| {
        let base_url = resolver.find_manifest_value(config, "compilerOptions baseUrl")?;
        resolver.get_path(config).parent_dir().resolve(base_url)
    });

    let root_config_dir = resolver.get_path(root_config).parent_dir();
    let mut paths = Vec::new();
    for config in configs {
        let base_dir = base_url.as_deref().unwrap_or(resolver.get_path(config).parent_dir());
        for (key, target) in resolver.read_manifest(config) {
            let Some(pattern) = key.strip_prefix("compilerOptions paths ") else { continue };
            let target = match target.strip_prefix("${configDir}/") {
                Some(target) => root_config_dir.resolve(target),
                None => base_dir.resolve(target),
            };
            paths.extend(target.map(|target| (pattern.to_owned(), target)));
        }
        if !paths.is_empty() {
            break;
        }
    }
    PathAliases { base_url, paths }
}

/// Returns `root_config` and its extended or referenced configurations, in priority order.
fn list_config_chain(resolver: &mut Resolver, root_config: FileId) -> Vec<FileId> {
    let root_config_dir = resolver.get_path(root_config).parent_dir();
    let mut configs = vec![root_config];
    for index in 0..MAX_LINKED_CONFIGS {
        let Some(&config) = configs.get(index) else { break };
        let mut linked = Vec::new();
        for (key, specifier) in resolver.read_manifest(config) {
            let Some(file) = find_linked_config(resolver, config, key, specifier) else { continue };
            if key == "extends" {
                // If `extends` lists several configurations, the last entry has the highest
                // priority.
                linked.insert(0, file);
            } else if resolver.get_path(file).parent_dir() == root_config_dir {
                // A referenced configuration in the same directory applies to the same files.
                linked.push(file);
            }
        }
        linked.retain(|file| !configs.contains(file));
        configs.splice(index + 1..index + 1, linked);
    }
    configs
}

/// Returns the file that `specifier` names in `config`, if `key` is `extends` or `references path`.
fn find_linked_config(
    resolver: &mut Resolver,
    config: FileId,
    key: &str,
    specifier: &str,
) -> Option<FileId> {
    let config_path = resolver.get_path(config);
    let path = match key {
        "extends" if !specifier.starts_with('.') => {
            let (package_name, subpath) = split_package_specifier(specifier);
            let manifest = find_workspace_package(resolver, config_path, package_name)?;
            resolver.get_path(manifest).parent_dir().resolve(&format!(".{subpath}"))?
        }
        "extends" | "references path" => config_path.parent_dir().resolve(specifier)?,
        _ => return None,
    };
    let with_extension = RepoPathBuf::from(format!("{path}.json"));
    let in_directory = path.join("tsconfig.json");
    [path, with_extension, in_directory].iter().find_map(|path| resolver.find_file(path))
}
