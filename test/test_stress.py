"""Files that once took quadratic time, unbounded memory or a wrong turn."""

import gzip
import struct
import zlib

import pytest

from harness import Fails, each, long_test, measures_memory, numbered
from test_limits import COLUMNS, MEGABYTE, peak_growth

# A line whose quoted field no later line closes.
NEVER_CLOSED = {
    "opened": ('1,"a\n', {}),
    "doubled": ('1,""a\n', {}),
    "opened, under keep": ('1,"a\n', {"stray_quotes": "keep"}),
    "doubled, under keep": ('1,""a\n', {"stray_quotes": "keep"}),
    "followed by text, under keep": ('1,"Bob" Smith\n', {"stray_quotes": "keep"}),
}


@each("line, options", NEVER_CLOSED)
@pytest.mark.parametrize("workers", [0, 2])
def test_each_of_many_broken_quotes_costs_one_record(db, line, options, workers):
    """Reading from each of them to the end of the file would take minutes."""
    content = (line * 999 + "2,good\n") * 150
    db.parallel(workers, statement_timeout="60s")
    assert db.read(COLUMNS, content, on_error="ignore", **options) == [(2, "good")] * 150
    assert db.noticed(999 * 150)
    with Fails("line 1", "quote"):
        db.read(COLUMNS, content, **options)


def test_a_long_field_may_have_quotes_on_every_line(db):
    doubled, within = '"a" b\n' * 500, 'a "b" c\n' * 500
    db.check(COLUMNS, '1,"' + doubled.replace('"', '""') + '"\n', [(1, doubled)])
    db.check(COLUMNS, f'1,"{within}"\n', [(1, within)], stray_quotes="keep")
    db.check(
        COLUMNS, f'1,"x\n{doubled[:192]}"\n', [(1, f"x\n{doubled[:192]}")], stray_quotes="keep"
    )


@pytest.mark.parametrize("quote", ['"', ""])
@pytest.mark.parametrize("shift", ["", "x"])
def test_an_escape_may_straddle_the_steps_of_a_long_field(db, quote, shift):
    content = f"1,{quote}{shift}" + "\\\\" * MEGABYTE + f"{quote}\n"
    rows = db.read(COLUMNS, content, escape="\\", escape_unquoted=True)
    assert rows == [(1, shift + "\\" * MEGABYTE)]


def test_a_footer_holds_back_only_so_much(db):
    blanks = gzip.compress(b"\n" * MEGABYTE)
    assert db.read(COLUMNS, "1,a\ntotal\n" + "\n" * 500_000, skip_footer=1) == [(1, "a")]
    with Fails("footer", hint="skip_footer", code="54000"):
        db.read(COLUMNS, gzip.compress(b"1,a\ntotal\n") + blanks * 100, skip_footer=1)


@pytest.mark.parametrize("workers", [0, 2])
def test_the_longest_footer(db, workers):
    t = db.table(COLUMNS, numbered(300_000), skip_footer=100_000)
    db.parallel(workers, chunk_size=64, statement_timeout="60s")
    assert db.rows(f"SELECT count(*), max(id) FROM {t}") == [(200_000, 200_000)]


@measures_memory
def test_the_search_for_a_header_holds_few_long_records(db):
    t = db.table(COLUMNS, gzip.compress(b"1," + b"x" * 2 * MEGABYTE + b"\n") * 25)
    assert peak_growth(db, f"SELECT count(*) FROM {t}") < 16


def test_lines_are_right_after_going_back(db):
    """The line column is read to a batch's end before its first reject is reported."""
    columns = f"at bigint OPTIONS (source 'line'), {COLUMNS}"
    t = db.table(columns, '1,"a\r\nb"\r\nx,"\n"\n' * 1500)
    assert db.rejects(t, "line") == [(4 * i + 3,) for i in range(1500)]


def test_a_lone_line_feed_in_a_comment_is_a_line(db):
    content = "1,a\r\n#" + "x" * 300 + "\n" + "y" * 300 + "\r\n2,b\r\n"
    columns = COLUMNS + ", at int OPTIONS (source 'line')"
    db.check(columns, content, [(1, "a", 1), (2, "b", 4)], line_end="crlf", comment="#")


@each(
    "content, options, line",
    {
        "comment": ("1,a\n#{}\n2,b\n", {"comment": "#"}, 2),
        "first comment": ("#{}\n2,b\n", {"comment": "#"}, 1),
        "skipped line": ("{}\n2,b\n", {"skip_lines": 1}, 1),
        "header": ("id,v,{}\n2,b,\n", {}, 1),
        "footer": ("1,a\n{}", {"skip_footer": 1}, 2),
    },
)
@pytest.mark.parametrize("workers", [0, 2])
def test_max_record_size_holds_at_any_read_size(db, content, options, line, workers):
    db.parallel(workers)
    too_long = Fails(f"line {line}", "max_record_size")
    db.check(COLUMNS, content.format("x" * 3000), too_long, max_record_size="1kB", **options)


def test_a_surplus_field_that_only_looks_empty(db):
    extra = Fails("line 2", "extra data")
    db.check(COLUMNS, "1,a,\n2,b,c\\,\n", extra, escape="\\", escape_unquoted=True)
    db.check(COLUMNS, "1||a||\n2||b|||\n", extra, delimiter="||")


def test_a_matched_header_alone_ends_in_a_delimiter(db):
    db.check(COLUMNS, "id,v,\n1,a\n", [(1, "a")], header="match")


@pytest.mark.parametrize("size", [10, 5000, 65_535])
def test_a_long_gzip_header(db, size):
    every_part = b"\x1f\x8b\x08\x1e\0\0\0\0\0\3" + struct.pack("<H", size) + b"e" * size
    every_part += b"n" * size + b"\0" + b"c" * size + b"\0"
    member = every_part + struct.pack("<H", zlib.crc32(every_part) & 0xFFFF)
    member += gzip.compress(b"1,a\n")[10:]
    assert gzip.decompress(member) == b"1,a\n"
    db.check(COLUMNS, member * 2, [(1, "a")] * 2)


@each(
    "kind, good, bad",
    {
        "missing schema": ("regclass", "pg_class", "classified.t"),
        "own code": ("picky", "fine", "classified"),
    },
)
def test_any_refusal_of_a_value_is_a_bad_record(db, kind, good, bad):
    db.run("""CREATE FUNCTION accepts(v text) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
            IF v <> 'fine' THEN RAISE 'not %', v USING ERRCODE = 'U0001'; END IF; RETURN true;
        END $$; CREATE DOMAIN picky AS text CHECK (accepts(VALUE))""")
    t = db.table(f"id int, hidden {kind}", f"1,{good}\n2,{bad}\n", on_error="ignore")
    with db.acting_as(db.role(f"SELECT (id) ON {t}")):
        assert db.column(f"SELECT id FROM {t}") == [1]


@long_test
def test_more_lines_than_an_integer_holds(db):
    blanks = gzip.compress(b"\n" * 16 * MEGABYTE)
    content = gzip.compress(b"1,a\n") + blanks * 257 + gzip.compress(b"2,b\n")
    t = db.table(COLUMNS + ", at bigint OPTIONS (source 'line')", content)
    assert db.column(f"SELECT at FROM {t}") == [1, 257 * 16 * MEGABYTE + 2]
