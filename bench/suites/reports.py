"""Harder queries on the same events: subtotals, statistics, several joins, sorts."""

from datetime import timedelta

import polars as pl
from polars import col

from model import Suite
from suites.analyst import PRODUCTS, PRODUCTS_TABLE, ask

_CATEGORIES = pl.LazyFrame({"category": range(20)}, {"category": pl.Int32}).with_columns(
    aisle=col("category") % 4
)
_MEMBERS = pl.LazyFrame({"visitor": range(1_000_000, 1_500_000)}).with_columns(
    tier=col("visitor") % 5
)


def _rollup(t: pl.LazyFrame) -> pl.LazyFrame:
    finest = t.group_by("country", "device").agg(col("amount").sum()).cache()
    coarser = [finest.group_by("country").agg(col("amount").sum()), finest.select("amount").sum()]
    return pl.concat([finest, *coarser], how="diagonal")


_CASES = [
    ask("rollup", "SELECT country, device, sum(amount) FROM t GROUP BY ROLLUP (1, 2)", _rollup),
    ask(
        "statistics",
        "SELECT country, stddev(items)::float8, corr(seconds, items) FROM t GROUP BY 1",
        lambda t: t.group_by("country").agg(col("items").std(), pl.corr("seconds", "items")),
    ),
    ask(
        "unit-price",
        "SELECT device, avg(amount / items)::float8 FROM t GROUP BY 1",
        lambda t: t.group_by("device").agg((col("amount").cast(pl.Float64) / col("items")).mean()),
    ),
    ask(
        "regex",
        "SELECT count(*) FROM t WHERE page ~ '^/shop/1[0-9]+5$'",
        lambda t: t.filter(col("page").str.contains("^/shop/1[0-9]+5$")).select(pl.len()),
    ),
    ask(
        "latest-of-each",
        "SELECT DISTINCT ON (product) product, happened FROM t ORDER BY product, happened DESC",
        lambda t: t.group_by("product").agg(col("happened").max()),
    ),
    ask(
        "two-joins",
        """SELECT aisle, count(*), sum(amount) FROM t
             LEFT JOIN products USING (product) LEFT JOIN categories USING (category) GROUP BY 1""",
        lambda t: (
            t.join(PRODUCTS, on="product", how="left")
            .join(_CATEGORIES, on="category", how="left")
            .group_by("aisle")
            .agg(pl.len(), col("amount").sum())
        ),
        setup=f"""{PRODUCTS_TABLE};
                  CREATE TABLE categories AS SELECT n::int AS category, n::int % 4 AS aisle
                    FROM generate_series(0, 19) s(n);
                  ANALYZE categories""",
    ),
    ask(
        "large-join",
        "SELECT tier, sum(amount) FROM t JOIN members USING (visitor) GROUP BY 1",
        lambda t: t.join(_MEMBERS, on="visitor").group_by("tier").agg(col("amount").sum()),
        setup="""CREATE TABLE members AS SELECT n::bigint AS visitor, n::int % 5 AS tier
                   FROM generate_series(1000000, 1499999) s(n);
                 ANALYZE members""",
    ),
    ask(
        "window-over-all",
        """SELECT max(total) FROM (
             SELECT sum(items) OVER (PARTITION BY country ORDER BY happened) AS total FROM t) w""",
        lambda t: t.sort("happened").select(col("items").cum_sum().over("country").max()),
    ),
    ask(
        "previous-visit",
        """SELECT count(*) FROM (
             SELECT happened, lag(happened) OVER (PARTITION BY visitor ORDER BY happened) AS before
             FROM t) w WHERE happened - before < INTERVAL '1 day'""",
        lambda t: (
            t.sort("visitor", "happened")
            .filter(
                col("visitor") == col("visitor").shift(),
                col("happened").diff() < timedelta(days=1),
            )
            .select(pl.len())
        ),
    ),
    ask(
        "rolling-week",
        """SELECT max(total) FROM (
             SELECT sum(items) OVER (PARTITION BY product ORDER BY happened
                                     RANGE INTERVAL '7 days' PRECEDING) AS total FROM t) w""",
        lambda t: t.sort("happened").select(
            col("items").rolling_sum_by("happened", "7d", closed="both").over("product").max()
        ),
    ),
    ask(
        "whole-sort",
        """SELECT sum(product), max(page) FROM (
             SELECT product, page FROM t ORDER BY page, happened, product OFFSET 200000) s""",
        lambda t: (
            t.sort("page", "happened", "product")
            .slice(200_000)
            .select(col("product").cast(pl.Int64).sum(), col("page").max())
        ),
    ),
]

REPORTS = Suite("reports", "Subtotals, statistics, joins and sorts", _CASES)
