//! Relates the parts of one definition: a type to its members, and a prototype to its body.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::extract::{SymbolKind, conventions};
use crate::index::Snapshot;
use crate::resolve::{FileId, SymbolId};

impl Snapshot {
    /// Returns the sorted `roots` with all their nested symbols and, for types, the members that
    /// other files define. Each file is scanned once, regardless of how many `roots` it contains.
    pub fn collect_members(&self, roots: &[SymbolId]) -> Vec<SymbolId> {
        let mut members = roots.to_vec();
        let mut types_by_user_file = FxHashMap::<FileId, FxHashSet<SymbolId>>::default();
        for file_roots in roots.chunk_by(|a, b| a.file == b.file) {
            let file = file_roots[0].file;
            let container_names = file_roots
                .iter()
                .filter(|&&id| !self.get_symbol(id).kind.is_callable())
                .map(|&id| self.format_qualified_name(id))
                .collect();
            members.extend(self.select_members(file, file_roots, &container_names));

            let language = self.detect_language(file);
            if !language.is_some_and(|language| conventions::has_open_types(language.rules())) {
                continue;
            }
            for &id in file_roots.iter().filter(|&&id| self.is_type(id)) {
                for user in self.iter_referencing_symbols(id).filter(|user| user.file != file) {
                    types_by_user_file.entry(user.file).or_default().insert(id);
                }
            }
        }

        for (file, types) in types_by_user_file {
            let container_names = self.list_extended_types(file, &types);
            members.extend(self.select_members(file, &[], &container_names));
        }
        members.sort_unstable();
        members.dedup();
        members
    }

    /// Returns the result of [`Self::collect_members`] for `roots`, with the fields of each type.
    pub fn collect_members_and_fields(&self, roots: &[SymbolId]) -> Vec<SymbolId> {
        let members = self.collect_members(roots);
        let mut symbols = members.clone();
        for file_members in members.chunk_by(|a, b| a.file == b.file) {
            for (field, _) in self.iter_fields(file_members[0].file) {
                if file_members.binary_search(&self.get_lexical_parent(field)).is_ok() {
                    symbols.push(field);
                }
            }
        }
        symbols.sort_unstable();
        symbols.dedup();
        symbols
    }

    /// Lists the fields of the type `id`, in source order.
    pub(super) fn list_fields(&self, id: SymbolId) -> Vec<SymbolId> {
        let fields = self.iter_fields(id.file).filter(|(_, field)| field.parent == id.index);
        fields.map(|(field, _)| field).collect()
    }

    /// Returns the type that owns the method `id`. Tries, in order: the lexical parent, a type in
    /// the same file with the container's name, and a unique type with that name in the file's
    /// dependencies.
    pub fn find_owner_type(&self, id: SymbolId) -> Option<SymbolId> {
        let type_name = self.get_container_name(id);
        if type_name.is_empty() {
            return None;
        }
        let parent = self.get_lexical_parent(id);
        if self.is_type(parent) {
            return Some(parent);
        }

        let is_named_type =
            |candidate| self.is_type(candidate) && self.get_name(candidate) == type_name;
        for (candidate, _) in self.iter_symbols(id.file) {
            if is_named_type(candidate) {
                return Some(candidate);
            }
        }

        let dependencies = self.list_file_dependencies(id.file);
        let mut candidates = self.find_symbols_by_folded_name(type_name);
        candidates.retain(|&candidate| {
            is_named_type(candidate) && dependencies.contains(&candidate.file)
        });
        match candidates[..] {
            [owner] => Some(owner),
            _ => None,
        }
    }

    /// Returns the definitions of `id` if `id` is a prototype. Calls resolve to the definitions,
    /// not to the prototype.
    pub fn find_prototype_definitions(&self, id: SymbolId) -> Vec<SymbolId> {
        if !self.get_symbol(id).is_declaration {
            return Vec::new();
        }
        let container_name = self.get_container_name(id);
        let mut definitions = self.find_implementations(id);
        definitions.retain(|&definition| self.get_container_name(definition) == container_name);
        definitions
    }

    /// Returns the symbol whose source encloses `id`. The parent of a file is the file itself.
    pub(super) fn get_lexical_parent(&self, id: SymbolId) -> SymbolId {
        SymbolId { file: id.file, index: self.get_symbol(id).parent.into() }
    }

    /// Returns the unqualified container name of `id`, or an empty string for a top-level symbol.
    fn get_container_name(&self, id: SymbolId) -> &str {
        self.get_symbol(id).container.rsplit('.').next().unwrap_or_default()
    }

    /// Returns the qualified name of each type in `types` to which `file` adds members.
    fn list_extended_types(&self, file: FileId, types: &FxHashSet<SymbolId>) -> FxHashSet<String> {
        let mut first_member_by_container = FxHashMap::default();
        for (id, symbol) in self.iter_symbols(file) {
            first_member_by_container.entry(symbol.container.as_str()).or_insert(id);
        }

        let mut type_names = FxHashSet::default();
        for &type_id in types {
            let type_name = self.format_qualified_name(type_id);
            if let Some(&member) = first_member_by_container.get(type_name.as_str())
                && self.find_owner_type(member) == Some(type_id)
            {
                type_names.insert(type_name);
            }
        }
        type_names
    }

    /// Returns the symbols of `file` that are in the sorted `roots` or whose container is in
    /// `container_names`, including their nested symbols.
    fn select_members(
        &self,
        file: FileId,
        roots: &[SymbolId],
        container_names: &FxHashSet<String>,
    ) -> Vec<SymbolId> {
        let mut members: Vec<SymbolId> = Vec::new();
        for (id, symbol) in self.iter_symbols(file) {
            let parent = SymbolId { file, index: symbol.parent.into() };
            if roots.binary_search(&id).is_ok()
                || members.binary_search(&parent).is_ok()
                || container_names.contains(symbol.container.as_str())
            {
                members.push(id);
            }
        }
        members
    }

    /// Returns whether `id` is a class, a struct, an enum or a top-level type alias.
    fn is_type(&self, id: SymbolId) -> bool {
        let symbol = self.get_symbol(id);
        match symbol.kind {
            SymbolKind::Class | SymbolKind::Struct | SymbolKind::Enum => true,
            SymbolKind::Type => symbol.container.is_empty(),
            _ => false,
        }
    }
}
