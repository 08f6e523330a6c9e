//! Masking of secrets in output, and input whose encoding must not change a result.

use serde_json::json;

use crate::repo::{TestRepo, count_tokens, extract_field, run_with_input};

const TOKEN: &str = concat!("sk_live", "_51Hq7Rz2M4xW9tB5kLd0Vn8Hc3");
const KEY_LINE: &str = "Zq7Rz2M4xW9tB5kLd0Vn8Hc3Jf6Gs1YpAe4UiZq7Rz2M4xW9tB5kLd0Vn8Hc3J+6";
/// A substring of `TOKEN` and of `KEY_LINE` that survives truncation near their starts.
const SECRET_FRAGMENT: &str = "q7Rz";

fn format_private_key(line_count: usize) -> String {
    let body = format!("{KEY_LINE}\n").repeat(line_count);
    format!("-----BEGIN PRIVATE {0}-----\n{body}-----END PRIVATE {0}-----", "KEY")
}

#[track_caller]
fn assert_is_masked(output: &str) {
    assert!(output.contains("redacted") && !output.contains(SECRET_FRAGMENT), "{output}");
}

fn create_repo_with_secrets() -> TestRepo {
    let source = format!(
        "def load_stripe_key():\n    return '''{}'''\n\n\
         def charge_stripe(key='{TOKEN}'):\n    # TODO: rotate {TOKEN}\n    \
         return load_stripe_key(), 'postgres://app:{SECRET_FRAGMENT}9@db'\n",
        format_private_key(50)
    );
    TestRepo::new(&[("pay.py", &source), (".mcp.json", &json!({"stripe": TOKEN}).to_string())])
}

#[test]
fn commands_mask_secrets_in_text_and_json() {
    let repo = create_repo_with_secrets();
    let commands: [&[&str]; 6] = [
        &["prepare", "stripe key"],
        &["prepare", "stripe", TOKEN],
        &["search", "stripe"],
        &["show", "charge_stripe"],
        &["show", "pay.py:30"],
        &["scan", "--todos"],
    ];
    for command in commands {
        for output in [repo.run_successfully(command), repo.run_json(command).to_string()] {
            assert!(!output.contains(SECRET_FRAGMENT), "{command:?}: {output}");
            assert!(output.contains("[redacted]"), "{command:?}: {output}");
        }
    }
    assert_eq!(repo.run_json(&["search", "charge_stripe"])["results"][0]["start_line"], 55);
    let error = repo.run(&["show", TOKEN]).stderr;
    assert!(error.contains("[redacted]"), "{error}");
}

#[test]
fn pack_with_masked_secrets_fits_its_budget() {
    let repo = create_repo_with_secrets();
    for budget in [300, 400, 600] {
        let output =
            repo.run_successfully(&["prepare", "stripe key", "--budget", &budget.to_string()]);
        assert!(count_tokens(&output) <= budget, "{output}");
        assert!(!output.contains(SECRET_FRAGMENT), "{output}");
    }
}

#[test]
fn prompt_hook_masks_secrets() {
    let repo = create_repo_with_secrets();
    repo.run_successfully(&["prepare", "stripe"]);
    let event = json!({
        "hook_event_name": "UserPromptSubmit",
        "session_id": "s",
        "cwd": repo.root,
        "prompt": "fix the stripe charge",
    });
    let reply = run_with_input(&mut repo.build_command(&["hook", "claude"]), event.to_string())
        .parse_json()
        .to_string();
    assert!(reply.contains("[redacted]") && !reply.contains(SECRET_FRAGMENT), "{reply}");
}

#[test]
fn truncation_exposes_no_token_prefix() {
    let mut source = String::from("def list_keys():\n");
    for padding in 100..200 {
        source += &format!("    needle = '{} {TOKEN}'\n", ".".repeat(padding));
    }
    let repo = TestRepo::new(&[("keys.py", &source)]);
    let output = repo.run_successfully(&["prepare", "list_keys needle", "--budget", "9000"]);
    assert!(output.contains("[redacted]") && !output.contains("sk_l"), "{output}");
}

#[test]
fn anchor_in_file_with_secrets_is_unchanged() {
    let repo = create_repo_with_secrets();
    repo.run_successfully(&["decide", "Load the key lazily", "--about", "load_stripe_key"]);
    repo.run_successfully(&["decide", "Keep payments in one file", "--about", "pay.py"]);
    let decisions = &repo.run_json(&["prepare", "load key payments"])["decisions"];
    assert_eq!(extract_field(decisions, "freshness"), ["fresh", "fresh"], "{decisions}");
}

#[test]
fn impact_ignores_unchanged_symbols_with_secrets() {
    let repo = create_repo_with_secrets();
    let source = std::fs::read_to_string(repo.root.join("pay.py")).unwrap();
    repo.write_file("pay.py", source + "\ndef refund():\n    pass\n");
    let output = repo.run_successfully(&["impact"]);
    assert!(output.contains("refund") && !output.contains("stripe"), "{output}");
}

#[test]
fn source_that_resembles_credentials_or_minified_code_is_indexed() {
    let logo = format!(
        "export const LOGO = '{}';\nexport function draw(c) {{\n  c.draw(LOGO);\n}}\n",
        "iVBORw0K".repeat(400)
    );
    let repo = TestRepo::new(&[
        ("logo.js", &logo),
        ("math.min.test.js", "test('min', () => {})\n"),
        ("openapi.yaml", "description: must start with -----BEGIN PRIVATE KEY-----\n"),
        ("account.json", &json!({"private_key": format_private_key(3)}).to_string()),
        ("math.min.js", "let a\n"),
    ]);
    assert_eq!(
        extract_field(&repo.run_json(&["index"])["skipped"], "path"),
        ["account.json", "math.min.js"]
    );
}

#[test]
fn json_output_escapes_c1_controls() {
    let repo = TestRepo::new(&[("a.py", "def target(): return '\u{9b}31m'\n")]);
    let output = repo.run(&["show", "target", "--json"]);
    assert!(!output.stdout.contains('\u{9b}'));
    assert!(output.parse_json()["code"].as_str().unwrap().contains('\u{9b}'));
}

#[test]
fn cr_line_ends_give_the_same_result_as_lf() {
    let source = "# cart\ndef total():\n    return 1\n\ndef add():\n    return total()\n";
    let expected = TestRepo::new(&[("cart.py", source)]).run_successfully(&["show", "total"]);
    let repo = TestRepo::new(&[("cart.py", &source.replace('\n', "\r"))]);
    assert_eq!(repo.run_successfully(&["show", "total"]), expected);
}

#[test]
fn ansi_codes_and_cr_in_a_goal_do_not_affect_results() {
    let repo = TestRepo::new(&[("cart.ts", "export function total() {\n  return 'a';\n}\n")]);
    for command in ["prepare", "search"] {
        let expected = repo.run_successfully(&[command, "cart.ts:2 - error\ntotal"]);
        let colored_goal = "\x1b[96mcart.ts\x1b[0m:\x1b[93m2\x1b[0m - \x1b[91merror\x1b[0m\rtotal";
        assert_eq!(repo.run_successfully(&[command, colored_goal]), expected);
    }
}

#[test]
fn mcp_replies_mask_secrets() {
    let repo = create_repo_with_secrets();
    let calls = [
        ("prepare", json!({"goal": "stripe key"})),
        ("grep", json!({"pattern": "stripe", "context": 3})),
        ("show", json!({"target": "pay.py:20-30"})),
        ("show", json!({"target": TOKEN})),
        ("refs", json!({"target": "charge_stripe"})),
    ];
    let handshake = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }});
    let notification = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    for (name, arguments) in calls {
        let params = json!({"name": name, "arguments": arguments});
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let input = format!("{handshake}\n{notification}\n{request}\n");
        assert_is_masked(&run_with_input(&mut repo.build_command(&["mcp"]), input).stdout);
    }
}

#[test]
fn scan_reports_and_graph_exports_mask_secrets() {
    let config = format!("[[scan.layers]]\nwhy = 'rotate {TOKEN}'\norder = ['web', 'db']\n");
    let repo = TestRepo::new(&[
        ("taskpack.toml", &config),
        ("web/forms.py", "def render():\n    pass\n"),
        // The label of this file is truncated inside the token.
        (&format!("db/{TOKEN}.{}.py", "x".repeat(16)), "import web.forms\n"),
        (&format!("db/{TOKEN}.py"), "from web.forms import render\n\nrender()\n"),
    ]);
    for format in ["text", "json", "sarif", "github", "markdown"] {
        assert_is_masked(&repo.run(&["scan", "--format", format]).stdout);
    }
    for format in ["tree", "json", "dot", "mermaid", "svg", "html"] {
        assert_is_masked(&repo.run_successfully(&["graph", "export", "--format", format]));
    }
}

#[test]
fn show_refuses_minified_key_file_and_masks_minified_source() {
    let account = json!({"private_key": format_private_key(3)}).to_string();
    let repo = TestRepo::new(&[
        ("key.min.js", &format_private_key(3)),
        ("account.min.json", &account),
        ("app.min.js", &format!("let account={account};")),
    ]);
    for target in ["key.min.js", "key.min.js:2-3", "account.min.json"] {
        let output = repo.run(&["show", target]);
        assert_eq!((output.exit_code, output.stdout.as_str()), (2, ""), "{target}");
        assert!(!output.stderr.contains(SECRET_FRAGMENT), "{output:?}");
    }
    assert_is_masked(&repo.run_successfully(&["show", "app.min.js"]));
}
