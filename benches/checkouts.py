#!/usr/bin/env python3
"""Create an indexed checkout for each task of the ranking benchmark, for `benches/fit`.

Checkouts share their unchanged files as hard links, and each index starts from the previous one.
Run it again after a change to the index.
"""

import argparse
import json
import os
import shutil
from pathlib import Path

from corpora import run_command
from localize import check_out_corpus, read_tasks

INDEX_PATH = ".git/taskpack/index"


def hard_link_tree(source: Path, target: Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target, symlinks=True, copy_function=os.link)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, help="a .jsonl.gz file of tasks")
    parser.add_argument(
        "--repos", type=Path, required=True, help="directory of clones named OWNER+NAME"
    )
    parser.add_argument("--bin", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True, help="the output directory")
    args = parser.parse_args()

    tasks = read_tasks(args.tasks)
    for task in tasks:
        tree = args.out / task["id"]
        if not tree.exists():
            checkout = check_out_corpus(task["corpus"], args.repos, args.out / ".work")
            hard_link_tree(checkout, tree)
            # Linking a file changes its ctime, which would make git read it again.
            run_command("git", "config", "core.trustCtime", "false", cwd=tree)
    (args.out / "tasks.jsonl").write_text("".join(json.dumps(task) + "\n" for task in tasks))

    previous_tree_by_repo: dict[str, Path] = {}
    for task in tasks:
        tree = args.out / task["id"]
        if task["repo"] in previous_tree_by_repo:
            hard_link_tree(previous_tree_by_repo[task["repo"]] / INDEX_PATH, tree / INDEX_PATH)
        run_command(str(args.bin.resolve()), "prepare", task["goal"][:200], cwd=tree)
        previous_tree_by_repo[task["repo"]] = tree


if __name__ == "__main__":
    main()
