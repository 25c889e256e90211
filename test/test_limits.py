"""Cancellation, limits, and the memory and descriptors that a scan takes and returns."""

import gzip
import threading

import psycopg2
import pytest

from compressors import CODECS
from harness import LONG, Fails, each, long_test, measures_memory, numbered

COLUMNS = "id int, v text"
MEGABYTE = 1 << 20

# A line to repeat, the table's options, and a statement that finds no row in it.
ENDLESS = {
    "counting": (b"1,a\n", {}, "SELECT count(*) FROM {}"),
    "filtering": (b"1,a\n", {}, "SELECT * FROM {} WHERE id = 2"),
    "top-n": (b"1,a\n", {}, "TABLE {} ORDER BY id LIMIT 1"),
    "analyzing": (b"1,a\n", {}, "ANALYZE {}"),
    "finding rejects": (b"1,a\n", {}, "SELECT * FROM csv_rejects('{}')"),
    "rejecting": (b"x,a\n", {"on_error": "ignore"}, "TABLE {}"),
    "blank lines": (b"\n", {}, "TABLE {}"),
    "comments": (b"#\n", {"comment": "#"}, "TABLE {}"),
    "skipping": (b"x" * 63 + b"\n", {"skip_lines": 2_000_000_000}, "TABLE {}"),
}

# Records of a megabyte or two, in the shapes that are hardest on a parser.
SHAPES = {
    "all quotes": ('1,"' + '""' * MEGABYTE + '"\n', {}, MEGABYTE),
    "all escapes": ('1,"' + "\\\\" * MEGABYTE + '"\n', {"escape": "\\"}, MEGABYTE),
    "all line ends": ('1,"' + "\n" * MEGABYTE + '"\n', {}, MEGABYTE),
    "all inch marks": ("1,a" + '"' * MEGABYTE + "\n", {}, MEGABYTE + 1),
    "all stray": ('1,"' + 'a"' * MEGABYTE + "\n", {"stray_quotes": "keep"}, 2 * MEGABYTE - 1),
    "all padding": ("1," + " " * MEGABYTE + '"a"' + " " * MEGABYTE + "\n", {}, 1),
}


@each("line, options, statement", ENDLESS)
def test_every_loop_can_be_cancelled(db, line, options, statement):
    """The stream ends badly, after 4 GB, so a loop that ignores the timeout fails."""
    member = gzip.compress(line * (4 * MEGABYTE // len(line)))
    t = db.table(COLUMNS, member * 1000 + member[:20], **options)
    db.set(statement_timeout=50)
    with Fails("statement timeout", code="57014"):
        db.run(statement.format(t))


def test_a_killed_worker_fails_the_query(db):
    t = db.table(COLUMNS, numbered(50_000), parallel_workers=2)
    db.run("""CREATE FUNCTION slowly(id int) RETURNS boolean LANGUAGE sql PARALLEL SAFE
        AS 'SELECT pg_sleep(0.001) IS NOT NULL'""")
    db.parallel(2, chunk_size=256, statement_timeout="20s")
    watcher, leader = db.peer(), db.value("SELECT pg_backend_pid()")
    workers = f"FROM pg_stat_activity WHERE leader_pid = {leader} AND wait_event = 'PgSleep'"

    def kill_one():
        for _ in range(2000):
            if watcher.rows(f"SELECT pg_terminate_backend(pid) {workers} LIMIT 1"):
                return
            watcher.run("SELECT pg_sleep(0.01)")

    killer = threading.Thread(target=kill_one)
    killer.start()
    with pytest.raises(psycopg2.Error, match="administrator command"):
        db.run(f"SELECT count(*) FROM {t} WHERE slowly(id)")
    killer.join()
    assert db.value(f"SELECT count(*) FROM {t}") == 50_000


def test_max_record_size(db):
    def content(size):
        return '1,a\n2,"' + "x\n" * (size // 2) + '"\n3,b\n'

    rows = [(1, "a"), (2, "x\n" * 500), (3, "b")]
    db.check(COLUMNS, content(1000), rows, max_record_size="1kB")
    too_long = Fails("line 2", "max_record_size")
    db.check(COLUMNS, content(1030), too_long, max_record_size="1kB")
    db.parallel(2)
    db.check(COLUMNS, content(100_000), too_long, max_record_size="1kB")


@pytest.mark.parametrize("start", ["1,", '1,"'])
def test_an_endless_record_is_refused(db, start):
    program = f"printf '{start}'; yes | tr -d '\\n'"
    with Fails("line 1", "max_record_size"):
        db.read(COLUMNS, program=program)


@each("content, options, length", SHAPES)
def test_the_hardest_shapes(db, content, options, length):
    t = db.table(COLUMNS, "0,a\n" + content, **options)
    assert db.column(f"SELECT length(v) FROM {t}") == [1, length]


def test_a_million_delimiters(db):
    content = "1,a\n" + "," * MEGABYTE + "\n3,b\n"
    with Fails("line 2"):
        db.read(COLUMNS, content)
    assert db.read(COLUMNS, content, on_error="ignore") == [(1, "a"), (3, "b")]


def test_a_directory_too_deep(db):
    tree = db.tree({"d/" * 20 + "a.csv": "1,a\n"})
    assert db.read(COLUMNS, filename=tree) == [(1, "a")]
    db.tree({"d/" * 300 + "a.csv": "1,a\n"})
    with Fails(("deep", "depth", "nest")):
        db.read(COLUMNS, filename=tree)


@long_test
def test_a_file_over_four_gigabytes(db):
    path = db.write("large.csv", "")
    block = (b"1," + b"x" * 1021 + b"\n") * 1024
    with path.open("ab") as file:
        file.writelines([block] * 4100 + [b"2,last\n"])
    t = db.table(COLUMNS + ", at bigint OPTIONS (source 'line')", filename=path)
    for workers in (0, 2):
        db.parallel(workers)
        assert db.rows(f"SELECT v, at FROM {t} WHERE id = 2") == [("last", 4100 * 1024 + 1)]


def peak_growth(db, statement):
    """How far a statement raises the backend's peak memory, in megabytes."""
    db.parallel(0)
    db.read(COLUMNS, "1,a\n")
    before = db.megabytes("VmHWM")
    db.run(statement)
    return db.megabytes("VmHWM") - before


@measures_memory
@pytest.mark.parametrize("codec", ["plain", *CODECS])
def test_memory_does_not_grow_with_the_file(db, codec):
    member = CODECS.get(codec, bytes)(numbered(20_000).replace("row", "r" * 40).encode())
    t = db.table(COLUMNS, member * 40)
    assert peak_growth(db, f"SELECT count(*) FROM (TABLE {t} OFFSET 0) AS every") < 16


@measures_memory
@pytest.mark.parametrize(
    "options, query",
    [
        ({}, "SELECT * FROM {} WHERE upper(v) || v = 'x'"),
        ({}, "SELECT max(v || id), sum(id / 3.0) FROM {}"),
        ({}, "TABLE {} ORDER BY id DESC LIMIT 5"),
        ({}, "SELECT v, count(*) FROM {} GROUP BY v HAVING count(*) > 1"),
        ({}, "SELECT count(DISTINCT v) FROM {}"),
        ({"on_error": "ignore", "delimiter": "r"}, "TABLE {}"),
    ],
)
def test_memory_does_not_grow_with_the_work(db, options, query):
    rows = 150_000 if options else 600_000
    t = db.table(COLUMNS, numbered(rows).replace("row", "row" + "w" * 20), **options)
    db.set(work_mem="1MB")
    assert peak_growth(db, query.format(t)) < 20


@measures_memory
def test_failed_scans_return_what_they_took(db):
    good = numbered(50)
    tables = [
        db.table(COLUMNS, good + "x,a\n"),
        db.table(COLUMNS, (good + '1,"a').encode("utf-16")),
        db.table(COLUMNS, good.encode() + b"\x81", encoding="cp1252"),
        db.table(COLUMNS, filename=db.tree({"a/a": good, "b/b": "x\n"})),
        *(db.table(COLUMNS, pack(good.encode())[:-3]) for pack in CODECS.values()),
    ]
    tables += [db.table(COLUMNS, program="echo x")]
    statements = [f"SELECT v, sum(id) FROM {t} GROUP BY v" for t in tables]
    statements += [f"SELECT 1 / (id - 9) FROM {t}" for t in tables[:-1]]

    def fail(rounds):
        for statement in statements * rounds:
            with Fails():
                db.run(statement)
        for _ in range(rounds // 10):
            with Fails(code="57014"):
                db.run(f"SET statement_timeout = 5; SELECT pg_sleep(1) FROM {tables[0]}")
        return db.descriptors(), db.megabytes("RssAnon")

    descriptors, megabytes = fail(10)
    descriptors_after, megabytes_after = fail(700 if LONG else 60)
    assert descriptors_after == descriptors
    assert megabytes_after - megabytes < 4


@measures_memory
def test_scans_failed_in_subtransactions_return_their_descriptors(db):
    t = db.table(COLUMNS, numbered(50) + "x,a\n")
    attempts = f"""DO $$ BEGIN FOR i IN 1..500 LOOP
        BEGIN PERFORM sum(id) FROM {t}; EXCEPTION WHEN data_exception THEN END;
        END LOOP; END $$"""
    db.run(attempts)
    before = db.descriptors()
    db.run(f"BEGIN; {attempts}")
    assert db.descriptors() == before


@measures_memory
def test_long_padding_is_held_a_few_rows_at_a_time(db):
    t = db.table("v char(1000000)", "a\n" * 500, header=False)
    before = db.megabytes("VmHWM")
    assert db.value(f"SELECT count(v) FROM {t}") == 500
    assert db.megabytes("VmHWM") - before < 16


def test_a_huge_number_is_refused(db):
    assert db.read(COLUMNS, "0" * (MEGABYTE - 1) + "7,a\n") == [(7, "a")]
    with Fails("line 1", "too long", code="22001"):
        db.read(COLUMNS, "7" * (MEGABYTE + 1) + ",a\n")


def test_many_double_stars_visit_each_directory_once(db):
    """Trying each way to share 30 directories among them would never end."""
    tree = db.tree({"d/" * 30 + "a.csv": "1,a\n"})
    glob = db.table(COLUMNS, filename=f"{tree}/" + "**/" * 30 + "a.csv")
    file = db.table(COLUMNS, filename=tree / ("d/" * 30 + "b.csv"), writable=True)
    db.set(statement_timeout="60s")
    with db.rolled_back():
        db.run(f"INSERT INTO {file} VALUES (2, 'b')")
        assert db.rows(f"TABLE {glob}") == [(1, "a")]
    with Fails("too long"):
        db.read(COLUMNS, filename=f"{tree}/" + "**/" * 2000)


def test_own_writes_show_through_a_glob_under_brackets(db):
    tree = db.tree({"[1]/a.csv": "1,a\n"})
    glob = db.table(COLUMNS, filename=tree / "[1]/*.csv")
    file = db.table(COLUMNS, filename=tree / "[1]/a.csv", writable=True)
    with db.rolled_back():
        db.run(f"INSERT INTO {file} VALUES (2, 'b')")
        assert db.rows(f"TABLE {glob}") == [(1, "a"), (2, "b")]
