//! Locates git hooks and reads the repository state that the hooks need.

use std::fs;
use std::path::PathBuf;

use super::Repository;
use crate::error::{Error, Result};

/// Files in the git directory that exist while git replays existing commits.
const REPLAY_MARKERS: [&str; 4] =
    ["rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "BISECT_LOG"];

impl Repository {
    /// Returns the directory from which git runs hooks. `core.hooksPath` overrides the default.
    pub fn find_hooks_dir(&self) -> Result<PathBuf> {
        let stdout = self.run(&["rev-parse", "--git-path", "hooks"])?;
        Ok(self.root.join(stdout.trim_end_matches(['\r', '\n'])))
    }

    /// Returns the hooks directory that applies without `core.hooksPath`.
    pub fn get_default_hooks_dir(&self) -> PathBuf {
        self.common_dir.join("hooks")
    }

    /// Returns whether a rebase, a cherry-pick or a bisection is in progress.
    pub fn is_replaying_commits(&self) -> bool {
        REPLAY_MARKERS.iter().any(|name| self.git_dir.join(name).exists())
    }

    /// Returns the prefix of comment lines in a commit message.
    pub fn read_comment_prefix(&self) -> Result<String> {
        // The two keys are aliases, and the last configured value takes precedence.
        let entries =
            self.run_optional_query(&["config", "--get-regexp", r"^core\.comment(char|string)$"])?;
        let entries = entries.unwrap_or_default();
        Ok(match entries.lines().next_back().and_then(|entry| entry.split_once(' ')) {
            None | Some((_, "" | "auto")) => "#".to_owned(),
            Some((_, prefix)) => prefix.to_owned(),
        })
    }

    /// Returns the text of the `commit.template` file, or `None` if there is no template.
    pub fn read_commit_template(&self) -> Result<Option<String>> {
        let Some(stdout) =
            self.run_optional_query(&["config", "--type=path", "commit.template"])?
        else {
            return Ok(None);
        };
        let path = self.root.join(stdout.trim_end_matches(['\r', '\n']));
        if !path.is_file() {
            return Ok(None);
        }
        Ok(Some(String::from_utf8_lossy_owned(fs::read(&path).map_err(Error::io(&path))?)))
    }

    /// Returns the abbreviated id and the subject of HEAD, as `ID: SUBJECT`.
    pub fn describe_head_commit(&self) -> Result<String> {
        Ok(self.run(&["log", "-1", "--format=%h: %s"])?.trim().to_owned())
    }
}
