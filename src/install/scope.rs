//! Locates the configuration files of clients in a repository or in the home directory.

use std::env;
use std::path::{Path, PathBuf};

use super::edit::ManagedEntry;
use super::entries::{IntegrationPart, build_integration_parts};
use crate::error::{Error, ErrorKind, Result};
use crate::hooks::{AgentClient, CLIENTS, resolve_worktree_file};
use crate::workspace::{STATE_DIRECTORY, Workspace, confined_fs};

/// The maximum size of a configuration file. `~/.claude.json` can reach several megabytes.
const MAX_CONFIG_BYTES: u64 = 64 << 20;
/// The file that records how to undo each edit.
pub const MANIFEST_FILE_NAME: &str = "setup.json";

/// The directory tree in which integrations are installed.
pub enum InstallScope {
    Repository(Workspace),
    Home(PathBuf),
}

impl InstallScope {
    pub fn from_home_dir() -> Result<Self> {
        match env::home_dir().map(|directory| directory.canonicalize()) {
            Some(Ok(directory)) => Ok(Self::Home(directory)),
            _ => Err(Error::new(ErrorKind::NotFound, "cannot find the home directory", "set HOME")),
        }
    }

    pub(super) fn get_root(&self) -> &Path {
        match self {
            Self::Repository(workspace) => &workspace.root,
            Self::Home(directory) => directory,
        }
    }

    pub(super) fn list_parts(&self, client: &AgentClient) -> Vec<IntegrationPart> {
        match self {
            Self::Repository(_) => build_integration_parts(client, &client.repository_files),
            Self::Home(_) => build_integration_parts(client, &client.home_files),
        }
    }

    /// Resolves the configuration `file` of `client`. Symbolic links in the home directory are
    /// trusted, and may point anywhere.
    pub(super) fn resolve_file(&self, client: Option<&AgentClient>, file: &str) -> Result<PathBuf> {
        match self {
            Self::Repository(workspace) => {
                confined_fs::resolve_confined_path(&workspace.root, file)
            }
            Self::Home(home_dir) => {
                let relocated = client.and_then(|client| find_relocated_file(client, file));
                confined_fs::resolve_symlinks(&home_dir.join(relocated.unwrap_or(file.into())))
            }
        }
    }

    /// Returns the first candidate file of `part` that exists and does not import the last
    /// candidate. Falls back to the last candidate.
    pub(super) fn select_file(
        &self,
        client: Option<&AgentClient>,
        part: &IntegrationPart,
    ) -> Result<PathBuf> {
        let (default_file, preferred_files) =
            part.candidate_files.split_last().expect("a part has a candidate file");
        for file in preferred_files {
            let path = self.resolve_file(client, file)?;
            if read_config_text(&path)?.is_some_and(|text| !has_import(&text, default_file)) {
                return Ok(path);
            }
        }
        self.resolve_file(client, default_file)
    }

    /// Formats `path` relative to the repository root, or with a `~/` prefix.
    pub(super) fn format_path(&self, path: &Path) -> String {
        let relative = confined_fs::format_path(self.get_root(), path);
        match self {
            Self::Home(home_dir) if path.starts_with(home_dir) => format!("~/{relative}"),
            _ => relative,
        }
    }

    /// Returns `true` if this scope contains a file or directory that `client` creates.
    pub(super) fn is_client_detected(&self, client: &AgentClient) -> bool {
        let root = self.get_root();
        client.detection_paths.iter().any(|path| root.join(path).symlink_metadata().is_ok())
    }

    /// Returns `true` if a configuration file that is specific to `client` contains a managed
    /// entry.
    pub(super) fn is_client_installed(&self, client: &AgentClient) -> bool {
        let shared_files: Vec<&str> = CLIENTS
            .iter()
            .filter(|other| other.name != client.name)
            .flat_map(|other| self.list_parts(other))
            .flat_map(|part| part.candidate_files)
            .copied()
            .collect();
        for part in self.list_parts(client) {
            for file in part.candidate_files {
                if !shared_files.contains(file)
                    && let Ok(path) = self.resolve_file(Some(client), file)
                    && file_contains_entry(&path, &part.entry)
                {
                    return true;
                }
            }
        }
        false
    }

    pub(super) fn resolve_manifest_path(&self) -> Result<PathBuf> {
        match self {
            Self::Repository(workspace) => resolve_worktree_file(workspace, MANIFEST_FILE_NAME),
            Self::Home(home_dir) => Ok(home_dir.join(STATE_DIRECTORY).join(MANIFEST_FILE_NAME)),
        }
    }
}

/// Returns the location of `file` if an environment variable relocates the directory of `client`.
fn find_relocated_file(client: &AgentClient, file: &str) -> Option<PathBuf> {
    let dir_override = client.config_dir_override?;
    let relative_path = match file.strip_prefix(dir_override.default_dir) {
        Some(relative_path) => relative_path,
        // A top-level file such as `.claude.json` is relocated too.
        None if !file.contains('/') => file,
        None => return None,
    };
    let directory = env::var_os(dir_override.variable).filter(|value| !value.is_empty())?;
    Some(Path::new(&directory).join(relative_path))
}

/// Returns `true` if `text` imports `file` with the `@path` syntax of instruction files.
fn has_import(text: &str, file: &str) -> bool {
    text.split_whitespace().any(|word| word.starts_with('@') && word.ends_with(file))
}

/// Returns `true` if `path` is readable and contains `entry`, possibly customized.
pub fn file_contains_entry(path: &Path, entry: &ManagedEntry) -> bool {
    matches!(read_config_text(path), Ok(Some(text)) if entry.is_present_in_content(&text))
}

/// Reads `path` as UTF-8 text without NUL characters. Returns `None` if it does not exist.
pub fn read_config_text(path: &Path) -> Result<Option<String>> {
    let Some(bytes) = confined_fs::read_file(path, MAX_CONFIG_BYTES)? else { return Ok(None) };
    match String::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => Ok(Some(text)),
        _ => {
            let message = format!("{} is not UTF-8 text", path.display());
            Err(Error::new(ErrorKind::Config, message, "save it as UTF-8, which agents expect"))
        }
    }
}
