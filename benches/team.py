#!/usr/bin/env python3
"""Time the team commands on Flask, with a nearly empty store and with 10,000 tasks.

The large store has 100,000 events, all written through taskpack. A third of its tasks have a
dependency, and a tenth have been claimed. With --carryctx, the equivalent carryctx commands are
timed on a nearly empty store. Jobs are interleaved; each time is a median.
"""

import argparse
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from continuity import GOAL, count_events, measure_medians, populate_store, print_comparison
from corpora import run_command, unpack_corpus
from timing import Job, build_executables

TASK_COUNT = 10_000
EVENT_COUNT = 100_000
PRIORITIES = ("low", "normal", "normal", "high")
AGENTS = [f"agent{number}" for number in range(8)]


def create_tasks(taskpack: str, tree: Path, numbers: range) -> None:
    """Create tasks through one MCP server, since a process for each would take minutes."""
    command = (taskpack, "mcp", "--profile", "full")
    with subprocess.Popen(
        command, cwd=tree, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
    ) as server:
        requests = server.stdin
        responses = server.stdout
        request_ids = itertools.count()
        assert requests and responses

        def send_request(method: str, params: dict[str, object]) -> str:
            request = {
                "jsonrpc": "2.0",
                "id": next(request_ids),
                "method": method,
                "params": params,
            }
            print(json.dumps(request), file=requests)
            response = responses.readline()
            if json.loads(response).get("result", {"isError": True}).get("isError"):
                sys.exit(f"{params} failed: {response}")
            return response

        def call_task_tool(**arguments: object) -> str:
            response = send_request("tools/call", {"name": "task", "arguments": arguments})
            return str(re.findall(r"T-\w+", response)[0])

        client = {"name": "bench", "version": "1"}
        send_request(
            "initialize",
            {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client},
        )
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=requests)
        previous_id = ""
        for number in numbers:
            previous_id = call_task_tool(
                action="create",
                title=f"Job {number}",
                priority=PRIORITIES[number % len(PRIORITIES)],
                depends_on=[previous_id] if previous_id and number % 3 == 2 else [],
                team="core",
            )
            if number % 10 == 9:
                agent = AGENTS[number // 10 % len(AGENTS)]
                claimed_id = call_task_tool(action="next", agent=agent)
                if number % 100 != 99:
                    call_task_tool(action="edit", id=claimed_id, status="completed", agent=agent)


def create_sequence_job(commands: Iterator[tuple[str, ...]]) -> Job:
    """Return a job that runs the next of `commands` each time, since a task is claimed once."""
    command: list[str] = []

    def load_next_command() -> None:
        command[:] = next(commands)

    return Job(command, setup=load_next_command)


def create_taskpack_jobs(taskpack: str, tree: Path) -> dict[str, Job]:
    def create_task() -> str:
        return str(
            json.loads(run_command(taskpack, "task", "create", "More", "--json", cwd=tree))["id"]
        )

    return {
        "task claim": create_sequence_job(
            (taskpack, "task", "claim", create_task()) for _ in itertools.count()
        ),
        "task list": Job((taskpack, "task", "list")),
        "task next": Job((taskpack, "task", "next"), setup=create_task),
        "team context": Job((taskpack, "team", "context", "core")),
        "resume": Job((taskpack, "resume", "--task", GOAL)),
    }


def create_carryctx_jobs(carryctx: str, tree: Path) -> dict[str, Job]:
    def run_carryctx(*args: str) -> str:
        return run_command(carryctx, *args, cwd=tree)

    def generate_claim_commands() -> Iterator[tuple[str, ...]]:
        for number in numbers:
            run_carryctx("task", "create", "--title", GOAL, "--agent", "bench")
            yield (carryctx, "task", "claim", f"JOB-{number:04}", "--agent", "bench")

    numbers = itertools.count(1)
    run_carryctx("init", "--name", "flask", "--task-prefix", "JOB")
    run_carryctx(
        "agent", "register", "--name", "bench", "--provider", "codex", "--kind", "commander"
    )
    run_carryctx("team", "create", "--name", "core", "--commander", "bench", "--agent", "bench")
    run_carryctx("session", "start", "--agent", "bench")
    return {
        "task claim": create_sequence_job(generate_claim_commands()),
        "task list": Job((carryctx, "task", "list", "--agent", "bench")),
        "task next": create_sequence_job(generate_claim_commands()),
        "team context": Job((carryctx, "team", "context", "core", "--agent", "bench")),
        "resume": Job((carryctx, "resume", "--agent", "bench")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, help="the binary; built if omitted")
    parser.add_argument("--carryctx", type=Path, help="carryctx 0.12; skipped if omitted")
    parser.add_argument("--work", type=Path, default=Path("~/.cache/taskpack-bench"))
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--scale", type=float, default=1, help="size factor of the large store")
    args = parser.parse_args()
    taskpack = str(args.bin.resolve()) if args.bin else build_executables()["taskpack"]
    flask = unpack_corpus("pypi:flask@3.0.3", args.work)
    task_count = int(TASK_COUNT * args.scale)
    event_count = int(EVENT_COUNT * args.scale)

    with tempfile.TemporaryDirectory() as temp_directory:
        scratch = Path(temp_directory).resolve()
        (scratch / "home").mkdir()
        os.environ.update(HOME=str(scratch / "home"), TASKPACK_AGENT="bench")
        os.environ.update(TASKPACK_SESSION="bench")
        small, large, baseline, half = (scratch / name for name in "abcd")
        for tree in (small, large, baseline):
            shutil.copytree(flask, tree, ignore=shutil.ignore_patterns("taskpack"))
            run_command("git", "status", cwd=tree)
        members = [f"--member={agent}=developer" for agent in AGENTS]
        for tree in (small, large):
            run_command(taskpack, "team", "create", "core", "--lead=bench", *members, cwd=tree)
        create_tasks(taskpack, large, range(task_count // 2))
        populate_store(taskpack, large, event_count // 2)
        shutil.copytree(large, half)
        create_tasks(taskpack, large, range(task_count // 2, task_count))
        populate_store(taskpack, large, event_count)

        print(f"{'events':<26}{count_events(small):8}   {count_events(large):8}")
        taskpack_jobs = [(create_taskpack_jobs(taskpack, tree), tree) for tree in (small, large)]
        baseline_jobs = (
            [(create_carryctx_jobs(str(args.carryctx.resolve()), baseline), baseline)]
            if args.carryctx
            else []
        )
        for name in taskpack_jobs[0][0]:
            small_ms, large_ms, *baseline_times = measure_medians(
                [(jobs[name], tree) for jobs, tree in taskpack_jobs + baseline_jobs], args.rounds
            )
            print_comparison(name, small_ms, large_ms)
            for baseline_ms in baseline_times:
                ratio = baseline_ms / large_ms
                print(f"  carryctx: {baseline_ms:.1f} ms, {ratio:.1f}x taskpack on the large store")

        print(f"{'events':<26}{count_events(half):8}   {count_events(large):8}")
        for command in ("stats", "log verify", "log --forced", "status --at 0s"):
            job = Job((taskpack, *command.split()))
            print_comparison(command, *measure_medians([(job, half), (job, large)], 1))


if __name__ == "__main__":
    main()
