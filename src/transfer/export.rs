//! Writes the event log as bundles to a stream, a file or a directory. An existing destination is
//! merged, not overwritten.

use std::io::Write;
use std::path::{self, Path};

use super::bundle::{BundleReader, encode_bundle, split_into_chunks};
use super::counts::TransferCounts;
use super::disk::{derive_file_name, list_bundles, reject_symlinks_in_tree};
use super::encryption::{BundleCipher, EncryptionKeys};
use crate::error::{Error, Result};
use crate::store::{SerializedEvent, Store};
use crate::workspace::Workspace;
use crate::workspace::confined_fs::write_output_file;

/// Disables git's line-ending conversion for bundles, regardless of the repository's attributes.
const GIT_ATTRIBUTES: &str = "*.taskpack binary\n";

/// Exports the store of a workspace. Each export method returns the counts of the sent events.
pub struct BundleExporter<'a> {
    pub workspace: &'a Workspace,
    /// The destination, or the name of a stream in error messages.
    pub path: &'a Path,
    pub keys: &'a EncryptionKeys,
    pub dry_run: bool,
}

impl BundleExporter<'_> {
    /// Exports to a directory if `path` is an existing directory or ends with a separator, and
    /// otherwise to a file.
    pub fn export_to_path(&self) -> Result<TransferCounts> {
        reject_symlinks_in_tree(self.workspace, self.path)?;
        let cipher = self.keys.load_cipher()?;
        if self.path.is_dir() || self.path.to_string_lossy().ends_with(path::is_separator) {
            self.export_to_directory(&cipher)
        } else {
            self.export_to_file(&cipher)
        }
    }

    /// Writes the whole log to `stream` as one bundle.
    pub fn export_to_stream(&self, mut stream: impl Write) -> Result<TransferCounts> {
        let cipher = self.keys.load_cipher()?;
        let events = self.read_events()?;
        if !self.dry_run {
            stream.write_all(&encode_bundle(&events, &cipher)?).map_err(Error::io(self.path))?;
            stream.flush().map_err(Error::io(self.path))?;
        }
        Ok(TransferCounts::from_events(&events))
    }

    /// Adds bundles to the directory at `path`, with the events that its existing bundles lack.
    fn export_to_directory(&self, cipher: &BundleCipher) -> Result<TransferCounts> {
        let mut existing = BundleReader::new(cipher);
        for bundle_path in list_bundles(self.path)? {
            existing.read_file(&bundle_path)?;
        }
        cipher.ensure_no_downgrade(&self.path.to_string_lossy(), existing.is_encrypted)?;

        let mut events = self.read_events()?;
        events.retain(|event| !existing.contains(&event.compute_id()));
        if !self.dry_run {
            for chunk in split_into_chunks(&events) {
                write_to_directory(self.path, &encode_bundle(chunk, cipher)?)?;
            }
        }
        Ok(TransferCounts::from_events(&events))
    }

    /// Replaces the file at `path` with the union of the file's events and the local events.
    fn export_to_file(&self, cipher: &BundleCipher) -> Result<TransferCounts> {
        let mut existing = BundleReader::new(cipher);
        if is_non_empty_file(self.path) {
            let hint = "the file is unchanged; export to another path, or remove the file first";
            existing.read_file(self.path).map_err(|error| error.with_hint(hint))?;
        }
        cipher.ensure_no_downgrade(&self.path.to_string_lossy(), existing.is_encrypted)?;

        let mut events = self.read_events()?;
        let sent = TransferCounts::from_events(&events);
        // The local copy of an event has priority, so a payload that was erased in the local store
        // is also erased in the file.
        for event in &events {
            existing.remove(&event.compute_id());
        }
        events.extend(existing.into_events());
        if !self.dry_run {
            write_output_file(self.path, &encode_bundle(&events, cipher)?)?;
        }
        Ok(sent)
    }

    /// Returns the whole log, or an error if `keys` would expose encrypted state.
    fn read_events(&self) -> Result<Vec<SerializedEvent>> {
        let store = Store::open_or_empty(self.workspace)?;
        self.keys.ensure_plaintext_consent(&store)?;
        Ok(store.list_all_events()?.into_iter().map(|logged| logged.event).collect())
    }
}

/// Writes `bundle` to `directory`, and creates `.gitattributes` in `directory` if the file is
/// missing.
fn write_to_directory(directory: &Path, bundle: &[u8]) -> Result<()> {
    let attributes_path = directory.join(".gitattributes");
    if attributes_path.symlink_metadata().is_err() {
        write_output_file(&attributes_path, GIT_ATTRIBUTES.as_bytes())?;
    }
    write_output_file(&directory.join(derive_file_name(bundle)), bundle)
}

fn is_non_empty_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0)
}
