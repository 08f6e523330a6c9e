//! Locates the store, and moves a store that was created before `git init` into the git directory.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::Store;
use crate::error::{Error, Result};
use crate::workspace::{STATE_DIRECTORY, Workspace};

const FILE_NAME: &str = "state.sqlite";
const IGNORE_FILE_NAME: &str = ".gitignore";
/// Excludes the state directory, including the ignore file, from a repository created later.
const IGNORE_RULES: &str = "/*\n!/presets/\n";

/// A store in the working tree of a git repository.
pub struct WorkingTreeStore {
    pub path: PathBuf,
    /// `true` if the file cannot have come from a git checkout. Any other store is untrusted,
    /// because its local data could select a remote or mark a command as run.
    pub is_untracked: bool,
}

impl Store {
    /// Returns the path of the database that `workspace` writes to.
    pub fn resolve_path(workspace: &Workspace) -> PathBuf {
        match &workspace.git {
            Some(git) => git.common_dir.join("taskpack").join(FILE_NAME),
            None => workspace.root.join(STATE_DIRECTORY).join(FILE_NAME),
        }
    }

    /// Returns the store that was created in `directory` before `git init`. Always returns `None`
    /// outside a git repository.
    pub fn find_in_working_tree(
        workspace: &Workspace,
        directory: &Path,
    ) -> Result<Option<WorkingTreeStore>> {
        let path = directory.join(STATE_DIRECTORY).join(FILE_NAME);
        let (Some(git), Ok(relative)) = (&workspace.git, path.strip_prefix(&workspace.root)) else {
            return Ok(None);
        };
        if !path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
            return Ok(None);
        }
        let relative = relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let is_untracked = git.is_untracked_file(&relative)?;
        Ok(Some(WorkingTreeStore { path, is_untracked }))
    }

    /// Returns the path of the existing store: [`Self::resolve_path`], or else the untracked store
    /// that was created in the root before `git init`.
    pub(super) fn find_existing_path(workspace: &Workspace) -> Result<Option<PathBuf>> {
        let path = Self::resolve_path(workspace);
        if path.symlink_metadata().is_ok() {
            return Ok(Some(path));
        }
        let store = Self::find_in_working_tree(workspace, &workspace.root)?;
        Ok(store.filter(|store| store.is_untracked).map(|store| store.path))
    }

    /// Prepares `directory`, the parent of [`Self::resolve_path`], for a write. Outside a git
    /// repository, adds an ignore file. Inside a git repository, moves any working-tree store into
    /// `directory`.
    pub(super) fn prepare_directory(workspace: &Workspace, directory: &Path) -> Result<()> {
        if workspace.git.is_none() {
            let ignore_path = directory.join(IGNORE_FILE_NAME);
            if ignore_path.symlink_metadata().is_err() {
                fs::write(&ignore_path, IGNORE_RULES).map_err(Error::io(&ignore_path))?;
            }
            return Ok(());
        }
        let destination = Self::resolve_path(workspace);
        if destination.exists() {
            return Ok(());
        }

        let _lock = lock_file(&directory.join("state.lock"))?;
        let source = Self::find_existing_path(workspace)?.filter(|source| *source != destination);
        let Some(source) = source else { return Ok(()) };
        tracing::debug!(source = %source.display(), "moving the store into the git directory");
        // The source is deleted last, so an interrupted move loses nothing.
        let copy = NamedTempFile::new_in(directory).map_err(Error::io(directory))?;
        Self::copy_file(&source, copy.path())?;
        persist_copy(copy, &source, &destination).map_err(Error::io(&destination))?;
        Self::delete_files(&source)
    }

    /// Deletes the working-tree store at `path`, and the parent directory if that directory is then
    /// empty.
    pub fn delete_files(path: &Path) -> Result<()> {
        for extension in ["sqlite", "sqlite-wal", "sqlite-shm", "lock"] {
            let file = path.with_extension(extension);
            if file.exists() {
                fs::remove_file(&file).map_err(Error::io(&file))?;
            }
        }
        let directory = path.parent().unwrap_or(path);
        let entries = fs::read_dir(directory).map_err(Error::io(directory))?;
        if entries.flatten().all(|entry| entry.file_name() == IGNORE_FILE_NAME) {
            fs::remove_dir_all(directory).map_err(Error::io(directory))?;
        }
        Ok(())
    }
}

/// Durably renames `copy` to `destination`, with the permissions of `source`.
fn persist_copy(copy: NamedTempFile, source: &Path, destination: &Path) -> io::Result<()> {
    copy.as_file().set_permissions(source.metadata()?.permissions())?;
    copy.as_file().sync_all()?;
    copy.persist(destination)?;
    #[cfg(unix)]
    if let Some(directory) = destination.parent() {
        File::open(directory)?.sync_all()?;
    }
    Ok(())
}

/// Creates the file `path` and blocks until an exclusive lock is acquired. Dropping the returned
/// file releases the lock.
pub fn lock_file(path: &Path) -> Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path)).map_err(Error::io(path))?;
    let file = File::create(path).map_err(Error::io(path))?;
    file.lock().map_err(Error::io(path))?;
    Ok(file)
}
