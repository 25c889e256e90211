"""Variances, regressions and percentiles, against heap tables."""

import random

import pytest

from harness import csv_text, measures_memory
from test_limits import peak_growth

COLUMNS = "g int, i int, big bigint, price numeric(9,2), n numeric, f float8, r real, day date"
SPREADS = ["variance", "var_pop", "stddev", "stddev_pop"]
PERCENTILES = [
    *(f"percentile_cont({p}) WITHIN GROUP (ORDER BY f)" for p in (0, 0.5, 0.999, 1)),
    *(f"percentile_disc(0.5) WITHIN GROUP (ORDER BY {c})" for c in ("big", "price", "r", "day")),
    "percentile_cont(ARRAY[0.9, 0, 0.25]) WITHIN GROUP (ORDER BY price) FILTER (WHERE i > 0)",
    "percentile_disc(ARRAY[1, 0, 0.3]) WITHIN GROUP (ORDER BY i), count(DISTINCT i)",
]
EXACT = [", ".join(f"{name}({c})" for name in SPREADS) for c in ("i", "big", "price", "n")]
EXACT += ["stddev(DISTINCT i), sum(i)", ", ".join(PERCENTILES)]
REGRESSIONS = "corr(f, i), covar_pop(f, price), regr_slope(i, r), regr_avgx(f, i), regr_r2(i, i)"


def make_tables(db, count):
    """Group 0 has half of the rows, and most others have a few."""
    r = random.Random(count)

    def row():
        group = r.choice([0, int(r.paretovariate(0.3)) % 3000])
        special = ["NaN"] * (group % 7 == 3)
        values = [
            r.choice([r.randrange(-5, 5), r.randrange(-(2**31), 2**31)]) * (group != 2),
            r.choice([r.randrange(9), -(2**63), 2**63 - 1]),
            r.choice([f"{r.randrange(-9999, 9999999)}e-2", *special]),
            r.choice([f"{r.randrange(10 ** r.randint(1, 25))}e-{r.randrange(40)}", *special]),
            r.choice(
                [r.gauss(0, 1), r.random() * 1e6, 3.0, *special, *["-Infinity"] * (group == 5)]
            ),
            r.randrange(1, 999) / 8,
            f"{r.randint(1900, 2100)}-03-04",
        ]
        return [group, *(None if r.random() < 0.1 else value for value in values)]

    content = csv_text(row() for _ in range(count))
    return db.heap(COLUMNS, content), db.table(COLUMNS, content)


@pytest.mark.parametrize("count", [0, 1, 2, 50_000])
def test_exact_aggregates(db, count):
    heap, t = make_tables(db, count)
    for aggregates in EXACT:
        for query in (
            f"SELECT {aggregates} FROM {{}}",
            f"SELECT g, {aggregates} FROM {{}} GROUP BY g",
        ):
            db.parallel(0, work_mem=None)
            expected = sorted(db.texts(query.format(heap)), key=str)
            for workers, work_mem in [(0, None), (0, "64kB"), (2, "64kB")]:
                db.parallel(workers, work_mem=work_mem, chunk_size=65536)
                assert "Pushed Aggregates" in db.scan(query.format(t))
                assert sorted(db.texts(query.format(t)), key=str) == expected, query


def test_regressions(db):
    _, t = make_tables(db, 5000)
    # A heap may hold the rows in another order, which rounds differently.
    heap = f"(TABLE {t} OFFSET 0) AS unpushed"
    query = f"SELECT g % 10, {REGRESSIONS} FROM {{}} GROUP BY 1"
    db.parallel(0)
    db.set(enable_sort=False)
    assert "Pushed Aggregates" in db.scan(query.format(t))
    assert set(db.texts(query.format(t))) == set(db.texts(query.format(heap)))
    expected = sorted(db.rows(query.format(heap)))
    db.parallel(2, chunk_size=4096)
    for row, other in zip(sorted(db.rows(query.format(t))), expected, strict=True):
        assert row == pytest.approx(other, rel=1e-6, nan_ok=True)


@pytest.mark.parametrize(
    "aggregate",
    [
        "percentile_cont(0.3) WITHIN GROUP (ORDER BY f DESC)",
        "percentile_cont(g / 1e4) WITHIN GROUP (ORDER BY f)",
        "percentile_cont(ARRAY[0.5, NULL]) WITHIN GROUP (ORDER BY f)",
        "percentile_disc(0.5) WITHIN GROUP (ORDER BY n)",
        "percentile_cont(0.5) WITHIN GROUP (ORDER BY day - '2000-01-01'::timestamp)",
    ],
)
def test_other_percentiles_stay_with_postgres(db, aggregate):
    heap, t = make_tables(db, 300)
    query = f"SELECT g, {aggregate} FROM {{}} GROUP BY g ORDER BY g"
    assert "Pushed Aggregates" not in db.scan(query.format(t))
    assert db.texts(query.format(t)) == db.texts(query.format(heap))


@measures_memory
def test_a_median_does_not_hold_its_values(db):
    t = db.table("n int", "".join(f"{i}\n" for i in range(1000)) * 4000)
    median = f"SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY n) FROM {t}"
    assert peak_growth(db, median) < 16
    assert db.value(median) == 499.5


@pytest.mark.parametrize("kind", ["text", "char(70)"])
def test_keys_that_differ_in_one_byte(db, kind):
    """Longer texts come later, so that each size joins a table of shorter ones."""
    texts = ["a" * size for size in range(70)]
    texts += ["a" * at + "b" + "a" * (size - at - 1) for size in range(70) for at in range(size)]
    content = csv_text([text, None] for text in sorted(texts * 2, key=len) + texts)
    t = db.table(f"v {kind}, w text", content)
    db.set(chunk_size=512)
    for keys in ("v", "w, v", "v, v || 'x', w"):
        assert db.column(f"SELECT count(*) FROM {t} GROUP BY {keys}") == [3] * len(texts)
    for text in texts[:70]:
        assert db.value(f"SELECT count(*) FROM {t} WHERE v = %s", text) == 3


@pytest.mark.parametrize("far", ["1e2000", "1e40", "4", "1e-400", "3.0000001", "1e-1500"])
def test_a_deviation_is_rounded_once(db, far):
    content = "".join(f"{g},{far}\n{g},{g}\n" for g in range(8)) * 50
    table, heap = db.table("g int, n numeric", content), db.heap("g int, n numeric", content)
    query = "SELECT g, stddev_pop(n)::text, stddev(n)::text FROM {} GROUP BY g ORDER BY g"
    assert "Pushed Aggregates" in db.scan(query.format(table))
    assert db.rows(query.format(table)) == db.rows(query.format(heap))
