"""A parallel scan gives the rows, rejects and line numbers of a serial one."""

import pytest

from harness import Fails, csv_text, each, numbered

COLUMNS = "id int, v text"
LINED = COLUMNS + ", at bigint OPTIONS (source 'line')"


def repeated(record, count=400):
    return "".join(record.replace("ID", str(i)) for i in range(count))


# Files in which a worker's guess at the next record is likely to be wrong.
FILES = {
    "plain": (numbered(2000), {}),
    "header and titles": ("Report\n\nv;id\n" + repeated("a,b;ID\n"), {}),
    "crlf": (repeated("ID,a\r\n"), {}),
    "cr": (repeated('ID,"a\r7,b"\r'), {}),
    "only crlf": (repeated("ID,a\n7\r8\r\n"), {"line_end": "crlf"}),
    "records in quotes": (repeated('ID,"x\n8,decoy\n9,decoy"\n'), {}),
    "quoted records in quotes": (repeated('ID,"\n8,""a""\n9,""b""\n"\n'), {}),
    "closes like an opening": (repeated('ID,"\n7,"\n'), {}),
    "a file in one field": (csv_text([(1, "a"), (2, numbered(3000)), (3, "b")]), {}),
    "inch marks": (repeated('ID,3" pipe\nID,"a\n7,b"\n'), {}),
    "backslashes": (repeated('ID,"\\\\\\"\n7,\\\\"\n'), {"escape": "\\"}),
    "escaped line ends": (
        repeated("ID,a\\\n7\\,b\\\\\n"),
        {"escape": "\\", "escape_unquoted": True},
    ),
    "kept quotes": (repeated('ID,"a"b\n7,c"\n'), {"stray_quotes": "keep"}),
    "long delimiter": (repeated("ID~|~a~|\n"), {"delimiter": "~|~"}),
    "comments": (repeated('#,"\nID,"a\n#b"\n'), {"comment": "#"}),
    "blank lines": (repeated("ID,a\n\n  \n"), {}),
    "trailing delimiter": (repeated("ID,a,\n"), {}),
    "skipped lines and footer": (numbered(900), {"skip_lines": 300, "skip_footer": 300}),
    "final ctrl-z": (repeated("ID,a\x1a\n") + "\x1a", {}),
    "broken quotes": (repeated('ID,"open\nID,a\nID,"b"\n'), {"on_error": "ignore"}),
    "never closed": ('0,"open\n' + numbered(900), {"on_error": "ignore"}),
    "utf-8": (repeated("ID,日本😀\n"), {}),
    "win1252": (repeated('ID,"€\n7,é"\n').encode("cp1252"), {"encoding": "WIN1252"}),
    "utf-16": (repeated('ID,"\u0a0a😀\n7,\u2222"\r\n').encode("utf-16"), {}),
    "sjis": (repeated('ID,"表"\n').encode("cp932"), {"encoding": "SJIS", "escape": "\\"}),
    "stateful": (repeated("ID,日本\n").encode("iso2022-jp"), {"encoding": "ISO-2022-JP"}),
}


def gather(db, query, analyze=False):
    """The plan's Gather node, if any."""
    nodes = db.plan(query, analyze)
    return next((n for n in nodes if n["Node Type"].startswith("Gather")), None)


@each("content, options", FILES)
def test_same_rows_as_a_serial_scan(db, content, options):
    t = db.table(LINED, content, **options)
    db.parallel(0)
    expected = db.rows(f"TABLE {t}")
    assert len(expected) >= 3
    for workers, chunk_size in [(1, 16), (2, 37), (4, 500)]:
        db.parallel(workers, chunk_size=chunk_size, parallel_leader_participation=workers > 2)
        assert db.rows(f"TABLE {t} ORDER BY at") == expected, workers
        assert db.value(f"SELECT count(*) FROM {t}") == len(expected), workers


@pytest.mark.parametrize("codec, name", [("utf-8", None), ("cp1252", "WIN1252"), ("utf-16", None)])
def test_workers_share_one_file(db, codec, name):
    t = db.table(COLUMNS, numbered(5000).encode(codec), encoding=name, parallel_workers=3)
    db.parallel(4, chunk_size=256)
    assert gather(db, f"TABLE {t}")["Workers Planned"] == 3
    assert db.scan(f"TABLE {t}")["Parallel Aware"]
    assert db.rows(f"SELECT count(*), sum(id) FROM {t}") == [(5000, 12_502_500)]


def test_parallel_workers_zero_means_serial(db):
    t = db.table(COLUMNS, numbered(5000), parallel_workers=0)
    db.parallel(4, chunk_size=256)
    assert not db.scan(f"TABLE {t}")["Parallel Aware"]


def test_default_costs_choose_workers_for_large_files_only(db):
    query = "SELECT v, sum(id) FROM {} GROUP BY v"
    assert not gather(db, query.format(db.table(COLUMNS, numbered(1000))))
    assert gather(db, query.format(db.table(COLUMNS, numbered(1000) * 5000)))


@pytest.fixture
def shared(db):
    """A table of 20,000 rows that is scanned in parallel."""
    t = db.table(COLUMNS, numbered(20_000), parallel_workers=2)
    db.parallel(2, chunk_size=512)
    assert gather(db, f"TABLE {t}")
    return t


def test_no_worker_starts(db, shared):
    db.set(max_parallel_workers=0)
    assert gather(db, f"TABLE {shared}", analyze=True)["Workers Launched"] == 0
    assert sorted(db.column(f"SELECT id FROM {shared}")) == list(range(1, 20_001))
    assert db.value(f"SELECT count(DISTINCT id) FROM {shared}") == 20_000


def test_no_shared_memory(db, shared):
    """SELECT INTO runs a parallel plan with a row limit, and so without workers."""
    db.run(f"""CREATE FUNCTION total() RETURNS bigint LANGUAGE plpgsql AS $$
        DECLARE n bigint; BEGIN SELECT sum(id) INTO n FROM {shared}; RETURN n; END $$""")
    assert db.value("SELECT total()") == 200_010_000


def test_limit_stops_workers_at_any_row(db, shared):
    for limit in (0, 1, 777, 19_999):
        ids = db.column(f"SELECT id FROM {shared} LIMIT {limit}")
        assert len(ids) == len(set(ids)) == limit


@pytest.mark.parametrize(
    "inner, expected",
    [
        ("SELECT id AS n FROM {} WHERE id % 5000 = 0 OFFSET 0", 50_000),
        ("SELECT count(*) AS n FROM {}", 20_000),
        ("SELECT count(DISTINCT id % 7) AS n FROM {}", 7),
        ("SELECT id AS n FROM {} ORDER BY id DESC LIMIT 1", 20_000),
    ],
)
def test_gather_is_rescanned(db, shared, inner, expected):
    db.set(enable_material=False)
    query = f"""SELECT sum(n) FROM ({inner.format(shared)}) AS rescanned
        RIGHT JOIN (VALUES (1), (2), (3)) AS outer_side (k) ON true GROUP BY k"""
    assert db.column(query) == [expected] * 3


def test_full_queues_do_not_deadlock(db):
    t = db.table(COLUMNS, repeated("ID," + "x" * 2000 + "\n", 3000), parallel_workers=4)
    db.parallel(4, chunk_size=300_000)
    assert sorted(row[0] for row in db.rows(f"TABLE {t}")) == list(range(3000))


def test_parallel_joins_and_appends(db, shared):
    join = f"SELECT count(*) FROM {shared} a JOIN {shared} b USING (id, v)"
    assert db.value(join) == 20_000
    union = f"SELECT count(*) FROM (TABLE {shared} UNION ALL TABLE {shared}) AS twice"
    assert db.value(union) == 40_000


@pytest.mark.parametrize("bad", [b"x,a", b"1,a,b", b'1,"a"b"', b"1,\xff"])
def test_a_workers_error_names_the_true_line(db, bad):
    good = repeated('ID,"a\nb"\n', 1000).encode()
    t = db.table(COLUMNS, good + bad + b"\n" + good)
    db.parallel(3, chunk_size=100, parallel_leader_participation=False)
    with Fails(f"{t}.csv", "line 2001"):
        db.run(f"SELECT sum(id) FROM {t}")


def test_rejects_are_counted_across_workers(db):
    content = repeated("ID,a\nx,b\n", 777)
    t = db.table(COLUMNS, content, on_error="ignore", reject_limit=777)
    db.parallel(3, chunk_size=64, parallel_leader_participation=False)
    assert len(db.rows(f"TABLE {t}")) == 777
    assert len(db.notices) == 1 and db.noticed(777), db.notices
    scan = db.scan(f"SELECT id FROM {t} WHERE id >= 700", analyze=True)
    assert (scan["Rows Rejected"], scan["Rows Filtered"]) == (777, 700)
    with Fails("reject_limit"):
        db.read(COLUMNS, content, on_error="ignore", reject_limit=776)
