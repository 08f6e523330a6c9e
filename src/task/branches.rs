//! Determines whether a record's work is in this working tree, or is on an unmerged branch or in
//! another worktree.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::{self, Display};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Result;
use crate::git::head::HeadState;
use crate::git::{CommitId, Repository};
use crate::redact::{PLACEHOLDER, redact_secrets};
use crate::store::RecordMetadata;
use crate::workspace::Workspace;

/// The namespaces that are searched for a branch name, in order.
const BRANCH_NAMESPACES: [&str; 2] = ["refs/heads", "refs/remotes/origin"];

/// Compares a record's branch and worktree with `HEAD`, and caches the git results.
pub struct BranchTracker<'a> {
    workspace: &'a Workspace,
    /// `HEAD`, with its branch and worktree names redacted like the stored names.
    pub head: HeadState,
    /// The commits that `HEAD` lacks, by stored branch name. The value is `None` if git failed.
    unmerged_commits: RefCell<FxHashMap<String, Option<UnmergedCommits>>>,
    warnings: RefCell<BTreeSet<BranchWarning>>,
}

/// A git failure that made a `BranchTracker` fall back to an assumption.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum BranchWarning {
    /// The commits of a branch could not be listed.
    AssumedUnmerged {
        /// The name of the branch.
        branch: String,
        /// The error message.
        cause: String,
    },
    /// The linked worktrees could not be listed.
    AssumedToExist {
        /// The name of the worktree.
        worktree: String,
        /// The error message.
        cause: String,
    },
}

impl Display for BranchWarning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AssumedUnmerged { branch, cause } => {
                write!(formatter, "branch {branch} is treated as unmerged: {cause}")
            }
            Self::AssumedToExist { worktree, cause } => {
                write!(formatter, "worktree {worktree} is assumed to exist: {cause}")
            }
        }
    }
}

/// The commits of a branch that are not reachable from `HEAD`.
#[derive(Default)]
struct UnmergedCommits {
    ids: FxHashSet<CommitId>,
    /// The parents of the unmerged commits. A record of uncommitted work stores the parent of the
    /// commit that later contains the work.
    parent_ids: FxHashSet<CommitId>,
}

impl<'a> BranchTracker<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        let mut head = workspace.read_head_or_default();
        head.branch = head.branch.map(|name| redact_secrets(&name).into_owned());
        head.worktree = head.worktree.map(|name| redact_secrets(&name).into_owned());
        Self { workspace, head, unmerged_commits: RefCell::default(), warnings: RefCell::default() }
    }

    /// Returns the branch on which the record with `metadata` last changed, or `None` if that work
    /// is merged into `HEAD`.
    pub fn find_unmerged_branch(&self, metadata: &RecordMetadata) -> Option<String> {
        // Two branches can have the same redacted name. Their merge base may then belong to the
        // current branch.
        let includes_parents = metadata.last_author.branch != self.head.branch;
        self.match_unmerged_commits(metadata, includes_parents)
    }

    /// Returns the other branch or worktree that contains the unfinished work of `metadata`.
    /// Unlike decisions and strategies, unfinished work belongs to its worktree.
    pub fn find_other_checkout(&self, metadata: &RecordMetadata) -> Option<String> {
        let author = &metadata.last_author;
        let worktree = author.worktree.as_deref();
        let is_in_other_worktree = metadata.origin.is_none()
            && worktree != self.head.worktree.as_deref()
            && self.has_worktree(worktree);
        if !is_in_other_worktree {
            return self.find_unmerged_branch(metadata);
        }
        match &author.branch {
            Some(branch) => Some(branch.clone()),
            None => Some(format!("worktree {}", worktree.unwrap_or("main"))),
        }
    }

    /// Returns `true` if the unfinished work of `metadata` is in this working tree.
    pub fn is_local(&self, metadata: &RecordMetadata) -> bool {
        self.find_other_checkout(metadata).is_none()
    }

    /// Returns `true` if the work of `metadata` is in this working tree for every branch and
    /// worktree that its redacted names match.
    pub fn is_unambiguously_local(&self, metadata: &RecordMetadata) -> bool {
        let worktree = metadata.last_author.worktree.as_deref();
        self.is_local(metadata)
            && self.match_unmerged_commits(metadata, true).is_none()
            && worktree.is_none_or(|name| self.count_worktrees(name) <= 1)
    }

    /// Returns `true` if the linked worktree `name` exists. `None` is the main worktree.
    pub fn has_worktree(&self, name: Option<&str>) -> bool {
        self.workspace.git.is_none() || name.is_none_or(|name| self.count_worktrees(name) > 0)
    }

    /// Returns a warning for each branch or worktree whose state could not be read.
    pub fn list_warnings(&self) -> Vec<BranchWarning> {
        self.warnings.borrow().iter().cloned().collect()
    }

    fn add_warning(&self, warning: BranchWarning) {
        tracing::debug!("{warning}");
        self.warnings.borrow_mut().insert(warning);
    }

    /// Counts the linked worktrees whose redacted name is `stored_name`. Returns 1 if the worktrees
    /// cannot be listed.
    fn count_worktrees(&self, stored_name: &str) -> usize {
        let Some(repository) = &self.workspace.git else { return 0 };
        match repository.list_linked_worktrees() {
            Ok(worktrees) => worktrees
                .iter()
                .filter_map(|worktree| worktree.git_dir.file_name())
                .filter(|name| redact_secrets(&name.to_string_lossy()) == stored_name)
                .count(),
            Err(error) => {
                let worktree = stored_name.to_owned();
                self.add_warning(BranchWarning::AssumedToExist { worktree, cause: error.message });
                1
            }
        }
    }

    /// Returns the branch in `metadata` if the recorded commit is unmerged or, if
    /// `includes_parents` is set, is the parent of an unmerged commit.
    fn match_unmerged_commits(
        &self,
        metadata: &RecordMetadata,
        includes_parents: bool,
    ) -> Option<String> {
        let branch = metadata.last_author.branch.as_ref()?;
        let commit: &str = metadata.last_author.commit.as_deref()?;
        if self.head.branch.as_ref() == Some(branch) && !branch.contains(PLACEHOLDER) {
            return None;
        }

        let mut cache = self.unmerged_commits.borrow_mut();
        let commits =
            cache.entry(branch.clone()).or_insert_with(|| self.load_commits_or_warn(branch));
        let is_unmerged = commits.as_ref().is_none_or(|commits| {
            commits.ids.contains(commit)
                || (includes_parents && commits.parent_ids.contains(commit))
        });
        is_unmerged.then(|| branch.clone())
    }

    /// Returns the unmerged commits of `branch`, or adds a warning if git fails.
    fn load_commits_or_warn(&self, branch: &str) -> Option<UnmergedCommits> {
        match self.list_unmerged_commits(branch) {
            Ok(commits) => Some(commits),
            Err(error) => {
                let branch = branch.to_owned();
                self.add_warning(BranchWarning::AssumedUnmerged { branch, cause: error.message });
                None
            }
        }
    }

    /// Lists the commits on the branch `stored_name` that are not reachable from `HEAD`. A deleted
    /// branch is treated as merged, because git cannot detect a squash merge.
    fn list_unmerged_commits(&self, stored_name: &str) -> Result<UnmergedCommits> {
        let mut unmerged = UnmergedCommits::default();
        let (Some(repository), Some(head)) = (&self.workspace.git, &self.head.commit) else {
            return Ok(unmerged);
        };
        for tip in find_branch_tips(repository, stored_name)?.iter().filter(|tip| *tip != head) {
            for commit in repository.list_range_commits(Some(head), tip)? {
                unmerged.ids.insert(commit.id);
                unmerged.parent_ids.extend(commit.parent_ids);
            }
        }
        Ok(unmerged)
    }
}

/// Returns the tip of each branch whose redacted name is `stored_name`.
fn find_branch_tips(repository: &Repository, stored_name: &str) -> Result<Vec<CommitId>> {
    if stored_name.contains(PLACEHOLDER) {
        let mut tips = repository.list_branch_tips()?;
        let mut seen_names = FxHashSet::default();
        tips.retain(|tip| {
            redact_secrets(&tip.name) == stored_name && seen_names.insert(tip.name.clone())
        });
        return Ok(tips.into_iter().map(|tip| tip.commit).collect());
    }
    for namespace in BRANCH_NAMESPACES {
        if let Some(tip) = repository.resolve_reference(&format!("{namespace}/{stored_name}"))? {
            return Ok(vec![tip]);
        }
    }
    Ok(Vec::new())
}
