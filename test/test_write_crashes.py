"""A kill or a full disk loses no acknowledged row, and shows no part of a transaction."""

import itertools
import os
import random
import shlex
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest

from harness import LONG, Fails, numbered

COLUMNS = "id int, v text"
TOKEN = "0" * 24
SIZE = 300


def leave_journal(db, state, *changes, staged=None):
    """What a transaction leaves in tree/ when it is killed. A fingerprint of 0 fits any file."""
    entries = [f"csv_fdw 1 {state} {TOKEN}", *changes]
    files = {"journal": "".join(f"{e}\0" for e in entries), TOKEN: "", f"{TOKEN}.0": staged or ""}
    owner = os.stat(os.environ["PGHOST"]).st_uid
    folder = db.tree(files, "tree/.csv_fdw")
    for path in (folder, *folder.iterdir()):
        os.chown(path, owner, -1)


JOURNALS = {
    "torn journal": ("P", ["A 0 4 8 0 a.csv"], [1, 2, 3]),
    "pending append": ("P", ["A 0 4 99 0 a.csv", "end"], [1, 3]),
    "done append": ("D", ["A 0 4 8 0 a.csv", "end"], [1, 2, 3]),
    "another file by now": ("P", ["A 0 4 99 12345 a.csv", "end"], [1, 2, 3]),
    "pending part": ("P", ["N 0 0 0 0 k=1/", "N 1 4 4 0 k=1/b.csv", "end"], [1, 2]),
    "pending truncate": ("P", ["R 0 8 8 0 a.csv", "D 0 4 4 0 k=1/b.csv", "end"], [1, 2, 3]),
    "done truncate": ("D", ["R 0 8 8 0 a.csv", "D 0 4 4 0 k=1/b.csv", "end"], [4]),
    "path that leaves": ("D", ["D 0 8 8 0 ../tree/a.csv", "end"], [1, 2, 3]),
}


@pytest.mark.parametrize("case", JOURNALS)
def test_readers_heed_a_journal_and_the_next_writer_settles_it(db, case):
    state, changes, expected = JOURNALS[case]
    tree = db.tree({"a.csv": "1,a\n2,b\n", "k=1/b.csv": "3,c\n"})
    os.utime(tree / "a.csv", (1e9, 1e9))
    leave_journal(db, state, *changes, staged="4,d\n")
    (db.mkdir("links") / "a.csv").symlink_to(tree / "a.csv")
    server = db.server(directory=db.dir)

    def check():
        for name, wanted in [
            (tree, expected),
            (f"{db.dir}/tr*/**/*.csv", expected),
            ("tree", expected),
            ("tree/a.csv", [n for n in expected if n != 3]),
            (db.dir / "links", [n for n in expected if n != 3]),
            (f"{db.dir}/tr*/a.csv", [n for n in expected if n != 3]),
        ]:
            assert [n for n, _ in db.read(COLUMNS, filename=name, server=server)] == wanted

    check()
    assert bool(db.read(COLUMNS, filename=tree / "k=1")) == (3 in expected)
    t = db.table(COLUMNS, filename=tree, writable=True)
    db.run(f"BEGIN; INSERT INTO {t} VALUES (9, 'z'); ROLLBACK")
    assert not (tree / ".csv_fdw").exists()
    check()


@pytest.fixture
def small_disk(db):
    folder = db.mkdir("small")
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m,mode=777", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode != 0:
        pytest.skip("cannot mount a small tmpfs here")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("rows, word", [(150_000, "stage rows"), (45_000, "write file")])
def test_a_full_disk(db, small_disk, rows, word):
    path = db.write("small/a.csv", numbered(10)[:-1])
    t = db.table(COLUMNS, filename=path, writable=True)
    with Fails(word, "a.csv", code="53100"):
        db.run(f"INSERT INTO {t} SELECT i, 'row ' || i FROM generate_series(1, {rows}) i")
    assert os.listdir(small_disk) == ["a.csv"]
    assert path.read_text() == numbered(10)[:-1]
    db.run(f"INSERT INTO {t} VALUES (11, 'row 11')")
    assert path.read_text() == numbered(11)


def sync_until_restart(db):
    """Syncs make commits long enough to be hit, but would make recovery slow."""
    db.run("ALTER SYSTEM SET fsync = on")
    db.run("SELECT pg_reload_conf()")
    while db.value("SHOW fsync") != "on":
        time.sleep(0.005)
    db.run("ALTER SYSTEM RESET fsync")


def test_kills_under_concurrent_writers(new_cluster):
    db = new_cluster()
    command = shlex.split(os.environ["CSV_FDW_CLUSTER"])
    columns = "batch int, n int, v text"
    parted = f"{columns}, k int OPTIONS (source 'partition')"
    for name, declared, filename in [
        ("file", columns, "a.csv"),
        ("twin", columns, "a.csv"),
        ("parts", parted, "parts/"),
        ("reloaded_file", columns, "b.csv"),
        ("reloaded_parts", parted, "reloaded/"),
    ]:
        db.table(declared, name=name, filename=f"{db.dir}/out/{filename}", writable=True)
    db.mkdir("out")
    batches = itertools.count()
    acknowledged = {name: set() for name in ("file", "parts", "reloaded_file", "reloaded_parts")}

    def write(session, table):
        batch = next(batches)
        partition = ", n % 4" * table.endswith("parts")
        session.run(
            f"TRUNCATE {table};" * table.startswith("reloaded")
            + f"""INSERT INTO {table} SELECT {batch}, n, repeat(e'"x,\\n', n % 40) {partition}
            FROM generate_series(1, {SIZE}) n"""
        )
        acknowledged[table.replace("twin", "file")].add(batch)

    def write_until_killed(session, tables):
        try:
            for table in itertools.cycle(tables):
                write(session, table)
        except psycopg2.Error:
            if not session.connection.closed:
                raise

    def check(session):
        for table, promised in acknowledged.items():
            found = session.rows(f"""SELECT batch, count(*), sum(n),
                bool_and(v = repeat(e'"x,\\n', n % 40)) FROM {table} GROUP BY batch""")
            assert {row[1:] for row in found} <= {(SIZE, SIZE * (SIZE + 1) // 2, True)}
            if table.startswith("reloaded"):
                assert len(found) == 1 and found[0][0] >= max(promised)
            else:
                assert promised <= {row[0] for row in found}

    def start_afresh(session):
        for table in acknowledged:
            acknowledged[table].clear()
            session.run("BEGIN; TRUNCATE " + table)
            write(session, table)
            session.run("COMMIT")

    rng, session, journals = random.Random(7), db, 0
    for kill in range(200 if LONG else 6):
        if kill % 10 == 0:
            start_afresh(session)
        sync_until_restart(session)
        with ThreadPoolExecutor(4) as pool:
            jobs = [
                pool.submit(write_until_killed, db.peer(), tables)
                for tables in (["file", "parts"], ["twin"], ["parts"], list(acknowledged)[2:])
            ]
            time.sleep(rng.uniform(0, 0.15))
            subprocess.run([*command, "kill", db.parameters["host"]], check=True)
        journals += any(path.stat().st_size for path in db.dir.glob("out/**/journal"))
        subprocess.run([*command, "restart", db.parameters["host"]], check=True)
        for job in jobs:
            job.result()
        for connection in db.peers:
            connection.close()
        session = db.peer()
        check(session)
    print(f"{next(batches)} transactions; {journals} kills left a journal")
    for table in acknowledged:
        write(session, table)
    check(session)
    assert not list((db.dir / "out").rglob(".*"))


@pytest.mark.parametrize("fingerprint, rows", [(16227461532828229341, [1, 2]), (1, [1, 2, 3])])
def test_the_fingerprint_of_format_1(db, fingerprint, rows):
    """A journal may outlast an upgrade, so this value must never change."""
    tree = db.tree({"a.csv": "1,a\n2,bb\n3,c\n"})
    leave_journal(db, "P", f"A 0 9 13 {fingerprint} a.csv", "end")
    assert db.column(f"SELECT id FROM {db.table(COLUMNS, filename=tree)}") == rows


@pytest.mark.parametrize(
    "state, change",
    [
        ("D", "D 0 8 8 0 k=1/a.csv"),
        ("D", "R 0 8 8 0 k=1/a.csv"),
        ("P", "N 1 8 8 0 k=1/a.csv"),
        ("P", "A 0 4 8 0 k=1/a.csv"),
        ("P", "A 0 4 8 0 link.csv"),
    ],
)
def test_settling_changes_nothing_through_a_link(db, state, change):
    elsewhere = db.tree({"a.csv": "1,a\n2,b\n"}, "elsewhere")
    tree = db.tree({"own.csv": "3,c\n"})
    (tree / "k=1").symlink_to(elsewhere)
    (tree / "link.csv").symlink_to(elsewhere / "a.csv")
    leave_journal(db, state, change, "end", staged="4,d\n")
    db.run(
        f"INSERT INTO {db.table(COLUMNS, filename=tree / 'own.csv', writable=True)} VALUES (5, 'e')"
    )
    assert (elsewhere / "a.csv").read_text() == "1,a\n2,b\n"
    assert (tree / "own.csv").read_text() == "3,c\n5,e\n"
