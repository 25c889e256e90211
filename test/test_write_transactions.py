"""Who sees written rows and when, and what a rollback or a failed commit leaves."""

import contextlib
import fcntl
import os
import shlex
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Fails, numbered

COLUMNS = "id int, v text"
PARTITIONED = "id int, v text OPTIONS (source 'partition')"
KINDS = {
    "file": (COLUMNS, "out/a.csv", {"a.csv": "id,v\n1,a\n"}),
    "new file": (COLUMNS, "out/a.csv", {}),
    "directory": (PARTITIONED, "out/", {"v=a/a.csv": "id\n1\n"}),
    "new directory": (PARTITIONED, "out/new/", {}),
}


def snapshot(folder):
    return {path: path.is_dir() or path.read_bytes() for path in folder.rglob("*")}


def ids(db, table):
    return sorted(db.column(f"SELECT id FROM {table}"))


@pytest.fixture(params=KINDS)
def target(db, request):
    """The writable table `t` of each kind, with its twin `twin`. Gives the ids that it has."""
    columns, name, files = KINDS[request.param]
    db.tree(files, "out")
    for table in ("t", "twin"):
        db.table(columns, name=table, filename=f"{db.dir}/{name}", writable=True)
    return [1] if files else []


def test_only_the_transaction_sees_its_rows(db, target):
    other, before = db.peer(), snapshot(db.dir)
    for ending in ("ROLLBACK", "COMMIT"):
        assert snapshot(db.dir) == before
        db.run("BEGIN; INSERT INTO t VALUES (2, 'a'); INSERT INTO twin VALUES (3, 'b')")
        assert ids(db, "t") == ids(db, "twin") == [*target, 2, 3]
        assert ids(other, "t") == target
        db.run(ending)
    assert ids(other, "t") == [*target, 2, 3]
    assert not list(db.dir.rglob(".*"))


def test_savepoints(db, target):
    db.run("""BEGIN; SAVEPOINT a; INSERT INTO t VALUES (9, 'z'); ROLLBACK TO a;
        INSERT INTO t VALUES (2, 'a'); SAVEPOINT b; INSERT INTO t VALUES (3, 'a');
        SAVEPOINT c; INSERT INTO t VALUES (9, 'a'); SAVEPOINT d; TRUNCATE t;
        INSERT INTO t VALUES (8, 'b'); RELEASE d""")
    assert ids(db, "twin") == [8]
    db.run("ROLLBACK TO c")
    with Fails("division by zero"):
        db.run("INSERT INTO t SELECT 9 / i, 'a' FROM generate_series(-200000, 0) i")
    db.run("ROLLBACK TO c; INSERT INTO t VALUES (4, 'a')")
    assert ids(db, "t") == [*target, 2, 3, 4]
    db.run("COMMIT")
    assert ids(db, "t") == [*target, 2, 3, 4]


def test_truncate_is_transactional(db, target):
    other, before = db.peer(), snapshot(db.dir)
    for ending in ("ROLLBACK", "COMMIT"):
        assert snapshot(db.dir) == before
        db.run("BEGIN; INSERT INTO t VALUES (2, 'a'); TRUNCATE t; INSERT INTO t VALUES (3, 'a')")
        assert ids(db, "twin") == [3]
        assert ids(other, "twin") == target
        db.run(ending)
    assert ids(other, "t") == [3]


def test_a_statement_does_not_see_its_own_rows(db, target):
    db.run("BEGIN; INSERT INTO t VALUES (2, 'a'); DECLARE c CURSOR FOR SELECT id FROM t")
    for _ in range(16):
        db.run("INSERT INTO t SELECT * FROM t")
    assert sorted(db.column("FETCH ALL FROM c")) == [*target, 2]
    db.run("COMMIT")
    assert Counter(ids(db, "t")) == dict.fromkeys([*target, 2], 2**16)


def test_triggers_see_the_rows_so_far(db, target):
    db.run("""CREATE TABLE seen (n bigint);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            BEGIN
                INSERT INTO twin VALUES (9, 'a');
                RAISE division_by_zero;
            EXCEPTION WHEN division_by_zero THEN END;
            INSERT INTO seen SELECT count(*) FROM t WHERE id > 1;
            RETURN new;
        END $$;
        CREATE TRIGGER b BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION note();
        CREATE TRIGGER a AFTER INSERT ON t EXECUTE FUNCTION note()""")
    db.run("INSERT INTO t VALUES (2, 'a'), (3, 'a')")
    assert db.column("TABLE seen") == [0, 1, 2]
    assert ids(db, "t") == [*target, 2, 3]


def test_deferred_triggers_write_at_commit(db, target):
    db.run("""CREATE TABLE heap (id int);
        CREATE FUNCTION copy() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO t VALUES (new.id, 'a');
            PERFORM 1 / new.id;
            RETURN new;
        END $$;
        CREATE CONSTRAINT TRIGGER late AFTER INSERT ON heap INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION copy()""")
    with Fails("division by zero"):
        db.run("INSERT INTO heap VALUES (9), (0)")
    db.run("""BEGIN; INSERT INTO heap VALUES (3); INSERT INTO twin VALUES (2, 'a');
        DECLARE held CURSOR WITH HOLD FOR SELECT id FROM t; COMMIT""")
    assert sorted(db.column("FETCH ALL FROM held")) == [*target, 2]
    assert ids(db, "t") == [*target, 2, 3]


def test_other_tables_and_workers_see_own_rows_under_the_real_name(db):
    path = db.write("out/a.csv", numbered(3000))
    t = db.table(COLUMNS, filename=path, writable=True)
    columns = f"{COLUMNS}, f text OPTIONS (source 'filename')"
    db.run(f"BEGIN; INSERT INTO {t} SELECT i, 'x' FROM generate_series(3001, 5000) i")
    db.parallel(2, chunk_size=4096, parallel_leader_participation=False)
    for name in (path, path.parent, f"{db.dir}/**/*.csv"):
        reader = db.table(columns, filename=name, parallel_workers=2)
        query = f"SELECT f, count(*) FROM {reader} GROUP BY f"
        assert any(node.get("Workers Launched") for node in db.plan(query, analyze=True))
        assert db.rows(query) == [(str(path), 5000)]
    db.set(**{"force_parallel_mode" if db.version < 16 else "debug_parallel_query": "on"})
    assert len(db.rows(f"TABLE {db.table(COLUMNS, filename=path, parallel_workers=0)}")) == 5000
    db.write("out/b.tsv", "7,b\n")
    assert db.read(COLUMNS, filename=f"{db.dir}/out/*.tsv") == [(7, "b")]


@pytest.mark.parametrize("statement", ["INSERT INTO t VALUES (2, 'b')", "TRUNCATE t"])
def test_a_commit_that_fails_after_publishing_is_undone(db, target, statement):
    other, before = db.peer(), snapshot(db.dir)
    db.run("CREATE TABLE skew (n int)")
    for session in (db, other):
        session.run("BEGIN ISOLATION LEVEL SERIALIZABLE")
        session.run("INSERT INTO skew SELECT count(*) FROM skew")
    db.run(statement)
    other.run("COMMIT")
    with Fails("during commit attempt", code="40001"):
        db.run("COMMIT")
    assert snapshot(db.dir) == before


def test_two_transactions_make_one_file(db):
    path, other = db.dir / "a.csv", db.peer()
    t = db.table(COLUMNS, filename=path, writable=True, bom=True)
    swapped = db.table("v text, id int", filename=path, writable=True)
    late = db.peer()
    late.run(f"BEGIN; INSERT INTO {swapped} VALUES ('c', 3)")
    db.run(f"BEGIN; INSERT INTO {t} VALUES (2, 'b')")
    other.run(f"INSERT INTO {t} VALUES (1, 'a')")
    db.run("COMMIT")
    with Fails("a.csv", "layout", code="40001"):
        late.run("COMMIT")
    assert path.read_text() == "\ufeffid,v\n1,a\n2,b\n"


@pytest.mark.parametrize("content", ["v,id\n", "id;v\n", "1,a\n", "id,v\n1,a,\n", 'id,v\n1,"a'])
def test_a_file_that_changes_before_the_commit(db, content):
    t = db.table(COLUMNS, "id,v\n", writable=True)
    db.run(f"BEGIN; INSERT INTO {t} VALUES (2, 'b')")
    path = db.write(f"{t}.csv", content)
    with Fails(path.name, ("layout", "open quote")):
        db.run("COMMIT")
    assert path.read_text() == content


def test_concurrent_writers_and_readers(db, target):
    size, rounds = 600, 25

    def write(session, table, first):
        for batch in range(first, first + rounds):
            session.run(
                f"INSERT INTO {table} SELECT {batch}, i % 3 FROM generate_series(1, {size}) i"
            )

    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(write, db.peer(), t, 100 * n) for n, t in enumerate(["t", "twin"], 1)]
        while not all(job.done() for job in jobs):
            assert set(db.column("SELECT count(*) FROM t WHERE id > 1 GROUP BY id")) <= {size}
        for job in jobs:
            job.result()
    assert db.value("SELECT count(*) FROM t WHERE id > 1") == 2 * rounds * size


def test_commits_in_opposite_orders_do_not_deadlock(db):
    tables = [db.table(COLUMNS, filename=f"{db.dir}/{n}/", writable=True) for n in "ab"]

    def write(session, order):
        for _ in range(40):
            session.run(";".join(f"INSERT INTO {t} VALUES (1, 'a')" for t in order))

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, [db, db.peer()], [tables, tables[::-1]]))
    assert [len(ids(db, t)) for t in tables] == [80, 80]


@contextlib.contextmanager
def locked(path):
    descriptor = os.open(path, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    try:
        yield
    finally:
        os.close(descriptor)


def test_waits_can_be_cancelled(db):
    tree = db.tree({"a.csv": "1,a\n"})
    t = db.table(COLUMNS, filename=tree, writable=True)
    with locked(tree):
        assert ids(db, t) == [1]
        db.set(lock_timeout=50)
        with Fails("lock timeout"):
            db.run(f"INSERT INTO {t} VALUES (2, 'b')")
        db.set(lock_timeout=None)
        reader = db.peer()
        reader.set(statement_timeout=50)
        with ThreadPoolExecutor() as pool:
            job = pool.submit(db.run, f"INSERT INTO {t} VALUES (2, 'b')")
            while not (tree / ".csv_fdw/journal").exists() and not job.done():
                time.sleep(0.01)
            try:
                with Fails("statement timeout"):
                    reader.run(f"TABLE {t}")
            finally:
                db.connection.cancel()
            with Fails("user request"):
                job.result()
    assert os.listdir(tree) == ["a.csv"]


def test_prepare_and_standbys_are_refused(db, new_cluster):
    primary = new_cluster("max_prepared_transactions=1")
    path = primary.write("a.csv", "1,a\n")
    t = f"{primary.schema}.{primary.table(COLUMNS, filename=path, writable=True)}"
    with Fails("PREPARE", code="0A000"):
        primary.run(f"BEGIN; INSERT INTO {t} VALUES (2, 'b'); PREPARE TRANSACTION 'p'")
    folder = primary.parameters["host"]
    restart = [*shlex.split(os.environ["CSV_FDW_CLUSTER"]), "restart", folder]
    primary.run(f"COPY (SELECT WHERE false) TO '{folder}/data/standby.signal'")
    subprocess.run(restart, check=True)
    standby = primary.peer()
    try:
        for statement in (
            f"INSERT INTO {t} VALUES (2)",
            f"COPY {t} FROM '{path}'",
            f"TRUNCATE {t}",
        ):
            with Fails(code="25006"):
                standby.run(statement)
        assert ids(standby, t) == [1]
    finally:
        standby.run("SELECT pg_promote()")
    assert os.listdir(primary.dir) == ["a.csv"]
