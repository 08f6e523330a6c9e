//! Merges entries into JSON or JSONC, preserving its formatting and comments.
//!
//! Taskpack manages the property named `taskpack` and the hooks that run `taskpack hook`. An entry
//! that already exists is never modified.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::{Map, Value};

use super::{EditResult, RemovalMode, SERVER_KEY};

/// Parser options that enable only the JSON extensions that the clients accept.
const PARSE_OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Returns `text` with the properties of `entry` merged into it.
pub fn add_entry(text: &str, entry: &Value) -> EditResult {
    let (root, object) = parse_document(text)?;
    merge_properties(&object, entry)?;
    Ok(root.to_string())
}

/// Returns `text` without `entry`, or an empty string if no user content remains.
pub fn remove_entry(text: &str, entry: &Value, mode: RemovalMode) -> EditResult {
    let (root, object) = parse_document(text)?;
    if !remove_properties(&object, entry, mode) {
        return Ok(text.to_owned());
    }
    let remaining = root.to_string();
    // Strict parsing fails on comments, which are user content.
    if let Ok(properties) = serde_json::from_str::<Map<String, Value>>(&remaining)
        && properties.iter().all(|(key, value)| entry.get(key) == Some(value))
    {
        return Ok(String::new());
    }
    Ok(remaining)
}

fn parse_document(text: &str) -> EditResult<(CstRootNode, CstObject)> {
    let root = CstRootNode::parse(text, &PARSE_OPTIONS).map_err(|cause| cause.to_string())?;
    let object = root.object_value_or_create().ok_or("the top-level value is not a JSON object")?;
    Ok((root, object))
}

/// Returns the last property named `key` in `object`, because clients use the last duplicate key.
fn find_property(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    let mut properties = object.properties().into_iter();
    properties.rfind(|property| property.decoded_name().as_deref() == Some(key))
}

/// Recursively adds the properties and hooks of `entry` that `object` lacks.
fn merge_properties(object: &CstObject, entry: &Value) -> EditResult<()> {
    for (key, value) in entry.as_object().into_iter().flatten() {
        let Some(property) = find_property(object, key) else {
            object.append(key, to_cst_value(value));
            continue;
        };
        match value {
            Value::Object(_) if key != SERVER_KEY => {
                let nested = property.object_value().ok_or(format!("`{key}` is not an object"))?;
                merge_properties(&nested, value)?;
            }
            Value::Array(hooks) => {
                let array = property.array_value().ok_or(format!("`{key}` is not an array"))?;
                if find_hook_nodes(&array, &is_taskpack_hook_command).is_empty() {
                    for hook in hooks {
                        array.append(to_cst_value(hook));
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Recursively removes the servers and hooks of `entry` from `object`, along with any container
/// that becomes empty. Returns `true` if `object` changed.
fn remove_properties(object: &CstObject, entry: &Value, mode: RemovalMode) -> bool {
    let mut has_changed = false;
    for (key, value) in entry.as_object().into_iter().flatten() {
        let Some(property) = find_property(object, key) else { continue };
        if key == SERVER_KEY {
            if mode == RemovalMode::All || property.to_serde_value().as_ref() == Some(value) {
                property.remove();
                has_changed = true;
            }
            continue;
        }

        let has_property_changed = if let Some(nested) = property.object_value() {
            remove_properties(&nested, value, mode)
        } else if let Some(array) = property.array_value() {
            remove_hooks(&array, &value[0], mode)
        } else {
            false
        };
        if has_property_changed && property.value().is_some_and(|node| is_empty_container(&node)) {
            property.remove();
        }
        has_changed |= has_property_changed;
    }
    has_changed
}

/// Removes the hooks that match `generated_hook` from `array`, and returns `true` if any hook was
/// removed. `generated_hook` is a handler or a single-handler group.
fn remove_hooks(array: &CstArray, generated_hook: &Value, mode: RemovalMode) -> bool {
    let handler = generated_hook.pointer("/hooks/0").unwrap_or(generated_hook);
    let nodes = find_hook_nodes(array, &|command| match mode {
        RemovalMode::Generated => handler["command"] == command,
        RemovalMode::All => is_taskpack_hook_command(command),
    });
    let has_matches = !nodes.is_empty();
    for node in nodes {
        node.remove();
    }
    has_matches
}

/// Returns the hooks in `array` whose command satisfies `matches_command`. A group is returned as
/// one node if all of its hooks match.
fn find_hook_nodes(array: &CstArray, matches_command: &dyn Fn(&str) -> bool) -> Vec<CstNode> {
    let mut nodes = Vec::new();
    for element in array.elements() {
        let Some(object) = element.as_object() else { continue };
        if let Some(group) = object.array_value("hooks") {
            let matches = find_hook_nodes(&group, matches_command);
            if !matches.is_empty() && matches.len() == group.elements().len() {
                nodes.push(element);
            } else {
                nodes.extend(matches);
            }
        } else if let Some(property) = object.get("command")
            && let Some(Value::String(command)) = property.to_serde_value()
            && matches_command(&command)
        {
            nodes.push(element);
        }
    }
    nodes
}

/// Returns `true` if `node` contains only brackets and whitespace, with no values or comments.
fn is_empty_container(node: &CstNode) -> bool {
    node.to_string()
        .chars()
        .all(|character| character.is_whitespace() || "{}[]".contains(character))
}

/// Returns `true` if `command` runs only `taskpack hook`. The program may have a Unix or Windows
/// path, and may follow variable assignments.
fn is_taskpack_hook_command(command: &str) -> bool {
    let Some((prefix, _)) = command.split_once(" hook ") else { return false };
    let program = prefix.trim().rsplit([' ', '/', '\\']).next().unwrap_or_default();
    program.trim_matches(['"', '\'']).trim_end_matches(".exe") == "taskpack"
        && !command.contains([';', '&'])
        && !prefix.contains('|')
}

fn to_cst_value(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_cst_value).collect()),
        Value::Object(properties) => CstInputValue::Object(
            properties.iter().map(|(key, value)| (key.clone(), to_cst_value(value))).collect(),
        ),
    }
}
