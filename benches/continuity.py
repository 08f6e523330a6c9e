#!/usr/bin/env python3
"""Time the state commands on Flask with 1,000 and 100,000 events, and `resume` against aictx.

Both stores are populated through the CLI with the same workload: each task has a failing run, two
decisions and a session with many notes, in words sampled from Flask's source.
Jobs are interleaved, so load spikes affect them equally. Each time is a median.
"""

import argparse
import contextlib
import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from corpora import run_command, unpack_corpus
from timing import Job, build_executables, measure_job

GOAL = "session cookie is not refreshed when the session is permanent"
EVENT_COUNTS = (1_000, 100_000)
NOTES_PER_TASK = 945
ERRORS_PER_TASK = 50


def count_events(tree: Path) -> int:
    path = tree / ".git/taskpack/state.sqlite"
    with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as store:
        return int(store.execute("SELECT count(*) FROM events").fetchone()[0])


def populate_store(taskpack: str, tree: Path, event_count: int) -> None:
    rng = random.Random(1)
    sources = sorted(tree.glob("src/flask/*.py"))
    words = re.findall(r"[a-z]{4,}", "".join(path.read_text() for path in sources))

    def generate_text(length: int = 6) -> str:
        return " ".join(rng.choices(words, k=length))

    def run_taskpack(*args: str) -> None:
        run_command(taskpack, *args, cwd=tree)

    run_taskpack(
        "decide", "A permanent session's cookie is refreshed", "--about", "should_set_cookie"
    )
    while count_events(tree) < event_count:
        run_taskpack("resume", "--task", generate_text())
        path = rng.choice(sources).relative_to(tree)
        errors = "".join(
            f"{path}:{n + 1}: error: {generate_text()}  [misc]\n" for n in range(ERRORS_PER_TASK)
        )
        failing_command = (taskpack, "run", "--", "sh", "-c", "cat; exit 1")
        subprocess.run(
            failing_command, cwd=tree, input=errors.encode(), capture_output=True, check=False
        )
        run_taskpack("decide", generate_text(), "--about", str(path))
        run_taskpack("decide", generate_text(), "--why", generate_text())
        steps = (f"--next={generate_text()}" for _ in range(NOTES_PER_TASK))
        run_taskpack("finalize", "--status=partial", f"--summary={generate_text()}", *steps)
    run_taskpack("resume", "--task", GOAL)


def measure_medians(jobs: list[tuple[Job, Path]], rounds: int) -> list[float]:
    """Return each job's median time in milliseconds, excluding one warm-up round."""
    times = [[measure_job(job, tree).seconds for job, tree in jobs] for _ in range(rounds + 1)]
    return [1000 * median(column) for column in zip(*times[1:], strict=True)]


def print_comparison(name: str, small_ms: float, large_ms: float) -> None:
    print(f"{name:<26}{small_ms:8.1f} ms{large_ms:8.1f} ms{large_ms / small_ms:7.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, help="the binary; built if omitted")
    parser.add_argument("--aictx", type=Path, help="aictx 7.0.1; installed if omitted")
    parser.add_argument("--work", type=Path, default=Path("~/.cache/taskpack-bench"))
    parser.add_argument("--rounds", type=int, default=31)
    args = parser.parse_args()
    taskpack = str(args.bin.resolve()) if args.bin else build_executables()["taskpack"]
    flask = unpack_corpus("pypi:flask@3.0.3", args.work)

    with tempfile.TemporaryDirectory() as temp_directory:
        scratch = Path(temp_directory).resolve()
        aictx = str(args.aictx.resolve() if args.aictx else scratch / "venv/bin/aictx")
        if not args.aictx:
            run_command(sys.executable, "-m", "venv", "venv", cwd=scratch)
            run_command(str(scratch / "venv/bin/pip"), "install", "aictx==7.0.1", cwd=scratch)
        (scratch / "home").mkdir()
        os.environ.update(HOME=str(scratch / "home"), TASKPACK_AGENT="bench")
        os.environ.update(TASKPACK_SESSION="bench")
        trees = [scratch / name for name in "abcd"]
        empty, small, large, baseline = trees
        for tree in trees:
            shutil.copytree(flask, tree, ignore=shutil.ignore_patterns("taskpack"))
            run_command("git", "status", cwd=tree)
        for tree, event_count in zip((small, large), EVENT_COUNTS, strict=True):
            populate_store(taskpack, tree, event_count)
        print(f"{'events':<26}{count_events(small):8}   {count_events(large):8}")

        prepare_job = Job((taskpack, "prepare", GOAL))
        empty_ms, small_ms, large_ms = measure_medians(
            [(prepare_job, tree) for tree in trees[:3]], 3 * args.rounds
        )
        print_comparison("prepare", small_ms, large_ms)
        print_comparison("  minus empty-store time", small_ms - empty_ms, large_ms - empty_ms)
        for command in (
            ("status",),
            ("note", "info", "The cookie is set in save_session"),
            ("decide", "Refresh on each request"),
            ("run", "--", "true"),
            ("checkpoint",),
        ):
            job = Job((taskpack, *command))
            print_comparison(
                command[0], *measure_medians([(job, small), (job, large)], args.rounds)
            )

        resume_job = Job((taskpack, "resume", "--task", GOAL))
        run_command(aictx, "init", "--yes", "--repo", ".", cwd=baseline)
        baseline_job = Job((aictx, "resume", "--repo", ".", "--task", GOAL))
        jobs = [
            (resume_job, empty),
            (resume_job, small),
            (resume_job, large),
            (baseline_job, baseline),
        ]
        empty_ms, small_ms, large_ms, baseline_ms = measure_medians(jobs, 7)
        print_comparison("resume", small_ms, large_ms)
        print(f"resume on a new store: {empty_ms:.1f} ms; aictx's: {baseline_ms:.0f} ms, ", end="")
        print(f"{baseline_ms / empty_ms:.0f}x that and ", end="")
        print(f"{baseline_ms / large_ms:.0f}x taskpack on the large store")


if __name__ == "__main__":
    main()
