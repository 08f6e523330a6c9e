//! Finds the work that removing a worktree would destroy.

use std::fs;
use std::path::Path;

use crate::error::{Error, ErrorKind, Result};
use crate::git::Repository;
use crate::git::worktree::CheckoutPolicy;
use crate::text::summary::truncate_list;
use crate::workspace::credentials::is_credential_file;

/// The maximum number of paths or commits that an error lists.
const MAX_LISTED_ITEMS: usize = 3;
/// Directories that a package manager or a cache manages. Credential files in these directories are
/// not user data.
const DEPENDENCY_DIRECTORIES: [&str; 8] =
    ["node_modules", "__pycache__", ".venv", ".tox", ".gradle", ".yarn", "Pods", "vendor"];
/// Files that mark their directory as a cache or a virtual environment.
const CACHE_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
const BUILD_DIRECTORIES: [&str; 12] = [
    "build",
    "dist",
    "target",
    "obj",
    "coverage",
    "htmlcov",
    ".build",
    ".cache",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
];
const GENERATED_SUFFIXES: [&str; 12] = [
    ".pyc",
    ".o",
    ".a",
    ".so",
    ".dll",
    ".exe",
    ".class",
    ".tsbuildinfo",
    ".egg-info",
    ".coverage",
    ".eslintcache",
    ".DS_Store",
];

/// Returns `ErrorKind::Conflict` if `worktree` has uncommitted changes, ignored files that cannot
/// be regenerated, or commits that no other branch has.
pub fn ensure_no_work_is_lost(worktree: &Repository, policy: &CheckoutPolicy) -> Result<()> {
    let uncommitted = worktree.list_uncommitted_paths(policy)?;
    let mut lost_paths = uncommitted.changed;
    let main_root = worktree.get_main_directory();
    for path in &uncommitted.ignored {
        let path = Path::new(path.trim_end_matches('/'));
        collect_lost_paths(&worktree.root, &main_root, path, &mut lost_paths)?;
    }
    ensure_no_lost_items(worktree, "uncommitted work", &lost_paths, "commit or move it")?;
    ensure_no_lost_items(
        worktree,
        "unmerged commits",
        &worktree.list_unmerged_commits()?,
        "merge them",
    )
}

/// Returns `ErrorKind::Conflict` if `items` is not empty. `label` describes the items in the error
/// message.
fn ensure_no_lost_items(
    worktree: &Repository,
    label: &str,
    items: &[String],
    hint: &str,
) -> Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    let message = format!(
        "{} has {label}: {}",
        worktree.root.display(),
        truncate_list(items, MAX_LISTED_ITEMS).join(", ")
    );
    Err(Error::new(ErrorKind::Conflict, message, format!("{hint}, or use --force")))
}

/// Adds to `lost_paths` the files at or below the ignored `path` of `root` that are not generated
/// and have no identical copy in `main_root`.
fn collect_lost_paths(
    root: &Path,
    main_root: &Path,
    path: &Path,
    lost_paths: &mut Vec<String>,
) -> Result<()> {
    let names: Vec<_> = path.iter().map(|name| name.to_string_lossy()).collect();
    if names.iter().any(|name| DEPENDENCY_DIRECTORIES.contains(&name.as_ref())) {
        return Ok(());
    }

    let full_path = root.join(path);
    let display_path = names.join("/");
    let metadata = full_path.symlink_metadata().map_err(Error::io(&full_path))?;
    if metadata.is_dir() {
        if CACHE_MARKERS.iter().any(|marker| full_path.join(marker).is_file()) {
            return Ok(());
        }
        let entries = fs::read_dir(&full_path).and_then(Iterator::collect);
        let mut entries: Vec<fs::DirEntry> = entries.map_err(Error::io(&full_path))?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            collect_lost_paths(root, main_root, &path.join(entry.file_name()), lost_paths)?;
        }
    } else if metadata.is_file()
        && (is_credential_file(&display_path) || !names.iter().any(|name| is_generated_name(name)))
        && !has_same_content(&full_path, &main_root.join(path))
    {
        lost_paths.push(display_path);
    }
    Ok(())
}

/// Returns `true` if the path component `name` is a build directory or a build artifact.
fn is_generated_name(name: &str) -> bool {
    BUILD_DIRECTORIES.contains(&name)
        || GENERATED_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// Returns `true` if `copy` is a separate file with the content of `original`.
fn has_same_content(original: &Path, copy: &Path) -> bool {
    // A symbolic link in the main worktree may point to `original`.
    let is_separate = copy.is_file() && fs::canonicalize(copy).is_ok_and(|copy| copy != original);
    is_separate && hash_file(copy).is_some_and(|hash| Some(hash) == hash_file(original))
}

/// Returns the content hash of the file at `path`, or `None` if the file cannot be read.
fn hash_file(path: &Path) -> Option<blake3::Hash> {
    let file = fs::File::open(path).ok()?;
    Some(blake3::Hasher::new().update_reader(file).ok()?.finalize())
}
