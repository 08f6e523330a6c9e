//! Presets: directories of rules, workflows and skills that are installed in a repository.

mod document;
mod front_matter;
mod installation;

use std::fs;
use std::path::Path;

use serde::Serialize;

pub use self::document::{PresetDocument, fit_rules, load_matching_rules, load_workflows};
pub use self::installation::PresetPlan;
use crate::workspace::confined_fs::resolve_confined_path;

const PRESETS_DIR: &str = ".taskpack/presets";
const RULES_DIR: &str = "rules";
const WORKFLOWS_DIR: &str = "workflows";
const SKILLS_DIR: &str = "skills";
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_FILE_COUNT: usize = 1000;

/// The name and top-level entries of an installed preset.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct InstalledPreset {
    /// The name of the preset's directory in `.taskpack/presets`.
    pub name: String,
    /// The entry names in the preset's `rules` directory.
    pub rules: Vec<String>,
    /// The entry names in the preset's `workflows` directory.
    pub workflows: Vec<String>,
    /// The entry names in the preset's `skills` directory.
    pub skills: Vec<String>,
}

/// Lists the presets installed in `root`, sorted by name.
pub fn list_presets(root: &Path) -> Vec<InstalledPreset> {
    let mut presets = Vec::new();
    for name in list_entry_names(root, PRESETS_DIR) {
        let preset_dir = format!("{PRESETS_DIR}/{name}");
        presets.push(InstalledPreset {
            name,
            rules: list_entry_names(root, &format!("{preset_dir}/{RULES_DIR}")),
            workflows: list_entry_names(root, &format!("{preset_dir}/{WORKFLOWS_DIR}")),
            skills: list_entry_names(root, &format!("{preset_dir}/{SKILLS_DIR}")),
        });
    }
    presets
}

/// Returns the sorted names of the non-hidden entries of `directory`. The list is empty if
/// `directory` is unreadable or resolves outside `root`.
fn list_entry_names(root: &Path, directory: &str) -> Vec<String> {
    let Ok(directory) = resolve_confined_path(root, directory) else { return Vec::new() };
    let Ok(entries) = fs::read_dir(directory) else { return Vec::new() };
    let mut names: Vec<_> = entries
        .flatten()
        .take(MAX_FILE_COUNT)
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| !name.starts_with('.'))
        .collect();
    names.sort();
    names
}
