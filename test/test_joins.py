"""Aggregates over a join to a small table, and top-N over groups, against heap tables."""

import random

import pytest

from harness import Fails, csv_text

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
]
TOP_GROUPS = [
    "big, count(*) FROM {t} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5 OFFSET 2",
    "k, tag FROM {t} GROUP BY 1, 2 ORDER BY sum(n) NULLS FIRST, 1, 2 LIMIT 7",
    "big FROM {t} GROUP BY 1 ORDER BY count(*) DESC FETCH FIRST 3 ROWS WITH TIES",
    "tag, max(big) FROM {t} GROUP BY 1 ORDER BY 1 DESC LIMIT 2",
]


def make_tables(db):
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


@pytest.mark.parametrize("query", TOP_GROUPS)
def test_top_groups(db, query):
    heaps, facts, _ = make_tables(db)
    expected = answer(db, query, **heaps)
    for workers in (0, 2):
        db.parallel(workers, chunk_size=5000, work_mem="64kB")
        assert pushes(db, "Pushed Top-N", query, t=facts)
        assert answer(db, query, t=facts) == expected


@pytest.mark.parametrize(
    "query",
    [
        "count(label) FROM {t} t LEFT JOIN {s} s USING (k)",
        "count(*) FROM {t} t JOIN {s} s ON t.k < s.k",
        "count(*) FROM {t} t WHERE EXISTS (SELECT FROM {s} s WHERE s.k = t.k)",
    ],
)
def test_other_joins_stay_with_postgres(db, query):
    heaps, facts, _ = make_tables(db)
    assert not pushes(db, "Pushed Join", query, t=facts, s=heaps["s"])
    assert answer(db, query, t=facts, s=heaps["s"]) == answer(db, query, **heaps)


def test_a_rescan_reads_the_other_table_again(db):
    heaps, facts, _ = make_tables(db)
    query = """g, (SELECT sum(big) FROM {t} t JOIN {s} s USING (k) WHERE weight > g)
               FROM generate_series(0, 3) g"""
    assert pushes(db, "Pushed Join", query, t=facts, s=heaps["s"])
    assert answer(db, query, t=facts, s=heaps["s"]) == answer(db, query, **heaps)


def test_a_table_past_work_mem_is_not_held(db):
    facts = db.table("k int", "1\n" * 50_000)
    other = db.heap("k int", "".join(f"{i}\n" for i in range(20_000)))
    db.run(f"ANALYZE {other}")
    query = "count(*) FROM {t} JOIN {s} USING (k)"
    assert pushes(db, "Pushed Join", query, t=facts, s=other)
    db.set(work_mem="64kB")
    assert not pushes(db, "Pushed Join", query, t=facts, s=other)


def test_a_bad_value_in_a_row_with_several_matches(db):
    facts = db.table("k int, n int", "1,1\n" * 3000 + "1,x\n")
    other = db.heap("k int", "1\n1\n")
    db.run(f"ANALYZE {other}")
    with Fails("line 3001", '"n"'):
        db.run(f"SELECT sum(n) FROM {facts} JOIN {other} USING (k)")
    db.run(f"ALTER FOREIGN TABLE {facts} OPTIONS (on_error 'set_null')")
    assert db.rows(f"SELECT sum(n), count(*) FROM {facts} JOIN {other} USING (k)") == [(6000, 6002)]
