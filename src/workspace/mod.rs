//! Discovers the workspace root, loads the configuration and walks the working tree. This module
//! operates on paths and repositories, and does not depend on file contents or symbols.

pub mod absent;
pub mod config;
pub mod confined_fs;
pub mod credentials;
pub mod fingerprint;
mod ignore_pattern;
mod ignore_rules;
mod path_matcher;
pub mod repositories;
pub mod scan_config;
pub mod status;
pub mod walk;

use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use self::config::{CONFIG_FILE_NAME, Config};
use crate::error::{Error, ErrorKind, Result};
use crate::git::Repository;
use crate::git::head::HeadState;
use crate::repo_path::RepoPathBuf;
use crate::text::decode_file;

/// The directory that stores the state of a workspace outside git.
pub const STATE_DIRECTORY: &str = ".taskpack";

/// The directory tree that an operation runs on.
#[derive(Clone)]
pub struct Workspace {
    /// The canonical path of the root directory.
    pub root: PathBuf,
    /// The user's working directory, at or below `root`.
    pub current_dir: PathBuf,
    /// The repository at `root`, or `None` outside git.
    pub git: Option<Repository>,
}

impl Workspace {
    /// Finds the workspace that contains `directory`, without starting a process.
    ///
    /// Outside git, the root is the nearest directory with taskpack's configuration or state, or
    /// else `directory`.
    pub fn discover(directory: &Path) -> Result<Self> {
        let current_dir = canonicalize_directory(directory)?;
        // A dotfiles repository in the home directory must not become the root of every project
        // under the home directory.
        let mut candidates = current_dir
            .ancestors()
            .take_while(|candidate| *candidate == current_dir || !is_home_or_above(candidate));
        let git = candidates.clone().find_map(Repository::open);
        let root = match &git {
            Some(repository) => &repository.root,
            None => candidates.find(|candidate| has_root_marker(candidate)).unwrap_or(&current_dir),
        };

        if is_home_or_above(root) && !root.join(CONFIG_FILE_NAME).is_file() {
            let message = format!(
                "refusing to use {} as a repository: it is or contains the home directory",
                root.display()
            );
            let hint = "change to a project directory or pass --repo; to use this directory, \
                create taskpack.toml in it";
            return Err(Error::new(ErrorKind::Usage, message, hint));
        }
        Ok(Self { root: root.to_owned(), git, current_dir })
    }

    /// Returns the branch and commit of the working tree. Both values are `None` outside git and
    /// after an error reading `HEAD`, which is logged.
    pub fn read_head_or_default(&self) -> HeadState {
        self.git.as_ref().map(Repository::read_head_or_default).unwrap_or_default()
    }

    /// Returns the repository at the root, or an error if the root is not a git working tree.
    pub fn require_git(&self) -> Result<&Repository> {
        self.git.as_ref().ok_or_else(|| {
            let message = format!("{} is not a git repository", self.root.display());
            Error::new(ErrorKind::Git, message, "run the command in a git repository")
        })
    }

    /// Loads the user configuration merged with the repository configuration, which takes
    /// precedence.
    pub fn load_config(&self) -> Result<Config> {
        config::load_merged_config(self)
    }

    /// Reads and decodes the file `path`. Returns `None` if the file is missing, unreadable,
    /// outside the root, or reached through a symbolic link.
    pub fn read_file(&self, path: &str) -> Option<String> {
        let absolute_path = self.root.join(path);
        let is_confined = absolute_path.starts_with(&self.root)
            && fs::canonicalize(&absolute_path).ok()? == absolute_path;
        if !is_confined || !absolute_path.is_file() {
            return None;
        }
        let bytes = fs::read(absolute_path).ok()?;
        Some(decode_file(path, &bytes).into_owned())
    }

    /// Converts the user's `input` to a path relative to the root. Returns `None` if the path is
    /// outside the root.
    ///
    /// A relative `input` is resolved against the working directory if the resulting path exists,
    /// and otherwise against the root.
    pub fn to_relative_path(&self, input: &str) -> Option<RepoPathBuf> {
        let mut absolute_path = self.current_dir.join(input);
        if Path::new(input).is_absolute() {
            absolute_path = canonicalize_existing_prefix(&absolute_path)?;
        } else if !absolute_path.exists() {
            absolute_path = self.root.join(input);
        }

        let mut names = Vec::new();
        for component in absolute_path.strip_prefix(&self.root).ok()?.components() {
            if component == Component::ParentDir {
                names.pop()?;
            } else {
                names.push(component.as_os_str().to_str()?);
            }
        }
        Some(names.join("/").into())
    }
}

/// Returns the canonical form of `path`, or `ErrorKind::NotFound` if `path` is not a directory.
fn canonicalize_directory(path: &Path) -> Result<PathBuf> {
    let cause = match fs::canonicalize(path) {
        Ok(directory) if directory.is_dir() => return Ok(directory),
        Ok(_) => std::io::ErrorKind::NotADirectory.into(),
        Err(cause) => cause,
    };
    let message = format!("{} is not a directory", path.display());
    let hint = "pass a directory inside the repository to --repo";
    Err(Error::new(ErrorKind::NotFound, message, hint).with_source(cause))
}

/// Canonicalizes the longest existing ancestor of `path` and appends the rest, so that the path of
/// a deleted file is comparable with the canonical root.
fn canonicalize_existing_prefix(path: &Path) -> Option<PathBuf> {
    path.ancestors().find_map(|ancestor| {
        Some(fs::canonicalize(ancestor).ok()?.join(path.strip_prefix(ancestor).ok()?))
    })
}

/// Returns whether `directory` contains taskpack's configuration file or state directory.
fn has_root_marker(directory: &Path) -> bool {
    directory.join(CONFIG_FILE_NAME).is_file() || directory.join(STATE_DIRECTORY).is_dir()
}

/// Returns whether `directory` is the home directory, one of its ancestors or a file system root.
fn is_home_or_above(directory: &Path) -> bool {
    let home = env::home_dir().and_then(|home| fs::canonicalize(home).ok());
    directory.parent().is_none() || home.is_some_and(|home| home.starts_with(directory))
}
