"""An error names the file, the physical line, the column, and the option to set."""

import io
import lzma
import zipfile

import pytest

from harness import Fails, each, numbered


def archive(member):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as zipped:
        zipped.writestr(zipfile.ZipInfo(member), "1,a\n")
    return buffer.getvalue()


# The second column's type, the file, and what the hint must name.
HINTS = {
    "semicolons": ("text", "1;a\n2;b\n", "delimiter"),
    "tabs": ("text", "1\ta\n2\tb\n", "delimiter"),
    "bars": ("text", "1|a\n2|b\n", "delimiter"),
    "backslash before a quote": ("text", '1,"a \\"b\\" c"\n', "escape"),
    "stray quote": ("text", '1,"a "b" c"\n', "stray_quotes"),
    "decimal comma": ("numeric", '1,"2,50"\n', "decimal_separator"),
    "grouped digits": ("numeric", '1,"1,234,567.50"\n', "thousands_separator"),
    "day first": ("date", "1,28/03/2024\n", "date_order"),
    "no offset": ("timestamptz", "1,2024-03-28 10:00\n", "timezone"),
    "null marker": ("int", "1,NA\n", "null"),
    "header of other names": ("text", "key,value\n1,a\n", "header"),
    "latin-1": ("text", b"1,caf\xe9\n", "encoding"),
    "unmarked UTF-16LE": ("text", "1,a\n2,b\n".encode("utf-16-le"), "UTF-16"),
    "unmarked UTF-16BE": ("text", "1,a\n2,b\n".encode("utf-16-be"), "UTF-16"),
}

CONTAINERS = {
    "zip": (archive("a.csv"), "zip"),
    "workbook": (archive("[Content_Types].xml"), ("xlsx", "workbook", "Excel")),
    "xz": (lzma.compress(b"1,a\n"), "xz"),
    "lz4": (b"\x04\x22\x4d\x18\x64\x40\xa7\x04\0\0\x801,a\n\0\0\0\0", "lz4"),
    "snappy": (b"\xff\x06\0\0sNaPpY\x01\x08\0\0\0\0\0\0001,a\n", "snappy"),
    "parquet": (b"PAR1\x15\x04\x15\x10\x15\x14\x4c\x15\0\0\0\0PAR1", "Parquet"),
}


@each("kind, content, hint", HINTS)
def test_hints(db, kind, content, hint):
    db.check(f"id int, amount {kind}", content, Fails("line 1", hint=hint))


@pytest.mark.parametrize("on_error", ["stop", "ignore"])
@each("content, name", CONTAINERS)
def test_other_containers_are_named(db, content, name, on_error):
    db.check("id int, v text", content, Fails(name), on_error=on_error)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "record, words",
    [
        (b"4,c,x", ["amount", '"x"']),
        (b"4,c", ["amount"]),
        (b"4,c,1,2", []),
        (b'4,"c"d",1', ["label", "quot"]),
        (b'4,"c,1', ["label", "quot"]),
        (b"4,\xff,1", ["label"]),
    ],
)
def test_the_line_is_the_physical_one(db, end, record, words):
    before = 'id,label,amount\n1,"a\nb\nc",1\n\n2,b,2\n'.replace("\n", end).encode()
    content = before + record + f"{end}5,e,5{end}".encode()
    db.check("id int, label text, amount int", content, Fails("line 7", *words))


def test_bad_structure_fails_every_query(db):
    t = db.table("id int, v text", numbered(5000) + "5001,a,b\n")
    for query in (
        "count(*) FROM {}",
        "id FROM {} WHERE id = 1",
        "sum(id) FROM {}",
        "id FROM {} ORDER BY id LIMIT 1",
    ):
        with Fails("line 5001", code="22P04"):
            db.run("SELECT " + query.format(t))


def test_only_what_a_query_uses_is_converted(db):
    t = db.table("id int, amount int", "1,10\n2,x\n3,30\n")
    assert db.value(f"SELECT count(*) FROM {t}") == 3
    assert db.column(f"SELECT id FROM {t}") == [1, 2, 3]
    assert db.column(f"SELECT amount FROM {t} WHERE id <> 2") == [10, 30]
    for query in ("amount FROM {}", "sum(amount) FROM {}", "id FROM {} WHERE amount = 10"):
        with Fails("line 2", "amount"):
            db.run("SELECT " + query.format(t))


@pytest.mark.parametrize("bad", [b"x,a", b"3", b"3,a,b", b'3,"a', b"3,\xff"])
def test_a_bad_record_past_a_limit_does_no_harm(db, bad):
    t = db.table("id int, v text", b"1,a\n2,b\n" + bad + b"\n")
    assert db.rows(f"TABLE {t} LIMIT 2") == [(1, "a"), (2, "b")]
    assert db.rows(f"SELECT v FROM {t} WHERE id > 1 LIMIT 1") == [("b",)]
    with Fails("line 3"):
        db.run(f"TABLE {t} LIMIT 3")


def test_the_first_bad_record_is_the_one_reported(db):
    db.check("id int, amount int", "1,1\n2,x\ny,3\n4\n", Fails("line 2", "amount"))


def test_a_long_record_makes_a_short_valid_message(db):
    for padding in range(3):
        with Fails("line 1") as failure:
            db.read("id int, v text", "1," + "x" * padding + "日" * 100_000 + ",b\n")
        assert len(failure.text) < 2000
        assert "\ufffd" not in failure.text
