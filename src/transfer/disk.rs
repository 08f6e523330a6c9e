//! Locates and reads bundle files without following symbolic links in the working tree.
//!
//! The bundles in a directory are named by their hash and are never modified, so committing the
//! directory on several branches causes no merge conflict.

use std::fs::{self, File};
use std::path::{self, Path, PathBuf};

use super::bundle::BundleReader;
use crate::error::{Error, ErrorKind, Result};
use crate::workspace::Workspace;

const BUNDLE_EXTENSION: &str = "taskpack";

/// Returns the content-addressed file name of `bundle` in a directory or a git tree.
pub fn derive_file_name(bundle: &[u8]) -> String {
    format!("{:.32}.{BUNDLE_EXTENSION}", blake3::hash(bundle).to_hex())
}

/// Returns an error if a component of `path` inside the working tree is a symbolic link. Such a
/// link is untrusted, because anyone may have committed it.
pub fn reject_symlinks_in_tree(workspace: &Workspace, path: &Path) -> Result<()> {
    // Collecting the components removes a trailing slash, with which a final link would be
    // followed.
    let path: PathBuf = path::absolute(path).map_err(Error::io(path))?.components().collect();
    for ancestor in path.ancestors() {
        if let Some(parent) = ancestor.parent()
            && let Ok(canonical_parent) = fs::canonicalize(parent)
            && canonical_parent.starts_with(&workspace.root)
        {
            reject_symlink(ancestor)?;
        }
    }
    Ok(())
}

/// Returns an error if `path`, or one of its ancestors below `base`, is a symbolic link.
pub fn reject_symlinks_below(base: &Path, path: &Path) -> Result<()> {
    path.ancestors().take_while(|&ancestor| ancestor != base).try_for_each(reject_symlink)
}

fn reject_symlink(path: &Path) -> Result<()> {
    if !path.is_symlink() {
        return Ok(());
    }
    let message =
        format!("{} is a symbolic link, which may point outside the project", path.display());
    Err(Error::new(ErrorKind::Data, message, "remove the link, or pass the path of its target"))
}

/// Returns the sorted entries of `directory` that have `extension`, or an empty list if `directory`
/// does not exist. Returns an error if a matching entry is a symbolic link.
pub fn list_files(directory: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    if !directory.exists() {
        return Ok(Vec::new());
    }
    let mut paths = Vec::new();
    for entry in fs::read_dir(directory).map_err(Error::io(directory))? {
        let path = entry.map_err(Error::io(directory))?.path();
        if path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension)) {
            paths.push(path);
        }
    }
    paths.sort();
    for path in &paths {
        reject_symlink(path)?;
    }
    Ok(paths)
}

/// Returns the sorted bundle files in `directory`.
pub fn list_bundles(directory: &Path) -> Result<Vec<PathBuf>> {
    list_files(directory, BUNDLE_EXTENSION)
}

impl BundleReader<'_> {
    /// Adds the events of the bundle file at `path`.
    pub fn read_file(&mut self, path: &Path) -> Result<()> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(Error::io(path))?;
        let size = file.metadata().map_err(Error::io(path))?.len();
        self.check_size(&name, size)?;
        self.read_bundle(&name, file)
    }
}
