"""Performance targets for time, memory and disk usage, reported as a Markdown table."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from timing import Measurement, Outcome


@dataclass
class Metrics:
    """The measurements for one repository, in seconds or megabytes."""

    values: dict[str, float] = field(default_factory=dict)
    lower_bounds: set[str] = field(default_factory=set)  # Metrics of baselines that timed out.

    def add_measurements(self, measurements: Mapping[str, Measurement]) -> None:
        for name, measurement in measurements.items():
            job_values = {name: measurement.seconds, f"{name}, memory": measurement.megabytes}
            if measurement.outcome is not Outcome.FAILED:
                self.values |= job_values
            if measurement.outcome is Outcome.TIMED_OUT:
                self.lower_bounds |= job_values.keys()


@dataclass(frozen=True)
class Target:
    metric: str
    divisor_metric: str | None  # If None, `metric` is an absolute value in megabytes.
    minimum: float = 0
    maximum: float = float("inf")
    repositories: tuple[str, ...] = ()  # The repositories it applies to; empty means all.

    def format_cell(self, repository: str, metrics: Metrics) -> str:
        if not {self.metric, self.divisor_metric or self.metric} <= metrics.values.keys():
            return "-"
        value = metrics.values[self.metric]
        if self.divisor_metric:
            value /= metrics.values[self.divisor_metric]
            text = f"{value:.2f}x"
        else:
            text = f"{value:.0f} MB"
        if self.metric in metrics.lower_bounds:
            return f"over {text}"
        is_applicable = not self.repositories or repository in self.repositories
        if is_applicable and not self.minimum <= value <= self.maximum:
            return f"{text} **missed**"
        return text

    def format_row(self, results: Mapping[str, Metrics]) -> list[str]:
        bound = f"at least {self.minimum:g}" if self.minimum else f"at most {self.maximum:g}"
        scope = f" on {' and '.join(self.repositories)}" if self.repositories else ""
        name = f"{self.metric} / {self.divisor_metric}" if self.divisor_metric else self.metric
        cells = [self.format_cell(repository, metrics) for repository, metrics in results.items()]
        return [name, bound + ("x" if self.divisor_metric else " MB") + scope, *cells]


WARM_QUERIES = ("prepare", "prepare, full issue", "search", "show", "graph callers", "impact")
TARGETS = (
    Target("cold index", "bare parsing", maximum=2),
    Target("CodeGraph init", "cold index", minimum=10),
    *(
        Target(name, "git status", maximum=1, repositories=("django", "linux"))
        for name in WARM_QUERIES
    ),
    Target("CodeGraph explore", "prepare", minimum=25),
    Target("ripgrep", "search", minimum=2),
    Target("search after an edit", "search, no edit", maximum=3),
    Target("prepare after an edit", "prepare, no edit", maximum=3),
    Target("CodeGraph init, memory", "cold index, memory", minimum=4, repositories=("django",)),
    Target("CodeGraph on disk", "index on disk", minimum=4, repositories=("django",)),
    Target("cold index, memory", None, maximum=2048, repositories=("linux",)),
    # The 5% margin allows for the allocator's delayed release of memory.
    Target("server, last tenth", "server, second tenth", maximum=1.05),
)


def print_target_table(results: Mapping[str, Metrics]) -> None:
    header = ["Metric", "Target", *results]
    rows = [header, ["---"] * len(header)]
    rows.extend(target.format_row(results) for target in TARGETS)
    for cells in rows:
        print(f"| {' | '.join(cells)} |")
