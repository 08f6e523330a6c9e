//! The configuration that determines which paths git ignores, as git itself resolves it.

use std::env;
use std::path::{Path, PathBuf};

use super::Repository;
use super::command::{build_command_in_directory, create_spawn_error, parse_optional_output};
use crate::error::Result;

const PATH_KEYS_REGEX: &str = r"^(core\.excludesfile|include\.path|includeif\..*\.path)$";

/// The ignore settings of one repository, or of the user outside a repository.
#[derive(Default)]
pub struct IgnoreConfig {
    /// The pattern files that have lower precedence than every `.gitignore`, in ascending order of
    /// precedence.
    pub exclude_files: Vec<PathBuf>,
    /// The value of `core.ignoreCase`.
    pub ignore_case: bool,
    /// The files whose creation, change or deletion can change these settings.
    pub config_files: Vec<PathBuf>,
}

impl IgnoreConfig {
    /// Reads the settings that apply in `directory`, which is not a working tree.
    pub fn read_outside_repository(directory: &Path) -> Result<Self> {
        let args = ["config", "-z", "--show-origin", "--type=path", "--get-regexp"];
        let output =
            match build_command_in_directory(directory, &args).arg(PATH_KEYS_REGEX).output() {
                // If git is not installed, there is no git configuration. A plain directory requires
                // neither git nor its configuration.
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                    tracing::debug!("git is not installed; using no global excludes");
                    return Ok(Self::default());
                }
                output => output.map_err(create_spawn_error)?,
            };
        Ok(Self::parse_listing(directory, &parse_optional_output(output)?.unwrap_or_default()))
    }

    /// Parses `listing`, in which each setting is `ORIGIN\0KEY\nVALUE\0`.
    fn parse_listing(directory: &Path, listing: &str) -> Self {
        let home = env::home_dir().unwrap_or_default();
        let config_home = get_path_variable("XDG_CONFIG_HOME").unwrap_or(home.join(".config"));
        let mut excludes_file = config_home.join("git/ignore");
        let mut config_files = vec![
            get_path_variable("GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig".into()),
            get_path_variable("GIT_CONFIG_GLOBAL").unwrap_or(home.join(".gitconfig")),
            config_home.join("git/config"),
        ];
        for [origin, setting] in listing.split('\0').collect::<Vec<_>>().as_chunks().0 {
            let (key, value) = setting.split_once('\n').unwrap_or((setting, ""));
            let origin_file = origin.strip_prefix("file:").map(|path| directory.join(path));
            if key == "core.excludesfile" {
                excludes_file = value.into();
            } else {
                let base = origin_file.as_deref().and_then(Path::parent).unwrap_or(directory);
                config_files.push(base.join(value));
            }
            config_files.extend(origin_file);
        }
        let mut exclude_files = Vec::new();
        if !excludes_file.as_os_str().is_empty() {
            exclude_files.push(directory.join(excludes_file));
        }
        Self { exclude_files, ignore_case: false, config_files }
    }
}

impl Repository {
    /// Reads the ignore settings from every configuration scope, with includes followed.
    pub fn read_ignore_config(&self) -> Result<IgnoreConfig> {
        let args =
            ["config", "-z", "--show-origin", "--type=path", "--get-regexp", PATH_KEYS_REGEX];
        let listing = self.run_optional_query(&args)?.unwrap_or_default();
        let mut config = IgnoreConfig::parse_listing(&self.root, &listing);
        config.exclude_files.push(self.common_dir.join("info/exclude"));
        config.config_files.push(self.common_dir.join("config"));
        config.config_files.push(self.git_dir.join("config.worktree"));
        if listing.contains("includeif.onbranch:") {
            config.config_files.push(self.git_dir.join("HEAD"));
        }
        let ignore_case = self.run_optional_query(&["config", "--type=bool", "core.ignoreCase"])?;
        config.ignore_case = ignore_case.is_some_and(|value| value.trim() == "true");
        Ok(config)
    }
}

/// Returns the environment variables that select or override git's configuration, sorted.
pub fn list_config_variables() -> Vec<String> {
    let mut variables = Vec::new();
    for (name, value) in env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"GIT_CONFIG") || name == "XDG_CONFIG_HOME" {
            variables.push(format!("{}={}", name.display(), value.display()));
        }
    }
    variables.sort_unstable();
    variables
}

/// Returns the environment variable `name` as a path, or `None` if the variable is unset or empty.
fn get_path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
