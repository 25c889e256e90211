"""Options: what is refused at DDL time, who may set what, and which level wins."""

import pytest

from harness import Fails, each

COLUMNS = "id int, v text"
ABSENT = "/no/such/file.csv"

VALID = {
    "format": ["csv"],
    "header": ["true", "false", "match", "ON", "off"],
    "delimiter": ["\t", "~|~", "12345678", "§"],
    "quote": ["'", ""],
    "escape": ["\\", '"'],
    "stray_quotes": ["error", "keep"],
    "line_end": ["any", "lf", "crlf"],
    "comment": ["#", "//"],
    "trim": ["true", "false"],
    "nul_bytes": ["error", "strip"],
    "skip_lines": ["0", "3"],
    "skip_footer": ["0", "3"],
    "short_rows": ["error", "null"],
    "long_rows": ["error", "truncate"],
    "empty_rows": ["keep", "skip"],
    "missing_columns": ["error", "null"],
    "null": ["", "\\N"],
    "default": ["\\D"],
    "decimal_separator": [",", "."],
    "thousands_separator": [",", "\u00a0"],
    "date_order": ["DMY", "MDY", "YMD"],
    "date_format": ["DD.MM.YYYY"],
    "timezone": ["UTC", "Asia/Kolkata"],
    "on_error": ["stop", "ignore", "set_null"],
    "log_verbosity": ["silent", "default", "verbose"],
    "max_record_size": ["64MB", "1kB", "4096"],
    "encoding": ["UTF8", "windows-1252", "cp1252", "UTF-16", "CP932"],
    "parallel_workers": ["0", "4"],
}

INVALID = {
    "format": ["text", "binary"],
    "header": ["maybe", ""],
    "delimiter": ["", "123456789", "\n", "\r", "a\nb"],
    "quote": ["ab", "\n"],
    "escape": ["ab"],
    "escape_unquoted": ["perhaps"],
    "stray_quotes": ["drop"],
    "line_end": ["nel"],
    "trim": ["left"],
    "nul_bytes": ["keep"],
    "skip_lines": ["-1", "two", "1x", "", "99999999999999999999"],
    "skip_footer": ["-1"],
    "short_rows": ["pad"],
    "long_rows": ["null"],
    "empty_rows": ["error"],
    "missing_columns": ["skip"],
    "null": ["a\nb", "a\rb"],
    "date_order": ["DYM"],
    "timezone": ["Nowhere/Land"],
    "on_error": ["continue"],
    "reject_limit": ["0", "-1", "many"],
    "log_verbosity": ["loud"],
    "max_record_size": ["0", "-1", "big", "4GB"],
    "encoding": ["", "no-such", "!!", "UTF-8//IGNORE", "ISO-2022-CN-EXT", "IBM1390"],
    "parallel_workers": ["-1", "few"],
}

CONFLICTS = {
    "two sources": ({"program": "true"}, ["filename", "program"]),
    "delimiter is quote": ({"delimiter": "|", "quote": "|"}, ["delimiter", "quote"]),
    "null holds delimiter": ({"delimiter": ";", "null": "a;b"}, ["null", "delimiter"]),
    "null holds quote": ({"quote": "'", "null": "a'b"}, ["null", "quote"]),
    "default is null": ({"null": "x", "default": "x"}, ["null", "default"]),
    "same separators": (
        {"decimal_separator": ",", "thousands_separator": ","},
        ["decimal_separator", "thousands_separator"],
    ),
}


@pytest.mark.parametrize("option", VALID)
def test_valid_values_are_stored_without_the_file(db, option):
    for value in VALID[option]:
        t = db.table(COLUMNS, filename=ABSENT, **{option: value})
        stored = "SELECT ftoptions FROM pg_foreign_table WHERE ftrelid = %s::regclass"
        assert f"{option}={value}" in db.value(stored, t)


@pytest.mark.parametrize("option", INVALID)
def test_bad_values_fail_at_ddl_time(db, option):
    for value in INVALID[option]:
        with Fails(option):
            db.table(COLUMNS, filename=ABSENT, **{option: value})


@each("options, words", CONFLICTS)
def test_conflicts_fail_at_ddl_time(db, options, words):
    with Fails(*words):
        db.table(COLUMNS, filename=ABSENT, **options)


@pytest.mark.parametrize(
    "typo, name",
    [("delimeter", "delimiter"), ("headers", "header"), ("onerror", "on_error")],
)
def test_unknown_option_hints_at_the_nearest(db, typo, name):
    with Fails(typo, hint=name):
        db.table(COLUMNS, filename=ABSENT, **{typo: "x"})


def test_bad_choice_hints_at_a_good_one(db):
    with Fails("long_rows", hint="truncate"):
        db.table(COLUMNS, filename=ABSENT, long_rows="truncat")


def test_a_table_needs_a_source(db):
    with Fails("filename"):
        db.table(COLUMNS, header=True)


def test_options_in_the_wrong_place(db):
    for option in ("filename", "program", "field", "source", "force_null"):
        with Fails(option):
            db.server(**{option: "true"})
    for option in ("directory", "field", "source", "force_not_null"):
        with Fails(option):
            db.table(COLUMNS, filename=ABSENT, **{option: "true"})
    for option in ("delimiter", "header", "filename"):
        with Fails(option):
            db.table(f"id int OPTIONS ({option} 'true')", filename=ABSENT)
    with Fails("delimiter"):
        db.run("CREATE USER MAPPING FOR PUBLIC SERVER csv OPTIONS (delimiter ';')")
    with Fails("source"):
        db.table("id int OPTIONS (source 'elsewhere')", filename=ABSENT)


def test_alter_is_validated(db):
    t = db.table(COLUMNS, filename=ABSENT)
    with Fails("quote"):
        db.run(f"ALTER FOREIGN TABLE {t} OPTIONS (ADD quote 'ab')")


def test_the_narrowest_level_wins(db):
    server = db.server()
    t = db.table("v text", "w\ns\nt\nc\n", server=server)
    levels = [
        ("FOREIGN DATA WRAPPER csv_fdw", "w", [None, "s", "t", "c"]),
        (f"SERVER {server}", "s", ["w", None, "t", "c"]),
        (f"FOREIGN TABLE {t}", "t", ["w", "s", None, "c"]),
        (f"FOREIGN TABLE {t} ALTER v", "c", ["w", "s", "t", None]),
    ]
    db.run(f"PREPARE cached AS TABLE {t}")
    with db.rolled_back():
        for level, marker, expected in levels:
            db.run(f"ALTER {level} OPTIONS (ADD \"null\" '{marker}')")
            assert db.column("EXECUTE cached") == expected


def test_a_conflict_between_levels_is_an_error(db):
    server = db.server(delimiter="|")
    with Fails("delimiter", "quote"):
        db.read(COLUMNS, "1|a\n", server=server, quote="|")


def test_reject_limit_may_rely_on_the_servers_on_error(db):
    server = db.server(on_error="ignore")
    assert db.read("id int", "1\nx\n", server=server, reject_limit=1) == [(1,)]


def test_reject_limit_needs_on_error(db):
    with Fails("reject_limit", "on_error"):
        db.read("id int", "1\n", reject_limit=1)


@pytest.mark.parametrize(
    "option, needs, other",
    [
        ("filename", "pg_read_server_files", "pg_execute_server_program"),
        ("program", "pg_execute_server_program", "pg_read_server_files"),
    ],
)
def test_a_source_needs_its_role(db, option, needs, other):
    path = db.write("a.csv", "1,a\n")
    source = {option: path if option == "filename" else f"cat {path}"}
    role = db.role("USAGE ON FOREIGN SERVER csv", other)
    with db.acting_as(role), Fails(needs, code="42501"):
        db.table(COLUMNS, **source)
    db.run(f"GRANT {needs} TO {role}")
    with db.acting_as(role):
        t = db.table(COLUMNS, **source)
    db.run(f"REVOKE {needs} FROM {role}")
    with db.acting_as(role):
        assert db.rows(f"TABLE {t}") == [(1, "a")]
        with Fails(needs, code="42501"):
            db.run(f"ALTER FOREIGN TABLE {t} OPTIONS (SET {option} '{ABSENT}')")


def test_a_reader_needs_only_select(db):
    t = db.table(COLUMNS, "1,a\n")
    with db.acting_as(db.role()), Fails(code="42501"):
        db.run(f"SELECT count(*) FROM {t}")
    with db.acting_as(db.role(f"SELECT ON {t}")):
        assert db.rows(f"TABLE {t}") == [(1, "a")]


def test_settings(db, kernels):
    t = db.table(COLUMNS, "1,a\n")
    assert "portable" in kernels
    assert not {"neon", "sse2"} <= set(kernels)
    assert db.scan(f"TABLE {t}")["Kernel"] in kernels
    for kernel in kernels:
        db.set(kernel=kernel)
        assert db.scan(f"TABLE {t}")["Kernel"] == kernel
    for name, value in [("kernel", "mmx"), ("chunk_size", 15), ("pushdown", "half")]:
        with Fails(code="22023"):
            db.set(**{name: value})
