"""What the benchmark is made of: tables, tasks, cases and suites."""

import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

CSV_FDW = "csv_fdw"
NO_PUSHDOWN = "no_pushdown"
FILE_FDW = "file_fdw"
COPY = "copy"
DUCKDB = "duckdb"
POLARS = "polars"
ENGINES = (CSV_FDW, NO_PUSHDOWN, FILE_FDW, COPY, DUCKDB, POLARS)
PEERS = (DUCKDB, POLARS)


Rows = Sequence[Sequence[Any]]
Plan = Callable[[pl.LazyFrame], pl.LazyFrame]


@dataclass(frozen=True)
class Store:
    """The generated files of one size and seed, made when first asked for."""

    cache: Path
    size: float
    seed: int

    def scaled(self, count: float) -> int:
        return max(10, round(count * self.size))

    def path(self, table: "Table") -> Path:
        path = self.cache / f"size-{self.size:g}-seed-{self.seed}" / table.file
        if not path.exists():
            print(f"generating {path}", file=sys.stderr)
            # Under another name, so that an interrupted run leaves no short file.
            unfinished = path.with_name(f"unfinished-{path.name}")
            shutil.rmtree(unfinished, ignore_errors=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            table.generate(self, unfinished)
            unfinished.rename(path)
        return path


Generator = Callable[[Store, Path], None]


def _no_options() -> Mapping[str, Any] | None:
    return {}


@dataclass(frozen=True)
class Table:
    """A file or a directory, with a header, and what each engine must be told to read it."""

    file: str
    columns: Mapping[str, str]
    generate: Generator
    options: Mapping[str, str] = field(default_factory=dict)  # for csv_fdw; may hold {path}
    # Each of these is None where the engine cannot read the file.
    file_fdw: Mapping[str, str] | None = field(default_factory=_no_options)
    duckdb: Mapping[str, str | int | bool] | None = field(default_factory=_no_options)
    polars: Mapping[str, Any] | None = field(default_factory=_no_options)
    partition: str | None = None  # an integer column held in name=value directories

    def readable_by(self, engine: str) -> bool:
        options = {FILE_FDW: self.file_fdw, DUCKDB: self.duckdb, POLARS: self.polars}
        return options.get(engine, self.options) is not None


@dataclass(frozen=True)
class Sql:
    """Work on the table t. The text may hold {path} and {scratch}, a writable directory."""

    timed: str
    setup: str = ""  # runs once
    reset: str = ""  # runs before each timing
    answer: str = ""  # gives the rows to compare, if they are not those of the timed statement


@dataclass(frozen=True)
class Frame:
    """The same for Polars."""

    timed: Plan
    answer: Plan | None = None


Task = Sql | Frame


@dataclass(frozen=True)
class Case:
    """One line of the report. Every engine's task must give the same answer."""

    name: str
    table: Table
    tasks: Mapping[str, Task]
    baseline: str | None = None  # an earlier case to compare csv_fdw's time with
    answers_as_baseline: bool = False


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    cases: Sequence[Case]
    cores: Sequence[int] = (1,)
    by_default: bool = True
    shows_memory: bool = False
    shows_cancels: bool = False


def query(name: str, table: Table, sql: str, plan: Plan | None = None) -> Case:
    """A case that is the same SELECT for every SQL engine."""
    tasks: dict[str, Task] = dict.fromkeys((CSV_FDW, FILE_FDW, DUCKDB), Sql(sql))
    if plan:
        tasks[POLARS] = Frame(plan)
    return Case(name, table, tasks)


def read_everything(name: str, table: Table, checksum: str, checksum_plan: Plan) -> Case:
    """A case that makes every column of every row, and sends none to the client."""
    # EXPLAIN ANALYZE is the one way to discard rows that no planner can see through.
    postgres = Sql("EXPLAIN (ANALYZE, TIMING OFF) SELECT * FROM t", answer=checksum)
    tasks: dict[str, Task] = {
        CSV_FDW: postgres,
        FILE_FDW: postgres,
        DUCKDB: Sql("EXPLAIN ANALYZE SELECT * FROM t", answer=checksum),
        POLARS: Frame(lambda t: t, checksum_plan),
    }
    return Case(name, table, tasks)
