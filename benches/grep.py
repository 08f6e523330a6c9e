#!/usr/bin/env python3
"""Compare `taskpack grep` with ripgrep: the matching lines of generated requests, and the time.

ripgrep receives the text files that git lists, without those that taskpack classifies as credential
files. The exit code is 1 if any request has different results.
"""

import argparse
import base64
import json
import os
import random
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpora import run_command
from timing import Job, measure_interleaved

BINARY_SNIFF_BYTES = 8000
UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
IDENTIFIER_PATTERN = re.compile(r"[^\W\d]\w{3,}")
REGEX_METACHARACTER_PATTERN = re.compile(r"[\\.+*?()|\[\]{}^$]")
# `--text` searches a file whose first NUL byte is beyond the prefix that git inspects.
RIPGREP_COMMAND = ("rg", "--no-config", "--json", "--hidden", "--no-ignore", "--text")
FILE_TYPES = ("py", "rust", "go", "md", "c", "js", "yaml", "toml")
NO_LITERAL_PATTERNS = (r"\b[A-Z]{9}\d{2}\b", r"\w+\(\w+\)", r"\S")

Lines = dict[tuple[str, int], str]


@dataclass(frozen=True)
class Corpus:
    root: Path
    paths: frozenset[str]
    sample_lines: list[str]


def load_corpus(taskpack: str, root: Path, generator: random.Random) -> Corpus:
    """List the searchable files of `root`, and sample lines from which to derive patterns."""
    skipped = json.loads(run_command(taskpack, "index", "--json", cwd=root))["skipped"]
    credential_paths = {entry["path"] for entry in skipped if entry["reason"] == "credentials"}
    listing = run_command("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=root)
    paths = [
        path
        for path in sorted(set(listing.split("\0")) - credential_paths)
        if is_text_file(root / path)
    ]
    sample_lines = []
    for path in generator.choices(paths, k=500):
        text = (root / path).read_text(encoding="utf-8", errors="replace")
        lines = [line for line in text.splitlines() if IDENTIFIER_PATTERN.search(line)]
        if lines and "\0" not in text:
            sample_lines.append(generator.choice(lines)[:200])
    return Corpus(root, frozenset(paths), sample_lines)


def is_text_file(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        prefix = file.read(BINARY_SNIFF_BYTES)
    return b"\0" not in prefix or prefix.startswith(UTF16_MARKS)


def escape_regex(text: str) -> str:
    return REGEX_METACHARACTER_PATTERN.sub(r"\\\g<0>", text)


def choose_identifier(corpus: Corpus, generator: random.Random) -> str:
    identifiers: list[str] = []
    while not identifiers:
        identifiers = IDENTIFIER_PATTERN.findall(generator.choice(corpus.sample_lines))
    return generator.choice(identifiers)


def generate_pattern_arguments(corpus: Corpus, generator: random.Random) -> list[str]:
    first, second, third = (choose_identifier(corpus, generator) for _ in range(3))
    line = generator.choice(corpus.sample_lines).strip()
    start = generator.randrange(max(1, len(line) - 5))
    fragment = line[start : start + generator.randint(4, 24)]
    regexes = [
        first,
        first.lower(),
        f"{first}|{second}|{third}",
        f"({first}|{second})[(.:]",
        f"{first[:2]}.{first[3:]}",
        f"{first[:-1]}{first[-1]}?s?\\b",
        f"\\w+{first[-3:]}\\(",
        f"^\\s*{first}",
        f"{first}.*$",
        f"{first[:3]}.*{second[-2:]}",
        f"(?i){first.swapcase()}",
        f"[{first[0]}{second[0]}]{first[1:]}(_\\w+)+",
        f"{first}|\\d{{4}}",
        escape_regex(fragment).replace(" ", r"\s+"),
        f"\\b[A-Z]{{{generator.randint(3, 9)}}}\\b",
        f"^.{{{generator.randint(70, 100)}}}$",
        r"[^\x00-\x7F]",
    ]
    alternatives = [["-e", regex] for regex in regexes]
    alternatives += [["-F", "-e", fragment]] * 3 + [["-e", first, "-e", second]]
    return generator.choice(alternatives)


def generate_request(corpus: Corpus, generator: random.Random) -> list[str]:
    """Return arguments that both programs accept."""
    path = Path(generator.choice(sorted(corpus.paths)))
    option_groups = [
        [["-i"], ["-S"]],
        [["-w"]],
        [["-t", generator.choice(FILE_TYPES)]],
        [["-g", f"*{path.suffix}"], ["-g", f"!{path.parts[0]}"], ["-g", f"{path.parent}/**"]],
        [["-C2"], ["-A3"], ["-B1"]],
        [[str(path.parent)], [str(path)]],
    ]
    arguments = generate_pattern_arguments(corpus, generator)
    for group in option_groups:
        if generator.random() < 0.2:
            arguments += generator.choice(group)
    return arguments


def run_search(command: list[str], root: Path) -> str:
    """Return the stdout of a search, which exits with 1 if nothing matches."""
    process = subprocess.run(
        command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    # ripgrep exits with 2 if the globs exclude every file.
    if process.returncode > 1 and b"No files were searched" not in process.stderr:
        sys.exit(f"{command} failed:\n{(process.stderr + process.stdout).decode()}")
    return process.stdout.decode()


def decode_ripgrep_text(value: dict[str, Any]) -> str:
    if "text" in value:
        return str(value["text"])
    return base64.b64decode(value["bytes"]).decode(errors="replace")


def run_ripgrep(corpus: Corpus, arguments: list[str]) -> dict[str, Lines]:
    """Return the `match` and `context` lines that ripgrep finds in the files of `corpus`."""
    lines: dict[str, Lines] = {"match": {}, "context": {}}
    output = run_search([*RIPGREP_COMMAND, *arguments, "-g", "!.git"], corpus.root)
    for message in map(json.loads, filter(None, output.split("\n"))):
        if message["type"] in lines:
            data = message["data"]
            path = os.path.normpath(decode_ripgrep_text(data["path"]))
            if path in corpus.paths:
                text = decode_ripgrep_text(data["lines"]).rstrip("\r\n")
                lines[message["type"]][path, data["line_number"]] = text
    return lines


def run_taskpack(taskpack: str, corpus: Corpus, arguments: list[str]) -> dict[str, Lines]:
    """Return the `match` and `context` lines of taskpack, and check its totals."""
    command = [taskpack, "grep", "--all", "--json", *arguments]
    response = json.loads(run_search(command, corpus.root))
    lines: dict[str, Lines] = {"match": {}, "context": {}}
    for match in response["matches"]:
        lines["match"][match["path"], match["line"]] = match["text"]
        for context in match.get("context", []):
            lines["context"][match["path"], context["line"]] = context["text"]
    totals = (len(lines["match"]), len({path for path, _ in lines["match"]}), 0)
    if totals != (response["total_matches"], response["total_files"], response["omitted"]):
        sys.exit(f"the totals of {command} differ from its matches")
    return lines


def find_differences(expected: Lines, actual: Lines) -> list[tuple[str, int]]:
    """Return the locations that only one side has, or whose unmasked texts differ."""
    return sorted(
        location
        for location in expected.keys() | actual.keys()
        if expected.get(location) != actual.get(location)
        and not (location in expected and "[redacted]" in actual.get(location, ""))
    )


def compare_results(taskpack: str, corpus: Corpus, requests: list[list[str]]) -> int:
    """Print a summary, and return the number of `requests` whose results differ."""
    failure_count = line_count = nonempty_count = 0
    for arguments in requests:
        expected = run_ripgrep(corpus, arguments)
        actual = run_taskpack(taskpack, corpus, arguments)
        differences = [
            location
            for kind in expected
            for location in find_differences(expected[kind], actual[kind])
        ]
        if differences:
            failure_count += 1
            print(f"  {arguments}: {len(differences)} lines differ, such as {differences[:3]}")
        line_count += len(expected["match"])
        nonempty_count += bool(expected["match"])
    print(
        f"  {len(requests) - failure_count} of {len(requests)} requests agree; "
        f"{nonempty_count} have matches, on {line_count} lines"
    )
    return failure_count


def compare_times(taskpack: str, root: Path, patterns: list[str], rounds: int) -> None:
    """Time the default output of taskpack against `rg -c`, which also formats few lines."""
    for pattern in patterns:
        print(f" {pattern}")
        jobs = {
            "taskpack": Job([taskpack, "grep", "-e", pattern], exit_codes=(0, 1)),
            "ripgrep": Job(["rg", "--no-config", "-c", "-e", pattern, "."], exit_codes=(0, 1)),
        }
        results = measure_interleaved(jobs, root, rounds)
        print(f"  speedup: {results['ripgrep'].seconds / results['taskpack'].seconds:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--bin", required=True, type=Path, help="the taskpack executable")
    parser.add_argument("--count", type=int, default=200, help="requests for each repository")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=9, help="timed runs of each pattern, or 0")
    parser.add_argument("--pattern", action="append", help="time this pattern; repeatable")
    options = parser.parse_args()
    taskpack = str(options.bin.resolve())

    failure_count = 0
    for root in options.repositories:
        print(root.name)
        generator = random.Random(options.seed)
        corpus = load_corpus(taskpack, root, generator)
        identifiers = [choose_identifier(corpus, generator) for _ in range(5)]
        requests = [generate_request(corpus, generator) for _ in range(options.count)]
        failure_count += compare_results(taskpack, corpus, requests)
        if options.rounds:
            patterns = options.pattern or [*identifiers, *NO_LITERAL_PATTERNS]
            compare_times(taskpack, root, patterns, options.rounds)
    sys.exit(1 if failure_count else 0)


if __name__ == "__main__":
    main()
