//! Determines which symbols differ between a commit and the working tree.
//!
//! The two versions of a file are compared symbol by symbol. Moved code, blank lines and line
//! endings are therefore not changes, and deleted symbols are known by name.

mod base_content;
mod fields;
mod orphans;
mod symbol_version;

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::Serialize;

pub use self::base_content::read_base_tree;
use self::base_content::{BaseContent, find_changed_files, find_uncommitted_files};
use self::fields::TypeVersion;
use self::orphans::OrphanFinder;
use self::symbol_version::{NumberedLine, SymbolVersion};
use crate::error::Result;
use crate::extract::{FactExtractor, FileFacts, Language, Symbol, SymbolKind};
use crate::index::Snapshot;
use crate::repo_path::RepoPath;
use crate::resolve::{EdgeTarget, FileId, SymbolId};
use crate::workspace::walk::SkipReason;

/// The kind of change to a symbol or a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SymbolChangeKind {
    /// The symbol or file does not exist in the base version.
    Added,
    /// The text of the symbol or file changed, or one of the imports that the symbol uses changed.
    Modified,
    /// The symbol or file exists only in the base version.
    Deleted,
    /// The symbol still references the name of a deleted symbol, according to a text search.
    Orphaned,
}

/// The symbol-level differences between a base commit and the working tree.
#[derive(Default)]
pub struct SymbolChanges {
    /// The changed symbols that exist in the working tree. An added file represents its symbols.
    pub present: BTreeMap<SymbolId, SymbolChangeKind>,
    /// The targets of the deleted symbols and files, sorted by path and position.
    pub deleted: Vec<String>,
    /// The number of changed source files and submodules that are skipped or not checked out.
    pub unindexed_count: usize,
}

/// The base version of a changed file.
struct BaseFile<'a> {
    text: &'a str,
    facts: &'a FileFacts,
    /// The version of each symbol of `facts`.
    versions: Vec<SymbolVersion<'a>>,
}

impl SymbolChanges {
    /// Collects the changes since `HEAD`, or since its merge base with the revision `since`.
    pub fn new(snapshot: &Snapshot, since: Option<&str>) -> Result<Self> {
        let _span = tracing::info_span!("symbol_changes").entered();
        let changed_files = match since {
            Some(_) => find_changed_files(snapshot, since, is_source_path)?,
            None => find_uncommitted_files(snapshot, is_source_path)?,
        };
        let skipped_sources = snapshot.iter_skipped_paths().filter(|&(path, reason)| {
            reason != SkipReason::Excluded
                && is_source_path(path)
                && changed_files.files.contains_key(path)
        });
        let unindexed_count = changed_files.unavailable_paths.len() + skipped_sources.count();

        let mut changes = Self { unindexed_count, ..Self::default() };
        let mut extractor = FactExtractor::default();
        for (path, content) in changed_files.files {
            let file = snapshot.find_file(&path);
            let is_skipped = file.is_none() && snapshot.workspace().root.join(&*path).exists();
            if is_skipped {
                continue;
            }
            match (content, file) {
                (BaseContent::Text(base_text), _) => {
                    let facts = extractor.extract_facts(&path, &base_text);
                    let versions = SymbolVersion::from_extracted(&facts.symbols, &base_text);
                    let base = BaseFile { text: &base_text, facts: &facts, versions };
                    let retained_indices = match file {
                        Some(file) => changes.compare_file(snapshot, file, &base),
                        None => FxHashSet::default(),
                    };
                    changes.record_deletions(snapshot, &path, &facts.symbols, &retained_indices);
                }
                (BaseContent::Absent, Some(file)) => {
                    changes.record_change(SymbolId::for_file(file), SymbolChangeKind::Added);
                }
                (BaseContent::Unread, Some(file)) => {
                    changes.record_change(SymbolId::for_file(file), SymbolChangeKind::Modified);
                }
                (BaseContent::Unread, None) => changes.deleted.push(path.into()),
                (BaseContent::Absent, None) => {}
            }
        }
        Ok(changes)
    }

    /// Returns the sorted start symbols of an impact analysis. The members of a changed type are
    /// included. A changed field includes its type, whose users may construct or
    /// serialize the field, but not the other members of the type.
    pub fn collect_start_symbols(&self, snapshot: &Snapshot) -> Vec<SymbolId> {
        let mut symbols = Vec::new();
        let mut roots = Vec::new();
        for (&id, &change) in &self.present {
            let kind = snapshot.get_symbol(id).kind;
            if kind == SymbolKind::Field {
                symbols.extend([id, snapshot.get_lexical_parent(id)]);
            } else if matches!(kind, SymbolKind::File | SymbolKind::Module)
                && change != SymbolChangeKind::Added
            {
                symbols.push(id);
            } else {
                roots.push(id);
            }
        }

        symbols.extend(snapshot.collect_members_and_fields(&roots));
        symbols.sort_unstable();
        symbols.dedup();
        symbols
    }

    /// Records `change` for `id`. A definite change takes precedence over `Orphaned`.
    fn record_change(&mut self, id: SymbolId, change: SymbolChangeKind) {
        let recorded = self.present.entry(id).or_insert(change);
        *recorded = change.min(*recorded);
    }

    /// Records the added and modified symbols of `file`. Returns the indices of the
    /// symbols of `base_file` that still exist.
    fn compare_file(
        &mut self,
        snapshot: &Snapshot,
        file: FileId,
        base_file: &BaseFile,
    ) -> FxHashSet<usize> {
        let indexed_text = snapshot.read_text(file);
        let mut current_versions = SymbolVersion::from_snapshot(snapshot, file, &indexed_text);
        // Secrets are masked in indexed text but not in the blob, so unmasked lines are compared to
        // detect a changed secret.
        let unmasked_text =
            snapshot.workspace().read_file(snapshot.get_path(file)).unwrap_or_default();
        SymbolVersion::replace_lines(&mut current_versions, &unmasked_text);

        let base_indices = SymbolVersion::match_versions(&base_file.versions, &current_versions);
        for (index, current) in current_versions.iter().enumerate() {
            let id = SymbolId { file, index: index as u32 };
            let Some(base_index) = base_indices[index] else {
                self.record_change(id, SymbolChangeKind::Added);
                continue;
            };
            let base = &base_file.versions[base_index];
            if base.collect_line_texts() == current.collect_line_texts() {
                continue;
            }
            // The byte ranges of the fields apply only to the indexed text.
            if unmasked_text == indexed_text {
                let fields = snapshot.list_fields(id);
                let version =
                    TypeVersion::from_snapshot(snapshot, current, &unmasked_text, &fields);
                if self.record_changed_fields(snapshot, id, &version, base_file, base_index) {
                    continue;
                }
            }
            self.record_change(id, SymbolChangeKind::Modified);
            if id.is_file() {
                self.record_changed_imports(snapshot, file, &base.lines, &current.lines);
            }
        }
        base_indices.into_iter().flatten().collect()
    }

    /// Records the changed fields of the type `id`, whose base version is at `base_index` in
    /// `base_file`. Returns `true` if added and modified fields are the type's only changes.
    fn record_changed_fields(
        &mut self,
        snapshot: &Snapshot,
        id: SymbolId,
        current: &TypeVersion,
        base_file: &BaseFile,
        base_index: usize,
    ) -> bool {
        let base_fields: Vec<&Symbol> = base_file
            .facts
            .fields
            .iter()
            .filter(|field| field.parent as usize == base_index)
            .collect();
        let base = TypeVersion::from_extracted(
            &base_file.versions[base_index],
            base_file.text,
            &base_fields,
        );

        let mut has_changed_field = false;
        for field in snapshot.list_fields(id) {
            if let Some(change) = current.compare_field(&base, snapshot.get_name(field))
                && change != SymbolChangeKind::Deleted
            {
                self.record_change(field, change);
                has_changed_field = true;
            }
        }

        let path = snapshot.get_path(id.file);
        let deleted_count = self.deleted.len();
        let mut orphan_finder = OrphanFinder::new(snapshot, path);
        for field in base_fields {
            if current.compare_field(&base, &field.name) == Some(SymbolChangeKind::Deleted) {
                self.deleted.push(format!("{path}::{}.{}", field.container, field.name));
                orphan_finder.add_deleted_symbol(field);
            }
        }
        for orphan in orphan_finder.into_symbols() {
            self.record_change(orphan, SymbolChangeKind::Orphaned);
        }
        has_changed_field && self.deleted.len() == deleted_count && current.has_same_header(&base)
    }

    /// Records as deleted the outermost `base_symbols` of `path` that are not in
    /// `retained_indices`, and records their probable users as orphaned.
    fn record_deletions(
        &mut self,
        snapshot: &Snapshot,
        path: &RepoPath,
        base_symbols: &[Symbol],
        retained_indices: &FxHashSet<usize>,
    ) {
        let mut orphan_finder = OrphanFinder::new(snapshot, path);
        for (index, symbol) in base_symbols.iter().enumerate() {
            if retained_indices.contains(&index) {
                continue;
            }
            if symbol.kind == SymbolKind::File {
                self.deleted.push(path.to_string());
            } else if retained_indices.contains(&(symbol.parent as usize)) {
                let separator = if symbol.container.is_empty() { "" } else { "." };
                let Symbol { container, name, .. } = symbol;
                self.deleted.push(format!("{path}::{container}{separator}{name}"));
            } else if symbol.parent != 0 {
                // Code that uses a deleted type's member also references the type, so members are
                // skipped.
                continue;
            }
            orphan_finder.add_deleted_symbol(symbol);
        }

        for id in orphan_finder.into_symbols() {
            self.record_change(id, SymbolChangeKind::Orphaned);
        }
    }

    /// Treats each new top-level line of `file` as an import, and records the symbols of `file`
    /// that use a target of such a line as modified.
    fn record_changed_imports(
        &mut self,
        snapshot: &Snapshot,
        file: FileId,
        base_lines: &[NumberedLine],
        current_lines: &[NumberedLine],
    ) {
        let base_texts: FxHashSet<&str> = base_lines.iter().map(|line| line.text).collect();
        let new_line_numbers: FxHashSet<u32> = current_lines
            .iter()
            .filter(|line| !base_texts.contains(line.text))
            .map(|line| line.number)
            .collect();

        let edges = snapshot.list_edges_from_file(file);
        let imported_targets: FxHashSet<&EdgeTarget> = edges
            .iter()
            .filter(|edge| edge.from.is_file() && new_line_numbers.contains(&edge.line))
            .map(|edge| &edge.to)
            .collect();
        for edge in &edges {
            if imported_targets.contains(&edge.to) {
                self.record_change(edge.from, SymbolChangeKind::Modified);
            }
        }
    }
}

fn is_source_path(path: &str) -> bool {
    Language::from_path(path).is_some()
}
