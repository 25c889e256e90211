"""What INSERT, COPY FROM and TRUNCATE put in files, and what they refuse."""

import gzip
import io
import os
import stat

import pytest

from harness import Fails, each, literal, measures_memory, numbered

COLUMNS = "id int, v text"


def writable(db, columns=COLUMNS, content=None, **options):
    """A table over `out.csv`, or the given filename, and its path."""
    path = db.dir / "out.csv" if content is None else db.write("out.csv", content)
    path = options.pop("filename", path)
    return db.table(columns, filename=path, writable=True, **options), path


def files_in(folder):
    return sorted(str(p.relative_to(folder)) for p in folder.rglob("*") if not p.is_dir())


NEW_FILES = {
    "plain": ({}, b'id,v\n1,"a,b"\n2,\n'),
    "no header": ({"header": False}, b'1,"a,b"\n2,\n'),
    "mark": ({"bom": True}, b'\xef\xbb\xbfid,v\n1,"a,b"\n2,\n'),
    "quote all": ({"quote_all": True}, b'"id","v"\n"1","a,b"\n"2",\n'),
    "dialect": (
        {"delimiter": "||", "null": "NA", "line_end": "crlf"},
        b"id||v\r\n1||a,b\r\n2||NA\r\n",
    ),
    "skipped lines": ({"skip_lines": 2}, b'\n\nid,v\n1,"a,b"\n2,\n'),
    "utf-16": ({"encoding": "UTF-16"}, '\ufeffid,v\n1,"a,b"\n2,\n'.encode("utf-16-le")),
    "utf-16be": ({"encoding": "UTF-16BE"}, 'id,v\n1,"a,b"\n2,\n'.encode("utf-16-be")),
    "spreadsheet": ({"spreadsheet": True}, b'\xef\xbb\xbfid,v\r\n1,"a,b"\r\n2,\r\n'),
}


@each("options, expected", NEW_FILES)
@pytest.mark.parametrize("between", [";", "; COMMIT; BEGIN;"])
def test_a_new_file_gets_its_header_and_mark_once(db, options, expected, between):
    t, path = writable(db, **options)
    assert db.rows(f"TABLE {t}") == []
    db.run(
        f"BEGIN; INSERT INTO {t} VALUES (1, 'a,b') {between} INSERT INTO {t} VALUES (2, NULL);"
        "COMMIT"
    )
    assert path.read_bytes() == expected
    assert db.rows(f"TABLE {t}") == [(1, "a,b"), (2, None)]
    assert os.listdir(db.dir) == ["out.csv"]
    assert stat.S_IMODE(path.stat().st_mode) == 0o644


BIG_ENDIAN = "utf-16-be"
APPENDS = {
    "column order": ("V,ID\na,1\n", "é,2\n", {}),
    "extra fields": ("id,x,v\n1,x,a\n", "2,,é\n", {}),
    "found delimiter": ("id;v\n1;a\n", "2;é\n", {}),
    "sep line": ("sep=|\nid|v\n", "2|é\n", {}),
    "title": ("Report\n\nid,v\n1,a\n", "2,é\n", {}),
    "crlf": ("id,v\r\n1,a\r\n", "2,é\r\n", {}),
    "cr": ("id,v\r1,a\r", "2,é\r", {}),
    "no last line end": ("id,v\r\n1,a", "\r\n2,é\r\n", {}),
    "closed quote last": ('id,v\n1,"a\nb"', "\n2,é\n", {}),
    "bare header": ("id,v", "\n2,é\n", {}),
    "comment last": ('id,v\n1,a\n#,"x', "\n2,é\n", {"comment": "#"}),
    "only comments": ("# x", "\nid,v\n2,é\n", {"comment": "#", "header": True}),
    "no header": ("1,a\n", "2,é\n", {}),
    "by position": ("a,b\n1,a\n", "2,é\n", {"header": True}),
    "surplus field": ("id,v\n1,a,\n", "2,é,\n", {}),
    "inch mark": ('id,v\n1,3" pipe\n', "2,é\n", {}),
    "empty": ("", "id,v\n2,é\n", {}),
    "only a mark": ("\ufeff", "id,v\n2,é\n", {"header": "match"}),
    "no second mark": ("id,v\n", "2,é\n", {"bom": True}),
    "byte order": ("\ufeffid,v\n1,a".encode(BIG_ENDIAN), "\n2,é\n".encode(BIG_ENDIAN), {}),
    "latin1": (b"id,v\n1,\xe9\n", b"2,\xe9\n", {"encoding": "LATIN1"}),
    "long": (numbered(40_000)[:-1], "\n2,é\n", {}),
    "long quoted tail": ('1,"' + ',""\n' * 100_000 + '"\n', "2,é\n", {}),
}


@each("before, added, options", APPENDS)
def test_an_append_follows_the_file(db, before, added, options):
    t, path = writable(db, content=before, **options)
    old = [] if before == "\ufeff" else db.rows(f"TABLE {t}")
    db.run(f"BEGIN; INSERT INTO {t} VALUES (2, 'é')")
    if before != "\ufeff":
        assert db.rows(f"TABLE {t}") == [*old, (2, "é")]
    db.run("COMMIT")
    whole = before + added
    assert path.read_bytes() == (whole if isinstance(whole, bytes) else whole.encode())
    assert db.rows(f"TABLE {t}") == [*old, (2, "é")]


@pytest.mark.parametrize("encoding", ["ISO-2022-JP", "ISO-2022-KR", "UTF-7"])
def test_appends_in_an_encoding_with_shifts(db, encoding):
    t, _ = writable(db, encoding=encoding)
    for _ in range(3):
        db.run(f"INSERT INTO {t} VALUES (1, 'a日')")
    assert db.rows(f"TABLE {t}") == [(1, "a日")] * 3


def test_an_append_reads_only_the_ends_of_the_file(db):
    t, _ = writable(db, content=numbered(1000) * 2000)
    counter = r"SELECT substring(pg_read_file('/proc/self/io', 0, 999), 'rchar: (\d+)')::bigint"
    before = db.value(counter)
    db.run(f"INSERT INTO {t} VALUES (1, 'a')")
    assert db.value(counter) - before < 2_000_000


ROW = "(1, 'a')"
REFUSALS = {
    "footer": ("id,v\n", {"skip_footer": 1}, ROW, "skip_footer"),
    "open quote": ('id,v\n1,"a\n2,b\n', {}, ROW, "open quote"),
    "open quote, long": (numbered(40_000) + '1,"a\n2,b\n', {}, ROW, "open quote"),
    "open escape": ("1,a\\", {"escape": "\\", "escape_unquoted": True}, ROW, "escape"),
    "ctrl-z": ("id,v\n1,a\n\x1a", {}, ROW, "Ctrl-Z"),
    "half a unit": ("\ufeff1,a\n".encode("utf-16-le") + b"x", {}, ROW, "half a character"),
    "left in JIS Roman": (b"1,\x1b(Ja\n", {"encoding": "ISO-2022-JP"}, "(1, '~')", "shifted"),
    "left in kanji": (b'1,\x1b$B$"', {"encoding": "ISO-2022-JP"}, ROW, "shifted"),
    "shifted out": (b"\x1b$)C1,\x0e0!", {"encoding": "ISO-2022-KR"}, ROW, "shifted"),
    "other delimiter": ("id,v\n1,x\n", {"delimiter": ";"}, ROW, "delimiter"),
    "other delimiter, no header": ("1;x\n", {}, ROW, "delimiter"),
    "wider rows": ("1,x,y\n", {}, ROW, "number of fields"),
    "other encoding": (b"id,v\n1,caf\xe9\n2,x\n", {}, ROW, "0xe9"),
    "other encoding, long": (numbered(40_000).encode() + b"1,caf\xe9", {}, ROW, "0xe9"),
    "compressed": (gzip.compress(b"id,v\n"), {}, ROW, "compressed"),
    "wrong header": ("id,w\n", {"header": "match"}, ROW, "header"),
    "too few lines": ("x\n", {"skip_lines": 3}, ROW, "skip_lines"),
    "no field": ("id\n1\n", {"missing_columns": "null"}, ROW, "no field"),
    "no quoting": ("id,v\n", {"quote": ""}, "(1, 'a,b')", "quote"),
    "no quoting, empty": ("id,v\n", {"quote": ""}, "(1, '')", "quote"),
    "no quoting, comment": ("v,id\n", {"quote": "", "comment": "#"}, "(1, '#a')", "comment"),
    "no quoting, trim": ("id,v\n", {"quote": "", "trim": True}, "(1, ' a')", "quote"),
    "empty row": ("id,v\n", {"empty_rows": "skip"}, "(NULL, NULL)", "empty_rows"),
    "long record": ("id,v\n", {"max_record_size": 9}, "(1, 'a,b,c,d')", "max_record_size"),
    "latin1": ("id,v\n", {"encoding": "LATIN1"}, "(1, 'a€')", "U+20AC"),
    "sjis": ("id,v\n", {"encoding": "SJIS"}, "(1, 'あ😀')", "U+1F600"),
    "lookalike": ("id,v\n", {"encoding": "CP932"}, "(1, '¥')", "U+00A5"),
    "vanishing": ("id,v\n", {"encoding": "CP932"}, "(1, 'a\U000e0041b')", "U+E0041"),
}


@each("content, options, row, word", REFUSALS)
def test_a_refusal_leaves_the_file_alone(db, content, options, row, word):
    t, path = writable(db, content=content, **options)
    before = path.read_bytes()
    with Fails(word):
        db.run(f"INSERT INTO {t} VALUES {row}")
    assert path.read_bytes() == before
    assert os.listdir(db.dir) == ["out.csv"]


@pytest.mark.parametrize(
    "content, options",
    [
        (b"1\n", {"short_rows": "null"}),
        (b"1,x,y\n", {"long_rows": "truncate"}),
        (b"1\n2,\xe9\n", {"on_error": "ignore"}),
        (b"# caf\xe9\n1,x\n# caf\xe9", {"comment": "#"}),
    ],
)
def test_flaws_that_a_scan_passes_do_not_stop_an_append(db, content, options):
    t, path = writable(db, content=content, **options)
    db.run(f"INSERT INTO {t} VALUES (9, 'z')")
    assert path.read_bytes() == content.removesuffix(b"\n") + b"\n9,z\n"
    assert db.rows(f"TABLE {t}")[-1] == (9, "z")


def test_an_escape_tells_a_text_from_the_null_marker(db):
    t, path = writable(db, quote="", escape="\\", escape_unquoted=True, null="\\N")
    db.run(f"INSERT INTO {t} VALUES (1, NULL), (2, '\\N')")
    assert path.read_text() == "id,v\n1,\\N\n2,\\\\N\n"
    assert db.rows(f"TABLE {t}") == [(1, None), (2, "\\N")]


@each(
    "column, value, word",
    {
        "force_null": ("v text OPTIONS (force_null 'true')", "''", "force_null"),
        "force_not_null": ("v text OPTIONS (force_not_null 'true')", "NULL", "force_not_null"),
        "line": ("v int OPTIONS (source 'line')", "7", "stored"),
        "partition": ("v int OPTIONS (source 'partition')", "7", "filename"),
        "seconds": (
            "v timestamp OPTIONS (date_format 'YYYY-MM-DD HH24:MI')",
            "'2024-01-02 03:04:05'",
            "date_format",
        ),
        "century": ("v date OPTIONS (date_format 'DD.MM.YY')", "'1901-01-01'", "date_format"),
        "infinity": ("v date OPTIONS (date_format 'DD.MM.YYYY')", "'infinity'", "date_format"),
        "timetz": ("v timetz OPTIONS (date_format 'HH24:MITZH')", "'12:00+01'", "timetz"),
        "not null": ("v int NOT NULL", "NULL", "not-null"),
        "check": ("v int CHECK (v > 0)", "0", "check constraint"),
    },
)
def test_a_value_that_would_not_read_back(db, column, value, word):
    t, _ = writable(db, f"id int, {column}")
    with Fails(word):
        db.run(f"INSERT INTO {t} VALUES (1, {value})")
    assert os.listdir(db.dir) == []


def test_a_row_that_would_pass_for_a_header(db):
    t, _ = writable(db, "a text, b text", "x,y\n")
    with Fails("header"):
        db.run(f"INSERT INTO {t} VALUES ('a', 'b')")
    db.run(f"ALTER FOREIGN TABLE {t} OPTIONS (header 'false'); INSERT INTO {t} VALUES ('a', 'b')")
    assert db.rows(f"TABLE {t}") == [("x", "y"), ("a", "b")]


def test_column_options(db):
    t, path = writable(
        db,
        """gone int, n numeric OPTIONS (decimal_separator ',', thousands_separator '.'),
        z int OPTIONS (null '0'), d text OPTIONS ("default" 'D', field 'the d') DEFAULT 'x',
        day date OPTIONS (date_format 'DD/MM/YYYY'), iso date OPTIONS (date_order 'DMY'),
        at timestamptz OPTIONS (timezone 'Asia/Kolkata'),
        local timestamptz OPTIONS (timezone 'Europe/Paris', date_format 'YYYY-MM-DD HH24:MI'),
        both_ text OPTIONS (null 'N', force_null 'true', force_not_null 'true'),
        twice int GENERATED ALWAYS AS (z * 2) STORED""",
    )
    db.run(f"ALTER FOREIGN TABLE {t} DROP gone")
    values = "1234.50, 0, 'D', '2024-03-05', '2024-03-05', '2024-03-05Z', '2024-03-05Z', NULL"
    written = db.texts(f"INSERT INTO {t} VALUES ({values}) RETURNING *")
    assert path.read_text() == (
        "n,z,the d,day,iso,at,local,both_\n"
        '"1234,50","0","D",05/03/2024,2024-03-05,2024-03-05 05:30:00+05:30,2024-03-05 01:00,"N"\n'
    )
    assert db.texts(f"TABLE {t}") == written


def test_a_spreadsheet_gets_no_formulas(db):
    t, path = writable(db, "n int, x float8, v text", spreadsheet=True)
    texts = ["=1+1", "+1", "-1", "@a", "\ta", " =a", "'=a", "'a", "a=b", "=a,b"]
    db.run(f"INSERT INTO {t} SELECT -1, -0.5, unnest(%s)", texts)
    fields = ["'=1+1", "'+1", "'-1", "'@a", "'\ta", "' =a", "''=a", "'a", "a=b", '"\'=a,b"']
    assert path.read_text().split("\n")[1:-1] == [f"-1,-0.5,{field}" for field in fields]
    assert db.column(f"SELECT v FROM {t}") == texts
    assert db.value(f"SELECT count(*) FROM {t} WHERE v LIKE '=%'") == 2


def test_tables_that_take_no_writes(db):
    path = db.write("out.csv", "1,a\n")
    for options, word in [
        ({"filename": path}, "writable"),
        ({"program": "true", "writable": True}, "program"),
        ({"filename": db.dir / "*.csv", "writable": True}, "glob"),
        ({"filename": db.dir / "new.csv.gz", "writable": True}, "compress"),
        ({"filename": db.dir / "no/such.csv", "writable": True}, "such.csv"),
        ({"filename": db.dir / ".csv_fdw/", "writable": True}, "reserved"),
        ({"filename": path, "server": db.server(writable=True)}, "relative"),
    ]:
        t = db.table(COLUMNS, **options)
        for statement in (f"INSERT INTO {t} VALUES {ROW}", f"TRUNCATE {t}"):
            with Fails(word):
                db.run(statement)
    t = db.table(COLUMNS, filename=path, writable=True)
    for statement in (f"UPDATE {t} SET id = 2", f"DELETE FROM {t}"):
        with Fails("only INSERT", code="0A000"):
            db.run(statement)
    db.run(f"EXPLAIN INSERT INTO {t} VALUES {ROW}")
    assert os.listdir(db.dir) == ["out.csv"] and path.read_text() == "1,a\n"


def test_copy_and_routing(db):
    db.run(f"""CREATE TABLE p ({COLUMNS}) PARTITION BY RANGE (id);
        CREATE TABLE heap PARTITION OF p FOR VALUES FROM (20) TO (30)""")
    low, path = writable(db, "v text, id int")
    db.run(f"ALTER TABLE p ATTACH PARTITION {low} FOR VALUES FROM (0) TO (10)")
    db.run("INSERT INTO p VALUES (1, 'a'), (21, 'b')")
    cursor = db.connection.cursor()
    cursor.copy_expert("COPY p FROM STDIN (FORMAT csv)", io.StringIO("2,c\n22,d\n"))
    cursor.copy_expert(f"COPY {low} FROM STDIN (FORMAT csv)", io.StringIO("e,3\n"))
    assert path.read_text() == "v,id\na,1\nc,2\ne,3\n"
    with Fails("partition constraint"):
        db.run(f"INSERT INTO {low} VALUES ('x', 15)")
    role = db.role("INSERT ON p")
    db.run("ALTER TABLE p ENABLE ROW LEVEL SECURITY; CREATE POLICY odd ON p WITH CHECK (id = 5)")
    with db.acting_as(role), Fails("row-level security"):
        db.run("INSERT INTO p VALUES (4, 'x')")
    db.run("TRUNCATE p")
    assert path.read_text() == "v,id\n"


@pytest.mark.parametrize("merge", [False, True])
def test_a_row_that_moves_in_meets_the_update_policy(db, merge):
    if merge and db.version < 15:
        pytest.skip("no MERGE")
    t, _ = writable(db)
    db.run(f"""CREATE TABLE p ({COLUMNS}) PARTITION BY LIST (id);
        CREATE TABLE heap PARTITION OF p FOR VALUES IN (1);
        ALTER TABLE p ATTACH PARTITION {t} FOR VALUES IN (2, 3);
        INSERT INTO p VALUES (1, 'a');
        ALTER TABLE p ENABLE ROW LEVEL SECURITY;
        CREATE POLICY seen ON p FOR SELECT USING (true);
        CREATE POLICY added ON p FOR INSERT WITH CHECK (id = 3);
        CREATE POLICY moved ON p FOR UPDATE USING (true) WITH CHECK (id = 2)""")
    move = (
        "MERGE INTO p USING (SELECT) s ON id = 1 WHEN MATCHED THEN UPDATE SET id = %s"
        if merge
        else "UPDATE p SET id = %s WHERE id = 1"
    )
    with db.acting_as(db.role("SELECT, INSERT, UPDATE ON p")):
        if merge:
            with Fails("row-level security"):
                db.run(
                    "MERGE INTO p USING (SELECT) s ON id = 1 AND v = 'b' WHEN NOT MATCHED "
                    "THEN INSERT VALUES (2, 'b')"
                )
        with Fails("row-level security"):
            db.run(move, 3)
        db.run(move, 2)
    assert db.rows("TABLE p") == [(2, "a")]


def test_truncate_keeps_the_top_and_the_rights(db):
    t, path = writable(db, content='\ufeffTitle\r\nv;id\r\na;1\r\n"open')
    path.chmod(0o606)
    db.run(f"TRUNCATE {t}; INSERT INTO {t} VALUES (2, 'b')")
    assert path.read_bytes().decode() == "\ufeffTitle\r\nv;id\r\nb;2\r\n"
    assert stat.S_IMODE(path.stat().st_mode) == 0o606


def test_a_link_is_written_through(db):
    path = db.write("real/a.csv", "id,v\n1,a\n")
    (db.dir / "link.csv").symlink_to("real/a.csv")
    t, link = writable(db, filename=db.dir / "link.csv")
    db.run(f"TRUNCATE {t}; INSERT INTO {t} VALUES (2, 'b')")
    assert link.is_symlink() and path.read_text() == "id,v\n2,b\n"


PARTITIONED = "id int, k text OPTIONS (source 'partition')"


@pytest.mark.parametrize("codec, suffix", [("none", ".csv"), ("gzip", ".gz"), ("zstd", ".zst")])
def test_a_directory_gets_part_files(db, codec, suffix):
    t, _ = writable(db, filename=f"{db.dir}/a/b/", compression=codec)
    insert = f"INSERT INTO {t} SELECT i, 'row ' || i FROM generate_series(%s, %s) i"
    db.run("BEGIN")
    db.run(insert, 1, 99_000)
    db.run("SAVEPOINT s")
    db.run(insert, -5000, 0)
    db.run("ROLLBACK TO s")
    db.run(insert, 99_001, 99_999)
    db.run("COMMIT")
    db.run(insert, 100_000, 100_000)
    first, second = sorted((db.dir / "a/b").iterdir())
    assert first.suffix == second.suffix == suffix
    assert db.column(f"SELECT id FROM {t}") == list(range(1, 100_001))
    if codec == "gzip":
        assert gzip.decompress(first.read_bytes()).decode() == "id,v\n" + numbered(99_999)


def test_partition_values_are_escaped(db):
    t, _ = writable(db, PARTITIONED, filename=f"{db.dir}/out/")
    names = {
        "../../x": "..%2F..%2Fx",
        "a b%=": "a%20b%25%3D",
        "é": "é",
        "": "",
        None: "__HIVE_DEFAULT_PARTITION__",
        "__HIVE_DEFAULT_PARTITION__": "%5F_HIVE_DEFAULT_PARTITION__",
        "NULL": "%4EULL",
    }
    db.run(f"INSERT INTO {t} SELECT n, k FROM unnest(%s) WITH ORDINALITY u (k, n)", list(names))
    assert sorted(os.listdir(db.dir / "out")) == sorted(f"k={n}" for n in names.values())
    assert db.column(f"SELECT k FROM {t} ORDER BY id") == list(names)
    with Fails("too long"):
        db.run(f"INSERT INTO {t} VALUES (1, repeat('/', 100))")


def test_two_columns_cannot_share_a_directory_name(db):
    columns = f"{PARTITIONED}, twin text OPTIONS (source 'partition', field 'k')"
    t, _ = writable(db, columns, filename=f"{db.dir}/out/")
    with Fails("twin", "same partition"):
        db.run(f"INSERT INTO {t} VALUES (1, 'a', 'b')")
    assert os.listdir(db.dir) == []


def test_a_link_to_a_directory_is_not_written_through(db):
    tree, outside = db.tree({"k=a/1.csv": "1\n"}), db.tree({"deep/2.csv": "2\n"}, "outside")
    (tree / "k=b").symlink_to(outside)
    (db.dir / "link").symlink_to(tree)
    t, _ = writable(db, PARTITIONED, filename=db.dir / "link")
    for statement in (f"TRUNCATE {t}", f"INSERT INTO {t} VALUES (3, 'a'), (4, 'b')"):
        with Fails("symbolic link", code="42501"):
            db.run(statement)
    assert files_in(outside) == ["deep/2.csv"]
    db.run(f"INSERT INTO {t} VALUES (3, 'a')")
    assert sorted(db.column(f"SELECT id FROM {t}")) == [1, 2, 3]


def test_a_writer_passes_over_a_special_file_without_naming_it(db):
    os.mkfifo(db.mkdir("out/k=secret") / "a.csv")
    t, _ = writable(db, PARTITIONED, filename=db.dir / "out", header=True)
    with db.acting_as(db.role(f"INSERT, TRUNCATE ON {t}")):
        db.run(f"INSERT INTO {t} VALUES (1, 'a')")
        db.run(f"TRUNCATE {t}")
    assert files_in(db.dir) == ["out/k=secret/a.csv"]


def test_a_table_on_one_partition(db):
    t, _ = writable(db, PARTITIONED, filename=f"{db.dir}/k=a/")
    db.run(f"INSERT INTO {t} VALUES (1, 'a')")
    with Fails("filename"):
        db.run(f"INSERT INTO {t} VALUES (2, 'b')")
    assert db.read(PARTITIONED, filename=db.dir) == [(1, "a")]


def test_new_parts_copy_a_header_that_is_taken_by_position(db):
    t, _ = writable(db, filename=db.tree({"a.csv": "x,y\n1,a\n"}), header=True)
    db.run(f"INSERT INTO {t} VALUES (2, 'b')")
    assert db.rows(f"TABLE {t}") == [(1, "a"), (2, "b")]


def test_truncate_removes_only_what_the_table_reads(db):
    kept = ["_SUCCESS", "_temporary/a.csv", "k=b/.crc"]
    tree = db.tree(dict.fromkeys([*kept, "k=a/1.csv", "k=a/2.csv", "k=b/1.csv"], "1\n"))
    t, _ = writable(db, PARTITIONED, filename=tree)
    db.run(f"INSERT INTO {t} VALUES (1, 'c'); TRUNCATE {t}")
    assert files_in(tree) == kept
    assert sorted(os.listdir(tree)) == ["_SUCCESS", "_temporary", "k=b"]


def test_a_commit_that_the_file_system_refuses_bars_no_later_one(db):
    tree = db.tree({"k=file": "1\n", "a.csv": "1,a\n"})
    before = files_in(tree)
    parts, _ = writable(db, PARTITIONED, filename=tree)
    file, path = writable(db, filename=tree / "a.csv")
    with Fails("Not a directory"):
        db.run(f"INSERT INTO {parts} VALUES (1, 'fine'), (2, 'file')")
    db.run(f"BEGIN; INSERT INTO {file} VALUES {ROW}")
    path.chmod(0o444)
    with Fails("a.csv", code="42501"):
        db.run("COMMIT")
    (tree / "closed").mkdir()
    closed = db.write("tree/closed/b.csv", "1\n").parent
    closed.chmod(0o555)
    with Fails("truncate", code="42501"):
        db.run(f"TRUNCATE {parts}")
    closed.chmod(0o777)
    assert files_in(tree) == sorted([*before, "closed/b.csv"])
    db.run(f"TRUNCATE {parts}")
    assert os.listdir(tree) == ["closed"]


def test_a_server_delegates_writing_in_its_directory(db):
    inside, outside = db.mkdir("inside"), db.mkdir("outside")
    secret = db.write("outside/a.csv", "1,a\n")
    (inside / "file.csv").symlink_to("../outside/a.csv")
    (inside / "dangling.csv").symlink_to(outside / "new.csv")
    (inside / "k=out").symlink_to("../outside")
    server = db.server(directory=inside, writable=True)
    with db.acting_as(db.role(f"USAGE ON FOREIGN SERVER {server}")):
        for name in ("a.csv", "parts/"):
            t = db.table(COLUMNS, filename=name, server=server)
            assert db.rows(f"INSERT INTO {t} VALUES {ROW}; TABLE {t}") == [(1, "a")]
            assert db.rows(f"TABLE {t}") == [(1, "a")]
            db.run(f"TRUNCATE {t}")
            assert db.rows(f"TABLE {t}") == []
        for name in ("../outside/a.csv", "../new/", "file.csv", "dangling.csv", "k=out/x/"):
            t = db.table(COLUMNS, filename=name, server=server)
            for statement in (f"INSERT INTO {t} VALUES {ROW}", f"TRUNCATE {t}"):
                with Fails("outside", code="42501"):
                    db.run(statement)
        t = db.table(PARTITIONED, filename=".", server=server)
        with Fails("outside", code="42501"):
            db.run(f"INSERT INTO {t} VALUES (1, 'out')")
    assert not (inside / ".csv_fdw").exists()
    assert files_in(outside) == ["a.csv"] and secret.read_text() == "1,a\n"
    assert sorted(os.listdir(db.dir)) == ["inside", "outside"]


def test_a_server_owner_cannot_redirect_writes(db):
    server = db.server(directory=db.mkdir("meant"))
    t = db.table(COLUMNS, filename="a.csv", server=server, writable=True)
    db.run(f"INSERT INTO {t} VALUES {ROW}")
    owner = db.role("pg_read_server_files")
    db.run(f"ALTER SERVER {server} OWNER TO {owner}")
    other = db.mkdir("other")
    with db.acting_as(owner):
        db.run(f"ALTER SERVER {server} OPTIONS (SET directory {literal(other)})")
    with Fails("pg_write_server_files", code="42501"):
        db.run(f"INSERT INTO {t} VALUES {ROW}")
    assert os.listdir(other) == []


@measures_memory
def test_memory_and_descriptors_stay_flat(db):
    t, _ = writable(db, f"v text, {PARTITIONED}", filename=f"{db.dir}/out/")
    insert = f"""INSERT INTO {t} SELECT repeat('x', 300), i, mod(i, %s)
        FROM (SELECT generate_series(1, %s)) s (i)"""
    db.run(insert, 1, 10)
    descriptors, peak = db.descriptors(), db.megabytes("VmHWM")
    db.run("BEGIN")
    db.run(insert, 1, 200_000)
    db.run(insert, 400, 200_000)
    assert db.descriptors() <= descriptors + 1
    assert db.megabytes("VmHWM") < peak + 40
    db.run("ROLLBACK")
    assert db.descriptors() == descriptors


@pytest.mark.parametrize("kind, value", [("midnight", "'{}'"), ("midnight[]", "'{{{}}}'")])
def test_a_value_must_pass_its_domain_as_a_scan_will_check_it(db, kind, value):
    db.run("CREATE DOMAIN midnight AS timestamptz CHECK (value::time = '00:00')")
    db.set(timezone="Asia/Tokyo")
    t, _ = writable(db, f"at {kind}", timezone="UTC")
    insert = f"INSERT INTO {t} VALUES ({value.format('2024-01-01')})"
    with Fails("midnight"):
        db.run(insert)
    db.run(f"ALTER FOREIGN TABLE {t} OPTIONS (SET timezone 'Asia/Tokyo')")
    db.run(insert)
    db.set(timezone="UTC")
    assert "2023-12-31 15:00" in db.value(f"SELECT at::text FROM {t}")


@pytest.mark.parametrize("size", range(40060, 40066))
def test_an_append_follows_the_line_end_of_a_long_skipped_line(db, size):
    t, path = writable(db, content="x" * size + "\r\n", skip_lines=1, header=False)
    db.run(f"INSERT INTO {t} VALUES (1, 'a')")
    assert path.read_bytes()[size:] == b"\r\n1,a\r\n"
