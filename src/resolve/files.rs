//! File access for the resolver. A read records a lookup if editing another file can change the
//! result.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::invalidation::{has_directory_packages, hash_text};
use super::value::ScopeId;
use super::{FileId, LookupKey, Resolver, SourceFiles, SymbolId};
use crate::extract::ir::{ArchivedFileIr, Binding, BindingRole, Scope, deserialize_archived};
use crate::extract::{ArchivedFileFacts, Language, LanguageRules, SymbolKind, is_test_path};
use crate::repo_path::RepoPath;

/// The maximum number of definitions considered per global name. A repository may have thousands of
/// `main` functions.
const MAX_GLOBAL_DEFINITIONS: usize = 500;

/// A source file, or the stubs of a language.
#[derive(Clone, Copy)]
pub(super) struct LoadedFile<'a> {
    pub facts: &'a ArchivedFileFacts,
    pub language: Option<&'static Language>,
    path_hash: u64,
    /// Whether the file is a test file. `None` until first computed.
    is_test: Option<bool>,
}

/// A binding and the file whose IR contains the binding.
#[derive(Clone, Copy)]
pub(super) struct FileBinding {
    pub file: FileId,
    pub binding: Binding,
}

/// The files whose global names are searched.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum GlobalSearchArea<'a> {
    /// The files below a directory, at any depth.
    Directory(&'a RepoPath),
    Stubs(FileId),
}

/// A cache of lazily loaded files and tables. Cache access records no lookup.
pub(super) struct FileCache<'a> {
    pub sources: &'a dyn SourceFiles,
    /// The number of indexed files, which is also the first file id assigned to stubs.
    source_count: u32,
    loaded_files: Vec<Option<LoadedFile<'a>>>,
    globals_by_name: FxHashMap<Box<str>, Rc<[FileBinding]>>,
    files_by_name: FxHashMap<&'a str, Vec<FileId>>,
    /// Maps each header to its directly included headers.
    pub header_includes: FxHashMap<FileId, Rc<[FileId]>>,
}

impl<'a> FileCache<'a> {
    pub fn new(sources: &'a dyn SourceFiles) -> Self {
        let source_count = sources.find_files_with_prefix("").end;
        Self {
            sources,
            source_count,
            loaded_files: vec![None; source_count as usize],
            globals_by_name: FxHashMap::default(),
            files_by_name: FxHashMap::default(),
            header_includes: FxHashMap::default(),
        }
    }

    /// Returns the files named `file_name`, in any directory.
    pub fn find_files_by_name(&mut self, file_name: &str) -> Vec<FileId> {
        if self.files_by_name.is_empty() {
            for file in (0..self.source_count).map(FileId) {
                let path = RepoPath::new(self.sources.get_path(file));
                self.files_by_name.entry(path.file_name()).or_default().push(file);
            }
        }
        self.files_by_name.get(file_name).cloned().unwrap_or_default()
    }

    pub fn load_file(&mut self, file: FileId) -> LoadedFile<'a> {
        *self.loaded_files[file.0 as usize].get_or_insert_with(|| {
            let facts = self.sources.get_facts(file);
            let path = self.sources.get_path(file);
            let mut language = Language::from_path(path);
            if facts.is_dialect {
                language = language.map(Language::resolve_dialect);
            }
            LoadedFile { facts, language, path_hash: hash_text(path), is_test: None }
        })
    }

    pub fn is_test_file(&mut self, file: FileId) -> bool {
        let mut loaded = self.load_file(file);
        let is_test =
            *loaded.is_test.get_or_insert_with(|| is_test_path(self.sources.get_path(file)));
        self.loaded_files[file.0 as usize] = Some(loaded);
        is_test
    }

    pub fn is_stub_file(&self, file: FileId) -> bool {
        file.0 >= self.source_count
    }

    /// Loads the stubs for the language of `file` and returns their file id.
    pub fn load_stubs(&mut self, file: FileId) -> FileId {
        let language =
            self.load_file(file).language.expect("a file with references has a language");
        let loaded_stubs = &self.loaded_files[self.source_count as usize..];
        for (id, stubs) in (self.source_count..).zip(loaded_stubs) {
            if let Some(LoadedFile { language: Some(loaded), .. }) = stubs
                && loaded.rules().stubs_file == language.rules().stubs_file
            {
                return FileId(id);
            }
        }
        let stubs = FileId(self.loaded_files.len() as u32);
        self.loaded_files.push(Some(LoadedFile {
            facts: language.load_stubs(),
            language: Some(language),
            path_hash: 0,
            is_test: Some(false),
        }));
        stubs
    }
}

/// Returns the prefix of every path below `directory`: empty for the root, or else ending in `/`.
pub(super) fn format_directory_prefix(directory: &RepoPath) -> String {
    if directory.is_root() { String::new() } else { format!("{directory}/") }
}

/// Returns the subslice of `globals` with `role`. `globals` must be sorted by role.
fn slice_bindings_by_role(globals: &[FileBinding], role: BindingRole) -> &[FileBinding] {
    let start = globals.partition_point(|global| (global.binding.role as u8) < role as u8);
    let rest = &globals[start..];
    &rest[..rest.partition_point(|global| global.binding.role == role)]
}

impl<'a> Resolver<'a> {
    pub(super) fn get_ir(&mut self, file: FileId) -> &'a ArchivedFileIr {
        &self.files.load_file(file).facts.ir
    }

    pub(super) fn get_language_rules(&mut self, file: FileId) -> &'static LanguageRules {
        self.files.load_file(file).language.expect("a file with scopes has a language").rules()
    }

    /// Returns the path of `file`, or the repository root if `file` is a stub file.
    pub(super) fn get_path(&self, file: FileId) -> &'a RepoPath {
        if self.files.is_stub_file(file) {
            return RepoPath::ROOT;
        }
        RepoPath::new(self.files.sources.get_path(file))
    }

    /// Returns the symbol at `index` in `file`, or `None` for a file symbol or a stub symbol.
    pub(super) fn get_definition_symbol(&self, file: FileId, index: u32) -> Option<SymbolId> {
        let symbol = SymbolId { file, index };
        (!symbol.is_file() && !self.files.is_stub_file(file)).then_some(symbol)
    }

    /// Returns the kind of `symbol`. Records no lookup, because the symbol key includes the kind.
    pub(super) fn get_symbol_kind(&mut self, symbol: SymbolId) -> SymbolKind {
        self.files.load_file(symbol.file).facts.get_symbol(symbol.index).kind
    }

    pub(super) fn get_scope(&mut self, scope: ScopeId) -> Scope {
        self.record_binding_lookup(scope, "").get_scope(scope.index)
    }

    /// Returns the scope in which names are looked up after `scope`.
    pub(super) fn get_parent_scope(&mut self, scope: ScopeId) -> ScopeId {
        ScopeId { index: self.get_scope(scope).parent, ..scope }
    }

    /// Returns the name of the symbol that `scope` belongs to.
    pub(super) fn get_scope_name(&mut self, scope: ScopeId) -> &'a str {
        let index = self.get_scope(scope).symbol;
        &self.files.load_file(scope.file).facts.symbols[index as usize].name
    }

    pub(super) fn get_scope_symbol(&mut self, scope: ScopeId) -> Option<SymbolId> {
        let index = self.get_scope(scope).symbol;
        self.get_definition_symbol(scope.file, index)
    }

    pub(super) fn get_scope_symbol_kind(&mut self, scope: ScopeId) -> SymbolKind {
        let index = self.get_scope(scope).symbol;
        self.get_symbol_kind(SymbolId { file: scope.file, index })
    }

    /// Returns the scope that `global` binds, which is the left operand of the binding's
    /// expression.
    pub(super) fn get_bound_scope(&mut self, global: FileBinding) -> ScopeId {
        let index = self.get_ir(global.file).get_expr(global.binding.value).left;
        ScopeId { file: global.file, index }
    }

    pub(super) fn declares_namespace(&mut self, file: FileId) -> bool {
        let ir = self.record_binding_lookup(ScopeId::for_file(file), "");
        ir.find_first_namespace_name().is_some()
    }

    /// Returns the scopes of `file` that can contain imports: the top-level scope and the
    /// namespaces.
    pub(super) fn list_import_scopes(&mut self, file: FileId) -> Vec<ScopeId> {
        let file_scope = ScopeId::for_file(file);
        let namespaces = self.record_binding_lookup(file_scope, "").iter_namespace_scopes();
        std::iter::once(file_scope).chain(namespaces.map(|index| ScopeId { file, index })).collect()
    }

    pub(super) fn find_bindings(
        &mut self,
        scope: ScopeId,
        name: &str,
    ) -> impl Iterator<Item = Binding> + Clone + use<'a> {
        let ir = self.record_binding_lookup(scope, name);
        ir.find_bindings(scope.index, name).iter().map(deserialize_archived)
    }

    /// Returns the unnamed bindings with `role` in `scope`, such as parameters or base types.
    pub(super) fn find_unnamed_bindings(
        &mut self,
        scope: ScopeId,
        role: BindingRole,
    ) -> impl Iterator<Item = Binding> + Clone + use<'a> {
        self.find_bindings(scope, "").filter(move |binding| binding.role == role)
    }

    /// Records a dependency on the bindings of `name` in `scope`, and returns the IR of
    /// `scope.file`.
    fn record_binding_lookup(&mut self, scope: ScopeId, name: &str) -> &'a ArchivedFileIr {
        let LoadedFile { facts, path_hash, .. } = self.files.load_file(scope.file);
        if !self.files.is_stub_file(scope.file) {
            let scope_key = facts.ir.get_scope(scope.index).key;
            let lookup = LookupKey::for_binding(path_hash, scope_key, name);
            self.queries.record_lookup(lookup, Some(scope.file));
        }
        &facts.ir
    }

    /// Returns the global bindings of `name` with `role` in `area`, in file order.
    pub(super) fn find_globals(
        &mut self,
        area: GlobalSearchArea,
        name: &str,
        role: BindingRole,
    ) -> Vec<FileBinding> {
        match area {
            GlobalSearchArea::Directory(directory) => {
                let globals = self.load_globals(name);
                slice_bindings_by_role(&globals, role)
                    .iter()
                    .filter(|global| self.get_path(global.file).is_within(directory))
                    .copied()
                    .collect()
            }
            GlobalSearchArea::Stubs(stubs) => self
                .find_globals_in_file(stubs, name)
                .filter(|global| global.binding.role == role)
                .collect(),
        }
    }

    /// Returns the global bindings of `name` with `role`, in file order. Keeps at most
    /// `MAX_GLOBAL_DEFINITIONS` bindings, preferring the files nearest to `center` in path order.
    pub(super) fn find_globals_near(
        &mut self,
        center: FileId,
        name: &str,
        role: BindingRole,
    ) -> Vec<FileBinding> {
        let globals = self.load_globals(name);
        let globals = slice_bindings_by_role(&globals, role);
        let center_index = globals.partition_point(|global| global.file < center);
        let end = (center_index + MAX_GLOBAL_DEFINITIONS / 2)
            .max(MAX_GLOBAL_DEFINITIONS)
            .min(globals.len());
        globals[end.saturating_sub(MAX_GLOBAL_DEFINITIONS)..end].to_vec()
    }

    pub(super) fn has_global(&mut self, name: &str, role: BindingRole) -> bool {
        !slice_bindings_by_role(&self.load_globals(name), role).is_empty()
    }

    /// Returns all global bindings of `name`, sorted by role and then by file.
    fn load_globals(&mut self, name: &str) -> Rc<[FileBinding]> {
        self.queries.record_lookup(LookupKey::for_global_name(name), None);
        if let Some(cached) = self.files.globals_by_name.get(name) {
            return cached.clone();
        }
        let mut globals = Vec::new();
        for file in self.files.sources.find_files_exporting(name) {
            globals.extend(self.find_globals_in_file(file, name));
        }
        globals.sort_by_key(|global| global.binding.role as u8);
        self.files.globals_by_name.entry(name.into()).or_insert(globals.into()).clone()
    }

    fn find_globals_in_file(
        &mut self,
        file: FileId,
        name: &str,
    ) -> impl Iterator<Item = FileBinding> + use<'a> {
        let bindings = self.get_ir(file).find_global_bindings(name).iter();
        bindings.map(move |binding| FileBinding { file, binding: deserialize_archived(binding) })
    }

    /// Returns the files below `directory`, at any depth, in languages whose packages are
    /// directories.
    pub(super) fn find_package_files(
        &mut self,
        directory: &RepoPath,
    ) -> impl Iterator<Item = FileId> + use<'a> {
        self.queries.record_lookup(LookupKey::for_package_directory(directory), None);
        let sources = self.files.sources;
        sources
            .find_files_with_prefix(&format_directory_prefix(directory))
            .map(FileId)
            .filter(move |&file| has_directory_packages(sources.get_path(file)))
    }

    pub(super) fn find_file(&mut self, path: &RepoPath) -> Option<FileId> {
        self.queries.record_lookup(LookupKey::for_module_stem(path), None);
        self.files.sources.find_file(path)
    }

    /// Returns the first existing file whose path is `base` plus an element of `suffixes`. A suffix
    /// must not change the module stem of `base`.
    pub(super) fn find_file_with_suffix(
        &mut self,
        base: &RepoPath,
        suffixes: &[&str],
    ) -> Option<FileId> {
        self.queries.record_lookup(LookupKey::for_module_stem(base), None);
        let sources = self.files.sources;
        if sources.find_files_with_prefix(base).is_empty() {
            return None;
        }
        suffixes.iter().find_map(|suffix| sources.find_file(&[base.as_str(), suffix].concat()))
    }

    /// Returns the files named `file_name`, in any directory.
    pub(super) fn find_files_by_name(&mut self, file_name: &str) -> Vec<FileId> {
        self.queries.record_lookup(LookupKey::for_file_name(file_name), None);
        self.files.find_files_by_name(file_name)
    }

    /// Returns the keys and values of `manifest`.
    pub(super) fn read_manifest(
        &mut self,
        manifest: FileId,
    ) -> impl Iterator<Item = (&'a str, &'a str)> + Clone + use<'a> {
        self.queries.record_lookup(LookupKey::for_manifest(self.get_path(manifest)), None);
        let entries = self.files.load_file(manifest).facts.manifest_entries.iter();
        entries.map(|entry| (entry.key.as_str(), entry.value.as_str()))
    }

    pub(super) fn find_manifest_value(&mut self, manifest: FileId, key: &str) -> Option<&'a str> {
        let mut entries = self.read_manifest(manifest);
        entries.find(|(entry_key, _)| *entry_key == key).map(|(_, value)| value)
    }
}
