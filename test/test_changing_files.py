"""A statement reads each file as it first saw it, or fails and names it."""

import os
import socket
import threading

import psycopg2
import pytest

from harness import Fails, numbered, report_of

COLUMNS = "id int, v text"
ROWS = 20_000
CONTENT = numbered(ROWS)
OTHER = CONTENT.replace("row", "new")


def append(path):
    with path.open("a") as file:
        file.write(numbered(100) + '1,"half a rec')


def truncate(path):
    os.truncate(path, len(CONTENT) // 2)


def truncate_at_a_line_end(path):
    os.truncate(path, len(numbered(ROWS // 2)))


def replace(path):
    other = path.with_name("_other")
    other.write_text(OTHER)
    other.chmod(0o644)
    other.replace(path)


def rewrite(path):
    """In place, to the same size."""
    path.write_text(OTHER)


def delete(path):
    path.unlink()


CHANGES = [append, truncate, truncate_at_a_line_end, replace, rewrite, delete]

QUERIES = {
    "scan": "TABLE {t}",
    "rescan": "SELECT (SELECT count(*) || max(v) FROM {t} WHERE id > -n)"
    " FROM generate_series(1, 3) AS n",
    "second scan": "SELECT count(*), max(v) FROM {t} UNION ALL SELECT count(*), min(v) FROM {t}",
}


def assert_unchanged_or_named(db, query, expected, change, path):
    try:
        assert db.rows(query) == expected
    except psycopg2.Error as error:
        assert change is not append, error
        assert path.name in report_of(error)


def old_file(db, name):
    """A file last changed long ago, so that a rewrite shows on any clock."""
    path = db.write(name, CONTENT)
    os.utime(path, (1e9, 1e9))
    return path


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("shape", QUERIES)
def test_a_change_during_a_statement(db, shape, change):
    path = old_file(db, "changing.csv")
    query = QUERIES[shape].format(t=db.table(COLUMNS, filename=path, on_error="ignore"))
    db.parallel(0, chunk_size=4096)
    expected = db.rows(query)
    db.run(f"BEGIN; DECLARE c NO SCROLL CURSOR FOR {query}; MOVE 1 IN c")
    change(path)
    assert_unchanged_or_named(db, "FETCH ALL FROM c", expected[1:], change, path)


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_a_listed_file_not_yet_opened(db, change):
    path = old_file(db, "tree/b.csv")
    t = db.table(COLUMNS, filename=db.tree({"a.csv": CONTENT}))
    db.parallel(0, chunk_size=4096)
    expected = db.rows(f"TABLE {t}")
    db.run(f"BEGIN; DECLARE c NO SCROLL CURSOR FOR TABLE {t}; MOVE 1 IN c")
    change(path)
    db.tree({"c.csv": "1,late\n"})
    assert_unchanged_or_named(db, "FETCH ALL FROM c", expected[1:], change, path)


@pytest.mark.parametrize("change", [append, truncate_at_a_line_end, replace])
def test_a_change_while_workers_read(db, change):
    path = old_file(db, "changing.csv")
    t = db.table(COLUMNS, filename=path, parallel_workers=2)
    db.run("""CREATE FUNCTION gate(id int) RETURNS boolean LANGUAGE sql PARALLEL SAFE
        AS 'SELECT pg_advisory_xact_lock_shared(1) IS NOT NULL'""")
    db.parallel(2, chunk_size=4096, parallel_leader_participation=False)
    keeper = db.peer()
    keeper.run("SELECT pg_advisory_lock(1)")

    def change_once_the_scan_waits():
        waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
        try:
            for _ in range(3000):
                if keeper.value(waiting):
                    break
                keeper.run("SELECT pg_sleep(0.01)")
            change(path)
        finally:
            keeper.run("SELECT pg_advisory_unlock(1)")

    changer = threading.Thread(target=change_once_the_scan_waits)
    changer.start()
    query = f"SELECT count(*), min(v) FROM {t} WHERE gate(id)"
    try:
        assert_unchanged_or_named(db, query, [(ROWS, "row 1")], change, path)
    finally:
        changer.join()


def test_an_unreadable_file(db):
    tree = db.tree({"a.csv": "1,a\n", "closed/b.csv": "2,b\n"})
    for path in (tree / "a.csv", tree / "closed"):
        path.chmod(0)
        with Fails(path.name, code="42501"):
            db.read(COLUMNS, filename=tree)
        path.chmod(0o755)


@pytest.mark.parametrize("named", ["tree/special", "tree"])
def test_a_fifo_with_no_writer_does_not_hang(db, named):
    path = db.mkdir("tree") / "special"
    os.mkfifo(path)
    path.chmod(0o666)
    t = db.table(COLUMNS, filename=db.dir / named)
    rescued = threading.Event()

    def rescue():
        rescued.set()
        os.close(os.open(path, os.O_RDWR))

    timer = threading.Timer(30, rescue)
    timer.start()
    db.set(statement_timeout=300)
    try:
        with Fails(("special", "statement timeout")):
            db.run(f"TABLE {t}")
    finally:
        timer.cancel()
    assert not rescued.is_set()


def test_a_socket_is_refused(db):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(db.dir / "special"))
        with Fails("special"):
            db.read(COLUMNS, filename=db.dir / "special")
