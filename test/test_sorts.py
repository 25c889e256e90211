"""Sorts and window functions in the scan answer as they do for a heap table."""

import random
import threading
import time
import uuid

import pytest

from harness import Fails, csv_text, each, measures_memory, numbered

COLUMNS = "id int, g int, n numeric, f float8, v text, c char(6), u uuid, span interval"


def content(count, seed=1):
    r = random.Random(seed)

    def maybe(value):
        return None if r.random() < 0.05 else value

    def text():
        stem = r.choice(["", "a", "A", "é", "shared stem ", "x" * 130])
        return stem + "".join(r.choices("abB é", k=r.randrange(4)))

    return csv_text(
        (
            i,
            maybe(r.randrange(7)),
            maybe(r.choice([r.randrange(-50, 50), f"{r.randrange(999)}.50", r.random() * 1e-9])),
            maybe(r.choice([r.randrange(400) / 4, "-0", "0", r.randrange(-9, 0) * 2.0**30])),
            maybe(text()),
            maybe(r.choice(["a", "a  ", "a\t", "B", ""])),
            maybe(uuid.UUID(int=r.randrange(3) << 100 | r.randrange(50))),
            maybe(r.choice(["1 day", "24 hours", "1 mon", "-3 min"])),
        )
        for i in r.sample(range(count), count)
    )


def twins(db, text, columns=COLUMNS):
    return db.heap(columns, text), db.table(columns, text)


def compare(db, tables, query, pushed=None):
    expected, actual = (db.texts(query.replace("{}", table)) for table in tables)
    assert actual == expected, query
    if pushed:
        assert any(pushed in node for node in db.plan(query.replace("{}", tables[1]))), query
    return actual


KEYS = ["g", "n DESC", "f NULLS FIRST", "v", "v DESC, g", "c, f DESC", "u DESC NULLS LAST, v"]
KEYS += ["span, g", "g IS NULL, n * 1e30", "v::varchar", "g::oid, v::name"]


@pytest.mark.parametrize(("work_mem", "workers"), [("64kB", 0), ("1MB", 2), ("1GB", 0)])
def test_sorts(db, work_mem, workers):
    tables = twins(db, content(12_000))
    db.parallel(workers, work_mem=work_mem, chunk_size=20_000)
    for keys in KEYS:
        compare(db, tables, f"SELECT * FROM {{}} ORDER BY {keys}, id", "Pushed Sort")
    scan = db.scan(f"SELECT * FROM {tables[1]} ORDER BY v", analyze=True)
    assert workers or ("Spills" in scan) == (work_mem == "64kB")


def test_collations(db):
    collations = db.column("""SELECT oid::regcollation::text FROM pg_collation
        WHERE collname IN ('C', 'C.utf8', 'en_US.utf8', 'und-x-icu')""")
    if '"und-x-icu"' in collations:
        db.run("""CREATE COLLATION caseless
                  (provider = icu, locale = 'und-u-ks-level2', deterministic = false)""")
        collations.append("caseless")
    tables = twins(db, content(5_000))
    db.set(work_mem="64kB")
    for collation in collations:
        for key in (f"v COLLATE {collation}", f"c COLLATE {collation}"):
            compare(db, tables, f"SELECT id FROM {{}} ORDER BY {key} DESC, id", "Pushed Sort")
            for window in (f"ORDER BY {key}", f"PARTITION BY {key} ORDER BY g"):
                query = f"SELECT id, rank() OVER ({window}) FROM {{}} ORDER BY id"
                compare(db, tables, query, "Pushed Window Functions")


PUSHED_WINDOWS = {
    "running total": "sum(n) OVER (PARTITION BY g ORDER BY f)",
    "peers of other types": "count(*) OVER (PARTITION BY span ORDER BY u, n)",
    "share of all": "f / sum(f) OVER (), row_number() OVER () > 0",
    "total beside a lag": "max(v) OVER (PARTITION BY g), lag(v) OVER (PARTITION BY g ORDER BY id)",
    "moving and total": """min(v) OVER (ORDER BY id ROWS BETWEEN 99 PRECEDING AND 99 FOLLOWING),
        count(u) OVER ()""",
    "far shifts": "lag(u, 3000) OVER (ORDER BY id), lead(v, 2999, c::text) OVER (ORDER BY id)",
    "the ends": """first_value(u) OVER w, last_value(v) OVER w, nth_value(n, 500) OVER w
        FROM {} WINDOW w AS (PARTITION BY g ORDER BY id
                             RANGE BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)""",
    "statistics": """stddev(n) OVER w, avg(g) OVER w, var_pop(f) OVER w, corr(f, g) OVER w
        FROM {} WINDOW w AS (ORDER BY id ROWS 5 PRECEDING)""",
    "three sorts": """lag(u) OVER (ORDER BY v, id), avg(n) OVER (PARTITION BY c), rank() OVER (),
        max(v) OVER (ORDER BY v), lead(span) OVER (ORDER BY id)""",
    "long frames": """sum(g) OVER w, avg(f::numeric(15,2)) OVER w, count(v) OVER w, max(c) OVER w
        FROM {} WINDOW w AS (ORDER BY id ROWS BETWEEN 1000 PRECEDING AND 700 FOLLOWING)""",
    "the rest": "sum(id) OVER (ORDER BY v RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)",
    "ranges": """count(*) OVER (ORDER BY span DESC RANGE '1 day' PRECEDING),
        sum(g) OVER (ORDER BY n NULLS FIRST RANGE BETWEEN 0.5 FOLLOWING AND 20 FOLLOWING),
        first_value(v) OVER (ORDER BY id DESC RANGE BETWEEN 900 PRECEDING AND 800 PRECEDING)""",
    "NaN leaves": """sum(CASE WHEN id % 50 = 0 THEN 'NaN' ELSE f::numeric END::numeric(15,2))
        OVER (ORDER BY id ROWS 9 PRECEDING)""",
    "guarded": "sum(9 / g) FILTER (WHERE g > 0) OVER (ORDER BY v)",
    "within a subquery": "(SELECT k + rank FROM (VALUES (1)) o (k)) FROM "
    "(SELECT id, rank() OVER (ORDER BY n) FROM {}) s",
}
OTHER_WINDOWS = {
    "groups": "count(*) OVER (ORDER BY f GROUPS 1 PRECEDING)",
    "exclusion": "sum(g) OVER (ORDER BY id ROWS 3 PRECEDING EXCLUDE CURRENT ROW)",
    "long frame of many scales": "sum(n) OVER (ORDER BY id ROWS 1000 PRECEDING)",
    "varying shift": "lag(v, g) OVER (ORDER BY id)",
    "failing value that is not reached": "lead(1 / id) OVER (ORDER BY id)",
    "other aggregate": "string_agg(c, '') OVER (ORDER BY id ROWS 2 PRECEDING)",
    "other operator": "rank() OVER (ORDER BY v USING ~<~)",
    "key of any size": "rank() OVER (ORDER BY repeat(v, g))",
    "long default": "length(lag(v, 1, repeat('x', 5000)) OVER (ORDER BY id))",
    "very many": ", ".join(f"sum(id + {i}) OVER ()" for i in range(40)),
    "whole row": "rank() OVER (ORDER BY g), t::text FROM {} t",
    "set": "generate_series(1, ntile(2) OVER (ORDER BY id))",
}


def select(rest):
    return f"SELECT id, {rest}{'' if '{}' in rest else ' FROM {}'} ORDER BY 1, 2"


@pytest.mark.parametrize("work_mem", ["64kB", "4MB"])
def test_windows(db, work_mem):
    tables = twins(db, content(6_000))
    db.set(work_mem=work_mem)
    for rest in PUSHED_WINDOWS.values():
        compare(db, tables, select(rest), "Pushed Window Functions")


def test_windows_that_stay_with_postgresql(db):
    tables = twins(db, content(1_500))
    for rest in OTHER_WINDOWS.values():
        compare(db, tables, select(rest))
        assert "Pushed Window Functions" not in db.scan(select(rest).replace("{}", tables[1]))


PLANS = {
    "bound on a number": """SELECT * FROM (SELECT id, count(*) OVER (PARTITION BY g) AS size,
        row_number() OVER (PARTITION BY g ORDER BY id) AS place FROM {}) s
        WHERE 3 >= place ORDER BY id""",
    "bound on a count": """SELECT id FROM (SELECT id, count(*) OVER (ORDER BY f) AS seen FROM {}) s
        WHERE seen < 90 ORDER BY id""",
    "first of each": """SELECT id FROM (SELECT id, rank() OVER (PARTITION BY v ORDER BY n) AS place
        FROM {}) s WHERE place = 1 ORDER BY id""",
    "unused function": "SELECT id FROM (SELECT id, rank() OVER (ORDER BY v) FROM {}) s ORDER BY id",
    "the window's order": """SELECT v, id, row_number() OVER (PARTITION BY v ORDER BY id) FROM {}
        ORDER BY v, id""",
    "DISTINCT over a window": "SELECT DISTINCT g, sum(n) OVER (PARTITION BY g) FROM {} ORDER BY g",
    "DISTINCT ON": "SELECT DISTINCT ON (v) v, id FROM {} ORDER BY v, f, id",
    "pinned partition": """SELECT id, rank() OVER (PARTITION BY g ORDER BY g, f) FROM {}
        WHERE g = 3 ORDER BY id""",
    "rescanned": """SELECT (SELECT max(r) FROM (SELECT sum(id * k) OVER (ORDER BY id % k) AS r
        FROM {} WHERE g < k) s) FROM generate_series(2, 5) k""",
    "rescanned halfway": """SELECT (SELECT id FROM (SELECT id FROM {} WHERE g < k
        ORDER BY n, id OFFSET 0) s WHERE id % 9 = k LIMIT 1) FROM generate_series(1, 6) k""",
    "groups in order": "SELECT g, array_agg(id ORDER BY id) FROM {} GROUP BY g ORDER BY g",
    "system column": "SELECT id, tableoid > 0, t FROM {} t ORDER BY f, id",
    "no rows": "SELECT id, count(*) OVER (ORDER BY g) FROM {} WHERE id < 0",
}


@pytest.mark.parametrize("workers", [0, 2])
def test_plans(db, workers):
    tables = twins(db, content(3_000))
    db.parallel(workers, work_mem="64kB", chunk_size=4096, enable_hashagg=False)
    for query in PLANS.values():
        compare(db, tables, query)
        db.run("EXPLAIN (VERBOSE, ANALYZE) " + query.replace("{}", tables[1]))


def test_a_cached_plan_runs_again(db):
    t = db.table("id int, v text", numbered(3))
    db.run(f"PREPARE q AS SELECT lag(v) OVER (ORDER BY id DESC), id FROM {t}")
    for _ in range(3):
        assert db.rows("EXECUTE q") == [(None, 3), ("row 3", 2), ("row 2", 1)]
        assert db.scan("EXECUTE q")["Pushed Window Functions"] == "lag(v)"


def test_partitions_are_merged(db):
    db.run("CREATE TABLE p (gone int, k int, x int) PARTITION BY LIST (k); ALTER TABLE p DROP gone")
    for k in range(3):
        part = db.table("x int, k int", csv_text((i * 7 % 900, k) for i in range(900)))
        db.run(f"ALTER TABLE p ATTACH PARTITION {part} FOR VALUES IN ({k})")
    db.run("CREATE TABLE h AS TABLE p")
    compare(db, ("h", "p"), "SELECT * FROM {} ORDER BY x, k DESC", "Pushed Sort")


def test_a_filter_on_files(db):
    folder = db.tree({f"k={k}/part.csv": f"{k * 7 % 100}\n" for k in range(100)})
    t = db.table("id int, k int OPTIONS (source 'partition')", filename=folder)
    expected = sorted(k * 7 % 100 for k in range(1, 100))
    assert db.column(f"SELECT id FROM {t} WHERE k >= 1 ORDER BY id") == expected
    assert db.column(f"SELECT count(*) OVER () FROM {t} WHERE k::text <> '0'") == [99] * 99


def test_no_total_is_computed_past_a_bound(db):
    t = db.table("id int, f float8", "1,1\n2,2\n3,1e308\n4,1e308\n")
    query = f"""SELECT * FROM (SELECT row_number() OVER w AS place, sum(f) OVER w FROM {t}
                               WINDOW w AS (ORDER BY id)) s WHERE place <= 1"""
    if db.version == 14:
        pytest.skip("PostgreSQL 14 computes every row")
    assert db.rows(query) == [(1, 1.0)]


@pytest.mark.parametrize("value", ["count(*)", "count(*) OVER ()"])
def test_a_subquery_runs_again_after_a_concurrent_update(db, value):
    t = db.table("id int, v text", numbered(3))
    db.run("CREATE TABLE u AS SELECT 2 AS k, 0 AS x")
    other, pid = db.peer(), db.value("SELECT pg_backend_pid()")
    other.run("BEGIN; UPDATE u SET k = 3")
    update = f"UPDATE u SET x = (SELECT {value} FROM {t} WHERE id <= k LIMIT 1)"
    waiting = threading.Thread(target=db.run, args=[update])
    waiting.start()
    while waiting.is_alive() and not other.value("SELECT pg_blocking_pids(%s)", pid):
        time.sleep(0.01)
    other.run("COMMIT")
    waiting.join()
    assert db.rows("TABLE u") == [(3, 3)]


def test_a_dropped_column_in_a_whole_row(db):
    t = db.table("id int, gone date, v text", "2,b\n1,a\n")
    db.run(f"ALTER FOREIGN TABLE {t} DROP gone")
    assert db.column(f"SELECT t::text FROM {t} t ORDER BY id") == ["(1,a)", "(2,b)"]


def test_rows_longer_than_work_mem(db):
    text = csv_text((i * 37 % 100, "ab"[i % 2] * (70_000 * (i % 3)) + "z") for i in range(100))
    tables = twins(db, text, "id int, v text")
    db.set(work_mem="64kB")
    query = "SELECT id, md5(v), md5(lead(v, 9) OVER (ORDER BY v, id)), "
    query += "md5(max(v) OVER (PARTITION BY id / 50)) FROM {} ORDER BY v, id"
    compare(db, tables, query, "Pushed Window Functions")


@each("query", {"sort": "SELECT id FROM {} ORDER BY v", "window": "SELECT sum(id) OVER () FROM {}"})
def test_a_bad_value_is_raised_or_skipped(db, query):
    text = numbered(2000) + "x,bad\n" + numbered(10)
    with Fails("line 2001"):
        db.run(query.format(db.table("id int, v text", text)))
    assert len(db.rows(query.format(db.table("id int, v text", text, on_error="ignore")))) == 2010


def test_a_limit_stops_a_window_that_needs_no_sort(db):
    t = db.table("id int, v text", numbered(5) + "x,bad\n")
    assert db.rows(f"SELECT id, row_number() OVER () FROM {t} LIMIT 2") == [(1, 1), (2, 2)]


@pytest.mark.parametrize("frame", ["ROWS -1 PRECEDING", "ROWS NULL::int PRECEDING"])
def test_a_bad_frame_is_refused_even_if_unused(db, frame):
    with Fails("frame starting offset"):
        db.run(f"SELECT lag(v) OVER (ORDER BY id {frame}) FROM {db.table('id int, v text', '1,a')}")


def test_a_scrolling_cursor_goes_back(db):
    t = db.table("id int, v text", numbered(5))
    with db.rolled_back():
        db.run(f"DECLARE c SCROLL CURSOR FOR SELECT id FROM {t} ORDER BY id DESC; MOVE 4 IN c")
        assert db.column("FETCH BACKWARD 2 IN c") == [3, 4]


def test_a_function_needs_its_privilege(db):
    t = db.table("id int, v text", numbered(3))
    role = db.role(f"SELECT ON {t}")
    with db.rolled_back():
        db.run(f"REVOKE EXECUTE ON FUNCTION row_number() FROM PUBLIC; SET ROLE {role}")
        with Fails("permission denied for function row_number"):
            db.run(f"SELECT row_number() OVER (ORDER BY id) FROM {t}")


@measures_memory
def test_memory_stays_near_work_mem(db):
    t = db.table(
        "id int, v text", csv_text((i * 7919 % 400_000, f"{i:0200}") for i in range(400_000))
    )
    db.parallel(0, work_mem="1MB")
    db.run(f"SELECT count(v) FROM {t}")
    before = db.megabytes("VmHWM")
    query = f"""SELECT sum(length(v) + size), max(place) FROM (
        SELECT v, count(*) OVER () AS size, rank() OVER (ORDER BY id) AS place FROM {t}) s"""
    assert db.rows(query) == [(400_000 * 400_200, 400_000)]
    assert db.megabytes("VmHWM") - before < 12


@measures_memory
def test_few_long_rows_are_merged_at_once(db):
    t = db.table("id int, v text", csv_text((i, "a" if i else "z" * 500_000) for i in range(300)))
    db.set(work_mem="2MB")
    db.run(f"SELECT count(v) FROM {t}")
    before = db.megabytes("VmHWM")
    query = f"""SELECT sum(length(greatest)), max(place) FROM (
        SELECT max(v) OVER (ORDER BY id) AS greatest, rank() OVER (ORDER BY -id) AS place
        FROM {t}) s"""
    assert db.rows(query) == [(300 * 500_000, 300)]
    assert db.megabytes("VmHWM") - before < 30
