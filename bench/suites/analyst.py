"""Ten queries as an analyst would write them, on a web shop's events."""

from datetime import datetime

import polars as pl
from polars import col

from generate import generated
from model import CSV_FDW, DUCKDB, NO_PUSHDOWN, POLARS, Case, Frame, Plan, Sql, Suite
from suites.headline import exact_product

_COUNTRIES = ["BR", "CA", "DE", "ES", "FR", "GB", "IN", "JP", "MX", "NG", "PL", "US"]

EVENTS = generated(
    "events.csv",
    1_500_000,
    {
        "happened": ("timestamp", "TIMESTAMP '2024-01-01' + to_seconds(rand(31622400))"),
        "visitor": ("bigint", "rand(1750000) + 1000000"),
        "country": ("text", f"pick({_COUNTRIES})"),
        "device": ("text", "pick(['phone', 'phone', 'desktop', 'tablet'])"),
        "product": ("int", "rand(5000) + 1"),
        "amount": ("numeric(12,2)", "(rand(50000) + 99) * 0.01"),
        "items": ("int", "rand(5) + 1"),
        "seconds": ("float8", "rand(600000) / 1e3"),
        "bought": ("boolean", "rand(10) = 0"),
        "page": ("text", "'/' || pick(['shop', 'search', 'help', 'blog']) || '/' || rand(90000)"),
        "campaign": ("text", "CASE WHEN rand(3) = 0 THEN 'spring-' || rand(40) END"),
    },
)

_REVENUE = exact_product(col("amount"), col("items"), 2).sum().alias("revenue")
PRODUCTS = pl.LazyFrame({"product": range(1, 5001)}, {"product": pl.Int32}).with_columns(
    category=col("product") % 20
)
PRODUCTS_TABLE = """CREATE TABLE products AS SELECT n::int AS product, n::int % 20 AS category
                      FROM generate_series(1, 5000) s(n);
                    ANALYZE products"""


def ask(name: str, sql: str, plan: Plan, setup: str = "") -> Case:
    task = Sql(sql, setup)
    return Case(name, EVENTS, {CSV_FDW: task, NO_PUSHDOWN: task, DUCKDB: task, POLARS: Frame(plan)})


_CASES = [
    ask(
        "monthly-revenue",
        """SELECT date_trunc('month', happened), sum(amount * items) FROM t
           WHERE bought GROUP BY 1 ORDER BY 1""",
        lambda t: (
            t.filter("bought")
            .group_by(col("happened").dt.truncate("1mo"))
            .agg(_REVENUE)
            .sort("happened")
        ),
    ),
    ask(
        "case-buckets",
        """SELECT CASE WHEN seconds < 10 THEN 'bounce' WHEN seconds < 120 THEN 'short'
                       ELSE 'long' END, count(*), avg(amount) FROM t GROUP BY 1""",
        lambda t: t.group_by(
            pl.when(col("seconds") < 10)
            .then(pl.lit("bounce"))
            .when(col("seconds") < 120)
            .then(pl.lit("short"))
            .otherwise(pl.lit("long"))
        ).agg(pl.len(), col("amount").mean()),
    ),
    ask(
        "count-distinct",
        "SELECT country, count(DISTINCT visitor) FROM t GROUP BY 1",
        lambda t: t.group_by("country").agg(col("visitor").n_unique()),
    ),
    ask(
        "million-groups",
        "SELECT visitor, sum(amount) FROM t GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
        lambda t: (
            t.group_by("visitor")
            .agg(col("amount").sum())
            .sort("amount", "visitor", descending=[True, False])
            .head(10)
        ),
    ),
    ask(
        "join-products",
        """SELECT category, sum(amount * items) FROM t JOIN products USING (product)
           WHERE country IN ('DE', 'FR') GROUP BY 1""",
        lambda t: (
            t.filter(col("country").is_in(["DE", "FR"]))
            .join(PRODUCTS, on="product")
            .group_by("category")
            .agg(_REVENUE)
        ),
        setup=PRODUCTS_TABLE,
    ),
    ask(
        "running-total",
        """SELECT happened::date, sum(sum(amount)) OVER (ORDER BY happened::date) FROM t
           GROUP BY happened::date""",
        lambda t: (
            t.group_by(col("happened").dt.date())
            .agg(col("amount").sum())
            .sort("happened")
            .with_columns(col("amount").cum_sum())
        ),
    ),
    ask(
        "rank-in-country",
        """SELECT country, visitor, amount FROM (
             SELECT *, rank() OVER (PARTITION BY country ORDER BY amount DESC) AS place
             FROM t WHERE bought) ranked WHERE place <= 3""",
        lambda t: (
            t.filter("bought")
            .filter(col("amount").rank("min", descending=True).over("country") <= 3)
            .select("country", "visitor", "amount")
        ),
    ),
    ask(
        "conversion",
        """SELECT coalesce(campaign, 'none'), device, count(*) FILTER (WHERE bought), count(*)
           FROM t GROUP BY 1, 2 HAVING count(*) > 100""",
        lambda t: (
            t.group_by(col("campaign").fill_null("none"), "device")
            .agg(col("bought").sum(), pl.len())
            .filter(col("len") > 100)
        ),
    ),
    ask(
        "busy-hours",
        """SELECT extract(hour FROM happened), count(*), avg(seconds) FROM t
           WHERE page LIKE '/shop/%' AND happened >= TIMESTAMP '2024-07-01' GROUP BY 1""",
        lambda t: (
            t.filter(col("page").str.starts_with("/shop/"), col("happened") >= datetime(2024, 7, 1))
            .group_by(col("happened").dt.hour())
            .agg(pl.len(), col("seconds").mean())
        ),
    ),
    ask(
        "median",
        """SELECT device, percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds), stddev(seconds)
           FROM t WHERE campaign IS NOT NULL GROUP BY 1""",
        lambda t: (
            t.filter(col("campaign").is_not_null())
            .group_by("device")
            .agg(col("seconds").median(), col("seconds").std().alias("deviation"))
        ),
    ),
]

ANALYST = Suite("analyst", "An analyst's queries", _CASES)
