//! Reads uncommitted changes from `git status`.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::Repository;
use super::command::read_stdout;
use crate::error::Result;

/// The paths that differ from `HEAD`, relative to the repository's root. Submodules are omitted.
#[derive(Default)]
pub struct RepositoryStatus {
    /// Tracked files with a staged or unstaged change.
    pub changed_files: Vec<String>,
    pub untracked_files: Vec<String>,
    /// Untracked directories that are repositories.
    pub nested_repositories: Vec<String>,
}

impl Repository {
    /// Reads the status of the files at or below `paths`, or of all files if `paths` is empty.
    pub fn read_status(&self, paths: &[&str]) -> Result<RepositoryStatus> {
        let args = [
            "status",
            "--porcelain=v2",
            "-z",
            "-uall",
            "--no-renames",
            "--ignore-submodules",
            "--",
        ];
        let filter_keys = self.list_filter_keys()?;
        let mut command = self.build_command_without_keys(&filter_keys, &[&args, paths].concat());
        let listing = String::from_utf8_lossy_owned(read_stdout(&mut command)?);
        let mut status = RepositoryStatus::default();
        let mut content_changes = Vec::new();
        for (tag, entry) in listing.split('\0').filter_map(|entry| entry.split_once(' ')) {
            match tag {
                "?" => match entry.strip_suffix('/') {
                    Some(directory) => status.nested_repositories.push(directory.to_owned()),
                    None => status.untracked_files.push(entry.to_owned()),
                },
                "1" => {
                    let fields: Vec<&str> = entry.splitn(8, ' ').collect();
                    if let [state, _, _, index_mode, worktree_mode, _, blob_id, path] = fields[..] {
                        status.changed_files.push(path.to_owned());
                        if state == ".M" && index_mode == worktree_mode {
                            content_changes.push((path, blob_id));
                        }
                    }
                }
                "u" => status.changed_files.extend(entry.splitn(10, ' ').nth(9).map(str::to_owned)),
                _ => {}
            }
        }
        if !filter_keys.is_empty() {
            let mut unchanged = self.find_unchanged_filtered_files(&content_changes)?;
            unchanged.sort_unstable();
            status.changed_files.retain(|path| unchanged.binary_search(path).is_err());
        }
        Ok(status)
    }

    /// Returns the paths in `files`, a list of (path, blob id) pairs, whose blob is a Git LFS
    /// pointer to the file's current content. With filters disabled, git reports such a file as
    /// modified.
    pub fn find_unchanged_filtered_files(&self, files: &[(&str, &str)]) -> Result<Vec<String>> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let paths: String = files.iter().map(|(path, _)| format!("{path}\0")).collect();
        let args = ["check-attr", "-z", "--stdin", "filter"];
        let attributes = self.run_git_with_input(&args, paths.as_bytes())?;
        // Each record is `PATH\0filter\0VALUE\0`.
        let filters = attributes.split(|&byte| byte == 0).skip(2).step_by(3);
        let mut unchanged = Vec::new();
        for (&(path, blob_id), filter) in files.iter().zip(filters) {
            if filter == b"lfs"
                && matches_lfs_pointer(
                    &self.root.join(path),
                    &self.run(&["cat-file", "blob", blob_id])?,
                )
            {
                unchanged.push(path.to_owned());
            }
        }
        Ok(unchanged)
    }
}

/// Returns whether the file at `path` has the size and the SHA-256 hash that `pointer` records.
fn matches_lfs_pointer(path: &Path, pointer: &str) -> bool {
    let has_line = |expected: String| pointer.lines().any(|line| line == expected);
    path.symlink_metadata()
        .is_ok_and(|file| file.is_file() && has_line(format!("size {}", file.len())))
        && compute_sha256(path).is_ok_and(|hash| has_line(format!("oid sha256:{hash}")))
}

/// Returns the SHA-256 hash of the file at `path`, in hexadecimal.
fn compute_sha256(path: &Path) -> io::Result<String> {
    let mut reader = BufReader::new(File::open(path)?);
    let mut hasher = Sha256::new();
    loop {
        let chunk = reader.fill_buf()?;
        let length = chunk.len();
        if length == 0 {
            return Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect());
        }
        hasher.update(chunk);
        reader.consume(length);
    }
}
