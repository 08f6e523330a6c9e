//! Extracts file accesses and command results from the payloads of tool events.

use serde_json::Value;

use super::event::{AgentEvent, CommandResult, find_field, find_string_field, normalize_name};
use crate::ops::continuity::ActivityKind;

// Tool names are listed in the form that `normalize_name` returns.
const SHELL_TOOLS: [&str; 6] =
    ["bash", "powershell", "shell", "runshellcommand", "runinterminal", "execcommand"];
const READ_TOOLS: [&str; 3] = ["read", "readfile", "view"];
const EDIT_TOOLS: [&str; 15] = [
    "edit",
    "multiedit",
    "write",
    "notebookedit",
    "applypatch",
    "writefile",
    "replace",
    "create",
    "delete",
    "createfile",
    "editfiles",
    "replacestringinfile",
    "multireplacestringinfile",
    "inserteditintofile",
    "strreplaceeditor",
];

const PATH_FIELDS: [&str; 5] =
    ["file_path", "path", "notebook_path", "absolute_path", "target_file"];
const RESULT_FIELDS: [&str; 5] =
    ["tool_response", "tool_result", "tool_output", "error", "error_message"];
const OUTPUT_FIELDS: [&str; 5] =
    ["stdout", "stderr", "output", "llm_content", "text_result_for_llm"];
/// The fields that mark a command as interrupted or still running.
const UNFINISHED_FIELDS: [&str; 5] =
    ["is_interrupt", "interrupted", "run_in_background", "is_background", "background_task_id"];

const PATCH_HEADERS: [&str; 4] =
    ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
/// The prefixes, in lower case, with which clients report an exit code within the output.
const EXIT_CODE_PREFIXES: [&str; 5] = [
    "exit code",
    "process exited with code",
    "command exited with code",
    "<exited with exit code",
    "command failed with exit code",
];
/// The number of lines at each end of the output that are searched for an exit code.
const EXIT_CODE_SEARCH_LINES: usize = 4;

/// Parses the `payload` of a completed tool call. `has_failed` is set for a failure event.
pub fn parse_tool_event(payload: &Value, has_failed: bool) -> Option<AgentEvent> {
    let tool_name = normalize_name(find_string_field(payload, &["tool_name"])?);
    let input = decode_embedded_json(find_field(payload, &["tool_input", "tool_args"])?);
    if SHELL_TOOLS.contains(&tool_name.as_str()) {
        return parse_command_result(payload, &input, has_failed).map(AgentEvent::CommandFinished);
    }

    let is_view_command = find_string_field(&input, &["command"]) == Some("view");
    let kind = if is_view_command || READ_TOOLS.contains(&tool_name.as_str()) {
        ActivityKind::Read
    } else if EDIT_TOOLS.contains(&tool_name.as_str()) {
        ActivityKind::Edit
    } else {
        return None;
    };
    let paths = extract_paths(&input);
    if has_failed || paths.is_empty() {
        return None;
    }
    Some(AgentEvent::FileAccess(kind, paths))
}

/// Returns the paths in a tool's `input`: a path field, a list of files, or the headers of a patch.
fn extract_paths(input: &Value) -> Vec<String> {
    let mut paths = Vec::from_iter(find_string_field(input, &PATH_FIELDS));
    if let Some(Value::Array(files)) = find_field(input, &["replacements", "files"]) {
        for file in files {
            paths.extend(file.as_str().or(find_string_field(file, &PATH_FIELDS)));
        }
    }
    let patch = input.as_str().or(find_string_field(input, &["command", "input", "patch"]));
    for line in patch.unwrap_or_default().lines() {
        paths.extend(PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header)));
    }
    paths.into_iter().map(|path| path.trim().to_owned()).collect()
}

/// Parses the result of a shell tool. Returns `None` unless the command ran to completion.
fn parse_command_result(payload: &Value, input: &Value, has_failed: bool) -> Option<CommandResult> {
    let result = decode_embedded_json(find_field(payload, &RESULT_FIELDS)?);
    for object in [payload, input, &result] {
        if UNFINISHED_FIELDS.iter().any(|name| is_field_set(object, name)) {
            return None;
        }
    }
    let command_line = match find_field(input, &["command", "cmd"])? {
        Value::Array(words) => shlex::try_join(words.iter().filter_map(Value::as_str)).ok()?,
        command => command.as_str()?.to_owned(),
    };

    let mut streams = Vec::from_iter(result.as_str());
    streams.extend(OUTPUT_FIELDS.iter().filter_map(|name| find_string_field(&result, &[name])));
    let labeled_output = streams.join("\n");
    // Gemini CLI prefixes the first line with this label.
    let output = labeled_output.strip_prefix("Output: ").unwrap_or(&labeled_output);

    let mut exit_code = find_exit_code(&result, &labeled_output, has_failed);
    if has_failed && matches!(exit_code, None | Some(0)) {
        // A one-line failure without an exit code is a denied permission or a timeout.
        output.lines().nth(1)?;
        exit_code = Some(1);
    }
    Some(CommandResult {
        tool_call_id: find_string_field(payload, &["tool_use_id"]).map(str::to_owned),
        command_line,
        output: output.to_owned(),
        exit_code,
    })
}

/// Returns the exit code that a client reports in `result` or within `output`.
fn find_exit_code(result: &Value, output: &str, has_failed: bool) -> Option<i32> {
    if let Some(exit_code) = find_field(result, &["exit_code"]).and_then(Value::as_i64) {
        return Some(exit_code as i32);
    }
    // Claude Code sends a separate event for a failure, and sets `return_code_interpretation` for a
    // non-zero exit code that is not an error.
    let is_claude_success = !has_failed
        && result.get("stdout").is_some()
        && !is_field_set(result, "return_code_interpretation");
    if is_claude_success {
        return Some(0);
    }
    let first_lines = output.lines().take(EXIT_CODE_SEARCH_LINES);
    let last_lines = output.lines().rev().take(EXIT_CODE_SEARCH_LINES);
    first_lines.chain(last_lines).find_map(parse_exit_code_line)
}

fn parse_exit_code_line(line: &str) -> Option<i32> {
    let line = line.trim().to_lowercase();
    let number = EXIT_CODE_PREFIXES.iter().find_map(|prefix| line.strip_prefix(prefix))?;
    number.trim_matches([' ', ':', '>', '.']).parse().ok()
}

fn is_field_set(object: &Value, name: &str) -> bool {
    find_field(object, &[name]).is_some_and(|value| *value != false)
}

/// Parses `value` if it is a string that contains a JSON object. Some clients double-encode tool
/// payloads.
fn decode_embedded_json(value: &Value) -> Value {
    match value.as_str().map(serde_json::from_str) {
        Some(Ok(object @ Value::Object(_))) => object,
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::hooks::AgentClient;
    use crate::hooks::event::HookRequest;

    fn parse_event(tool_name: &str, input: Value, mut payload: Value) -> Option<AgentEvent> {
        let has_failed = payload.get("error").is_some();
        let event_name = if has_failed { "PostToolUseFailure" } else { "PostToolUse" };
        payload["hookEventName"] = event_name.into();
        payload["toolName"] = tool_name.into();
        payload["tool_input"] = input;
        let client = AgentClient::from_name("claude").unwrap();
        HookRequest::parse(client, &payload).map(|request| request.event)
    }

    #[test]
    fn exit_code_is_read_from_each_client_format() {
        let gemini_output = "Output: x\nExit Code: 1\nProcess Group PGID: 9";
        let copilot_output = "x\n<exited with exit code 0>";
        let cases = [
            (json!({"tool_response": {"stdout": "Exit code 3", "stderr": ""}}), Some(0)),
            (json!({"error": "Exit code 101\nboom"}), Some(101)),
            (json!({"tool_response": "1 failed"}), None),
            (json!({"tool_response": ""}), None),
            (json!({"tool_response": "Chunk ID: 1\nProcess exited with code 7\nOutput:"}), Some(7)),
            (json!({"tool_output": "{\"exitCode\":2,\"stdout\":\"x\"}"}), Some(2)),
            (json!({"tool_response": {"llmContent": gemini_output}}), Some(1)),
            (json!({"tool_result": {"text_result_for_llm": copilot_output}}), Some(0)),
        ];
        for (payload, expected) in cases {
            let event = parse_event("Bash", json!({"command": "make"}), payload.clone());
            let Some(AgentEvent::CommandFinished(result)) = event else {
                panic!("{payload} parsed as {event:?}");
            };
            assert_eq!(result.exit_code, expected, "{payload}");
        }
    }

    #[test]
    fn denied_interrupted_and_background_commands_are_ignored() {
        let payloads = [
            json!({"error": "Permission denied by the user"}),
            json!({"error": "Exit code 130", "is_interrupt": true}),
            json!({"tool_response": {"stdout": "", "backgroundTaskId": "b1"}}),
        ];
        for payload in payloads {
            assert_eq!(parse_event("Bash", json!({"command": "make"}), payload), None);
        }
    }

    #[test]
    fn accessed_paths_are_read_from_each_input_format() {
        let patch = "*** Begin Patch\n*** Update File: a\n+*** Add File: no\n*** Add File: b\n";
        let cases = [
            ("Read", json!({"file_path": "a"}), ActivityKind::Read, vec!["a"]),
            ("replace_string_in_file", json!({"filePath": "a"}), ActivityKind::Edit, vec!["a"]),
            ("apply_patch", json!({"command": patch}), ActivityKind::Edit, vec!["a", "b"]),
            ("edit", json!("{\"path\": \"a\"}"), ActivityKind::Edit, vec!["a"]),
        ];
        for (tool_name, input, kind, paths) in cases {
            let expected =
                AgentEvent::FileAccess(kind, paths.into_iter().map(Into::into).collect());
            assert_eq!(parse_event(tool_name, input, json!({})), Some(expected));
        }
    }

    #[test]
    fn other_tools_and_failed_edits_are_ignored() {
        assert_eq!(parse_event("Grep", json!({"path": "a"}), json!({})), None);
        let failure = json!({"error": "no match"});
        assert_eq!(parse_event("Edit", json!({"file_path": "a"}), failure), None);
    }
}
