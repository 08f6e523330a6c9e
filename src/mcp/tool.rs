//! Defines MCP tools, each of which groups one or more operations. Validates and dispatches tool
//! calls.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::reply::build_unknown_name_error;
use super::schema::{RequestSchema, build_tool_schema};
use crate::error::{Error, ErrorKind, Result};
use crate::ops::{Caller, Context, Format, Operation, Response};

/// The maximum values of the arguments that determine the size of a reply.
const ARGUMENT_LIMITS: [(&str, u64); 2] = [("budget", 6500), ("limit", 50)];

type JsonObject = Map<String, Value>;

/// The access to the state that an action requires, in ascending order of privilege.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum StateAccess {
    Read,
    Write,
    Erase,
}

/// One operation of a tool, with its request type erased.
pub struct ToolAction {
    pub tool_name: &'static str,
    /// The action's name, or an empty string if the tool has only one action.
    pub name: &'static str,
    pub access: StateAccess,
    build_schema: fn() -> RequestSchema,
    run: fn(Value, &Context) -> Result<String>,
}

impl ToolAction {
    pub const fn new<T>(tool_name: &'static str, name: &'static str, access: StateAccess) -> Self
    where
        T: Operation + DeserializeOwned + JsonSchema,
    {
        Self {
            tool_name,
            name,
            access,
            build_schema: RequestSchema::from_type::<T>,
            run: run_request::<T>,
        }
    }
}

/// Deserializes `arguments` as the request `T`, runs it and renders its response as text.
fn run_request<T: Operation + DeserializeOwned>(
    arguments: Value,
    context: &Context,
) -> Result<String> {
    let request: T = serde_json::from_value(arguments).map_err(|cause| {
        Error::new(ErrorKind::Usage, &cause, "see the tool's schema").with_source(cause)
    })?;
    Ok(request.run(context)?.render(Format::Text))
}

/// A tool with the actions that one profile permits.
pub struct McpTool {
    pub name: &'static str,
    pub description: &'static str,
    actions: Vec<(&'static ToolAction, RequestSchema)>,
}

impl McpTool {
    pub fn new(
        name: &'static str,
        description: &'static str,
        actions: &[&'static ToolAction],
    ) -> Self {
        let actions = actions.iter().map(|&action| (action, (action.build_schema)())).collect();
        Self { name, description, actions }
    }

    pub fn get_max_access(&self) -> StateAccess {
        self.actions.iter().map(|(action, _)| action.access).max().unwrap_or(StateAccess::Read)
    }

    pub fn build_input_schema(&self) -> JsonObject {
        let actions: Vec<_> =
            self.actions.iter().map(|(action, schema)| (action.name, schema)).collect();
        build_tool_schema(&actions)
    }

    /// Runs the action that `arguments` select. The `agent` and `session` arguments override the
    /// caller in `context`.
    pub fn call_action(&self, mut arguments: JsonObject, context: &mut Context) -> Result<String> {
        // Some models send an empty value for every optional argument.
        arguments.retain(|_, value| !is_empty_value(value));
        let (action, schema) = self.take_action(&mut arguments)?;
        take_caller_arguments(&mut arguments, schema, &mut context.caller);
        correct_argument_plurals(&mut arguments, schema);
        normalize_arguments(&mut arguments, schema)?;
        (action.run)(arguments.into(), context)
    }

    /// Removes `action` from `arguments` if this tool has named actions. Returns the selected
    /// action and its schema.
    fn take_action(
        &self,
        arguments: &mut JsonObject,
    ) -> Result<(&'static ToolAction, &RequestSchema)> {
        if let [(action, schema)] = &self.actions[..]
            && action.name.is_empty()
        {
            return Ok((action, schema));
        }
        let requested = arguments.remove("action").unwrap_or_default();
        let name = requested.as_str().unwrap_or_default();
        if let Some((action, schema)) = self.actions.iter().find(|(action, _)| action.name == name)
        {
            return Ok((action, schema));
        }
        let valid_names: Vec<_> = self.actions.iter().map(|(action, _)| action.name).collect();
        Err(build_unknown_name_error("action", name, &valid_names))
    }
}

fn is_empty_value(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}

/// Moves `agent` and `session` from `arguments` to `caller`, unless `schema` defines a property of
/// the same name.
fn take_caller_arguments(arguments: &mut JsonObject, schema: &RequestSchema, caller: &mut Caller) {
    for (name, field) in [("agent", &mut caller.agent), ("session", &mut caller.session)] {
        if schema.get_property(name).is_none()
            && let Some(Value::String(value)) = arguments.remove(name)
        {
            *field = Some(value);
        }
    }
}

/// Renames each of `arguments` that `schema` defines only in the other grammatical number, such as
/// `target` for `targets`.
fn correct_argument_plurals(arguments: &mut JsonObject, schema: &RequestSchema) {
    for name in Vec::from_iter(arguments.keys().cloned()) {
        let other_name = name.strip_suffix('s').map_or_else(|| format!("{name}s"), str::to_owned);
        if schema.get_property(&name).is_none()
            && schema.get_property(&other_name).is_some()
            && !arguments.contains_key(&other_name)
            && let Some(value) = arguments.remove(&name)
        {
            arguments.insert(other_name, value);
        }
    }
}

/// Rejects unknown `arguments`, wraps a string where `schema` expects an array, and applies
/// [`ARGUMENT_LIMITS`].
fn normalize_arguments(arguments: &mut JsonObject, schema: &RequestSchema) -> Result<()> {
    for (name, value) in arguments.iter_mut() {
        let Some(property) = schema.get_property(name) else {
            let valid_names: Vec<_> =
                schema.iter_visible_properties().map(|(name, _)| name.as_str()).collect();
            return Err(build_unknown_name_error("argument", name, &valid_names));
        };
        if property["type"] == "array" && value.is_string() {
            *value = Value::Array(vec![value.take()]);
        }
    }
    for (name, limit) in ARGUMENT_LIMITS {
        if let Some(value) = arguments.get_mut(name)
            && value.as_u64().is_some_and(|requested| requested > limit)
        {
            *value = limit.into();
        }
    }
    Ok(())
}
