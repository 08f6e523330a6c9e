//! The MCP server, tested through a minimal JSON-RPC client.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::snapshot_tree;
use crate::repo::{TestRepo, count_tokens, extract_field, run_with_input};

const SOURCE_FILES: [(&str, &str); 1] = [(
    "billing.py",
    "def total(lines):\n    return sum(lines)\n\ndef invoice():\n    return total([1])\n",
)];

/// A connection to an MCP server process. `Drop` asserts that the server exits successfully.
struct McpClient {
    server: Child,
    responses: BufReader<ChildStdout>,
    last_request_id: u32,
}

impl McpClient {
    fn spawn_server(command: &mut Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let responses = BufReader::new(server.stdout.take().unwrap());
        Self { server, responses, last_request_id: 0 }
    }

    /// Starts a server with `profile` and performs the handshake.
    fn connect(repo: &TestRepo, profile: &str) -> Self {
        let mut client =
            Self::spawn_server(&mut repo.build_command(&["mcp", "--profile", profile]));
        client.perform_handshake();
        client
    }

    fn perform_handshake(&mut self) {
        let params = json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": "codex-mcp-client", "version": "1"},
        });
        assert_eq!(self.call_method("initialize", params)["serverInfo"]["name"], "taskpack");
        self.write_message(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    }

    fn write_message(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn send_request(&mut self, method: &str, params: Value) {
        self.last_request_id += 1;
        let id = self.last_request_id;
        self.write_message(
            &json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}),
        );
    }

    /// Calls `method` with `params`. Returns the `result` field, or the whole response for an
    /// error.
    fn call_method(&mut self, method: &str, params: Value) -> Value {
        self.send_request(method, params);
        let mut line = String::new();
        self.responses.read_line(&mut line).unwrap();
        let response: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(response["id"], self.last_request_id);
        response.get("result").unwrap_or(&response).clone()
    }

    /// Returns the text of the tool's reply, or of a tool or protocol error.
    fn call_tool(&mut self, name: &str, arguments: Value) -> Result<String, String> {
        let result = self.call_method("tools/call", json!({"name": name, "arguments": arguments}));
        assert_eq!(result.get("structuredContent"), None);
        let text = result["content"][0]["text"].as_str().ok_or(result.to_string())?.to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}

/// Returns the content of the state database and of its write-ahead log.
fn read_store_files(repo: &TestRepo) -> [Option<Vec<u8>>; 2] {
    ["state.sqlite", "state.sqlite-wal"]
        .map(|name| fs::read(repo.root.join(".git/taskpack").join(name)).ok())
}

/// Sends an event of the conversation `session_id` to the Codex hook.
fn send_hook_event(repo: &TestRepo, session_id: &str, event_name: &str) {
    let event = json!({
        "hook_event_name": event_name,
        "session_id": session_id,
        "tool_name": "Edit",
        "tool_input": {"file_path": "billing.py"},
    });
    run_with_input(&mut repo.build_command(&["hook", "codex"]), event.to_string());
}

#[test]
fn default_tool_list_fits_its_token_limit() {
    let repo = TestRepo::new(&SOURCE_FILES);
    let result = McpClient::connect(&repo, "default").call_method("tools/list", json!({}));
    let token_count = count_tokens(&result.to_string());
    assert!(token_count < 1500, "{token_count}: {result}");
}

#[test]
fn default_tools_have_annotations_and_typed_properties() {
    let repo = TestRepo::new(&SOURCE_FILES);
    let result = McpClient::connect(&repo, "default").call_method("tools/list", json!({}));
    for tool in result["tools"].as_array().unwrap() {
        let annotations = &tool["annotations"];
        assert!(annotations["readOnlyHint"] == true || annotations["destructiveHint"] == false);
        let properties = tool["inputSchema"]["properties"].as_object().unwrap();
        assert!(properties.values().all(|property| property["type"].is_string()), "{tool}");
    }
}

#[test]
fn protocol_2026_07_28_needs_no_handshake() {
    let repo = TestRepo::new(&SOURCE_FILES);
    let mut client = McpClient::spawn_server(&mut repo.build_command(&["mcp"]));
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let discovery = client.call_method("server/discover", json!({"_meta": meta}));
    assert!(discovery.to_string().contains("2026-07-28"));
    let params = json!({"name": "search", "arguments": {"query": "total"}, "_meta": meta});
    assert!(client.call_method("tools/call", params).to_string().contains("billing.py"));
}

#[test]
fn server_exits_successfully_on_empty_input() {
    assert_eq!(TestRepo::new(&[]).run(&["mcp"]).exit_code, 0);
}

#[test]
fn tool_replies_equal_command_output_on_shared_state() {
    let repo = TestRepo::new(&SOURCE_FILES);
    let mut client = McpClient::connect(&repo, "default");
    client.call_tool("resume", json!({"task": "round the total"})).unwrap();
    let note = json!({"action": "note", "kind": "dead-end", "text": "floats"});
    client.call_tool("record", note).unwrap();
    repo.run_successfully(&["--agent", "codex", "note", "next", "use decimals"]);
    repo.write_file("tax.py", "from billing import total\n\ndef taxed():\n    return total([2])\n");

    let cases: [(&str, Value, &[&str]); 13] = [
        ("search", json!({"query": "taxed", "path": "tax.py", "lang": null}), &["search", "taxed"]),
        ("prepare", json!({"goal": "taxed total"}), &["prepare", "taxed total"]),
        ("show", json!({"target": "total"}), &["show", "total"]),
        (
            "show",
            json!({"targets": ["total", "tax.py:3-4"], "source": true}),
            &["show", "total", "tax.py:3-4", "--source"],
        ),
        ("grep", json!({"pattern": "total", "path": "tax.py"}), &["grep", "total", "tax.py"]),
        ("refs", json!({"target": "total"}), &["refs", "total"]),
        ("map", json!({"path": "tax.py"}), &["map", "tax.py"]),
        ("callers", json!({"target": "total"}), &["graph", "callers", "total"]),
        ("path", json!({"from": "taxed", "to": "total"}), &["graph", "path", "taxed", "total"]),
        ("impact", json!({}), &["impact"]),
        ("impact", json!({"target": "total"}), &["impact", "total"]),
        ("scan", json!({"since": "HEAD"}), &["scan", "--since", "HEAD"]),
        ("memory", json!({"action": "list"}), &["memory", "list"]),
    ];
    for (tool, arguments, command_args) in cases {
        let reply = client.call_tool(tool, arguments);
        let expected = repo.run_successfully(&[&["--agent", "codex"], command_args].concat());
        assert_eq!(reply, Ok(expected));
    }

    client.call_tool("finalize", json!({"status": "partial", "summary": "half done"})).unwrap();
    assert!(repo.run_successfully(&["resume"]).contains("half done"));
}

#[test]
fn invalid_argument_returns_a_descriptive_tool_error() {
    let repo = TestRepo::new(&SOURCE_FILES);
    let mut client = McpClient::connect(&repo, "default");
    let cases = [
        ("search", json!({}), "missing field `query`"),
        ("search", json!({"qurey": "a"}), "did you mean `query`"),
        ("prepare", json!({"goal": "a", "budget": "big"}), "invalid type"),
        ("memory", json!({}), "use one of: status"),
        (
            "record",
            json!({"action": "note", "kind": "info", "text": "a", "why": "b"}),
            "unknown argument `why`",
        ),
    ];
    for (tool, arguments, expected) in cases {
        let error = client.call_tool(tool, arguments).unwrap_err();
        assert!(error.starts_with("error:") && error.contains(expected), "{error}");
    }
}

#[test]
fn replies_and_errors_fit_the_token_limit() {
    let source: String =
        (0..3000).map(|index| format!("def total_{index}(x):\n    return x + {index}\n")).collect();
    let repo = TestRepo::new(&[("big.py", &source)]);
    let long_text: String = (0..8000).map(|index| format!("w{index} ")).collect();
    let note_id = repo.run_json(&["note", "info", &long_text])["id"].take();
    let mut client = McpClient::connect(&repo, "default");
    let calls = [
        ("search", json!({"query": "total", "limit": 100_000})),
        ("prepare", json!({"goal": "total", "budget": 1_000_000})),
        ("map", json!({"path": "big.py", "budget": 1_000_000})),
        ("memory", json!({"action": "show", "id": note_id})),
        ("show", json!({"target": long_text})),
    ];
    for (tool, arguments) in calls {
        let (Ok(reply) | Err(reply)) = client.call_tool(tool, arguments);
        assert!(count_tokens(&reply) <= 7000, "{tool}: {}", count_tokens(&reply));
    }
}

#[test]
fn readonly_profile_never_writes() {
    let repo = TestRepo::new(&SOURCE_FILES);
    repo.run_successfully(&["note", "info", "keep me"]);
    repo.run_successfully(&["task", "create", "round the total"]);
    let original = (read_store_files(&repo), snapshot_tree(&repo.root));
    let mut client = McpClient::connect(&repo, "readonly");

    for tool in client.call_method("tools/list", json!({}))["tools"].as_array().unwrap() {
        assert_eq!(tool["annotations"]["readOnlyHint"], true);
    }
    let brief = client.call_tool("resume", json!({"task": "round the total"})).unwrap();
    assert!(brief.contains("round the total"));
    client.call_tool("record", json!({"action": "note", "kind": "info", "text": "a"})).unwrap_err();
    client.call_tool("finalize", json!({"status": "success", "summary": "a"})).unwrap_err();

    let uris = extract_field(&client.call_method("resources/list", json!({}))["resources"], "uri");
    assert_eq!(uris, ["taskpack://brief", "taskpack://view", "taskpack://map"]);
    for uri in uris {
        let result = client.call_method("resources/read", json!({"uri": uri}));
        assert!(result["contents"][0]["text"].is_string(), "{uri}");
    }
    assert_eq!((read_store_files(&repo), snapshot_tree(&repo.root)), original);
}

#[test]
fn only_full_profile_can_erase() {
    let repo = TestRepo::new(&SOURCE_FILES);
    let note_id = repo.run_json(&["note", "info", "keep me"])["id"].take();
    let original = read_store_files(&repo);
    let arguments = json!({"action": "forget", "id": note_id});

    McpClient::connect(&repo, "default").call_tool("erase", arguments.clone()).unwrap_err();
    assert_eq!(read_store_files(&repo), original);

    McpClient::connect(&repo, "full").call_tool("erase", arguments).unwrap();
    assert!(!repo.run(&["memory", "list", "--all"]).stdout.contains("keep me"));
}

#[test]
fn prompt_list_includes_preset_workflows() {
    let repo = TestRepo::new(&[(".taskpack/presets/team/workflows/release.md", "Tag it.")]);
    let result = McpClient::connect(&repo, "default").call_method("prompts/list", json!({}));
    let expected = ["continue", "debug", "finalize", "release"];
    assert_eq!(extract_field(&result["prompts"], "name"), expected);
}

#[test]
fn prompt_text_includes_its_argument() {
    let repo = TestRepo::new(&[]);
    let params = json!({"name": "debug", "arguments": {"failure": "E0308"}});
    let result = McpClient::connect(&repo, "default").call_method("prompts/get", params);
    assert!(result["messages"][0]["content"]["text"].as_str().unwrap().contains("E0308"));
}

#[test]
fn call_blocked_on_the_index_does_not_block_other_calls() {
    let repo = TestRepo::new(&SOURCE_FILES);
    repo.write_file(".git/taskpack/index/manifest.lock", "");
    let index_lock = File::open(repo.root.join(".git/taskpack/index/manifest.lock")).unwrap();
    index_lock.lock().unwrap();
    let mut client = McpClient::connect(&repo, "default");
    client.send_request("tools/call", json!({"name": "search", "arguments": {"query": "total"}}));
    client.call_tool("memory", json!({"action": "status"})).unwrap();
    drop(index_lock);
}

#[test]
fn server_shares_the_session_of_hooks_across_cleared_conversations() {
    let repo = TestRepo::new(&SOURCE_FILES);
    let mut command = repo.build_command(&["mcp"]);
    let mut client = McpClient::spawn_server(command.env("CLAUDE_CODE_SESSION_ID", "first"));
    client.perform_handshake();
    for session_id in ["first", "second"] {
        client.call_tool("resume", json!({"task": "round the total"})).unwrap();
        send_hook_event(&repo, session_id, "PostToolUse");
        assert_eq!(extract_field(&repo.run_json(&["status"])["sessions"], "id").len(), 1);
        send_hook_event(&repo, session_id, "SessionEnd");
        assert_eq!(repo.run_json(&["status"])["sessions"], json!([]));
    }
}
