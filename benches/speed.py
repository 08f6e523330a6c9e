#!/usr/bin/env python3
"""Time every command, MCP tool and hook against baselines, and print the table of targets.

Times are medians and memory values are peaks. The parts:
  cold    index build, compared with parsing alone and CodeGraph; memory and disk usage
  warm    the main queries, compared with `git status`, ripgrep and (after `cold`) CodeGraph
  edit    the first query after a function is added to one file
  tour    every command, MCP tool and hook
  server  one MCP server's memory over many calls, with an edit before every fiftieth
"""

import argparse
import itertools
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median
from unittest.mock import patch

from corpora import install_node_modules, run_command
from repositories import REPOSITORIES, Repository, use_clean_tree
from targets import Metrics, print_target_table
from timing import Job, McpServer, Outcome, build_executables, measure_interleaved
from tour import Tour

PARTS = ("cold", "warm", "edit", "tour", "server")
BASELINES = ("parse", "git", "ripgrep", "codegraph")
CODEGRAPH = "@colbymchenry/codegraph@1.6.1"
ENVIRONMENT = {
    "CODEGRAPH_TELEMETRY": "0",
    "CODEGRAPH_NO_UPDATE_CHECK": "1",
    "TASKPACK_AGENT": "bench",
    **{f"GIT_{role}_NAME": "bench" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "bench@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}


@dataclass
class RepositoryBenchmark:
    """Runs the benchmark parts on one repository."""

    repository: Repository
    tree: Path
    scratch: Path
    taskpack: str
    baselines: dict[str, str]  # Executable path by baseline name.
    args: argparse.Namespace
    metrics: Metrics = field(default_factory=Metrics)

    def create_baseline_jobs(
        self, label: str, name: str, *arguments: str, stdin: str = ""
    ) -> dict[str, Job]:
        if name not in self.baselines:
            return {}
        return {label: Job([self.baselines[name], *arguments], stdin, timeout=self.args.limit)}

    def measure_jobs(self, jobs: dict[str, Job], rounds: int) -> None:
        self.metrics.add_measurements(measure_interleaved(jobs, self.tree, rounds))

    def record_size(self, label: str, megabytes: float) -> None:
        self.metrics.values[label] = megabytes
        print(f"  {label:<54}{megabytes:7.1f} MB", flush=True)

    def record_disk_usage(self, label: str, directory: Path) -> None:
        byte_count = sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())
        self.record_size(label, byte_count / 2**20)

    def refresh_index(self) -> None:
        """Refresh the index after a delay, so that no file has a racy timestamp."""
        time.sleep(0.05)
        run_command(self.taskpack, "prepare", self.repository.title, cwd=self.tree)

    def run_cold(self) -> None:
        index = self.tree / ".git/taskpack"

        def delete_index() -> None:
            shutil.rmtree(index, ignore_errors=True)

        # This also warms the page cache for every job.
        report = json.loads(run_command(self.taskpack, "index", "--json", cwd=self.tree))
        print(f"  {report['files']} files, {report['symbols']} symbols")
        skipped = {entry["path"] for entry in report["skipped"]}
        files = [
            path
            for path in run_command("git", "ls-files", cwd=self.tree).splitlines()
            if path not in skipped
        ]
        jobs = self.create_baseline_jobs("bare parsing", "parse", stdin="\n".join(files)) | {
            "cold index": Job([self.taskpack, "index"], setup=delete_index),
            "first prepare": Job(
                [self.taskpack, "prepare", self.repository.title], setup=delete_index
            ),
        }
        self.measure_jobs(jobs, self.args.rounds)
        self.record_disk_usage("index on disk", index)

        (self.tree / ".git/info/exclude").write_text(".codegraph\n")
        measurements = measure_interleaved(
            self.create_baseline_jobs("CodeGraph init", "codegraph", "init", "--yes"), self.tree, 1
        )
        self.metrics.add_measurements(measurements)
        if any(measurement.outcome is Outcome.COMPLETED for measurement in measurements.values()):
            self.record_disk_usage("CodeGraph on disk", self.tree / ".codegraph")

    def create_query_jobs(self) -> dict[str, Job]:
        repository = self.repository
        taskpack = self.taskpack
        return {
            "prepare": Job([taskpack, "prepare", repository.title]),
            "prepare, full issue": Job([taskpack, "prepare", "-"], repository.issue),
            "search": Job([taskpack, "search", repository.symbol]),
            "grep": Job([taskpack, "grep", repository.symbol]),
            "refs": Job([taskpack, "refs", repository.target]),
            "show": Job([taskpack, "show", repository.target]),
            "graph callers": Job([taskpack, "graph", "callers", repository.target]),
            "impact": Job([taskpack, "impact", repository.target]),
        }

    def run_warm(self) -> None:
        self.refresh_index()
        jobs = self.create_baseline_jobs("git status", "git", "status") | self.create_query_jobs()
        jobs |= self.create_baseline_jobs("ripgrep", "ripgrep", self.repository.symbol, ".")
        if "CodeGraph on disk" in self.metrics.values:
            jobs |= self.create_baseline_jobs(
                "CodeGraph explore", "codegraph", "explore", self.repository.title
            )
        self.measure_jobs(jobs, self.args.rounds * 5)

    def run_edit(self) -> None:
        edit = self.repository.create_edit_callback(self.tree)
        for name in ("search", "prepare"):
            job = self.create_query_jobs()[name]
            jobs = {
                f"{name}, no edit": replace(job, setup=self.refresh_index),
                f"{name} after an edit": replace(job, setup=edit),
            }
            self.measure_jobs(jobs, self.args.rounds * 5)

    def run_tour(self) -> None:
        Tour(self.taskpack, self.repository, self.tree, self.scratch).run_all_steps(
            self.args.rounds
        )

    def run_server(self) -> None:
        repository = self.repository
        edit = self.repository.create_edit_callback(self.tree)
        calls: Iterator[tuple[str, dict[str, object]]] = itertools.cycle(
            [
                ("search", {"query": repository.symbol}),
                ("prepare", {"goal": repository.title}),
                ("grep", {"pattern": repository.symbol}),
                ("refs", {"target": repository.target}),
                ("show", {"targets": [repository.target]}),
                ("callers", {"target": repository.target}),
            ]
        )
        self.refresh_index()
        sizes = []
        with McpServer(self.taskpack, self.tree) as server:
            for number in range(self.args.calls):
                if number % 50 == 0:
                    edit()
                server.call_tool(*next(calls))
                sizes.append(server.read_rss_megabytes())
        tenth = len(sizes) // 10
        self.record_size("server, second tenth", median(sizes[tenth : 2 * tenth]))
        self.record_size("server, last tenth", median(sizes[-tenth:]))


def resolve_executables(args: argparse.Namespace) -> tuple[str, dict[str, str]]:
    """Return the paths of taskpack and of the selected baselines."""
    overrides = {"taskpack": args.bin, "parse": args.parse}
    needs_build = not args.bin or ("parse" in args.baselines and not args.parse)
    executables = build_executables() if needs_build else {}
    for name, path in overrides.items():
        if path:
            executables[name] = str(path.resolve())
    executables |= {"git": "git", "ripgrep": "rg"}
    if "codegraph" in args.baselines:
        # Use the native launcher: npm's starts an extra Node process, inflating the time.
        modules = install_node_modules([CODEGRAPH], args.work)
        executables["codegraph"] = str(next(modules.glob("@*/codegraph-*/bin/codegraph")))
    return executables["taskpack"], {name: executables[name] for name in args.baselines}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--only", nargs="+", choices=REPOSITORIES, default=list(REPOSITORIES))
    add("--parts", nargs="*", choices=PARTS, default=PARTS, help="if empty, only fetch the corpora")
    add("--baselines", nargs="*", choices=BASELINES, default=BASELINES)
    add("--repos", type=Path, help="directory with a Django clone named swe-bench+django__django")
    add("--bin", type=Path, help="the binary to time; built if omitted")
    add("--parse", type=Path, help="the benches/parse.rs binary; built if omitted")
    add("--limit", type=float, default=600, help="timeout of a baseline command, in seconds")
    add("--rounds", type=int, default=3, help="warm queries run five times as many")
    add("--calls", type=int, default=10_000, help="number of calls in the server part")
    add("--work", type=Path, default="~/.cache/taskpack-bench", help="where corpora are unpacked")
    args = parser.parse_args()
    if args.rounds < 1 or args.calls < 10 or args.limit <= 0:
        parser.error("--rounds must be at least 1, --calls at least 10 and --limit positive")
    if "ripgrep" in args.baselines and not shutil.which("rg"):
        parser.error("cannot find rg: install ripgrep, or omit it from --baselines")

    trees = {name: REPOSITORIES[name].fetch_tree(args.work, args.repos) for name in args.only}
    if not args.parts:
        return
    taskpack, baselines = resolve_executables(args)
    results = {}
    for name, tree in trees.items():
        print(f"{REPOSITORIES[name].spec}, {os.cpu_count()} threads", flush=True)
        with (
            tempfile.TemporaryDirectory() as scratch,
            patch.dict(os.environ, ENVIRONMENT, HOME=scratch),
            use_clean_tree(tree),
        ):
            benchmark = RepositoryBenchmark(
                REPOSITORIES[name], tree, Path(scratch), taskpack, baselines, args
            )
            for part in PARTS:
                if part in args.parts:
                    getattr(benchmark, f"run_{part}")()
        results[name] = benchmark.metrics
    print_target_table(results)


if __name__ == "__main__":
    main()
