//! Installs, checks and uninstalls the integrations with agent clients and git.

mod checks;
mod commands;
mod edit;
mod entries;
mod git_hooks;
mod plan;
#[cfg(test)]
mod plugin;
mod response;
mod scope;

pub use self::checks::check_integrations;
pub use self::commands::{InitRequest, UninstallRequest};
pub use self::scope::InstallScope;
