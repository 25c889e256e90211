"""The ten queries behind the headline figure."""

from datetime import date
from decimal import Decimal

import polars as pl
from polars import col

from model import Case, Suite, Table, query
from tables import LINES, TEXT, WIDE


def exact_product(left: pl.Expr, right: pl.Expr, scale: int) -> pl.Expr:
    """Polars rounds a product to the larger scale of its factors, so widen one first."""
    return left.cast(pl.Decimal(38, scale)) * right


def count(name: str, table: Table) -> Case:
    return query(name, table, "SELECT count(*) FROM t", lambda t: t.select(pl.len()))


def q6(name: str, table: Table) -> Case:
    return query(
        name,
        table,
        """SELECT sum(price * discount) FROM t
           WHERE shipdate >= DATE '1994-01-01' AND shipdate < DATE '1995-01-01'
             AND discount BETWEEN 0.05 AND 0.07 AND quantity < 24""",
        lambda t: t.filter(
            col("shipdate").is_between(date(1994, 1, 1), date(1995, 1, 1), closed="left"),
            col("discount").is_between(Decimal("0.05"), Decimal("0.07")),
            col("quantity") < 24,
        ).select(exact_product(col("price"), col("discount"), 4).sum()),
    )


def q1(name: str, table: Table) -> Case:
    discounted = exact_product(col("price"), 1 - col("discount"), 4)
    return query(
        name,
        table,
        """SELECT returnflag, linestatus, sum(quantity), sum(price), sum(price * (1 - discount)),
                  sum(price * (1 - discount) * (1 + tax)),
                  avg(quantity), avg(price), avg(discount), count(*)
           FROM t WHERE shipdate <= DATE '1998-09-02' GROUP BY 1, 2 ORDER BY 1, 2""",
        lambda t: (
            t.filter(col("shipdate") <= date(1998, 9, 2))
            .group_by("returnflag", "linestatus")
            .agg(
                col("quantity", "price").sum(),
                discounted.sum().alias("discounted"),
                exact_product(discounted, 1 + col("tax"), 6).sum().alias("charged"),
                col("quantity", "price", "discount").mean().name.prefix("avg_"),
                pl.len(),
            )
            .sort("returnflag", "linestatus")
        ),
    )


def group_by(name: str, table: Table, key: str) -> Case:
    return query(
        name,
        table,
        f"SELECT {key}, count(*), sum(price) FROM t GROUP BY 1",
        lambda t: t.group_by(key).agg(pl.len(), col("price").sum()),
    )


def search_text(name: str, table: Table) -> Case:
    return query(
        name,
        table,
        "SELECT stars, count(*) FROM t WHERE body LIKE '%refund%' GROUP BY 1",
        lambda t: (
            t.filter(col("body").str.contains("refund", literal=True)).group_by("stars").len()
        ),
    )


HEADLINE = Suite(
    "headline",
    "Filters and aggregates on large files",
    [
        count("count", LINES),
        query(
            "lookup",
            LINES,
            "SELECT * FROM t WHERE orderkey = 4242",
            lambda t: t.filter(col("orderkey") == 4242),
        ),
        q6("q6", LINES),
        q1("q1", LINES),
        group_by("group-few", LINES, "shipmode"),
        group_by("group-10000", LINES, "suppkey"),
        query(
            "top-n",
            LINES,
            """SELECT orderkey, linenumber, price, shipdate FROM t
               ORDER BY price DESC, orderkey, linenumber LIMIT 10""",
            lambda t: (
                t.select("orderkey", "linenumber", "price", "shipdate")
                .sort("price", "orderkey", "linenumber", descending=[True, False, False])
                .head(10)
            ),
        ),
        query(
            "like",
            LINES,
            "SELECT count(*) FROM t WHERE comment LIKE '%ironic deposits%'",
            lambda t: t.filter(col("comment").str.contains("ironic deposits", literal=True)).select(
                pl.len()
            ),
        ),
        search_text("quoted-text", TEXT),
        query(
            "wide",
            WIDE,
            "SELECT sum(c7), max(c150) FROM t",
            lambda t: t.select(col("c7").cast(pl.Int64).sum(), col("c150").max()),
        ),
    ],
    cores=(1, 2),
)
