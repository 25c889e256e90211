"""What is written reads back equal: through us, COPY, Python's csv and DuckDB."""

import csv
import json
import os
import random
import subprocess

import psycopg2
import pytest

from harness import LONG, literal

# Each list is the values of one type; NULL is added to all.
VALUES = {
    "smallint": ["0", "-32768", "32767"],
    "int": ["0", "7", "-2147483648"],
    "bigint": ["-9223372036854775808", "9223372036854775807", "10"],
    "numeric": ["0", "0.00", "-0.05", "1234567.891", "NaN", "1e30", "1e-30", "-1.5e-17", "100000"],
    "numeric(18,4)": ["99999999999999.9999", "-0.0001", "12"],
    "real": ["0.1", "-0", "3.4e38", "Infinity", "NaN"],
    "float8": ["0.30000000000000004", "5e-324", "-Infinity", "1e15", "-1.25"],
    "bool": ["t", "f"],
    "date": ["2024-02-29", "0001-01-01", "0012-03-04", "9999-12-31", "0044-03-15 BC", "infinity"],
    "timestamp": [
        "1999-12-31 23:59:59.999999",
        "2000-01-01 00:00:00.5",
        "12345-01-02",
        "-infinity",
    ],
    "timestamptz": [
        "2024-10-27 00:30Z",
        "2024-10-27 01:30Z",
        "1800-01-01Z",
        "2024-06-01 1:2:3.04Z",
    ],
    "time": ["24:00", "01:02:03.5"],
    "timetz": ["01:02+05:30"],
    "interval": ["-1 day +02:00", "1 year -2 mons", "-00:00:01"],
    "uuid": ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"],
    "bytea": ["", "\\x00ff2c22"],
    "char(3)": ["", "a"],
    "money": ["-1234.50"],
    "jsonb": ['{"a": "b,\\"c\\n"}', '""', "null"],
    "text[]": ["{}", '{NULL,"NULL","a b",""}'],
    "date[]": ["{2024-03-04}"],
    "tstzrange": ["[2024-01-02Z,)", "empty"],
    "point": ["(0.1,0.30000000000000004)"],
    "regclass": ["pg_class", "information_schema.tables"],
}
PIECES = [*",;|\t\"'\\ #=-\r\n\x1a", "\r\n", "||", "NA", "\\N", "\\.", "0", "a", "c0", "c1", "D"]
LETTERS = {
    None: "é€😀\ufeff",
    "UTF-16": "é😀\ufeff\ufffe",
    "UTF-32BE": "é😀",
    "LATIN1": "ÿþï»¿",
    "WIN1251": "яю",
    "IBM037": "é¬",
    "SJIS": "表ソ",
    "CP932": "表①",
    "GB18030": "é😀中",
    "ISO-2022-JP": "表あ",
}
CHOICES = {
    "delimiter": [";", "\t", "||", " ", "-", "0"],
    "quote": ["'", ""],
    "escape": ["\\"],
    "null": ["NA", "\\N", "7"],
    "default": ["D"],
    "comment": ["#", "-", "a"],
    "trim": [True],
    "line_end": ["lf", "crlf"],
    "header": [True, False, "match"],
    "stray_quotes": ["keep"],
    "skip_lines": [2],
    "decimal_separator": [","],
    "date_order": ["DMY"],
    "timezone": ["Europe/Paris", "America/St_Johns"],
    "quote_all": [True],
    "spreadsheet": [True],
    "compression": ["gzip", "zstd"],
}
ODD_SETTINGS = {
    "DateStyle": "German",
    "TimeZone": "Asia/Kathmandu",
    "extra_float_digits": -5,
    "IntervalStyle": "sql_standard",
    "bytea_output": "escape",
    "quote_all_identifiers": True,
}


def random_text(rng, letters):
    return "".join(rng.choices([*PIECES, *letters], k=rng.choice([0, 1, 1, 2, 3, 6])))


def fill_heap(db, rng, types, letters, count):
    """Makes the table `heap`, and returns its columns."""
    columns = ", ".join(f"c{i} {type_}" for i, type_ in enumerate(types))

    def value(type_):
        if rng.random() < 0.15:
            return "NULL"
        return literal(rng.choice(VALUES[type_]) if type_ in VALUES else random_text(rng, letters))

    rows = ", ".join(f"({', '.join(map(value, types))})" for _ in range(count))
    db.run(f"DROP TABLE IF EXISTS heap; CREATE TABLE heap ({columns})")
    db.run(f"INSERT INTO heap VALUES {rows}")
    return columns


def random_options(rng):
    options = {name: rng.choice(values) for name, values in CHOICES.items() if rng.random() < 0.25}
    if "escape" in options and rng.random() < 0.6:
        options["escape_unquoted"] = True
    if options.get("quote") == "":
        options.pop("quote_all", None)
    return {**options, "encoding": rng.choice(list(LETTERS))}


@pytest.mark.parametrize("seed", range(40 if LONG else 4))
def test_any_row_reads_back_or_is_refused(db, seed):
    rng = random.Random(seed)
    for case in range(40):
        options = random_options(rng)
        types = [rng.choice(["text", rng.choice(list(VALUES))]) for _ in range(rng.randint(1, 5))]
        columns = fill_heap(db, rng, types, LETTERS[options["encoding"]], 15)
        name = f"{db.dir}/{case}{rng.choice(['.csv', '/'])}"
        t = db.table(columns, filename=name, writable=True, **options)
        # Only these can leave a row with no faithful spelling.
        may_refuse = options.get("quote") == "" or options.get("delimiter") == " "
        may_refuse |= options.get("comment") == options.get("delimiter", ",")
        expected = []
        for place, *row in db.texts("SELECT ctid, * FROM heap"):
            try:
                db.run(f"INSERT INTO {t} SELECT * FROM heap WHERE ctid = '{place}'")
                expected.append(tuple(row))
            except psycopg2.Error as error:
                assert may_refuse and "cannot write" in str(error), (options, row, error)
        assert db.texts(f"TABLE {t}") == expected, options


def test_no_setting_changes_the_bytes(db):
    columns = fill_heap(db, random.Random(1), ["text", *VALUES], "é", 60)
    usual, odd = (db.table(columns, filename=db.dir / n, writable=True) for n in "ab")
    db.run(f"INSERT INTO {usual} TABLE heap")
    other = db.peer()
    other.set(**ODD_SETTINGS, client_encoding="LATIN1")
    other.run(f"SET search_path = {db.schema}, information_schema")
    other.run(f"INSERT INTO {odd} TABLE heap")
    assert (db.dir / "a").read_bytes() == (db.dir / "b").read_bytes()
    assert db.texts(f"TABLE {odd}") == db.texts("TABLE heap")
    assert other.value("SELECT (0.123456789012345::float8, date '2024-03-04')::text") == (
        "(0.123456789,04.03.2024)"
    )


def test_direct_formats_agree_with_copy(db):
    db.run("""SELECT setseed(0.5); CREATE TABLE heap AS SELECT
        round(((random() - 0.5) * 10 ^ (random() * 24 - 4))::numeric, i % 21) AS n,
        (random() - 0.5) * 10 ^ (random() * 60 - 30) AS x,
        date '0001-01-01' + (random() * 3653000)::int - 400 AS d,
        to_timestamp(round(((random() - 0.3) * 1e10)::numeric, i % 7)) AS at,
        md5(i::text)::uuid AS u FROM generate_series(1, 20000) i""")
    columns = "n numeric, x float8, d date, at timestamptz, u uuid"
    t = db.table(columns, filename=db.dir / "a", writable=True, timezone="America/St_Johns")
    db.run(
        f"INSERT INTO {t} TABLE heap; SET LOCAL TimeZone = 'America/St_Johns';"
        f"COPY heap TO '{db.dir}/b' (FORMAT csv, HEADER)"
    )
    assert (db.dir / "a").read_text() == (db.dir / "b").read_text()


def test_a_database_in_another_encoding(new_database):
    db = new_database("LATIN1")
    t = db.table("é text", filename=db.dir / "a", writable=True)
    db.run(f"INSERT INTO {t} VALUES ('ü')")
    assert (db.dir / "a").read_bytes() == "é\nü\n".encode()


@pytest.mark.parametrize("encoding, codec", [("UTF8", "utf-8"), ("SJIS", "shift_jis")])
@pytest.mark.parametrize("types", [["text"], ["text", "text", "text"]], ids=len)
def test_copy_and_python_read_it(db, encoding, codec, types):
    columns = fill_heap(db, random.Random(2), types, "表ソ", 5000)
    path = db.dir / "a.csv"
    t = db.table(columns, filename=path, writable=True, encoding=encoding)
    db.run(f"""INSERT INTO {t} TABLE heap; COMMIT; CREATE TABLE back (LIKE heap);
        COPY back FROM '{path}' (FORMAT csv, HEADER, ENCODING '{encoding}')""")
    expected = db.rows("TABLE heap")
    assert db.rows("TABLE back") == expected
    with path.open(encoding=codec, newline="") as file:
        _, *records = csv.reader(file)
    assert [record or [""] for record in records] == [[v or "" for v in row] for row in expected]


DUCKDB = """
import duckdb, json, sys
print(json.dumps(duckdb.sql(f'''SELECT c0, c1, c2 FROM read_csv('{sys.argv[1]}/*/*', header = true,
    delim = ',', quote = '"', escape = '"', all_varchar = true, allow_quoted_nulls = false,
    hive_partitioning = true, hive_types_autocast = false)''').fetchall()))
"""


@pytest.mark.parametrize("compression", ["none", "gzip", "zstd"])
def test_duckdb_reads_it(db, compression):
    python = os.environ.get("CSV_FDW_PEER_PYTHON")
    if not python:
        pytest.skip("no DuckDB: set CSV_FDW_PEER_PYTHON to a Python that has it")
    columns = fill_heap(db, random.Random(3), ["text"] * 3, "é😀", 200)
    db.run("INSERT INTO heap VALUES ('a', 'b', 'NULL'), ('a', 'b', '__HIVE_DEFAULT_PARTITION__')")
    columns += " OPTIONS (source 'partition')"
    t = db.table(columns, filename=db.dir, writable=True, compression=compression)
    db.run(f"INSERT INTO {t} TABLE heap")
    output = subprocess.run([python, "-c", DUCKDB, db.dir], check=True, stdout=subprocess.PIPE)
    found = map(tuple, json.loads(output.stdout))
    assert sorted(found, key=repr) == sorted(db.rows("TABLE heap"), key=repr)
