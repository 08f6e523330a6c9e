//! `config`: lists the effective settings and their sources.

use std::env;

use serde::Serialize;

use crate::error::Result;
use crate::ops::{Context, Operation};
use crate::workspace::config;

/// The key and variable name of each setting that is read from the environment.
const ENVIRONMENT_SETTINGS: [(&str, &str); 4] = [
    ("agent", "TASKPACK_AGENT"),
    ("session", "TASKPACK_SESSION"),
    ("task", "TASKPACK_TASK"),
    ("cache_dir", "TASKPACK_CACHE_DIR"),
];

/// Lists the effective settings.
#[derive(Debug, Default)]
pub struct ShowConfig;

/// The response to [`ShowConfig`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ShowConfigResponse {
    /// All configuration file settings, followed by the environment variables that are set.
    pub settings: Vec<ConfigSetting>,
}

/// The effective value of one setting.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ConfigSetting {
    /// The dotted key, such as `index.exclude`.
    pub key: String,
    /// The effective value.
    pub value: toml::Value,
    /// `default`, or the name of the file or environment variable that sets the value.
    pub source: String,
}

impl Operation for ShowConfig {
    type Response = ShowConfigResponse;

    fn run(self, context: &Context) -> Result<ShowConfigResponse> {
        let effective = toml::Table::try_from(context.workspace.load_config()?)
            .expect("the configuration serializes as a table");
        let mut settings = Vec::new();
        for (key, value) in flatten_table(effective) {
            settings.push(ConfigSetting { key, value, source: "default".to_owned() });
        }

        // A later configuration file overrides an earlier file.
        for (file_name, text) in config::read_config_files(&context.workspace)? {
            for (key, _) in flatten_table(config::parse_toml(&file_name, &text)?) {
                if let Some(setting) = settings.iter_mut().find(|setting| setting.key == key) {
                    setting.source.clone_from(&file_name);
                }
            }
        }

        for (key, variable) in ENVIRONMENT_SETTINGS {
            if let Ok(value) = env::var(variable) {
                let source = format!("${variable}");
                settings.push(ConfigSetting { key: key.to_owned(), value: value.into(), source });
            }
        }
        Ok(ShowConfigResponse { settings })
    }
}

/// Returns the non-table values of `table` with their dotted keys.
fn flatten_table(table: toml::Table) -> Vec<(String, toml::Value)> {
    let mut entries = Vec::new();
    for (key, value) in table {
        let toml::Value::Table(nested) = value else {
            entries.push((key, value));
            continue;
        };
        for (nested_key, value) in flatten_table(nested) {
            entries.push((format!("{key}.{nested_key}"), value));
        }
    }
    entries
}
