//! Selects the directory in which the index of a workspace is stored.

use std::path::{Path, PathBuf};
use std::{env, io};

use xxhash_rust::xxh3::xxh3_64;

use super::cache::IndexCache;
use crate::error::{Error, Result};
use crate::workspace::Workspace;

/// The index directory, relative to a git directory. The state is stored in the parent directory.
pub const GIT_SUBDIRECTORY: &str = "taskpack/index";

/// Opens or creates the cache of `workspace`. Uses `TASKPACK_CACHE_DIR` if the variable is set.
/// Otherwise uses the first writable directory among the git directory, the user's cache directory
/// and the temporary directory.
pub fn locate_cache(workspace: &Workspace) -> Result<IndexCache> {
    if let Some(directory) = get_configured_directory() {
        return IndexCache::create(&directory).map_err(Error::io(&directory));
    }
    if let Some(repository) = &workspace.git {
        match IndexCache::create(&repository.git_dir.join(GIT_SUBDIRECTORY)) {
            Ok(cache) => return Ok(cache),
            Err(error) => tracing::debug!(%error, "cannot store the index in the git directory"),
        }
    }
    if let Some(directory) = get_user_cache_directory() {
        match create_private_cache(&directory, workspace) {
            Ok(cache) => return Ok(cache),
            Err(error) => tracing::debug!(%error, ?directory, "cannot store the index"),
        }
    }
    let directory = get_temp_directory();
    create_private_cache(&directory, workspace).map_err(Error::io(&directory))
}

/// Opens the existing cache of `workspace` in `TASKPACK_CACHE_DIR` or else in the git directory.
/// Never creates a cache.
pub fn open_existing_cache(workspace: &Workspace) -> Option<IndexCache> {
    let directory = match get_configured_directory() {
        Some(directory) => directory,
        None => workspace.git.as_ref()?.git_dir.join(GIT_SUBDIRECTORY),
    };
    IndexCache::open(&directory).ok()
}

/// Returns the index directory under `TASKPACK_CACHE_DIR`, or `None` if the variable is unset or
/// empty.
fn get_configured_directory() -> Option<PathBuf> {
    let cache_dir = env::var_os("TASKPACK_CACHE_DIR").filter(|path| !path.is_empty())?;
    Some(Path::new(&cache_dir).join("index"))
}

fn get_user_cache_directory() -> Option<PathBuf> {
    let cache_home = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(dirs::cache_dir)?;
    Some(cache_home.join("taskpack"))
}

fn get_temp_directory() -> PathBuf {
    env::temp_dir().join(cfg_select! {
        unix => format!("taskpack-{}", rustix::process::geteuid().as_raw()),
        _ => "taskpack",
    })
}

/// Creates the cache of `workspace` in a subdirectory of `parent` whose name is derived from the
/// workspace root.
fn create_private_cache(parent: &Path, workspace: &Workspace) -> io::Result<IndexCache> {
    #[cfg(unix)]
    create_private_directory(parent)?;
    let root_hash = xxh3_64(workspace.root.as_os_str().as_encoded_bytes());
    IndexCache::create(&parent.join(format!("{root_hash:016x}")))
}

/// Creates the directory `path` with mode 0700. Returns an error if another user owns `path`.
#[cfg(unix)]
fn create_private_directory(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};

    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    if path.symlink_metadata()?.uid() != rustix::process::geteuid().as_raw() {
        return Err(io::Error::other("the directory is owned by another user"));
    }
    Ok(())
}
