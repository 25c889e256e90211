"""What runs inside the scan, and the places where that could change an answer."""

import psycopg2
import pytest

from harness import Fails, csv_text, each, numbered

COLUMNS = "id int, n numeric(9,2), f float8, v text, day date, at timestamp, ok boolean"
CONTENT = "".join(
    f"{i},{i % 50}.25,{i % 7}.5,w{i % 13},2024-0{i % 9 + 1}-10,"
    f"2024-01-0{i % 9 + 1} 10:00,{'tf'[i % 2] if i % 5 else ''}\n"
    for i in range(2000)
)

FILTERS = [
    "id = 7",
    "7 < id AND id < 9::bigint",
    "n BETWEEN 1 AND 2.5",
    "f >= 6.5",
    "v IN ('w1', 'w2')",
    "id <> ALL ('{1,2}')",
    "ok IS NULL",
    "ok IS NOT TRUE",
    "NOT ok OR id < 5",
    "v LIKE '%1_'",
    "starts_with(v, 'w1')",
    "day < '2024-03-01'",
    "at > current_date - interval '1000 years'",
    "id = (SELECT 5)",
]
AGGREGATES = [
    "count(*), count(ok)",
    "sum(id), avg(id), min(id), max(id)",
    "sum(n * (1 - n)), avg(n), sum(f)",
    "min(v), max(day), min(at)",
    "bool_and(ok), bool_or(ok)",
    "sum(id) FILTER (WHERE ok)",
    "count(DISTINCT v)",
]
KEYS = ["v", "ok, day", "id % 3", "date_trunc('month', at)", "CASE WHEN f > 2 THEN v END"]

BIG = "9" * 38
# A column's type, its values, and a query that must answer as it does for a heap table.
EDGES = {
    "NaN is greatest": ("float8", "NaN Infinity 1", "count(*) FROM t WHERE x > 'Infinity'"),
    "NaN groups": ("float8", "NaN -NaN 0 -0", "count(*) FROM t GROUP BY x"),
    "negative zero": ("float8", "-0 -0", "sum(x), min(x), avg(x) FROM t WHERE x = 0"),
    "real against double": ("real", "0.1 0.5", "x FROM t WHERE x IN (0.1::float8, 0.5)"),
    "real sums in real": ("real", "16777216 1 1", "sum(x), avg(x) FROM t"),
    "float overflow": ("float8", "1e308 1e308", "sum(x) FROM t"),
    "float underflow": ("float8", "1e-300", "sum(x * x) FROM t"),
    "scale of a sum": ("numeric", "1.0 1.000 2", "sum(x), avg(x), sum(x * x) FROM t"),
    "scale by group": ("numeric", "1.5 2.000", "x, sum(x), max(x) FROM t GROUP BY x"),
    "scale in groups": ("numeric", "1.0 1.00 1", "count(*) FROM t GROUP BY x"),
    "scale in distinct": ("numeric", "1.0 1.00 1", "count(DISTINCT x) FROM t"),
    "numeric specials": ("numeric", "1 Infinity -Infinity", "sum(x), min(x) FROM t"),
    "past 128 bits": ("numeric", f"{BIG} {BIG} 0.001", "sum(x), sum(x * x) FROM t"),
    "finer constant": ("numeric(4,1)", "1.0 1.1", "x FROM t WHERE x > 1.0000001"),
    "bigint sum": ("bigint", f"{2**63 - 1} {2**63 - 1}", "sum(x), avg(x) FROM t"),
    "bigint against double": ("bigint", f"{2**53 + 1}", f"x FROM t WHERE x = {2**53}::float8"),
    "int overflow": ("int", "2147483647", "sum(x + 1) FROM t"),
    "smallint overflow": ("smallint", "200", "sum(x * x) FROM t"),
    "negated minimum": ("int", "-2147483648", "x FROM t WHERE x / -1 > 0"),
    "minimum modulo": ("bigint", f"{-(2**63)}", "sum(x % -1) FROM t"),
    "division by zero": ("int", "1 0", "count(*) FROM t WHERE 1 / x = 1"),
    "guarded by CASE": ("int", "1 0", "sum(CASE WHEN x <> 0 THEN 1 / x END) FROM t"),
    "guarded by OR": ("int", "1 0", "count(*) FROM t WHERE x = 0 OR 1 / x = 1"),
    "guarded by FILTER": ("int", "1 0", "sum(1 / x) FILTER (WHERE x <> 0) FROM t"),
    "guarded by COALESCE": ("int", "0", "sum(coalesce(x, 1 / x)) FROM t"),
    "NOT IN with NULL": ("int", "1 2", "count(*) FROM t WHERE x NOT IN (1, NULL)"),
    "ALL of nothing": ("int", "1 NULL", "count(*) FROM t WHERE x = ALL ('{}')"),
    "only NULLs": ("int", "NULL", "count(x), sum(x), avg(x), bool_or(x > 0) FROM t"),
    "no rows": ("int", "1", "count(*), sum(x), max(x) FROM t WHERE x > 1"),
    "no groups": ("int", "1", "x, count(*) FROM t WHERE x > 1 GROUP BY x"),
    "blank padding": ("char(3)", "a a_ b", "count(*) FROM t WHERE x = 'a' GROUP BY x"),
    "padding in LIKE": ("char(3)", "a", "count(*) FROM t WHERE x LIKE 'a'"),
    "varchar is cut": ("varchar(2)", "a___ a_", "count(*) FROM t WHERE x = 'a '"),
    "LIKE counts letters": ("text", "é éé 日", "x FROM t WHERE x LIKE '_'"),
    "LIKE ends in escape": ("text", "ab", "x FROM t WHERE x LIKE 'a\\'"),
    "infinite dates": ("date", "infinity 2024-01-01", "max(x - '2000-01-01') FROM t"),
    "grouping sets": ("int", "1 1 2", "x, count(*) FROM t GROUP BY ROLLUP (x)"),
    "ordered aggregate": ("text", "b a", "string_agg(x, '' ORDER BY x), count(*) FROM t"),
    "ties": ("int", "2 1 1 1", "x FROM t ORDER BY x FETCH FIRST 2 ROWS WITH TIES"),
    "distinct then limit": ("int", "1 1 1 2", "DISTINCT x FROM t ORDER BY x LIMIT 2"),
    "window then limit": ("int", "3 2 1", "x, count(*) OVER () FROM t ORDER BY x LIMIT 1"),
    "set-returning": ("int", "0 0 2", "generate_series(1, x) FROM t ORDER BY x LIMIT 1"),
    "no limit at all": ("int", "2 1", "x FROM t ORDER BY x LIMIT NULL OFFSET 1"),
}


def outcome(db, query):
    try:
        return sorted(db.texts(query), key=str)
    except psycopg2.DataError as error:
        return error.pgcode


def assert_pushed(db, query, *properties):
    """The plan shows these, with pushdown on alone, and the answer is the same."""
    scan, answer = db.scan(query), outcome(db, query)
    assert set(properties) <= set(scan)
    db.set(pushdown=False)
    assert not [name for name in db.scan(query) if name.startswith("Pushed")]
    assert outcome(db, query) == answer != []
    db.set(pushdown=True)


@pytest.fixture
def t(db):
    return db.table(COLUMNS, CONTENT)


@pytest.mark.parametrize("condition", FILTERS)
def test_filters_are_pushed(db, t, condition):
    query = f"SELECT * FROM {t} WHERE {condition}"
    assert_pushed(db, query, "Pushed Filter")
    assert "Filter" not in db.scan(query)


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("aggregates", AGGREGATES)
def test_aggregates_are_pushed(db, t, aggregates, workers):
    db.parallel(workers, chunk_size=1024)
    query = f"SELECT {aggregates} FROM {t} WHERE id > 3"
    assert_pushed(db, query, "Pushed Aggregates", "Pushed Filter")
    assert "Aggregate" not in [node["Node Type"] for node in db.plan(query)]


@pytest.mark.parametrize("key", KEYS)
def test_groupings_are_pushed(db, t, key):
    query = f"SELECT {key}, avg(n) FROM {t} GROUP BY {key} HAVING count(*) > 1"
    assert_pushed(db, query, "Pushed Aggregates", "Pushed Group Key")


@pytest.mark.parametrize("order", ["id DESC", "n, id", "ok NULLS FIRST, v DESC, id"])
def test_top_n_is_pushed(db, t, order):
    assert_pushed(db, f"SELECT * FROM {t} ORDER BY {order} LIMIT 5 OFFSET 2", "Pushed Top-N")


@each("kind, values, query", EDGES)
def test_edges_answer_as_a_heap_table_does(db, kind, values, query):
    fields = [None if v == "NULL" else v.replace("_", " ") for v in values.split()]
    content = csv_text([field] for field in fields)
    db.heap(f"x {kind}", content, name="t")
    expected = outcome(db, f"SELECT {query}")
    db.run("DROP TABLE t")
    db.table(f"x {kind}", content, name="t")
    assert outcome(db, f"SELECT {query}") == expected


def test_collations(db):
    try:
        db.run("""
            CREATE COLLATION natural_order (provider = icu, locale = 'und');
            CREATE COLLATION caseless
              (provider = icu, locale = '@colStrength=secondary', deterministic = false)""")
    except psycopg2.NotSupportedError:
        pytest.skip("needs a server built with ICU")
    content = "b\nA\na\nB\né\nz\n"
    for collation in ("natural_order", "caseless"):
        columns = f"v text COLLATE {collation}"
        heap, t = db.heap(columns, content), db.table(columns, content)
        for query in (
            "SELECT v FROM {} WHERE v = 'a' OR v IN ('B', 'Z')",
            "SELECT v FROM {} WHERE v < 'f'",
            "SELECT v FROM {} WHERE v < 'a' COLLATE \"C\"",
            "SELECT lower(min(v)), max(v), count(DISTINCT v) FROM {}",
            "SELECT count(*) FROM {} GROUP BY v",
            "SELECT v FROM {} ORDER BY v DESC LIMIT 2",
        ):
            assert outcome(db, query.format(t)) == outcome(db, query.format(heap)), query


def test_parameters_of_a_generic_plan(db, t):
    db.set(plan_cache_mode="force_generic_plan")
    db.run(f"""
        PREPARE some_rows (int[], text, int) AS SELECT id FROM {t}
        WHERE id = ANY ($1) AND v LIKE $2 ORDER BY id DESC LIMIT $3""")
    assert "Pushed Filter" in db.scan("EXECUTE some_rows ('{1}', '%', 1)")
    for arguments, expected in [
        ("'{1,2,3}', 'w%', 2", [3, 2]),
        ("'{1,14,15,NULL}', '%1', NULL", [14, 1]),
        ("NULL, '%', 5", []),
        ("'{1}', NULL, 5", []),
    ]:
        assert db.column(f"EXECUTE some_rows ({arguments})") == expected


def test_stable_expressions_are_evaluated_at_each_run(db, t):
    db.run(f"PREPARE one AS SELECT id FROM {t} WHERE id = current_setting('my.id')::int")
    for value in (3, 4):
        db.run(f"SET my.id = {value}")
        assert db.column("EXECUTE one") == [value]


def test_volatile_functions_run_once_for_each_row(db, t):
    db.run("CREATE SEQUENCE calls")
    assert db.value(f"SELECT count(*) FROM {t} WHERE nextval('calls') % 2 = 0") == 1000
    assert db.value(f"SELECT count(nextval('calls')) FROM {t}") == 2000
    assert db.value("SELECT currval('calls')") == 4000


def test_look_alike_functions_are_not_taken_for_the_built_in(db, t):
    db.run("""
        CREATE AGGREGATE sum(int) (sfunc = int4larger, stype = int);
        CREATE OPERATOR = (leftarg = int, rightarg = int, function = int4ne)""")
    mine = db.schema
    assert db.value(f"SELECT {mine}.sum(id) FROM {t} WHERE id OPERATOR({mine}.=) 1999") == 1998


def test_execute_privileges_hold(db, t):
    role = db.role(f"SELECT ON {t}")
    for function, query in [
        ("sum(int)", f"SELECT sum(id) FROM {t}"),
        ("int4lt(int, int)", f"SELECT id FROM {t} WHERE id < 5"),
    ]:
        with db.rolled_back(), Fails(code="42501"):
            db.run(f"REVOKE EXECUTE ON FUNCTION {function} FROM PUBLIC; SET ROLE {role}")
            db.run(query)


def test_any_filter_runs_before_other_columns_are_converted(db):
    t = db.table("v text, amount int", "keep,1\ndrop,x\n")
    assert db.column(f"SELECT amount FROM {t} WHERE v ~ '^k'") == [1]


@pytest.mark.parametrize("workers", [0, 2])
def test_groups_past_work_mem_spill(db, workers):
    t = db.table("id int, v text", numbered(60_000) * 2)
    db.parallel(workers, work_mem="64kB")
    groups = f"SELECT v, count(*) AS n, sum(id) AS total, max(v) AS top FROM {t} GROUP BY v"
    assert "Pushed Group Key" in db.scan(groups)
    right = "n = 2 AND top = v AND v = 'row ' || total / 2"
    query = f"SELECT count(*), bool_and({right}) FROM ({groups}) AS grouped"
    assert db.rows(query) == [(60_000, True)]
    assert db.value(f"SELECT count(DISTINCT v) FROM {t}") == 60_000


def test_explain_analyze_counts(db, t):
    scan = db.scan(f"SELECT v FROM {t} WHERE id < 10", analyze=True)
    assert scan["Actual Rows"] == 10
    assert (scan["Rows Filtered"], scan["Files Read"]) == (1990, 1)
    assert scan["Bytes Read"] == len(CONTENT)
