//! The manifest, which lists the files of one index generation and the parts that store them.

use std::ops::Range;

use super::archive::Storable;
use super::cache::PartRef;
use super::journal::JournalEntry;
use super::role::FileRole;
use super::segment::FileLengths;
use crate::workspace::fingerprint::StatFingerprint;
use crate::workspace::walk::WalkEntry;

/// The file name of the manifest in the cache.
pub const MANIFEST_HEAD: &str = "manifest";

/// The root record of a generation. The manifest's checksum identifies the generation.
#[derive(Default, rkyv::Archive, rkyv::Serialize)]
pub struct IndexManifest {
    /// A hash of the working tree's location and the walk settings.
    pub settings_hash: u64,
    /// The indexed files, sorted by path. The index of a row is the file's id.
    pub files: Vec<FileRow>,
    /// The directories, skipped paths, ignore files and git inputs, sorted by path.
    pub other_entries: Vec<WalkEntry>,
    pub segments: Vec<PartRef>,
    pub link_tables: Vec<PartRef>,
    /// The paths that changed in the latest generations, oldest first.
    pub journal: Vec<JournalEntry>,
}

impl Storable for IndexManifest {}

/// The manifest's record of one indexed file.
#[derive(Clone, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct FileRow {
    pub path: String,
    pub fingerprint: StatFingerprint,
    /// The hash of the raw content.
    pub content_hash: u64,
    /// The hash of the decoded text, before masking.
    pub text_hash: u64,
    /// Whether masking changed the text. The facts describe the masked text.
    pub has_secrets: bool,
    /// Whether a tool generated the file.
    pub is_generated: bool,
    pub role: FileRole,
    pub lengths: FileLengths,
    /// The location of the file's facts and postings among the segments.
    pub segment_slot: PartSlot,
    /// The location of the file's edges among the link tables.
    pub link_slot: PartSlot,
}

/// The location of a file's data in a list of parts. A slot that no row refers to is *dead*.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize,
)]
pub struct PartSlot {
    /// The index of the part in the manifest's list.
    pub part: u32,
    /// The index of the file in the part.
    pub slot: u32,
}

/// Returns the index range of the `rows` whose path starts with `prefix`. `rows` is sorted by path.
pub fn find_prefix_range<T>(
    rows: &[T],
    prefix: &str,
    get_path: impl Fn(&T) -> &str,
) -> Range<usize> {
    let start = rows.partition_point(|row| get_path(row) < prefix);
    let row_count = rows[start..].partition_point(|row| get_path(row).starts_with(prefix));
    start..start + row_count
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATHS: [&str; 5] = ["a.py", "src.py", "src/a.py", "src/b/c.py", "src2/a.py"];

    fn find_paths(prefix: &str) -> Vec<&'static str> {
        PATHS[find_prefix_range(&PATHS, prefix, |path| path)].to_vec()
    }

    #[test]
    fn directory_prefix_excludes_siblings_with_the_same_stem() {
        assert_eq!(find_paths("src/"), ["src/a.py", "src/b/c.py"]);
    }

    #[test]
    fn empty_prefix_matches_every_row() {
        assert_eq!(find_paths(""), PATHS);
    }

    #[test]
    fn unknown_prefix_matches_no_row() {
        assert!(find_paths("lib/").is_empty());
        assert!(find_paths("z").is_empty());
    }
}
