"""Large files of other shapes, and queries that hand PostgreSQL many rows."""

from datetime import datetime

import polars as pl
from polars import col

from generate import generated
from model import (
    CSV_FDW,
    DUCKDB,
    FILE_FDW,
    POLARS,
    Case,
    Frame,
    Sql,
    Suite,
    Table,
    query,
    read_everything,
)
from suites.headline import search_text
from tables import LINES, TEXT, in_encoding

READINGS = generated(
    "floats.csv",
    2_000_000,
    {
        "sensor": ("int", "rand(100)"),
        "taken": ("timestamp", "TIMESTAMP '2024-01-01' + to_milliseconds(i * 5000 + rand(5000))"),
        "latitude": ("float8", "rand(180000000) / 1e6 - 90"),
        "longitude": ("float8", "rand(360000000) / 1e6 - 180"),
        "temperature": ("float8", "rand(6000) / 1e2"),
        "pressure": ("float8", "950 + rand(1000000000) / 9999991"),
        "drift": ("float8", "rand(1000000000) / 7e14"),
    },
)


def read_all_lines(name: str, table: Table) -> Case:
    return read_everything(
        name,
        table,
        "SELECT count(*), sum(price), max(shipdate) FROM t",
        lambda t: t.select(pl.len(), col("price").sum(), col("shipdate").max()),
    )


_JOIN = Sql(
    "SELECT nation, count(*), sum(price) FROM t JOIN supplier USING (suppkey) GROUP BY 1",
    setup="""CREATE TABLE supplier AS
               SELECT n::int AS suppkey, n::int % 25 AS nation FROM generate_series(1, 10000) s(n);
             ANALYZE supplier""",
)
_SUPPLIER = pl.LazyFrame({"suppkey": range(1, 10001)}, {"suppkey": pl.Int32}).with_columns(
    nation=col("suppkey") % 25
)


def _join_plan(t: pl.LazyFrame) -> pl.LazyFrame:
    return t.join(_SUPPLIER, on="suppkey").group_by("nation").agg(pl.len(), col("price").sum())


SCANS = Suite(
    "scans",
    "Other large scans",
    [
        query(
            "floats",
            READINGS,
            """SELECT sensor, avg(temperature), max(pressure), min(drift), max(taken) FROM t
               WHERE taken >= TIMESTAMP '2024-01-01 06:00' GROUP BY 1""",
            lambda t: (
                t.filter(col("taken") >= datetime(2024, 1, 1, 6))
                .group_by("sensor")
                .agg(
                    col("temperature").mean(),
                    col("pressure").max(),
                    col("drift").min(),
                    col("taken").max(),
                )
            ),
        ),
        search_text("text-1252", in_encoding(TEXT, "WIN1252", "cp1252")),
        search_text("text-utf16", in_encoding(TEXT, "UTF-16", "utf-16")),
        read_all_lines("every-column", LINES),
        Case(
            "join",
            LINES,
            {CSV_FDW: _JOIN, FILE_FDW: _JOIN, DUCKDB: _JOIN, POLARS: Frame(_join_plan)},
        ),
    ],
)
