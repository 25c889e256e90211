"""A server's `directory` lets its users read inside that folder, and nowhere else."""

import pytest

from harness import Fails

SECRET = "classified"

# Names that lead outside; `outside` and `inside2` lie beside the server's `inside`.
ESCAPES = [
    "../outside/s.csv",
    "sub/../../outside/s.csv",
    "../inside2/s.csv",
    "..",
    "../*/s.csv",
    "*/../../outside/s.csv",
    "**/../outside/*",
    ".?/outside/s.csv",
    "[.][.]/outside/s.csv",
    "links/absolute.csv",
    "links/relative.csv",
    "links/chained.csv",
    "links/folder",
    "links/folder/s.csv",
    "links/folder/*.csv",
    "links/*/s.csv",
    "links/*.csv",
    "links",
]


@pytest.fixture
def server(db):
    db.tree({"s.csv": SECRET}, "outside")
    db.tree({"s.csv": SECRET}, "inside2")
    inside = db.tree({"a.csv": "a\n", "sub/b.csv": "b\n", "sub/c.csv": "c\n"}, "inside")
    links = db.mkdir("inside/links")
    (links / "absolute.csv").symlink_to(db.dir / "outside/s.csv")
    (links / "relative.csv").symlink_to("../../outside/s.csv")
    (links / "chained.csv").symlink_to("relative.csv")
    (links / "folder").symlink_to("../../outside")
    return db.server(directory=inside)


@pytest.fixture
def analyst(db, server):
    """Acts as a role with nothing but USAGE on the servers."""
    role = db.role(f"USAGE ON FOREIGN SERVER {server}, csv")
    with db.acting_as(role):
        yield role


@pytest.mark.parametrize("workers", [0, 2])
def test_relative_names_work(db, server, analyst, workers):
    db.parallel(workers, parallel_leader_participation=False)
    for name, values in [("a.csv", "a"), ("./a.csv", "a"), ("sub", "bc"), ("s*/?.csv", "bc")]:
        rows = db.read("v text", filename=name, server=server)
        assert sorted(rows) == [(value,) for value in values]


@pytest.mark.parametrize("name", ESCAPES)
def test_nothing_outside_is_reached(db, server, analyst, name):
    for statement in ("TABLE {}", "ANALYZE {}", "SELECT * FROM csv_rejects('{}')"):
        # As an integer, the secret would show in an error or a reject if it were read.
        with Fails(without=[SECRET]):
            t = db.table("id int", filename=name, server=server)
            db.run(statement.format(t))


def test_an_outside_path_does_not_show_whether_it_exists(db, server, analyst):
    codes = set()
    for name in ("links/folder/s.csv", "links/folder/absent.csv"):
        with Fails() as failure:
            db.read("v text", filename=name, server=server)
        codes.add(failure.error.pgcode)
    assert len(codes) == 1


def test_a_folder_swapped_for_a_link_during_the_scan(db, server, analyst):
    db.tree({"b.csv": SECRET, "c.csv": SECRET}, "outside")
    db.tree({"a.csv": "a\n" * 5000}, "inside/sub")
    t = db.table("v text", filename="sub", server=server)
    with db.rolled_back():
        db.run(f"DECLARE c CURSOR FOR TABLE {t}; MOVE 1 IN c")
        (db.dir / "inside/sub").rename(db.dir / "inside/moved")
        (db.dir / "inside/sub").symlink_to("../outside")
        try:
            assert set(db.column("FETCH ALL FROM c")) == {"a", "b", "c"}
        except db.connection.Error as error:
            assert "sub" in str(error) and SECRET not in str(error)


def test_other_sources_still_need_their_roles(db, server, analyst):
    absolute = db.dir / "inside/a.csv"
    with Fails("pg_read_server_files", code="42501"):
        db.table("v text", filename=absolute, server=server)
    with Fails("pg_execute_server_program", code="42501"):
        db.table("v text", program="true", server=server)
    t = db.table("v text", filename="a.csv", server=server)
    for change in (f"SET filename '{absolute}'", "DROP filename, ADD program 'true'"):
        with Fails(code="42501"):
            db.run(f"ALTER FOREIGN TABLE {t} OPTIONS ({change})")
    with Fails("directory"):
        db.run(f"ALTER FOREIGN TABLE {t} OPTIONS (ADD directory '{db.dir}')")


def test_a_relative_name_needs_a_directory(db, analyst):
    with Fails("directory"):
        db.read("v text", filename="PG_VERSION")


def test_dropping_the_directory_ends_the_delegation(db, server):
    t = db.table("v text", filename="a.csv", server=server)
    db.run(f"PREPARE cached AS TABLE {t}")
    assert db.column("EXECUTE cached") == ["a"]
    db.run(f"ALTER SERVER {server} OPTIONS (DROP directory)")
    with Fails("directory"):
        db.run("EXECUTE cached")


def test_setting_a_directory_needs_the_role(db):
    role = db.role("USAGE ON FOREIGN DATA WRAPPER csv_fdw")
    with db.acting_as(role):
        with Fails("pg_read_server_files", code="42501"):
            db.server(directory=db.dir)
        own = db.server()
        with Fails("pg_read_server_files", code="42501"):
            db.run(f"ALTER SERVER {own} OPTIONS (ADD directory '{db.dir}')")
    db.run(f"GRANT pg_read_server_files TO {role}")
    with db.acting_as(role):
        db.run(f"ALTER SERVER {own} OPTIONS (ADD directory '{db.dir}')")


def test_a_directory_is_absolute_and_on_a_server(db):
    for directory in ("relative", ""):
        with Fails("directory"):
            db.server(directory=directory)
    with db.rolled_back(), Fails("directory"):
        db.run(f"ALTER FOREIGN DATA WRAPPER csv_fdw OPTIONS (directory '{db.dir}')")
