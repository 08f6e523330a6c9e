//! The next generation after parsing and before resolution, when files and facts are current but
//! edges are outdated.

use std::ops::Range;
use std::sync::OnceLock;

use super::UNRESOLVED;
use crate::extract::ArchivedFileFacts;
use crate::index::compaction::{self, SlotMap};
use crate::index::manifest::{FileRow, PartSlot, find_prefix_range};
use crate::index::segment::Segment;
use crate::index::snapshot::Snapshot;
use crate::resolve::{FileId, LookupKey, SourceFiles, find_changed_lookups};

/// The resolver's view of the files in the generation under construction.
pub struct PendingGeneration<'a> {
    /// The rows, sorted by path.
    files: &'a [FileRow],
    segments: Vec<&'a Segment>,
    files_by_slot: OnceLock<SlotMap>,
}

impl<'a> PendingGeneration<'a> {
    pub fn new(files: &'a [FileRow], segments: Vec<&'a Segment>) -> Self {
        Self { files, segments, files_by_slot: OnceLock::new() }
    }

    /// Removes the pages of all segments from the resident set.
    pub fn release_pages(&self) {
        for segment in &self.segments {
            segment.release_pages();
        }
    }

    /// Returns the files whose edges in `previous` cannot be reused, sorted: the parsed files, the
    /// dependents of a changed lookup, and the files of the link tables that are compacted.
    pub fn find_files_to_resolve(&self, previous: Option<&Snapshot>) -> Vec<FileId> {
        let Some(previous) = previous else {
            return self.iter_rows().map(|(file, _)| file).collect();
        };

        let resolved_rows = self.files.iter().filter(|row| row.link_slot != UNRESOLVED);
        let is_compacted = compaction::select_parts_to_compact(
            &previous.parts.list_link_table_sizes(),
            resolved_rows.map(|row| (row.link_slot, row.lengths.body)),
        );
        let mut files = self.find_invalidated_files(previous);
        for (file, row) in self.iter_rows() {
            if row.link_slot == UNRESOLVED || is_compacted[row.link_slot.part as usize] {
                files.push(file);
            }
        }
        files.sort_unstable();
        files.dedup();
        files
    }

    /// Returns the files whose edges in `previous` depend on a lookup whose result may have changed.
    fn find_invalidated_files(&self, previous: &Snapshot) -> Vec<FileId> {
        let mut is_invalidated = vec![false; previous.iter_files().len()];
        for lookup in self.collect_changed_lookups(previous) {
            for previous_id in previous.find_files_by_lookup(lookup) {
                is_invalidated[previous_id.0 as usize] = true;
            }
        }
        previous
            .iter_files()
            .filter(|previous_id| is_invalidated[previous_id.0 as usize])
            .filter_map(|previous_id| self.find_file(previous.get_path(previous_id)))
            .collect()
    }

    /// Returns the distinct lookups that the files parsed or removed since `previous` can affect.
    fn collect_changed_lookups(&self, previous: &Snapshot) -> Vec<LookupKey> {
        let mut lookups = Vec::new();
        for (file, row) in self.iter_rows().filter(|(_, row)| row.link_slot == UNRESOLVED) {
            let old_facts = previous.find_file(&row.path).map(|id| previous.get_facts(id));
            lookups.extend(find_changed_lookups(&row.path, old_facts, Some(self.get_facts(file))));
        }

        // Both generations are sorted by path, so a merge finds the removed files.
        let mut rows = self.files.iter().peekable();
        for previous_id in previous.iter_files() {
            let path = previous.get_path(previous_id);
            while rows.next_if(|row| row.path.as_str() < path.as_str()).is_some() {}
            if rows.peek().is_none_or(|row| row.path != path.as_str()) {
                let old_facts = previous.get_facts(previous_id);
                lookups.extend(find_changed_lookups(path, Some(old_facts), None));
            }
        }
        lookups.sort_unstable();
        lookups.dedup();
        lookups
    }

    fn iter_rows(&self) -> impl Iterator<Item = (FileId, &'a FileRow)> {
        (0..).map(FileId).zip(self.files)
    }
}

impl SourceFiles for PendingGeneration<'_> {
    fn find_file(&self, path: &str) -> Option<FileId> {
        let index = self.files.binary_search_by(|row| row.path.as_str().cmp(path)).ok()?;
        Some(FileId(index as u32))
    }

    fn find_files_with_prefix(&self, prefix: &str) -> Range<u32> {
        let range = find_prefix_range(self.files, prefix, |row| &row.path);
        range.start as u32..range.end as u32
    }

    fn get_path(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].path
    }

    fn get_facts(&self, file: FileId) -> &ArchivedFileFacts {
        let PartSlot { part, slot } = self.files[file.0 as usize].segment_slot;
        self.segments[part as usize].get_facts(slot)
    }

    fn find_files_exporting(&self, name: &str) -> Vec<FileId> {
        let files_by_slot = self.files_by_slot.get_or_init(|| {
            compaction::map_slots_to_files(
                self.segments.iter().map(|segment| segment.slot_count()),
                self.files.iter().map(|row| row.segment_slot),
            )
        });
        let mut files = Vec::new();
        for (segment, segment_files) in self.segments.iter().zip(files_by_slot) {
            let slots = segment.find_exporting_slots(name);
            files.extend(slots.filter_map(|slot| segment_files[slot as usize]));
        }
        files.sort_unstable();
        files
    }
}
