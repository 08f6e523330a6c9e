//! Reads and writes the files of the index directory.
//!
//! A *head* has a fixed name and is replaced atomically by a rename. A *part* is immutable, is named
//! after its checksum and exists while a head refers to it. No file is synced to disk: checksums
//! detect a torn write, and the index is then rebuilt.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use rkyv::rancor::Failure;
use rkyv::util::AlignedVec;
use tantivy::directory::OwnedBytes;

use super::archive::{MappedArchive, Storable, compute_checksum};
use super::location::GIT_SUBDIRECTORY;
use crate::error::{Error, Result};
use crate::workspace::Workspace;
use crate::workspace::fingerprint::{DirectoryHandle, StatFingerprint};

const PART_SUFFIX: &str = ".part";
const TEMP_SUFFIX: &str = ".tmp";

/// A reference from a head to one of its parts.
#[derive(Clone, Copy, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct PartRef {
    checksum: u64,
    /// The fingerprint of the part file at the last validation. Validation is skipped while the
    /// fingerprint matches.
    fingerprint: StatFingerprint,
    /// The batch number, which is shared by all parts that one update wrote.
    pub batch: u32,
}

impl PartRef {
    pub fn with_batch(self, batch: u32) -> Self {
        Self { batch, ..self }
    }
}

/// An open index directory.
pub struct IndexCache {
    /// The canonical path of the directory.
    pub path: PathBuf,
    directory: DirectoryHandle,
}

impl IndexCache {
    /// Opens the directory `path` for writing, creating the directory if necessary.
    pub fn create(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(path)?;
        // In a sandbox, permission bits do not show whether a write will succeed.
        File::options().append(true).create(true).open(path.join("manifest.lock"))?;
        Self::open(path)
    }

    /// Opens the existing directory `path`.
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { directory: DirectoryHandle::open(path)?, path: fs::canonicalize(path)? })
    }

    /// Acquires the exclusive write lock of `head`, blocking until the lock is available. The lock
    /// is released when the returned file is dropped or the process exits.
    pub fn lock_head(&self, head: &str) -> Result<File> {
        let _span = tracing::info_span!("lock", head).entered();
        let path = self.path.join(format!("{head}.lock"));
        let file = File::options().append(true).create(true).read(true).open(&path);
        let file = file.map_err(Error::io(&path))?;
        file.lock().map_err(Error::io(&path))?;
        Ok(file)
    }

    /// If `head` does not exist, copies the head file and its parts from the index in a read-only
    /// git directory or from the index of the main worktree.
    pub fn copy_head_from_git_dir(&self, workspace: &Workspace, head: &str) {
        let Some(repository) = &workspace.git else { return };
        if self.path.join(head).exists() {
            return;
        }
        let candidates = [&repository.git_dir, &repository.common_dir]
            .map(|git_dir| git_dir.join(GIT_SUBDIRECTORY));
        let Some(source) = candidates.iter().find(|directory| directory.join(head).exists()) else {
            return;
        };

        tracing::debug!(head, ?source, "seeding the index from a copy");
        for file_name in list_head_files(source, head).chain([head.to_owned()]) {
            let result = fs::read(source.join(&file_name))
                .and_then(|bytes| self.write_file_atomically(head, &file_name, &[&bytes]));
            if let Err(error) = result {
                // The incomplete copy fails validation and is rebuilt.
                tracing::debug!(%error, file_name, "cannot copy an index file");
            }
        }
    }

    /// Reads `head`. Returns `None` if the file is missing, corrupt or written by another version.
    pub fn read_head<T: Storable>(&self, head: &str) -> Option<MappedArchive<T>> {
        let bytes = self.map_cache_file(head).and_then(detach_bytes_from_file);
        let bytes = bytes.inspect_err(|error| tracing::debug!(%error, head, "cannot read")).ok()?;
        // The file is the archive followed by its checksum.
        let archive = bytes.split_last_chunk().and_then(|(body, checksum)| {
            MappedArchive::new_validated(bytes.slice(0..body.len()), u64::from_le_bytes(*checksum))
        });
        if archive.is_none() {
            tracing::debug!(head, "the head is corrupt or from another version");
        }
        archive
    }

    /// Returns whether the current file of `head` has `checksum`.
    pub fn has_head_checksum(&self, head: &str, checksum: u64) -> bool {
        self.map_cache_file(head).is_ok_and(|bytes| bytes.ends_with(&checksum.to_le_bytes()))
    }

    /// Replaces `head` with `value`, then deletes every part of `head` that is not in `live_parts`.
    /// The caller must hold the lock of `head`.
    pub fn write_head<T: Storable>(
        &self,
        head: &str,
        value: &T,
        live_parts: &[PartRef],
    ) -> Result<MappedArchive<T>> {
        let bytes = self.serialize_value(value)?;
        let checksum = compute_checksum(&bytes);
        let mapping = self
            .write_file_atomically(head, head, &[&bytes, &checksum.to_le_bytes()])
            .and_then(detach_bytes_from_file)
            .map_err(Error::io(&self.path))?;

        let live_names: Vec<String> =
            live_parts.iter().map(|part| format_part_file_name(head, part.checksum)).collect();
        for file_name in list_head_files(&self.path, head) {
            if !live_names.contains(&file_name) {
                // Windows cannot delete a file that a reader has open, so a later write retries the
                // deletion.
                let _ = fs::remove_file(self.path.join(file_name));
            }
        }
        // SAFETY: the mapping starts with the serialization of `value`.
        Ok(unsafe { MappedArchive::new_unchecked(mapping.slice(0..bytes.len()), checksum) })
    }

    /// Reads the part of `head` that `part` references. Returns the archive and a `PartRef` with
    /// the file's current fingerprint, or `None` if the file is missing or corrupt.
    pub fn read_part<T: Storable>(
        &self,
        head: &str,
        part: PartRef,
    ) -> Option<(MappedArchive<T>, PartRef)> {
        let file_name = format_part_file_name(head, part.checksum);
        let bytes = self.map_cache_file(&file_name);
        let bytes =
            bytes.inspect_err(|error| tracing::debug!(%error, file_name, "cannot read")).ok()?;
        let fingerprint = self.directory.stat_path(&file_name).fingerprint;
        if fingerprint == part.fingerprint {
            // SAFETY: the file is unchanged since the last write or validation.
            return Some((unsafe { MappedArchive::new_unchecked(bytes, part.checksum) }, part));
        }

        let Some(archive) = MappedArchive::new_validated(bytes, part.checksum) else {
            tracing::debug!(file_name, "the part is corrupt");
            return None;
        };
        Some((archive, PartRef { fingerprint, ..part }))
    }

    /// Writes `value` as a new part of `head`, and returns the mapped archive and its `PartRef`.
    pub fn write_part<T: Storable>(
        &self,
        head: &str,
        value: T,
    ) -> Result<(MappedArchive<T>, PartRef)> {
        let bytes = self.serialize_value(&value)?;
        drop(value);
        let checksum = compute_checksum(&bytes);
        let file_name = format_part_file_name(head, checksum);
        let mapping = self
            .write_file_atomically(head, &file_name, &[&bytes])
            .map_err(Error::io(&self.path))?;

        // SAFETY: the mapping contains the serialization of `value`.
        let archive = unsafe { MappedArchive::new_unchecked(mapping, checksum) };
        let fingerprint = self.directory.stat_path(&file_name).fingerprint;
        Ok((archive, PartRef { checksum, fingerprint, batch: 0 }))
    }

    fn serialize_value<T: Storable>(&self, value: &T) -> Result<AlignedVec> {
        rkyv::to_bytes::<Failure>(value).map_err(Error::io(&self.path))
    }

    /// Writes `chunks` to a temporary file for `head`, renames the file to `file_name`, and returns
    /// the memory-mapped content.
    fn write_file_atomically(
        &self,
        head: &str,
        file_name: &str,
        chunks: &[&[u8]],
    ) -> io::Result<OwnedBytes> {
        let mut file =
            tempfile::Builder::new().prefix(head).suffix(TEMP_SUFFIX).tempfile_in(&self.path)?;
        for chunk in chunks {
            file.write_all(chunk)?;
        }
        // Unlike `persist`, `rename` replaces a file that a reader on Windows has open.
        let Err(rename_error) = fs::rename(file.path(), self.path.join(file_name)) else {
            return map_file(file.as_file());
        };
        // Windows cannot replace a mapped file, but an identical part may already exist.
        match self.map_cache_file(file_name) {
            Ok(existing) if *existing == chunks.concat() => Ok(existing),
            _ => Err(rename_error),
        }
    }

    fn map_cache_file(&self, file_name: &str) -> io::Result<OwnedBytes> {
        map_file(&File::open(self.path.join(file_name))?)
    }
}

fn map_file(file: &File) -> io::Result<OwnedBytes> {
    // SAFETY: cache files are replaced or deleted, and never modified in place.
    let mapping = unsafe { Mmap::map(file)? };
    Ok(OwnedBytes::new(mapping))
}

/// Returns `bytes` in a form that allows the underlying file to be replaced. On Windows, the bytes
/// are copied.
fn detach_bytes_from_file(bytes: OwnedBytes) -> io::Result<OwnedBytes> {
    if cfg!(not(windows)) {
        return Ok(bytes);
    }
    let mut copy = memmap2::MmapMut::map_anon(bytes.len())?;
    copy.copy_from_slice(&bytes);
    Ok(OwnedBytes::new(copy.make_read_only()?))
}

fn format_part_file_name(head: &str, checksum: u64) -> String {
    format!("{head}-{checksum:016x}{PART_SUFFIX}")
}

/// Lists the parts and temporary files of `head` in `directory`. No other file is ever deleted.
fn list_head_files(directory: &Path, head: &str) -> impl Iterator<Item = String> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(move |name| {
        name.starts_with(head) && (name.ends_with(PART_SUFFIX) || name.ends_with(TEMP_SUFFIX))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: &str = "sample";

    #[derive(rkyv::Archive, rkyv::Serialize)]
    struct SampleValue(String);

    impl Storable for SampleValue {}

    fn create_cache() -> (tempfile::TempDir, IndexCache) {
        let directory = tempfile::tempdir().unwrap();
        let cache = IndexCache::create(directory.path()).unwrap();
        (directory, cache)
    }

    #[test]
    fn writing_a_head_deletes_only_its_unreferenced_parts() {
        let (_directory, cache) = create_cache();
        let live_part = cache.write_part(HEAD, SampleValue("live".into())).unwrap().1;
        let dead_part = cache.write_part(HEAD, SampleValue("dead".into())).unwrap().1;
        let other_part = cache.write_part("other", SampleValue("other".into())).unwrap().1;

        cache.write_head(HEAD, &SampleValue("head".into()), &[live_part]).unwrap();

        assert_eq!(cache.read_part::<SampleValue>(HEAD, live_part).unwrap().0.0, "live");
        assert!(cache.read_part::<SampleValue>(HEAD, dead_part).is_none());
        assert!(cache.read_part::<SampleValue>("other", other_part).is_some());
    }

    #[test]
    fn head_with_a_flipped_bit_is_rejected() {
        let (_directory, cache) = create_cache();
        cache.write_head(HEAD, &SampleValue("a value in the head".into()), &[]).unwrap();
        assert!(cache.read_head::<SampleValue>(HEAD).is_some());

        let mut bytes = fs::read(cache.path.join(HEAD)).unwrap();
        bytes[0] ^= 1;
        fs::write(cache.path.join(HEAD), bytes).unwrap();

        assert!(cache.read_head::<SampleValue>(HEAD).is_none());
    }

    #[test]
    fn truncated_part_is_rejected() {
        let (_directory, cache) = create_cache();
        let part = cache.write_part(HEAD, SampleValue("a value in a part".into())).unwrap().1;

        fs::write(cache.path.join(format_part_file_name(HEAD, part.checksum)), "a value").unwrap();

        assert!(cache.read_part::<SampleValue>(HEAD, part).is_none());
    }
}
