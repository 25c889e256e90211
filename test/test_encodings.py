"""The table's encoding alone decides how bytes are read."""

import codecs

import pytest

from harness import Fails, each

COLUMNS = "id int, v text"

# The option, Python's name for the same encoding, and text that it can hold.
ENCODINGS = [
    ("UTF8", "utf-8", "é日😀"),
    ("UNICODE", "utf-8", "é日"),
    ("LATIN1", "latin-1", "café ÿ\x80"),
    ("ISO-8859-15", "iso8859-15", "€œ"),
    ("WIN1252", "cp1252", "€ – “é”"),
    ("windows-1251", "cp1251", "Привет"),
    ("KOI8R", "koi8-r", "Привет"),
    ("EUC_JP", "euc-jp", "日本語ｱ丂"),
    ("SJIS", "cp932", "表ポ能\\~"),
    ("GBK", "gbk", "中文乗亅"),
    ("GB18030", "gb18030", "中ß😀"),
    ("BIG5", "big5", "許功蓋會"),
    ("UHC", "cp949", "한글갂"),
    ("cp1252", "cp1252", "€é"),
    ("CP932", "cp932", "①表ポ"),
    ("CP1255", "cp1255", "שלום"),
    ("MACINTOSH", "mac-roman", "é†"),
    ("IBM037", "cp037", "café"),
    ("UTF-16", "utf-16", "é\u0a0a\u2c2c\u7c7c😀"),
    ("UTF-16LE", "utf-16-le", "é\u0a0a\u2222\u7c7c😀"),
    ("UTF-16BE", "utf-16-be", "é\u0d0a\u2222😀"),
    ("UTF-32", "utf-32", "é😀"),
    ("UTF-32BE", "utf-32-be", "é😀"),
]
MARKED = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]

BAD_BYTES = {
    "latin-1 as utf-8": (None, b"1,a\n2,caf\xe9\n"),
    "overlong": ("UTF8", b"1,a\n2,\xc0\xaf\n"),
    "surrogate": ("UTF8", b"1,a\n2,\xed\xa0\x80\n"),
    "past U+10FFFF": ("UTF8", b"1,a\n2,\xf4\x90\x80\x80\n"),
    "lone continuation": ("UTF8", b"1,a\n2,\x80\n"),
    "cut by a line end": ("UTF8", b"1,a\n2,\xe6\x97\n3,b\n"),
    "cut by the end": ("UTF8", b"1,a\n2,\xe6\x97"),
    "unassigned": ("WIN1252", b"1,a\n2,\x81\n"),
    "unassigned in iconv": ("cp1252", b"1,a\n2,\x81\n"),
    "cut euc": ("EUC_JP", b"1,a\n2,\xc6"),
    "cut in iconv": ("CP932", b"1,a\n2,\x95"),
    "lone surrogate": ("UTF-16LE", "1,a\n2,\ud800b\n".encode("utf-16-le", "surrogatepass")),
    "odd length": ("UTF-16LE", "1,a\n2,b".encode("utf-16-le") + b"c"),
    "utf-32 too high": ("UTF-32BE", "1,a\n2,".encode("utf-32-be") + b"\0\x11\0\0"),
}


@pytest.mark.parametrize("name, codec, text", ENCODINGS, ids=[e[0] for e in ENCODINGS])
def test_characters_split_at_every_offset(db, name, codec, text):
    """Some trail bytes here look like the delimiter or the escape."""
    rows = [(i, "x" * (i % 17) + text[i % len(text) :] + text[: i % len(text)]) for i in range(70)]
    lines = [f'{i}|"{v}"' if i % 2 and "\\" not in v else f"{i}|{v}" for i, v in rows]
    content = "\n".join(lines).encode(codec)
    db.check(COLUMNS, content, rows, encoding=name, delimiter="|", escape="\\")


@pytest.mark.parametrize("name", ["LATIN2", "WIN1250", "WIN1258", "WIN866", "KOI8U"])
def test_postgresqls_names_decode_as_postgresql_does(db, name):
    codes = range(0xC0, 0x100)
    content = b"".join(b"%d,a%c\n" % (code, code) for code in codes)
    decode = "SELECT convert_from(%s, %s)"
    rows = [(code, db.value(decode, b"a%c" % code, name)) for code in codes]
    assert db.read(COLUMNS, content, encoding=name) == rows


@pytest.mark.parametrize("codec", MARKED)
def test_marks(db, codec):
    content = "\ufeff1,é\n2,\ufeff😀\n".encode(codec)
    rows = [(1, "é"), (2, "\ufeff😀")]
    exact = codec.upper().replace("-LE", "LE").replace("-BE", "BE")
    for name in (None, exact, exact.rstrip("LBE")):
        db.check(COLUMNS, content, rows, encoding=name)
    db.check(COLUMNS, "\ufeff".encode(codec), [])


@pytest.mark.parametrize(
    "codec, name",
    [
        ("utf-8", "LATIN1"),
        ("utf-8", "UTF-16LE"),
        ("utf-16-le", "UTF8"),
        ("utf-16-le", "UTF-16BE"),
        ("utf-16-be", "UTF-32"),
    ],
)
def test_a_mark_that_contradicts_the_option(db, codec, name):
    db.check(COLUMNS, "\ufeff1,a\n".encode(codec), Fails("mark"), encoding=name)


@pytest.mark.parametrize("name", ["UTF-16", "UTF-32"])
def test_the_byte_order_is_never_guessed(db, name):
    db.check(COLUMNS, "1,a\n".encode(f"{name}LE"), Fails("mark"), encoding=name)


@each("name, content", BAD_BYTES)
def test_bad_bytes_fail_every_query(db, name, content):
    db.check(COLUMNS, content, Fails("line 2", "encoding"), encoding=name)
    t = db.table(COLUMNS, content, encoding=name)
    for query in ("count(*) FROM {}", "id FROM {} WHERE id = 1"):
        with Fails("line 2", "encoding"):
            db.run("SELECT " + query.format(t))


def test_a_delimiter_is_a_character_in_any_encoding(db):
    content = "1§é\n".encode("latin-1")
    db.check(COLUMNS, content, [(1, "é")], encoding="LATIN1", delimiter="§")


@pytest.mark.parametrize("workers", [0, 2])
def test_the_clients_encoding_has_no_say(db, workers):
    t = db.table("v text", "café\n" * 100)
    db.connection.set_client_encoding("LATIN1")
    db.parallel(workers, chunk_size=32)
    query = f"SELECT v, length(v), count(*) FROM {t} WHERE v = 'café' GROUP BY v"
    assert db.rows(query) == [("café", 4, 100)]


def test_a_latin1_database(new_database):
    db = new_database("LATIN1")
    columns = 'id int, "é" varchar(4)'
    for name, codec in [(None, "utf-8"), (None, "utf-16"), ("LATIN1", "latin-1")]:
        content = "é§id\ncafé§1\nñ§2\nÿ§3\n".encode(codec)
        t = db.table(columns, content, encoding=name, delimiter="§", null="ñ")
        assert db.rows(f"TABLE {t}") == [(1, "café"), (2, None), (3, "ÿ")]
        assert db.column(f"SELECT id FROM {t} WHERE é LIKE 'caf_'") == [1]
        assert db.column(f"SELECT id FROM {t} WHERE é = 'ÿ'") == [3]
        assert db.value(f"SELECT max(é) FROM {t}") == "ÿ"
    db.check(COLUMNS, "1,é".encode("cp1252"), [(1, "é")], encoding="WIN1252")

    content = "1,é\n2,日本\n3,c\n"
    db.check("id int, label text", content, Fails("line 2", "label", "LATIN1"))
    t = db.table("id int, label text", content, on_error="ignore")
    assert db.column(f"SELECT id FROM {t}") == [1, 3]
    assert db.rejects(t) == [(2, "label")]


def test_a_multibyte_database(new_database):
    db = new_database("EUC_JP")
    for name, codec in [(None, "utf-8"), ("SJIS", "cp932"), ("EUC_JP", "euc-jp")]:
        t = db.table("v varchar(2)", "表示\n".encode(codec), encoding=name)
        assert db.column(f"SELECT v FROM {t} WHERE v LIKE '_示'") == ["表示"]


def test_explain_says_which_encoding_and_why(db):
    def shown(content, **options):
        return db.scan(f"TABLE {db.table(COLUMNS, content, **options)}")["Encoding"]

    server = db.server(encoding="LATIN1")
    assert shown("1,a\n") == "UTF8 (default)"
    assert shown(codecs.BOM_UTF16_LE + "1,a\n".encode("utf-16-le")) == "UTF-16LE (mark)"
    assert shown("1,a\n", server=server) == "LATIN1 (server)"
    assert shown("1,a\n", server=server, encoding="WIN1252") == "WIN1252 (table)"
    with db.rolled_back():
        db.run("ALTER FOREIGN DATA WRAPPER csv_fdw OPTIONS (encoding 'LATIN2')")
        assert shown("1,a\n") == "LATIN2 (wrapper)"
