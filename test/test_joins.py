"""Joins to smaller tables, grouping sets and top-N, against heap tables."""

import random

import pytest

from harness import Fails, csv_text, measures_memory
from test_limits import peak_growth

FACTS = "k int, big bigint, tag text, n numeric, u uuid"
SMALL = "k smallint, tag varchar(9), n numeric, u uuid, label text, weight numeric(6,2)"

JOINS = [
    "count(*), sum(t.n * weight) FROM {t} t JOIN {s} s USING (k)",
    "label, count(*), min(s.tag), max(big) FROM {t} t JOIN {s} s ON s.k = t.big GROUP BY 1",
    "s.k, t.tag, avg(t.n) FROM {s} s, {t} t WHERE s.tag = t.tag AND s.k = t.k GROUP BY 1, 2",
    "count(*) FROM {t} t JOIN {s} s USING (n)",
    "label, count(DISTINCT big) FROM {t} t JOIN {s} s USING (u) WHERE weight > 1 GROUP BY 1",
    "sum(big) FROM {t} t JOIN {s} s ON t.k % 5 + 1 = s.k * 2 AND (t.n > weight OR label = 'x')",
    "t.k = s.k, count(*) FROM {t} t JOIN {s} s ON t.k = s.k GROUP BY 1 HAVING count(*) > 0",
    "DISTINCT label, t.tag FROM {t} t JOIN {s} s USING (k)",
    "count(*), sum(big) FROM {t} t JOIN {s} s USING (k) WHERE label = 'none'",
    "label, sum(big) FROM {t} t JOIN {s} s USING (k) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 2",
    "label, count(*), count(s.k), sum(big) FROM {t} t LEFT JOIN {s} s USING (k) GROUP BY 1",
    "k, count(*) FROM {s} s RIGHT JOIN {t} t USING (k, tag) GROUP BY 1",
    "count(*) FROM {t} t LEFT JOIN {s} s ON s.k = t.k AND weight > 1 WHERE t.n = coalesce(s.n, 1)",
    "count(*), count(label) FROM {t} t LEFT JOIN {s} s USING (k) WHERE s.k IS NULL",
    "count(*) FROM {t} t LEFT JOIN {s} s ON s.k = t.k AND label = 'none'",
    "tag, count(*) FROM {t} t WHERE k IN (SELECT k FROM {s} WHERE weight > 1) GROUP BY 1",
    "sum(big) FROM {t} t WHERE NOT EXISTS (SELECT FROM {s} s WHERE s.k = t.k AND s.u = t.u)",
    """a.label, b.label, count(*), sum(a.weight * b.weight)
       FROM {t} t JOIN {s} a USING (k) JOIN {s} b ON b.u = t.u GROUP BY 1, 2""",
    """c.label, count(*), count(b.k) FROM {t} t JOIN {s} a USING (k)
       LEFT JOIN {s} b ON b.tag = a.tag AND b.k = t.k + 1 LEFT JOIN {s} c ON c.k = b.k - a.k
       WHERE EXISTS (SELECT FROM {s} d WHERE d.u = t.u) GROUP BY ROLLUP (1)""",
]
SETS = [
    "k, tag, count(*), sum(big) FROM {t} GROUP BY ROLLUP (k, tag)",
    "tag, u, grouping(u, tag), count(DISTINCT k), max(big) FROM {t} GROUP BY CUBE (tag, u)",
    "k + 1, k % 2 * 3, count(*) FROM {t} GROUP BY GROUPING SETS ((k), (k), (k % 2), (), ())",
    "k, tag, avg(big) FROM {t} GROUP BY tag, ROLLUP (k) HAVING k IS NULL OR grouping(k) = k",
    "k, count(*), sum(big) FROM {t} WHERE big < 0 GROUP BY ROLLUP (k)",
    "big, k FROM {t} GROUP BY CUBE (1, 2) ORDER BY count(*) DESC, grouping(k), 1, 2 LIMIT 40",
    "coalesce(tag, 'all'), count(tag) FROM {t} GROUP BY ROLLUP (tag)",
]
TOP_OF_EACH = [
    "DISTINCT ON (k) k, big FROM {t} ORDER BY k, big DESC",
    "DISTINCT ON (u, tag) tag, u, k, big FROM {t} ORDER BY tag DESC, u, k, big LIMIT 9",
]
# From PostgreSQL 15 on, a window knows what the query around it wants.
RANKS = [
    """k, big, place FROM (SELECT *, rank() OVER (PARTITION BY k ORDER BY big / 9) AS place
       FROM {t}) r WHERE place <= 3""",
    """k, place FROM (SELECT *, row_number() OVER (PARTITION BY big, u ORDER BY k DESC) AS place
       FROM {t}) r WHERE 2 = place""",
    """big, a, b FROM (SELECT big, rank() OVER w AS a, row_number() OVER w AS b
       FROM {t} WINDOW w AS (ORDER BY big)) r WHERE 20 > b AND a < 50""",
    """* FROM (SELECT tag, k, rank() OVER (PARTITION BY tag ORDER BY sum(big)) AS place
       FROM {t} GROUP BY 1, 2) r WHERE place < 3""",
]
TOP_GROUPS = [
    "big, count(*) FROM {t} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5 OFFSET 2",
    "k, tag FROM {t} GROUP BY 1, 2 ORDER BY sum(n) NULLS FIRST, 1, 2 LIMIT 7",
    "big FROM {t} GROUP BY 1 ORDER BY count(*) DESC FETCH FIRST 3 ROWS WITH TIES",
    "tag, max(big) FROM {t} GROUP BY 1 ORDER BY 1 DESC LIMIT 2",
]


def make_tables(db, strangers=0):
    """Strangers are further rows of the small table, which match nothing."""
    r = random.Random(7)

    def maybe(value):
        return None if r.random() < 0.1 else str(value)

    def shared():
        tag = r.choice(["a", "b", "", "a long tag"[:9]])
        number = r.choice(["1", "1.0", "2.50", "9" * 30, "NaN"][: r.choice([3, 3, 3, 5])])
        return maybe(tag), maybe(number), maybe(f"{r.randrange(9):032x}")

    facts = csv_text(
        [(maybe(r.randrange(30)), maybe(r.randrange(900)), *shared()) for _ in range(3000)]
    )
    small = csv_text(
        [
            (
                maybe(r.randrange(20)),
                *shared(),
                maybe(r.choice("xyz")),
                maybe(r.randrange(300) / 100),
            )
            for _ in range(40)
        ]
    )
    small += "".join(f"{100 + i},s{i},{i}.75,{100 + i:032x},w,2\n" for i in range(strangers))
    heaps = {"t": db.heap(FACTS, facts), "s": db.heap(SMALL, small)}
    db.run(f"ANALYZE {heaps['s']}")
    return heaps, db.table(FACTS, facts), db.table(SMALL, small)


def answer(db, query, **tables):
    return sorted(db.texts("SELECT " + query.format(**tables)), key=str)


def pushes(db, what, query, **tables):
    return any(what in node for node in db.plan("SELECT " + query.format(**tables)))


@pytest.mark.parametrize("query", JOINS)
def test_join(db, query):
    heaps, facts, small = make_tables(db)
    expected = answer(db, query, **heaps)
    for workers, other in [(0, heaps["s"]), (2, heaps["s"]), (2, small)]:
        db.parallel(workers, chunk_size=5000, work_mem="64kB")
        assert pushes(db, "Pushed Join", query, t=facts, s=other)
        assert answer(db, query, t=facts, s=other) == expected


@pytest.mark.parametrize(
    "query, pushed",
    [
        *((query, "Pushed Top-N") for query in TOP_GROUPS + TOP_OF_EACH + RANKS),
        *((query, "Pushed Grouping Sets") for query in SETS),
    ],
)
def test_tops_and_sets(db, query, pushed):
    heaps, facts, _ = make_tables(db)
    expected = answer(db, query, **heaps)
    for workers in (0, 2):
        db.parallel(workers, chunk_size=5000, work_mem="64kB")
        assert pushes(db, pushed, query, t=facts) or (db.version < 15 and query in RANKS)
        assert answer(db, query, t=facts) == expected


@pytest.mark.parametrize(
    "query",
    [
        "count(label) FROM {t} t FULL JOIN {s} s USING (k)",
        "count(label) FROM {t} t LEFT JOIN {s} s ON t.k = s.k AND big > 400",
        "count(*) FROM {t} t JOIN {s} s ON t.k < s.k",
        "count(*) FROM {t} t WHERE EXISTS (SELECT FROM {s} s WHERE s.k = t.k AND s.n <> t.n)",
    ],
)
def test_other_joins_stay_with_postgres(db, query):
    heaps, facts, _ = make_tables(db)
    assert not pushes(db, "Pushed Join", query, t=facts, s=heaps["s"])
    assert answer(db, query, t=facts, s=heaps["s"]) == answer(db, query, **heaps)


@pytest.mark.parametrize("strangers", [0, 2500])
def test_a_rescan_reads_the_other_table_again(db, strangers):
    heaps, facts, _ = make_tables(db, strangers)
    db.set(work_mem="64kB")
    query = """g, (SELECT sum(big) FROM {t} t JOIN {s} s USING (k) WHERE weight > g)
               FROM generate_series(0, 3) g"""
    assert pushes(db, "Pushed Join", query, t=facts, s=heaps["s"])
    assert answer(db, query, t=facts, s=heaps["s"]) == answer(db, query, **heaps)


@pytest.mark.parametrize("query", JOINS)
def test_join_to_a_table_that_spills(db, query):
    heaps, facts, small = make_tables(db, strangers=1500)
    expected = answer(db, query, **heaps)
    for workers, other in [(0, heaps["s"]), (2, small)]:
        db.parallel(workers, chunk_size=5000, work_mem="64kB")
        assert pushes(db, "Pushed Join", query, t=facts, s=other)
        assert answer(db, query, t=facts, s=other) == expected


@measures_memory
def test_a_table_past_work_mem_is_not_held(db):
    content = "".join(f"{i},{i % 9}\n" for i in range(400_000))
    facts, other = db.table("k int, n int", content), db.table("k int, m int", content)
    query = "sum(n * m) FROM {t} JOIN {s} USING (k)"
    db.set(work_mem="1MB")
    assert pushes(db, "Pushed Join", query, t=facts, s=other)
    assert peak_growth(db, "SELECT " + query.format(t=facts, s=other)) < 12
    assert answer(db, query, t=facts, s=other) == [
        (str(sum((i % 9) ** 2 for i in range(400_000))),)
    ]
    db.set(work_mem="64kB")
    assert not pushes(db, "Pushed Join", query, t=facts, s=other)


@measures_memory
def test_toasted_values_are_not_held(db):
    facts = db.table("k int", "".join(f"{i % 400}\n" for i in range(5000)))
    db.run("CREATE TABLE s AS SELECT k, repeat('x', 300000) AS v FROM generate_series(0, 399) k")
    db.run("ANALYZE s")
    query = "count(v) FROM {t} JOIN s USING (k)"
    assert pushes(db, "Pushed Join", query, t=facts)
    assert peak_growth(db, "SELECT " + query.format(t=facts)) < 50
    assert answer(db, query, t=facts) == [("5000",)]


def test_a_bad_value_in_a_row_with_several_matches(db):
    facts = db.table("k int, n int", "1,1\n" * 3000 + "1,x\n")
    other = db.heap("k int", "1\n1\n")
    db.run(f"ANALYZE {other}")
    with Fails("line 3001", '"n"'):
        db.run(f"SELECT sum(n) FROM {facts} JOIN {other} USING (k)")
    db.run(f"ALTER FOREIGN TABLE {facts} OPTIONS (on_error 'set_null')")
    assert db.rows(f"SELECT sum(n), count(*) FROM {facts} JOIN {other} USING (k)") == [(6000, 6002)]


@pytest.mark.parametrize(
    "query",
    [
        "* FROM (SELECT k, rank() OVER (ORDER BY k) AS a, count(*) OVER (ORDER BY k ROWS BETWEEN"
        " UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) FROM {t}) r WHERE a = 1",
        "* FROM (SELECT k, dense_rank() OVER (ORDER BY k) AS a FROM {t}) r WHERE a <= 2",
        "* FROM (SELECT k, rank() OVER (ORDER BY k) AS a, rank() OVER (ORDER BY big) FROM {t}) r"
        " WHERE a = 1",
        "* FROM (SELECT k, rank() OVER (ORDER BY k) AS a FROM {t}) r WHERE a > 2",
        "k, 5 AS five, count(*) FROM {t} GROUP BY ROLLUP (k, five)",
        "k, big FROM {t} WHERE k = 1 GROUP BY ROLLUP (k, big) ORDER BY k DESC, big LIMIT 2",
    ],
)
def test_what_needs_every_row_gets_them(db, query):
    heaps, facts, _ = make_tables(db)
    assert not pushes(db, "Pushed Top-N", query, t=facts)
    assert answer(db, query, t=facts) == answer(db, query, **heaps)


def test_workers_join_the_leader_s_view_of_a_file(db):
    facts = db.table("k int", "1\n2\n" * 20_000)
    small = db.table("k int", "1\n", writable=True)
    query = f"SELECT count(*) FROM {facts} JOIN {small} USING (k)"
    db.parallel(2, parallel_leader_participation=False)
    with db.rolled_back():
        db.run(f"INSERT INTO {small} VALUES (2), (2)")
        assert db.plan(query, analyze=True)[0]["Workers Launched"] > 0
        assert db.value(query) == 60_000


def test_an_aggregate_that_nothing_reads_still_gives_its_row(db):
    facts = db.table("k int", "1\n2\n" * 20_000)
    query = f"SELECT 1 FROM (SELECT count(*) FROM {facts}) unread"
    db.parallel(2)
    assert any(node["Node Type"] == "Gather" for node in db.plan(query))
    assert db.rows(query) == [(1,)]
