//! Swift: deinitializers and `Package.swift`.

use serde_json::{Value, json};

pub const MANIFEST_FILE_NAME: &str = "Package.swift";
pub const DEINITIALIZER_NAME: &str = "deinit";

/// Returns every `name:` argument in the `text` of a `Package.swift`, as an array under `name`. The
/// manifest is not executed, so the result is a superset of the target names.
pub fn parse_manifest(text: &str) -> Value {
    let names: Vec<&str> =
        text.split("name:").skip(1).filter_map(|argument| argument.split('"').nth(1)).collect();
    json!({ "name": names })
}
