#!/usr/bin/env python3
"""Compare `taskpack scan` with import-linter and dependency-cruiser: violations, then run time.

Both peer tools are installed under --work on the first run. Times are wall-clock medians.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from corpora import run_command, unpack_corpus

IMPORT_LINTER = "import-linter==2.*"
CRUISER = ("dependency-cruiser@17", "typescript@5")

Violations = set[tuple[str, ...]]


@dataclass(frozen=True)
class Case:
    """The highest layer comes first. Forbidden imports are direct ones."""

    spec: str
    directory: str
    layers: Sequence[str]
    forbidden: Sequence[tuple[str, str]]


PYTHON_CASES = {
    "django": Case(
        "pypi:Django@5.1",
        "django",
        ["contrib", "views", "forms", "template", "db", "http", "core", "dispatch", "utils"],
        [("utils", "conf"), ("db", "forms"), ("core", "db"), ("dispatch", "db")],
    ),
    "flask": Case(
        "pypi:flask@3.0.3",
        "src/flask",
        ["testing", "app", "blueprints", "cli", "helpers", "json", "globals", "signals"],
        [("ctx", "signals"), ("json", "globals"), ("signals", "app")],
    ),
    "rich": Case(
        "pypi:rich@13.9.4",
        "rich",
        ["progress", "markdown", "table", "console", "text", "segment", "style", "color", "cells"],
        [("text", "console"), ("style", "console"), ("console", "table")],
    ),
}
TYPESCRIPT_CASES = {
    "rxjs": Case(
        "npm:rxjs@7.8.1",
        "src",
        [],
        [("internal/observable", "internal/operators"), ("internal/util", "internal/observable")],
    ),
    "trpc": Case("npm:@trpc/server@10.45.2", "src", [], [("core", "error"), ("shared", "core")]),
    "effect": Case("npm:effect@3.10.0", "src", [], [("internal/stm", "internal/core.ts")]),
}


@dataclass(frozen=True)
class Tool:
    command: Sequence[str]
    cache: Path
    env: dict[str, str]

    def capture_stdout(self, tree: Path) -> str:
        """Return stdout. Violations cause a nonzero exit code, so only empty stdout is an error."""
        env = os.environ | self.env
        process = subprocess.run(
            self.command, cwd=tree, env=env, capture_output=True, encoding="utf-8", check=False
        )
        if not process.stdout:
            sys.exit(f"{self.command[0]} failed:\n{process.stderr}")
        return process.stdout

    def measure_seconds(self, tree: Path, *, cold: bool) -> float:
        if cold:
            shutil.rmtree(self.cache, ignore_errors=True)
        start = time.perf_counter()
        self.capture_stdout(tree)
        return time.perf_counter() - start


def install_peers(work_directory: Path) -> tuple[Path, Path]:
    """Return the paths of `lint-imports` and `depcruise`."""
    linter = work_directory / "python/bin/lint-imports"
    cruiser = work_directory / "node_modules/.bin/depcruise"
    work_directory.mkdir(parents=True, exist_ok=True)
    if not linter.exists():
        run_command(sys.executable, "-m", "venv", "python", cwd=work_directory)
        run_command(
            str(work_directory / "python/bin/pip"),
            "install",
            "--quiet",
            IMPORT_LINTER,
            cwd=work_directory,
        )
    if not cruiser.exists():
        run_command(
            "npm", "install", "--ignore-scripts", "--prefix", ".", *CRUISER, cwd=work_directory
        )
    return linter, cruiser


def format_rule_table(kind: str, **keys: object) -> str:
    """Format a `[[scan.KIND]]` table. It includes test imports, as both peer tools do."""
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in (keys | {"tests": True}).items()]
    return f"[[scan.{kind}]]\n{''.join(lines)}"


def configure_python_case(case: Case, tree: Path, linter: Path, cache: Path) -> Tool:
    """Write the same rules for both tools."""
    package = Path(case.directory).name

    def get_module_path(module: str) -> str:
        return f"{package}/{module}" + ("" if (tree / package / module).is_dir() else ".py")

    taskpack_config = format_rule_table(
        "layers", order=[get_module_path(layer) for layer in case.layers]
    )
    linter_config = (
        f"[importlinter]\nroot_package = {package}\nexclude_type_checking_imports = True\n"
    )
    linter_config += "[importlinter:contract:layers]\nname = layers\ntype = layers\nlayers =\n"
    linter_config += "".join(f"  {package}.{layer}\n" for layer in case.layers)
    for index, (source, target) in enumerate(case.forbidden):
        taskpack_config += format_rule_table(
            "forbidden", **{"from": get_module_path(source), "to": get_module_path(target)}
        )
        linter_config += (
            f"[importlinter:contract:{index}]\nname = forbidden {index}\ntype = forbidden\n"
        )
        linter_config += (
            f"source_modules = {package}.{source}\nforbidden_modules = {package}.{target}\n"
        )
        linter_config += "allow_indirect_imports = True\n"
    (tree / "taskpack.toml").write_text(taskpack_config)
    (tree / ".importlinter").write_text(linter_config)
    return Tool([str(linter), "--cache-dir", str(cache)], cache, {"COLUMNS": "500"})


def configure_typescript_case(case: Case, tree: Path, cruiser: Path, cache: Path) -> Tool:
    """Write the same rules for both tools. Type-only imports count, as written in the source."""
    taskpack_config = format_rule_table("cycles", type_only=True)
    rules: list[dict[str, Any]] = [{"name": "cycle", "from": {}, "to": {"circular": True}}]
    for pair in case.forbidden:
        source, target = (f"src/{path}" for path in pair)
        taskpack_config += format_rule_table(
            "forbidden", type_only=True, **{"from": source, "to": target}
        )
        endpoints = [{"path": f"^{re.escape(path)}(/|$)"} for path in (source, target)]
        rules.append({"name": "forbidden", "from": endpoints[0], "to": endpoints[1]})
    options = {"tsPreCompilationDeps": True, "cache": {"folder": str(cache), "strategy": "content"}}
    (tree / "taskpack.toml").write_text(taskpack_config)
    (tree / "rules.json").write_text(json.dumps({"forbidden": rules, "options": options}))
    return Tool([str(cruiser), "--config", "rules.json", "src"], cache, {})


def read_linter_violations(linter: Tool, tree: Path) -> Violations:
    """Return the violated layer pairs and forbidden imports that import-linter reports."""
    violations: Violations = set()
    contract = ""
    report = linter.capture_stdout(tree)
    if "Contracts:" not in report:
        sys.exit(f"lint-imports failed:\n{report}")
    for line in report.splitlines():
        if re.fullmatch(r"layers|forbidden \d+", line):
            contract = line.split()[0]
        elif pair := re.match(r"(\S+) is not allowed to import (\S+):", line):
            if contract == "layers":
                violations.add(("layers", pair[1], pair[2]))
        elif contract == "forbidden" and (pair := re.match(r"-\s+(\S+) -> (\S+)", line)):
            violations.add(("forbidden", pair[1], pair[2]))
    return violations


def read_cruiser_violations(cruiser: Tool, tree: Path) -> Violations:
    """Return the cyclic and forbidden imports that dependency-cruiser reports."""
    report = Tool([*cruiser.command, "--output-type", "json"], cruiser.cache, {}).capture_stdout(
        tree
    )
    return {
        (rule["name"], module["source"], dependency["resolved"])
        for module in json.loads(report)["modules"]
        for dependency in module["dependencies"]
        for rule in dependency.get("rules", [])
    }


def read_taskpack_violations(scan: Tool, tree: Path, *, is_python: bool) -> Violations:
    """Return the violations that `scan --update-baseline --dry-run` lists."""
    listing = Tool(
        [*scan.command, "--update-baseline", "--dry-run", "--json"], scan.cache, scan.env
    )
    violations: Violations = set()
    for entry in json.loads(listing.capture_stdout(tree))["added"]:
        rule, subject = entry.split(": ", 1)
        paths = subject.split(" -> ")
        if is_python:
            paths = [re.sub(r"(/__init__)?\.py$", "", path).replace("/", ".") for path in paths]
        if rule == "layers":
            violations.add((rule, *(".".join(paths[end].split(".")[:2]) for end in (0, -1))))
        elif rule in ("forbidden", "cycle"):
            violations.add((rule, *paths))
    return violations


def compare_tools(name: str, case: Case, args: argparse.Namespace, scratch: Path) -> str:
    """Print the violations that only one tool reports, and return a row of the table."""
    linter, cruiser = install_peers(args.work / "scan-peers")
    tree = scratch / name
    is_python = name in PYTHON_CASES
    # Copy only the package, so that both tools analyse the same files.
    shutil.copytree(
        unpack_corpus(case.spec, args.work) / case.directory, tree / Path(case.directory).name
    )
    cache = scratch / f"{name}-taskpack"
    scan = Tool([str(args.bin), "scan"], cache, {"TASKPACK_CACHE_DIR": str(cache)})
    read_violations: Callable[[Tool, Path], Violations] = (
        read_linter_violations if is_python else read_cruiser_violations
    )
    configure, program = (
        (configure_python_case, linter) if is_python else (configure_typescript_case, cruiser)
    )
    peer = configure(case, tree, program, scratch / f"{name}-peer")

    taskpack_violations = read_taskpack_violations(scan, tree, is_python=is_python)
    peer_violations = read_violations(peer, tree)
    for tool_name, violations in (
        ("taskpack", taskpack_violations - peer_violations),
        (program.name, peer_violations - taskpack_violations),
    ):
        for violation in sorted(violations):
            print(f"{name}: only {tool_name}: {' '.join(violation)}")
    common_count = len(taskpack_violations & peer_violations)
    total_count = len(taskpack_violations | peer_violations)
    cells = [name, program.name, f"{common_count} of {total_count}"]
    for cold in (True, False) if args.runs else ():
        rounds = [
            [tool.measure_seconds(tree, cold=cold) for tool in (scan, peer)]
            for _ in range(args.runs)
        ]
        taskpack_seconds, peer_seconds = (median(times) for times in zip(*rounds, strict=True))
        speedup = peer_seconds / taskpack_seconds
        cells.append(f"{taskpack_seconds:.3f} s, {peer_seconds:.2f} s ({speedup:.1f}x)")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    cases = PYTHON_CASES | TYPESCRIPT_CASES
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", required=True, type=lambda path: Path(path).resolve())
    parser.add_argument("--work", type=Path, default=Path.home() / ".cache/taskpack-bench")
    parser.add_argument("--runs", type=int, default=3, help="0 skips the timing")
    default = [name for name in cases if name != "effect"]
    parser.add_argument("--only", nargs="+", choices=cases, default=default)
    args = parser.parse_args()
    args.work = args.work.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        rows = [compare_tools(name, cases[name], args, Path(scratch)) for name in args.only]
    print("| Project | Peer | Same violations | Cold: taskpack, peer | Warm: taskpack, peer |")
    print("|---|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    main()
