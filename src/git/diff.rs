//! Differences between a commit and the working tree.

use super::files::GITLINK_MODE;
use super::{CommitId, Repository, TreeIsh};
use crate::error::{Error, ErrorKind, Result};
use crate::text::print;

/// The maximum length of a revision in an error message.
const MAX_REVISION_CHARS: usize = 200;
/// The mode that `git diff --raw` prints for a path that does not exist.
const ABSENT_MODE: &str = "000000";
const DEEPEN_HINT: &str =
    "run `git fetch --unshallow`; in GitHub Actions, set `fetch-depth: 0` on the checkout";

/// The git object at a path in the base commit.
#[derive(Debug, PartialEq)]
pub enum BaseObject {
    Absent,
    /// A file, identified by its blob id.
    Blob(String),
    /// A submodule, identified by its commit id.
    Submodule(CommitId),
}

/// A tracked path that differs between a commit and the working tree.
#[derive(Debug)]
pub struct DiffEntry {
    pub path: String,
    pub base: BaseObject,
    /// Whether git reports the path as deleted. This is `false` for a file outside a sparse
    /// checkout.
    pub is_deleted: bool,
    /// Whether the path is a submodule in the working tree.
    pub is_submodule: bool,
}

impl Repository {
    /// Returns the commit id of `HEAD`, or the id of the empty tree before the first commit.
    pub fn find_head_or_empty_tree(&self) -> Result<TreeIsh> {
        match self.read_head()?.commit {
            Some(commit) => Ok(commit.into()),
            None => self.hash_empty_tree(),
        }
    }

    /// Returns the id of the empty tree in the repository's object format.
    pub fn hash_empty_tree(&self) -> Result<TreeIsh> {
        let stdout = self.run(&["hash-object", "-t", "tree", "--stdin"])?;
        Ok(TreeIsh(stdout.trim().to_owned()))
    }

    /// Returns the id of the commit that `revision` names, or `ErrorKind::NotFound`.
    pub fn require_commit(&self, revision: &str) -> Result<CommitId> {
        let peeled = format!("{revision}^{{commit}}");
        let args = ["rev-parse", "--quiet", "--verify", "--end-of-options", &peeled];
        if let Some(commit) = self.query_commit(&args)? {
            return Ok(commit);
        }
        let message =
            format!("`{}` names no commit", print::truncate_chars(revision, MAX_REVISION_CHARS));
        if self.is_shallow() {
            let message = format!("{message} in this shallow clone");
            return Err(Error::new(ErrorKind::NotFound, message, DEEPEN_HINT));
        }
        let hint = "pass a branch, tag or commit; a remote one may need `git fetch`";
        Err(Error::new(ErrorKind::NotFound, message, hint))
    }

    /// Returns the merge base of `revision` and `HEAD`, or the commit of `revision` if their
    /// histories are unrelated. Returns an error if a shallow clone may hide the merge base.
    pub fn find_diff_base(&self, revision: &str) -> Result<CommitId> {
        let commit = self.require_commit(revision)?;
        let Some(head) = self.read_head()?.commit else { return Ok(commit) };
        let merge_base = self.query_commit(&["merge-base", &commit, &head])?;
        if !self.is_shallow() {
            return Ok(merge_base.unwrap_or(commit));
        }
        if let Some(base) = merge_base {
            if base == commit || base == head {
                return Ok(base);
            }
            // A newer common ancestor may be reachable only through a commit whose parents were not
            // fetched.
            let args = ["rev-list", "--max-parents=0", &commit, &head, "--not", &base, "--"];
            if self.run(&args)?.is_empty() {
                return Ok(base);
            }
        }
        let message = format!(
            "this shallow clone has too little history to find the merge base of `{}` and HEAD",
            print::truncate_chars(revision, MAX_REVISION_CHARS)
        );
        Err(Error::new(ErrorKind::Git, message, DEEPEN_HINT))
    }

    /// Lists the tracked paths that differ from `base`. A non-empty `paths` restricts the diff to
    /// the given paths. A submodule is compared by its commit id, not by its files.
    pub fn diff_working_tree(&self, base: &TreeIsh, paths: &[&str]) -> Result<Vec<DiffEntry>> {
        let mut args = vec!["diff", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-ext-diff"];
        args.extend(["--no-textconv", "--ignore-submodules=dirty", "--end-of-options"]);
        args.extend([&base.0, "--"]);
        args.extend(paths);
        let output = self.run_git_without_filters(&args)?;
        let fields: Vec<&str> = output.split_terminator('\0').collect();
        let records = fields.as_chunks::<2>().0;
        records.iter().map(|[header, path]| parse_raw_entry(header, path)).collect()
    }

    /// Lists the untracked, non-ignored files, which `git diff` omits.
    pub fn list_untracked_files(&self) -> Result<Vec<String>> {
        let output = self.run(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        Ok(output.split_terminator('\0').map(str::to_owned).collect())
    }
}

/// Parses a `header` of the form `:OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS`.
fn parse_raw_entry(header: &str, path: &str) -> Result<DiffEntry> {
    let fields: Vec<&str> = header.trim_start_matches(':').split(' ').collect();
    let [old_mode, new_mode, old_id, _, status] = fields[..] else {
        let message = format!("git diff printed an unexpected record: {header}");
        return Err(Error::new(ErrorKind::Git, message, "check the output of `git diff --raw`"));
    };
    let base = match old_mode {
        ABSENT_MODE => BaseObject::Absent,
        GITLINK_MODE => BaseObject::Submodule(CommitId::from_git_output(old_id)?),
        _ => BaseObject::Blob(old_id.to_owned()),
    };
    Ok(DiffEntry {
        path: path.to_owned(),
        base,
        is_deleted: status == "D",
        is_submodule: new_mode == GITLINK_MODE,
    })
}
