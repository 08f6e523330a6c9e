//! `preset`: installs, lists and removes presets.

use std::path::PathBuf;

use serde::Serialize;

use crate::error::Result;
use crate::ops::{Context, Operation};
use crate::preset::{InstalledPreset, PresetPlan, list_presets};

/// Copies a preset into the repository, replacing an installed preset of the same name.
#[derive(Debug, Default)]
pub struct InstallPreset {
    /// The source directory, which contains `rules`, `workflows` or `skills`.
    pub directory: PathBuf,
    /// The name of the installed preset. Defaults to the last component of `directory`.
    pub name: Option<String>,
    /// Whether to report the changes without applying them.
    pub dry_run: bool,
}

/// Removes a preset and the unedited copies of its skills.
#[derive(Debug, Default)]
pub struct RemovePreset {
    /// The name that [`ListPresets`] returns.
    pub name: String,
    /// Whether to report the changes without applying them.
    pub dry_run: bool,
}

/// Lists the installed presets.
#[derive(Debug, Default)]
pub struct ListPresets;

/// The response to [`InstallPreset`] and [`RemovePreset`].
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct PresetChangeResponse {
    /// The name of the preset.
    pub name: String,
    /// The paths of the written files.
    pub written: Vec<String>,
    /// The paths of the removed files.
    pub removed: Vec<String>,
    /// Whether the changes were reported without being applied.
    pub dry_run: bool,
}

/// The response to [`ListPresets`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ListPresetsResponse {
    /// The presets, sorted by name.
    pub items: Vec<InstalledPreset>,
}

impl Operation for InstallPreset {
    type Response = PresetChangeResponse;

    fn run(self, context: &Context) -> Result<PresetChangeResponse> {
        let plan = PresetPlan::for_install(context.root(), &self.directory, self.name)?;
        apply_plan(plan, self.dry_run)
    }
}

impl Operation for RemovePreset {
    type Response = PresetChangeResponse;

    fn run(self, context: &Context) -> Result<PresetChangeResponse> {
        apply_plan(PresetPlan::for_removal(context.root(), self.name)?, self.dry_run)
    }
}

impl Operation for ListPresets {
    type Response = ListPresetsResponse;

    fn run(self, context: &Context) -> Result<ListPresetsResponse> {
        Ok(ListPresetsResponse { items: list_presets(context.root()) })
    }
}

/// Applies `plan` unless `dry_run` is set, and reports its changes.
fn apply_plan(plan: PresetPlan, dry_run: bool) -> Result<PresetChangeResponse> {
    if !dry_run {
        plan.apply_changes()?;
    }
    Ok(PresetChangeResponse {
        written: plan.list_written_paths(),
        removed: plan.list_removed_paths(),
        name: plan.name,
        dry_run,
    })
}
