"""Fixed costs, odd shapes, and how time and memory grow."""

from dataclasses import replace
from pathlib import Path

import polars as pl
from polars import col

from generate import generated, repeated
from model import CSV_FDW, FILE_FDW, Case, Sql, Store, Suite, Table, query
from suites.files import directory
from suites.headline import count, group_by, q1, q6
from tables import FEW_LINES, LINES, ORDER_LINE, TINY


def enlarge_oui(store: Store, path: Path) -> None:
    """IEEE's list of network vendors, from Debian's ieee-data."""
    header, records = Path("/usr/share/ieee-data/oui.csv").read_bytes().split(b"\n", 1)
    path.write_bytes(header + b"\n" + records * max(1, round(20 * store.size)))


_OUI_COLUMNS = ("registry", "assignment", "organization_name", "organization_address")
OUI = Table("oui.csv", dict.fromkeys(_OUI_COLUMNS, "text"), enlarge_oui)
NARROW = generated("narrow.csv", 5_000_000, {"a": ("int", "rand(10)"), "b": ("int", "rand(100)")})
SMALL = generated("small.csv", 1000, ORDER_LINE, fixed_size=True)
_CAT = {"program": "cat '{path}'"}
PROGRAM = replace(FEW_LINES, options=_CAT, file_fdw=_CAT, duckdb=None, polars=None)


def beside_file_fdw(name: str, table: Table, task: Sql) -> Case:
    return Case(name, table, {CSV_FDW: task, FILE_FDW: task})


OTHER = Suite(
    "other",
    "Small files, planning and odd shapes",
    [
        query("10-rows", TINY, "SELECT * FROM t", lambda t: t),
        q6("1000-rows", SMALL),
        beside_file_fdw(
            "planning",
            LINES,
            Sql("EXPLAIN SELECT * FROM t WHERE orderkey = 1", answer="SELECT true"),
        ),
        beside_file_fdw(
            "prepared",
            TINY,
            Sql("EXECUTE find(2)", setup="PREPARE find AS SELECT * FROM t WHERE orderkey = $1"),
        ),
        beside_file_fdw(
            "rescan",
            SMALL,
            Sql("""SELECT n, (SELECT sum(price) FROM t WHERE orderkey = n)
                   FROM generate_series(1, 200) n"""),
        ),
        beside_file_fdw(
            "analyze",
            FEW_LINES,
            Sql("ANALYZE t", answer="SELECT reltuples FROM pg_class WHERE oid = 't'::regclass"),
        ),
        group_by("program", PROGRAM, "shipmode"),
        query(
            "narrow",
            NARROW,
            "SELECT a, sum(b) FROM t GROUP BY 1",
            lambda t: t.group_by("a").agg(col("b").cast(pl.Int64).sum()),
        ),
        query(
            "real-file",
            OUI,
            "SELECT organization_name, count(*) FROM t GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
            lambda t: (
                t.group_by("organization_name")
                .len()
                .sort("len", "organization_name", descending=[True, False])
                .head(10)
            ),
        ),
    ],
)


def alone(case: Case, baseline: str | None = None) -> Case:
    return replace(case, tasks={CSV_FDW: case.tasks[CSV_FDW]}, baseline=baseline)


TENFOLD = Table("lines-tenfold.csv", LINES.columns, repeated(LINES, 10))

SCALE = Suite(
    "scale",
    "Ten times the data (3 GB of files)",
    [
        alone(count("count", LINES)),
        alone(count("count-x10", TENFOLD), "count"),
        alone(q1("q1", LINES)),
        alone(q1("q1-x10", TENFOLD), "q1"),
        alone(count("files", directory("crumbs", 10_000, 10))),
        alone(count("files-x10", directory("crumbs-tenfold", 100_000, 10)), "files"),
    ],
    by_default=False,
    shows_memory=True,
)
