//! Detects changes to a path from its metadata, without reading its content.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use xxhash_rust::xxh3::xxh3_64;

/// An upper bound of the timestamp granularity of a file system with sub-second timestamps.
const FINE_CLOCK_TICK: Duration = Duration::from_millis(20);
/// An upper bound of the timestamp granularity of a file system with whole-second timestamps, such
/// as FAT.
const COARSE_CLOCK_TICK: Duration = Duration::from_secs(2);

/// A hash of a path's size, inode, mtime and ctime. A tool can restore an mtime, but not a ctime.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    serde::Serialize,
    serde::Deserialize,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
#[rkyv(compare(PartialEq))]
pub struct StatFingerprint(u64);

impl StatFingerprint {
    /// The fingerprint of a path that does not exist.
    pub const MISSING: Self = Self(0);
    /// A value that differs from the fingerprint of every path, so the path is checked again.
    pub const RACY: Self = Self(1);

    /// Combines `fingerprints` into one fingerprint that changes when any input changes. The result
    /// is racy if any input is racy.
    pub fn from_fingerprints(fingerprints: impl Iterator<Item = Self>) -> Self {
        let mut bytes = Vec::new();
        for fingerprint in fingerprints {
            if fingerprint == Self::RACY {
                return Self::RACY;
            }
            bytes.extend(fingerprint.0.to_le_bytes());
        }
        Self(xxh3_64(&bytes))
    }
}

/// The result of one `lstat` call.
#[derive(Clone, Copy)]
pub struct FileStat {
    pub fingerprint: StatFingerprint,
    /// The size in bytes.
    pub size: u64,
    /// The ctime, relative to the Unix epoch.
    change_time: Duration,
}

impl FileStat {
    const MISSING: Self =
        Self { fingerprint: StatFingerprint::MISSING, size: 0, change_time: Duration::ZERO };

    fn new(size: u64, file_id: u64, modification_time: Duration, change_time: Duration) -> Self {
        let fields =
            [size, file_id, modification_time.as_nanos() as u64, change_time.as_nanos() as u64];
        let hash = xxh3_64(fields.map(u64::to_le_bytes).as_flattened());
        Self { fingerprint: StatFingerprint(hash), size, change_time }
    }

    /// Returns the fingerprint to record for content that is read after `start_time`.
    ///
    /// Returns [`StatFingerprint::RACY`] if the path changed within one clock tick of `start_time`,
    /// because a second change in the same tick could leave the fingerprint unchanged.
    pub fn get_stable_fingerprint(self, start_time: SystemTime) -> StatFingerprint {
        let has_whole_seconds = self.change_time.subsec_nanos() == 0;
        let tick = if has_whole_seconds { COARSE_CLOCK_TICK } else { FINE_CLOCK_TICK };
        if UNIX_EPOCH + self.change_time + tick < start_time {
            self.fingerprint
        } else {
            StatFingerprint::RACY
        }
    }
}

/// An open directory. Resolving a path relative to the handle is faster than resolving an absolute
/// path.
pub struct DirectoryHandle(#[cfg(unix)] std::os::fd::OwnedFd, #[cfg(not(unix))] std::path::PathBuf);

#[cfg(unix)]
impl DirectoryHandle {
    /// Opens the directory `path`.
    pub fn open(path: &Path) -> io::Result<Self> {
        use rustix::fs::{Mode, OFlags};
        Ok(Self(rustix::fs::open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?))
    }

    /// Opens the file at the relative `path` for reading. Fails if the file is a symbolic link.
    pub fn open_file(&self, path: &str) -> io::Result<File> {
        use rustix::fs::{Mode, OFlags, openat};
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        Ok(openat(&self.0, path, flags, Mode::empty())?.into())
    }

    /// Reads the metadata of `path` without following a symbolic link. `path` is absolute, relative
    /// to the directory, or empty for the directory itself.
    pub fn stat_path(&self, path: &str) -> FileStat {
        use rustix::fs::{AtFlags, statat};
        let path = if path.is_empty() { "." } else { path };
        let Ok(stat) = statat(&self.0, path, AtFlags::SYMLINK_NOFOLLOW) else {
            return FileStat::MISSING;
        };
        let mtime = Duration::new(stat.st_mtime as u32 as u64, stat.st_mtime_nsec as u32);
        let ctime = Duration::new(stat.st_ctime as u32 as u64, stat.st_ctime_nsec as u32);
        FileStat::new(stat.st_size as u64, stat.st_ino, mtime, ctime)
    }
}

#[cfg(not(unix))]
impl DirectoryHandle {
    /// Opens the directory `path`.
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(path.to_owned()))
    }

    /// Opens the file at the relative `path` for reading.
    pub fn open_file(&self, path: &str) -> io::Result<File> {
        File::open(self.0.join(path))
    }

    /// Reads the metadata of `path` without following a symbolic link. `path` is absolute, relative
    /// to the directory, or empty for the directory itself.
    pub fn stat_path(&self, path: &str) -> FileStat {
        let Ok(metadata) = std::fs::symlink_metadata(self.0.join(path)) else {
            return FileStat::MISSING;
        };
        // The creation time and the mtime substitute for the inode and the ctime.
        let file_id = to_epoch_duration(metadata.created()).as_nanos() as u64;
        let mtime = to_epoch_duration(metadata.modified());
        FileStat::new(metadata.len(), file_id, mtime, mtime)
    }
}

/// Converts `time` to a duration since the Unix epoch, which is zero if `time` is unavailable.
#[cfg(not(unix))]
fn to_epoch_duration(time: io::Result<SystemTime>) -> Duration {
    time.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default()
}
