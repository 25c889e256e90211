"""Reading a command's output."""

import gzip

import pytest

from harness import Fails, numbered

COLUMNS = "id int, v text"


def test_output_is_read_like_a_file(db):
    path = db.write("a", gzip.compress("v;id\né;1\n".encode("utf-16")))
    db.check(COLUMNS, None, [(1, "é")], program=f"cat {path}")
    db.check(COLUMNS, None, [], program="true")


def test_output_that_comes_in_dribbles(db):
    pieces = [r"\357", r"\273\277i", r"d,v\r", r"\n1,\303", r"\251"]
    program = "; sleep 0.02; ".join(f"printf '{piece}'" for piece in pieces)
    assert db.read(COLUMNS, program=program) == [(1, "é")]


@pytest.mark.parametrize("on_error", ["stop", "ignore"])
@pytest.mark.parametrize(
    "program, word",
    [("echo 1,a; exit 3", "code 3"), ("kill -TERM $$", "signal"), ("./absent", "found")],
)
def test_failure_is_an_error(db, program, word, on_error):
    with Fails("program", word):
        db.read(COLUMNS, program=program, on_error=on_error)


def test_a_bad_record_names_its_line(db):
    with Fails("line 2"):
        db.read(COLUMNS, program="echo 1,a; echo x,b")


def test_limit_ends_it_cleanly(db):
    t = db.table(COLUMNS, program="yes 1,a")
    assert db.rows(f"TABLE {t} LIMIT 2") == [(1, "a")] * 2
    assert db.notices == []


def test_it_runs_once_for_a_scan_and_never_for_a_plan(db):
    path, runs = db.write("a", numbered(3000)), db.write("runs", "")
    t = db.table(COLUMNS, program=f"echo >> {runs}; cat {path}")
    db.parallel(3, chunk_size=64)
    db.plan(f"TABLE {t}")
    assert runs.read_text() == ""
    assert db.value(f"SELECT count(*) FROM {t}") == 3000
    assert runs.read_text() == "\n"


def test_rescans(db):
    t = db.table("id int", program="seq 3")
    query = f"SELECT (SELECT sum(id) FROM {t} WHERE id <= n) FROM generate_series(1, 3) n"
    assert db.column(query) == [1, 3, 6]


@pytest.mark.parametrize("prelude", ["", "trap '' TERM INT PIPE;", "exec >&-;"])
def test_a_stuck_program_is_cancelled_and_ended(db, prelude):
    pid = db.write("pid", "")
    t = db.table(COLUMNS, program=f"{prelude} echo $$ > {pid}; exec sleep 30")
    db.set(statement_timeout=300)
    with Fails("statement timeout", code="57014"):
        db.run(f"TABLE {t}")
    db.set(statement_timeout=None)
    process = f"/proc/{pid.read_text().strip()}/status"
    assert db.value("SELECT pg_stat_file(%s, true) IS NULL", process)
