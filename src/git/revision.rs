//! Resolves a revision from user input to its commit time.

use jiff::Timestamp;

use super::{CommitId, Repository};
use crate::error::{Error, ErrorKind, Result};

impl Repository {
    /// Returns the commit id and commit time of `revision`, or `None` if `revision` does not
    /// resolve to a commit.
    pub fn find_commit_time(&self, revision: &str) -> Result<Option<(CommitId, Timestamp)>> {
        let commit = match self.require_commit(revision) {
            Err(error) if error.kind == ErrorKind::NotFound => return Ok(None),
            result => result?,
        };
        let seconds = self.run(&["log", "-1", "--format=%ct", &commit, "--"])?;
        match seconds.trim().parse().map(Timestamp::from_second) {
            Ok(Ok(time)) => Ok(Some((commit, time))),
            _ => {
                let message = format!("commit {commit} has an invalid time");
                Err(Error::new(ErrorKind::Git, message, "pass a time instead of a revision"))
            }
        }
    }
}
