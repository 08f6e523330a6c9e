//! Reads commits and their changed files from `git log`.

use super::{CommitId, Repository};
use crate::error::Result;

/// One commit and the files that it changed.
pub struct LogEntry {
    pub id: CommitId,
    /// The committer date, in seconds since the epoch.
    pub timestamp: i64,
    pub message: String,
    /// The changed paths. Renames are not detected.
    pub changes: Vec<(PathStatus, String)>,
}

/// The effect of a commit on one path.
#[derive(Clone, Copy, PartialEq)]
pub enum PathStatus {
    Added,
    Deleted,
    /// The content or the file type changed.
    Modified,
}

impl PathStatus {
    /// Converts a status `letter` of `git log --name-status`.
    fn from_letter(letter: &str) -> Self {
        match letter {
            "A" => Self::Added,
            "D" => Self::Deleted,
            _ => Self::Modified,
        }
    }
}

impl Repository {
    /// Returns whether the clone lacks the ancestors of some commits.
    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }

    /// Returns whether the repository is a partial clone without tree objects, which are required
    /// to list the changed files of a commit.
    pub fn is_treeless(&self) -> Result<bool> {
        let args = ["config", "--get-regexp", r"^remote\..*\.partialclonefilter$", "tree:"];
        Ok(self.run_optional_query(&args)?.is_some())
    }

    /// Lists the ids of at most `limit` non-merge ancestors of `commit`, newest first.
    pub fn list_recent_commits(&self, commit: &CommitId, limit: usize) -> Result<Vec<CommitId>> {
        let max_count = format!("--max-count={limit}");
        let listing = self.run(&["rev-list", "--no-merges", &max_count, commit, "--"])?;
        listing.lines().map(CommitId::from_git_output).collect()
    }

    /// Reads the commits with the given `ids`.
    pub fn read_log_entries(&self, ids: &[&CommitId]) -> Result<Vec<LogEntry>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let args = [
            "log",
            "--stdin",
            "--no-walk=unsorted",
            "--root",
            "-z",
            "--name-status",
            "--no-renames",
            "--no-notes",
            "--no-mailmap",
            "--format=%x00%H%x00%ct%x00%B",
        ];
        let input: String = ids.iter().flat_map(|id| [id.as_str(), "\n"]).collect();
        let output = self.run_git_with_input(&args, input.as_bytes())?;
        Ok(parse_log(&String::from_utf8_lossy(&output)))
    }
}

/// Parses NUL-terminated fields: for each commit an empty field, the id, the timestamp and the
/// message, then a status and a path for each file.
fn parse_log(output: &str) -> Vec<LogEntry> {
    let mut fields = output.split('\0').skip(1);
    let mut entries = Vec::new();
    while let Some(id) = fields.next()
        && let Some(timestamp) = fields.next()
        && let Some(message) = fields.next()
    {
        let mut changes = Vec::new();
        while let Some(status) = fields.next().filter(|status| !status.is_empty())
            && let Some(path) = fields.next()
        {
            changes.push((PathStatus::from_letter(status.trim()), path.to_owned()));
        }
        let Some(id) = CommitId::parse(id) else { continue };
        entries.push(LogEntry {
            id,
            // Git prints nothing for a malformed date.
            timestamp: timestamp.parse().unwrap_or(0),
            message: message.to_owned(),
            changes,
        });
    }
    entries
}
