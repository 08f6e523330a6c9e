//! Derives the input schemas of tools from the request types. The schemas are kept minimal, because
//! the tool list is sent in every conversation.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

/// The rarely used parameters that are accepted but omitted from tool schemas.
const HIDDEN_PARAMETERS: [&str; 4] = ["dry_run", "explain", "task_type", "diff"];
/// The parameters whose descriptions are included in tool schemas, because their names are not
/// self-explanatory.
const DESCRIBED_PARAMETERS: [&str; 2] = ["about", "command"];

/// The parameters of one request type.
pub struct RequestSchema {
    properties: Map<String, Value>,
    required: Vec<String>,
}

impl RequestSchema {
    pub fn from_type<T: JsonSchema>() -> Self {
        let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
        let schema = settings.into_generator().into_root_schema_for::<T>().to_value();

        let mut properties = Map::new();
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let keep_description = DESCRIBED_PARAMETERS.contains(&name.as_str());
            properties.insert(name.clone(), simplify_schema(property, keep_description));
        }
        let required = serde_json::from_value(schema["required"].clone()).unwrap_or_default();
        Self { properties, required }
    }

    pub fn get_property(&self, name: &str) -> Option<&Value> {
        self.properties.get(name)
    }

    pub fn iter_visible_properties(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.properties.iter().filter(|(name, _)| !HIDDEN_PARAMETERS.contains(&name.as_str()))
    }

    /// Formats a signature such as `note(kind,text,about?)` for `action_name`.
    fn format_signature(&self, action_name: &str) -> String {
        let mut parameters = Vec::new();
        for (name, _) in self.iter_visible_properties() {
            let suffix = if self.required.contains(name) { "" } else { "?" };
            parameters.push(format!("{name}{suffix}"));
        }
        format!("{action_name}({})", parameters.join(","))
    }
}

/// Merges the schemas of a tool's named `actions` into one flat object, because some clients reject
/// a top-level `oneOf`. The description of the `action` property lists each action's parameters.
pub fn build_tool_schema(actions: &[(&str, &RequestSchema)]) -> Map<String, Value> {
    let mut properties = Map::new();
    let required = if let [("", request)] = actions {
        request.required.clone()
    } else {
        properties.insert("action".to_owned(), build_action_property(actions));
        vec!["action".to_owned()]
    };

    for (_, request) in actions {
        for (name, property) in request.iter_visible_properties() {
            let merged = properties.entry(name).or_insert_with(|| property.clone());
            // Keep only the keywords that are equal in all actions, so that the merged schema is
            // valid for each action.
            if let Some(keywords) = merged.as_object_mut() {
                keywords.retain(|keyword, value| property.get(keyword) == Some(value));
            }
        }
    }

    let mut schema = Map::new();
    schema.insert("type".to_owned(), "object".into());
    schema.insert("properties".to_owned(), properties.into());
    if !required.is_empty() {
        schema.insert("required".to_owned(), required.into());
    }
    schema
}

fn build_action_property(actions: &[(&str, &RequestSchema)]) -> Value {
    let names: Vec<_> = actions.iter().map(|(name, _)| name).collect();
    let signatures: Vec<_> =
        actions.iter().map(|(name, request)| request.format_signature(name)).collect();
    json!({"type": "string", "enum": names, "description": signatures.join(" ")})
}

/// Reduces `schema` to its type, allowed values and item schema, plus the description if
/// `keep_description` is set.
fn simplify_schema(schema: &Value, keep_description: bool) -> Value {
    let subschemas = collect_subschemas(schema);
    let mut simplified = Map::new();
    if let Some(&type_name) = collect_keyword_values(&subschemas, "type").first() {
        simplified.insert("type".to_owned(), type_name.clone());
    }

    let mut allowed_values = collect_keyword_values(&subschemas, "enum");
    allowed_values.extend(collect_keyword_values(&subschemas, "const"));
    if !allowed_values.is_empty() {
        simplified.insert("enum".to_owned(), json!(allowed_values));
    }

    if let Some(item_schema) = collect_keyword_values(&subschemas, "items").first() {
        simplified.insert("items".to_owned(), simplify_schema(item_schema, false));
    }
    if keep_description && let Some(description) = schema["description"].as_str() {
        let description = description.trim_end_matches('.').replace('\n', " ");
        simplified.insert("description".to_owned(), description.into());
    }
    simplified.into()
}

/// Returns `schema` and the members of its combinators, in breadth-first order.
fn collect_subschemas(schema: &Value) -> Vec<&Value> {
    let mut subschemas = vec![schema];
    let mut index = 0;
    while let Some(&subschema) = subschemas.get(index) {
        for combinator in ["anyOf", "oneOf", "allOf"] {
            subschemas.extend(subschema[combinator].as_array().into_iter().flatten());
        }
        index += 1;
    }
    subschemas
}

/// Returns the values of `keyword` in `subschemas`, with arrays flattened and without `null`.
fn collect_keyword_values<'a>(subschemas: &[&'a Value], keyword: &str) -> Vec<&'a Value> {
    let mut values = Vec::new();
    for &subschema in subschemas {
        match &subschema[keyword] {
            Value::Array(items) => values.extend(items),
            value => values.push(value),
        }
    }
    values.retain(|value| !value.is_null() && **value != "null");
    values
}
