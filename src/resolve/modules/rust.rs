//! Rust: Cargo packages and workspaces, the module tree, and the textual scope of macros.

use super::ModuleResolver;
use crate::extract::ir::{BindingRole, DeclarationSpace, ScopeKind, Visibility, get_module_stem};
use crate::repo_path::RepoPath;
use crate::resolve::files::{FileBinding, GlobalSearchArea};
use crate::resolve::query_cache::QueryKey;
use crate::resolve::scope::ScopeAccess;
use crate::resolve::value::{AbstractValue, ExternalOrigin, ResolvedValue, ScopeId};
use crate::resolve::{FileId, Resolver};

const MANIFEST_NAME: &str = "Cargo.toml";
/// The maximum module nesting depth, which terminates cycles of `#[path]` attributes.
const MAX_MODULE_DEPTH: usize = 32;

pub(super) struct RustModuleResolver;

/// The `mod` item that declares a file.
#[derive(Clone, Copy)]
struct ModuleDeclaration {
    /// The scope that contains the `mod` item.
    parent: ScopeId,
    has_macro_use: bool,
}

impl ModuleResolver for RustModuleResolver {
    /// Resolves `specifier`, the name in a `mod` item or the value of its `#[path]` attribute.
    fn resolve_specifier<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        scope: ScopeId,
        specifier: &'a str,
    ) -> ResolvedValue {
        match find_child_file(resolver, scope, specifier) {
            Some(file) => resolver.resolve_file_module(file),
            None => {
                AbstractValue::new_external(ExternalOrigin::Missing, specifier, scope.file).into()
            }
        }
    }

    /// Resolves `self`, `super`, `crate` and the names of dependencies.
    fn resolve_implicit_name<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        scope: ScopeId,
        name: &'a str,
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        if !space.overlaps(DeclarationSpace::Type)
            || resolver.get_scope(scope).kind != ScopeKind::Module
        {
            return None;
        }
        let module = match name {
            "self" => scope,
            "super" => find_parent_module(resolver, scope)?,
            "crate" => list_enclosing_modules(resolver, scope).pop()?,
            _ if name.starts_with(char::is_uppercase) => return None,
            _ => return resolve_crate_name(resolver, scope.file, name),
        };
        Some(resolver.resolve_module(module))
    }

    fn resolve_fallback_name<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        scope: ScopeId,
        name: &'a str,
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        if space.overlaps(DeclarationSpace::Macro)
            && let Some(definition) = resolve_textual_macro(resolver, scope, name)
        {
            return Some(definition);
        }

        // In the 2015 edition, the path of an import is relative to the crate root.
        let manifest = find_manifest(resolver, scope.file)?;
        if space != DeclarationSpace::Type || name.starts_with(char::is_uppercase) {
            return None;
        }
        let has_later_edition = resolver
            .read_manifest(manifest)
            .any(|(key, edition)| key.starts_with("package edition") && edition != "2015");
        if has_later_edition {
            return None;
        }
        let crate_root = list_enclosing_modules(resolver, scope).pop()?;
        resolver.resolve_binding(crate_root, name, space, ScopeAccess::Unrestricted)
    }

    /// Resolves `module::super`, and the `#[macro_export]` macros of a crate root.
    fn resolve_implicit_member<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        module: ScopeId,
        name: &'a str,
        space: DeclarationSpace,
    ) -> Option<ResolvedValue> {
        if name == "super" {
            return self.resolve_implicit_name(resolver, module, name, space);
        }
        if !space.overlaps(DeclarationSpace::Macro)
            || find_parent_module(resolver, module).is_some()
        {
            return None;
        }
        resolve_exported_macro(resolver, module, name)
    }

    fn find_impl_search_dir<'a>(
        &self,
        resolver: &mut Resolver<'a>,
        file: FileId,
    ) -> Option<&'a RepoPath> {
        Some(find_package_dir(resolver, file))
    }

    fn inherits_outer_names(&self, space: DeclarationSpace) -> bool {
        space == DeclarationSpace::Macro
    }

    /// Grants access to private items if `module` encloses `scope`.
    fn get_glob_access(
        &self,
        resolver: &mut Resolver,
        scope: ScopeId,
        module: ScopeId,
    ) -> ScopeAccess {
        if list_enclosing_modules(resolver, scope).contains(&module) {
            ScopeAccess::Unrestricted
        } else {
            ScopeAccess::Public
        }
    }
}

/// Returns the `Cargo.toml` nearest to `file`.
fn find_manifest(resolver: &mut Resolver, file: FileId) -> Option<FileId> {
    let path = resolver.get_path(file);
    resolver
        .memoize_query(QueryKey::PathProperty("cargo manifest", path.parent_dir()), |resolver| {
            resolver.find_file_in_ancestor_dirs(path, MANIFEST_NAME)
        })
}

/// Returns the package directory of `file`, or the repository root if `file` is in no package.
fn find_package_dir<'a>(resolver: &mut Resolver<'a>, file: FileId) -> &'a RepoPath {
    match find_manifest(resolver, file) {
        Some(manifest) => resolver.get_path(manifest).parent_dir(),
        None => RepoPath::ROOT,
    }
}

/// Returns the global bindings of `name` with `role` below `package_dir`. Bindings enabled in the
/// default build come first.
fn find_package_globals(
    resolver: &mut Resolver,
    package_dir: &RepoPath,
    name: &str,
    role: BindingRole,
) -> Vec<FileBinding> {
    let mut globals = resolver.find_globals(GlobalSearchArea::Directory(package_dir), name, role);
    globals.sort_by_key(|global| global.binding.is_fallback);
    globals
}

/// Returns the file of the `mod` item in `scope` whose name or `#[path]` is `specifier`.
fn find_child_file(resolver: &mut Resolver, mut scope: ScopeId, specifier: &str) -> Option<FileId> {
    let mut inline_modules = Vec::new();
    while !scope.is_file() {
        if resolver.get_scope(scope).kind == ScopeKind::Module {
            inline_modules.push(resolver.get_scope_name(scope));
        }
        scope = resolver.get_parent_scope(scope);
    }
    inline_modules.reverse();
    let inline_path = inline_modules.join("/");

    // Child modules are in a directory named after the file, or next to a crate root or `mod.rs`.
    let path = resolver.get_path(scope.file);
    let module_dir = RepoPath::new(path.trim_end_matches(".rs"));
    let is_path_attribute = specifier.ends_with(".rs");
    let base_dirs: &[&RepoPath] = if is_path_attribute && inline_modules.is_empty() {
        &[path.parent_dir()]
    } else {
        &[module_dir, path.parent_dir()]
    };
    let suffixes: &[&str] = if is_path_attribute { &[""] } else { &[".rs", "/mod.rs"] };
    base_dirs.iter().find_map(|base_dir| {
        let base = base_dir.join(&inline_path).resolve(specifier)?;
        resolver.find_file_with_suffix(&base, suffixes).filter(|&file| file != scope.file)
    })
}

fn find_module_declaration(resolver: &mut Resolver, file: FileId) -> Option<ModuleDeclaration> {
    let path = resolver.get_path(file);
    resolver.memoize_query(QueryKey::PathProperty("rust mod item", path), |resolver| {
        let package_dir = find_package_dir(resolver, file);
        let name = get_module_stem(path);
        for item in find_package_globals(resolver, package_dir, name, BindingRole::ChildModule) {
            let ir = resolver.get_ir(item.file);
            let specifier = ir.get_name(ir.get_expr(item.binding.value).right);
            let parent = resolver.get_bound_scope(item);
            if find_child_file(resolver, parent, specifier) == Some(file) {
                let has_macro_use = item.binding.visibility == Visibility::Public;
                return Some(ModuleDeclaration { parent, has_macro_use });
            }
        }
        None
    })
}

/// Returns the module that contains `scope`, or `None` for a crate root.
fn find_parent_module(resolver: &mut Resolver, scope: ScopeId) -> Option<ScopeId> {
    let mut parent = if scope.is_file() {
        find_module_declaration(resolver, scope.file)?.parent
    } else {
        resolver.get_parent_scope(scope)
    };
    while resolver.get_scope(parent).kind != ScopeKind::Module {
        parent = resolver.get_parent_scope(parent);
    }
    Some(parent)
}

/// Returns `scope` and the modules that enclose it, ending with the crate root.
fn list_enclosing_modules(resolver: &mut Resolver, scope: ScopeId) -> Vec<ScopeId> {
    let mut modules: Vec<_> =
        std::iter::successors(Some(scope), |&scope| find_parent_module(resolver, scope))
            .take(MAX_MODULE_DEPTH)
            .collect();

    // A module that a macro declares has no visible `mod` item, but belongs to the library.
    let outermost = modules[modules.len() - 1].file;
    let package_dir = find_package_dir(resolver, outermost);
    if let Some(path) = strip_source_dir(resolver.get_path(outermost), package_dir)
        && !is_crate_root(path)
        && let Some(manifest) = find_manifest(resolver, outermost)
        && let Some(library) = find_library_root(resolver, manifest)
        && library != outermost
    {
        modules.push(ScopeId::for_file(library));
    }
    modules
}

/// Returns `path` relative to `package_dir/src`, or `None` if `path` is outside `package_dir/src`.
fn strip_source_dir<'p>(path: &'p RepoPath, package_dir: &RepoPath) -> Option<&'p str> {
    path.relative_to(package_dir)?.strip_prefix("src/")
}

/// Returns `true` if `path`, relative to `src`, is a conventional crate root or binary source file.
fn is_crate_root(path: &str) -> bool {
    path.starts_with("bin/") || path.ends_with("main.rs") || path.ends_with("lib.rs")
}

fn find_library_root(resolver: &mut Resolver, manifest: FileId) -> Option<FileId> {
    let path = resolver.find_manifest_value(manifest, "lib path").unwrap_or("src/lib.rs");
    resolver.find_file(&resolver.get_path(manifest).parent_dir().resolve(path)?)
}

/// Returns `true` if `package_name`, with hyphens replaced by underscores, equals `crate_name`.
fn matches_crate_name(package_name: &str, crate_name: &str) -> bool {
    package_name.bytes().map(|byte| if byte == b'-' { b'_' } else { byte }).eq(crate_name.bytes())
}

/// Resolves `name` in `file` to a standard crate, the package's own library or a dependency.
fn resolve_crate_name(resolver: &mut Resolver, file: FileId, name: &str) -> Option<ResolvedValue> {
    let build_external = |package: &str| {
        AbstractValue::new_external(ExternalOrigin::Prelude(package.into()), name, file).into()
    };
    if resolver.get_language_rules(file).standard_packages.iter().any(|package| package == name) {
        return Some(build_external(name));
    }

    let mut manifest = find_manifest(resolver, file)?;
    let library_name = resolver
        .find_manifest_value(manifest, "lib name")
        .or_else(|| resolver.find_manifest_value(manifest, "package name"));
    if !library_name.is_some_and(|library_name| matches_crate_name(library_name, name)) {
        let dependency = resolver
            .read_manifest(manifest)
            .filter_map(|(key, _)| key.split_once("dependencies ")?.1.split(' ').next())
            .find(|dependency| matches_crate_name(dependency, name))?;
        match find_path_dependency(resolver, manifest, dependency) {
            Some(dependency_manifest) => manifest = dependency_manifest,
            None => return Some(build_external(dependency)),
        }
    }
    let library = find_library_root(resolver, manifest)?;
    Some(resolver.resolve_file_module(library))
}

/// Returns the manifest of `dependency` if the manifest `dependent`, the workspace or a `[patch]`
/// table specifies a `path` for `dependency`.
fn find_path_dependency(
    resolver: &mut Resolver,
    dependent: FileId,
    dependency: &str,
) -> Option<FileId> {
    let workspace_suffix = format!(" {dependency} workspace");
    let path_suffix = format!(" {dependency} path");
    let is_inherited =
        resolver.read_manifest(dependent).any(|(key, _)| key.ends_with(&workspace_suffix));
    resolver.get_path(dependent).ancestor_dirs().find_map(|directory| {
        let manifest = resolver.find_file(&directory.join(MANIFEST_NAME))?;
        let (_, path) = resolver.read_manifest(manifest).find(|(key, _)| {
            let applies_to_dependent = manifest == dependent
                || key.starts_with("patch ")
                || is_inherited && key.starts_with("workspace ");
            applies_to_dependent && key.ends_with(&path_suffix)
        })?;
        resolver.find_file(&directory.resolve(path)?.join(MANIFEST_NAME))
    })
}

/// Resolves `name` to a `macro_rules!` of the same package that is in textual scope in `scope`.
fn resolve_textual_macro(
    resolver: &mut Resolver,
    scope: ScopeId,
    name: &str,
) -> Option<ResolvedValue> {
    let package_dir = find_package_dir(resolver, scope.file);
    let definitions = find_package_globals(resolver, package_dir, name, BindingRole::Definition);
    if definitions.is_empty() {
        return None;
    }
    let enclosing_modules = list_enclosing_modules(resolver, scope);
    for FileBinding { file, binding } in definitions {
        // `#[macro_use] extern crate` imports the exported macros of the library.
        let is_exported = binding.visibility == Visibility::Public
            && strip_source_dir(resolver.get_path(file), package_dir).is_some();
        if shares_macros_with(resolver, file, &enclosing_modules) || is_exported {
            return Some(resolver.resolve_expr(file, binding.value));
        }
    }
    None
}

/// Returns `true` if `file` contains an element of `modules`, or if a chain of `#[macro_use] mod`
/// items links `file` to a file that does.
fn shares_macros_with(resolver: &mut Resolver, mut file: FileId, modules: &[ScopeId]) -> bool {
    for _ in 0..MAX_MODULE_DEPTH {
        if modules.iter().any(|module| module.file == file) {
            return true;
        }
        match find_module_declaration(resolver, file) {
            Some(declaration) if declaration.has_macro_use => file = declaration.parent.file,
            _ => break,
        }
    }
    false
}

/// Resolves `name` to a `#[macro_export]` macro, which is a member of `crate_root`.
fn resolve_exported_macro(
    resolver: &mut Resolver,
    crate_root: ScopeId,
    name: &str,
) -> Option<ResolvedValue> {
    let package_dir = find_package_dir(resolver, crate_root.file);
    let definitions = find_package_globals(resolver, package_dir, name, BindingRole::Definition);
    for FileBinding { file, binding } in definitions {
        if binding.visibility == Visibility::Public
            && list_enclosing_modules(resolver, ScopeId::for_file(file)).contains(&crate_root)
        {
            return Some(resolver.resolve_expr(file, binding.value));
        }
    }
    None
}
