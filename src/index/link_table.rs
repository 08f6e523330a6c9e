//! Link tables, which store the edges of a batch of files, indexed by source and by target, and the
//! lookups on which the edges depend.
//!
//! Edges are stored separately from the facts because a file can be resolved again without being
//! parsed. A target is stored as a path and a symbol key, so editing the target file does not
//! invalidate the edge.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::archive::Storable;
use crate::extract::SymbolKind;
use crate::resolve::{EdgeKind, EdgeTarget, LookupKey, ResolvedFile, SourceFiles};

/// The edges and lookups of a batch of files. Each file occupies one slot.
#[derive(rkyv::Archive, rkyv::Serialize)]
pub struct LinkTable {
    /// The edges, grouped by slot.
    edges: Vec<StoredEdge>,
    /// The end of each slot's range in `edges`.
    slot_ends: Vec<u32>,
    /// The distinct edge targets, sorted by name and kind.
    pub targets: Vec<StoredTarget>,
    /// The distinct paths, package names and specifiers of `targets`, sorted.
    names: Vec<String>,
    /// Indices into `edges`, sorted by target.
    edges_by_target: Vec<u32>,
    /// The sorted (lookup key, slot) pairs. The edges of each slot depend on the paired lookup.
    lookups: Vec<(u32, u32)>,
    shared_lookups: Vec<SharedLookups>,
}

impl Storable for LinkTable {}

/// A set of lookups on which several slots depend.
#[derive(rkyv::Archive, rkyv::Serialize)]
struct SharedLookups {
    /// The lookup keys, sorted.
    lookups: Vec<u32>,
    slots: Vec<u32>,
}

/// An edge whose source file is implied by its slot.
#[derive(rkyv::Archive, rkyv::Serialize)]
pub struct StoredEdge {
    /// The index of the source symbol in its file.
    pub from: u32,
    pub line: u32,
    /// An index into [`LinkTable::targets`].
    pub target: u32,
    pub kind: EdgeKind,
    pub type_only: bool,
}

/// An edge target in a form that is independent of file ids and symbol indices.
#[derive(rkyv::Archive, rkyv::Serialize)]
pub struct StoredTarget {
    /// An index into the table's names.
    pub name: u32,
    pub kind: StoredTargetKind,
}

/// The interpretation of the name of a [`StoredTarget`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, rkyv::Archive, rkyv::Serialize)]
pub enum StoredTargetKind {
    /// The name is a path, and the value is the key of a symbol in that file.
    Symbol(u32),
    /// The name is a path, and the value is the key of a field in that file.
    Field(u32),
    /// The name is an external package.
    Package,
    /// The name is the specifier of an unresolved local import.
    Missing,
}

impl LinkTable {
    /// Builds a table with one slot for each of `files`. `sources` supplies paths and symbol keys.
    pub fn new(sources: &dyn SourceFiles, files: &[ResolvedFile]) -> Self {
        Self::with_encoder(files, |target| encode_target(sources, target))
    }

    /// Builds a table for `files`, in which `encode` determines the name and kind of each target.
    fn with_encoder<'a>(
        files: &'a [ResolvedFile],
        encode: impl Fn(&'a EdgeTarget) -> (&'a str, StoredTargetKind),
    ) -> Self {
        let distinct_targets: FxHashSet<&EdgeTarget> =
            files.iter().flat_map(|file| &file.edges).map(|edge| &edge.to).collect();
        let mut sorted_targets: Vec<_> =
            distinct_targets.into_iter().map(|target| (encode(target), target)).collect();
        sorted_targets.sort_unstable();

        let mut names: Vec<String> = Vec::new();
        let mut targets = Vec::with_capacity(sorted_targets.len());
        for &((name, kind), _) in &sorted_targets {
            if names.last().is_none_or(|last_name| last_name != name) {
                names.push(name.to_owned());
            }
            targets.push(StoredTarget { name: names.len() as u32 - 1, kind });
        }
        let target_indices: FxHashMap<&EdgeTarget, u32> =
            sorted_targets.iter().map(|&(_, target)| target).zip(0..).collect();

        let mut edges = Vec::new();
        let mut slot_ends = Vec::with_capacity(files.len());
        for file in files {
            edges.extend(file.edges.iter().map(|edge| StoredEdge {
                from: edge.from.index,
                line: edge.line,
                target: target_indices[&edge.to],
                kind: edge.kind,
                type_only: edge.type_only,
            }));
            slot_ends.push(edges.len() as u32);
        }

        Self {
            edges_by_target: sort_edges_by_target(&edges),
            edges,
            slot_ends,
            targets,
            names,
            lookups: collect_lookups(files),
            shared_lookups: group_shared_lookups(files),
        }
    }
}

/// Returns the indices of `edges`, sorted by target.
fn sort_edges_by_target(edges: &[StoredEdge]) -> Vec<u32> {
    let mut pairs: Vec<(u32, u32)> = edges.iter().map(|edge| edge.target).zip(0..).collect();
    pairs.sort_unstable();
    pairs.into_iter().map(|(_, edge_index)| edge_index).collect()
}

/// Returns the distinct pairs of a lookup key and a slot of `files`, sorted.
fn collect_lookups(files: &[ResolvedFile]) -> Vec<(u32, u32)> {
    let mut lookups = Vec::new();
    for (file, slot) in files.iter().zip(0u32..) {
        lookups.extend(file.lookups.iter().map(|lookup| (lookup.0, slot)));
    }
    lookups.sort_unstable_by_key(|&(lookup, slot)| u64::from(lookup) << 32 | u64::from(slot));
    lookups.dedup();
    lookups
}

/// Lists each shared lookup set once, with the slots of the `files` that reference the set.
fn group_shared_lookups(files: &[ResolvedFile]) -> Vec<SharedLookups> {
    let mut groups = Vec::new();
    let mut index_by_address = FxHashMap::default();
    for (file, slot) in files.iter().zip(0..) {
        for set in &file.shared_lookups {
            let index = *index_by_address.entry(set.as_ptr()).or_insert(groups.len());
            if index == groups.len() {
                let lookups = set.iter().map(|lookup| lookup.0).collect();
                groups.push(SharedLookups { lookups, slots: Vec::new() });
            }
            groups[index].slots.push(slot);
        }
    }
    groups
}

/// Returns the name and the kind under which `target` is stored.
fn encode_target<'a>(
    sources: &'a dyn SourceFiles,
    target: &'a EdgeTarget,
) -> (&'a str, StoredTargetKind) {
    match target {
        EdgeTarget::Symbol(symbol) => {
            let definition = sources.get_facts(symbol.file).get_symbol(symbol.index);
            let kind = match definition.kind {
                SymbolKind::Field => StoredTargetKind::Field(definition.key.to_native()),
                _ => StoredTargetKind::Symbol(definition.key.to_native()),
            };
            (sources.get_path(symbol.file), kind)
        }
        EdgeTarget::Package(name) => (name, StoredTargetKind::Package),
        EdgeTarget::Missing(specifier) => (specifier, StoredTargetKind::Missing),
    }
}

impl ArchivedLinkTable {
    /// Returns the number of live and dead slots.
    pub fn slot_count(&self) -> usize {
        self.slot_ends.len()
    }

    /// Returns the edges of the file in `slot`, sorted by source symbol.
    pub fn get_edges_from_slot(&self, slot: u32) -> &[ArchivedStoredEdge] {
        let slot = slot as usize;
        let start = if slot == 0 { 0 } else { self.slot_ends[slot - 1].to_native() };
        &self.edges[start as usize..self.slot_ends[slot].to_native() as usize]
    }

    /// Iterates over the edges to the symbol or field with `key` in the file `path`. If `key` is
    /// `None`, selects every symbol of `path` except fields. Yields each edge with the slot of the
    /// edge's source file.
    pub fn iter_edges_to_target(
        &self,
        path: &str,
        key: Option<u32>,
    ) -> impl Iterator<Item = (u32, &ArchivedStoredEdge)> {
        let targets = match self.names.binary_search_by(|name| name.as_str().cmp(path)) {
            Ok(name_index) => self.find_symbol_targets(name_index as u32, key),
            Err(_) => 0..0,
        };
        targets.flat_map(|target| self.find_edge_indices(target as u32)).map(|edge_index| {
            let slot = self.slot_ends.partition_point(|end| end <= edge_index);
            (slot as u32, self.get_edge(edge_index))
        })
    }

    /// Returns the path, package name or import specifier of `target`.
    pub fn get_target_name(&self, target: &ArchivedStoredTarget) -> &str {
        &self.names[target.name.to_native() as usize]
    }

    /// Iterates over the slots whose edges depend on `lookup`.
    pub fn find_slots_by_lookup(&self, lookup: LookupKey) -> impl Iterator<Item = u32> {
        let range = find_equal_range(&self.lookups, lookup.0, |pair| pair.0.to_native());
        let direct_slots = self.lookups[range].iter().map(|pair| pair.1.to_native());
        let shared_sets = self.shared_lookups.iter().filter(move |set| {
            set.lookups.binary_search_by_key(&lookup.0, |stored| stored.to_native()).is_ok()
        });
        let shared_slots = shared_sets.flat_map(|set| set.slots.iter());
        direct_slots.chain(shared_slots.map(|slot| slot.to_native()))
    }

    fn get_edge(&self, edge_index: &rkyv::Archived<u32>) -> &ArchivedStoredEdge {
        &self.edges[edge_index.to_native() as usize]
    }

    /// Returns the indices of the edges that end at `target`.
    fn find_edge_indices(&self, target: u32) -> &[rkyv::Archived<u32>] {
        let range = find_equal_range(&self.edges_by_target, target, |edge_index| {
            self.get_edge(edge_index).target.to_native()
        });
        &self.edges_by_target[range]
    }

    /// Returns the index range of the symbol targets that match `name` and the optional `key`.
    fn find_symbol_targets(&self, name: u32, key: Option<u32>) -> Range<usize> {
        use StoredTargetKind::{Field, Symbol};
        let find_range = |first, last| {
            let start = self.targets.partition_point(|target| get_sort_key(target) < (name, first));
            start..self.targets.partition_point(|target| get_sort_key(target) <= (name, last))
        };
        let Some(key) = key else { return find_range(Symbol(0), Symbol(u32::MAX)) };
        let symbols = find_range(Symbol(key), Symbol(key));
        if symbols.is_empty() { find_range(Field(key), Field(key)) } else { symbols }
    }
}

/// Returns the sort key of `target` in the link table.
fn get_sort_key(target: &ArchivedStoredTarget) -> (u32, StoredTargetKind) {
    let kind = match target.kind {
        ArchivedStoredTargetKind::Symbol(key) => StoredTargetKind::Symbol(key.into()),
        ArchivedStoredTargetKind::Field(key) => StoredTargetKind::Field(key.into()),
        ArchivedStoredTargetKind::Package => StoredTargetKind::Package,
        ArchivedStoredTargetKind::Missing => StoredTargetKind::Missing,
    };
    (target.name.to_native(), kind)
}

/// Returns the index range of the `items` whose key is `key`. `items` is sorted by `get_key`.
fn find_equal_range<T>(items: &[T], key: u32, get_key: impl Fn(&T) -> u32) -> Range<usize> {
    let start = items.partition_point(|item| get_key(item) < key);
    let end = items.partition_point(|item| get_key(item) <= key);
    start..end
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use rkyv::rancor::Failure;
    use rkyv::util::AlignedVec;

    use super::*;
    use crate::resolve::{Edge, FileId, SymbolId};

    const TARGET_PATH: &str = "lib.py";

    fn create_edge(line: u32, to: EdgeTarget) -> Edge {
        let from = SymbolId::for_file(FileId(0));
        Edge { from, line, kind: EdgeKind::Calls, to, type_only: false }
    }

    fn create_symbol_edge(line: u32, key: u32) -> Edge {
        create_edge(line, EdgeTarget::Symbol(SymbolId { file: FileId(9), index: key }))
    }

    /// Serializes a table with three slots, of which the second has no edges.
    fn serialize_sample_table() -> AlignedVec {
        let shared_set: Rc<[LookupKey]> = Rc::new([LookupKey(7), LookupKey(8)]);
        let package_edge = create_edge(3, EdgeTarget::Package(TARGET_PATH.to_owned()));
        let files = [
            ResolvedFile {
                edges: vec![create_symbol_edge(1, 20), create_symbol_edge(2, 10), package_edge],
                lookups: vec![LookupKey(5), LookupKey(5)],
                shared_lookups: Vec::new(),
            },
            ResolvedFile { shared_lookups: vec![shared_set.clone()], ..ResolvedFile::default() },
            ResolvedFile {
                edges: vec![create_symbol_edge(4, 20)],
                lookups: vec![LookupKey(5)],
                shared_lookups: vec![shared_set],
            },
        ];
        let table = LinkTable::with_encoder(&files, |target| match target {
            EdgeTarget::Symbol(symbol) => (TARGET_PATH, StoredTargetKind::Symbol(symbol.index)),
            _ => (TARGET_PATH, StoredTargetKind::Package),
        });
        rkyv::to_bytes::<Failure>(&table).unwrap()
    }

    fn access_table(bytes: &[u8]) -> &ArchivedLinkTable {
        rkyv::access::<_, Failure>(bytes).unwrap()
    }

    /// Returns the slot and the line of each edge to `key` in the file `path`.
    fn list_incoming_edges(path: &str, key: Option<u32>) -> Vec<(u32, u32)> {
        let bytes = serialize_sample_table();
        let edges = access_table(&bytes).iter_edges_to_target(path, key);
        edges.map(|(slot, edge)| (slot, edge.line.to_native())).collect()
    }

    #[test]
    fn outgoing_edges_are_grouped_by_slot() {
        let bytes = serialize_sample_table();
        let edge_counts =
            [0, 1, 2].map(|slot| access_table(&bytes).get_edges_from_slot(slot).len());
        assert_eq!(edge_counts, [3, 0, 1]);
    }

    #[test]
    fn incoming_edges_are_filtered_by_symbol_key() {
        assert_eq!(list_incoming_edges(TARGET_PATH, Some(20)), [(0, 1), (2, 4)]);
        assert!(list_incoming_edges(TARGET_PATH, Some(15)).is_empty());
        assert!(list_incoming_edges("other.py", Some(20)).is_empty());
    }

    #[test]
    fn incoming_edges_of_a_file_exclude_a_package_of_the_same_name() {
        assert_eq!(list_incoming_edges(TARGET_PATH, None), [(0, 2), (0, 1), (2, 4)]);
    }

    #[test]
    fn lookup_finds_direct_and_shared_dependents() {
        let bytes = serialize_sample_table();
        let table = access_table(&bytes);
        let slots = [5, 6, 8].map(|key| Vec::from_iter(table.find_slots_by_lookup(LookupKey(key))));
        assert_eq!(slots, [vec![0, 2], vec![], vec![1, 2]]);
        assert_eq!(table.shared_lookups.len(), 1);
    }
}
