//! Tests of the tasks, handoffs, teams and worktrees that several agents share.

mod handoffs;
mod history;
mod invariants;
mod sessions;
mod tasks;
mod worktrees;

use serde_json::Value;
use taskpack::ops::{Caller, Context};

use crate::repo::{CommandOutput, TestRepo};

fn create_sample_repo() -> TestRepo {
    TestRepo::new(&[
        ("cart.py", "def total_price(items):\n    # TODO: round half up\n    return sum(items)\n"),
        (
            "till.py",
            "from cart import total_price\n\n\ndef pay(items):\n    return total_price(items)\n",
        ),
        ("mail.py", "def send(reader):\n    # FIXME: no bounces\n    return reader\n"),
        ("README.md", "# Shop\n"),
    ])
}

/// Runs `command_line`, whose first word is the agent's name.
fn run_command(repo: &TestRepo, command_line: &str) -> CommandOutput {
    let words = shlex::split(&format!("--agent {command_line}")).unwrap();
    let arguments: Vec<&str> = words.iter().map(String::as_str).collect();
    repo.run(&arguments)
}

/// Runs `command_line` like [`run_command`], and returns its JSON output.
fn run_json(repo: &TestRepo, command_line: &str) -> Value {
    run_command(repo, &format!("{command_line} --json")).parse_json()
}

/// Runs each line of `script`, which has the form `AGENT COMMAND [=> EXIT_CODE [TEXT]]`.
///
/// `EXIT_CODE` defaults to 0. The output must contain `TEXT`. A `!` prefix on `TEXT` negates the
/// assertion.
#[track_caller]
fn run_script(repo: &TestRepo, script: &str) {
    for line in script.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (command_line, expectation) = line.split_once(" => ").unwrap_or((line, "0"));
        let (expected_code, expected_text) =
            expectation.split_once(' ').unwrap_or((expectation, ""));

        let output = run_command(repo, command_line);

        let text = format!("{}{}", output.stdout, output.stderr);
        let is_expected_text = match expected_text.strip_prefix('!') {
            Some(forbidden_text) => !text.contains(forbidden_text),
            None => text.contains(expected_text),
        };
        let exit_code = output.exit_code.to_string();
        assert!(exit_code == expected_code && is_expected_text, "{line}\nexit {exit_code}: {text}");
    }
}

/// Opens a library context for the client `client_id` of `agent`, with the clock advanced by
/// `hours_ahead` hours.
fn open_context(repo: &TestRepo, agent: &str, client_id: &str, hours_ahead: i64) -> Context {
    let mut context = Context::open(&repo.root).unwrap();
    context.caller = Caller { agent: Some(agent.into()), session: Some(client_id.into()) };
    context.now += jiff::SignedDuration::from_hours(hours_ahead);
    context
}

#[cfg(unix)]
#[test]
fn documented_workflow_completes_all_tasks() {
    use crate::repo::{extract_field, run_with_input};

    let repo = create_sample_repo();
    let code_blocks = include_str!("../../../docs/teams.md").split("```sh\n").skip(1);
    let commands: String = code_blocks.filter_map(|block| block.split("```").next()).collect();
    let script = format!("taskpack() {{ \"$PROGRAM\" \"$@\"; }}\n{commands}");
    let mut shell = repo.build_program_command("sh");
    shell.args(["-ec", &script]).env("PROGRAM", env!("CARGO_BIN_EXE_taskpack"));

    let output = run_with_input(&mut shell, "");

    assert_eq!(output.exit_code, 0, "{}{}", output.stdout, output.stderr);
    assert!(output.stdout.contains("Handoffs to you"), "{}", output.stdout);
    let tasks = repo.run_json(&["task", "list", "--all"])["items"].take();
    assert_eq!(extract_field(&tasks, "status"), ["completed"; 3]);
    assert_eq!(extract_field(&tasks, "owner"), ["bo", "lea", "bo"]);
    run_script(&repo, "lea worktree list => 0 No worktrees\nlea doctor");
}
