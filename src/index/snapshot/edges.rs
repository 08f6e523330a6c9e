//! The symbol-graph queries of a [`Snapshot`], which decode edges from its link tables.
//!
//! An edge to a field is returned only by a query for the edges to that field, and by
//! [`Snapshot::list_field_edges_from_file`].

use rustc_hash::FxHashMap;

use super::Snapshot;
use crate::index::link_table::{
    ArchivedLinkTable, ArchivedStoredEdge, ArchivedStoredTarget, ArchivedStoredTargetKind,
};
use crate::index::manifest::ArchivedPartSlot;
use crate::resolve::{Edge, EdgeKind, EdgeTarget, FileId, LookupKey, SymbolId};

/// A compact edge whose target file is implicit. The type has the sort order of [`Edge`] and a
/// third of the size, which reduces the cost of sorting, for example, 100,000 uses of a macro.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct IncomingEdge {
    from: SymbolId,
    line: u32,
    kind: EdgeKind,
    target_index: u32,
    type_only: bool,
}

impl IncomingEdge {
    fn into_edge(self, target_file: FileId) -> Edge {
        let Self { from, line, kind, target_index, type_only } = self;
        let to = EdgeTarget::Symbol(SymbolId { file: target_file, index: target_index });
        Edge { from, line, kind, to, type_only }
    }
}

impl Snapshot {
    /// Lists the edges that start at any symbol of `file`.
    pub fn list_edges_from_file(&self, file: FileId) -> Vec<Edge> {
        self.collect_outgoing_edges(file, None)
    }

    /// Lists the edges from any symbol of `file` to a field.
    pub fn list_field_edges_from_file(&self, file: FileId) -> Vec<Edge> {
        let (part, stored_edges) = self.get_stored_edges(file);
        let table = self.get_link_table(part);
        let mut edges = Vec::new();
        for stored in stored_edges {
            let target = &table.targets[stored.target.to_native() as usize];
            if let ArchivedStoredTargetKind::Field(_) = target.kind
                && let Some(target_file) = self.find_file(table.get_target_name(target))
                && let Some(field) = self.decode_symbol(target_file, target)
            {
                edges.push(decode_edge(file, stored, EdgeTarget::Symbol(field)));
            }
        }
        edges
    }

    /// Lists the edges that start at `symbol`, excluding the edges of nested symbols.
    pub fn list_edges_from(&self, symbol: SymbolId) -> Vec<Edge> {
        self.collect_outgoing_edges(symbol.file, Some(symbol.index))
    }

    /// Lists the edges that end at any symbol of `file`, sorted.
    pub fn list_edges_to_file(&self, file: FileId) -> Vec<Edge> {
        self.collect_incoming_edges(file, None)
    }

    /// Lists the edges that end at `symbol`, sorted.
    pub fn list_edges_to(&self, symbol: SymbolId) -> Vec<Edge> {
        self.collect_incoming_edges(symbol.file, Some(self.get_symbol(symbol).key.into()))
    }

    /// Lists the source file of each edge into `file`, unsorted and with duplicates.
    pub fn list_dependent_files(&self, file: FileId) -> Vec<FileId> {
        self.iter_edge_sources(file, None).map(|source| source.file).collect()
    }

    /// Iterates over the source of each edge to `symbol`, unsorted and with duplicates.
    pub fn iter_referencing_symbols(&self, symbol: SymbolId) -> impl Iterator<Item = SymbolId> {
        self.iter_edge_sources(symbol.file, Some(self.get_symbol(symbol).key.into()))
    }

    /// Lists the target file of each edge from `file` to a symbol, unsorted and with duplicates.
    pub fn list_file_dependencies(&self, file: FileId) -> Vec<FileId> {
        let (part, edges) = self.get_stored_edges(file);
        let table = self.get_link_table(part);
        let mut files_by_name = FxHashMap::default();
        let mut dependencies = Vec::new();
        for edge in edges {
            let target = &table.targets[edge.target.to_native() as usize];
            if let ArchivedStoredTargetKind::Symbol(_) = target.kind {
                let target_file = *files_by_name
                    .entry(target.name)
                    .or_insert_with(|| self.find_file(table.get_target_name(target)));
                dependencies.extend(target_file);
            }
        }
        dependencies
    }

    /// Iterates over all edges, grouped by source file.
    pub fn iter_edges(&self) -> impl Iterator<Item = Edge> {
        let targets_by_part: Vec<_> =
            (0..self.parts.link_tables.len()).map(|part| self.decode_targets(part)).collect();
        self.iter_files().flat_map(move |file| {
            let (part, stored_edges) = self.get_stored_edges(file);
            let mut edges = Vec::with_capacity(stored_edges.len());
            for stored in stored_edges {
                if let Some(target) = &targets_by_part[part][stored.target.to_native() as usize] {
                    edges.push(decode_edge(file, stored, target.clone()));
                }
            }
            edges
        })
    }

    /// Iterates over the files whose edges depend on the result of `lookup`.
    pub(in crate::index) fn find_files_by_lookup(
        &self,
        lookup: LookupKey,
    ) -> impl Iterator<Item = FileId> {
        self.iter_link_tables().flat_map(move |(table, files)| {
            table.find_slots_by_lookup(lookup).filter_map(|slot| files[slot as usize])
        })
    }

    /// Iterates over the source symbol of each edge to the symbol with `key` in `file`, or to any
    /// symbol in `file` if `key` is `None`.
    fn iter_edge_sources(&self, file: FileId, key: Option<u32>) -> impl Iterator<Item = SymbolId> {
        self.iter_link_tables().flat_map(move |(table, files)| {
            table.iter_edges_to_target(self.get_path(file), key).filter_map(|(slot, edge)| {
                Some(SymbolId { file: files[slot as usize]?, index: edge.from.into() })
            })
        })
    }

    /// Decodes the edges from the symbol at `symbol_index` in `file`, or from all symbols in `file`
    /// if `symbol_index` is `None`.
    fn collect_outgoing_edges(&self, file: FileId, symbol_index: Option<u32>) -> Vec<Edge> {
        let (part, mut stored_edges) = self.get_stored_edges(file);
        // The edges of a file are sorted by their source symbol.
        if let Some(index) = symbol_index {
            stored_edges = &stored_edges[stored_edges.partition_point(|edge| edge.from < index)..];
            stored_edges = &stored_edges[..stored_edges.partition_point(|edge| edge.from == index)];
        }

        let mut edges = Vec::with_capacity(stored_edges.len());
        for stored in stored_edges {
            if let Some(target) = self.decode_target(part, stored.target.into()) {
                edges.push(decode_edge(file, stored, target));
            }
        }
        edges
    }

    /// Decodes and sorts the edges to the symbol with `key` in `file`, or to all symbols in `file`
    /// if `key` is `None`.
    fn collect_incoming_edges(&self, file: FileId, key: Option<u32>) -> Vec<Edge> {
        let mut edges = Vec::new();
        for (table, files) in self.iter_link_tables() {
            let stored_edges: Vec<_> =
                table.iter_edges_to_target(self.get_path(file), key).collect();
            for group in stored_edges.chunk_by(|(_, left), (_, right)| left.target == right.target)
            {
                let target = &table.targets[group[0].1.target.to_native() as usize];
                let Some(target) = self.decode_symbol(file, target) else { continue };
                for &(slot, stored) in group {
                    let Some(source_file) = files[slot as usize] else { continue };
                    edges.push(IncomingEdge {
                        from: SymbolId { file: source_file, index: stored.from.into() },
                        line: stored.line.into(),
                        kind: stored.kind,
                        target_index: target.index,
                        type_only: stored.type_only,
                    });
                }
            }
        }
        // The edges form long sorted runs, which the stable sort merges in near-linear time.
        edges.sort();
        edges.into_iter().map(|edge| edge.into_edge(file)).collect()
    }

    /// Decodes every target of the link table `part`.
    fn decode_targets(&self, part: usize) -> Vec<Option<EdgeTarget>> {
        let target_count = self.get_link_table(part).targets.len() as u32;
        (0..target_count).map(|target_index| self.decode_target(part, target_index)).collect()
    }

    /// Decodes the target at `target_index` in the link table `part`. Returns `None` for a field,
    /// and for a symbol that no longer exists, which only dead slots reference.
    fn decode_target(&self, part: usize, target_index: u32) -> Option<EdgeTarget> {
        let table = self.get_link_table(part);
        let target = &table.targets[target_index as usize];
        let name = table.get_target_name(target);
        match target.kind {
            ArchivedStoredTargetKind::Package => Some(EdgeTarget::Package(name.to_owned())),
            ArchivedStoredTargetKind::Missing => Some(EdgeTarget::Missing(name.to_owned())),
            ArchivedStoredTargetKind::Symbol(_) => {
                self.decode_symbol(self.find_file(name)?, target).map(EdgeTarget::Symbol)
            }
            ArchivedStoredTargetKind::Field(_) => None,
        }
    }

    /// Returns the symbol or field of `file` that has the key of `target`.
    fn decode_symbol(&self, file: FileId, target: &ArchivedStoredTarget) -> Option<SymbolId> {
        let (ArchivedStoredTargetKind::Symbol(key) | ArchivedStoredTargetKind::Field(key)) =
            target.kind
        else {
            return None;
        };
        let (segment, slot) = self.get_segment(file);
        Some(SymbolId { file, index: segment.find_symbol_by_key(slot, key.into())? })
    }

    /// Returns the index of the link table that contains `file`, and the stored edges of `file`.
    fn get_stored_edges(&self, file: FileId) -> (usize, &[ArchivedStoredEdge]) {
        let ArchivedPartSlot { part, slot } = self.get_row(file).link_slot;
        let part = part.to_native() as usize;
        (part, self.get_link_table(part).get_edges_from_slot(slot.into()))
    }

    fn get_link_table(&self, part: usize) -> &ArchivedLinkTable {
        &self.parts.link_tables[part].0
    }

    /// Iterates over the link tables, each paired with its slot-to-file mapping.
    fn iter_link_tables(&self) -> impl Iterator<Item = (&ArchivedLinkTable, &[Option<FileId>])> {
        let tables = self.parts.link_tables.iter().map(|(table, _)| &**table);
        let files_by_slot = self.link_files.get_or_init(|| {
            let slot_counts = tables.clone().map(ArchivedLinkTable::slot_count);
            self.map_slots_to_files(slot_counts, |row| &row.link_slot)
        });
        tables.zip(files_by_slot.iter().map(Vec::as_slice))
    }
}

/// Combines `stored`, an edge of `file`, with its decoded target `to`.
fn decode_edge(file: FileId, stored: &ArchivedStoredEdge, to: EdgeTarget) -> Edge {
    let from = SymbolId { file, index: stored.from.into() };
    Edge { from, line: stored.line.into(), kind: stored.kind, to, type_only: stored.type_only }
}
