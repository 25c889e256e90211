"""Files whose contents are known from elsewhere: reported faults, corpora, Spark, COPY."""

import csv
import json
import random
from pathlib import Path

import pytest

from harness import LONG, Fails, literal, options_clause

DATA = Path(__file__).resolve().parent.parent / "data"
CASES = json.loads((DATA / "cases/cases.json").read_text(encoding="utf-8"))
SPARK = json.loads((DATA / "spark/values.json").read_text(encoding="utf-8"))

# What a declared table must say where inference would have found it out.
INFERRED = {
    "backslash-escaped-quotes.csv": {"escape": "\\"},
    "decimal-comma.csv": {"decimal_separator": ",", "thousands_separator": "."},
    "day-first-dates.csv": {"date_order": "DMY"},
}
DECLARED = {
    "cut-off-inside-quote.csv": "id bigint, body text",
    "latin1-byte-undeclared.csv": "id bigint, v text",
    "rows-grow-wider.csv": "id bigint, v text",
    "duplicate-and-empty-headers.csv": "column1 bigint OPTIONS (field ''),"
    " amount bigint OPTIONS (field 'amount'), amount_2 bigint OPTIONS (field 'amount')",
    "system-column-headers.csv": "label text,"
    " xmin_2 bigint OPTIONS (field 'xmin'), xmax_2 bigint OPTIONS (field 'xmax')",
    "spark-partition-dir": "id bigint, k text OPTIONS (source 'partition')",
}

SPARK_TYPED = {
    "types_default": 'id int, b boolean, d float8, f real, "dec" numeric(10,2),'
    " dec2 numeric(20,10), dt date, ts timestamptz, ntz timestamp",
    "timestamps_kolkata": "id int, ts timestamptz, ntz timestamp",
}
SPARK_REFUSED = {
    "codec_deflate": "deflate",
    "codec_lz4": "lz4",
    "codec_snappy": "snappy",
}


def text_columns(count):
    return ", ".join(f"c{i} text" for i in range(count))


def cells(rows):
    """Rows as readers without NULL give them."""
    return [[value or "" for value in row] for row in rows]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_reported_fault(db, data, case):
    name = case["file"]
    columns = DECLARED.get(name) or ", ".join(
        f'"{column}" {kind}' for column, kind in zip(case["columns"], case["types"], strict=True)
    )
    options = {**INFERRED.get(name, {}), **case["options"]}
    t = db.table(columns, filename=data / "cases" / name, **options)
    for chunk_size in (16, None):
        db.set(chunk_size=chunk_size)
        if "error_names" in case:
            with Fails(*case["error_names"]):
                db.run(f"TABLE {t}")
        else:
            rows = db.texts(f"TABLE {t}")
            assert sorted(rows, key=str) == sorted(map(tuple, case["rows"]), key=str)


@pytest.mark.parametrize(
    "package, path, encoding, codec",
    [
        ("ieee-data", "/usr/share/ieee-data/oui.csv", None, "utf-8"),
        ("mecab-ipadic", "/usr/share/mecab/dic/ipadic/Verb.csv", "EUC_JP", "euc-jp"),
    ],
)
def test_real_file_reads_as_python_reads_it(db, package, path, encoding, codec):
    if not Path(path).exists():
        pytest.skip(f"needs Debian's {package}")
    with open(path, encoding=codec, newline="") as file:
        # One EUC-JP code is a minus sign to Python, and a wide hyphen to PostgreSQL and COPY.
        wide = "\uff0d" if encoding == "EUC_JP" else "\u2212"
        expected = list(csv.reader(line.replace("\u2212", wide) for line in file))
    columns = text_columns(len(expected[0]))
    actual = cells(db.read(columns, filename=path, encoding=encoding))
    assert len(actual) == len(expected)
    assert [pair for pair in zip(actual, expected, strict=True) if pair[0] != pair[1]][:3] == []


def test_conformance_corpus(db, corpus):
    files = corpus("conformance")
    names = [name for name in files if name.endswith(".csv")]
    assert names
    for name in names:
        content, expected = files[name], json.loads(files[name[:-3] + "json"])
        if expected == {"error": True}:
            width = content.splitlines()[0].count(b",") + 1
            db.check(text_columns(width), content, Fails("line 2"), header=True)
        else:
            rows = db.read(text_columns(len(expected[0])), content, header=False)
            assert cells(rows) == expected, name


@pytest.mark.parametrize("seed", range(300 if LONG else 30))
def test_what_copy_writes_reads_back_equal(db, seed):
    r = random.Random(seed)
    quote = r.choice("\"'`")
    options = {
        "delimiter": r.choice(",;|\t"),
        "quote": quote,
        "escape": r.choice([quote, "\\"]),
        "null": r.choice(["", "\\N", "NULL"]),
        "header": r.choice([True, False]),
        "encoding": r.choice(["UTF8", "LATIN1", "WIN1252", "GB18030"]),
    }
    pieces = [*"ab é,;|\t\"'`\\\n\r", "\r\n", "\\N", "NULL", "\\.", "x" * 70]

    def text():
        return "".join(r.choices(pieces, k=r.randrange(6))) if r.random() < 0.9 else None

    columns = "id int, a text, n numeric, b text, at timestamptz, list text[]"
    rows = [(i, text(), r.random(), text(), r.randrange(2**32), text()) for i in range(200)]
    values = ",".join(["(%s, %s, %s, %s, to_timestamp(%s), ARRAY[%s::text])"] * len(rows))
    db.run(f"CREATE TABLE original ({columns})")
    db.run(f"INSERT INTO original VALUES {values}", *(v for row in rows for v in row))
    path = db.dir / "copied.csv"
    clause = options_clause({"format": "csv", **options}).removeprefix("OPTIONS (")
    forced = r.choice(["", "FORCE_QUOTE *, ", "FORCE_QUOTE (a), "])
    db.run(f"COPY original TO {literal(path)} ({forced}{clause}")
    db.set(chunk_size=r.choice([16, 100, 4096, None]))
    t = db.table(columns, filename=path, format="csv", **options)
    assert db.texts(f"TABLE {t}") == db.texts("TABLE original")


def spark_table(db, data, name, columns=None):
    written = SPARK[name]["write_options"]
    return db.table(
        columns or ", ".join(f"{c} text" for c in SPARK[name]["columns"]),
        filename=data / "spark" / name,
        delimiter=written.get("sep"),
        escape=written.get("escape", "\\"),
        nul_bytes="strip" if name.startswith("strings") else None,
    )


@pytest.mark.parametrize(
    "name", sorted({*SPARK} - {*SPARK_TYPED, *SPARK_REFUSED, "partitioned_two"})
)
def test_spark_text(db, data, name):
    written = SPARK[name]["write_options"]

    def as_written(value):
        if value is None:
            return "" if written.get("quoteAll") else None
        trimmed = written.get("ignoreLeadingWhiteSpace", True)
        return (value.strip() if trimmed else value).replace("\0", "")

    rows = [tuple(map(as_written, row)) for row in SPARK[name]["rows"] if row != [None]]
    assert db.rows(f"TABLE {spark_table(db, data, name)}") == rows


@pytest.mark.parametrize("name", SPARK_REFUSED)
def test_spark_codec_that_we_lack(db, data, name):
    with Fails("part-00000") as failure:
        db.run(f"TABLE {spark_table(db, data, name)}")
    # The path names the codec too, and must not be what passes the test.
    (path,) = (data / "spark" / name).iterdir()
    assert SPARK_REFUSED[name] in failure.text.replace(str(path), "").lower()


def test_spark_numbers_and_dates(db, data):
    t = spark_table(db, data, "types_default", SPARK_TYPED["types_default"])
    assert db.texts(f'SELECT b, d, f, "dec", dec2 FROM {t}') == [
        ("t", "1", "1.5", "1.50", "0.0000000100"),
        ("f", "NaN", "NaN", "0.00", "0.0000000000"),
        (None, "Infinity", "-Infinity", None, None),
        ("t", "10000000", "0.0001", "-3.00", "1000000000.0000000000"),
        ("t", "-0", None, None, None),
    ]
    days = db.texts(f"SELECT dt FROM {t} LIMIT 3")
    assert days == [("2024-02-29",), ("0001-01-01",), ("1582-10-10",)]
    with Fails("line 5", "+10000-01-01"):
        db.run(f"SELECT dt FROM {t}")


@pytest.mark.parametrize("name", SPARK_TYPED)
def test_spark_timestamps(db, data, name):
    t = spark_table(db, data, name, SPARK_TYPED[name])
    assert db.texts(f"SELECT ts, ntz FROM {t} WHERE id <= 3") == [
        ("2024-02-29 13:14:15.123+00", "2024-02-29 13:14:15.123"),
        ("1970-01-01 00:00:00+00", "1970-01-01 00:00:00"),
        ("1850-01-01 00:00:00+00", None),
    ]


def test_spark_partitions(db, data):
    source = "OPTIONS (source 'partition')"
    columns = f'id int, day date {source}, "ts col" timestamp {source}, code text {source}'
    t = spark_table(db, data, "partitioned_two", columns)
    assert db.texts(f"TABLE {t}") == list(map(tuple, SPARK["partitioned_two"]["rows"]))
