"""How each engine declares the table t and runs a task on it."""

import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Literal

import duckdb
import polars as pl
import psycopg2

from model import (
    COPY,
    DUCKDB,
    FILE_FDW,
    NO_PUSHDOWN,
    Frame,
    Rows,
    Sql,
    Table,
    Task,
)


class Runner(ABC):
    """One task, set up and ready to be timed."""

    @abstractmethod
    def ways(self) -> Sequence[Callable[[], object]]:
        """The ways to run the task, of which the fastest counts."""

    @abstractmethod
    def answer(self) -> Rows: ...

    @abstractmethod
    def reset(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def peak_megabytes(self) -> float | None:
        return None

    def cancel_delay(self, after: float) -> float:
        """How long the task runs on when it is cancelled after so many seconds."""
        raise NotImplementedError


def literal(value: str | int | bool) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


def peer_source(path: Path) -> str:
    return f"{path}/**/*.csv" if path.is_dir() else str(path)


class SqlRunner(Runner):
    def __init__(self, connection: Any, task: Sql, path: Path) -> None:
        self.connection = connection
        self.cursor = connection.cursor()
        self.task = task
        self.path = path
        self.rows: Rows = []

    def execute(self, sql: str) -> Rows:
        if not sql:
            return []
        scratch = os.environ["CSV_FDW_SCRATCH"]
        self.cursor.execute(sql.replace("{path}", str(self.path)).replace("{scratch}", scratch))
        rows: Rows = self.cursor.fetchall() if self.cursor.description else []
        return rows

    def run(self) -> None:
        self.rows = self.execute(self.task.timed)

    def ways(self) -> Sequence[Callable[[], object]]:
        return [self.run]

    def answer(self) -> Rows:
        return self.execute(self.task.answer) if self.task.answer else self.rows

    def reset(self) -> None:
        self.execute(self.task.reset)

    def close(self) -> None:
        self.cursor.close()
        self.connection.close()


class PostgresRunner(SqlRunner):
    def __init__(
        self, engine: str, task: Sql, table: Table, path: Path, settings: Sequence[str]
    ) -> None:
        connection = psycopg2.connect(client_encoding="UTF8")
        connection.autocommit = True
        super().__init__(connection, task, path)
        self.execute("DROP SCHEMA IF EXISTS bench CASCADE; CREATE SCHEMA bench")
        self.execute("SET search_path = bench, public; SET statement_timeout = '2min'")
        for setting in [*settings, *["csv_fdw.pushdown=off"] * (engine == NO_PUSHDOWN)]:
            name, value = setting.split("=", 1)
            self.execute(f"SET {name} = {literal(value)}")
        self.execute(postgres_ddl(engine, table))
        self.execute(task.setup)

    def peak_megabytes(self) -> float | None:
        status = Path(f"/proc/{self.connection.get_backend_pid()}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def cancel_delay(self, after: float) -> float:
        milliseconds = max(1, round(after * 1000))
        self.execute(f"SET statement_timeout = {milliseconds}")
        began = time.perf_counter()
        with suppress(psycopg2.extensions.QueryCanceledError):
            self.run()
        delay = time.perf_counter() - began - milliseconds / 1000
        self.execute("RESET statement_timeout")
        return delay

    def close(self) -> None:
        # Or autovacuum would work on these tables while the next engine is timed.
        self.execute("DROP SCHEMA bench CASCADE")
        super().close()


def postgres_ddl(engine: str, table: Table) -> str:
    columns = [f"{name} {type_}" for name, type_ in table.columns.items()]
    if table.partition:
        columns.append(f"{table.partition} int OPTIONS (source 'partition')")
    if engine == COPY:
        return f"CREATE TABLE t ({', '.join(columns)})"

    if engine == FILE_FDW:
        wrapper, server, given = "file_fdw", "files", table.file_fdw or {}
    else:
        wrapper, server, given = "csv_fdw", "csv", table.options
    source = {} if "program" in given else {"filename": "{path}"}
    options = {**source, "format": "csv", "header": "true", **given}
    option_list = ", ".join(f'"{name}" {literal(value)}' for name, value in options.items())
    return f"""CREATE EXTENSION IF NOT EXISTS {wrapper} SCHEMA public;
        CREATE SERVER IF NOT EXISTS {server} FOREIGN DATA WRAPPER {wrapper};
        CREATE FOREIGN TABLE t ({", ".join(columns)}) SERVER {server} OPTIONS ({option_list})"""


class DuckdbRunner(SqlRunner):
    def __init__(self, task: Sql, table: Table, path: Path) -> None:
        config: dict[str, Any] = {
            "threads": len(os.sched_getaffinity(0)),
            "autoinstall_known_extensions": False,
        }
        super().__init__(duckdb.connect(config=config), task, path)
        options: dict[str, Any] = {"header": True, "auto_detect": False, "escape": '"'}
        arguments = [f"{k} = {literal(v)}" for k, v in {**options, **(table.duckdb or {})}.items()]
        arguments.append(f"columns = {dict(table.columns)}")
        if table.partition:
            arguments.append(f"hive_partitioning = true, hive_types = {{'{table.partition}': int}}")
        scan = f"read_csv({literal(peer_source(path))}, {', '.join(arguments)})"
        self.execute(f"SET enable_progress_bar = false; CREATE VIEW t AS FROM {scan}")
        self.execute(task.setup)


TIMESTAMP_FORMATS = {"timestamp": "%Y-%m-%d %H:%M:%S%.f", "timestamptz": "%Y-%m-%d %H:%M:%S%:z"}


def polars_type(sql_type: str) -> Any:
    if numeric := re.fullmatch(r"numeric\((\d+),(\d+)\)", sql_type):
        return pl.Decimal(int(numeric[1]), int(numeric[2]))
    return {
        "smallint": pl.Int16,
        "int": pl.Int32,
        "bigint": pl.Int64,
        "real": pl.Float32,
        "float8": pl.Float64,
        "boolean": pl.Boolean,
        "date": pl.Date,
        "time": pl.Time,
    }.get(sql_type, pl.String)


class PolarsRunner(Runner):
    def __init__(self, task: Frame, table: Table, path: Path) -> None:
        self.task = task
        self.table = table
        self.path = path
        self.schema = {name: polars_type(type_) for name, type_ in table.columns.items()}
        self.result = pl.DataFrame()

    def scan(self) -> pl.LazyFrame:
        options = self.table.polars or {}
        if "encoding" in options:
            # scan_csv reads only UTF-8.
            return pl.read_csv(self.path, schema=self.schema, **options).lazy()
        # Timestamps parse several times as fast from text, with their format given.
        formats = {
            name: TIMESTAMP_FORMATS[type_]
            for name, type_ in self.table.columns.items()
            if type_ in TIMESTAMP_FORMATS
        }
        schema = {**self.schema, **dict.fromkeys(formats, pl.String)}
        scan = pl.scan_csv(peer_source(self.path), schema=schema, **options)
        parsed = [pl.col(name).str.to_datetime(f, cache=False) for name, f in formats.items()]
        return scan.with_columns(parsed) if parsed else scan

    def run(self, engine: Literal["streaming", "in-memory"]) -> None:
        self.result = self.task.timed(self.scan()).collect(engine=engine)

    def ways(self) -> Sequence[Callable[[], object]]:
        return [lambda: self.run("streaming"), lambda: self.run("in-memory")]

    def answer(self) -> Rows:
        result = self.task.answer(self.result.lazy()).collect() if self.task.answer else self.result
        rows: Rows = result.rows()
        return rows

    def reset(self) -> None:
        self.result = pl.DataFrame()

    def close(self) -> None:
        self.reset()


def prepare(engine: str, task: Task, table: Table, path: Path, settings: Sequence[str]) -> Runner:
    if isinstance(task, Frame):
        return PolarsRunner(task, table, path)
    if engine == DUCKDB:
        return DuckdbRunner(task, table, path)
    return PostgresRunner(engine, task, table, path, settings)


def pin_to_cores(cores: Sequence[int]) -> None:
    """Confine the server, this process, and all that either starts from now on."""
    postmaster = Path(os.environ["PGHOST"], "data/postmaster.pid").read_text().split()[0]
    helpers = Path(f"/proc/{postmaster}/task/{postmaster}/children")
    for pid in ["0", postmaster, *(helpers.read_text().split() if helpers.exists() else [])]:
        with suppress(ProcessLookupError):
            os.sched_setaffinity(int(pid), cores)
    os.environ["POLARS_MAX_THREADS"] = str(len(cores))


def versions() -> str:
    with closing(psycopg2.connect()) as connection:
        postgres = str(connection.get_parameter_status("server_version")).split()[0]
    return f"PostgreSQL {postgres}, DuckDB {duckdb.__version__}, Polars {pl.__version__}"
