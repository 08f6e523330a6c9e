//! Fetches from and pushes to a remote, and reads and writes the commits that are transferred.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use super::command::{DISABLE_HOOKS, create_input_file, read_output, read_stdout};
use super::{CommitId, Repository};
use crate::error::{Error, ErrorKind, Result};

/// A file in the tree of a commit.
pub struct TreeFile {
    /// The id of the blob.
    pub object: String,
    pub path: String,
}

impl Repository {
    /// Returns the names of the configured remotes.
    pub fn list_remotes(&self) -> Result<Vec<String>> {
        Ok(self.run(&["remote"])?.lines().map(str::to_owned).collect())
    }

    /// Fetches `remote_ref` from `address` into `tracking_ref` and returns the fetched commit. If
    /// the remote has no such ref, deletes `tracking_ref` and returns `None`.
    pub fn fetch_ref(
        &self,
        address: &str,
        remote_ref: &str,
        tracking_ref: &str,
    ) -> Result<Option<CommitId>> {
        let mut fetch = self.build_command_without_hooks(&["fetch", "--quiet", "--prune"]);
        fetch.args(["--no-prune-tags", "--no-tags", "--no-recurse-submodules", "--no-filter"]);
        fetch.args(["--no-write-fetch-head", "--no-auto-maintenance", "--refmap="]);
        fetch.arg(format!("--negotiation-tip={tracking_ref}*"));
        // A pattern, unlike an exact name, may match no ref.
        fetch.args(["--", address, &format!("+{remote_ref}*:{tracking_ref}*")]);
        run_transport(&mut fetch)?;
        self.query_commit(&["rev-parse", "--quiet", "--verify", tracking_ref])
    }

    /// Fast-forwards `remote_ref` of `address` to `commit`.
    pub fn push_commit(&self, address: &str, commit: &CommitId, remote_ref: &str) -> Result<()> {
        let mut push = self.build_command_without_hooks(&["push", "--quiet", "--no-follow-tags"]);
        push.args(["--recurse-submodules=no", "--", address, &format!("{commit}:{remote_ref}")]);
        run_transport(&mut push)
    }

    /// Sets the local ref `reference` to `commit`.
    pub fn update_ref(&self, reference: &str, commit: &CommitId) -> Result<()> {
        read_stdout(&mut self.build_command_without_hooks(&["update-ref", reference, commit]))
            .map(drop)
    }

    /// Returns whether `tip` equals `commit` or is a descendant of `commit`, which may have been
    /// pruned.
    pub fn is_descendant_of(&self, tip: &CommitId, commit: &CommitId) -> Result<bool> {
        if tip == commit {
            return Ok(true);
        }
        let object = format!("{commit}^{{commit}}");
        if self.run_optional_query(&["rev-parse", "--quiet", "--verify", &object])?.is_none() {
            return Ok(false);
        }
        Ok(self.run_optional_query(&["merge-base", "--is-ancestor", commit, tip])?.is_some())
    }

    /// Returns the files added by the commits in the range `base..tip`.
    pub fn list_added_files(
        &self,
        base: Option<&CommitId>,
        tip: &CommitId,
    ) -> Result<Vec<TreeFile>> {
        let mut args = vec!["rev-list", "--objects", tip, "--not"];
        args.extend(base.map(CommitId::as_str));
        let mut files = Vec::new();
        for line in self.run(&args)?.lines() {
            // Commits and root trees have no path.
            if let Some((object, path)) = line.split_once(' ')
                && !path.is_empty()
            {
                files.push(TreeFile { object: object.to_owned(), path: path.to_owned() });
            }
        }
        Ok(files)
    }

    /// Calls `consume` with each file in `files`, the file's size in bytes and a content reader.
    /// `consume` must read the content to the end.
    pub fn stream_files(
        &self,
        files: &[TreeFile],
        mut consume: impl FnMut(&TreeFile, u64, &mut dyn Read) -> Result<()>,
    ) -> Result<()> {
        let mut command = self.build_command(&["cat-file", "--batch=%(objectsize)"]);
        let object_ids: String = files.iter().map(|file| format!("{}\n", file.object)).collect();
        let input = create_input_file(object_ids.as_bytes())?;
        command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(Error::io("git".as_ref()))?;
        let mut stream = BufReader::new(child.stdout.take().expect("stdout is piped"));
        let result = files.iter().try_for_each(|file| {
            // Each object is a line with its size, its content, and a line end.
            let mut lines = (&mut stream).lines().map_while(io::Result::ok);
            let size = lines.find(|line| !line.is_empty()).and_then(|line| line.parse().ok());
            let size = size.ok_or_else(|| {
                let message = format!("git cannot read object {} ({})", file.object, file.path);
                Error::new(ErrorKind::Git, message, "run `git fsck` to check the repository")
            })?;
            consume(file, size, &mut (&mut stream).take(size))
        });
        // If `consume` failed, closing the pipe terminates git, so git's exit status is ignored.
        drop(stream);
        let _ = child.wait();
        result
    }

    /// Creates a commit whose tree contains only `files`, given as (name, content) pairs, and
    /// returns the commit id. The commit is signed if `commit.gpgSign` is set.
    pub fn commit_files(
        &self,
        parent: Option<&CommitId>,
        message: &str,
        files: &[(String, &[u8])],
    ) -> Result<CommitId> {
        let mut entries = String::new();
        for (name, content) in files {
            let blob = self.run_git_with_input(&["hash-object", "-w", "--stdin"], content)?;
            entries += &format!("100644 blob {}\t{name}\n", parse_object_id(&blob));
        }
        let tree = parse_object_id(&self.run_git_with_input(&["mktree"], entries.as_bytes())?);
        let mut commit = self.build_command(&["commit-tree", "-m", message, &tree]);
        if let Some(parent) = parent {
            commit.args(["-p", parent.as_str()]);
        }
        let signing = self.run(&["config", "--type=bool", "--default=false", "commit.gpgSign"])?;
        if signing.trim() == "true" {
            commit.arg("-S");
        }
        // A CI job often has no git identity. The author is recorded in each event, independently
        // of the commit.
        if !read_output(&mut self.build_command(&["var", "GIT_COMMITTER_IDENT"]))?.status.success()
        {
            tracing::debug!("git has no committer identity; committing as taskpack");
            for role in ["AUTHOR", "COMMITTER"] {
                commit.env(format!("GIT_{role}_NAME"), "taskpack");
                commit.env(format!("GIT_{role}_EMAIL"), "taskpack@example.invalid");
            }
        }
        CommitId::from_git_output(&parse_object_id(&read_stdout(&mut commit)?))
    }

    /// Builds a git command with `args` and with hooks disabled, because hooks may be repository
    /// files.
    fn build_command_without_hooks(&self, args: &[&str]) -> Command {
        let mut command = self.build_command(&DISABLE_HOOKS);
        command.args(["-c", "advice.pushUpdateRejected=false"]).args(args);
        command
    }
}

/// Runs the fetch or push `command`. An error includes the complete stderr output, which contains
/// the server's message.
fn run_transport(command: &mut Command) -> Result<()> {
    let output = read_output(command)?;
    if output.status.success() {
        return Ok(());
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let lines = stderr.lines().filter(|line| !line.is_empty() && !line.starts_with("warning:"));
    let message = Vec::from_iter(lines).join("\n");
    Err(Error::new(ErrorKind::Git, message, "check the remote's address and your access to it"))
}

/// Returns the object id that a command printed to `stdout`.
fn parse_object_id(stdout: &[u8]) -> String {
    String::from_utf8_lossy(stdout).trim().to_owned()
}
