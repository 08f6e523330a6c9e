//! Installs and removes presets in a repository. Preset files are never executed.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::document::{PresetDocument, is_markdown_path};
use super::{
    MAX_FILE_BYTES, MAX_FILE_COUNT, PRESETS_DIR, RULES_DIR, SKILLS_DIR, WORKFLOWS_DIR,
    list_entry_names,
};
use crate::error::{Error, ErrorKind, Result};
use crate::workspace::confined_fs::{self, format_path, resolve_confined_path};
use crate::workspace::credentials::is_credential_file;

/// The directory from which most agents load skills.
const SHARED_AGENT_DIR: &str = ".agents";
/// The directory from which Claude Code loads skills. Skills are copied there only if the directory
/// exists.
const CLAUDE_DIR: &str = ".claude";

/// File contents, keyed by their path relative to the preset's directory.
type PresetFiles = BTreeMap<String, Vec<u8>>;

/// The validated file changes that install, update or remove one preset.
pub struct PresetPlan<'a> {
    root: &'a Path,
    pub name: String,
    /// The new content of each file; `None` removes the file.
    changes: BTreeMap<PathBuf, Option<Vec<u8>>>,
}

impl<'a> PresetPlan<'a> {
    /// Plans to install the preset in `source_dir` as `name`, which defaults to the last component
    /// of `source_dir`.
    pub fn for_install(root: &'a Path, source_dir: &Path, name: Option<String>) -> Result<Self> {
        let source_dir = resolve_source_dir(root, source_dir)?;
        let files = read_preset_files(&source_dir)?;
        if files.is_empty() {
            let message =
                format!("{} contains no rules, workflows or skills", source_dir.display());
            let hint = "a preset has rules/NAME.md, workflows/NAME.md or skills/NAME/SKILL.md";
            return Err(Error::new(ErrorKind::NotFound, message, hint));
        }
        for (path, bytes) in &files {
            if path.starts_with(RULES_DIR) && is_markdown_path(path) {
                PresetDocument::parse(path, bytes)?;
            }
        }

        let directory_name = source_dir.file_name().unwrap_or_default().to_string_lossy();
        Self::new(root, name.unwrap_or_else(|| directory_name.into_owned()), &files)
    }

    /// Plans to remove the preset `name` and the unedited copies of its skills.
    pub fn for_removal(root: &'a Path, name: String) -> Result<Self> {
        if !list_entry_names(root, PRESETS_DIR).contains(&name) {
            let message = format!("preset `{name}` is not installed");
            return Err(Error::new(ErrorKind::NotFound, message, "see `taskpack preset list`"));
        }
        Self::new(root, name, &PresetFiles::new())
    }

    /// Plans to replace the files of the preset `name` with `new_files`. Returns
    /// `ErrorKind::Conflict` if the plan would overwrite a file that the preset did not write.
    fn new(root: &'a Path, name: String, new_files: &PresetFiles) -> Result<Self> {
        validate_preset_name(&name)?;
        let preset_dir = format!("{PRESETS_DIR}/{name}");
        let old_files =
            read_preset_files(&confined_fs::resolve_path_without_symlinks(root, &preset_dir)?)?;

        let mut changes = BTreeMap::new();
        for (path, bytes) in &old_files {
            for destination in list_destinations(root, &preset_dir, path)? {
                if confined_fs::read_file(&destination, MAX_FILE_BYTES)?.as_ref() == Some(bytes) {
                    changes.insert(destination, None);
                }
            }
        }
        for (path, bytes) in new_files {
            for destination in list_destinations(root, &preset_dir, path)? {
                let existing = confined_fs::read_file(&destination, MAX_FILE_BYTES)?;
                if existing.as_ref() == Some(bytes) {
                    changes.remove(&destination);
                } else if existing.is_none() || changes.contains_key(&destination) {
                    changes.insert(destination, Some(bytes.clone()));
                } else {
                    let path = format_path(root, &destination);
                    let message = format!("{path} exists and does not belong to preset `{name}`");
                    return Err(Error::new(ErrorKind::Conflict, message, "rename or remove it"));
                }
            }
        }
        Ok(Self { root, name, changes })
    }

    /// Writes and removes the planned files.
    pub fn apply_changes(&self) -> Result<()> {
        for (path, content) in &self.changes {
            match content {
                Some(bytes) => confined_fs::write_file(path, bytes, false)?,
                None => {
                    let parent_dir_count = format_path(self.root, path).matches('/').count();
                    confined_fs::remove_file(path, parent_dir_count)?;
                }
            }
        }
        Ok(())
    }

    pub fn list_written_paths(&self) -> Vec<String> {
        let written = self.changes.iter().filter(|(_, content)| content.is_some());
        written.map(|(path, _)| format_path(self.root, path)).collect()
    }

    pub fn list_removed_paths(&self) -> Vec<String> {
        let removed = self.changes.iter().filter(|(_, content)| content.is_none());
        removed.map(|(path, _)| format_path(self.root, path)).collect()
    }
}

/// Canonicalizes `source_dir`. Returns an error if a path inside `root` resolves to a directory
/// outside `root`.
fn resolve_source_dir(root: &Path, source_dir: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(source_dir).map_err(Error::io(source_dir))?;
    let canonical = fs::canonicalize(&absolute).map_err(Error::io(source_dir))?;

    // `absolute` may contain a non-canonical form of `root`: a symlink, or a Windows path without
    // `\\?\`.
    let is_root = |ancestor: &&Path| fs::canonicalize(ancestor).is_ok_and(|path| path == root);
    if let Some(root_prefix) = absolute.ancestors().filter(is_root).last()
        && let Ok(relative) = absolute.strip_prefix(root_prefix)
        && !relative.iter().any(|component| component == "..")
    {
        resolve_confined_path(root, relative)?;
    }
    Ok(canonical)
}

fn validate_preset_name(name: &str) -> Result<()> {
    let is_allowed = |character: char| character.is_alphanumeric() || "-_. ".contains(character);
    if name.starts_with(char::is_alphanumeric) && name.chars().all(is_allowed) {
        return Ok(());
    }
    let hint = "pass a --name of letters, digits, `-` and `_`";
    Err(Error::new(ErrorKind::Usage, format!("invalid preset name `{name}`"), hint))
}

/// Lists the locations to which the preset file `path` is copied.
fn list_destinations(root: &Path, preset_dir: &str, path: &str) -> Result<Vec<PathBuf>> {
    let mut directories = Vec::new();
    if path.split_once('/').is_some_and(|(section, _)| section == SKILLS_DIR) {
        directories.push(SHARED_AGENT_DIR);
        if root.join(CLAUDE_DIR).is_dir() {
            directories.push(CLAUDE_DIR);
        }
    }
    directories.push(preset_dir);
    directories.iter().map(|dir| resolve_confined_path(root, format!("{dir}/{path}"))).collect()
}

/// Reads the preset in `directory`. Skips hidden and credential files, and rejects symbolic links.
fn read_preset_files(directory: &Path) -> Result<PresetFiles> {
    let mut pending = Vec::new();
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if [RULES_DIR, WORKFLOWS_DIR, SKILLS_DIR].contains(&name.as_str()) {
            pending.push((entry.path(), name));
        }
    }

    let mut files = PresetFiles::new();
    while let Some((path, relative_path)) = pending.pop() {
        let metadata = path.symlink_metadata().map_err(Error::io(&path))?;
        if metadata.is_symlink() {
            let message = format!("{} is a symbolic link", path.display());
            let hint = "a preset may contain only regular files";
            return Err(Error::new(ErrorKind::Config, message, hint));
        }
        if metadata.is_dir() {
            for entry in fs::read_dir(&path).map_err(Error::io(&path))?.flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                if !name.starts_with('.') {
                    pending.push((entry.path(), format!("{relative_path}/{name}")));
                }
            }
        } else if !is_credential_file(&relative_path)
            && let Some(bytes) = confined_fs::read_file(&path, MAX_FILE_BYTES)?
        {
            files.insert(relative_path, bytes);
        }
        if files.len() + pending.len() > MAX_FILE_COUNT {
            let message =
                format!("{} exceeds the limit of {MAX_FILE_COUNT} files", directory.display());
            return Err(Error::new(ErrorKind::Limit, message, "split it into several presets"));
        }
    }
    Ok(files)
}
