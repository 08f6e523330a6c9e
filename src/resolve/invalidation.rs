//! Defines the lookups that record cross-file dependencies, and finds the lookups that an edit
//! invalidates.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::LookupKey;
use crate::extract::ir::{
    Binding, BindingRole, OperandKind, ScopeKind, deserialize_archived, get_module_stem,
};
use crate::extract::{ArchivedFileFacts, Language, ModuleSystem};
use crate::repo_path::RepoPath;

/// The index of a file's top-level scope in its IR.
const FILE_SCOPE: u32 = 0;

/// The kind of a lookup. Each variant is a distinct hash seed.
#[derive(Clone, Copy)]
enum LookupKind {
    ModuleStem = 1,
    Manifest,
    GlobalName,
    ModuleBindings,
    FileName,
    PackageDirectory,
    IncludeGraph,
}

impl LookupKey {
    fn new(seed: u64, name: &str) -> Self {
        Self(xxh3_64_with_seed(name.as_bytes(), seed) as u32)
    }

    /// Identifies the set of files with the module stem of `path`. One lookup covers every
    /// extension and source root that an import tries.
    pub(super) fn for_module_stem(path: &RepoPath) -> Self {
        Self::new(LookupKind::ModuleStem as u64, get_module_stem(path))
    }

    /// Identifies the entries of the manifest at `path`.
    pub(super) fn for_manifest(path: &RepoPath) -> Self {
        Self::new(LookupKind::Manifest as u64, path)
    }

    /// Identifies the global bindings of `name` in all files.
    pub(super) fn for_global_name(name: &str) -> Self {
        Self::new(LookupKind::GlobalName as u64, name)
    }

    /// Identifies the set of modules that bind `name`. One lookup covers every module in which a
    /// glob import search finds no binding for `name`.
    pub(super) fn for_module_bindings(name: &str) -> Self {
        Self::new(LookupKind::ModuleBindings as u64, name)
    }

    /// Identifies the set of files named `file_name`.
    pub(super) fn for_file_name(file_name: &str) -> Self {
        Self::new(LookupKind::FileName as u64, file_name)
    }

    /// Identifies the files below `directory` and their package names, in languages whose packages
    /// are directories.
    pub(super) fn for_package_directory(directory: &RepoPath) -> Self {
        Self::new(LookupKind::PackageDirectory as u64, directory)
    }

    /// Identifies the set of all headers and their includes.
    pub(super) fn for_include_graph() -> Self {
        Self::new(LookupKind::IncludeGraph as u64, "")
    }

    /// Identifies the bindings of `name` in one scope of one file. An empty `name` identifies the
    /// scope itself.
    pub(super) fn for_binding(path_hash: u64, scope_key: u32, name: &str) -> Self {
        Self::new(path_hash ^ u64::from(scope_key), name)
    }
}

pub(super) fn hash_text(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

fn combine_hashes(hashes: &[u64]) -> u64 {
    hashes.iter().fold(0, |seed, hash| xxh3_64_with_seed(&hash.to_le_bytes(), seed))
}

/// Returns `true` if packages are directories in the language of the file at `path`.
pub(super) fn has_directory_packages(path: &str) -> bool {
    Language::from_path(path).is_some_and(|language| {
        matches!(language.rules().module_system, ModuleSystem::Go | ModuleSystem::Swift)
    })
}

/// Returns the sorted lookups whose result may change when the facts of the file at `path` change
/// from `old` to `new`. `None` means that the file does not exist.
pub fn find_changed_lookups(
    path: &str,
    old: Option<&ArchivedFileFacts>,
    new: Option<&ArchivedFileFacts>,
) -> Vec<LookupKey> {
    let path = RepoPath::new(path);
    let old_digests = old.map_or_default(|facts| compute_lookup_digests(path, facts));
    let new_digests = new.map_or_default(|facts| compute_lookup_digests(path, facts));
    let mut changed: Vec<LookupKey> = old_digests
        .keys()
        .chain(new_digests.keys())
        .filter(|lookup| old_digests.get(lookup) != new_digests.get(lookup))
        .copied()
        .collect();
    changed.sort_unstable();
    changed.dedup();
    changed
}

/// Maps each lookup to a digest of the `facts` that the file at `path` contributes to the lookup's
/// result. Digests are independent of source positions.
fn compute_lookup_digests(path: &RepoPath, facts: &ArchivedFileFacts) -> FxHashMap<LookupKey, u64> {
    let mut builder = DigestBuilder {
        path,
        facts,
        expr_hashes: Vec::with_capacity(facts.ir.exprs.len()),
        digests: FxHashMap::default(),
    };
    builder.hash_expressions();
    builder.add_file_lookups();
    builder.add_scope_lookups();
    builder.add_global_lookups();
    builder.digests
}

struct DigestBuilder<'a> {
    path: &'a RepoPath,
    facts: &'a ArchivedFileFacts,
    /// The structural hash of each expression, by `ExprId`.
    expr_hashes: Vec<u64>,
    digests: FxHashMap<LookupKey, u64>,
}

impl DigestBuilder<'_> {
    /// Fills `expr_hashes` in one pass, since the IR stores each expression after its operands.
    fn hash_expressions(&mut self) {
        let ir = &self.facts.ir;
        for id in 0..ir.exprs.len() as u32 {
            let expr = ir.get_expr(id);
            let [left_kind, right_kind] = expr.op.get_operand_kinds();
            let left = self.hash_operand(left_kind, expr.left);
            let right = self.hash_operand(right_kind, expr.right);
            let hash = combine_hashes(&[expr.op as u64, expr.space as u64, left, right]);
            self.expr_hashes.push(hash);
        }
    }

    /// Adds the lookups that depend on the file's existence, manifest entries, package or includes.
    fn add_file_lookups(&mut self) {
        let Self { path, facts, .. } = *self;
        self.add_digest(LookupKey::for_module_stem(path), 0);
        self.add_digest(LookupKey::for_file_name(path.file_name()), 0);
        for entry in facts.manifest_entries.iter() {
            let hash = xxh3_64_with_seed(entry.value.as_bytes(), hash_text(&entry.key));
            self.add_digest(LookupKey::for_manifest(path), hash);
        }

        if has_directory_packages(path) {
            let package_hash = self.hash_first_namespace();
            for directory in path.ancestor_dirs() {
                self.add_digest(LookupKey::for_package_directory(directory), package_hash);
            }
        } else if Language::from_path(path).is_some_and(|language| language.rules().is_header(path))
        {
            let bindings = facts.ir.find_bindings(FILE_SCOPE, "").iter();
            let include_hashes: Vec<u64> = bindings
                .map(deserialize_archived::<Binding>)
                .filter(|binding| binding.role == BindingRole::Dependency)
                .map(|include| self.hash_binding(include))
                .collect();
            self.add_digest(LookupKey::for_include_graph(), combine_hashes(&include_hashes));
        }
    }

    /// Adds the lookups for each scope that is reachable from other files, and for its bindings.
    fn add_scope_lookups(&mut self) {
        let ir = &self.facts.ir;
        let path_hash = hash_text(self.path);
        for namespace in ir.iter_namespace_scopes() {
            let lookup = LookupKey::for_binding(path_hash, ir.get_scope(FILE_SCOPE).key, "");
            self.add_digest(lookup, ir.get_scope(namespace).key.into());
        }

        for index in 0..ir.interface_scope_count.to_native() {
            let scope = ir.get_scope(index);
            let name_hash = if index == FILE_SCOPE {
                self.hash_first_namespace() ^ u64::from(self.facts.is_dialect)
            } else {
                hash_text(ir.get_name(scope.qualified_name))
            };
            let symbol_key = self.get_symbol_key(scope.symbol);
            let parent_key = ir.get_scope(scope.parent).key.into();
            let hash = combine_hashes(&[scope.kind as u64, symbol_key, parent_key, name_hash]);
            self.add_digest(LookupKey::for_binding(path_hash, scope.key, ""), hash);

            for binding in ir.get_scope_bindings(index).iter().map(deserialize_archived::<Binding>)
            {
                let name = ir.get_name(binding.name);
                let hash = self.hash_binding(binding);
                self.add_digest(LookupKey::for_binding(path_hash, scope.key, name), hash);
                if scope.kind == ScopeKind::Module {
                    let hash = combine_hashes(&[scope.key.into(), binding.visibility as u64]);
                    self.add_digest(LookupKey::for_module_bindings(name), hash);
                }
            }
        }
    }

    fn add_global_lookups(&mut self) {
        let ir = &self.facts.ir;
        for binding in ir.global_bindings.iter().map(deserialize_archived::<Binding>) {
            let lookup = LookupKey::for_global_name(ir.get_name(binding.name));
            self.add_digest(lookup, self.hash_binding(binding));
        }
    }

    /// Combines `hash` into the digest of `lookup`.
    fn add_digest(&mut self, lookup: LookupKey, hash: u64) {
        let digest = self.digests.entry(lookup).or_default();
        *digest = combine_hashes(&[*digest, hash]);
    }

    fn hash_operand(&self, kind: OperandKind, operand: u32) -> u64 {
        match kind {
            OperandKind::Expr => self.expr_hashes[operand as usize],
            OperandKind::Name => hash_text(self.facts.ir.get_name(operand)),
            OperandKind::Scope => self.facts.ir.get_scope(operand).key.into(),
            OperandKind::Symbol => self.get_symbol_key(operand),
            OperandKind::Number => operand.into(),
        }
    }

    fn hash_binding(&self, binding: Binding) -> u64 {
        let Binding { role, space, visibility, is_fallback, .. } = binding;
        let flags = [role as u8, space as u8, visibility as u8, is_fallback.into()];
        combine_hashes(&[
            u32::from_le_bytes(flags).into(),
            self.get_symbol_key(binding.symbol),
            self.expr_hashes[binding.value as usize],
            self.expr_hashes[binding.enclosing_macros as usize],
        ])
    }

    fn hash_first_namespace(&self) -> u64 {
        self.facts.ir.find_first_namespace_name().map_or(0, hash_text)
    }

    fn get_symbol_key(&self, symbol_index: u32) -> u64 {
        self.facts.get_symbol(symbol_index).key.to_native().into()
    }
}
