"""Results as Markdown tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean

from measure import Outcome
from model import COPY, CSV_FDW, DUCKDB, ENGINES, FILE_FDW, NO_PUSHDOWN, PEERS, POLARS, Case, Suite

LABELS = {
    CSV_FDW: "csv_fdw",
    NO_PUSHDOWN: "pushdown off",
    FILE_FDW: "file_fdw",
    COPY: "COPY",
    DUCKDB: "DuckDB",
    POLARS: "Polars",
}


@dataclass
class Results:
    """One suite on one number of cores."""

    suite: Suite
    cores: int
    on_one_core: "Results | None" = None
    outcomes: dict[str, dict[str, Outcome]] = field(default_factory=dict)  # by case, then engine

    def outcome(self, case: str | None, engine: str) -> Outcome:
        return self.outcomes.get(case or "", {}).get(engine, Outcome())

    def seconds(self, case: str | None, *engines: str) -> float | None:
        """The time of the fastest of the engines."""
        return min(filter(None, (self.outcome(case, e).seconds for e in engines)), default=None)

    def faults(self) -> list[str]:
        return [
            f"{case}, {LABELS[engine]}: {outcome.fault}"
            for case, outcomes in self.outcomes.items()
            for engine, outcome in outcomes.items()
            if outcome.fault
        ]


def cores_text(cores: int) -> str:
    return "1 core" if cores == 1 else f"{cores} cores"


def milliseconds(seconds: float) -> str:
    value = seconds * 1000
    return f"{value:,.{0 if value >= 100 else 1 if value >= 1 else 3}f}"


def times(factor: float) -> str:
    return f"{factor:.{1 if factor >= 10 else 2}f}x"


def ratio(top: float | None, bottom: float | None) -> float | None:
    return top / bottom if top and bottom else None


def markdown(results: Results) -> str:
    cases = [case for case in results.suite.cases if case.name in results.outcomes]
    columns = [["Query", *(case.name for case in cases), "**geometric mean**"]]

    def add(
        heading: str, value: Callable[[Case], float | None], show: Callable[[float], str]
    ) -> None:
        values = [value(case) for case in cases]
        if known := [v for v in values if v]:
            # A mean over some of the queries could not be compared with its neighbours.
            has_mean = show is times or len(known) == len(values)
            mean = f"**{show(geometric_mean(known))}**" if has_mean else ""
            columns.append([heading, *(show(v) if v else "" for v in values), mean])

    def ours(case: Case) -> float | None:
        return results.seconds(case.name, CSV_FDW)

    def add_time(engine: str) -> None:
        add(f"{LABELS[engine]} (ms)", lambda c: results.seconds(c.name, engine), milliseconds)

    def add_speedup(label: str, of: Results, engines: Sequence[str]) -> None:
        add(f"vs {label}", lambda c: ratio(of.seconds(c.name, *engines), ours(c)), times)

    for engine in ENGINES:
        add_time(engine)
    for engine in (NO_PUSHDOWN, FILE_FDW, COPY):
        add_speedup(LABELS[engine], results, [engine])
    add_speedup("faster peer", results, PEERS)
    if results.on_one_core:
        add_speedup("1 core", results.on_one_core, [CSV_FDW])
    add("time / baseline", lambda c: ratio(ours(c), results.seconds(c.baseline, CSV_FDW)), times)
    if results.suite.shows_memory:
        add(
            "backend peak (MB)",
            lambda c: results.outcome(c.name, CSV_FDW).megabytes,
            "{:.0f}".format,
        )
    add(
        "slowest cancel (ms)", lambda c: results.outcome(c.name, CSV_FDW).cancel_delay, milliseconds
    )

    widths = [max(map(len, column)) for column in columns]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    heading, *body = (
        [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        for row in zip(*columns, strict=True)
    )
    table = "\n".join(f"| {' | '.join(row)} |" for row in (heading, rule, *body))
    faults = "".join(f"\n- **Failed:** {fault}" for fault in results.faults())
    title = f"### {results.suite.title} (`{results.suite.name}`, {cores_text(results.cores)})"
    return f"{title}\n\n{table}\n{faults}".rstrip() + "\n"
