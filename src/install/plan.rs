//! Computes and validates all file edits of `init` or `uninstall` before any file is written.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::edit::{ManagedEntry, UndoPatch};
use super::response::{FileAction, FileChange};
use super::scope::{InstallScope, read_config_text};
use crate::error::{Error, ErrorKind, Result};
use crate::workspace::confined_fs;

/// The manifest's record of one edited file.
#[derive(Serialize, Deserialize)]
struct ManifestRecord {
    undo: Option<UndoPatch>,
    /// The number of parent directories that `init` created for the file.
    #[serde(rename = "folders")]
    created_dir_count: usize,
}

/// A pending change to one file.
enum FileEdit {
    Write { text: String, is_new: bool, is_executable: bool },
    Remove { max_parent_dirs: usize },
}

/// The pending edits in one scope. No file is written before [`InstallPlan::apply`].
pub struct InstallPlan<'a> {
    scope: &'a InstallScope,
    /// The records of edited files, keyed by display path.
    manifest: BTreeMap<String, ManifestRecord>,
    edits: Vec<(PathBuf, FileEdit)>,
    /// The display paths of the files that keep a customized entry after a removal.
    pub customized_files: Vec<String>,
}

impl<'a> InstallPlan<'a> {
    /// Creates an empty plan. A missing or corrupt manifest is treated as empty, because entries
    /// can be removed without it.
    pub fn new(scope: &'a InstallScope) -> Result<Self> {
        let manifest = match read_config_text(&scope.resolve_manifest_path()?) {
            Ok(Some(text)) => serde_json::from_str(&text).unwrap_or_default(),
            _ => BTreeMap::new(),
        };
        Ok(Self { scope, manifest, edits: Vec::new(), customized_files: Vec::new() })
    }

    /// Plans to add `entries` to the file `path`.
    pub fn add_entries(&mut self, path: &Path, entries: &[ManagedEntry]) -> Result<()> {
        let display_path = self.scope.format_path(path);
        let old_text = read_config_text(path)?;
        let mut new_text = old_text.clone();
        for entry in entries {
            let edited = entry.add_to_content(new_text.as_deref());
            new_text = Some(edited.map_err(|reason| build_edit_error(&display_path, &reason))?);
        }
        let Some(text) = new_text else { return Ok(()) };
        if old_text.as_ref() == Some(&text) {
            return Ok(());
        }

        let original_text = match &old_text {
            Some(old_text) => self.restore_text(&display_path, old_text, entries)?,
            None => None,
        };
        let created_dir_count = match self.manifest.get(&display_path) {
            Some(record) => record.created_dir_count,
            None => path.ancestors().skip(1).take_while(|directory| !directory.exists()).count(),
        };
        let undo = UndoPatch::new(original_text.as_deref(), &text);
        self.manifest.insert(display_path, ManifestRecord { undo, created_dir_count });

        let is_executable = matches!(entries, [ManagedEntry::ShellBlock(_)]);
        self.push_edit(path, FileEdit::Write { text, is_new: old_text.is_none(), is_executable })
    }

    /// Plans to remove `entries` from the file `path`. An unreadable file is skipped.
    pub fn remove_entries(&mut self, path: &Path, entries: &[ManagedEntry]) -> Result<()> {
        let display_path = self.scope.format_path(path);
        let old_text = match read_config_text(path) {
            Ok(Some(text)) if text.contains("taskpack") => text,
            _ => {
                self.manifest.remove(&display_path);
                return Ok(());
            }
        };
        let new_text = self.restore_text(&display_path, &old_text, entries)?;
        let record = self.manifest.remove(&display_path);

        let Some(text) = new_text else {
            let relative_path = path.strip_prefix(self.scope.get_root());
            let depth = relative_path.map_or(0, |path| path.iter().count().saturating_sub(1));
            let max_parent_dirs =
                record.map_or(depth, |record| record.created_dir_count.min(depth));
            return self.push_edit(path, FileEdit::Remove { max_parent_dirs });
        };
        if entries.iter().any(|entry| entry.is_present_in_content(&text)) {
            self.customized_files.push(display_path);
        }
        if text == old_text {
            return Ok(());
        }
        self.push_edit(path, FileEdit::Write { text, is_new: false, is_executable: false })
    }

    /// Returns the original content if `text` is unchanged since `init`, and otherwise `text`
    /// without `entries`. Returns `None` if the file should be deleted.
    fn restore_text(
        &self,
        display_path: &str,
        text: &str,
        entries: &[ManagedEntry],
    ) -> Result<Option<String>> {
        if let Some(ManifestRecord { undo: Some(patch), .. }) = self.manifest.get(display_path)
            && let Some(original) = patch.restore_original_content(text)
        {
            return Ok(original);
        }
        let mut remaining = text.to_owned();
        for entry in entries {
            match entry.remove_from_content(&remaining) {
                Ok(Some(text)) => remaining = text,
                Ok(None) => return Ok(None),
                Err(reason) => return Err(build_edit_error(display_path, &reason)),
            }
        }
        Ok(Some(remaining))
    }

    fn push_edit(&mut self, path: &Path, edit: FileEdit) -> Result<()> {
        if path.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) {
            return Err(build_edit_error(&self.scope.format_path(path), "the file is read-only"));
        }
        self.edits.push((path.to_owned(), edit));
        Ok(())
    }

    pub fn list_changes(&self) -> Vec<FileChange> {
        let mut changes = Vec::new();
        for (path, edit) in &self.edits {
            let action = match edit {
                FileEdit::Write { is_new: true, .. } => FileAction::Created,
                FileEdit::Write { is_new: false, .. } => FileAction::Updated,
                FileEdit::Remove { .. } => FileAction::Removed,
            };
            changes.push(FileChange { path: self.scope.format_path(path), action });
        }
        changes
    }

    /// Writes the manifest and performs the edits.
    pub fn apply_edits(&self) -> Result<()> {
        // Writing the manifest first is safe: the record of a failed edit does not match the file's
        // content hash.
        let manifest_path = self.scope.resolve_manifest_path()?;
        if !self.manifest.is_empty() && !self.edits.is_empty() {
            let bytes = serde_json::to_vec(&self.manifest).expect("the manifest has string keys");
            confined_fs::write_file(&manifest_path, &bytes, false)?;
        }

        for (path, edit) in &self.edits {
            match edit {
                FileEdit::Write { text, is_executable, .. } => {
                    confined_fs::write_file(path, text.as_bytes(), *is_executable)?;
                }
                FileEdit::Remove { max_parent_dirs } => {
                    confined_fs::remove_file(path, *max_parent_dirs)?;
                }
            }
        }

        if self.manifest.is_empty() && manifest_path.exists() {
            confined_fs::remove_file(&manifest_path, 1)?;
        }
        Ok(())
    }
}

fn build_edit_error(display_path: &str, reason: &str) -> Error {
    let message = format!("cannot edit {display_path}: {reason}");
    Error::new(ErrorKind::Config, message, "correct the file and retry; no file was changed")
}
