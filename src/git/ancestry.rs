//! Commit ancestry: merged branches and the origin of commits.

use rustc_hash::FxHashSet;

use super::{CommitId, Repository};
use crate::error::Result;

/// Reflog actions that create a commit, unlike `pull`, `merge`, `checkout` or `reset`.
const COMMIT_ACTIONS: [&str; 4] = ["commit", "cherry-pick", "revert", "am"];
/// Steps of a rebase that create a commit.
const REBASE_STEPS: [&str; 6] =
    ["(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)"];

/// One commit of a revision range.
pub struct RangeCommit {
    pub id: CommitId,
    pub parent_ids: Vec<CommitId>,
    pub committer_email: String,
    /// The abbreviated id and the subject.
    pub summary: String,
}

/// A local or remote-tracking branch.
pub struct BranchTip {
    /// The name without `refs/heads/` or `refs/remotes/REMOTE/`.
    pub name: String,
    pub commit: CommitId,
}

/// The commits of a revision range, partitioned into local and upstream commits.
#[derive(Default)]
pub struct CommitOrigins {
    /// The commits that were created in this worktree.
    pub local_ids: Vec<CommitId>,
    /// The newest commit that was pulled, merged or checked out and has no local ancestor in the range.
    pub upstream_id: Option<CommitId>,
}

impl Repository {
    /// Lists the commits that are reachable from `to` and not from `from`, children first.
    pub fn list_range_commits(
        &self,
        from: Option<&CommitId>,
        to: &CommitId,
    ) -> Result<Vec<RangeCommit>> {
        let range = from.map_or_else(|| to.to_string(), |from| format!("{from}..{to}"));
        let format = "--format=%H%x00%P%x00%ce%x00%h %s";
        let log = self.run(&["log", "--date-order", format, &range, "--"])?;
        Ok(log.lines().filter_map(parse_range_commit).collect())
    }

    /// Partitions the commits of `from..to` by origin. `to` must be the commit of `HEAD`.
    pub fn find_commit_origins(
        &self,
        from: Option<&CommitId>,
        to: &CommitId,
    ) -> Result<CommitOrigins> {
        let commits = self.list_range_commits(from, to)?;
        let local_ids = self.find_local_commits(&commits, to)?;
        let mut origins = CommitOrigins::default();
        let mut local_descendants = FxHashSet::default();
        for commit in commits.iter().rev() {
            if local_ids.contains(&commit.id) {
                origins.local_ids.push(commit.id.clone());
                local_descendants.insert(&commit.id);
            } else if commit.parent_ids.iter().any(|id| local_descendants.contains(id)) {
                local_descendants.insert(&commit.id);
            } else {
                origins.upstream_id = Some(commit.id.clone());
            }
        }
        Ok(origins)
    }

    /// Returns the ids of the commits that this worktree created, according to the reflog of
    /// `HEAD`. If the reflog does not end at `head`, returns the ids of the `commits` whose
    /// committer is the configured user.
    fn find_local_commits(
        &self,
        commits: &[RangeCommit],
        head: &CommitId,
    ) -> Result<FxHashSet<CommitId>> {
        let reflog = self.run(&["log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--"])?;
        if reflog.starts_with(head.as_str()) {
            let entries = reflog.lines().filter_map(|line| line.split_once(' '));
            let created = entries.filter(|(_, message)| is_commit_action(message));
            return Ok(created.filter_map(|(id, _)| CommitId::parse(id)).collect());
        }

        tracing::debug!(%head, "the reflog does not end at HEAD; attributing commits by email");
        let email = self.run_optional_query(&["config", "user.email"])?;
        let local_commits = commits.iter().filter(|commit| {
            email.as_ref().is_none_or(|email| email.trim() == commit.committer_email)
        });
        Ok(local_commits.map(|commit| commit.id.clone()).collect())
    }

    /// Lists the files that differ between the commits `from` and `to`, or all files of `to` if
    /// `from` is `None`.
    pub fn list_paths_changed_between_commits(
        &self,
        from: Option<&CommitId>,
        to: &CommitId,
    ) -> Result<Vec<String>> {
        let paths = match from {
            Some(from) => {
                self.run(&["diff-tree", "-r", "-z", "--name-only", "--ignore-submodules", from, to])
            }
            None => self.run(&["ls-tree", "-r", "-z", "--name-only", to]),
        };
        Ok(paths?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Lists the files that any commit in `commit_ids` changed. For a merge commit, only the files
    /// that differ from every parent are listed.
    pub fn list_paths_of_commits(&self, commit_ids: &[CommitId]) -> Result<FxHashSet<String>> {
        let input: String = commit_ids.iter().map(|id| format!("{id}\n")).collect();
        let args =
            ["diff-tree", "--stdin", "-r", "-c", "-z", "--root", "--name-only", "--no-commit-id"];
        let paths =
            String::from_utf8_lossy_owned(self.run_git_with_input(&args, input.as_bytes())?);
        Ok(paths.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Lists the local branches, then the remote-tracking branches.
    pub fn list_branch_tips(&self) -> Result<Vec<BranchTip>> {
        let format = "--format=%(objectname) %(refname)";
        let references = self.run(&["for-each-ref", format, "refs/heads", "refs/remotes"])?;
        Ok(references.lines().filter_map(parse_branch_tip).collect())
    }

    /// Returns the configured `user.name`, or `None` if it is not set.
    pub fn read_committer_name(&self) -> Result<Option<String>> {
        self.run_optional_query(&["config", "user.name"])
    }
}

/// Parses a `line` of the form `ID\0PARENT_IDS\0EMAIL\0SUMMARY`.
fn parse_range_commit(line: &str) -> Option<RangeCommit> {
    let mut fields = line.splitn(4, '\0');
    Some(RangeCommit {
        id: CommitId::parse(fields.next()?)?,
        parent_ids: fields.next()?.split_whitespace().filter_map(CommitId::parse).collect(),
        committer_email: fields.next()?.to_owned(),
        summary: fields.next()?.to_owned(),
    })
}

/// Parses a `line` of the form `COMMIT_ID REF_NAME`.
fn parse_branch_tip(line: &str) -> Option<BranchTip> {
    let (commit, reference) = line.split_once(' ')?;
    let name = match reference.strip_prefix("refs/heads/") {
        Some(name) => name,
        None => reference.strip_prefix("refs/remotes/")?.split_once('/')?.1,
    };
    Some(BranchTip { name: name.to_owned(), commit: CommitId::parse(commit)? })
}

/// Returns whether the reflog `message` records the creation of a commit.
fn is_commit_action(message: &str) -> bool {
    let action = message.split(": ").next().unwrap_or_default();
    let command = action.split(' ').next().unwrap_or_default();
    COMMIT_ACTIONS.contains(&command) || REBASE_STEPS.iter().any(|step| action.ends_with(step))
}
