"""The table in the executor and the planner: rescans, cursors, partitions, estimates."""

import pytest

from harness import Fails, numbered

COLUMNS = "id int, v text"


def test_whole_rows_and_system_columns(db):
    t = db.table(COLUMNS, "1,a\n")
    query = f"SELECT tableoid::regclass, to_json({t}) FROM {t} WHERE id = 1"
    assert db.texts(query) == [(t, '{"id":1,"v":"a"}')]
    assert db.rows(f"SELECT FROM {t}") == [()]


@pytest.mark.parametrize(
    "inner",
    [
        "SELECT count(*) FROM {} WHERE id <= n",
        "SELECT max(id) FROM {} WHERE id <= n",
        "SELECT id FROM {} WHERE id >= n LIMIT 1",
        "SELECT id FROM {} WHERE id <= n ORDER BY id DESC LIMIT 1",
        "SELECT id FROM {} WHERE v = 'row ' || n",
        "SELECT sum(n) FROM (SELECT n FROM {} WHERE id = 1) AS one",
        "SELECT sum(id * n) FROM {} WHERE id = 1",
    ],
)
def test_rescans(db, inner):
    t = db.table(COLUMNS, "id,v\n" + numbered(3000))
    query = f"SELECT ({inner.format(t)}) FROM unnest('{{2999,1,1500,2}}'::int[]) AS n"
    assert db.column(query) == [2999, 1, 1500, 2]


@pytest.mark.parametrize("method", ["nestloop", "hashjoin", "mergejoin"])
def test_self_join(db, method):
    t = db.table(COLUMNS, numbered(200))
    db.set(enable_nestloop=False, enable_hashjoin=False, enable_mergejoin=False)
    db.set(enable_material=False, **{f"enable_{method}": True})
    query = f"SELECT count(*) FROM {t} a JOIN {t} b USING (id) WHERE a.v LIKE b.v"
    assert db.value(query) == 200


def test_cursors(db):
    t = db.table(COLUMNS, numbered(5000))
    db.run(f"""BEGIN;
        DECLARE a SCROLL CURSOR FOR SELECT id FROM {t};
        DECLARE b CURSOR WITH HOLD FOR SELECT id FROM {t}""")
    assert db.column("FETCH 2 FROM a") == [1, 2]
    assert db.column("FETCH 1 FROM b") == [1]
    assert db.column("FETCH LAST FROM a") == [5000]
    assert db.column("FETCH BACKWARD 2 FROM a") == [4999, 4998]
    db.run("COMMIT")
    assert db.column("FETCH ALL FROM b") == list(range(2, 5001))


def test_a_cursor_outlives_the_savepoint_that_rescanned_it(db):
    t = db.table(COLUMNS, numbered(3000))
    db.set(chunk_size=256)
    db.run(f"""BEGIN; DECLARE c CURSOR FOR
        SELECT n, id FROM generate_series(1, 3) AS n,
          LATERAL (SELECT id FROM {t} WHERE id > -n OFFSET 0) AS rescanned""")
    db.run("SAVEPOINT s; MOVE 3010 IN c; ROLLBACK TO s")
    assert db.rows("FETCH 1 FROM c") == [(2, 11)]
    assert len(db.rows("FETCH ALL FROM c")) == 9000 - 3011
    db.run("COMMIT")


def test_as_partitions(db):
    db.run(f"CREATE TABLE parent ({COLUMNS}) PARTITION BY RANGE (id)")
    low = db.table("v text, id int", "a,1\nb,2\n")
    high = db.table(COLUMNS, "10,a\n")
    absent = db.table(COLUMNS, filename=db.dir / "absent.csv")
    for t, start in [(low, 0), (high, 10), (absent, 20)]:
        bounds = f"FOR VALUES FROM ({start}) TO ({start + 10})"
        db.run(f"ALTER TABLE parent ATTACH PARTITION {t} {bounds}")
    assert db.rows("SELECT * FROM parent WHERE id < 20 AND v = 'a'") == [
        (1, "a"),
        (10, "a"),
    ]
    for partitionwise in (False, True):
        db.set(enable_partitionwise_aggregate=partitionwise)
        query = "SELECT v, avg(id) FROM parent WHERE id < 20 GROUP BY v ORDER BY v"
        assert db.rows(query) == [("a", 5.5), ("b", 2)]
        query = "SELECT id, count(*) FROM parent WHERE id < 20 GROUP BY id ORDER BY id"
        assert db.rows(query) == [(1, 1), (2, 1), (10, 1)]


def test_as_the_source_of_changes(db):
    t = db.table(COLUMNS, "1,new\n2,new\n")
    db.run(f"CREATE TABLE kept AS SELECT id, 'old' AS v FROM {t}")
    db.run(f"UPDATE kept SET v = f.v FROM {t} f WHERE f.id = kept.id AND f.id = 2")
    assert db.rows("TABLE kept ORDER BY id") == [(1, "old"), (2, "new")]
    locked = f"SELECT id FROM kept JOIN {t} USING (id, v) FOR UPDATE OF kept"
    assert db.column(locked) == [2]


def test_a_cached_plan_sees_the_file_as_it_is(db):
    t = db.table(COLUMNS, "1,a\n")
    db.run(f"PREPARE cached AS SELECT sum(id) FROM {t}")
    assert db.value("EXECUTE cached") == 1
    db.write(f"{t}.csv", "v;id\na;5\nb;6\n")
    assert db.value("EXECUTE cached") == 11


def test_explain_needs_no_file(db):
    t = db.table(COLUMNS, filename=db.dir / "absent.csv")
    assert "Foreign Scan" in db.column(f"EXPLAIN TABLE {t}")[0]
    with Fails("absent.csv", code="58P01"):
        db.run(f"TABLE {t}")


@pytest.mark.parametrize("padding", ["", "x" * 300, "line\n" * 5], ids=["short", "long", "lines"])
def test_estimate_before_analyze(db, padding):
    content = "".join(f'{i},"{padding}"\n' for i in range(100_000, 120_000))
    t = db.table(COLUMNS, content)
    for columns in ("*", "id"):
        estimate = db.plan(f"SELECT {columns} FROM {t}")[0]["Plan Rows"]
        assert estimate == pytest.approx(20_000, rel=0.2)


def test_analyze(db):
    content = "".join(f"{i % 10},{'a' if i % 4 else ''}\n" for i in range(40_000))
    t = db.table(COLUMNS, content)
    db.run(f"ANALYZE {t}")
    assert db.value(f"SELECT reltuples FROM pg_class WHERE relname = '{t}'") == 40_000
    stats = f"FROM pg_stats WHERE tablename = '{t}' AND attname"
    assert db.value(f"SELECT n_distinct {stats} = 'id'") == 10
    assert db.value(f"SELECT null_frac {stats} = 'v'") == pytest.approx(0.25, abs=0.02)
    estimate = db.plan(f"SELECT * FROM {t} WHERE id = 3")[0]["Plan Rows"]
    assert estimate == pytest.approx(4000, rel=0.2)
    db.write(f"{t}.csv", content * 2)
    assert db.plan(f"TABLE {t}")[0]["Plan Rows"] == pytest.approx(80_000, rel=0.2)


def test_analyze_samples_the_whole_file(db):
    t = db.table(COLUMNS, numbered(50_000))
    db.set(default_statistics_target=4)
    db.run(f"ANALYZE {t}")
    estimate = db.plan(f"SELECT * FROM {t} WHERE id > 25000")[0]["Plan Rows"]
    assert estimate == pytest.approx(25_000, rel=0.25)
