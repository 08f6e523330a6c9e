#!/usr/bin/env python3
"""Time hooks against `git rev-parse HEAD`, and MCP calls against the CLI, on Flask.

Jobs are interleaved, so load spikes affect them equally. Each time is a median.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from corpora import run_command, unpack_corpus
from timing import Job, McpServer, measure_job

EDITED_FILE = "src/flask/app.py"
STATEMENT = "        ctx = self.request_context(environ)"
GOAL = "the session cookie is not refreshed after a redirect"
PYTEST_FAILURE_OUTPUT = """Exit code 1
=========================== short test summary info ============================
FAILED tests/test_basic.py::test_session - assert 1 == 2
1 failed, 480 passed in 3.10s
"""
CALLS: list[tuple[str, dict[str, object], list[str]]] = [
    ("search", {"query": "url_for"}, ["search", "url_for"]),
    ("prepare", {"goal": GOAL}, ["prepare", GOAL]),
    ("show", {"targets": ["Flask.wsgi_app"]}, ["show", "Flask.wsgi_app"]),
    ("memory", {"action": "status"}, ["status"]),
]


def compare_timers(timers: dict[str, Callable[[], float]], rounds: int) -> None:
    """Print the median time of each of `timers`, and its ratio to the first."""
    samples = [[timer() for timer in timers.values()] for _ in range(rounds)]
    median_times = [median(column) for column in zip(*samples, strict=True)]
    for name, seconds in zip(timers, median_times, strict=True):
        print(f"  {name:<42}{seconds * 1000:8.2f} ms{seconds / median_times[0]:7.2f}x")


def run_benchmark(taskpack: str, tree: Path, rounds: int) -> None:
    def time_command(*argv: str, stdin: str = "") -> float:
        return measure_job(Job(argv, stdin), tree).seconds

    def time_hook(
        name: str, tool: str, tool_input: dict[str, str], **event_fields: object
    ) -> float:
        event = {
            "hook_event_name": name,
            "tool_name": tool,
            "tool_input": tool_input,
            **event_fields,
        }
        event |= {"session_id": "bench", "cwd": str(tree), "tool_use_id": str(time.time_ns())}
        return time_command(taskpack, "hook", "claude", stdin=json.dumps(event))

    def time_bash_hook(command_line: str, stdout: str) -> float:
        return time_hook(
            "PostToolUse", "Bash", {"command": command_line}, tool_response={"stdout": stdout}
        )

    def time_after_edit(timer: Callable[[], float]) -> float:
        """Edit one method of a 60 kB file, as an agent does between two runs."""
        text = (tree / EDITED_FILE).read_text()
        (tree / EDITED_FILE).write_text(text.replace(STATEMENT, f"{STATEMENT}  # {time.time_ns()}"))
        hooks["an edit"]()
        return timer()

    run_command(
        taskpack, "--agent", "claude", "--session", "bench", "resume", "--task", GOAL, cwd=tree
    )
    with (tree / EDITED_FILE).open("a") as file:
        file.write("\nEDITED = True\n")
    print("Hooks")
    pytest = {"command": "pytest"}
    hooks: dict[str, Callable[[], float]] = {
        "git rev-parse HEAD": partial(time_command, "git", "rev-parse", "HEAD"),
        "a read": partial(time_hook, "PostToolUse", "Read", {"file_path": str(tree / EDITED_FILE)}),
        "an edit": partial(
            time_hook, "PostToolUse", "Edit", {"file_path": str(tree / EDITED_FILE)}
        ),
        "a non-check command": partial(time_bash_hook, "ls", "README.md"),
        "a failing test run": partial(
            time_hook, "PostToolUseFailure", "Bash", pytest, error=PYTEST_FAILURE_OUTPUT
        ),
        "a passing test run": partial(time_bash_hook, "pytest", "481 passed in 3.05s"),
    }
    for name in list(hooks)[-2:]:
        hooks[f"{name}, after an edit"] = partial(time_after_edit, hooks[name])
    compare_timers(hooks, rounds)
    if (log := tree / ".git/taskpack/hooks.log").exists():
        sys.exit(f"a hook failed:\n{log.read_text()}")

    def time_tool_call(tool: str, arguments: dict[str, object]) -> float:
        return server.call_tool(tool, arguments).seconds

    with McpServer(taskpack, tree) as server:
        for tool, arguments, argv in CALLS:
            print(argv[0])
            timers: dict[str, Callable[[], float]] = {
                "command line": partial(time_command, taskpack, *argv),
                "MCP": partial(time_tool_call, tool, arguments),
            }
            compare_timers(timers, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True)
    parser.add_argument("--work", type=Path, default=Path("~/.cache/taskpack-bench"))
    parser.add_argument("--rounds", type=int, default=51)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temp_directory:
        tree = Path(temp_directory) / "flask"
        shutil.copytree(unpack_corpus("pypi:Flask@3.0.3", args.work), tree, symlinks=True)
        shutil.rmtree(tree / ".git/taskpack", ignore_errors=True)
        run_command("git", "status", cwd=tree)  # Refreshes git's index after the copy.
        run_benchmark(str(args.bin.resolve()), tree, args.rounds)


if __name__ == "__main__":
    main()
