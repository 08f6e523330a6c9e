"""Time every command, MCP tool and hook, in an order that creates each step's prerequisites.

In a step, `{T}` expands to the last task id printed; other id prefixes work the same way.
"""

import itertools
import json
import re
import shlex
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from corpora import run_command
from repositories import Repository
from timing import Job, McpServer, Measurement, measure_job, report_measurements

COMMAND_STEPS = """
index | map | scan | search {symbol} | prepare {title} | show {target} | impact {target}
grep {symbol} | refs {target}
graph callers {target} | graph callees {target} | graph deps {file} | graph dependents {file}
graph path {caller} {target} | graph export --level dir
resume --task {name} | run -- git version | decide {title} --about {target} | checkpoint
note todo {title} | memory show {N} | memory resolve {N} | memory reopen {N} | memory forget {N}
status | view | memory list | memory prune
session list | session show {S} | session pause | session resume
handoff create {title} --to other | handoff list | handoff show {H} | handoff cancel {H}
+ handoff create {title} --to other | handoff reject {H} --agent other
finalize --status success --summary {title}
task create {name}-2 | task show {T} | task edit {T} --priority high | task list | task tree
task claim {T} | task release {T} | task next | task complete {T}
+ task create {name}-3 | worktree create {T} --path {scratch}/{name} --base {empty}
worktree bind {T} --path {scratch}/{name} | worktree list | worktree remove {T} --force
task cancel {T}
+ resume --task {name}-4 | + handoff create {title} --to other | handoff accept {H} --agent other
+ task cancel {name}-4 --force | + resume --task {name}-5 | session end | + task cancel {name}-5
team create {name} | team edit {name} --member other | team list | team context
agent edit other --role {name} | agent show other | agent list | log | log verify | stats
export {scratch}/{name}.bundle | import {scratch}/{name}.bundle | sync {scratch}/remote
preset install {scratch}/preset | preset list | preset remove preset
init claude | doctor | uninstall claude | config | completions bash | man | mcp
"""
TOOL_STEPS = """
prepare goal={title} | search query={symbol} | grep pattern={symbol} | refs target={target}
show targets=[{target}] | map | impact targets=[{target}] | scan since=HEAD
callers target={target} | path from={caller} to={target}
resume task={name} | record run command=[make] exit_code=0 output=done | record checkpoint
record decide text={title} | record note kind=todo text={title} | memory show id={N}
record resolve id={N} | task reopen_note id={N} | erase forget id={N} | erase prune
memory status | memory list | session list | session turn turn=pause | + session turn turn=resume
handoff create summary={title} to=other | handoff list | handoff show id={H}
handoff answer id={H} answer=cancel | finalize status=success summary={title}
task create title={name}-2 | task show id={T} | task list | task tree | task claim id={T}
task edit id={T} status=ready | task next
worktree create id={T} path={scratch}/{name} base={empty}
worktree bind id={T} path={scratch}/{name} | worktree list | worktree remove id={T} force=true
+ task edit id={T} status=cancelled
team create name={name} | team edit name={name} members=[other] | team list | team context
agent edit name=other role={name} | agent list | log list | log verify | log stats
"""
GIT_HOOK_STEPS = (
    "commit-msg {scratch}/message | post-commit | pre-push | post-merge 0 | post-checkout"
)
PYTEST_FAILURE_OUTPUT = """Exit code 1
=========================== short test summary info ============================
FAILED tests/test_basic.py::test_session - assert 1 == 2
1 failed, 480 passed in 3.10s
"""


def list_subcommands(taskpack: str, *argv: str) -> Iterator[str]:
    """Yield each runnable subcommand listed by `--help`, recursively."""
    usage = run_command(taskpack, *argv, "--help", cwd=Path.cwd())
    # The top-level help has several command groups, so exclude sections by heading.
    other_headings = ("Arguments:", "Options:", "Global options:", "Examples:")
    sections = usage.split("\n\n")
    commands_section = "\n".join(
        section for section in sections if not section.startswith(other_headings)
    )
    if "<COMMAND>\n" not in usage:
        yield " ".join(argv)
    for name in re.findall(r"^  (?!help\b)([a-z]\S*)", commands_section, re.MULTILINE):
        yield from list_subcommands(taskpack, *argv, name)


def list_tool_actions(server: McpServer) -> Iterator[str]:
    for tool in server.send_request("tools/list")["tools"]:
        for action in tool["inputSchema"]["properties"].get("action", {}).get("enum", [""]):
            yield f"{tool['name']} {action}".strip()


def parse_argument(text: str) -> object:
    if text.startswith("["):
        return [text[1:-1]]
    return json.loads(text) if text in ("true", "0") else text


class Tour:
    def __init__(self, taskpack: str, repository: Repository, tree: Path, scratch: Path) -> None:
        self.taskpack, self.repository, self.tree = taskpack, repository, tree
        self.measurements: dict[str, list[Measurement]] = defaultdict(list)
        self.unique_names = (f"tour{n}" for n in itertools.count())
        (scratch / "preset/rules").mkdir(parents=True)
        (scratch / "preset/rules/style.md").write_text("Keep functions short.\n")
        (scratch / "message").write_text("Fix it\n")
        run_command("git", "init", "-q", "--bare", "remote", cwd=scratch)
        # Worktrees start from an empty commit, to exclude checkout time.
        empty_tree = run_command(
            "git", "hash-object", "-w", "-t", "tree", "/dev/null", cwd=tree
        ).strip()
        self.placeholders = vars(repository) | {
            "target": repository.target,
            "caller": f"{repository.file}::{repository.caller}",
            "scratch": str(scratch),
            "empty": run_command("git", "commit-tree", "-m", "empty", empty_tree, cwd=tree).strip(),
        }

    def parse_steps(self, script: str) -> Iterator[tuple[bool, list[str]]]:
        """Yield `(is_timed, argv)` for each step of `script`. A `+` prefix disables timing."""
        self.placeholders["name"] = next(self.unique_names)
        for step in re.split(r"[|\n]", script.strip()):
            argv = [token.format(**self.placeholders) for token in shlex.split(step)]
            if argv[0] == "+":
                yield False, argv[1:]
            else:
                yield True, argv

    def record_measurement(self, label: str, is_timed: bool, measurement: Measurement) -> None:
        printed_ids = re.findall(r"\b[A-Z]-[0-9a-z]{6,}\b", measurement.output_prefix)
        self.placeholders |= {record_id[0]: record_id for record_id in reversed(printed_ids)}
        if is_timed:
            self.measurements[label].append(measurement)

    def time_commands(self, available: set[str]) -> None:
        for is_timed, argv in self.parse_steps(COMMAND_STEPS):
            measurement = measure_job(Job([self.taskpack, *argv], exit_codes=(0, 1)), self.tree)
            subcommand = " ".join(argv[:2])
            label = subcommand if subcommand in available else argv[0]
            self.record_measurement(label, is_timed, measurement)

    def time_tools(self, server: McpServer) -> None:
        for is_timed, (tool, *argv) in self.parse_steps(TOOL_STEPS):
            pairs = (token.split("=", 1) if "=" in token else ("action", token) for token in argv)
            arguments = {key: parse_argument(value) for key, value in pairs}
            label = f"MCP {tool} {arguments.get('action', '')}".strip()
            self.record_measurement(label, is_timed, server.call_tool(tool, arguments))

    def time_hooks(self) -> None:
        session_id = next(self.unique_names)
        file_input = {"file_path": str(self.tree / self.repository.file)}

        def time_hook(name: str, detail: str = "", **event_fields: object) -> None:
            event = {"hook_event_name": name, "session_id": session_id, "cwd": str(self.tree)}
            stdin = json.dumps({**event, "tool_use_id": str(time.time_ns()), **event_fields})
            measurement = measure_job(Job([self.taskpack, "hook", "claude"], stdin), self.tree)
            self.record_measurement(f"hook {name} {detail}".strip(), True, measurement)

        def time_bash_hook(name: str, detail: str, command: str, **event_fields: object) -> None:
            time_hook(
                name, detail, tool_name="Bash", tool_input={"command": command}, **event_fields
            )

        time_hook("SessionStart", source="startup")
        time_hook("UserPromptSubmit", prompt=self.repository.title)
        for tool in ("Read", "Edit"):
            time_hook("PostToolUse", tool, tool_name=tool, tool_input=file_input)
        time_bash_hook("PostToolUse", "no check", "ls", tool_response={"stdout": "README.md"})
        time_bash_hook("PostToolUseFailure", "tests", "pytest", error=PYTEST_FAILURE_OUTPUT)
        time_bash_hook(
            "PostToolUse", "tests", "pytest", tool_response={"stdout": "481 passed in 3.05s"}
        )
        for name in ("PreCompact", "Stop", "SessionEnd"):
            time_hook(name)
        for _, argv in self.parse_steps(GIT_HOOK_STEPS):
            measurement = measure_job(Job([self.taskpack, "hook", "git", *argv]), self.tree)
            self.record_measurement(f"hook git {argv[0]}", True, measurement)

    def run_all_steps(self, rounds: int) -> None:
        """Print each step's measurement, then the commands and tools that no step covers."""
        available = set(list_subcommands(self.taskpack)) - {"hook"}
        edit = self.repository.create_edit_callback(self.tree)
        with McpServer(self.taskpack, self.tree) as server:
            available |= {f"MCP {action}" for action in list_tool_actions(server)}
            for _ in range(rounds):
                edit()
                run_command(self.taskpack, "index", cwd=self.tree)
                self.time_commands(available)
                self.time_tools(server)
        for _ in range(rounds):
            self.time_hooks()
        for label, measurements in self.measurements.items():
            report_measurements(label, measurements)
        if (log := self.tree / ".git/taskpack/hooks.log").exists():
            print(f"a hook failed:\n{log.read_text()}", file=sys.stderr)
        if untimed := available - self.measurements.keys():
            print(f"not timed: {', '.join(sorted(untimed))}", file=sys.stderr)
