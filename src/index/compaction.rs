//! Size-tiered compaction, which bounds the number of parts and the fraction of dead slots.
//!
//! Parts are never merged. The live files of a compacted part are reindexed into a new part.

use std::collections::BTreeMap;

use super::cache::PartRef;
use super::manifest::PartSlot;
use crate::resolve::FileId;

/// The number of batches in one size tier that triggers compaction. This is also the size ratio
/// between adjacent tiers.
const BATCHES_PER_TIER: usize = 6;
/// The term count below which a batch belongs to the lowest tier.
const LOWEST_TIER_TERMS: u64 = 1000;
/// The term count above which a batch is compacted only if most slots of its parts are dead.
const MAX_COMPACTED_BATCH_TERMS: u64 = 400_000;
/// The ratio of slots to live files above which a part is compacted.
const MAX_SLOTS_PER_LIVE_FILE: usize = 3;

/// For each part, the file in each slot, or `None` for a dead slot.
pub type SlotMap = Vec<Vec<Option<FileId>>>;

/// The size properties of a part that determine whether the part is compacted.
pub struct PartSize {
    pub batch: u32,
    /// The number of live and dead slots.
    pub slot_count: usize,
}

/// The live content of a part.
#[derive(Clone, Copy, Default)]
struct PartUsage {
    file_count: usize,
    term_count: u64,
}

/// Returns, for each part in `parts`, whether the part's files must be reindexed. `live_files`
/// yields the slot and the term count of each live file.
///
/// The parts of a batch share one tier, because reindexing their files would again write one part
/// per thread.
pub fn select_parts_to_compact(
    parts: &[PartSize],
    live_files: impl Iterator<Item = (PartSlot, u32)>,
) -> Vec<bool> {
    let mut usages = vec![PartUsage::default(); parts.len()];
    for (slot, term_count) in live_files {
        let usage = &mut usages[slot.part as usize];
        usage.file_count += 1;
        usage.term_count += u64::from(term_count);
    }

    let mut terms_by_batch = BTreeMap::<u32, u64>::new();
    for (part, usage) in parts.iter().zip(&usages) {
        if usage.file_count > 0 {
            *terms_by_batch.entry(part.batch).or_default() += usage.term_count;
        }
    }

    let mut is_selected = Vec::with_capacity(parts.len());
    for (part, usage) in parts.iter().zip(&usages) {
        let is_mostly_dead = usage.file_count * MAX_SLOTS_PER_LIVE_FILE < part.slot_count;
        is_selected.push(is_mostly_dead || is_in_full_tier(part.batch, &terms_by_batch));
    }
    is_selected
}

/// Returns whether `batch` is small enough to compact and its tier has reached its capacity.
fn is_in_full_tier(batch: u32, terms_by_batch: &BTreeMap<u32, u64>) -> bool {
    let Some(&term_count) = terms_by_batch.get(&batch) else { return false };
    let tier = compute_tier(term_count);
    let batch_count = terms_by_batch.values().filter(|&&terms| compute_tier(terms) == tier).count();
    term_count <= MAX_COMPACTED_BATCH_TERMS && batch_count >= BATCHES_PER_TIER
}

/// Returns the size tier of a batch with `term_count` terms. The lowest tier is `None`.
fn compute_tier(term_count: u64) -> Option<u32> {
    (term_count / LOWEST_TIER_TERMS).checked_ilog(BATCHES_PER_TIER as u64)
}

/// Appends `new_parts`, which one update wrote, to `parts` under the next batch number.
pub fn add_batch<T>(parts: &mut Vec<(T, PartRef)>, new_parts: Vec<(T, PartRef)>) {
    let batch = parts.last().map_or(0, |(_, reference)| reference.batch.wrapping_add(1));
    for (part, reference) in new_parts {
        parts.push((part, reference.with_batch(batch)));
    }
}

/// Removes the `parts` that contain none of `live_slots`, and renumbers the slots accordingly.
pub fn remove_unused_parts<T>(parts: &mut Vec<T>, live_slots: Vec<&mut PartSlot>) {
    let mut is_used = vec![false; parts.len()];
    for slot in &live_slots {
        is_used[slot.part as usize] = true;
    }

    let mut new_indices = Vec::with_capacity(parts.len());
    let mut used_count = 0;
    parts.retain(|_| {
        let is_retained = is_used[new_indices.len()];
        new_indices.push(used_count);
        used_count += u32::from(is_retained);
        is_retained
    });

    for slot in live_slots {
        slot.part = new_indices[slot.part as usize];
    }
}

/// Inverts `file_slots`, the slot of each file in id order. `slot_counts` yields each part's size.
pub fn map_slots_to_files(
    slot_counts: impl Iterator<Item = usize>,
    file_slots: impl Iterator<Item = PartSlot>,
) -> SlotMap {
    let mut files: SlotMap = slot_counts.map(|slot_count| vec![None; slot_count]).collect();
    for (file, PartSlot { part, slot }) in (0..).map(FileId).zip(file_slots) {
        files[part as usize][slot as usize] = Some(file);
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs the selection on parts that have one live file each, given as batch and term count.
    fn select_single_file_parts(batches: &[(u32, u32)]) -> Vec<bool> {
        let parts: Vec<_> =
            batches.iter().map(|&(batch, _)| PartSize { batch, slot_count: 1 }).collect();
        let live_files =
            (0..).zip(batches).map(|(part, &(_, terms))| (PartSlot { part, slot: 0 }, terms));
        select_parts_to_compact(&parts, live_files)
    }

    #[test]
    fn part_is_selected_when_more_than_two_thirds_dead() {
        let parts = [PartSize { batch: 0, slot_count: 3 }, PartSize { batch: 1, slot_count: 4 }];
        let live_files = [0, 1].map(|part| (PartSlot { part, slot: 0 }, 10));
        assert_eq!(select_parts_to_compact(&parts, live_files.into_iter()), [false, true]);
    }

    #[test]
    fn sixth_batch_of_a_tier_selects_only_that_tier() {
        let mut batches = vec![(0, 50_000), (1, 10), (2, 10), (3, 10), (4, 10), (5, 10)];
        assert_eq!(select_single_file_parts(&batches), [false; 6]);

        batches.push((6, 10));
        assert_eq!(select_single_file_parts(&batches), [false, true, true, true, true, true, true]);
    }

    #[test]
    fn parts_of_one_batch_count_once() {
        assert_eq!(select_single_file_parts(&[(0, 10); 8]), [false; 8]);
    }

    #[test]
    fn large_batches_are_not_selected_by_tier() {
        let batches: Vec<_> = (0..6).map(|batch| (batch, 500_000)).collect();
        assert_eq!(select_single_file_parts(&batches), [false; 6]);
    }

    #[test]
    fn removing_unused_parts_renumbers_slots() {
        let mut parts = vec!["a", "b", "c", "d"];
        let mut slots = [PartSlot { part: 3, slot: 7 }, PartSlot { part: 1, slot: 2 }];

        remove_unused_parts(&mut parts, slots.iter_mut().collect());

        assert_eq!(parts, ["b", "d"]);
        assert_eq!(slots, [PartSlot { part: 1, slot: 7 }, PartSlot { part: 0, slot: 2 }]);
    }

    #[test]
    fn slot_map_has_no_file_in_dead_slots() {
        let slots = [PartSlot { part: 1, slot: 0 }, PartSlot { part: 0, slot: 1 }];
        let expected = [vec![None, Some(FileId(1))], vec![Some(FileId(0))]];
        assert_eq!(map_slots_to_files([2, 1].into_iter(), slots.into_iter()), expected);
    }
}
