"""Long scans show in pg_stat_progress_copy, without displacing another command."""

import io

from harness import Fails, numbered

COLUMNS = "id int, v text"
CONTENT = numbered(1000) * 1000


def progress(watcher, pid):
    columns = "bytes_processed, bytes_total, tuples_processed"
    return watcher.rows(f"SELECT {columns} FROM pg_stat_progress_copy WHERE pid = {pid}")


def test_a_scan_shows_its_bytes_and_rows(db):
    t = db.table(COLUMNS, CONTENT)
    watcher, pid = db.peer(), db.value("SELECT pg_backend_pid()")
    db.run(f"BEGIN; DECLARE c NO SCROLL CURSOR FOR TABLE {t}; MOVE 600000 IN c")
    ((done, total, rows),) = progress(watcher, pid)
    assert total == len(CONTENT)
    assert 0.4 < done / total < 0.9
    assert 400_000 < rows < 900_000
    db.run("CLOSE c")
    assert progress(watcher, pid) == []


def test_a_failed_scan_leaves_none(db):
    t = db.table(COLUMNS, CONTENT + "broken\n")
    with Fails("line 1000001"):
        db.run(f"SELECT count(*) FROM {t}")
    assert progress(db, "pg_backend_pid()") == []


def test_an_enclosing_copy_keeps_its_own(db):
    t = db.table(COLUMNS, CONTENT)
    db.run(f"""
        CREATE FUNCTION after_a_scan() RETURNS text LANGUAGE plpgsql AS $$ BEGIN
          PERFORM count(*) FROM {t};
          RETURN (SELECT command FROM pg_stat_progress_copy WHERE pid = pg_backend_pid());
        END $$""")
    output = io.StringIO()
    db.connection.cursor().copy_expert("COPY (SELECT after_a_scan()) TO STDOUT", output)
    assert output.getvalue() == "COPY TO\n"
