"""Time processes and MCP calls. Jobs are interleaved, so load spikes affect them equally."""

import itertools
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from statistics import median
from typing import Any, Self

from corpora import run_command

PROJECT_ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    stdin: str = ""
    setup: Callable[[], object] = lambda: None
    exit_codes: Container[int] = (0,)
    timeout: float | None = None  # In seconds. Only baseline jobs have one, and they may fail.


class Outcome(Enum):
    COMPLETED = ""
    TIMED_OUT = "timed out"
    FAILED = "failed"


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float = 0
    outcome: Outcome = Outcome.COMPLETED
    output_prefix: str = ""  # The first 2,000 bytes of stdout and stderr.


def measure_job(job: Job, tree: Path) -> Measurement:
    job.setup()
    is_baseline = job.timeout is not None
    with tempfile.TemporaryFile("w+") as stdin, tempfile.TemporaryFile() as output:
        stdin.write(job.stdin)
        stdin.seek(0)
        start = time.perf_counter()
        process = subprocess.Popen(
            job.command, cwd=tree, stdin=stdin, stdout=output, stderr=output, process_group=0
        )
        timer = threading.Timer(job.timeout or 0, os.killpg, (process.pid, signal.SIGKILL))
        try:
            if is_baseline:
                timer.start()
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        finally:
            timer.cancel()
        output.seek(0)
        output_prefix = output.read(2000).decode(errors="replace")
    process.returncode = os.waitstatus_to_exitcode(status)
    outcome = Outcome.COMPLETED
    if process.returncode not in job.exit_codes:
        if job.timeout is None:
            sys.exit(f"{' '.join(job.command)} exited with {process.returncode}:\n{output_prefix}")
        outcome = Outcome.TIMED_OUT if seconds >= job.timeout else Outcome.FAILED
    return Measurement(seconds, usage.ru_maxrss / 1024, outcome, output_prefix)


def report_measurements(name: str, measurements: Sequence[Measurement]) -> Measurement:
    """Print and return the median time and the peak memory."""
    outcome = measurements[-1].outcome
    seconds = (
        median(measurement.seconds for measurement in measurements)
        if outcome is Outcome.COMPLETED
        else measurements[-1].seconds
    )
    peak = max(measurement.megabytes for measurement in measurements)
    # A child inherits this process's peak RSS, so a lower peak is not observable.
    is_peak_observable = peak > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    memory = f"{peak:7.0f} MB" if is_peak_observable else ""
    print(f"  {name:<40}{seconds * 1000:11.1f} ms{memory} {outcome.value}".rstrip(), flush=True)
    return Measurement(seconds, peak, outcome)


def measure_interleaved(jobs: Mapping[str, Job], tree: Path, rounds: int) -> dict[str, Measurement]:
    """Run `jobs` round-robin `rounds` times. A job that fails or times out is not repeated."""
    measurements: dict[str, list[Measurement]] = {name: [] for name in jobs}
    for _, name in itertools.product(range(rounds), jobs):
        if all(measurement.outcome is Outcome.COMPLETED for measurement in measurements[name]):
            measurements[name].append(measure_job(jobs[name], tree))
    return {name: report_measurements(name, samples) for name, samples in measurements.items()}


def build_executables() -> dict[str, str]:
    """Return the paths of the release binary and of the parsing baseline."""
    targets = ("--bin", "taskpack", "--bench", "parse", "--message-format=json")
    stdout = run_command("cargo", "build", "--release", *targets, cwd=PROJECT_ROOT)
    executables = {}
    for line in stdout.splitlines():
        message = json.loads(line)
        if message.get("executable"):
            executables[message["target"]["name"]] = message["executable"]
    return executables


class McpServer:
    """Context manager for an MCP server process with the full tool profile."""

    def __init__(self, taskpack: str, tree: Path) -> None:
        command = [taskpack, "mcp", "--profile", "full"]
        self.process = subprocess.Popen(
            command, cwd=tree, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.request_ids = itertools.count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def send_request(self, method: str, **params: object) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        }
        message = {
            "jsonrpc": "2.0",
            "id": next(self.request_ids),
            "method": method,
            "params": params,
        }
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()
        response = self.process.stdout.readline()
        result: dict[str, Any] = json.loads(response or "{}").get("result", {"isError": True})
        if result.get("isError"):
            sys.exit(f"{json.dumps(message)} failed: {response.decode()}")
        return result

    def call_tool(self, tool: str, arguments: Mapping[str, object]) -> Measurement:
        start = time.perf_counter()
        result = self.send_request("tools/call", name=tool, arguments=arguments)
        return Measurement(time.perf_counter() - start, output_prefix=result["content"][0]["text"])

    def read_rss_megabytes(self) -> float:
        """Return the anonymous RSS, which excludes reclaimable file mappings. Linux only."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("RssAnon:")[2].split()[0]) / 1024
