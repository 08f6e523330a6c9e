//! Records the inherited environment variables that can change the result of a command.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::command::is_word_in_list;
use super::command::selection::COSMETIC_VARIABLES;
use crate::redact::{PLACEHOLDER, redact_secrets};

/// Environment variables from which tools read options.
const OPTION_VARIABLES: &str = "PYTEST_ADDOPTS PYTEST_PLUGINS PYTEST_DISABLE_PLUGIN_AUTOLOAD \
    PYTHONOPTIMIZE PYTHONWARNINGS DJANGO_SETTINGS_MODULE TOXENV TOX_SKIP_ENV NOXSESSION SKIP \
    RUSTFLAGS RUSTDOCFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_BUILD_TARGET NEXTEST_PROFILE \
    GOFLAGS GOOS GOARCH CGO_ENABLED NODE_ENV NODE_OPTIONS CFLAGS CXXFLAGS CPPFLAGS LDFLAGS \
    GTEST_FILTER SPEC_OPTS TESTOPTS RAILS_ENV MAVEN_ARGS";
/// Environment variables that shells, terminals and agents set for internal use.
const SHELL_VARIABLES: &str = "_ PWD OLDPWD SHLVL LINES COLORTERM DISPLAY WINDOWID STY PS1 \
    LS_COLORS PAGER EDITOR VISUAL";
const SHELL_PREFIXES: &str = "TASKPACK_ TERM_ SSH_ XDG_ TMUX DBUS_ GIT_ VSCODE_ ITERM_ KITTY_ \
    WT_ CLAUDE CODEX_ CURSOR_ GEMINI_CLI COPILOT_ OPENCODE";
const BOOLEAN_VALUES: &str = "0 1 true false yes no on off";

/// Maps environment variable names to redacted values. Only tool options and booleans have a stored
/// value, because any other value may be a secret.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EnvironmentSnapshot(BTreeMap<String, Option<String>>);

impl EnvironmentSnapshot {
    /// Captures the environment of this process.
    pub fn from_process() -> Self {
        let mut variables = BTreeMap::new();
        for (name, value) in std::env::vars_os() {
            let name = name.to_string_lossy();
            let value = value.to_string_lossy();
            if value.is_empty() || is_ignored_variable(&name) {
                continue;
            }
            let is_stored = is_word_in_list(&name, OPTION_VARIABLES)
                || is_word_in_list(&value.to_lowercase(), BOOLEAN_VALUES);
            let stored_value = is_stored.then(|| redact_secrets(&value).into_owned());
            variables.insert(redact_secrets(&name).into_owned(), stored_value);
        }
        Self(variables)
    }

    /// Lists the names of the variables whose values may differ between `self` and `other`.
    pub fn list_differences<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a str> {
        let mut names = BTreeSet::new();
        for (name, value) in self.0.iter().chain(&other.0) {
            let is_redacted = value.as_ref().is_some_and(|value| value.contains(PLACEHOLDER));
            if is_redacted || self.0.get(name) != other.0.get(name) {
                names.insert(name.as_str());
            }
        }
        names
    }

    /// Returns `true` if a build or test tool reads options from the variable `name`.
    pub fn is_option_variable(name: &str) -> bool {
        is_word_in_list(name, OPTION_VARIABLES)
    }
}

fn is_ignored_variable(name: &str) -> bool {
    is_word_in_list(name, COSMETIC_VARIABLES)
        || is_word_in_list(name, SHELL_VARIABLES)
        || SHELL_PREFIXES.split_whitespace().any(|prefix| name.starts_with(prefix))
}
