//! The MCP prompts: the built-in prompts and the workflows of installed presets.

use std::path::Path;

use serde_json::{Map, Value};

use super::ToolProfile;
use crate::preset::load_workflows;
use crate::text::print;

/// A prompt with at most one optional parameter.
pub struct PromptTemplate {
    pub name: String,
    pub description: String,
    pub parameter: Option<PromptParameter>,
    text: String,
}

pub struct PromptParameter {
    pub name: &'static str,
    pub description: &'static str,
}

impl PromptTemplate {
    fn new(name: &str, description: &str, text: &str) -> Self {
        Self {
            name: name.to_owned(),
            description: description.to_owned(),
            parameter: None,
            text: text.to_owned(),
        }
    }

    fn with_parameter(self, name: &'static str, description: &'static str) -> Self {
        Self { parameter: Some(PromptParameter { name, description }), ..self }
    }

    /// Returns the prompt's text, followed by the parameter's value in `arguments` if that value is
    /// not blank.
    pub fn render_text(&self, arguments: &Map<String, Value>) -> String {
        if let Some(PromptParameter { name, .. }) = self.parameter
            && let Some(Value::String(value)) = arguments.get(name)
            && !value.trim().is_empty()
        {
            return format!(
                "{}\n\nThe {name}:\n{}",
                self.text,
                print::format_code_block("", value)
            );
        }
        self.text.clone()
    }
}

/// Lists the built-in prompts of `profile`, followed by the workflows in `root`. Workflows with
/// duplicate names are skipped.
pub fn list_prompts(profile: ToolProfile, root: &Path) -> Vec<PromptTemplate> {
    let mut prompts = list_builtin_prompts(profile);
    for workflow in load_workflows(root) {
        let name = Path::new(&workflow.path).file_stem().unwrap_or_default().to_string_lossy();
        if prompts.iter().all(|prompt| prompt.name != name) {
            let description = format!("The workflow in {}", print::sanitize_line(&workflow.path));
            prompts.push(PromptTemplate::new(&name, &description, &workflow.text));
        }
    }
    prompts
}

pub fn list_builtin_prompts(profile: ToolProfile) -> Vec<PromptTemplate> {
    let continue_prompt = PromptTemplate::new(
        "continue",
        "Continue a task from its last recorded state",
        "Call taskpack's `resume` tool, with the task if one is given below. Continue from the \
        next action in its brief, and do not retry its dead ends.",
    );
    let debug_prompt = PromptTemplate::new(
        "debug",
        "Fix a failure, starting from its recorded history",
        "Call taskpack's `prepare` tool with the failure below as the goal. If none is given, use \
        the open failures from `memory`. If it was fixed before, review that fix first. Verify \
        your fix by running the command that failed.",
    );
    let mut prompts = vec![
        continue_prompt.with_parameter("task", "The task's goal or id; default: the current task"),
        debug_prompt.with_parameter("failure", "The error text; default: the open failures"),
    ];
    if profile != ToolProfile::Readonly {
        prompts.push(PromptTemplate::new(
            "finalize",
            "End the session so that the next one can continue from it",
            "Run the check that verifies the work. Save each dead end and decision with taskpack's \
            `record` tool, then call `finalize` with an accurate status, a short summary and the \
            next steps.",
        ));
    }
    prompts
}
