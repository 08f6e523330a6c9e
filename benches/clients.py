#!/usr/bin/env python3
"""Test taskpack with the real clients: the official MCP libraries, Claude Code and Codex.

They are installed into a scratch directory with pip and npm, then run with an empty HOME, no
login and no network. Needs Linux (`unshare`), Node.js and git.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from corpora import commit_all_files, run_command

PROJECT_ROOT = Path(__file__).resolve().parent.parent
PYTHON_PACKAGE = "mcp==2.4.1"
NODE_PACKAGES = (
    "@modelcontextprotocol/client@2.6.0",
    "@anthropic-ai/claude-code@2.1.361",
    "@openai/codex@0.182.0",
)
SOURCE = "def total(lines):\n    return sum(lines)\n\n\ndef invoice():\n    return total([1])\n"
CALLS: list[tuple[str, dict[str, object]]] = [
    ("resume", {"task": "round the invoice total"}),
    ("prepare", {"goal": "round the invoice total"}),
    ("search", {"query": "total"}),
    ("grep", {"pattern": "total"}),
    ("refs", {"target": "total"}),
    ("show", {"targets": ["total"]}),
    ("map", {}),
    ("callers", {"target": "total"}),
    ("path", {"from": "invoice", "to": "total"}),
    ("impact", {"targets": ["total"]}),
    ("scan", {}),
    ("record", {"action": "note", "kind": "dead-end", "text": "floats lose cents"}),
    ("memory", {"action": "status"}),
    ("finalize", {"status": "partial", "summary": "found the cause"}),
    ("task", {"action": "list"}),
    ("handoff", {"action": "list"}),
    ("team", {"action": "context"}),
    ("agent", {"action": "list"}),
    ("session", {"action": "list"}),
    ("worktree", {"action": "list"}),
    ("log", {"action": "stats"}),
    ("erase", {"action": "prune"}),
]
# Each driver takes the protocol negotiation mode and the calls, and prints the same report.
PYTHON_DRIVER = """
import asyncio, json, sys
from mcp import Client, StdioServerParameters

async def main(mode, calls):
    server = StdioServerParameters(command="taskpack", args=["mcp", "--profile", "full"])
    async with Client(server, mode=mode) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        failed = [name for name, args in calls if (await client.call_tool(name, args)).is_error]
        for resource in (await client.list_resources()).resources:
            await client.read_resource(resource.uri)
        for prompt in (await client.list_prompts()).prompts:
            await client.get_prompt(prompt.name)
        print(json.dumps({"tools": tools, "failed": failed, "version": client.protocol_version}))

asyncio.run(main(sys.argv[1], json.loads(sys.argv[2])))
"""
NODE_DRIVER = """
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [mode, calls] = [process.argv[2], JSON.parse(process.argv[3])];
const client = new Client({ name: "check", version: "1" }, { versionNegotiation: { mode } });
const server = { command: "taskpack", args: ["mcp", "--profile", "full"] };
await client.connect(new StdioClientTransport(server));
const tools = (await client.listTools()).tools.map((tool) => tool.name);
const failed = [];
for (const [name, args] of calls) {
  if ((await client.callTool({ name, arguments: args })).isError) failed.push(name);
}
for (const { uri } of (await client.listResources()).resources) await client.readResource({ uri });
for (const { name } of (await client.listPrompts()).prompts) await client.getPrompt({ name });
console.log(JSON.stringify({ tools, failed, version: client.getNegotiatedProtocolVersion() }));
await client.close();
"""


class Sandbox:
    """A small repository and an empty home directory, with the clients on PATH and no network."""

    def __init__(self, directory: Path, bin_directories: list[Path]) -> None:
        self.home = directory / "home"
        self.repo = directory / "repo"
        (self.home / ".codex").mkdir(parents=True)
        self.repo.mkdir()
        (self.repo / "billing.py").write_text(SOURCE)
        commit_all_files(self.repo)
        # Accept each client's trust prompt for the repository in advance.
        claude_config = {"projects": {str(self.repo): {"hasTrustDialogAccepted": True}}}
        (self.home / ".claude.json").write_text(json.dumps(claude_config))
        codex_config = f'[projects.{json.dumps(str(self.repo))}]\ntrust_level = "trusted"\n'
        (self.home / ".codex/config.toml").write_text(codex_config)
        search_path = os.pathsep.join([*map(str, bin_directories), os.environ["PATH"]])
        self.env = {"HOME": str(self.home), "PATH": search_path}

    def run_offline(self, *command: str) -> str:
        isolation_prefix = ("unshare", "--map-root-user", "--net", "timeout", "60")
        return run_command(*isolation_prefix, *command, cwd=self.repo, env=self.env)

    def expect_output(self, expected: str, *command: str) -> None:
        stdout = self.run_offline(*command)
        if expected not in stdout:
            sys.exit(f"{' '.join(command)} did not print {expected!r}:\n{stdout}")


def install_clients(work_directory: Path) -> list[Path]:
    """Install the clients and return the directories that contain their executables."""
    work_directory.mkdir(parents=True, exist_ok=True)
    if not (work_directory / "venv").exists():
        run_command(sys.executable, "-m", "venv", "venv", cwd=work_directory)
    run_command("venv/bin/pip", "install", "--quiet", PYTHON_PACKAGE, cwd=work_directory)
    run_command(
        "npm", "install", "--ignore-scripts", "--prefix", ".", *NODE_PACKAGES, cwd=work_directory
    )
    (work_directory / "driver.mjs").write_text(NODE_DRIVER)
    claude = next(work_directory.glob("node_modules/@anthropic-ai/claude-code-*/claude"))
    return [claude.parent, work_directory / "node_modules/.bin", work_directory / "venv/bin"]


def check_mcp_library(driver: tuple[str, ...], mode: str, sandbox: Sandbox) -> str:
    report = json.loads(sandbox.run_offline(*driver, mode, json.dumps(CALLS)))
    uncalled_tools = set(report["tools"]) - {name for name, _ in CALLS}
    if report["failed"] or uncalled_tools:
        sys.exit(
            f"calls that failed: {report['failed']}; tools with no call: {sorted(uncalled_tools)}"
        )
    return f"called {len(report['tools'])} tools over protocol {report['version']}"


def expect_session_start_brief(sandbox: Sandbox) -> None:
    sandbox.run_offline("taskpack", "resume", "--task", "round the invoice total")
    log = sandbox.home / "debug.log"
    sandbox.run_offline("claude", "--init-only", "--debug-file", str(log))
    if "round the invoice total" not in log.read_text():
        sys.exit(f"the SessionStart hook gave Claude Code no brief:\n{log.read_text()}")


def check_claude_after_init(sandbox: Sandbox) -> str:
    # A project-scoped server would need interactive approval.
    sandbox.run_offline("taskpack", "init", "claude", "--global")
    sandbox.expect_output("Connected", "claude", "mcp", "list")
    sandbox.run_offline("taskpack", "uninstall", "--global")
    sandbox.run_offline("taskpack", "init", "claude")
    expect_session_start_brief(sandbox)
    return "connected, and received the brief from the SessionStart hook"


def check_claude_with_plugin(sandbox: Sandbox) -> str:
    for directory in (PROJECT_ROOT, PROJECT_ROOT / "plugin"):
        sandbox.run_offline("claude", "plugin", "validate", "--strict", str(directory))
    sandbox.run_offline("claude", "plugin", "marketplace", "add", str(PROJECT_ROOT))
    sandbox.run_offline("claude", "plugin", "install", "taskpack@taskpack")
    sandbox.expect_output("Connected", "claude", "mcp", "list")
    expect_session_start_brief(sandbox)
    return "validated it strictly, installed it, connected and received the brief"


def check_codex_after_init(sandbox: Sandbox) -> str:
    sandbox.run_offline("taskpack", "init", "codex")
    sandbox.expect_output("taskpack", "codex", "mcp", "list")
    return "listed the server"


def check_codex_with_plugin(sandbox: Sandbox) -> str:
    sandbox.run_offline("codex", "plugin", "marketplace", "add", str(PROJECT_ROOT))
    sandbox.run_offline("codex", "plugin", "add", "taskpack@taskpack")
    sandbox.expect_output("taskpack", "codex", "mcp", "list")
    return "installed it and listed the server"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the binary, named taskpack")
    parser.add_argument("--work", type=Path, required=True, help="where to install the clients")
    parser.add_argument("--only", default="", help="run the checks whose name contains this text")
    args = parser.parse_args()
    work_directory = args.work.resolve()
    bin_directories = [args.bin.resolve().parent, *install_clients(work_directory)]

    python = ("python", "-c", PYTHON_DRIVER)
    node = ("node", str(work_directory / "driver.mjs"))
    checks: dict[str, Callable[[Sandbox], str]] = {
        "Python client, handshake": partial(check_mcp_library, python, "legacy"),
        "Python client, discovery": partial(check_mcp_library, python, "auto"),
        "TypeScript client, handshake": partial(check_mcp_library, node, "legacy"),
        "TypeScript client, discovery": partial(check_mcp_library, node, "auto"),
        "Claude Code, after init": check_claude_after_init,
        "Claude Code, with the plugin": check_claude_with_plugin,
        "Codex, after init": check_codex_after_init,
        "Codex, with the plugin": check_codex_with_plugin,
    }
    for name, check in checks.items():
        if args.only in name:
            with tempfile.TemporaryDirectory(dir=work_directory) as directory:
                print(f"{name}: {check(Sandbox(Path(directory), bin_directories))}", flush=True)


if __name__ == "__main__":
    main()
