#!/usr/bin/env python3
"""Score `taskpack refs --all` against the call sites that compilers resolve.

The gold files are those of edges.py. For a seeded sample of each corpus's call targets, a site is
listed if `refs` of its definition reports the site's file and line, as resolved or as possible.
A target whose definition is not a symbol, such as a local closure, lists none of its sites. `unrelated`
counts the possible uses that are not call sites of the target.
"""

import gzip
import json
import random
import subprocess
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from corpora import unpack_corpus
from edges import Json, Location, compute_ratio, create_argument_parser, print_row

Definition = tuple[str, tuple[int, ...]]  # A path and the lines of equivalent definitions.
COLUMNS = ("targets", "sites", "resolved", "possible", "missed", "unrelated")


def group_sites(calls: list[Any]) -> dict[Definition, dict[Location, str]]:
    """Map each in-corpus definition to its call sites, each with the name that the site calls."""
    sites: dict[Definition, dict[Location, str]] = defaultdict(dict)
    for file, line, callee, path, lines in calls:
        if path is not None:
            sites[path, tuple(lines) if isinstance(lines, list) else (lines,)][file, line] = callee
    return sites


def run_refs(binary: str, tree: Path, definition: Definition) -> dict[str, set[Location]]:
    """Return the locations under `references` and `possible` for the lines of `definition`."""
    locations: dict[str, set[Location]] = {"references": set(), "possible": set()}
    path, lines = definition
    for line in lines:
        command = (binary, "refs", f"{path}:{line}", "--all", "--json", "--repo", str(tree))
        process = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        response: Json = json.loads(process.stdout)
        for field, values in locations.items():
            values.update((item["path"], item["line"]) for item in response.get(field, []))
    return locations


def score_definition(
    sites: dict[Location, str], locations: dict[str, set[Location]]
) -> tuple[Counter[str], list[Location]]:
    """Return the counts of COLUMNS for one definition, and its missed `sites`."""
    resolved = sites.keys() & locations["references"]
    possible = (sites.keys() & locations["possible"]) - resolved
    missed = sorted(sites.keys() - resolved - possible)
    unrelated = locations["possible"] - sites.keys()
    counts = (1, len(sites), len(resolved), len(possible), len(missed), len(unrelated))
    return Counter(dict(zip(COLUMNS, counts, strict=True))), missed


def print_counts(label: str, counts: Counter[str]) -> None:
    listed = compute_ratio(counts["sites"] - counts["missed"], counts["sites"])
    print_row(label, [f"{listed:.4f}", *(str(counts[column]) for column in COLUMNS)])


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("gold", type=Path, nargs="+", metavar="GOLD.json.gz")
    parser.add_argument("--size", type=int, help="targets per corpus (default: all)")
    parser.add_argument("--seed", type=int, default=1, help="the seed of the sample")
    parser.add_argument("--verbose", action="store_true", help="print each missed site")
    args = parser.parse_args()

    total: Counter[str] = Counter()
    print_row("corpus", ["listed", *COLUMNS])
    for gold_path in args.gold:
        gold = json.loads(gzip.decompress(gold_path.read_bytes()))
        tree = unpack_corpus(gold["corpus"], args.work, gold["remove"])
        sites = group_sites(gold["calls"])
        definitions = sorted(sites)
        random.Random(args.seed).shuffle(definitions)

        corpus_counts: Counter[str] = Counter()
        for definition in definitions[: args.size]:
            locations = run_refs(args.bin, tree, definition)
            counts, missed = score_definition(sites[definition], locations)
            corpus_counts += counts
            if args.verbose:
                for path, line in missed:
                    print(f"  {path}:{line} {sites[definition][path, line]} -> {definition}")
        print_counts(gold["corpus"], corpus_counts)
        total += corpus_counts
    print_counts("total", total)


if __name__ == "__main__":
    main()
