//! Loads `taskpack.toml`. The repository's file overrides the user's file, and both files are
//! optional.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};

use super::Workspace;
pub use super::path_matcher::{PathMatcher, strip_negation};
use super::scan_config::ScanConfig;
use crate::error::{Error, ErrorKind, Result};
use crate::text;

pub const CONFIG_FILE_NAME: &str = "taskpack.toml";
const MAX_CONFIG_BYTES: usize = 4 << 20;
const DEFAULT_FILE_SIZE_BYTES: u64 = 2 << 20;
/// The upper bound of `max_file_size`, so that a repository's configuration cannot exhaust memory.
const MAX_FILE_SIZE_BYTES: u64 = 64 << 20;
/// The multiplier of the size limit for a notebook, which consists mostly of unindexed outputs.
const NOTEBOOK_SIZE_FACTOR: u64 = 16;

/// The merged content of the configuration files.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub index: IndexConfig,
    pub scan: ScanConfig,
    pub team: TeamConfig,
}

/// The `[team]` table.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct TeamConfig {
    /// The agents that may write; an empty list allows all agents. The list prevents mistakes and
    /// is not access control.
    pub writers: Vec<String>,
}

/// The `[index]` table.
#[derive(Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct IndexConfig {
    /// The patterns of the files to index. An empty list includes all files.
    pub include: PathMatcher,
    /// The files and directories to skip.
    pub exclude: PathMatcher,
    /// The size in bytes above which a file is skipped.
    #[serde(deserialize_with = "deserialize_file_size")]
    pub max_file_size: u64,
}

impl Default for IndexConfig {
    fn default() -> Self {
        Self {
            include: PathMatcher::default(),
            exclude: PathMatcher::default(),
            max_file_size: DEFAULT_FILE_SIZE_BYTES,
        }
    }
}

impl IndexConfig {
    /// Returns whether `include` is empty or matches the file `path`.
    pub fn is_included(&self, path: &str) -> bool {
        self.include.is_empty() || self.include.matches(path)
    }

    /// Returns the maximum size in bytes at which the file `path` is indexed.
    pub fn get_size_limit(&self, path: &str) -> u64 {
        let factor = if text::is_notebook(path) { NOTEBOOK_SIZE_FACTOR } else { 1 };
        (self.max_file_size * factor).min(MAX_FILE_SIZE_BYTES)
    }
}

/// Deserializes `max_file_size`, and rejects a value outside `1..=MAX_FILE_SIZE_BYTES`.
fn deserialize_file_size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    match u64::deserialize(deserializer)? {
        size @ 1..=MAX_FILE_SIZE_BYTES => Ok(size),
        size => Err(D::Error::custom(format!(
            "max_file_size is {size}, but must be 1 to {MAX_FILE_SIZE_BYTES} bytes"
        ))),
    }
}

/// Validates the configuration files of `workspace` and merges them key by key.
pub(super) fn load_merged_config(workspace: &Workspace) -> Result<Config> {
    let mut merged = toml::Table::new();
    for (file_name, text) in read_config_files(workspace)? {
        // Each file is validated before the merge, which discards line numbers.
        parse_toml::<Config>(&file_name, &text)?;
        merge_tables(&mut merged, parse_toml(&file_name, &text)?);
    }
    merged.try_into().map_err(|cause: toml::de::Error| {
        Error::new(ErrorKind::Config, &cause, "check taskpack.toml").with_source(cause)
    })
}

/// Returns the display name and the text of each configuration file, lowest precedence first.
///
/// An unreadable configuration file is an error, because its settings may exclude files from the
/// index.
pub fn read_config_files(workspace: &Workspace) -> Result<Vec<(String, String)>> {
    let repository_path = find_repository_config(workspace)?;
    let mut files = Vec::new();
    if let Some(path) = find_user_config() {
        files.push((path.display().to_string(), read_config_text(&path)?));
    }
    if let Some(path) = repository_path {
        files.push((CONFIG_FILE_NAME.to_owned(), read_config_text(&path)?));
    }
    Ok(files)
}

/// Returns the path of the user's configuration file, or `None` if the file does not exist.
fn find_user_config() -> Option<PathBuf> {
    let config_home =
        env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).or_else(dirs::config_dir)?;
    let path = config_home.join("taskpack").join(CONFIG_FILE_NAME);
    path.is_file().then_some(path)
}

/// Returns the canonical path of the configuration file of `workspace`, or `None` if the file does
/// not exist. Returns `ErrorKind::Config` if the file is a symbolic link to a path outside the
/// root.
fn find_repository_config(workspace: &Workspace) -> Result<Option<PathBuf>> {
    let path = match fs::canonicalize(workspace.root.join(CONFIG_FILE_NAME)) {
        Ok(path) if path.is_file() => path,
        _ => return Ok(None),
    };
    if !path.starts_with(&workspace.root) {
        let message =
            format!("{CONFIG_FILE_NAME} is a symbolic link to a file outside the repository");
        return Err(Error::new(ErrorKind::Config, message, "replace the link with a copy"));
    }
    Ok(Some(path))
}

fn read_config_text(path: &Path) -> Result<String> {
    let file = File::open(path).map_err(Error::io(path))?;
    text::read_bounded_text(path, file, MAX_CONFIG_BYTES)
}

/// Merges `overrides` into `base` recursively. Any value other than a table is replaced.
fn merge_tables(base: &mut toml::Table, overrides: toml::Table) {
    for (key, value) in overrides {
        match (base.get_mut(&key), value) {
            (Some(toml::Value::Table(base_table)), toml::Value::Table(override_table)) => {
                merge_tables(base_table, override_table);
            }
            (_, value) => {
                base.insert(key, value);
            }
        }
    }
}

/// Parses the TOML `text` of the file `file_name`. An error has the line number and, for a
/// misspelled key or value, a suggestion.
pub fn parse_toml<T: DeserializeOwned>(file_name: &str, text: &str) -> Result<T> {
    toml::from_str(text).map_err(|cause: toml::de::Error| {
        let offset = cause.span().map_or(0, |span| span.start);
        let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        let message = format!("{file_name}:{line}: {}", cause.message().trim());
        let hint = match suggest_spelling(cause.message()) {
            Some(suggestion) => format!("did you mean `{suggestion}`?"),
            None => "correct that line; docs/configuration.md lists the settings".to_owned(),
        };
        Error::new(ErrorKind::Config, message, hint).with_source(cause)
    })
}

/// Returns the expected name that is closest to the unknown name in `serde_message`.
///
/// serde exposes these names only as text: ``unknown field `x`, expected one of `a`, `b` ``.
fn suggest_spelling(serde_message: &str) -> Option<&str> {
    let mut names = serde_message.strip_prefix("unknown")?.split('`').skip(1).step_by(2);
    let unknown_name = names.next()?;
    text::find_closest_match(unknown_name, names)
}
