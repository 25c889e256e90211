"""The entry points of inference: their options, privileges and SQL."""

import json
import subprocess

import pytest

from harness import Fails, csv_text, literal, numbered

HOSTILE = ["a'); DROP TABLE x; --", 'b"c', "d\\", "tab\there", "two\nlines", ":name", "select"]


def tables(db):
    sql = "SELECT relname FROM pg_class WHERE relnamespace = %s::regnamespace ORDER BY 1"
    return db.column(sql, db.schema)


def import_schema(db, options="", which="", server="csv"):
    db.run(
        f"IMPORT FOREIGN SCHEMA any_name {which} FROM SERVER {server} INTO {db.schema} {options}"
    )
    return tables(db)


@pytest.mark.parametrize("conforming", ["on", "off"])
def test_ddl_makes_the_same_table_in_psql(db, conforming):
    content = csv_text([HOSTILE, range(7)]).replace(",", "\t").replace("tab\there", '"tab\there"')
    arguments = str(db.write("it's a \\ $(file).csv", content)), '{"names": "exact"}'
    db.set(standard_conforming_strings=conforming)
    db.run("SELECT csv_import('imported', %s, %s)", *arguments)
    ddl = db.value("SELECT ddl FROM csv_sniff(%s, %s)", *arguments)
    assert "\t" not in ddl
    setup = f"SET search_path = {db.schema}; SET standard_conforming_strings = {conforming};\n"
    subprocess.run(
        ["psql", "-qX", "-v", "ON_ERROR_STOP=1"], input=(setup + ddl).encode(), check=True
    )
    definition = """SELECT attname, atttypid, attfdwoptions, ftoptions
                    FROM pg_attribute JOIN pg_foreign_table ON ftrelid = attrelid
                    WHERE attrelid = %s::regclass AND attnum > 0 ORDER BY attnum"""
    assert db.rows(definition, "it_s_a_file") == db.rows(definition, "imported")
    assert [name for name, *_ in db.rows(definition, "imported")] == HOSTILE
    assert db.rows("TABLE it_s_a_file") == [tuple(range(7))]


def test_table_name_is_read_as_sql_reads_one(db):
    path = str(db.write("f.csv", "a\n1\n"))
    for name in "Plain", f'{db.schema}."Two Words"':
        db.run("SELECT csv_import(%s, %s)", name, path)
    assert tables(db) == ["Two Words", "plain"]
    with Fails("already exists"):
        db.run("SELECT csv_import('plain', %s)", path)


def test_only_import_creates_the_server(new_database):
    db = new_database(extension=False)
    db.run("CREATE EXTENSION csv_fdw")
    path = str(db.write("f.csv", "a\n1\n"))
    ddl = db.value("SELECT ddl FROM csv_sniff(%s)", path)
    assert db.column("SELECT srvname FROM pg_foreign_server") == []
    with db.rolled_back():
        assert db.rows(ddl + "TABLE f") == [(1,)]
    db.run("SELECT csv_import('t', %s)", path)
    assert db.column("SELECT srvname FROM pg_foreign_server") == ["csv"]


def test_names_in_a_database_of_another_encoding(new_database):
    db = new_database("LATIN1")
    db.run("SELECT csv_import('t', %s)", str(db.write("f.csv", "Größe,b\n1,é\n")))
    assert db.rows('SELECT "größe", b FROM t') == [(1, "é")]
    for content in "名,b\n1,x\n", "a,b\n1,名\n":
        with Fails("LATIN1", "g.csv"):
            db.run("SELECT csv_import('u', %s)", str(db.write("g.csv", content)))


@pytest.mark.parametrize(
    "options, word",
    [
        ([], "object"),
        ({"sep": ";"}, "delimiter"),
        ({"delimiter": [";"]}, "string"),
        ({"types": "some"}, "infer, text"),
        ({"sample_rows": 0}, "sample_rows"),
        ({"program": "true"}, "program"),
        ({"server": "absent"}, "does not exist"),
    ],
    ids=str,
)
def test_bad_options(db, options, word):
    with Fails(word):
        db.run("SELECT csv_sniff(%s, %s)", str(db.write("f.csv", "a\n1\n")), json.dumps(options))


def test_absolute_path_needs_the_role_whether_or_not_it_exists(db):
    root = db.tree({"f.csv": "a\n1\n"})
    with db.acting_as(db.role("USAGE ON FOREIGN SERVER csv")):
        for path in literal(root), literal(root / "absent"):
            for sql in f"SELECT csv_sniff({path})", f"SELECT csv_import('t', {path})":
                with Fails("pg_read_server_files", code="42501"):
                    db.run(sql)
            with Fails("pg_read_server_files", code="42501"):
                import_schema(db, f"OPTIONS (path {path})")


def test_relative_path_needs_usage_and_stays_in_the_directory(db):
    db.write("outside.csv", "a\n1\n")
    server = db.server(directory=db.tree({"f.csv": "a\n1\n", "sub/g.csv": "b\n2\n"}))
    options = json.dumps({"server": server})
    with db.acting_as(db.role()), Fails(server, code="42501"):
        db.run("SELECT csv_sniff('f.csv', %s)", options)
    with db.acting_as(db.role(f"USAGE ON FOREIGN SERVER {server}")):
        with Fails("outside", code="42501"):
            db.run("SELECT csv_sniff('../outside.csv', %s)", options)
        with Fails("outside", code="42501"):
            import_schema(db, "OPTIONS (path '..')", server=server)
        assert import_schema(db, server=server) == ["f", "sub"]
        assert db.rows("SELECT * FROM f, sub") == [(1, 2)]


FOLDER = {
    "Sales 2024.csv": "a,b\n1,x\n",
    "sales_2024.tsv": "a\tb\n2\ty\n",
    "logs/k=1/part.csv": "a\n3\n",
    "README.md": "not a table",
    "_hidden.csv": "a\n1\n",
}


def test_import_schema(db):
    names = import_schema(db, f"OPTIONS (path {literal(db.tree(FOLDER))}, types 'text')")
    assert names == ["logs", "sales_2024", "sales_2024_2"]
    assert [db.rows(f"TABLE {name}") for name in names] == [
        [("3", "1")],
        [("1", "x")],
        [("2", "y")],
    ]


def test_one_bad_file_fails_the_import_unless_it_is_left_out(db):
    folder = db.tree({**FOLDER, "bad.csv": "a,b\n1\n"})
    options = f"OPTIONS (path {literal(folder)})"
    with Fails("bad.csv", "line 2"):
        import_schema(db, options)
    assert tables(db) == []
    assert import_schema(db, options, "LIMIT TO (sales_2024_2)") == ["sales_2024_2"]
    assert len(import_schema(db, options, "EXCEPT (bad, sales_2024_2)")) == 3


def test_import_schema_needs_a_directory(db):
    with Fails("path"):
        import_schema(db)
    with Fails("absent"):
        import_schema(db, f"OPTIONS (path {literal(db.dir / 'absent')})")
    with Fails("not a directory"):
        import_schema(db, f"OPTIONS (path {literal(db.write('f.csv', 'a'))})")


def test_inference_is_cancellable_and_leaves_no_file_open(db):
    path = str(db.write("f.csv", numbered(50_000)))
    before = db.descriptors()
    db.set(statement_timeout="50ms")
    with Fails(code="57014"):
        db.run("SELECT csv_sniff(%s) FROM generate_series(1, 100000)", path)
    db.set(statement_timeout=None)
    assert db.descriptors() == before


def test_memory_does_not_grow_with_the_file(db):
    small, large = (str(db.write(f"{n}.csv", numbered(20_000) * n)) for n in (2, 100))
    db.run("SELECT csv_sniff(%s)", small)
    before = db.megabytes("VmHWM")
    assert db.value("SELECT row_count FROM csv_sniff(%s)", large) == 2_000_000
    assert db.megabytes("VmHWM") - before < 4
