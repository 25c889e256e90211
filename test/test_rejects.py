"""on_error and csv_rejects: one bad record costs one record, whatever the query."""

import pytest

from harness import Fails, each, numbered

COLUMNS = "id int, label text, amount int"
MIXED = b'1,a,1\n2,b,x\n3,c\n4,"d\nd",4\n5,e,5,5\n6,\xff,6\n7,"g"g",7\n8,h,8\n'

# For `id int, v text`: the file, the ids that are read, and the lines rejected.
BROKEN_QUOTES = {
    "stray": ('1,"a"b"\n2,c\n', [2], [1]),
    "stray runs on to its close": ('1,"a"b\n9,c"\n2,c\n', [2], [1]),
    "stray after a line break": ('1,"a\n9,b"c"\n2,c\n', [2], [1]),
    "unclosed until the end": ('1,"a\n2,b\n3,c\n', [2, 3], [1]),
    "unclosed until a field opens": ('1,"a\n2,b\n3,"c"\n4,d\n', [2, 3, 4], [1]),
    "unclosed until a line opens": ('1,"a\n"2",b\n', [2], [1]),
    "unclosed on the last line": ('1,a\n2,"b', [1], [2]),
    "unclosed twice": ('1,"a\n2,"b\n3,c\n', [3], [1, 2]),
    "unclosed in crlf": ('1,"a\r\n2,b\r\nx,c\r\n', [2], [1, 3]),
    "text after the close": ('1,"a"b\n2,c\n3,"d"\n', [2, 3], [1]),
}


@pytest.mark.parametrize("pushdown", [True, False])
def test_every_query_sees_the_same_rows(db, pushdown):
    t = db.table(COLUMNS, MIXED, on_error="ignore")
    db.set(pushdown=pushdown)
    for query, expected in [
        ("id FROM {}", [1, 4, 8]),
        ("label FROM {}", ["a", "d\nd", "h"]),
        ("count(*) FROM {}", [3]),
        ("sum(id) FROM {}", [13]),
        ("id FROM {} WHERE id = 2", []),
        ("id FROM {} ORDER BY id LIMIT 2", [1, 4]),
    ]:
        assert db.column("SELECT " + query.format(t)) == expected
        assert len(db.notices) == 1 and db.noticed(5), db.notices
    assert db.scan(f"SELECT id FROM {t}", analyze=True)["Rows Rejected"] == 5


def test_set_null(db):
    t = db.table(COLUMNS, MIXED, on_error="set_null")
    rows = [(1, "a", 1), (2, "b", None), (4, "d\nd", 4), (6, None, 6), (8, "h", 8)]
    assert db.rows(f"TABLE {t}") == rows
    assert db.notices
    assert db.rows(f"SELECT count(*), count(amount), count(label) FROM {t}") == [(5, 4, 4)]
    assert db.column(f"SELECT id FROM {t} WHERE amount IS NULL") == [2]


@pytest.mark.parametrize("kind", ["int NOT NULL", "required"])
def test_set_null_rejects_where_null_is_not_allowed(db, kind):
    db.run("CREATE DOMAIN required AS int NOT NULL")
    columns = f"id int, n {kind}"
    db.check(columns, "1,x\n2,\n3,3\n", [(3, 3)], on_error="set_null")


@pytest.mark.parametrize("on_error", ["stop", "ignore", "set_null"])
def test_csv_rejects_whatever_on_error_says(db, on_error):
    t = db.table(COLUMNS, MIXED, on_error=on_error)
    found = db.rejects(t, "line, column_name, record, reason, filename")
    assert [reject[0] for reject in found] == [2, 3, 6, 7, 8]
    assert found[0][1:3] == ("amount", "2,b,x")
    assert "integer" in found[0][3]
    assert [found[i][2] for i in (1, 2, 4)] == ["3,c", "5,e,5,5", '7,"g"g",7']
    assert found[3][1] == "label" and found[3][2].startswith("6,")
    assert all(reject[3] for reject in found)
    assert {reject[4] for reject in found} == {str(db.dir / f"{t}.csv")}


def test_a_record_with_two_faults_is_one_reject(db):
    t = db.table(COLUMNS, "x,a,y\n", on_error="ignore", reject_limit=1)
    assert db.rejects(t) == [(1, "id")]
    assert db.rows(f"TABLE {t}") == []


@each("content, ids, lines", BROKEN_QUOTES)
def test_reading_resumes_after_a_broken_quote(db, content, ids, lines):
    t = db.table("id int, v text", content, on_error="ignore")
    for chunk_size in (16, None):
        db.set(chunk_size=chunk_size)
        assert db.column(f"SELECT id FROM {t}") == ids
        assert [line for line, _ in db.rejects(t)] == lines


def test_thousands_of_broken_quotes(db):
    content = "".join(f'{i},"open\n{i},fine\n' for i in range(20_000))
    t = db.table("id int, v text", content, on_error="ignore")
    assert db.rows(f"SELECT v, count(*) FROM {t} GROUP BY v") == [("fine", 20_000)]
    assert db.value(f"SELECT count(*) FROM csv_rejects('{t}')") == 20_000


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize(
    "kind, good, bad",
    [
        ("jsonb", "[]", "["),
        ("inet", "::1", "x"),
        ("int[]", "{1}", "{x}"),
        ("interval", "1 day", "x"),
        ("mood", "glad", "x"),
        ("positive", "1", "0"),
        ("inverse", "1", "0"),
        ("date", "2024-01-02", "01/02/2024"),
        ("timestamptz", "2024-01-02 00:00Z", "2024-01-02 00:00"),
    ],
)
def test_bad_values_of_any_type_are_skipped(db, kind, good, bad, workers):
    db.run("""
        CREATE TYPE mood AS ENUM ('glad');
        CREATE DOMAIN positive AS int CHECK (VALUE > 0);
        CREATE DOMAIN inverse AS int CHECK (1 / VALUE > 0)""")
    t = db.table(f"id int, v {kind}", f"1,{good}\n2,{bad}\n" * 50, on_error="ignore")
    db.parallel(workers, chunk_size=64)
    assert db.rows(f"SELECT count(*), max(id) FROM {t}") == [(50, 1)]
    assert len(db.rejects(t)) == 50


def test_a_parallel_join_beside_a_tolerant_scan(db):
    """Before version 17, nothing in a parallel plan may start a subtransaction."""
    t = db.table("id int, v jsonb", "1,[]\n2,[\n", on_error="ignore")
    heap = db.heap("id int, v text", numbered(2000))
    db.parallel(2)
    assert db.value(f"SELECT count(*) FROM {heap} JOIN {t} USING (id)") == 1


def test_reject_limit(db):
    enough = db.table(COLUMNS, MIXED, on_error="ignore", reject_limit=5)
    assert db.value(f"SELECT count(*) FROM {enough}") == 3
    t = db.table(COLUMNS, MIXED, on_error="ignore", reject_limit=4)
    with Fails("reject_limit"):
        db.run(f"SELECT count(*) FROM {t}")
    assert len(db.rejects(t)) == 5
    db.run(f"ANALYZE {t}")
    assert db.value(f"SELECT reltuples FROM pg_class WHERE relname = '{t}'") == 3


def test_reject_limit_starts_again_at_a_rescan(db):
    t = db.table("id int", "1\nx\n", on_error="ignore", reject_limit=1)
    query = f"SELECT (SELECT count(*) FROM {t} WHERE id <= n) FROM generate_series(1, 3) n"
    assert db.column(query) == [1, 1, 1]


def test_log_verbosity(db):
    db.read(COLUMNS, MIXED, on_error="ignore", log_verbosity="silent")
    assert db.notices == []
    db.read(COLUMNS, "1,a,1\n", on_error="ignore")
    assert db.notices == []
    db.read(COLUMNS, MIXED, on_error="ignore", log_verbosity="verbose")
    assert len(db.notices) == 6
    assert db.noticed("line 2", "amount") and db.noticed("line 8")


def test_csv_rejects_takes_only_our_tables(db):
    heap = db.heap("id int", "1\n")
    db.run("CREATE EXTENSION file_fdw")
    other = db.table("id int", "1\n", server=db.server("file_fdw"))
    for table in (heap, other):
        with Fails(table):
            db.rejects(table)
    with Fails():
        db.run("SELECT * FROM csv_rejects(0)")
