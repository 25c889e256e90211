"""What csv_sniff finds in a file, and what the table that csv_import makes of it holds."""

import gzip
import json
from pathlib import Path

import pytest

from harness import Fails, csv_text, each, numbered, unique

DATA = Path(__file__).resolve().parent.parent / "data"
CASES = json.loads((DATA / "cases/cases.json").read_text(encoding="utf-8"))

# More than the sample from which the dialect is judged.
MANY = "id,v\n" + numbered(9000)


class Imported:
    """A table that was imported from a path, or from the content of a new file."""

    def __init__(self, db, content, **options):
        path = content if isinstance(content, Path) else db.write(f"{unique('f')}.csv", content)
        arguments = str(path), json.dumps(options)
        self.table = db.value("SELECT csv_import(%s, %s, %s)", unique("t"), *arguments)
        self.notices = "".join(db.notices).replace(str(path), "")
        (sniffed,) = db.rows("SELECT * FROM csv_sniff(%s, %s)", *arguments)
        self.options, self.columns, self.row_count, self.bad_rows, self.ddl = sniffed
        self.names = [column["name"] for column in self.columns]
        self.types = [column["type"] for column in self.columns]
        self.rows = db.texts(f"TABLE {self.table}")
        assert self.row_count == len(self.rows) or "sample_rows" in options
        assert list(zip(self.names, self.types, strict=True)) == db.rows(
            "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute"
            " WHERE attrelid = %s::regclass AND attnum > 0 ORDER BY attnum",
            self.table,
        )


def column_of(db, values, **options):
    return Imported(db, csv_text([("id", "v"), *enumerate(values)]), **options)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_reported_fault(db, data, case):
    path = data / "cases" / case["file"]
    if "error_names" in case:
        with Fails(*case["error_names"]):
            Imported(db, path, **case["options"])
        return
    t = Imported(db, path, **case["options"])
    assert (t.names, t.types) == (case["columns"], case["types"])
    assert sorted(t.rows, key=str) == sorted(map(tuple, case["rows"]), key=str)


TIMESTAMP, TIMESTAMPTZ = "timestamp without time zone", "timestamp with time zone"
DOUBLE, TIME = "double precision", "time without time zone"
UUID = "123e4567-e89b-12d3-a456-426614174000"


@pytest.mark.parametrize(
    "values, kind, printed",
    [
        (["0", "-9223372036854775808", "9223372036854775807"], "bigint", None),
        (["1", "9223372036854775808"], "numeric", None),
        (["1", "2.60", "-0.5"], "numeric", None),
        (["1.200", "3.400"], "numeric", None),
        (["0.12345678901234567890123"], "numeric", None),
        (["1.5", "1e-07", "NaN", "-Infinity", "-0"], DOUBLE, None),
        (["0.30000000000000004", "1e+300"], DOUBLE, None),
        (["1e-3", "9007199254740993"], "numeric", ["0.001", "9007199254740993"]),
        (["NaN", "0.10000000000000001"], "numeric", None),
        (["1e-400"], "numeric", ["0." + "0" * 399 + "1"]),
        (["1,234.5", "7"], "numeric", ["1234.5", "7"]),
        (["1,234,567", "12,34,567"], "bigint", ["1234567", "1234567"]),
        (["1.234,5", "1.000"], "numeric", ["1234.5", "1000"]),
        (["1 234,5", "1\u00a0000"], "numeric", ["1234.5", "1000"]),
        (["1'234.5"], "numeric", ["1234.5"]),
        (["1", "NA", ""], "bigint", ["1", None, None]),
        (["\\N", "2024-01-02"], "date", [None, "2024-01-02"]),
        (["TRUE", "false"], "boolean", ["t", "f"]),
        (["2024/1/2", "2024-02-29"], "date", ["2024-01-02", "2024-02-29"]),
        (["1/2/2024", "1/13/2024"], "date", ["2024-01-02", "2024-01-13"]),
        (["13.01.2024", "1.2.2024"], "date", ["2024-01-13", "2024-02-01"]),
        (["5-Mar-2024", "06-MAY-2024"], "date", ["2024-03-05", "2024-05-06"]),
        (["May 5, 2024", "June 15, 2024"], "date", ["2024-05-05", "2024-06-15"]),
        (["5 September 2024"], "date", ["2024-09-05"]),
        (["9:30", "23:59:59.5"], TIME, ["09:30:00", "23:59:59.5"]),
        (["2024-01-02 03:04:05.123456"], TIMESTAMP, None),
        (["1/13/2024 12:05 AM"], TIMESTAMP, ["2024-01-13 00:05:00"]),
        (["2024-01-02 03:04:05 UTC"], TIMESTAMPTZ, ["2024-01-02 03:04:05+00"]),
        ([UUID], "uuid", None),
    ],
    ids=str,
)
def test_type(db, values, kind, printed):
    t = column_of(db, values)
    assert (t.types[1], [v for _, v in t.rows]) == (kind, printed or values)


@pytest.mark.parametrize(
    "values",
    [
        ["1", "007"],
        ["+1555"],
        ["1", "-0"],
        ["1.5", "-0.0"],
        ["1.5", "00.5"],
        ["1e5", "12E3"],
        ["1", " 2"],
        ["1."],
        ["1_000"],
        ["0x1F"],
        ["1.5", "1,5"],
        ["Nan", "inf"],
        ["NA"],
        ["1", "NA", "n/a"],
        ["x", "NULL"],
        ["10.11.12"],
        ["10.20.30.400"],
        ["2024.1.2"],
        ["yes", "no"],
        ["t", "f"],
        ["3:16"],
        ["24:00:00"],
        ["23:59:60"],
        ["2023-02-29"],
        ["13/01/2024", "01/13/2024"],
        ["2024-01-02 03:04:05.1234567"],
        ["2024-01-02", "5"],
        ["now"],
    ],
    ids=str,
)
def test_what_a_type_would_change_stays_text(db, values):
    t = column_of(db, values)
    assert (t.types[1], [v for _, v in t.rows]) == ("text", values)


@pytest.mark.parametrize(
    "value, option, setting, printed",
    [
        ("1,234", "decimal_separator", ",", "1.234"),
        ("1,234", "thousands_separator", ",", "1234"),
        ("192.168.100.200", "thousands_separator", ".", "192168100200"),
        ("555 123 456", "thousands_separator", " ", "555123456"),
        ("04/07/2024", "date_order", "MDY", "2024-04-07"),
        ("04/07/2024 1:00 PM", "date_order", "DMY", "2024-07-04 13:00:00"),
    ],
)
def test_doubt_names_the_option_that_settles_it(db, value, option, setting, printed):
    t = column_of(db, [value])
    assert t.rows == [("0", value)]
    assert option in t.notices
    t = column_of(db, [value], **{option: setting})
    assert (t.rows, t.notices) == ([("0", printed)], "")


def test_times_with_and_without_offsets_need_a_zone(db):
    values = ["2024-01-02 03:00:00+01", "2024-01-02 03:00:00"]
    t = column_of(db, values)
    assert t.types[1] == "text"
    assert "timezone" in t.notices
    t = column_of(db, values, timezone="Europe/Paris")
    assert [v for _, v in t.rows] == ["2024-01-02 02:00:00+00"] * 2


def test_point_is_in_doubt_beside_decimal_commas(db):
    assert Imported(db, "a\tb\n1.200\t2,5\n").types == ["text", "numeric"]
    assert Imported(db, "a;b\n1.200;2.5\n").types == ["numeric", "numeric"]


@pytest.mark.parametrize("template, value", [("YYYYMMDD", "20240305"), ("DD/MM/YY", "05/03/24")])
def test_given_date_format(db, template, value):
    t = Imported(db, f"a,b,c\n{value},x,1.5\n", date_format=template)
    assert (t.types, t.rows) == (["date", "text", "numeric"], [("2024-03-05", "x", "1.5")])


def test_quoted_null_marker(db):
    assert Imported(db, '"a","b"\n"1","NA"\n"NA","x"\n').rows == [("1", "NA"), (None, "x")]


def test_given_null_is_the_only_one(db):
    t = Imported(db, "a,b\n1,1\n-,NA\n", null="-")
    assert (t.types, t.rows) == (["bigint", "text"], [("1", "1"), (None, "NA")])


def test_last_row_decides_a_type_unless_rows_are_sampled(db):
    content = MANY + "2.6,x\n"
    assert Imported(db, content).rows[-1] == ("2.6", "x")
    sql = "SELECT columns->0->>'type', row_count FROM csv_sniff(%s, '{\"sample_rows\": 1500}')"
    assert db.rows(sql, str(db.write("late.csv", content))) == [("bigint", 1500)]


AB, ABC = ["a", "b"], ["a", "b", "c"]
NAMELESS = ["column1", "column2"]
ROWS = [("1", "x"), ("2", "y")]


@each(
    "content, names, rows, noticed",
    {
        "semicolons": ("a;b\n1;x, y\n", AB, [("1", "x, y")], ""),
        "decimal commas": ("1,5;2,5\n3,5;4,5\n", NAMELESS, [("1.5", "2.5"), ("3.5", "4.5")], ""),
        "tabs": ("a\tb\n1\tx,y\n", AB, [("1", "x,y")], ""),
        "double bars": ("a||b\n1||x\n2||y\n", AB, ROWS, ""),
        "spaces": ("a b\n1 5\n2 6\n", AB, [("1", "5"), ("2", "6")], ""),
        "apostrophes": ("a,b\n1,'x,y'\n2,z\n", AB, [("1", "x,y"), ("2", "z")], ""),
        "one in apostrophes": ("a,b\n1,'x'\n2,y\n", AB, [("1", "'x'"), ("2", "y")], ""),
        "windows paths": ('a,b\n1,"C:\\\\x\\"\n', AB, [("1", "C:\\\\x\\")], ""),
        "quotations": ('a\tb\n1\t"x" y\n', AB, [("1", '"x" y')], ""),
        "padding": ("a, b\n1, x\n2, y\n", AB, ROWS, ""),
        "aligned": ("a,b\n" + "  1,  2\n" * 3, AB, [("1", "2")] * 3, ""),
        "names": ("name\nAda L\nBo K\n", ["name"], [("Ada L",), ("Bo K",)], ""),
        "names and commas": ("name\nL, Ada\nK, Bo\n", ["name"], [("L, Ada",), ("K, Bo",)], ""),
        "one price": ("price\n1,5\n2,5\n", ["price"], [("1.5",), ("2.5",)], ""),
        "clocks": ("10:30\n11:30\n", ["column1"], [("10:30:00",), ("11:30:00",)], ""),
        "no header": ("1,x\n2,y\n", NAMELESS, ROWS, ""),
        "no header, a marker": ("x,\\N\ny,3\n", NAMELESS, [("x", None), ("y", "3")], "as a row"),
        "no header, a marker in text": (
            "x,NULL\ny,z\n",
            NAMELESS,
            [("x", "NULL"), ("y", "z")],
            "as a row",
        ),
        "no header, a gap": ("x,\ny,3\n", NAMELESS, [("x", None), ("y", "3")], "as a row"),
        "named like a marker": ("EU,NA\n1,2\n", ["eu", "na"], [("1", "2")], ""),
        "only a header": ("a,b\n", AB, [], ""),
        "years": ("a,2019,2020\nx,5,6\n", ["a", "2019", "2020"], [("x", "5", "6")], ""),
        "index": (",b\n1,x\n2,y\n", ["column1", "b"], ROWS, ""),
        "final delimiters": ("a,b\n1,x,\n2,y,\n", AB, ROWS, ""),
        "one in the header": ("a,b,\n1,x\n2,y\n", AB, ROWS, ""),
        "row names": ('"a","b"\n"r",1,"x"\n', ["column1", *AB], [("r", "1", "x")], "row name"),
        "title": ("Stock\n\na,b\n1,x\n2,y\n", AB, ROWS, "Stock"),
        "padded title": ("Stock,\n,\na,b\n1,x\n2,y\n", AB, ROWS, "Stock"),
        "title with commas": ("Stock, May 1, 2024\na,b\n1,x\n2,y\n", AB, ROWS, "Stock"),
        "sep and title": ("sep=:\nStock\na:b\n1:x\n2:y\n", AB, ROWS, "Stock"),
        "pairs": ("Account,12,\nMonth,Jan,\na,b,c\n1,2,3\n", ABC, [("1", "2", "3")], "Account"),
        "summary": (
            "What,,Sum\n" + "In,,5.00\n" * 4 + "\na,b,c\n1,2,3\n",
            ABC,
            [("1", "2", "3")],
            "What",
        ),
        "comments": ("# one\na,b\n1,x\n# two\n2,y\n", AB, ROWS, "comment"),
        "marked header": ("# one\n#a,b\n1,x\n2,y\n", AB, ROWS, "# one"),
        "colours": ("a,b\n#f00,x\n#0f0,y\n", AB, [("#f00", "x"), ("#0f0", "y")], ""),
        "empty last rows": ("a,b\n1,x\n2,y\n,\n,\n", AB, ROWS, "empty_rows"),
        "rows of nulls": ("a,b\n,\n1,x\n,\n", AB, [(None, None), ROWS[0], (None, None)], ""),
        "total": ("a,b\nx,1\nTotal,1\n", AB, [("x", "1"), ("Total", "1")], "skip_footer"),
        "nothing": ("", ["column1"], [], "no record"),
    },
)
def test_dialect_and_layout(db, content, names, rows, noticed):
    for chunk_size in (16, None):
        db.set(chunk_size=chunk_size)
        t = Imported(db, content)
        assert (t.names, t.rows) == (names, rows)
        assert noticed in t.notices if noticed else not t.notices


@each(
    "ending, last",
    {
        "escape": ('0,"a \\"b\\", c"\n', 'a "b", c'),
        "escaped delimiter": ("0,a\\, b\n", "a, b"),
        "comment": ("# done\n0,x\n", "x"),
        "apostrophes": ("0,'a, b'\n", "a, b"),
        "no quoting": ('0,"a" b\n', '"a" b'),
        "empty row": ("0,x\n,,,\n", "x"),
    },
)
def test_late_rows_revise_the_dialect(db, ending, last):
    t = Imported(db, MANY + ending)
    assert (t.row_count, t.rows[-1]) == (9001, ("0", last))


def test_late_row_that_starts_like_a_comment_is_kept(db):
    t = Imported(db, "# made today\n" + MANY + "#1,x\n")
    assert (t.row_count, t.rows[-1]) == (9001, ("#1", "x"))


@each(
    "content, words",
    {
        "cut short": (MANY + '0,"x', ["line 9002", "unterminated"]),
        "stray quote": (MANY + '0,"x"\n0,"a" b\n', ["line 9003", "stray_quotes"]),
        "short row": ("a,b\n1,x\n2\n", ["line 3", "short_rows"]),
        "mostly short rows": ("a;b\n1\n2\n3\n4\n", ["line 2", "short_rows"]),
        "decimal commas": ("a,b\n" + "1,2,5\n" * 9, ["line 2", "long_rows"]),
    },
)
def test_bad_records_are_counted_by_sniff_and_refused_by_import(db, content, words):
    path = db.write("bad.csv", content)
    assert db.value("SELECT bad_rows FROM csv_sniff(%s)", str(path)) > 0
    assert db.noticed(words[0])
    with Fails("bad.csv", *words):
        Imported(db, path)
    assert Imported(db, path, on_error="ignore").bad_rows > 0


def test_reject_limit_holds_at_import(db):
    with Fails("reject_limit"):
        Imported(db, "a,b\n1,x\n2\n3\n", on_error="ignore", reject_limit=1)


def test_row_that_set_null_keeps_counts_towards_types(db):
    t = Imported(db, b"a,b\n1,x\n2.5,\xff\n", on_error="set_null")
    assert t.rows == [("1", "x"), ("2.5", None)]


def test_truncation_does_not_cut_every_row(db):
    t = Imported(db, "A,B\n" + "1,2,3\n" * 5, long_rows="truncate")
    assert (t.names, t.rows[0]) == (["a", "b", "column3"], ("1", "2", "3"))


@pytest.mark.parametrize("content", [b"caf\xe9,b\n1,2\n", "a,b\n1,2\n".encode("utf-16-le")])
def test_encoding_is_not_guessed(db, content):
    with Fails("line 1", hint="encoding"):
        db.run("SELECT csv_sniff(%s)", str(db.write("f.csv", content)))


def test_names(db):
    long = "é" * 40
    header = [
        "Unit Price ($)",
        "userID",
        "Größe",
        "a",
        "A",
        "a_2",
        "",
        "?",
        "ctid",
        long,
        long + "x",
    ]
    t = Imported(db, csv_text([header, range(11)]))
    assert t.names == [
        *("unit_price", "user_id", "größe", "a", "a_3", "a_2", "column7", "column8", "ctid_2"),
        *("é" * 31, "é" * 30 + "_2"),
    ]
    assert [column["field"] for column in t.columns] == header
    assert t.rows == [tuple(map(str, range(11)))]
    t = Imported(db, csv_text([header[:5], range(5)]), names="exact", types="text")
    assert (t.names, set(t.types)) == (header[:5], {"text"})


def test_column_limit(db):
    assert len(Imported(db, csv_text([["x"] * 1600, range(1600)])).names) == 1600
    for rows in [["x"] * 1601, range(1601)], [range(5000)]:
        with Fails("1600", code="54011"):
            Imported(db, csv_text(rows))


def test_union_of_files(db):
    files = {
        "0.csv": "",
        "1.csv": "Id,Name\n1,x\n",
        "2.csv.gz": gzip.compress(b"Report\nname,id,Size\ny,2.5,7\n"),
        "3.csv": "id,name\n3,z\n".encode("utf-16"),
    }
    t = Imported(db, db.tree(files))
    assert (t.names, t.types) == (["id", "name", "size"], ["numeric", "text", "bigint"])
    assert t.rows == [("1", "x", None), ("2.5", "y", "7"), ("3", "z", None)]


@pytest.mark.parametrize("stranger", ["a;b\n1;2\n", "1,2\n"])
def test_file_of_another_kind_in_a_set(db, stranger):
    with Fails("2.csv", "delimiter"):
        Imported(db, db.tree({"1.csv": "a,b\n1,2\n3,4\n", "2.csv": stranger}))


@pytest.mark.parametrize("second", ["cy,rome\ndi,oslo\n", "cy,lima\ndi,oslo\n"])
def test_files_of_text_that_may_lack_headers(db, second):
    path = db.tree({"1.csv": "ann,lima\nbob,paris\n", "2.csv": second})
    with Fails("2.csv", "may not be headers", hint="'false'"):
        Imported(db, path)
    assert len(Imported(db, path, header=False).rows) == 4
    assert len(Imported(db, path, header=True).rows) == 2


def test_files_of_text_that_gain_a_column(db):
    t = Imported(db, db.tree({"1.csv": "a,b\nx,y\n", "2.csv": "a,b,c\nx,y,z\n"}))
    assert (t.names, t.rows) == (ABC, [("x", "y", None), ("x", "y", "z")])


@each(
    "content, count",
    {
        "an index": (",name,age\n0,bob,unknown\n1,cy,3\n2,di,4\n", 3),
        "no header": ("1,al,\n2,bob,\n3,cy,x\n4,di,8\n5,ed,9\n", 5),
        "a late word": ("name,city,n\nal,Rome,\nbob,Oslo,soon\ncy,Bern,6\ndi,Riga,7\n", 4),
        "gaps, then a word": ("al,Rome,\nbob,Oslo,soon\ncy,Bern,6\ndi,Riga,7\n", 4),
    },
)
def test_rows_with_gaps_are_no_titles(db, content, count):
    assert Imported(db, content).row_count == count


def test_row_that_starts_like_a_comment_in_another_file(db):
    t = Imported(db, db.tree({"1.csv": "# made today\na,b\n1,2\n", "2.csv": "a,b\n#3,4\n"}))
    assert t.rows == [("1", "2"), ("#3", "4")]


def test_partitions(db):
    files = {"Day=2024-01-02/id=07/p.csv": "id\n1\n", "Day=2024-01-03/p.csv": "id\n2\n"}
    root = db.tree(files, "above=1")
    for path in root, root / "**/*.csv":
        t = Imported(db, path)
        assert (t.names, t.types) == (["id", "day", "id_2"], ["bigint", "date", "text"])
        assert t.rows == [("1", "2024-01-02", "07"), ("2", "2024-01-03", None)]


def test_options_of_the_server_are_taken_as_given(db):
    server = db.server(delimiter=";", header=False)
    t = Imported(db, "a,b;c\n1,2;3\n", server=server)
    assert t.rows == [("a,b", "c"), ("1,2", "3")]
    assert {"delimiter", "quote", "escape", "header", "encoding"} <= set(t.options)
