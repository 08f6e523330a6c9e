#!/usr/bin/env python3
"""Score each language's definitions, and Go's and Java's call edges, on a real project.

Definitions are the functions, methods and types that Universal Ctags lists; for TypeScript, Vue
and Svelte, the TypeScript compiler; for Swift, a keyword scanner. Only unnamed items are
excluded: lambdas, and anonymous structs, enums, classes and companions. A definition is found if a
symbol in its file has its unqualified name and spans its line; a type never matches a function.
Ctags names `TEST(a, b) {` after the macro, so any function that starts on that line matches.

Calls are scored against go/types and javac by the method of `edges.py`. A call through an
interface resolves to the declaration, each overload is a separate target, and `new` resolves to the
class and its constructor. A call that is unresolved because of a missing library is excluded.

Needs Debian 12's apt, npm, Universal Ctags 6, Go 1.23 and JDK 17, or later. Their output is cached.
"""

import argparse
import hashlib
import os
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from corpora import install_node_modules, run_command, unpack_corpus
from edges import (
    Json,
    Location,
    compute_ratio,
    create_argument_parser,
    evaluate_calls,
    export_graph,
    print_row,
    strip_identifier_prefix,
)

ORACLES = Path(__file__).resolve().parent / "oracles"
COMPILERS = ("typescript@5.6.3", "@vue/compiler-sfc@3.5.13", "svelte@5.28.2")
CALLABLES = {"function", "func", "method", "methodSpec", "singletonMethod", "member"}
TYPES = {"class", "struct", "enum", "trait", "interface", "type", "module"}
Command = Sequence[str | Path]


def build_ctags_command(parser: str, kinds: str, *definitions: str | Path) -> Command:
    """Return the command that lists these kinds of definition as path, line, kind and name."""
    kind_flags = "".join(f"{{{kind}}}" for kind in kinds.split())
    options = (f"--language-force={parser}", f"--kinds-{parser}={kind_flags}")
    output = ("--extras=-{anonymous}{subparser}", "-x", "--_xformat=%F\t%n\t%K\t%N")
    return ("ctags", "--quiet", "--options=NONE", *definitions, *options, *output)


@dataclass(frozen=True)
class Language:
    suffixes: str
    project: str  # A corpus, then any directories of vendored or generated code to exclude.
    held_out: str  # The same for a project that no rule was written against.
    definitions: Command
    calls: Command = ()


SCRIPT_ORACLE = ("node", ORACLES / "scripts.cjs")
LANGUAGES = {
    "rust": Language(
        ".rs",
        "crate:ignore@0.4.23",
        "crate:tokio@1.40.0",
        build_ctags_command("Rust", "function method struct enum interface typedef"),
    ),
    "python": Language(
        ".py",
        "pypi:flask@3.0.3",
        "pypi:rich@13.9.4",
        build_ctags_command("Python", "function member class"),
    ),
    "typescript": Language(
        ".ts", "npm:rxjs@7.8.1 dist", "npm:@trpc/server@10.45.2 dist", SCRIPT_ORACLE
    ),
    "go": Language(
        ".go",
        "deb:golang-github-yuin-goldmark@1.5.4-1",
        "deb:fzf@0.38.0-1",
        build_ctags_command("Go", "func methodSpec struct interface type talias"),
        ("go", "run", ORACLES / "calls.go", "--"),
    ),
    "java": Language(
        ".java",
        "deb:jsoup@1.15.3-1",
        "deb:commons-pool2@2.11.1-1",
        build_ctags_command("Java", "method class interface enum annotation"),
        ("java", ORACLES / "Calls.java"),
    ),
    "c": Language(
        ".c .h",
        "deb:memcached@1.6.18-1 vendor",
        "deb:htop@3.2.2-2",
        build_ctags_command("C", "function struct union enum typedef"),
    ),
    "cpp": Language(
        ".cc .h",
        "deb:leveldb@1.23-4",
        "deb:ninja-build@1.11.1-2~deb12u1",
        build_ctags_command("C++", "function class struct union enum typedef"),
    ),
    "csharp": Language(
        ".cs",
        "pypi:pythonnet@3.0.5",
        "deb:taglib-sharp@2.1.0.0-5",
        build_ctags_command("C#", "method class struct interface enum"),
    ),
    "ruby": Language(
        ".rb",
        "deb:puma@5.6.5-3+deb12u1",
        "deb:ruby-liquid@5.4.0-3",
        build_ctags_command("Ruby", "method singletonMethod class module"),
    ),
    "php": Language(
        ".php",
        "deb:php-twig@3.5.1-1+deb12u3",
        "deb:php-monolog@2.9.1-1",
        build_ctags_command("PHP", "function class interface trait"),
    ),
    "kotlin": Language(
        ".kt",
        "npm:expo-modules-core@2.5.0",
        "npm:expo-updates@0.27.5",
        build_ctags_command("Kotlin", "method class interface object typealias"),
    ),
    "swift": Language(
        ".swift",
        "npm:lottie-ios@4.6.1",
        "npm:expo-updates@0.27.5",
        build_ctags_command(
            "Declarations", "function type", f"--options={ORACLES / 'swift.ctags'}"
        ),
    ),
    "bash": Language(
        ".sh",
        "deb:dracut@059-4",
        "deb:rear@2.7+dfsg-1+deb12u1",
        build_ctags_command("Sh", "function"),
    ),
    "vue": Language(
        ".vue", "npm:@slidev/client@51.8.2", "npm:element-ui@2.15.14 lib", SCRIPT_ORACLE
    ),
    "svelte": Language(
        ".svelte", "npm:svelte-jsoneditor@3.13.0", "npm:layerchart@1.0.9", SCRIPT_ORACLE
    ),
}


class Definition(NamedTuple):
    path: str
    line: int
    kind: str
    name: str


def run_oracle(oracle: Command, files: list[str], tree: Path) -> list[list[str]]:
    """Return the rows that `oracle` prints for `files`, cached by command and oracle source."""
    command = [*map(str, oracle), *files]
    sources = [p.read_text() for p in sorted(ORACLES.iterdir()) if str(p) in " ".join(command)]
    key = "\0".join([*command, *sources]).replace(str(ORACLES), "")
    cache_file = (
        tree.parent
        / "oracle-output"
        / f"{tree.name}-{hashlib.sha256(key.encode()).hexdigest()[:8]}"
    )
    if not cache_file.exists():
        env = dict(os.environ)
        if oracle is SCRIPT_ORACLE:
            env["NODE_PATH"] = str(install_node_modules(COMPILERS, tree.parent))
        cache_file.parent.mkdir(exist_ok=True)
        cache_file.write_text(run_command(*command, cwd=tree, env=env))
    return [row.split("\t") for row in cache_file.read_text().splitlines()]


def normalize_name(name: str) -> str:
    """Strip the qualifier, quoting and whitespace from `name`; they differ between tools."""
    return re.sub(r"[\s`]", "", re.split(r"::|\.(?=\w)", strip_identifier_prefix(name))[-1])


def is_named(definition: Definition, tree: Path) -> bool:
    """Return False for the Kotlin lambdas, parameters and unnamed companions that Ctags lists."""
    if not definition.path.endswith(".kt"):
        return True
    declaration_pattern = r"\b(fun|class|interface|object|typealias)\b[^{]*" + re.escape(
        definition.name
    )
    return bool(
        re.search(declaration_pattern, read_lines(tree / definition.path)[definition.line - 1])
    )


def matches_definition(node: Json, definition: Definition) -> bool:
    if node["kind"] == "file" or (definition.kind in CALLABLES and node["kind"] in TYPES):
        return False
    if definition.kind == "function" and definition.path.endswith((".c", ".cc", ".h")):
        macro = re.fullmatch(r"[A-Z][A-Z_\d]+", definition.name)
        if macro and node["kind"] in CALLABLES and node["start_line"] == definition.line:
            return True
    contains_line: bool = node["start_line"] <= definition.line <= node["end_line"]
    return contains_line and normalize_name(node["name"]) == normalize_name(definition.name)


def find_missing_definitions(definitions: list[Definition], graph: Json) -> list[Definition]:
    nodes: dict[str, list[Json]] = defaultdict(list)
    for node in graph["nodes"]:
        nodes[node["path"]].append(node)
    return [
        definition
        for definition in definitions
        if not any(matches_definition(n, definition) for n in nodes[definition.path])
    ]


def parse_resolved_calls(rows: list[list[str]]) -> list[Any]:
    """Convert an oracle's `rows` to the call sites of `edges.py`."""
    return [
        (file, int(line), callee, path or None, [int(n) for n in lines.split(",") if n])
        for file, line, callee, path, lines in rows
        if path != "?"
    ]


@cache
def read_lines(file: Path) -> list[str]:
    return file.read_bytes().decode(errors="replace").split("\n")


def format_source_line(tree: Path, location: Location) -> str:
    path, line = location
    return f"{path}:{line}  {' '.join(read_lines(tree / path)[line - 1].split())[:140]}"


def print_sample(graph: Json, files: list[str], tree: Path, count: int) -> None:
    nodes = {node["id"]: node for node in graph["nodes"]}
    included_files = set(files)
    calls = sorted(
        (nodes[edge["from"]]["path"], line, edge["from"], edge["to"])
        for edge in graph["edges"]
        if edge["kind"] == "calls" and nodes[edge["from"]]["path"] in included_files
        for line in edge["lines"]
    )
    sample = random.Random(0).sample(calls, min(count, len(calls)))
    for number, (path, line, caller, callee) in enumerate(sorted(sample), 1):
        target = nodes[callee]
        text = read_lines(tree / target["path"])
        span = range(target["start_line"], target["end_line"] + 1)
        name_line = next((n for n in span if target["name"] in text[n - 1]), span.start)
        print(f"{number:3} [{caller.partition('::')[2]}] {format_source_line(tree, (path, line))}")
        target_line = format_source_line(tree, (target["path"], name_line))
        print(f" -> [{callee.partition('::')[2]}] {target_line}")


def score_language(language: Language, label: str, args: argparse.Namespace) -> None:
    spec, *excluded_directories = (language.held_out if args.held_out else language.project).split()
    tree = unpack_corpus(spec, args.work, excluded_directories)
    patterns = (f"*{suffix}" for suffix in language.suffixes.split())
    tracked_paths = run_command("git", "ls-files", "-z", *patterns, cwd=tree).split("\0")[:-1]
    files = [path for path in tracked_paths if not (tree / path).is_symlink()]
    graph = export_graph(args.bin, "symbol", tree)

    rows = run_oracle(language.definitions, files, tree)
    tags = {Definition(path, int(line), *rest) for path, line, *rest in rows}
    definitions = sorted(tag for tag in tags if is_named(tag, tree))
    missing = find_missing_definitions(definitions, graph)
    recall = compute_ratio(len(definitions) - len(missing), len(definitions))
    cells = [str(len(definitions)), f"{recall:.3f}"]
    misses = [
        f"absent {definition.kind} {definition.name}: {format_source_line(tree, (definition.path, definition.line))}"
        for definition in missing
    ]
    if language.calls:
        rows = run_oracle(language.calls, files, tree)
        calls = parse_resolved_calls(rows)
        call_score = evaluate_calls(calls, graph, tree)
        counts = (
            call_score.sites,
            len(call_score.wrong),
            call_score.unjudged,
            len(rows) - len(calls),
        )
        cells += [f"{call_score.precision:.3f}", f"{call_score.recall:.3f}", *map(str, counts)]
        for location, node, targets in call_score.wrong:
            expected = (
                " ".join(f"{t.path}:{max(t.lines)}" for t in sorted(targets))
                or "no in-corpus target"
            )
            description = f"{node.name} {node.path}:{node.start}"
            misses.append(
                f"wrong {format_source_line(tree, location)} -> {description}, expected {expected}"
            )
        for location, missed_target in call_score.missed:
            description = f"{missed_target.callee} {missed_target.path}:{max(missed_target.lines)}"
            misses.append(f"missed {format_source_line(tree, location)} -> {description}")
    print_row(f"{label} {spec.partition(':')[2].rpartition('@')[0]}", cells)
    if args.misses:
        print(*misses, sep="\n")
    print_sample(graph, files, tree, args.sample)


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--held-out", action="store_true", help="use the held-out projects")
    parser.add_argument("--misses", action="store_true", help="print missing and wrong results")
    parser.add_argument("--sample", type=int, default=0, metavar="N", help="print N call edges")
    parser.add_argument("languages", nargs="*", metavar="LANGUAGE", help=", ".join(LANGUAGES))
    args = parser.parse_args()
    if unknown := [name for name in args.languages if name not in LANGUAGES]:
        parser.error(f"unknown language {unknown[0]}: choose from {', '.join(LANGUAGES)}")

    header = ["listed", "found", "call P", "call R", "sites", "wrong", "unjudged", "unbound"]
    print_row("project", header)
    for name in args.languages or LANGUAGES:
        score_language(LANGUAGES[name], name, args)


if __name__ == "__main__":
    main()
