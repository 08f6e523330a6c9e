//! Builds the next generation: parses the changed files, resolves the affected files, and publishes
//! a manifest that references both reused and new parts.

mod pending_generation;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::fs;

use xxhash_rust::xxh3::xxh3_64;

use self::pending_generation::PendingGeneration;
use super::archive::MappedArchive;
use super::cache::{IndexCache, PartRef};
use super::content_filter::decode_indexable_text;
use super::freshness::{PendingFile, UpdatePlan};
use super::link_table::LinkTable;
use super::manifest::{FileRow, IndexManifest, MANIFEST_HEAD, PartSlot};
use super::role::{FileRole, is_generated_file};
use super::segment::{Segment, SegmentWriter};
use super::snapshot::{Snapshot, SnapshotParts};
use super::{compaction, journal};
use crate::error::{Error, Result};
use crate::extract::FactExtractor;
use crate::redact::mask_secrets;
use crate::resolve::{FileId, Resolver};
use crate::threads::{WorkQueue, process_items_in_parallel};
use crate::workspace::Workspace;
use crate::workspace::walk::{SkipReason, WalkEntry, WalkEntryKind};

/// The maximum total size of the source text buffered by all threads. To bound memory use, a thread
/// writes a segment when its buffer reaches the per-thread limit.
const MAX_BUFFERED_TEXT_BYTES: usize = 128 << 20;
/// The maximum total number of edges and lookups that all threads buffer for link tables.
const MAX_BUFFERED_LINK_ITEMS: usize = 8_000_000;
/// The link slot of a file that was parsed and is not yet resolved.
const UNRESOLVED: PartSlot = PartSlot { part: u32::MAX, slot: 0 };

/// A callback that receives the number of files read so far and the total number to read.
pub type ProgressCallback = dyn Fn(usize, usize) + Send + Sync;

/// The numbers of files that an update processed.
#[derive(Clone, Copy, Default)]
pub struct UpdateStats {
    pub parsed_count: usize,
    pub resolved_count: usize,
}

/// Applies an [`UpdatePlan`] and publishes the result. The caller holds the manifest lock.
pub struct IndexUpdater<'a> {
    pub workspace: &'a Workspace,
    pub cache: &'a IndexCache,
    pub settings_hash: u64,
    pub progress: &'a ProgressCallback,
}

/// The result of one parser thread.
#[derive(Default)]
struct ParseOutput {
    segments: Vec<WrittenSegment>,
    /// The files whose fingerprint changed but whose content is unchanged.
    unchanged_files: Vec<FileRow>,
    skipped_entries: Vec<WalkEntry>,
}

/// A newly written segment and the file row for each slot. The rows do not have a part index yet.
struct WrittenSegment {
    part: (Segment, PartRef),
    rows: Vec<FileRow>,
}

/// A new link table and the file in each of its slots.
struct WrittenLinkTable {
    part: (MappedArchive<LinkTable>, PartRef),
    files: Vec<FileId>,
}

/// The content of an indexable file.
struct FileContent<'a> {
    bytes: &'a [u8],
    /// The hash of `bytes`.
    hash: u64,
    /// The decoded text, before masking.
    text: Cow<'a, str>,
}

/// The parsed files that a thread has not yet written to a segment.
#[derive(Default)]
struct SegmentBuffer {
    writer: SegmentWriter,
    rows: Vec<FileRow>,
    text_bytes: usize,
}

impl SegmentBuffer {
    /// Masks and parses `content`, which was read from `file`, and stores the result in the next
    /// slot.
    fn add_file(
        &mut self,
        extractor: &mut FactExtractor,
        file: &PendingFile,
        content: &FileContent,
    ) {
        let text = &*content.text;
        let masked_text = mask_secrets(text);
        let facts = extractor.extract_facts(&file.path, &masked_text);
        self.rows.push(FileRow {
            path: file.path.clone(),
            fingerprint: file.fingerprint,
            content_hash: content.hash,
            text_hash: xxh3_64(text.as_bytes()),
            has_secrets: masked_text != text,
            is_generated: is_generated_file(&file.path, text),
            role: FileRole::from_path(&file.path),
            lengths: self.writer.add_file(&file.path, content.bytes, &masked_text, facts),
            segment_slot: PartSlot { part: 0, slot: self.rows.len() as u32 },
            link_slot: UNRESOLVED,
        });
        self.text_bytes += text.len();
    }
}

impl IndexUpdater<'_> {
    /// Publishes the generation that results from applying `plan` to `previous`, or to an empty
    /// index if `previous` is `None`.
    pub fn apply_plan(
        &self,
        previous: Option<Snapshot>,
        mut plan: UpdatePlan,
    ) -> Result<(Snapshot, UpdateStats)> {
        if let Some(previous) = &previous {
            schedule_segment_compaction(previous, &mut plan);
        }
        let old_segments = previous.as_ref().map_or(&[][..], |snapshot| &snapshot.parts.segments);
        let (mut manifest, new_segments) = self.parse_pending_files(plan, old_segments.len())?;

        let segments = old_segments.iter().chain(&new_segments).map(|(segment, _)| segment);
        let generation = PendingGeneration::new(&manifest.files, segments.collect());
        let new_tables = self.resolve_outdated_files(&generation, previous.as_ref())?;
        let stats = UpdateStats {
            parsed_count: manifest.files.iter().filter(|row| row.link_slot == UNRESOLVED).count(),
            resolved_count: new_tables.iter().map(|table| table.files.len()).sum(),
        };

        let mut parts = SnapshotParts::default();
        if let Some(previous) = previous {
            if previous.manifest.settings_hash == self.settings_hash {
                let IndexManifest { files, other_entries, .. } = &manifest;
                manifest.journal =
                    journal::extend_journal(&previous.manifest, files, other_entries);
            }
            parts = previous.parts;
        }
        compaction::add_batch(&mut parts.segments, new_segments);
        add_link_tables(&mut parts, &mut manifest.files, new_tables);
        Ok((self.publish_manifest(manifest, parts)?, stats))
    }

    /// Parses the pending files of `plan`. Returns a manifest with all rows and entries but no
    /// parts, and the new segments, whose part indices start at `first_part`.
    fn parse_pending_files(
        &self,
        plan: UpdatePlan,
        first_part: usize,
    ) -> Result<(IndexManifest, Vec<(Segment, PartRef)>)> {
        let UpdatePlan { unchanged_files: mut files, mut pending_files, mut other_entries } = plan;
        let _span = tracing::info_span!("parse", file_count = pending_files.len()).entered();

        // The largest files are parsed first to balance the load across threads.
        pending_files.sort_unstable_by_key(|file| Reverse(file.size));
        let mut segments = Vec::new();
        for output in process_items_in_parallel(&pending_files, |queue| self.parse_files(queue))? {
            files.extend(output.unchanged_files);
            other_entries.extend(output.skipped_entries);
            for mut segment in output.segments {
                for row in &mut segment.rows {
                    row.segment_slot.part = (first_part + segments.len()) as u32;
                }
                files.append(&mut segment.rows);
                segments.push(segment.part);
            }
        }
        files.sort_by(|left, right| left.path.cmp(&right.path));
        other_entries.sort_by(|left, right| left.path.cmp(&right.path));

        let settings_hash = self.settings_hash;
        let manifest = IndexManifest { settings_hash, files, other_entries, ..Default::default() };
        Ok((manifest, segments))
    }

    /// Parses files from `queue` into segments until the queue is empty. Runs on each thread.
    fn parse_files(&self, queue: &WorkQueue<PendingFile>) -> Result<ParseOutput> {
        let mut output = ParseOutput::default();
        let mut extractor = FactExtractor::default();
        let mut buffer = SegmentBuffer::default();
        while let Some((index, file)) = queue.take_next_item() {
            (self.progress)(index + 1, queue.item_count());
            let bytes = fs::read(self.workspace.root.join(&file.path));
            let content = match decode_read_result(&file.path, &bytes) {
                Ok(content) => content,
                Err(reason) => {
                    output.skipped_entries.push(WalkEntry {
                        path: file.path.clone(),
                        fingerprint: Some(file.fingerprint),
                        kind: WalkEntryKind::Skipped(reason),
                    });
                    continue;
                }
            };

            if let Some(row) = &file.previous_row
                && row.content_hash == content.hash
            {
                output
                    .unchanged_files
                    .push(FileRow { fingerprint: file.fingerprint, ..row.clone() });
                continue;
            }
            buffer.add_file(&mut extractor, file, &content);
            if buffer.text_bytes >= queue.compute_per_thread_limit(MAX_BUFFERED_TEXT_BYTES) {
                output.segments.push(self.write_segment(std::mem::take(&mut buffer))?);
            }
        }
        if !buffer.rows.is_empty() {
            output.segments.push(self.write_segment(buffer)?);
        }
        Ok(output)
    }

    fn write_segment(&self, buffer: SegmentBuffer) -> Result<WrittenSegment> {
        let data = buffer.writer.into_segment_data().map_err(Error::io(&self.cache.path))?;
        let (archive, reference) = self.cache.write_part(MANIFEST_HEAD, data)?;
        Ok(WrittenSegment { part: (archive.into(), reference), rows: buffer.rows })
    }

    /// Resolves the files of `generation` whose edges cannot be reused from `previous`.
    fn resolve_outdated_files(
        &self,
        generation: &PendingGeneration,
        previous: Option<&Snapshot>,
    ) -> Result<Vec<WrittenLinkTable>> {
        let _span = tracing::info_span!("resolve").entered();
        let files = generation.find_files_to_resolve(previous);
        tracing::debug!(file_count = files.len(), "resolving files");
        let tables =
            process_items_in_parallel(&files, |queue| self.resolve_files(generation, queue))?;
        Ok(tables.into_iter().flatten().collect())
    }

    /// Resolves files from `queue` into link tables until the queue is empty. Runs on each thread.
    fn resolve_files(
        &self,
        generation: &PendingGeneration,
        queue: &WorkQueue<FileId>,
    ) -> Result<Vec<WrittenLinkTable>> {
        let item_limit = queue.compute_per_thread_limit(MAX_BUFFERED_LINK_ITEMS);
        let mut tables = Vec::new();
        loop {
            // A new resolver for each table also bounds the size of the resolver's caches.
            let mut resolver = Resolver::new(generation);
            let mut resolved_files = Vec::new();
            let mut files = Vec::new();
            let mut item_count = 0;
            while item_count < item_limit
                && let Some((_, &file)) = queue.take_next_item()
            {
                let resolved = resolver.resolve_file(file);
                item_count += resolved.edges.len() + resolved.lookups.len();
                resolved_files.push(resolved);
                files.push(file);
            }
            if files.is_empty() {
                return Ok(tables);
            }

            if item_count >= item_limit {
                generation.release_pages();
            }
            let table = LinkTable::new(generation, &resolved_files);
            let part = self.cache.write_part(MANIFEST_HEAD, table)?;
            tables.push(WrittenLinkTable { part, files });
        }
    }

    /// Removes the `parts` that no row of `manifest` references, records the remaining parts in
    /// `manifest`, and publishes `manifest` as the current generation.
    fn publish_manifest(
        &self,
        mut manifest: IndexManifest,
        mut parts: SnapshotParts,
    ) -> Result<Snapshot> {
        let _span = tracing::info_span!("publish").entered();
        let segment_slots = manifest.files.iter_mut().map(|row| &mut row.segment_slot);
        compaction::remove_unused_parts(&mut parts.segments, segment_slots.collect());
        let link_slots = manifest.files.iter_mut().map(|row| &mut row.link_slot);
        compaction::remove_unused_parts(&mut parts.link_tables, link_slots.collect());

        manifest.segments = parts.segments.iter().map(|&(_, reference)| reference).collect();
        manifest.link_tables = parts.link_tables.iter().map(|&(_, reference)| reference).collect();
        let live_parts: Vec<PartRef> = parts.iter_references().collect();
        let archive = self.cache.write_head(MANIFEST_HEAD, &manifest, &live_parts)?;
        Ok(Snapshot::new(self.workspace, archive, parts))
    }
}

/// Returns, for each segment of `previous`, whether the segment must be compacted when `plan` is
/// applied.
pub fn select_segments_to_compact(previous: &Snapshot, plan: &UpdatePlan) -> Vec<bool> {
    let pending_rows = plan.pending_files.iter().filter_map(|file| file.previous_row.as_ref());
    let live_rows = plan.unchanged_files.iter().chain(pending_rows);
    compaction::select_parts_to_compact(
        &previous.parts.list_segment_sizes(),
        live_rows.map(|row| (row.segment_slot, row.lengths.body)),
    )
}

/// Moves each unchanged file of `plan` to the pending files if the file's segment in `previous` is
/// selected for compaction.
fn schedule_segment_compaction(previous: &Snapshot, plan: &mut UpdatePlan) {
    let is_compacted = select_segments_to_compact(previous, plan);
    let pending_count = plan.pending_files.len();
    for row in
        plan.unchanged_files.extract_if(.., |row| is_compacted[row.segment_slot.part as usize])
    {
        plan.pending_files.push(PendingFile {
            path: row.path,
            fingerprint: row.fingerprint,
            size: row.lengths.body.into(),
            previous_row: None,
        });
    }
    let file_count = plan.pending_files.len() - pending_count;
    if file_count > 0 {
        tracing::debug!(file_count, "parsing unchanged files again to compact their segments");
    }
}

/// Appends `new_tables` to `parts` as one batch, and updates the link slots of their files in `rows`.
fn add_link_tables(
    parts: &mut SnapshotParts,
    rows: &mut [FileRow],
    new_tables: Vec<WrittenLinkTable>,
) {
    let first_part = parts.link_tables.len() as u32;
    for (part, table) in (first_part..).zip(&new_tables) {
        for (slot, file) in (0..).zip(&table.files) {
            rows[file.0 as usize].link_slot = PartSlot { part, slot };
        }
    }
    let new_parts = new_tables.into_iter().map(|table| table.part).collect();
    compaction::add_batch(&mut parts.link_tables, new_parts);
}

/// Decodes `bytes`, the result of reading the file `path`. Returns a `SkipReason` if the file
/// cannot be indexed.
fn decode_read_result<'a>(
    path: &str,
    bytes: &'a std::io::Result<Vec<u8>>,
) -> Result<FileContent<'a>, SkipReason> {
    match bytes {
        Ok(bytes) => {
            let text = decode_indexable_text(path, bytes)?;
            Ok(FileContent { bytes, hash: xxh3_64(bytes), text })
        }
        Err(error) => {
            tracing::debug!(%error, path, "skipping an unreadable file");
            Err(SkipReason::Unreadable)
        }
    }
}
