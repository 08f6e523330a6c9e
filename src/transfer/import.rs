//! Merges bundles, or the data of another tool, into the store in one transaction.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::bundle::BundleReader;
use super::disk::{list_bundles, reject_symlinks_in_tree};
use super::encryption::BundleCipher;
use super::importers::{ConvertedEvents, ExternalSource};
use super::merge::{EventMerger, MergeOptions};
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::store::MergeResult;

/// Imports one source into the store of a context.
pub struct BundleImporter<'a> {
    pub context: &'a Context,
    /// The source, or the name of a stream in error messages.
    pub path: &'a Path,
    pub identity_files: &'a [PathBuf],
    pub options: MergeOptions,
}

/// The result of an import.
pub struct ImportSummary {
    pub merged: MergeResult,
    /// The number of items of another tool that were skipped, by description.
    pub skipped: BTreeMap<String, usize>,
}

impl BundleImporter<'_> {
    /// Imports `path`, which is a directory of bundles, the data of another tool, or a bundle file.
    pub fn import_path(&self) -> Result<ImportSummary> {
        let path = self.path;
        reject_symlinks_in_tree(&self.context.workspace, path)?;
        if path.is_dir() {
            let bundle_paths = list_bundles(path)?;
            if !bundle_paths.is_empty() {
                return self.import_files(&bundle_paths);
            }
        }
        if let Some(source) = ExternalSource::detect_source(path)? {
            return self.import_external_source(&source);
        }
        if path.is_dir() || !path.exists() {
            let message = format!("there is nothing to import at {}", path.display());
            let hint = "pass the output of `taskpack export`, aictx's .aictx directory, \
                a carryctx export, or the specs/README.md of repo-context-hooks";
            return Err(Error::new(ErrorKind::NotFound, message, hint));
        }
        self.import_files(&[path.to_owned()])
    }

    /// Imports the bundle in `stream`.
    pub fn import_stream(&self, stream: impl Read) -> Result<ImportSummary> {
        let cipher = BundleCipher::new(&[], self.identity_files)?;
        let mut reader = BundleReader::new(&cipher);
        reader.read_bundle(&self.path.display().to_string(), stream)?;
        self.merge_bundles(reader)
    }

    fn import_files(&self, bundle_paths: &[PathBuf]) -> Result<ImportSummary> {
        let cipher = BundleCipher::new(&[], self.identity_files)?;
        let mut reader = BundleReader::new(&cipher);
        for path in bundle_paths {
            reader.read_file(path)?;
        }
        self.merge_bundles(reader)
    }

    fn merge_bundles(&self, reader: BundleReader) -> Result<ImportSummary> {
        let merger = EventMerger::open(self.context, self.options)?;
        let merged = merger.write_transaction(|writer| {
            if reader.is_encrypted {
                writer.record_encryption()?;
            }
            merger.merge_events(writer, reader.into_events())
        })?;
        Ok(ImportSummary { merged, skipped: BTreeMap::new() })
    }

    fn import_external_source(&self, source: &ExternalSource) -> Result<ImportSummary> {
        let context = self.context;
        let merger = EventMerger::open(context, self.options)?;
        merger.write_transaction(|writer| {
            let ConvertedEvents { events, skipped } =
                source.read_events(&context.workspace, writer, context.now)?;
            let merged = merger.merge_events(writer, events.into_iter())?;
            Ok(ImportSummary { merged, skipped })
        })
    }
}
