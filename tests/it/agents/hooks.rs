//! The agent hooks, invoked with the events that clients send.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::time::Duration;

use serde_json::{Value, json};

use super::{snapshot_tree, tree_contains_text};
use crate::repo::{TestRepo, count_tokens, extract_field, run_with_input};

const BUGGY_SOURCE: &str = "def invoice_total(lines):\n    return sum(lines) - 1\n";
const FIXED_SOURCE: &str = "def invoice_total(lines):\n    return sum(lines)\n";
const SOURCE_FILES: [(&str, &str); 3] = [
    ("billing/invoice.py", BUGGY_SOURCE),
    (
        "tests/test_invoice.py",
        "from billing.invoice import invoice_total\n\ndef test_total():\n    assert invoice_total([2]) == 2\n",
    ),
    ("web/menu.py", "def render_menu():\n    return []\n"),
];
const FAILING_OUTPUT: &str = "=== short test summary info ===\nFAILED tests/test_invoice.py::test_total - assert 1 == 2\n1 failed in 0.01s\n";
const PASSING_OUTPUT: &str = "tests/test_invoice.py .\n1 passed in 0.01s\n";
const TASK_GOAL: &str = "render the menu faster";

/// Simulates one conversation of an agent client.
struct FakeClient<'a> {
    repo: &'a TestRepo,
    agent: &'static str,
}

impl<'a> FakeClient<'a> {
    fn new(repo: &'a TestRepo, agent: &'static str) -> Self {
        Self { repo, agent }
    }

    /// Runs the hook for `event_name` with `payload`. Returns the JSON response, or `null` if the
    /// output is empty.
    fn invoke_hook(&self, event_name: &str, mut payload: Value) -> Value {
        payload["hook_event_name"] = json!(event_name);
        payload["session_id"] = json!("one");
        payload["cwd"] = json!(self.repo.root);
        let mut command = self.repo.build_command(&["hook", self.agent]);
        command.current_dir(self.repo.get_home_dir());

        let output = run_with_input(&mut command, payload.to_string());
        assert_eq!((output.exit_code, output.stderr.as_str()), (0, ""));
        if output.stdout.is_empty() { Value::Null } else { output.parse_json() }
    }

    /// Sends an event and returns the text that the hook injects.
    fn send_event(&self, event_name: &str, payload: Value) -> String {
        let response = self.invoke_hook(event_name, payload);
        response["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
    }

    fn start_session(&self, source: &str) -> String {
        self.send_event("SessionStart", json!({"source": source}))
    }

    fn submit_prompt(&self, prompt: &str) -> String {
        self.send_event("UserPromptSubmit", json!({"prompt": prompt}))
    }

    fn edit_file(&self, path: &str, text: &str) -> String {
        self.repo.write_file(path, text);
        let input = json!({"file_path": self.repo.root.join(path)});
        self.send_event("PostToolUse", json!({"tool_name": "Edit", "tool_input": input}))
    }

    /// Reports the result of a shell command. A `payload` with an `error` is a failure event.
    fn report_command(&self, call_id: &str, command_line: &str, mut payload: Value) -> String {
        let has_failed = payload.get("error").is_some();
        payload["tool_name"] = json!("Bash");
        payload["tool_input"] = json!({"command": command_line});
        payload["tool_use_id"] = json!(call_id);
        self.send_event(if has_failed { "PostToolUseFailure" } else { "PostToolUse" }, payload)
    }

    fn report_test_failure(&self, call_id: &str, command_line: &str) -> String {
        let payload = json!({"error": format!("Exit code 1\n{FAILING_OUTPUT}")});
        self.report_command(call_id, command_line, payload)
    }
}

fn create_repo_with_task() -> TestRepo {
    let repo = TestRepo::new(&SOURCE_FILES);
    repo.run_successfully(&["resume", "--task", TASK_GOAL]);
    repo
}

fn get_first_failure(repo: &TestRepo) -> Value {
    repo.run_json(&["memory", "list", "--all", "--kind", "failure"])["items"][0].take()
}

fn count_checkpoints(repo: &TestRepo) -> usize {
    let response = repo.run_json(&["memory", "list", "--all", "--kind", "checkpoint"]);
    extract_field(&response["items"], "id").len()
}

fn read_error_log(repo: &TestRepo) -> String {
    fs::read_to_string(repo.root.join(".git/taskpack/hooks.log")).unwrap_or_default()
}

/// Simulates elapsed time by subtracting `seconds` from the expiry time of every conversation flag.
fn age_conversation_flags(repo: &TestRepo, seconds: i64) {
    for (path, bytes) in snapshot_tree(&repo.root.join(".git/taskpack/conversations")) {
        let mut flags: BTreeMap<String, i64> = serde_json::from_slice(&bytes.unwrap()).unwrap();
        for expiry_time in flags.values_mut() {
            *expiry_time -= seconds;
        }
        fs::write(path, json!(flags).to_string()).unwrap();
    }
}

fn assert_silent_success(repo: &TestRepo, args: &[&str], input: &[u8]) {
    let output = run_with_input(&mut repo.build_command(args), input);
    assert_eq!(output.exit_code, 0, "{args:?}: {output:?}");
    assert_eq!(output.stdout + &output.stderr, "", "{args:?}");
}

#[test]
fn second_agent_receives_the_brief_and_fix_of_the_first() {
    let repo = TestRepo::new(&SOURCE_FILES);
    let claude = FakeClient::new(&repo, "claude");
    claude.start_session("startup");
    assert_eq!(claude.report_test_failure("1", "pytest"), "");
    claude.edit_file("billing/invoice.py", FIXED_SOURCE);
    let success = json!({"tool_response": {"stdout": PASSING_OUTPUT, "stderr": ""}});
    claude.report_command("2", "pytest", success);
    claude.send_event("SessionEnd", json!({"reason": "other"}));
    assert_eq!(get_first_failure(&repo)["status"], "resolved");

    let codex = FakeClient::new(&repo, "codex");
    let brief = codex.start_session("startup");
    for expected in ["claude", "billing/invoice.py", "pytest"] {
        assert!(brief.contains(expected), "{brief}");
    }

    codex.edit_file("billing/invoice.py", BUGGY_SOURCE);
    let failure = json!({"tool_response": FAILING_OUTPUT});
    let notice = codex.report_command("1", "pytest", failure.clone());
    assert!(notice.contains("fixed before by") && notice.contains("invoice_total"), "{notice}");
    assert_eq!(codex.report_command("2", "pytest", failure), "");
    assert_eq!(get_first_failure(&repo)["status"], "regressed");
    assert_eq!(read_error_log(&repo), "");
}

#[test]
fn brief_is_injected_once_and_without_the_dry_run_warning() {
    let repo = create_repo_with_task();
    let claude = FakeClient::new(&repo, "claude");
    let brief = claude.start_session("startup");
    assert!(brief.contains(TASK_GOAL) && !brief.contains("no session"), "{brief}");
    assert_eq!(claude.start_session("startup"), "");
    assert_eq!(claude.start_session("resume"), "");
}

#[test]
fn pack_is_injected_only_for_a_task_prompt_with_new_matches() {
    let repo = create_repo_with_task();
    let claude = FakeClient::new(&repo, "claude");
    claude.start_session("startup");
    assert_eq!(claude.submit_prompt("yes, go on"), "");
    let pack = claude.submit_prompt("The invoice total is one short for Zanzibar Holdings");
    assert!(pack.contains("billing/invoice.py") && count_tokens(&pack) < 800, "{pack}");
    assert_eq!(claude.submit_prompt("why is the invoice total wrong?"), "");
    assert_eq!(claude.submit_prompt("write a haiku about autumn leaves"), "");
}

#[test]
fn prompt_is_not_stored() {
    let repo = create_repo_with_task();
    let claude = FakeClient::new(&repo, "claude");
    assert_ne!(claude.submit_prompt("The invoice total is one short for Zanzibar Holdings"), "");
    claude.send_event("PreCompact", json!({}));
    assert!(!tree_contains_text(&repo.root.join(".git/taskpack"), "Zanzibar"));
}

#[test]
fn brief_and_pack_are_injected_again_after_each_compaction() {
    let repo = create_repo_with_task();
    let claude = FakeClient::new(&repo, "claude");
    let prompt = "why is the invoice total wrong?";
    claude.start_session("startup");
    claude.submit_prompt(prompt);
    for _ in 0..2 {
        claude.send_event("PreCompact", json!({"trigger": "auto"}));
        assert!(claude.start_session("compact").contains(TASK_GOAL));
        assert_eq!(claude.start_session("compact"), "");
        assert!(claude.submit_prompt(prompt).contains("billing/invoice.py"));
    }
}

#[test]
fn response_uses_the_format_of_each_client() {
    let repo = create_repo_with_task();
    let cases = [
        ("cursor", "sessionStart", "/additional_context"),
        ("copilot", "SessionStart", "/additionalContext"),
        ("gemini", "SessionStart", "/hookSpecificOutput/additionalContext"),
    ];
    for (agent, event_name, pointer) in cases {
        let response = FakeClient::new(&repo, agent).invoke_hook(event_name, json!({}));
        let context = response.pointer(pointer).and_then(Value::as_str);
        assert!(context.is_some_and(|text| text.contains(TASK_GOAL)), "{response}");
    }
}

#[test]
fn cursor_event_sent_to_the_claude_hook_is_deduplicated() {
    let repo = create_repo_with_task();
    FakeClient::new(&repo, "cursor").invoke_hook("sessionStart", json!({}));
    let payload = json!({"cursor_version": "3"});
    assert_eq!(FakeClient::new(&repo, "claude").invoke_hook("sessionStart", payload), Value::Null);
}

#[test]
fn first_prompt_after_compaction_receives_the_brief() {
    let repo = create_repo_with_task();
    let gemini = FakeClient::new(&repo, "gemini");
    gemini.start_session("startup");
    gemini.send_event("PreCompress", json!({}));
    assert!(gemini.send_event("BeforeAgent", json!({"prompt": "go on"})).contains(TASK_GOAL));
}

#[test]
fn only_conclusive_checks_are_recorded_and_each_once() {
    let repo = TestRepo::new(&SOURCE_FILES);
    let claude = FakeClient::new(&repo, "claude");
    claude.report_command("1", "cat notes", json!({"error": "Exit code 1\nerror: Zanzibar"}));
    claude.report_test_failure("2", "taskpack run -- pytest");
    claude.report_test_failure("3", "pytest");
    claude.report_test_failure("3", "pytest");
    claude.report_command("4", "pytest", json!({"tool_response": "sh: pytest: not found"}));

    assert!(!tree_contains_text(&repo.root.join(".git/taskpack"), "Zanzibar"));
    let failure = get_first_failure(&repo);
    assert_eq!(failure["status"], "open");
    assert_eq!(failure["occurrences"], 1);
}

#[test]
fn recording_does_not_build_the_index() {
    let repo = TestRepo::new(&SOURCE_FILES);
    let claude = FakeClient::new(&repo, "claude");
    claude.report_test_failure("1", "pytest");
    claude.edit_file("web/menu.py", "");
    claude.send_event("Stop", json!({}));
    assert!(!repo.root.join(".git/taskpack/index").exists());
}

#[test]
fn edit_outside_the_scope_is_reported_once() {
    let repo = TestRepo::new(&SOURCE_FILES);
    let claude = FakeClient::new(&repo, "claude");
    claude.start_session("startup");
    repo.run_successfully(&["--agent", "claude", "resume", "--task", "fix invoice_total"]);
    assert_eq!(claude.edit_file("billing/invoice.py", FIXED_SOURCE), "");
    assert!(claude.edit_file("web/menu.py", "").contains("web/menu.py is outside"));
    assert_eq!(claude.edit_file("web/menu.py", "x = 1"), "");
}

#[test]
fn checkpoint_is_saved_only_for_unsaved_edits() {
    let repo = TestRepo::new(&SOURCE_FILES);
    let claude = FakeClient::new(&repo, "claude");
    claude.send_event("Stop", json!({}));
    claude.send_event("SessionEnd", json!({}));
    claude.edit_file("web/menu.py", "a = 1");
    assert_eq!(count_checkpoints(&repo), 0);

    for _ in 0..2 {
        claude.send_event("PreCompact", json!({}));
        assert_eq!(count_checkpoints(&repo), 1);
    }

    claude.edit_file("web/menu.py", "a = 2");
    claude.send_event("SessionEnd", json!({}));
    assert_eq!(count_checkpoints(&repo), 2);
}

#[test]
fn continuous_editing_saves_one_checkpoint_per_interval() {
    let repo = TestRepo::new(&SOURCE_FILES);
    let claude = FakeClient::new(&repo, "claude");
    claude.edit_file("web/menu.py", "a = 1");
    age_conversation_flags(&repo, 600);
    for text in ["a = 2", "a = 3"] {
        claude.edit_file("web/menu.py", text);
        assert_eq!(count_checkpoints(&repo), 1);
    }
}

#[test]
fn malformed_input_exits_with_0_and_no_output() {
    let repo = TestRepo::new(&SOURCE_FILES);
    let deeply_nested = "[".repeat(100_000);
    let inputs: [&[u8]; 6] = [
        b"",
        b"\xff\xfe\0",
        b"[]",
        deeply_nested.as_bytes(),
        br#"{"hook_event_name": 7}"#,
        br#"{"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": 1}"#,
    ];
    for input in inputs {
        assert_silent_success(&repo, &["hook", "claude"], input);
    }
}

#[test]
fn invalid_arguments_are_logged_and_exit_with_0() {
    let repo = TestRepo::new(&SOURCE_FILES);
    let argument_lists: [&[&str]; 7] = [
        &["hook"],
        &["hook", "nobody"],
        &["hook", "claude", "--nonsense"],
        &["--nonsense", "hook", "claude"],
        &["--json", "--color", "loud", "hook", "claude"],
        &["hook", "claude", "--repo", "/no/such/directory"],
        &["hook", "git", "commit-msg"],
    ];
    for args in argument_lists {
        assert_silent_success(&repo, args, b"{}");
    }
    assert!(read_error_log(&repo).contains("--nonsense"));
    assert!(repo.run(&["doctor"]).stdout.contains("hook log"));
}

#[test]
fn hook_as_a_query_word_does_not_suppress_usage_errors() {
    assert_eq!(TestRepo::new(&[]).run(&["search", "hook", "--nonsense"]).exit_code, 2);
}

#[test]
fn hook_writes_nothing_outside_a_project() {
    let directory = TestRepo::without_git(&[]);
    FakeClient::new(&directory, "claude").start_session("startup");
    assert!(snapshot_tree(&directory.root).is_empty());
}

#[test]
fn locked_store_logs_an_error_and_still_serves_the_brief() {
    let repo = create_repo_with_task();
    let store = rusqlite::Connection::open(repo.root.join(".git/taskpack/state.sqlite")).unwrap();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    let claude = FakeClient::new(&repo, "claude");
    assert_eq!(claude.edit_file("web/menu.py", ""), "");
    assert!(read_error_log(&repo).contains("claude: "));
    assert!(claude.start_session("startup").contains(TASK_GOAL));
}

#[test]
fn slow_index_refresh_moves_to_a_background_process() {
    let repo = TestRepo::new(&SOURCE_FILES);
    repo.run_successfully(&["note", "next", "check the menu"]);
    repo.write_file(".git/taskpack/index/manifest.lock", "");
    let open_lock = |name: &str| File::open(repo.root.join(".git/taskpack").join(name)).unwrap();
    let index_lock = open_lock("index/manifest.lock");
    index_lock.lock().unwrap();

    let claude = FakeClient::new(&repo, "claude");
    assert!(claude.start_session("startup").contains("check the menu"));
    assert_eq!(claude.submit_prompt("the invoice total is wrong"), "");
    assert!(open_lock("builder.lock").try_lock().is_err());

    drop(index_lock);
    while open_lock("builder.lock").try_lock().is_err() {
        std::thread::sleep(Duration::from_millis(10));
    }
    assert_eq!(repo.run_json(&["index"])["parsed"], 0);
    assert!(claude.submit_prompt("the invoice total is wrong").contains("billing/invoice.py"));
}
