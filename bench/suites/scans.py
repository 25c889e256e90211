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
from suites.headline import group_by, search_text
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
STATIONS = generated(
    "stations.csv",
    12_000_000,
    {
        "station": ("text", "'Station ' || rand(400)"),
        "degrees": ("numeric(4,1)", "(rand(1999) - 999) * 0.1"),
    },
)
_PAYLOAD = """'{"page": "/p/' || rand(9999) || '", "tags": ["a", "b"], "n": ' || rand(99) || '}'"""
CLICKS = generated(
    "clicks.csv",
    2_500_000,
    {
        "id": ("bigint", "i"),
        "kind": ("text", "pick(['click', 'view', 'buy'])"),
        "payload": ("text", _PAYLOAD),
    },
)
ORDERS = generated(
    "cyrillic.csv",
    2_000_000,
    {
        "city": ("text", "pick(['Москва', 'Санкт-Петербург', 'Новосибирск', '東京都'])"),
        "note": ("text", "'Заказ номер ' || rand(99999) || ' доставлен вовремя, спасибо'"),
        "price": ("numeric(9,2)", "rand(1000000) * 0.01"),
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
        query(
            "stations",
            STATIONS,
            "SELECT station, min(degrees), avg(degrees)::float8, max(degrees) FROM t GROUP BY 1",
            lambda t: t.group_by("station").agg(
                least=col("degrees").min(), mean=col("degrees").mean(), most=col("degrees").max()
            ),
        ),
        query(
            "json-column",
            CLICKS,
            "SELECT kind, count(*) FROM t WHERE payload LIKE '%/p/12%' GROUP BY 1",
            lambda t: (
                t.filter(col("payload").str.contains("/p/12", literal=True)).group_by("kind").len()
            ),
        ),
        group_by("non-ascii", ORDERS, "city"),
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
