//! Computes and applies JSON merge patches (RFC 7386).

use serde_json::{Map, Value};

/// Returns the patch that transforms `old` into `new`. Objects are compared by key; any other value
/// is replaced.
pub fn compute_diff(old: &Value, new: &Value) -> Value {
    let Value::Object(new_fields) = new else { return new.clone() };
    let mut patch = Map::new();
    for (key, old_value) in old.as_object().into_iter().flatten() {
        if !old_value.is_null() && !new_fields.contains_key(key) {
            patch.insert(key.clone(), Value::Null);
        }
    }
    for (key, new_value) in new_fields {
        if old[key] != *new_value {
            patch.insert(key.clone(), compute_diff(&old[key], new_value));
        }
    }
    patch.into()
}

/// Applies `patch` to `target` in place.
pub fn apply_patch(target: &mut Value, patch: &Value) {
    let Value::Object(patch_fields) = patch else { return target.clone_from(patch) };
    let mut fields = match target.take() {
        Value::Object(fields) => fields,
        _ => Map::new(),
    };
    for (key, value) in patch_fields {
        if value.is_null() {
            fields.shift_remove(key);
        } else {
            apply_patch(fields.entry(key).or_insert(Value::Null), value);
        }
    }
    *target = fields.into();
}

/// Returns `true` if applying `patch` would leave `target` unchanged.
pub fn is_applied(target: &Value, patch: &Value) -> bool {
    match patch {
        Value::Object(fields) => fields.iter().all(|(key, value)| is_applied(&target[key], value)),
        _ => target == patch,
    }
}

/// Returns a JSON pointer (RFC 6901) to each value that `patch` sets or removes.
pub fn list_pointers(patch: &Value) -> Vec<String> {
    let Value::Object(fields) = patch else { return vec![String::new()] };
    let mut pointers = Vec::new();
    for (key, value) in fields {
        let escaped_key = key.replace('~', "~0").replace('/', "~1");
        for suffix in list_pointers(value) {
            pointers.push(format!("/{escaped_key}{suffix}"));
        }
    }
    pointers
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn diff_transforms_old_value_into_new_value() {
        let old = json!({"kept": 1, "removed": 2, "map": {"a": 1}, "list": [1, 2]});
        let new = json!({"kept": 1, "map": {"a": 1, "b": 2}, "list": [2]});

        let patch = compute_diff(&old, &new);

        assert_eq!(patch, json!({"removed": null, "map": {"b": 2}, "list": [2]}));
        assert!(!is_applied(&old, &patch));
        let mut patched = old;
        apply_patch(&mut patched, &patch);
        assert_eq!(patched, new);
        assert!(is_applied(&patched, &patch));
    }

    #[test]
    fn pointers_escape_slashes_and_tildes() {
        let patch = json!({"members": {"a/b~": "dev"}, "lead": null});
        assert_eq!(list_pointers(&patch), ["/members/a~1b~0", "/lead"]);
    }
}
