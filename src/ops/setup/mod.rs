//! Operations on a repository's settings and presets.

mod config;
mod preset;

pub use self::config::{ConfigSetting, ShowConfig, ShowConfigResponse};
pub use self::preset::{
    InstallPreset, ListPresets, ListPresetsResponse, PresetChangeResponse, RemovePreset,
};
pub use crate::preset::{InstalledPreset, PresetDocument};
