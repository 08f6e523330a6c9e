#!/usr/bin/env python3
"""Test the limits in docs/limits.md under memory and CPU time rlimits. Linux only.

An input over a limit must be rejected quickly, with the reason. A case within the limits runs at
two sizes: 10x the size must cost about 10x as much, after subtracting the cost of a minimal input.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from shapes import PROJECTS, Files, repeat_template
from timing import build_executables

MIB = 1 << 20
ULIMIT_COMMANDS = f"ulimit -t 10; ulimit -d {3 * MIB}"  # Seconds, and KiB.
MAX_REJECTION_SECONDS = 1.0
MAX_REJECTION_MEGABYTES = 300
# The maximum growth in time or memory for a 10x larger input.
MAX_GROWTH_RATIO = 20
# Lower bounds on the divisor of a growth ratio; smaller differences are noise.
NOISE_FLOOR_SECONDS = 0.02
NOISE_FLOOR_MEGABYTES = 8
BASE_FILES = {"cart.py": "def total(items):\n    return sum(items)\n"}
FAILURE_TEMPLATE = "cart.py:{i}: error: no attribute total{i}  [misc]\n"


@dataclass(frozen=True)
class Case:
    """Only the last command is measured. An integer in `files` zero-pads the file to that size."""

    commands: Sequence[str]
    files: Mapping[str, str | int] = field(default_factory=dict)
    stdin: str = ""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float
    status: int
    output: str


def measure_command(command: list[str], tree: Path) -> Measurement:
    with (tree / "../stdin").open() as stdin, tempfile.TemporaryFile() as output_file:
        child = subprocess.Popen(
            command, cwd=tree, stdin=stdin, stdout=output_file, stderr=output_file
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        output_file.seek(0)
        output = output_file.read(2000).decode(errors="replace")
    return Measurement(
        usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, child.returncode, output
    )


def run_case(taskpack: str, launcher: Executor, case: Case) -> Measurement:
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        subprocess.run(["git", "init", "--quiet", tree], check=True)
        for name, content in {**BASE_FILES, **case.files, "../stdin": case.stdin}.items():
            path = tree / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a") as file:
                if isinstance(content, int):
                    file.truncate(content)
                else:
                    file.write(content)
        for line in case.commands:
            command = ["sh", "-c", f'{ULIMIT_COMMANDS}; exec "$0" {line}', taskpack]
            measurement = launcher.submit(measure_command, command, tree).result()
            if measurement.status not in (0, 1):
                break
        log = tree / ".git/taskpack/hooks.log"
        output = measurement.output + (log.read_text() if log.exists() else "")
        return Measurement(measurement.seconds, measurement.megabytes, measurement.status, output)


def format_hook_event(output: str) -> str:
    result = {"tool_input": {"command": "mypy"}, "error": f"Exit code 1\n{output}"}
    return json.dumps({"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", **result})


def format_prepare_request(goal: str) -> str:
    version = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
    meta = {**version, "io.modelcontextprotocol/clientCapabilities": {}}
    params = {"name": "prepare", "arguments": {"goal": goal}, "_meta": meta}
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}) + "\n"


def generate_single_line(prefix: str, fragment: str, count: int) -> Files:
    return {"a.txt": prefix + fragment * count}


def generate_notes(count: int) -> Files:
    entries = repeat_template("- Parcel{i} is weighed before total{h} goes on the receipt\n", count)
    return {"../notes.md": f"## Design Decisions\n{entries}"}


def generate_tasks(count: int) -> Files:
    dependency_template = '{"task_id": "{i}", "prerequisite_task_id": "{p}", "kind": "strong"}\n'
    return {
        "../plan/manifest.json": '{"format": "carryctx"}',
        "../plan/tasks.jsonl": repeat_template('{"id": "{i}", "title": "Step {i}"}\n', count),
        "../plan/task_dependencies.jsonl": repeat_template(dependency_template, count),
    }


def list_over_limit_cases() -> Iterator[tuple[str, str, Case]]:
    """Yield a name, a regex for the expected output, and a case that exceeds a limit."""
    index = ["index --json"]
    limit_error = "(over|exceeds) the limit"
    yield "file", "too.large", Case(index, {"a.py": 8 << 30})
    yield "notebook", "too.large", Case(index, {"a.ipynb": 32 * MIB + 1})
    yield "minified file", "minified", Case(index, {"a.js": "a(b);" * 400_000})
    yield "max_file_size", "1 to", Case(index, {"taskpack.toml": "index.max_file_size = 99999999"})
    yield "config", limit_error, Case(index, {"taskpack.toml": 2 << 30})
    yield "baseline", limit_error, Case(["scan"], {"taskpack-baseline.txt": 2 << 30})
    yield "goal", limit_error, Case(["prepare - </dev/zero"])
    yield (
        "goal through MCP",
        limit_error,
        Case(["mcp"], stdin=format_prepare_request("total " * MIB)),
    )
    two_requests = format_prepare_request("total " * 10 * MIB) + format_prepare_request("total")
    yield "MCP message", "cart.py", Case(["mcp"], stdin=two_requests)
    yield "small budget", "300", Case(["prepare total --budget 299"])
    yield "note", limit_error, Case(["note info - </dev/zero"])
    rows = dict.fromkeys(("a.txt", "b.txt"), repeat_template("row {i}\n", 1_000_000))
    yield "diff", limit_error, Case(["checkpoint --diff"], rows)
    yield "hook event", limit_error, Case(["hook claude </dev/zero"])
    yield "nested event", "recursion limit", Case(["hook claude"], stdin="[" * MIB)
    yield "diagram", "150", Case(["graph export --format svg --max-nodes 151"])
    yield "preset", limit_error, Case(["preset install ../big"], {"../big/rules/a.md": 2 << 30})
    yield "agent settings", limit_error, Case(["init claude"], {".mcp.json": 2 << 30})
    header = f"taskpack-bundle 1 {'0' * 64}\n"
    yield "bundle", limit_error, Case(["import a"], {"a": header, "./a": 2 << 30})
    yield "invalid bundle", "not a taskpack bundle", Case(["import - </dev/zero"])
    yield "imported file", limit_error, Case(["import ../a.md"], {"../a.md": 2 << 30})
    entry = {"../a.md": "## Design Decisions\n- " + "total " * MIB}
    yield "imported record", limit_error, Case(["import ../a.md"], entry)


def list_scaling_cases() -> Iterator[tuple[str, int, Callable[[int], Case]]]:
    """Yield a name, the maximum size, and a function that creates the case for a given size."""

    def create_stdin_case(command: str, line: str, suffix: str = "") -> Callable[[int], Case]:
        return lambda n: Case(["index", command], stdin=repeat_template(line, n) + suffix)

    def create_project_case(files: Callable[[int], Files], *commands: str) -> Callable[[int], Case]:
        return lambda n: Case(commands, files(n))

    yield (
        "goal: lines",
        20_000,
        create_stdin_case("prepare -", "Cart.total{i} fails at cart.py:{i}\n"),
    )
    yield "goal: one line", 40_000, create_stdin_case("prepare -", "`total{i}` <!-- [a]( ")
    yield "note", 5_000, create_stdin_case("note info -", "total{i} ")
    run_arguments = "run -- sh -c 'cat; exit 1'"
    yield (
        "output: log",
        2_000_000,
        create_stdin_case(run_arguments, "[{i}] compiled the total of a cart\n"),
    )
    yield "output: failures", 150_000, create_stdin_case(run_arguments, FAILURE_TEMPLATE)
    yield "output: one line", 5_000_000, create_stdin_case(run_arguments, "error: {i} ")
    yield (
        "output: secrets",
        150_000,
        create_stdin_case(run_arguments, "password={i} https://a:b{i}@c -p \"'\n"),
    )
    traceback = 'Traceback (most recent call last):\n  File "cart.py", line {i}, in total\n'
    yield (
        "output: tracebacks",
        100_000,
        create_stdin_case(run_arguments, traceback, "ValueError: no\n"),
    )
    yield (
        "output: headings alone",
        200_000,
        create_stdin_case(run_arguments, "FAIL: test{i} (a.B)\n"),
    )
    yield (
        "output: unclosed TAP blocks",
        200_000,
        create_stdin_case(run_arguments, "not ok {i} - a\n  ---\n"),
    )
    for name, prefix, fragment in (
        ("tags", "", "<password> "),
        ("backslashes", "--password ", "\\\\"),
        ("escaped quotes", "", 'token=b\\" '),
    ):
        text = partial(generate_single_line, prefix, fragment)
        yield f"redaction: {name}", 100_000, create_project_case(text, "checkpoint --diff")
    yield (
        "hook",
        300_000,
        lambda n: Case(
            ["hook claude"], stdin=format_hook_event(repeat_template(FAILURE_TEMPLATE, n))
        ),
    )
    yield "import: notes", 30_000, create_project_case(generate_notes, "import ../notes.md")
    yield "import: chain of tasks", 20_000, create_project_case(generate_tasks, "import ../plan")
    transfer_commands = ("import ../notes.md", "export ../a", "--repo ../clone import ../a")
    clone = {"../clone/taskpack.toml": ""}
    yield (
        "import: bundle",
        30_000,
        create_project_case(lambda n: {**generate_notes(n), **clone}, *transfer_commands),
    )
    for name, (size, files) in PROJECTS.items():
        yield f"index: {name}", size, create_project_case(files, "index")
    queries = ("prepare 'f1 fails in A'", "search f1", "map", "graph callers f0", "impact f0")
    for name in ("py chain of calls", "py shared callee", "py import cycle"):
        size, files = PROJECTS[name]
        for query in (*queries, "scan", "graph export --format svg"):
            label = re.split(" f| .f| -", query)[0]
            yield f"{label}: {name}", size, create_project_case(files, "index", query)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, help="the binary; built if omitted")
    parser.add_argument("only", nargs="?", default="", help="a regex for the cases' names")
    args = parser.parse_args()
    taskpack = str(args.bin.resolve()) if args.bin else build_executables()["taskpack"]
    failed_cases = []

    def report_result(name: str, measurement: Measurement, growth: str, passed: bool) -> None:
        verdict = (
            "" if passed else f"FAILED, status {measurement.status}: {measurement.output[:100]!r}"
        )
        resource_usage = f"{measurement.seconds:6.2f} s{measurement.megabytes:6.0f} MB"
        print(f"{name:<44}{resource_usage}{growth} {verdict}".rstrip(), flush=True)
        if not passed:
            failed_cases.append(name)

    # A child inherits its parent's peak RSS, so commands are spawned from a small worker.
    with tempfile.TemporaryDirectory() as home, ProcessPoolExecutor(1) as launcher:
        os.environ.update(HOME=home, TASKPACK_AGENT="bench")
        launcher.submit(int).result()
        for name, expected_pattern, case in list_over_limit_cases():
            name = f"over limit: {name}"
            if not re.search(args.only, name):
                continue
            measurement = run_case(taskpack, launcher, case)
            is_reported = measurement.status in (0, 1, 2) and bool(
                re.search(expected_pattern, measurement.output)
            )
            is_within_budget = (
                measurement.seconds < MAX_REJECTION_SECONDS
                and measurement.megabytes < MAX_REJECTION_MEGABYTES
            )
            report_result(name, measurement, "", is_reported and is_within_budget)
        for name, size, create_case in list_scaling_cases():
            if not re.search(args.only, name):
                continue
            minimal = run_case(taskpack, launcher, create_case(2))
            small = run_case(taskpack, launcher, create_case(size // 10))
            large = run_case(taskpack, launcher, create_case(size))
            small_seconds = max(small.seconds - minimal.seconds, NOISE_FLOOR_SECONDS)
            small_megabytes = max(small.megabytes - minimal.megabytes, NOISE_FLOOR_MEGABYTES)
            time_ratio = (large.seconds - minimal.seconds) / small_seconds
            memory_ratio = (large.megabytes - minimal.megabytes) / small_megabytes
            is_complete = large.status in (0, 1) and "skipped" not in large.output.lower()
            growth = f"{time_ratio:7.1f}x{memory_ratio:6.1f}x"
            report_result(
                f"{name}, {size}",
                large,
                growth,
                is_complete and max(time_ratio, memory_ratio) < MAX_GROWTH_RATIO,
            )
    sys.exit(f"{len(failed_cases)} cases failed" if failed_cases else 0)


if __name__ == "__main__":
    main()
