//! Resolves the values of `--path` to a set of indexed files.

use crate::error::{Error, ErrorKind, Result};
use crate::index::Snapshot;
use crate::resolve::FileId;
use crate::workspace::config::PathMatcher;

/// A set of files, as one flag for each [`FileId`]. The default contains every file.
#[derive(Default)]
pub struct PathScope(Option<Vec<bool>>);

impl PathScope {
    /// Returns the files that match any of `patterns`, or all files if there is no pattern. Each
    /// pattern is a file, a directory or a glob.
    pub fn new(snapshot: &Snapshot, patterns: &[String]) -> Result<Self> {
        if patterns.is_empty() {
            return Ok(Self::default());
        }
        let mut included_files = Vec::new();
        for pattern in patterns {
            let mut files = list_files_under(snapshot, pattern);
            if files.is_empty() {
                files = list_glob_matches(snapshot, pattern)?;
            }
            included_files.extend(files);
        }
        Ok(Self::from_files(snapshot, included_files))
    }

    pub fn from_files(snapshot: &Snapshot, files: impl IntoIterator<Item = FileId>) -> Self {
        let mut is_included = vec![false; snapshot.iter_files().len()];
        for file in files {
            is_included[file.0 as usize] = true;
        }
        Self(Some(is_included))
    }

    pub fn contains(&self, file: FileId) -> bool {
        self.0.as_ref().is_none_or(|is_included| is_included[file.0 as usize])
    }

    /// Returns `true` if there are patterns and no indexed file matches them.
    pub fn is_empty(&self) -> bool {
        self.0.as_ref().is_some_and(|is_included| !is_included.contains(&true))
    }
}

/// Returns the file at `input_path`, or all descendant files if `input_path` is a directory.
fn list_files_under(snapshot: &Snapshot, input_path: &str) -> Vec<FileId> {
    let Some(path) = snapshot.workspace().to_relative_path(input_path) else { return Vec::new() };
    let prefix = if path.is_root() { String::new() } else { format!("{path}/") };
    snapshot.find_files_with_prefix(&prefix).chain(snapshot.find_file(&path)).collect()
}

fn list_glob_matches(snapshot: &Snapshot, glob: &str) -> Result<Vec<FileId>> {
    let matcher = PathMatcher::try_from(vec![glob.to_owned()]).map_err(|cause| {
        let hint = "pass a file, a directory or a glob such as 'src/**/*.rs'";
        Error::new(ErrorKind::Usage, &cause, hint).with_source(cause)
    })?;
    Ok(snapshot.iter_files().filter(|&file| matcher.matches(snapshot.get_path(file))).collect())
}
