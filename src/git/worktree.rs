//! Creates, lists, inspects and removes linked worktrees.

use std::path::PathBuf;
use std::process::Command;
use std::{fs, io};

use super::Repository;
use super::command::{DISABLE_HOOKS, read_stdout};
use super::patch::TemporaryIndex;
use crate::error::{Error, Result};

/// The configuration keys that name a command for a content filter to run.
const FILTER_KEYS: &str = r"^filter\.|^lfs\.(customtransfer|extension)\.";
/// The configuration keys that name or permit a command for a fetch to run.
const TRANSPORT_KEYS: &str = concat!(
    r"^remote\..*\.(uploadpack|vcs)$|^credential\.(.*\.)?helper$|^protocol\.(.*\.)?allow$",
    r"|^core\.(sshcommand|gitproxy|askpass|alternaterefscommand)$"
);

/// The external commands that a checkout may run. Commands in the user or system configuration are
/// trusted; commands in the repository configuration are untrusted.
pub struct CheckoutPolicy {
    allows_filters: bool,
    allows_fetch: bool,
}

impl CheckoutPolicy {
    /// Returns whether content filters, such as Git LFS, run during a checkout.
    pub fn allows_filters(&self) -> bool {
        self.allows_filters
    }
}

/// The paths in a worktree whose content is not committed. A directory path ends with `/`.
#[derive(Default)]
pub struct UncommittedPaths {
    /// Modified and untracked paths.
    pub changed: Vec<String>,
    pub ignored: Vec<String>,
}

impl Repository {
    /// Returns the root of the main working tree, or the directory of a bare repository.
    pub fn get_main_directory(&self) -> PathBuf {
        match self.common_dir.parent() {
            Some(root) if self.common_dir.ends_with(".git") => root.to_owned(),
            _ if self.git_dir == self.common_dir => self.root.clone(),
            _ => self.common_dir.clone(),
        }
    }

    /// Returns the linked worktrees whose directories exist, sorted by name.
    pub fn list_linked_worktrees(&self) -> Result<Vec<Self>> {
        let directory = self.common_dir.join("worktrees");
        let entries = match fs::read_dir(&directory) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(Error::io(&directory))?,
        };
        let mut worktrees = Vec::new();
        for entry in entries {
            let git_dir = entry.map_err(Error::io(&directory))?.path();
            match open_linked_worktree(git_dir.clone()) {
                Ok(worktree) => worktrees.extend(worktree),
                Err(cause) if is_not_found(&cause) => {}
                Err(cause) => return Err(Error::io(&git_dir)(cause)),
            }
        }
        worktrees.sort_by(|first, second| first.git_dir.cmp(&second.git_dir));
        Ok(worktrees)
    }

    /// Derives the checkout policy from the scopes that configure filters and transports.
    pub fn read_checkout_policy(&self) -> Result<CheckoutPolicy> {
        let allows_fetch = !self.has_repository_setting(TRANSPORT_KEYS)?;
        // A content filter such as Git LFS can also fetch objects.
        let allows_filters = !self.has_repository_setting(FILTER_KEYS)?
            && (allows_fetch || self.list_setting_scopes(FILTER_KEYS)?.is_empty());
        Ok(CheckoutPolicy { allows_filters, allows_fetch })
    }

    /// Returns whether the repository-level configuration sets a key that matches `key_pattern`.
    fn has_repository_setting(&self, key_pattern: &str) -> Result<bool> {
        let scopes = self.list_setting_scopes(key_pattern)?;
        Ok(scopes.iter().any(|scope| scope == "local" || scope == "worktree"))
    }

    /// Lists the scope, such as `local` or `global`, of each key that matches `key_pattern`.
    fn list_setting_scopes(&self, key_pattern: &str) -> Result<Vec<String>> {
        let query = ["config", "-z", "--show-scope", "--name-only", "--get-regexp", key_pattern];
        let settings = self.run_optional_query(&query)?.unwrap_or_default();
        Ok(settings.split_terminator('\0').step_by(2).map(str::to_owned).collect())
    }

    /// Builds a command that runs no hook, and only the filters and fetches that `policy` allows.
    fn build_checkout_command(&self, args: &[&str], policy: &CheckoutPolicy) -> Result<Command> {
        let mut command = if policy.allows_filters {
            self.build_command(&DISABLE_HOOKS)
        } else {
            self.build_command_without_filters(&DISABLE_HOOKS)?
        };
        if policy.allows_fetch && std::env::var_os("GIT_NO_LAZY_FETCH").is_none() {
            command.env_remove("GIT_NO_LAZY_FETCH");
        }
        command.args(args);
        Ok(command)
    }

    fn run_git_with_policy(&self, args: &[&str], policy: &CheckoutPolicy) -> Result<String> {
        read_stdout(&mut self.build_checkout_command(args, policy)?)
            .map(String::from_utf8_lossy_owned)
    }

    /// Returns whether the local branch `name` exists.
    pub fn has_branch(&self, name: &str) -> Result<bool> {
        let reference = format!("refs/heads/{name}");
        Ok(self.run_optional_query(&["show-ref", "--quiet", "--verify", &reference])?.is_some())
    }

    /// Creates branch `name` at revision `start`. Fails if the branch exists.
    pub fn create_branch(&self, name: &str, start: &str) -> Result<()> {
        self.run(&[&DISABLE_HOOKS[..], &["branch", "--quiet", "--", name, start]].concat())
            .map(drop)
            .map_err(|error| error.with_hint("check --branch and --base"))
    }

    /// Deletes the local branch `name`, even if the branch is unmerged.
    pub fn delete_branch(&self, name: &str) -> Result<()> {
        self.run(&[&DISABLE_HOOKS[..], &["branch", "--quiet", "-D", "--", name]].concat()).map(drop)
    }

    /// Checks out the existing `branch` in a new worktree at `path`.
    pub fn add_worktree(&self, path: &str, branch: &str, policy: &CheckoutPolicy) -> Result<()> {
        self.run_git_with_policy(&["worktree", "add", "--quiet", "--", path, branch], policy)
            .map(drop)
            .map_err(|error| {
                error.with_hint("run `git worktree add`, then `taskpack worktree bind`")
            })
    }

    /// Deletes the worktree at `path`. If `force` is `true`, uncommitted changes are discarded.
    pub fn remove_worktree(&self, path: &str, force: bool, policy: &CheckoutPolicy) -> Result<()> {
        let force_option = if force { "--force" } else { "--no-force" };
        self.run_git_with_policy(&["worktree", "remove", force_option, "--", path], policy)
            .map(drop)
            .map_err(|error| error.with_hint("run `git worktree remove` for details"))
    }

    /// Lists the uncommitted paths, including edits that `skip-worktree` or `assume-unchanged`
    /// hides from `git status`.
    pub fn list_uncommitted_paths(&self, policy: &CheckoutPolicy) -> Result<UncommittedPaths> {
        let status_args = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "-unormal",
            "--ignored=matching",
            "--ignore-submodules=none",
        ];
        let mut paths = UncommittedPaths::default();
        for entry in self.run_git_with_policy(&status_args, policy)?.split_terminator('\0') {
            match entry.split_at_checked(3) {
                Some(("!! ", path)) => paths.ignored.push(path.to_owned()),
                Some((_, path)) => paths.changed.push(path.to_owned()),
                None => {}
            }
        }
        paths
            .changed
            .extend(self.compare_hidden_entries(|| self.build_checkout_command(&[], policy))?);
        Ok(paths)
    }

    /// Lists the modified files that are marked `skip-worktree` or `assume-unchanged`.
    pub fn list_hidden_changes(&self) -> Result<Vec<String>> {
        self.compare_hidden_entries(|| self.build_command_without_filters(&[]))
    }

    /// Implements [`Self::list_hidden_changes`] with the content filters of `build_command`.
    fn compare_hidden_entries(
        &self,
        build_command: impl Fn() -> Result<Command>,
    ) -> Result<Vec<String>> {
        // The entries are copied without their flags to a temporary index.
        let mut index_info = String::new();
        for entry in self.run(&["ls-files", "-z", "-v", "--stage"])?.split_terminator('\0') {
            let Some((tag, info)) = entry.split_once(' ') else { continue };
            let Some((_, path)) = info.split_once('\t') else { continue };
            let is_hidden = matches!(tag, "S" | "s" | "h");
            if is_hidden && self.root.join(path).symlink_metadata().is_ok() {
                index_info.extend([info, "\0"]);
            }
        }
        if index_info.is_empty() {
            return Ok(Vec::new());
        }
        let index = TemporaryIndex::new()?;
        let mut update_command = build_command()?;
        index.run_command(
            &mut update_command,
            &["update-index", "-z", "--index-info"],
            index_info.as_bytes(),
        )?;
        let mut list_command = build_command()?;
        let paths = index.run_command(&mut list_command, &["ls-files", "-z", "--modified"], b"")?;
        Ok(String::from_utf8_lossy(&paths).split_terminator('\0').map(str::to_owned).collect())
    }

    /// Lists the short hash and the subject of each commit that is reachable from `HEAD` and from
    /// no other local branch.
    pub fn list_unmerged_commits(&self) -> Result<Vec<String>> {
        let exclusion = format!("--exclude={}", self.read_head()?.branch.unwrap_or_default());
        let query = ["log", "--format=%h %s", "HEAD", "--not", &exclusion, "--branches", "--"];
        Ok(self.run(&query)?.lines().map(str::to_owned).collect())
    }
}

/// Opens the linked worktree of `git_dir`. Returns `None` if the worktree directory now belongs to
/// a different worktree.
fn open_linked_worktree(git_dir: PathBuf) -> io::Result<Option<Repository>> {
    let dot_git = git_dir.join(fs::read_to_string(git_dir.join("gitdir"))?.trim());
    let Some(root) = dot_git.parent() else { return Ok(None) };
    let git_dir = fs::canonicalize(git_dir)?;
    Ok(Repository::open(&fs::canonicalize(root)?).filter(|worktree| worktree.git_dir == git_dir))
}

fn is_not_found(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
