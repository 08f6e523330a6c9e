"""The repositories that `speed.py` times, each with a symbol to query and a file to edit."""

import itertools
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from corpora import commit_all_files, run_command, unpack_corpus
from localize import check_out_corpus

ISSUE_TEMPLATE = """{title}

### What happened?

Since the upgrade, calling `{symbol}` twice with the same arguments gives two different results.
The first call is fine. The second one seems to reuse some cached state from the first, and ends
with an error about an invalid value, although nothing changed in between. It only happens when a
custom option is set; with the default configuration everything works as the documentation says.

```
Traceback (most recent call last):
  File "/srv/app/venv/lib/{file}", line 120, in {symbol}
    result = self.resolve(expression, allow_empty=False, reuse=None)
ValueError: invalid value for the field: expected a sequence of items, got an empty context
```

### What did you expect?

Both calls should return the same result, or the second should raise a clear exception that names
the option. I looked at the code that builds the request and the handler that validates its
parameters, but could not find where the state is shared. I can write a patch and a regression
test if someone points me at the right place. Related: nested transactions, timeouts and retries.
"""
PYTHON_FUNCTION_TEMPLATE = "\ndef edited_NUMBER():\n    return NUMBER\n"


@dataclass(frozen=True)
class Repository:
    spec: str
    title: str
    file: str
    symbol: str
    caller: str  # A function in the same file that calls the symbol.
    function_template: str  # The function that an edit appends to `file`.
    subdirectory: str = ""  # If set, only this directory of the package is used.

    @property
    def target(self) -> str:
        return f"{self.file}::{self.symbol}"

    @property
    def issue(self) -> str:
        return ISSUE_TEMPLATE.format(**vars(self))

    def fetch_tree(self, work_directory: Path, clones_directory: Path | None) -> Path:
        """Return a tree that no other benchmark uses, cached under `work_directory`."""
        speed_directory = work_directory.expanduser() / "speed"
        if self.subdirectory:
            package = unpack_corpus(self.spec, speed_directory)
            subtree = package.with_name(f"{package.name}-{self.subdirectory}")
            if not subtree.exists():
                commit_all_files(shutil.copytree(package / self.subdirectory, subtree))
            return subtree
        if not self.spec.startswith("git:"):
            return unpack_corpus(self.spec, speed_directory)
        if clones_directory is None:
            sys.exit(f"{self.spec} needs --repos, or exclude it with --only")
        return check_out_corpus(self.spec, clones_directory, speed_directory)

    def create_edit_callback(self, tree: Path) -> Callable[[], object]:
        """Return a callback that appends a new function to `file`, replacing the previous one."""
        original = run_command("git", "show", f"HEAD:{self.file}", cwd=tree)
        functions = (self.function_template.replace("NUMBER", str(n)) for n in itertools.count())
        return lambda: (tree / self.file).write_text(original + next(functions))


REPOSITORIES = {
    "flask": Repository(
        "pypi:Flask@3.0.3",
        "the session cookie is not refreshed after a redirect",
        "src/flask/app.py",
        "process_response",
        "finalize_request",
        PYTHON_FUNCTION_TEMPLATE,
    ),
    "django": Repository(
        "git:swe-bench/django__django@f05cc5e3d2ae7663dbd248029bcb74500cf1029f",
        "prefetching related objects runs the same query twice",
        "django/db/models/query.py",
        "prefetch_related_objects",
        "QuerySet._prefetch_related_objects",
        PYTHON_FUNCTION_TEMPLATE,
    ),
    "linux": Repository(
        "apt:linux-source-6.1@6.1.197-1",
        "a woken task is queued on a CPU that is offline",
        "kernel/sched/core.c",
        "try_to_wake_up",
        "wake_up_process",
        "\nint edited_NUMBER(void)\n{\n\treturn NUMBER;\n}\n",
    ),
    "tokio": Repository(
        "crate:tokio@1.40.0",
        "a closed semaphore still hands out permits",
        "src/sync/batch_semaphore.rs",
        "poll_acquire",
        "Acquire.poll",
        "\nfn edited_NUMBER() -> u32 {\n    NUMBER\n}\n",
    ),
    "effect": Repository(
        "npm:effect@3.10.0",
        "an interrupted fiber skips its finalizers",
        "internal/fiberRuntime.ts",
        "drainQueueOnCurrentThread",
        "FiberRuntime.run",
        "\nfunction edited_NUMBER() {\n  return NUMBER\n}\n",
        subdirectory="src",
    ),
    # Held-out repository: do not tune against it.
    "hugo": Repository(
        "deb:hugo@0.111.3-1",
        "an alias of a page is published to the wrong folder",
        "hugolib/alias.go",
        "publishDestAlias",
        "writeDestAlias",
        "\nfunc edited_NUMBER() int {\n\treturn NUMBER\n}\n",
    ),
}
REPOSITORIES["django-5.1"] = replace(REPOSITORIES["django"], spec="pypi:Django@5.1")


@contextmanager
def use_clean_tree(tree: Path) -> Iterator[None]:
    """Remove edits, indexes and state before and after a run."""

    def reset_tree() -> None:
        shutil.rmtree(tree / ".git/taskpack", ignore_errors=True)
        for git_arguments in ("checkout -q -- .", "clean -qfdx", "worktree prune", "status"):
            run_command("git", *git_arguments.split(), cwd=tree)

    reset_tree()
    try:
        yield
    finally:
        reset_tree()
