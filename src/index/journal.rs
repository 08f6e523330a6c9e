//! The journal, which records the paths that changed in each recent generation. Data derived from
//! the working tree, such as the git status, is updated incrementally for the recorded paths.

use super::archive::{MappedArchive, deserialize_archived_value};
use super::manifest::{FileRow, IndexManifest};
use crate::workspace::fingerprint::StatFingerprint;
use crate::workspace::walk::{ArchivedWalkEntryKind, WalkEntry, WalkEntryKind};

/// The maximum number of journal entries, and the maximum total path count. The paths must fit on a
/// command line.
const MAX_JOURNAL_PATHS: usize = 128;

/// The difference between two consecutive generations.
#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct JournalEntry {
    /// The checksum of the earlier manifest.
    previous_generation: u64,
    /// The paths that were added, removed or modified.
    changed_paths: Vec<String>,
}

/// Returns the journal of the generation that follows `previous` and has `files` and
/// `other_entries`. The journal is empty if git's index or an ignore rule changed, because such a
/// change can affect any path.
pub fn extend_journal(
    previous: &MappedArchive<IndexManifest>,
    files: &[FileRow],
    other_entries: &[WalkEntry],
) -> Vec<JournalEntry> {
    let changed_inputs =
        diff_entries_of_class(previous, other_entries, JournalEntryClass::GitInput);
    if !changed_inputs.is_empty() {
        tracing::debug!(?changed_inputs, "clearing the journal");
        return Vec::new();
    }

    let previous_files = previous.files.iter();
    let mut changed_paths = diff_paths(
        previous_files
            .map(|row| (row.path.as_str(), Some(deserialize_archived_value(&row.fingerprint)))),
        files.iter().map(|row| (row.path.as_str(), Some(row.fingerprint))),
    );
    changed_paths.extend(diff_entries_of_class(
        previous,
        other_entries,
        JournalEntryClass::Skipped,
    ));

    let mut journal: Vec<JournalEntry> = deserialize_archived_value(&previous.journal);
    journal.push(JournalEntry { previous_generation: previous.checksum, changed_paths });
    truncate_journal(&mut journal);
    journal
}

/// Lists the paths that changed between `generation` and `manifest`. Returns `None` if the journal
/// no longer contains `generation`.
pub fn list_changes_since_generation(
    manifest: &MappedArchive<IndexManifest>,
    generation: u64,
) -> Option<Vec<&str>> {
    if generation == manifest.checksum {
        return Some(Vec::new());
    }
    let start =
        manifest.journal.iter().position(|entry| entry.previous_generation == generation)?;
    let paths = manifest.journal[start..].iter().flat_map(|entry| entry.changed_paths.iter());
    Some(paths.map(|path| path.as_str()).collect())
}

/// Removes the oldest entries of `journal` until the entry count and the path count are at most
/// `MAX_JOURNAL_PATHS`.
fn truncate_journal(journal: &mut Vec<JournalEntry>) {
    let mut path_count = 0;
    let last_excess_index = journal.iter().rposition(|entry| {
        path_count += entry.changed_paths.len().max(1);
        path_count > MAX_JOURNAL_PATHS
    });
    if let Some(index) = last_excess_index {
        journal.drain(..=index);
    }
}

/// The classes of walk entry, other than indexed files, that affect the git status.
#[derive(Clone, Copy, PartialEq)]
enum JournalEntryClass {
    /// An ignore file, git's configuration or git's index.
    GitInput,
    Skipped,
}

impl JournalEntryClass {
    fn from_kind(kind: &WalkEntryKind) -> Option<Self> {
        match kind {
            WalkEntryKind::IgnoreFile | WalkEntryKind::GitInputs { .. } => Some(Self::GitInput),
            WalkEntryKind::Skipped(_) => Some(Self::Skipped),
            WalkEntryKind::File { .. } | WalkEntryKind::Directory { .. } => None,
        }
    }

    fn from_archived_kind(kind: &ArchivedWalkEntryKind) -> Option<Self> {
        use ArchivedWalkEntryKind::{Directory, File, GitInputs, IgnoreFile, Skipped};
        match kind {
            IgnoreFile | GitInputs { .. } => Some(Self::GitInput),
            Skipped(_) => Some(Self::Skipped),
            File { .. } | Directory { .. } => None,
        }
    }
}

/// Lists the paths of `class` that differ between `previous` and `entries`.
fn diff_entries_of_class(
    previous: &MappedArchive<IndexManifest>,
    entries: &[WalkEntry],
    class: JournalEntryClass,
) -> Vec<String> {
    let old_entries = previous
        .other_entries
        .iter()
        .filter(|entry| JournalEntryClass::from_archived_kind(&entry.kind) == Some(class))
        .map(|entry| (entry.path.as_str(), deserialize_archived_value(&entry.fingerprint)));
    let new_entries = entries
        .iter()
        .filter(|entry| JournalEntryClass::from_kind(&entry.kind) == Some(class))
        .map(|entry| (entry.path.as_str(), entry.fingerprint));
    diff_paths(old_entries, new_entries)
}

/// Lists the paths that occur in only one of the sorted lists `old_entries` and `new_entries`, or
/// whose fingerprint differs or is racy.
fn diff_paths<'a>(
    old_entries: impl Iterator<Item = (&'a str, Option<StatFingerprint>)>,
    new_entries: impl Iterator<Item = (&'a str, Option<StatFingerprint>)>,
) -> Vec<String> {
    let mut old_entries = old_entries.peekable();
    let mut changed_paths = Vec::new();
    for (path, fingerprint) in new_entries {
        while let Some((removed_path, _)) = old_entries.next_if(|&(old_path, _)| old_path < path) {
            changed_paths.push(removed_path.to_owned());
        }
        let old_entry = old_entries.next_if(|&(old_path, _)| old_path == path);
        let is_unchanged =
            old_entry.is_some_and(|(_, old_fingerprint)| old_fingerprint == fingerprint);
        if !is_unchanged || fingerprint == Some(StatFingerprint::RACY) {
            changed_paths.push(path.to_owned());
        }
    }
    changed_paths.extend(old_entries.map(|(removed_path, _)| removed_path.to_owned()));
    changed_paths
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::cache::IndexCache;
    use crate::index::manifest::MANIFEST_HEAD;
    use crate::workspace::walk::SkipReason;

    const STABLE: Option<StatFingerprint> = Some(StatFingerprint::MISSING);
    const RACY: Option<StatFingerprint> = Some(StatFingerprint::RACY);
    const SKIPPED: WalkEntryKind = WalkEntryKind::Skipped(SkipReason::Binary);

    /// Publishes one generation for each (path, kind) pair in `additions`. Each generation adds the
    /// corresponding entry.
    fn publish_generations(
        cache: &IndexCache,
        additions: &[(&str, WalkEntryKind)],
    ) -> Vec<MappedArchive<IndexManifest>> {
        let empty = cache.write_head(MANIFEST_HEAD, &IndexManifest::default(), &[]).unwrap();
        let mut generations = vec![empty];
        let mut manifest = IndexManifest::default();
        for (path, kind) in additions {
            let entry =
                WalkEntry { path: path.to_string(), fingerprint: STABLE, kind: kind.clone() };
            manifest.other_entries.push(entry);
            let previous = generations.last().unwrap();
            manifest.journal = extend_journal(previous, &[], &manifest.other_entries);
            generations.push(cache.write_head(MANIFEST_HEAD, &manifest, &[]).unwrap());
        }
        generations
    }

    #[test]
    fn changes_accumulate_across_generations() {
        let directory = tempfile::tempdir().unwrap();
        let cache = IndexCache::create(directory.path()).unwrap();
        let generations = publish_generations(&cache, &[("a", SKIPPED), ("b", SKIPPED)]);

        let latest = &generations[2];
        assert_eq!(
            list_changes_since_generation(latest, generations[0].checksum),
            Some(vec!["a", "b"])
        );
        assert_eq!(list_changes_since_generation(latest, generations[1].checksum), Some(vec!["b"]));
        assert_eq!(list_changes_since_generation(latest, latest.checksum), Some(vec![]));
    }

    #[test]
    fn changed_ignore_file_clears_the_journal() {
        let directory = tempfile::tempdir().unwrap();
        let cache = IndexCache::create(directory.path()).unwrap();
        let additions = [("a", SKIPPED), ("b/.gitignore", WalkEntryKind::IgnoreFile)];
        let generations = publish_generations(&cache, &additions);

        assert_eq!(list_changes_since_generation(&generations[2], generations[1].checksum), None);
    }

    #[test]
    fn diff_reports_added_removed_modified_and_racy_paths() {
        let old_entries =
            [("gone", STABLE), ("modified", None), ("racy", RACY), ("same", STABLE), ("z", STABLE)];
        let new_entries =
            [("added", STABLE), ("modified", STABLE), ("racy", RACY), ("same", STABLE)];
        assert_eq!(
            diff_paths(old_entries.into_iter(), new_entries.into_iter()),
            ["added", "gone", "modified", "racy", "z"]
        );
    }

    #[test]
    fn truncation_keeps_the_newest_entries_within_the_limit() {
        let mut journal = Vec::new();
        for (previous_generation, path_count) in [(1, 1), (2, MAX_JOURNAL_PATHS - 1), (3, 0)] {
            let changed_paths = vec![String::new(); path_count];
            journal.push(JournalEntry { previous_generation, changed_paths });
        }

        truncate_journal(&mut journal);

        let generations: Vec<_> = journal.iter().map(|entry| entry.previous_generation).collect();
        assert_eq!(generations, [2, 3]);
    }
}
