#!/usr/bin/env python3
"""Generate tasks for `localize.py` from the latest commits of some clones, with subjects as goals.

A commit is selected if it edits one to three source files, none of them a test.
"""

import argparse
import gzip
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from localize import Json, find_object_directory, run_git

LANGUAGES = {".py": "python", ".rs": "rust", ".ts": "typescript", ".js": "javascript"}
TEST_PATH_PATTERN = re.compile(r"(^|[/_.-])(tests?|testing|specs?)[/_.-]")


def generate_tasks(clones_directory: Path, name: str) -> Iterator[Json]:
    options = ("-2000", "--no-merges", "--no-renames", "--name-only", "--diff-filter=M")
    log = run_git(
        find_object_directory(clones_directory, name).parent,
        "log",
        *options,
        "--format=%x00%P %aI %s",
    )
    for entry in log.split("\0")[1:]:
        header, *paths = entry.splitlines()
        parent, date, subject = header.split(" ", 2)
        files = [
            path
            for path in paths
            if Path(path).suffix in LANGUAGES and not TEST_PATH_PATTERN.search(path)
        ]
        if parent and 1 <= len(files) <= 3:
            yield {
                "id": f"{name}@{parent}",
                "repo": name,
                "corpus": f"git:{name}@{parent}",
                "created_at": date,
                "language": LANGUAGES[Path(files[0]).suffix],
                "goal": subject,
                "files": files,
                "symbols": [],
                "test_files": [],
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", metavar="OWNER/NAME")
    parser.add_argument(
        "--repos", type=Path, required=True, help="directory of clones named OWNER+NAME"
    )
    parser.add_argument("--each", type=int, default=40, help="tasks for each clone")
    parser.add_argument("--out", type=Path, required=True, help="a .jsonl.gz file to write")
    args = parser.parse_args()
    with gzip.open(args.out, "wt", encoding="utf-8") as output_file:
        for name in args.names:
            for task in islice(generate_tasks(args.repos, name), args.each):
                print(json.dumps(task), file=output_file)


if __name__ == "__main__":
    main()
