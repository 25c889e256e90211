"""Compressed files, and directories of many."""

import bz2
from dataclasses import replace

from generate import generated, split, transformed
from model import Suite, Table, query
from suites.headline import group_by
from tables import FEW_LINES, LINES, ORDER_LINE


def compressed(suffix: str) -> Table:
    return replace(generated(f"lines.csv.{suffix}", 500_000, ORDER_LINE), file_fdw=None)


def directory(name: str, files: int, rows_each: int, pattern: str = "part-{:06}.csv") -> Table:
    return Table(name, LINES.columns, split(LINES, files, rows_each, pattern), file_fdw=None)


BZIP2 = Table(
    "few-lines.csv.bz2",
    FEW_LINES.columns,
    transformed(FEW_LINES, bz2.compress),
    file_fdw={"program": "bzip2 -dc '{path}'"},
    duckdb=None,
    polars=None,
)
# Polars reads no partitions from the paths of CSV files.
PARTITIONED = replace(
    directory("partitions", 1000, 1000, "day={}/part.csv"), partition="day", polars=None
)

CODECS = Suite(
    "codecs",
    "Compressed files",
    [
        group_by("gzip", compressed("gz"), "shipmode"),
        group_by("zstd", compressed("zst"), "shipmode"),
        group_by("bzip2", BZIP2, "shipmode"),
    ],
)

MANY_FILES = Suite(
    "files",
    "Many files as one table",
    [
        group_by("200-files", directory("parts", 200, 8000), "shipmode"),
        group_by("10000-files", directory("crumbs", 10_000, 10), "shipmode"),
        query(
            "1-of-1000-partitions",
            PARTITIONED,
            "SELECT count(*), sum(price) FROM t WHERE day = 7",
        ),
    ],
    cores=(1, 2),
)
