//! The files that git sees and that are not indexed because of their size, their minification or
//! the configuration.

use super::content_filter::is_displayable;
use super::freshness::{IndexedEntries, WorkingTree};
use super::location::locate_cache;
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::redact::mask_secrets;
use crate::repo_path::RepoPathBuf;
use crate::workspace::walk::{SkipReason, WalkEntryKind};

impl Snapshot {
    /// Returns the sorted paths of the files that are too large, minified or excluded. The content
    /// of each file must pass [`is_displayable`] before it is used.
    pub fn list_unindexed_files(&self) -> Result<Vec<RepoPathBuf>> {
        let mut paths = Vec::new();
        let mut excluded_paths = Vec::new();
        for (path, reason) in self.iter_skipped_paths() {
            match reason {
                SkipReason::TooLarge | SkipReason::Minified => paths.push(path.to_owned()),
                SkipReason::Excluded => excluded_paths.push(path.as_str()),
                _ => {}
            }
        }
        if excluded_paths.is_empty() {
            return Ok(paths);
        }

        let tree = WorkingTree::open(self.workspace())?;
        let cache = locate_cache(self.workspace())?;
        for entry in
            tree.walk_excluded_paths(&cache, IndexedEntries::from(self), &excluded_paths)?
        {
            let is_file = matches!(
                entry.kind,
                WalkEntryKind::File { .. } | WalkEntryKind::Skipped(SkipReason::TooLarge)
            );
            if is_file {
                paths.push(entry.path.into());
            }
        }
        paths.sort_unstable();
        Ok(paths)
    }

    /// Reads the unindexed text file `path` and masks its secrets. Returns `None` if `path` is
    /// indexed, ignored, unreadable, binary or a credential file.
    pub fn read_unindexed_text(&self, path: &str) -> Option<String> {
        self.list_unindexed_files().ok()?.iter().find(|candidate| candidate.as_str() == path)?;
        let text = self.workspace().read_file(path)?;
        is_displayable(path, text.as_bytes()).then(|| mask_secrets(&text).into_owned())
    }
}
