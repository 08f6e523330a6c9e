//! File access that symbolic links cannot redirect out of the working tree, and writes that
//! preserve a file's metadata.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, ErrorKind, Result};

const REGULAR_FILE_MODE: u32 = 0o666;
const EXECUTABLE_FILE_MODE: u32 = 0o777;

/// Resolves `path`, which need not exist, against `root`. Returns `ErrorKind::Config` if the result
/// is outside the working tree or inside `.git`.
pub fn resolve_confined_path(root: &Path, path: impl AsRef<Path>) -> Result<PathBuf> {
    let resolved = resolve_symlinks(&root.join(&path))?;
    // A `..` component remains unresolved if the preceding directory does not exist.
    let is_forbidden = |name: &OsStr| name.eq_ignore_ascii_case(".git") || name == "..";
    if resolved.strip_prefix(root).is_ok_and(|relative| !relative.iter().any(is_forbidden)) {
        return Ok(resolved);
    }
    let message = format!("{} resolves outside the working tree", path.as_ref().display());
    let hint = "replace the symbolic link with a file or directory";
    Err(Error::new(ErrorKind::Config, message, hint))
}

/// Joins `path` to `root`, and rejects a symbolic link in any component. Use this function for
/// directories that taskpack manages, whose contents may be deleted.
pub fn resolve_path_without_symlinks(root: &Path, path: &str) -> Result<PathBuf> {
    let resolved = resolve_confined_path(root, path)?;
    if resolved != root.join(path) {
        let message = format!("the path {path} contains a symbolic link");
        return Err(Error::new(ErrorKind::Config, message, "remove the link"));
    }
    Ok(resolved)
}

/// Canonicalizes the longest existing prefix of `path`. A dangling link is an error.
pub fn resolve_symlinks(path: &Path) -> Result<PathBuf> {
    let existing_prefix =
        path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap_or(path);
    let mut resolved = fs::canonicalize(existing_prefix).map_err(Error::io(existing_prefix))?;
    if let Ok(missing_suffix) = path.strip_prefix(existing_prefix) {
        resolved.extend(missing_suffix);
    }
    Ok(resolved)
}

/// Reads a regular file of at most `max_bytes`. Returns `None` if `path` does not exist.
pub fn read_file(path: &Path, max_bytes: u64) -> Result<Option<Vec<u8>>> {
    match path.metadata() {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Ok(metadata) if !metadata.is_file() => Err(Error::io(path)("not a regular file")),
        Ok(metadata) if metadata.len() > max_bytes => {
            let message = format!("{} exceeds the limit of {max_bytes} bytes", path.display());
            Err(Error::new(ErrorKind::Limit, message, "reduce its size or move it"))
        }
        _ => fs::read(path).map(Some).map_err(Error::io(path)),
    }
}

/// Writes `bytes` to `path` and preserves the file's permissions, owner and hard links. The write
/// is atomic unless an atomic rename would lose any of this metadata. `is_executable` applies only
/// to a new file.
pub fn write_file(path: &Path, bytes: &[u8], is_executable: bool) -> Result<()> {
    let mode = if is_executable { EXECUTABLE_FILE_MODE } else { REGULAR_FILE_MODE };
    replace_file(path, bytes, mode).map_err(Error::io(path))
}

/// Writes `bytes` to a temporary file and renames the file to `path`. A new file is created with
/// the permissions `mode`.
fn replace_file(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let directory = path.parent().unwrap_or(path);
    fs::create_dir_all(directory)?;

    let mut replacement = create_temp_file(directory, mode)?;
    if let Ok(original) = path.metadata() {
        if !prepare_replacement_file(replacement.as_file(), &original) {
            tracing::debug!(
                ?path,
                "writing in place: a rename would lose the owner or a hard link"
            );
            return overwrite_file(path, bytes);
        }
        replacement.as_file().set_permissions(original.permissions())?;
    }

    replacement.write_all(bytes)?;
    replacement.as_file().sync_data()?;
    replacement.persist(path)?;
    Ok(())
}

/// Sets the owner and group of `replacement` to the values in `original`. Returns `false` if the
/// change is not permitted, or if a rename would detach the original file from its other hard
/// links.
#[cfg(unix)]
fn prepare_replacement_file(replacement: &File, original: &Metadata) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};

    original.nlink() == 1 && fchown(replacement, Some(original.uid()), Some(original.gid())).is_ok()
}

#[cfg(not(unix))]
fn prepare_replacement_file(_replacement: &File, _original: &Metadata) -> bool {
    true
}

/// Writes `bytes` in place to the existing file `path`. The file is extended first, so that a full
/// disk leaves the existing content unchanged.
fn overwrite_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    let original_length = file.seek(SeekFrom::End(0))?;
    let (head, tail) = bytes.split_at(bytes.len().min(original_length as usize));
    if let Err(cause) = file.write_all(tail) {
        file.set_len(original_length)?;
        return Err(cause);
    }
    file.rewind()?;
    file.write_all(head)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_data()
}

/// Writes `bytes` to the user-specified `path`. If `path` is a pipe or a device, writes in place
/// instead of replacing the file.
pub fn write_output_file(path: &Path, bytes: &[u8]) -> Result<()> {
    if path.exists() && !path.is_file() {
        return fs::write(path, bytes).map_err(Error::io(path));
    }
    let resolved = fs::canonicalize(path).or_else(|_| std::path::absolute(path));
    write_file(&resolved.map_err(Error::io(path))?, bytes, false)
}

/// Creates a temporary file in `directory` with `mode`, restricted by the umask.
#[cfg(unix)]
fn create_temp_file(directory: &Path, mode: u32) -> io::Result<NamedTempFile> {
    let permissions = std::os::unix::fs::PermissionsExt::from_mode(mode);
    tempfile::Builder::new().permissions(permissions).tempfile_in(directory)
}

#[cfg(not(unix))]
fn create_temp_file(directory: &Path, _mode: u32) -> io::Result<NamedTempFile> {
    NamedTempFile::new_in(directory)
}

/// Removes the file `path`, then up to `max_parent_dirs` ancestors that have become empty.
pub fn remove_file(path: &Path, max_parent_dirs: usize) -> Result<()> {
    fs::remove_file(path).map_err(Error::io(path))?;
    for directory in path.ancestors().skip(1).take(max_parent_dirs) {
        if fs::remove_dir(directory).is_err() {
            break;
        }
    }
    Ok(())
}

/// Formats `path` with `/` separators. A path below `root` is formatted relative to `root`.
pub fn format_path(root: &Path, path: &Path) -> String {
    let text = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
    // Canonical paths on Windows have this verbatim prefix.
    text.trim_start_matches(r"\\?\").replace(std::path::MAIN_SEPARATOR, "/")
}
