//! The `doctor` checks for the integrations. The checks run the current executable, and never a
//! command from a configuration file.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::{env, fs};

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::entries::IntegrationPart;
use super::git_hooks::{self, is_executable};
use super::scope::{InstallScope, file_contains_entry, read_config_text};
use crate::context::Context;
use crate::hooks::{AgentClient, CLIENTS, DOCTOR_SESSION_ID, error_log};
use crate::ops::continuity::{HealthCheck, HealthStatus};
use crate::text::print::format_count;
use crate::workspace::Workspace;

const ERROR_LOG_WINDOW: SignedDuration = SignedDuration::from_hours(24);

/// The message of a check that passed (`Ok`) or failed (`Err`).
type IntegrationCheckResult = Result<String, String>;

/// Checks each installed integration and the hook error log. `fix` clears the log.
pub fn check_integrations(context: &Context, fix: bool) -> Vec<HealthCheck> {
    // Entries in the repository take precedence over entries in the home directory.
    let mut scopes = vec![InstallScope::Repository(context.workspace.clone())];
    scopes.extend(InstallScope::from_home_dir().ok());

    let mut checks = Vec::new();
    for client in &CLIENTS {
        if let Some(scope) = scopes.iter().find(|scope| scope.is_client_installed(client)) {
            checks.push(build_health_check(client.name, check_client(context, scope, client)));
        }
    }
    if !checks.is_empty() {
        checks.push(build_health_check("mcp", check_mcp_server(context)));
    }
    if let Some(result) = check_git_hooks(&context.workspace) {
        checks.push(build_health_check("git hooks", result));
    }
    if !checks.is_empty() {
        checks.push(build_health_check("path", check_executable_path()));
    }
    checks.extend(check_error_log(context, fix));
    checks
}

fn build_health_check(name: &'static str, result: IntegrationCheckResult) -> HealthCheck {
    match result {
        Ok(message) => HealthCheck { name, status: HealthStatus::Ok, message },
        Err(message) => HealthCheck { name, status: HealthStatus::Problem, message },
    }
}

/// Checks that the entries of `client` are up to date and that its hook returns a brief.
fn check_client(
    context: &Context,
    scope: &InstallScope,
    client: &AgentClient,
) -> IntegrationCheckResult {
    for part in scope.list_parts(client) {
        if !is_part_up_to_date(scope, client, &part) {
            let file = part.candidate_files.last().expect("a part has a candidate file");
            let option = if matches!(scope, InstallScope::Home(_)) { " --global" } else { "" };
            let command = format!("taskpack init {}{option}", client.name);
            return Err(format!("{file} has a missing or outdated entry; run `{command}`"));
        }
    }

    let Some((start_event, _)) = client.events.first() else { return Ok("configured".to_owned()) };
    let event = json!({"hook_event_name": start_event, "session_id": DOCTOR_SESSION_ID});
    // A hook prints nothing after an error, so any response to a start event is the brief.
    if exchange_messages(context, &["hook", client.name], &[event])?.is_empty() {
        return Err("the hook returned no brief; see the hook log".to_owned());
    }
    Ok("configured; the hook returns the brief".to_owned())
}

/// Returns `true` if `init` would leave one of the candidate files of `part` unchanged.
fn is_part_up_to_date(scope: &InstallScope, client: &AgentClient, part: &IntegrationPart) -> bool {
    for file in part.candidate_files {
        if let Ok(path) = scope.resolve_file(Some(client), file)
            && let Ok(Some(text)) = read_config_text(&path)
            && part.entry.add_to_content(Some(&text)) == Ok(text)
        {
            return true;
        }
    }
    false
}

fn check_mcp_server(context: &Context) -> IntegrationCheckResult {
    let initialize = json!({
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "doctor", "version": "1"},
    });
    let tool_call = json!({"name": "memory", "arguments": {"action": "status"}});
    let requests = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": initialize}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": tool_call}),
    ];
    let responses = exchange_messages(context, &["mcp", "--profile", "readonly"], &requests)?;
    match responses.get(1) {
        Some(response) if response["result"]["isError"] == false => {
            Ok("the server responds to a tool call".to_owned())
        }
        Some(response) => Err(format!("a tool call failed: {response}")),
        None => Err("the server did not respond".to_owned()),
    }
}

/// Runs taskpack with `arguments` and `messages` on standard input, and returns the parsed JSON
/// output lines.
fn exchange_messages(
    context: &Context,
    arguments: &[&str],
    messages: &[Value],
) -> Result<Vec<Value>, String> {
    let stdout = run_current_executable(context, arguments, messages)
        .map_err(|cause| format!("cannot run taskpack: {cause}"))?;
    Ok(stdout.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice).collect())
}

fn run_current_executable(
    context: &Context,
    arguments: &[&str],
    messages: &[Value],
) -> io::Result<Vec<u8>> {
    let mut command = Command::new(env::current_exe()?);
    command.args(arguments).current_dir(context.root()).env_remove("TASKPACK_SESSION");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        for message in messages {
            writeln!(stdin, "{message}")?;
        }
    }
    Ok(child.wait_with_output()?.stdout)
}

/// Checks that all git hooks are active. Returns `None` if no git hook is installed.
fn check_git_hooks(workspace: &Workspace) -> Option<IntegrationCheckResult> {
    let possible_files = match git_hooks::list_possible_hook_files(workspace) {
        Ok(files) => files,
        Err(error) => return Some(Err(error.message)),
    };
    if !possible_files.iter().any(|(path, entry)| file_contains_entry(path, entry)) {
        return None;
    }

    let mut messages = vec!["installed in the active hooks directory".to_owned()];
    let expected_files = match git_hooks::select_hook_files(workspace, &mut messages) {
        Ok(files) => files,
        Err(error) => return Some(Err(error.message)),
    };
    if expected_files.iter().all(|(path, entry)| file_contains_entry(path, entry)) {
        return Some(Ok(messages.join("; ")));
    }
    Some(Err("some hooks are missing or were renamed; run `taskpack init --git-hooks`".to_owned()))
}

/// Reports the hook errors within [`ERROR_LOG_WINDOW`], and clears the log if `fix` is set. Returns
/// `None` if no error was logged.
fn check_error_log(context: &Context, fix: bool) -> Option<HealthCheck> {
    let path = error_log::resolve_log_path(&context.workspace).ok()?;
    let errors = error_log::read_messages_since(&path, context.now - ERROR_LOG_WINDOW);
    let latest_error = errors.last()?;
    let summary = format!(
        "{} in the last day, most recently: {latest_error}",
        format_count(errors.len(), "error")
    );

    let name = "hook log";
    if fix && fs::remove_file(&path).is_ok() {
        let message = format!("cleared {summary}");
        return Some(HealthCheck { name, status: HealthStatus::Fixed, message });
    }
    let message = format!("{summary}; see {}, which --fix clears", path.display());
    Some(HealthCheck { name, status: HealthStatus::Problem, message })
}

/// Checks that `taskpack` is on `PATH`. Installed entries omit the executable's path, so that they
/// are portable between machines.
pub(super) fn check_executable_path() -> IntegrationCheckResult {
    let file_name = format!("taskpack{}", env::consts::EXE_SUFFIX);
    let search_path = env::var_os("PATH").unwrap_or_default();
    if env::split_paths(&search_path).any(|directory| is_executable(&directory.join(&file_name))) {
        Ok("`taskpack` is on PATH".to_owned())
    } else {
        Err("`taskpack` is not on PATH, so agents cannot start it".to_owned())
    }
}
