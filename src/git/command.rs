//! Runs `git` with settings that prevent the repository from starting other programs, and converts
//! git failures to errors that name the cause.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::Repository;
use crate::error::{Error, ErrorKind, Result};

/// The environment variables that git sets for hooks. If inherited, these variables would select
/// the wrong repository.
const LOCATION_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_NAMESPACE"];

/// Settings that make git's output parseable and prevent git from starting other programs.
const FIXED_SETTINGS: [&str; 5] = [
    "core.fsmonitor=false",
    "core.quotePath=false",
    "log.showSignature=false",
    "color.ui=never",
    "i18n.logOutputEncoding=UTF-8",
];

/// The arguments that disable hooks, which may be files of the repository.
pub(super) const DISABLE_HOOKS: [&str; 2] = ["-c", "core.hooksPath=/dev/null"];

/// The name of an empty environment variable for `--config-env`. Unlike `-c`, that option can clear
/// a key that contains `=`.
const EMPTY_VARIABLE: &str = "TASKPACK_EMPTY";

impl Repository {
    /// Builds a `git` command that takes no optional lock, fetches no missing object and starts no
    /// file monitor, pager or signature check. A diff also needs `--no-ext-diff --no-textconv`.
    pub(super) fn build_command(&self, args: &[&str]) -> Command {
        build_command_in_directory(&self.root, args)
    }

    /// Builds a command that reads working-tree files, such as `status` or `diff`, with every
    /// configured content filter disabled.
    pub(super) fn build_command_without_filters(&self, args: &[&str]) -> Result<Command> {
        Ok(self.build_command_without_keys(&self.list_filter_keys()?, args))
    }

    /// Lists the configuration keys that define content filters.
    pub(super) fn list_filter_keys(&self) -> Result<Vec<String>> {
        let keys = self.run_optional_query(&[
            "config",
            "-z",
            "--name-only",
            "--get-regexp",
            r"^filter\.",
        ])?;
        Ok(keys.unwrap_or_default().split_terminator('\0').map(str::to_owned).collect())
    }

    /// Builds a command in which each of the configuration `keys` has an empty value.
    pub(super) fn build_command_without_keys(&self, keys: &[String], args: &[&str]) -> Command {
        let mut command = self.build_command(&[]);
        for key in keys {
            command.arg(format!("--config-env={key}={EMPTY_VARIABLE}"));
        }
        command.args(args);
        command
    }

    /// Runs `git` with `args` and returns its standard output.
    pub(super) fn run(&self, args: &[&str]) -> Result<String> {
        read_stdout(&mut self.build_command(args)).map(String::from_utf8_lossy_owned)
    }

    /// Runs a git query with `args`, such as `config --get` or `rev-parse --quiet --verify`.
    /// Returns `None` for exit code 1, which means that the query has no result.
    pub(super) fn run_optional_query(&self, args: &[&str]) -> Result<Option<String>> {
        parse_optional_output(read_output(&mut self.build_command(args))?)
    }

    /// Runs `git` with `args` and `input` as its standard input, and returns its standard output.
    pub(super) fn run_git_with_input(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        read_stdout(self.build_command(args).stdin(create_input_file(input)?))
    }

    /// Runs the command of [`Self::build_command_without_filters`] and returns its standard output.
    pub(super) fn run_git_without_filters(&self, args: &[&str]) -> Result<String> {
        read_stdout(&mut self.build_command_without_filters(args)?)
            .map(String::from_utf8_lossy_owned)
    }
}

/// Builds the command of [`Repository::build_command`] for any working `directory`.
pub(super) fn build_command_in_directory(directory: &Path, args: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.current_dir(directory).stdin(Stdio::null());
    command.args(["--no-pager", "--no-optional-locks", "--literal-pathspecs"]);
    for setting in FIXED_SETTINGS {
        command.args(["-c", setting]);
    }
    for variable in LOCATION_VARIABLES {
        command.env_remove(variable);
    }
    command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_TERMINAL_PROMPT", "0");
    command.env("LANGUAGE", "en").env(EMPTY_VARIABLE, "");
    command.args(args);
    command
}

/// Writes `input` to a temporary file for use as standard input. Unlike an input pipe, a file
/// cannot deadlock with a full output pipe.
pub(super) fn create_input_file(input: &[u8]) -> Result<File> {
    let file = tempfile::tempfile().and_then(|mut file| {
        file.write_all(input)?;
        file.rewind()?;
        Ok(file)
    });
    file.map_err(Error::io(&std::env::temp_dir()))
}

/// Returns the standard output in `output`, or `None` if the exit code is 1.
pub(super) fn parse_optional_output(output: Output) -> Result<Option<String>> {
    match output.status.code() {
        Some(0) => Ok(Some(String::from_utf8_lossy_owned(output.stdout))),
        Some(1) => Ok(None),
        _ => Err(create_command_error(&output)),
    }
}

/// Runs `command` and returns its standard output, or an error if the exit code is not 0.
pub(super) fn read_stdout(command: &mut Command) -> Result<Vec<u8>> {
    let output = read_output(command)?;
    if output.status.success() { Ok(output.stdout) } else { Err(create_command_error(&output)) }
}

/// Runs `command` and returns its output, regardless of the exit code.
pub(super) fn read_output(command: &mut Command) -> Result<Output> {
    tracing::debug!(?command, "running git");
    command.output().map_err(create_spawn_error)
}

/// Converts `cause`, the I/O error from spawning git, to an `Error`.
pub(super) fn create_spawn_error(cause: io::Error) -> Error {
    let message = format!("cannot run git: {cause}");
    Error::new(ErrorKind::Git, message, "install git and add it to PATH").with_source(cause)
}

/// Converts the `output` of a failed command to an error that includes git's error message.
fn create_command_error(output: &Output) -> Error {
    let stderr = String::from_utf8_lossy(&output.stderr);
    let is_diagnosis = |line: &&str| line.starts_with("fatal: ") || line.starts_with("error: ");
    let cause = stderr.lines().find(is_diagnosis).or_else(|| stderr.lines().next());
    let cause = cause.map_or_else(|| output.status.to_string(), str::to_owned);
    let hint = if stderr.contains("safe.directory") {
        "if you trust the repository, run `git config --global --add safe.directory PATH`"
    } else if stderr.contains("promisor") || stderr.contains("lazy fetching") {
        "this partial clone lacks an object; fetch it with git, for example with `git diff REVISION`"
    } else {
        "run `git status` to check that git can read the repository"
    };
    Error::new(ErrorKind::Git, format!("git failed: {cause}"), hint)
}
