#!/usr/bin/env python3
"""Fuzz the targets of src/fuzzing.rs sequentially, with seeds generated from the test fixtures.

Needs Linux, stable Rust and a C++ compiler. Corpora and findings are kept in fuzz/target/NAME;
`FUZZ_TARGET=NAME TASKPACK_CACHE_DIR=/tmp/cache PROGRAM FINDING` reproduces a finding.
"""

import argparse
import json
import os
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

FUZZ_DIRECTORY = Path(__file__).resolve().parent
FIXTURES = FUZZ_DIRECTORY.parent / "tests/fixtures"


def read_tool_runs() -> Iterator[tuple[str, str]]:
    """Yield the commands and outputs of real tools."""
    for name in ("failures.cases", "fixes.cases"):
        for line in (FIXTURES / "failures" / name).read_text().splitlines():
            parts = line.split(" ¦ ")
            command = parts[1] if parts[0] in ("yes", "no") else parts[0]
            for part in parts[1:]:
                if part.startswith('"') and part.endswith('"'):
                    yield command, json.loads(part)
                elif os.path.isfile(path := FIXTURES / f"failures/{part}.txt"):
                    yield command, path.read_text()


def generate_goals() -> Iterator[str]:
    yield from (f"0{output}" for _, output in read_tool_runs())
    yield '1fix "no such price" in `Cart.total()` at shop/cart.py:3 配置'
    yield "2### Bug\n<!-- a -->\n- [x] b\n```py\nimport shop\n```\nhttps://c.test/d/src/lib.rs#L2"


def generate_hook_events() -> Iterator[str]:
    def format_event(name: str, **fields: object) -> str:
        return json.dumps({"hook_event_name": name, "session_id": "s", **fields}) + "\n"

    def format_tool_event(name: str, tool_input: object, **result: object) -> str:
        return format_event("PostToolUse", tool_name=name, tool_input=tool_input, **result)

    start = format_event("SessionStart", source="compact")
    yield "0" + start + format_event("UserPromptSubmit", prompt="Fix the discount in Cart.total")
    yield (
        "0"
        + format_tool_event("Edit", {"file_path": "shop/cart.py"})
        + format_event("Stop")
        + format_event("SessionEnd")
    )
    yield (
        "1" + format_tool_event("apply_patch", {"command": "*** Update File: src/lib.rs\n"}) + start
    )
    yield (
        "2"
        + format_tool_event("view", '{"files": ["docs/guide.md"]}')
        + format_event("PreCompact")
        + start
    )
    for client, (command, output) in enumerate(list(read_tool_runs())[::8]):
        result = [output, {"exitCode": 1, "stdout": output}, f"Exit code 2\n{output}"][client % 3]
        yield str(client % 6) + format_tool_event(
            "Bash", {"command": command}, tool_response=result
        )


def generate_bundles() -> Iterator[str]:
    path = f"{FIXTURES}/transfer/release-0.1.0/state.sqlite"
    store = sqlite3.connect(f"file:{path}?immutable=1", uri=True)
    records: dict[str, str] = {}
    for envelope, body in store.execute(
        "SELECT envelope, body FROM events LEFT JOIN payloads USING (seq)"
    ):
        fields = json.loads(envelope)
        del fields["parents"], fields["clock"], fields["payload"]
        line = json.dumps(fields) + (f"\t{body}\n" if body else "\n")
        for key in (fields["record"], fields["record"][0], "all"):
            records[key] = records.get(key, "") + line
    yield from records.values()


def generate_importer_inputs() -> Iterator[str]:
    for importer in ("aictx", "carryctx", "hooks"):
        root = FIXTURES / "transfer" / importer
        paths = sorted(path for path in root.rglob("*") if path.is_file())
        files = [f"{path.relative_to(root)}\n{path.read_text()}\0" for path in paths]
        manifest = "".join(file for file in files if file.startswith("manifest.json"))
        yield from ("".join(files), *(manifest + file for file in files))


def generate_projects() -> Iterator[str]:
    for path in (FIXTURES / "extract").glob("*.txt"):
        yield f"{path.stem}\n{path.read_text()}"
    for path in (FIXTURES / "resolve").iterdir():
        for case in path.read_text().split("\n## ")[1:]:
            files = "\0".join(block.split(" ", 1)[-1] for block in case.split("```")[1::2])
            yield re.sub(r" *(//|#) ~> .*", "", files)
    yield 'a.ipynb\n{"cells": [{"cell_type": "code", "source": ["%time\\n", "def f(): f()"]}]}'


def add_boundary_values(seeds: Iterator[str]) -> Iterator[str]:
    """Yield `seeds` and variants with boundary JSON values, which byte mutation rarely produces."""
    numbers = ["0", "-1", "4294967295", "18446744073709551615", "1e99", "null"]
    texts = ['""', '"é"', '"../é"', '"token=abcdef123456"', f'"{"数 " * 99}"', "[]", "{}", "null"]
    times = ['"9999-12-30T21:59:59Z"', '"-009999-01-02T02:00:00Z"']
    rng = random.Random(1)

    def mutate_value(value: re.Match[str]) -> str:
        if rng.random() >= 0.12:
            return value[0]
        if value[2].startswith('"20'):
            replacements = times
        elif value[2].startswith('"'):
            replacements = texts
        else:
            replacements = numbers
        return value[1] + rng.choice(replacements)

    for seed in seeds:
        yield seed
        yield from (re.sub(r'(": ?\[?)("[^"\\]*"|\d+)', mutate_value, seed) for _ in range(20))


SEED_GENERATORS: dict[str, Callable[[], Iterator[str]]] = {
    "goal": generate_goals,
    "pattern": lambda: iter([r"0\bdis(count|k)s?\(", "1cart|配置", r"8^\s*def \w+", "6Cart()"]),
    "output": lambda: (f"{command}\n{output}" for command, output in read_tool_runs()),
    "hook": lambda: add_boundary_values(generate_hook_events()),
    "bundle": lambda: add_boundary_values(generate_bundles()),
    "importers": lambda: add_boundary_values(generate_importer_inputs()),
    "index": lambda: iter(["00000", "12345abcde"]),
    "source": generate_projects,
}


def run_fuzzer(program: Path, name: str, seconds: int) -> list[Path]:
    """Return the inputs that caused a crash, a timeout or an out-of-memory error."""
    target_directory = FUZZ_DIRECTORY / "target" / name
    corpus = target_directory / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEED_GENERATORS[name]()):
        (corpus / f"seed{number}").write_text(seed)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        directory_variables = dict.fromkeys(("HOME", "TMPDIR", "TASKPACK_CACHE_DIR"), scratch)
        flags = ["-fork=1", "-ignore_crashes=1", "-timeout=10", "-max_len=4096"]
        flags.append(f"-max_total_time={seconds}")
        environment = {"FUZZ_TARGET": name, "PATH": os.environ["PATH"], **directory_variables}
        subprocess.run(
            [program, *flags, corpus], cwd=target_directory, env=environment, check=False
        )
    return [
        path for kind in ("crash", "timeout", "oom") for path in target_directory.glob(f"{kind}-*")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "targets", nargs="*", help=f"of {', '.join(SEED_GENERATORS)}; all by default"
    )
    parser.add_argument("--seconds", type=int, default=600, help="time limit per target")
    parser.add_argument("--bin", type=Path, help="the fuzzer; built if omitted")
    args = parser.parse_args()
    if not args.bin:
        (FUZZ_DIRECTORY / "Cargo.lock").write_bytes(
            (FUZZ_DIRECTORY.parent / "Cargo.lock").read_bytes()
        )
        environment = {**os.environ, "RUSTC_WRAPPER": str(FUZZ_DIRECTORY / "instrument")}
        subprocess.run(["cargo", "build"], cwd=FUZZ_DIRECTORY, env=environment, check=True)
    program = (args.bin or FUZZ_DIRECTORY / "target/debug/taskpack-fuzz").resolve()
    findings = [
        path
        for name in args.targets or SEED_GENERATORS
        for path in run_fuzzer(program, name, args.seconds)
    ]
    sys.exit("\n".join(map(str, findings)) or 0)


if __name__ == "__main__":
    main()
