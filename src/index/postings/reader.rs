//! Reads an inverted index directly from a memory-mapped part.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tantivy::directory::error::{DeleteError, OpenReadError, OpenWriteError};
use tantivy::directory::{FileHandle, OwnedBytes, WatchCallback, WatchHandle, WritePtr};
use tantivy::schema::IndexRecordOption;
use tantivy::{Directory, Index, InvertedIndexReader, SegmentReader};

use super::{ArchivedPostingFiles, IndexField};

/// An open inverted index.
pub struct PostingsReader {
    /// The reader of each field, indexed by [`IndexField`].
    field_readers: Vec<Arc<InvertedIndexReader>>,
}

impl PostingsReader {
    /// Opens the index in `files`. `share_slice` converts the content of a file to a handle that
    /// keeps the memory mapping alive.
    pub fn open(
        files: &ArchivedPostingFiles,
        share_slice: impl Fn(&[u8]) -> OwnedBytes,
    ) -> tantivy::Result<Self> {
        let files =
            files.0.iter().map(|file| (PathBuf::from(file.0.as_str()), share_slice(&file.1)));
        let index = Index::open(MappedDirectory { files: files.collect() })?;
        let segment = SegmentReader::open(&index.searchable_segments()?.remove(0))?;
        let mut field_readers = Vec::with_capacity(IndexField::ALL.len());
        for field in IndexField::ALL {
            field_readers.push(segment.inverted_index(field.to_tantivy_field())?);
        }
        Ok(Self { field_readers })
    }

    /// Calls `visit` with the id of each document that contains `term` in `field`, in ascending
    /// order, and with the term frequency.
    pub fn for_each_document(
        &self,
        field: IndexField,
        term: &str,
        mut visit: impl FnMut(u32, u32),
    ) -> io::Result<()> {
        let reader = &self.field_readers[field as usize];
        let Some(term_info) = reader.terms().get(term)? else { return Ok(()) };
        let mut block =
            reader.read_block_postings_from_terminfo(&term_info, IndexRecordOption::WithFreqs)?;
        while !block.docs().is_empty() {
            for (&document_id, &count) in block.docs().iter().zip(block.freqs()) {
                visit(document_id, count);
            }
            block.advance();
        }
        Ok(())
    }

    /// Calls `visit` with each distinct term of `field`, in byte order.
    pub fn for_each_term(
        &self,
        field: IndexField,
        prefix: &str,
        mut visit: impl FnMut(&str),
    ) -> io::Result<()> {
        let mut terms =
            self.field_readers[field as usize].terms().range().ge(prefix).into_stream()?;
        while terms.advance() && terms.key().starts_with(prefix.as_bytes()) {
            visit(&String::from_utf8_lossy(terms.key()));
        }
        Ok(())
    }
}

/// A read-only tantivy directory whose files are slices of one memory mapping.
#[derive(Clone, Debug)]
struct MappedDirectory {
    files: Arc<[(PathBuf, OwnedBytes)]>,
}

impl Directory for MappedDirectory {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        match self.files.iter().find(|(name, _)| name == path) {
            Some((_, content)) => Ok(Arc::new(content.clone())),
            None => Err(OpenReadError::FileDoesNotExist(path.into())),
        }
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        match self.open_read(path)?.read_bytes() {
            Ok(content) => Ok(content.to_vec()),
            Err(cause) => Err(OpenReadError::wrap_io_error(cause, path.into())),
        }
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        Ok(self.get_file_handle(path).is_ok())
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        let io_error = Arc::new(create_read_only_error());
        Err(DeleteError::IoError { io_error, filepath: path.into() })
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        Err(OpenWriteError::wrap_io_error(create_read_only_error(), path.into()))
    }

    fn atomic_write(&self, _: &Path, _: &[u8]) -> io::Result<()> {
        Err(create_read_only_error())
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }
}

fn create_read_only_error() -> io::Error {
    io::ErrorKind::ReadOnlyFilesystem.into()
}
