"""Unusual plans and values answer as they do for a heap table."""

import random
import threading
import time

import psycopg2
import pytest
from psycopg2.errors import CardinalityViolation

from harness import csv_text, each, measures_memory

COLUMNS = "id int, g int, n numeric, f float8, v text, c char(4), day date, ok boolean"
CONTENT = csv_text(
    (
        i * 7 % 3001,
        i % 11 if i % 13 else None,
        f"{i % 50}.25",
        f"{i % 7}.5",
        f"w{i % 17}" if i % 19 else None,
        "ab"[: i % 3] + "x",
        f"2024-0{i % 9 + 1}-10",
        "tf"[i % 2] if i % 5 else None,
    )
    for i in range(3001)
)
OUTER = "(VALUES (5, 'w3', 1.5), (2000, 'w11', 40), (900, NULL, 7)) AS o (k, w, m)"

# Each is the rest of a SELECT. {o} stands for a few outer rows.
PLANS = {
    "sort key of an outer value": """(SELECT id FROM t WHERE g >= 0
        ORDER BY id > k DESC, id LIMIT 1) FROM {o}""",
    "sort key of an outer text": "(SELECT id FROM t ORDER BY v = w, id LIMIT 1) FROM {o}",
    "outer OFFSET": "(SELECT id FROM t ORDER BY id LIMIT 1 OFFSET k) FROM {o}",
    "outer LIMIT": "(SELECT sum(id) FROM (SELECT id FROM t ORDER BY id LIMIT k) s) FROM {o}",
    "sort key for the leader only": "id FROM t WHERE g >= 0 ORDER BY leader_only(id) LIMIT 3",
    "LIMIT for the leader only": "id FROM t ORDER BY id LIMIT 1 OFFSET leader_only(-2000)",
    "sort key of a subquery": "id FROM t ORDER BY abs(id - (SELECT 70)), id LIMIT 3",
    "OFFSET of a subquery": "id FROM t ORDER BY id LIMIT (SELECT 2) OFFSET (SELECT 700)",
    "lateral union": """count(*) FROM {o},
        LATERAL (SELECT id + k AS y FROM t UNION ALL SELECT g - k FROM t) s WHERE y > 2500""",
    "lateral union of texts": """count(*) FROM {o},
        LATERAL (SELECT w AS y, v FROM t UNION ALL SELECT v, w FROM t) s WHERE y = v""",
    "lateral target": "sum(y) FROM {o} LEFT JOIN LATERAL (SELECT id + k AS y FROM t) s ON y < 9",
    "lateral groups": "* FROM {o}, LATERAL (SELECT id / k, count(*) FROM t GROUP BY 1) s",
    "lateral HAVING": """* FROM {o},
        LATERAL (SELECT g FROM t GROUP BY g HAVING min(id) < k AND max(v) > w) s""",
    "outer values in aggregates": "(SELECT sum(n * m) FILTER (WHERE v = w) FROM t) FROM {o}",
    "outer array": "(SELECT count(*) FROM t WHERE v = ANY (ARRAY[w, 'w1'])) FROM {o}",
    "outer pattern": "(SELECT count(*) FROM t WHERE v LIKE w || '%') FROM {o}",
    "outer gate": "(SELECT count(*) FROM t WHERE k > 5) FROM {o}",
    "outer record": """(SELECT count(*) FROM t WHERE id < (r).f1)
        FROM (SELECT ROW(k, w) AS r FROM {o} OFFSET 0) s""",
    "outer aggregate": "g, (SELECT sum(t.id) + k FROM {o} WHERE k = 5) FROM t GROUP BY g",
    "rescanned groups": """k, s.* FROM {o}
        LEFT JOIN (SELECT g, count(DISTINCT id) AS z FROM t GROUP BY g) s ON z > k""",
    "tableoid": "count(*) FROM t WHERE tableoid = 't'::regclass",
    "tableoid, negated": "id FROM t WHERE tableoid <> 't'::regclass",
    "grouped tableoid": "tableoid::regclass, count(*) FROM t GROUP BY 1",
    "whole row": "count(t), count(DISTINCT t) FROM t WHERE t IS NOT NULL",
    "whole row on top": "t FROM t ORDER BY id LIMIT 2",
    "HAVING runs cheapest first": """g FROM t GROUP BY g
        HAVING sum(id) / count(g) > 1 AND count(g) > 0""",
    "HAVING subquery": """g FROM t GROUP BY g
        HAVING count(*) > (SELECT 240) AND EXISTS (SELECT FROM {o} WHERE k = g OR k = min(id))""",
    "HAVING alone": "1 FROM t HAVING count(*) > 0",
    "NULLIF of a function's text": "count(nullif(reverse(v), '1w')) FROM t",
    "failing constant, never reached": "id FROM t WHERE v ~ 'z' AND id > 1 / (SELECT 0)",
    "constant keys": "1, 'a', g, g, count(*) FROM t GROUP BY 1, 2, 3, 4",
    "only constant keys": "1, count(*) FROM t WHERE id < 0 GROUP BY 1",
    "pinned key": "g, v, count(*) FROM t WHERE g = 3 GROUP BY g, v ORDER BY g, v",
    "pinned DISTINCT": "DISTINCT g, v FROM t WHERE g = 3",
    "keys equal to each other": "g, id, count(*) FROM t WHERE g = id GROUP BY g, id",
    "parameter key": "(SELECT 3), count(*) FROM t GROUP BY 1",
    "nested keys": "g + 1, (g + 1) * 2, g, sum(g + 1) FROM t GROUP BY g + 1, g",
    "array key": "ARRAY[g, id % 2], count(DISTINCT ARRAY[v]) FROM t GROUP BY 1",
    "other keys": "day - '2024-01-01'::timestamp, to_jsonb(g), v::name FROM t GROUP BY 1, 2, 3",
    "row key": "ROW(g, ok), count(*) FROM t GROUP BY 1",
    "DISTINCT twice over": "DISTINCT g, g, 1, c FROM t ORDER BY 1 DESC, 4 LIMIT 7",
    "DISTINCT over groups": "DISTINCT count(*) FROM t GROUP BY g",
    "window over groups": "rank() OVER (ORDER BY sum(n)), sum(count(*)) OVER () FROM t GROUP BY g",
    "sets over groups": "g, generate_series(1, count(*) / 100) FROM t GROUP BY g",
    "set as key": "generate_series(1, g), count(*) FROM t GROUP BY 1",
    "GROUPING": "g, grouping(g), count(*) FROM t GROUP BY g",
    "empty grouping set": "count(*) FROM t GROUP BY ()",
    "presorted": "count(DISTINCT v), sum(DISTINCT n), avg(DISTINCT id) FROM t GROUP BY g",
    "union of groups": "g, count(*) FROM t GROUP BY g UNION ALL SELECT id, 1 FROM t WHERE id < 3",
    "union of tops": "* FROM ((SELECT id FROM t ORDER BY id LIMIT 2) UNION SELECT g FROM t) s",
    "joined groups": """* FROM (SELECT g, max(v) FROM t GROUP BY g) a
        FULL JOIN (SELECT g, min(c) FROM t GROUP BY g) b USING (g)""",
    "recursion": """* FROM (WITH RECURSIVE r (k) AS (SELECT 0 UNION ALL
        SELECT (SELECT min(id) FROM t WHERE id > k + 700) FROM r WHERE k >= 0) TABLE r) s""",
    "ties and OFFSET": "g FROM t ORDER BY g NULLS FIRST OFFSET 230 FETCH FIRST 5 ROWS WITH TIES",
    "pinned sort key": "id FROM t WHERE g = 3 ORDER BY g, id DESC LIMIT 4",
    "odd arrays": """count(*) FILTER (WHERE g = ANY ('{{1,2},{3,NULL}}')),
        count(g <> ALL ('[3:4]={1,2}'::int8[])), count(g = ANY (NULL::int[])),
        count(*) FILTER (WHERE c = ANY ('{"ax  ",x}') OR n IN (1.250, 'NaN', 1e30)) FROM t""",
    "shared under guards": """sum(CASE WHEN g > 0 THEN 9 / g END), sum(9 / g) FILTER (WHERE g > 4),
        count(g = 0 OR 9 / g > 1), sum(CASE g WHEN 0 THEN 0 ELSE coalesce(9 / g, id) END) FROM t""",
    "deep nesting": f"sum({'(' * 900}id{' + 1)' * 900}) FROM t",
    "other nodes": """count(nullif(g, 3)), sum(greatest(g, n)), count(g IS DISTINCT FROM 2 OR NULL),
        count(((g, id) < (3, 9)) OR NULL), max((ARRAY[v, c])[g]), max(concat(v, g, ok)),
        max(CASE v WHEN c THEN 1 WHEN 'w' || g THEN 2 END), max(v::varchar(2)) FROM t""",
    "locked": "id FROM t WHERE g = 3 ORDER BY id LIMIT 2 FOR UPDATE",
}

INTEGERS = [0, 1, -1, 7, -7, 181, 32767, -32768]
FLOATS = [
    "0",
    "-0",
    "1.5",
    "-2.5",
    "0.1",
    "3e38",
    "1e-38",
    "16777217",
    "NaN",
    "Infinity",
    "-Infinity",
]
DECIMALS = [
    *[
        "0",
        "0.000",
        "1.5",
        "-1.50",
        "-0.5",
        "2.449",
        "NaN",
        "Infinity",
        "1e18",
        "1e-18",
        "1e-40",
        "1e-70",
        "1e40",
    ],
    *(f"{sign}{2**63 - gap}" for sign in "+-" for gap in (0, 1)),
    "922337203685477580.7",
    "9007199254740993",
]
TEXTS = ["", " ", "a", "a ", " a\t", "\ta b ", "aXa", "a%_\\", "a,b,,c", "É,é", "abcdefghé", "I"]
ARITHMETIC = ["x + y", "x - y", "x * y", "x / y", "-x", "abs(x)", "x < y", "x = y", "x::float8"]
EXACT = [*ARITHMETIC, "x % y", "x::int2", "x::int4", "x::int8", "x::numeric", "round(x, 1)"]
ROUNDED = ["round(x)", "trunc(x)", "floor(x)", "ceil(x)", "x::int2", "x::int4", "x::int8"]
ANALYTIC = ["sqrt(x)", "ln(x)", "log(x)", "exp(x)", "x ^ y"]
SCALED = ["round(x, 30)", "round(x, -1)", "trunc(x, 1)", "x::numeric(3,1)", "x::numeric(30,20)"]
SCALED += ["round(x / y, 2)", "floor(x / y)", "x::numeric(2)"]
REGEXES = ["a", "^a.*a$", "ab?", "ab*c", "a{{0}}X", "aX|é", "(?i)ax", "***=a%", "a(", "b+,", "[x]a"]
REGEXES += ["aY(?#c)*X"]
PATTERNS = ["", "%", "%%", "a%%a", "%a%a%", "a%a", "%é", "a\\%%", "%\\\\", "_%", "% ", "%,%,%,%"]
STRINGS = [
    *(f"x LIKE '{pattern}'" for pattern in PATTERNS),
    *(f"left(x, {n})" for n in (-1, 0, 8, 9)),
    *(f"substr(x, {a}, {b})" for a in (-1, 1, 3, 2**31 - 1) for b in (-1, 0, 2, 2**31 - 1)),
    *(f"split_part(x, '{by}', {n})" for by in (",", "", "é") for n in (-1, 0, 1, 3, 9)),
    *(f"x {operator} '{regex}'" for operator in ("~", "!~") for regex in REGEXES),
    *(f"right(x, {n})" for n in (-1, 0, 1, 99)),
    *("strpos(x, y)", "position('é' IN x)", "reverse(x)", "replace(x, y, 'q')", "x ILIKE '%i%'"),
    *("x ILIKE '%A%'", "x NOT ILIKE 'a%b'", "x || y", "greatest(x, y)", "least(x, y, NULL)"),
    *("x = y", "x < y", "x ^@ y", "length(x)", "lower(x)", "upper(x)", "btrim(x)", "x::text"),
]
# A type, its values, and expressions over every pair of them.
OPERATIONS = {
    "int2": ("int2", INTEGERS, EXACT),
    "int4": ("int4", [*INTEGERS, 2**31 - 1, -(2**31)], EXACT),
    "int8": ("int8", [*INTEGERS, 2**53 + 1, 2**63 - 1, -(2**63)], EXACT),
    "float4": ("float4", FLOATS, [*ARITHMETIC, *ROUNDED, "x * y::float8"]),
    "float8": ("float8", [*FLOATS, 1e308, 5e-324, 32767.5], [*ARITHMETIC, *ROUNDED, *ANALYTIC]),
    "numeric": ("numeric", DECIMALS, [*EXACT, *ROUNDED[:4], *SCALED]),
    "text": ("text", TEXTS, STRINGS),
    "char": ("char(10)", TEXTS, STRINGS),
    "varchar": ("varchar(10)", TEXTS, STRINGS),
}

ZONES = """Europe/Dublin Europe/Amsterdam America/Sao_Paulo America/Havana Pacific/Apia Asia/Manila
    Australia/Lord_Howe Africa/Casablanca Africa/Monrovia EST5EDT WET XXX-13:30YYY,M3.2.0,M11.1.0"""
UNITS = "second minute hour day week month quarter year doy dow isodow epoch"
TEMPLATES = ["YYYY-MM", "DD.MM.YYYY HH24:MI:SS", "YYYYMMDD", "DDD", "SSSS", "MMM", "Mon YY", ""]


def outcome(db, query):
    try:
        return sorted(db.texts(query), key=str)
    except (psycopg2.DataError, psycopg2.NotSupportedError, CardinalityViolation) as error:
        return error.pgcode


@pytest.mark.parametrize("workers", [0, 2])
@each("query", PLANS)
def test_plans(db, query, workers):
    query = "SELECT " + query.replace("{o}", OUTER)
    db.run("""
        CREATE FUNCTION leader_only(x int) RETURNS int STABLE PARALLEL RESTRICTED LANGUAGE plpgsql
        AS $$ BEGIN RETURN (SELECT sign FROM pg_temp.signs) * x; END $$;
        CREATE TEMPORARY TABLE signs AS SELECT -1 AS sign""")
    db.heap(COLUMNS, CONTENT, name="t")
    expected = outcome(db, query)
    db.run("DROP TABLE t")
    db.table(COLUMNS, CONTENT, name="t")
    db.parallel(workers, chunk_size=1024, parallel_leader_participation=False, work_mem="64kB")
    assert outcome(db, query) == expected
    for style in ("text", "xml"):
        db.run(f"EXPLAIN (VERBOSE, FORMAT {style}) {query}")


# A Gather evaluates its subqueries first, and its workers read past a LIMIT.
SERIAL_PLANS = {
    "failing subquery, never reached": "id FROM t WHERE v ~ 'z' AND id = (SELECT k FROM {o})",
    "failing constant, past the LIMIT": "1 FROM t WHERE id < 50 OR id > 1 / (SELECT 0) LIMIT 1",
}


@each("query", SERIAL_PLANS)
def test_serial_plans(db, query):
    test_plans(db, query, 0)


@each("kind, values, expressions", OPERATIONS)
def test_operations(db, kind, values, expressions):
    compare_operations(db, kind, values, expressions)


def test_quotients_have_postgresql_s_digits(db):
    r = random.Random(1)

    def number():
        digits = r.choice([1, 9999, 10_000, r.randrange(1, 10 ** r.randint(1, 18))])
        return f"{r.choice('+-')}{digits}e-{r.choice([0, 2, r.randrange(24)])}"

    content = csv_text((i, number(), number()) for i in range(20_000))
    columns = "id int, x numeric, y numeric"
    heap, t = db.heap(columns, content), db.table(columns, content)
    for query in (
        "SELECT DISTINCT id, x / y, round(x / y, 3), ceil(x / y) FROM {}",
        "SELECT sum(x / y), avg(x / 7) FROM {} GROUP BY id % 100",
    ):
        assert outcome(db, query.format(t)) == outcome(db, query.format(heap))


def test_letters_that_become_ascii_in_lower_case(db):
    collations = db.column("""SELECT oid::regcollation::text FROM pg_collation
        WHERE collname IN ('C', 'C.utf8', 'und-x-icu', 'lt-x-icu')""")
    content = "\u212a\nİ\nÌ\nÍ\nĨ\néK\nÉi\né\n"
    heap, t = db.heap("v text", content), db.table("v text", content)
    for collation in collations:
        query = f"SELECT v FROM {{}} WHERE v COLLATE {collation} ILIKE '%k%' OR "
        query += f"v COLLATE {collation} ILIKE '%i%' GROUP BY v"
        assert outcome(db, query.format(t)) == outcome(db, query.format(heap))


@pytest.mark.parametrize("values", [7, 100_000])
def test_results_that_are_remembered_stay_right(db, values):
    content = csv_text((i % values if i % 11 else None, "ab"[i % 2]) for i in range(100_000))
    heap, t = db.heap("n int, v text", content), db.table("n int, v text", content)
    query = """SELECT (SELECT sum(hashtext(concat(n, v, k)))
                         + count(substring(to_hex(n) FROM 'a.')) FROM {})
               FROM generate_series(1, 2) k"""
    assert outcome(db, query.format(t)) == outcome(db, query.format(heap))


@pytest.mark.parametrize("encoding", ["LATIN1", "EUC_JP"])
def test_text_operations_in_other_encodings(new_database, encoding):
    compare_operations(new_database(encoding), *OPERATIONS["text"])


def compare_operations(db, kind, values, expressions):
    pairs = [(x, y) for x in [*values, None] for y in [*values, None]]
    content = csv_text((i, x, y) for i, (x, y) in enumerate(pairs))
    columns = f"id int, x {kind}, y {kind}"
    heap, t = db.heap(columns, content), db.table(columns, content)

    def compare(expression, condition):
        query = f"SELECT id, {expression} FROM {{}} WHERE {condition} GROUP BY 1, 2"
        expected = outcome(db, query.format(heap))
        assert outcome(db, query.format(t)) == expected, query
        return expected

    for expression in expressions:
        # One row's error would hide the answers of the others.
        if isinstance(compare(expression, "true"), str) and values is not TEXTS:
            for i in range(len(pairs)):
                compare(expression, f"id BETWEEN {i} AND {i}")


@pytest.mark.parametrize("zone", ZONES.split())
def test_calendar(db, zone):
    moments = db.texts("""
        SELECT at, at::timestamp, at::date FROM
          unnest('{0001-01-01, 1844-12-01, 1916-04-01, 1937-06-01, 1971-12-01, 2011-09-01,
                   2018-02-01, 2040-03-01, 2500-03-01, 9999-10-01}'::timestamptz[]) AS start,
          generate_series(start, start + '130 days', '11:29:59.7') AS at
        UNION ALL VALUES ('infinity'::timestamptz, '-infinity'::timestamp, 'infinity'::date)""")
    columns, content = (
        "id int, a timestamptz, b timestamp, c date",
        csv_text((i, *moment) for i, moment in enumerate(moments)),
    )
    heap, t = db.heap(columns, content), db.table(columns, content)
    db.set(TimeZone=zone)
    forms = ["{}::date", "{}::timestamp", "{}::timestamptz", "c < {}", "{}::date + 40"]
    forms += [f"date_trunc('{unit}', {{}})" for unit in UNITS.split()[:-4]]
    forms += [f"date_part('{unit}', {{}})" for unit in UNITS.split()]
    forms += [f"extract({unit} FROM {{}})" for unit in UNITS.split()[3:]]
    forms += [f"to_char({{}}, '{template}')" for template in TEMPLATES]
    forms += [f"{{}} {by}::interval" for by in ("+ '90 min'", "- '2 days 1 sec'", "+ '1 mon'")]
    forms += [f"extract({unit} FROM {{}}::timestamptz)" for unit in UNITS.split()[:3]]
    for kind in ("timestamp", "timestamptz"):
        span = f"CASE WHEN isfinite(c) THEN {{}}::{kind} - '1999-01-01 1:02:03.4' END"
        forms += [span, f"extract(epoch FROM {span})", f"date_part('epoch', {span})"]
    for column in "abc":
        keys = ", ".join(form.format(column) for form in forms)
        query = f"SELECT DISTINCT id, {keys} FROM {{}} ORDER BY id"
        assert "Pushed Group Key" in db.scan(query.format(t))
        for actual, expected in zip(*(db.texts(query.format(x)) for x in (t, heap)), strict=True):
            assert actual == expected


@pytest.mark.parametrize("workers", [0, 2])
def test_partitions(db, workers):
    db.run("CREATE TABLE p (gone int, k int, x int, v text) PARTITION BY LIST (k)")
    db.run("ALTER TABLE p DROP gone")
    for k in range(3):
        part = db.table("v text, x int, k int", csv_text((f"w{i % 9}", i, k) for i in range(900)))
        db.run(f"ALTER TABLE p ATTACH PARTITION {part} FOR VALUES IN ({k})")
    db.run("CREATE TABLE h AS TABLE p")
    db.parallel(workers, enable_partitionwise_aggregate=True, chunk_size=1024)
    for query in (
        "SELECT k, v, sum(x), count(DISTINCT x) FROM {} GROUP BY 1, 2 HAVING max(x) > 895",
        "SELECT v, avg(x) FROM {} WHERE x > 5 GROUP BY v",
        "SELECT k, count(*) FROM {} WHERE k = (SELECT 1) GROUP BY k",
        "SELECT DISTINCT v FROM {} WHERE k = 1",
        "SELECT * FROM {} ORDER BY x DESC, k LIMIT 4",
    ):
        assert outcome(db, query.format("p")) == outcome(db, query.format("h")), query


@pytest.mark.parametrize("workers", [0, 2])
def test_long_keys_and_extremes_spill(db, workers):
    content = csv_text(
        (f"{i % 150}" * (1 + i % 150 * 200), f"{i}" * (i % 40 * 500), f"{i}e{i % 90}")
        for i in range(450)
    )
    columns = "k text, v text, n numeric"
    heap, t = db.heap(columns, content), db.table(columns, content)
    query = "SELECT md5(k), md5(max(v)), count(DISTINCT v), sum(n), min(n) FROM {} GROUP BY k"
    expected = outcome(db, query.format(heap))
    db.parallel(workers, work_mem="64kB")
    assert outcome(db, query.format(t)) == expected


def test_cursors_keep_their_spilled_groups(db):
    t = db.table("id int", csv_text([i] for i in range(30_000)))
    db.set(work_mem="64kB")
    db.run(f"""BEGIN; DECLARE c SCROLL CURSOR WITH HOLD FOR SELECT id FROM {t} GROUP BY id;
        SAVEPOINT s""")
    first = db.column("FETCH 5000 FROM c")
    db.run("ROLLBACK TO s")
    more = db.column("FETCH 5000 FROM c")
    db.run("COMMIT")
    assert sorted(first + more + db.column("FETCH ALL FROM c")) == list(range(30_000))


@pytest.mark.parametrize(
    "update",
    [
        "UPDATE h SET total = (SELECT count(*) FROM t WHERE id < k)",
        "UPDATE h SET total = k WHERE k <= (SELECT count(*) FROM t WHERE id < k)",
        "UPDATE h SET total = k FROM (SELECT count(*) AS n FROM t) s WHERE n > k",
        "UPDATE h SET total = id FROM t WHERE id = 20 AND k > 0",
    ],
)
def test_rechecks_after_a_concurrent_update(db, update):
    db.table(COLUMNS, CONTENT, name="t")
    db.run("CREATE TABLE h AS SELECT 10 AS k, 0 AS total")
    other = db.peer()
    other.run("BEGIN; UPDATE h SET k = 20")
    waiter = threading.Thread(target=db.run, args=[update])
    waiter.start()
    while waiter.is_alive() and not other.value("SELECT count(*) FROM pg_locks WHERE NOT granted"):
        time.sleep(0.01)
    other.run("COMMIT")
    waiter.join()
    assert db.rows("TABLE h") == [(20, 20)]


def test_filters_on_paths(db):
    tree = db.tree({"ab.csv": "1\n", "cd.csv": "2\n"})
    t = db.table("id int, f text OPTIONS (source 'filename')", filename=tree)
    assert db.column(f"SELECT id FROM {t} WHERE f LIKE '%/ab%.csv%'") == [1]
    named = f"(SELECT sum(id) FROM {t} WHERE f LIKE '%' || name || '.csv')"
    assert db.column(f"SELECT {named} FROM unnest('{{cd,ab,no}}'::text[]) name") == [2, 1, None]


@pytest.mark.parametrize("workers", [0, 2])
def test_barriers_hide_rows_from_what_can_fail(db, workers):
    t = db.table("id int, v text", "0,hidden\n1,shown\n")
    db.run(f"CREATE VIEW shown WITH (security_barrier) AS SELECT * FROM {t} WHERE v ~ '^s'")
    db.run(f"""CREATE TABLE p (id int, v text); ALTER FOREIGN TABLE {t} INHERIT p;
        ALTER TABLE p ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON p USING (v ~ '^s')""")
    db.parallel(workers)
    with db.acting_as(db.role("SELECT ON shown, p")):
        for source in ("shown", "p"):
            for query in ("id FROM {}", "count(*) FROM {}", "sum(1 / id) FROM {}"):
                assert db.value(f"SELECT {query.format(source)} WHERE 1 / id = 1") == 1


@measures_memory
def test_large_intermediate_values_do_not_pile_up(db):
    t = db.table("v text", "abcdefghij\n" * 1024)
    before = db.megabytes("VmHWM")
    assert db.value(f"SELECT max(length(repeat(v, 30000))) FROM {t}") == 300_000
    assert db.megabytes("VmHWM") - before < 100
