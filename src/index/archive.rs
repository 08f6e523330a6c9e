//! Zero-copy access to rkyv archives in memory-mapped files, guarded by a checksum.

use std::marker::PhantomData;
use std::ops::Deref;

use rkyv::api::high::{HighSerializer, HighValidator};
use rkyv::api::low::LowDeserializer;
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::Failure;
use rkyv::ser::allocator::ArenaHandle;
use rkyv::util::AlignedVec;
use tantivy::directory::OwnedBytes;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A hash of the indexer's source code. The hash seeds every checksum, so files written by another
/// version fail validation.
const INDEX_VERSION: u64 = include!(concat!(env!("OUT_DIR"), "/index_version.rs"));

/// A type that can be written to the cache and accessed in place without deserialization.
pub trait Storable:
    for<'a> rkyv::Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, Failure>>
    + rkyv::Archive<Archived: for<'a> CheckBytes<HighValidator<'a, Failure>>>
{
}

/// A memory-mapped file that contains a valid archive of `T`.
pub struct MappedArchive<T> {
    bytes: OwnedBytes,
    /// The result of [`compute_checksum`] for `bytes`.
    pub checksum: u64,
    value: PhantomData<fn() -> T>,
}

impl<T: Storable> MappedArchive<T> {
    /// Wraps `bytes` without validating them.
    ///
    /// # Safety
    ///
    /// `bytes` must be a valid archive of `T`.
    pub unsafe fn new_unchecked(bytes: OwnedBytes, checksum: u64) -> Self {
        Self { bytes, checksum, value: PhantomData }
    }

    /// Validates and wraps `bytes`. Returns `None` if `bytes` does not match `checksum` or is not
    /// an archive of `T`.
    pub fn new_validated(bytes: OwnedBytes, checksum: u64) -> Option<Self> {
        let is_valid = compute_checksum(&bytes) == checksum
            && rkyv::access::<T::Archived, Failure>(&bytes).is_ok();
        is_valid.then(|| Self { bytes, checksum, value: PhantomData })
    }

    /// Removes the mapped pages from the resident set. The kernel reloads each page on access.
    pub fn release_pages(&self) {
        #[cfg(unix)]
        // SAFETY: `bytes` starts a read-only file mapping, whose content `MADV_DONTNEED` preserves.
        unsafe {
            libc::madvise(
                self.bytes.as_ptr().cast_mut().cast(),
                self.bytes.len(),
                libc::MADV_DONTNEED,
            );
        }
    }

    /// Returns a reference-counted handle to `slice`, which must be inside this archive.
    pub fn share_slice(&self, slice: &[u8]) -> OwnedBytes {
        let start = slice.first().and_then(|first| self.bytes.element_offset(first)).unwrap_or(0);
        self.bytes.slice(start..start + slice.len())
    }
}

impl<T: Storable> Deref for MappedArchive<T> {
    type Target = T::Archived;

    fn deref(&self) -> &T::Archived {
        // SAFETY: both constructors guarantee that `bytes` is a valid archive of `T`.
        unsafe { rkyv::access_unchecked::<T::Archived>(&self.bytes) }
    }
}

/// Returns the checksum of `bytes` for this version of the indexer.
pub fn compute_checksum(bytes: &[u8]) -> u64 {
    xxh3_64_with_seed(bytes, INDEX_VERSION)
}

/// Returns an owned copy of `archived`.
pub fn deserialize_archived_value<T>(archived: &T::Archived) -> T
where
    T: rkyv::Archive<Archived: rkyv::Deserialize<T, LowDeserializer<Failure>>>,
{
    rkyv::api::low::deserialize(archived).expect("plain data always deserializes")
}
