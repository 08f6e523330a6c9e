#!/usr/bin/env python3
"""Time `sync` of 10 new events, and a full `export` and `import`, on stores of three sizes.

The stores are populated as in continuity.py. Each remote is a bare repository on the same disk,
so no measurement includes network time. Short runs are repeated and report the median.
"""

import argparse
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from continuity import count_events, measure_medians, populate_store
from corpora import run_command, unpack_corpus
from timing import Job, build_executables, measure_job

MIN_EVENT_COUNT = 1_000
NEW_EVENT_COUNT = 10
# A transfer of this many events is long enough to be timed once.
SINGLE_RUN_EVENT_COUNT = 50_000


def time_full_transfer(taskpack: str, source: Path, target: Path) -> None:
    """Time an export of all events from `source` and their import into `target`."""
    bundle = source.with_suffix(".taskpack")
    delete_bundle = partial(bundle.unlink, missing_ok=True)
    delete_store = partial(shutil.rmtree, target / ".git/taskpack", ignore_errors=True)
    export_job = Job((taskpack, "export", str(bundle)), setup=delete_bundle)
    import_job = Job((taskpack, "import", str(bundle)), setup=delete_store)
    event_count = count_events(source)
    print(f"{event_count:8}", end="")
    for job, tree in ((export_job, source), (import_job, target)):
        measurements = [
            measure_job(job, tree) for _ in range(3 if event_count < SINGLE_RUN_EVENT_COUNT else 1)
        ]
        seconds = median(measurement.seconds for measurement in measurements)
        microseconds_per_event = seconds / event_count * 1e6
        print(f"{seconds:9.2f} s{microseconds_per_event:6.0f} µs", end="")
        print(f"{measurements[0].megabytes:5.0f} MB", end="")
    print(f"{bundle.stat().st_size / event_count:8.0f} B")


def create_sync_jobs(taskpack: str, source: Path, target: Path) -> list[tuple[Job, Path]]:
    """Return a job that pushes new events from `source` and a job that pulls them into `target`."""
    remote = str(source.with_suffix(".git"))
    run_command("git", "init", "--bare", remote, cwd=source)
    for tree in (source, target):
        run_command(taskpack, "sync", remote, cwd=tree)

    def add_events() -> None:
        for _ in range(NEW_EVENT_COUNT):
            run_command(taskpack, "note", "info", "The cookie is set in save_session", cwd=source)

    return [(Job((taskpack, "sync"), setup=add_events), source), (Job((taskpack, "sync")), target)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, help="the binary; built if omitted")
    parser.add_argument("--work", type=Path, default=Path("~/.cache/taskpack-bench"))
    parser.add_argument("--events", type=int, default=100_000, help="size of the largest store")
    parser.add_argument("--rounds", type=int, default=11)
    args = parser.parse_args()
    taskpack = str(args.bin.resolve()) if args.bin else build_executables()["taskpack"]
    flask = unpack_corpus("pypi:flask@3.0.3", args.work)

    with tempfile.TemporaryDirectory() as temp_directory:
        scratch = Path(temp_directory).resolve()
        (scratch / "home").mkdir()
        os.environ.update(HOME=str(scratch / "home"), TASKPACK_AGENT="bench")
        print(f"{'events':>8}{'export, each, peak':>28}{'import, each, peak':>28}{'bundle':>10}")
        pairs = []
        for event_count in (
            MIN_EVENT_COUNT,
            round((MIN_EVENT_COUNT * args.events) ** 0.5),
            args.events,
        ):
            source, target = (scratch / f"{name}{event_count}" for name in ("source", "target"))
            for tree in (source, target):
                shutil.copytree(flask, tree, ignore=shutil.ignore_patterns("taskpack"))
            populate_store(taskpack, source, event_count)
            time_full_transfer(taskpack, source, target)
            pairs.append((source, target))

        jobs = [job for pair in (pairs[0], pairs[-1]) for job in create_sync_jobs(taskpack, *pair)]
        times = measure_medians(jobs, args.rounds)
        print(f"\nsync of {NEW_EVENT_COUNT} new events, on the smallest store and on the largest")
        for name, small, large in zip(("push", "pull"), times[:2], times[2:], strict=True):
            print(f"{name:<10}{small:8.1f} ms{large:8.1f} ms{large / small:7.2f}x")
        assert all(count_events(source) == count_events(target) for source, target in pairs)


if __name__ == "__main__":
    main()
